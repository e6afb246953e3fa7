#!/usr/bin/env python3
"""Runs one vici job as shards on Dask, and joins their outputs.

    cluster.py text.txt secret.txt --shards 64 -- caesar 13
    cluster.py batch.in verdicts.txt --scheduler tcp://head:8786 -- conquest

Every worker must see the input, the output's folder and vici under the same paths. Finished shards
wait in OUTPUT.parts, so the same command resumes after a failure. OUTPUT appears only when whole.
"""

import argparse
import hashlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask.config
from distributed import Client, LocalCluster, as_completed


class JobError(Exception):
    """The job cannot be done, for a reason that the user can act on."""


def run_shard(command: list[str], part: Path) -> list[str]:
    """Runs on a worker, and returns vici's messages. A part is named once it is whole on disk."""
    # An attempt whose worker was lost may still be running, so each has a name of its own.
    attempt = part.with_name(f"attempt-{uuid.uuid4().hex}{part.suffix}")
    result = subprocess.run(
        [*command, "-o", str(attempt)], stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    said = result.stderr.decode(errors="replace").splitlines()[:10]
    if result.returncode != 0:
        attempt.unlink(missing_ok=True)
        raise RuntimeError(f"exit status {result.returncode}: {' / '.join(said)}")
    publish(attempt, part)
    return said


def publish(written: Path, name: Path) -> None:
    with written.open("rb") as file:
        os.fsync(file.fileno())
    written.replace(name)


def fingerprint(command: list[str], source: Path, shards: int) -> str:
    """Changes with the job, the release of vici, the number of shards, or any input file."""
    version = subprocess.run([command[0], "--version"], capture_output=True, check=True, text=True)
    paths = sorted(path for path in [source, *source.rglob("*")] if path.is_file())
    files = [
        (str(path), (s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for path in paths
    ]
    described = json.dumps([command, version.stdout, shards, files])
    return hashlib.sha256(described.encode()).hexdigest()[:16]


@contextmanager
def connect(args: argparse.Namespace) -> Iterator[Client]:
    if args.scheduler:
        with Client(args.scheduler) as client:
            yield client
        return
    # Dask serves HTTP even with no dashboard, and on the dashboard's port unless it is given another.
    no_pages: dict[str, list[str]] = {
        f"distributed.{node}.http.routes": [] for node in ("scheduler", "worker")
    }
    with (
        dask.config.set(no_pages),
        LocalCluster(
            n_workers=args.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def run_missing(args: argparse.Namespace, command: list[str], parts: list[Path]) -> None:
    missing = {index: part for index, part in enumerate(parts, 1) if not part.exists()}
    done = len(parts) - len(missing)
    show_progress(done, len(parts))
    if not missing:
        return
    failures, warnings = {}, set()
    with connect(args) as client:
        futures = {
            client.submit(
                run_shard,
                [*command, "--shard", f"{index}/{len(parts)}"],
                part,
                retries=args.retries,
                pure=False,
            ): index
            for index, part in missing.items()
        }
        for future in as_completed(list(futures)):
            if future.status == "finished":
                done += 1
                warnings.update(future.result())
                show_progress(done, len(parts))
            else:
                failures[futures[future]] = (
                    "cancelled" if future.cancelled() else future.exception()
                )
    for warning in sorted(warnings):
        print(warning, file=sys.stderr)
    if failures:
        first = min(failures)
        raise JobError(
            f"{len(failures)} of {len(parts)} shards failed, so no output was written. "
            f"Shard {first}: {failures[first]}"
        )


def check_count(vici: str, batch: Path, verdicts: Path) -> None:
    """Checks a leading case count, which no shard can."""
    with batch.open("rb") as file:
        start = file.read(1 << 16).decode(errors="replace").replace("\ufeff", "")
    if not (count := re.match(r"\s*\+?([0-9]{1,99})[^\S\r\n]*([\r\n]|$)", start)):
        return
    # A shift of 0 reads the verdicts whether or not they are compressed.
    with subprocess.Popen([vici, "caesar", "0", str(verdicts)], stdout=subprocess.PIPE) as reader:
        found = sum(1 for _ in reader.stdout or [])
    if found != int(count[1]):
        raise JobError(f"{batch}: expected {count[1]} cases, as it announces, found {found}")


def show_progress(done: int, total: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    print(f"{done}/{total} shards done", end=end, file=sys.stderr, flush=True)


def run(args: argparse.Namespace, job: list[str]) -> None:
    source, output = args.input.absolute(), args.output.resolve()
    if not (source.is_file() or source.is_dir()):
        raise JobError(f"{source} is not a file or a folder")
    if output.is_relative_to(source.resolve()) or (output.exists() and not output.is_file()):
        raise JobError(f"{output} must be a regular file, apart from the input")
    if "--summary" in job or ("--json" in job and source.is_file()):
        raise JobError("each shard counts its own cases, so this output would not join into one")
    vici = shutil.which(args.vici)
    if vici is None:
        raise JobError(f"cannot find {args.vici}; name it with --vici")
    command = [os.path.abspath(vici), *job, str(source)]

    key = fingerprint(command, source, args.shards)
    folder = output.with_name(f"{output.name}.parts") / key
    folder.mkdir(parents=True, exist_ok=True)
    # With the output's suffix, parts are compressed as it should be, and those join too.
    parts = [folder / f"{index}{output.suffix}" for index in range(1, args.shards + 1)]
    run_missing(args, command, parts)
    if fingerprint(command, source, args.shards) != key:
        shutil.rmtree(folder)
        raise JobError("the input changed during the run, so no output was written")

    joined = folder / f"joined-{uuid.uuid4().hex}{output.suffix}"
    try:
        with joined.open("wb") as whole:
            for part in parts:
                with part.open("rb") as piece:
                    shutil.copyfileobj(piece, whole, 1 << 20)
        if job[0] == "conquest" and source.is_file():
            check_count(command[0], source, joined)
        if output.exists():
            shutil.copymode(output, joined)
        publish(joined, output)
    finally:
        joined.unlink(missing_ok=True)
    for stale in folder.parent.glob("[0-9a-f]" * len(key)):
        shutil.rmtree(stale, ignore_errors=True)
    if not any(folder.parent.iterdir()):
        folder.parent.rmdir()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(
        usage="%(prog)s [options] INPUT OUTPUT -- JOB...",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("input", type=Path, help="a plain file, or a folder")
    parser.add_argument("output", type=Path, help="the joined result")
    parser.add_argument("--shards", type=positive, default=16, help="how many (default 16)")
    parser.add_argument("--scheduler", help="a Dask scheduler's address (default: a local cluster)")
    parser.add_argument("--workers", type=positive, default=2, help="local workers (default 2)")
    parser.add_argument("--retries", type=int, default=2, help="for each shard (default 2)")
    parser.add_argument("--vici", default="vici", help="the program (default: from PATH)")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args, job = parser.parse_args(words[:split]), words[split + 1 :]
    if job[:1] not in (["caesar"], ["conquest"]):
        parser.error("after --, give the job: caesar SHIFT, caesar --cases, or conquest")
    try:
        run(args, job)
    except (JobError, OSError, subprocess.CalledProcessError) as error:
        message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(error))
        print(f"cluster.py: {message}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
