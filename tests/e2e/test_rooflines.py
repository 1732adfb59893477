"""Op models, what they rest on, the user's own, and the peaks that they are held against."""

import json
import pathlib
import shlex

from kit import TracerTest, annotation, kineto_text, op
from op_cases import CASES, STEP, called, shapes

BUILT_IN = pathlib.Path(__file__).parents[2] / "src/import/op_models/built_in.txt"
ATTENTION = "vllm::unified_attention_with_output", "bf16[3,4,8] bf16[3,2,8]*2 bf16[3,4,8]"
MOE = "vllm::moe_forward", "bf16[2,128] bf16[2,4] -"
BIG_MM = "aten::mm", "bf16[8192,8192]*2"


class RooflineTest(TracerTest):
    def triage(self, events, *words):
        return self.report(events, *words, command="triage")

    def variant(self, events, *words):
        return self.triage(events, *words)["ops"][0]["variants"][0]

    def figures(self, events, *words):
        row = self.variant(events, *words)
        return row["flops"], row["bytes"], row["model_basis"]

    def config(self, **keys):
        path = self.folder / "config.json"
        path.write_text(json.dumps({"model_type": "x"} | keys))
        return "--model-config", path

    def words(self, events, *words):
        return " ".join(self.text(events, *words, command="triage").split())


class SuggestedCommands(RooflineTest):
    def test_they_run_and_hold_the_op_against_the_same_roof(self):
        events = called(*BIG_MM, 1)
        events[-1]["dur"] = 50000
        given = "--gpu", "MI325X", *self.config(), "--no-capture", "--comm-pattern", "a b"
        for chosen, command in ((), "triage"), (("--op", "aten::mm"), "ticket"):
            report = self.triage(events, *given, *chosen)
            (finding,) = [row for row in report["findings"] if row["code"] == "kernel_time"]
            words = shlex.split(finding["command"])
            self.assertEqual(words[1], command)
            self.assertLessEqual(set(map(str, given[:5])), set(words))
            self.assertEqual("a b" in words, command == "triage")
            self.assertIn(b"MI325X", self.run_tracer(*words[1:]).stdout)


class BuiltIn(RooflineTest):
    def test_each_case(self):
        events = [annotation(STEP, 0.5, 1e6)]
        for number, case in enumerate(CASES, 1):
            events += called(case.op, case.arguments, number, kernel=case.kernel)
        ops = {row["name"]: row["variants"] for row in self.triage(events)["ops"]}
        for case in CASES:
            with self.subTest(op=case.op, arguments=case.arguments):
                (row,) = [
                    row
                    for row in ops[case.op]
                    if [row["input_dims"], row["input_type"], row["concrete_inputs"]]
                    == list(shapes(case.arguments).values())
                ]
                self.assertEqual((row["flops"], row["bytes"], row["model_basis"]), case[2:5])
                self.assertEqual(row["model_note"] is None, case.basis == "exact")

    def test_each_row_has_a_case(self):
        names = [case.op.removeprefix("aten::").removesuffix("_") for case in CASES] + [MOE[0]]
        for line in BUILT_IN.read_text().splitlines():
            patterns = line.partition("#")[0].partition("|")[0].split()
            matches = [n for n in names for p in patterns if pathlib.PurePath(n).match(p)]
            self.assertTrue(matches or not patterns, line)

    def test_what_cannot_be_known_has_no_model(self):
        for name, arguments in (
            ("triton_poi_fused_0", "bf16[999,8] bf16[4,8]"),
            ("aten::cat", "list[4,8][2,8] 0"),
            ("aten::index", "bf16[999,8] -"),
            ATTENTION,
        ):
            self.assertEqual(self.figures(called(name, arguments)), (None, None, None))
        self.assertIn("KV lengths are not recorded", self.words(called(*ATTENTION)))


