"""What vendors record in their own way: devices, commands, grids and copies. And traces whose
rows tracer does not understand. All are synthetic."""

import json

from kit import TracerTest, call, codes, kernel, launch, op, small_trace, span
from test_dialects import label, untyped

MI300X = {"name": "AMD Instinct MI300X", "computeMajor": 9, "computeMinor": 4, "numSms": 304}


def listing(devices, events):
    devices = [device | {"id": number} for number, device in enumerate(devices)]
    return json.dumps({"deviceProperties": devices, "traceEvents": events}).encode()


def with_args(event, **args):
    return event | {"args": event["args"] | args}


class Devices(TracerTest):
    def names(self, devices, *ordinals):
        events = [kernel(1, 10, 5, device=ordinal) for ordinal in ordinals]
        return self.report(listing(devices, events))["sources"][0]["devices"]

    def test_the_only_device_is_the_one_used(self):
        self.assertEqual(self.names([MI300X], 2), [MI300X["name"]])

    def test_it_gets_its_roof(self):
        events = call("aten::mm", 1, 50, dims=[[8, 4], [4, 2]], types=["float", "float"])
        events[-1] = kernel(1, 1020, 50, device=2)
        report = self.report(listing([MI300X], events), command="triage")
        self.assertEqual(report["roof"]["name"], "MI300X")

    def test_one_of_several_that_are_alike(self):
        self.assertEqual(self.names([MI300X] * 8, 9), [MI300X["name"]])

    def test_each_rank_of_a_joined_file_has_its_only_device(self):
        events = []
        for rank in 0, 1:
            own = call("aten::mm", 1, 5)[:2] + [kernel(1, 1020, 5, device=2 + rank)]
            events += [event | {"pid": f"[TP0{rank}] {event['pid']}"} for event in own]
        devices = [MI300X | {"id": 0}, {"name": "AMD Instinct MI325X", "id": 0}]
        text = self.text(json.dumps({"deviceProperties": devices, "traceEvents": events}).encode())
        self.assertRegex(text, "GPU 2 of rank 0: [^;]*MI300X; GPU 3 of rank 1: .*MI325X")

    def test_no_name_is_guessed(self):
        self.assertFalse(any(self.names([MI300X, MI300X | {"numSms": 38}], 2)))
        self.assertFalse(any(self.names([MI300X], 2, 3)))


class Rocm(TracerTest):
    def commands(self, call_name):
        names = "CopyHostToDevice", "FillBuffer", "Marker", "CopyKernel(float*)"
        events = [op("aten::copy_", 1, 9), launch(1, 2, call_name)]
        events += [kernel(1, 10 * n + 10, 5, name) for n, name in enumerate(names)]
        report = json.loads(self.text(events, "--json", "-"))
        return {row["name"]: row["kind"] for row in report["ops"][0]["kernels"]}, codes(report)

    def test_commands_that_are_listed_as_kernels(self):
        kinds = {"CopyHostToDevice": "memcpy", "FillBuffer": "memset"}
        kinds["CopyKernel(float*)"] = "kernel"
        self.assertEqual(self.commands("hipMemcpyAsync"), (kinds, {"not_work": 1}))

    def test_other_vendors_kernels_may_have_those_names(self):
        kinds, warnings = self.commands("cudaLaunchKernel")
        self.assertEqual((list(kinds.values()), warnings), (["kernel"] * 4, {}))

    def test_grids_are_in_blocks(self):
        sizes = {"grid": [1000, 8, 3], "block": [256, 2, 1]}
        for name, grid in (
            ("hipExtModuleLaunchKernel", "[4, 4, 3]"),
            ("hipExtLaunchKernel", "[1000, 8, 3]"),
            ("hipModuleLaunchKernel", "[1000, 8, 3]"),
        ):
            for on_launch, on_kernel in (sizes, sizes), (sizes, {}), ({}, sizes):
                events = [
                    op("aten::mm", 1, 9),
                    with_args(launch(1, 2, name), **on_launch),
                    with_args(kernel(1, 20, 5), **on_kernel),
                ]
                self.assertIn(grid, self.text(events, "--op", "aten::mm", command="ticket"))


