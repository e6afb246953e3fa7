#!/usr/bin/env python3
"""ROT13 of a file with StringZilla's `translate`, as a peer for compare.py."""

import codecs
import mmap
import sys

import stringzilla

CHUNK = 256 << 10
TABLE = codecs.encode(bytes(range(256)).decode("latin-1"), "rot13").encode("latin-1")


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        text = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    for start in range(0, len(text), CHUNK):
        sys.stdout.buffer.write(stringzilla.translate(text[start : start + CHUNK], TABLE))


if __name__ == "__main__":
    main()
