"""Exhaustive tuning beside Kernel Tuner, from empty caches, on a GPU. It needs kernel-tuner, unless --alone."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import peak_megabytes, report, tune, within

HERE = Path(__file__).resolve().parent
TARGETS = {"cheap": 10, "launch": 10, "heavy": 8}


def space_text(name):
    """Gives the space file without its constraints, and those."""
    lines = (HERE / f"spaces/{name}.yaml").read_text().replace("source: ", f"source: {HERE}/spaces/").splitlines()
    rest = [line for line in lines if "<=" not in line and line != "constraints:"]
    return "\n".join(rest), [line.lstrip(" -") for line in lines if "<=" in line]


def peer(name, variants, constraints, iterations=7):
    values = {key: sorted({variant[key] for variant in variants}) for key in variants[0]}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, HERE / "peer.py", name, str(iterations)]
        output = subprocess.check_output(command, input=json.dumps([values, constraints]), text=True, **within(folder))
        return json.loads(output.splitlines()[-1])


def time_of(variants, parameters):
    return next(variant["time_us"] for variant in variants if variant["parameters"] == parameters)


def race(folder, name, ours, theirs):
    """The two winners, timed by each tuner's method."""
    either = " or ".join(
        "(" + " and ".join(f"{k} == {v}" for k, v in winner.items()) + ")" for winner in (ours, theirs)
    )
    (Path(folder) / "race.yaml").write_text(f"{space_text(name)[0]}\nconstraints: {either}")
    by_ours, by_theirs = tune(folder, "race.yaml")[0]["variants"], peer(name, [ours, theirs], [either], 200)["variants"]
    for method, variants in (("gputune", by_ours), ("Kernel Tuner", by_theirs)):
        a, b = time_of(variants, ours), time_of(variants, theirs)
        report(f"  winners timed by {method}: ours, theirs", f"{a:.1f}, {b:.1f} us", "no slower", a <= 1.005 * b)


def bias(busy, idle):
    """Each variant's time while the compilers ran, over its time with all cubins cached."""
    first = {json.dumps(v["parameters"]): v.get("search_time_us", v["time_us"]) for v in busy["variants"]}
    again = {json.dumps(v["parameters"]): v.get("search_time_us", v["time_us"]) for v in idle["variants"]}
    ratios = statistics.quantiles([first[key] / again[key] - 1 for key in first if first[key]], n=20)
    print(f"  busy compilers change times by {ratios[9]:+.2%} (5% to 95%: {ratios[0]:+.2%} to {ratios[-1]:+.2%})")


def compare(name, alone):
    with tempfile.TemporaryDirectory() as folder:
        arguments = (HERE / f"spaces/{name}.yaml", "--strategy", "exhaustive", "--budget", "10m")
        run, seconds = tune(folder, *arguments)
        times = [variant["time_us"] for variant in run["variants"] if variant["outcome"] == "ok"]
        print(
            f"{name} on {run['device']['name']}: {len(times)} of {run['valid']} ok, {min(times):.0f} to {max(times):.0f} us"
        )
        phases = {phase: round(spent, 2) for phase, spent in run["phases_s"].items()}
        print(f"  gputune {seconds:.2f} s: {phases}; compilers {run['compiler_s']:.1f} s")
        bias(run, tune(folder, *arguments, "--fresh")[0])
        with tempfile.TemporaryDirectory() as empty:
            one_job_seconds = tune(empty, *arguments, "--jobs", 1)[1]
        print(f"  gputune with --jobs 1: {one_job_seconds:.2f} s")
        if alone:
            return
        theirs = peer(name, [variant["parameters"] for variant in run["variants"]], space_text(name)[1])
        ratio = theirs["seconds"] / seconds
        what = f"  Kernel Tuner {theirs['seconds']:.1f} s, for {len(theirs['variants'])} variants"
        report(what, f"{ratio:.1f}x", f"{TARGETS[name]}x", ratio >= TARGETS[name])
        print(f"  with one compiler each, the ratio is {theirs['seconds'] / one_job_seconds:.2f}x")
        winner = min(theirs["variants"], key=lambda variant: variant["time_us"])
        race(folder, name, run["best"]["parameters"], winner["parameters"])


def growth():
    """The worker's memory for one variant is taken as the CUDA context's."""
    context = 0
    for count in (1, 1000, 10000):
        with tempfile.TemporaryDirectory() as folder:
            sets = ["--set", "n=1e5", "--set", "block_size_x=128", "--set", f"blocks=range(1, {count + 1})"]
            found, peaks = peak_megabytes(
                folder, "tune", HERE / "spaces/launch.yaml", *sets, "--strategy", "exhaustive"
            )
        context = context or peaks["worker"]
        run, megabytes = found["runs"][0], peaks["parent"] + peaks["worker"] - context
        what = f"{run['measured']} variants: {run['phases_s']['measuring']:.2f} s measuring; memory beyond the context"
        report(what, f"{megabytes:.0f} MB", "300 MB", megabytes < 300)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("parts", nargs="*", default=[*TARGETS, "growth"])
    arguments = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as folder:  # so that neither tuner pays for reading NVRTC from disk
        tune(folder, HERE / "spaces/launch.yaml", "--max-evals", 1)
    for part in arguments.parts:
        growth() if part == "growth" else compare(part, arguments.alone)


if __name__ == "__main__":
    main()
