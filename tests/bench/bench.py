#!/usr/bin/env python3
"""Time tracer beside its peers on one trace: igzip -t, zlib's inflate and a plain Python script.

Without a trace, a large synthetic one is generated. The programs take turns, so that a noisy
machine slows them alike, and the median of the runs is shown.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# The plain script needs about ten times the text's size in memory.
PYTHON_LIMIT = 400_000_000


class Run(NamedTuple):
    wall: float  # seconds
    cpu: float
    peak: int  # bytes


def measure(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {shlex.join(command)}")
    wall = time.perf_counter() - start
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def inflated_size(trace: str) -> int:
    command = [sys.executable, str(HERE / "peers.py"), "inflate", trace]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)


def contenders(options: argparse.Namespace, trace: str, size: int) -> dict[str, list[str]]:
    peers = [sys.executable, str(HERE / "peers.py")]
    commands = {}
    if size != os.path.getsize(trace):
        if shutil.which("igzip"):
            commands["igzip -t"] = ["igzip", "-t", trace]
        else:
            print("igzip is missing; Debian's package is isal")
        commands["zlib inflate"] = [*peers, "inflate", trace]
    for words in options.run or ["analyze"]:
        commands[f"tracer {words}"] = [options.tracer, *shlex.split(words), trace]
    if size <= PYTHON_LIMIT:
        commands["Python gzip + json"] = [*peers, "sum", trace]
    else:
        print(f"Python's json is left out above {PYTHON_LIMIT // 10**6} MB of text")
    return commands


def compare(options: argparse.Namespace, trace: str) -> None:
    size = inflated_size(trace)
    print(f"{trace}: {size / 1e6:,.0f} MB of JSON, {len(os.sched_getaffinity(0))} CPUs")
    commands = contenders(options, trace, size)
    results: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(options.runs):
        for name, command in commands.items():
            results[name].append(measure(command))
    seconds = {name: statistics.median(run.wall for run in runs) for name, runs in results.items()}
    first, width = next(iter(commands)), max(map(len, commands))
    print(
        f"{'':{width}}  {'wall s':>8}  {'CPU s':>8}  " f"{'MB/s':>6}  {'peak MB':>7}  over {first}"
    )
    for name, runs in results.items():
        peak = max(run.peak for run in runs)
        cpu = statistics.median(run.cpu for run in runs)
        print(
            f"{name:{width}}  {seconds[name]:8.3f}  {cpu:8.3f}  "
            f"{size / 1e6 / seconds[name]:6.0f}  {peak / 1e6:7.0f}  "
            f"{seconds[name] / seconds[first]:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="*")
    parser.add_argument("--tracer", default=str(ROOT / "build/tracer"))
    parser.add_argument(
        "--run",
        action="append",
        metavar="WORDS",
        help="tracer's command and options (default: analyze); may be repeated",
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=150, help="size of the synthetic trace")
    options = parser.parse_args()
    if not os.access(options.tracer, os.X_OK):
        sys.exit(f"{options.tracer} is missing; examples/run builds it")
    with tempfile.TemporaryDirectory() as folder:
        if not options.traces:
            options.traces = [f"{folder}/synthetic.json.gz"]
            subprocess.run(
                [
                    sys.executable,
                    ROOT / "examples/make_trace.py",
                    options.traces[0],
                    "--layers",
                    "32",
                    "--rounds",
                    str(options.rounds),
                ],
                check=True,
            )
        for trace in options.traces:
            compare(options, trace)


if __name__ == "__main__":
    main()