class Attention(RooflineTest):
    """A key costs 128 FLOPs and 64 bytes, and the queries and results 384 bytes."""

    def layers(self, *kernels):
        events = [annotation(STEP, 0.5, 1e6)]
        for number, (name, dur) in enumerate(kernels, 1):
            events += called(*ATTENTION, number, dur, name)
        return events

    def test_lengths_belong_to_a_step(self):
        events = [annotation(STEP, 900, 900), annotation(STEP.replace("100", "300"), 1900, 900)]
        events += called(*ATTENTION, 1) + called(*ATTENTION, 2)
        self.assertEqual(self.figures(events), (200 * 128, 384 + 200 * 64, "bound"))
        self.assertEqual(self.figures(events, "--step", "1")[0], 300 * 128)
        self.assertEqual(self.figures(events, *self.config(sliding_window=None))[2], "exact")

    def test_a_mixed_step(self):
        # Two new tokens on 8 cached ones have 9 + 10 pairs, and one decodes with 30 keys.
        name = "execute_3_context_1(sq2sk10sqsq4sqsk20)_generation_1(sq1sk30sqsq1sqsk30)"
        events = [annotation(name, 900, 900)] + called(*ATTENTION)
        self.assertEqual(self.figures(events)[:2], (49 * 128, 384 + 40 * 64))

    def test_a_plain_prefill_gives_a_lower_bound(self):
        events = [annotation("execute_context_1(3)_generation_0(0)", 900, 900)] + called(*ATTENTION)
        self.assertEqual(self.figures(events), (6 * 128, 384 + 3 * 64, "bound"))
        self.assertIsNone(self.triage(events, "--gpu", "H200")["ops"][0]["recoverable_us"])

    def test_layers_with_a_window(self):
        config = self.config(sliding_window=10, layer_types=["sliding_attention", "full_attention"])
        for events in (
            self.layers(("split", 100), ("whole", 30)),
            self.layers(("fmhaCausal", 100), ("fmhaSlidingOrChunkedCausal", 110)),
        ):
            row = self.variant(events)
            self.assertEqual((row["flops"], row["modelled_calls"]), (100 * 128, 1))
            self.assertEqual(self.triage(events)["modelled"]["time_us"], 100)
            self.assertIn("Layers with a window are left out", row["model_note"])
            self.assertEqual(self.figures(events, *config)[0], (100 + 30) / 2 * 128)
        alike = self.layers(("k", 100), ("k", 30))
        self.assertEqual(self.figures(alike, *config), (65 * 128, 384 + 65 * 64, "estimate"))

    def test_the_latent_width_of_a_config(self):
        events = [annotation(STEP, 900, 900)]
        events += called("aiter::mla_decode_stage1_asm_fwd", "bf16[3,4,80] fp8[99,1,1,80]")
        figures = self.figures(events, *self.config(text_config={"kv_lora_rank": 40}))
        self.assertEqual(figures, (800 * 120, 24 * 120 + 8000, "exact"))


