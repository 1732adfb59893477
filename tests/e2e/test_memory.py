"""tracer memory, and memory in diff, merge and report."""

import gzip
import json

from allocator import OLDER, memory_event, simulate
from kit import (
    ROOT,
    SHARED,
    TracerTest,
    annotation,
    call,
    codes,
    frame,
    kineto_text,
    needs_real_traces,
    op,
    small_trace,
)

MIB = 2**20


def holders(rows, device=0):
    return {row["name"]: row["bytes"] for row in rows if row["device"] == device}


def one_block(size, older=100):
    events = call("aten::mm", 1, 50, dims=[[8, 4]], types=["float"])
    return events + [memory_event(1005, size, 64, older + size, 1000)]


def steps_that_leave(sizes):
    events, level = [], 0
    for step, size in enumerate(sizes):
        ts, level = 1000 * (step + 1), level + size
        events += [annotation(f"ProfilerStep#{step}", ts, 900), op("aten::cat", ts + 1, 9)]
        events.append(memory_event(ts + 2, size, 64 + step, 100 * MIB + level, 900 * MIB))
    return events


class MemoryTest(TracerTest):
    def memory(self, trace, *words, **options):
        return self.report(trace, *words, command="memory", **options)


class Simulation(MemoryTest):
    def test_agrees_at_every_peak(self):
        for seed in range(25):
            events, heaps = simulate(seed)
            whole, step = self.memory(events), seed % 4
            one = self.memory(events, "--step", step)
            self.assertEqual(whole["warnings"], [])
            for heap in heaps:
                device = None if heap.device < 0 else heap.device
                prefix = "host_" if heap.device < 0 else ""
                table = whole["host" if prefix else "devices"]
                row = next(row for row in table if row["device"] == device)
                self.assertEqual(row["peak_allocated_bytes"], heap.peak()[0], seed)
                self.assertEqual(row["peak_reserved_bytes"], None if prefix else heap.top - 4096)
                self.assertEqual(holders(whole[prefix + "at_peak"], device), heap.peak()[1], seed)
                self.assertEqual(holders(one[prefix + "at_peak"], device), heap.peaks[step][1])
                rows = [row for row in whole[prefix + "steps"] if row["device"] == device]
                expected = {step: peak for step, (peak, _) in heap.peaks.items()}
                self.assertEqual({row["step"]: row["peak_bytes"] for row in rows}, expected)


