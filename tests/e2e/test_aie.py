"""tracer aie: real captures, published vectors, and an encoder's round trips."""

import gzip
import json
import random
from collections import Counter

import aie_encoder as aie
from kit import ROOT, SHARED, TracerTest, codes, needs_plain_build, needs_real_traces

REAL = SHARED / "traces/aie"
START, STOP = ("Start", 0, 7), ("Stop", 0, 0)
EVENT_0, EVENT_1, VECTOR, LOCK_STALL, STREAM_STALL = 33, 34, 37, 26, 24
FILLER = 0xFEFEFEFE


class AieTest(TracerTest):
    def decode(self, capture, *words, mlir=None, **options):
        """Returns the report, and keeps the trace's events."""
        capture = aie.binary(capture) if isinstance(capture, list) else capture
        words += ("--mlir", self.save(mlir, "design.mlir")) if mlir else ()
        report = self.report(capture, "-o", "out.json", *words, command="aie", **options)
        records = json.loads((self.folder / "out.json").read_text())
        self.events = [record for record in records if record["ph"] != "M"]
        self.names = [record["args"]["name"] for record in records if record["ph"] == "M"]
        return report

    def edges(self, pid=0):
        return [(e["ph"], e["ts"], e["tid"]) for e in self.events if e["pid"] == pid]

    def samples(self, pid=0):
        events = [e for e in self.events if e["pid"] == pid and "pc" in e["args"]]
        return [(e["ts"], e["tid"], e["args"]["pc"]) for e in events]


def as_encoded(row):
    value = next((row[k] for k in ("cycles", "count", "pc", "timer") if row[k] is not None), 0)
    slots = row["slot_mask"] or 0
    slots = slots.bit_length() - 1 if row["type"] == "Single" else slots
    return row["type"], slots, value + (row["flag"] == "overflow") * 2**28


class Vectors(AieTest):
    def test_sync_adds_the_wrapped_cycles(self):
        self.decode([aie.header(), 0x09FFA4AE, 0x39FEFEFE, *[FILLER] * 5])
        self.assertEqual(self.edges(), [("B", 10, 0), ("E", 11, 0), ("B", 306756, 1)])

    def test_mode_1_frames(self):
        self.decode([0x220002, 0xF1000000, 0, 0xC4200150, 0xC423C150, 0xC6240150, FILLER, FILLER])
        slots = [(0, 3), (1, 3), (2, 0), (2, 3), (2, 7)]
        self.assertEqual(self.samples(), [(*slot, 336) for slot in slots])
        self.decode([0x220002, 0xF1000000, 0, 0xC4200150, 0xE2FEFEFE, 0xC4200210, FILLER, FILLER])
        self.assertEqual(self.samples(), [(0, 3, 336), (1, 3, 336), (2, 3, 336), (3, 3, 528)])
        self.assertEqual((self.events[0]["ph"], self.events[0]["s"]), ("i", "t"))


