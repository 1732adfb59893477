"""Collectives by size, exposed communication and its lever, bubbles, and unproven skews."""

import csv
import io
import json
import random

from jobs import ALL_REDUCE, EPOCH, TRANSFER, Job, collective, comm_args, rank_text
from kit import (
    SHARED,
    TracerTest,
    annotation,
    kernel,
    launch,
    nanoseconds,
    needs_real_traces,
    op,
)

SEND_RECV = "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)"
BACKWARD = "autograd::engine::evaluate_function: MmBackward0"
MARKS = {"forward": "aten::mm", "backward": BACKWARD, "optimizer": "aten::_fused_adam_"}
MILLION = 1_000_000


class Rank:
    """A compute stream and one for collectives. Unless told otherwise, the host is far ahead."""

    def __init__(self):
        self.events, self.number, self.phase = [], 0, "forward"
        self.host = EPOCH
        self.computes_from = self.sends_from = EPOCH + 10

    def launch(self):
        self.number += 1
        self.events += [op(MARKS[self.phase], self.host, 3), launch(self.number, self.host + 1)]
        self.host += 4

    def compute(self, time, pause=0):
        """After a pause, the host launches the kernel just before it starts."""
        self.computes_from += pause
        self.host = max(self.host, self.computes_from - 5) if pause else self.host
        self.launch()
        self.events.append(kernel(self.number, self.computes_from, time, "gemm"))
        self.computes_from += time

    def send(self, name, time, elements=MILLION, blocks=True):
        self.launch()
        start = max(self.computes_from, self.sends_from)
        work = kernel(self.number, start, time, "ncclDevKernel_Generic", stream=20)
        work["args"] |= comm_args(4, name=name, elements=(elements, elements))
        self.events.append(work)
        self.sends_from = start + time
        self.computes_from = self.sends_from if blocks else self.computes_from

    def layers(self, phase, name=None, count=6, pause=0, **message):
        self.phase = phase
        for _ in range(count):
            self.compute(500, pause)
            if name:
                self.send(name, **message)
        return self

    def train(self, forward=None, backward=None):
        for step in range(3):
            start = self.host
            (forward or (lambda rank: rank.layers("forward")))(self)
            (backward or (lambda rank: rank.layers("backward")))(self)
            self.computes_from = max(self.computes_from, self.sends_from)
            self.layers("optimizer", count=1)
            self.events.append(annotation(f"ProfilerStep#{step}", start, self.host - start))
        return rank_text(self.events, 0, 4)


def each_layer(phase, name, time=300, **message):
    return lambda rank: rank.layers(phase, name, time=time, **message)


def one_after(phase, name, time, **message):
    return lambda rank: rank.layers(phase).send(name, time, **message)


def buckets(*times):
    def backward(rank):
        for index, time in enumerate(times):
            rank.layers("backward", count=1)
            rank.send("allreduce", time, time * 10000 + index, blocks=False)

    return backward


