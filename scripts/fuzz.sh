#!/bin/sh
# Builds every fuzz target, and runs each from a fixed seed, one on each core. Usage: fuzz.sh [SECONDS_FOR_EACH]
# What a target finds, and any input that breaks it, stays in build/fuzz/findings for the next time.
set -eu
cd "$(dirname "$0")/.."
root=$PWD

scripts/install-packages.sh lint
CC=clang cmake -S . -B build/fuzz -DWARPDEVS_SANITIZE=ON -DWARPDEVS_FUZZ=ON -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS_DEBUG=-O1
targets=$(for source in tests/fuzz/*.c; do echo "fuzz_$(basename "$source" .c)"; done)
# shellcheck disable=SC2086 # one word for each target
cmake --build build/fuzz --parallel "$(nproc)" --target $targets

fuzz() {
    mkdir -p "$root/build/fuzz/findings/$1/corpus"
    cd "$root/build/fuzz/findings/$1"
    # Chance alone would take long to make a valid file.
    seeds=$root/tests/fuzz/seeds/${1#fuzz_}
    [ ! -d "$seeds" ] || cp "$seeds"/* corpus
    [ "$1" != fuzz_model_file ] || cp "$root"/tests/cases/*.json corpus
    if ! "$root/build/fuzz/tests/fuzz/$1" -seed=1 -max_total_time="$seconds" -max_len=4096 -timeout=60 corpus \
        >log 2>&1; then
        tail -n 60 log >&2
        echo "$1 failed; see $PWD" >&2
        exit 1
    fi
    echo "$1: $(tail -n 1 log)"
}

seconds=${1:-6}
cores=$(nproc)
workers=
for core in $(seq "$cores"); do
    for target in $(echo "$targets" | sed -n "$core~${cores}p"); do
        fuzz "$target"
    done &
    workers="$workers $!"
done
status=0
for worker in $workers; do
    wait "$worker" || status=1
done
exit $status
