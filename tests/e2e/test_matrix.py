"""Every format of formats.py through every command that reads traces, plain and packed.
All expected figures come from the runs that were written."""

import gzip
import json
import re
from collections import Counter

from formats import FORMATS, Run
from kit import ROOT, TracerTest, span, times, zstd
from perfetto import Merged

PACKINGS = {"": bytes, ".gz": gzip.compress, ".zst": zstd}
RANKS = [
    [
        Run(1, "aten::mm", "gemm", 1000, 100),
        Run(2, "aten::relu", "relu", 2000, 7),
        Run(3, "aten::mm", "gemm", 3000, 120),
    ],
    [
        Run(1, "aten::mm", "gemm", 1010, 300),
        Run(2, "aten::relu", "relu", 2010, 9),
        Run(3, "aten::mm", "gemm", 3010, 310),
        Run(4, "aten::add", "add", 4010, 13),
    ],
]


def total(runs):
    return {"launches": len(runs), "time_us": sum(run.time for run in runs)}


def length(runs):
    return runs[-1].start + runs[-1].time - runs[0].start


def named(pattern, runs):
    """The time under each name."""
    sums = Counter()
    for run in runs:
        sums[pattern.format(**run._asdict())] += run.time
    return dict(sums)


class Commands:
    """A test class for each format and packing is made from this one, below."""

    def setUp(self):
        super().setUp()
        self.paths, self.sources = [], []
        for rank, runs in enumerate(RANKS):
            data, events = self.format.write(runs)
            name = f"job/rank{rank}/{self.format.file}{self.suffix}"
            self.paths.append(self.save(PACKINGS[self.suffix](data), name))
            self.sources.append((self.format.name, events))
        self.job = self.folder / "job"

    def assert_read(self, report, count=1):
        self.assertEqual(report["status"], "success")
        read = [(source["format"], source["events"]) for source in report["sources"]]
        self.assertEqual(read, self.sources[:count])

    def assert_ranked(self, report, runs):
        self.assertEqual(report["total"], total(runs))
        self.assertEqual(times(report), named(self.format.op, runs))
        kernels = {row["name"]: row["time_us"] for op in report["ops"] for row in op["kernels"]}
        self.assertEqual(kernels, named(self.format.kernel, runs))

    def test_analyze(self):
        report = self.report(self.paths[0])
        self.assert_read(report)
        self.assert_ranked(report, RANKS[0])

    def test_sum(self):
        for inputs in self.paths, [self.job]:
            report = self.report(*inputs)
            self.assert_read(report, 2)
            self.assert_ranked(report, RANKS[0] + RANKS[1])

    def test_the_gate_treats_one_trace_and_two_alike(self):
        code = 0 if self.format.has_framework_ops else 5
        for inputs in self.paths[:1], self.paths:
            self.text(*inputs, "--min-attributed", 50, code=code)

    def test_triage(self):
        report = self.report(self.paths[0], command="triage")
        self.assert_read(report)
        self.assert_ranked(report, RANKS[0])
        (device,) = report["devices"]
        self.assertEqual(
            (device["busy_us"], device["span_us"]), (total(RANKS[0])["time_us"], length(RANKS[0]))
        )

    def test_host(self):
        report = self.report(self.paths[0], command="host")
        own = Counter()
        for run in RANKS[0]:
            own.update({name.format(op=run.op): time for name, time in self.format.host.items()})
        self.assertEqual({row["name"]: row["self_us"] for row in report["ops"]}, own)
        self.assertEqual(report["status"], "success" if own else "skipped")

    def test_ticket(self):
        name, time = next(iter(named(self.format.op, RANKS[0]).items()))
        runs = [run for run in RANKS[0] if name in named(self.format.op, [run])]
        report = self.report(self.paths[0], "--op", name, command="ticket")
        self.assert_read(report)
        (op,) = report["ops"]
        self.assertEqual((op["name"], op["time_us"], op["launches"]), (name, time, len(runs)))
        self.assert_sums_to(report["kernels"], total(runs))

    def test_diff(self):
        report = self.report(*self.paths, command="diff")
        self.assertEqual(report["status"], "success")
        for key, runs in zip(("base_us", "new_us"), RANKS):
            self.assertEqual(report["total"][key], total(runs)["time_us"])
            ops = {row["name"]: row[key] for row in report["ops"] if row[key]}
            self.assertEqual(ops, named(self.format.op, runs))

    def test_report(self):
        rows = self.report(self.job, "-o", "out", command="report")["traces"]
        self.assertEqual(
            [(row["status"], row["format"], row["launches"], row["time_us"]) for row in rows],
            [("success", self.format.name, *total(runs).values()) for runs in RANKS],
        )
        for rank, runs in enumerate(RANKS):
            (path,) = self.folder.glob(f"out/rank{rank}*/**/report.json")
            report = json.loads(path.read_text())
            self.assertEqual(report["sources"][0]["events"], self.sources[rank][1])
            self.assert_ranked(report, runs)

    def test_ranks(self):
        for inputs in self.paths, [self.job]:
            report = self.report(*inputs, command="ranks")
            self.assertEqual(
                [(row["rank"], row["compute_us"], row["span_us"]) for row in report["ranks"]],
                [(rank, total(runs)["time_us"], length(runs)) for rank, runs in enumerate(RANKS)],
            )

    def test_a_merged_trace_reads_as_its_inputs_do(self):
        self.text(self.job, "-o", "merged.json", command="merge")
        paths = self.job, self.folder / "merged.json"
        for command, fields in (("analyze", ("total", "ops")), ("triage", ("devices",))):
            before, after = (self.report(path, command=command) for path in paths)
            for sum_op, op in zip(before.get("ops", []), after.get("ops", [])):
                for summed, kernel in zip(sum_op.get("kernels", []), op.get("kernels", [])):
                    if summed["median_us"] is None:  # the ranks' medians differ
                        kernel["median_us"] = None
            for field in fields:
                self.assertEqual(after[field], before[field], field)
            for key in ("devices", "has_framework_ops"):
                self.assertEqual(after["sources"][0][key], before["sources"][0][key], key)

    def test_merge(self):
        self.text(self.job, "-o", "merged.json", command="merge")
        merged = Merged(self, self.folder / "merged.json")
        for rank, runs in enumerate(RANKS):
            names = [self.format.slice.format(**run._asdict()) for run in runs]
            drawn = sorted(
                (event["ts"], event["name"], event["dur"])
                for event in merged.slices()
                if merged.rank(event) == rank
                and event["name"] in names
                and event.get("cat") != "cpu_op"
            )
            self.assertEqual(
                [(ts - drawn[0][0], name, time) for ts, name, time in drawn],
                [(run.start - runs[0].start, name, run.time) for run, name in zip(runs, names)],
            )


