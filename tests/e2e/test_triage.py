"""Expected values come from arithmetic or from TraceLens's tables, never from tracer's output."""

import csv
import json
from math import prod

from kit import (
    SHARED,
    TracerTest,
    annotation,
    call,
    kernel,
    kineto_text,
    launch,
    nanoseconds,
    needs_real_traces,
    op,
    span,
)

BF16, FP8, FP4 = "c10::BFloat16", "c10::Float8_e4m3fn", "c10::Float4_e2m1fn_x2"
MODEL_FIELDS = ["model", "flops", "bytes", "flops_per_byte", "tflops", "gb_per_s"]
ROOF_FIELDS = ["roofline_percent", "bound"]
H100 = {"name": "NVIDIA H100 80GB HBM3"}


def tensor(*dims, dtype=BF16, strides=None):
    return list(dims), dtype, strides or [prod(dims[i:]) for i in range(1, len(dims) + 1)], ""


def scalar(value):
    return [], "ScalarList" if isinstance(value, list) else "Scalar", [], str(value)


NONE = [], "", [], ""


def shaped(name, *arguments, dur=100, kernel_name="k", number=1):
    dims, types, strides, scalars = map(list, zip(*arguments))
    return call(
        name, number, dur, kernel_name, dims=dims, types=types, strides=strides, scalars=scalars
    )


def square_gemm(dur, dtype=BF16, **options):
    """2 GFLOP, and 6 MB in bfloat16."""
    matrix = tensor(1000, 1000, dtype=dtype)
    return shaped("aten::mm", matrix, matrix, dur=dur, **options)


def work(number, ts, dur, name="k", **options):
    """Launched just before it starts."""
    return [launch(number, ts - 1), kernel(number, ts, dur, name, **options)]


def periodic(busy, count=10):
    """A kernel of `busy` µs every 100 µs, from 1000."""
    return [event for i in range(count) for event in work(i + 1, 1000 + 100 * i, busy)]


def on_devices(events, *devices):
    properties = json.dumps([{"id": i, **device} for i, device in enumerate(devices)])
    return kineto_text(events).replace(b'[{"id": 0, "name": "Test GPU"}]', properties.encode())


def idle_causes(report):
    return {row["cause"]: row["time_us"] for row in report["idle"] if row["time_us"]}


class TriageTest(TracerTest):
    def triage(self, trace, *words):
        report = self.report(trace, *words, command="triage")
        for device in report["devices"]:
            idle = nanoseconds(device["idle_us"])
            busy = nanoseconds(device["busy_us"])
            parts = ["compute_us", "exposed_comm_us", "exposed_memcpy_us"]
            self.assertEqual(sum(nanoseconds(row["time_us"]) for row in device["idle"]), idle)
            self.assertEqual(sum(nanoseconds(device[part]) for part in parts), busy)
            self.assertEqual(busy + idle, nanoseconds(device["span_us"]))
        return report

    def variant(self, trace, *words):
        [row] = self.triage(trace, *words)["ops"]
        [variant] = row["variants"]
        return variant

    def assert_has(self, row, **expected):
        self.assertEqual({key: row[key] for key in expected}, expected)

    def assert_null(self, row, keys):
        self.assert_has(row, **dict.fromkeys(keys))


