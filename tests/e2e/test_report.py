import csv
import gzip
import json
import os
import signal
import subprocess
import time

import native_files
from kit import EXAMPLE, SHARED, SMALL_TIMES, TRACER, TracerTest, call, frame, kineto_text
from kit import needs_plain_build, needs_real_traces, small_trace, times

LAUNCHER = [frame("torchrun.py(1): main", 1, 50)]


class ReportTest(TracerTest):
    def job(self, *words, code=0, paths=("job",)):
        self.printed = self.run_tracer("report", *paths, "-o", "out", *words, code=code)
        self.summary = json.loads((self.folder / "out/summary.json").read_text())
        return {row["path"].removeprefix("job/"): row for row in self.summary["traces"]}

    def statuses(self, *words, **options):
        return {name: row["status"] for name, row in self.job(*words, **options).items()}

    def output(self, row, name):
        return next(self.folder / path for path in row["outputs"] if path.endswith(f"/{name}"))

    def table(self, row, name):
        with open(self.output(row, f"{name}.csv")) as file:
            return list(csv.DictReader(file))

    def files(self):
        return {path: path.read_bytes() for path in self.folder.glob("out/*/*")}


class Statuses(ReportTest):
    def test_worker_launcher_and_corrupt_file(self):
        self.save(small_trace(), "job/libkineto_trace_2.json")
        self.save(LAUNCHER, "job/libkineto_trace_1.json")
        launcher, worker = self.job().values()
        self.assertEqual((worker["status"], worker["reason"]), ("success", None))
        self.assertEqual((launcher["status"], launcher["outputs"]), ("skipped", []))
        self.assertIn("python_function (1)", launcher["reason"])
        self.assertNotRegex(launcher["reason"], "launcher|CPU-only")
        self.assertRegex(self.printed.stdout.decode(), r"(?s)SKIPPED +job/.*_1.*SUCCESS +job/.*_2")
        before = self.files()
        whole = kineto_text(small_trace())
        for corrupt in (
            b"",
            b"garbage",
            b"\0" * 99,
            b"{not json",
            whole[:40],
            gzip.compress(whole)[:30],
            whole[:250],
            whole[300:],
            whole.replace(b"traceEvents", b"traceEvXnts"),
            b"\n\x01\x02",
        ):
            self.save(corrupt, "job/libkineto_trace_3.json")
            self.assertEqual(
                list(self.statuses(code=1).values()), ["skipped", "success", "failure"]
            )
            self.assertIn(b"libkineto_trace_3.json: ", self.printed.stderr)
            self.assertEqual(self.files(), before)

    def test_a_cut_trace_is_partial(self):
        self.save(kineto_text(small_trace())[:-200], "job/a")
        row = self.job(code=4)["a"]
        self.assertEqual(
            (row["status"], self.table(row, "ops")[0]["status"]), ("partial", "partial")
        )
        self.assertEqual(self.statuses("--strict", code=1), {"a": "failure"})

    def test_all_skipped_differs_from_none_found(self):
        for name, content in [
            ("a.pftrace", native_files.field(1, {10: 1, 60: {1: 5}})),
            ("b_results.db", native_files.database({"OPS": [{"BeginNs": 1}]})),
            ("c.db", native_files.database({"notes": [{"text": "a"}]})),
            ("d.nsys-rep", b"NVIDIA Tegra Profiler Report"),
        ]:
            self.save(content, f"job/{name}")
        rows = self.job(code=3)
        self.assertEqual(self.summary["status"], "skipped")
        for row, advice in zip(
            rows.values(),
            ["rocprofv3", "results.json", "not of Nsight", "nsys export"],
            strict=True,
        ):
            self.assertEqual(row["status"], "skipped")
            self.assertIn(advice, row["reason"])
        self.save(LAUNCHER, "job/e")
        self.assertEqual(set(self.statuses(code=0).values()), {"skipped"})

    def test_unrelated_files_and_own_output_are_ignored(self):
        self.save(small_trace(), "job/deep/er/no_suffix")
        for name, content in {
            "log.txt": b"[rank0] started\n",
            "empty.log": b"",
            "config.json": b'{"a": 1, // comment\n}',
            "trace_config.json": b'{"schemaVersion": 2}',
            "rank0_metrics.json": b'{"loss": 1}\n{"loss": 2}\n',
            "data.json.gz": gzip.compress(b'[{"text": "x"}]'),
            "workers.json": b'["node1", "node2"]',
            "rank_map.json": b"[[0, 1]]",
            "model.pt": b"PK\3\4",
            "tokenizer.model": b"\n\x0e\n\x05",
            "et_trace.json": b'{"schema": "1.0.1", "nodes": []}',
        }.items():
            self.save(content, f"job/{name}")
        os.mkfifo(self.folder / "job/fifo")
        os.symlink("..", self.folder / "job/loop")
        os.symlink("nowhere", self.folder / "job/dangling")
        for _ in range(2):
            self.assertEqual(self.statuses(paths=["."]), {"./job/deep/er/no_suffix": "success"})

    def test_named_files(self):
        self.save(small_trace(), "job/a.json")
        self.save(b"# notes", "job/README")
        found = self.statuses(paths=["job/a.json", "job/README", "job", "job/gone.json"], code=1)
        self.assertEqual(found, {"a.json": "success", "README": "skipped", "gone.json": "failure"})

    def test_a_filter_that_one_trace_lacks_skips_it(self):
        self.save(small_trace(), "job/a.json")
        self.save(EXAMPLE.read_bytes(), "job/b.json.gz")
        self.assertEqual(
            self.statuses("--annotation", "execute"), {"a.json": "skipped", "b.json.gz": "success"}
        )

    def test_list_writes_nothing(self):
        self.save(small_trace(), "job/a.json")
        self.save(json.dumps(small_trace()).encode(), "job/b.json")
        self.save(b"[1]", "job/c.json")
        listed = json.loads(
            self.run_tracer("report", "job", "--list", "-o", "out", "--json", "-").stdout
        )
        self.assertEqual(
            [(r["path"], r["status"]) for r in listed["traces"]],
            [("job/a.json", "found"), ("job/b.json", "found")],
        )
        self.assertFalse((self.folder / "out").exists())
        self.assertIn(b"-o DIR", self.run_tracer("report", "job", code=2).stderr)


