"""Runs the real binary in a folder of its own."""

import functools
import importlib.util
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUTUNE_TEST_BUILD", ROOT / "build"))
GPUTUNE = BUILD / "gputune"
DATA = ROOT / "tests/data"
CASES = DATA / "cases"
HOST_CASES = DATA / "host"
SHARED = ROOT.parent / "shared/data"

# The toolkit at hand; otherwise the one that the build fetched.
CUDA_INCLUDE = (
    Path(shutil.which("nvcc")).resolve().parents[1] / "include"
    if shutil.which("nvcc")
    else next(ROOT.glob(".deps/cuda/targets/*/include"), Path("/usr/local/cuda/include"))
)

NPY_CODES = dict(zip("bBhHiIqQefd", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]))


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return unittest.skipIf(missing, f"{' and '.join(missing)} not installed")


def needs_modules(*names):
    missing = [name for name in names if not importlib.util.find_spec(name)]
    return unittest.skipIf(missing, f"Python has no {' and no '.join(missing)}")


@functools.cache
def sanitizer_flags():
    """What a program needs in order to link this build's library."""
    return ["-fsanitize=address,undefined"] if b"__asan_init" in (BUILD / "libgputune.so").read_bytes() else []


@functools.cache
def real_gpu():
    done = subprocess.run([GPUTUNE, "devices", "--json"], capture_output=True, text=True, check=False)
    return json.loads(done.stdout)["devices"][0] if done.returncode == 0 else None


def pack(code, values):
    values = list(values)
    return struct.pack(f"<{len(values)}{code}", *values)


def npy(code, values, shape=None, order="<", fortran=False):
    values = list(values)
    header = repr({"descr": order + NPY_CODES[code], "fortran_order": fortran, "shape": shape or (len(values),)})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + pack(code, values)


def by(name, run):
    """A run's variants, by one parameter's value."""
    return {variant["parameters"][name]: variant for variant in run["variants"]}


def outcomes(name, run):
    return {value: variant["outcome"] for value, variant in by(name, run).items()}


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gputune-test-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "test-cache")}
        self.environment.pop("GPUTUNE_DB", None)

    def use_empty_cache(self):
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text()

    def execute(self, *command, status=0, env=None, **options):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env={**self.environment, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
            **options,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
        return done

    def gputune(self, *arguments, **options):
        return self.execute(GPUTUNE, *arguments, **options)

    def python_environment(self):
        folders = [
            BUILD / "python",
            DATA / "library",
            *(Path(folder).resolve() for folder in sys.path[1:] if ".deps" in folder),
        ]
        environment = {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTHONDONTWRITEBYTECODE": "1"}
        if sanitizer_flags():  # Python is not built with it, and never frees all its memory
            runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
            environment |= {"LD_PRELOAD": f"{runtime} libstdc++.so.6", "ASAN_OPTIONS": "detect_leaks=0"}
        return environment

    def python(self, script, env=None, **options):
        """Runs a script that can import this build's package."""
        path = self.write("script.py", script)
        return self.execute(sys.executable, path, env={**self.python_environment(), **(env or {})}, **options)

    def json(self, *arguments, **options):
        return json.loads(self.gputune(arguments[0], "--json", *arguments[1:], **options).stdout)

    def tune(self, *arguments, **options):
        (run,) = self.json("tune", *arguments, **options)["runs"]
        return run

    def space(self, text, source=None):
        """Writes k.yaml, and k.cu as its source."""
        if source is not None:
            self.write("k.cu", source)
        return self.write("k.yaml", "source: k.cu\n" + textwrap.dedent(text).lstrip("\n")).name

    def assert_has(self, text, *pieces):
        for piece in pieces:
            self.assertIn(piece, text)

    def assert_all_ok(self, run, count):
        self.assertEqual([(v["outcome"], v["reason"]) for v in run["variants"]], [("ok", "")] * count)

    def refused(self, *arguments, says, status=2, **options):
        done = self.gputune(*arguments, status=status, **options)
        self.assert_has(done.stderr, *([says] if isinstance(says, str) else says))
        self.assertEqual(done.stderr.count("error: ", 0, 7) + done.stderr.count("\nerror: "), 1, done.stderr)
        return done


class StandInCase(Case):
    """Against the stand-in driver: control flow only."""

    GOOD, HALF_WRITTEN, NULL_STORE, HANGS, OVERRUNS, GIVES_NAN, SPOILS_INPUT = range(7)
    REFUSED, RARELY_WRONG, KILLS_PROCESS, UNDERRUNS, SLIGHTLY_OFF, WRITES_NOTHING, RARELY_CRASHES = range(7, 14)
    RIGHT_ON_FIRST_DATA, DROPS_SIGNS, TAKES_ROOTS, FAULTS_ON_NEGATIVES, READS_PAST_END = range(14, 19)
    SKIPS_LAST_IF_LARGE, KEEPS_STATE, RESETS_STATE, GIVES_CONSTANT, BARELY_CHANGES, SHUFFLES = range(19, 25)
    NEEDS_ALIGNMENT, WRONG_WHEN_TIMED, WOBBLES, SPOILS_INPUT_LATER, ROUNDS_OTHERWISE, WRONG_WHEN_TOLD = range(25, 31)
    HEATS_UP, SAVES_POWER = range(31, 33)

    def setUp(self):
        super().setUp()
        self.environment["LD_LIBRARY_PATH"] = str(BUILD / "fake")
        self.environment.pop("CUDA_VISIBLE_DEVICES", None)

    def scripted(self, parameters, behaviour="0", time="10", more=""):
        """A space whose variants behave, and claim to take as long, as two expressions say."""
        return self.space(
            textwrap.dedent(f"""
            kernel: scripted
            problem: {{n: 1000}}
            parameters: {parameters}
            launch: {{block: 256, grid: "cdiv(n, 256)"}}
            arguments:
              - {{name: y, type: float32, count: n, role: out}}
              - {{name: x, type: float32, count: n}}
              - {{name: n, type: int32, value: n}}
              - {{name: behaviour, type: int32, value: "{behaviour}"}}
              - {{name: microseconds, type: float32, value: "{time}"}}
            """)
            + textwrap.dedent(more),
            None if (self.folder / "k.cu").exists() else (DATA / "scripted.cu").read_text(),
        )


class GpuCase(Case):
    def setUp(self):
        if not real_gpu():
            self.skipTest("no GPU")
        super().setUp()
        self.arch = real_gpu()["arch"]

    def nvcc(self, *arguments):
        return self.execute("nvcc", f"-arch=sm_{self.arch}", *arguments)
