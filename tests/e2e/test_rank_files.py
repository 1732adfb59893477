"""ranks, merge and report take files as they come: joined, in cycles, or ranked by their names."""

import copy
import json
import re

from jobs import EPOCH, Job, rank_text
from kit import SHARED, TracerTest, codes, kineto_text, needs_real_traces, op, times
from perfetto import Merged

STEPS = 12
WAIT = 300 * STEPS  # of each rank but the slow one


def column(rows, key):
    return [row[key] for row in rows]


def labelled(job, label):
    """As SGLang joins traces: each pid gets its rank's label."""
    return [
        event | {"pid": f"[{label(rank)}] {event['pid']}"}
        for rank, events in enumerate(job.events)
        for event in events
    ]


def unlabelled(job, shares_device=False):
    """Each rank has a host pid and ids of its own. The last rank comes first in the file."""
    joined = []
    for rank, events in reversed(list(enumerate(copy.deepcopy(job.events)))):
        for event in events:
            if "correlation" in event["args"]:
                event["args"]["correlation"] += 1000 * rank
            if event["cat"] != "kernel":
                event["pid"] = 500 + rank
            elif not shares_device:
                event["pid"] = event["args"]["device"] = rank
        joined += events
    return joined


class FilesTest(TracerTest):
    def ranks(self, trace, *words, **options):
        return self.report(trace, *words, command="ranks", **options)

    def merged(self, trace, *words):
        self.summary = self.report(trace, "-o", "merged.json", *words, command="merge")
        return Merged(self, self.folder / "merged.json")

    def batch(self, path, *words):
        """The reports on ranks that `report` writes, by their folders."""
        self.run_tracer("report", path, "-o", "out", *words)
        found = (self.folder / "out").glob("*ranks*/report.json")
        reports = {each.parent.name: json.loads(each.read_text()) for each in found}
        return {name: report for name, report in reports.items() if report["command"] == "ranks"}

    def assert_waits(self, report, waits):
        self.assertEqual(column(report["ranks"], "rank"), list(range(len(waits))))
        self.assertEqual(column(report["ranks"], "wait_us"), waits)


class OneFileTest(FilesTest):
    def test_it_equals_the_separate_files(self):
        job = Job(4, slow=2)
        job.shift(1, 40_000_000)
        apart = self.ranks(job.save(self))
        self.run_tracer("merge", "job", "--align", "none", "-o", "own.json")
        for trace in labelled(job, lambda rank: f"TP{rank:02}"), self.folder / "own.json":
            report = self.ranks(trace)
            self.assertEqual((report["ranks"], report["straggler"]), (apart["ranks"], 2))
            self.assertEqual(len(report["collectives"]), STEPS)
            self.assertEqual(codes(report), codes(apart))

    def test_processes_without_numbers(self):
        for shares_device in False, True:
            job = Job(3, slow=1)
            job.shift(2, 1)  # so that no two kernels of a shared row are the same
            events = unlabelled(job, shares_device) + [op("load", EPOCH, 9, pid=7)]
            report = self.ranks(events)
            self.assert_waits(report, [WAIT, 0, WAIT])
            self.assertEqual(
                column(report["sources"], "process"), ["pid 500", "pid 501", "pid 502"]
            )
            self.assertEqual(codes(report), {"processes_numbered": 3})
            self.assertEqual(set(column(report["collectives"], "bytes")), {1_000_000})
            merged = self.merged(events)
            lengths = {(merged.rank(each), each["dur"]) for each in merged.slices("gemm")}
            self.assertEqual(lengths, {(0, 400), (1, 700), (2, 400)})
            self.assertEqual(self.summary["merged"]["events"], len(events))

    def test_one_process_with_several_gpus(self):
        events = unlabelled(Job(3, slow=1))
        events = [each if each["cat"] == "kernel" else each | {"pid": 9} for each in events]
        report = self.ranks(self.save(events, "in/jax.json"))
        self.assert_waits(report, [WAIT, 0, WAIT])
        self.assertEqual(column(report["sources"], "process"), ["GPU 0", "GPU 1", "GPU 2"])
        self.assert_waits(self.batch("in")["ranks"], [WAIT, 0, WAIT])
        self.assert_waits(self.ranks(events, "--device", "0,1", "--step", "2"), [300, 0])
        self.assertIn("several_devices", codes(self.ranks(rank_text(events, 0, 2))))

    def test_labels_of_a_layout(self):
        events = labelled(Job(4, slow=1), lambda rank: f"TP0{rank % 2}-PP0{rank // 2}")
        report = self.ranks(events)
        self.assert_waits(report, [WAIT, 0, WAIT, WAIT])
        self.assertEqual((report["sources"][1]["process"], codes(report)), ("TP01-PP00", {}))

    def test_merge_gives_each_its_own_clock(self):
        job = Job(3, slow=2)
        job.shift(1, 5000)
        path = self.save(labelled(job, lambda rank: f"TP{rank:02}"))
        merged = self.merged(path)
        self.assertEqual(len({each["ts"] + each["dur"] for each in merged.slices("nccl")}), STEPS)
        self.assertEqual(self.summary["merged"]["arrows"], 2 * STEPS)
        self.assertEqual(times(self.report(self.folder / "merged.json")), times(self.report(path)))
        self.run_tracer("merge", "merged.json", "-o", "again.json")
        again = (self.folder / "again.json").read_text()
        self.assertEqual(
            set(re.findall(r'"((?:rank. / )+)', again)), {f"rank{n} / " for n in range(3)}
        )
        one = self.merged(path, "--ranks", "1")
        self.assertEqual([one.rank(each) for each in one.events], [1] * len(job.events[1]))

    def test_a_cut_file_is_told_once(self):
        text = kineto_text(labelled(Job(3), lambda rank: f"TP{rank:02}"))[:-300]
        expected = self.report(text, code=4)["warnings"][0]
        for words in (), ("--ranks", "1-2"):
            first = self.ranks(text, *words, code=4)["warnings"][0]
            self.assertEqual((first["code"], first["count"]), (expected["code"], expected["count"]))

    def test_report(self):
        self.save(unlabelled(Job(3, slow=1)), "in/a.json")
        self.assert_waits(self.batch("in")["ranks"], [WAIT, 0, WAIT])
        self.save(unlabelled(Job(2, slow=0)), "in/b.json")
        stragglers = {name: each["straggler"] for name, each in self.batch("in").items()}
        self.assertEqual((stragglers["a-ranks"], stragglers["b-ranks"]), (1, 0))

    @needs_real_traces
    def test_four_real_ranks(self):
        report = self.ranks(SHARED / "traces/ranks/four_in_one_file.json.gz")
        self.assertEqual((column(report["ranks"], "rank"), report["leftovers"]), ([0, 1, 2, 3], []))


