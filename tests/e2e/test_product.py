"""The product as a whole: its docs, examples, schema, terminal layout and dependencies."""

import fcntl
import gzip
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import aie_encoder
import chips
import jobs
import jsonschema
import schema
from kit import EXAMPLE, ROOT, TRACER, TracerTest, call, codes
from test_command_line import read_terminal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = schema.shipped()["properties"]["command"]["enum"]


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S)
    return [text.replace("\\\n", "") for kind, text in found if kind == language]


class ShellTest(TracerTest):
    def setUp(self):
        super().setUp()
        (self.folder / "examples").symlink_to(ROOT / "examples")
        (self.folder / "build").mkdir()
        (self.folder / "build/tracer").symlink_to(Path(TRACER).resolve())

    def shell(self, line, code=0, **env):
        env = os.environ | {"PATH": f"{self.folder}/build:{os.environ['PATH']}"} | env
        words = ["bash", "-o", "pipefail", "-c", line]
        run = subprocess.run(words, cwd=self.folder, env=env, capture_output=True, text=True)
        self.assertEqual(run.returncode, code, f"{line}\n{run.stderr}")
        return run.stdout


class Docs(ShellTest):
    def stand_in_for_the_readers_files(self):
        shapes = {"dims": [[2], [8, 4], [4, 2]], "types": ["c10::BFloat16"] * 3}
        shapes["strides"] = [[1], [4, 1], [1, 4]]
        events = [e for n in range(1, 4) for e in call("aten::addmm", n, 50, **shapes)]
        steps = [jobs.annotation(f"ProfilerStep#{n + 4}", 1000 * n - 5, 900) for n in range(1, 4)]
        for name in "trace", "before", "after", "new", "big", "h100", "mi300":
            self.save(gzip.compress(jobs.kineto_text(events + steps)), f"{name}.json.gz")
        for name in "base", "rank0", "rank1":
            self.run_tracer("analyze", "trace.json.gz", "-o", f"{name}.json")
        shutil.copytree(jobs.Job(2, slow=1).save(self, "traces"), self.folder / "job_output")
        shutil.copytree(chips.Chips(2, slow=1).save(self), self.folder / "dfx_outputs")
        for name, source in [
            ("trace.txt", "aie/trace.txt"),
            ("before.txt", "aie/trace.txt"),
            ("design.mlir", "aie/design.mlir"),
            ("decode.json.gz", "moe_model.json.gz"),
            ("capture_traces/0.json.gz", "moe_model_capture.json.gz"),
            ("basic.txt", "counters/basic.txt"),
            ("stalls.txt", "counters/stalls.txt"),
            ("dumps/gather.asm", "counters/gather_simd32.asm"),
            ("before.csv", "counters/basic.txt"),
            ("after.csv", "counters/basic_after.txt"),
        ]:
            self.save((ROOT / "examples" / source).read_bytes(), name)
        self.save(aie_encoder.binary(aie_encoder.buffer([("Start", 0, 0)], 1)), "trace.bin")
        self.save(aie_encoder.program([(b"main", 0, 8)]), "core_0_2.elf")

    def test_the_commands_in_the_docs_run(self):
        self.stand_in_for_the_readers_files()
        lines = [
            line for page in PAGES for text in blocks(page, "sh") for line in text.splitlines()
        ]
        lines = [line for line in lines if re.match(r"(build/)?tracer |examples/smoke", line)]
        self.assertGreater(len(lines), 30)
        for line in lines:
            self.shell(line.replace("|| code=$?", ""))

    def test_the_examples_in_the_help_run(self):
        self.stand_in_for_the_readers_files()
        for command in COMMANDS:
            text = self.shell(f"tracer {command} --help")
            self.assertLessEqual(max(map(len, text.splitlines())), 80, command)
            for line in text.split("Examples:\n")[1].splitlines()[1::2]:
                self.shell(line.replace("trace.json.gz --op fused", f"{EXAMPLE} --op fused"))

    def test_output_in_the_docs_is_real(self):
        shown = [text for page in PAGES for text in blocks(page, "console")]
        self.assertTrue(shown)
        for text in shown:
            command, _, output = text.partition("\n")
            self.assertIn(output, self.shell(command.removeprefix("$ ")))

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), (page, path))
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                self.assertIn(anchor, anchors or [""], page)

    def test_every_option_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        for command in COMMANDS:
            for option in re.findall(r"^  (--[\w-]+)", self.shell(f"tracer help {command}"), re.M):
                self.assertTrue(re.search(option + r"(?![\w-])", manual), option)


