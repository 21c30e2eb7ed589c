"""What `gputune run` adds to a launch that it replaces, and to a program's start."""

import json
import statistics
import subprocess
import tempfile
import time

from common import GPUTUNE, ROOT, report, within

LAUNCH_PAIRS, START_PAIRS = 3, 9


def output_of(folder, command):
    return subprocess.check_output(command, text=True, **within(folder))


def launch_ns(folder, *prefix):
    return float(output_of(folder, [*prefix, "./app", "timed"]).split()[-1])


def wall_ms(folder, *prefix):
    start = time.perf_counter()
    output_of(folder, [*prefix, "./app"])
    return 1000 * (time.perf_counter() - start)


def medians(measure, folder, pairs):
    """Without and with, taken in turn."""
    samples = [(measure(folder), measure(folder, GPUTUNE, "run", "--")) for _ in range(pairs)]
    return [statistics.median(side) for side in zip(*samples)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        source = ROOT / "tests/data/programs/assumptions.cu"
        arch = json.loads(output_of(folder, [GPUTUNE, "devices", "--json"]))["devices"][0]["arch"]
        subprocess.run(["nvcc", "-O2", f"-arch=sm_{arch}", source, "-o", "app"], cwd=folder, check=True)
        optimized = json.loads(output_of(folder, [GPUTUNE, "optimize", "--json", "--", "./app"]))
        assert not optimized["reason"] and not optimized["passed_over"], optimized
        print(f"on {optimized['device']['name']}, with", {k["name"]: k["changes"] for k in optimized["kernels"]})
        before, after = medians(launch_ns, folder, LAUNCH_PAIRS)
        report(f"added to a launch of {before:.0f} ns", f"{after - before:.0f} ns", "1000 ns", after - before < 1000)
        before, after = medians(wall_ms, folder, START_PAIRS)
        report(
            f"added to a whole short run of {before:.0f} ms", f"{after - before:.0f} ms", "100 ms", after - before < 100
        )


if __name__ == "__main__":
    main()
