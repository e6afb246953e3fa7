#!/usr/bin/env bash
# The checks that a release needs beyond .ci/run, on Debian or Ubuntu. They take TeX, other
# systems' toolchains and two installs.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(g++ gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
# What verifyproblem typesets a statement with.
packages+=(dvisvgm fonts-cmu fonts-noto-color-emoji ghostscript texlive-fonts-recommended
    texlive-latex-extra texlive-luatex texlive-plain-generic tidy)
scripts/install_tools.sh "${packages[@]}"
PATH=$PWD/target/venv/bin:$PATH

cargo build --locked --release
scripts/check_packs.sh
scripts/platforms.sh neon systems
scripts/check_install.sh
