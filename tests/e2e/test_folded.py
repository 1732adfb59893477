"""--format folded."""

import re

from kit import (
    EXAMPLE,
    SHARED,
    TracerTest,
    annotation,
    call,
    frame,
    kernel,
    nanoseconds,
    needs_real_traces,
    op,
    small_trace,
)


class FoldedTest(TracerTest):
    def stacks(self, trace, *words, **options):
        lines = self.text(trace, "--format", "folded", *words, **options).split("\n")[:-1]
        return {stack: int(time) for stack, time in (line.rsplit(" ", 1) for line in lines)}

    def assert_adds_up(self, trace, *words):
        total = nanoseconds(self.report(trace, *words)["total"]["time_us"])
        self.assertEqual(sum(self.stacks(trace, *words).values()), total, (trace, words))

    def assert_host_adds_up(self, trace, *words):
        total = nanoseconds(self.report(trace, *words, command="host")["host"]["self_us"])
        self.assertEqual(sum(self.stacks(trace, *words, command="host").values()), total)


class Stacks(FoldedTest):
    def test_op_chains_and_a_root_for_unattributed_work(self):
        self.assertEqual(
            self.stacks(small_trace() + [kernel(9, 9000, 2, "stray")]),
            {
                "aten::linear;aten::mm;gemm": 100000,
                "aten::relu;relu": 7500,
                "(unattributed);no_launch;stray": 2000,
            },
        )

    def test_python_frames_stand_among_the_ops(self):
        events = small_trace() + [frame("hook.py(2): inner", 950, 100)]
        stack = "model.py(7): forward;aten::linear;hook.py(2): inner;aten::mm;gemm"
        self.assertEqual(self.stacks(events, "--stacks")[stack], 100000)

    def test_modules_are_the_roots(self):
        events = small_trace() + [frame("nn.Module: Net_0", 800, 900)]
        events += [frame("nn.Module: Linear_0", 850, 400)]
        self.assertEqual(
            self.stacks(events, "--by", "module"),
            {
                "Net_0;Linear_0;aten::linear;aten::mm;gemm": 100000,
                "(no module);aten::relu;relu": 7500,
            },
        )

    def test_op_keeps_the_work_under_it(self):
        stacks = self.stacks(small_trace(), "--op", "linear")
        self.assertEqual(stacks, {"aten::linear;aten::mm;gemm": 100000})

    def test_a_name_stays_one_frame(self):
        (stack,) = self.stacks(call("a;b\nc", 1, 5, "graph 12"))
        self.assertRegex(stack, r"^a:b\S+c;graph_12$")

    def test_every_view_adds_up(self):
        for words in ["--step", 1], ["--capture", EXAMPLE.with_name("moe_model_capture.json.gz")]:
            self.assert_adds_up(EXAMPLE, *words)
        for by in "op root kernel category annotation module step phase".split():
            self.assert_adds_up(EXAMPLE, "--by", by, "--stacks")
        self.assert_adds_up(EXAMPLE, self.save(small_trace()))

    def test_a_runaway_recursion_keeps_its_time(self):
        events = [op(f"f{n}", 100 + n / 10, 9000 - n / 5) for n in range(3000)] + call("a", 1, 5)
        ((stack, time),) = self.stacks(events).items()
        self.assertEqual((stack.count(";"), stack[-2:], time), (500, ";k", 5000))

    def test_host_has_self_times(self):
        events = small_trace() + [annotation("ProfilerStep#3", 800, 2200)]
        stacks = self.stacks(events, command="host")
        self.assertEqual(stacks["thread 90;ProfilerStep"], 1970000)
        self.assertEqual(stacks["thread 90;ProfilerStep;aten::linear;aten::mm"], 29000)
        with_python = self.stacks(events, "--stacks", command="host")
        self.assertEqual(with_python["thread 90;model.py(7): forward"], 1770000)
        self.assert_host_adds_up(EXAMPLE)
        self.assert_host_adds_up(EXAMPLE, "--step", 1)

    def test_other_commands_refuse_it(self):
        error = self.error(EXAMPLE, "-o", "x.folded", command="triage", code=2)
        self.assertIn("only analyze and host", error)


@needs_real_traces
class RealTraces(FoldedTest):
    def test_lines_add_up_and_flamegraph_reads_one_count(self):
        for name in "h100_qwen", "mi300_resnet_training", "resnet_2021", "b200_vllm_eager":
            path = SHARED / f"traces/kineto/{name}.json.gz"
            self.assert_adds_up(path, "--stacks")
            self.assert_host_adds_up(path)
            for stack in self.stacks(path, "--stacks"):
                self.assertIsNone(re.search(r"\s\d+(\.\d*)?$", stack))
