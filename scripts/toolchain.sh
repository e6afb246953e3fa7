#!/usr/bin/env bash
# Runs a command with a Rust toolchain that has a given target: toolchain.sh VERSION TARGET CMD...
#
# VERSION is a release such as 1.89.0, or "current". rustup is asked first. Where it cannot
# download, micromamba fetches the toolchain from conda-forge.
set -euo pipefail
version=$1 target=$2
shift 2

if [ "$version" = current ]; then
    rustup target add "$target" >/dev/null 2>&1 && exec "$@"
    version=1.94.0
elif rustup toolchain install "$version" --profile minimal --target "$target" >/dev/null 2>&1; then
    exec rustup run "$version" "$@"
fi

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/vici/rust-$version-$target
if [ ! -x "$prefix/bin/cargo" ] || [ ! -d "$prefix/lib/rustlib/$target" ]; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
        "rust=$version" "rust-std-$target=$version" >&2
fi
PATH=$prefix/bin:$PATH exec "$@"