class Experts(RooflineTest):
    """Two tokens of width 128 go to 2 of 4 experts of width 64, and use three of them."""

    WEIGHTS = 3 * 128 * 64

    def inside(self, *ops):
        return [op(name, 1001 + i, 0.5, **shapes(text)) for i, (name, text) in enumerate(ops)]

    def test_from_views_of_the_weights(self):
        events = called(*MOE, kernel="_matmul_ogs_bf16xbf16xmxfp4") + self.inside(
            ("TopK", "bf16[2,4] 2"), ("aten::view", "u8[4,64,256]"), ("aten::view", "u8[4,64,128]")
        )
        # These experts are twice as wide. A byte holds two weights, and a scale serves 32.
        size = 6 * self.WEIGHTS * 17 / 32 + 1024
        self.assertEqual(self.figures(events), (16 * self.WEIGHTS, size, "estimate"))

    def test_from_scratch_buffers(self):
        sizes = ("(2,128)", "(2,2)", "(32,64)", "(32,128)")
        events = called(*MOE, kernel="bmm_E4m3_E4m3E4m3_Fp32_sm100a")
        events += self.inside(*(("aten::empty", size) for size in sizes))
        self.assertEqual(self.figures(events)[:2], (8 * self.WEIGHTS, 3 * self.WEIGHTS + 1024))

    def test_from_a_config(self):
        events = called(*MOE, kernel="fused_moe_kernel")
        self.assertIn("--model-config gives them", self.variant(events)["model_note"])
        config = self.config(num_experts_per_tok=2, moe_intermediate_size=64)
        self.assertEqual(self.figures(events, *config)[:2], (8 * self.WEIGHTS, 147456 + 1024))

    def test_a_wrapper_has_no_model(self):
        stage = called("aiter::ck_moe_stage1", "bf16[2,8] bf16[4,6,8]*2 -*3 bf16[2,2,3] 2", 1)
        own = called("aiter::fused_moe_", "bf16[2,8] bf16[4,6,8] bf16[4,8,3] i32[2,2]*2", 2, 5)
        own[0] |= {"ts": 900, "dur": 1200}
        rows = {row["name"]: row["variants"][0] for row in self.triage(stage + own)["ops"]}
        self.assertEqual(rows["aiter::ck_moe_stage1"]["flops"], 8 * 48)
        self.assertIsNone(rows["aiter::fused_moe_"]["flops"])

    def test_an_estimate_above_the_peak_is_withdrawn(self):
        arguments = "bf16[16384,4096] u8[16,2048,2048] u8[16,4096,512] i32[16384,8]*2"
        flops = 2 * 16384 * 8 * 3 * 4096 * 1024
        events = called("vllm::inplace_fused_experts", arguments, dur=1800)
        # 4-bit weights are multiplied in bf16.
        percent = self.variant(events, "--gpu", "B200")["roofline_percent"]
        self.assertAlmostEqual(percent, 100 * flops / 2250e12 / 1800e-6, 1)
        self.assertIn("compute, estimate", self.words(events, "--gpu", "B200"))
        report = self.triage(events, "--gpu", "H100 SXM")
        row = report["ops"][0]["variants"][0]
        self.assertEqual([row[key] for key in ("flops", "bound", "model_basis")], [None] * 3)
        self.assertIn("withdrawn, since it gives 185%", row["model_note"])
        self.assertEqual((report["modelled"]["time_us"], report["utilization"]), (0, None))
        self.assertNotIn("recoverable:", json.dumps(report["findings"]))


class Peaks(RooflineTest):
    FLOPS = 2 * 8192**3

    def on(self, name, units, events):
        device = [{"id": 0, "name": name, "numSms": units}]
        return kineto_text(events, before=f'"deviceProperties": {json.dumps(device)},'.encode())

    def test_devices(self):
        for name, units, peak in (
            ("NVIDIA H20", 78, 148),
            ("NVIDIA H200", 132, 989),
            ("NVIDIA GH200 480GB", 132, 989),
            ("NVIDIA A10G", 80, 70),
            ("AMD Instinct MI300A", 228, 980.6),
            ("AMD Instinct MI300X", 38, 1307.4 / 8),
            ("AMD Instinct MI355X", 128, 2500 / 2),
        ):
            row = self.variant(self.on(name, units, called(*BIG_MM, dur=20000)))
            self.assertAlmostEqual(row["roofline_percent"], self.FLOPS / peak / 2e8, 2, name)
        self.assertIsNone(self.triage(self.on("AMD Instinct MI300X", 80, called(*BIG_MM)))["roof"])

    def test_recoverable_time_is_held_against_what_is_achievable(self):
        events = called(*BIG_MM, dur=4000)
        for gpu, peak, against in (("MI300X", 708, "achievable"), ("MI350X", 2300, "roof")):
            row = self.triage(events, "--gpu", gpu)["ops"][0]
            self.assertAlmostEqual(row["recoverable_us"], 4000 - self.FLOPS / peak / 1e6, 2)
            self.assertEqual(row["recoverable_against"], against)

    def test_utilization(self):
        events = [annotation("ProfilerStep#1", 500, 8000)] + called(*BIG_MM, dur=4000)
        used = self.triage(events, "--gpu", "B200")["utilization"]
        self.assertAlmostEqual(used["flops_percent"], 100 * self.FLOPS / 2250e12 / 8e-3, 2)
        self.assertAlmostEqual(used["bandwidth_percent"], 600 * 8192**2 / 7700e9 / 8e-3, 2)

    def test_shares_by_basis(self):
        events = called(*BIG_MM, 1, 500) + called("aten::topk", "bf16[4,8] 2", 2, 300)
        modelled = self.triage(events + called("my::op", "-", 3, 200))["modelled"]
        shares = [modelled[f"{key}_percent"] for key in ("gpu", "exact", "estimate", "bound")]
        self.assertEqual(shares, [80, 50, 0, 30])

    def test_a_reason_for_being_above_the_roof(self):
        for name, arguments, dur, reason in (
            ("aten::neg", "f32[4000000]", 5, "the cache can hold"),
            ("aten::mm", "f32[8192,8192]*2", 4000, "TF32"),
            ("aten::neg", "f32[4000000000]", 5, "must be off"),
        ):
            row = self.variant(called(name, arguments, dur=dur), "--gpu", "H100 SXM")
            self.assertTrue(row["above_roof"])
            self.assertIn(reason, row["model_note"])