for row in FORMATS:
    is_first = row is next(other for other in FORMATS if other.importer == row.importer)
    for suffix in PACKINGS if is_first else [""]:  # an importer unpacks all its formats alike
        title = row.name + suffix.replace(".", "_")
        globals()[title] = type(title, (Commands, TracerTest), {"format": row, "suffix": suffix})


class Coverage(TracerTest):
    def test_every_importer_has_a_row(self):
        source = (ROOT / "src/import/import.c").read_text()
        importers = set(re.findall(r"&tr_(\w+)_importer\b", source))
        self.assertEqual(importers, {row.importer for row in FORMATS})

    def test_every_format_in_the_manual_has_a_row(self):
        table = (ROOT / "docs/inputs.md").read_text().split("## Formats\n")[1].split("\n## ")[0]
        documented = set(re.findall(r"^\| `(\w+)` \|", table, re.M)) - {"format"}
        self.assertEqual(documented, {row.name for row in FORMATS} | {"chrome"})

    def test_a_chrome_trace_of_no_known_dialect_is_skipped(self):
        data = json.dumps([span("v8", "gc", 1, 1), span("blink", "paint", 3, 1)]).encode()
        for pack in PACKINGS.values():
            path = self.save(pack(data))
            for command in "analyze", "triage", "host":
                report = self.report(path, command=command)
                (source,) = report["sources"]
                self.assertEqual(
                    (report["status"], source["format"], source["events"]), ("skipped", "chrome", 2)
                )
            (row,) = self.report(path, "-o", "out", command="report")["traces"]
            self.assertEqual((row["status"], row["format"]), ("skipped", "chrome"))
