"""Colour, width and pipes."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from captures import DriverProgram
from support import BUILD, CUDA_INCLUDE, GPUTUNE, StandInCase, needs

NARROW = 44


class TerminalCase(StandInCase):
    def on_terminal(self, columns, *arguments, **environment):
        leader, follower = pty.openpty()
        self.addCleanup(os.close, leader)
        fcntl.ioctl(follower, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {**self.environment, "TERM": "xterm", "NO_COLOR": "", **environment}
        shown = b""
        command = [GPUTUNE, *arguments]
        with subprocess.Popen(command, cwd=self.folder, env=environment, stdout=follower, stderr=follower) as process:
            os.close(follower)
            with contextlib.suppress(OSError):  # how a terminal's output ends
                while piece := os.read(leader, 1 << 16):
                    shown += piece
        self.assertEqual(process.returncode, 0, shown)
        return shown.decode().replace("\033[K", "")

    def assert_fits(self, arguments, *kept):
        """Commands stay on one line, so that they can be pasted."""
        text = self.on_terminal(NARROW, *arguments, NO_COLOR="1")
        too_long = [line for line in text.splitlines() if len(line) > NARROW]
        self.assertEqual([line for line in too_long if not line.startswith(("Next ", "Fix ", " " * 10 + "cmake"))], [])
        self.assert_has(text, *kept)


class Terminal(TerminalCase):
    def test_long_text_is_cut_to_the_terminal(self):
        self.gputune(self.scripted("{A: [1]}"), env={"STANDIN_NAME": "A GPU with a name that goes on and on and on"})
        table = self.on_terminal(60, "show", NO_COLOR="1").splitlines()[:2]
        self.assertEqual((max(map(len, table)) <= 60, "..." in table[1]), (True, True), table)

    def test_colour_width_and_pipes(self):
        self.gputune(self.scripted("{ALPHA: [1, 2], BETA: [1]}", time="10 * ALPHA", more="work: {bytes: 8000}"))
        self.assertIn("\033[", self.on_terminal(100, "show", "k"))
        narrow = self.on_terminal(44, "show", "k", NO_COLOR="1")
        self.assertEqual(("\033" in narrow, max(map(len, narrow.splitlines())) <= 44), (False, True), narrow)
        self.assertNotIn("\033", self.gputune("show", "k").stdout)
        self.assertEqual(self.execute("sh", "-c", f"'{GPUTUNE}' manpage | true").stderr, "")

    def test_a_narrow_terminal_keeps_what_matters(self):
        file = self.scripted("{A: [1, 2]}", time="20 / A")
        self.gputune(file, env={"STANDIN_NAME": "Other"})
        for arguments, kept in (
            ([file], ["Winner"]),
            (["--help"], ["--version", "capture"]),
            (["jit", "--help"], ["COMMAND..."]),
            (["list"], ["repack"]),
            (["show"], ["Other", "n=1000", " us"]),
            (["compare", file], ["Other", "winner", "speed"]),
            (["explain", file], ["Baseline"]),
            (["jit", file], ["ptx_cold", "load", "kernel"]),
        ):
            with self.subTest(arguments):
                self.assert_fits(arguments, *kept)


@needs("nvcc", "cc")
class KernelList(TerminalCase):
    def test_a_narrow_terminal_keeps_the_kernels_names(self):
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")
        DriverProgram.prepare(self, 90, f"-I{CUDA_INCLUDE}", BUILD / "fake/libcuda.so.1")
        self.assert_fits(["capture", "--", "./app", "driver.cubin"], "scaled", "total")
