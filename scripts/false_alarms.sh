#!/usr/bin/env bash
# Counts how often `vici bench --threshold 10` blames a build that has not changed, and how often it
# catches one whose Caesar kernel has a quarter more to do. It prints how many runs had each status.
#
# Usage: false_alarms.sh build                     builds both, from the last commit
#        false_alarms.sh run COUNT [ARGUMENT...]   saves a baseline, and holds each against it
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/target/false-alarms

build() {
    rm -rf "$work" && mkdir -p "$work/source"
    git archive HEAD | tar -xm -C "$work/source"
    compile same
    # The kernel shifts the first quarter of its bytes, and then all of them.
    local kernel=$work/source/src/caesar/kernel.rs
    grep --quiet '^pub(super) fn shift(' "$kernel"
    sed -i 's/^pub(super) fn shift(/fn shift_once(/' "$kernel"
    cat >>"$kernel" <<'RUST'
pub(super) fn shift(level: SimdLevel, shift: Shift, layout: Layout, from: &[u8], to: &mut [u8]) {
    let quarter = from.len() / 4;
    shift_once(level, shift, layout, &from[..quarter], &mut to[..quarter]);
    shift_once(level, shift, layout, from, std::hint::black_box(to));
}
RUST
    compile slowed
}

# In a target folder of its own, so that nothing slowed is left for a real build to reuse.
compile() {
    cargo build --locked --release --manifest-path "$work/source/Cargo.toml" --target-dir "$work/target"
    cp "$work/target/release/vici" "$work/$1"
}

run() {
    local count=$1 reports build status
    shift
    reports=$(mktemp -d "$work/reports.XXXX")
    "$work/same" bench "$@" --json >"$reports/baseline.json"
    for round in $(seq "$count"); do
        for build in same slowed; do
            status=0
            "$work/$build" bench "$@" --json --baseline "$reports/baseline.json" --threshold 10 \
                >"$reports/$build-$round.json" || status=$?
            # A run that has failed prints no report.
            [ -s "$reports/$build-$round.json" ] || exit "$status"
            echo "$build build, exit $status"
        done
    done | sort | uniq -c
}

case ${1-} in
build) build ;;
run) run "${@:2}" ;;
*) echo "usage: $0 build | run COUNT [ARGUMENT...]" >&2 && exit 2 ;;
esac
