"""Writes synthetic files in the profilers' own formats. Times are given in microseconds."""

import json
import sqlite3
import struct
from collections import defaultdict

CUPTI = "CUPTI_ACTIVITY_KIND_"


def database(tables, script=""):
    """Each table is a list of rows. It has the columns that any of them has."""
    connection = sqlite3.connect(":memory:")
    connection.execute("PRAGMA page_size = 512")
    for name, rows in tables.items():
        columns = list(dict.fromkeys(key for row in rows for key in row)) or ["id"]
        connection.execute(f'CREATE TABLE "{name}" ({", ".join(map(json.dumps, columns))})')
        connection.executemany(
            f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(columns))})',
            [[row.get(key) for key in columns] for row in rows],
        )
    connection.executescript(script)
    connection.commit()
    return connection.serialize()


def interval(start, time):
    return {"start": 1000 * start, "end": None if time is None else 1000 * (start + time)}


class Tables:
    def __init__(self):
        self.tables = defaultdict(list)

    def add(self, table, **row):
        self.tables[table].append(row)
        return self

    def new_id(self, table, **row):
        self.add(table, id=len(self.tables[table]) + 1, **row)
        return len(self.tables[table])

    def bytes(self, script=""):
        return database(self.tables, script)


def global_id(pid, tid=0):
    return 1 << 48 | pid << 24 | tid


class Nsys(Tables):
    def __init__(self):
        super().__init__()
        self.add("TARGET_INFO_SESSION_START_TIME", utcEpochNs=1_700_000_000 * 10**9)

    def string(self, text):
        return self.new_id("StringIds", value=text)

    def work(self, table, number, start, time, pid=9, **more):
        row = {"globalPid": global_id(pid), "deviceId": 0, "streamId": 7, "correlationId": number}
        return self.add(CUPTI + table, **interval(start, time), **row | more)

    def kernel(self, number, start, time, name="k", **more):
        return self.work("KERNEL", number, start, time, demangledName=self.string(name), **more)

    def call(self, number, start, name="cudaLaunchKernel_v7000", pid=9, time=1):
        row = {"globalTid": global_id(pid, pid), "correlationId": number}
        return self.add(CUPTI + "RUNTIME", **interval(start, time), **row, nameId=self.string(name))

    def range(self, text, start, time, pid=9, **more):
        row = {"eventType": 59, "text": text, "globalTid": global_id(pid, pid)}
        return self.add("NVTX_EVENTS", **interval(start, time), **row | more)

    def launch(self, number, start, time, name="k", pid=9, **more):
        """A call, and its kernel 10 µs later."""
        return self.call(number, start, pid=pid).kernel(
            number, start + 10, time, name, pid=pid, **more
        )


class Rocpd(Tables):
    def __init__(self, uuid="_a1", pid=9, schema="3", environment=None):
        super().__init__()
        self.uuid, self.where = uuid, {"pid": pid, "tid": pid}
        self.add("metadata", tag="schema_version", value=schema)
        self.add("info_process", id=pid, environment=json.dumps(environment or {}))
        self.add("info_agent", id=0, type="CPU", type_index=0)
        details = json.dumps({"cu_count": 304, "gfx_target_version": 90402})
        for number in range(2):
            agent = {"type": "GPU", "type_index": number, "extdata": details}
            self.add("info_agent", id=1 + number, product_name="AMD Instinct MI300X", **agent)

    def string(self, text):
        return self.new_id("string", string=text)

    def event(self, table, category, number, start, time, details=None, **more):
        row = {"category_id": self.string(category), "extdata": json.dumps(details or {})}
        event = self.new_id("event", stack_id=number, correlation_id=0, **row)
        return self.add(table, **interval(start, time), **self.where, event_id=event, **more)

    def kernel(self, number, start, time, name="k", **more):
        row = {"kernel_id": self.new_id("info_kernel_symbol", display_name=name), "agent_id": 1}
        row |= {"queue_id": 1, "stream_id": 0} | more
        return self.event("kernel_dispatch", "KERNEL_DISPATCH", number, start, time, **row)

    def call(self, number, start, name="hipLaunchKernel", category="HIP_RUNTIME_API_EXT", time=1):
        return self.event("region", category, number, start, time, name_id=self.string(name))

    def range(self, text, start, time, number=0):
        row = {"details": {"message": text}, "name_id": self.string("roctxThreadRangeA")}
        return self.event("region", "MARKER_CORE_RANGE_API", number, start, time, **row)

    def named_tables(self):
        return {f"rocpd_{name}{self.uuid}": rows for name, rows in self.tables.items()}

    def bytes(self, script=""):
        return database(self.named_tables(), script)