class Timeline(TriageTest):
    def test_overlapping_work_counts_once(self):
        events = [
            *work(1, 1000, 100),
            *work(2, 1050, 70, stream=8),
            *work(3, 1100, 60, "ncclDevKernel_AllReduce_Sum_bf16_RING_LL", stream=9),
            *work(4, 1150, 35, "Memcpy HtoD (Pinned -> Device)", cat="gpu_memcpy", stream=10),
            *work(5, 1200, 10, "Memset (Device)", cat="gpu_memset"),
        ]
        self.assert_has(
            self.triage(events)["devices"][0],
            span_us=210,
            idle_us=15,
            compute_us=130,
            exposed_comm_us=40,
            exposed_memcpy_us=25,
            comm_us=60,
            memcpy_us=35,
            comm_launches=1,
        )

    def test_devices_and_steps_have_their_own_rows(self):
        events = [
            annotation("ProfilerStep#3", 900, 500),
            annotation("ProfilerStep#4", 1900, 500),
            *work(1, 1000, 10),
            *work(2, 1005, 70, device=1),
            *work(3, 1050, 10),
            *work(4, 2000, 30),
        ]
        report = self.triage(events)
        self.assertEqual(
            [(row["device"], row["span_us"], row["busy_us"]) for row in report["devices"]],
            [(0, 1030, 50), (1, 70, 70)],
        )
        self.assertEqual(
            [(row["device"], row["step"], row["span_us"]) for row in report["steps"]],
            [(0, 3, 60), (0, 4, 30), (1, 3, 70)],
        )

    def test_comm_pattern_adds_kernel_and_op_names(self):
        events = call("my::swap", 1, 10, "first") + call("my::other", 2, 20, "shuffle<2>(int*)")
        for patterns, exposed in [
            ([], 0),
            (["^SHUF+le"], 20),
            (["shuffle<2>(int*)"], 20),
            (["my::swap"], 10),
            (["swap", "shuffle"], 30),
        ]:
            with self.subTest(patterns):
                words = [word for pattern in patterns for word in ("--comm-pattern", pattern)]
                self.assert_has(self.triage(events, *words)["devices"][0], exposed_comm_us=exposed)

    def test_launch_latency_queue_and_short_kernels(self):
        events = [launch(i, 1000 + 2 * i) for i in (1, 2, 3)]
        events += [kernel(1, 1100, 9), kernel(2, 1110, 10), kernel(3, 1120, 30)]
        self.assert_has(
            self.triage(events)["launch"],
            median_latency_us=1110 - 1109,  # the rest of its wait is behind the first kernel
            p95_latency_us=1100 - 1003,
            max_queue_depth=3,
            mean_queue_depth=(10 + 20) / 50,
            short_kernels=1,
            short_kernel_us=9,
        )
        self.assert_has(self.triage(events, "--short-kernel", 11)["launch"], short_kernels=2)

    def test_copy_bandwidth_by_direction(self):
        events = []
        for number, (way, size) in enumerate([("HtoD", 100000), ("HtoD", 300000), ("DtoH", 50000)]):
            events += work(number + 1, 1000 + 100 * number, 10, f"Memcpy {way}", cat="gpu_memcpy")
            events[-1]["args"]["bytes"] = size
        rows = self.triage(events)["copies"]
        self.assertEqual(
            {row["direction"]: row["gb_per_s"] for row in rows}, {"HtoD": 20, "DtoH": 5}
        )


class Verdict(TriageTest):
    def test_follows_the_busy_share(self):
        for busy, verdict in [(20, "host_bound"), (60, "mixed"), (90, "kernel_bound")]:
            with self.subTest(verdict):
                report = self.triage(periodic(busy))
                self.assertEqual(report["verdict"], verdict)
                self.assertAlmostEqual(
                    report["verdict_basis"]["busy_percent"], 1000 * busy / (900 + busy), 2
                )

    def test_thresholds_are_options(self):
        self.assert_has(self.triage(periodic(85), "--kernel-bound", 90), verdict="mixed")
        self.assert_has(self.triage(periodic(60), "--host-bound", 70), verdict="host_bound")
        message = self.error(periodic(60), "--host-bound", 90, code=2, command="triage")
        self.assertIn("--kernel-bound", message)

    def test_one_long_gap_is_set_aside(self):
        events = periodic(90) + work(11, 11990, 90)
        report = self.triage(events)
        self.assertEqual(report["verdict"], "kernel_bound")
        self.assert_has(report["verdict_basis"], long_gap_us=10000)
        self.assert_has(report["findings"][0], code="long_gap", time_us=10000)
        self.assert_has(self.triage(events, "--long-gap", 100), verdict="host_bound")

    def test_a_gap_that_recurs_is_not_set_aside(self):
        report = self.triage(periodic(90) + work(11, 11990, 90) + work(12, 15080, 90))
        self.assertEqual(report["verdict"], "host_bound")
        self.assert_has(report["verdict_basis"], long_gap_us=0)

    def test_gaps_that_hide_replays_are_set_aside(self):
        replays = [launch(100 + i, 1050 + 100 * i, "cudaGraphLaunch") for i in range(9)]
        report = self.triage(periodic(20) + replays)
        self.assertNotEqual(report["verdict"], "host_bound")
        self.assertEqual(idle_causes(report), {"unrecorded_work": 9 * 80})

    def test_one_missing_replay_rules_out_host_bound(self):
        report = self.triage(periodic(20) + [launch(100, 1050, "cudaGraphLaunch")])
        self.assertEqual(report["verdict"], "mixed")
        self.assert_has(report["verdict_basis"], unrecorded_us=80)

    def test_a_variant_holds_kernel_time_against_host_time(self):
        for dur, verdict in [(29, "host_bound"), (31, "kernel_bound")]:
            variant = self.variant(call("my::op", 1, dur))
            self.assert_has(variant, host_us=30, kernel_us=dur, verdict=verdict)