class Examples(ShellTest):
    def test_the_jq_recipe_makes_tickets(self):
        text = self.shell(f"tracer analyze {EXAMPLE} --json - | jq -c -f examples/ticket.jq")
        first, *others = map(json.loads, text.splitlines())
        title = "aiter::fused_moe_ takes 50% of GPU time on AMD Instinct MI355X"
        self.assertEqual((first["title"], len(others)), (title, 2))
        self.assertTrue(first["body"].startswith("6.247 ms in 8 calls."))

    def test_the_workflow_passes_and_then_catches_a_regression(self):
        def record(time):
            step = jobs.annotation("ProfilerStep#1", 900, 900)
            self.save([step, *call("aten::mm", 1, time)], "trace.json.gz")

        workflow = (ROOT / "examples/github_actions.yml").read_text()
        _, check, report = re.findall(r"^ +run: (.*)", workflow, re.M)
        record(100)
        self.shell("mkdir ci && cp examples/smoke_check.sh ci && ci/smoke_check.sh trace.json.gz")
        self.shell(f"mv tracer.json ci/base.json && {check} && {report}")
        record(110)
        self.shell(check, code=5, GITHUB_STEP_SUMMARY="summary.md")
        self.assertIn("+10.00%", (self.folder / "summary.md").read_text())

    def test_the_check_takes_its_own_last_report_as_the_base_and_needs_no_steps(self):
        self.save(call("aten::mm", 1, 100))
        self.shell("examples/smoke_check.sh trace.json")
        self.save(call("aten::mm", 1, 110))
        self.shell("examples/smoke_check.sh trace.json tracer.json", code=5)


class Slips(TracerTest):
    def test_json_as_a_flag_does_not_overwrite_the_first_trace(self):
        first = self.save(EXAMPLE.read_bytes(), "a.json.gz")
        for words in ("analyze", "--json"), ("merge", "-o"):
            run = self.run_tracer(*words, first, EXAMPLE, code=2)
            self.assertIn(b"would overwrite", run.stderr)
            self.assertEqual(first.read_bytes(), EXAMPLE.read_bytes())

    def test_its_own_outputs_are_replaced(self):
        for command in "triage", "merge":
            for _ in range(2):
                self.run_tracer(command, EXAMPLE, "-o", f"{command}.json")

    def test_another_commands_option_or_file_names_that_command(self):
        self.assertIn("'tracer ticket' has it", self.error(EXAMPLE, "--repro", "x.py", code=2))
        self.assertIn("tracer analyze", self.error(EXAMPLE, command="aie"))

    def test_a_file_in_the_folders_place_is_one_error(self):
        said = self.error(EXAMPLE, "-o", self.save(b"text", "out"), command="report")
        self.assertEqual(said.count("\n"), 1)

    def test_different_devices_are_warned_of(self):
        other = self.save(call("aten::mm", 1, 100))
        self.assertIn("devices_differ", codes(self.report(EXAMPLE, other, command="diff")))
        self.assertIn("mixed_devices", codes(self.report(EXAMPLE, other)))
        self.assertEqual(codes(self.report(other, other, command="diff")), {})

    def test_a_finding_without_peaks_asks_for_them(self):
        trace = call("aten::mm", 1, 100, dims=[[8, 4], [4, 2]], types=["float", "float"])
        self.assertIn("--gpu", self.report(trace, command="triage")["findings"][0]["lever"])