class RoundTrips(AieTest):
    def test_random_frames_of_all_modes_in_one_buffer(self):
        for seed in range(25):
            with self.subTest(seed=seed):
                self.round_trip(random.Random(seed))

    def round_trip(self, chance):
        streams = [aie.random_frames(chance, mode, 150) for mode in range(3)]
        queues = [
            aie.packets(aie.payload(frames, mode, chance.random() < 0.5), row=8 + mode)
            for mode, frames in enumerate(streams)
        ]
        words = []
        while any(queues):
            words += chance.choice([queue for queue in queues if queue]).pop(0)
        events = chance.sample([EVENT_0, EVENT_1, VECTOR, 0, 0, 0, 0, 0], 8)
        mlir = aie.design(*(aie.writes(events, row=8 + m, mode=m) for m in range(3)))
        capture = chance.choice([aie.text, aie.binary])([0] * chance.randrange(9) + words)
        report = self.decode(capture, "--frames", "--close-spans", mlir=mlir)
        self.assertEqual(report["warnings"], [])
        self.assertEqual([as_encoded(row) for row in report["frames"]], sum(streams, []))
        self.check_event_time(report["units"][0], streams[0], events)
        if max(time for _, time, _ in aie.edges(streams[0])) < 2**62:
            again = self.report(self.folder / "out.json", command="aie")["units"][0]
            self.assertEqual(again["intervals"], report["units"][0]["intervals"])
        self.check_event_pc(report["units"][1], streams[1])
        self.check_execution(report["units"][2], streams[2])

    def check_event_time(self, unit, frames, events):
        edges = aie.edges(frames)
        self.assertEqual(self.edges(), edges)
        for row in unit["events"]:
            begins, ends = ([t for p, t, s in edges if (p, s) == (q, row["slot"])] for q in "BE")
            self.assertEqual((row["count"], row["cycles"]), (len(begins), sum(ends) - sum(begins)))
        lengths, start, spans = [], None, []
        for time, event in [(t, events[slot]) for phase, t, slot in edges if phase == "B"]:
            if event == EVENT_0 and start is None:
                start = time
            elif event == EVENT_1 and start is not None:
                spans.append((start, time))
                lengths, start = [*lengths, time - start], None
        found = [unit["intervals"][f"{key}_cycles"] for key in ("first", "min", "max", "total")]
        self.assertEqual(found, [lengths[0], min(lengths), max(lengths), sum(lengths)])
        self.assertEqual(unit["intervals"]["count"], len(lengths))
        vector = [time for _, time, slot in edges if events[slot] == VECTOR]
        inside = sum(
            max(0, min(end, last) - max(begin, first))
            for begin, end in zip(vector[::2], vector[1::2])
            for first, last in spans
        )
        share = unit["intervals"]["activity"]["vector_percent"]
        self.assertAlmostEqual(share, 100 * inside / sum(lengths), delta=0.001)

    def check_event_pc(self, unit, frames):
        taken = [f for f, _ in aie.expanded(frames, ["EventPC"]) if f[0] == "EventPC"]
        expected = [(i, s, f[2]) for i, f in enumerate(taken) for s in range(8) if f[1] >> s & 1]
        self.assertEqual(self.samples(1), expected)
        self.assertEqual(
            {r["pc"]: r["count"] for r in unit["hot_pcs"]}, Counter(f[2] for f in taken)
        )

    def check_execution(self, unit, frames):
        self.assertEqual([e["name"] for e in self.events if e["pid"] == 2], [f[0] for f in frames])
        kinds = "E_atom", "N_atom", "New_PC", "LC"
        run = [frame for frame, _ in aie.expanded(frames, kinds)]
        values = [Counter(f[2] for f in run if f[0] == kind) for kind in kinds]
        self.assertEqual(list(unit["branches"].values()), [sum(v.values()) for v in values])
        self.assertEqual({row["pc"]: row["count"] for row in unit["targets"]}, values[2])
        loops = {row["count"] + row["overflow"] * 2**28: row["entries"] for row in unit["loops"]}
        self.assertEqual(loops, values[3])