class Idle(TriageTest):
    def test_each_cause(self):
        events = [
            *work(1, 1000, 10),
            span("cuda_runtime", "cudaStreamSynchronize", 1010, 3, {"correlation": 50}),
            op("aten::mm", 1033, 60),
            launch(2, 1083, dur=7),
            kernel(2, 1101, 10),
        ]
        report = self.triage(events)
        self.assertEqual(
            idle_causes(report),
            {"sync": 3, "python": 20, "op_dispatch": 50, "launch_calls": 7, "kernel_gaps": 11},
        )
        [gap] = report["gaps"]
        self.assert_has(gap, time_us=91, start_us=10, cause="op_dispatch", host_op="aten::mm")

    def test_queued_work_does_not_wait_for_the_host(self):
        events = [launch(1, 900), launch(2, 910), kernel(1, 1000, 10), kernel(2, 1014, 10)]
        self.assertEqual(idle_causes(self.triage(events)), {"kernel_gaps": 4})


class Models(TriageTest):
    def assert_cost(self, events, model, flops, size):
        self.assert_has(self.variant(events), model=model, flops=flops, bytes=size)

    def test_gemm(self):
        a, b = tensor(8, 4), tensor(4, 6)
        self.assert_cost(shaped("aten::mm", a, b), "GEMM", 2 * 8 * 4 * 6, 2 * (32 + 24 + 48))
        events = shaped("aten::addmm", tensor(6), a, b, scalar(1), scalar(1))
        self.assert_cost(events, "GEMM", 2 * 8 * 4 * 6 + 48, 2 * (6 + 32 + 24 + 48))

    def test_batched_gemm(self):
        events = shaped("aten::bmm", tensor(3, 8, 4, dtype="float"), tensor(3, 4, 6, dtype="float"))
        self.assert_cost(events, "GEMM", 3 * 2 * 8 * 4 * 6, 3 * 4 * (32 + 24 + 48))

    def test_scaled_gemm_writes_its_output_type(self):
        scale = tensor(dtype="float")
        for dtype, size in [(15, 2), (6, 4)]:
            operands = tensor(16, 32, dtype=FP8), tensor(32, 48, dtype=FP8), scale, scale
            events = shaped("aten::_scaled_mm", *operands, NONE, NONE, scalar(dtype), scalar(False))
            self.assert_cost(
                events, "GEMM", 2 * 16 * 32 * 48, 16 * 32 + 32 * 48 + 8 + size * 16 * 48
            )

    def test_packed_gemm_has_two_values_in_a_byte(self):
        for name, a, b in [
            ("aten::_scaled_mm", tensor(16, 32, dtype=FP4), tensor(32, 48, dtype=FP4)),
            (
                "aiter::gemm_a4w4",
                tensor(16, 32, dtype="unsigned char"),
                tensor(48, 32, dtype="unsigned char"),
            ),
        ]:
            with self.subTest(name):
                size = 16 * 32 + 32 * 48 + 2 * 16 * 48
                self.assert_cost(shaped(name, a, b), "GEMM", 2 * 16 * 64 * 48, size)

    def test_convolution(self):
        image, weight = tensor(2, 4, 9, 9), tensor(6, 2, 3, 3)
        padding_stride_dilation_groups = [*map(scalar, ([1, 1], [2, 2], [1, 1], 2))]
        outputs = 2 * 6 * 5 * 5
        for name, bias in [("cudnn_convolution", []), ("miopen_convolution", [tensor(6)])]:
            with self.subTest(name):
                events = shaped(
                    f"aten::{name}", image, weight, *bias, *padding_stride_dilation_groups
                )
                self.assert_cost(events, "convolution", 2 * outputs * 18, 2 * (648 + 108 + outputs))

    def test_transposed_convolution(self):
        options = map(scalar, ([1, 1], [1, 1], [2, 2], [1, 1], 1))
        events = shaped(
            "aten::cudnn_convolution_transpose", tensor(2, 4, 5, 5), tensor(4, 6, 3, 3), *options
        )
        self.assert_cost(events, "convolution", 2 * 200 * 54, 2 * (200 + 216 + 2 * 6 * 10 * 10))

    def test_convolution_backward_counts_the_gradients_asked_for(self):
        tensors = tensor(2, 6, 7, 7), tensor(2, 4, 9, 9), tensor(6, 4, 3, 3)
        options = [*map(scalar, ([0], [1, 1], [0, 0], [1, 1], False, [0, 0], 1))]
        for mask, count in [([True, True, False], 2), ([False, True, False], 1)]:
            events = shaped("aten::convolution_backward", *tensors, *options, scalar(mask))
            size = 2 * (588 + count * (648 + 216))
            self.assert_cost(events, "convolution", count * 2 * 588 * 36, size)

    def test_attention(self):
        for causal, kv_heads in [(False, 4), (True, 4), (False, 1)]:
            with self.subTest(causal=causal, kv_heads=kv_heads):
                q, kv = tensor(2, 16, 4, 8), tensor(2, 16, kv_heads, 8)
                options = NONE, NONE, scalar(16), scalar(16), scalar("0."), scalar(causal)
                product = 2 * 2 * 4 * 16 * 16 * 8 // (2 if causal else 1)
                size = 2 * 2 * (2 * 16 * 8) * (4 + kv_heads)
                events = shaped("aten::_flash_attention_forward", q, kv, kv, *options)
                self.assert_cost(events, "attention", 2 * product, size)
                lse = tensor(2, 4, 16, dtype="float")
                events = shaped("aten::_flash_attention_backward", q, q, kv, kv, q, lse, *options)
                self.assert_cost(events, "attention", 5 * product, 2 * size)

    def test_attention_with_heads_first(self):
        q, kv = tensor(2, 4, 16, 8), tensor(2, 4, 32, 8)
        options = NONE, scalar(False), scalar("0."), scalar(False)
        events = shaped("aten::_scaled_dot_product_cudnn_attention", q, kv, kv, *options)
        self.assert_cost(events, "attention", 4 * 2 * 4 * 16 * 32 * 8, 2 * 2 * (1024 + 2048))

    def test_moe_reads_the_experts_that_uniform_routing_reaches(self):
        weights = tensor(4, 32, 8), tensor(4, 8, 16)
        routing = tensor(3, 2, dtype="float"), tensor(3, 2, dtype="int")
        events = shaped("aiter::fused_moe_", tensor(3, 8), *weights, *routing)
        expert = 32 * 8 + 8 * 16
        flops = 3 * 2 * 2 * expert
        self.assert_cost(events, "MoE", flops, 2 * (24 + 24 + (1 - 0.5**3) * 4 * expert))

    def test_norm(self):
        arguments = tensor(10, 8), scalar([8]), tensor(8), tensor(8), scalar(1e-5)
        events = shaped("aten::native_layer_norm", *arguments)
        self.assert_cost(events, "norm", 5 * 80, 2 * (80 + 8 + 8 + 80))

    def test_softmax(self):
        events = shaped("aten::_softmax", tensor(10, 8), scalar(-1), scalar(False))
        self.assert_cost(events, "softmax", 5 * 80, 2 * (80 + 80))

    def test_reduction(self):
        events = shaped("aten::sum", tensor(10, 8), scalar([-1]), scalar(False), NONE)
        self.assert_cost(events, "reduction", 80, 2 * (80 + 10))
        self.assert_cost(shaped("aten::sum", tensor(10, 8), NONE), "reduction", 80, 2 * (80 + 1))

    def test_elementwise_broadcasts_and_promotes(self):
        events = shaped("aten::add", tensor(10, 1), tensor(8, dtype="float"), scalar(1))
        self.assert_cost(events, "elementwise", 80, 2 * 10 + 4 * 8 + 4 * 80)
        events = shaped("aten::lt", tensor(10, 8), tensor(10, 8, strides=[0, 1]))
        self.assert_cost(events, "elementwise", 80, 2 * 80 + 2 * 8 + 80)

    def test_copy(self):
        events = shaped("aten::copy_", tensor(80), tensor(80, dtype="float"), scalar(False))
        self.assert_cost(events, "copy", 0, 2 * 80 + 4 * 80)

    def test_what_has_no_model_keeps_its_time(self):
        packed = tensor(16, 4, 8)
        options = NONE, NONE, scalar(16), scalar(16), scalar("0."), scalar(False)
        for case, events in {
            "unknown op": shaped("my::op", tensor(8)),
            "no shapes": call("aten::mm", 1, 100),
            "no types": call("aten::mm", 1, 100, dims=[[8, 4], [4, 2]]),
            "sizes that do not fit": shaped("aten::mm", tensor(8, 4), tensor(5, 2)),
            "no stride": shaped("aten::cudnn_convolution", tensor(1, 1, 4, 4), tensor(1, 1, 3, 3)),
            "varlen": shaped("aten::_flash_attention_forward", packed, packed, packed, *options),
        }.items():
            with self.subTest(case):
                variant = self.variant(events, "--gpu", "MI300X")
                self.assertEqual(variant["time_us"], 100)
                self.assert_null(variant, MODEL_FIELDS + ROOF_FIELDS)

    def test_modelled_share(self):
        report = self.triage(square_gemm(75) + call("my::op", 2, 25))
        self.assert_has(report["modelled"], time_us=75, percent=75)


