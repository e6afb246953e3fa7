"""Holds vici to problemtools, on seeded packages. VICI names the program.

problemtools knows the format 2025-09 only by the name of its draft, and reads only the legacy
files for groups. So it gets the same package with each group's rule said in the legacy way.
"""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import problemtools
import pytest

VICI = os.path.abspath(os.environ.get("VICI", "target/release/vici"))
DEFAULT_VALIDATOR = Path(problemtools.__file__).with_name("support") / "default_validator"
UUID = "00000000-0000-4000-8000-000000000000"

# A case's input is its number, and its letter of MARKS says what the program does with it.
SUBMISSION = r"""#include <stdio.h>
#include <time.h>
int main(void) {
    int number;
    if (scanf("%d", &number) != 1) return 1;
    switch ("MARKS"[number]) {
    case 'R': return 1;
    case 'W': puts("no 1"); return 0;
    case 'C': puts("YES 1"); return 0;
    case 'F': puts("yes 1.04"); return 0;
    case 'S': while (clock() < 0.3 * CLOCKS_PER_SEC); break;
    case 'T': while (clock() < 0.7 * CLOCKS_PER_SEC); break;
    }
    puts("yes 1");
}
"""
# It rejects an output that starts with the letter of its flag, or with n.
VALIDATOR = {
    "main.c": '#include <stdio.h>\n#include "rule.h"\n'
    "int main(int n, char **a) { return is_right(getchar(), n > 4 ? *a[4] : 0) ? 42 : 43; }\n",
    "rule.h": "int is_right(int first, int banned);\n",
    "rule.c": "int is_right(int first, int banned) { return first != 'n' && first != banned; }\n",
}
FLAGS = ["", "case_sensitive", "float_absolute_tolerance 0.05", "float_relative_tolerance 0.01"]


# It sends the input, and wants `yes` and a number. With the flag `score`, that is the score.
SCORER = r"""#include <stdio.h>
#include <string.h>
int main(int n, char **a) {
    char word[99] = "", path[999];
    double score;
    if (strstr(a[4], "talk")) {
        fscanf(fopen(a[1], "r"), "%98s", word);
        puts(word), fflush(stdout);
    }
    if (scanf("%98s %lf", word, &score) != 2 || strcmp(word, "yes")) return 43;
    if (strstr(a[4], "score"))
        fprintf(fopen(strcat(strcpy(path, a[3]), "score.txt"), "w"), "%f", score * 1000);
    return 42;
}
"""
# What a program may do when it has given a right or a wrong answer.
ENDINGS = {
    "exit": "",
    "crash": "while (getchar() != EOF); return 1;",
    "spin": "for (;;);",
    "talk": 'while (getchar() != EOF); puts("more");',
}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return root


def cases_and_submissions(rng, groups, folders):
    """Each group has cases whose names sort otherwise as text than as numbers."""
    names = [f"data/{group}/{n}" for group in groups for n in [1, 2, 10][: rng.randint(2, 3)]]
    files = {f"{name}.in": f"{number}\n" for number, name in enumerate(names)}
    files |= {f"{name}.ans": "yes 1\n" for name in names}
    files["input_validators/any.c"] = "int main(void) { return 42; }\n"
    files["submissions/accepted/all.c"] = SUBMISSION.replace("MARKS", "A" * len(names))
    for number in range(10):
        marks = ["A"] * len(names)
        for mark in rng.choices("WWRRCCFFT", k=rng.randint(1, 4)):
            marks[rng.randrange(len(names))] = mark
        source = SUBMISSION.replace("MARKS", "".join(marks))
        files[f"submissions/{rng.choice(folders)}/s{number}.c"] = source
    return files


def statement(folder):
    return {f"{folder}/problem.en.tex": "\\problemname{Marks}\n"}


def by_problemtools(package, *flags):
    """Each submission's verdict and score, and all that was printed."""
    command = ["verifyproblem", str(package), "-p", "submissions", "-j", "2", *flags]
    ran = subprocess.run(command, check=False, capture_output=True, text=True)
    said = ran.stdout + ran.stderr
    verdicts = dict(
        re.findall(r"/(\S+) \(C\) (?:OK:|got|was fully accepted:) (\w+)\b(?! on sample)", said)
    )
    headings, *rows = map(str.split, said.split("Submission results:\n")[1].splitlines())
    scores = {row[0]: float(row[-2]) for row in rows if "Pts" in headings and row[0] in verdicts}
    return {name: (verdict, scores.get(name)) for name, verdict in verdicts.items()}, said


