"""A seeded caching allocator that writes synthetic memory events, and knows the truth."""

import random
from collections import Counter

from kit import annotation, op

OLDER = "(allocated before the trace)"


def memory_event(ts, size, address, allocated, reserved, device=0, name="[memory]", **where):
    args = {"Total Reserved": reserved, "Total Allocated": allocated, "Bytes": size}
    args |= {"Addr": address, "Device Id": device, "Device Type": int(device >= 0)}
    event = {"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": name, "pid": 90, "tid": 90}
    return event | where | {"ts": ts, "args": {k: v for k, v in args.items() if v is not None}}


class Heap:
    """Reuses the addresses of freed blocks, as PyTorch's allocator does."""

    def __init__(self, device, older):
        self.device, self.spare, self.top, self.live = device, {}, 4096, {}
        for size in older:
            self.take(size, OLDER)
        self.peaks = {}  # by step: the level, and who held it

    def take(self, size, owner):
        if self.spare.get(size):
            address = self.spare[size].pop()
        else:
            address, self.top = self.top, self.top + size
        self.live[address] = (size, owner)
        return address

    def give_back(self, address):
        size, _ = self.live.pop(address)
        self.spare.setdefault(size, []).append(address)
        return size

    def level(self):
        return sum(size for size, _ in self.live.values())

    def note(self, step):
        if step not in self.peaks or self.level() > self.peaks[step][0]:
            holders = Counter()
            for size, owner in self.live.values():
                holders[owner] += size
            self.peaks[step] = (self.level(), dict(holders))

    def peak(self):
        return max(self.peaks.values(), key=lambda pair: pair[0])


def simulate(seed, steps=4, calls=40):
    """Returns the events, in any order, and the heaps."""
    chance = random.Random(seed)
    sizes = [512 * chance.randint(1, 4000) for _ in range(6)]
    devices = chance.sample([-1, 0, 1, 5], chance.randint(1, 3))
    heaps = [Heap(device, chance.choices(sizes, k=chance.randint(0, 6))) for device in devices]
    events, ts = [], 1000
    for step in range(steps):
        events.append(annotation(f"ProfilerStep#{step}", ts, 20 * calls))
        for _ in range(calls):
            heap, tid = chance.choice(heaps), chance.choice([90, 91])
            name = chance.choice(["aten::mm", "aten::add", "aten::cat", "(outside any op)"])
            if name.startswith("aten"):
                events += [op(name, ts + 1, 15, tid=tid), op("aten::empty", ts + 2, 5, tid=tid)]
            heap.note(step)
            if heap.live and chance.random() < 0.48:
                address = chance.choice(sorted(heap.live))
                size = -heap.give_back(address)
            else:
                size = chance.choice(sizes)
                address = heap.take(size, name)
            heap.note(step)
            totals = heap.level(), heap.top - 4096
            events.append(memory_event(ts + 3, size, address, *totals, heap.device, tid=tid))
            ts += 20
    chance.shuffle(events)
    return events, heaps