class CyclesTest(FilesTest):
    def cycle(self, number, slow, folder="job", ranks=(0, 1, 2), change=None, goes_on=True):
        """Five seconds after the one before it. Files are named against the order of time."""
        job = Job(3, slow=slow, numbered=True)
        for rank in ranks:
            job.shift(rank, 5_000_000 * number)
            for event in job.events[rank]:
                if "Seq" in event["args"]:
                    event["args"]["Seq"] += 100 * number
                if goes_on and event["name"].startswith("ProfilerStep#"):
                    event["name"] = f"ProfilerStep#{int(event['name'][13:]) + 100 * number}"
                if change:
                    change(event)
            self.save(rank_text(job.events[rank], rank, 3), f"{folder}/{9 - number}_{rank}.json")
        return self.folder / folder

    def test_all_cycles_add_up(self):
        path = self.cycle(0, slow=1)
        self.cycle(1, slow=2)
        report, parts = self.ranks(path), [self.ranks(path, "--cycle", n) for n in (0, 1)]
        self.assert_waits(report, [2 * WAIT, WAIT, WAIT])
        self.assertEqual(column(parts, "straggler"), [1, 2])
        self.assertEqual(
            [codes(each) for each in (report, *parts)], [{"several_cycles": 2}, {}, {}]
        )
        self.assertEqual(column(report["sources"], "cycle"), [0, 1] * 3)
        for key in "span_us", "idle_us", "compute_us", "exposed_comm_us", "collectives":
            self.assertEqual(report["ranks"][0][key], sum(each["ranks"][0][key] for each in parts))
        self.assertIn("hold 2 cycles", self.error(path, "--cycle", "2", command="ranks"))
        self.error(path, "--cycle", "-1", command="ranks", code=2)
        self.assertEqual(self.batch(path)["ranks"]["ranks"], report["ranks"])
        self.assertEqual(self.batch(path, "--cycle", "1")["ranks"]["straggler"], 2)
        step = self.report(path, command="triage")["step_time"]
        self.assertLess(step["max_us"], 2000)

    def test_clocks_move_between_cycles(self):
        for number, gained in enumerate([0, 30_000, 1500]):
            job = Job(3, slow=1)
            for rank in range(3):
                job.shift(rank, 600_000_000 * number + gained * (rank == 2))
                self.save(rank_text(job.events[rank], rank, 3), f"job/{number}_{rank}.json")
        report = self.ranks(self.folder / "job")
        self.assertEqual(column(report["collectives"], "matched_ranks"), [3] * 3 * STEPS)
        self.assert_waits(report, [3 * WAIT, 0, 3 * WAIT])

    def test_a_step_of_one_cycle(self):
        path = self.cycle(0, slow=1)
        self.cycle(1, slow=2)
        self.assert_waits(self.ranks(path, "--step", "103"), [300, 300, 0])
        self.assertIn("--step matches nothing", self.error(path, "--step", "50", command="ranks"))
        self.assertEqual(len(self.merged(path, "--step", "103").slices("gemm")), 3)

    def test_a_rank_lacks_a_cycle(self):
        for goes_on in True, False:
            path = self.cycle(0, slow=1, ranks=(0, 1), goes_on=goes_on)
            self.cycle(1, slow=2, goes_on=goes_on)
            self.assertEqual(codes(self.ranks(path))["cycles_missing"], 1)
            self.assert_waits(self.ranks(path, "--cycle", "1"), [WAIT, WAIT, 0])

    def test_merge_draws_them_on_the_same_rows(self):
        path = self.cycle(0, slow=1)
        self.cycle(1, slow=2)
        merged = self.merged(path)
        starts = sorted(each["ts"] for each in merged.slices("gemm") if merged.rank(each) == 0)
        self.assertEqual([start + 5_000_000 for start in starts[:STEPS]], starts[STEPS:])
        self.assertEqual(len({each["tid"] for each in merged.slices("gemm")}), 3)
        self.assertEqual(self.summary["merged"]["arrows"], 4 * STEPS)
        self.assertEqual(times(self.report(self.folder / "merged.json")), times(self.report(path)))

    def test_two_runs_are_not_cycles(self):
        def other_pid(event):
            event["pid"] += event["cat"] != "kernel"

        def other_device(event):
            event["args"] |= {"device": 5} if event["cat"] == "kernel" else {}

        def new_group(event):
            event["args"] |= {"Seq": event["args"]["Seq"] - 100} if "Seq" in event["args"] else {}

        path = self.cycle(0, slow=1)
        for change, sign in (other_pid, "pids"), (other_device, "devices"), (new_group, "again"):
            self.cycle(1, slow=2, change=change)
            self.assertRegex(self.error(path, command="ranks"), f"not cycles of one run: .*{sign}")
            self.assertEqual(self.ranks(path, "--cycle", "1")["straggler"], 2)

    def test_folders_need_counts_that_go_on(self):
        self.cycle(0, slow=1, folder="in/a")
        self.cycle(1, slow=2, folder="in/b", goes_on=False)
        self.assertIn("different folders", self.error(self.folder / "in", command="ranks"))
        self.assertEqual(sorted(column(self.batch("in").values(), "straggler")), [1, 2])
        self.cycle(1, slow=2, folder="in/b")
        self.assert_waits(self.ranks(self.folder / "in"), [2 * WAIT, WAIT, WAIT])