class Levers(TracerTest):
    def finding(self, **passes):
        report = self.report(Rank().train(**passes), command="triage")
        (found,) = [one for one in report["findings"] if one["code"] == "exposed_comm"]
        return found["evidence"] + " " + found["lever"]

    def test_buckets(self):
        words = self.finding(backward=buckets(300, 300, 2000))
        self.assertIn("6.000 ms, is all_reduce in the backward phase", words)
        self.assertIn("last bucket's tail", words)
        self.assertIn("only one all-reduce", self.finding(backward=buckets(2000)))
        words = self.finding(backward=buckets(*[2000] * 5))
        self.assertIn("queue behind each other", words)
        self.assertNotIn("bucket_cap_mb", words)

    def test_prefetch(self):
        def sharded(**gather):
            return self.finding(
                forward=each_layer("forward", "_allgather_base", **gather),
                backward=each_layer("backward", "_reduce_scatter_base", 50, blocks=False),
            )

        self.assertRegex(sharded(), "all_gather in the forward phase.*Prefetch")
        self.assertIn("beside compute already", self.finding(forward=prefetched))
        self.assertNotIn("refetch", self.finding(forward=each_layer("forward", "_allgather_base")))

    def test_tensor_parallel(self):
        forward, backward = each_layer("forward", "allreduce"), each_layer(
            "backward", "allreduce", 400
        )
        self.assertRegex(self.finding(forward=forward), "all_reduce in the forward phase.*async TP")
        self.assertRegex(
            self.finding(forward=forward, backward=backward), "backward phase.*async TP"
        )
        self.assertIn("async_op=True", self.finding(backward=backward))
        self.assertIn("async_op=True", self.finding(forward=one_after("forward", "allreduce", 900)))

    def test_sequence_parallel_is_not_taken_for_sharded_weights(self):
        def both(phase):
            return lambda rank: rank.layers(phase, "_allgather_base", time=300).layers(
                phase, "_reduce_scatter_base", time=100
            )

        self.assertIn("async TP", self.finding(forward=both("forward"), backward=both("backward")))

    def test_tiny_messages(self):
        many = each_layer("forward", "allreduce", 100, elements=256)
        self.assertIn("fewer, larger", self.finding(forward=many))
        one = one_after("forward", "allreduce", 600, elements=256)
        self.assertNotIn("fewer, larger", self.finding(forward=one))

    def test_messages(self):
        self.assertIn("micro-batches", self.finding(forward=each_layer("forward", "recv")))
        self.assertNotIn("micro-batches", self.finding(forward=each_layer("forward", "all_to_all")))
        self.assertNotIn(
            "micro-batches", self.finding(forward=lambda rank: prefetched(rank, "recv"))
        )

    def test_waiting(self):
        def uneven(*times):
            left = iter(times)
            return lambda rank: rank.layers("backward").send("allreduce", next(left))

        self.assertIn("may be waiting", self.finding(backward=uneven(200, 3000, 3000)))
        self.assertNotIn("may be waiting", self.finding(backward=uneven(2000, 3000, 3000)))
        slow = one_after("backward", "allreduce", 9000, elements=16)
        self.assertIn("may be waiting", self.finding(backward=slow))

    def test_a_slow_host(self):
        def paused(pause):
            return each_layer("backward", "allreduce", 600, pause=pause)

        self.assertIn("host's work first", self.finding(backward=paused(2000)))
        self.assertNotIn("host's work first", self.finding(backward=paused(20)))


def prefetched(rank, name="_allgather_base"):
    """Each call starts with the layer before it, and takes 200 µs longer."""
    rank.phase = "forward"
    rank.events.append(annotation("FSDP::pre_forward", rank.host, 1))
    for _ in range(6):
        rank.send(name, 700, blocks=False)
        rank.compute(500)
        rank.computes_from = rank.sends_from


