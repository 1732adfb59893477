"""`ranks` names the stragglers that were planted in a simulated job, and no others."""

import csv
import gzip
import io
import json
import zipfile

from clusters import CAUSES, LAYOUTS, LOADER, Cluster, drawn, named
from jobs import EPOCH, collective, comm_args, rank_text
from kit import ROOT, SHARED, TracerTest, annotation, kernel, launch, needs_real_traces, op
from test_ascend import all_reduce, matmul, view
from test_collective_summaries import gpipe, one_f_one_b, pipeline
from test_rank_files import labelled

GLOO = ROOT / "examples/gloo"


def always(causes, size=0.2):
    return lambda rank, step: (causes[rank], size) if rank in causes else None


class StragglerTest(TracerTest):
    def ranks(self, job, **options):
        """Through a file, which spares the slow check against the schema."""
        self.count = getattr(self, "count", 0) + 1
        self.last = job.save(self.folder / f"job{self.count}", **options)
        self.run_tracer("ranks", self.last, "--json", f"{self.count}.json")
        return json.loads((self.folder / f"{self.count}.json").read_text())

    def words(self):
        return " ".join(self.run_tracer("ranks", self.last).stdout.decode().split())

    def test_seeded_jobs(self):
        for is_planted in (False, True):
            right = 0
            for seed in range(20):
                job, truth = drawn(seed, is_planted, largest=16)
                right += named(self.ranks(job)) == truth
            self.assertGreaterEqual(right, 19 if is_planted else 20)

    def test_each_cause_and_its_cost(self):
        for seed, (cause, layout) in enumerate((c, lay) for c in CAUSES for lay in LAYOUTS):
            with self.subTest(cause=cause, layout=layout):
                job = Cluster(seed, 4, 6, layout, 0.002, always({2: cause}))
                report = self.ranks(job)
                self.assertEqual((named(report), report["pattern"]), ([(2, cause)], "persistent"))
                released = "more_work" if cause in CAUSES[:2] else "started_late"
                self.assertEqual(report["straggler_cause"]["cause"], released)
                row, planted = report["stragglers"][0], 6 * 0.2 * job.step_us
                self.assertAlmostEqual(row["cost_us"], planted, delta=planted / 20)
                where = {"input": LOADER, "host": "prepare"}.get(cause, "aten::mm")
                first = (row["gaps"] or row["ops"])[0]
                self.assertEqual(first["name"], where)
                self.assertAlmostEqual(first["excess_us"], planted, delta=planted / 20)
                self.assertEqual({step["slowest_rank"] for step in report["steps"]}, {2})
                # The same job without the straggler is the truth for the estimate.
                healthy = sum(Cluster(seed, 4, 6, layout, 0.002).step_times) / 6
                estimate = report["estimate"]["without_stragglers_us"]
                self.assertAlmostEqual(estimate, healthy, delta=healthy / 50)

    def test_noise_has_no_straggler(self):
        report = self.ranks(Cluster(1, 8))
        self.assertEqual([report[key] for key in ("straggler", "estimate")], [None, None])
        self.assertEqual((report["pattern"], report["evidence"]["is_enough"]), ("none", True))
        self.assertIn("No straggler", self.words())

    def test_several_stragglers_come_by_cost(self):
        planted = {1: ("input", 0.1), 5: ("slower_gpu", 0.3)}
        report = self.ranks(Cluster(2, 8, delay=lambda rank, step: planted.get(rank)))
        self.assertEqual(named(report), [(5, "slower_gpu"), (1, "input")])
        self.assertIn("Stragglers: ranks 5, 1", self.words())

    def test_a_whole_node_is_slow(self):
        job = Cluster(3, 16, delay=always(dict.fromkeys(range(8, 16), "slower_gpu")))
        self.assertEqual(sorted(named(self.ranks(job))), [(r, "slower_gpu") for r in range(8, 16)])

    def test_ranks_take_turns(self):
        job = Cluster(4, 4, delay=lambda rank, step: rank == step % 4 and ("more_work", 0.3))
        report = self.ranks(job)
        self.assertEqual((report["straggler"], report["pattern"]), (None, "rotating"))
        self.assertEqual(
            [(step["slowest_rank"], step["spent_on"]) for step in report["steps"]],
            [(step % 4, "gpu_work") for step in range(8)],
        )

    def test_always_slow_comes_before_late_once(self):
        def delay(rank, step):
            return ("host", 3) if (rank, step) == (3, 0) else rank == 1 and ("slower_gpu", 0.05)

        for layout in LAYOUTS[:2]:
            report = self.ranks(Cluster(5, 4, 6, layout, 0.002, delay))
            self.assertEqual(named(report), [(1, "slower_gpu"), (3, "late_start")])

    def test_one_late_start(self):
        job = Cluster(6, 4, delay=lambda *at: at == (2, 0) and ("host", 0.5))
        report = self.ranks(job)
        self.assertEqual((named(report), report["pattern"]), ([(2, "late_start")], "late_start"))

    def test_one_hiccup_names_nobody(self):
        report = self.ranks(Cluster(7, 4, delay=lambda *at: at == (2, 4) and ("host", 2)))
        self.assertEqual(named(report), [])
        self.assertEqual([step["step"] for step in report["steps"] if step["stands_out"]], [4])
        self.assertIn("The longest single delay is rank 2's", self.words())

    def test_a_rank_that_is_late_now_and_then(self):
        job = Cluster(8, 8, 12, delay=lambda rank, n: (rank, n % 3) == (6, 1) and ("input", 1))
        report = self.ranks(job)
        self.assertEqual(named(report), [(6, "input")])
        self.assertEqual(report["stragglers"][0]["late_steps"], 4)

    def test_one_step_is_enough_only_for_gpu_work(self):
        report = self.ranks(Cluster(9, 8, 1, "overlapped", delay=always({3: "more_work"})))
        self.assertEqual(named(report), [(3, "more_work")])
        report = self.ranks(Cluster(9, 2, 1))
        self.assertEqual((named(report), report["evidence"]["is_enough"]), ([], False))
        self.assertIn("Too little evidence", self.words())

    def test_three_steps_are_enough_for_a_plain_straggler(self):
        """The other ranks vary too much for Student's t."""
        delays = {0: (0, 0.2, 0), 1: (0.2, 0, 0.05), 2: (0.05, 0.1, 0.2), 3: (0.4,) * 3}
        job = Cluster(12, 4, 3, delay=lambda rank, step: ("host", delays[rank][step]))
        self.assertEqual(named(self.ranks(job)), [(3, "host")])
        delays[3] = (0.4, 0, 0.4)
        job = Cluster(12, 4, 3, delay=lambda rank, step: ("host", delays[rank][step]))
        self.assertEqual(named(self.ranks(job)), [])

    def test_kernels_that_depend_on_their_data_are_more_work(self):
        for name in "void cutlass::Kernel<GroupProblemShape<int>>(Params)", "fused_MoE":
            job = Cluster(13, 2, 5, delay=always({1: "slower_gpu"}))
            for event in sum(job.events, []):
                event["name"] = name if event["name"] == "gemm" else event["name"]
            self.assertEqual(named(self.ranks(job)), [(1, "more_work")])

    def test_without_step_marks(self):
        report = self.ranks(Cluster(10, 4, 6, delay=always({0: "input"})), marks_steps=False)
        self.assertEqual((named(report), report["steps"]), ([(0, "input")], []))
        self.assertEqual(report["estimate"]["per"], "capture")

    def test_wall_time_by_rank_and_cause(self):
        job = Cluster(11, 4, jitter=0.001, delay=always({1: "input"}))
        rows, step = self.ranks(job)["wall_time"], sum(job.step_times) / 8
        for row in rows:
            self.assertAlmostEqual(row["wall_us"], step, delta=5)
            self.assertAlmostEqual(sum(part["time_us"] for part in row["breakdown"]), step, delta=5)
            late = 0.2 * job.step_us
            waits = (500 + late, 8000) if row["rank"] == 1 else (500, 8000 + late)
            self.assertAlmostEqual(row["input_us"], waits[0], delta=100)
            self.assertAlmostEqual(row["communication_us"], waits[1], delta=400)