class Roof(TriageTest):
    def peaks(self, **peaks):
        return "--peaks", self.save(json.dumps(peaks).encode(), "peaks.json")

    def test_peaks_that_are_no_object_are_refused_beside_a_named_gpu(self):
        words = "--gpu", "H100 SXM", "--peaks", self.save(b"[1, 2]", "peaks.json")
        self.assertIn("is an object", self.error(square_gemm(100), *words, command="triage"))

    def test_the_slower_limit_is_the_bound(self):
        for bandwidth, bound, percent in [(1000, "compute", 20), (100, "memory", 60)]:
            with self.subTest(bound):
                words = self.peaks(bf16_tflops=100, mem_bw_gb_s=bandwidth)
                [row] = self.triage(square_gemm(100), *words)["ops"]
                self.assert_has(row, recoverable_us=100 - percent, above_roof=False)
                self.assert_has(
                    row["variants"][0],
                    flops_per_byte=333.333,
                    tflops=20,
                    gb_per_s=60,
                    bound=bound,
                    roofline_percent=percent,
                )

    def test_above_the_roof_is_flagged_and_not_clipped(self):
        [row] = self.triage(square_gemm(10), *self.peaks(bf16_tflops=100, mem_bw_gb_s=1000))["ops"]
        self.assert_has(row, above_roof=True, recoverable_us=0)
        self.assert_has(row["variants"][0], above_roof=True, roofline_percent=200)

    def test_at_roof_is_an_option(self):
        words = self.peaks(bf16_tflops=100, mem_bw_gb_s=100)
        for more, code in [((), "kernel_time"), (("--at-roof", 55), "at_roof")]:
            report = self.triage(square_gemm(100), *words, *more, "--op", "mm")
            self.assert_has(report["findings"][0], code=code)
        self.assertEqual(self.triage(square_gemm(100), *words, "--at-roof", 55)["findings"], [])

    def test_the_kernel_name_shows_tf32(self):
        words = self.peaks(fp32_vector_tflops=25, tf32_tflops=50, mem_bw_gb_s=1000)
        for name, percent in [("sgemm", 80), ("xmma_gemm_tf32f32", 40)]:
            variant = self.variant(square_gemm(100, "float", kernel_name=name), *words)
            self.assert_has(variant, roofline_percent=percent)

    def test_a_missing_peak_gives_no_roof(self):
        variant = self.variant(square_gemm(100), *self.peaks(fp16_tflops=100, mem_bw_gb_s=1000))
        self.assert_null(variant, ROOF_FIELDS)

    def test_the_device_is_recognized(self):
        report = self.triage(on_devices(square_gemm(100), H100))
        self.assert_has(
            report["roof"], name="H100 SXM", chosen_by="deviceProperties", second_hand=True
        )
        self.assertAlmostEqual(report["ops"][0]["variants"][0]["roofline_percent"], 2000 / 989.4, 2)

    def test_an_unknown_or_ambiguous_device_has_rates_and_no_roof(self):
        events = square_gemm(100)
        for case, trace in {
            "unknown": events,
            "generic name": on_devices(events, {"name": "AMD Radeon Graphics"}),
            "partition": on_devices(events, {**H100, "numSms": 60}),
            "two kinds": on_devices(
                events + work(2, 2000, 5, device=1), H100, {"name": "Tesla T4"}
            ),
        }.items():
            with self.subTest(case):
                variant = self.variant(trace)
                self.assert_has(variant, tflops=20, gb_per_s=60)
                self.assert_null(variant, ROOF_FIELDS)

    def test_gpu_overrides_the_device(self):
        report = self.triage(on_devices(square_gemm(100), H100), "--gpu", "mi300x")
        self.assert_has(report["roof"], name="MI300X", chosen_by="--gpu", second_hand=False)
        percent = report["ops"][0]["variants"][0]["roofline_percent"]
        self.assertAlmostEqual(percent, 2000 / 1307.4, 2)

    def test_gpu_must_name_one_device(self):
        for name in ["H100", "abacus"]:
            self.assertIn(name, self.error(square_gemm(1), "--gpu", name, code=2, command="triage"))

    def test_a_bad_peaks_file_is_refused(self):
        for text in [
            b"",
            b"[1]",
            b'{"mem_bw_gb_s": 1',
            b'{"mem_bw_gb_s": -1}',
            b'{"mem_bw_gb_s": "fast"}',
            b'{"bf16_tflops": 1}',
        ]:
            with self.subTest(text):
                path = self.save(text, "peaks.json")
                message = self.error(square_gemm(1), "--peaks", path, command="triage")
                self.assertIn("peaks.json", message)

    def test_a_host_copy_has_no_roof(self):
        for way, bound in [("HtoD", None), ("DtoD", "memory")]:
            events = shaped("aten::copy_", tensor(80), tensor(80), kernel_name=f"Memcpy {way}")
            events[-1]["cat"] = "gpu_memcpy"
            self.assert_has(self.variant(events, "--gpu", "MI300X"), model="copy", bound=bound)

    def test_amdahls_bound(self):
        events = call("my::large", 1, 1000) + call("my::small", 2, 250)
        rows = self.triage(events)["ops"]
        self.assertEqual([row["max_speedup"] for row in rows], [1250 / 250, 1250 / 1000])
        self.assertEqual(self.triage(events, "--op", "small")["ops"], rows[1:])

    def test_amdahls_bound_leaves_out_the_time_before_the_first_step(self):
        events = call("my::early", 1, 1) + call("my::large", 9, 750)
        events.append(op("ProfilerStep#1", 9000, 1000) | {"cat": "user_annotation"})
        self.assertEqual(self.triage(events)["ops"][0]["max_speedup"], 1000 / 250)

    def test_ticket_marks_the_roofline_as_derived(self):
        words = "--op", "aten::mm", "--roofline", *self.peaks(bf16_tflops=100, mem_bw_gb_s=1000)
        [row] = self.report(square_gemm(100), *words, command="ticket")["derived_roofline"]
        self.assert_has(row, flops=2 * 10**9, bytes=6 * 10**6, roofline_percent=20)
        self.assertIn("derived", self.text(square_gemm(100), *words, command="ticket").lower())


