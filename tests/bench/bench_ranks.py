#!/usr/bin/env python3
"""Time `tracer ranks` beside igzip -t on many copies of a run's gzipped Kineto traces."""

import argparse
import gzip
import re
import statistics
import tempfile
from pathlib import Path

from bench import ROOT, measure


def copy_ranks(source: Path, folder: Path, count: int) -> None:
    texts = [gzip.decompress(path.read_bytes()) for path in sorted(source.glob("*.json.gz"))]
    folder.mkdir(exist_ok=True)
    for rank in range(count):
        place = f'"rank": {rank}, "world_size": {count}'.encode()
        text = re.sub(rb'"rank": \d+, "world_size": \d+', place, texts[rank % len(texts)], count=1)
        (folder / f"rank{rank}.json.gz").write_bytes(gzip.compress(text, 6))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a folder with a run's traces")
    parser.add_argument("--tracer", default=str(ROOT / "build/tracer"))
    parser.add_argument("--ranks", type=int, default=1024)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder for the copies, reused if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary) / "ranks"
        if not folder.exists():
            copy_ranks(options.source, folder, options.ranks)
        floor = ["igzip", "-t", *map(str, sorted(folder.glob("*.gz")))]
        command = [options.tracer, "ranks", str(folder)]
        runs = [(measure(floor), measure(command)) for _ in range(options.runs)]
    least, took = (statistics.median(run[i].wall for run in runs) for i in (0, 1))
    peak = max(run[1].peak for run in runs)
    print(
        f"igzip -t {least:.2f} s, tracer {took:.2f} s: "
        f"{took / least:.2f} times, {peak / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main()
