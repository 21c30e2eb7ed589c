"""The time and memory that `show` and `report` take on stores of a million results. It needs no GPU."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from common import GPUTUNE, ROOT, report

RESULTS = 1_000_000
LAYOUTS = ("many sizes", "one size again and again", "one run")
TARGETS = {"show": (1, 50), "report": (None, 300)}  # seconds, megabytes


def columns_with(db, table, **replaced):
    names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
    return ", ".join(replaced.get(name, name) for name in names)


def add_runs(db, copies, at_new_sizes):
    ((details,),) = db.execute("SELECT details FROM runs").fetchall()
    for number in range(2, copies + 1):
        changed = json.loads(details)
        changed["problem"]["bytes"] += 4096 * number * at_new_sizes
        columns = columns_with(db, "runs", id=str(number), turn=str(number), details="?")
        db.execute(f"INSERT INTO runs SELECT {columns} FROM runs WHERE id = 1", [json.dumps(changed)])
        columns = columns_with(db, "trials", run=str(number), key="randomblob(16)")
        db.execute(f"INSERT INTO trials SELECT {columns} FROM trials WHERE run = 1")


def add_variants(db, copies, count):
    for number in range(1, copies):
        columns = columns_with(
            db,
            "trials",
            position=f"position + {number * count}",
            key="randomblob(16)",
            parameters=f"json_set(parameters, '$.UNROLL', parameters ->> 'UNROLL' + {8 * number})",
            is_baseline="0",
            final_samples="0",
        )
        db.execute(f"INSERT INTO trials SELECT {columns} FROM trials WHERE run = 1 AND position < {count}")


def make_store(path, number, layout):
    """Repeats the recorded run of repack in the store of this format. One of its variants in ten is made wrong."""
    shutil.copy(ROOT / f"tests/data/stores/format{number}.db", path)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA cache_size = -500000")
        untimed = "time = 0" if number == 1 else "cost = 0, metrics = '{}'"
        wrong = f"outcome = 'wrong', reason = 'planted', {untimed}"
        db.execute(f"UPDATE trials SET {wrong} WHERE position % 10 = 9 AND NOT final_samples")
        ((count,),) = db.execute("SELECT count(*) FROM trials").fetchall()
        copies = -(-RESULTS // count)
        if layout == "one run":
            add_variants(db, copies, count)
        else:
            add_runs(db, copies, layout == "many sizes")
        db.execute(f"INSERT OR REPLACE INTO results SELECT {columns_with(db, 'results')} FROM trials ORDER BY key")


def measure_once(folder, command):
    """Gives seconds and peak megabytes. GNU time starts it, since a child's peak begins at its parent's size."""
    start = time.perf_counter()
    timed = ["time", "-f", "%M", "-o", "peak", GPUTUNE, command]
    subprocess.run(timed, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start, int((folder / "peak").read_text()) * 1024 / 1e6


def measure(folder, command):
    """`show` is short, so it gets the median of five runs."""
    runs = sorted(measure_once(folder, command) for _ in range(5 if command == "show" else 1))
    return runs[len(runs) // 2]


def main():
    for number in (1, 2):
        for layout in LAYOUTS:
            with tempfile.TemporaryDirectory() as name:
                make_store(Path(name, "gputune.db"), number, layout)
                os.sync()
                for command, (most_seconds, most_megabytes) in TARGETS.items():
                    seconds, megabytes = measure(Path(name), command)
                    target = f"{most_seconds} s, {most_megabytes} MB" if most_seconds else f"{most_megabytes} MB"
                    met = megabytes <= most_megabytes and seconds <= (most_seconds or seconds)
                    report(f"{command}, format {number}, {layout}", f"{seconds:.2f} s, {megabytes:.0f} MB", target, met)


if __name__ == "__main__":
    main()
