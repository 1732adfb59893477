#!/usr/bin/env python3
"""Time the summary of AI Engine captures beside md5sum, at two sizes to show its memory.

The captures are synthetic: random frames, which no CPU can predict, in each mode and both forms.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import ROOT, measure

MAKE = """
import random, sys
import aie_encoder as aie
mode, form, size, folder = int(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4]
frames = aie.random_frames(random.Random(1), mode, 200000)
block = getattr(aie, form)(aie.buffer(frames, mode))
open(folder + "/capture", "wb").write(block * -(-size // len(block)))
open(folder + "/design", "wb").write(aie.design(aie.writes([33, 34, 37, 26], mode=mode)))
"""


def compare(tracer: str, mode: int, form: str, size: int, folder: str) -> None:
    make = [sys.executable, "-B", "-c", MAKE, str(mode), form, str(size), folder]
    subprocess.run(make, cwd=ROOT / "tests/e2e", check=True)
    capture = f"{folder}/capture"
    commands = [tracer, "aie", capture, "--mlir", f"{folder}/design"], ["md5sum", capture]
    runs = [[measure(command) for command in commands] for _ in range(5)]
    own, peer = (statistics.median(run[i].wall for run in runs) for i in range(2))
    megabytes, peak = Path(capture).stat().st_size / 1e6, max(run[0].peak for run in runs) / 1e6
    print(
        f"{mode:4}  {form:6}  {megabytes:4.0f}  {megabytes / own:5.0f}  "
        f"{own / peer:11.2f}  {peak:7.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracer", default=str(ROOT / "build/tracer"))
    tracer = parser.parse_args().tracer
    print("mode  form      MB   MB/s  over md5sum  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for mode, form in (0, "binary"), (1, "binary"), (2, "binary"), (0, "text"):
            compare(tracer, mode, form, 64_000_000, folder)
        compare(tracer, 0, "binary", 256_000_000, folder)


if __name__ == "__main__":
    main()
