"""The layouts of counter files, and unitrace's timelines as traces."""

import csv
import json
from collections import defaultdict

from counter_files import ncu_long, ncu_raw, query, rocprof, sampling, stalls, xe2
from kit import SHARED, codes, needs_real_traces, span, times
from test_counters import CountersTest, findings, traffic

REAL = SHARED / "traces/counters"
WHY = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
METRICS = [
    ("gpu__time_duration.sum", "usecond", "1,250.50"),
    ("dram__bytes_read.sum", "Mbyte", "2.50"),
    ("dram__bytes_write.sum", "byte", "1,024"),
    ("sm__warps_active.avg.pct_of_peak_sustained_active", "%", "24"),
    ("sm__maximum_warps_per_active_cycle_pct", "%", "25"),
    ("smsp__issue_active.avg.pct_of_peak_sustained_active", "%", "35.5"),
    (WHY.format("long_scoreboard"), "inst", "6"),
    (WHY.format("wait"), "inst", "1.5"),
    (WHY.format("short_scoreboard"), "inst", "0.5"),
    (WHY.format("selected"), "inst", "1"),
]


class Layouts(CountersTest):
    def test_sampled_rows_are_added_and_weighted_by_time(self):
        read = "GPU_MEMORY_BYTE_READ[bytes]"
        first = [
            xe2(time=3000, occupancy=80, **{read: 10}),
            xe2(time=1000, occupancy=40, **{read: 20}),
        ]
        kernel = self.kernel(sampling(first, [xe2(time=4000, occupancy=50, **{read: 50})]))
        self.assert_near(kernel, launches=2, time_us=4, occupancy_percent=60)
        self.assertEqual(traffic(kernel)["dram", "read"]["bytes"], 40)

    def test_oneprofs_intervals_are_not_launches(self):
        header = "Kernel,SubDeviceId,GpuTime[ns],GPU_MEMORY_BYTE_READ[bytes],ReportReason,\n"
        launch = "k,0,1000,10,1,\nk,0,2000,30,1,\n"
        kernel = self.kernel((header + launch + header + launch + "\n" + launch).encode())
        self.assert_near(kernel, launches=3, time_us=3)
        self.assertEqual(traffic(kernel)["dram", "read"]["bytes"], 40)

    def test_addresses_are_hexadecimal_in_every_spelling(self):
        for spell in (
            '"{name}", {ip:x}',
            "{name}, 0x{ip:08x}",
            "{name}, {ip:08x}",
            "{name}!0x{ip:08x}",
        ):
            kernel = self.kernel(stalls({0x80: {"Sbid": 2}, 0x1E0: {"Dist": 1}}, spell=spell))
            self.assertEqual(kernel["name"], "k<int, 4>")
            self.assertEqual(
                [(ip["ip"], ip["samples"]) for ip in kernel["hot_ips"]], [(128, 2), (480, 1)]
            )

    def test_arc_estimates_coissue_from_pairs(self):
        row = {"GpuTime[ns]": 9, "XveActive[%]": 50.0, "XveStall[%]": 50.0, "XmxActive[%]": 3.0}
        row |= {"XveFpuEmActive[%]": 4.0, "XveFpuXmxActive[%]": 1.0, "XveThreadOccupancy[%]": 70.0}
        kernel = self.kernel(query(row))
        self.assert_near(kernel, coissue_percent=5, single_pipe_percent=45, occupancy_percent=70)
        self.assertTrue(kernel["portrait"]["coissue_is_estimate"])

    def test_both_forms_of_nsight(self):
        for form in ncu_long, ncu_raw:
            kernel = self.kernel(form(METRICS))
            self.assert_near(kernel, time_us=1250.5, stall_percent=64.5, occupancy_percent=24)
            self.assertEqual((kernel["route"], kernel["coissue_percent"]), ("stall", None))
            self.assertEqual(kernel["launch_shape"], "128 groups of 128")
            self.assertEqual(
                [(row["class"], row["percent"]) for row in kernel["stalls"]],
                [("sbid", 75), ("dist", 25)],
            )
            self.assertEqual(traffic(kernel)["dram", "both"]["bytes"], 2501024)
            self.assertIn("ncu --set full --csv --page raw APP", str(kernel["missing"]))

    def test_nsight_sections_use_display_names(self):
        metrics = [
            ("Duration", "us", "10"),
            ("Memory Throughput", "%", "91"),
            ("DRAM Throughput", "%", "90"),
        ]
        kernel = self.kernel(ncu_long([*metrics, ("Memory Throughput", "Gbyte/s", "900")]))
        self.assertEqual((kernel["route"], kernel["rule"]), ("at_roof", "dram_bandwidth"))
        self.assertEqual(traffic(kernel)["dram", "both"]["bytes"], 9e6)

    def test_older_nsight_has_other_display_names(self):
        for name in "SOL DRAM", "SOL FB":
            kernel = self.kernel(ncu_long([("Duration", "nsecond", "900"), (name, "%", "85")]))
            self.assertEqual(kernel["rule"], "dram_bandwidth")

    def test_nsight_with_all_details(self):
        text = ncu_long(
            [
                ("Duration (gpu__time_duration.sum)", "us", "10"),
                ("Tensor (All)", "%", "3"),
                ("FMA", "%", "40"),
                ("FMA", "%", "20"),
                ("lts__t_sectors_srcunit_tex_op_read.sum", "sector", "10"),
            ]
        )
        kernel = self.kernel(text + b'"GPU ID","GPU Name","Node"\n"0","Some GPU","0"\n')
        pipes = {row["pipe"]: row["busy_percent"] for row in kernel["pipes"]}
        self.assertEqual((kernel["time_us"], pipes), (10, {"float": 40, "matrix": 3}))
        self.assertEqual({row["launches"] for row in kernel["counters"]}, {1})
        self.assertEqual(traffic(kernel)["shared_cache", "read"]["bytes"], 320)

    def test_a_full_fp64_pipe_outranks_the_stalls_that_it_causes(self):
        ops = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum.per_cycle_elapsed"
        more = [
            ("sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_active", "%", "85"),
            (WHY.format("tex_throttle"), "inst", "200"),
            (ops.format("dfma"), "inst/cycle", "40"),
            (ops.format("dadd"), "inst/cycle", "20"),
            ("smsp__cycles_elapsed.avg.per_second", "Ghz", "1.5"),
        ]
        kernel = self.kernel(ncu_raw(METRICS + more))
        self.assertEqual((findings(kernel), kernel["pipes"][0]["pipe"]), (["full_pipe"], "fp64"))
        self.assert_near(kernel["roofline"], counted_flops=150 * 1250500, tflops=0.15)
        self.assertIn("fp64", kernel["roofline"]["compute_peak"])

    def test_bank_conflicts_are_found_where_they_take_time(self):
        passes = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"
        for busy, found in ("40", ["bank_conflicts"]), ("39", []):
            more = [
                ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "", "500"),
                (passes, "", "1000"),
                (passes + ".pct_of_peak_sustained_elapsed", "%", busy),
            ]
            self.assertEqual(findings(self.kernel(ncu_raw(METRICS + more))), [*found, "stall_sbid"])

    def test_at_the_memory_roof_the_bytes_that_were_measured_are_watched(self):
        def run(rate):
            more = [("DRAM Throughput", "%", "90"), ("Memory Throughput", "Gbyte/s", rate)]
            return ncu_long([("Duration", "us", "10"), *more])

        (check,) = self.kernel(run("800"), "--baseline", run("900"))["baseline"]["checks"]
        self.assertEqual((check["before"], check["after"], check["moved"]), (9e6, 8e6, True))

    def test_other_pages_of_nsight_get_the_right_export(self):
        for text in (
            b'"Process ID","Kernel Name","Invocations","Metric Name","Average"\n',
            b'"Kernel Name","k",\n"Address","Source","# Samples"\n',
            b"  k (1, 1, 1)x(32, 1, 1), Context 1, Stream 7\n    Section: Occupancy\n",
        ):
            self.assertIn("--csv --page raw", self.error(text, command="counters"))

    def test_rocprof_counts_a_dispatch_once_and_in_kibibytes(self):
        counters = {"FETCH_SIZE": 2, "VALUBusy": 25}
        kernel = self.kernel(
            rocprof(counters, counters | {"FETCH_SIZE": 4, "OccupancyPercent": 45})
        )
        self.assert_near(kernel, launches=2, time_us=1, stall_percent=75)
        self.assertEqual(traffic(kernel)["dram", "read"]["bytes"], 3072)
        self.assertEqual(
            (kernel["occupancy"]["cap_percent"], findings(kernel)), (50, ["short_kernel", "spill"])
        )

    def test_spreadsheets_and_windows_change_nothing(self):
        plain = query(xe2(), name="k")
        european = plain.replace(b",", b";").replace(b".", b",")
        for text in (
            european,
            b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n"),
            plain.decode().encode("utf-16"),
        ):
            self.assertEqual(self.kernel(text), self.kernel(plain))
        said = self.error(plain.replace(b".", b","), command="counters")
        self.assertIn("decimal commas", said)

    def test_a_cut_file_is_partial(self):
        text = query(xe2(), xe2())[:-30]
        report = self.counters(text, code=4)
        self.assertEqual(
            (codes(report), report["kernels"][0]["launches"]), ({"unusable_row": 1}, 1)
        )
        self.assertIn("cut short", self.error(text, "--strict", command="counters"))

    def test_other_files_are_named_for_what_they_are(self):
        self.assertIn("--trace", self.error([span("kernel", "k", 1, 1)], command="counters"))
        self.assertIn("--asm", self.error(b"//.kernel k\n", command="counters"))
        (self.folder / "none").mkdir()
        self.assertEqual(self.counters("none", code=3)["status"], "skipped")