def peer_table(trace, name):
    with open(SHARED / "traces/tracelens_tables" / trace / f"{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


def owner_of(row):
    """TraceLens names a parent of the op that launches attention and convolution."""
    dims = json.loads(row["Input Dims_first"])
    if row["name"] == "aten::_scaled_dot_product_flash_attention":
        return "aten::_flash_attention_forward", [[b, n, h, d] for b, h, n, d in dims[:3]]
    if row["name"] == "aten::convolution":
        return "aten::miopen_convolution", dims[:2]
    return row["name"], dims


@needs_real_traces
class RealTraces(TriageTest):
    def real(self, name):
        return self.triage(SHARED / f"traces/kineto/{name}.json.gz")

    def test_timeline_equals_tracelens(self):
        fields = {
            "computation_time": "compute_us",
            "exposed_comm_time": "exposed_comm_us",
            "exposed_memcpy_time": "exposed_memcpy_us",
            "busy_time": "busy_us",
            "idle_time": "idle_us",
            "total_time": "span_us",
            "total_comm_time": "comm_us",
            "total_memcpy_time": "memcpy_us",
        }
        # TraceLens leaves out work without a launch, which in h100_qwen leaves its one step.
        for name, rows in dict(h100_bert="devices", mi300_vit="devices", h100_qwen="steps").items():
            [ours] = self.real(name)[rows]
            for row in peer_table(name, "gpu_timeline"):
                with self.subTest(trace=name, row=row["type"]):
                    theirs = 1000 * float(row["time ms"])
                    self.assertAlmostEqual(ours[fields[row["type"]]], theirs, delta=theirs * 0.002)

    def test_flops_and_bytes_equal_tracelens(self):
        for name, tables in {
            "h100_bert": ["GEMM", "SDPA_fwd"],
            "h100_qwen": ["GEMM", "SDPA_fwd"],
            "mi300_vit": ["GEMM", "SDPA_fwd", "CONV_fwd"],
        }.items():
            variants = {row["name"]: row["variants"] for row in self.real(name)["ops"]}
            for row in [row for table in tables for row in peer_table(name, table)]:
                owner, dims = owner_of(row)
                with self.subTest(trace=name, op=owner, dims=dims):
                    ours = {
                        (variant["flops"], variant["bytes"])
                        for variant in variants[owner]
                        if variant["input_dims"][: len(dims)] == dims
                    }
                    flops = round(float(row["GFLOPS_first"]) * 1e9)
                    size = round(float(row["Data Moved (MB)_first"]) * 2**20)
                    self.assertEqual(ours, {(flops, size)})

    def test_verdicts(self):
        self.assert_has(self.real("mi300_bert"), verdict="host_bound")
        replay = SHARED / "traces/graphs/vllm_decode/replay.json.gz"
        self.assert_has(self.triage(replay), verdict="kernel_bound")

    def test_most_time_is_modelled(self):
        for name in ["h100_qwen", "mi300_vit"]:
            self.assertGreaterEqual(self.real(name)["modelled"]["percent"], 85, name)

    def test_custom_all_reduces_are_communication(self):
        self.assert_has(self.real("b200_vllm_eager")["devices"][0], comm_launches=74)

    def test_idle_causes_add_up(self):
        for name in ["mi300_resnet_training", "mi210_gpu_only", "sglang_prefill", "cpu_only"]:
            with self.subTest(name):
                report = self.real(name)
                self.assertEqual(
                    sum(nanoseconds(row["time_us"]) for row in report["idle"]),
                    sum(nanoseconds(row["idle_us"]) for row in report["devices"]),
                )
