#!/usr/bin/env bash
# Installs the last commit from a git URL, and from the crate that `cargo package` builds, and runs
# both jobs with each, away from the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cargo package --locked --no-verify --target-dir "$work/package"
tar -xzf "$work"/package/package/vici-*.crate -C "$work"
# Cargo cannot fetch from a shallow clone, so the commit goes into a repository of its own.
git init --quiet "$work/repository"
git archive HEAD | tar -x -C "$work/repository"
git -C "$work/repository" add --all
git -C "$work/repository" -c user.name=vici -c user.email= commit --quiet --message=snapshot
cd "$work"
# The two builds share their dependencies.
export CARGO_TARGET_DIR=$checkout/target/install
cargo install --locked --root from-git --git "file://$work/repository" vici
cargo install --locked --root from-crate --path vici-*/
rm -rf vici-*/ repository

for vici in from-git/bin/vici from-crate/bin/vici; do
    [ "$($vici caesar 4 --text 'a B z')" = 'e F d' ]
    [ "$(printf '1 5\nA 5\nD 0\n' | $vici conquest)" = VICTORY ]
    [ "$(echo 'Wkh glh lv fdvw, dqg zh furvv wrqljkw' | $vici crack --key)" = 3 ]
    echo "$vici does both jobs"
done
