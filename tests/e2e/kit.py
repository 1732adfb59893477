"""Builds synthetic traces, and runs tracer on them."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

import schema

ROOT = Path(__file__).resolve().parents[2]
TRACER = os.environ.get("TRACER", str(ROOT / "build/tracer"))
EXAMPLE = ROOT / "examples/moe_model.json.gz"
SHARED = Path(os.environ.get("TRACER_TRACES", ROOT.parent / "shared"))
WORK = {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"}
needs_real_traces = unittest.skipUnless((SHARED / "traces").is_dir(), "no real traces here")
needs_plain_build = unittest.skipIf(os.environ.get("TRACER_SANITIZED"), "sanitizers distort it")


def span(cat, name, ts, dur, args=None, pid=90, tid=90):
    return {
        "ph": "X",
        "cat": cat,
        "name": name,
        "pid": pid,
        "tid": tid,
        "ts": ts,
        "dur": dur,
        "args": args or {},
    }


def op(name, ts, dur, dims=None, types=None, scalars=None, strides=None, ext=0, **where):
    args = {
        "External id": ext,
        "Input Dims": dims,
        "Input type": types,
        "Input Strides": strides,
        "Concrete Inputs": scalars,
    }
    return span("cpu_op", name, ts, dur, {k: v for k, v in args.items() if v is not None}, **where)


def launch(correlation, ts, name="cudaLaunchKernel", cat="cuda_runtime", ext=0, dur=1, **where):
    return span(cat, name, ts, dur, {"External id": ext, "correlation": correlation}, **where)


def kernel(correlation, ts, dur, name="k", cat="kernel", ext=0, device=0, stream=7):
    args = {"External id": ext, "device": device, "stream": stream, "correlation": correlation}
    return span(cat, name, ts, dur, args, pid=device, tid=stream)


def annotation(name, ts, dur, **where):
    return span("user_annotation", name, ts, dur, **where)


def frame(name, ts, dur, **where):
    return span("python_function", name, ts, dur, {"Python parent id": None}, **where)


def call(name, number, dur, kernel_name="k", **shapes):
    """An op in the millisecond `number`, with one kernel."""
    ts = 1000 * number
    return [
        op(name, ts, 30, **shapes),
        launch(number, ts + 10),
        kernel(number, ts + 20, dur, kernel_name),
    ]


def small_trace():
    """aten::mm has 100 µs and aten::relu 7.5."""
    return [
        op("aten::linear", 900, 200),
        frame("model.py(7): forward", 890, 2000),
        *call(
            "aten::mm",
            1,
            100,
            "gemm",
            dims=[[8, 4], [4, 2]],
            types=["float", "float"],
            strides=[[4, 1], [2, 1]],
            scalars=["", ""],
        ),
        *call("aten::relu", 2, 7.5, "relu", dims=[[8, 2]], types=["float"]),
    ]


SMALL_TIMES = {"aten::mm": 100, "aten::relu": 7.5}


def event_text(event):
    """In Kineto's layout."""
    members = [
        f"{json.dumps(key)}: {json.dumps(value)}" for key, value in event.items() if key != "args"
    ]
    text = "  {\n    " + ", ".join(members).replace(', "ts"', ',\n    "ts"')
    if "args" in event:
        text += ',\n    "args": {\n      ' + json.dumps(event["args"])[1:-1] + "\n    }"
    return (text + "\n  }").encode()


def document(event_texts, before=b"", after=b""):
    return (
        b'{\n  "schemaVersion": 1,\n'
        + before
        + b'  "deviceProperties": [{"id": 0, "name": "Test GPU"}],\n  "traceEvents": [\n'
        + b",\n".join(event_texts)
        + b"\n  ],\n"
        + after
        + b'  "traceName": "t.json"\n}\n'
    )


def kineto_text(events, **metadata):
    return document(map(event_text, events), **metadata)


def zstd(data, *options):
    """Packed by the zstd program, which adds a checksum."""
    return subprocess.check_output(["zstd", "-c", *options], input=data)


def skippable_frame(data, kind=0):
    return (0x184D2A50 + kind).to_bytes(4, "little") + len(data).to_bytes(4, "little") + data


def times(report):
    rows = {row["name"]: row["time_us"] for row in report["ops"]}
    return rows | {row["reason"]: row["time_us"] for row in report["unattributed"]}


def codes(report):
    return {warning["code"]: warning["count"] for warning in report["warnings"]}


def nanoseconds(microseconds):
    return round(Decimal(str(microseconds)) * 1000)


def recorded_work(path):
    """The count and the nanoseconds of a Kineto trace's GPU events, read without tracer.
    None for what this simple reader cannot judge: damage, other formats and very large files."""
    if not path.is_file() or path.stat().st_size > 2**20:
        return None
    try:
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        events = json.loads(data, parse_float=Decimal)["traceEvents"] if len(data) < 2**22 else []
        work = [event for event in events if str(event.get("cat")).lower() in WORK]
        durations = [nanoseconds(event["dur"]) for event in work]
    except (ArithmeticError, AttributeError, EOFError, KeyError, OSError, TypeError, ValueError):
        return None
    return (len(work), sum(durations)) if work else None


class TracerTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, trace, name="trace.json"):
        """Takes a path, bytes or events."""
        if isinstance(trace, Path):
            return trace
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(trace if isinstance(trace, bytes) else kineto_text(trace))
        return path

    def run_tracer(self, *words, code=0, env=None, under=(), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        run = subprocess.run(
            [*under, TRACER, *map(str, words)],
            cwd=self.folder,
            timeout=120,
            env=os.environ | (env or {}),
            **options,
        )
        self.assertIn(run.returncode, code if isinstance(code, tuple) else (code,), run.stderr)
        self.assertNotIn(b"Sanitizer", run.stderr or b"")
        if (run.stdout or b"").startswith(b'{\n  "schema"') and len(run.stdout) < 300000:
            schema.check(json.loads(run.stdout))
        return run

    def text(self, trace, *words, command="analyze", **options):
        return self.run_tracer(command, self.save(trace), *words, **options).stdout.decode()

    def error(self, trace, *words, code=1, command="analyze", **options):
        run = self.run_tracer(command, self.save(trace), *words, code=code, **options)
        self.assertEqual(run.stdout, b"")
        return run.stderr.decode()

    def report(self, trace, *words, **options):
        path = self.save(trace)
        report = json.loads(self.text(path, "--json", "-", *words, **options))
        if report["command"] == "analyze" and "--op" not in words:
            self.assert_reconciles(report, self.folder / path)
        return report

    def assert_sums_to(self, rows, whole):
        self.assertEqual(
            sum(nanoseconds(row["time_us"]) for row in rows), nanoseconds(whole["time_us"])
        )
        self.assertEqual(sum(row["launches"] for row in rows), whole["launches"])

    def assert_reconciles(self, report, path):
        """The total is that of the input, and every table adds up to it."""
        is_whole = report["status"] != "partial" and len(report["sources"]) == 1
        recorded = recorded_work(path) if is_whole else None
        if recorded:
            parts = [report["total"], report["filtered_out"]]
            counted = sum(part["launches"] for part in parts)
            time = sum(nanoseconds(part["time_us"]) for part in parts)
            self.assertEqual((counted, time), recorded, "GPU events and their nanoseconds")
        self.assert_sums_to(report["ops"] + report["unattributed"], report["total"])
        for row in report["ops"] + report["unattributed"]:
            self.assert_sums_to(row["kernels"], row)
        for row in report["ops"]:
            self.assert_sums_to(row["variants"], row)
            self.assertEqual(sum(variant["calls"] for variant in row["variants"]), row["calls"])