class Designs(AieTest):
    CAPTURE = aie.buffer([START, ("Multiple", 3, 4), ("Repeat", 0, 1), STOP])
    BLOCK = """%t = aie.tile(0, 2)
        aie.trace @unused(%t) { aie.trace.event<"TRUE"> }
        aie.trace @used(%t) {
          aie.trace.mode "Event-Time"
          aie.trace.packet id=1 type=core
          aie.trace.event<"INSTR_VECTOR">  // aie.trace.event<"TRUE">
          aie.trace.port<0> port=DMA channel=0 direction=S2MM
          aie.trace.event<CoreEventAIE2::LOCK_STALL> label="}"
        }
        aie.trace.start_config @used
    """

    def test_every_spelling_gives_the_same_names(self):
        value = VECTOR | LOCK_STALL << 8
        for body in [
            aie.writes([VECTOR, LOCK_STALL]) + "// " + aie.writes([1], row=3).replace("\n", " "),
            f"%v = arith.constant 9 : i32\n%a = arith.constant 0x340E0 : i32\n"
            f"%v = arith.constant {value} : i32\n"
            "aiex.npu.write32(%a, %v) {row = 2 : i32, column = 0 : i32} : i32, i32\n",
            f"aiex.npu.write32 {{address = {2 << 20 | 0x340E0} : ui32, value = {value} : ui32}}\n",
            f"aiex.npu.maskwrite32 {{address = 213216, column = 0, mask = 65535, row = 2, "
            f"value = {value - 65536}}}\n",
            self.BLOCK,
            self.BLOCK.replace("aie.tile", "aie.logical_tile<CoreTile>"),
            self.BLOCK.replace('"Event-Time"', '"Event-Time" // or "Event-PC"'),
            "%t = aie.tile(0, 2)\naie.trace.config @c(%t) packet_type = core {\n"
            f'aie.trace.reg register = "Trace_Event0" value = {value} mask = 32639 }}\n',
        ]:
            report = self.decode(self.CAPTURE, mlir=aie.design(body + "\n"))
            names = ["core_trace for tile2,1", "INSTR_VECTOR", "LOCK_STALL", *["NONE"] * 6]
            self.assertEqual((self.names, report["warnings"]), (names, []), body)

    def test_a_tile_without_a_place_asks_for_the_placed_design(self):
        body = self.BLOCK.replace("aie.tile(0, 2)", "aie.logical_tile<CoreTile>(?, ?)")
        (warning,) = self.decode(self.CAPTURE, mlir=aie.design(body))["warnings"]
        self.assertIn("input_with_addresses.mlir", warning["message"])

    def test_the_device_picks_the_table(self):
        for device, name in ("npu1", "DECOMPRESSION_UNDERFLOW"), ("npu2_4col", "SPARSITY_OVERFLOW"):
            self.decode(self.CAPTURE, mlir=aie.design(aie.writes([70, 200]), device=device))
            self.assertEqual(self.names[1:3], [name, "Unknown"])

    @needs_real_traces
    def test_the_tables_are_the_drivers(self):
        devices = {"aie1": "xcvc1902", "aie2": "npu1", "aie2p": "npu2"}
        units = {"core": (0, 2, 3), "mem": (1, 2, 1), "shim": (2, 0, 3), "memtile": (3, 1, 9)}
        for path in (SHARED / "formats/aie-events").iterdir():
            architecture, unit = path.stem.split("_")
            kind, row, module = units[unit]
            table = dict(line.split() for line in path.read_text().splitlines()[1:])
            base = module << 16 | 0x4000
            parts = [aie.writes(range(8 * c, 8 * c + 8), c, row, base=base) for c in range(32)]
            mlir = aie.design(*parts, device=devices[architecture])
            self.decode(aie.buffer([START], kind=kind, row=row), "--colshift=0", mlir=mlir)
            names = [name for name in self.names if "_trace for" not in name]
            self.assertEqual(names, [table.get(str(i), "Unknown") for i in range(256)], path)

    def test_without_a_design_slots_are_numbered(self):
        self.decode(self.CAPTURE)
        self.assertEqual([event["name"] for event in self.events[:2]], ["slot_0", "slot_1"])

    def test_the_shift_fits_though_the_leftmost_unit_is_silent(self):
        mlir = aie.design(aie.writes([1], 0, 3), aie.writes([VECTOR], 1, 2))
        capture = aie.buffer([START, ("Single", 0, 0)], column=4)
        report = self.decode(capture, mlir=mlir)
        self.assertEqual((report["sources"][0]["column_shift"], report["warnings"]), (3, []))
        self.assertEqual((self.events[0]["name"], self.events[0]["pid"]), ("INSTR_VECTOR", 1))
        self.assertEqual(
            codes(self.decode(capture, "--colshift", 0, mlir=mlir)), {"undeclared_unit": 1}
        )

    def test_the_start_frame_outranks_the_design(self):
        capture = aie.buffer([START, ("EventPC", 1, 8)], 1)
        report = self.decode(capture, mlir=aie.design(aie.writes([VECTOR])))
        self.assertEqual((codes(report), self.samples()), ({"mode_mismatch": 1}, [(0, 0, 8)]))
        capture = aie.buffer([("EventPC", 1, 8)], 1)
        report = self.decode(capture, mlir=aie.design(aie.writes([VECTOR], mode=1)))
        self.assertEqual((codes(report), self.samples()), ({"no_start": 1}, [(0, 0, 8)]))

    def test_shares_count_overlaps_once_and_the_clock_gives_time(self):
        frames = [START, ("Multiple", 3, 0), ("Repeat", 0, 29), ("Single", 1, 0), ("Single", 2, 8)]
        mlir = aie.design(aie.writes([LOCK_STALL, STREAM_STALL, VECTOR]))
        report = self.decode(aie.buffer([*frames, ("Stop", 0, 60)]), "--clock-mhz", 500, mlir=mlir)
        (unit,) = report["units"]
        self.assertEqual((unit["cycles"], unit["time_us"]), (100, 0.2))
        self.assertEqual(list(unit["activity"].values()), [31, 1, None])
        self.assertEqual(self.edges()[-1], ("B", 0.08, 2))

    def test_a_program_names_the_pcs(self):
        elf = self.save(aie.program([(b"main", 0x10, 0x10), (b'_Z3a"bi', 0x40, 0)]), "core.elf")
        frames = [START, *(("EventPC", 1, pc) for pc in (0x1E, 0x20, 0x40, 0x400))]
        for value in elf, f"2,1={elf}":
            (unit,) = self.decode(aie.buffer(frames, 1), "--elf", value)["units"]
            functions = [(row["name"], row["count"]) for row in unit["functions"]]
            self.assertEqual(functions, [('a"b(int)', 2), (None, 1), ("main", 1)])
            self.assertEqual(self.events[0]["args"], {"pc": 0x1E, "function": "main"})
        said = self.error(aie.binary(self.CAPTURE), "--elf", ROOT / "README.md", command="aie")
        self.assertIn("ELF", said)

    def test_a_program_that_does_not_fit_names_nothing(self):
        elf = self.save(aie.program([(b"main", 0x10, 0x10), (b"_fini", 0x40, 0)]), "other.elf")
        frames = [START, *(("EventPC", 1, pc) for pc in (0x1E, 0x300, 0x400, 0x400))]
        report = self.decode(aie.buffer(frames, 1), "--elf", elf)
        self.assertEqual(codes(report), {"program_mismatch": 1})
        self.assertIn("75%", report["warnings"][0]["message"])
        self.assertEqual({row["function"] for row in report["units"][0]["hot_pcs"]}, {None})


