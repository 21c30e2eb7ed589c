"""What the benchmarks share: running gputune from nothing, and saying whether a target is met."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GPUTUNE = ROOT / "build/gputune"


def within(folder):
    """Puts a process, its store and all its caches in `folder`."""
    return {"cwd": folder, "env": {**os.environ, "XDG_CACHE_HOME": str(folder), "CUDA_CACHE_PATH": str(folder)}}


def gputune(folder, *arguments):
    """Gives the JSON and the wall time in seconds."""
    start = time.perf_counter()
    output = subprocess.check_output([GPUTUNE, *map(str, arguments), "--json"], **within(folder))
    seconds = time.perf_counter() - start
    return json.loads(output), seconds


def tune(folder, *arguments):
    document, seconds = gputune(folder, "tune", *arguments)
    return document["runs"][0], seconds


def peak_megabytes(folder, *arguments):
    """Gives the JSON, and the peak resident memory of the parent and of the GPU worker."""
    peaks = {"parent": 0, "worker": 0}
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([GPUTUNE, *map(str, arguments), "--json"], stdout=output, **within(folder))
        while process.poll() is None:
            with contextlib.suppress(OSError, TypeError):
                # The worker is the main thread's child, and the compilers are other threads'.
                children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
                for role, pid in zip(peaks, [process.pid, *children]):
                    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
                    peaks[role] = int(kibibytes) * 1024 / 1e6
            time.sleep(0.002)
        output.seek(0)
        return json.load(output), peaks


def report(what, figure, target, met):
    print(f"{what:<58} {figure:>16}   target {target:<12} {'met' if met else 'MISSED'}", flush=True)
