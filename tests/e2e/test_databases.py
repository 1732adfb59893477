"""Nsight Systems, rocpd and rpd. Expected values are worked out by hand from synthetic files."""

import gzip
import json
import random
import sqlite3

from kit import TracerTest, codes, times
from native_files import CUPTI, Nsys, Rocpd, Rpd, database, global_id, interval

SECRET = "hf_0123456789abcdef"


def groups(report):
    return {row["name"]: row["time_us"] for row in report["groups"]}


def kernels(report):
    rows = report["ops"] + report["unattributed"]
    return {(k["name"], k["kind"]): k["time_us"] for row in rows for k in row["kernels"]}


def nccl(export, name, start, pid, **payload):
    payload = {"NCCL communicator ID": 2**63 + 5} | payload
    return export.range(name, start, 5, pid, jsonText=json.dumps(payload, separators=(",", ":")))


def two_ranks():
    """Process 20 is rank 0 and process 10 rank 1. Process 30 has no work."""
    export = Nsys().range("loader", 0, 900, pid=30)
    for pid, rank in (10, 1), (20, 0):
        nccl(export, "ncclCommInitRankConfig", 10, pid, **{"No. of ranks": 2, "Rank": rank})
        export.range("aten::mm, op_id = 1", 90, 20, pid).launch(1, 100, pid, "gemm", pid)
        export.range("nccl:all_gather, op_id = 2", 190, 30, pid)
        nccl(export, "ncclAllGather", 199, pid, **{"Message size [bytes]": 1000})
        export.launch(2, 200, 50, "ncclDevKernel_AllGather_RING_LL", pid)
        export.range("ncclGroupStart", 280, 1, pid)
        for start in 282, 290:
            nccl(export, "ncclAllReduce", start, pid, **{"Message size [bytes]": 64})
        export.range("ncclGroupEnd", 299, 5, pid).launch(3, 300, 40, "ncclDevKernel_Generic", pid)
    return export


