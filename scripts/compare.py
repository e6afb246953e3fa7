#!/usr/bin/env python3
"""Times vici against other tools with hyperfine, and prints Markdown tables.

It needs Linux, cargo, hyperfine, pigz, zstd, GNU coreutils and time, and 4 GB of disk, or 11 GB for
"memory". It adds uutils tr (--uutils-tr) and StringZilla where they are installed.
Each workload is made just before it is timed, and every contender's output is checked first.
"""

import argparse
import importlib.util
import json
import os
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
SHAPES = ("uniform", "long", "tiny", "giant")
# Contenders take turns, so that a noisy spell falls on all of them.
ROUNDS = 7
# In a round, a contender runs about this many seconds, or else once.
TURN = 0.4
REAL_TEXT = 256 << 20
SOURCES = {".c", ".h", ".md", ".pm", ".pod", ".py", ".rs", ".rst", ".txt"}


class Bench:
    """Runs fixed shell lines in a scratch folder, whose bin/ holds the contenders."""

    def __init__(self, folder: Path, programs: dict[str, Path], corpus: list[Path]) -> None:
        self.folder, self.programs, self.corpus = folder, programs, corpus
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

    def size(self, name: str) -> int:
        return (self.folder / name).stat().st_size

    def time(self, line: str, runs: int, options: list[str]) -> float:
        command = ["hyperfine", "--style=none", "--export-json=times.json", f"--runs={runs}"]
        command += [*options, line]
        subprocess.run(command, cwd=self.folder, env=self.env, check=True, capture_output=True)
        return float(json.loads((self.folder / "times.json").read_text())["results"][0]["median"])

    def race(
        self, work: str, lines: dict[str, str], prepare: str = "", sizes: list[int] | None = None
    ) -> None:
        """Prints a row for each contender, with its time over that of the first.

        With the `sizes` of their inputs, that is the time per byte.
        """
        options = [f"--prepare={prepare}"] if prepare else []
        if not any(set(line) & set("|<>$*") for line in lines.values()):
            options.append("--shell=none")
        warm = {line: max(self.time(line, 1, options), 1e-3) for line in lines.values()}
        runs = {line: max(1, min(100, int(TURN / seconds))) for line, seconds in warm.items()}
        rounds = [[self.time(line, runs[line], options) for line in runs] for _ in range(ROUNDS)]
        for index, name in enumerate(lines):
            scale = sizes[0] / sizes[index] if sizes else 1
            ratios = [scale * times[index] / times[0] for times in rounds]
            ratio = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            median = f"{statistics.median(times[index] for times in rounds) * 1000:.1f}"
            row(*(["", name, median, ratio] if index else [work, name, median, ""]))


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
    bench.shell("rm out")
    bench.race("text to the null device", {"cat": "cat text"} | shifts)
    bench.race("text to a new file", {"cp": "cp text out", "vici": to_file}, prepare="rm -f out")
    bench.shell("rm out")
    piped = {"from a pipe": "cat text | vici caesar 13", "into a pipe": "vici caesar 13 text | cat"}
    piped = {"cat | cat": "cat text | cat"} | {f"vici, {how}": line for how, line in piped.items()}
    bench.race("text through a pipe", piped)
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
    bench.race("short cases", {"wc -l": "wc -l in", "vici": "vici caesar --cases in"})
    bench.make("echo 'Veni, vidi, vici' >text")
    bench.race("one line", {"GNU tr": shifts["GNU tr"], "vici": "vici caesar 13 <text"})


def conquest(bench: Bench) -> None:
    timings()
    lines = {"vici": "vici conquest in", "vici -j1": "vici conquest -j1 in"}
    if "avx512" in bench.shell("vici caesar 0 --text '' --stats 2>&1"):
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
    timings()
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
    timings()
    bench.make_real_text()
    shifted, larger = f"tr {ROT13} <real", []
    for end, peer in {"gz": "pigz", "zst": "zstd -T0"}.items():
        theirs, ours = f"{shifted} | {peer} >peer.{end}", f"vici caesar 13 real -o out.{end}"
        bench.agree(shifted, f"{ours} && {peer} -dc out.{end}")
        bench.shell(theirs)
        larger.append(f".{end} {bench.size(f'out.{end}') / bench.size(f'peer.{end}') - 1:+.2%}")
        lines = {f"tr | {peer}": theirs, "vici": ours}
        bench.race(f"real text to .{end}", lines, prepare="rm -f out.*")
    read = {"vici -j1": "vici caesar 13 peer.zst -j1", "vici -j2": "vici caesar 13 peer.zst -j2"}
    bench.agree("cat real", *read.values())
    bench.race("reading one .zst", read | {"zstd -dc": "zstd -dc peer.zst"})
    bench.shell("mkdir set && split -n 32 real set/ && pigz set/* && sync")
    for work, to in {
        "32 .gz files to one output": "",
        "32 .gz files to 32": "--out-dir out",
    }.items():
        lines = {f"vici -j{count}": f"vici caesar 13 set -j{count} {to}" for count in (2, 1)}
        bench.agree(shifted, lines["vici -j2"] + (" && pigz -dc out/*" if to else ""))
        bench.race(work, lines, prepare="rm -rf out")
    print(f"\nThe size of vici's output over the peer's: {', '.join(larger)}.")


def files(bench: Bench) -> None:
    timings()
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
    bench.make_real_text()
    for size, make in {"256MiB": "cp real in", "2560MiB": f"cat {'real ' * 10} >in"}.items():
        bench.shell(make)
        for end in ("gz", "zst"):
            job = f"caesar 13 -o out.{end}"
            row(f"real text to .{end}", size, peak("", f"{job} in"), peak("cat in |", job))


def main() -> None:
    parts: list[Callable[[Bench], None]] = [caesar, conquest, untidy, compression, files, memory]
    names = ", ".join(part.__name__ for part in parts)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {names} (default: all)")
    parser.add_argument(
        "--corpus", type=Path, nargs="+", help="folders of source code and documents"
    )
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
    cargo = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    corpus = [Path("/usr/include"), Path(sysconfig.get_path("stdlib")), cargo / "registry/src"]
    with tempfile.TemporaryDirectory(dir=args.work) as folder:
        bench = Bench(Path(folder).resolve(), programs, args.corpus or corpus)
        for part in parts:
            if not args.parts or part.__name__ in args.parts:
                print(f"\n### {part.__name__}\n")
                part(bench)


if __name__ == "__main__":
    main()