class Peaks(MemoryTest):
    def test_the_peak_says_when_it_came_and_what_the_cache_was(self):
        text = kineto_text(one_block(50) + [annotation("ProfilerStep#3", 990, 100)])
        text = text.replace(b'"Test GPU"', b'"Test GPU", "totalGlobalMem": 4000')
        (row,) = self.memory(text)["devices"]
        keys = "peak_allocated_bytes cache_bytes size_bytes reserved_percent peak_us peak_step"
        self.assertEqual([row[key] for key in keys.split()], [150, 850, 4000, 25, 15, 3])
        self.assertEqual(row["peak_op"], "aten::mm")

    def test_a_peak_before_the_first_event_has_no_op(self):
        report = self.memory([op("aten::mm", 10, 9), memory_event(12, -40, 64, 60, 100)])
        self.assertEqual(holders(report["at_peak"]), {OLDER: 100})
        self.assertIsNone(report["devices"][0]["peak_op"])

    def test_changes_without_events_have_a_row(self):
        events = [op("aten::mm", 10, 9), memory_event(12, 40, 64, 40, 900)]
        report = self.memory(events + [memory_event(14, 100, 128, 100, 900)])
        rows = {"aten::mm": 140, "(changes without an event)": -40}
        self.assertEqual(holders(report["at_peak"]), rows)
        self.assertEqual(codes(report), {"memory_events_missing": 1})
        reused = self.memory(events + [memory_event(14, 100, 64, 100, 900)])
        self.assertEqual(holders(reused["at_peak"]), {"aten::mm": 100})

    def test_events_without_totals_give_a_lower_bound(self):
        events = [op("a", 10, 9), op("b", 20, 9)]
        for ts, size in (5, -30), (12, 8), (22, 8), (23, -8), (24, 50):
            events.append(memory_event(ts, size, None, None, None))
            del events[-1]["cat"]
        report = self.memory(events)
        self.assertEqual(holders(report["at_peak"]), {"b": 50, "a": 8})
        self.assertTrue(report["devices"][0]["lower_bound"])
        self.assertIn("at least 58 B", self.text(events, command="memory"))

    def test_each_grouping(self):
        events = one_block(50) + [frame("nn.Module: Linear_0", 990, 50)]
        events += [frame("model.py(7): forward", 995, 40), op("autograd::engine::x", 3000, 9)]
        for by, name in (
            ("module", "Linear_0"),
            ("line", "model.py(7): forward"),
            ("phase", "forward"),
            ("shape", "aten::mm"),
        ):
            rows = self.memory(events, "--by", by)["at_peak"]
            self.assertEqual(holders(rows), {OLDER: 100, name: 50})
            self.assertEqual(rows[1]["input_dims"], [[8, 4]] if by == "shape" else None)
        self.assertIn("with_stack", self.text(one_block(5), "--by", "line", command="memory"))

    def test_sorted_keys_and_other_instants_change_nothing(self):
        events = one_block(50) + [{"ph": "i", "name": "Record Window End", "ts": 1006, "s": "g"}]
        text = json.dumps({"traceEvents": events}, sort_keys=True).encode()
        self.assertEqual(holders(self.memory(text)["at_peak"]), {OLDER: 100, "aten::mm": 50})

    def test_an_event_without_its_size_is_a_loss(self):
        for size in None, 2**62:
            events = one_block(50) + [memory_event(1006, size, 1, 1, 1)]
            self.assertEqual(self.memory(events, code=4)["status"], "partial")
            self.assertEqual(self.report(events)["status"], "success")

    def test_without_events_it_says_how_to_record_them(self):
        report = self.memory(small_trace())
        self.assertEqual(report["status"], "skipped")
        self.assertIn("profile_memory=True", report["reason"])

    def test_ranks_stay_apart(self):
        for rank in 0, 1:
            info = b'"distributedInfo": {"rank": %d},' % rank
            self.save(kineto_text(one_block(50 + rank), before=info), f"job/{rank}.json")
        self.run_tracer("merge", "job", "-o", "merged.json")
        for path in "job", "merged.json":
            rows = self.memory(self.folder / path)["devices"]
            peaks = [(row["rank"], row["peak_allocated_bytes"]) for row in rows]
            self.assertEqual(peaks, [(0, 150), (1, 151)])


class Findings(MemoryTest):
    def test_a_refusal_names_its_size_and_op(self):
        for size, advice in (900, "smaller"), (800, "expandable_segments"):
            refusal = memory_event(2005, size, None, 150, 1000, name="[OutOfMemory]")
            report = self.memory(one_block(50) + [op("aten::_softmax", 2000, 9), refusal])
            (finding,) = report["findings"]
            self.assertEqual((finding["bytes"], finding["op"]), (size, "aten::_softmax"))
            self.assertIn(advice, finding["advice"])
            self.assertEqual(report["devices"][0]["peak_allocated_bytes"], 150)
            self.assertEqual(report["warnings"], [])

    def test_steady_growth(self):
        report = self.memory(steps_that_leave([50 * MIB] + [2 * MIB] * 3))
        (finding,) = report["findings"]
        self.assertEqual([finding[k] for k in ("code", "bytes")], ["steady_growth", 2 * MIB])
        self.assertEqual(finding["op"], "aten::cat")
        self.assertEqual([row["left_bytes"] for row in report["steps"]][:2], [50 * MIB, 2 * MIB])

    def test_what_is_not_steady_growth(self):
        for sizes in (
            [MIB] * 3,
            [50 * MIB, 9 * MIB, MIB, -512, 512],
            [MIB] * 6 + [-5 * MIB],
            [512] * 9,
        ):
            self.assertEqual(self.memory(steps_that_leave(sizes))["findings"], [], sizes)

    def test_a_real_run_that_keeps_a_softmax_of_128_by_64_floats(self):
        (finding,) = self.memory(ROOT / "examples/memory/leak.json.gz")["findings"]
        self.assertEqual((finding["bytes"], finding["op"]), (128 * 64 * 4, "aten::_softmax"))


