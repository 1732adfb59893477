"""Diagnoses on NVIDIA and AMD, and the newer tables of unitrace."""

import json
import re

from counter_files import SHAPE, STALL_SECTION, ncu_default, ncu_transposed, pmc_perf, query
from counter_files import rocprof, section, sysinfo, xe2
from kit import SHARED, codes, kernel, launch, needs_real_traces, op, span
from test_counter_formats import METRICS
from test_counters import CountersTest, findings, traffic

REAL = SHARED / "traces/counters"
# The phrases that carry the figures of Nsight Compute's rules.
RULES = {
    "stall": "Each warp spends 30.0 cycles being stalled waiting for a scoreboard dependency on a "
    "MIO operation (not to L1TEX). It is 60.0% of 50.0 cycles between issuing two instructions.",
    "sectors": "It has uncoalesced global accesses: 3000 excessive sectors (75% of 4000 sectors).",
    "banks": "The pattern for shared loads gives 900 bank conflicts, of 1000 wavefronts for them.",
    "local": "It accesses local memory, with 40.62% of all sectors requested in L1TEX.",
    "grid": "It has 4 blocks, which is less than the GPU's 108 multiprocessors.",
    "pipe": "Shared is the highest-utilized pipeline (91.0%). It's dominated by its Tensor part.",
}


def basic(*rules, sm=10, dram=10, l2=10, l1=10, memory=None, time=500, grid=1000, more=()):
    """What `ncu --csv` gives by default: no stalls, and no pipes."""
    shares = {
        "Memory Throughput": memory or max(dram, l2, l1),
        "DRAM Throughput": dram,
        "L1/TEX Cache Throughput": l1,
        "L2 Cache Throughput": l2,
        "Compute (SM) Throughput": sm,
        "Achieved Occupancy": 90,
    }
    metrics = [*more, ("Duration", "us", time), *((k, "%", v) for k, v in shares.items())]
    return ncu_default(metrics, *rules, grid=grid)


