"""tracer merge: nothing is lost, nothing collides, and Perfetto's rules hold."""

import gzip
import json
from collections import Counter
from decimal import Decimal

from jobs import Job
from kit import EXAMPLE, SHARED, TracerTest, codes, kernel, kineto_text, needs_real_traces
from kit import op, small_trace
from perfetto import Merged

REWRITTEN = {"pid", "tid", "ts", "dur", "id", "bind_id"}


def contents(events):
    return Counter(
        json.dumps(
            {k: v for k, v in event.items() if k not in REWRITTEN}, sort_keys=True, default=float
        )
        for event in events
        if event["ph"] != "M" and event.get("cat") not in ("cross_rank", "memory_counter")
    )


def flow(phase, ts, pid, tid, **more):
    return {
        "ph": phase,
        "id": 1,
        "cat": "ac2g",
        "name": "ac2g",
        "pid": pid,
        "tid": tid,
        "ts": ts,
    } | more


class MergeTest(TracerTest):
    def merged(self, trace, *words, name="merged.json", **options):
        self.summary = self.report(trace, "-o", name, *words, command="merge", **options)
        return Merged(self, self.folder / name)

    def assert_keeps_all(self, path):
        files, expected = sorted(path.iterdir()) if path.is_dir() else [path], Counter()
        for file in files:
            data = file.read_bytes()
            text = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
            expected += contents(json.loads(text, parse_float=Decimal)["traceEvents"])
        self.assertEqual(contents(self.merged(path).events), expected)

    def test_unitrace_timelines_are_drawn_with_the_kind_of_each_command(self):
        names = {
            "gemm[SIMD16 {4; 2; 1} {32; 1; 1}]": "kernel",
            "zeCommandListAppendMemoryCopy(M2D)[4096]": "gpu_memcpy",
            "zeCommandListAppendMemoryFill(D)[64]": "gpu_memset",
        }
        for rank in range(2):
            lines = [
                f'Thread 1 Device 0x1 : "{name}" [ns] {n}000 (append) {n}100 (submit) '
                f"{n}200 (start) {n}900 (end)\n"
                for n, name in enumerate(list(names) * (rank + 2), 1)
            ]
            self.save("".join(lines).encode(), f"job/rank{rank}.txt")
        slices = self.merged(self.folder / "job").slices()
        self.assertEqual(
            Counter((e["name"], e["cat"]) for e in slices),
            dict.fromkeys(names.items(), 5) | {("append", "cuda_runtime"): 15},
        )
        sizes = [(e["args"]["grid"], e["args"]["block"]) for e in slices if e["cat"] == "kernel"]
        self.assertEqual(sizes, [([8], [32])] * 5)

    def test_ranks_are_named_aligned_and_joined_by_arrows(self):
        job = Job(12, steps=4, slow=10)
        for rank in range(12):
            job.shift(rank, 1_000_000 * rank)
        merged = self.merged(job.save(self), name="merged.json.gz")
        self.assertEqual(
            {merged.process(e) for e in merged.slices("gemm")},
            {f"rank{n} / GPU 0" for n in range(12)},
        )
        self.assertEqual(len({e["ts"] + e["dur"] for e in merged.slices("AllReduce")}), 4)
        self.assertEqual(merged.clocks[3]["offset_us"], -3_000_000)
        self.assertEqual(
            Counter(
                (merged.rank(s), merged.rank(f), s["args"]["inferred"]) for s, f in merged.flows
            ),
            {(10, rank, True): 4 for rank in range(12) if rank != 10},
        )
        self.assert_keeps_all(self.folder / "job")

    def test_flows_of_different_ranks_stay_apart(self):
        job = Job(2, steps=3)
        for events in job.events:
            events += [flow("s", events[2]["ts"], 90, 90), flow("f", events[3]["ts"], 0, 7, bp="e")]
        merged = self.merged(job.save(self))
        self.assertEqual(len({s["id"] for s, _ in merged.flows}), 2)

    def test_what_perfetto_would_drop_or_refuse(self):
        events = [
            kernel(1, 10, 10, stream=0),
            kernel(2, 15, 10, stream=0),
            kernel(3, 16, 20, stream=0),
        ]
        events += [
            op("smile \U0001f600", 0, 5, pid="Spans", tid="main"),
            op("a", 1, 2, pid=-1, tid=2**40),
        ]
        events += [{"ph": "i", "name": "mark", "s": "g", "pid": "", "tid": "", "ts": 7}]
        self.assert_keeps_all(self.save(events))
        merged = self.merged(events)
        self.assertEqual(
            sorted((e["ts"], e["dur"]) for e in merged.slices("k")), [(10, 10), (15, 10), (16, 20)]
        )

    def test_times_at_the_epoch_keep_their_nanoseconds(self):
        text = kineto_text([kernel(1, 1111, 2.001), kernel(2, 2222, 1)])
        text = text.replace(b"1111", b"1700000000000000.001").replace(
            b"2222", b"1700000000000005.003"
        )
        found = [(str(e["ts"]), str(e["dur"])) for e in self.merged(text).slices()]
        self.assertEqual(found, [("0", "2.001"), ("5.002", "1")])

    def test_damage_comes_out_as_valid_json(self):
        clean = kineto_text(small_trace())
        merged = self.merged(
            clean.replace(b"gemm", b'ge"m\\q\xff').replace(b'"stream": 7', b'"stream": 7, "x": nan')
        )
        self.assertEqual((len(merged.events), len(merged.slices('ge"m\\q\ufffd'))), (8, 1))
        self.assertEqual(len(self.merged(clean[: clean.rindex(b"relu")], code=4).events), 7)

    def test_cutting_down(self):
        path = Job(4, slow=2).save(self)
        merged = self.merged(path, "--step", "3", "--ranks", "0,2")
        found = Counter((merged.rank(e), e["cat"]) for e in merged.slices())
        kinds = {"user_annotation": 1, "cpu_op": 2, "cuda_runtime": 2, "kernel": 2}
        self.assertEqual(found, {(rank, cat): n for rank in (0, 2) for cat, n in kinds.items()})
        self.assertEqual(len(merged.flows), 1)
        starts = [event["ts"] for event in self.merged(path).slices()]
        kept = [event["ts"] for event in self.merged(path, "--window", "2ms:5ms").slices()]
        self.assertEqual(kept, [start for start in starts if 2000 <= start < 5000])
        self.assertEqual(len(self.merged(small_trace(), "--no-stacks").events), 7)

    def test_unknown_ranks_are_numbered(self):
        self.save(small_trace(), "job/b.json")
        merged = self.merged(self.save(small_trace(), "job/a.json").parent)
        self.assertEqual((list(merged.clocks), codes(self.summary)["ranks_numbered"]), ([0, 1], 2))

    def test_threads_change_no_byte(self):
        self.save(small_trace() * 6000, "big.json")
        for threads in (1, 4):
            self.run_tracer("merge", "big.json", "--threads", threads, "-o", f"{threads}.json")
        self.assertEqual(
            (self.folder / "1.json").read_bytes(), (self.folder / "4.json").read_bytes()
        )

    def test_outputs_are_safe(self):
        path = self.save(small_trace())
        self.assertIn("overwrite", self.error(path, "-o", path, command="merge", code=2))
        self.assertIn("-o FILE", self.error(path, command="merge", code=2))
        self.assertIn("No space", self.error(EXAMPLE, "-o", "/dev/full", command="merge"))
        folder = Job(2, slow=0).save(self)
        for _ in range(2):
            self.assertEqual(len(self.merged(folder, name="job/merged.json").clocks), 2)

    def test_the_example(self):
        self.assert_keeps_all(EXAMPLE)

    @needs_real_traces
    def test_real_traces(self):
        small = [
            p for p in (SHARED / "traces/kineto").glob("*.json.gz") if p.stat().st_size < 400_000
        ]
        for path in [*(SHARED / "traces/ranks").iterdir(), *small]:
            with self.subTest(path=path.name):
                self.assert_keeps_all(path)
