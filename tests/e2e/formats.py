"""Writes one synthetic workload in every trace format. A new format needs a writer and a row."""

import json
from typing import Callable, NamedTuple

import native_files as native
import test_rocprof as rocprof
from kit import document, event_text, kernel, launch, op, span
from test_dialects import flow, label, untyped


class Run(NamedTuple):
    """One kernel, with the op that launched it 30 µs before. Times are whole microseconds."""

    number: int
    op: str
    kernel: str
    start: int
    time: int


def chrome(events):
    return json.dumps({"traceEvents": events}).encode(), len(events)


def kineto(runs):
    events = []
    for run in runs:
        events += [op(run.op, run.start - 30, 20), launch(run.number, run.start - 20)]
        events += [kernel(run.number, run.start, run.time, run.kernel)]
    return document(map(event_text, events)), len(events)


def jax(runs):
    events = [label("process", "/device:GPU:0", 1), label("thread", "Stream #7(Kernel)", 1, 7)]
    for run in runs:
        events += [untyped(run.kernel, 1, 7, run.start, run.time, {"hlo_op": run.op})]
    return chrome(events)


def torch_npu(runs):
    events = []
    for run in runs:
        call = op(run.op, run.start - 30, 20)
        task = untyped(run.kernel, 800, 2, run.start, run.time, {"Task Type": "AI_CORE"})
        events += [call, task, flow("s", run.number, call, "async_npu")]
        events += [flow("f", run.number, task, "async_npu")]
    return json.dumps(events).encode(), len(events)


def unitrace(runs):
    events = []
    for run in runs:
        call = span("cpu_op", "zeCommandListAppendLaunchKernel", run.start - 20, 5)
        work = span("gpu_op", run.kernel, run.start, run.time, {"id": str(run.number)}, 2**32 - 2)
        category = f"Flow_H2D_{run.number}_0"
        events += [span("cpu_op", run.op, run.start - 30, 20), call, work]
        events += [flow("s", run.number, call, category), flow("t", run.number, work, category)]
    return chrome(events)


def unitrace_timeline(runs):
    lines = [
        f'Thread 1 Device 0x1 : "{run.kernel}" [ns] {run.start - 20}000 (append) '
        f"{run.start - 10}000 (submit) {run.start}000 (start) {run.start + run.time}000 (end)\n"
        for run in runs
    ]
    return "".join(lines).encode(), len(lines)


def rocprofv3(runs):
    names = sorted({run.kernel for run in runs})
    process = rocprof.process(
        [(100 + run.number, run.op) for run in runs],
        names,
        marker_api=[rocprof.record(100 + r.number, r.start - 30, r.start - 10) for r in runs],
        hip_api=[rocprof.record(r.number, r.start - 20, r.start - 19) for r in runs],
        kernel_dispatch=[
            rocprof.dispatch(r.number, r.start, r.start + r.time, 1 + names.index(r.kernel))
            for r in runs
        ],
    )
    return rocprof.results(process), 3 * len(runs)


def rocprofv3_csv(runs):
    head = "Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
    rows = [f"KERNEL_DISPATCH,1,1,{r.kernel},{r.start}000,{r.start + r.time}000\n" for r in runs]
    return (head + "".join(rows)).encode(), len(rows)


def swimlane(runs):
    tasks = [[0, run.number, run.number, run.start, run.start + run.time, 0] for run in runs]
    metadata = {"clock_freq_hz": 10**6, "num_cores": 1, "core_types": ["aic"]}
    records = {"chip_swimlane_level": 1, "metadata": metadata, "aicore_tasks": tasks}
    return json.dumps(records).encode(), len(tasks)


def nsys(runs):
    export = native.Nsys()
    for run in runs:
        export.range(f"{run.op}, op_id = {run.number}", run.start - 30, 20)
        export.call(run.number, run.start - 20).kernel(run.number, run.start, run.time, run.kernel)
    return export.bytes(), 3 * len(runs)


def rocpd(runs):
    export = native.Rocpd()
    for run in runs:
        export.range(run.op, run.start - 30, 20)
        export.call(run.number, run.start - 20).kernel(run.number, run.start, run.time, run.kernel)
    return export.bytes(), 3 * len(runs)


def rpd(runs):
    export = native.Rpd()
    for run in runs:
        export.range(run.op, run.start - 30, 20)
        export.call(run.number, run.start - 20).work(run.number, run.start, run.time, run.kernel)
    return export.bytes(), 3 * len(runs)


def xplane(runs):
    gpu, host = native.Plane("/device:GPU:0"), native.Plane("/host:CPU")
    for run in runs:
        host.event("python", "cuLaunchKernel", run.start - 20, 1, correlation_id=run.number)
        stats = {"correlation_id": run.number, "hlo_op": run.op, "kernel_details": ""}
        gpu.event("Stream #7(Compute)", run.kernel, run.start, run.time, **stats)
    return gpu.bytes() + host.bytes(), 2 * len(runs)


def pftrace(runs):
    trace = native.Perfetto()
    for run in runs:
        trace.event("marker_api", run.op, run.start - 30, 20)
        trace.event("hip_api", "hipLaunchKernel", run.start - 20, 1, corr_id=run.number)
        trace.event("kernel_dispatch", run.kernel, run.start, run.time, corr_id=run.number, agent=1)
    return trace.bytes(), 3 * len(runs)