class Timelines(CountersTest):
    def test_chrome_json_links_work_through_flows(self):
        name, device = "gemm[SIMD16 {8; 1; 1} {64; 1; 1}]", {"pid": 2**32 - 2, "tid": 2**32 - 3}
        flow = {"name": "dep", "cat": "Flow_H2D_7_0", "id": 7}
        events = [
            span("cpu_op", "aten::mm", 10, 50),
            span("cpu_op", "zeCommandListAppendLaunchKernel", 20, 5),
            flow | {"ph": "s", "pid": 90, "tid": 90, "ts": 21},
            span("gpu_op", name, 40, 12.5, {"id": "7"}, **device),
            flow | {"ph": "t", "ts": 40} | device,
        ]
        text = json.dumps({"traceEvents": events}).encode()
        report = self.report(text)
        self.assertEqual(
            (report["sources"][0]["format"], times(report)), ("unitrace", {"aten::mm": 12.5})
        )
        self.assertEqual(self.report(text, command="triage")["status"], "success")

    def test_a_timeline_is_ranked_by_kernel(self):
        line = 'Thread 1 Device 0x1 : "k[SIMD8 {{1; 1; 1}} {{8; 1; 1}}]" [ns] '
        line += "1 (append) 2 (submit) {} (start) {} (end)\n"
        text = (line.format(1000, 3000) + "loss 0.5\n" + line.format(5000, 5500)).encode()
        self.assertEqual(times(self.report(text)), {"k": 2.5})
        self.assertEqual(self.report(text, command="triage")["status"], "success")