class Sums(TracerTest):
    def assert_adds_up(self, report, rows):
        self.assertEqual(
            sum(nanoseconds(row["exposed_us"]) for row in report["exposed_comm"]),
            sum(nanoseconds(row["exposed_comm_us"]) for row in report[rows]),
        )

    def test_ranks_know_the_wait_and_triage_gives_a_lower_bound(self):
        folder = Job(4, steps=10, slow=2).save(self)
        (row,) = self.report(folder, command="ranks")["collective_summary"]
        figures = ("kind", "group", "group_size", "bytes", "count", "time_us", "wait_us")
        whole = ["all_reduce", "0", 4, MILLION]
        self.assertEqual([row[key] for key in figures], whole + [10, 11000, 9000])
        self.assertEqual((row["algbw_gb_per_s"], row["busbw_gb_per_s"]), (20, 30))
        self.assertFalse(row["bandwidth_is_lower_bound"])
        for path, count, time in ((folder / "h0.json", 10, 3500), (folder, 40, 11000)):
            (row,) = self.report(path, command="triage")["collective_summary"]
            self.assertEqual([row[key] for key in figures], whole + [count, time, None])
            self.assertAlmostEqual(row["busbw_gb_per_s"], 1.5 * 1000 * count / time, 2)
            self.assertTrue(row["bandwidth_is_lower_bound"])
        self.assertIn("is a lower bound", self.text(folder / "h0.json", command="triage"))

    def test_exposed_time_by_phase(self):
        trace = Rank().train(each_layer("forward", "_allgather_base", 100), buckets(300, 900))
        for command in ("triage", "ranks"):
            rows = self.report(trace, command=command)["exposed_comm"]
            self.assertEqual(
                [(row["kind"], row["phase"], row["exposed_us"], row["comm_us"]) for row in rows],
                [("all_reduce", "backward", 2700, 3600), ("all_gather", "forward", 1800, 1800)],
            )

    def test_a_helper_under_a_collective_is_other(self):
        events = collective(1, 100, 200, 500) + [
            launch(2, 101),
            kernel(2, 150, 50, "at::native::x"),
        ]
        rows = self.report(events, command="triage")["exposed_comm"]
        times = {row["kind"]: row["exposed_us"] for row in rows}
        self.assertEqual(times, {"all_reduce": 300, "other": 50})

    def test_random_overlaps_add_up(self):
        for seed in range(10):
            dice, events, calls, computes = random.Random(seed), [], set(), set()
            for number in range(1, 40):
                start, time = 100 + dice.randrange(2000), dice.randrange(1, 120)
                name = dice.choice(["gemm", "gemm", ALL_REDUCE, "ncclKernel_AllGather"])
                events += [launch(number, number), kernel(number, start, time, name, stream=number)]
                (computes if name == "gemm" else calls).update(range(start, start + time))
            for command in ("triage", "ranks"):
                rows = self.report(events, command=command)["exposed_comm"]
                self.assertEqual(sum(row["exposed_us"] for row in rows), len(calls - computes))
                self.assertNotIn("other", [row["kind"] for row in rows])

    @needs_real_traces
    def test_real_traces_add_up(self):
        for name in ("ranks/dlrm_8gpu", "ranks/two_ranks", "ascend/ddp"):
            report = self.report(SHARED / "traces" / name, command="ranks")
            self.assert_adds_up(report, "ranks")
            self.assertEqual(report["pipeline_stages"], [])
            self.assert_adds_up(self.report(SHARED / "traces" / name, command="triage"), "devices")


def message(number, start, end, name, peer, size):
    args = comm_args(size, name=name) | {"Dst Rank" if name == "send" else "Src Rank": peer}
    *host, work = collective(number, start - 3, start, end, args, SEND_RECV)
    work["tid"] = work["args"]["stream"] = 20 + peer
    return [*host, work]


def pipeline(stages, batches, schedule, forward=(1000,) * 8):
    """Each stage's events over two steps. A message takes 2 µs, and a backward pass twice the
    forward. Between the steps, the optimizer runs and the host pauses."""
    events, now, number = [[] for _ in range(stages)], EPOCH, 0
    for step in range(2):
        free, ends = [now + 20] * stages, {}
        tasks = [schedule(stage, stages, batches) for stage in range(stages)]
        while any(tasks):
            for stage in (stage for stage in range(stages) if tasks[stage]):
                way, batch = tasks[stage][0]
                source, start = stage - way, free[stage]
                if 0 <= source < stages:
                    if (source, way, batch) not in ends:
                        continue
                    sent = ends[source, way, batch]
                    start = max(start, sent) + 2
                    events[source] += message(number + 1, sent, start, "send", stage, stages)
                    events[stage] += message(number + 2, free[stage], start, "recv", source, stages)
                time, number = forward[stage] * (1 if way > 0 else 2), number + 3
                events[stage] += [op("aten::mm" if way > 0 else BACKWARD, start - 14, 4)]
                events[stage] += [launch(number, start - 13), kernel(number, start, time, "gemm")]
                free[stage] = ends[stage, way, batch] = start + time
                tasks[stage].pop(0)
        end, number = max(free) + 20, number + 1
        for own in events:
            own += [op(MARKS["optimizer"], end - 14, 4), launch(number, end - 13)]
            own += [kernel(number, end, 3000, "adam")]
            own += [annotation(f"ProfilerStep#{step}", now, end + 9000 - now)]
        now = end + 9000
    return events