class Nvidia(CountersTest):
    def diagnosis(self, *words):
        kernel = self.kernel(*words)
        return kernel["route"], kernel["rule"], findings(kernel)

    def test_any_full_unit_is_a_roof(self):
        for shares, rule, found in [
            ({"dram": 85}, "dram_bandwidth", ["at_memory_roof"]),
            ({"l2": 94}, "shared_cache", ["at_l2_roof"]),
            ({"l1": 95, "sm": 95}, "l1", ["at_l1_roof"]),
            ({"sm": 88}, "compute", ["at_compute_roof"]),
            ({"dram": 81, "l2": 97}, "shared_cache", ["at_l2_roof", "at_memory_roof"]),
        ]:
            self.assertEqual(self.diagnosis(basic(**shares)), ("at_roof", rule, found))
        found = self.diagnosis(basic(RULES["pipe"], sm=90))
        self.assertEqual(found, ("at_roof", "matrix_pipe", ["at_matrix_roof"]))

    def test_the_default_set_always_gives_a_diagnosis(self):
        self.assertEqual(self.diagnosis(basic()), ("stall", "no_roof", ["latency_bound"]))
        self.assertEqual(self.diagnosis(basic(dram=70))[2], ["near_roof"])
        self.assertEqual(self.diagnosis(basic(time=4))[2], ["short_kernel"])

    def test_one_busy_sm_is_no_roof(self):
        export = basic(RULES["grid"], RULES["pipe"], l1=99, memory=4, sm=3, grid=4)
        self.assertEqual(self.diagnosis(export), ("occupancy", "grid", ["small_grid"]))
        self.assertIn("4 of the 108 SMs", self.kernel(export)["findings"][0]["evidence"])

    def test_the_figures_of_rules_make_findings(self):
        for rule, shares, code, words in [
            ("stall", {}, "stall_dist", "short_scoreboard leads, with 60.00%"),
            ("sectors", {}, "uncoalesced", "3,000 of its 4,000 sectors, or 75.00%"),
            ("banks", {"l1": 50}, "bank_conflicts", "900 bank conflicts"),
            ("local", {}, "spill", "40.62%"),
        ]:
            found = self.kernel(basic(RULES[rule], **shares))["findings"]
            self.assertIn(words, {row["code"]: row["evidence"] for row in found}[code])

    def test_a_rule_on_one_launch_of_many_is_not_the_kernels(self):
        launches = [basic(RULES["sectors"]), basic(), basic()]
        self.assertNotIn("uncoalesced", findings(self.kernel(b"".join(launches))))

    def test_a_last_wave_counts_only_if_it_wastes_much(self):
        for waves, is_found in (1.1, True), (1.9, False), (6.4, False), (0.9, False):
            kernel = self.kernel(basic(more=[("Waves Per SM", "", waves)]))
            self.assertEqual("tail_wave" in findings(kernel), is_found, waves)

    def test_a_low_cap_names_its_resource(self):
        limits = [("Block Limit Registers", "block", 8), ("Block Limit Shared Mem", "block", 1)]
        more = [("Theoretical Occupancy", "%", 12.5), ("Achieved Occupancy", "%", 12), *limits]
        found = {row["code"]: row["lever"] for row in self.kernel(basic(more=more))["findings"]}
        self.assertIn("Shared memory sets the cap", found["occupancy_cap"])

    def test_it_speaks_of_warps_blocks_and_shared_memory(self):
        export = basic(RULES["stall"], RULES["banks"], RULES["grid"], l1=50, grid=4)
        text = self.text(export, command="counters")
        self.assertRegex(text, "(?s)block for 4.*shared memory collide.*Warps wait")
        self.assertNotRegex(
            text, "(?i)local memory|work-group|threads wait|engines|sbid|<[a-z ]+> "
        )

    def test_a_transposed_export_has_a_column_for_each_launch(self):
        report = self.counters(ncu_transposed(METRICS, "a", "b", "a"))
        rows = [(k["name"], k["launches"], k["time_us"]) for k in report["kernels"]]
        self.assertEqual(rows, [("a", 2, 1250.5), ("b", 1, 1250.5)])
        self.assertEqual(report["kernels"][0]["launch_shape"], "128 groups of 128")

    def test_kinetos_ranges_follow_the_order_of_launches(self):
        fma = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
        host = [op("aten::mm", 10, 9, dims=[[2]]), launch(5, 11), op("aten::mul", 30, 9)]
        host += [launch(6, 31, "cudaMemcpyAsync"), launch(7, 32)]
        ranges = [span("cuda_profiler_range", "k", 50 * n, 50, {fma: n}, pid=0) for n in (3, 1)]

        def rows(events):
            kernels = self.counters(self.save(events))["kernels"]
            return [(k["op"], k["roofline"]["counted_flops"], k["time_us"]) for k in kernels]

        self.assertEqual(rows(host + ranges), [("aten::mm", 6, None), ("aten::mul", 2, None)])
        timed = [kernel(5, 60, 2), kernel(7, 70, 8)]
        self.assertEqual(rows(host + ranges + timed), [("aten::mul", 2, 8), ("aten::mm", 6, 2)])
        report = self.counters(self.save(host[:2] + ranges))
        self.assertEqual(
            (codes(report), report["kernels"][0]["op"]), ({"ranges_without_ops": 2}, None)
        )
        self.assertIn("without counters", self.error(host, command="counters"))


# 1 ms at 1 GHz on 100 CUs. Waves wait for nine tenths of their time.
CLOCKS = 100 * 1000000
MI200 = {
    "GRBM_GUI_ACTIVE": 1000000,
    "SQ_WAVE_CYCLES": 6 * CLOCKS,
    "SQ_ACTIVE_INST_ANY": 0.6 * CLOCKS,
    "SQ_ACTIVE_INST_VALU": 0.5 * CLOCKS,
    "SQ_VALU_MFMA_BUSY_CYCLES": 0.4 * CLOCKS,
    "SQ_WAIT_ANY": 1 * CLOCKS,
    "SQ_WAIT_INST_ANY": 4.4 * CLOCKS,
    "TCC_EA_RDREQ_sum": 1000,
    "TCC_EA_RDREQ_32B_sum": 100,
    "TCC_EA_WRREQ_sum": 300,
    "TCC_EA_WRREQ_64B_sum": 200,
    "TCP_TCC_READ_REQ_sum": 10,
    "TCC_HIT[0]": 5,
}


