"""Runs cluster.py on real clusters of two worker processes on loopback. VICI names the program."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from cluster import connect

VICI = os.path.abspath(os.environ.get("VICI", "target/release/vici"))
DRIVER = Path(__file__).with_name("cluster.py")

# Stands in for vici. It logs each shard, and on shard 3 does what the file "trouble" says.
WRAPPER = """#!/bin/sh
here=$(dirname "$0")
case "$*" in *--shard*) echo "$*" | sed 's/.*--shard \\([0-9]*\\).*/\\1/' >>"$here/log" ;; esac
case "$*" in *"--shard 3/"*) [ -f "$here/trouble" ] && . "$here/trouble" ;; esac
exec "$REAL_VICI" "$@"
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REAL_VICI", VICI)
    (tmp_path / "vici").write_text(WRAPPER)
    (tmp_path / "vici").chmod(0o755)
    vici("gen", "conquest", "--shape", "tiny", "--size", "8M", "-o", "input")
    return tmp_path


def vici(*args):
    return subprocess.run([VICI, *args], capture_output=True, check=True).stdout


def drive(*job, output="output", options=()):
    command = [sys.executable, DRIVER, "input", output, "--shards", "8", "--vici", "./vici"]
    Path("log").write_text("")
    result = subprocess.run(
        [*command, *options, "--", *job], capture_output=True, text=True, timeout=300, check=False
    )
    return result, sorted(map(int, Path("log").read_text().split()))


def test_a_worker_killed_mid_run_changes_nothing(work):
    (work / "trouble").write_text('mv "$here/trouble" "$here/killed"; kill -9 $PPID; exit 1')
    result, shards = drive("conquest")
    assert result.returncode == 0, result.stderr
    assert (work / "killed").exists() and shards.count(3) >= 2
    assert (work / "output").read_bytes() == vici("conquest", "input")
    assert "8/8 shards done" in result.stderr and not (work / "output.parts").exists()


def test_a_failed_shard_is_retried_and_a_rerun_does_only_that_one(work):
    (work / "output").write_text("old")
    (work / "trouble").write_text("echo broken >&2; exit 2")
    result, shards = drive("caesar", "13")
    assert result.returncode == 2 and "Shard 3: exit status 2: broken" in result.stderr
    assert shards == [1, 2, 3, 3, 3, 4, 5, 6, 7, 8]
    assert (work / "output").read_text() == "old"

    (work / "trouble").unlink()
    result, shards = drive("caesar", "13")
    assert (result.returncode, shards) == (0, [3])
    assert (work / "output").read_bytes() == vici("caesar", "13", "input")


@pytest.mark.parametrize("change", ["job", "input"])
def test_parts_of_another_job_or_input_are_not_used(work, change):
    (work / "trouble").write_text("exit 2")
    assert drive("caesar", "1", options=["--retries", "0"])[0].returncode == 2
    (work / "trouble").unlink()
    if change == "input":
        vici("caesar", "5", "--in-place", "input")
    shift = "2" if change == "job" else "1"
    assert drive("caesar", shift)[1] == list(range(1, 9))
    assert (work / "output").read_bytes() == vici("caesar", shift, "input")
    assert not (work / "output.parts").exists()


def test_an_input_that_changes_meanwhile_gives_no_output(work):
    (work / "trouble").write_text('echo >>"$here/input"')
    result, _ = drive("caesar", "1")
    assert result.returncode == 2 and "the input changed" in result.stderr
    assert not (work / "output").exists()


@pytest.mark.parametrize(("count", "status"), [(2, 0), (3, 2)])
def test_a_leading_case_count_is_checked(work, count, status):
    (work / "input").write_text(f"{count}\n" + "1 1\nA 1\nA 1\n" * 2)
    assert drive("conquest")[0].returncode == status
    assert (work / "output").exists() == (status == 0)


def test_what_the_shards_say_is_passed_on_once(work):
    (work / "vici").write_text(WRAPPER.replace("exec ", "echo a remark >&2; exec "))
    assert drive("conquest")[0].stderr.count("a remark") == 1


def test_a_scheduler_that_is_already_running(work):
    vici("gen", "caesar", "-o", "input")
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster:
        options = ["--scheduler", cluster.scheduler_address]
        result, _ = drive("caesar", "--cases", output="output.gz", options=options)
    assert result.returncode == 0, result.stderr
    assert vici("caesar", "0", "output.gz") == vici("caesar", "--cases", "input")


def test_local_workers_open_no_dashboard_port():
    with connect(argparse.Namespace(scheduler=None, workers=1)):
        ends = [end.laddr for end in psutil.Process().net_connections() if end.status == "LISTEN"]
    assert ends and all(end.ip == "127.0.0.1" and end.port != 8787 for end in ends)
