#!/bin/sh
# Installs what is missing, builds, and runs every test. With --quick it runs those of tests/quick.txt, in under a minute.
# Other arguments go to Criterion, as in --filter 'exactness/*'.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh test
if [ "${1:-}" = --quick ]; then
    shift
    set -- --filter "$(scripts/quick-filter.sh)" "$@"
else
    cmake -S . -B build
    cmake --build build --parallel "$(nproc)"
fi
# The release in build/ has no assertions, so the tests get a build of their own that does.
cmake -S . -B build/checked -DWARPDEVS_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG='-O2 -g'
cmake --build build/checked --parallel "$(nproc)"
build/checked/tests/warpdevs_tests "$@"
