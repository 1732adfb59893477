"""XPlane and rocprofv3's Perfetto trace. Expected values are worked out by hand."""

import json

import formats
from kit import TracerTest, codes, times
from native_files import Perfetto, Plane, field, message, varint
from test_databases import groups, kernels

STREAM = "Stream #7(MemcpyH2D)"


def gpu_with_program():
    """Two programs each have an op of one name."""
    gpu, programs = Plane("/device:GPU:1", gpu_device_name="Test GPU"), Plane("/host:metadata")
    for program, width in (3, 8), (4, 16):
        stats = {"hlo_op": "fusion.1", "hlo_module": "jit_f", "program_id": program}
        gpu.event(STREAM, "fusion_1.kd", 10 * program, program, name="jit(f)/dot", **stats)
        operand = {1: "p0", 3: {2: 16, 3: varint(2) + varint(width)}, 35: 5}
        fusion = {1: "fusion.1", 3: {2: 11}, 35: 6, 36: [5, 5]}
        proto = message({1: {3: {2: [operand, fusion]}}})
        programs.type_id(f"jit_f({program})", **{"Hlo Proto": proto})
    gpu.event("XLA Ops", "fusion.1", 30, 3)
    return programs.bytes() + gpu.bytes()


def tpu():
    """Its peaks are 100 TFLOP/s and 1000 GB/s. The loop has 20 µs of its own."""
    peaks = {"peak_teraflops_per_second": 100.0, "peak_hbm_bw_gigabytes_per_second": 1000.0}
    plane = Plane("/device:TPU:0", device_type_string="TPU v9", **peaks)
    dot = "%dot.1 = bf16[8,8]{1,0:T(8,128)} fusion(bf16[8,4]{1,0} %a, "
    dot += "/*index=1*/(f32[], s32[]) %b), kind=kOutput"
    in_hbm_and_on_chip = field(1, [{2: 1, 3: 10**7}, {2: 3, 3: 10**9}])
    cost = {
        "flops": 2 * 10**9,
        "bytes_accessed": 1,
        "memory_access_breakdown": in_hbm_and_on_chip,
    }
    plane.type_id(dot, "dot.1", hlo_category="convolution fusion", tf_op="jit(f)/dot:", **cost)
    plane.type_id("%while.2 = s32[] while(s32[] %c)", hlo_category="while", flops=4 * 10**9)
    copy = "%copy-done = f32[4]{0:S(5)} copy-done((f32[4]{0:S(5)}, f32[4]{0}) %s)"
    plane.type_id(copy, hlo_category="copy-done", bytes_accessed=16)
    plane.event("XLA Modules", "jit_f", 0, 200).event(
        "XLA Ops", "%while.2 = s32[] while(s32[] %c)", 0, 100
    )
    plane.event("XLA Ops", dot, 0, 40).event("XLA Ops", dot, 50, 40).event("XLA Ops", copy, 100, 30)
    plane.event("XLA Ops", "all-reduce.3", 130, 6.0004).event("Async XLA Ops", "copy-start", 0, 130)
    return plane.bytes()