def by_vici(package, *flags):
    command = [VICI, "judge", "grade", "any", "--set", str(package), "--json", *flags]
    ran = subprocess.run(command, check=False, capture_output=True, text=True)
    assert "warning" not in ran.stderr and ran.returncode < 2, ran.stderr
    report = json.loads(ran.stdout)
    # problemtools prints whole scores, so the packages have large ones.
    return {
        Path(row["submission"]).name: (
            row["verdict"],
            None if row["points"] is None else pytest.approx(row["points"], abs=0.501),
        )
        for row in report["submissions"]
    }, report


def assert_agree(for_vici, for_problemtools, submissions=11):
    expected, said = by_problemtools(for_problemtools, "-t", "0.25")
    assert len(expected) == submissions, said
    for flags in [[], ["--fail-fast"]]:
        assert by_vici(for_vici, "--time-limit", "0.25", *flags)[0] == expected, said


@pytest.mark.parametrize("seed", range(8))
def test_legacy_groups(tmp_path, seed):
    rng = random.Random(seed)
    is_scoring, is_custom = seed % 4 != 0, seed % 3 == 1
    groups = ["sample", "secret/g1", "secret/g10", "secret/g2/a", "secret/g2/b"]
    folders = ["wrong_answer", "run_time_error"] + ["partially_accepted"] * is_scoring
    files = cases_and_submissions(rng, groups, folders) | statement("problem_statement")
    files["problem.yaml"] = {"name": "Marks", "type": "scoring" if is_scoring else "pass-fail"}
    if is_custom:
        files["problem.yaml"]["validation"] = "custom"
        files |= {f"output_validators/v/{name}": text for name, text in VALIDATOR.items()}
    for group in ["", "secret", "secret/g2", *groups]:
        verdict_mode = rng.choice(["", "first_error", "worst_error", "always_accept"])
        flags = [rng.choice(["", "sum", "avg", "min", "max"]), verdict_mode]
        flags += ["accept_if_any_accepted"] * (rng.random() < 0.3)
        flags += ["ignore_sample"] * (group == "" and seed % 2)
        config = {
            "on_reject": rng.choice(["break", "continue", "continue"]),
            "output_validator_flags": rng.choice(["", "Y"] if is_custom else FLAGS),
            "grader_flags": " ".join(flags),
        }
        if is_scoring:
            config |= {"accept_score": rng.randint(1, 99) * 1000, "reject_score": rng.randint(0, 9)}
        # The root's flags may not be inherited, and any other key may.
        is_needed = group in ["", "sample", "secret"]
        kept = [
            key for key in config if rng.random() < 0.7 or (is_needed and key == "grader_flags")
        ]
        files[f"data/{group}/testdata.yaml"] = {key: config[key] for key in kept}
    package = write(tmp_path / "marks", files)
    assert_agree(package, package)


