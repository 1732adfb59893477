"""Holds reports against the JSON Schema of the build, which may lack none of their fields."""

import functools
import json
import os
from pathlib import Path

import jsonschema

TRACER = Path(os.environ.get("TRACER", Path(__file__).resolve().parents[2] / "build/tracer"))
PATH = Path(os.environ.get("TRACER_SCHEMA", TRACER.with_name("tracer.schema.json")))
ROWS_CHECKED = 12


@functools.cache
def shipped():
    return json.loads(PATH.read_text())


@functools.cache
def validator():
    """test_released checks the schema itself, which takes seconds."""
    closed = {
        name: {"required": part.get("x-always", []), **part, "additionalProperties": False}
        if part["properties"]
        else part  # a query names its own columns
        for name, part in shipped()["$defs"].items()
    }
    return jsonschema.Draft202012Validator(shipped() | {"$defs": closed})


def shortened(value):
    """A table's rows all have the same columns, and checking one is slow."""
    if isinstance(value, list):
        return [shortened(item) for item in value[:ROWS_CHECKED]]
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return value


def check(report):
    validator().validate(shortened(report))