class NsightSystems(TracerTest):
    def test_the_innermost_range_is_the_op_without_its_suffixes(self):
        export = Nsys().range("forward", 0, 500)
        for number, suffix in enumerate([", seq = 4, op_id = 7", ", op_id = 8", ""], 1):
            export.range("aten::mm" + suffix, 100 * number, 20).launch(number, 100 * number + 1, 5)
        export.launch(4, 450, 7).launch(5, 600, 9).kernel(6, 700, 11)
        report = self.report(export.bytes())
        self.assertEqual(
            times(report), {"aten::mm": 15, "forward": 7, "outside_op": 9, "no_launch": 11}
        )
        self.assertEqual(groups(self.report(export.bytes(), "--by", "annotation"))["forward"], 22)

    def test_shapes_are_taken_only_if_they_are_json(self):
        for sizes, dims in ("[[2,4096], []]", [[2, 4096], []]), ("[[2, </script>]]", None):
            text = (
                f"aten::add, seq = 1, op_id = 2, sizes = {sizes}, input_op_ids = [(14,0), (0,-1)]"
            )
            (op,) = self.report(Nsys().range(text, 0, 20).launch(1, 5, 3).bytes())["ops"]
            self.assertEqual((op["name"], op["variants"][0]["input_dims"]), ("aten::add", dims))

    def test_without_a_framework_a_kernel_outside_all_ranges_is_its_own_op(self):
        report = self.report(Nsys().range("a", 0, 20).launch(1, 5, 3).launch(2, 50, 4).bytes())
        self.assertEqual(times(report), {"a": 3, "k": 4})
        self.assertFalse(report["sources"][0]["has_framework_ops"])

    def test_which_rows_are_ranges(self):
        export = Nsys().range("mark", 1, 50, eventType=34).launch(1, 5, 3)
        export.range("across", 100, 50, eventType=60, endGlobalTid=global_id(9, 8)).launch(
            2, 105, 4
        )
        export.range(None, 200, 50, textId=export.string("by id")).launch(3, 205, 5)
        export.range("still open", 300, None).launch(4, 400, 6)
        self.assertEqual(times(self.report(export.bytes())), {"k": 7, "by id": 5, "still open": 6})

    def test_a_thunk_of_xla_gives_its_op_and_its_path(self):
        text = "Thunk:#name=jit(f)/dot[a=1,b=2],hlo_op=gemm.1#"
        export = Nsys().range(text, 0, 20).launch(1, 5, 3).bytes()
        self.assertEqual(times(self.report(export)), {"gemm.1": 3})
        self.assertEqual(groups(self.report(export, "--by", "module")), {"jit(f)/dot[a=1,b=2]": 3})

    def test_copies_and_memsets_are_named_as_kineto_names_them(self):
        export = Nsys().work("MEMCPY", 1, -5, 2, bytes=8, copyKind=1, srcKind=0, dstKind=2)
        export.work("MEMCPY", 0, 0, 3, copyKind=12).work("MEMSET", 2, 9, 4, memKind=2)
        export.work("SYNCHRONIZATION", 3, 20, 50)
        expected = {("Memcpy HtoD (Pageable -> Device)", "memcpy"): 2}
        expected |= {
            ("Memcpy DtoH (unified memory)", "memcpy"): 3,
            ("Memset (Device)", "memset"): 4,
        }
        report = self.report(export.bytes(), command="triage")
        self.assertEqual((kernels(report), report["devices"][0]["span_us"]), (expected, 18))

    def test_processes_are_ranks_with_nccls_sizes_and_groups(self):
        data = two_ranks().bytes()
        self.text(data, "-o", "merged.json", command="merge")
        for trace in data, self.folder / "merged.json":
            report = self.report(trace, command="ranks")
            self.assertEqual(
                [(r["rank"], r["compute_us"]) for r in report["ranks"]], [(0, 20), (1, 10)]
            )
            self.assertEqual(
                [
                    (c["kind"], c["bytes"], c["group"], c["group_size"])
                    for c in report["collectives"]
                ],
                [
                    ("all_gather", 2000, str(2**63 + 5), 2),
                    ("all_reduce", 128, str(2**63 + 5), 2),
                ],
            )

    def test_nccls_range_lies_under_the_frameworks_op(self):
        data = two_ranks().bytes()
        self.assertEqual(times(self.report(data))["ncclAllGather"], 100)
        self.assertIn("nccl:all_gather", self.text(data, "--op", "ncclAllGather"))

    def test_a_marker_that_names_a_collective_makes_no_work_communication(self):
        export = Nsys().range("all_reduce grads", 0, 20).launch(1, 5, 3, "divide")
        export.range("ncclCommInitRank", 30, 20).call(2, 35, "cudaMemcpyAsync_v3020")
        export.work("MEMCPY", 2, 40, 2, copyKind=1)
        report = self.report(export.bytes(), command="triage")
        self.assertNotIn("communication", [row["cause"] for row in report["breakdown"]])

    def test_a_graph_traced_as_a_whole_is_one_piece_of_work(self):
        export = (
            Nsys().call(1, 5, "cudaGraphLaunch_v10000").work("GRAPH_TRACE", 1, 9, 800, graphId=2)
        )
        report = self.report(export.bytes(), command="triage")
        self.assertEqual(
            (times(report), codes(report)), ({"CUDA graph 2": 800}, {"whole_graphs": 1})
        )
        self.assertIn("--cuda-graph-trace=node", report["findings"][0]["lever"])

    def test_a_graphs_node_belongs_to_the_op_that_captured_it(self):
        export = Nsys().range("set-up", 0, 90).range("aten::mm, sizes = [[8, 8]]", 10, 10)
        for start, node, original in (
            (12, 1, None),
            (30, 2, None),
            (50, 11, None),
            (51, 11, 1),
            (52, 12, 2),
        ):
            row = {"graphNodeId": node, "originalGraphNodeId": original}
            export.add(
                "CUDA_GRAPH_NODE_EVENTS", start=1000 * start, globalTid=global_id(9, 9), **row
            )
        for number in 1, 2:
            export.call(number, 100 * number, "cudaGraphLaunch_v10000")
            export.kernel(number, 100 * number + 5, 3, graphNodeId=11)
            export.kernel(number, 100 * number + 9, 4, graphNodeId=12)
        report = self.report(export.bytes())
        (op,) = report["ops"]
        self.assertEqual(times(report), {"aten::mm": 6, "graph_replay": 8})
        self.assertEqual(
            (op["calls"], op["inferred"], op["variants"][0]["input_dims"]), (2, True, [[8, 8]])
        )

    def test_a_device_is_found_through_the_processs_ordinal(self):
        export = Nsys().launch(1, 5, 3).add("TARGET_INFO_GPU", id=0, name="other", smCount=2)
        export.add("TARGET_INFO_GPU", id=1, name="own", smCount=2)
        self.assertEqual(self.report(export.bytes())["sources"][0]["devices"], ["other"])
        export.add("TARGET_INFO_CUDA_DEVICE", pid=9, cudaId=0, gpuId=1)
        self.assertEqual(self.report(export.bytes())["sources"][0]["devices"], ["own"])

    def test_time_in_a_users_range_is_no_op_dispatch(self):
        export = Nsys().launch(1, 0, 5).range("prepare", 15, 85).launch(2, 100, 5).bytes()
        causes = {
            r["cause"]: r["time_us"] for r in self.report(export, command="triage")["breakdown"]
        }
        self.assertEqual((causes["python"], "op_dispatch" in causes), (85, False))
        rows = {row["name"]: row for row in self.report(export, command="host")["ops"]}
        self.assertEqual((rows["prepare"]["calls"], rows["prepare"]["self_us"]), (1, 85))

    def test_a_recorded_wait_for_an_event_puts_its_stream_on_the_critical_path(self):
        export = (
            Nsys().launch(1, 0, 500, "awaited", streamId=1).launch(2, 1, 505, "beside", streamId=2)
        )
        export.work("CUDA_EVENT", 3, 2, 0, streamId=1, eventId=5)
        export.work("SYNCHRONIZATION", 4, 3, 1, streamId=3, eventId=5, syncType=2)
        export.call(5, 4).kernel(5, 520, 100, "waiter", streamId=3)
        path = (
            self.text(export.bytes(), command="triage").split("Critical path")[1].split("\n\n")[1]
        )
        self.assertIn("awaited", path)
        self.assertNotIn("beside", path)

    def test_a_newer_schema_is_named(self):
        export = Nsys().launch(1, 5, 3)
        export.add("META_DATA_EXPORT", name="EXPORT_SCHEMA_VERSION", value="4.1.0")
        (warning,) = self.report(export.bytes())["warnings"]
        self.assertEqual((warning["code"], "4.1.0" in warning["message"]), ("newer_schema", True))

    def test_a_report_is_refused_with_the_command_that_exports_it(self):
        message = self.error(b"NVIDIA Tegra Profiler Report\0")
        self.assertIn("nsys export --type sqlite --include-json true", message)


