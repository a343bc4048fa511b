# shellcheck shell=bash
# Installs the build that $1 names, moves it to $scratch/tree, and points pkg-config there.
# shellcheck source=tests/support/script.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/script.sh"

cmake --install "$1" --prefix "$scratch/before" >/dev/null
mv "$scratch/before" "$scratch/tree"
PKG_CONFIG_PATH=$(dirname "$(find "$scratch/tree" -name netdirect.pc)")
export PKG_CONFIG_PATH

# What a program needs beside the static library.
# shellcheck disable=SC2034 # the tests read it
read -ra static_needs < <(pkg-config --static --libs-only-l --libs-only-other netdirect |
	sed 's/-lnetdirect//')