def pftrace_json(runs):
    events = []
    for run in runs:
        ids = {"corr_id": run.number}
        work = span(
            "kernel_dispatch", run.kernel, run.start, 0, ids | {"delta_ns": 1000 * run.time}
        )
        events += [span("marker_api", run.op, run.start - 30, 20), work | {"ph": "b"}]
        events += [span("hip_api", "hipLaunchKernel", run.start - 20, 1, ids)]
    return chrome(events)


def rocprof_v1(runs):
    events = [label("process", "CPU HIP API", 2), label("process", "GPU2", 8)]
    for run in runs:
        call = untyped("hipLaunchKernel", 2, 40, str(run.start - 20), "1")
        args = {"DurationNs": str(1000 * run.time), "roctx-range": run.op}
        work = untyped(run.kernel, 8, 1, str(run.start), str(run.time), args)
        events += [call, work, flow("s", run.number, call, "DataFlow") | {"ts": run.start - 19}]
        events += [flow("t", run.number, work, "DataFlow")]
    return chrome(events)


def rpd_json(runs):
    events = [label("process", "GPU2", "2")]
    for run in runs:
        call = untyped("hipLaunchKernel", "9", "9", run.start - 20, 1, {"desc": ""})
        work = untyped(run.kernel, "2", "0", run.start, run.time, {"desc": "KernelExecution"})
        events += [untyped(run.op, "9", "9", run.start - 30, 20, {"desc": "UserMarker"}), call]
        events += [
            work,
            flow("s", run.number, call, "api_op"),
            flow("f", run.number, work, "api_op"),
        ]
        events += [untyped(run.op, "2", "0", run.start, run.time, {"desc": "UserMarker frame: 1"})]
    return chrome(events)


def onnxruntime(runs):
    events = []
    for run in runs:
        node, args = f"node_{run.number}_kernel_time", {"op_name": run.op}
        events += [span("Node", node, run.start - 30, 20, args)]
        args = args | {"parent_name": node, "stream": "13"}
        events += [span("Kernel", run.kernel, run.start, run.time, args, -1, -1)]
    return chrome(events)


def proton(runs):
    """A line for each stream."""
    lines = []
    for run in runs:
        event = {"args": {"call_stack": ["ROOT", "model", run.op, run.kernel]}, "cat": "kernel"}
        event |= {
            "dur": run.time,
            "name": run.kernel,
            "ph": "X",
            "tid": run.number,
            "ts": run.start,
        }
        line = {"displayTimeUnit": "us", "traceEvents": [event]}
        lines.append(json.dumps(line, separators=(",", ":")) + "\n")
    return "".join(lines).encode(), len(runs)


def legacy_pytorch(runs):
    events = []
    for run in runs:
        events += [untyped(run.op, "CPU functions", 1, run.start - 30, 20)]
        events += [untyped(run.op, "CUDA functions", 0, run.start, run.time)]
    return chrome(events)


CUDA_HOST, HIP_HOST = ({"{op}": 19, f"{api}LaunchKernel": 1} for api in ("cuda", "hip"))


class Format(NamedTuple):
    name: str  # as `sources[].format` has it
    importer: str  # as src/import/import.c has it, between `tr_` and `_importer`
    file: str
    write: Callable  # takes runs, and returns the file's bytes and its number of events
    has_framework_ops: bool = True  # if not, --min-attributed never passes
    op: str = "{op}"  # what a run's op is called
    kernel: str = "{kernel}"  # and its work
    slice: str = "{kernel}"  # and its slice in a merged trace
    host: dict = {}  # the self time of each of its host events


FORMATS = [
    Format("kineto", "chrome", "trace.json", kineto, host=CUDA_HOST),
    Format("jax", "chrome", "host.trace.json", jax),
    Format("torch_npu", "chrome", "trace_view.json", torch_npu, host={"{op}": 20}),
    Format(
        "unitrace",
        "chrome",
        "python.1.json",
        unitrace,
        host={"{op}": 15, "zeCommandListAppendLaunchKernel": 5},
    ),
    Format("unitrace_timeline", "unitrace_timeline", "t.txt", unitrace_timeline, False, "{kernel}"),
    Format("rocprofv3", "rocprof_json", "1_results.json", rocprofv3, host=HIP_HOST),
    Format("rocprofv3_csv", "rocprof_csv", "1_kernel_trace.csv", rocprofv3_csv, False, "{kernel}"),
    Format(
        "swimlane",
        "swimlane",
        "chip_swimlane_records.json",
        swimlane,
        has_framework_ops=False,
        op="task",
        kernel="task",
        slice="task(t{number})",
    ),
    Format("nsys", "sqlite", "report.sqlite", nsys, host=CUDA_HOST),
    Format("rocpd", "sqlite", "1_results.db", rocpd, host=HIP_HOST),
    Format("rpd", "sqlite", "trace.rpd", rpd, host=HIP_HOST),
    Format("xplane", "xplane", "host.xplane.pb", xplane, host={"cuLaunchKernel": 1}),
    Format("pftrace", "pftrace", "1_results.pftrace", pftrace, host=HIP_HOST),
    Format("pftrace_json", "chrome", "out.json", pftrace_json, host=HIP_HOST),
    Format("rocprof_v1", "chrome", "results.json", rocprof_v1, False, host={"hipLaunchKernel": 1}),
    Format("rpd_json", "chrome", "trace.json", rpd_json, host=HIP_HOST),
    Format("onnxruntime", "chrome", "profile.json", onnxruntime, host={"{op}": 20}),
    Format("proton", "chrome", "proton.chrome_trace", proton, False),
    Format(
        "legacy_pytorch",
        "chrome",
        "trace.json",
        legacy_pytorch,
        kernel="{op}",
        slice="{op}",
        host={"{op}": 20},
    ),
]
