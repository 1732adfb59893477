"""tracer ranks: matching, clocks, waits and the straggler."""

import gzip
import json
import random

from jobs import ELEMENTS, EPOCH, TRANSFER, Job, collective, comm_args, rank_text
from kit import SHARED, TracerTest, annotation, codes, kernel, needs_real_traces, small_trace
from perfetto import Merged

DLRM = SHARED / "traces/ranks/dlrm_8gpu"


def column(rows, key):
    return [row[key] for row in rows]


class RanksTest(TracerTest):
    def ranks(self, job, *words, **options):
        path = job.save(self) if isinstance(job, Job) else job
        return self.report(path, *words, command="ranks", **options)

    def of_events(self, *ranks):
        for rank, events in enumerate(ranks):
            self.save(rank_text(events, rank, len(ranks)), f"job/{rank}.json")
        return self.ranks(self.folder / "job")

    def test_waits_and_bandwidth(self):
        report = self.ranks(Job(4, slow=2))
        self.assertEqual(column(report["ranks"], "wait_us"), [3600, 3600, 0, 3600])
        self.assertEqual(column(report["ranks"], "compute_us"), [4800, 4800, 8400, 4800])
        self.assertEqual(column(report["ranks"], "comm_us"), [4200, 4200, 600, 4200])
        # A megabyte in 50 µs, and an all-reduce moves 2 (n - 1) / n of it.
        expected = {"kind": "all_reduce", "group": "0", "bytes": 4 * ELEMENTS, "last_rank": 2}
        expected |= {"transfer_us": TRANSFER, "start_skew_us": 300}
        expected |= {"algbw_gb_per_s": 20, "busbw_gb_per_s": 30}
        self.assertEqual(len(report["collectives"]), 12)
        for row in report["collectives"]:
            self.assertEqual({key: row[key] for key in expected}, expected)
        self.assertEqual((report["leftovers"], report["warnings"]), ([], []))

    def test_hidden_communication(self):
        events = [kernel(1, 100, 60), *collective(2, 50, 130, 230, comm_args(2))]
        row = self.of_events(events, events)["ranks"][0]
        self.assertEqual(
            (row["comm_us"], row["exposed_comm_us"], row["hidden_percent"]), (100, 70, 30)
        )

    def test_the_straggler_and_its_cause(self):
        slow, late = self.ranks(Job(4, slow=2)), self.ranks(Job(4, late=3))
        self.assertEqual((slow["straggler"], slow["straggler_cause"]["cause"]), (2, "more_work"))
        self.assertEqual(column(slow["straggler_cause"]["ops"], "name"), ["aten::mm"])
        self.assertEqual((late["straggler"], late["straggler_cause"]["cause"]), (3, "started_late"))
        self.assertIsNone(self.ranks(Job(4))["straggler"])

    def test_kinds_and_their_bus_factors(self):
        kinds = [("_allgather_base", (250, 1000)), ("_reduce_scatter_base", (1000, 250))]
        kinds += [("all_to_all", (1000, 1000)), ("broadcast", (1000, 1000))]
        events = []
        for at, (name, elements) in enumerate(kinds, 1):
            args = comm_args(4, at, name, elements)
            events += collective(
                at, 100 * at, 100 * at + 8, 100 * at + 9, args, "ncclDevKernel_Generic"
            )
        events += [annotation("nccl:all_to_all", 890, 30)]
        events += collective(9, 900, 910, 920, name="ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t")
        rows = self.of_events(*[events] * 4)["collectives"]
        self.assertEqual(
            column(rows, "kind"),
            ["all_gather", "reduce_scatter", "all_to_all", "broadcast", "all_to_all"],
        )
        self.assertEqual(column(rows, "busbw_gb_per_s"), [3, 3, 3, 4, None])

    def test_a_consistent_clock_is_left_alone(self):
        job = Job(4, slow=1)
        job.shift(2, 3)
        clocks = self.ranks(job)["alignment"]["ranks"]
        self.assertEqual({(row["method"], row["offset_us"]) for row in clocks}, {("shared", 0)})

    def test_collectives_overrule_an_assumed_clock(self):
        job = Job(4, slow=1)
        job.shift(2, 5_000_000)
        report = self.ranks(job)
        self.assertEqual(column(report["alignment"]["ranks"], "offset_us"), [0, 0, -5_000_000, 0])
        self.assertEqual((report["straggler"], list(codes(report))), (1, ["clocks_differ"]))
        self.assertIn("shared_clock_contradicted", codes(self.ranks(job, "--align", "shared")))
        for how in ("none", "host"):
            report = self.ranks(job, "--align", how)
            self.assertEqual(set(column(report["alignment"]["ranks"], "method")), {"unaligned"})
            self.assertIsNone(report["straggler"])

    def test_lost_kernels_and_other_windows_shift_nothing(self):
        for seed in range(24):
            chance = random.Random(seed)
            job = Job(4, steps=20, slow=seed % 4, numbered=seed % 3 == 0)
            offsets = [0] + [chance.randrange(-9_000_000, 9_000_000) for _ in range(3)]
            lost = [[chance.randrange(20)], range(chance.randrange(6)), range(17, 20), []]
            chance.shuffle(lost)
            for rank in range(4):
                job.shift(rank, offsets[rank])
                job.drop(rank, *lost[rank])
            with self.subTest(seed=seed):
                report = self.ranks(job)
                self.assertEqual(report["straggler"], seed % 4)
                self.assertEqual(
                    column(report["ranks"], "collectives"), [20 - len(x) for x in lost]
                )
                for row, offset in zip(report["alignment"]["ranks"], offsets):
                    self.assertEqual(row["offset_us"], -offset)
                    self.assertTrue(row["offset_min_us"] <= -offset <= row["offset_max_us"])

    def test_periodic_work_is_not_shifted_by_a_period(self):
        def offset(job):
            job.shift(1, 3_000_000)
            return self.ranks(job)["alignment"]["ranks"][1]["offset_us"]

        with self.subTest("the captures start together, and the first kernel is lost"):
            job = Job(2, slow=1, periodic=True)
            job.drop(1, 0)
            job.events = [[e for e in events if "Step" not in e["name"]] for events in job.events]
            self.assertEqual(offset(job), -3_000_000)
        with self.subTest("steps 0 to 10 against steps 1 to 11"):
            job = Job(2, slow=1, periodic=True)
            each = len(job.events[0]) // 12
            job.events = [job.events[0][:-each], job.events[1][each:]]
            self.assertEqual(offset(job), -3_000_000)

    def test_a_collective_is_not_paired_with_the_one_that_follows_it(self):
        spans = [(0, 900), (2000, 2700), (2705, 4000), (5000, 5100), (7000, 7300)]
        ranks = [[], []]
        for number, (start, end) in enumerate(spans):
            for rank in {1: [0], 2: [1]}.get(number, [0, 1]):
                at = EPOCH + start
                ranks[rank] += collective(number + 1, at - 9, at, EPOCH + end, comm_args(2))
        report = self.of_events(*ranks)
        self.assertEqual(column(report["leftovers"], "time_us"), [700, 1295])
        self.assertEqual(column(report["ranks"], "wait_us"), [0, 0])

    def test_equal_counts_of_messages_do_not_overrule_their_times(self):
        ranks = [[], []]
        for number in range(1, 10):
            end = EPOCH + 500 * number**2
            for rank, name, length in ((0, "send", 40), (1, "recv", 40 + number)):
                if number != (1, 9)[rank]:
                    args = comm_args(2, name=name)
                    ranks[rank] += collective(number, end - 99, end - length, end, args)
        report = self.of_events(*ranks)
        self.assertEqual(column(report["alignment"]["ranks"], "offset_us"), [0, 0])
        self.assertEqual((len(report["collectives"]), len(report["leftovers"])), (7, 2))

    def test_numbered_collectives_guide_the_messages(self):
        ranks = [[], []]
        for number in range(1, 9):
            for rank, name in enumerate(("send", "recv")):
                at = EPOCH + 1000 * number + 3_000_000 * rank
                if number != (1, 8)[rank]:
                    args = comm_args(2, name=name, group="1")
                    ranks[rank] += collective(number, at - 9, at, at + 40, args)
                    ranks[rank] += collective(
                        number + 10, at + 99, at + 200, at + 300, comm_args(2, number)
                    )
        messages = [c for c in self.of_events(*ranks)["collectives"] if c["kind"] == "send_recv"]
        self.assertEqual(column(messages, "start_skew_us"), [0] * 6)

    def test_leftovers_are_listed(self):
        job = Job(2, slow=0)
        job.drop(1, 4)
        report = self.ranks(job)
        self.assertEqual(
            (len(report["collectives"]), column(report["leftovers"], "rank")), (11, [0])
        )

    def test_drift(self):
        job = Job(2, steps=600, slow=0)
        job.shift(1, 2_000_000, ppm=80)
        report = self.ranks(job)
        self.assertAlmostEqual(report["alignment"]["ranks"][1]["drift_ppm"], -80, delta=2)
        self.assertEqual((len(report["collectives"]), report["alignment"]["violations"]), (600, 0))

    def test_groups_that_overlap_link_their_ranks(self):
        ranks = [[], [], []]
        for number in range(1, 9):
            for rank in (number % 2, number % 2 + 1):
                at = EPOCH + 700 * number + 3_000_000 * rank
                ranks[rank] += collective(
                    number, at - 9, at, at + 40, comm_args(2, group=str(number % 2))
                )
        clocks = self.of_events(*ranks)["alignment"]["ranks"]
        self.assertEqual(column(clocks, "offset_us"), [0, -3_000_000, -6_000_000])

    def test_where_a_rank_comes_from(self):
        self.save(rank_text(small_trace(), 2, 6), "job/rank0.json")
        self.save(small_trace(), "job/rank_1/trace_4711.json")
        nameless = self.save(small_trace(), "job/trace_3.json")
        self.assertIn("--rank N=FILE", self.error(nameless.parent, command="ranks"))
        report = self.ranks(nameless.parent, "--rank", f"5={nameless}")
        self.assertEqual(
            (column(report["ranks"], "rank"), codes(report)["missing_ranks"]), ([1, 2, 5], 3)
        )
        said = self.error(nameless.parent, "--rank", f"2={nameless}", command="ranks")
        self.assertIn("are both rank 2", said)

    def test_filters_and_exit_codes(self):
        path = Job(4, slow=2).save(self)
        report = self.ranks(path, "--step", "3-4", "--ranks", "1-2")
        self.assertEqual(column(report["ranks"], "wait_us"), [600, 0])
        cut = path / "h0.json"
        cut.write_bytes(cut.read_bytes()[:-900])
        self.assertEqual(self.ranks(path, code=4)["status"], "partial")
        cut.write_bytes(b"\x1f\x8b")
        self.assertIn("h0.json", self.error(cut, path / "g1.json", command="ranks"))
        (self.folder / "empty").mkdir()
        self.assertEqual(self.ranks(self.folder / "empty", code=3)["status"], "skipped")
        self.run_tracer("ranks", code=2)

    def test_report_adds_the_ranks(self):
        self.run_tracer("report", Job(2, slow=1).save(self), "-o", "out")
        summary = json.loads((self.folder / "out/summary.json").read_text())
        self.assertEqual(summary["ranks"]["status"], "success")
        saved = json.loads((self.folder / "out/ranks/report.json").read_text())
        self.assertEqual(saved["straggler"], 1)
        said = self.run_tracer("report", "job/h0.json", "-o", "one").stdout.decode()
        self.assertRegex(said, r"SKIPPED +\(all ranks\)\n +Reason .*two")

    @needs_real_traces
    def test_real_ranks_with_shifted_clocks(self):
        offsets = [
            0,
            3_000_000,
            -7_000_123,
            11_000_000,
            1_500_000,
            -2_000_000,
            9_999_999,
            5_000_000,
        ]
        for rank, path in enumerate(sorted(DLRM.iterdir())):
            trace = json.loads(gzip.decompress(path.read_bytes()))
            for event in trace["traceEvents"]:
                event["ts"] += offsets[rank]
            self.save(json.dumps(trace).encode(), f"job/{rank}.json")
        self.assertEqual(self.ranks(DLRM)["straggler"], 7)
        self.assertEqual(self.ranks(self.folder / "job")["straggler"], 7)
        self.run_tracer("merge", "job", "-o", "merged.json")
        merged = Merged(self, self.folder / "merged.json")
        for rank, row in merged.clocks.items():
            self.assertTrue(row["offset_min_us"] <= -offsets[rank] <= row["offset_max_us"])
        ends = sorted(event["ts"] + event["dur"] for event in merged.slices("ncclKernel_AllReduce"))
        self.assertEqual(len(ends), 3 * 8)
        for first in range(0, 24, 8):
            self.assertLessEqual(ends[first + 7] - ends[first], 15)
