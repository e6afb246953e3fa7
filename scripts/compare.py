#!/usr/bin/env python3
"""Times vici against other tools with hyperfine, and prints Markdown tables.

It needs Linux, cargo, hyperfine, pigz, zstd, bzip2, lbzip2, GNU coreutils and time, and 4 GB of
disk, or 22 GB for "memory". "decoding" and "memory" need Debian's isal, tabix and xz-utils, and
"serial" needs perf. It adds uutils tr (--uutils-tr) and StringZilla where they are installed.
Each workload is made just before it is timed, and every contender's output is checked first.
With --against, each row of vici's is timed with that other build too.
"""

import argparse
import bz2
import importlib.util
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROT13 = "a-zA-Z n-za-mN-ZA-M"
TEXT = "vici gen text --size 1GiB -o text"
BATCHES = (
    "mkdir set; for n in {1..800}; do vici gen conquest --size 600K --seed $n -o set/$n.in; done"
)
SHAPES = ("uniform", "long", "tiny", "giant")
# Contenders take turns, so that a noisy spell falls on all of them.
ROUNDS = 7
# In a round, a contender runs about this many seconds, or else once.
TURN = 0.4
REAL_TEXT = 256 << 20
FOLDER = 1_000_000_000
# The stacks that a share of the CPU time is taken from.
SAMPLES = 20_000
# One of the main thread, which sleeps while the pool works, of a serial step, or of a write in order.
SERIAL = re.compile(r"\Aprofiled\b|workers::in_series|\bksys_write\b")
# For each kind of compressed file: how it is made from "real", and the fastest tool that reads it.
# xz and bzip2 get the first 96 MiB. Streams of 900 KB are what pbzip2 writes.
COMPRESSED = {
    "gzip, one member": ("gzip <real", "igzip -dc"),
    "BGZF": ("bgzip -@2 <real", "bgzip -@2 -dc"),
    "32 gzip files joined": ("split -n 32 --filter=gzip real", "igzip -dc"),
    "zstd, one frame": ("zstd <real", "zstd -dc"),
    "zstd, from pzstd": ("pzstd -q -p2 -c real", "pzstd -p2 -dc"),
    "xz, from xz -T2": ("head -c 96M real | xz -T2", "xz -T2 -dc"),
    "bzip2, one stream": ("head -c 96M real | bzip2", "lbzip2 -dc"),
    "bzip2 streams": ("head -c 96M real | split -b 900000 --filter=bzip2", "lbzip2 -dc"),
}
SOURCES = {".c", ".h", ".md", ".pm", ".pod", ".py", ".rs", ".rst", ".txt"}


