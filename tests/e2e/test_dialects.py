"""Other writers and eras. These traces are synthetic, and follow the writers' sources."""

import gzip
import json

from kit import SMALL_TIMES, TracerTest, codes, kernel, launch, op, small_trace, span, times


def flow(phase, number, event, cat="ac2g"):
    return {
        "ph": phase,
        "id": number,
        "cat": cat,
        "name": cat,
        **{key: event[key] for key in ("pid", "tid", "ts")},
    }


def label(kind, name, pid, tid=0):
    return {"ph": "M", "name": f"{kind}_name", "pid": pid, "tid": tid, "args": {"name": name}}


def untyped(name, pid, tid, ts, dur, args=None):
    return {
        "ph": "X",
        "name": name,
        "pid": pid,
        "tid": tid,
        "ts": ts,
        "dur": dur,
        "args": args or {},
    }


def with_flows_only():
    events = small_trace()
    for event in list(events):
        number = event["args"].pop("correlation", None)
        if number:
            event["args"]["External id"] = number
            events.append(flow("f" if event["cat"] == "kernel" else "s", number, event))
    events[0]["args"]["External id"] = 1  # an unrelated op, as old ids hit them
    return events


def as_halves():
    events = []
    for event in small_trace():
        begin = {key: value for key, value in event.items() if key != "dur"} | {"ph": "B"}
        end = {
            "ph": "E",
            "pid": event["pid"],
            "tid": event["tid"],
            "ts": event["ts"] + event["dur"],
        }
        if event["cat"] == "kernel":
            end["args"] = begin.pop("args")
        events += [begin, end]
    return events


JAX = [
    untyped(
        "gemm_fusion",
        1,
        17,
        5,
        20,
        {"hlo_op": "dot.3", "name": "jit(f)/dot", "correlation_id": "4"},
    ),
    untyped("loop_fusion", 1, 17, 30, 2.5e0, {"hlo_op": "fusion.1"}),
    untyped("MemcpyH2D", 1, 18, 3, 1, {"correlation_id": "3"}),
    untyped("dot.3", 1, 99, 5, 20, {"hlo_op": "dot.3"}),
    untyped("cuMemcpyHtoDAsync", 701, 5, 1, 1, {"correlation_id": "3"}),
    untyped("cpu_fusion", 701, 5, 40, 9, {"hlo_op": "fusion.9"}),
    label("process", "/device:GPU:2", 1),
    label("process", "/host:CPU", 701),
    label("thread", "Stream #17(Kernel)", 1, 17),
    label("thread", "Stream #18(MemcpyH2D)", 1, 18),
    label("thread", "XLA Ops", 1, 99),
    {},
]

NPU_OP = op("aclnnMatmul", "1712195495505583.100", 20)
NPU_TASK = untyped("MatMulV2", 800, 2, "1712195495505700.250", 12.5, {"Task Type": "AI_CORE"})
NPU = [
    op("aten::matmul", "1712195495505580.000", 30),
    NPU_OP,
    NPU_TASK,
    span("dequeue", "Dequeue@aclnnMatmul", "1712195495505650.0", 5, {"correlation_id": 1}, tid=91),
    untyped("EVENT_WAIT", 800, 2, "1712195495505800.0", 900, {"Task Type": "EVENT_WAIT"}),
    untyped("Memcpy", 900, 1, "1712195495505800.0", 900, {"task type": "Memcpy"}),
    flow("s", 1712195495505700250, NPU_OP, "async_npu"),
    flow("f", 1712195495505700250, NPU_TASK, "async_npu"),
    flow("f", "98765432109876543210987", NPU_TASK, "HostToDevice"),
]

SAMPLES = [with_flows_only(), as_halves(), JAX, NPU]


