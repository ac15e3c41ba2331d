#!/bin/sh
# Runs the check of the layers, the formatter's check and the linters. Arguments limit clang-tidy to those C files.
set -eu
cd "$(dirname "$0")/.."

scripts/install-packages.sh test lint
tracked() { git ls-files --cached --others --exclude-standard "$@"; }
# shellcheck disable=SC2016 # awk expands it
starting_with() { tracked | xargs -d '\n' awk -v pattern="$1" 'FNR == 1 && $0 ~ pattern { print FILENAME } { nextfile }'; }

scripts/check-layers
tracked '*.c' '*.h' '*.cpp' | xargs clang-format --dry-run --Werror
starting_with '^#!/bin/(ba)?sh' | xargs shellcheck
python=$({ starting_with '^#!.*python' && tracked '*.py'; } | sort -u)
echo "$python" | xargs -r flake8 --max-line-length 120
echo "$python" | grep -v '^tests/' | xargs -r mypy --strict --scripts-are-modules --ignore-missing-imports --cache-dir build/mypy

CC=clang cmake -S . -B build/tidy -DWARPDEVS_TESTS=ON -DWARPDEVS_SANITIZE=ON -DWARPDEVS_FUZZ=ON >/dev/null
if [ $# -gt 0 ]; then printf '%s\n' "$@"; else tracked '*.c'; fi |
    xargs -n 4 -P "$(nproc)" clang-tidy -p build/tidy --quiet --extra-arg=-fno-caret-diagnostics
