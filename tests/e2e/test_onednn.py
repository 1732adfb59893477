"""oneDNN's verbose log: a real one from a CPU, and synthetic lines."""

import re

from counter_files import query, xe2
from kit import ROOT, codes, kernel, kineto_text, op
from test_counters import CountersTest

EXAMPLE = ROOT / "examples/onednn"
MATMUL = (
    "exec,gpu:0,matmul,ocl:ref:any,undef,src:u8::blocked:ab::f0 wei:s8:a:blocked:ba::f0 "
    "bia:f32::blocked:ab::f0_mask2 dst:f16::blocked:ab::f0,attr-scales:src0:0:f32+wei:2:f32 "
    "attr-post-ops:eltwise_relu,,8x4:4x2,1.5"
)
OLD_REORDER = (
    "exec,cpu,reorder,jit:uni,undef,src_f32::blocked:abcd:f0 "
    "dst_bf16:p:blocked:aBcd8b:f0,,,2x3x4x5,0.25"
)
LOG = f"onednn_verbose,v1,primitive,{MATMUL}\n".encode() * 2
LOG += f"loss 0.3dnnl_verbose,{OLD_REORDER}\nonednn_verbose,create:cache_miss,cpu,x\n".encode() * 4


class Logs(CountersTest):
    def test_primitives_are_added_up_and_ranked(self):
        report = self.counters(LOG)
        rows = [(p["kind"], p["calls"], p["time_us"], p["percent"]) for p in report["primitives"]]
        self.assertEqual(rows, [("matmul", 2, 3000, 75), ("reorder", 4, 1000, 25)])
        tensors = [(t["role"], t["type"], t["layout"]) for t in report["primitives"][1]["tensors"]]
        self.assertEqual(tensors, [("src", "f32", "abcd"), ("dst", "bf16", "aBcd8b")])
        found = [(row["code"], row["percent"]) for row in report["primitive_findings"]]
        self.assertEqual(found, [("reference_implementation", 75), ("reorders", 25)])

    def test_benchdnn_gets_every_setting_or_no_command(self):
        self.assertEqual(
            self.counters(LOG)["primitives"][0]["benchdnn"],
            "benchdnn --matmul --mode=P --allow-enum-tags-only=0 --engine=gpu:0 --dt=u8:s8:f16 "
            "--bia-dt=f32 --stag=ab --wtag=any --dtag=ab --bia_mask=2 "
            "--attr-scales=src0:common:1:f32+wei:per_oc:f32 --attr-post-ops=eltwise_relu 8x4:4x2",
        )
        for old, new in (b"wei:2:f32", b"wei:3:f16:32x1"), (b"ab::f0 wei", b"ab:16x1:f0 wei"):
            self.assertIsNone(self.counters(LOG.replace(old, new))["primitives"][0]["benchdnn"])
        hostile = self.counters(LOG.replace(b"8x4:4x2", b"$(id)"))["primitives"][0]["benchdnn"]
        self.assertTrue(hostile.endswith(" '$(id)'"))

    def test_a_log_may_stand_among_counters_and_may_be_cut(self):
        report = self.counters(LOG + query(xe2()) + LOG)
        self.assertEqual((len(report["kernels"]), report["primitives"][0]["calls"]), (1, 4))
        report = self.counters(LOG + LOG[:70], code=4)
        self.assertEqual(
            (codes(report), report["primitives"][0]["calls"]), ({"unusable_row": 1}, 2)
        )

    def test_the_order_joins_only_if_the_ops_fit(self):
        def ops(*durations):
            trace = [op("aten::mm", 9000 * n + 1, d, dims=[[n]]) for n, d in enumerate(durations)]
            rows = self.counters(LOG, "--trace", self.save(trace))["primitives"]
            return [(p["op"], p["op_input_dims"]) for p in rows if p["kind"] == "matmul"]

        self.assertEqual(ops(2000, 2000), [("aten::mm", [[0]]), ("aten::mm", [[1]])])
        self.assertEqual(ops(2000, 2000, 2000), [(None, None)])
        self.assertEqual(ops(2000, 1000), [(None, None)])

    def test_a_folder_of_traces_keeps_their_common_clock(self):
        """The run is at 5 s, in the second of two ops, so their order cannot tell."""
        base = b'  "baseTimeNanoseconds": 1700000000000000000,\n'
        for name, start in ("a", 1e6), ("b", 5e6):
            events = [op("aten::mm", start - 100, 2000, dims=[[int(start)]]), kernel(1, start, 1)]
            self.save(kineto_text(events, before=base), f"run/{name}.json")
        log = f"onednn_verbose,v1,1700000005000.0,primitive,{MATMUL}\n".encode()
        (row,) = self.counters(log, "--trace", self.folder / "run")["primitives"]
        self.assertEqual(row["op_input_dims"], [[5000000]])

    def test_a_real_log_adds_up_and_finds_its_ops(self):
        text = (EXAMPLE / "verbose.txt").read_text()
        total = sum(float(line.split(",")[-1]) for line in text.splitlines() if ",exec," in line)
        trace = "--trace", EXAMPLE / "trace.json.gz"
        timed = self.counters(EXAMPLE / "verbose.txt", *trace)["primitives"]
        self.assertAlmostEqual(sum(row["time_us"] for row in timed), 1000 * total, delta=0.1)
        self.assertTrue(all(row["op"] and row["benchdnn"] for row in timed))
        ordered = self.counters(re.sub(r"v1,[0-9.]+,", "v1,", text).encode(), *trace)["primitives"]
        for rows in timed, ordered:
            (product,) = [row for row in rows if row["kind"] == "matmul"]
            self.assertEqual(product["op_input_dims"], [[4, 128, 256], [4, 256, 64]])
