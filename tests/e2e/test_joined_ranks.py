"""A folder of ranks as one study: it equals its files, added up."""

import json
from collections import Counter

from kit import SHARED, TracerTest, annotation, codes, kineto_text, launch, nanoseconds
from kit import needs_real_traces, op
from test_graphs import MODEL, Recording
from test_processes import process


def ranked(rank, events):
    info = json.dumps({"rank": rank, "world_size": 2})
    return kineto_text(events, before=f'"distributedInfo": {info},\n'.encode())


def sums(reports, field, key):
    found = Counter()
    for report in reports:
        for row in report[field]:
            found[row[key]] += nanoseconds(row["time_us"])
    return found


def rows(reports, field):
    """Without the names that only a joined study gives."""
    return [row | {"process": None, "rank": None} for report in reports for row in report[field]]


class JoinedRanks(TracerTest):
    def triage(self, path, *words, **options):
        return self.report(path, *words, command="triage", **options)

    def assert_adds_up(self, folder, *words, each=()):
        whole = self.triage(folder, *words)
        files = sorted(path for path in folder.iterdir() if path.is_file())
        parts = [self.triage(file, *words, *each) for file in files]
        self.assertEqual(whole["sources"], [part["sources"][0] for part in parts])
        for field in ("total", "attributed", "filtered_out", "replays"):
            self.assert_sums_to([part[field] for part in parts], whole[field])
        for field in ("devices", "steps", "gaps"):
            self.assertEqual(rows([whole], field), rows(parts, field), field)
        self.assertEqual(sums([whole], "ops", "name"), sums(parts, "ops", "name"))
        self.assertEqual(sums([whole], "idle", "cause"), sums(parts, "idle", "cause"))
        self.assertEqual(whole["step_count"], sum(part["step_count"] for part in parts))
        return whole

    def save_two(self, late):
        """Pids, ids and device numbers are all the same."""
        first = process("a", 7) + [annotation("ProfilerStep#1", 900, 1900), launch(9, 1500)]
        second = process("b", 5, late=late) + [
            annotation("ProfilerStep#1", 1900 + late, 1900),
            op("aten::item", 1200 + late, 600),
        ]
        self.save(ranked(1, first), "run/a.json")
        return self.save(ranked(0, second), "run/b.json").parent

    def test_clocks_that_agree_and_clocks_that_do_not(self):
        for late in (20, 10**9, -(10**6)):
            folder = self.save_two(late)
            whole = self.assert_adds_up(folder)
            self.assertEqual(
                [(row["rank"], row["device"], row["busy_us"]) for row in whole["devices"]],
                [(1, 0, 21), (0, 0, 15)],
            )
            self.assert_adds_up(folder, "--step", 1)
            self.assert_adds_up(folder, "--window", "500us:1500us")
        self.assertIn("GPU 0 of rank 0: Test GPU", self.text(folder, command="triage"))

    def test_files_of_one_rank_or_of_none_are_named_by_their_paths(self):
        for name in ("rank0-DECODE.json", "rank0-EXTEND.json", "x.json"):
            folder = self.save(process("a", 7), f"run/{name}").parent
        self.assertEqual(
            [(row["rank"], row["process"]) for row in self.triage(folder)["devices"]],
            [(0, f"rank 0 in rank0-{stage}.json") for stage in ("DECODE", "EXTEND")]
            + [(None, "x.json")],
        )

    def test_more_files_than_one_round(self):
        for rank in range(70):
            folder = self.save(process("a", rank + 1), f"run/rank{rank:02}.json").parent
        devices = self.triage(folder)["devices"]
        self.assertEqual(
            [(row["rank"], row["busy_us"]) for row in devices], [(n, 3 * n + 3) for n in range(70)]
        )

    def save_replays(self, run):
        capture = self.save(Recording().capture([MODEL], 8).events, f"{run}/capture_traces/c.json")
        for rank in range(2):
            self.save(Recording().replay([MODEL]).events, f"{run}/rank{rank}.json")
        return capture.parent

    def test_a_capture_beside_the_ranks_applies_to_each(self):
        captures = self.save_replays("run")
        whole = self.assert_adds_up(captures.parent, each=("--capture", captures))
        self.assertEqual(whole["replays"]["matched_launches"], 2 * len(MODEL))

    def test_one_run_does_not_get_the_capture_of_another(self):
        self.save_replays("tree/one")
        self.save_replays("tree/two")
        report = self.triage(self.folder / "tree")
        self.assertEqual(report["replays"]["matched_launches"], 0)
        self.assertIn("captures_differ", codes(report))

    def test_a_damaged_rank_is_named(self):
        folder = self.save_two(20)
        whole = (folder / "b.json").read_bytes()
        self.save(whole[:-100], "run/b.json")
        self.assertIn("b.json: the trace is cut short", self.triage(folder, code=4)["reason"])
        self.save(b"", "run/rank2.json")
        self.assertIn("rank2.json", self.error(folder, command="triage"))

    def test_ticket_takes_the_folder_too(self):
        report = self.report(self.save_two(20), "--op", "b", command="ticket")
        self.assertEqual((report["total"]["time_us"], len(report["sources"])), (36, 2))

    @needs_real_traces
    def test_real_ranks(self):
        for name, count in (("two_ranks", 2), ("dlrm_8gpu", 8)):
            whole = self.assert_adds_up(SHARED / "traces/ranks" / name)
            self.assertEqual([row["rank"] for row in whole["devices"]], list(range(count)))


class ClockFromZero(TracerTest):
    def test_a_kernel_at_zero_counts_in_a_folder_too(self):
        """Proton counts from its first kernel."""
        stack = {"call_stack": ["ROOT", "k"]}
        events = [
            {"name": "k", "cat": "kernel", "ph": "X", "ts": ts, "dur": dur, "tid": 0, "args": stack}
            for ts, dur in ((0, 100), (200, 10))
        ]
        for rank in range(2):
            text = json.dumps({"displayTimeUnit": "us", "traceEvents": events[: 2 - rank]})
            self.save(text.encode(), f"job/rank{rank}.json")
        devices = self.report(self.folder / "job", command="triage")["devices"]
        self.assertEqual([row["span_us"] for row in devices], [210, 100])