class Intervals(AieTest):
    DESIGN = aie.design(aie.writes([EVENT_0, EVENT_1, VECTOR, LOCK_STALL]))

    def capture(self, vector_cycles):
        """A wait of 900 cycles, then a kernel of 100."""
        wait = [("Single", 3, 0), ("Repeat", 0, 899)]
        work = [("Single", 0, 0), ("Single", 2, 0), ("Repeat", 0, vector_cycles - 1)]
        return aie.binary(
            aie.buffer([START, *wait, *work, ("Single", 1, 99 - vector_cycles), STOP])
        )

    def test_the_shares_inside_the_kernel_lead(self):
        (unit,) = self.decode(self.capture(44), mlir=self.DESIGN)["units"]
        self.assertEqual(list(unit["intervals"]["activity"].values()), [0, 44, None])
        self.assertAlmostEqual(unit["activity"]["stall_percent"], 90000 / 1001, delta=0.001)
        text = self.text(self.capture(44), "--mlir", "design.mlir", command="aie")
        self.assertRegex(text, r"intervals +0.00% +44.00%\n +the whole trace +89.91% +4.40%")

    def test_a_baseline_may_be_a_buffer_or_a_timeline(self):
        self.decode(self.capture(44), "--close-spans", mlir=self.DESIGN)
        for before in "out.json", self.save(self.capture(44), "before.bin"):
            words = "--mlir", "design.mlir", "--baseline", before
            (unit,) = self.report(self.capture(80), *words, command="aie")["units"]
            rows = {row["figure"]: list(row.values())[1:] for row in unit["baseline"]}
            self.assertEqual(rows["intervals.activity.vector_percent"], [44, 80, None])
            self.assertEqual(rows["intervals.mean_cycles"], [100, 100, 0])

    def test_a_timeline_that_cannot_give_cycles_is_refused(self):
        self.decode(self.capture(44), mlir=self.DESIGN)
        whole = (self.folder / "out.json").read_bytes()
        self.assertEqual(self.report(whole[:-30], command="aie", code=4)["status"], "partial")
        self.assertIn("timeline already", self.error(whole, "--frames", command="aie", code=2))
        self.decode(self.capture(44), "--clock-mhz", 1000, mlir=self.DESIGN)
        self.assertIn("not cycles", self.error(self.folder / "out.json", command="aie"))

    @needs_real_traces
    def test_a_real_kernel_has_128_vector_cycles_in_288(self):
        folder = REAL / "mode0_upstream_test1"
        for name in "trace_test1.txt", "golden_json.txt":
            report = self.report(folder / name, "--mlir", folder / "aie_test1.mlir", command="aie")
            inside = report["units"][0]["intervals"]["activity"]
            self.assertEqual((inside["stall_percent"], inside["vector_percent"]), (0, 44.444))