@pytest.mark.parametrize("seed", range(4))
def test_groups_of_2025_09(tmp_path, seed):
    rng = random.Random(100 + seed)
    is_scoring, is_custom = seed != 0, seed % 2 == 1
    groups = ["secret/g1", "secret/g10", "secret/g2"]
    files = cases_and_submissions(rng, ["sample", *groups], ["wrong_answer", "run_time_error"])
    files |= statement("statement")
    if is_custom:
        files |= {f"output_validator/v/{name}": text for name, text in VALIDATOR.items()}
    problem = {"name": "Marks", "uuid": UUID, "type": "scoring" if is_scoring else "pass-fail"}
    new = {"problem.yaml": problem | {"problem_format_version": "2025-09"}}
    old = {"problem.yaml": problem | {"problem_format_version": "2023-07-draft"}}
    old["data/testdata.yaml"] = {"on_reject": "continue", "grader_flags": "first_error"}
    old["data/sample/testdata.yaml"] = {"accept_score": 0} if is_scoring else {}
    total = 0
    for group, mode in zip(groups, rng.sample(["pass-fail", "sum", "min"], k=3), strict=True):
        flags = rng.choice(["", "Y"] if is_custom else FLAGS)
        config, legacy = {"output_validator_args": flags.split()}, {"output_validator_flags": flags}
        if is_scoring:
            score = rng.randint(1, 99) * 1000
            total += score
            config |= {"max_score": score, "score_aggregation": mode}
            grader = "avg" if mode == "sum" else "min"
            legacy |= {"accept_score": score, "grader_flags": f"first_error {grader}"}
        new[f"data/{group}/test_group.yaml"] = config
        old[f"data/{group}/testdata.yaml"] = legacy
    new["data/secret/test_group.yaml"] = {"max_score": total} if is_scoring else {}
    draft = write(tmp_path / "draft/marks", files | old)
    assert_agree(write(tmp_path / "marks", files | new), draft)


@pytest.mark.parametrize(
    "folder, problem",
    [
        ("problem_statement", {}),
        ("statement", {"problem_format_version": "2023-07-draft", "uuid": UUID}),
    ],
)
def test_the_derived_time_limit(tmp_path, folder, problem):
    files = {"data/secret/1.in": "0\n", "data/secret/1.ans": "yes 1\n"} | statement(folder)
    files["input_validators/any.c"] = "int main(void) { return 42; }\n"
    files["submissions/accepted/slow.c"] = SUBMISSION.replace("MARKS", "S")
    package = write(tmp_path / "marks", files | {"problem.yaml": problem | {"name": "Marks"}})
    expected = re.search(r"setting timelim to (\S+) secs", by_problemtools(package)[1])[1]
    assert by_vici(package)[1]["time_limit_seconds"] == float(expected)


def validated_package(rng, is_legacy, is_interactive, is_scoring):
    """With SCORER as its validator, and three groups."""
    groups = ["sample", "secret/a", "secret/b"]
    files = cases_and_submissions(rng, groups, ["wrong_answer", "run_time_error"])
    files["data/testdata.yaml"] = {
        "on_reject": "continue",
        "output_validator_flags": "flags" + ",talk" * is_interactive + ",score" * is_scoring,
    }
    files["data/secret/a/testdata.yaml"] = {"grader_flags": "min", "on_reject": "break"}
    kind = "scoring" if is_scoring else "pass-fail"
    if is_legacy:
        validation = "custom" + " interactive" * is_interactive + " score" * is_scoring
        files["problem.yaml"] = {"name": "Marks", "type": kind, "validation": validation}
        return files | statement("problem_statement") | {"output_validators/v/v.c": SCORER}
    files["problem.yaml"] = {"name": "Marks", "uuid": UUID}
    files["problem.yaml"]["type"] = [kind] + ["interactive"] * is_interactive
    files["problem.yaml"]["problem_format_version"] = "2023-07-draft"
    return files | statement("statement") | {"output_validator/v/v.c": SCORER}


@pytest.mark.parametrize("is_legacy, is_interactive", [(1, 0), (0, 0), (1, 1), (0, 1)])
def test_scores_from_a_validator(tmp_path, is_legacy, is_interactive):
    rng = random.Random(200 + 2 * is_legacy + is_interactive)
    files = validated_package(rng, is_legacy, is_interactive, is_scoring=True)
    package = write(tmp_path / "marks", files)
    assert_agree(package, package)


@pytest.mark.parametrize("is_legacy", [True, False])
def test_either_side_of_an_interaction_may_end_first(tmp_path, is_legacy):
    files = validated_package(random.Random(0), is_legacy, is_interactive=True, is_scoring=False)
    files = {name: text for name, text in files.items() if not re.search(r"/s\d|secret/b", name)}
    files["data/testdata.yaml"]["on_reject"] = "break"
    starts = {"right": 'puts("yes 1");', "wrong": 'puts("no 1");'}
    bodies = {
        f"{a}_{b}": f"{starts[a]} fflush(stdout); {ENDINGS[b]}" for a in starts for b in ENDINGS
    }
    bodies |= {"mute": "", "crash": "return 1;", "deadlock": "while (getchar() != EOF);"}
    bodies["flood"] = 'for (;;) puts("no 1");'
    for name, body in bodies.items():
        source = f"#include <stdio.h>\nint main(void) {{ {body} }}\n"
        files[f"submissions/wrong_answer/{name}.c"] = source
    package = write(tmp_path / "marks", files)
    assert_agree(package, package, submissions=len(bodies) + 1)