class OtherCommands(MemoryTest):
    def gate(self, base, new, limit, code):
        words = ["diff", base, new, "--metric", "memory", "--fail-over", limit, "--json", "-"]
        return json.loads(self.run_tracer(*words, code=code).stdout)

    def test_diff_gates_on_the_peak_of_traces_folders_and_saved_reports(self):
        self.save(one_block(100), "base/a.json")
        self.save(one_block(20), "base/b.json")
        new = self.save(one_block(120), "new.json")
        self.run_tracer("memory", "base/a.json", "-o", "saved.json")
        self.run_tracer("report", "base/a.json", "-o", "out")
        for base in "base/a.json", "base", "saved.json", "out/a/report.json":
            self.assertEqual(self.gate(base, new, 10, 0)["memory"]["change_bytes"], 20)
            self.assertEqual(self.gate(base, new, 9.9, 5)["gate"]["percent"], 10)
        self.assertIn("another command", self.error(self.folder / "saved.json"))

    def test_the_gate_fails_without_a_peak(self):
        report = self.gate(self.save(small_trace()), self.save(one_block(1), "new.json"), 5, 5)
        self.assertIn("profile_memory=True", report["gate"]["message"])

    def test_merge_draws_counters_once(self):
        events = one_block(50) + [memory_event(1007, 8, 1, 8, 0, device=-1)]
        self.run_tracer("merge", self.save(events), "-o", "once.json")
        self.run_tracer("merge", "once.json", "-o", "twice.json")
        for name in "once.json", "twice.json":
            merged = json.loads((self.folder / name).read_text())["traceEvents"]
            self.assertEqual(
                [(e["name"], e["ts"], e["args"]) for e in merged if e["ph"] == "C"],
                [
                    ("GPU 0 memory", 5, {"allocated": 150, "reserved": 1000}),
                    ("Host memory", 7, {"allocated": 8}),
                ],
            )

    def test_report_has_memory_where_the_trace_does(self):
        self.save(one_block(50), "job/with.json")
        self.save(small_trace(), "job/without.json")
        self.run_tracer("report", "job", "-o", "out")
        saved = [(self.folder / f"out/{name}/report.json") for name in ("with", "without")]
        first, second = (json.loads(path.read_text())["memory"] for path in saved)
        self.assertEqual((holders(first["at_peak"]), second), ({OLDER: 100, "aten::mm": 50}, None))
        self.assertTrue((self.folder / "out/with/memory_at_peak.csv").is_file())


@needs_real_traces
class RealTraces(MemoryTest):
    def test_peaks_are_the_allocators_own_and_every_grouping_adds_up(self):
        for name in "h100_qwen", "h100_bert", "mi300_bert", "mi300_vit":
            path = SHARED / f"traces/kineto/{name}.json.gz"
            events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
            totals = [e["args"] for e in events if e["name"] == "[memory]"]
            peak = max(args["Total Allocated"] for args in totals if args["Device Type"])
            for by in "op", "module", "phase", "shape", "line":
                report = self.memory(path, "--by", by)
                self.assertEqual(report["devices"][0]["peak_allocated_bytes"], peak)
                self.assertEqual(sum(row["bytes"] for row in report["at_peak"]), peak)
                self.assertEqual((report["findings"], report["warnings"]), ([], []))
