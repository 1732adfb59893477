"""Synthetic counter files and dumps, in their writers' layouts."""

import csv
import io

SHAPE = "[SIMD16 {160; 1; 1} {64; 1; 1}]"
STALLS = "PSDep Control Pipe Send Dist Sbid Sync InstrFetch Other".split()


def xe2(active=80, stall=10, multiple=40, occupancy=90, matrix=0, time=1000000, **more):
    return {
        "GpuTime[ns]": time,
        "GpuCoreClocks[cycles]": 2 * time,
        "XVE_ACTIVE[%]": float(active),
        "XVE_STALL[%]": float(stall),
        "XVE_MULTIPLE_PIPE_ACTIVE[%]": float(multiple),
        "XVE_THREADS_OCCUPANCY_ALL[%]": float(occupancy),
        "XVE_INST_EXECUTED_ALU0_ALL[events]": 16 * time,  # of 160 engines
        "XVE_INST_EXECUTED_ALU0_ALL_UTILIZATION[%]": 5.0,
        "XVE_INST_EXECUTED_ALU1_ALL_UTILIZATION[%]": 70.5,
        "XVE_INST_EXECUTED_ALU2_ALL_UTILIZATION[%]": float(matrix),
        **more,
    }


def cell(value):
    return f"{value:.6f}" if isinstance(value, float) else str(value)


def query(*rows, name="k<int, 4>" + SHAPE):
    lines = [
        "=== Device #0 Metrics ===",
        "",
        "Kernel,GlobalInstanceId,SubDeviceId," + ",".join(rows[0]),
    ]
    for number, row in enumerate(rows):
        lines += [f'  "{name}",{number + 1},0,' + ",".join(map(cell, row.values())), ""]
    return "\n".join(lines).encode()


def sampling(*launches, name="k" + SHAPE):
    lines = ["Kernel, GlobalInstanceId, " + ", ".join(launches[0][0])]
    for number, rows in enumerate(launches):
        lines += [f'"{name}", {number + 1}, ' + ", ".join(map(cell, r.values())) for r in rows]
        lines += [f'"NoKernel(Before {name})", 1048576, ' + ", ".join("9" for _ in rows[0]), ""]
    return "\n".join(lines).encode()


def stalls(samples, name="k<int, 4>", spell='  "{name}", {ip:x}'):
    """`samples` maps an address to its classes' counts."""
    titles = ["IP[Address]", "Active[Events]", *(f"{kind}Stall[Events]" for kind in STALLS)]
    lines = [", ".join(titles if "!" in spell else ["Kernel", *titles])]
    for ip, counts in samples.items():
        cells = [str(counts.get(kind, 0)) for kind in ["Active", *STALLS]]
        lines.append(", ".join([spell.format(name=name, ip=ip), *cells]))
    return "\n".join([*lines, ""]).encode()


def properties(registers=128, spill=0, local=0, name="k<int, 4>"):
    return (
        "=== Kernel Properties ===\n\nKernel, Compiled, SIMD, Number of Arguments, "
        "SLM Per Work Group, Private Memory Per Thread, Spill Memory Per Thread, "
        f'Register File Size Per Thread\n"{name}", JIT, 16, 3, {local}, 0, {spill}, {registers}\n'
    ).encode()


