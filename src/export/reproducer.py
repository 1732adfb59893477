#!/usr/bin/env python3
"""Call one op with the arguments that a trace recorded, and time it. Written by tracer.

Tensors have the recorded shapes, strides and dtypes, and made-up contents. A cache is cut to the
part that is touched. Whatever the trace did not record gets a default, printed as NOT RECORDED.
"""

from __future__ import annotations

import argparse
import ast
import importlib
import importlib.util
import os
import sys
import time
from typing import Any, Dict, NoReturn

import torch

Facts = Dict[str, Any]

# What the trace recorded. Times are the GPU's, per call. A step's requests have q new tokens and
# a KV length k; sq, sk, sqsq and sqsk are the sums of q, k, q * q and q * k, or -1 if not told.
OP = ""
NEEDS_CONTEXT = ""
TRACED_ON = ""
DEFAULT_DTYPE = "float32"
VARIANTS: list[Facts] = []
# End of what the trace recorded.

from reproducer_plan import CACHES, Plan  # noqa: E402

CANNOT_RUN = 3
RANDOM_BLOCK = 1000003  # larger tensors repeat this many random values, which is quicker
# The modules whose import registers the ops of a namespace.
PROVIDERS = {
    "aiter": ["aiter", "aiter.fused_moe", "aiter.tuned_gemm"],
    "vllm": ["vllm.model_executor.layers.fused_moe", "vllm.model_executor.layers.utils"],
    "_vllm_fa2_C": ["vllm.vllm_flash_attn"],
    "_vllm_fa3_C": ["vllm.vllm_flash_attn"],
    "sglang": ["sglang.jit_kernel.kvcache", "sglang.srt.layers.moe.fused_moe_triton"],
    "_C": ["vllm._C"],
    "_C_cache_ops": ["vllm._C"],
    "_moe_C": ["vllm._moe_C"],
    "_rocm_C": ["vllm._rocm_C"],
    "sgl_kernel": ["sgl_kernel"],
    "fbgemm": ["fbgemm_gpu"],
    "torchvision": ["torchvision"],
}
# The profiler records a dtype or a memory format as its number in PyTorch's enum.
DTYPES = dict(enumerate("uint8 int8 int16 int32 int64 float16 float32 float64".split()))
DTYPES.update({9: "complex64", 10: "complex128", 11: "bool", 15: "bfloat16"})
DTYPES.update(
    {23: "float8_e5m2", 24: "float8_e4m3fn", 25: "float8_e5m2fnuz", 26: "float8_e4m3fnuz"}
)
MEMORY_FORMATS = "contiguous_format preserve_format channels_last channels_last_3d".split()
FILLERS = {"int": 1, "float": 1.0, "number": 1, "bool": False, "str": "none"}
DIVISIONS = ("div", "remainder", "fmod")
# Work lists that another op derives from the lengths, in a layout of its own.
SCHEDULES = ("work_meta_data", "work_metadata", "work_indptr", "work_info", "work_info_set")


class Mismatch(Exception):
    """The recorded arguments are not those of this overload."""


def give_up(reason: str) -> NoReturn:
    print(f"{OP} {reason}", file=sys.stderr)
    sys.exit(CANNOT_RUN)


def find_op(modules: list[str]) -> Any:
    namespace, name = OP.split("::")
    for module in modules:
        importlib.import_module(module)
    for module in PROVIDERS.get(namespace, []):
        if hasattr(getattr(torch.ops, namespace), name.split(".")[0]):
            break
        try:
            importlib.import_module(module)
        except ImportError as error:
            print(f"could not import {module}: {error}", file=sys.stderr)
    packet = getattr(getattr(torch.ops, namespace), name.split(".")[0], None)
    if packet is None:
        give_up("is not registered here; install the package that defines it, and use --import")
    return packet


def parse_value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return float(text) if text in ("inf", "-inf", "nan", "-nan") else text


def type_name(parameter: Any) -> tuple[str, bool]:
    """Return the schema's type without Optional, and whether it is optional."""
    name = str(parameter.type)
    optional = name.startswith("Optional[")
    return (name[9:-1] if optional else name), optional


