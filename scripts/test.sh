#!/bin/sh
# Installs what is missing, builds, and runs every test. Arguments go to Criterion, as in --filter 'exactness/*'.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh test
cmake -S . -B build -DWARPDEVS_TESTS=ON
cmake --build build --parallel "$(nproc)"
build/tests/warpdevs_tests "$@"