def gpipe(stage, stages, batches):
    return [(way, batch) for way in (1, -1) for batch in range(batches)]


def one_f_one_b(stage, stages, batches):
    ahead = min(stages - stage - 1, batches)
    tasks = [(1, batch) for batch in range(ahead)]
    for batch in range(batches):
        tasks += [(1, batch + ahead)] * (batch + ahead < batches) + [(-1, batch)]
    return tasks


def forward_only(stage, stages, batches):
    return [(1, batch) for batch in range(batches)]


class Bubbles(TracerTest):
    def stages(self, events, folder="job"):
        for rank, own in enumerate(events):
            self.save(rank_text(own, rank, len(events)), f"{folder}/{rank}.json")
        return self.report(self.folder / folder, command="ranks")["pipeline_stages"]

    def test_known_schedules(self):
        for schedule in (gpipe, one_f_one_b, forward_only):
            for p, m in ((2, 3), (4, 8), (4, 1)):
                with self.subTest(schedule=schedule.__name__, p=p, m=m):
                    rows = self.stages(pipeline(p, m, schedule), f"{schedule.__name__}{p}{m}")
                    self.assertEqual([row["rank"] for row in rows], list(range(p)))
                    for row in rows:
                        self.assertAlmostEqual(
                            row["bubble_percent"], 100 * (p - 1) / (m + p - 1), delta=0.3
                        )

    def test_messages_without_metadata(self):
        for schedule in (gpipe, one_f_one_b):
            events = pipeline(4, 8, schedule)
            for event in sum(events, []):
                event["args"] = {k: v for k, v in event["args"].items() if k[0].islower()}
            bubbles = [row["bubble_percent"] for row in self.stages(events, schedule.__name__)]
            self.assertEqual([round(bubble) for bubble in bubbles], [round(100 * 3 / 11)] * 4)

    def test_the_first_and_last_stage_are_never_paired(self):
        events = pipeline(4, 8, gpipe)
        for rank, own in enumerate(events):
            for event in own:
                event["args"] = {k: v for k, v in event["args"].items() if k[0].islower()}
                event["ts"] += event["ts"] % 977 * (rank in (1, 2))
        self.stages(events)
        rows = self.report(self.folder / "job", command="ranks")["collectives"]
        self.assertNotIn([0, 3], [[side["rank"] for side in row["ranks"]] for row in rows])

    def test_a_heavy_stage_on_another_clock(self):
        events = pipeline(3, 4, gpipe, forward=(1000, 2000, 1000))
        for event in events[1]:
            event["ts"] += 1500
        # Each pass takes all the stages once, and the heavy one three more times.
        for row, bubble in zip(self.stages(events), (60, 20, 60), strict=True):
            self.assertAlmostEqual(row["bubble_percent"], bubble, delta=0.3)

    def test_a_ring_is_no_pipeline(self):
        for size in (2, 4):
            events = [[] for _ in range(size)]
            for rank, own in enumerate(events):
                for turn in range(6):
                    start, time, number = EPOCH + 1000 * turn, 500 + 100 * rank, 3 * turn + 1
                    own += [launch(number, start - 9), kernel(number, start, time, "attention")]
                    span = start + time, start + 990
                    own += message(number + 1, *span, "send", (rank + 1) % size, size)
                    own += message(number + 2, *span, "recv", (rank - 1) % size, size)
            self.assertEqual(self.stages(events, f"ring{size}"), [])