class Buffers(AieTest):
    FRAMES = [START, *[("Single", slot % 8, 2) for slot in range(60)], STOP]
    WORDS = aie.buffer(FRAMES)

    def test_all_spellings_of_a_buffer_are_alike(self):
        words, plain = self.WORDS, aie.text(self.WORDS)
        reply = [aie.header(number=28), 0x1234]
        for capture in [
            plain + b"00000000\n" * 50,
            plain.upper().replace(b"\n", b"\r\n").rstrip(),
            b"\xef\xbb\xbf# dump\n\n" + "".join(f"  {word:#x} \n" for word in words).encode(),
            plain.decode().encode("utf-16"),
            gzip.compress(aie.binary(words)),
            [0] * 3 + words[:8] + [0] * 8190 + words[8:] + [0xA5A5A5A5] * 8,
            words[:-2] + [0] * 12 + reply,
            words[:-2],
        ]:
            self.assertEqual(self.decode(capture)["warnings"], [])
            self.assertEqual(self.edges(), aie.edges(self.FRAMES)[:-1])

    def test_zero_words_inside_a_stream_are_frames(self):
        report = self.decode(aie.buffer([START, *[("N_atom", 0, 0)] * 160, STOP], 2))
        self.assertEqual(report["units"][0]["branches"]["not_taken"], 160)

    def test_damage_is_placed_and_passed(self):
        def changed(at, word):
            return [*self.WORDS[:at], word, *self.WORDS[at + 1 :]]

        for words, code, offset, spans in [
            (changed(8, self.WORDS[8] ^ 1), "bad_header", 32, 32),
            (changed(4, 0x02F80202), "unassigned_code", 16, 57),
            (changed(4, 0xF1020202), "unassigned_code", 16, 56),
            (self.WORDS[:11], "cut_packet", 32, 28),
            (self.WORDS[:11] + [0] * 21, "cut_packet", 32, 28),
            (self.WORDS[:7] + [0xF0000000], "cut_frame", 28, 16),
        ]:
            report = self.decode(words, code=4)
            (warning,) = report["warnings"]
            self.assertEqual((warning["code"], warning["offset"]), (code, offset))
            self.assertIn("tile2,1", warning["message"])
            self.assertEqual(sum(event["ph"] == "B" for event in self.events), spans, code)
            self.assertIn("--strict", self.error(aie.binary(words), "--strict", command="aie"))

    def test_an_overrun_is_marked_and_breaks_an_interval(self):
        frames = [START, ("Single", 0, 4), ("Start", 1, 99), ("Single", 1, 4)]
        report = self.decode(aie.buffer(frames), mlir=aie.design(aie.writes([EVENT_0, EVENT_1])))
        self.assertEqual((codes(report), report["units"][0]["intervals"]), ({"overrun": 1}, None))
        self.assertEqual((self.events[1]["name"], self.events[1]["ts"]), ("overrun", 5))

    def test_other_files_are_refused(self):
        noise = random.Random(1).randbytes(1 << 20)
        for capture, cause in (
            (b"", "empty"),
            (bytes(64), "zeros"),
            (b"hi\n", "line 1"),
            (noise, "valid headers"),
        ):
            self.assertIn(cause, self.error(capture, "-o", "out.json", command="aie"))
            self.assertFalse((self.folder / "out.json").exists())
        self.assertIn("tracer aie", self.error(aie.text(self.WORDS)))

    def test_repeats_are_summed_but_not_written_past_the_limit(self):
        capture = aie.binary(
            aie.buffer([START, ("Multiple", 3, 9), *[("Repeat", 0, 1023)] * 50000])
        )
        mlir = self.save(aie.design(aie.writes([EVENT_0, EVENT_1])), "design.mlir")
        run = self.run_tracer(
            "aie", self.save(capture), "--mlir", mlir, "-o", "o", "--json", "-", code=1
        )
        (unit,) = json.loads(run.stdout)["units"]
        self.assertEqual((unit["cycles"], unit["intervals"]["count"]), (511500010, 51150001))
        self.assertIn(b"--max-events", run.stderr)
        self.assertFalse((self.folder / "o").exists())

    @needs_plain_build
    def test_the_summary_needs_no_memory_for_the_buffer(self):
        path = self.save(aie.binary(self.WORDS) * 700000, "large.bin")
        limit = ["prlimit", f"--data={32 << 20}"]
        run = self.run_tracer("aie", path, "--json", "-", under=limit)
        self.assertEqual(json.loads(run.stdout)["units"][0]["frame_count"], 62 * 700000)

    def test_report_takes_captures_beside_a_design(self):
        self.save(aie.text(self.WORDS), "job/npu/trace.txt")
        self.save(aie.design(aie.writes([VECTOR])), "job/npu/design.mlir")
        self.save(aie.text(self.WORDS), "job/alone/trace.txt")
        for _ in range(2):
            run = self.run_tracer("report", "job", "-o", "job/out", "--json", "-")
            (row,) = json.loads(run.stdout)["traces"]
            self.assertEqual(
                (row["path"], row["format"], row["status"]), ("job/npu/trace.txt", "aie", "success")
            )
        for name in "trace.json", "report.html", "events.csv":
            (path,) = [path for path in row["outputs"] if path.endswith(name)]
            self.assertIn("INSTR_VECTOR", (self.folder / path).read_text())


