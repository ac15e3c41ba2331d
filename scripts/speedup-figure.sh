#!/bin/sh
# Measures PHOLD and a fat-tree on 1 and 2 ranks, and draws docs/speedup.svg. It needs two idle cores.
# The reports are left in build/speedup. Arguments go to scripts/speedup run, as in --repeats 9.
set -eu
cd "$(dirname "$0")/.."
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

cmake -S . -B build -DCMAKE_BUILD_TYPE=Release >/dev/null
cmake --build build --target warpdevs --parallel "$(nproc)"
rm -rf build/speedup
scripts/speedup run build/speedup/phold --label PHOLD --ranks 1,2 "$@" -- \
    build/warpdevs run phold --set lps=8192 --set remote=0.1 --until 200
scripts/speedup run build/speedup/fat-tree --label fat-tree --ranks 1,2 "$@" -- \
    build/warpdevs run network --set topology=fat-tree:8 --set flows=permutation --set bytes=10MB
scripts/speedup report build/speedup/phold build/speedup/fat-tree --figure docs/speedup.svg >/dev/null