class StepRanges(TracerTest):
    def loop(self):
        export = Nsys().range("ProfilerStep#7", 0, 900)
        for i in range(3):
            export.range(f"iter {i + 40}", 100 * i, 100).range("iter 5", 100 * i + 1, 20)
            export.launch(i + 1, 100 * i + 5, i + 1)
        return export.bytes()

    def test_named_ranges_replace_the_traces_own_steps(self):
        self.assertEqual(self.report(self.loop())["step_count"], 1)
        self.assertEqual(self.report(self.loop(), "--step-range", "iter")["step_count"], 3)
        report = self.report(self.loop(), "--step-range", "iter", "--step", "2-3")
        self.assertEqual(report["total"], {"launches": 2, "time_us": 5})

    def test_a_findings_next_command_keeps_it(self):
        report = self.report(self.loop(), "--step-range", "iter", command="triage")
        self.assertIn("--step-range iter", report["findings"][0]["command"])

    def test_a_wrong_name_gets_the_ranges_that_repeat(self):
        self.assertIn("'iter' (6 times)", self.error(self.loop(), "--step-range", "step"))


class Rocm(TracerTest):
    def test_rocpd_links_by_the_stack_id_through_a_call_of_hsa(self):
        export = Rocpd().range("outer", 0, 100).call(1, 10, time=9)
        export.call(2, 12, "hsa_signal_store_screlease", "HSA_CORE_API").kernel(2, 200, 5)
        export.range("by id", 300, 10, number=7).kernel(7, 400, 6)
        export.range("by time", 500, 50).kernel(8, 510, 7).kernel(9, 600, 8)
        report = self.report(export.bytes())
        self.assertEqual(times(report), {"outer": 5, "by id": 6, "by time": 7, "k": 8})
        self.assertEqual(codes(report), {"marker_by_time": 1})

    def test_rocpd_gives_copies_devices_and_grids_in_blocks(self):
        sizes = {"grid_size_x": 512, "grid_size_y": 2, "grid_size_z": 1}
        sizes |= {"workgroup_size_x": 256, "workgroup_size_y": 1, "workgroup_size_z": 1}
        export = Rocpd().kernel(1, 10, 5, **sizes)
        copy = {"name_id": export.string("MEMORY_COPY_DEVICE_TO_HOST"), "size": 64}
        export.event("memory_copy", "MEMORY_COPY", 2, 20, 3, src_agent_id=2, dst_agent_id=0, **copy)
        report = self.report(export.bytes(), "--device", 1)
        self.assertEqual(kernels(report), {("Memcpy DtoH", "memcpy"): 3})
        self.assertEqual(report["sources"][0]["devices"], ["AMD Instinct MI300X"])
        self.assertIn("[2, 2, 1]", self.text(export.bytes(), "--op", "k", command="ticket"))

    def test_rocpd_tables_of_two_processes_with_one_pid_are_two_ranks(self):
        tables = {}
        for rank in 1, 0:
            export = Rocpd(f"_u{rank}", environment={"SLURM_PROCID": "0", "RANK": str(rank)})
            tables |= export.call(1, 5).kernel(1, 10, 3 + rank).named_tables()
        report = self.report(database(tables), command="ranks")
        self.assertEqual([(r["rank"], r["compute_us"]) for r in report["ranks"]], [(0, 3), (1, 4)])

    def test_a_newer_rocpd_is_refused_by_its_version(self):
        self.assertIn("schema 4.0", self.error(Rocpd(schema="4.0").kernel(1, 5, 3).bytes()))

    def test_rpd_tells_its_kinds_of_commands_apart(self):
        export = Rpd().range("aten::mm, seq = 3, op_id = 9", 0, 50).call(1, 5, "hipGraphLaunch")
        export.work(1, 10, 2, "a", "Task").work(1, 12, 3, "b", "Task").call(2, 20, "hipMemcpyAsync")
        export.work(2, 25, 4, kind="CopyHostToDevice").work(2, 30, 5, kind="FillBuffer")
        export.work(2, 40, 9, kind="Marker").call(3, 60, "ApiTable::writeRows")
        report = self.report(export.bytes())
        expected = {("a", "kernel"): 2, ("b", "kernel"): 3, ("CopyHostToDevice", "memcpy"): 4}
        self.assertEqual(kernels(report), expected | {("FillBuffer", "memset"): 5})
        self.assertEqual((times(report), codes(report)), ({"aten::mm": 14}, {"not_work": 1}))
        self.assertNotIn("writeRows", self.text(export.bytes(), command="host"))

    def test_rpd_finds_texts_and_sizes_where_newer_files_keep_them(self):
        export = Rpd().call(1, 0, "UserMarker", 50, text=1).call(2, 5).work(2, 10, 3, "k")
        export.add("rocpd_ustring", id=1, string="aten::mm")
        export.add("ext_autogradapi", api_ptr_id=2**32 + 1, seq="4", sizes="[[2, 3]]")
        (op,) = self.report(export.bytes())["ops"]
        self.assertEqual((op["name"], op["variants"][0]["input_dims"]), ("aten::mm", [[2, 3]]))

    def test_zero_bytes_in_the_header_of_a_csv_are_damage(self):
        data = b" " * 600 + b"\r\0Kernel_Name,Start_Timestamp,End_Timestamp\n"
        self.assertIn("cut short within its header", self.error(data))

    def test_a_recording_in_several_forms_counts_once(self):
        self.save(Rocpd().kernel(1, 5, 3).bytes(), "job/7_results.db")
        header = b'"Kind","Kernel_Name","Start_Timestamp","End_Timestamp"\n'
        self.save(header + b'"KERNEL_DISPATCH","k",5000,8000\n', "job/7_kernel_trace.csv")
        report = self.report(self.folder / "job")
        self.assertEqual((report["total"]["time_us"], codes(report)), (3, {"counted_once": 1}))


