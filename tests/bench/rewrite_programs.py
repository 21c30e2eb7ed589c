"""Runs `gputune optimize` on programs that are built already, and times each with and without `gputune run`.

FILE has one command on each line, and each runs in the folder of FILE. RESULTS gets one line of JSON for each program.
Programs that it has already are not run again, so a benchmark that was stopped goes on from there.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import GPUTUNE, report, within

MEAN_TARGET, SLOWEST_ALLOWED, SECONDS_TARGET = 1.07, 0.99, 15
TIMING = re.compile(r"time|elapsed|sec|\b[mun]?s\b|\d[mun]s|/s|bandwidth|flop|speed|perf|throughput", re.IGNORECASE)


def watch(folder, command):
    """Gives each kernel's total microseconds, and the exit status with the printed lines that tell of no time or speed."""
    done = subprocess.run(
        [GPUTUNE, "capture", "--json", "--", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    document, _ = json.JSONDecoder().raw_decode(done.stderr, re.search(r'{\s*"kernels"', done.stderr).start())
    lines = [line for line in done.stdout.splitlines() if not TIMING.search(line)]
    return {kernel["symbol"]: kernel["total_us"] for kernel in document["kernels"]}, [done.returncode, *lines]


def keeps_output(before, after):
    """A line that differs between the program's own runs is not compared."""
    steady = [index for index, lines in enumerate(zip(*before)) if len(set(lines)) == 1]
    return all(len(run) == len(before[0]) and all(run[i] == before[0][i] for i in steady) for run in after)


def compare(folder, command, store, symbol, runs):
    """New runs, in turn, which played no part in choosing the rewrites."""
    pairs = [
        [watch(folder, form) for form in (command, [GPUTUNE, "run", "--db", store, "--", *command])]
        for _ in range(runs)
    ]

    def speedup(time_of):
        before, after = (statistics.median(time_of(times) for times, _ in side) for side in zip(*pairs))
        return before / after

    return {
        "speedup": speedup(lambda times: times[symbol]),
        "total_speedup": speedup(lambda times: sum(times.values())),
        "same_output": keeps_output(*([output for _, output in side] for side in zip(*pairs))),
    }


def measure(folder, command, runs):
    result = {"command": shlex.join(command), "speedup": 1, "total_speedup": 1, "same_output": True}
    with tempfile.TemporaryDirectory() as scratch:
        store, start = f"{scratch}/gputune.db", time.perf_counter()
        done = subprocess.run(
            [GPUTUNE, "optimize", "--json", "--db", store, "--", *command],
            capture_output=True,
            text=True,
            check=False,
            **{**within(scratch), "cwd": folder},
        )
        result["seconds"] = time.perf_counter() - start
        if done.returncode:
            return {**result, "note": done.stderr.strip().splitlines()[-1]}
        optimized = result["optimized"] = json.loads(done.stdout)
        result["seconds"] -= optimized["program_seconds"]
        longest = optimized["kernels"][0]
        result["note"] = f"{longest['name']}: {longest['reason'] or ', '.join(longest['changes'])}"
        if optimized["swapped"]:
            result |= compare(folder, command, store, longest["symbol"], runs)
        if longest["reason"]:  # its code is the same, so any difference is noise
            result["speedup"] = 1
    return result


def summarize(results):
    mean = statistics.geometric_mean(result["speedup"] for result in results)
    slowest = min(min(result["speedup"], result["total_speedup"]) for result in results)
    changed = sum(not result["same_output"] for result in results)
    seconds = statistics.median(result["seconds"] for result in results)
    report(f"geometric mean on the longest kernel, of {len(results)}", f"{mean:.3f}", MEAN_TARGET, mean >= MEAN_TARGET)
    report("the least speed-up", f"{slowest:.3f}", SLOWEST_ALLOWED, slowest >= SLOWEST_ALLOWED)
    report("programs whose output changed", changed, 0, not changed)
    report("median seconds beyond the program's own runs", f"{seconds:.1f}", SECONDS_TARGET, seconds < SECONDS_TARGET)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="of a changed program, with the rewrites and without")
    arguments = parser.parse_args()
    lines = arguments.results.read_text().splitlines() if arguments.results.exists() else []
    known = {result["command"]: result for result in map(json.loads, lines)}
    results = []
    for command in filter(None, (shlex.split(line, comments=True) for line in arguments.file.read_text().splitlines())):
        result = known.get(shlex.join(command))
        if not result:
            result = measure(arguments.file.resolve().parent, command, arguments.runs)
            with arguments.results.open("a") as file:
                print(json.dumps(result), file=file)
        results.append(result)
        figures = f"{result['speedup']:5.2f} {result['total_speedup']:5.2f} {result['seconds']:5.1f} s"
        print(
            f"{command[0]:<22}{figures}  {'' if result['same_output'] else 'OTHER OUTPUT '}{result['note']}", flush=True
        )
    summarize(results)


if __name__ == "__main__":
    main()
