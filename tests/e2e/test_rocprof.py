"""The records follow rocprofiler-sdk's serializers, and are synthetic."""

import gzip
import json

from kit import SHARED, TracerTest, codes, needs_real_traces, times


def record(correlation, start, end, thread=9, kind=0, operation=0, **more):
    return {
        "kind": kind,
        "operation": operation,
        "thread_id": thread,
        "correlation_id": {"internal": correlation, "external": 0},
        "start_timestamp": 1000 * start,
        "end_timestamp": 1000 * end,
        **more,
    }


def dispatch(correlation, start, end, kernel=1, **more):
    info = {"agent_id": {"handle": 77}, "queue_id": {"handle": 2}, "kernel_id": kernel}
    info |= {"workgroup_size": {"x": 64, "y": 1, "z": 1}, "grid_size": {"x": 650, "y": 2, "z": 1}}
    return record(correlation, start, end, dispatch_info=info, **more)


def process(messages=(), names=("gemm", "relu"), **records):
    gpu = {"id": {"handle": 77}, "type": 2, "gpu_index": 3, "product_name": "AMD Instinct MI300X"}
    return {
        "agents": [{"id": {"handle": 76}, "type": 1, "gpu_index": -1}, gpu],
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": ["hipLaunchKernel"]},
                {"kind": "MEMORY_COPY", "operations": ["NONE", "MEMORY_COPY_DEVICE_TO_HOST"]},
            ],
            "marker_api": [{"key": key, "value": value} for key, value in messages],
        },
        "kernel_symbols": [
            {"kernel_id": number, "kernel_name": "_Z.kd", "formatted_kernel_name": name}
            for number, name in enumerate(names, 1)
        ],
        "buffer_records": records,
    }


def results(*processes, **layout):
    return json.dumps({"rocprofiler-sdk-tool": processes}, **layout).encode()


PLAIN = process(kernel_dispatch=[dispatch(1, 10, 40), dispatch(2, 50, 55, 2), dispatch(3, 60, 70)])
MARKED = process(
    [(1, "forward"), (2, "attention")],
    marker_api=[record(1, 10, 100), record(2, 20, 30)],
    hip_api=[record(3, 22, 23), record(4, 40, 41), record(5, 110, 111)],
    kernel_dispatch=[dispatch(3, 200, 207), dispatch(4, 210, 215), dispatch(5, 220, 223, 2)],
)
CSV = """\
"Kind","Agent_Id","Queue_Id","Kernel_Name","Start_Timestamp","End_Timestamp","Grid_Size_X"
"KERNEL_DISPATCH","Agent 7",1,"add<float, 2>(int; ""x"")",8819330200067564,8819330200069065,64
"KERNEL_DISPATCH","Agent 7",1,"relu",8819330200070000,8819330200070500,64
"""
CSV_TIMES = {'add<float, 2>(int; "x")': 1.501, "relu": 0.5}


