"""Captures each program's longest kernel from the binary alone, and counts the replays that are faithful.

FILE has one command on each line, for a program that is built already. Each runs in the folder of FILE.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import GPUTUNE, report

RIGHT_SHARE, ON_TIME_SHARE, TIME_TOLERANCE = 0.9, 0.8, 0.1


def capture(folder, command, *options):
    """Gives the JSON, and the error if there is one. The program's own errors may come before both."""
    done = subprocess.run(
        [GPUTUNE, "capture", "--json", *options, "--", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        check=False,
    )
    found = re.search(r'{\s*"kernels"', done.stderr)
    document, end = json.JSONDecoder().raw_decode(done.stderr, found.start()) if found else ({}, 0)
    return document, " ".join(done.stderr[end:].split())


def replay(folder, command, listing):
    """Gives whether the output is right, whether the time is too, and a line that says more."""
    if not listing.get("kernels"):
        return False, False, "it ran no kernel"
    kernel = listing["kernels"][0]
    with tempfile.TemporaryDirectory() as scratch:
        made, error = capture(folder, command, "--kernel", kernel["symbol"], "-o", f"{scratch}/case")
    name = kernel["name"][:32]
    if not made.get("reproduced"):
        return False, False, f"{name}: {error}"
    time_us, program_us = made["replay_time_us"], made["program_time_us"]
    by_events = made["warm_time_us" if made["l2"] == "warm" else "time_us"]
    if not program_us:
        return True, False, f"{name}: its time in the program is unknown"
    gap = time_us / program_us - 1
    notes = {"varies": "; its output varies", "could not be had": "; relocated", "managed": "; managed memory"}
    guess = "".join(note for words, note in notes.items() if words in "".join(made["warnings"]))
    return (
        True,
        abs(gap) <= TIME_TOLERANCE,
        f"{name}: {time_us:.1f} us {made['l2']}, {program_us:.1f} in the program, {gap:+.1%}{guess} ({by_events:.1f} by events)",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="programs to list at once; captures never overlap")
    arguments = parser.parse_args()
    folder = arguments.file.resolve().parent
    commands = [
        words for line in arguments.file.read_text().splitlines() if (words := shlex.split(line, comments=True))
    ]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        listings = list(pool.map(lambda command: capture(folder, command)[0], commands))
    right = on_time = 0
    for command, listing in zip(commands, listings):
        is_right, is_on_time, text = replay(folder, command, listing)
        right, on_time = right + is_right, on_time + is_on_time
        print(f"{'ok' if is_on_time else 'TIME' if is_right else 'MISS':<5}{command[0]} {text}", flush=True)
    total = len(commands)
    report("replays with the right output", f"{right} of {total}", f"{RIGHT_SHARE:.0%}", right >= RIGHT_SHARE * total)
    report(
        "and within 10% of the program's time",
        f"{on_time} of {total}",
        f"{ON_TIME_SHARE:.0%}",
        on_time >= ON_TIME_SHARE * total,
    )


if __name__ == "__main__":
    main()
