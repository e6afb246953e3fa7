#!/usr/bin/env python3
"""Times vici against other tools with hyperfine, and prints Markdown tables.

It needs Linux, cargo, hyperfine, GNU coreutils and time, and 4 GB of disk, or 11 GB for "memory".
It adds uutils tr (--uutils-tr), StringZilla and online-judge-tools where they are installed.
Each workload is made just before it is timed, and every contender's output is checked first.
"""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import chart

ROOT = Path(__file__).resolve().parent.parent
ROT13 = "a-zA-Z n-za-mN-ZA-M"
TEXT = "vici gen text --size 1GiB -o text"
SHAPES = ("uniform", "long", "tiny", "giant")
# Contenders take turns, so that a noisy spell falls on all of them.
ROUNDS = 7


class Bench:
    """Runs fixed shell lines in a scratch folder, whose bin/ holds the contenders."""

    def __init__(self, folder: Path, programs: dict[str, Path]) -> None:
        self.folder, self.programs = folder, programs
        self.panels: list[chart.Panel] = []
        (folder / "bin").mkdir()
        for name, program in programs.items():
            (folder / "bin" / name).symlink_to(program)
        path = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "LC_ALL": "C", "PYTHON": sys.executable}

    def run(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.folder, env=self.env, text=True)

    def shell(self, line: str) -> str:
        return self.run("bash", "-e", "-o", "pipefail", "-c", line)

    def make(self, line: str) -> None:
        """Replaces the last workload, and lets the disk fall quiet."""
        self.shell(f"find . -mindepth 1 -maxdepth 1 ! -name bin -exec rm -r {{}} +; {line}; sync")

    def agree(self, *lines: str) -> None:
        if len({self.shell(f"{line} | cksum") for line in lines}) != 1:
            sys.exit(f"compare.py: these disagree: {lines}")

    def race(self, work: str, lines: dict[str, str], prepare: str = "", runs: int = 3) -> None:
        """Prints a row for each contender, with its time over that of the first."""
        options = ["--style=none", "--export-json=times.json", f"--runs={runs}"]
        options += [f"--prepare={prepare}"] if prepare else []
        if not any(set(line) & set("|<>$") for line in lines.values()):
            options.append("--shell=none")
        rounds = []
        for _ in range(1 + ROUNDS):
            command = ["hyperfine", *options, *lines.values()]
            subprocess.run(command, cwd=self.folder, env=self.env, check=True, capture_output=True)
            results = json.loads((self.folder / "times.json").read_text())["results"]
            rounds.append([result["median"] for result in results])
        rounds = rounds[1:]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        for index, name in enumerate(lines):
            ratios = [times[index] / times[0] for times in rounds]
            ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            cells = ["", name, f"{medians[index] * 1000:.1f}", ratio]
            row(*(cells if index else [work, *cells[1:3], ""]))
        self.panels.append((work, list(zip(lines, medians, strict=True))))


