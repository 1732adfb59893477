"""Wall time, its causes, the critical path and syncs. Expected values are worked out by hand, or
come from the simulation that wrote the trace."""

import json
import random

import runs
from formats import Run, torch_npu
from kit import (
    SHARED,
    TracerTest,
    annotation,
    frame,
    kernel,
    kineto_text,
    launch,
    nanoseconds,
    needs_real_traces,
    op,
    span,
)
from runs import LOADER, Loop


def step(number, ts, dur):
    return annotation(f"ProfilerStep#{number}", ts, dur)


def work(number, launched, start, dur, name="aten::mm", tid=90, **where):
    """An op of 10 us whose launch call runs from 2 to 5 us into it."""
    return [
        op(name, launched, 10, tid=tid),
        launch(number, launched + 2, dur=3, tid=tid),
        kernel(number, start, dur, **where),
    ]


def causes(holder):
    return {row["cause"]: row["time_us"] for row in holder["breakdown"]}


class StepTest(TracerTest):
    def triage(self, events, *words, **options):
        report = self.report(events, *words, command="triage", **options)
        wall = nanoseconds(report["wall_us"])
        for rows in report["breakdown"], report["critical_path"]["ops"]:
            self.assertEqual(sum(nanoseconds(row["time_us"]) for row in rows), wall)
        if {row["device"] for row in report["steps"]} == {r["device"] for r in report["devices"]}:
            self.assertEqual(sum(nanoseconds(row["wall_us"]) for row in report["steps"]), wall)
        return report

    def walls(self, events, *words):
        return [row["wall_us"] for row in self.triage(events, *words)["steps"]]

    def findings(self, events, *words):
        return [row["code"] for row in self.triage(events, *words)["findings"]]


class PlantedCauses(StepTest):
    def check(self, where, cases):
        for seed, (code, cause, plant) in enumerate(cases):
            for size in 1500, 4000, 15000:
                with self.subTest(code=code, cause=cause, size=size):
                    loop = Loop(seed * size).steps(6, **{where: lambda loop: plant(loop, size)})
                    report = self.triage(loop.events)
                    self.assertEqual(report["wall_us"], loop.host - loop.start)
                    self.assertEqual(report["findings"][0]["code"], code)
                    self.assertGreaterEqual(min(f["percent"] for f in report["findings"]), 2)
                    others = [name for name in causes(report) if name != "compute"]
                    self.assertEqual(others[0], cause or others[0])

    def test_a_fault_at_each_steps_start_comes_first(self):
        self.check("before", runs.AT_START)

    def test_a_fault_between_ops_comes_first(self):
        self.check("between", runs.BETWEEN_OPS[:1])
        for size in 1500, 3000:
            loop = Loop(size).steps(3, between=lambda loop: runs.tiny_ops(loop, size))
            self.assertEqual(self.findings(loop.events)[0], "short_kernels")

    def test_nothing_stands_out_in_a_healthy_run(self):
        for seed in range(10):
            loop = Loop(seed, noise=0.05 * (seed % 5)).steps(3 + seed)
            report = self.triage(loop.events)
            self.assertEqual(report["findings"], [])
            self.assertEqual((report["verdict"], report["limit"]), ("kernel_bound", "compute"))
            self.assertFalse(any(row["outlier"] for row in report["steps"]))
        self.assertIn("Nothing stands out", self.text(loop.events, command="triage"))

    def test_a_fault_of_under_one_percent_is_no_finding(self):
        for code, _, plant in runs.AT_START:
            loop = Loop().steps(6, before=lambda loop: plant(loop, 60))
            self.assertEqual(self.findings(loop.events), [], code)


