#!/bin/sh
# Installs the Debian or Ubuntu packages that are missing. Usage: install-packages.sh [test] [lint]
set -eu

packages="build-essential cmake pkg-config libopenmpi-dev openmpi-bin libhwloc-dev libjansson-dev librandom123-dev
          libxxhash-dev libarchive-dev zlib1g-dev libxml2-dev libscotch-dev"
for purpose in "$@"; do
    case $purpose in
    test) packages="$packages libcriterion-dev g++ python3 python3-matplotlib libsimgrid-dev" ;;
    lint) packages="$packages git clang clang-format clang-tidy libclang-rt-dev shellcheck flake8 mypy" ;;
    *) echo "usage: $0 [test] [lint]" >&2 && exit 2 ;;
    esac
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. The build needs the likes of: $packages" >&2
    exit 0
fi

missing=
for package in $packages; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
    as_root=sudo
    command -v sudo >/dev/null || { echo "Ask an administrator to run: apt-get install$missing" >&2 && exit 1; }
fi
echo "Installing$missing"
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
