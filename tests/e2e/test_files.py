"""Which files count, and which may be replaced. Every command goes by the same rule."""

import gzip
import io
import json
import lzma
import sqlite3
import tarfile
import zipfile

import counter_files
import openpyxl
from formats import FORMATS, Run, kineto, unitrace_timeline
from kit import ROOT, TracerTest, document, event_text, kineto_text, small_trace

RUNS = [Run(1, "aten::mm", "gemm", 1000, 100), Run(2, "aten::relu", "relu", 2000, 7)]
TRACE = kineto(RUNS)[0]
AIE = ROOT / "examples/aie"


class FolderTest(TracerTest):
    def json(self, *words, code=0):
        return json.loads(self.run_tracer(*words, "--json", "-", code=code).stdout)

    def stderr(self, *words, code=0):
        return self.run_tracer(*words, code=code).stderr.decode()


class OneRule(FolderTest):
    def setUp(self):
        super().setUp()
        self.save(TRACE, "job/rank0.json")
        self.save(gzip.compress(kineto(RUNS[:1])[0]), "job/rank1.json.gz")
        (self.folder / "job/zz_latest.json").symlink_to("rank0.json")
        self.run_tracer("analyze", "job/rank0.json", "--json", "job/saved.json")
        self.run_tracer("merge", "job", "-o", "job/merged.json")
        self.save(b'{"learning_rate": 0.1}', "job/config.json")

    def test_all_commands_take_the_same_files(self):
        expected = ["job/rank0.json", "job/rank1.json.gz"]
        for words in ["analyze"], ["triage"], ["ranks"], ["merge", "-o", "all.json"]:
            sources = self.json(*words, "job")["sources"]
            self.assertEqual([source["path"] for source in sources], expected, words)
        listed = self.json("report", "job", "--list")["traces"]
        self.assertEqual([row["path"] for row in listed], expected)
        self.assertEqual(self.json("analyze", "job")["total"], {"launches": 3, "time_us": 207})
        self.assertEqual(self.json("diff", "job", "job")["total"]["base_us"], 207)

    def test_all_commands_name_a_rank_that_is_lost(self):
        lost = self.folder / "job/rank2.json"
        ways = lost.touch, lambda: lost.symlink_to("gone"), lambda: lost.write_bytes(bytes(99))
        for make in ways:
            make()
            for words in (
                ["analyze"],
                ["triage"],
                ["host"],
                ["ticket", "--op", "mm"],
                ["diff", "job/rank0.json"],
                ["ranks"],
                ["merge", "-o", "all.json"],
                ["report", "-o", "reports"],
            ):
                self.assertIn("job/rank2.json: ", self.stderr(*words, "job", code=1), words)
            lost.unlink()

    def test_all_commands_name_a_profile_that_is_not_read(self):
        self.save(b"NVIDIA Tegra Profiler Report\0", "job/rank2.nsys-rep")
        for words in ["analyze"], ["ranks"], ["diff", "job"], ["merge", "-o", "all.json"]:
            self.assertIn(
                "rank2.nsys-rep: this is a report of Nsight", self.stderr(*words, "job"), words
            )

    def test_an_output_in_the_folder_is_no_input(self):
        with open(self.folder / "job/rank_sums.json", "wb") as output:
            self.run_tracer("analyze", "job", "--json", "-", stdout=output)
        report = json.loads((self.folder / output.name).read_text())
        self.assertEqual(report["total"]["time_us"], 207)


class Content(FolderTest):
    def test_a_name_never_decides(self):
        events = json.dumps(small_trace()).encode()
        for name in "x.pftrace", "x.rpd", "x.nsys-rep", "x.xplane.pb", "l2_perf_records.json":
            path = self.save(events, f"{name}.d/{name}")
            for given in path, path.parent:
                self.assertEqual(self.json("analyze", given)["total"]["time_us"], 107.5, name)

    def test_a_timeline_after_much_other_output_counts_everywhere(self):
        self.save(b"loading\n" * 9999 + unitrace_timeline(RUNS)[0], "job/stdout.log")
        self.assertEqual(self.json("analyze", "job")["total"]["time_us"], 107)
        self.assertEqual(self.json("report", "job", "-o", "out")["traces"][0]["time_us"], 107)

    def test_an_archive_of_traces_is_no_trace(self):
        for each in FORMATS:
            with tarfile.open(self.folder / "all.tar", "w") as archive:
                archive.add(self.save(each.write(RUNS)[0], each.file), each.file)
            self.assertIn("tar archive", self.stderr("analyze", "all.tar", code=1), each.name)

    def test_a_saved_report_may_have_its_keys_in_any_order(self):
        self.save([event for i in range(99) for event in small_trace()][:99], "trace.json")
        self.run_tracer("report", "trace.json", "-o", "reports")
        report = json.loads((self.folder / "reports/trace/report.json").read_text())
        for order in sorted, reversed:
            text = json.dumps({key: report[key] for key in order(report)}, indent=40)
            path = self.save(text.encode(), "saved/a.json")
            for given in path, path.parent:
                self.assertEqual(self.json("analyze", given)["total"], report["total"])