class OwnModels(RooflineTest):
    def models(self, text):
        path = self.folder / "models.txt"
        path.write_bytes(text.encode())
        return "--models", path

    def test_a_row_adds_or_overrides(self):
        row = "my::* aten::mm | mine | flops = 2 * (dim(0, -1) + value(2)) / 0.5; bytes = tensors"
        for text in (row, f"\ufeff# Ours\r\n\r\n {row.replace('flops', 'FLOPS')} ; # why\r\n"):
            for name in ("my::op", "aten::mm"):
                events = called(name, "f32[8,4] f32[4,2] 3")
                self.assertEqual(self.figures(events, *self.models(text)), (28, 160, "exact"))
        for row in ("mm | GEMM | none", "mm | GEMM | bytes = bytes(9)"):
            self.assertIsNone(self.figures(called(*BIG_MM), *self.models(row))[0])

    def test_a_formula_and_an_assumption(self):
        models = self.models("my::op | GEMM | gemm; x = 1; weight = 0; estimate = It is <b>dense")
        events = called("my::op", "f32[4,2] f32[8,4]")
        self.assertEqual(self.figures(events, *models), (128, 224, "estimate"))
        brief = self.text(events, "--op", "my::op", "--roofline", *models, command="ticket")
        self.assertRegex(brief, r"An estimate\. It is \S+b\S+dense")

    def test_faults_name_the_line(self):
        for row, words in (
            ("my::op bytes = 4", "a row is like"),
            ("a | b | flops = 2", "'bytes = ...' is missing"),
            ("a | b | bytes = element(0)", "unknown name 'element'; the names are like 'elements'"),
            ("a | b | bytes = (1 + 2", "expected ')' at the end"),
            ("a | b | bytes = 1 2", "expected +, -, * or / before '2'"),
            ("a | b | bytes = 1; bytes = 2", "set twice"),
            ("a | b | gem; x = 0", "'gem' is no formula"),
            ("a | b | gemm; x = 0; weight = 1; top_k = 2", "no setting of gemm"),
            ("a | b | bytes = 1; estimate", "say what is assumed"),
            ("a | b | bytes = " + "(" * 9999, "nested over 15 deep"),
        ):
            message = self.error(called(*BIG_MM), *self.models(f"\n{row}\n"), command="triage")
            self.assertIn("models.txt: line 2: ", message)
            self.assertIn(words, message)

    def test_faults_of_a_config_name_the_key(self):
        for keys, words in (
            ({"sliding_window": "wide"}, '"sliding_window" must be a number'),
            ({"num_experts": 4, "num_experts_per_tok": 8}, '"num_experts_per_tok" (8) is above'),
            ({"model_type": None}, "not a Hugging Face config"),
        ):
            message = self.error(called(*BIG_MM), *self.config(**keys), command="triage")
            self.assertIn(f"config.json: {words}", message)