class AnyTrace(StepTest):
    def test_causes_and_path_add_up_whatever_overlaps(self):
        """Spans lie anywhere: some are empty, steps cross, and work precedes its launch."""
        calls = ["cudaLaunchKernel"] * 4 + ["cudaGraphLaunch", "cudaMemcpyAsync", "cudaFree"]
        calls += ["cudaStreamSynchronize", "cudaStreamBeginCapture", "cudaStreamEndCapture"]
        names = ["aten::mm", "aten::item", LOADER, "autograd::engine::evaluate_function: A"]
        for seed in range(60):
            dice, events = random.Random(seed), []

            def when():
                return dice.randrange(-500, 20000), dice.choice([0, 1, 30, 200, 3000])

            for i in range(1, dice.randrange(3, 60)):
                tid, (ts, dur) = dice.randrange(90, 93), when()
                where = {"device": dice.randrange(2), "stream": dice.randrange(3)}
                made = [
                    op(dice.choice(names), *when(), tid=tid),
                    launch(i, ts, dice.choice(calls), dur=dur, tid=tid),
                    kernel(i, *when(), cat=dice.choice(["kernel", "gpu_memcpy"]), **where),
                    annotation(f"ProfilerStep#{i}" if seed % 2 else "step[DECODE bs=1]", *when()),
                    span("overhead", "Buffer Flush", *when(), pid=-1, tid=0),
                ]
                events += [e for e, odds in zip(made, (7, 9, 9, 1, 1)) if dice.randrange(10) < odds]
            words = dice.choice([[], [], ["--window", "2000:9000"], ["--stacks"]])
            with self.subTest(seed=seed):
                report = self.triage(events, *words)
                self.assertTrue(all(row["time_us"] > 0 for row in report["breakdown"]))
                self.assertTrue(all(row["percent"] <= 100 for row in report["findings"]))
                self.assertTrue(all((row["span_percent"] or 0) <= 100 for row in report["ops"]))