@needs_real_traces
class RealCounters(CountersTest):
    def test_the_gemm_is_at_its_roof(self):
        words = "--kernel", "hgemm", "--gemm", "8000x8000x8000:fp16"
        kernel = self.kernel(REAL / "unitrace_pvc_query_computebasic.txt", *words)
        self.assertEqual(
            (kernel["route"], kernel["roofline"]["counted_flops"]),
            ("at_roof", 2 * 8192 * 8000**2),
        )
        first = kernel["first_launches"][0]
        published = {
            "stall_percent": "3.5",
            "single_pipe_percent": "96.5",
            "coissue_percent": "0.03",
            "occupancy_percent": "46.8",
            "matrix_percent": "89.3",
            "tflops": "216",
            "dram_read_amplification": "3.3",
            "dram_write_amplification": "0.98",
            "shared_cache_read_amplification": "25.7",
        }
        for key, text in published.items():
            self.assertEqual(f"{first[key]:.{len(text.partition('.')[2])}f}", text, key)
        self.assert_near(kernel["roofline"], padding_percent=2.4)
        self.assertEqual(kernel["occupancy"]["threads_per_engine"], 4)

    def assert_counters(self, path, rows):
        """`rows` maps a kernel's name and a counter to its values and their weights."""
        found = {
            (kernel["name"], counter["name"]): counter["value"]
            for kernel in self.counters(path)["kernels"]
            for counter in kernel["counters"]
        }
        self.assertGreater(len(rows), 2)
        for key, pairs in rows.items():
            mean = sum(value * weight for value, weight in pairs) / sum(
                weight for _, weight in pairs
            )
            self.assertAlmostEqual(found[key], mean, delta=0.001, msg=key)

    def test_queries_equal_arithmetic_on_their_rows(self):
        for path in REAL.glob("unitrace_pvc_query_*"):
            rows, titles = defaultdict(list), []
            for cells in csv.reader(path.read_text().splitlines()):
                titles = cells if cells[:2] == ["Kernel", "Device"] else titles
                if titles and cells and "[SIMD" in cells[0]:
                    for i in range(3, titles.index("QueryBeginTime[ns]")):
                        weight = float(cells[3]) if titles[i].endswith(("%]", "MHz]")) else 1
                        rows[cells[0].split("[")[0], titles[i].split("[")[0]].append(
                            (float(cells[i]), weight)
                        )
            self.assert_counters(path, rows)

    def test_rocprof_equals_arithmetic_on_its_rows(self):
        for path in REAL.glob("rocprofv3_*"):
            rows = defaultdict(list)
            for row in csv.DictReader(path.read_text().splitlines()):
                weight = int(row.get("End_Timestamp", 1)) - int(row.get("Start_Timestamp", 0))
                rows[row["Kernel_Name"], row["Counter_Name"]].append(
                    (float(row["Counter_Value"]), weight)
                )
            self.assert_counters(path, rows)

    def test_timing_tables_add_up_to_their_stated_total(self):
        for path in REAL.glob("unitrace_device_timing_*"):
            total = int(path.read_text().split("backend (ns):")[1].split()[0])
            report = self.counters(path)
            rows = report["kernels"] + report["commands"]
            found = sum(1000 * row["time_us"] * row["launches"] for row in rows)
            self.assertAlmostEqual(found, total, delta=sum(row["launches"] for row in rows))

    def test_the_timeline_adds_up_to_its_lines(self):
        path = REAL / "unitrace_device_timeline_torch.txt"
        lines = [line.split() for line in path.read_text().splitlines() if "(end)" in line]
        total = sum(int(words[-2]) - int(words[-4]) for words in lines)
        self.assertEqual(
            self.report(path)["total"], {"launches": len(lines), "time_us": total / 1000}
        )
