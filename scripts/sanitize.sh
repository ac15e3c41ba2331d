#!/bin/sh
# Runs the tests under AddressSanitizer and UBSan. Arguments go to Criterion.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh test
cmake -S . -B build/sanitize -DWARPDEVS_TESTS=ON -DWARPDEVS_SANITIZE=ON -DWARPDEVS_WERROR=ON \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O1
cmake --build build/sanitize --parallel "$(nproc)"
# Without these, Criterion passes a test that leaks or has undefined behaviour.
ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1:print_stacktrace=1 \
    build/sanitize/tests/warpdevs_tests "$@"