class Dialects(TracerTest):
    def test_kineto_of_2021(self):
        report = self.report(
            [
                span(
                    "Operator", "aten::mm", 10, 20, {"Input dims": [[2]], "External id": 1}, tid="5"
                ),
                span(
                    "Runtime",
                    "cudaLaunchKernel",
                    12,
                    2,
                    {"correlation": 9, "external id": 1},
                    tid=5,
                ),
                span("Kernel", "gemm", 15, 4, {"correlation": 9}, pid=0, tid="stream 7"),
                span("Memset", "Memset", 25, 1, {"external id": 1}, pid=0, tid="stream 7"),
            ]
        )
        self.assertEqual(times(report), {"aten::mm": 5})
        self.assertEqual(report["ops"][0]["variants"][0]["input_dims"], [[2]])

    def test_xpu_prefers_the_runtime_call(self):
        events = [
            op("aten::mm", 10, 20),
            launch(4, 12, "urEnqueueKernelLaunch", "xpu_runtime"),
            launch(4, 13, "zeCommandListAppendLaunchKernel", "xpu_driver", tid=91),
            span("kernel", "gemm", 20, 3, {"correlation": 4, "context": "0x1"}, pid=0, tid=64),
        ]
        self.assertEqual(times(self.report(events)), {"aten::mm": 3})

    def test_mtia_waits_are_not_work(self):
        events = [op("aten::mm", 10, 20), launch(4, 12, "runFunction", "mtia_runtime")]
        events += [
            kernel(4, 20 + 5 * n, 3, name, "mtia_ccp_events")
            for n, name in enumerate(("pe_exe", "dma_request", "event_wait", "event_record"))
        ]
        kernels = self.report(events)["ops"][0]["kernels"]
        self.assertEqual(
            {k["name"]: k["kind"] for k in kernels}, {"pe_exe": "kernel", "dma_request": "memcpy"}
        )

    def test_numbers_and_ids_as_strings(self):
        events = small_trace()
        for event in events:
            event.update({key: f"{event[key]:e}" for key in ("ts", "dur")})
            if event["cat"] != "cpu_op":
                event.update(pid=str(event["pid"]), tid=str(event["tid"]))
            if "correlation" in event["args"]:
                event["args"]["correlation"] = f"id-{event['args']['correlation']}"
        self.assertEqual(times(self.report(events)), SMALL_TIMES)

    def test_flows_link_where_there_is_no_correlation(self):
        for events in (with_flows_only(), with_flows_only()[::-1]):
            report = self.report(events)
            self.assertEqual((times(report), report["warnings"]), (SMALL_TIMES, []))

    def test_external_id_links_where_there_are_no_flows_either(self):
        events = [event for event in with_flows_only() if event["ph"] == "X"]
        self.assertEqual(times(self.report(events)), SMALL_TIMES)

    def test_begin_and_end_pairs(self):
        self.assertEqual(times(self.report(as_halves())), SMALL_TIMES)
        report = self.report(as_halves()[:-1], code=4)
        self.assertEqual((times(report), codes(report)["unpaired_event"]), ({"aten::mm": 100}, 1))

    def test_halves_that_cross_or_touch(self):
        def halves(*events):
            return [
                event
                | {"ph": phase, "ts": event["ts"] + event["dur"] * (phase == "E"), "dur": None}
                for event in events
                for phase in "BE"
            ]

        crossing = halves(span("python_function", "f", 90, 15), op("mm", 100, 30))
        touching = halves(kernel(1, 205, 25), kernel(1, 200, 5), kernel(1, 230, 0))
        (row,) = self.report(crossing + touching + [launch(1, 110)])["ops"]
        self.assertEqual((row["name"], row["launches"], row["kernels"][0]["max_us"]), ("mm", 3, 25))

    def test_jax(self):
        report = self.report(json.dumps({"traceEvents": JAX}).encode())
        self.assertEqual(times(report), {"dot.3": 20, "fusion.1": 2.5, "outside_op": 1})
        self.assertEqual((report["sources"][0]["format"], report["warnings"]), ("jax", []))
        self.assertIn("GPU 2", self.text(JAX))

    def test_torch_npu(self):
        report = self.report(json.dumps(NPU).encode()[:-1])
        self.assertEqual(
            (report["sources"][0]["format"], times(report)), ("torch_npu", {"aclnnMatmul": 12.5})
        )

    def test_an_unknown_kind_is_skipped_with_its_categories(self):
        events = [span("v8", "gc", 1, 1), span("blink", "a", 1, 1), span("blink", "b", 3, 1)]
        report = self.report(json.dumps(events).encode())
        self.assertEqual((report["status"], report["sources"][0]["format"]), ("skipped", "chrome"))
        self.assertIn("blink (2), v8 (1)", report["reason"])


class OtherWriters(TracerTest):
    def test_protons_lines_are_one_trace_on_any_number_of_threads(self):
        lines = []
        for stream in range(3):
            event = {"args": {"call_stack": ["ROOT", "a", f"s{stream}", "k"]}, "cat": "kernel"}
            events = [
                event | {"dur": 2, "name": "k", "ph": "X", "tid": stream, "ts": 5 * i}
                for i in range(9000)
            ]
            line = {"displayTimeUnit": "us", "traceEvents": events}
            lines.append(json.dumps(line, separators=(",", ":")).encode())
        for data in b"\n".join(lines), gzip.compress(b"\n".join(lines)):
            for threads in 1, 4:
                report = json.loads(self.text(data, "--json", "-", "--threads", threads))
                self.assertEqual(times(report), {"s0": 18000, "s1": 18000, "s2": 18000})

    def test_the_legacy_profilers_nested_ops_count_once(self):
        events = [untyped("conv2d", "CPU functions", 1, 0, 9)]
        events += [untyped("cudnn", "CUDA functions", 0, 12, 30)]
        events += [untyped("conv2d", "CUDA functions", 0, 10, 35)]
        self.assertEqual(times(self.report(events)), {"conv2d": 5, "cudnn": 30})

    def test_a_kernel_of_onnx_runtime_has_the_shapes_of_its_nodes_latest_call(self):
        events = []
        for ts, batch in (100, 1), (200, 8):
            args = {"op_name": "Conv", "input_type_shape": [{"float": [batch, 3]}, {"int64": [2]}]}
            events += [span("Node", "/a/Conv_kernel_time", ts, 9, args)]
            args = {"op_name": "Conv", "parent_name": "/a/Conv_kernel_time"}
            events += [span("Kernel", "k", ts + 20, batch, args, -1, -1)]
        self.assertEqual(
            [
                (v["input_dims"], v["input_type"], v["time_us"])
                for v in self.report(events)["ops"][0]["variants"]
            ],
            [([[8, 3], [2]], ["float", "int64"], 8), ([[1, 3], [2]], ["float", "int64"], 1)],
        )

    def test_rocprof_v1_has_exact_durations_copies_and_no_barriers(self):
        events = [
            label("process", name, pid) for pid, name in enumerate(["COPY", "GPU3", "GPU Barriers"])
        ]
        events += [untyped("async_copy", 0, 0, "5", "2", {"DurationNs": "2700"})]
        events += [untyped("k.kd", 1, 1, "9", "4", {"DurationNs": "4001"})]
        events += [untyped("<barrier packet>", 2, 1, "9", "50", {"DurationNs": "50000"})]
        self.assertEqual(times(self.report(events)), {"async_copy": 2.7, "k": 4.001})
