"""softmax at 48 shapes in one search, beside an exhaustive run at each; and its dispatcher at 16 other shapes."""

import itertools
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import GPUTUNE, ROOT, gputune, report, tune, within

TUNED = [2**21, 2**23, 2**25, 2**27], [768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 8192, 12288]
UNTUNED = [2**22, 2**26], [896, 1152, 1792, 2304, 3584, 4608, 7168, 10240]


def sets(shapes):
    return ["--set", f"n={','.join(map(str, shapes[0]))}", "--set", f"cols={','.join(map(str, shapes[1]))}"]


def is_in(run, parameters):
    return any(variant["parameters"] == parameters for variant in run["variants"])


def loss_in(run, parameters):
    """Of a variant against the winner of an exhaustive run, by that run's times."""
    (variant,) = [variant for variant in run["variants"] if variant["parameters"] == parameters]
    return max(variant["time_us"] / run["best"]["time_us"] - 1, 0)


def exhaustive_alone(n, cols):
    with tempfile.TemporaryDirectory() as folder:
        return tune(folder, "softmax", *sets(([n], [cols])), "--strategy", "exhaustive")


def exhaustive_together(shapes):
    with tempfile.TemporaryDirectory() as folder:
        document, seconds = gputune(folder, "tune", "softmax", *sets(shapes), "--strategy", "exhaustive")
    return document["runs"], seconds


def describe(what, runs, seconds):
    phases = ", ".join(f"{phase} {sum(run['phases_s'][phase] for run in runs):.1f}" for phase in runs[0]["phases_s"])
    counts = [sum(run[key] for run in runs) for key in ("valid", "measured", "compiled")]
    print("{}: {:.1f} s ({}); of {} variants, {} measured and {} compiled".format(what, seconds, phases, *counts))


def measure_search(folder):
    document, seconds = gputune(folder, "tune", "softmax", *sets(TUNED))
    alone, times = zip(*itertools.starmap(exhaustive_alone, itertools.product(*TUNED)))
    print(document["runs"][0]["device"]["name"])
    describe("one search", document["runs"], seconds)
    describe("48 exhaustive runs, each from an empty cache", alone, sum(times))
    again, together_seconds = exhaustive_together(TUNED)
    describe("one exhaustive command, with one cache", again, together_seconds)
    report("time of one search, over 48 exhaustive runs", f"{seconds / sum(times):.3f}", 0.2, 5 * seconds <= sum(times))
    for what, runs in (("its winners", document["runs"]), ("a second exhaustive run's winners", again)):
        losses = [loss_in(exhaustive, run["best"]["parameters"]) for exhaustive, run in zip(alone, runs)]
        print(
            f"{what} lose {statistics.mean(losses):.2%} in the mean; by shape:", *(f"{100 * one:.1f}" for one in losses)
        )
        within_target = sum(loss <= 0.02 for loss in losses)
        report(f"{what} within 2%", within_target, 48, within_target == 48)


def measure_dispatcher(folder):
    export = ["export", "softmax", "--max-entries", "4"]
    subprocess.run([GPUTUNE, *export, "-o", "softmax_tuned.h"], check=True, **within(folder))
    (gpu,) = gputune(folder, *export)[0]["dispatch"]
    variants = {entry["index"]: entry["parameters"] for entry in gpu["entries"] + gpu["fallbacks"]}
    runs, _ = exhaustive_together(UNTUNED)
    program = Path(folder) / "lookup_cost"
    compiler = ["cc", "-O2", "-Wall", "-Wextra", "-Werror", f"-I{folder}"]
    subprocess.run([*compiler, ROOT / "tests/bench/lookup_cost.c", "-o", program, "-lm"], check=True)
    sizes = [str(run["problem"][name]) for run in runs for name in ("n", "cols")]
    device = runs[0]["device"]
    nanoseconds, *indexes = subprocess.check_output(
        [program, device["name"], str(device["arch"]), "bfloat16", *sizes]
    ).split()
    losses = [loss_in(run, variants[int(index)]) for run, index in zip(runs, indexes)]
    print("losses at the untuned shapes:", *(f"{100 * loss:.1f}" for loss in losses))
    least = [min(loss_in(run, one) for one in variants.values() if is_in(run, one)) for run in runs]
    print(f"the best of its entries at each would lose {statistics.mean(least):.1%}")
    mean = statistics.mean(losses)
    report("mean loss of 4 entries at 16 untuned shapes", f"{mean:.1%}", "5%", mean < 0.05)
    report("a lookup", f"{float(nanoseconds):.0f} ns", "100 ns", float(nanoseconds) < 100)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure_search(scratch)
        measure_dispatcher(scratch)