class Schema(ShellTest):
    """Every report that any test prints is checked too, by run_tracer."""

    def test_it_knows_every_command(self):
        listed = self.shell("tracer --help").split("Commands:\n")[1].split("\n\n")[0]
        self.assertEqual(re.findall(r"^  (\w+)", listed, re.M), COMMANDS)

    def test_it_refuses_wrong_reports(self):
        report = self.report(EXAMPLE)
        for change in {"total": {"launches": "3", "time_us": 1}}, {"ops": [{}]}, {"new": 1}:
            self.assertRaises(jsonschema.ValidationError, schema.check, report | change)

    def test_it_holds_for_written_files(self):
        jobs.Job(2, slow=1).save(self)
        self.shell("tracer report job examples/aie examples/moe_model.json.gz -o out")
        paths = [*self.folder.glob("out/**/report.json"), self.folder / "out/summary.json"]
        self.assertEqual(len(paths), 6)
        for path in paths:
            schema.check(json.loads(path.read_text()))


class Layout(TracerTest):
    def test_at_80_columns_only_a_name_or_a_command_is_wider(self):
        jobs.Job(4, slow=1).save(self)
        slower = [
            e for n in range(1, 200) for e in call("aten::native_batch_norm_backward", n, 900)
        ]
        counters = ROOT / "examples/counters"
        for words in [
            ("analyze", EXAMPLE),
            ("triage", EXAMPLE),
            ("host", EXAMPLE),
            ("memory", ROOT / "examples/memory/leak.json.gz"),
            ("diff", EXAMPLE, self.save(slower)),
            ("ranks", "job"),
            ("counters", counters / "basic.txt", "--gemm", "64x64x64:fp16"),
            ("aie", ROOT / "examples/aie/trace.txt", "--clock-mhz", "1000"),
        ]:
            master, slave = pty.openpty()
            fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
            options = {"cwd": self.folder, "env": os.environ | {"NO_COLOR": "1"}}
            with subprocess.Popen(
                [TRACER, *words], stdout=slave, stderr=subprocess.DEVNULL, **options
            ):
                os.close(slave)
                lines = read_terminal(master).decode().splitlines()
            self.assertGreater(len(lines), 10)
            for line in lines:
                cells = re.split(r"  +", line.strip())
                self.assertTrue(len(line) <= 80 or len(cells) <= 2 or "/" in cells[-1], line)


class Architecture(TracerTest):
    def test_folders_use_only_what_the_page_allows(self):
        page = (ROOT / "docs/architecture.md").read_text()
        allowed = dict(re.findall(r"^\| `(\w+)/` \|.*\| (.*) \|$", page, re.M))
        self.assertEqual(set(allowed), {p.name for p in (ROOT / "src").iterdir() if p.is_dir()})
        for root in ROOT / "src", ROOT / "include/tracer":
            for path in root.glob("*/**/*.[ch]"):
                own = path.relative_to(root).parts[0]
                for name in re.findall(r'^#include "(.*\.h)"', path.read_text(), re.M):
                    if not name.startswith("tracer/"):
                        self.assertTrue(
                            (path.parent / name).resolve().is_relative_to(root / own), path
                        )
                    elif allowed[own] != "all":
                        self.assertIn(name.split("/")[1], [own, *allowed[own].split(", ")], path)

    def test_the_files_that_the_docs_name_exist(self):
        for page in PAGES:
            for name in re.findall(r"`((?:\w+/)+[\w.]+\.(?:c|h|py|sh|jq|yml))`", page.read_text()):
                places = [ROOT / folder / name for folder in (".", "src", "include/tracer")]
                self.assertTrue(any(place.exists() for place in places), (page, name))
