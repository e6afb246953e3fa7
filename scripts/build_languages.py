#!/usr/bin/env python3
"""Rebuilds the language tables of `vici crack` in data/languages.

The word counts come from pyspellchecker (see scripts/requirements.txt). A table has one byte for
each three symbols: the cost of the third after the first two. src/caesar/crack/language.rs reads it.
"""

import argparse
import gzip
import itertools
import json
import math
import re
from collections import defaultdict
from importlib import resources
from pathlib import Path

LANGUAGES = ("en", "de", "fr", "es")
EDGE, ACCENTED, SYMBOLS = 26, 27, 28
UNITS_PER_BIT = 8
# Counts are flattened a little, because film subtitles overuse their commonest words.
FLATTEN = 0.8
# The weight of the estimate from a shorter context, as a share of all counts.
SMOOTHING = 2e-5

Context = tuple[int, ...]


def word_counts(language: str) -> dict[str, int]:
    packed = resources.files("spellchecker") / "resources" / f"{language}.json.gz"
    counts: dict[str, int] = json.loads(gzip.decompress(packed.read_bytes()))
    return counts


def count_grams(words: dict[str, int]) -> dict[Context, list[float]]:
    """How often each symbol follows each context of up to two symbols."""
    grams: dict[Context, list[float]] = defaultdict(lambda: [0.0] * SYMBOLS)
    for entry, count in sorted(words.items()):
        for word in re.findall(r"[^\W\d_]+", entry.lower()):
            letters = [ord(c) - ord("a") if c.isascii() else ACCENTED for c in word]
            symbols = [EDGE, EDGE, *letters, EDGE]
            for first, second, third in zip(symbols, symbols[1:], symbols[2:], strict=False):
                for context in ((first, second), (second,), ()):
                    grams[context][third] += count**FLATTEN
    return grams


def build_table(grams: dict[Context, list[float]]) -> bytes:
    prior = SMOOTHING * sum(grams[()])

    def probabilities(context: Context) -> list[float]:
        shorter = probabilities(context[1:]) if context else [1 / SYMBOLS] * SYMBOLS
        counts = grams[context]
        total = sum(counts) + prior
        return [(count + prior * p) / total for count, p in zip(counts, shorter, strict=True)]

    return bytes(
        min(255, round(-math.log2(p) * UNITS_PER_BIT))
        for context in itertools.product(range(SYMBOLS), repeat=2)
        for p in probabilities(context)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "data" / "languages"
    parser.add_argument("--out-dir", type=Path, default=default)
    folder = parser.parse_args().out_dir
    for language in LANGUAGES:
        table = build_table(count_grams(word_counts(language)))
        (folder / f"{language}.bin").write_bytes(table)


if __name__ == "__main__":
    main()
