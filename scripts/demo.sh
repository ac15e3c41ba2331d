#!/bin/sh
# Installs what is missing, builds, and runs one model on one rank and on two.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh
cmake -S . -B build >/dev/null
cmake --build build --parallel "$(nproc)" --target warpdevs

[ "$(id -u)" -ne 0 ] || export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
set -- build/warpdevs run phold --set lps=65536 --set events=1 --set remote=0.5 --set work=200 --until 200

printf '\n$ %s\n' "$*"
one=$("$@")
printf '%s\n\n$ mpirun -n 2 %s\n' "$one" "$*"
two=$(mpirun --oversubscribe -n 2 "$@")
printf '%s\n\n' "$two"

printf '%s\n%s\n' "$one" "$two" | awk '
    $1 == "digest" { digest[++runs] = $2 "" }
    $1 == "wall" { seconds[runs] = $3 }
    END {
        if (runs != 2 || digest[1] != digest[2]) { print "The digests differ."; exit 1 }
        printf "Both runs have the digest %s. Speedup on two ranks: %.2f\n", digest[1], seconds[1] / seconds[2]
    }'
