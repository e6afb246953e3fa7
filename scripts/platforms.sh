#!/usr/bin/env bash
# Tests the SIMD paths that this machine lacks, and compiles for other systems and the oldest Rust.
# It runs on x86-64 Linux, and needs Debian's qemu-user and gcc-aarch64-linux-gnu.
#
# Usage: platforms.sh [neon] [old-x86] [systems] [oldest-rust]     The default is all four.
set -euo pipefail
cd "$(dirname "$0")/.."
host=x86_64-unknown-linux-gnu

neon() {
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    scripts/toolchain.sh current aarch64-unknown-linux-gnu \
        cargo test --locked --lib --no-default-features --target aarch64-unknown-linux-gnu \
        --target-dir target/platforms
}

# The default build must find out at run time that a CPU has no AVX2, or not even SSE4.2.
old-x86() {
    cargo build --locked --release
    local cpu level said
    for cpu in Nehalem:sse4.2 qemu64:sse2; do
        level=${cpu#*:} cpu=${cpu%:*}
        local vici=(qemu-x86_64 -cpu "$cpu" target/release/vici)
        said=$("${vici[@]}" conquest data/conquest/batch.in --stats 2>&1 >/dev/null)
        [[ $said == *"SIMD $level" ]] || { echo "on $cpu, expected $level: $said" >&2 && return 1; }
        for job in "text caesar 13" "conquest conquest --json"; do
            read -ra job <<<"$job"
            target/release/vici gen "${job[0]}" --size 4M -o target/old-x86.in
            "${vici[@]}" "${job[@]:1}" target/old-x86.in |
                cmp - <(target/release/vici "${job[@]:1}" target/old-x86.in)
        done
        echo "$cpu: both jobs are right at $level"
    done
}

# zstd is left out, because its C code needs each system's own compiler.
systems() {
    local target
    for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
        RUSTFLAGS="-D warnings" scripts/toolchain.sh current "$target" \
            cargo check --locked --no-default-features --features cli --target "$target" \
            --target-dir target/platforms
    done
}

oldest-rust() {
    local version
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
    scripts/toolchain.sh "$version" "$host" cargo check --locked --target-dir target/platforms
}

[ $# -gt 0 ] || set -- neon old-x86 systems oldest-rust
for check; do
    case $check in
    neon) neon ;;
    old-x86) old-x86 ;;
    systems) systems ;;
    oldest-rust) oldest-rust ;;
    *) echo "no such check: $check" >&2 && exit 2 ;;
    esac
done