class Amd(CountersTest):
    def workload(self, counters, *words, device=sysinfo(), **layout):
        self.save(device, "run/sysinfo.csv")
        return self.kernel(self.save(pmc_perf(counters, **layout), "run/pmc_perf.csv"), *words)

    def test_raw_counters_in_both_layouts(self):
        for old in True, False:
            kernel = self.workload(MI200, old=old)
            self.assert_near(kernel, time_us=1000, occupancy_percent=75, stall_percent=40)
            pipes = {row["pipe"]: row["busy_percent"] for row in kernel["pipes"]}
            self.assertEqual((kernel["name"], pipes), ("k(int)", {"float": 50, "matrix": 10}))
            moved = {place: row["bytes"] for place, row in traffic(kernel).items()}
            self.assertEqual(moved["dram", "read"], 900 * 64 + 100 * 32)
            self.assertEqual(moved["dram", "write"], 200 * 64 + 100 * 32)
            self.assertEqual(moved["shared_cache", "read"], 640)

    def test_waves_that_wait_beside_a_full_unit_are_no_stall(self):
        kernel = self.workload(MI200 | {"SQ_ACTIVE_INST_VALU": 0.98 * CLOCKS})
        self.assertEqual((kernel["route"], findings(kernel)), ("at_roof", ["full_pipe"]))
        self.assert_near(kernel, stall_percent=2)
        kernel = self.workload(MI200 | {"TCC_EA_RDREQ_sum": 910e6 / 64})
        self.assertEqual((kernel["rule"], findings(kernel)), ("dram_bandwidth", ["at_memory_roof"]))
        alone = self.kernel(rocprof({k: v for k, v in MI200.items() if k.startswith("SQ_")}))
        self.assertEqual((alone["stall_percent"], alone["route"]), (None, None))

    def test_conflicts_fill_the_lds(self):
        lds = {"SQ_LDS_IDX_ACTIVE": 0.9 * CLOCKS, "SQ_LDS_BANK_CONFLICT": 0.6 * CLOCKS}
        kernel = self.workload(MI200 | lds)
        self.assertEqual(findings(kernel), ["at_local_memory_roof", "bank_conflicts"])
        self.assertIn("60.00%", kernel["findings"][1]["evidence"])

    def test_mi300_adds_up_its_dies_and_reads_whole_lines(self):
        counters = {k.replace("EA_", "EA0_"): v for k, v in MI200.items()}
        counters["GRBM_GUI_ACTIVE"] *= 4
        device = sysinfo("gfx942", dies=4)
        kernel = self.workload(counters, device=device)
        self.assert_near(kernel, occupancy_percent=75)
        self.assertIsNone(traffic(kernel)["dram", "read"]["bytes"])
        self.assertNotRegex(str(kernel["missing"]), "L2CacheHit|MemUnit|TCC_EA_")
        kernel = self.workload(counters | {"TCC_BUBBLE_sum": 800}, device=device)
        self.assertEqual(traffic(kernel)["dram", "read"]["bytes"], 800 * 128 + 100 * 64 + 100 * 32)

    def test_measured_ceilings_come_before_the_datasheet_and_after_the_user(self):
        self.save(b"device,HBMBw,L2Bw\n0,700,3000\n1,900,3000\n", "run/roofline.csv")
        for words, peak in ((), 800), (("--gpu", "MI210"), 1638.4):
            ceilings = {row["level"]: row for row in self.workload(MI200, *words)["ceilings"]}
            self.assertAlmostEqual(ceilings["dram"]["peak_gb_s"], peak, delta=40)

    def test_rocprofv3_finds_its_agents(self):
        agents = (
            "Agent_Type,Num_Xcc,Cu_Count,Max_Waves_Per_Cu,Name\nCPU,1,16,0,x\nGPU,1,100,32,gfx90a\n"
        )
        self.save(agents.encode(), "7_agent_info.csv")
        path = self.save(rocprof(MI200), "7_counter_collection.csv")
        self.assertEqual(self.kernel(path)["pipes"][0]["busy_percent"], 50)
        self.save((agents + "GPU,1,2,32,gfx1036\n").encode(), "7_agent_info.csv")
        report = self.counters(path)
        self.assertEqual(
            (codes(report), report["kernels"][0]["pipes"]), ({"different_devices": 1}, [])
        )


