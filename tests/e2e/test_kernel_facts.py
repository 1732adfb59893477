"""What a ticket says of a kernel itself: its resources, and Triton's settings."""

import runpy
import sys
from unittest import mock

from kit import SHARED, TracerTest, call, needs_real_traces

NAME = "triton_poi_fused_all_reduce_mul_0"
SHAPES = {"dims": [[8], []], "types": ["float", "Scalar"], "scalars": ["", "8"]}
KERNEL_FILE = f"""
class Autotuner:
    def run(self, *arguments, stream):
        return self.configs, arguments[1:]

{NAME} = Autotuner()
"""


def triton_call(number, block, file="/cache/k.py"):
    events = call(NAME, number, 5, NAME, **SHAPES)
    events[0]["args"] |= {"kernel_file": file, "kernel_kwargs": f"XBLOCK={block},EVEN=True"}
    events[0]["args"] |= {"num_warps": 4, "num_stages": 2}
    return events


class Facts(TracerTest):
    def test_kernels_are_told_apart_by_their_resources(self):
        events = [*call("aten::mm", 1, 9), *call("aten::mm", 2, 5), *call("aten::mm", 3, 1)]
        events[2]["args"] |= {"registers per thread": 128, "shared memory": 49152}
        events[2]["args"] |= {"est. achieved occupancy %": 25}
        events[5]["args"] |= {"registers per thread": 32, "shared memory": 0}
        kernels = self.report(events, "--op", "aten::mm", command="ticket")["kernels"]
        rows = [(k["registers"], k["shared_memory_bytes"], k["occupancy_percent"]) for k in kernels]
        self.assertEqual(rows, [(128, 49152, 25), (32, 0, None), (None, None, None)])

    def test_each_setting_of_a_triton_kernel_is_listed(self):
        events = triton_call(1, 64) + triton_call(2, 128) + triton_call(3, 128)
        rows = self.report(events, "--op", NAME, command="ticket")["triton_kernels"]
        self.assertEqual(
            [list(row.values())[1:] for row in rows],
            [
                ["XBLOCK=64,EVEN=True", 4, 2, 1, "/cache/k.py"],
                ["XBLOCK=128,EVEN=True", 4, 2, 2, "/cache/k.py"],
            ],
        )

    def test_the_reproducer_loads_the_file_with_the_last_settings(self):
        """PyTorch and Triton are mocks."""
        file = str(self.save(KERNEL_FILE.encode(), 'a "cache"/k.py'))
        events = triton_call(1, 64, file) + triton_call(2, 128, file)
        self.text(events, "--op", NAME, "--repro", "r.py", command="ticket")
        triton = mock.Mock(Config=lambda settings, **counts: settings | counts)
        modules = {"torch": mock.MagicMock(), "torch.cuda": mock.Mock(), "triton": triton}
        with mock.patch.dict(sys.modules, modules):
            script = runpy.run_path(str(self.folder / "r.py"))
            variant, device = script["VARIANTS"][0], mock.Mock(type="cuda")
            run, _ = script["prepare_triton"](variant, device, "")
            with mock.patch("sys.stderr"), self.assertRaisesRegex(SystemExit, "3"):
                script["prepare_triton"](variant, device, "gone.py")
        config = {"XBLOCK": 128, "EVEN": True, "num_warps": 4, "num_stages": 2}
        self.assertEqual((run(), script["NEEDS_CONTEXT"]), (([config], (8,)), ""))

    @needs_real_traces
    def test_other_profilers_record_resources_too(self):
        for path in (SHARED / "traces/nsys").glob("*train*.gz"):
            name = self.report(path)["ops"][0]["name"]
            rows = self.report(path, "--op", name, command="ticket")["kernels"]
            self.assertTrue(any(8 <= (row["registers"] or 0) <= 255 for row in rows), path)