class Results(TracerTest):
    def test_ranks_by_kernel_in_any_layout(self):
        for layout in {}, {"indent": 1, "sort_keys": True}, {"separators": ",:"}:
            report = self.report(results(PLAIN, **layout))
            self.assertEqual((times(report), codes(report)), ({"gemm": 40, "relu": 5}, {}))
            self.assertEqual(report["sources"][0]["devices"], ["AMD Instinct MI300X"])

    def test_kernels_go_under_the_range_that_launched_them(self):
        report = self.report(results(MARKED))
        self.assertEqual(times(report), {"attention": 7, "forward": 5, "relu": 3})
        self.assertEqual((codes(report), report["ops"][0]["inferred"]), ({}, False))
        within = self.report(results(MARKED), "--annotation", "forward")
        self.assertEqual(within["total"]["time_us"], 12)

    def test_without_launches_a_range_is_inferred_unless_it_gave_its_id(self):
        work = [dispatch(1, 200, 207), dispatch(8, 50, 52), dispatch(9, 60, 61, thread=10)]
        messages, ranges = [(1, "a"), (2, "b")], [record(1, 10, 20), record(2, 40, 90)]
        report = self.report(results(process(messages, marker_api=ranges, kernel_dispatch=work)))
        rows = [(op["name"], op["time_us"], op["inferred"]) for op in report["ops"]]
        self.assertEqual(rows, [("a", 7, False), ("b", 2, True), ("gemm", 1, False)])
        self.assertEqual(codes(report), {"marker_by_time": 1})

    def test_the_ranges_of_emit_nvtx_are_ops_with_shapes(self):
        texts = [f"aten::mm, seq = {n}, op_id = {n}, sizes = [[2, 3], [3, 4]]" for n in (1, 2)]
        trace = process(
            enumerate(texts, 1),
            marker_api=[record(1, 10, 20), record(2, 30, 40)],
            hip_api=[record(3, 12, 13), record(4, 32, 33), record(5, 50, 51)],
            kernel_dispatch=[dispatch(3, 60, 67), dispatch(4, 70, 75), dispatch(5, 80, 83, 2)],
        )
        report = self.report(results(trace))
        self.assertEqual(times(report), {"aten::mm": 12, "outside_op": 3})
        (variant,) = report["ops"][0]["variants"]
        self.assertEqual((variant["input_dims"], variant["calls"]), ([[2, 3], [3, 4]], 2))

    def test_a_kernel_loses_the_suffix_of_its_descriptor(self):
        names = "gemm.kd", "relu [clone .kd]"
        trace = process(names=names, kernel_dispatch=[dispatch(1, 10, 40), dispatch(2, 50, 55, 2)])
        self.assertEqual(times(self.report(results(trace))), {"gemm": 30, "relu": 5})
        self.assertEqual(times(self.report(CSV.replace("relu", "relu.kd").encode())), CSV_TIMES)

    def test_each_process_has_its_own_ids(self):
        other = process(names=["other"], kernel_dispatch=[dispatch(3, 1, 3), dispatch(4, 4, 5, 6)])
        expected = {"attention": 7, "forward": 5, "relu": 3, "other": 2, "(kernel_id 6)": 1}
        self.assertEqual(times(self.report(results(MARKED, other))), expected)

    def test_copies_and_idle_time(self):
        agents = {"dst_agent_id": {"handle": 76}, "src_agent_id": {"handle": 77}}
        copy = record(2, 50, 52, kind=1, operation=1, bytes=8000, **agents)
        trace = results(process(kernel_dispatch=[dispatch(1, 10, 40)], memory_copy=[copy]))
        report = self.report(trace, command="triage")
        self.assertEqual(
            [(d["device"], d["exposed_memcpy_us"]) for d in report["devices"]], [(3, 2)]
        )
        self.assertEqual([(c["direction"], c["gb_per_s"]) for c in report["copies"]], [("DtoH", 4)])
        self.assertEqual(
            {r["cause"]: r["time_us"] for r in report["idle"] if r["time_us"]}, {"unknown": 10}
        )

    def test_a_grid_is_given_in_blocks(self):
        self.assertIn(
            "`[11, 2, 1]` | `[64, 1, 1]`",
            self.text(results(PLAIN), "--op", "gemm", command="ticket"),
        )

    def test_a_gate_on_ops_does_not_pass(self):
        self.assertFalse(
            self.report(results(PLAIN), "--min-attributed", "1", code=5)["gate"]["passed"]
        )

    def test_a_cut_keeps_the_whole_records(self):
        text = results(PLAIN)
        ends = [
            text.index(json.dumps(d).encode()) + len(json.dumps(d))
            for d in PLAIN["buffer_records"]["kernel_dispatch"]
        ]
        for size in range(text.index(b'"kernel_dispatch"'), len(text), 23):
            report = self.report(text[:size], code=4)
            self.assertEqual(report["total"]["launches"], sum(end <= size for end in ends))
        self.assertIn("cut short", self.error(text[:200]))
        self.assertIn("bad_gzip", codes(self.report(gzip.compress(text)[:-4], code=4)))

    def test_damage_costs_only_its_record(self):
        report = self.report(results(PLAIN).replace(b"relu", b"re\xfflu"))
        self.assertEqual((times(report)["re\ufffdlu"], codes(report)), (5, {"invalid_utf8": 1}))
        for bad, code in (
            (b"x", "broken_event"),
            (b"null", "unusable_record"),
            (b"1", "unusable_record"),
        ):
            report = self.report(results(PLAIN).replace(b"55000", bad), code=4)
            self.assertEqual((times(report), codes(report)), ({"gemm": 40}, {code: 1}))
        self.assertIn("--strict", self.error(results(PLAIN) + b"{}", "--strict"))

    def test_no_dispatches_is_a_skip(self):
        report = self.report(results(process(kernel_dispatch=[], hsa_api=[{}, {}])))
        self.assertEqual(report["status"], "skipped")
        self.assertIn("hsa_api (2)", report["reason"])


class KernelCsv(TracerTest):
    def test_as_written_and_as_saved_again(self):
        semicolons = CSV.replace('",', '";').replace(',"', ';"').replace("4,", "4;")
        semicolons = semicolons.replace("5,", "5;").replace("0,", "0;")
        for text in (
            CSV,
            "\ufeff" + CSV.replace("\n", "\r\n"),
            CSV.lower() + "\n,,\n",
            semicolons,
        ):
            report = self.report(text.encode())
            self.assertEqual((times(report), codes(report)), (CSV_TIMES, {}))
        self.assertEqual(
            self.report(CSV.encode("utf-16"), command="triage")["devices"][0]["device"], 7
        )

    def test_lost_rows_and_lost_digits_are_told(self):
        self.assertEqual(codes(self.report(CSV[:-8].encode(), code=4)), {"cut_short": 1})
        self.assertIn("header", self.error(CSV[:80].encode()))
        total = CSV + "Total,,,,1,9,\n"
        self.assertEqual(codes(self.report(total.encode(), code=4)), {"unusable_record": 1})
        rounded = "Kernel_Name,Start_Timestamp,End_Timestamp\nk,8.81933E+15,8.81933E+15\n"
        self.assertIn("spreadsheet", self.error(rounded.encode()))

    def test_counters_are_not_counted_as_dispatches(self):
        self.error(CSV.replace("Grid_Size_X", "Counter_Name").encode())


@needs_real_traces
class RealResults(TracerTest):
    def test_equals_plain_arithmetic(self):
        path = SHARED / "traces/rocprof/908_results.json.gz"
        whole = json.loads(gzip.decompress(path.read_bytes()))["rocprofiler-sdk-tool"][0]
        names = {s["kernel_id"]: s["formatted_kernel_name"] for s in whole["kernel_symbols"]}
        expected = {}
        for row in whole["buffer_records"]["kernel_dispatch"]:
            name = names[row["dispatch_info"]["kernel_id"]]
            expected[name] = expected.get(name, 0) + row["end_timestamp"] - row["start_timestamp"]
        report = self.report(path)
        self.assertEqual(report["total"], {"launches": 43915, "time_us": 4441741.378})
        self.assertEqual(times(report), {name: time / 1000 for name, time in expected.items()})
