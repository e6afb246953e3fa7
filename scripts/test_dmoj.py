"""Holds vici to DMOJ's own judge, on seeded problems. VICI names the program.

DMOJ reads each problem, orders its cases, calls its checkers and decides which cases to skip. Only
running the submission is left out: a grader here looks up what it would print.
"""

import json
import os
import random
import subprocess
import zipfile
from types import SimpleNamespace

import dmoj.problem
import pytest
from dmoj.graders.standard import StandardGrader
from dmoj.judge import IPC, JudgeWorker
from dmoj.result import Result

VICI = os.path.abspath(os.environ.get("VICI", "target/release/vici"))
SHELL = "[sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\n"
# An input is the case's number, and its letter of the marks says what the program does with it.
SUBMISSION = """read number
case $(echo MARKS | cut -c$number) in A) echo ok;; R) kill -SEGV $$;; T) sleep 9;; esac"""
FLAGS = {"A": 0, "W": 0, "R": Result.RTE, "T": Result.TLE}
# The order in which DMOJ's site picks the verdict of a submission, the worst last.
SEVERITY = ["SC", "AC", "WA", "TLE", "RTE"]
# It says where DMOJ's order has the case.
PLACE = """from dmoj.result import CheckerResult
def check(output, answer, case_position, batch, point_value, **_):
    return CheckerResult(False, 0, feedback=f"{case_position} {batch} {float(point_value)}")
"""


