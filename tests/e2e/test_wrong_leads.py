"""Jobs that look as if they had a straggler, or another one, or another cause."""

import random

from clusters import Cluster, named
from jobs import EPOCH, collective, comm_args, rank_text
from kit import TracerTest, annotation, kernel, launch, op
from pipelines import TensorPipeline, one_f_one_b
from test_collective_summaries import gpipe, pipeline
from test_stragglers import always


class LeadTest(TracerTest):
    def ranks(self, job, *words):
        """Takes a Cluster, or each rank's events."""
        self.count = getattr(self, "count", 0) + 1
        self.last = self.folder / f"job{self.count}"
        if isinstance(job, Cluster):
            job.save(self.last)
        else:
            for rank, events in enumerate(job):
                self.save(rank_text(events, rank, len(job)), f"{self.last.name}/{rank}.json")
        self.last_words = words
        return self.report(self.last, *words, command="ranks")

    def words(self):
        return " ".join(self.text(self.last, *self.last_words, command="ranks").split())


class MissingRanks(LeadTest):
    def test_a_rank_that_waits_for_a_missing_one_is_not_named(self):
        job = Cluster(1, 8, layout="two_groups", delay=always({3: "slower_gpu"}, 0.4))
        for kept in "0-2,4-7", "0,2,4,6":
            report = self.ranks(job, "--ranks", kept)
            self.assertEqual((named(report), report["evidence"]["is_enough"]), ([], False))
            self.assertIn("The others wait for rank 2", self.words())

    def test_the_slow_rank_is_named_without_its_partner(self):
        job = Cluster(2, 8, layout="two_groups", delay=always({2: "slower_gpu"}, 0.4))
        self.assertEqual(named(self.ranks(job, "--ranks", "0,2,4,6")), [(2, "slower_gpu")])

    def test_a_healthy_job_leaves_no_doubt(self):
        report = self.ranks(Cluster(3, 8, layout="two_groups"), "--ranks", "0-2,4-7")
        self.assertEqual((named(report), report["evidence"]["is_enough"]), ([], True))


class TwoCauses(LeadTest):
    def once(self, step, cause, size):
        """Rank 1 always has that cause, but in one step its host pauses for two steps instead."""

        def delay(rank, at):
            return rank == 1 and (("host", 2) if at == step else (cause, size))

        return self.ranks(Cluster(4, 8, jitter=0.0005, delay=delay))

    def test_one_pause_does_not_make_a_small_lead_persistent(self):
        self.assertEqual(named(self.once(4, "slower_gpu", 0.01)), [])
        self.assertEqual(named(self.once(0, "slower_gpu", 0.01)), [(1, "late_start")])

    def test_one_pause_changes_neither_the_cause_nor_its_cost(self):
        report = self.once(4, "slower_gpu", 0.1)
        self.assertEqual(named(report), [(1, "slower_gpu")])
        self.assertAlmostEqual(report["stragglers"][0]["cost_us"], 8 * 9000, delta=4000)

    def test_a_slow_gpu_shows_among_stalls_that_take_turns(self):
        def delay(rank, step):
            return ("slower_gpu", 0.12) if rank == 7 else rank == step % 7 and ("input", 0.5)

        self.assertEqual(named(self.ranks(Cluster(5, 8, delay=delay))), [(7, "slower_gpu")])

    def test_a_late_start_shows_through_groups(self):
        for late in {2}, {2, 3}:
            job = Cluster(
                6,
                8,
                layout="two_groups",
                delay=lambda rank, n: rank in late and not n and ("host", 1),
            )
            self.assertEqual(
                sorted(named(self.ranks(job))), [(r, "late_start") for r in sorted(late)]
            )


class Sizes(LeadTest):
    def with_uneven_batches(self, cause):
        job, chance = Cluster(7, 4, delay=always({1: cause})), random.Random(7)
        for event in sum(job.events, []):
            if event["name"] == "aten::mm":
                event["args"]["Input Dims"][0][0] += chance.randint(-100, 100)
        return named(self.ranks(job))

    def test_shapes_that_vary_still_tell_a_slower_gpu_from_more_work(self):
        for cause in "slower_gpu", "more_work":
            self.assertEqual(self.with_uneven_batches(cause), [(1, cause)])

    def test_longer_documents_in_a_packed_batch_are_more_work(self):
        """Fewer documents make one input shorter, while attention's work grows."""
        job = Cluster(7, 4, delay=always({1: "slower_gpu"}))
        for rank, events in enumerate(job.events):
            for event in (event for event in events if event["name"] == "aten::mm"):
                event["args"]["Input Dims"] = [[16384, 32, 128]] * 3 + [
                    [4 if rank == 1 else 16]
                ] * 2
        self.assertEqual(named(self.ranks(job)), [(1, "more_work")])

    def test_growth_in_a_narrow_layer_beside_a_wide_one_is_more_work(self):
        job = Cluster(7, 4, delay=always({1: "slower_gpu"}))
        for rank, events in enumerate(job.events):
            for n, event in enumerate(event for event in events if event["name"] == "aten::mm"):
                narrow = [[9000 if rank == 1 else 6000, 1024], [1024, 1024]]
                event["args"]["Input Dims"] = narrow if n % 4 else [[8192, 8192]] * 2
        self.assertEqual(named(self.ranks(job)), [(1, "more_work")])

    def test_slow_copies_are_not_called_kernels(self):
        job = Cluster(8, 4, delay=always({1: "slower_gpu"}))
        for event in sum(job.events, []):
            if event["name"] == "gemm":
                event |= {"name": "Memcpy HtoD (Pinned -> Device)", "cat": "gpu_memcpy"}
                event["args"]["bytes"] = 2**30
        self.assertEqual(named(self.ranks(job)), [(1, "slower_gpu")])
        self.assertIn("Its copies are slower", self.words())

    def test_a_larger_batch_in_one_of_two_steps_names_nobody(self):
        job = Cluster(9, 8, 2, delay=lambda *at: at == (3, 1) and ("more_work", 0.5))
        self.assertEqual(named(self.ranks(job)), [])