class Tiles(StepTest):
    def test_a_step_ends_with_its_range_or_its_work(self):
        events = [step(1, 1000, 100), step(2, 1100, 900), step(3, 2000, 5)]
        events += work(1, 1010, 1020, 480) + work(2, 1110, 1500, 100)
        self.assertEqual(self.walls(events), [500, 500])
        self.assertEqual(self.walls(events, "--step", 2), [500])
        report = self.triage(events, "--step", 2)
        self.assertEqual(causes(report), {"python": 400, "compute": 100})

    def test_steps_without_work_count_up_to_sixteen_in_a_row(self):
        events = [step(i, 1000 * i, 1000) for i in range(1, 41)]
        events += work(1, 2000, 2010, 100) + work(2, 30000, 30010, 100)
        self.assertEqual(self.walls(events), [1000] * (1 + 16 + 1))

    def test_the_first_step_starts_after_earlier_work(self):
        events = [step(1, 1000, 100)] + work(2, 1010, 1300, 200)
        self.assertEqual(self.walls(events + work(1, 900, 910, 390)), [200])
        self.assertEqual(self.walls(events + [kernel(1, 910, 390)]), [200])
        self.assertEqual(self.walls(events), [500])

    def test_or_after_work_that_was_not_recorded(self):
        self.assertEqual(self.walls([step(1, 1000, 100)] + work(1, 1010, 3000, 200)), [200])

    def test_a_serving_step_owns_the_work_after_its_range(self):
        events = []
        for i in range(2):
            events += [annotation("step[DECODE bs=1]", 1000 + 500 * i, 50)]
            events += work(2 * i + 1, 1010 + 500 * i, 1020 + 500 * i, 100)
            events += work(2 * i + 2, 1060 + 500 * i, 1120 + 500 * i, 200)
        self.assertEqual(self.walls(events), [500, 320])

    def test_work_that_a_filter_leaves_out_is_no_idle_time(self):
        events = work(1, 1000, 1010, 100) + work(2, 1010, 1110, 500, stream=8)
        events += work(3, 1020, 1610, 100)
        self.assertEqual(causes(self.triage(events, "--stream", 7)), {"compute": 700})

    def test_a_window_keeps_the_gap_between_two_steps(self):
        loop = Loop().steps(3, before=lambda loop: loop.spend(30000, annotation, LOADER))
        edge = loop.step_ends[0] - loop.start
        report = self.triage(loop.events, "--window", f"{edge - 3000}:{edge + 38000}")
        self.assertEqual((report["limit"], report["step_time"]), ("input", None))
        self.assertAlmostEqual(report["gaps"][0]["window_us"], edge, delta=5)

    def test_a_gap_before_the_first_step_has_no_cause(self):
        events = [kernel(7, 1005, 5), step(1, 1000, 100)] + work(1, 1010, 5000, 200, stream=8)
        self.assertEqual([gap["wall_cause"] for gap in self.triage(events)["gaps"]], [None])

    def test_an_outlier_is_named_with_its_cause(self):
        def slow_once(loop):
            loop.spend(3000 if len(loop.step_ends) == 9 else 10, annotation, LOADER)

        loop = Loop(noise=0.02).steps(12, before=slow_once)
        report = self.triage(loop.events)
        outliers = [(row["step"], row["differs_in"]) for row in report["steps"] if row["outlier"]]
        self.assertEqual(outliers, [(9, "data_loading")])
        lengths = sorted(b - a for a, b in zip([loop.start] + loop.step_ends, loop.step_ends))
        self.assertEqual(report["step_time"]["median_us"], (lengths[5] + lengths[6]) / 2)
        self.assertEqual(report["step_time"]["max_us"], lengths[-1])
        self.assertIn("more of data loading", self.text(loop.events, command="triage"))

    def test_a_cut_trace_marks_its_last_step(self):
        loop = Loop().steps(4)
        text = kineto_text(sorted(loop.events, key=lambda event: event["ts"]))
        report = self.triage(text[: len(text) * 7 // 8], code=4)
        self.assertEqual([row["incomplete"] for row in report["steps"]], [False] * 3 + [True])
        self.assertAlmostEqual(
            report["step_time"]["mean_us"], (loop.step_ends[2] - loop.start) / 3, places=2
        )

    def test_repeating_work_without_marks_gets_a_hint(self):
        def model(repeats):
            names = ["embed"] + ["attend", "project"] * 12 + ["norm", "logits"]
            return [
                event
                for i, name in enumerate(names * repeats, 1)
                for event in [launch(i, 20 * i), kernel(i, 20 * i + 5, 10, name)]
            ]

        self.assertIn("repeat 5 times", self.text(model(5), command="triage"))
        self.assertNotIn("repeat", self.text(model(1), command="triage"))


class Causes(StepTest):
    def gap(self, *host):
        """From 1100 to 2100 the device idles, and its next work is launched by 2095."""
        events = work(1, 980, 1000, 100) + work(2, 2090, 2100, 100) + list(host)
        return events + work(3, 2105, 2900, 100)

    def test_the_first_cause_that_applies_wins(self):
        events = self.gap(
            annotation(LOADER, 1100, 300),
            launch(7, 1200, "cudaMalloc", dur=300),
            annotation("compile_inner (dynamo_timed)", 1450, 250),
            launch(8, 1650, "cudaDeviceSynchronize", dur=150),
            span("overhead", "Activity Buffer Request", 1150, 20, pid=-1, tid=0),
        )
        self.assertEqual(
            causes(self.triage(events)),
            {
                "compute": 300,
                "profiler": 20,
                "data_loading": 280,
                "allocator": 100,
                "compilation": 200,
                "sync": 100,
                "python": 290,
                "op_dispatch": 2,
                "launch_calls": 3,
                "kernel_gaps": 705,
            },
        )

    def test_loading_code_is_not_the_profilers(self):
        pause = span("overhead", "Lazy Function Loading", 1300, 100, pid=-1, tid=0)
        found = causes(self.triage(self.gap(launch(7, 1300, "cudaFuncGet", dur=100), pause)))
        self.assertEqual((found["compilation"], found.get("profiler")), (100, None))

    def test_a_gap_names_its_range_its_op_and_its_line(self):
        events = self.gap(
            annotation("train", 900, 2000),
            annotation("Optimizer.step#Adam.step", 1150, 900),
            frame("train.py(12): update", 1160, 880),
            op("aten::outer", 1200, 800),
            op("aten::inner", 1250, 700),
        )
        gap = self.triage(events, "--stacks")["gaps"][0]
        self.assertEqual(
            [gap[key] for key in ("wall_cause", "range", "op", "python_line")],
            ["op_dispatch", "Optimizer.step#Adam.step", "aten::inner", "train.py(12): update"],
        )

    def test_the_backward_thread_waits_for_the_main_one(self):
        events = work(1, 980, 1000, 100) + [op("aten::loss", 1100, 900)]
        events += work(2, 2090, 2100, 100, "autograd::engine::evaluate_function: A", tid=91)
        self.assertEqual(causes(self.triage(events))["op_dispatch"], 902)

    def test_a_helper_thread_does_not_hide_the_loader(self):
        events = [step(1, 1000, 1100), annotation(LOADER, 1000, 990)] + work(9, 1990, 2000, 100)
        events += work(1, 1490, 1500, 10, "aten::copy_", tid=91, stream=9)
        self.assertEqual(causes(self.triage(events))["data_loading"], 975)

    def test_a_wait_for_another_gpu_is_not_the_hosts_fault(self):
        events = [step(1, 1000, 4040)]
        for i in range(4):
            events += work(2 * i + 1, 1000 + 1010 * i, 1005 + 1010 * i, 1000, device=i % 2)
            events += [launch(2 * i + 2, 1010 + 1010 * i, "cudaStreamSynchronize", dur=998)]
        report = self.triage(events)
        self.assertEqual(causes(report)["other_device"], 4 * 995)
        self.assertEqual(report["verdict"], "kernel_bound")
        self.assertIn("other_device", self.findings(events))

    def test_the_host_waits_for_gloo_only_if_it_goes_on_when_that_ends(self):
        for length, waited in (2990, 2990), (1000, None), (3600, None):
            events = [step(1, 1000, 4200), annotation("gloo:all_reduce", 2005, length, tid=91)]
            events += work(1, 1000, 1005, 1000) + work(2, 5000, 5010, 190)
            self.assertEqual(causes(self.triage(events)).get("host_comm"), waited)
            self.assertEqual("host_comm" in self.findings(events), bool(waited))
            busy = events + [op("aten::linalg_eigh", 2000, 2998)]
            self.assertNotIn("host_comm", causes(self.triage(busy)))

    def test_the_limit_needs_a_fifth(self):
        cases = (190, "compute", "kernel_bound"), (210, "communication", "mixed")
        for time, limit, verdict in cases:
            events = work(1, 980, 1000, 1000 - time) + work(2, 990, 2000 - time, time, "c10d::x")
            events[-1]["name"] = "ncclDevKernel_AllReduce"
            report = self.triage(events)
            self.assertEqual((report["limit"], report["verdict"]), (limit, verdict))

    def test_a_host_that_is_ahead_is_not_the_limit(self):
        events = [e for i in range(9) for e in work(i + 1, 900 + 10 * i, 1000 + 500 * i, 100)]
        report = self.triage(events)
        self.assertEqual((report["limit"], report["verdict"]), ("device_gaps", "mixed"))

    def test_a_verdict_on_few_events_says_that_it_is_thin(self):
        for count in 19, 20:
            events = [e for i in range(count) for e in work(i + 1, 900 + 10 * i, 2000 + 99 * i, 99)]
            self.assertEqual(self.triage(events)["verdict_basis"]["is_thin"], count == 19)
            text = self.text(events, command="triage")
            self.assertEqual("evidence is thin: only 19 GPU events" in text, count == 19)

    def test_a_limit_says_when_its_share_is_not_of_wall_time(self):
        for last, is_set_aside in (1330, False), (9000, True):
            starts = 1000, 1110, 1220, last
            events = [e for i, ts in enumerate(starts) for e in work(i + 1, ts - 10, ts, 100)]
            text = self.text(events, command="triage")
            self.assertEqual("of the time that is not set aside" in text, is_set_aside)

    def test_an_elementwise_op_is_told_to_fuse_and_a_matrix_op_to_tune(self):
        for name, lever in ("aten::mul", "Fuse it with"), ("aten::mm", "Check that the algorithm"):
            events = [
                event
                for i in range(9)
                for event in [
                    op(name, 900 + 10 * i, 10, dims=[[512, 512]] * 2, types=["float"] * 2),
                    *work(i + 1, 900 + 10 * i, 1000 + 500 * i, 500)[1:],
                ]
            ]
            self.assertIn(lever, self.triage(events, "--gpu", "H100 SXM")["findings"][0]["lever"])

    def test_a_finding_shortens_a_kernels_name_and_keeps_it_whole_as_its_subject(self):
        name = "void lib::scan<" + ", ".join(["lib::Accessor<float, 3ul>"] * 30) + ">(float*)"
        events = [launch(1, 990), kernel(1, 1000, 500, name)]
        finding = self.triage(events)["findings"][0]
        self.assertEqual((finding["code"], finding["subject"]), ("outside_op", name))
        self.assertIn("scan", finding["evidence"])
        self.assertLess(len(finding["evidence"]), 250)

    def test_a_long_gap_is_not_set_aside_in_the_loader_or_on_every_device(self):
        def device(number, *host):
            starts = 1000, 1110, 9000, 9110
            events = [
                event
                for i, ts in enumerate(starts, 10 * number + 1)
                for event in work(i, ts - 10, ts, 100, device=number, tid=90 + number)
            ]
            return events + list(host)

        self.assertEqual(self.findings(device(0))[0], "long_gap")
        loading = device(0, annotation(LOADER, 1300, 7000))
        self.assertEqual(self.findings(loading)[0], "data_loading")
        self.assertNotIn("long_gap", self.findings(device(0) + device(1)))

    def test_ascends_sync_calls_are_waits(self):
        events = json.loads(torch_npu([Run(1, "aten::mm", "gemm", 1000, 500)])[0])
        tid = next(event["tid"] for event in events if event.get("cat") == "cpu_op")
        call = span("", "AscendCL@aclrtSynchronizeStream", 1100, 405, pid=777, tid=tid)
        self.assertEqual([row["wait_us"] for row in self.triage(events + [call])["syncs"]], [405])


class Syncs(StepTest):
    def syncs(self, *host, after=1600):
        """The device computes from 1010 to 1500."""
        events = work(1, 1000, 1010, 490) + list(host) + work(9, after - 10, after, 100)
        keys = "kind", "name", "count", "wait_us", "idle_after_us"
        return [tuple(row[key] for key in keys) for row in self.triage(events)["syncs"]]

    def test_each_kind_of_asker(self):
        copy = [
            launch(2, 1100, "cudaMemcpyAsync", dur=410),
            kernel(2, 1500, 2, "Memcpy DtoH (Device -> Pageable)", "gpu_memcpy"),
            launch(3, 1515, "cudaStreamSynchronize", dur=5),
        ]
        for names, kind in (
            (["aten::item", "aten::_local_scalar_dense"], "item"),
            (["aten::to", "aten::copy_"], "pageable_copy"),
            (["aten::nonzero"], "op"),
        ):
            ops = [op(name, 1090 + i, 440 - 2 * i) for i, name in enumerate(names)]
            self.assertEqual(self.syncs(*ops, *copy), [(kind, names[0], 1, 415, 80)])
        name = "cudaDeviceSynchronize"
        explicit = launch(2, 1100, name, dur=410)
        self.assertEqual(self.syncs(explicit), [("explicit", name, 1, 410, 90)])
        free = launch(2, 1100, "cudaFree", dur=450)
        self.assertEqual(self.syncs(free), [("free", "cudaFree", 1, 400, 100)])

    def test_a_copy_that_returns_at_once_is_none(self):
        copy = launch(2, 1100, "cudaMemcpyAsync", dur=5), kernel(2, 1500, 2, cat="gpu_memcpy")
        self.assertEqual(self.syncs(*copy), [])

    def test_a_wait_is_no_host_time_of_its_op(self):
        events = work(1, 1000, 1010, 490) + [op("aten::copy_", 1090, 440)]
        events += [launch(2, 1100, "cudaMemcpyAsync", dur=410)]
        events += [kernel(2, 1500, 2, cat="gpu_memcpy")]
        self.assertEqual(self.triage(events)["ops"][1]["variants"][0]["host_us"], 30)

    def test_a_slow_launch_is_a_wait_only_behind_a_deep_queue(self):
        for depth, kinds in (1000, ["full_queue"]), (100, []):
            events = [e for i in range(1, depth) for e in (launch(i, i), kernel(i, 900 * i, 900))]
            events += [launch(depth, depth, dur=800), kernel(depth, 900 * depth, 900)]
            self.assertEqual([row["kind"] for row in self.triage(events)["syncs"]], kinds)

    def test_a_full_queue_that_cupti_reports_is_a_wait(self):
        pause = span("overhead", "Command Buffer Full", 1102, 38, pid=-1, tid=0)
        slow = launch(2, 1100, dur=50), kernel(2, 1500, 100)
        self.assertEqual(self.syncs(*slow, pause), [("full_queue", None, 1, 40, 0)])

    def test_a_sync_on_an_idle_device_costs_nothing(self):
        events = work(1, 1000, 1010, 10) + [launch(2, 1100, "cudaStreamSynchronize", dur=5)]
        sync = self.triage(events + work(3, 1500, 1510, 10))["syncs"][0]
        self.assertEqual((sync["idle_after_us"], sync["cost_us"]), (405, 0))


class CriticalPath(StepTest):
    def on_gpu(self, events):
        rows = self.triage(events)["critical_path"]["ops"]
        return {row["name"]: row["time_us"] for row in rows if row["kind"] == "gpu"}

    def streams(self):
        """`last` could have waited for either of the others, and `aside` ended later."""
        events = work(1, 1000, 1010, 3000, "first", stream=20)
        events += work(2, 1020, 1030, 3020, "aside", stream=28)
        return events + work(5, 1060, 4055, 2000, "last", stream=24)

    def test_a_recorded_event_names_the_stream(self):
        args = {"stream": 24, "correlation": 4, "wait_on_stream": 20}
        args["wait_on_cuda_event_record_corr_id"] = 3
        wait = span("cuda_sync", "Stream Wait Event", 1050, 2, args, pid=0, tid=24)
        self.assertEqual(self.on_gpu(self.streams() + [wait]), {"first": 3000, "last": 2000})

    def test_without_one_the_times_decide_and_that_is_said(self):
        self.assertEqual(self.on_gpu(self.streams()), {"aside": 3020, "last": 2000})
        self.assertEqual(self.triage(self.streams())["critical_path"]["inferred_links"], 1)

    def test_work_that_the_host_outruns_is_not_on_it(self):
        events = [step(1, 1000, 1000)] + work(1, 1000, 1010, 300, "hidden")
        events += work(2, 1500, 1510, 400, "awaited")
        events += [launch(3, 1520, "cudaDeviceSynchronize", dur=400)]
        self.assertEqual(self.on_gpu(events), {"awaited": 400})

    def test_it_passes_through_the_backward_thread(self):
        events = [step(1, 1000, 2000)] + work(1, 1000, 1010, 50)
        events += work(3, 2500, 2510, 490, "update")
        events += [op("autograd::engine::evaluate_function: A", 1100, 1300, tid=91)]
        events += work(2, 1200, 1210, 50, tid=91)
        rows = {row["name"]: row["time_us"] for row in self.triage(events)["critical_path"]["ops"]}
        self.assertEqual(rows["autograd::engine::evaluate_function: A"], 1290)
        self.assertEqual(self.on_gpu(events), {"update": 490})

    def test_a_wait_whose_call_is_missing_is_inferred(self):
        events = [step(1, 1000, 5100)] + work(1, 1000, 1010, 5000) + [op("after", 6030, 70)]
        self.assertEqual(self.on_gpu(events), {"aten::mm": 5000})
        self.assertEqual(self.on_gpu(events[:-1] + [op("after", 5000, 1100)]), {})


class Advice(StepTest):
    def host_bound(self, outer=None, inner=None, call="cudaLaunchKernel"):
        events = [op(outer, 990, 3000)] if outer else []
        events += [op(inner, 1500, 2000)] if inner else []
        for i in range(1, 26):
            events += work(i, 900 + 100 * i, 910 + 100 * i, 20, f"aten::op{i}")
            events[-2]["name"] = call
        report = self.triage(events)
        return next(row["lever"] for row in report["findings"] if row["code"] == "idle"), report

    def test_the_lever_fits_what_the_model_does_already(self):
        self.assertIn("torch.compile", self.host_bound()[0])
        lever, report = self.host_bound("Torch-Compiled Region: 0/0")
        self.assertIn("is compiled", lever)
        self.assertEqual([report["compile"][key] for key in ("compiled_us", "eager_us")], [500, 0])
        lever, report = self.host_bound("Torch-Compiled Region: 0/0", "Torch-Compiled Region: 1/0")
        self.assertIn("graph breaks", lever)
        self.assertEqual([report["compile"][key] for key in ("regions", "graph_breaks")], [2, 1])
        self.assertIn("in use already", self.host_bound(call="cudaGraphLaunch")[0])

    def test_an_optimizer_on_the_cpu_is_not_told_to_fuse(self):
        def update(loop):
            loop.spend(20000, annotation, "Optimizer.step#CPUAdam.step")

        finding = self.triage(Loop().steps(3, before=update).events)["findings"][0]
        self.assertIn("run on the CPU", finding["lever"])

    def test_workers_that_only_start_late_are_enough(self):
        def load(loop):
            name = LOADER.replace("SingleProcess", "MultiProcessing")
            loop.spend(30 if loop.step_ends else 50000, annotation, name)

        finding = self.triage(Loop().steps(5, before=load).events)["findings"][0]
        self.assertIn("Only one step waits", finding["lever"])

    def test_each_op_has_its_own_share_of_the_span(self):
        events = work(1, 900, 1000, 100, "aten::small") + work(2, 920, 1100, 900, "aten::large")
        shares = {row["name"]: row["span_percent"] for row in self.triage(events)["ops"]}
        self.assertEqual(shares, {"aten::large": 90, "aten::small": 10})

    def test_no_op_is_host_bound_on_a_busy_device(self):
        events = work(1, 900, 910, 9000, "aten::large")
        for i in range(2, 50):
            events += [op("aten::small", 100 * i + 900, 90), launch(i, 100 * i + 910)]
            events += [kernel(i, 9890 + 10 * i, 10)]
        self.assertNotIn("host_bound_op", self.findings(events))

    def test_calls_that_overlap_fill_the_span_once(self):
        events = [e for i in range(1, 5) for e in work(i, 20 * i, 200, 1000, stream=i)]
        self.assertEqual(self.triage(events)["ops"][0]["span_percent"], 100)

    def test_a_copy_crosses_the_link_once(self):
        shapes = {"dims": [[1000, 1000], [1000, 1000], []], "types": ["float", "float", "Scalar"]}
        for name, rate in ("Memcpy HtoD (Pinned -> Device)", 5), ("Memcpy DtoD", 10):
            events = [op("aten::copy_", 1000, 20, **shapes), launch(1, 1005, "cudaMemcpyAsync")]
            report = self.triage(events + [kernel(1, 1015, 800, name, "gpu_memcpy")])
            self.assertEqual(report["ops"][0]["variants"][0]["gb_per_s"], rate)


@needs_real_traces
class RealTraces(StepTest):
    def test_the_tensorboard_plugins_step_time(self):
        report = self.triage(SHARED / "traces/steps/resnet_no_workers.json.gz")
        self.assertAlmostEqual(report["step_time"]["mean_us"], 177592, delta=1)
        self.assertEqual(report["limit"], "input")
        self.assertIn("num_workers", report["findings"][0]["lever"])

    def test_limits(self):
        for name, limit in (
            ("kineto/training_ops", "device_gaps"),
            ("kineto/mi300_resnet_training", "communication"),
            ("kineto/sglang_prefill", "compute"),
            ("kineto/h100_bert", "host"),
            ("graphs/vllm_decode/replay", "compute"),
            ("ascend/queued", "host"),
        ):
            self.assertEqual(self.triage(SHARED / f"traces/{name}.json.gz")["limit"], limit, name)