class Bench:
    """Runs fixed shell lines in a scratch folder, whose bin/ holds the contenders."""

    def __init__(
        self, folder: Path, programs: dict[str, Path], corpus: list[Path], other: Path | None
    ) -> None:
        self.folder, self.programs, self.corpus = folder, programs, corpus
        (folder / "bin/other").mkdir(parents=True)
        for name, program in programs.items():
            (folder / "bin" / name).symlink_to(program)
        path = os.pathsep.join([str(folder / "bin"), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path, "LC_ALL": "C", "PYTHON": sys.executable}
        self.other_env = None
        if other:
            (folder / "bin/other/vici").symlink_to(other.resolve(strict=True))
            self.other_env = self.env | {"PATH": os.pathsep.join([str(folder / "bin/other"), path])}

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

    def make_real_text(self) -> None:
        """Joins source files and documents into "real". Generated prose compresses unlike them."""
        self.make("true")
        text = bytearray()
        for path in (path for folder in self.corpus for path in sorted(folder.rglob("*"))):
            if path.suffix in SOURCES and path.is_file() and path.stat().st_size < 300_000:
                text += path.read_bytes()
            if len(text) >= REAL_TEXT:
                (self.folder / "real").write_bytes(text[:REAL_TEXT])
                self.shell("sync")
                return
        sys.exit(f"compare.py: only {len(text)} bytes of real text; add a folder with --corpus")

    def has_avx512(self) -> bool:
        return "avx512" in self.shell("vici caesar 0 --text '' --stats 2>&1")

    def size(self, name: str) -> int:
        return (self.folder / name).stat().st_size

    def make_folder(self, sizes: list[int], total: int = FOLDER) -> None:
        """Cuts a text into the files of "set", which have these sizes in turn."""
        self.make(f"mkdir set; vici gen text --size {total} -o text")
        with (self.folder / "text").open("rb") as text:
            for number, size in enumerate(itertools.cycle(sizes)):
                if not (piece := text.read(size)):
                    break
                (self.folder / f"set/{number}").write_bytes(piece)
        self.shell("sync")

    def time(self, line: str, runs: int, options: list[str], env: dict[str, str]) -> float:
        command = ["hyperfine", "--style=none", "--export-json=times.json", f"--runs={runs}"]
        command += [*options, line]
        subprocess.run(command, cwd=self.folder, env=env, check=True, capture_output=True)
        return float(json.loads((self.folder / "times.json").read_text())["results"][0]["median"])

    def race(
        self,
        work: str,
        lines: dict[str, str],
        prepare: str = "",
        sizes: list[int] | None = None,
        warmups: int = 0,
    ) -> None:
        """Prints a row for each contender, with its time over that of the first.

        With the `sizes` of their inputs, that is the time per byte.
        """
        options = [f"--warmup={warmups}"] + ([f"--prepare={prepare}"] if prepare else [])
        if not any(set(line) & set("|<>$*") for line in lines.values()):
            options.append("--shell=none")
        warm = {line: max(self.time(line, 1, options, self.env), 1e-3) for line in lines.values()}
        runs = {line: max(1, min(100, int(TURN / seconds))) for line, seconds in warm.items()}
        times: dict[str, list[float]] = {line: [] for line in runs}
        others: dict[str, list[float]] = {line: [] for line in runs}
        for number, line in itertools.product(range(ROUNDS), runs):
            builds = [(times, self.env)]
            if self.other_env and "vici " in line:
                builds.insert(number % 2, (others, self.other_env))
            for results, env in builds:
                results[line].append(self.time(line, runs[line], options, env))
        first = next(iter(times.values()))
        for index, (name, line) in enumerate(lines.items()):
            median = f"{statistics.median(times[line]) * 1000:.1f}"
            scale = sizes[0] / sizes[index] if sizes else 1
            cells = ["", name, median, ratio(times[line], first, scale)]
            if index == 0:
                cells = [work, name, median, ""]
            if self.other_env:
                cells.append(ratio(times[line], others[line]) if others[line] else "")
            row(*cells)

    def timings(self) -> None:
        other = ["time over the other build's"] if self.other_env else []
        table("work", "program", "ms", "time over the first row's", *other)

    def scaling(self, work: str, line: str, prepare: str = "") -> None:
        """Races 2 threads against 1, and against two processes that each do half."""
        halves = f"{line} -j1 --shard 1/2 & {line} -j1 --shard 2/2 && wait $!"
        lines = {"vici -j2": f"{line} -j2", "vici -j1": f"{line} -j1", "two processes": halves}
        self.race(work, lines, prepare)

    def serial_share(self, args: str) -> float:
        """The share of a run's CPU time that one thread at a time spends, with a new file to write."""
        record = "perf record -q -F 10000 --call-graph fp -o perf.data"
        lines = f"rm -f out; bin/profiled {args} -j2 -o out; " * 8
        stacks: list[str] = []
        while len(stacks) < SAMPLES:
            self.shell(f"{record} sh -ec '{lines}' >/dev/null 2>&1")
            script = self.shell("perf script -i perf.data --no-inline -F comm,ip,sym 2>/dev/null")
            every = (stack.strip() for stack in script.split("\n\n"))
            stacks += [stack for stack in every if stack.startswith(("profiled", "vici-"))]
        unwound = [stack for stack in stacks if "rayon" in stack or SERIAL.search(stack)]
        if len(unwound) < 0.9 * len(stacks):
            sys.exit(f"compare.py: perf could not unwind the stacks of: {args}")
        return sum(1 for stack in stacks if SERIAL.search(stack)) / len(stacks)


def ratio(times: list[float], bases: list[float], scale: float = 1) -> str:
    ratios = [scale * time / base for time, base in zip(times, bases, strict=True)]
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def row(*cells: str) -> None:
    print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


def table(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def caesar(bench: Bench) -> None:
    bench.timings()
    bench.make(TEXT)
    shifts = {"vici": "vici caesar 13 text", "GNU tr": f"tr {ROT13} <text"}
    if "uutils-tr" in bench.programs:
        shifts["uutils tr"] = f"uutils-tr {ROT13} <text"
    if importlib.util.find_spec("stringzilla"):
        shifts["StringZilla"] = '"$PYTHON" bin/stringzilla_shift.py text'
    to_file = "vici caesar 13 text -o out"
    bench.agree(*shifts.values(), "cat text | vici caesar 13", f"{to_file} && cat out")
    bench.shell("rm out")
    if bench.has_avx512():
        shifts["vici --simd avx2"] = "vici caesar 13 text --simd avx2"
    bench.race("text to the null device", {"cat": "cat text"} | shifts)
    copies = {"cp": "cp text out", "vici": to_file, "vici -j1": f"{to_file} -j1"}
    # After a warm-up, each gets pages of the size that it has just freed, whoever ran before it.
    bench.race("text to a new file", copies, prepare="rm -f out", warmups=2)
    bench.shell("rm out")
    piped = {"from a pipe": "cat text | vici caesar 13", "into a pipe": "vici caesar 13 text | cat"}
    piped = {"cat | cat": "cat text | cat"} | {f"vici, {how}": line for how, line in piped.items()}
    bench.race("text through a pipe", piped)
    bench.agree(shifts["GNU tr"], "cp text out && vici caesar 13 -i out && cat out")
    in_place = {
        "cp, sync and mv": "sh -c 'cp out new && sync new && mv new out'",
        "vici": "vici caesar 13 -i out",
    }
    bench.race("text in place", in_place, prepare="sh -c 'rm out && cp text out && sync'")
    bench.make(f"{TEXT}; vici caesar 5 -i text")
    bench.agree("vici crack text 2>/dev/null", "vici caesar -5 text")
    others = {
        "vici caesar": "vici caesar 13 text",
        "--alphabet printable": "vici caesar 47 --alphabet printable text",
        "--digits 5": "vici caesar 13 --digits 5 text",
        "vici crack": "vici crack text",
    }
    bench.race("other shifts", others)
    bench.make("vici gen caesar --shape short --size 500M -o in")
    bench.agree("vici caesar --cases in", "vici caesar --cases in --simd scalar")
    cases = {"wc -l": "wc -l in", "vici": "vici caesar --cases in"}
    if bench.has_avx512():
        cases["vici --simd avx2"] = "vici caesar --cases in --simd avx2"
    bench.race("short cases", cases)
    bench.make("echo 'Veni, vidi, vici' >text")
    bench.race("one line", {"GNU tr": shifts["GNU tr"], "vici": "vici caesar 13 <text"})


def conquest(bench: Bench) -> None:
    bench.timings()
    lines = {"vici": "vici conquest in", "vici -j1": "vici conquest -j1 in"}
    if bench.has_avx512():
        lines["vici --simd avx2"] = "vici conquest --simd avx2 in"
    lines["plain solver"] = "plain_solver in"
    for shape in SHAPES:
        bench.make(f"vici gen conquest --shape {shape} --size 500M -o in")
        bench.agree(*lines.values())
        bench.race(shape, {"wc -l": "wc -l in"} | lines)
        if shape == "uniform":
            piped = {"wc -l": "cat in | wc -l", "vici": "cat in | vici conquest"}
            bench.race("uniform from a pipe", piped)


def untidy(bench: Bench) -> None:
    bench.timings()
    edit = "sed '{}' clean | dd of={} bs=2M iflag=fullblock status=none".format
    forms = {
        "CRLF": ("crlf", edit(r"s/$/\r/", "crlf")),
        "a space ending each line": ("spaces", edit("s/$/ /", "spaces")),
        "tabs": ("tabs", edit(r"s/ /\t/", "tabs")),
        "untidy": ("untidy", "vici gen conquest --shape untidy --size 500M -o untidy"),
        "wide": ("wide", "vici gen conquest --shape wide --size 500M -o wide"),
    }
    made = [line for _, line in forms.values()]
    bench.make("; ".join(["vici gen conquest --size 500M -o clean", *made]))
    names = {"clean": "clean"} | {form: name for form, (name, _) in forms.items()}
    for name in names.values():
        bench.agree(f"vici conquest {name}", f"plain_solver {name}")
    lines = {form: f"vici conquest {name}" for form, name in names.items()}
    bench.race("conquest, per byte", lines, sizes=[bench.size(name) for name in names.values()])


def compression(bench: Bench) -> None:
    bench.timings()
    bench.make_real_text()
    shifted, larger = f"tr {ROT13} <real", []
    for end, peer in {"gz": "pigz", "zst": "zstd -T0"}.items():
        theirs, ours = f"{shifted} | {peer} >peer.{end}", f"vici caesar 13 real -o out.{end}"
        bench.agree(shifted, f"{ours} && {peer} -dc out.{end}")
        bench.shell(theirs)
        larger.append(f".{end} {bench.size(f'out.{end}') / bench.size(f'peer.{end}') - 1:+.2%}")
        lines = {f"tr | {peer}": theirs, "vici": ours}
        bench.race(f"real text to .{end}", lines, prepare="rm -f out.*")
    bench.shell("head -c 48M real >part")
    lines = {"tr | lbzip2": f"tr {ROT13} <part | lbzip2 >peer.bz2"}
    lines |= {f"vici -j{count}": f"vici caesar 13 part -j{count} -o out.bz2" for count in (2, 1)}
    theirs = f"{lines['tr | lbzip2']} && bzip2 -dc peer.bz2"
    bench.agree(theirs, f"{lines['vici -j2']} && bzip2 -dc out.bz2")
    larger.append(f".bz2 {bench.size('out.bz2') / bench.size('peer.bz2') - 1:+.2%}")
    bench.race("48 MiB of it to .bz2", lines, prepare="rm -f out.*")
    bench.shell("mkdir set && split -n 32 real set/ && pigz set/* && sync")
    for work, to in {
        "32 .gz files to one output": "",
        "32 .gz files to 32": "--out-dir out",
    }.items():
        lines = {f"vici -j{count}": f"vici caesar 13 set -j{count} {to}" for count in (2, 1)}
        bench.agree(shifted, lines["vici -j2"] + (" && pigz -dc out/*" if to else ""))
        bench.race(work, lines, prepare="rm -rf out")
    print(f"\nThe size of vici's output over the peer's: {', '.join(larger)}.")


def decoding(bench: Bench) -> None:
    bench.timings()
    bench.make_real_text()
    with (bench.folder / "real").open("rb") as text:
        tiny = b"".join(bz2.compress(line) for line in itertools.islice(text, 50_000))
    (bench.folder / "tiny").write_bytes(tiny)
    kinds = COMPRESSED | {"50,000 tiny bzip2 streams": ("cat tiny", "bzip2 -dc")}
    for work, (make, peer) in kinds.items():
        bench.shell(f"{make} >in.z; sync")
        lines = {f"vici -j{count}": f"vici caesar 13 in.z -j{count}" for count in (2, 1)}
        bench.agree(f"{peer} in.z | tr {ROT13}", *lines.values())
        bench.race(work, {peer: f"{peer} in.z"} | lines)


def files(bench: Bench) -> None:
    bench.timings()
    split = (
        """awk '/^[0-9]/ { close(f); if (++n > 50000) exit; f = "set/" n ".in" } { print >f }'"""
    )
    bench.make(f"mkdir set; vici gen conquest --shape tiny --size 3M -o in; {split} in")
    bench.agree("vici conquest set | cut -f2", "vici conquest in | sed -n 1,50000p")
    lines = {"find | xargs cat": "find set -type f | xargs cat", "vici": "vici conquest set"}
    bench.race("50,000 small cases", lines)
    lines = {"cat": "cat text", "vici": "vici caesar 13 text"}
    bench.make(TEXT)
    bench.race("text, cold cache", lines, prepare="dd if=text iflag=nocache count=0")
    bench.make("vici gen text --size 1GiB | dd of=text bs=4096 status=none")
    small = lines | {"vici --no-mmap": "vici caesar 13 text --no-mmap"}
    bench.race("text written 4 KiB at a time", small)


def threads(bench: Bench) -> None:
    bench.timings()
    bench.make_folder([600_000])
    mirror = "vici caesar 13 set --out-dir out"
    bench.agree(f"tr {ROT13} <text", "vici caesar 13 set", f"{mirror} && vici caesar 0 out")
    bench.scaling("600 KB texts to one output", "vici caesar 13 set")
    bench.scaling("600 KB texts, --out-dir", mirror, prepare="rm -rf out")
    bench.make(BATCHES)
    bench.agree("vici conquest set | cut -f2", "cat $(ls -v set/*) | vici conquest")
    bench.scaling("600 KB conquest batches", "vici conquest set")
    bench.make(TEXT)
    bench.agree(f"tr {ROT13} <text", "vici caesar 13 text --no-mmap")
    bench.scaling("text, --no-mmap", "vici caesar 13 text --no-mmap")
    bench.make("vici gen conquest --shape tiny --size 500M -o in")
    bench.agree("vici conquest in", """vici conquest in --json | cut -d'"' -f6""")
    bench.scaling("tiny, --json", "vici conquest in --json")
    bench.race("tiny", {"verdicts": "vici conquest in", "--json": "vici conquest in --json"})
    bench.make("vici gen conquest --size 500M -o in")
    # Both are written in the same way, so that they cost the same to map.
    batch = bytearray((bench.folder / "in").read_bytes())
    (bench.folder / "clean").write_bytes(batch)
    for offset in range(200_000, len(batch) - 200_000, 200_000):
        batch[batch.index(b"\nA ", offset) + 1] = ord("X")
    (bench.folder / "bad").write_bytes(batch)
    bench.shell("sync")
    past = "{{ vici conquest {} --keep-going 2>&1 || [ $? = 2 ]; }}".format
    bench.agree(past("bad"), past("bad --simd scalar"))
    lines = {"clean": past("clean"), "a bad case every 200 KB": past("bad")}
    bench.race("uniform, --keep-going", lines)


def sizes(bench: Bench) -> None:
    bench.timings()
    kilobytes = [4, 32, 150, 600, 2500, 8000, 20_000, 64_000]
    folders = {f"{size} KB": [size] for size in kilobytes} | {"mixed": [4] * 20 + kilobytes}
    for name, each in folders.items():
        bench.make_folder([size * 1000 for size in each], min(FOLDER, 30_000_000 * max(each)))
        bench.agree(f"tr {ROT13} <text", "vici caesar 13 set")
        bench.scaling(f"texts, {name}", "vici caesar 13 set")


def serial(bench: Bench) -> None:
    def measure(work: str, line: str) -> None:
        row(work, f"{bench.serial_share(line):.1%}")

    env = os.environ | {"RUSTFLAGS": "-C force-frame-pointers=yes"}
    build = ["cargo", "build", "--release", "--target-dir=target/profiled"]
    subprocess.run(build, cwd=ROOT, env=env, check=True)
    (bench.folder / "bin/profiled").symlink_to(ROOT / "target/profiled/release/vici")
    table("work", "serial share")
    bench.make_folder([600_000])
    measure("text", "caesar 13 text")
    measure("text, --no-mmap", "caesar 13 text --no-mmap")
    measure("600 KB texts", "caesar 13 set")
    bench.make("vici gen caesar --shape short --size 500M -o in")
    measure("short cases", "caesar --cases in")
    bench.make("vici gen text --size 500M | tr -d '\\n' | fold -bw 2000000 | sed 's/^/3 /' >in")
    measure("Caesar cases of 2 MB", "caesar --cases in")
    for shape in ("uniform", "tiny"):
        bench.make(f"mkdir set; vici gen conquest --shape {shape} --size 500M -o set/1.in")
        for flag in ("", "--json", "--summary"):
            measure(f"{shape} {flag}".strip(), f"conquest set/1.in {flag}")
        for flag in ("", "--json"):
            measure(f"{shape} {flag}".strip() + ", with names", f"conquest set {flag}")
    fight = "vici gen conquest --shape giant --size 1M --seed $n"
    bench.make(f"for n in {{1..500}}; do {fight}; done >in")
    measure("fights of 1 MB", "conquest in")
    bench.make(BATCHES)
    measure("600 KB conquest batches", "conquest set")


def memory(bench: Bench) -> None:
    def peak(feed: str, job: str) -> str:
        line = f"{feed} env time -f %M vici {job} 2>&1 >/dev/null"
        return f"{int(bench.shell(line)) / 1024:.0f}"

    table("workload", "size", "peak MiB from a file", "from a pipe")
    work = [("text", "text", "caesar 13", size) for size in ("1GiB", "10GiB")]
    for shape in SHAPES:
        sizes = ["500M", "5G"] if shape == "tiny" else ["500M"]
        work += [(shape, f"conquest --shape {shape}", "conquest", size) for size in sizes]
    for name, kind, job, size in work:
        bench.make(f"vici gen {kind} --size {size} -o in")
        row(name, size, peak("", f"{job} in"), peak("cat in |", job))
        if kind == "text":
            row("text to a new file", size, peak("", f"{job} in -o out"), "")
            bench.shell("rm out")
            row("text in place", size, peak("", f"{job} -i in"), "")
    bench.make_real_text()
    for size, make in {"256MiB": "cp real in", "2560MiB": f"cat {'real ' * 10} >in"}.items():
        bench.shell(make)
        for end in ("gz", "zst", "bz2") if size == "256MiB" else ("gz", "zst"):
            job = f"caesar 13 -o out.{end}"
            row(f"real text to .{end}", size, peak("", f"{job} in"), peak("cat in |", job))
    for kind, (make, _) in COMPRESSED.items():
        bench.shell(f"{make} >once; cat {'once ' * 10} >in")
        for size, name in {"once": "once", "10 times, joined": "in"}.items():
            piped = peak(f"cat {name} |", "caesar 13 /dev/stdin")
            row(f"reading {kind}", size, peak("", f"caesar 13 {name}"), piped)
    bench.shell("mkdir set && split -n 16 real set/ && pigz set/*")
    for count in (2, 16):
        job = f"caesar 13 set --out-dir out -j{count}"
        row(f"16 .gz files to 16, -j{count}", "256MiB", peak("", job), "")


def main() -> None:
    parts: list[Callable[[Bench], None]] = [caesar, conquest, untidy, compression, decoding]
    parts += [files, threads, sizes, serial, memory]
    names = ", ".join(part.__name__ for part in parts)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {names} (default: all)")
    parser.add_argument(
        "--corpus", type=Path, nargs="+", help="folders of source code and documents"
    )
    parser.add_argument("--work", type=Path, default=ROOT / "target", help="where workloads go")
    parser.add_argument("--uutils-tr", type=Path, help="the tr of `cargo install uu_tr`")
    parser.add_argument("--against", type=Path, help="another build of vici")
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
    cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    corpus = [Path("/usr/include"), Path(sysconfig.get_path("stdlib")), cargo / "registry/src"]
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        bench = Bench(Path(folder).resolve(), programs, args.corpus or corpus, args.against)
        for part in parts:
            if not args.parts or part.__name__ in args.parts:
                print(f"\n### {part.__name__}\n")
                part(bench)


if __name__ == "__main__":
    main()
