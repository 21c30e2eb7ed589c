"""Runs `gputune optimize --build` on each program of a list, and measures each patch apart from gputune's report.

    python3 tests/bench/optimize_programs.py LIST RESULTS

Each line of LIST is `folder | build command | run command`, with the folder relative to LIST. RESULTS gets a line of
JSON for each program. Programs that it has already are skipped, so the same command goes on after an interruption.
"""

import difflib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import GPUTUNE, report

BUDGET, RUNS = "40s", 3


def run_watched(folder, command):
    """The kernel time in microseconds, the exit status and the standard output."""
    done = subprocess.run(
        [GPUTUNE, "capture", "--json", "--", *command],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    profile, _ = json.JSONDecoder().raw_decode(done.stderr[done.stderr.index("{\n") :])
    return sum(kernel["total_us"] for kernel in profile["kernels"]), done.returncode, done.stdout


def verify(tree, scratch, build, command, result):
    """Builds the tree from clean with and without the patch, and runs the two in turn."""
    folders = [shutil.copytree(tree, scratch / name) for name in ("before", "after")]
    if result["diff"]:
        subprocess.run(["patch", "-sp1"], cwd=folders[1], input=result["diff"].encode("latin-1"), check=True)
    builds = [
        subprocess.Popen(
            build,
            shell=True,
            cwd=folder,
            env={**os.environ, "NVCC_APPEND_FLAGS": flags},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for folder, flags in zip(folders, ("", result["nvcc_options"]))
    ]
    if any([process.wait() for process in builds]):
        raise RuntimeError(f"{tree} does not build")
    before, after = zip(*([run_watched(folder, command) for folder in folders] for _ in range(RUNS)))
    lines = difflib.ndiff(before[0][2].splitlines(), after[0][2].splitlines())
    return {
        "before_us": statistics.median(run[0] for run in before),
        "after_us": statistics.median(run[0] for run in after),
        "same_status": {run[1] for run in before} == {run[1] for run in after},
        "differing_lines": [line for line in lines if line[0] in "+-"],
    }


def measure(tree, build, command):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder = shutil.copytree(tree, scratch / tree.name)
        start = time.perf_counter()
        done = subprocess.run(
            [GPUTUNE, "optimize", "--json", "--budget", BUDGET, "--build", build, "--", *command],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        result = json.loads(done.stdout) if done.stdout else {}
        result.update(name=tree.name, seconds=time.perf_counter() - start, error=done.stderr if done.returncode else "")
        result["diff"] = (folder / result["patch"]).read_bytes().decode("latin-1") if result.get("patch") else ""
        if result["diff"] or result.get("nvcc_options"):
            result["verified"] = verify(tree, scratch, build, command, result)
        return result


def speedup(result):
    verified = result.get("verified")
    return verified["before_us"] / verified["after_us"] if verified else 1


def gap(result):
    return result["verified"]["after_us"] / result["gpu_time_us"]["after"] - 1


def show(result):
    changes = [
        f"{p['name']} {p['before']} to {p['after']}" for p in result.get("parameters", []) if p["finding"] == "changed"
    ]
    tried = len(result["runs"][0]["variants"]) if result.get("runs") else 0
    what = ", ".join(changes) or result.get("reason") or result["error"]
    print(
        f"{result['name']:<24} {speedup(result):.2f}x {result['seconds']:4.0f} s {tried:3} variants  {what}", flush=True
    )
    if "verified" in result:
        print(f"    reported {result['speedup']:.2f}x; the patched time is {gap(result):+.1%} from the reported one")
        for line in result["verified"]["differing_lines"][:12]:  # to be read: they should hold only times and shapes
            print(f"    {line}")


def main(listing, results_file):
    results = [json.loads(line) for line in results_file.read_text().splitlines()] if results_file.exists() else []
    for result in results:
        show(result)
    for line in listing.read_text().splitlines():
        folder, build, command = (part.strip() for part in line.split("|"))
        if Path(folder).name in [result["name"] for result in results]:
            continue
        results.append(measure(listing.parent / folder, build, shlex.split(command)))
        with results_file.open("a") as file:
            print(json.dumps(results[-1]), file=file)
        show(results[-1])
    patched = [result for result in results if "verified" in result]
    mean = statistics.geometric_mean(map(speedup, results))
    worse = sum(speedup(result) < 1 or not result["verified"]["same_status"] for result in patched)
    widest = max((abs(gap(result)) for result in patched), default=0)
    report(f"geometric mean of {len(results)} programs", f"{mean:.3f}", "1.2", mean >= 1.2)
    report("patched programs that are slower, or exit otherwise", f"{worse} of {len(patched)}", "0", not worse)
    report("widest gap from the reported time", f"{widest:.1%}", "5%", widest <= 0.05)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
