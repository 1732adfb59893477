"""Usage, terminals and output files."""

import os
import pty
import resource
import signal
import subprocess
import time

from kit import TRACER, TracerTest, call, kineto_text, needs_plain_build, small_trace


def read_terminal(master):
    text = b""
    try:
        while chunk := os.read(master, 65536):
            text += chunk
    except OSError:  # the other end closed
        pass
    os.close(master)
    return text


class Usage(TracerTest):
    def test_help_on_help(self):
        for word in "help", "version":
            self.assertEqual(self.run_tracer("help", word).stdout, self.run_tracer("help").stdout)

    def test_values_that_do_not_fit(self):
        said = self.error(small_trace(), "--amplification", "2e9", command="counters", code=2)
        self.assertIn("at most", said)
        for value in "0=12:3:4", "0=12:", "0=", "0=" + "9" * 22:
            said = self.error(small_trace(), "--rank-pid", value, command="ranks", code=2)
            self.assertIn("RANK=PID", said)

    def test_help_has_examples_and_fits(self):
        for words in (["--help"], ["analyze", "--help"], ["help", "analyze"], ["analyze", "-h"]):
            text = self.run_tracer(*words).stdout.decode()
            self.assertIn("  tracer analyze trace.json.gz", text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)

    def test_version_names_the_kernel(self):
        self.assertIn(
            b"simd: scalar", self.run_tracer("--version", env={"TRACER_SIMD": "scalar"}).stdout
        )
        self.assertIn("scalar", self.error(small_trace(), code=2, env={"TRACER_SIMD": "mmx"}))

    def test_mistakes(self):
        for words, message in (
            (["--treshold", "2"], "did you mean '--threshold'?"),
            (["-json", "x"], "did you mean '--json'?"),
            (["--threshold"], "needs a value"),
            (["--op", "--strict"], "needs a value"),
            (["--threshold", "nan"], "from 0 to 100"),
            (["--threshold=101"], "from 0 to 100"),
            (["--threads", "0"], "whole number"),
            (["--strict=yes"], "takes no value"),
            (["--op", "a", "--op", "b"], "twice"),
            (["--format", "yaml"], "text, json, csv, markdown"),
            (["--json", "-", "--format", "csv"], "needs -o"),
            (["--json", "a", "-o", "./a"], "both name"),
        ):
            self.assertIn(message, self.error(small_trace(), *words, code=2))
        self.assertIn(b"did you mean 'analyze'?", self.run_tracer("analyse", code=2).stderr)
        self.assertIn(b"needs TRACE", self.run_tracer("analyze", code=2).stderr)
        self.run_tracer(code=2)

    def test_options_may_come_first(self):
        self.save(small_trace(), "-odd.json")
        self.assertIn(b"gemm", self.run_tracer("analyze", "--op=mm", "--", "-odd.json").stdout)


class Terminal(TracerTest):
    def on_terminal(self, env):
        master, slave = pty.openpty()
        self.run_tracer("analyze", self.save(small_trace()), stdout=slave, env=env)
        os.close(slave)
        return read_terminal(master)

    def test_colour_only_on_a_terminal(self):
        self.assertIn(b"\x1b[1m", self.on_terminal({"TERM": "xterm", "NO_COLOR": ""}))
        self.assertNotIn(b"\x1b", self.on_terminal({"TERM": "xterm", "NO_COLOR": "1"}))
        self.assertNotIn("\x1b", self.text(small_trace()))

    def test_progress_on_a_slow_read(self):
        master, slave = pty.openpty()
        text = kineto_text([event for n in range(1, 400) for event in call("a", n, 5)])
        with subprocess.Popen(
            [TRACER, "analyze", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=slave
        ) as process:
            process.stdin.write(text[:-100])  # more than a pipe holds, so tracer has started
            process.stdin.flush()
            time.sleep(0.4)
            process.stdin.write(text[-100:])
        os.close(slave)
        self.assertRegex(read_terminal(master), rb"Reading.*\r +\r$")


class Outputs(TracerTest):
    def assert_untouched(self):
        self.assertEqual((self.folder / "out.json").read_bytes(), b"earlier")
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.json", "trace.json"])

    def test_an_input_is_never_overwritten(self):
        path = self.save(small_trace())
        (self.folder / "link").symlink_to(path)
        self.assertIn("would overwrite", self.error(path, "--json", "link", code=2))
        self.assertEqual(path.read_bytes(), kineto_text(small_trace()))

    def test_a_full_disk_leaves_the_earlier_file(self):
        self.save(b"earlier", "out.json")
        message = self.error(
            small_trace(),
            "-o",
            "out.json",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertIn("out.json: cannot write", message)
        self.assert_untouched()
        self.assertIn("No space left", self.error(small_trace(), "-o", "/dev/full"))

    def test_one_failed_output_does_not_cost_the_other(self):
        self.assertIn("aten::mm", self.text(small_trace(), "--json", "/dev/full", code=1))

    def test_a_closed_pipe_ends_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        run = self.run_tracer(
            "analyze", self.save(small_trace()), "--json", "out.json", stdout=writer
        )
        os.close(writer)
        self.assertEqual(run.stderr, b"")
        self.assertIn("aten::mm", (self.folder / "out.json").read_text())

    @needs_plain_build
    def test_ctrl_c_while_writing_leaves_the_earlier_file(self):
        self.save(b"earlier", "out.json")
        path = self.save([e for n in range(1, 3000) for e in call("a", n, 5, f"{n}" * 3000)])
        with subprocess.Popen(
            [TRACER, "analyze", path, "-o", "out.json"],
            cwd=self.folder,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            # Runs it in short steps, so that it cannot finish between two looks.
            while True:
                process.send_signal(signal.SIGSTOP)
                self.assertIsNone(process.poll())
                if len(os.listdir(self.folder)) > 2:
                    break
                process.send_signal(signal.SIGCONT)
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
            process.send_signal(signal.SIGCONT)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assert_untouched()
