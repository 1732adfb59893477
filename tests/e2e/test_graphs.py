"""Graph replays, given ops and shapes by a capture. A graph here is a list of (op, kernel)."""

import json

from kit import EXAMPLE, ROOT, TracerTest, annotation, codes, kernel, launch, op, times

LAYER = [("norm", "k_norm"), ("mm_a", "k_gemm"), ("attn", "k_attn"), ("mm_b", "k_gemm")]
MODEL = [("embed", "k_embed")] + LAYER * 2


class Recording:
    def __init__(self):
        self.events, self.time = [], 100

    def tick(self):
        self.time += 100
        return self.time

    def annotate(self, name, start):
        if name:
            self.events.append(annotation(name, start, self.tick() - start))

    def call(self, op_name, kernel_name, batch, named=False, runs=False):
        time = self.tick()
        self.events += [op(op_name, time, 20, dims=[[batch, 64]]), launch(time, time + 5)]
        if named:
            self.events[-1]["args"]["kernel"] = kernel_name
        if runs:
            self.events.append(kernel(time, time + 10, 77, kernel_name))

    def capture(self, pieces, batch, named=True, marked=True):
        start = self.tick()
        for piece in pieces:
            self.events.append(launch(self.tick(), self.time, "cudaStreamBeginCapture"))
            for names in piece:
                self.call(*names, batch, named)
            self.events.append(launch(self.tick(), self.time, "cudaStreamEndCapture"))
        self.annotate(marked and f"capture_{batch}_FULL", start)
        return self

    def eager(self, graph, batch, name=None):
        start = self.tick()
        for names in [("prepare", "k_prepare"), *graph, ("sample", "k_sample")]:
            self.call(*names, batch, runs=True)
        self.annotate(name, start)
        return self

    def replay(self, pieces, name=None, streams=None, order=None):
        """The n-th kernel of the step lasts n µs."""
        start, count = self.tick(), 0
        for piece in pieces:
            correlation = self.tick()
            self.events.append(launch(correlation, self.time, "cudaGraphLaunch"))
            for index in order or range(len(piece)):
                stream = streams[index] if streams else 7
                self.events.append(
                    kernel(
                        correlation, self.tick(), count + index + 1, piece[index][1], stream=stream
                    )
                )
            count += len(piece)
        self.annotate(name, start)
        return self


def truth(graph, repeats=1):
    expected = {}
    for number, (name, _) in enumerate(graph, 1):
        expected[name] = expected.get(name, 0) + number * repeats
    return expected


def decode(batch):
    return f"execute_context_0(0)_generation_{batch}({batch})"


def batches(report, name="attn"):
    row = next(row for row in report["ops"] if row["name"] == name)
    return {v["input_dims"] and v["input_dims"][0][0]: v["calls"] for v in row["variants"]}