def fit(parameter: Any, facts: Facts) -> int:
    """Say how well a recorded argument suits a parameter."""
    wanted, optional = type_name(parameter)
    kind = facts["kind"]
    if kind == "not_recorded":
        if wanted == "Tensor" and not optional:
            return -1  # an undefined tensor, as backward ops get
        return int(wanted not in FILLERS or wanted == "str" or optional)
    if kind == "scalar" and facts["value"]:
        value = parse_value(facts["value"])
        if wanted == type(value).__name__:
            return 2
        suits = wanted == "number" or (wanted == "float" and isinstance(value, int))
    elif kind == "scalar":
        suits = wanted in FILLERS
    elif kind == "tensor":
        suits = wanted == "Tensor"
    else:
        suits = wanted.startswith("List") and ("Tensor" in wanted) == (kind == "tensor_list")
    if not suits:
        raise Mismatch
    return 1


def choose_overload(packet: Any, recorded: list[Facts]) -> Any:
    best, best_score = None, -sys.maxsize
    for name in packet.overloads():
        overload = getattr(packet, name)
        parameters = overload._schema.arguments
        # Another version of PyTorch may have added parameters, which then have defaults.
        extra = parameters[len(recorded) :]
        if len(recorded) > len(parameters) or not all(p.has_default_value() for p in extra):
            continue
        try:
            score = sum(map(fit, parameters, recorded)) - 100 * len(extra)
        except Mismatch:
            continue
        if score > best_score:
            best, best_score = overload, score
    if best is None:
        give_up(f"has no overload in PyTorch {torch.__version__} for the recorded arguments")
    return best


def distinct_indices(bound: int, dims: list[int]) -> Any:
    """Return random indices below `bound`, none of them twice while there are others."""
    count = torch.Size(dims).numel()
    return torch.randperm(bound)[torch.arange(count) % bound].view(dims)


