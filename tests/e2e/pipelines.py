"""Writes the synthetic traces of a pipeline whose messages record no peers. The pairs are known."""

import random

from jobs import ALL_REDUCE, EPOCH, TRANSFER, rank_text
from kit import kernel, launch, op

SEND_RECV = "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)"


def gpipe(stage, stages, batches):
    """A stage's program: ("work", cost), or a peer and what it does with it."""
    before, after = stage > 0, stage < stages - 1
    forward = [(stage - 1, "recv")] * before + [("work", 1)] + [(stage + 1, "send")] * after
    backward = [(stage + 1, "recv")] * after + [("work", 2)] + [(stage - 1, "send")] * before
    return forward * batches + backward * batches


def one_f_one_b(stage, stages, batches):
    """In the steady state, a send and the next receive from that peer are one kernel."""
    before, after = stage > 0, stage < stages - 1
    warm = min(stages - stage - 1, batches)
    steady, up, down = batches - warm, stage - 1, stage + 1
    program = ([(up, "recv")] * before + [("work", 1), (down, "send")]) * warm
    program += [(up, "recv")] * (before and steady > 0)
    for batch in range(steady):
        program += [("work", 1)] + [(down, "coalesced")] * after + [("work", 2)]
        program += [(up, "coalesced" if batch + 1 < steady else "send")] * before
    return program + ([(down, "recv"), ("work", 2)] + [(up, "send")] * before) * warm


class Pipeline:
    """A message ends on both sides a transfer after the later one starts. Stage s is the ranks
    from s * copies. With `named`, ops tell sends from receives."""

    def __init__(self, schedule, stages, batches, seed=0, jitter=0.1, copies=1, named=False):
        self.chance, self.jitter, self.named = random.Random(seed), jitter, named
        self.events, self.pairs = [[] for _ in range(stages * copies)], set()
        costs = [self.chance.randrange(800, 1200) for _ in range(stages)]
        for copy in range(copies):
            programs = [schedule(stage, stages, batches) for stage in range(stages)]
            self.run(programs, costs, range(copy, stages * copies, copies))

    def work(self, rank, start, length):
        return self.add(rank, "aten::mm", "gemm", start, length)

    def run(self, programs, costs, ranks):
        now = [EPOCH + 100] * len(programs)
        while any(programs):
            for stage, program in enumerate(programs):
                if program and program[0][0] == "work":
                    length = costs[stage] * program.pop(0)[1] * (1 + self.noise())
                    now[stage] = self.work(ranks[stage], now[stage], length)
                elif program and [peer for peer, _ in programs[program[0][0]][:1]] == [stage]:
                    sides, pair = (stage, program[0][0]), []
                    end = max(now[side] for side in sides) + TRANSFER
                    for side in sides:
                        what = programs[side].pop(0)[1]
                        name = f"c10d::{what if self.named else 'coalesced'}"
                        length = round(end - now[side] + 40 * self.noise())
                        now[side] = self.add(ranks[side], name, SEND_RECV, now[side], length)
                        pair.append((ranks[side], length))
                    self.pairs.add(tuple(sorted(pair)))

    def noise(self):
        return self.chance.uniform(-self.jitter, self.jitter)

    def add(self, rank, op_name, name, start, length):
        number = len(self.events[rank]) + 1
        self.events[rank] += [op(op_name, start - 9, 4), launch(number, start - 8)]
        self.events[rank] += [kernel(number, start, round(length), name)]
        return start + round(length) + 2

    def save(self, test, offsets=None, folder="pipeline"):
        for rank, events in enumerate(self.events):
            moved = [e | {"ts": e["ts"] + (offsets[rank] if offsets else 0)} for e in events]
            test.save(rank_text(moved, rank, len(self.events)), f"{folder}/{rank}.json")
        return test.folder / folder


class TensorPipeline(Pipeline):
    """Each stage is two ranks in lockstep, which reduce after each pass. No group is recorded."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.events = [events for events in self.events for _ in range(2)]

    def work(self, rank, start, length):
        return self.add(rank, "c10d::allreduce_", ALL_REDUCE, super().work(rank, start, length), 50)


def pairs_of(report):
    """As in `Pipeline.pairs`: each side's rank and time."""
    rows = report["collectives"]
    return {tuple((side["rank"], side["time_us"]) for side in row["ranks"]) for row in rows}
