#!/usr/bin/env python3
"""Time `tracer analyze` on a large Nsight export or XPlane that repeats an unpacked sample."""

import argparse
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import HERE, ROOT, measure

KERNELS, CALLS = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
WORK = "start, end, globalPid, deviceId, streamId, correlationId, graphNodeId"
COLUMNS = {  # that analyze reads
    KERNELS: f"{WORK}, demangledName, shortName",
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{WORK}, bytes, copyKind, srcKind, dstKind",
    "CUPTI_ACTIVITY_KIND_MEMSET": f"{WORK}, bytes, memKind",
    CALLS: "start, end, globalTid, correlationId, nameId",
    "NVTX_EVENTS": "start, end, eventType, globalTid, endGlobalTid, text",
}
JOIN = (
    f"SELECT count(*), sum(k.end - k.start) FROM {KERNELS} k JOIN {CALLS} r "
    "ON r.correlationId = k.correlationId AND r.globalTid >> 24 = k.globalPid >> 24"
)


def repeat_export(sample: Path, path: Path, kernels: int) -> None:
    shutil.copyfile(sample, path)
    database = sqlite3.connect(path)
    database.execute("ATTACH ? AS sample", [str(sample)])
    count, time = database.execute(f"SELECT count(*), max(end) FROM {KERNELS}").fetchone()
    (ids,) = database.execute(f"SELECT max(correlationId) FROM {CALLS}").fetchone()
    shifts = {"start": 2 * time, "end": 2 * time, "correlationId": ids}
    for table in COLUMNS:
        names = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
        values = ", ".join(f"{n} + ?1 * {shifts[n]}" if n in shifts else n for n in names)
        copies = [[copy] for copy in range(1, -(-kernels // count))]
        database.executemany(f"INSERT INTO {table} SELECT {values} FROM sample.{table}", copies)
    database.commit()
    database.close()


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 | 128]) + varint(number >> 7)


def take_varint(data: bytes, at: int) -> tuple[int, int]:
    end = next(i for i in range(at, len(data)) if data[i] < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at:end])), end


def fields(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each field's number, its value or length, and its bytes with their header."""
    at = 0
    while at < len(data):
        tag, end = take_varint(data, at)
        value, end = take_varint(data, end)
        end += value if tag & 7 == 2 else 0
        yield tag >> 3, value, data[at:end]
        at = end


def message(number: int, parts: list[bytes]) -> list[bytes]:
    return [varint(number << 3 | 2), varint(sum(map(len, parts))), *parts]


def repeat_line(line: bytes, copies: int) -> list[bytes]:
    """Each copy starts a minute after the one before."""
    start = next((value for number, value, _ in fields(line) if number == 3), 0)
    head = b"".join(whole for number, _, whole in fields(line) if number < 3)
    events = b"".join(whole for number, _, whole in fields(line) if number > 3)
    starts = [b"\x18" + varint(start + copy * 60 * 10**9) for copy in range(copies)]
    return [part for time in starts for part in message(3, [head, time, events])]


def repeat_xplane(sample: Path, path: Path, size: int) -> None:
    data = sample.read_bytes()
    with path.open("wb") as file:
        for number, length, plane in fields(data):
            parts = []
            for inner, inner_length, whole in fields(plane[-length:] if number == 1 else b""):
                is_line = inner == 3
                parts += (
                    repeat_line(whole[-inner_length:], size // len(data)) if is_line else [whole]
                )
            file.writelines(message(1, parts) if number == 1 else [plane])


def peers_of_export(path: Path, folder: Path) -> tuple[dict[str, list[str]], int]:
    scan = str(folder / "scan_columns")
    subprocess.run(["cc", "-O2", "-o", scan, HERE / "scan_columns.c", "-lsqlite3"], check=True)
    database = sqlite3.connect(path)
    rows = sum(database.execute(f"SELECT max(rowid) FROM {t}").fetchone()[0] for t in COLUMNS)
    queries = [f"SELECT {columns} FROM {table}" for table, columns in COLUMNS.items()]
    return {
        "bare loop": [scan, str(path), *queries],
        "sqlite3's join": ["sqlite3", str(path), JOIN],
    }, rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sample", type=Path, help="an .xplane.pb, or an export with copies, memsets and ranges"
    )
    parser.add_argument("--tracer", default=str(ROOT / "build/tracer"))
    parser.add_argument("--kernels", type=int, default=5_000_000, help="of the export")
    parser.add_argument("--bytes", type=int, default=10**9, help="of the XPlane, at most")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="the large file, reused if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        path = options.keep or Path(temporary) / "large"
        is_xplane = options.sample.name.endswith(".pb")
        if not path.exists() and is_xplane:
            repeat_xplane(options.sample, path, options.bytes)
        elif not path.exists():
            repeat_export(options.sample, path, options.kernels)
        commands, rows = (
            ({"md5sum": ["md5sum", str(path)]}, 0)
            if is_xplane
            else peers_of_export(path, Path(temporary))
        )
        commands["tracer"] = [options.tracer, "analyze", str(path)]
        runs = [[measure(command) for command in commands.values()] for _ in range(options.runs)]
        print(f"{os.path.getsize(path) / 1e6:.0f} MB" + (f", {rows:,} rows" if rows else ""))
    medians = [statistics.median(run[i].wall for run in runs) for i in range(len(commands))]
    for i, name in enumerate(commands):
        peak = max(run[i].peak for run in runs)
        each = f", {peak / rows:.0f} bytes a row" if rows and name == "tracer" else ""
        print(
            f"{name}: {medians[i]:.2f} s, {medians[i] / medians[0]:.2f} times, "
            f"{peak / 1e6:.0f} MB{each}"
        )


if __name__ == "__main__":
    main()
