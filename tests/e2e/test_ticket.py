"""The brief and the reproducer's text. tests/check_reproducers.py runs reproducers."""

import ast
import json
import os

from kit import EXAMPLE, TracerTest, annotation, call, kineto_text, op, small_trace
from test_names import EVENTS, PLAIN_TAGS, Rendered

BF16, FP4 = "c10::BFloat16", "c10::Float4_e2m1fn_x2"


def moe(
    number,
    tokens=32768,
    w1=(128, 3072, 2048),
    w2=(128, 4096, 768),
    weights=FP4,
    scalars=("0", "3", "False"),
    **more,
):
    return call(
        "aiter::fused_moe_",
        number,
        100 - number,
        dims=[[tokens, 4096], w1, w2, [tokens, 8], [tokens, 8], [], [], [], []],
        types=[BF16, weights, weights, "float", "int", "", "Scalar", "Scalar", "Scalar"],
        scalars=[""] * 6 + list(scalars),
        **more,
    )


class Brief(TracerTest):
    def brief(self, trace, *words, **options):
        return self.report(trace, *words, command="ticket", **options)

    def test_the_facts(self):
        events = call(
            "aten::mm",
            1,
            100,
            "gemm",
            dims=[[8, 4], [4, 2], []],
            types=["float", "c10::Half", "Scalar"],
            strides=[[4, 1], [1, 4], []],
            scalars=["", "", "0.5"],
        ) + call("b", 2, 300)
        events[2]["args"] |= {"grid": [3, 2, 1], "block": [128, 1, 1]}
        trace = kineto_text(
            events + [op("aten::linear", 990, 50)], after=b'"cuda_runtime_version": 12040,\n'
        )
        text = self.text(trace, "--op", "mm", command="ticket")
        for fact in (
            "# `aten::mm`",
            "Test GPU",
            "| `cuda_runtime_version` | `12040` | 12.4 |",
            "100.000 µs (25.00% of GPU time)",
            "| `gemm` | `[3, 2, 1]` | `[128, 1, 1]` | 1 |",
            "`aten::linear > aten::mm`",
            "| 1 | tensor | `[4, 2]` | `float16` | `[1, 4]` | no |",
            "with_stack=True",
            f"tracer ticket {self.folder}/trace.json --op mm\n",
        ):
            self.assertIn(fact, text)
        arguments = self.brief(trace, "--op", "mm")["variants"][0]["arguments"]
        self.assertEqual(
            [(a["kind"], a["contiguous"], a["value"]) for a in arguments],
            [("tensor", True, None), ("tensor", False, None), ("scalar", None, "0.5")],
        )

    def test_packed_fp4(self):
        arguments = self.brief(moe(1), "--op", "moe")["variants"][0]["arguments"]
        self.assertEqual(
            [(a["physical_k"], a["logical_k"]) for a in arguments[:3]],
            [(None, None), (2048, 4096), (768, 1536)],
        )
        transposed = call("mm", 1, 5, dims=[[64, 512]], types=[FP4], strides=[[1, 64]])
        self.assertEqual(
            self.brief(transposed, "--op", "mm")["variants"][0]["arguments"][0]["logical_k"], 128
        )

    def test_a_hidden_kv_cache_and_who_records_it(self):
        brief = self.brief(EXAMPLE, "--op", "unified_attention")
        self.assertIn("kv_cache", [row["code"] for row in brief["unknowns"]])
        self.assertEqual(
            [(n["name"], n["relation"]) for n in brief["neighbours"]],
            [("_C_cache_ops::reshape_and_cache_flash", "child")],
        )
        self.assertEqual(
            brief["ops"][0]["call_sites"][0]["site"], "model/attention.py(132): forward"
        )

    def test_a_parent_op(self):
        self.assertIn("`gemm`", self.text(small_trace(), "--op", "linear", command="ticket"))

    def test_top(self):
        listing = self.brief(EXAMPLE, "--top", "2", "-o", "a/b")["briefs"]
        self.assertEqual([row["name"] for row in listing], ["aiter::fused_moe_", "aten::mm"])
        self.assertEqual(
            sorted(os.listdir(self.folder / "a/b")),
            [
                "01-aiter_fused_moe_.json",
                "01-aiter_fused_moe_.md",
                "02-aten_mm.json",
                "02-aten_mm.md",
            ],
        )
        self.assertEqual(
            json.loads((self.folder / listing[1]["json_path"]).read_text())["selection"]["op"],
            "aten::mm",
        )

    def test_top_replaces_its_own_briefs_and_no_trace(self):
        trace = call("aten::mm", 1, 5)
        for form in 2 * ["text", "markdown", "html", "csv", "json"]:
            self.text(trace, "--top", "1", "-o", "b", "--format", form, command="ticket")
        other = self.save(call("aten::add", 1, 5), "b/01-aten_mm.json")
        before = other.read_bytes()
        said = self.error(trace, "--top", "1", "-o", "b", command="ticket", code=2)
        self.assertIn("would overwrite", said)
        self.assertEqual(other.read_bytes(), before)

    def test_top_with_reproducers(self):
        names = ("aten::mm", "triton_poi_0", "vllm::moe_forward")
        events = [e for i, n in enumerate(names, 1) for e in call(n, i, 10 - i, dims=[[2]])]
        for _ in range(2):
            listing = self.brief(events, "--top", "3", "-o", "d", "--repro", "d")["briefs"]
        scripts = ["d/01-aten_mm.py", None, "d/03-vllm_moe_forward.py"]
        self.assertEqual([row["reproducer_path"] for row in listing], scripts)
        self.assertEqual([bool(row["reproducer_note"]) for row in listing], [False, True, True])
        self.assertIn('OP = "aten::mm"', (self.folder / scripts[0]).read_text())

    def test_batches(self):
        decode = "execute_4_context_0(sq0sk0sqsq0sqsk0)_generation_4(sq4sk{0}sqsq4sqsk{0})"
        names = [decode.format(kv) for kv in (900, 400, 802)]
        names += ["execute_context_1(50)_generation_0(0)"]
        events = []
        for i, name in enumerate(names, 1):
            events += [annotation(name, 1000 * i - 5, 500)]
            events += call("vllm::attention", i, 10, dims=[[50 if i == 4 else 4]])
        brief = self.brief(events, "--op", "attention")
        expected = [
            ["decode", 4, 4, 802, 201, 400, 900, 3, 3, 30, 10],
            ["prefill", 1, 50, None, None, None, None, 1, 1, 10, 10],
        ]
        self.assertEqual([list(row.values()) for row in brief["batches"]], expected)
        self.assertEqual([v["batches"] for v in brief["variants"]], [[b] for b in brief["batches"]])
        self.assertIn("kv_length", [row["code"] for row in brief["unknowns"]])
        text = self.text(events, "--op", "attention", command="ticket")
        self.assertIn("| decode | 4 | 4 | 802 |", text)
        self.assertEqual(self.brief(small_trace(), "--op", "mm")["batches"], [])

    def test_names_stay_text_and_in_the_folder(self):
        self.text(EVENTS + call("../../x", 77, 500), "--top", "50", "-o", "out", command="ticket")
        self.assertEqual(sorted(os.listdir(self.folder)), ["out", "trace.json"])
        self.assertEqual(len(list(self.folder.glob("out/*.md"))), 22)
        for path in self.folder.glob("out/*.md"):
            self.assertLessEqual(Rendered(path.read_text()).tags, PLAIN_TAGS)

    def test_statuses_and_usage(self):
        self.assertEqual(self.brief([], "--op", "mm", "--repro", "r.py")["status"], "skipped")
        self.assertFalse((self.folder / "r.py").exists())
        self.assertIn(
            "PARTIAL",
            self.text(kineto_text(small_trace())[:-9], "--op", "mm", command="ticket", code=4),
        )
        for words in (
            [],
            ["--top", "2"],
            ["--top", "2", "-o", "d", "--repro", "r.py"],
            ["--gemm-csv", "-"],
            ["--top", "2", "-o", "d", "--op", "mm"],
            ["--op", "mm", "--repro", "trace.json"],
        ):
            self.error(small_trace(), *words, command="ticket", code=2)


