#!/bin/sh
# Prints the argument of Criterion's --filter that chooses the quick tests.
set -eu
echo "@($(grep -v '^#' "$(dirname "$0")/../tests/quick.txt" | paste -s -d '|' -))"