class Outputs(ReportTest):
    def test_equal_names_do_not_collide(self):
        names = ["a/t.json", "b/t.json", "a_t.json", "A_T.json.gz", "index.html", "é.json"]
        for number, name in enumerate(names, 1):
            self.save(call("op", 1, number), f"job/{name}")
        rows = self.job()
        self.assertEqual(
            [self.table(rows[name], "ops")[0]["time_us"] for name in names], list("123456")
        )
        self.assertEqual(len({row["outputs"][0].lower() for row in rows.values()}), 6)

    def test_tables(self):
        events = (
            small_trace() + call("aten::relu", 3, 0.4, "relu") + call("aten::add", 4, 10, "relu")
        )
        self.save(events + call("lost", 5, 9.999, "orphan")[2:], "job/t.json")
        row = self.job()["t.json"]
        summary = [
            [r[k] for k in ("name", "launches", "time_us", "min_us", "main_op", "ops")]
            for r in self.table(row, "kernel_summary")
        ]
        self.assertEqual(summary[1], ["relu", "3", "17.9", "0.4", "aten::add", "2"])
        self.assertEqual(summary[2][4], "(unattributed: no_launch)")
        short = [(r["op"], r["name"], r["time_us"]) for r in self.table(row, "short_kernels")]
        self.assertEqual(
            short, [("(unattributed: no_launch)", "orphan", "9.999"), ("aten::relu", "relu", "7.9")]
        )
        bins = {r["from_us"]: r["launches"] for r in self.table(row, "short_kernel_histogram")}
        self.assertEqual(
            {k: v for k, v in bins.items() if v != "0"}, {"0": "1", "7.5": "1", "9.5": "1"}
        )
        for name in "ops", "kernels", "kernel_summary":
            self.assertAlmostEqual(sum(float(r["time_us"]) for r in self.table(row, name)), 127.899)
        with open(self.folder / "out/summary.csv") as file:
            (line,) = csv.DictReader(file)
        self.assertEqual((line["status"], line["outputs"].split("; ")), ("success", row["outputs"]))

    def test_json_is_that_of_triage_and_can_be_compared(self):
        trace = self.save(small_trace(), "job/t.json")
        path = self.output(self.job()["t.json"], "report.json")
        report, triage = json.loads(path.read_text()), self.report(
            trace.relative_to(self.folder), command="triage"
        )
        self.assertEqual(times(report), SMALL_TIMES)
        self.assertEqual({key: report[key] for key in triage}, triage | {"command": "report"})
        self.assertEqual(self.report(path, trace, command="diff")["total"]["change_us"], 0)

    def test_no_short_kernels_is_no_fault(self):
        self.save(call("op", 1, 500), "job/t.json")
        for words in [], ["--short-kernel", "0"]:
            self.assertEqual(self.table(self.job(*words)["t.json"], "short_kernels"), [])

    def test_one_output_costs_no_other(self):
        self.save(small_trace(), "job/t.json")
        everything = self.job()["t.json"]["outputs"]
        for blocked in "out/t/report.json", "out/t/report.xlsx":
            (self.folder / blocked).unlink()
            (self.folder / blocked).mkdir()
            row = self.job(code=1)["t.json"]
            self.assertIn(blocked, row["reason"])
            self.assertEqual(row["outputs"], [path for path in everything if path != blocked])
            (self.folder / blocked).rmdir()

    def test_a_trace_is_not_in_the_way_of_its_folder(self):
        self.save(small_trace(), "out/worker0")
        self.assertIn("out/worker0-2/ops.csv", self.job(paths=["out"])["out/worker0"]["outputs"])

    def test_an_input_is_never_overwritten(self):
        path = self.save(small_trace(), "out/summary.json")
        self.run_tracer("report", "out", "-o", "out", code=1)
        self.assertEqual(path.read_bytes(), kineto_text(small_trace()))

    def many(self, count, events):
        text = kineto_text(events)
        for number in range(count):
            self.save(text, f"job/{number}.json")

    def test_ctrl_c_leaves_only_whole_files(self):
        self.many(300, small_trace())
        with subprocess.Popen([TRACER, "report", "job", "-o", "out"], cwd=self.folder) as process:
            while not list(self.folder.glob("out/*/report.json")):
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(list(self.folder.rglob(".tracer*")), [])

    @needs_plain_build
    def test_memory_does_not_follow_the_number_of_traces(self):
        events = [e for n in range(1, 400) for e in call("op", n, 1, "k" * 2000 + str(n % 9))]
        peaks = []
        for count in 4, 200:
            self.many(count, events)
            command = [
                "/usr/bin/time",
                "-f",
                "%M",
                TRACER,
                "report",
                "job",
                "-o",
                "out",
                "--threads",
                "2",
            ]
            peaks.append(
                int(
                    subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stderr
                )
            )
        self.assertLess(peaks[1], 1.5 * peaks[0])


@needs_real_traces
class RealFolders(ReportTest):
    def test_every_total_is_that_of_analyze(self):
        rows = self.job(paths=[SHARED / "traces/kineto", SHARED / "traces/rocprof"])
        self.assertEqual(
            [os.path.basename(n) for n, r in rows.items() if r["status"] != "success"],
            ["cpu_only.json.gz"],
        )
        for name, row in rows.items():
            if row["outputs"]:
                report = json.loads(self.output(row, "report.json").read_text())
                self.assertEqual(times(report), times(self.report(SHARED / name)))
                self.assert_sums_to(report["kernel_summary"], report["total"])