class Reproducer(TracerTest):
    def constants(self, events, name):
        self.text(events, "--op", name, "--repro", "r.py", command="ticket")
        found = {}
        for node in ast.parse((self.folder / "r.py").read_text()).body:
            target = getattr(node, "target", None) or getattr(node, "targets", [None])[0]
            if getattr(target, "id", "") in ("OP", "VARIANTS", "DEFAULT_DTYPE"):
                found[target.id] = ast.literal_eval(node.value)
        return found

    def test_holds_the_recorded_facts_as_literals(self):
        hostile = '"""\n);import os#\\\u2028\0'
        events = call(
            "aten::cat",
            1,
            7.5,
            dims=[[[2, 3], [2, 5]], [], [4]],
            types=["TensorList", "Scalar", BF16],
            strides=[[[3, 1], [1, 2]], [], [1]],
            scalars=["", hostile[:-1], ""],
        )
        found = self.constants(events, "cat")
        self.assertEqual(
            (found["OP"], found["DEFAULT_DTYPE"], found["VARIANTS"][0]["traced_us"]),
            ("aten::cat", "bfloat16", 7.5),
        )
        tensors, scalar, _ = found["VARIANTS"][0]["arguments"]
        self.assertEqual(
            tensors["items"][1],
            {"kind": "tensor", "dims": [2, 5], "strides": [1, 2], "dtype": None},
        )
        self.assertEqual(scalar["value"], hostile[:-1])

    def test_a_copy_keeps_its_direction(self):
        events = call("aten::copy_", 1, 5, dims=[[4], [4]], types=["float", "float"])
        events[-1].update(cat="gpu_memcpy", name="Memcpy HtoD (Pinned -> Device)")
        self.text(events, "--op", "copy_", "--repro", "copy.py", command="ticket")
        script = (self.folder / "copy.py").read_text()
        self.assertIn('"copy": "Memcpy HtoD (Pinned -> Device)"', script)

    def test_refuses_what_cannot_be_reproduced(self):
        for events, message in (
            (call("aten::mm", 1, 5), "record_shapes"),
            (call("mm;x::y", 1, 5, dims=[[1]]), "torch.ops"),
        ):
            self.assertIn(
                message,
                self.error(events, "--op", "mm", "--repro", "r.py", "-o", "b.md", command="ticket"),
            )
            self.assertEqual(os.listdir(self.folder), ["trace.json"])