def test_input_validators(tmp_path):
    rng = random.Random(0)
    files = {"problem.yaml": {"name": "Marks"}} | statement("problem_statement")
    files["input_validators/most.c"] = """#include <stdio.h>
        #include <stdlib.h>
        int main(int n, char **a) {
            int x;
            return scanf("%d", &x) == 1 && x <= (n > 1 ? atoi(a[1]) : 80) ? 42 : 43;
        }"""
    files["input_format_validators/thirds/v.c"] = """#include <stdio.h>
        int main(void) { int x; scanf("%d", &x); return x % 3 ? 42 : x % 2; }"""
    files["data/secret/a/testdata.yaml"] = {"input_validator_flags": "30"}
    files["data/secret/a/b/testdata.yaml"] = {"on_reject": "continue"}
    for number in range(40):
        name = f"data/{rng.choice(['sample', 'secret', 'secret/a', 'secret/a/b'])}/{number}"
        files |= {f"{name}.in": f"{rng.randrange(100)}\n", f"{name}.ans": "1\n"}
    package = write(tmp_path / "marks", files)

    ran = subprocess.run(["verifyproblem", package, "-p", "data"], check=False, capture_output=True)
    said = (ran.stdout + ran.stderr).decode()
    expected = re.findall(r"validator (\S+) \(C\) did not accept input \S*/marks/(\S+),", said)
    assert 10 < len(expected) < 50, said
    command = [VICI, "judge", "validate", "any", package]
    ours = subprocess.run(command, check=False, capture_output=True, text=True).stdout
    found = re.findall(r"(\S+): \S*/(\S+) does not accept it", ours)
    assert sorted((validator, name) for name, validator in found) == sorted(expected)


def test_the_default_validator(tmp_path):
    rng = random.Random(0)
    words = ["a", "A", "é", "0", "-0", "1", "1.0", "+1", "1.1", ".9", "1e0", "1.", "100", "110"]
    words += ["0.1", "0.101", "nan", "NaN", "inf", "INF", "1e400", "1x", "1,0"]
    spaces = [" ", " ", " ", "  ", "\n", "\r\n", "\t", "\v", "\f", ""]
    flags = ["case_sensitive", "space_change_sensitive"]
    flags += ["float_absolute_tolerance 0.1", "float_relative_tolerance 0.1"]
    files = {"problem.yaml": "name: Words"}
    for number in range(1500):
        answer = [rng.choice(words if at % 2 else spaces) for at in range(rng.randint(0, 5))]
        output = list(answer)
        if output:
            at = rng.randrange(len(output))
            output[at] = rng.choice(words if at % 2 else spaces)
        files[f"data/secret/{number}/1.in"] = "".join(output)
        files[f"data/secret/{number}/1.ans"] = "".join(answer)
        chosen = " ".join(flag for flag in flags if rng.random() < 0.5)
        files[f"data/secret/{number}/testdata.yaml"] = {"output_validator_flags": chosen}
    write(tmp_path, files)

    command = [VICI, "judge", "test", "any", "--set", str(tmp_path), "--json", "--", "cat"]
    report = json.loads(subprocess.run(command, check=False, capture_output=True).stdout)
    assert min(report["counts"]["AC"], report["counts"]["WA"]) > 300
    for case in report["cases"]:
        output = tmp_path / case["name"]
        chosen = files[str(Path(case["name"]).with_name("testdata.yaml"))]["output_validator_flags"]
        command = [DEFAULT_VALIDATOR, output, output.with_suffix(".ans"), output.parent]
        ran = subprocess.run([*command, *chosen.split()], input=output.read_bytes(), check=False)
        assert {42: "AC", 43: "WA"}[ran.returncode] == case["verdict"], (case, chosen)