class Overwriting(FolderTest):
    def recordings(self):
        database = sqlite3.connect(self.folder / "made.db")
        database.execute("create table kernels (name)")
        database.close()
        workbook, archive = io.BytesIO(), io.BytesIO()
        openpyxl.Workbook().save(workbook)
        with zipfile.ZipFile(archive, "w") as packed:
            packed.writestr("trace.json", TRACE)
        events = [event_text(event) for event in small_trace()]
        log = b"loading\n" * 9999
        yield from ((each.name, each.write(RUNS)[0]) for each in FORMATS)
        yield "bare events", json.dumps(small_trace()).encode()
        yield "late events", document(events).replace(b"{", b'{"note": "%s",' % (b"x" * 9999), 1)
        yield "no work", kineto_text([])
        yield "cut", TRACE[:150]
        yield "late timeline", log + unitrace_timeline(RUNS)[0]
        yield "late counters", log + (ROOT / "examples/counters/basic.txt").read_bytes()
        yield "nsight", counter_files.quoted([["ID", "Kernel Name"], ["0", "k"]])
        yield "assembly", counter_files.LOOP
        yield "aie", (AIE / "trace.txt").read_bytes()
        yield "aie without a start", b"00010001\n" * 32
        yield "host log", b"[STRACE] pid=7\n"
        yield "sqlite", (self.folder / "made.db").read_bytes()
        yield "zstd", b"\x28\xb5\x2f\xfd cut"
        yield "xz", lzma.compress(TRACE)
        yield "zip", archive.getvalue()
        yield "workbook", workbook.getvalue()
        yield "binary", bytes(range(256))

    def test_no_option_replaces_a_recording(self):
        self.save(TRACE)
        for name, content in self.recordings():
            for data in content, gzip.compress(content):
                victim = self.save(data, "victim")
                for words in (
                    ["analyze", "trace.json", "--json"],
                    ["merge", "trace.json", "-o"],
                    ["ticket", "trace.json", "--op", "mm", "--repro"],
                    ["aie", AIE / "trace.txt", "-o"],
                ):
                    with self.subTest(name, words=words):
                        self.assertIn("would overwrite", self.stderr(*words, victim, code=2))
                        self.assertEqual(victim.read_bytes(), data)

    def test_each_command_replaces_its_own_output(self):
        self.save(small_trace())
        formats = ["text", "json", "csv", "markdown", "html"]
        formats += ["xlsx"] * (b"libxlsxwriter" in self.run_tracer("--version").stdout)
        reports = (
            ["analyze", "trace.json"],
            ["triage", "trace.json"],
            ["ticket", "trace.json", "--op", "mm"],
            ["diff", "trace.json", "trace.json"],
            ["ranks", "trace.json"],
            ["counters", ROOT / "examples/counters/basic.txt"],
        )
        lines = [[*words, "--format", name, "-o", "out"] for words in reports for name in formats]
        lines += [["merge", "trace.json", "-o", name] for name in ("out", "out.gz")]
        lines += [["aie", AIE / "trace.txt", "-o", "out"]]
        for words in lines:
            first = self.run_tracer(*words).stdout
            self.assertEqual(self.run_tracer(*words).stdout, first, words)

    def test_plain_text_is_replaced(self):
        for old in b"", b"notes\n", b'{"old": 1}':
            path = self.save(old, "out.json")
            self.run_tracer("analyze", self.save(TRACE), "--json", path)
            self.assertEqual(json.loads(path.read_text())["total"]["time_us"], 107)

    def test_only_aie_replaces_the_json_of_a_capture(self):
        self.run_tracer("aie", AIE / "trace.txt", "-o", "timeline.json")
        self.stderr("analyze", self.save(TRACE), "--json", "timeline.json", code=2)
        self.stderr("aie", "timeline.json", "-o", "timeline.json", code=2)

    def test_the_file_of_any_option_is_spared(self):
        self.save(TRACE)
        path = self.save(b"notes\n", "notes")
        for words in (
            ["triage", "trace.json", "--peaks", path],
            ["ranks", "trace.json", "--host-log", path],
            ["ranks", "--rank", f"3={path}"],
            ["aie", AIE / "trace.txt", "--mlir", path],
            ["aie", AIE / "trace.txt", "--elf", f"2,1={path}"],
        ):
            self.assertIn("would overwrite this input", self.stderr(*words, "--json", path, code=2))