class Copies(TracerTest):
    def direction(self, name, args=None, asked=None, cat="gpu_memcpy"):
        events = [
            with_args(launch(1, 2, "hipMemcpyAsync"), **({"kind": asked} if asked else {})),
            with_args(kernel(1, 20, 5, name, cat), **(args or {})),
        ]
        (row,) = self.report(events, command="triage")["copies"]
        return row["direction"]

    def test_names(self):
        for name, direction in {
            "Memcpy HtoD (Pageable -> Device)": "HtoD",
            "Memcpy AtoH (Array -> Pinned)": "DtoH",
            "Memcpy PtoP (Device -> Device)": "PtoP",
            "MemcpyD2H": "DtoH",
            "CopyDeviceToDevice": "DtoD",
            "Memcpy M2D (MEMORY(Unknown) -> DEVICE)": "HtoD",
            "Memcpy D2M (DEVICE -> MEMORY(Unknown))": "DtoH",
            "Memcpy M2H (MEMORY(Unknown) -> HOST)": "HtoH",
            "Memcpy S2D (SHARED -> DEVICE)": "other",
            "Memcpy": "other",
        }.items():
            self.assertEqual(self.direction(name), direction, name)

    def test_arguments(self):
        self.assertEqual(self.direction("Memcpy", {"copy kind": "DtoD"}), "DtoD")
        self.assertEqual(self.direction("Memcpy", {"kind": "HtoD"}), "HtoD")
        mtia = {"direction": "DEVICE_TO_HOST"}
        self.assertEqual(self.direction("dma_request", mtia, cat="mtia_ccp_events"), "DtoH")

    def test_what_hip_was_asked_for_comes_first(self):
        for asked, direction in ("1", "HtoD"), (2, "DtoH"), ("3", "DtoD"), ("4", "DtoD"):
            self.assertEqual(self.direction("Memcpy DtoD", {"kind": "DtoD"}, asked), direction)


HOST_ONLY = [op("aten::mm", 1, 9)]
NOT_UNDERSTOOD = {
    "GPU2 (2)": [label("process", "GPU2", 8), untyped("a", 8, 1, 5, 2), untyped("b", 8, 1, 9, 2)],
    "vk_dispatch (1)": [span("vk_dispatch", "gemm", 1, 5)],
    "/device:TPU:0 (1)": [label("process", "/device:TPU:0", 3), untyped("fusion", 3, 1, 5, 2)],
    "hpu_op (1)": HOST_ONLY + [launch(1, 2), span("hpu_op", "gemm", 20, 5, pid=0)],
}


class NotUnderstood(TracerTest):
    def test_the_reason_says_what_was_seen(self):
        for seen, events in NOT_UNDERSTOOD.items():
            report = self.report(json.dumps(events).encode())
            self.assertEqual(report["status"], "skipped")
            self.assertIn(seen, report["reason"])
            self.assertIn("may be a GPU's", report["reason"])

    def test_no_command_denies_the_work(self):
        self.save(small_trace(), "job/rank0.json")
        for number, events in enumerate(NOT_UNDERSTOOD.values()):
            path = self.save(json.dumps(events).encode(), "job/other.trace.json")
            twin = self.save(json.dumps(events + [{}]).encode(), "twin.json")
            for words in (
                ("analyze", path),
                ("analyze", path, twin),
                ("triage", path),
                ("ticket", path, "--op", "aten::mm"),
                ("diff", path, "job/rank0.json"),
                ("ranks", "job"),
                ("merge", "job", "-o", f"merged{number}.json"),
                ("report", "job", "-o", f"reports{number}"),
            ):
                run = self.run_tracer(*words)
                self.assertNotIn(b"no GPU work", run.stdout + run.stderr, words)

    def test_a_trace_of_the_host_has_no_gpu_work(self):
        jax = [label("process", "/host:CPU", 7), untyped("f", 7, 1, 5, 2)]
        for events in HOST_ONLY + [span("Trace", "PyTorch Profiler", 0, 99)], jax:
            self.assertIn("no GPU work", self.report(json.dumps(events).encode())["reason"])
