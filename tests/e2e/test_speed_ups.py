"""What makes tracer fast must not change what it says."""

import gzip
import json
import random
import re
import zlib
from collections import Counter

from kit import TracerTest, call, document, event_text, frame, kernel, kineto_text, launch, op
from kit import span, times


def in_any_key_order(events, seed):
    generator = random.Random(seed)
    return [dict(generator.sample(list(event.items()), len(event))) for event in events]


class SkippedEvents(TracerTest):
    def test_a_name_that_only_starts_like_a_query_still_launches(self):
        names = "cudaEventQuery", "hipGetDevice", "cudaEventQueryAndLaunch", "hipGetDeviceWork"
        events = []
        for n in range(1, 401):
            name = names[n % 4]
            events += [op("a", 100 * n, 30), launch(n, 100 * n + 10, name)]
            events += [kernel(n, 100 * n + 20, 3)] * (name in names[2:])
        for trace in events, in_any_key_order(events, 1):
            report = self.report(trace)
            self.assertEqual(times(report), {"a": 600})
            self.assertEqual(report["sources"][0]["events"], 1000)

    def test_a_category_that_only_starts_like_a_skipped_one_is_kept(self):
        events = [span("cpu", "x", n, 1) for n in range(1, 50)] + call("a", 1, 5)
        self.assertEqual(times(self.report(events)), {"a": 5})

    def test_a_broken_skipped_event_does_not_take_the_next_along(self):
        events = [e for n in range(1, 99) for e in [frame(f"f{n}", n, 1), *call("a", n, 2)]]
        text = kineto_text(events).replace(b'"f50"', b'"f"50"')
        self.assertIn(b'"f"50"', text)
        self.assertEqual(times(self.report(text)), {"a": 196})


class RememberedText(TracerTest):
    def test_names_of_any_length_that_differ_in_one_letter_stay_apart(self):
        names = [
            "a" * place + letter + "a" * (size - place - 1)
            for size in (1, 20, 41, 42, 43, 44, 74, 75, 76, 107, 122, 123, 124, 125)
            for place in range(size)
            for letter in "aba"
        ]
        events = [e for n, name in enumerate(names, 1) for e in call(name, n, 1)]
        self.assertEqual(times(self.report(events, "--threads", 1)), Counter(names))

    def test_keys_that_differ_in_one_letter_stay_apart(self):
        """Spaces move the key to each place in the text that is compared."""
        texts = []
        for n in range(1, 91):
            key = b" " * (n // 3) + (b'"Input Dimz"' if n % 3 == 1 else b'"Input Dims"')
            texts += [
                event_text(e).replace(b'"Input Dims"', key) for e in call("a", n, 1, dims=[[2]])
            ]
        (row,) = self.report(document(texts))["ops"]
        self.assertEqual(sorted(variant["calls"] for variant in row["variants"]), [30, 60])


class ManyFiles(TracerTest):
    def test_more_files_than_one_round_holds_are_each_read_once(self):
        for rank in range(1100):
            place = b'  "distributedInfo": {"rank": %d},\n' % rank
            self.save(kineto_text(call("a", 1, rank + 1), before=place), f"run/{rank}.json")
        ranks = self.report(self.folder / "run", command="ranks")["ranks"]
        self.assertEqual([rank["compute_us"] for rank in ranks], list(range(1, 1101)))


class PackedFrames(TracerTest):
    def test_each_op_has_the_innermost_frame_of_its_own_thread(self):
        """The file is several parts long, and most of its frames call no op."""
        generator = random.Random(2)
        events, expected = [], Counter()
        for n in range(1, 3001):
            where, start = {"tid": generator.choice([90, 91, 92])}, 1000 * n
            site = f"model.py({generator.randrange(7)}): forward"
            expected[site] += 1
            events += [
                frame("train.py(1): step", start, 900, **where),
                frame("before.py(1): f", start + 1, 5, **where),
                frame(site, start + 10, generator.choice([40, 800]), **where),
                frame("<built-in method mm>", start + 10, 35, **where),
                frame("other.py(1): thread", start + 10, 31, tid=93),
                frame("after.py(1): f", start + 850, 5, **where),
                op("a", start + generator.choice([10, 11]), 30, **where),
                launch(n, start + 20, **where),
                kernel(n, start + 30, 1),
            ]
        shuffled = generator.sample(events, len(events))
        for trace in events, shuffled, in_any_key_order(events, 3):
            for threads in 1, 3:
                (row,) = self.report(trace, "--stacks", "--threads", threads)["ops"]
                self.assertEqual({s["site"]: s["time_us"] for s in row["call_sites"]}, expected)


class PackedOutput(TracerTest):
    def test_blocks_make_one_gzip_member_whatever_the_threads(self):
        noise = random.Random(4).randbytes(600_000).hex()
        events = [e for n in range(1, 20000) for e in call(f"op{n % 7}", n, 3)]
        path = self.save(events + [op(noise, 5, 1)])
        self.run_tracer("merge", path, "-o", "plain.json")
        plain = (self.folder / "plain.json").read_bytes()
        self.assertGreater(len(plain), 2 * 2**22)
        packed = set()
        for threads in 1, 2, 5:
            self.run_tracer("merge", path, "-o", "m.json.gz", "--threads", threads)
            packed.add((self.folder / "m.json.gz").read_bytes())
        (data,) = packed
        member = zlib.decompressobj(wbits=31)
        self.assertEqual(member.decompress(data), plain)
        self.assertEqual((member.eof, member.unused_data), (True, b""))
        self.assertLess(len(data), len(plain) / 4)


class StageTimes(TracerTest):
    def stages(self, path, value="1"):
        run = self.run_tracer("analyze", path, "--json", "-", env={"TRACER_TIMES": value})
        self.assertEqual(json.loads(run.stdout)["status"], "success")
        lines = re.findall(r"times: (\w+) +([\d.]+) s wall +([\d.]+) s CPU", run.stderr.decode())
        return {name: (float(wall), float(cpu)) for name, wall, cpu in lines}

    def test_each_stage_is_told_on_stderr(self):
        text = kineto_text(call("a", 1, 5))
        plain = self.stages(self.save(text))
        self.assertEqual(list(plain), ["reading", "inflating", "parsing", "linking", "reporting"])
        self.assertEqual(plain["inflating"], (0, 0))
        packed = self.save(gzip.compress(text + b" " * 50_000_000, 1), "t.json.gz")
        self.assertGreater(self.stages(packed)["inflating"][1], 0)

    def test_off(self):
        for value in "", "0":
            self.assertEqual(self.stages(self.save(call("a", 1, 5)), value), {})