class OtherJobs(TracerTest):
    def ranks(self, path, *words):
        return self.report(path, *words, command="ranks")

    def of_events(self, ranks, folder="job", size=None):
        for rank, events in enumerate(ranks):
            self.save(rank_text(events, rank, size or len(ranks)), f"{folder}/{rank}.json")
        return self.ranks(self.folder / folder)

    def test_a_delay_counts_once_where_the_others_go_on(self):
        """All ranks are host-bound, and rank 1 is 2 ms behind in each of four buckets."""
        ranks = [[], [], []]
        for rank, events in enumerate(ranks):
            for step in range(5):
                start, late = EPOCH + 14_000 * step, 2000 * (rank == 1)
                events += [annotation(f"ProfilerStep#{step}", start, 14_000)]
                for tick in range(1, 49):
                    at, number = start + late + 240 * tick, 1000 * step + 2 * tick
                    events += [op("aten::mm", at - 9, 5), launch(number, at - 8)]
                    events += [kernel(number, at, 20, "gemm")]
                    if tick % 12 == 0:
                        args, end = comm_args(3, number), at - late + 2100
                        events += collective(number + 1, at + 9, at + 20, end, args)
        report = self.of_events(ranks, size=4)
        self.assertEqual(named(report), [(1, "host")])
        self.assertGreater(report["steps"][2]["lateness_us"], 7000)
        self.assertAlmostEqual(report["stragglers"][0]["cost_us"], 5 * 2000, delta=5 * 300)
        self.assertAlmostEqual(report["estimate"]["without_stragglers_us"], 12_000, delta=300)
        self.assertIn("missing ranks", self.text(self.folder / "job", command="ranks"))

    def test_only_the_slow_stage_of_a_pipeline(self):
        for schedule in gpipe, one_f_one_b:
            even = self.of_events(pipeline(4, 4, schedule))
            self.assertEqual((named(even), [s["stands_out"] for s in even["steps"]]), ([], [0, 0]))
            ranks = pipeline(4, 4, schedule, forward=(1000, 1000, 3000, 1000))
            self.assertEqual(named(self.of_events(ranks)), [(2, "slower_gpu")])

    def test_the_first_stage_is_only_ahead(self):
        """Six micro-batches go forward, without metadata or step marks."""
        ranks, free = [[] for _ in range(4)], [EPOCH] * 4
        for number in range(1, 19, 3):
            for stage, time in enumerate((1000, 1000, 3000, 1000)):
                ranks[stage] += [kernel(number, free[stage], time, "gemm")]
                free[stage] += time
                end = max(free[stage : stage + 2]) + 50
                for side in (stage, stage + 1) if stage < 3 else ():
                    length = end - free[side]
                    ranks[side] += [kernel(0, free[side], length, "ncclDevKernel_SendRecv")]
                    free[side] = end
        report = self.of_events(ranks)
        self.assertEqual((len(report["collectives"]), named(report)), (18, [(2, "slower_gpu")]))

    def test_gloo(self):
        """Rank 1 slept for 30 ms in each of six steps."""
        report = self.ranks(GLOO)
        self.assertEqual(named(report), [(1, "host")])
        self.assertAlmostEqual(report["stragglers"][0]["cost_us"], 180_000, delta=9000)
        self.assertNotIn("its GPU", self.text(GLOO, command="ranks"))

    def test_gloo_in_one_file(self):
        traces = [json.loads(gzip.decompress(p.read_bytes())) for p in sorted(GLOO.glob("*.gz"))]
        path = self.save([event for trace in traces for event in trace["traceEvents"]])
        report = self.ranks(path)
        ((rank, cause),) = named(report)
        (source,) = [row for row in report["sources"] if row["rank"] == rank]
        pid = next(e["pid"] for e in traces[1]["traceEvents"] if e.get("cat") == "cpu_op")
        self.assertEqual(
            (len(report["ranks"]), source["process"], cause), (3, f"pid {pid}", "host")
        )
        self.run_tracer("merge", path, "-o", "merged.json")
        self.assertEqual(named(self.ranks(self.folder / "merged.json")), [(rank, "host")])

    def test_hccl(self):
        for rank, time in enumerate((1000, 3000)):
            events = []
            for turn in range(3):
                start, number = 1000 + 5000 * turn, 10 + 40 * turn
                events += matmul(number, 200 + number, 220 + number, start, time)
                events += all_reduce(number + 1, start + time, 5000 - time)
            self.save(view(events), f"job/rank{rank}_ascend_pt/trace_view.json")
        self.assertEqual(self.ranks(self.folder / "job")["straggler"], 1)

    def test_over_cycles_that_are_too_short_alone(self):
        for cycle in range(3):
            job = Cluster(cycle, 4, 2, delay=always({2: "input"}))
            for rank, events in enumerate(job.events):
                later = [event | {"ts": event["ts"] + 9e6 * cycle} for event in events]
                for event in later:
                    event["args"] = {k: v for k, v in event["args"].items() if k != "Seq"}
                self.save(rank_text(later, rank, 4), f"job/{cycle}_{rank}.json")
        report = self.ranks(self.folder / "job")
        self.assertEqual((named(report), report["pattern"]), ([(2, "input")], "persistent"))
        self.assertEqual([step["cycle"] for step in report["steps"]], [0, 0, 1, 1, 2, 2])
        planted = 0.2 * job.step_us
        self.assertAlmostEqual(report["stragglers"][0]["cost_us"] / 6, planted, delta=planted / 10)

    def test_every_format_of_ranks_in_one_file(self):
        job = Cluster(1, 4, 5, delay=always({3: "input"}))
        path = self.save(labelled(job, lambda rank: f"TP{rank:02}"))
        self.assertEqual(named(self.ranks(path)), [(3, "input")])
        for form in "markdown", "html":
            self.assertIn("Straggler: rank 3", self.text(path, "--format", form, command="ranks"))
        text = self.text(path, "--format", "csv", "--table", "stragglers", command="ranks")
        self.assertEqual(named({"stragglers": csv.DictReader(io.StringIO(text))}), [("3", "input")])
        self.run_tracer("ranks", path, "-o", "out.xlsx")
        with zipfile.ZipFile(self.folder / "out.xlsx") as book:
            self.assertIn(b'name="stragglers"', book.read("xl/workbook.xml").lower())

    @needs_real_traces
    def test_real_runs(self):
        traces = SHARED / "traces"
        self.assertEqual(named(self.ranks(traces / "ranks/dlrm_8gpu")), [(7, "late_start")])
        report = self.ranks(traces / "ascend/ddp")
        self.assertEqual((len(report["collectives"]), named(report)), (4, []))
        # Rank 3 is last to all 21 collectives. It reaches each step's last one 1 to 3 ms after
        # the rank before it, and only that stops the others.
        report = self.ranks(traces / "ranks/four_in_one_file.json.gz")
        self.assertEqual(named(report), [(3, "host")])
        estimate = report["estimate"]
        self.assertLess(estimate["wall_us"] - estimate["without_stragglers_us"], 4000)