class Builder:
    """Makes the arguments of one call, and notes what it had to assume."""

    def __init__(self, device: Any, variant: Facts, plan: Plan) -> None:
        self.device = device
        self.variant = variant
        self.values: dict[str, Any] = {}
        self.plan = plan
        self.assumed = list(plan.notes)

    def assume(self, name: str, what: str, value: Any) -> Any:
        if f"{name}: {what}" not in self.assumed:
            self.assumed.append(f"{name}: {what}")
        return value

    def place(self, name: str, storage: Any) -> Any:
        """Move a tensor to the host if the name of the traced copy says that it was there."""
        copy = self.variant.get("copy", "")
        if "HtoD" not in copy and "DtoH" not in copy:
            return storage
        if OP != "aten::copy_":
            return self.assume("placement", f"on {self.device}, though it ran {copy!a}", storage)
        if name != ("src" if "HtoD" in copy else "self") or self.device.type == "cpu":
            return storage
        if "Pinned" in copy:
            return storage.cpu().pin_memory()
        if "Pageable" not in copy:
            self.assume(name, "pageable host memory", None)
        return storage.cpu()

    def resize(self, name: str, dims: list[int], strides: Any) -> tuple[list[int], Any]:
        """Give the first axis the planned size. Axes that lie outside it in memory move closer."""
        rows = self.plan.rows.get(name, dims[0]) if dims else 0
        if not dims or rows == dims[0]:
            return dims, strides
        self.assume(name, f"{rows} rows in place of the recorded {dims[0]}", None)
        whole = strides[0] * dims[0]
        strides = [s * rows // dims[0] if s >= whole and i else s for i, s in enumerate(strides)]
        return [rows, *dims[1:]], strides

    def tensor(self, name: str, facts: Facts) -> Any:
        dims, strides = facts["dims"] or [], facts["strides"]
        dtype_name = facts["dtype"] or self.assume(name, f"dtype {DEFAULT_DTYPE}", DEFAULT_DTYPE)
        if not hasattr(torch, dtype_name):
            give_up(f"needs torch.{dtype_name}, which PyTorch {torch.__version__} lacks")
        dtype = getattr(torch, dtype_name)
        if strides is None:
            strides = torch.empty(dims, device="meta").stride()
            self.assume(name, "contiguous strides", None)
        dims, strides = self.resize(name, dims, strides)
        size = 0 if 0 in dims else 1 + sum((d - 1) * s for d, s in zip(dims, strides))
        # A Python number reaches an op as a 0-d tensor on the CPU.
        is_number = not dims and bool(self.values) and dtype in (torch.float64, torch.int64)
        device = "cpu" if is_number else self.device
        if dtype == torch.bool:
            storage = torch.rand(size, device=device) < 0.5
        elif dtype.itemsize == 1 and (dtype.is_floating_point or len(dims) > 1):
            # Small and finite as FP8 or FP4. The exponents of scales are nearer to 1.
            low = 0x70 if "scale" in name.lower() else 0x20
            storage = torch.empty(size, dtype=torch.uint8, device=device).random_(low, low + 14)
            storage = storage.view(dtype)
        elif dtype.is_floating_point or dtype.is_complex:
            block = torch.rand(min(size, RANDOM_BLOCK), dtype=dtype, device=device)
            storage = block.mul_(0.5).add_(0.25).repeat(-(-size // RANDOM_BLOCK))
        else:
            storage = torch.full([size], int(is_number), dtype=dtype, device=device)
        return self.place(name, storage).as_strided(dims, strides)

    def scalar(self, name: str, wanted: str, text: str) -> Any:
        value = parse_value(text)
        if (name.endswith("dtype") or name == "otype") and value in DTYPES:
            return getattr(torch, DTYPES[value])
        if name == "memory_format":
            return getattr(torch, MEMORY_FORMATS[value])
        return torch.strided if name == "layout" else float(value) if wanted == "float" else value

    def selecting_indices(self, name: str) -> Any:
        """Return indices that select as much as the op's own view of its tensor shows, or None."""
        view = [parse_value(facts.get("value", "")) for facts in self.variant.get("selection", [])]
        if len(view) < 3 or not isinstance(view[2], list) or 0 not in view[2]:
            return None
        target, first, count = self.values["self"], view[2].index(0), view[2].count(0)
        shape = view[1][first : first + count]
        sizes = target.shape[first : first + target.dim() - len(view[1]) + count]
        if not sizes or 0 in sizes or 0 in target.stride():
            return None
        places = distinct_indices(torch.Size(sizes).numel(), shape).to(self.device)
        indices = [places // sizes[axis + 1 :].numel() % size for axis, size in enumerate(sizes)]
        return self.assume(name, f"{shape} random places", [None] * first + indices)

    def row_indices(self, name: str) -> Any:
        """Return one index tensor for the first axis, shaped to suit the values that are put."""
        target, later = self.values["self"], self.variant["arguments"][len(self.values) + 1 :]
        dims = (later[0].get("dims") if later else None) or []
        shape = dims[: max(0, len(dims) - target.dim() + 1)] or [target.size(0)]
        rows = torch.arange(torch.Size(shape).numel(), device=self.device) % target.size(0)
        return self.assume(name, f"one index tensor of {shape} rows", [rows.view(shape)])

    def unrecorded(self, parameter: Any, facts: Facts) -> Any:
        name = parameter.name
        wanted, optional = type_name(parameter)
        if wanted == "Device":
            return self.assume(name, str(self.device), self.device)
        if optional and facts["kind"] == "not_recorded":
            return None if wanted == "Tensor" else self.assume(name, "None", None)
        if parameter.has_default_value():
            return self.assume(name, repr(parameter.default_value), parameter.default_value)
        if wanted == "List[Optional[Tensor]]":
            return self.selecting_indices(name) or self.row_indices(name)
        if name == "kv_cache_dtype" and wanted == "str":
            caches = [self.values[n] for n in CACHES.split() if n in self.values]
            kind = "fp8" if caches and caches[0].element_size() == 1 else "auto"
            return self.assume(name, repr(kind), kind)
        if name == "kv_cache_layout" and wanted == "str":
            return self.assume(name, "'NHD'", "NHD")
        if name == "reduce" and wanted == "str":
            return self.assume(name, "a sum", "sum" if "reduce" in OP else "add")
        if wanted == "Tensor":
            return self.assume(name, "an empty tensor", torch.empty(0, device=self.device))
        value = [FILLERS.get(wanted[5:-1], 1)] if wanted.startswith("List") else FILLERS.get(wanted)
        return self.assume(name, repr(value), value)

    def add(self, parameter: Any, facts: Facts) -> None:
        name, kind = parameter.name, facts["kind"]
        if kind == "tensor" and name in SCHEDULES:
            give_up(f"cannot run alone: the server derives {name} from its requests")
        if kind == "tensor" and name == "scheduler_metadata":
            value = self.assume(name, "None, so the op derives it", None)
        elif kind == "tensor":
            value = self.tensor(name, facts)
        elif kind == "tensor_list":
            stand_in = [{"dims": [1024], "strides": [1], "dtype": None}]
            items = facts["items"] or self.assume(name, "one tensor of 1024 elements", stand_in)
            value = [self.tensor(name, item) for item in items]
        elif facts.get("value"):
            value = self.scalar(name, type_name(parameter)[0], facts["value"])
        else:
            value = self.unrecorded(parameter, facts)
        self.values[name] = value

    def index_bound(self, name: str) -> int:
        """Return the size of the axis that an integer argument indexes, or 0 if unknown."""
        values = self.values
        if name == "index" and "dim" in values and "self" in values:
            return int(values["self"].size(values["dim"]))
        if name == "indices" and "pool2d" in OP:
            return int(values["self"].size(-1) * values["self"].size(-2))
        if name == "indices" and "embedding" in OP:
            return int(
                values["weight"].size(0) if "weight" in values else values.get("num_weights", 0)
            )
        if name == "target" and "self" in values:
            return int(values["self"].size(min(1, values["self"].dim() - 1)))
        return 0

    def fill_integers(self, name: str, tensor: Any) -> None:
        """Indices must be in range, and offsets must rise. What is not known stays zero."""
        bound, dims = self.index_bound(name), list(tensor.shape)
        rows = self.values.get("indices")
        # A broadcast tensor repeats its memory, which is written only once.
        once = tuple(slice(None) if stride else slice(1) for stride in tensor.stride())
        if name in self.plan.contents:
            values = self.plan.contents[name][: tensor.numel()]
            filling = torch.tensor(values + [0] * (tensor.numel() - len(values))).view(dims)
        elif bound and OP.startswith(("aten::index_copy", "aten::index_fill")):
            filling = distinct_indices(bound, dims)
            self.assume(name, f"distinct random indices below {bound}", None)
        elif bound:
            filling = torch.randint(bound, tensor[once].shape)
            self.assume(name, f"random indices below {bound}", None)
        elif name == "offsets" and len(dims) == 1 and rows is not None and torch.is_tensor(rows):
            bags = dims[0] - bool(self.values.get("include_last_offset", "aten::" not in OP))
            filling = torch.arange(dims[0]) * rows.numel() // max(1, bags)
            self.assume(name, "evenly spaced offsets", None)
        elif name == "other" and any(word in OP for word in DIVISIONS):
            filling = self.assume(name, "all ones", torch.ones(dims))
        else:
            self.assume(name, "all zeros", None)
            return
        tensor[once] = filling[once].to(tensor)


def make_plan(parameters: Any, variant: Facts, kv_length: int) -> Plan:
    named = {parameter.name: facts for parameter, facts in zip(parameters, variant["arguments"])}
    dims = {name: facts["dims"] or [] for name, facts in named.items() if "dims" in facts}
    scalars = {name: parse_value(facts.get("value", "")) for name, facts in named.items()}
    return Plan(OP, dims, scalars, variant.get("step", {}), kv_length)


def prepare(packet: Any, variant: Facts, device: Any, kv_length: int) -> tuple[Any, Builder]:
    overload = choose_overload(packet, variant["arguments"])
    parameters = overload._schema.arguments[: len(variant["arguments"])]
    builder = Builder(device, variant, make_plan(parameters, variant, kv_length))
    for parameter, facts in zip(parameters, variant["arguments"]):
        builder.add(parameter, facts)
    for name, value in builder.values.items():
        if torch.is_tensor(value) and value.dim() and value.numel():
            if value.dtype in (torch.int32, torch.int64) or name in builder.plan.contents:
                builder.fill_integers(name, value)
    positional = [builder.values[p.name] for p in parameters if not p.kwarg_only]
    keywords = {p.name: builder.values[p.name] for p in parameters if p.kwarg_only}
    return lambda: overload(*positional, **keywords), builder


def load_triton_kernel(facts: Facts, path: str) -> Any:
    """Run the file that Inductor wrote, and leave its kernel only the recorded settings."""
    spec = importlib.util.spec_from_file_location("traced_kernel", path)
    if not os.path.isfile(path) or not spec or not spec.loader:
        give_up(
            f"needs {path!a}, in the cache of the traced machine; copy it, and use --kernel-file"
        )
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        triton = importlib.import_module("triton")
        spec.loader.exec_module(module)
    except ImportError as error:
        give_up(f"needs the PyTorch and Triton that were traced: {error}")
    kernel = getattr(module, OP, None) or getattr(module, "triton_", None)
    if kernel is None:
        give_up(f"is not defined in {path!a}")
    pairs = (item.split("=", 1) for item in facts["settings"].split(",") if "=" in item)
    settings = {key: parse_value(value) for key, value in pairs}
    counts = {f"num_{key}": facts[key] for key in ("warps", "stages") if facts[key] >= 0}
    if settings or counts:
        kernel.configs = [triton.Config(settings, **counts)]
    return kernel


def prepare_triton(variant: Facts, device: Any, path: str) -> tuple[Any, Builder]:
    """A Triton kernel has no schema: its tensors and numbers are passed in their order."""
    if "triton" not in variant or device.type == "cpu":
        give_up("exists only on a GPU" if "triton" in variant else "has no recorded file")
    kernel = load_triton_kernel(variant["triton"], path or variant["triton"]["file"])
    builder = Builder(device, variant, Plan(OP, {}, {}, {}, 0))
    arguments = []
    for number, facts in enumerate(variant["arguments"]):
        name = f"argument {number}"
        if facts["kind"] == "tensor":
            arguments.append(builder.tensor(name, facts))
            if arguments[-1].dtype in (torch.int32, torch.int64):
                builder.assume(name, "all zeros", None)
        elif facts.get("value"):
            arguments.append(parse_value(facts["value"]))
        else:
            give_up(f"needs {name}, which the trace does not record")
    backend = importlib.import_module(f"torch.{device.type}")
    backend.set_device(device.index or 0)
    stream = backend.current_stream(device)
    handle = stream.sycl_queue if device.type == "xpu" else stream.cuda_stream
    return lambda: kernel.run(*arguments, stream=handle), builder


def measure(call: Any, device: Any, seconds: float) -> tuple[float, int]:
    """Return the microseconds per call, launches included, and the number of calls timed."""
    count = 1
    for attempt in range(30):
        start = time.perf_counter()
        for _ in range(count):
            call()
        if device.type != "cpu":
            getattr(torch, device.type).synchronize(device)
        elapsed = time.perf_counter() - start
        # The first call warms up, but a CPU may take too long to afford another.
        if elapsed >= seconds and (attempt or device.type == "cpu"):
            break
        count *= 2 if attempt else 1
    return elapsed / count * 1e6, count


def needs_gpu(error: Exception) -> bool:
    signs = ("backend", "not compiled with", "not implemented", "cuda", "gpu", "hip")
    return any(sign in str(error).lower() for sign in signs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument(
        "--variant",
        default="1",
        choices=["all", *(str(n + 1) for n in range(len(VARIANTS)))],
        metavar="N",
        help=f"1 (the most time) to {len(VARIANTS)}, or all",
    )
    parser.add_argument("--seconds", type=float, default=0.3, help="time each variant this long")
    parser.add_argument("--import", dest="modules", action="append", default=[], metavar="MODULE")
    parser.add_argument("--kv-length", type=int, default=0, help="of each request, in attention")
    parser.add_argument("--kernel-file", default="", help="of a Triton kernel, if it was moved")
    options = parser.parse_args()
    if NEEDS_CONTEXT:
        give_up(f"cannot run alone: {NEEDS_CONTEXT}")
    device = torch.device(options.device)
    if device.type == "cuda" and not torch.cuda.is_available():
        give_up("cannot run on cuda, since PyTorch finds no GPU here; try --device cpu")
    packet = find_op(options.modules) if "::" in OP else None
    torch.manual_seed(0)
    for number, variant in enumerate(VARIANTS, 1):
        if options.variant not in ("all", str(number)):
            continue
        print(f"{OP}, variant {number} of {len(VARIANTS)}")
        try:
            if packet is None:
                call, builder = prepare_triton(variant, device, options.kernel_file)
            else:
                call, builder = prepare(packet, variant, device, options.kv_length)
        except RuntimeError as error:
            give_up(f"needs tensors that cannot be built on {device}: {error}")
        for assumption in builder.assumed:
            print(f"  NOT RECORDED, using a default: {assumption}")
        try:
            with torch.no_grad():
                microseconds, count = measure(call, device, options.seconds)
        except (RuntimeError, ValueError, IndexError) as error:
            if device.type == "cpu" and needs_gpu(error):
                give_up(f"exists only on a GPU; run this with --device cuda ({str(error)[:70]}...)")
            give_up(f"rejects these arguments on {device}; see any defaults above: {error}")
        where = ascii(TRACED_ON) if TRACED_ON else "an unnamed GPU"
        print(f"  traced    {variant['traced_us']:14.3f} us per call, kernel time on {where}")
        if "step" in variant:
            step = variant["step"]
            print(f"            {step['traced_us']:14.3f} us per call in {step['name']!a}")
        print(f"  measured  {microseconds:14.3f} us per call, wall time of {count} on {device}")
        del call, builder


if __name__ == "__main__":
    main()