class Rpd(Tables):
    def string(self, text):
        return self.new_id("rocpd_string", string=text)

    def call(self, number, start, name="hipLaunchKernel", time=1, pid=9, text=0):
        row = {"id": 2**32 + number, "pid": pid, "tid": pid, "apiName_id": self.string(name)}
        return self.add("rocpd_api", **interval(start, time), **row, args_id=text)

    def range(self, text, start, time, pid=9):
        return self.call(10**6 + start, start, "UserMarker", time, pid, self.string(text))

    def work(self, number, start, time, name="", kind="KernelExecution"):
        row = {"gpuId": 2, "queueId": 0, "description_id": self.string(name)}
        work = self.new_id("rocpd_op", **interval(start, time), **row, opType_id=self.string(kind))
        return self.add("rocpd_api_ops", api_id=2**32 + number, op_id=work)


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 | 128]) + varint(number >> 7)


def field(number, value):
    """A list is a repeated field, and a dict a message."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    data = message(value) if isinstance(value, dict) else value
    data = data.encode() if isinstance(data, str) else data
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(number, value) for number, value in fields.items())


class Plane:
    def __init__(self, name, **stats):
        self.name, self.lines, self.types, self.stat_ids = name, defaultdict(list), {}, {}
        self.own_stats = self.stats(stats)

    def stat_id(self, name):
        return self.stat_ids.setdefault(name, len(self.stat_ids) + 1)

    def stats(self, stats):
        """A text stands behind a reference, as in newer files."""
        numbers = {float: 2, int: 4, bytes: 6, str: 7}
        return [
            {
                1: self.stat_id(key),
                numbers[type(value)]: self.stat_id(value) if isinstance(value, str) else value,
            }
            for key, value in stats.items()
        ]

    def type_id(self, name, display="", **stats):
        entry = {1: len(self.types) + 1, 2: name, 4: display, 5: self.stats(stats)}
        return self.types.setdefault(name, entry)[1]

    def event(self, line, kind, start, time, /, **stats):
        times = {2: round(start * 10**6), 3: round(time * 10**6)}
        self.lines[line].append({1: self.type_id(kind), **times, 4: self.stats(stats)})
        return self

    def bytes(self):
        lines = [{1: -i, 2: name, 4: events} for i, (name, events) in enumerate(self.lines.items())]
        types = [{1: entry[1], 2: entry} for entry in self.types.values()]
        stats = [{1: i, 2: {1: i, 2: name}} for name, i in self.stat_ids.items()]
        return field(1, {2: self.name, 3: lines, 4: types, 5: stats, 6: self.own_stats})


class Perfetto:
    """Each packet clears the interned data, and defines its ids after its event."""

    def __init__(self):
        self.packets = [{6: {}, 10: 1}]

    def event(self, category, name, start, time, pid=9, **args):
        args = {"begin_ns": 1000 * start, "end_ns": 1000 * (start + time), "tid": pid} | args
        notes = [{1: i, 6 if isinstance(v, str) else 3: v} for i, v in enumerate(args.values(), 1)]
        names = [{1: i, 2: key} for i, key in enumerate(args, 1)]
        interned = {1: {1: 1, 2: category}, 2: {1: 1, 2: name}, 3: names}
        event = {3: 1, 4: notes, 9: 1, 10: 1, 11: 1000 + pid}
        self.packets += [{10: 2, 11: event, 12: interned, 13: 1}, {10: 2, 11: {9: 2}}]
        self.packets += [{60: {1: 1000 + pid, 5: pid}}, {60: {1: pid, 3: {1: pid}}}]
        return self

    def bytes(self):
        return field(1, self.packets)