class XPlane(TracerTest):
    def test_an_hlo_op_has_the_shapes_of_its_own_program_and_its_path(self):
        report = self.report(gpu_with_program())
        (op,) = report["ops"]
        self.assertEqual(
            [(row["input_dims"], row["input_type"], row["time_us"]) for row in op["variants"]],
            [([[2, 16]] * 2, ["bf16"] * 2, 4), ([[2, 8]] * 2, ["bf16"] * 2, 3)],
        )
        self.assertEqual(kernels(report), {("fusion_1", "kernel"): 7})
        self.assertEqual(report["sources"][0]["devices"], ["Test GPU"])
        self.assertEqual(
            groups(self.report(gpu_with_program(), "--by", "module")), {"jit(f)/dot": 7}
        )

    def test_stats_tell_the_kind_and_a_launch_is_no_work(self):
        gpu, host = Plane("/device:GPU:0"), Plane("/host:CPU")
        tensorflow = {"level 0": "dense/MatMul_1:MatMul", "shape": "(half[4,384];half[])"}
        gpu.event(STREAM, "MemcpyKernel", 10, 3, correlation_id=1, kernel_details="", **tensorflow)
        gpu.event(STREAM, "CopyDeviceToDevice", 20, 4, memcpy_details="size:64 async:1")
        host.event("main", "MemcpyKernel", 5, 1, correlation_id=1, kernel_details="")
        host.event("main", "train", 0, 30, step_num=4).event("main", "$model.py:7 f", 1, 2)
        report = self.report(gpu.bytes() + host.bytes())
        self.assertEqual(
            kernels(report), {("MemcpyKernel", "kernel"): 3, ("CopyDeviceToDevice", "memcpy"): 4}
        )
        (op,) = report["ops"]
        self.assertEqual((op["name"], op["variants"][0]["input_dims"]), ("MatMul", [[4, 384], []]))
        self.assertEqual(
            self.report(gpu.bytes() + host.bytes(), "--step", 4)["total"]["time_us"], 3
        )

    def test_a_tpus_loop_has_only_its_own_time(self):
        report = self.report(tpu(), command="triage")
        self.assertEqual(
            times(report), {"dot.1": 80, "while.2": 20, "copy-done": 30, "all-reduce.3": 6}
        )
        causes = {row["cause"]: row["time_us"] for row in report["breakdown"]}
        self.assertEqual(causes, {"compute": 100, "copy": 30, "communication": 6})
        self.assertEqual([row["direction"] for row in report["copies"]], ["DtoH"])
        self.assertEqual(report["ops"][0]["variants"][0]["input_type"], ["bf16", "tuple"])

    def test_a_tpus_op_brings_its_own_roofline(self):
        """2 GFLOP take 20 µs at the peak, and 10 MB take 10 µs. The op takes 40."""
        ops = self.report(tpu(), command="triage")["ops"]
        modelled = {op["name"]: op["variants"][0] for op in ops}
        roofline = modelled.pop("dot.1")
        self.assertEqual(
            [roofline[key] for key in ("flops", "bytes", "bound", "roofline_percent")],
            [2e9, 1e7, "compute", 50],
        )
        self.assertEqual([variant["model"] for variant in modelled.values()], [None] * 3)

    def test_a_cut_file_gives_its_whole_planes(self):
        planes = [
            Plane(f"/device:GPU:{i}").event(STREAM, "k", 5, 3, hlo_op="a").bytes() for i in (0, 1)
        ]
        for size in range(1, len(planes[1])):
            report = self.report(planes[0] + planes[1][:size], code=4)
            self.assertEqual((times(report), codes(report)), ({"a": 3}, {"damaged_file": 1}))
        self.assertIn("cut short", self.error(planes[0][:-3]))

    def test_jaxs_json_beside_it_is_left_out(self):
        runs = [formats.Run(1, "dot", "gemm", 100, 9)]
        self.save(formats.xplane(runs)[0], "job/host.xplane.pb")
        for name in "host.trace.json", "perfetto_trace.json":
            self.save(formats.jax(runs)[0], f"job/{name}")
        report = self.report(self.folder / "job")
        self.assertEqual([source["format"] for source in report["sources"]], ["xplane"])


class Pftrace(TracerTest):
    def test_work_goes_to_the_hip_call_around_its_hsa_call(self):
        trace = Perfetto().event("marker_api", "layer", 0, 50, corr_id=1)
        trace.event("hip_api", "hipLaunchKernel", 10, 9, corr_id=2)
        trace.event("hsa_api", "hsa_signal_store_screlease", 12, 1, corr_id=3)
        sizes = {"grid_size": "128 (x=64, y=2, z=1)", "workgroup_size": "32 (x=32, y=1, z=1)"}
        trace.event(
            "kernel_dispatch", "f(int) [clone .kd]", 90, 5, corr_id=3, agent="Agent-2", **sizes
        )
        trace.event("memory_copy", "MEMORY_COPY_DEVICE_TO_HOST", 99, 2, src_agent=2, dst_agent=0)
        report = self.report(trace.bytes(), "--device", 2)
        self.assertEqual((times(report), codes(report)), ({"layer": 5, "Memcpy DtoH": 2}, {}))
        self.assertIn(("f(int)", "kernel"), kernels(report))
        self.assertIn("[2, 2, 1]", self.text(trace.bytes(), "--op", "layer", command="ticket"))

    def test_processes_with_the_same_ids_stay_apart(self):
        trace = Perfetto()
        for pid in 5, 6:
            trace.event("marker_api", f"op{pid}", 0, 50, pid).event(
                "hip_api", "hipLaunchKernel", 9, 1, pid, corr_id=1
            )
            trace.event("kernel_dispatch", "k", 90, pid, pid, corr_id=1)
        self.assertEqual(times(self.report(trace.bytes())), {"op5": 5, "op6": 6})
        self.assertEqual(len(self.report(trace.bytes(), command="ranks")["ranks"]), 2)

    def test_losses_make_it_partial(self):
        whole = Perfetto().event("kernel_dispatch", "k", 5, 3).bytes()
        dropped = field(1, {35: {1: {18: 4}}})
        for tail, words in (dropped, "buffer filled"), (dropped[:-2], "cut short"):
            report = self.report(whole + tail, code=4)
            self.assertEqual(times(report), {"k": 3})
            self.assertIn(words, report["warnings"][0]["message"])

    def test_other_perfetto_traces_are_refused_with_advice(self):
        self.assertIn(
            "no events of rocprofv3", self.error(Perfetto().event("v8", "gc", 1, 1).bytes())
        )
        self.assertIn("decompress_packets", self.error(field(1, [{6: {}, 10: 1}, {50: b"x"}])))

    def test_text_that_opens_with_an_empty_line_is_no_protobuf(self):
        events = json.loads(formats.jax([formats.Run(1, "dot", "gemm", 100, 9)])[0])
        self.assertEqual(times(self.report(b"\n\t" + json.dumps(events).encode())), {"dot": 9})