def many_kernels(count=400):
    export = Nsys()
    for number in range(1, count + 1):
        export.launch(number, 100 * number, 7)
    return export.bytes()


class UntrustedFiles(TracerTest):
    def test_a_pipe_and_a_packed_file_leave_nothing_behind(self):
        data, scratch = many_kernels(), self.folder / "scratch"
        scratch.mkdir()
        for packed in data, gzip.compress(data):
            run = self.run_tracer(
                "analyze", "-", "--json", "-", input=packed, env={"TMPDIR": str(scratch)}
            )
            self.assertEqual(json.loads(run.stdout)["total"], {"launches": 400, "time_us": 2800})
        self.assertEqual(list(scratch.iterdir()), [])
        run = self.run_tracer("analyze", "-", input=data, env={"TMPDIR": "absent"}, code=1)
        self.assertIn(b"cannot unpack it into absent", run.stderr)

    def test_a_table_of_many_batches_reads_alike_on_one_thread_and_two(self):
        export = Nsys()
        for number in range(1, 40001):
            export.range(f"aten::op{number % 2}, op_id = {number}", 10 * number, 5)
            export.launch(number, 10 * number + 1, 1 + number % 2)
        for threads in 1, 2:
            report = self.report(export.bytes(), "--threads", threads)
            self.assertEqual(times(report), {"aten::op0": 20000, "aten::op1": 40000})

    def test_a_write_ahead_log_is_named_and_left_alone(self):
        path = self.save(Nsys().launch(1, 5, 3).bytes(), "job/a?b#c%20.sqlite")
        writer = sqlite3.connect(path)
        self.addCleanup(writer.close)
        writer.executescript(
            f"PRAGMA journal_mode = WAL; INSERT INTO {CUPTI}KERNEL SELECT * FROM {CUPTI}KERNEL"
        )
        before = {file: file.read_bytes() for file in path.parent.iterdir()}
        report = json.loads(self.text(path, "--json", "-"))
        self.assertEqual((report["total"]["launches"], codes(report)), (1, {"unread_log": 1}))
        self.assertEqual({file: file.read_bytes() for file in path.parent.iterdir()}, before)

    def test_views_and_computed_columns_are_not_run(self):
        endless = "WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n"
        script = f"CREATE VIEW {CUPTI}MEMCPY AS {endless};"
        script += (
            f"ALTER TABLE {CUPTI}KERNEL ADD COLUMN graphNodeId AS (length(zeroblob(900000000)));"
        )
        report = self.report(Nsys().launch(1, 5, 3).bytes(script))
        self.assertEqual((report["status"], report["total"]["launches"]), ("success", 1))

    def test_missing_columns_are_normal_but_missing_times_are_a_loss(self):
        rows = [interval(5, 3), interval(9, None), {"start": "soon", "end": 4}]
        data = database({"StringIds": [], CUPTI + "KERNEL": rows})
        report = self.report(data, code=4)
        self.assertEqual((times(report), codes(report)), ({"(unnamed)": 3}, {"unusable_event": 2}))
        self.assertIn("--strict", self.error(data, "--strict"))

    def test_a_cut_file_gives_the_rows_that_it_holds(self):
        data, counts = many_kernels(), []
        for size in range(50, len(data), len(data) // 40):
            path = self.save(data[:size])
            run = self.run_tracer("analyze", path, "--json", "-", code=(1, 4))
            report = json.loads(run.stdout) if run.returncode == 4 else None
            counts.append(report["total"]["launches"] if report else 0)
            if report:
                self.assertEqual(report["total"]["time_us"], 7 * counts[-1])
                self.assertIn("cut short", report["warnings"][0]["message"])
        self.assertEqual((counts, counts[-1] > 300), (sorted(counts), True))

    def test_corrupt_pages_never_crash_it(self):
        rng = random.Random(5)
        for data in two_ranks().bytes(), Rocpd().call(1, 5).kernel(1, 9, 3).bytes():
            for _ in range(40):
                broken, at = bytearray(data), rng.randrange(16, len(data))
                broken[at : at + 8] = rng.randbytes(8)
                self.run_tracer("triage", self.save(bytes(broken)), code=(0, 1, 4))

    def test_the_environment_gives_a_rank_and_reaches_no_output(self):
        nsys = Nsys().range("aten::mm", 0, 20).launch(1, 5, 3)
        nsys.string(f"HF_TOKEN={SECRET}")
        for value in f'HF_TOKEN="{SECRET}"', 'PMI_RANK="3"', f'RANK="{SECRET}"':
            nsys.add("META_DATA_CAPTURE", name="PROCESS_0:ENVIRONMENT_VARIABLE", value=value)
        rocpd = Rocpd(environment={"HF_TOKEN": SECRET, "RANK": "3"}).range("aten::mm", 0, 20)
        for export in nsys, rocpd.call(1, 5).kernel(1, 9, 3):
            path, said = self.save(export.bytes(), "in/trace"), b""
            self.assertEqual(self.report(path)["sources"][0]["rank"], 3)
            for words in (
                ("ticket", "--op", "aten::mm"),
                ("analyze", "--op", SECRET[:-1] + "x"),
                ("triage", "--json", "-"),
                ("merge", "-o", "out.json"),
                ("report", "-o", "out"),
            ):
                run = self.run_tracer(*words, path, code=(0, 1))
                said += run.stdout + run.stderr
            for file in [self.folder / "out.json", *self.folder.glob("out/**/*.*")]:
                said += file.read_bytes() if file.is_file() else b""
            self.assertNotIn(SECRET.encode(), said)
