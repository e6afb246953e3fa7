#!/usr/bin/env bash
# Installs Debian packages, and the scripts' Python packages in target/venv: install_tools.sh PACKAGE...
set -euo pipefail
cd "$(dirname "$0")/.."

# pip compiles DMOJ.
set -- g++ libseccomp-dev python3-dev "$@"
if ! dpkg --status "$@" >/dev/null 2>&1; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
fi
python3 -m venv target/venv
target/venv/bin/pip install --quiet --requirement scripts/requirements.txt
