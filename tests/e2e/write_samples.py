"""Writes a synthetic file of each format into a folder, for the tests in C."""

import sys
from pathlib import Path

import formats
import test_databases
import test_protobuf

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
runs = [formats.Run(1, "aten::mm", "gemm", 100, 9), formats.Run(2, "layer", "add", 200, 5)]
samples = {row.name: row.write(runs)[0] for row in formats.FORMATS}
samples |= {"ranks": test_databases.two_ranks().bytes(), "tpu": test_protobuf.tpu()}
samples |= {"program": test_protobuf.gpu_with_program()}
for name, data in samples.items():
    (folder / name).write_bytes(data)
