"""Real files of the profilers' own formats, against their totals and the tables of `nsys stats`."""

import csv
import gzip
import re
from collections import Counter

from kit import SHARED, TracerTest, nanoseconds, needs_real_traces

TRACES = SHARED / "traces"


def nsys_table(path):
    return list(csv.DictReader(gzip.open(path, "rt", encoding="utf-8")))


def kernel_rows(report):
    for op in report["ops"] + report["unattributed"]:
        for row in op["kernels"]:
            if row["kind"] == "kernel" and not row["name"].startswith("CUDA graph "):
                yield op.get("name"), row


@needs_real_traces
class Samples(TracerTest):
    def test_totals(self):
        with open(TRACES / "native.tsv") as table:
            rows = [row for row in csv.DictReader(table, delimiter="\t") if row["kernels"] != "-"]
        for row in rows:
            count = sum(int(row[key]) for key in ("kernels", "copies", "memsets", "graph_launches"))
            time = sum(float(row[f"{key}_ns"]) for key in ("kernel", "copy", "memset", "graph"))
            total = self.report(TRACES / row["file"])["total"]
            rounding = count / 2 if "tpu" in row["file"] else 0
            self.assertEqual(total["launches"], count, row["file"])
            self.assertLessEqual(abs(nanoseconds(total["time_us"]) - time), rounding, row["file"])

    def reports_beside(self, table):
        paths = sorted(TRACES.glob(f"nsys/nsys_stats/*.{table}.csv.gz"))
        self.assertGreater(len(paths), 5)
        for path in paths:
            name = path.name.split(".")[0]
            yield self.report(TRACES / f"nsys/{name}.sqlite.gz"), nsys_table(path)

    def test_kernels_equal_nsys_stats(self):
        for report, table in self.reports_beside("kernels"):
            ours = Counter()
            for _, row in kernel_rows(report):
                ours[row["name"], "ns"] += nanoseconds(row["time_us"])
                ours[row["name"], "count"] += row["launches"]
            theirs = Counter()
            for row in table:
                theirs[row["Name"], "ns"] += int(row["Total Time (ns)"])
                theirs[row["Name"], "count"] += int(row["Instances"])
            self.assertEqual(ours, theirs)

    def test_copies_and_memsets_equal_nsys_stats(self):
        for report, table in self.reports_beside("memory"):
            rows = [row for op in report["ops"] + report["unattributed"] for row in op["kernels"]]
            self.assertEqual(
                sum(nanoseconds(row["time_us"]) for row in rows if row["kind"] != "kernel"),
                sum(int(row["Total Time (ns)"]) for row in table),
            )

    def test_kernels_by_range_equal_nsys_stats(self):
        """Its rows are named RANGE/KERNEL, and each call of an op has its own."""
        for report, table in self.reports_beside("ranges"):
            ours, theirs, names = Counter(), Counter(), set()
            for op, row in kernel_rows(report):
                names.add(row["name"])
                is_own_op = op == row["name"] and not report["sources"][0]["has_framework_ops"]
                ours[None if is_own_op else op, row["name"]] += nanoseconds(row["time_us"])
            for row in table:
                kernel = max((name for name in names if row["Name"].endswith(name)), key=len)
                text = row["Name"].removesuffix(kernel).removesuffix("/")
                named = re.search("hlo_op=([^,#]+)", text) or re.search("hlo_module=([^,#]+)", text)
                op = named[1] if named else re.split(", seq = |, op_id = ", text)[0]
                theirs[op or None, kernel] += int(row["Total Time (ns)"])
            self.assertEqual(ours, theirs)

    def test_every_collective_of_two_processes_is_matched(self):
        report = self.report(TRACES / "nsys/ddp_nccl.sqlite.gz", command="ranks")
        self.assertEqual((len(report["collectives"]), report["leftovers"]), (230, []))

    def test_rpds_json_equals_its_database_to_the_microsecond(self):
        paths = TRACES / "rpd/matmul.rpd.gz", TRACES / "other/rpd_export.json.gz"
        exact, rounded = (self.report(path)["total"] for path in paths)
        self.assertEqual(rounded["launches"], exact["launches"])
        self.assertAlmostEqual(rounded["time_us"], exact["time_us"], delta=exact["launches"])
