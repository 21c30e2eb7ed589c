"""What the benchmarks share: running gputune from nothing, and saying whether a target is met."""

import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GPUTUNE = ROOT / "build/gputune"


def gputune(folder, *arguments):
    """Runs with a store and caches under `folder`. Gives the JSON and the wall time in seconds."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder), "CUDA_CACHE_PATH": str(folder)}
    command = [GPUTUNE, *map(str, arguments), "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    return json.loads(done.stdout), seconds


def tune(folder, *arguments):
    document, seconds = gputune(folder, "tune", *arguments)
    return document["runs"][0], seconds


def report(what, figure, target, met):
    print(f"{what:<58} {figure:>16}   target {target:<12} {'met' if met else 'MISSED'}", flush=True)
