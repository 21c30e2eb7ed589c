"""The search and the enumeration, on public data and with no GPU. With kernel-tuner installed, it lists beside it."""

import csv
import importlib.util
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import ROOT, gputune, peak_megabytes, report

DATA = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT.parent / "shared/data"
RECORDINGS = sorted((DATA / "recorded").glob("*.csv"))
TARGETS = {50: 0.92, 100: 0.98, 200: 0.997}
PENDING_TARGETS = {50: 0.92, 100: 0.985}
CLOCK_TARGETS = {5: 0.89, 10: 0.97}
SEEDS = range(1, 101)

PEER_LISTING = """
import json, sys, time
from kernel_tuner.searchspace import Searchspace
space = json.load(open(sys.argv[1]))["ConfigurationSpace"]
parameters = {parameter["Name"]: eval(parameter["Values"]) for parameter in space["TuningParameters"]}
start = time.perf_counter()
listed = Searchspace(parameters, [condition["Expression"] for condition in space["Conditions"]], 2**40)
print(listed.size, time.perf_counter() - start)
"""


def fractions(found):
    times = [variant["time_us"] or float("inf") for variant in found["variants"]]
    return [found["optimum"]["time_us"] / min(times[:count]) for count in TARGETS]


def means(rows):
    return [statistics.mean(column) for column in zip(*rows)]


def search(folder, *options):
    rows, slowest = [], 0
    for path in RECORDINGS:
        runs = [gputune(folder, "replay", path, "--max-evals", 200, "--seed", seed, *options) for seed in SEEDS]
        rows.append(means(fractions(found) for found, _ in runs))
        slowest = max(slowest, statistics.median(seconds for _, seconds in runs))
        print(f"  {path.stem:<26}", *(f"{mean:.3f}" for mean in rows[-1]))
    return means(rows), slowest


def measure_search(folder):
    print("with 16 results pending, as on 16 cores:")
    reached = search(folder, "--jobs", 16)[0]
    print(f"  {'mean':<26}", *(f"{mean:.3f}" for mean in reached))
    for (count, target), mean in zip(PENDING_TARGETS.items(), reached):
        report(f"mean fraction of the optimum after {count}", f"{mean:.4f}", target, mean >= target)
    print("with each result known before the next choice:")
    reached, slowest = search(folder)
    for (count, target), mean in zip(TARGETS.items(), reached):
        report(f"mean fraction of the optimum after {count}", f"{mean:.4f}", target, mean >= target)
    report("200 evaluations of the slowest recording", f"{slowest:.2f} s", "0.5 s", slowest < 0.5)
    seconds = [gputune(folder, "replay", RECORDINGS[-1], "--max-evals", count)[1] for count in (5000, 7000)]
    print(f"each evaluation after 5,000 costs {(seconds[1] - seconds[0]) / 2:.2f} ms")


def measure_clock(folder):
    for seconds, target in CLOCK_TARGETS.items():
        rows = []
        for path in sorted((DATA / "costed").glob("*.csv")):
            options = ["--budget", f"{seconds}s", "--jobs", 16]
            runs = [gputune(folder, "replay", path, *options, "--seed", seed)[0] for seed in SEEDS]
            rows.append(means((run["fraction_of_optimum"], len(run["variants"])) for run in runs))
            print(f"  {path.stem:<26} {rows[-1][0]:.3f}, of {rows[-1][1]:.0f} variants")
        mean = means(rows)[0]
        report(f"after {seconds} simulated seconds with 16 compilers", f"{mean:.4f}", target, mean >= target)


def measure_failures(folder):
    """Each recording gains a parameter with ten values, nine of which always fail."""
    shares = []
    for good, path in enumerate(RECORDINGS):
        heading, *rows = path.read_text().splitlines()
        passing = [row for row in rows if row.endswith(",ok")]
        lines = [
            f"{value},{row if value == good else row[:-2] + 'wrong'}"
            for value, row in itertools.product(range(10), passing)
        ]
        (Path(folder) / "failing.csv").write_text("\n".join([f"mode,{heading}", *lines, ""]))
        for seed in SEEDS[:3]:
            found, _ = gputune(folder, "replay", "failing.csv", "--max-evals", 869, "--jobs", 16, "--seed", seed)
            failed = [variant["outcome"] != "ok" for variant in found["variants"]]
            shares.append([statistics.mean(failed[:count]) for count in (100, 200, 869)])
    early, middle, whole = means(shares)
    print(f"failures among the first 100 and 200 evaluations: {early:.1%}, {middle:.1%}")
    report("failures in 869 evaluations, where nine values of ten fail", f"{whole:.1%}", "15%", whole < 0.15)


def measure_counting(folder):
    with open(DATA / "t1/counts.tsv") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["valid"] != "-"]
    counts = [gputune(folder, "check", DATA / "t1" / row["file"], "--count")[0]["valid"] for row in rows]
    right = sum(count == int(row["valid"]) for count, row in zip(counts, rows))
    report("T1 spaces counted rightly", right, len(rows), right == len(rows))

    hotspot = DATA / "t1/hotspot-CAFF.json"
    ours = statistics.median(gputune(folder, "check", hotspot, "--count")[1] for _ in range(5))
    print(f"22.2 million points listed in {ours * 1e3:.0f} ms")
    if importlib.util.find_spec("kernel_tuner"):
        runs = [subprocess.check_output([sys.executable, "-c", PEER_LISTING, hotspot]).split() for _ in range(5)]
        theirs = statistics.median(float(run[1]) for run in runs)
        report(
            f"against Kernel Tuner's {theirs:.2f} s for {int(runs[0][0])}",
            f"{theirs / ours:.0f}x",
            "20x",
            theirs > 20 * ours,
        )


def measure_sampling(folder):
    """The largest space's parameters, on a kernel that reads none of them."""
    listed = json.loads((DATA / "t1/FFT-CAFF.json").read_text())["ConfigurationSpace"]["TuningParameters"]
    space = {"source": "k.cu", "kernel": "k", "parameters": {item["Name"]: item["Values"] for item in listed}}
    space |= {"launch": {"block": 1, "grid": 1}, "arguments": [{"name": "y", "type": "int", "count": 1, "role": "out"}]}
    (Path(folder) / "k.cu").write_text("__global__ void k(int *y) { *y = 1; }")
    (Path(folder) / "k.yaml").write_text(json.dumps(space))
    start = time.perf_counter()
    found, peaks = peak_megabytes(folder, "check", "k.yaml", "--arch", 90, "--max-evals", 1000)
    seconds = time.perf_counter() - start
    what = f"{found['valid']:.1e} points counted, and {len(found['variants'])} sampled"
    report(what, f"{seconds:.2f} s, {peaks['parent']:.0f} MB", "1 s, 200 MB", seconds < 1 and peaks["parent"] < 200)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure_counting(scratch)
        measure_sampling(scratch)
        measure_search(scratch)
        measure_clock(scratch)
        measure_failures(scratch)
