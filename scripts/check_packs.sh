#!/usr/bin/env bash
# Has problemtools verify the Kattis pack of each problem: check_packs.sh [VICI]
#
# It needs `verifyproblem`, with the LaTeX and the other Debian packages that check_release.sh installs.
set -euo pipefail
vici=${1:-$(dirname "$0")/../target/release/vici}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for problem in caesar conquest; do
    "$vici" judge pack "$problem" "$work/$problem" --layout kattis
    verifyproblem "$work/$problem"
done