def quoted(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    return b"==PROF== Connected to process 7\n" + text.getvalue().encode()


NCU_TITLES = ["ID", "Process ID", "Kernel Name", "Block Size", "Grid Size"]
NCU_LAUNCH = ["0", "7", "void add<float>(float *, int)", "(128, 1, 1)", "(64, 2, 1)"]


def ncu_long(metrics):
    """Each metric is a name, a unit and a value."""
    titles = [*NCU_TITLES, "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
    return quoted([titles, *([*NCU_LAUNCH, "Section", *metric] for metric in metrics)])


def ncu_default(metrics, *rules, grid=1000):
    """The details page. Each metric is a label, a unit and a value; each rule is its text."""
    titles = [*NCU_TITLES, "Metric Name", "Metric Unit", "Metric Value", "Rule Description"]
    launch = [*NCU_LAUNCH[:4], f"({grid}, 1, 1)"]
    rows = [[*launch, *metric] for metric in metrics]
    return quoted([titles, *rows, *([*launch, "", "", "", rule] for rule in rules)])


def ncu_transposed(metrics, *names):
    rows = [["ID", *range(len(names))], ["Function Name", *names]]
    rows += [["Grid Size", *["64, 2, 1"] * len(names)], ["Block Size [block]", *[128] * len(names)]]
    rows += [[f"{name} [{unit}]", *[value] * len(names)] for name, unit, value in metrics]
    return quoted(rows)


def pmc_perf(counters, old=False, groups=4096, time=1000000):
    """rocprof-compute's table, with one dispatch."""
    titles = "Dispatch_ID Kernel_Name Grid_Size Workgroup_Size Start_Timestamp End_Timestamp"
    titles = "Index KernelName grd wgr BeginNs EndNs" if old else titles
    row = [0, "k(int) [clone .kd]", 256 * groups, 256, 5000, 5000 + time]
    return quoted([[*titles.split(), *counters], [*row, *counters.values()]])


def sysinfo(architecture="gfx90a", units=100, dies=1):
    titles = "gpu_model,gpu_arch,cu_per_gpu,max_waves_per_cu,max_sclk,hbm_bw,num_xcd"
    return f"{titles}\nMI,{architecture},{units},32,1000,1000,{dies}\n".encode()


def section(name, rows, number=1):
    """One launch, as newer versions of unitrace write a query or its samples."""
    lines = ["", "Kernel, GlobalInstanceId", f'"{name}", {number}', ", ".join(rows[0])]
    return "\n".join([*lines, *(", ".join(map(cell, row.values())) for row in rows), ""]).encode()


STALL_SECTION = b"""
Kernel,Pid,KernelId
"k<int, 4>",7,1
Source,Offset,Instruction,Dependency,Active[Events],SbidStall[Events],PipeStall[Events]
"/src/k.cpp:5:9",0x00000080,"mul (16|M0) r1, r2, r3","0x00000070 (NA): mov (1|M0) r3, 2 | \
0x00000010 (/src/k.cpp:3): load.ugm.d32 (16|M0) r2, [r8]",1,70,5
"NA",0x000001a8,"unknown","NA",0,0,25
"""


def ncu_raw(metrics):
    names, units, values = zip(*metrics)
    return quoted([[*NCU_TITLES, *names], [""] * 5 + list(units), [*NCU_LAUNCH, *values]])


def rocprof(*dispatches):
    titles = "Dispatch_Id Grid_Size Kernel_Name Workgroup_Size Scratch_Size VGPR_Count"
    titles += " Accum_VGPR_Count Counter_Name Counter_Value Start_Timestamp End_Timestamp"
    rows = [
        [number, 1024, "k(int, int)", 256, 16, 120, 8, name, value, 5000, 6000]
        for number, counters in enumerate(dispatches)
        for name, value in counters.items()
    ]
    return quoted([titles.split(), *rows])


# The wait at 0x08 is for the load below it, a turn earlier, or for the one in the first block.
LOOP = b"""//.kernel _Z1kIiLi4EEvv
//.platform XE2
//.thread_config numGRF=256, numAcc=4
//.instCount 7
//.spill size 192
// B000: Preds:{},  Succs:{B001}
// File: /src/k.cpp
// Line 3:  a = x[0];
        load.ugm.d32.a64 (16|M0)  r10:1  [r8:2]  {Compacted,$2} // $1
// B001: Preds:{B001, B000},  Succs:{B001, B002}
L8:
// Line 5:  c += a * b;
        sync.allwr                ($2,$7)  // $2
        dpas.8x8 (16|M0)  r20:f  r20:f  r10:bf  r12.0:bf  {Atomic} // $3
// File: /src/tile.h
        load.ugm.d32.a64 (16|M0)  r10:1  [r8:2]  {$2} // $4
// Line 9
        add (1|M0)  r8.0<1>:d  r8.0<0;1,0>:d  64:w  {Compacted} // $5
(W&f0.0) jmpi  L8  // $6
// B002: Preds:{B001},  Succs:{}
        store.ugm.d32.a64 (16|M0)  [r8:2]  r20:1  {$7} // $7
"""