@needs_real_traces
class RealCaptures(AieTest):
    def test_mode_0_gives_the_bytes_of_the_upstream_parser(self):
        for name, capture, golden in [
            ("mode0_upstream_test1", "trace_test1.txt", "golden_json.txt"),
            ("mode0_vector_scalar", "trace_hw.bin", "generated_upstream.json"),
        ]:
            (mlir,) = (REAL / name).glob("*.mlir")
            self.run_tracer(
                "aie", "--input", REAL / name / capture, "--mlir", mlir, "--output", "o"
            )
            self.assertEqual((self.folder / "o").read_bytes(), (REAL / name / golden).read_bytes())

    def frames_of_core(self, name):
        report = self.decode(REAL / f"{name}/{name}_r0.bin", "--frames")
        return [as_encoded(row) for row in report["frames"] if row["unit"] == "core of tile2,1"]

    def test_mode_1_gives_the_published_frames_and_then_its_stop(self):
        rows = json.loads((REAL / "mode1_mixed/mode1_mixed_r0_core_expected.json").read_text())
        expected = [(row["type"], row.get("event_bits", 0), [*row.values()][-1]) for row in rows]
        self.assertEqual(len(expected), 169)
        self.assertEqual(self.frames_of_core("mode1_mixed"), [*expected, ("Stop", 0, 0x1C4D)])

    def test_mode_2_gives_41_commands(self):
        frames = self.frames_of_core("mode2_mixed")
        self.assertEqual((len(frames), frames[0]), (41, ("Start", 0, 0x330)))
        pairs = list(zip(frames, frames[1:]))
        self.assertIn((("New_PC", 0, 0x2D0), ("E_atom", 0, 0)), pairs)
        self.assertIn((("E_atom", 0, 0), ("New_PC", 0, 0x150)), pairs)
        self.assertIn((("N_atom", 0, 0), ("New_PC", 0, 0x090)), pairs)