def row(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def table(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def timings() -> None:
    table("work", "program", "ms", "time over the first row's")


def caesar(bench: Bench) -> None:
    timings()
    bench.make(TEXT)
    shifts = {"vici": "vici caesar 13 text", "GNU tr": f"tr {ROT13} <text"}
    if "uutils-tr" in bench.programs:
        shifts["uutils tr"] = f"uutils-tr {ROT13} <text"
    if importlib.util.find_spec("stringzilla"):
        shifts["StringZilla"] = '"$PYTHON" bin/stringzilla_shift.py text'
    to_file = "vici caesar 13 text -o out"
    bench.agree(*shifts.values(), "cat text | vici caesar 13", f"{to_file} && cat out")
    bench.race("text to the null device", {"vici": shifts["vici"], "cat": "cat text"} | shifts)
    bench.make(TEXT)
    copies = {"vici": to_file, "cp": "cp text out", "GNU tr": f"tr {ROT13} <text >out"}
    bench.race("text, file to new file", copies, prepare="rm -f out")
    bench.make(TEXT)
    piped = {"vici": "vici caesar 13 text | cat", "cat": "cat text | cat"}
    bench.race("text into a pipe", piped)
    bench.race("text from a pipe", piped | {"vici": "cat text | vici caesar 13"})
    bench.make(f"{TEXT}; vici caesar 5 -i text")
    bench.agree("vici crack text 2>/dev/null", "vici caesar -5 text")
    others = {
        "vici caesar": "vici caesar 13 text",
        "--alphabet printable": "vici caesar 47 --alphabet printable text",
        "--digits 5": "vici caesar 13 --digits 5 text",
        "vici crack": "vici crack text",
    }
    bench.race("other shifts", others)
    bench.make("echo 'Veni, vidi, vici' >text")
    bench.race("one line", {"vici": "vici caesar 13 <text", "GNU tr": shifts["GNU tr"]}, runs=200)


def conquest(bench: Bench) -> None:
    timings()
    lines = {"vici": "vici conquest in", "vici -j1": "vici conquest -j1 in"}
    if "avx512" in bench.shell("vici caesar 0 --text '' --stats 2>&1"):
        lines["vici --simd avx2"] = "vici conquest --simd avx2 in"
    lines["plain solver"] = "plain_solver in"
    for shape in SHAPES:
        bench.make(f"vici gen conquest --shape {shape} --size 500M -o in")
        bench.agree(*lines.values())
        bench.race(f"conquest, {shape}", {"vici": lines["vici"], "wc -l": "wc -l in"} | lines)


def files(bench: Bench) -> None:
    timings()
    split = (
        """awk '/^[0-9]/ { close(f); if (++n > 50000) exit; f = "set/" n ".in" } { print >f }'"""
    )
    bench.make(f"mkdir set; vici gen conquest --shape tiny --size 3M -o in; {split} in")
    bench.agree("vici conquest set | cut -f2", "vici conquest in | sed -n 1,50000p")
    lines = {"vici": "vici conquest set", "find | xargs cat": "find set -type f | xargs cat"}
    bench.race("50,000 small cases", lines)
    if shutil.which("oj"):
        cases = split.replace("50000", "200")
        bench.make(f"mkdir set; vici gen conquest --size 2M -o in; {cases} in")
        bench.shell("vici judge verify conquest set --write")
        judges = {
            "vici judge test": "vici judge test conquest --set set -j2 -- plain_solver",
            "oj test -j2": "oj test -j2 -d set -c plain_solver",
        }
        bench.race("a solver on 200 cases", judges, runs=1)


def cliffs(bench: Bench) -> None:
    timings()
    lines = {"vici": "vici caesar 13 text", "cat": "cat text"}
    bench.make(TEXT)
    bench.race("text, cold cache", lines, prepare="dd if=text iflag=nocache count=0")
    bench.make("vici gen text --size 1GiB | dd of=text bs=4096 status=none")
    small = lines | {"vici --no-mmap": "vici caesar 13 text --no-mmap"}
    bench.race("text written 4 KiB at a time", small)
    forms = {
        "CRLF": r"s/$/\r/",
        "a space ending each line": "s/$/ /",
        "damage of 7 to 10 digits": "/^[AD]/s/$/000000/",
    }
    for name, edit in forms.items():
        made = f"sed '{edit}' in | dd of=other bs=1M iflag=fullblock status=none"
        bench.make(f"vici gen conquest --size 500M -o in; {made}")
        bench.agree("vici conquest other", "plain_solver other")
        lines = {"vici, clean file": "vici conquest in", "vici": "vici conquest other"}
        bench.race(f"uniform with {name}", lines | {"plain solver": "plain_solver other"}, runs=1)


def memory(bench: Bench) -> None:
    table("workload", "size", "peak MiB from a file", "from a pipe")
    work = [("text", "text", "caesar 13", size) for size in ("1GiB", "10GiB")]
    for shape in SHAPES:
        sizes = ["500M"] if shape == "giant" else ["500M", "5G"]
        work += [(shape, f"conquest --shape {shape}", "conquest", size) for size in sizes]
    for name, kind, job, size in work:
        bench.make(f"vici gen {kind} --size {size} -o in")
        timed = f"env time -f %M vici {job}"
        lines = (f"{timed} in 2>&1 >/dev/null", f"cat in | {timed} 2>&1 >/dev/null")
        row(name, size, *(f"{int(bench.shell(line)) / 1024:.0f}" for line in lines))


def draw(panels: list[chart.Panel]) -> str:
    titles = {
        "text to the null device": "Shift 1 GiB of text to the null device",
        "text, file to new file": "Shift 1 GiB of text into a new file",
        "conquest, uniform": "Decide 500 MB of full-size fights",
        "conquest, tiny": "Decide 500 MB of tiny fights",
    }
    shown = [
        (titles[work], [bar for bar in bars if not bar[0].startswith("vici ")])
        for work, bars in panels
        if work in titles
    ]
    return chart.draw(shown, f"Whole-process time on {os.cpu_count()} cores. Shorter is better.")


def main() -> None:
    parts: list[Callable[[Bench], None]] = [caesar, conquest, files, cliffs, memory]
    names = ", ".join(part.__name__ for part in parts)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {names} (default: all)")
    parser.add_argument("--chart", type=Path, help="draw caesar and conquest into this SVG file")
    parser.add_argument("--work", type=Path, default=ROOT / "target", help="where workloads go")
    parser.add_argument("--uutils-tr", type=Path, help="the tr of `cargo install uu_tr`")
    args = parser.parse_args()
    if unknown := set(args.parts) - {part.__name__ for part in parts}:
        parser.error(f"expected any of {names}, found {sorted(unknown)}")

    build = ["cargo", "build", "--release", "--bin=vici", "--example=plain_solver"]
    subprocess.run([*build, "--target-dir=target"], cwd=ROOT, check=True)
    programs = {
        "vici": ROOT / "target/release/vici",
        "plain_solver": ROOT / "target/release/examples/plain_solver",
        "stringzilla_shift.py": ROOT / "scripts/stringzilla_shift.py",
    }
    uutils = args.uutils_tr or Path.home() / ".cargo/bin/tr"
    if args.uutils_tr or uutils.exists():
        programs["uutils-tr"] = uutils.resolve(strict=True)
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        bench = Bench(Path(folder).resolve(), programs)
        for part in parts:
            if not args.parts or part.__name__ in args.parts:
                print(f"\n### {part.__name__}\n")
                part(bench)
    if args.chart:
        args.chart.write_text(draw(bench.panels))


if __name__ == "__main__":
    main()