class CopyEngine(TracerTest):
    def test_copies_below_a_collective_are_one_call_of_it(self):
        events = [op("symm_mem::_low_contention_all_gather", EPOCH, 80)]
        for n in 1, 2, 3:
            events += [op("aten::copy_", EPOCH + 10 * n, 5), launch(n, EPOCH + 10 * n + 1)]
            name = "Memcpy PtoP (Device -> Device)"
            events += [kernel(n, EPOCH + 1000 * n, 1000, name, "gpu_memcpy")]
        report = self.report(events, command="triage")
        sums = [(row["kind"], row["count"], row["time_us"]) for row in report["collective_summary"]]
        self.assertEqual(sums, [("all_gather", 1, 3000)])
        exposed = [(row["kind"], row["exposed_us"]) for row in report["exposed_comm"]]
        self.assertEqual(exposed, [("all_gather", 3000)])


class Filtered(TracerTest):
    def test_compute_that_a_filter_leaves_out_is_told(self):
        """A quarter of each collective runs under compute, which is on stream 7."""
        events = [kernel(1, EPOCH + 100, 250, "gemm")]
        events += collective(2, EPOCH, EPOCH + 100, EPOCH + 1100, comm_args(2, 1))
        for rank in range(2):
            self.save(rank_text(events, rank, 2), f"job/{rank}.json")
        stream = events[-1]["args"]["stream"]
        for command in "ranks", "triage":
            for words, is_told in (
                ((), False),
                (("--stream", stream), True),
                (("--stream", 7), False),
            ):
                report = self.report(self.folder / "job", *words, command=command)
                told = [
                    w["message"] for w in report["warnings"] if w["code"] == "filter_exposes_comm"
                ]
                self.assertEqual(["25% of" in message for message in told], [True] * is_told)


class Skews(TracerTest):
    def job(self, name, lateness):
        """The ranks take turns to start late. The bounds of the clocks are the transfer wide."""
        for rank in range(2):
            events = []
            for number in range(1, 9):
                start = EPOCH + 1000 * number * number
                end, args = start + lateness + TRANSFER, comm_args(2, number)
                late = lateness * (rank == number % 2)
                events += collective(number, start - 9, start + late, end, args)
            self.save(rank_text(events, rank, 2), f"{name}/{rank}.json")
        return self.folder / name

    def test_every_output_marks_them(self):
        for lateness, proven in ((TRANSFER // 2, False), (4 * TRANSFER, True)):
            folder = self.job(f"job{lateness}", lateness)
            for row in self.report(folder, command="ranks")["collectives"]:
                self.assertEqual((row["skew_is_proven"], row["last_is_proven"]), (proven, proven))
                self.assertEqual({one["start_is_proven"] for one in row["ranks"]}, {None, proven})
            rows = self.report(folder, command="ranks")["ranks"]
            lasts = [(row["times_last"], row["times_proven_last"]) for row in rows]
            self.assertEqual(lasts, [(4, 4 * proven)] * 2)
            for form in ("text", "markdown", "html"):
                text = self.text(folder, "--format", form, command="ranks")
                self.assertEqual("A skew that is not proven" in text, not proven)
                self.assertEqual("1?" in text, not proven, form)
            text = self.text(folder, "--format", "csv", "--table", "collectives", command="ranks")
            marks = {row["last_is_proven"] for row in csv.DictReader(io.StringIO(text))}
            self.assertEqual(marks, {str(proven).lower()})
            self.run_tracer("merge", folder, "-o", "merged.json")
            events = json.loads((self.folder / "merged.json").read_text())["traceEvents"]
            marks = {
                "not proven" in one["name"] for one in events if one.get("cat") == "cross_rank"
            }
            self.assertEqual(marks, {not proven})