class Unitrace(CountersTest):
    def test_sections_read_as_the_flat_table_does(self):
        rows = [xe2(occupancy=80), xe2(occupancy=40)]
        name = "k<int, 4>" + SHAPE
        sections = b"".join(section(name, [row], number) for number, row in enumerate(rows))
        self.assertEqual(self.kernel(sections), self.kernel(query(*rows)))

    def test_a_section_of_samples_is_one_launch(self):
        rows = [
            xe2(time=3000, occupancy=80, ReportReason=1),
            xe2(time=1000, occupancy=40, ReportReason=1),
        ]
        kernel = self.kernel(section("NoKernel(Before k)", rows) + section("k", rows) * 3)
        self.assert_near(kernel, launches=3, time_us=4, occupancy_percent=70)

    def test_a_section_of_stalls_needs_no_dump(self):
        kernel = self.kernel(STALL_SECTION)
        first, second = kernel["hot_ips"]
        self.assertEqual((first["ip"], first["samples"], first["source_line"]), (128, 75, 5))
        self.assertEqual([(row["ip"], row["source_line"]) for row in first["waits_for"]], [(16, 3)])
        self.assertEqual((second["asm_text"], second["source_file"]), (None, None))
        self.assertIn("k.cpp:5, and waits for the load at /src/k.cpp:3", str(kernel["findings"]))

    def test_host_calls_are_no_kernels(self):
        table = "Function, Calls, Time (ns), Time (%)\nzeInit, 1, 1000, 25\n"
        table += "zeEventHostSynchronize, 2, 3000, 75\n"
        report = self.counters(table.encode())
        calls = [(row["name"], row["mean_us"], row["percent"]) for row in report["host_calls"]]
        self.assertEqual(calls, [("zeEventHostSynchronize", 1.5, 75), ("zeInit", 1, 25)])
        self.assertEqual((report["status"], report["kernels"]), ("success", []))


class Folders(CountersTest):
    def test_files_that_are_passed_over_are_named(self):
        self.save(basic(), "run/a.csv")
        self.save(b"x,y\n1,2\n", "run/b.csv")
        self.save(b"NVR\0\1", "run/c.ncu-rep")
        said = [warning["message"] for warning in self.counters("run")["warnings"]]
        self.assertEqual(
            [message.split(":")[0] for message in said], ["run/b.csv", "run/c.ncu-rep"]
        )
        self.save([op("aten::mm", 1, 9), launch(1, 2), kernel(1, 5, 5)], "run/trace.json")
        self.run_tracer("report", "run", "-o", "out")
        summary = json.loads((self.folder / "out/summary.json").read_text())
        self.assertIn("run/a.csv: passed over, since it holds counters", str(summary["warnings"]))


@needs_real_traces
class Real(CountersTest):
    def test_nsight(self):
        for name, route, rule, first in [
            ("ncu_details_l2_bound", "at_roof", "shared_cache", "at_l2_roof"),
            ("ncu_details_uncoalesced", "stall", "stall", "uncoalesced"),
            ("ncu_transposed_h800", "at_roof", "dram_bandwidth", "at_memory_roof"),
        ]:
            kernel = self.kernel(REAL / f"{name}.csv.gz")
            self.assertEqual(
                (kernel["route"], kernel["rule"], findings(kernel)[0]), (route, rule, first)
            )

    def test_mixbench_goes_from_the_memory_roof_to_the_vector_unit(self):
        rules = {}
        for row in self.counters(REAL / "rocprof_compute_mixbench")["kernels"]:
            found = re.search(r"<(double|float|__half2), 256, 8u, (\d+)u>", row["name"])
            if found:
                rules.setdefault(found[1], {})[int(found[2])] = row["rule"]
        for sweep in rules.values():
            order = " ".join(rule for _, rule in sorted(sweep.items())) + " "
            self.assertRegex(order, "^(dram_bandwidth )+(compute )+$")
        self.assertEqual(len(rules), 3)

    def test_a_copy_of_a_million_doubles_reads_8_mib(self):
        kernel = self.kernel(REAL / "rocprof_compute_vcopy")
        self.assertAlmostEqual(traffic(kernel)["dram", "read"]["bytes"] / 2**23, 1, delta=0.001)
        self.assertTrue(kernel["roofline"]["peaks_are_measured"])

    def test_kinetos_ranges_count_the_flops_of_alexnets_layers(self):
        kernels = self.counters(REAL / "kineto_cupti_ranges.json.gz")["kernels"]
        (gemm,) = [kernel for kernel in kernels if "ampere_sgemm" in kernel["name"]]
        useful = 2 * 128 * (9216 * 4096 + 4096 * 4096 + 4096 * 1000) / 3
        self.assertEqual((gemm["op"], gemm["launches"]), ("aten::addmm", 6))
        self.assertAlmostEqual(gemm["roofline"]["counted_flops"] / useful, 1, delta=0.01)

    def test_a_gemm_on_part_of_a_device_gets_one_verdict(self):
        words = "--gpu", "1550", "--gemm", "8000x8000x8000:fp16"
        kernel = self.counters(REAL / "unitrace_pvc_query_computebasic.txt", *words)["kernels"][0]
        self.assertEqual((kernel["route"], kernel["roofline"]["verdict"]), ("at_roof", "at_roof"))
        self.assertIn("448 vector engines", kernel["roofline"]["note"])