class Graphs(TracerTest):
    def merged(self, replay, capture, *words):
        path = capture if isinstance(capture, str) else self.save(capture.events, "capture.json")
        report = self.report(replay.events, "--capture", path, *words)
        self.assertEqual(report["total"], self.report(replay.events)["total"])
        return report

    def test_a_full_graph(self):
        replay = Recording().replay([MODEL], decode(8)).replay([MODEL], decode(8))
        report = self.merged(replay, Recording().capture([MODEL], 8))
        self.assertEqual(
            (times(report), batches(report), report["warnings"]), (truth(MODEL, 2), {8: 4}, [])
        )
        self.assertTrue(all(r["inferred"] and r["kernels"][0]["inferred"] for r in report["ops"]))
        self.assertEqual(
            (report["replays"]["matched_launches"], report["replays"]["matched_percent"]), (18, 100)
        )
        self.assertIn("inferred", self.text(replay.events, "--capture", "capture.json"))
        self.assertIn("--capture", self.text(replay.events))

    def test_the_smallest_batch_that_holds_the_step(self):
        capture = Recording().capture([MODEL], 32).capture([MODEL], 16).capture([MODEL], 8)
        replay = Recording()
        for name in (decode(8), decode(9), "execute_20_context_0(sq0sk0)_generation_20(sq20sk9)"):
            replay.replay([MODEL], name)
        self.assertEqual(batches(self.merged(replay, capture)), {8: 2, 16: 2, 32: 2})
        self.assertEqual(
            batches(self.merged(Recording().replay([MODEL], "step[DECODE bs=12]"), capture)),
            {16: 2},
        )

    def test_two_processes_capture_at_once(self):
        capture = Recording()
        for rank, batch in enumerate((8, 16)):
            events = Recording().capture([MODEL], batch).events
            capture.events += [{**event, "pid": f"[TP0{rank}] 90"} for event in events]
        replay = Recording().replay([MODEL], decode(8)).replay([MODEL], decode(16))
        self.assertEqual(batches(self.merged(replay, capture)), {8: 2, 16: 2})

    def test_a_folder_with_execution_details(self):
        for batch in (8, 16):
            self.save(
                Recording().capture([MODEL], batch, marked=False).events, f"captures/{batch}x"
            )
        details = [{"file": f"{batch}x", "batch_size": batch, "mode": "FULL"} for batch in (8, 16)]
        self.save(json.dumps(details).encode(), "captures/execution_details.json")
        replay = Recording().replay([MODEL], decode(11))
        self.assertEqual(batches(self.merged(replay, "captures")), {16: 2})
        self.save(b"[{", "captures/execution_details.json")
        self.assertIn(
            "execution_details.json: not valid JSON",
            self.error(replay.events, "--capture", "captures"),
        )

    def sglang(self, capture, *sizes):
        """The rows that steps of these batch sizes get. None is a replay outside any step."""
        replay = Recording()
        for size in sizes:
            replay.replay([MODEL], size and f"step[DECODE bs={size}]")
        report = self.merged(replay, capture)
        self.assertEqual(times(report), truth(MODEL, len(sizes)))
        return set(batches(report))

    def test_sglang_names_a_capture_by_its_batch_size(self):
        for folder, name in [("stock", "DecodeCudaGraphRunner_bs_"), ("patched", "bs_")]:
            for size in (4, 8, 64):
                events = Recording().capture([MODEL], size, marked=False).events
                self.save(events, f"{folder}/{name}{size}_rank0.json")
            for size, rows in [(8, 8), (5, 8), (64, 64), (16, None), (65, None), (None, None)]:
                self.assertEqual(self.sglang(folder, size), {rows}, size)
        # The server may have captured 6 or 7 too.
        for size, rows in [(8, 8), (6, None), (9, None)]:
            self.assertEqual(self.sglang("patched/bs_8_rank0.json", size), {rows}, size)

    def test_a_capture_of_no_stated_size_is_held_against_the_step(self):
        capture = Recording().capture([MODEL], 32, marked=False)
        for size, rows in [(32, 32), (64, None), (24, None), (None, 32)]:
            self.assertEqual(self.sglang(capture, size), {rows}, size)

    def test_whole_graphs_in_one_file_are_not_pieces(self):
        capture = Recording().capture([MODEL], 32, marked=False).capture([MODEL], 8, marked=False)
        self.assertEqual(self.sglang(capture, None, None, None, None), {None})
        self.assertEqual(self.sglang(capture, 8, 8), {None})

    def test_shapes_are_not_made_up(self):
        capture = Recording().capture([MODEL], 16).capture([MODEL], 8)
        for name in (None, decode(64)):
            report = self.merged(Recording().replay([MODEL], name), capture)
            self.assertEqual((times(report), batches(report)), (truth(MODEL), {None: 2}))
            self.assertEqual(codes(report), {"capture_without_shapes": 9})

    def test_kernel_names_tell_batches_apart_without_steps(self):
        large = [(name, k.replace("gemm", "big_gemm")) for name, k in MODEL]
        capture = Recording().capture([MODEL], 8).capture([large], 256)
        self.assertEqual(batches(self.merged(Recording().replay([large]), capture)), {256: 2})

    def test_piecewise_graphs_with_equal_kernels(self):
        pieces = [[(f"norm{n}", "k_norm"), (f"mm{n}", "k_gemm")] for n in range(3)]
        for named in (True, False):
            for name in (decode(8), None):
                capture = Recording().capture(pieces, 8, named).capture([MODEL], 8, named)
                replay = Recording().replay(pieces, name).replay(pieces, name)
                self.assertEqual(times(self.merged(replay, capture)), truth(sum(pieces, []), 2))

    def test_several_streams(self):
        graph = [
            ("norm", "k_norm"),
            ("mm_a", "k_gemm"),
            ("act", "k_act"),
            ("mm_b", "k_gemm"),
            ("add", "k_add"),
        ]
        replay = Recording().replay([graph], streams=[7, 7, 7, 8, 7], order=[0, 3, 1, 2, 4])
        self.assertEqual(times(self.merged(replay, Recording().capture([graph], 8))), truth(graph))
        nameless = Recording().capture([graph], 8, named=False)
        self.assertEqual(times(self.merged(replay, nameless)), {"graph_replay": 15})
        for event in replay.events[1:]:
            event["args"]["graph node id"] = (5 << 32) + event["dur"] - 1
        self.assertEqual(times(self.merged(replay, nameless)), truth(graph))

    def test_cuda_captures_have_no_kernel_names(self):
        capture = Recording().capture([MODEL], 8, named=False)
        self.assertEqual(times(self.merged(Recording().replay([MODEL]), capture)), truth(MODEL))
        for other in (MODEL[:-1], [("x", f"k{n}") for n in range(9)]):
            self.assertEqual(
                list(times(self.merged(Recording().replay([other]), capture))), ["graph_replay"]
            )

    def test_nameless_pieces_keep_their_places(self):
        pieces = [[(f"op{n}_{k}", f"k{n}_{k}") for k in range(2 + n % 2)] for n in range(3)]
        capture = Recording().capture(pieces, 8, named=False)
        shortened = [pieces[0], pieces[1][:2], pieces[2]]
        report = self.merged(Recording().replay(shortened, decode(8)), capture)
        expected = {"op0_0": 1, "op0_1": 2, "graph_replay": 3 + 4, "op2_0": 5, "op2_1": 6}
        self.assertEqual((times(report), codes(report)["capture_unchecked"]), (expected, 4))
        stranger = Recording().replay([[("x", "k_x"), ("y", "k_y")]])
        self.assertEqual(times(self.merged(stranger, capture)), {"graph_replay": 3})

    def test_a_nameless_gemm_is_no_all_reduce(self):
        capture = Recording().capture([[("aten::mm", "")] * 4], 8, named=False)
        for name, owner in (("ncclDevKernel_AllReduce", "graph_replay"), ("sgemm", "aten::mm")):
            replay = Recording().replay([[("", name)] * 4])
            self.assertEqual(times(self.merged(replay, capture)), {owner: 10})

    def test_a_far_larger_batch(self):
        replay = Recording().replay([MODEL], decode(8))
        report = self.merged(replay, Recording().eager(MODEL, 512, decode(512)))
        self.assertEqual((times(report), batches(report)), (truth(MODEL), {None: 2}))
        report = self.merged(replay, Recording().capture([MODEL], 512))
        self.assertEqual((batches(report), codes(report)), ({512: 2}, {"capture_padded": 1}))

    def test_a_ticket_says_how_to_get_shapes(self):
        for words in (["--top", "1", "-o", "briefs"], ["--op", "aten::mm"]):
            self.assertIn("--capture PATH", self.text(EXAMPLE, *words, command="ticket"))
        replay = Recording().eager(MODEL[:1], 8).replay([MODEL]).events
        self.assertIn("--capture", self.error(replay, "--op", "attn", command="ticket"))

    def test_a_warm_up_names_them(self):
        capture = Recording().eager(MODEL, 8).capture([MODEL], 8, named=False)
        report = self.merged(Recording().replay([MODEL + [("x", "k_extra")]]), capture)
        self.assertEqual(times(report), truth(MODEL) | {"graph_replay": 10})

    def test_under_a_compiled_region(self):
        replay = Recording().replay([MODEL + [("x", "k_extra")]])
        replay.events.append(op("Torch-Compiled Region: 0/0", 150, 5000))
        self.assertIn("--capture", self.text(replay.events))
        report = self.merged(replay, Recording().capture([MODEL], 8), "--by", "root")
        self.assertEqual(times(report), truth(MODEL) | {"Torch-Compiled Region: 0/0": 10})
        self.assertEqual(
            [(g["name"], g["calls"]) for g in report["groups"]], [("Torch-Compiled Region: 0/0", 1)]
        )

    def test_an_eager_trace(self):
        eager = Recording().eager(MODEL, 8).eager(MODEL, 8)
        for replay in (Recording().replay([MODEL]), Recording().replay([MODEL[:4], MODEL[4:]])):
            report = self.merged(replay, eager)
            self.assertEqual((times(report), batches(report)), (truth(MODEL), {8: 2}))
        steps = Recording().eager(MODEL, 4, decode(4)).eager(MODEL, 8, decode(8))
        self.assertEqual(
            batches(self.merged(Recording().replay([MODEL], decode(8)), steps)), {8: 2}
        )

    def test_what_does_not_match_stays(self):
        changed = [*MODEL[:3], ("attn", "k_other"), *MODEL[4:]]
        report = self.merged(Recording().replay([changed]), Recording().capture([MODEL], 8))
        self.assertEqual(times(report), truth(MODEL) | {"attn": 8, "graph_replay": 4})
        self.assertEqual(codes(report), {"capture_mismatch": 1})

    def test_a_dropped_kernel_does_not_shift_the_rest(self):
        shorter = MODEL[:2] + MODEL[3:]
        self.assertEqual(
            times(self.merged(Recording().replay([shorter]), Recording().capture([MODEL], 8))),
            truth(shorter),
        )

    def test_another_model_is_not_forced_to_fit(self):
        other = [("conv", "k_conv"), ("bn", "k_norm"), ("relu", "k_relu")] * 3
        for capture in (Recording().capture([other], 8), Recording().eager(other, 8)):
            report = self.merged(Recording().replay([MODEL]), capture)
            self.assertEqual(
                (times(report), codes(report)["capture_mismatch"]), ({"graph_replay": 45}, 9)
            )

    def test_the_example_with_stacks(self):
        capture = ROOT / "examples/moe_model_capture.json.gz"
        words = ["--capture", capture, "--stacks", "--step", "2", "--op", "fused_moe"]
        (row,) = self.report(EXAMPLE, *words)["ops"]
        self.assertEqual((row["calls"], row["parents"][0]["chain"]), (4, ["vllm::moe_forward"]))
        self.assertEqual(
            {site["module"][-11:] for site in row["call_sites"]},
            {f"SparseMoe_{n}" for n in range(4)},
        )

    def test_a_capture_is_an_input_too(self):
        self.save(Recording().capture([MODEL], 8).events, "capture.json")
        self.assertIn(
            "would overwrite",
            self.error(EXAMPLE, "--capture", "capture.json", "-o", "capture.json", code=2),
        )
        self.assertIn("missing: cannot open", self.error(EXAMPLE, "--capture", "missing"))