class MarksGrader(StandardGrader):
    """The source is the marks."""

    def _generate_binary(self):
        return None

    def _launch_process(self, case):
        pass

    def _interact_with_process(self, case, result, given):
        mark = self.source.decode()[int(given) - 1]
        result.proc_output = b"ok\n" if mark == "A" else b""
        result.result_flag = FLAGS[mark]

    def populate_result(self, error, result, process):
        pass


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where DMOJ finds the problem."""
    (tmp_path / "l.toml").write_text(SHELL)
    (tmp_path / "set").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(dmoj.problem, "get_problem_root", lambda _: str(tmp_path / "set"))
    monkeypatch.setattr(dmoj.problem.Problem, "grader_class", MarksGrader)
    return tmp_path / "set"


def cases_by_dmoj():
    problem = dmoj.problem.Problem("set", 1, 65536, {})
    grader = MarksGrader(None, problem, "", "")
    return [case for item in grader.cases() for case in getattr(item, "batched_cases", [item])]


def marks_by_dmoj(marks):
    """The verdict, the points and the most points, as the site adds up what the judge reports."""
    submission = SimpleNamespace(problem_id="set", time_limit=1, memory_limit=65536, meta={})
    vars(submission).update(language="", source=marks, short_circuit=False)
    worker = SimpleNamespace(submission=submission, _abort_requested=False)
    batches, codes = {}, []
    for kind, event in JudgeWorker._grade_cases(worker):
        if kind == IPC.RESULT:
            batch, number, result = event
            batches.setdefault(batch or -number, []).append(result)
            codes.append(result.readable_codes()[0])
    points = sum(min(result.points for result in results) for results in batches.values())
    most = sum(max(result.total_points for result in results) for results in batches.values())
    return max(codes, key=SEVERITY.index), points, most


def by_vici(*args):
    command = [VICI, "judge", *args]
    ran = subprocess.run(command, check=False, capture_output=True, text=True)
    assert ran.returncode < 2, ran.stderr
    return json.loads(ran.stdout)


def listed(rng):
    """The names of the cases, and an init.yml that lists them."""
    names = []

    def case():
        names.append(f"{rng.choice('xyz')}{len(names)}")
        return {"in": f"{names[-1]}.in", "out": f"{names[-1]}.out"}

    def items(count, may_depend):
        found, batches = [], 0
        for _ in range(count):
            item = {"points": rng.choice([0, 2.5, 10, 30])} if rng.random() < 0.8 else {}
            if rng.random() < 0.6:
                item["batched"] = [case() for _ in range(rng.randint(1, 3))]
                item["batched"][0] |= {"points": rng.choice([0, 7])} if rng.random() < 0.3 else {}
                earlier = range(1, batches + 1)
                item["dependencies"] = [n for n in earlier if may_depend and rng.random() < 0.4]
                batches += 1
            else:
                item |= case()
            found.append(item)
        return found

    config = {"points": 3, "test_cases": items(6, may_depend=True)}
    config["pretest_test_cases"] = items(rng.randint(0, 2), may_depend=False)
    return names, config


def named(rng, has_patterns):
    """The names of the cases, and an init.yml that leaves DMOJ to find them."""
    batches = ["1", "2", "9", "010"] + ["sample", "Big"] * has_patterns
    names = [f"p.{batch}-{case}" for batch in batches for case in rng.sample([1, 2, 10], k=2)]
    names += [f"p.{case}" for case in rng.sample([0, 3, 11], k=2)]
    formats = {"case_points": [rng.choice([0, 5, 10, 20, 40]) for _ in range(9)]}
    if has_patterns:
        number = r"p\.((?P<batch>\w+)-)?(?P<case>\d+)"
        formats |= {"input_format": number + r"\.in", "output_format": number + r"\.out"}
    else:
        names.append("q 4 5")
    rng.shuffle(names)
    # The map inherits from the whole file.
    return names, rng.choice([{"test_cases": formats}, {"test_cases": {"a": 1}} | formats])


@pytest.mark.parametrize("seed", range(12))
def test_the_order_of_cases_and_their_points(folder, seed):
    rng = random.Random(seed)
    names, config = listed(rng) if seed % 3 else named(rng, has_patterns=seed % 2)
    with zipfile.ZipFile(folder / "data.zip", "w") as archive:
        for number, name in enumerate(names, 1):
            archive.writestr(f"{name}.in", str(number))
            archive.writestr(f"{name}.out", "ok")
    config["archive"] = "data.zip"

    (folder / "place.py").write_text(PLACE)
    (folder / "init.yml").write_text(json.dumps(config | {"checker": "place.py"}))
    places = {
        case.config["in"]: case.checker()(
            b"", b"", case_position=case.position, batch=case.batch, point_value=case.points
        ).feedback
        for case in cases_by_dmoj()
    }
    report = by_vici("test", "any", "--set", "set", "--json", "--", "true")
    assert {case["name"]: case["detail"] for case in report["cases"]} == places

    (folder / "init.yml").write_text(json.dumps(config))
    (folder.parent / "class").mkdir()
    expected = []
    for number in range(10):
        marks = ["A"] * len(names)
        for mark in rng.choices("WWWRRT", k=number % 4):
            marks[rng.randrange(len(names))] = mark
        (folder.parent / f"class/{number}.sh").write_text(
            SUBMISSION.replace("MARKS", "".join(marks))
        )
        expected.append(marks_by_dmoj("".join(marks)))
    grade = ["grade", "any", "class", "--set", "set", "--json", "--languages", "l.toml"]
    for flags in [[], ["--fail-fast"]]:
        rows = by_vici(*grade, "--time-limit", "0.3", *flags)["submissions"]
        assert [(row["verdict"], row["points"], row["max_points"]) for row in rows] == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_built_in_checkers(folder):
    rng = random.Random(0)
    checkers = ["standard", "identical", "sorted", "unordered", "easy", "rstripped", "floats"]
    checkers += [{"name": "sorted", "args": {"split_on": "whitespace"}}]
    checkers += [{"name": "rstripped", "args": {"filter_new_line": True}}]
    parts = ["a", "A", "b", "ab", "1", "1.0", " ", " ", "\t", "\n", "\n", "\r\n", "\v"]
    cases = []
    for number in range(1800):
        answer = rng.choices(parts, k=rng.randint(0, 6))
        output = rng.sample(answer, k=len(answer)) if rng.random() < 0.5 else list(answer)
        if output and rng.random() < 0.6:
            output[rng.randrange(len(output))] = rng.choice(parts)
        (folder / f"{number}.in").write_bytes("".join(output).encode())
        (folder / f"{number}.out").write_bytes("".join(answer).encode())
        checker = checkers[number % len(checkers)]
        cases.append({"in": f"{number}.in", "out": f"{number}.out", "checker": checker})
    (folder / "init.yml").write_text(json.dumps({"binary_data": True, "test_cases": cases}))

    report = by_vici("test", "any", "--set", "set", "--json", "--", "cat")
    assert min(report["counts"]["AC"], report["counts"]["WA"]) > 400
    for ours, case in zip(report["cases"], cases_by_dmoj(), strict=True):
        result = case.checker()(case.input_data(), case.output_data())
        assert getattr(result, "passed", result) == (ours["verdict"] == "AC"), case.config