class NamesTest(FilesTest):
    def named(self, folder, names):
        for name, events in zip(names, Job(len(names), steps=3, slow=1).events):
            self.save(events, f"{folder}/{name}.json")
        return self.folder / folder

    def test_ranks_in_names(self):
        layouts = [
            ["exp[run1]-rank[0].170", "exp[run1]-rank[1].171"],
            ["17.5-TP-0.trace", "17.5-TP-1.trace"],
            ["17.5-TP-0-DP-0-EP-0", "17.5-TP-1-DP-0-EP-1", "17.5-TP-2-DP-1-EP-2"],
            ["x-TP-0-PP-0", "x-TP-1-PP-0", "x-TP-0-PP-1", "x-TP-1-PP-1"],
            ["dp0_pp0_tp0.9", "dp0_pp0_tp1.8", "dp1_pp0_tp0.7", "dp1_pp0_tp1.6"],
            ["dp0_pp0_tp0", "dp0_pp1_tp0", "dp1_pp0_tp0"],
            ["dp1_tp1_rank0", "dp0_tp0_rank1"],
            ["llama_tp2_pp1-TP-0", "llama_tp2_pp1-TP-1"],
        ]
        for place, names in enumerate(layouts):
            path = self.named(f"llama_tp8_{place}", names)
            expected = [(f"{path}/{name}.json", rank) for rank, name in enumerate(names)]
            sources = self.ranks(path)["sources"]
            self.assertEqual([(each["path"], each["rank"]) for each in sources], expected)
        self.assert_waits(self.batch("llama_tp8_4")["ranks"], [900, 0, 900, 900])

    def test_sizes_and_words_are_no_ranks(self):
        for place, names in enumerate([["llama_tp4", "llama_tp8"], ["http0", "http1"]]):
            self.assertIn(
                "--rank N=FILE", self.error(self.named(str(place), names), command="ranks")
            )