class NobodyApart(LeadTest):
    def test_more_steps_are_not_advised_if_most_ranks_are_slow(self):
        job = Cluster(10, 8, delay=always(dict.fromkeys(range(3, 8), "slower_gpu")))
        self.assertFalse(self.ranks(job)["evidence"]["is_enough"])
        self.assertIn("Most of them may be slow", self.words())

    def test_random_batches_are_no_steady_difference(self):
        for seed in range(12):
            chance = random.Random(seed)
            sizes = {(rank, n): chance.uniform(0, 0.3) for rank in range(4) for n in range(5)}
            self.ranks(Cluster(seed, 4, 5, delay=lambda *at: ("more_work", sizes[at])))
            self.assertNotIn("in the same way", self.words())

    def test_hosts_that_drift_apart_do_not_take_turns(self):
        """Every GPU idles for two thirds of a step, and one host is a tenth slower each time."""
        for extra, pattern in (0.45, "none"), (3, "rotating"):
            job = Cluster(11, 8, delay=lambda rank, n: ("host", 2 + extra * (rank == n % 8)))
            self.assertEqual(self.ranks(job)["pattern"], pattern)


class Pipelines(LeadTest):
    def test_a_part_of_a_pipeline_has_no_bubbles_and_no_straggler(self):
        for kept in "2-3", "1-3", "0,3":
            report = self.ranks(pipeline(4, 8, gpipe), "--ranks", kept)
            self.assertEqual((report["pipeline_stages"], named(report)), ([], []))

    def test_without_marks_a_step_ends_with_the_optimizer(self):
        ranks = [
            [event for event in events if "ProfilerStep" not in event["name"]]
            for events in pipeline(4, 8, gpipe)
        ]
        bubbles = [row["bubble_percent"] for row in self.ranks(ranks)["pipeline_stages"]]
        self.assertEqual([round(bubble) for bubble in bubbles], [round(100 * 3 / 11)] * 4)

    def test_collectives_without_groups_give_no_offset_between_stages(self):
        for seed in range(4):
            for offsets in [0] * 8, [70_000 * (rank // 2) for rank in range(8)]:
                job = TensorPipeline(one_f_one_b, 4, 24, seed, named=True)
                report = self.report(job.save(self, offsets), command="ranks")
                for row, offset in zip(report["alignment"]["ranks"], offsets):
                    self.assertAlmostEqual(row["offset_us"], -offset, delta=25)
                reduces = [row for row in report["collectives"] if row["kind"] == "all_reduce"]
                pairs = [row for row in reduces if row["matched_ranks"] == 2]
                self.assertGreater(len(pairs), 0.8 * 4 * 2 * 24)
                self.assertEqual({row["group_size"] for row in pairs}, {None})

    def draining(self, copies, late=()):
        """Two stages pass one batch. The second then idles until an all-reduce ends the step.
        Ranks in `late` do so for longer still."""
        ranks, size = [[] for _ in range(2 * copies)], 2 * copies
        for step in range(6):
            at, number = EPOCH + 20_000 * step, 10 * step
            for rank, events in enumerate(ranks):
                stage, start = rank // copies, at + 100 + 4000 * (rank // copies)
                arrives = at + (18_000 if rank in late else 9000 if stage else 4300)
                way = ("send", "Dst Rank", rank + copies), ("recv", "Src Rank", rank - copies)
                args = comm_args(size, name=way[stage][0]) | {way[stage][1]: way[stage][2]}
                events += [annotation(f"ProfilerStep#{step}", at, 20_000)]
                events += [op("aten::mm", at + 10, 5), launch(number + 1, at + 11)]
                events += [kernel(number + 1, start, 3900, "gemm")]
                events += collective(number + 2, at + 30, at + 4000 + 50 * stage, at + 4090, args)
                end = at + (18_100 if late else 9100)
                events += collective(number + 3, arrives - 9, arrives, end, comm_args(size, step))
        return ranks

    def test_a_stage_that_idles_is_not_named_and_not_cleared(self):
        report = self.ranks(self.draining(1))
        self.assertEqual((named(report), report["evidence"]["is_enough"]), ([], False))

    def test_a_rank_that_idles_for_longer_than_its_stage_is_named(self):
        self.assertEqual(named(self.ranks(self.draining(4, late={5}))), [(5, "host")])
