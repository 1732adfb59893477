"""Write the fuzzers' starting inputs into a folder: the synthetic traces of the other tests."""

import gzip
import json
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "e2e"))
import aie_encoder  # noqa: E402
import allocator  # noqa: E402
import chips  # noqa: E402
import counter_files  # noqa: E402
import formats  # noqa: E402
import jobs  # noqa: E402
import kit  # noqa: E402
import test_aie  # noqa: E402
import test_ascend  # noqa: E402
import test_context  # noqa: E402
import test_counter_formats  # noqa: E402
import test_counter_vendors  # noqa: E402
import test_onednn  # noqa: E402
import test_dialects  # noqa: E402
import test_graphs  # noqa: E402
import test_protobuf  # noqa: E402
import test_ticket  # noqa: E402
import test_repairs  # noqa: E402
import test_rocprof  # noqa: E402

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
clean = kit.kineto_text(kit.small_trace())
seeds = [clean, gzip.compress(clean, mtime=0), clean.decode().encode("utf-16")]
seeds += [kit.zstd(clean), kit.skippable_frame(b"note") + kit.zstd(clean, "--no-check")]
graph = test_graphs.LAYER
samples = [*test_dialects.SAMPLES, test_context.TRAINING, test_ticket.moe(1)]
samples += [test_ascend.matmul(1, 10, 20, 30) + test_ascend.all_reduce(2, 200, 500)]
samples += [test_graphs.Recording().capture([graph], 8).replay([graph]).events]
samples += [test_graphs.Recording().eager(graph, 8).replay([graph]).events]
samples += [allocator.simulate(1, steps=4, calls=2)[0]]
seeds += [json.dumps(events).encode() for events in samples]
seeds += [json.dumps(event).encode() for event in kit.small_trace()]
seeds += [clean.replace(b"gemm", name) for name, _ in test_repairs.BAD_NAMES]
row = {"name": "a", "time_us": 1.5, "calls": 1, "launches": 1, "input_dims": [[2]]}
row |= {"min_us": 1.5, "max_us": 1.5}
saved = {"schema": 1, "command": "analyze", "total": row, "step_count": 2, "unattributed": []}
seeds += [json.dumps(saved | {"ops": [row | {"kernels": [row], "variants": [row]}]}).encode()]
seeds += [test_rocprof.results(test_rocprof.MARKED), test_rocprof.CSV.encode()]
job, run = jobs.Job(2, steps=1, slow=1, numbered=True), chips.Chips(2, slow=1, rounds=1)
seeds += [b"\f".join(json.dumps(events).encode() for events in job.events)]
seeds += [json.dumps(run.records(0, age, 4, True)).encode() for age in ("base", "new")]
stalls = counter_files.stalls({8: {"Sbid": 7}, 24: {"Pipe": 2}}, name="void k<int, 4>()")
seeds += [stalls + b"\f" + counter_files.LOOP, counter_files.rocprof({"FETCH_SIZE": 2})]
seeds += [counter_files.query(counter_files.xe2()) + counter_files.properties()]
seeds += [counter_files.STALL_SECTION, counter_files.section("k", [counter_files.xe2()])]
seeds += [counter_files.pmc_perf(test_counter_vendors.MI200), counter_files.sysinfo()]
seeds += [counter_files.ncu_transposed(test_counter_formats.METRICS, "a", "b")]
seeds += [test_counter_vendors.basic(*test_counter_vendors.RULES.values()), test_onednn.LOG]
for form in counter_files.ncu_long, counter_files.ncu_raw:
    seeds += [form(test_counter_formats.METRICS)]
for mode in range(3):
    words = aie_encoder.buffer(aie_encoder.random_frames(random.Random(1), mode, 30), mode)
    seeds += [b"0" + aie_encoder.binary(words), b"1" + aie_encoder.text(words)]
for body in aie_encoder.writes([33, 34]), test_aie.Designs.BLOCK:
    seeds += [b"2" + aie_encoder.design(body)]
seeds += [b"3" + aie_encoder.program([(b"_Z1fv", 0x100, 0x80)])]
seeds += [b"a | GEMM | gemm; x = 0; weight = 1", b"a | norm | bytes = max(1, dim(0, -1) * 2)"]
seeds += [b"a | MoE | experts; x = 0; weight = 1; top_k = value(4); estimate = It is even"]
seeds += [b'{"num_experts": 4, "num_experts_per_tok": 2, "hidden_size": 8}']
seeds += [row.write([formats.Run(1, "aten::mm", "gemm", 100, 9)])[0] for row in formats.FORMATS]
seeds += [test_protobuf.tpu(), test_protobuf.gpu_with_program()]
for number, seed in enumerate(seeds):
    (folder / str(number)).write_bytes(seed)
