"""From capture to a rebuilt program: its kernel's time beside the tuned one, and what capturing 1 GiB costs."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from common import GPUTUNE, ROOT, report, tune, within

# The kernel, and a size at which the data is several times the L2 cache.
PROGRAMS = {"planes": ("repack", 256), "spmv": ("spmv", 2000), "stencil": ("stencil", 8192)}


def build(folder, program, *flags):
    source = ROOT / f"tests/data/programs/{program}.cu"
    subprocess.run(["nvcc", "-O2", "-arch=native", *flags, source, "-o", "app"], cwd=folder, check=True)
    return source


def timed_run(folder, size):
    output = subprocess.check_output(["./app", str(size)], cwd=folder, env={**os.environ, "TIMED": "1"}, text=True)
    microseconds, *digests = output.split()
    return float(microseconds), digests


def capture_command(kernel, source, case, size):
    return [GPUTUNE, "capture", "--kernel", kernel, "--source", source, "-o", case, "--", "./app", str(size)]


def round_trip(folder, program):
    kernel, size = PROGRAMS[program]
    source = build(folder, program)
    before, digests = timed_run(folder, size)
    subprocess.run(
        capture_command(kernel, source, program, size), check=True, stdout=subprocess.DEVNULL, **within(folder)
    )
    space = f"{program}/{kernel}.yaml"
    run, _ = tune(folder, space, "--l2", "warm", "--max-evals", 32)
    flags = subprocess.check_output([GPUTUNE, "export", space, "--format", "flags"], text=True, **within(folder))
    build(folder, program, *shlex.split(flags))
    after, same = timed_run(folder, size)
    gap = after / run["best"]["time_us"] - 1
    print(
        f"{program} on {run['device']['name']}: {flags.strip()}; the output is {'the same' if same == digests else 'DIFFERENT'}"
    )
    report(
        f"{before:.1f} us before, {run['best']['time_us']:.1f} tuned, {after:.1f} rebuilt",
        f"{gap:+.1%}",
        "5%",
        abs(gap) <= 0.05 and same == digests,
    )


def resident_megabytes(pid):
    """Of a process and its descendants."""
    total = 0
    with contextlib.suppress(OSError, TypeError):
        total = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(map(resident_megabytes, children.read_text().split()))
    return total


def cost(folder, command):
    """Gives the wall time, and the most memory that all its processes held at once."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **within(folder)) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.005)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = build(folder, "planes")
        plain, captured = cost(folder, ["./app", "512"]), cost(folder, capture_command("repack", source, "large", 512))
        seconds, megabytes = (with_it - without for with_it, without in zip(captured, plain))
        report(f"capturing and replaying 1 GiB, beyond {plain[0]:.1f} s", f"{seconds:.2f} s", "5 s", seconds < 5)
        report(f"its memory, beyond the program's {plain[1]:.0f} MB", f"{megabytes:.0f} MB", "300 MB", megabytes < 300)
    for program in PROGRAMS:
        with tempfile.TemporaryDirectory() as folder:
            round_trip(folder, program)


if __name__ == "__main__":
    main()
