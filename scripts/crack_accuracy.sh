#!/usr/bin/env bash
# Measures `vici crack` on prose that its tables never saw.
# It needs Debian's fortunes, fortunes-de, fortunes-es and debian-handbook.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Quotations without their separators and attributions.
quotations() {
    (cd /usr/share/games/fortunes && grep -ahvE '^(%|[[:space:]]*--)' "$@")
}

# The running text of the handbook, one line at a time, without the lines that hold markup.
handbook() {
    cat /usr/share/doc/debian-handbook/html/"$1"/*.html | grep -aE $'^\t+[^<>]{200,}$' | sort -u
}

quotations literature people wisdom >"$work/en"
quotations de/zitate de/anekdoten >"$work/de"
quotations es/sabiduria.fortunes es/vida.fortunes es/arte.fortunes >"$work/es"
# Paragraphs that are still in English are left out.
comm -23 <(handbook fr-FR) <(handbook en-US) >"$work/fr"

for language in en de fr es; do
    echo "$language, $(wc -w <"$work/$language") words"
    cargo run --quiet --release --example crack_accuracy -- "$language" "$work/$language"
done
