#!/usr/bin/env python3
"""Times `vici judge grade` on 30 submissions, with its sandbox and without, beside other tools.

Every contender builds and runs with the commands of data/judge/languages.toml, on every core.
All the submissions are right, so that none of them may stop early. It needs Linux, those six
languages, and the packages of requirements.txt. Put the real `python3` first on the PATH: only the
sandbox passes by a version manager's shim, which would flatter it.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LANGUAGES = tomllib.loads((ROOT / "data/judge/languages.toml").read_text())
CORES = len(os.sched_getaffinity(0))
CLASS = {"c": 10, "cpp": 8, "rust": 4, "python": 6, "javascript": 1, "java": 1}
# oj would ask the network for a newer version each time that it starts.
OJ = "from onlinejudge_command import main; main.update_checking.run = lambda: True; main.main()"


def command(language: str, step: str, **values: str) -> str:
    """A step of the table, without the words that need a memory limit or a folder of sources."""
    words = [w for w in LANGUAGES[language][step] if not re.search("{memory}|{includes}", w)]
    return " ".join(re.sub(r"\{(\w+)\}", lambda name: values[name[1]], word) for word in words)


def prepare(work: Path, vici: Path) -> dict[str, str]:
    """Writes the class and what the contenders need. Returns a shell line for each of them."""
    for layout, folder in [("plain", "cases"), ("kattis", "package")]:
        pack = [str(vici), "judge", "pack", "conquest", str(work / folder), "--layout", layout]
        subprocess.run(pack, check=True, capture_output=True)
    submissions = work / "package/submissions/accepted"
    (submissions / "solution.c").unlink()

    builds, programs = [], []
    for language, count in CLASS.items():
        extension = LANGUAGES[language]["extensions"][0]
        text = (ROOT / f"data/judge/conquest/solution.{extension}").read_text()
        for number in range(count):
            name = f"{language}{number}"
            source = submissions / f"{name}.{extension}"
            source.write_text(text.replace("class Solution", f"class {name}"))
            values = {"source": str(source), "submission": str(source), "class": name}
            values |= {"program": f"built/{name}", "folder": "built", "origin": "."}
            builds.append(command(language, "compile", **values))
            programs.append(command(language, "run", **values))

    cases = sorted(path.stem for path in (work / "cases").glob("*.in"))
    oj = f"{shlex.join([sys.executable, '-c', OJ])} test -d cases -t 2 -j {CORES} -c"
    lists = {
        "builds": builds,
        "runs": [f"{p} <cases/{c}.in | cmp -s - cases/{c}.out" for p in programs for c in cases],
        "oj": [f"{oj} {shlex.quote(program)}" for program in programs],
    }
    for name, lines in lists.items():
        (work / name).write_text("\n".join(lines) + "\n")
    configure_problemtools(work / "config/problemtools")

    each = rf"xargs -d '\n' -n 1 -P {CORES} sh -c"
    build = f"rm -rf built; mkdir built; PYTHONPYCACHEPREFIX=$PWD/built {each} <builds"
    grade = f"{shlex.quote(str(vici))} judge grade conquest {submissions} --set cases"
    return {
        "vici": grade,
        "unconfined": f"{grade} --no-sandbox",
        "xargs": f"{build}; {each} <runs",
        "oj": f"{build}; sh -e oj",
        "verifyproblem": "XDG_CONFIG_HOME=$PWD/config "
        f"verifyproblem package -p submissions -t 2 -j {CORES}",
    }


def configure_problemtools(folder: Path) -> None:
    values = {"program": "{binary}", "folder": "{path}", "origin": "{path}", "class": "{mainclass}"}
    table = {
        language.replace("python", "python3"): {
            "compile": command(
                language, "compile", source="{files}", submission="{files}", **values
            ),
            "run": command(language, "run", source="{mainfile}", **values),
        }
        for language in CLASS
    }
    folder.mkdir(parents=True)
    (folder / "languages.yaml").write_text(json.dumps(table))


def seconds(line: str, work: Path, wrapper: list[str]) -> float:
    """Each contender exits with 0 only if all 30 submissions pass every case."""
    timed = f"TIMEFORMAT=%R; time {{ {line}; }} >log 2>&1"
    ran = subprocess.run(
        [*wrapper, "bash", "-e", "-c", timed], check=False, cwd=work, capture_output=True, text=True
    )
    if ran.returncode != 0:
        sys.exit(f"grade_benchmark.py: {line}\n{(work / 'log').read_text()[-4000:]}")
    return float(ran.stderr.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    everyone = ["vici", "unconfined", "xargs", "oj", "verifyproblem"]
    parser.add_argument("contenders", nargs="*", default=everyone)
    parser.add_argument("--vici", type=Path, default=ROOT / "target/release/vici")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--wrapper", default="", help="a command to put before each timed run")
    args = parser.parse_args()

    times: dict[str, list[float]] = {name: [] for name in args.contenders}
    with tempfile.TemporaryDirectory() as folder:
        lines = prepare(Path(folder), args.vici.resolve())
        # Contenders take turns, so that a noisy spell falls on all of them.
        for _ in range(args.rounds):
            for name, measured in times.items():
                measured.append(seconds(lines[name], Path(folder), shlex.split(args.wrapper)))
                print(f"{name}: {measured[-1]:.1f} s", file=sys.stderr)

    first = statistics.median(times[args.contenders[0]])
    print(f"| contender | median | range | over {args.contenders[0]} |\n| --- | --- | --- | --- |")
    for name, measured in times.items():
        median, spread = statistics.median(measured), f"{min(measured):.1f} to {max(measured):.1f}"
        print(f"| {name} | {median:.1f} s | {spread} s | {median / first:.2f} |")


if __name__ == "__main__":
    main()
