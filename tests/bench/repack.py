"""repack on a GPU: the winner against a copy, the time to tune, and how well the choice repeats."""

import os
import statistics
import subprocess
import tempfile

from common import GPUTUNE, ROOT, report, tune


def key(variant):
    return tuple(variant["parameters"].items())


def embedded_times(folder):
    """The winner's time in a C program that links only the driver, launched back to back; and as tuned for that."""
    tune(folder, "repack", "--l2", "warm")
    subprocess.run([GPUTUNE, "export", "repack", "--embed", "-o", "repack_tuned.h"], cwd=folder, check=True)
    build = ["nvcc", "-O2", "--cudart=none", "-I.", ROOT / "tests/data/embedded_program.c", "-lcuda", "-o", "program"]
    subprocess.run(build, cwd=folder, check=True)
    verdict, *times = subprocess.check_output(["./program", str(256 << 20)], cwd=folder, text=True).split()
    assert verdict == "right"
    return map(float, times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        first, first_s = tune(folder, "repack")
        again, again_s = tune(folder, "repack")
        fresh = [tune(folder, "repack", "--fresh")[0] for _ in range(10)]
        embedded, tuned = embedded_times(folder)

    best, baseline = first["best"], first["baseline"]
    print(f"{first['device']['name']}, driver {first['device']['driver']}, {len(os.sched_getaffinity(0))} cores")
    print(f"baseline {baseline['time_us']:.1f} us, winner {best['time_us']:.1f} us: {best['parameters']}")
    print(f"copy {first['copy_gb_per_s']:.0f} GB/s; seconds by phase: {first['phases_s']}; {first['warnings']}")
    share = first["fraction_of_limit"]
    report("winner, as a share of a device copy", f"{share:.1%}", "98%", share >= 0.98)
    timed = sum(variant["outcome"] == "ok" for variant in first["variants"])
    report(f"{timed} variants from an empty cache", f"{first_s:.2f} s", "6 s", first_s < 6 and timed == first["valid"])
    report(
        f"rerun, with {again['compiled']} compiled",
        f"{again_s:.2f} s",
        "1.5 s",
        again_s < 1.5 and not again["compiled"],
    )

    report(
        f"embedded in a C program; tuned at {tuned:.1f} us",
        f"{embedded:.1f} us",
        "within 2%",
        abs(embedded / tuned - 1) < 0.02,
    )

    # A variant's true time is taken as its median over all ten runs, so no run judges its own choice.
    times = {}
    for run in fresh:
        for variant in run["variants"]:
            times.setdefault(key(variant), []).append(variant["time_us"])
    typical = {name: statistics.median(samples) for name, samples in times.items()}
    worst = max(typical[key(run["best"])] for run in fresh) / min(typical.values()) - 1
    report("worst of ten --fresh picks, over the best time", f"{worst:.2%}", "1%", worst <= 0.01)


if __name__ == "__main__":
    main()
