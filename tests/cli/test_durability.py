"""Killed runs, full disks, shared stores and damaged caches."""

import contextlib
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

from support import DATA, GPUTUNE, StandInCase


class Durability(StandInCase):
    def start(self, *arguments, **variables):
        environment = {**self.environment, "MARK": str(self.folder), **variables}
        quiet = subprocess.DEVNULL
        return subprocess.Popen([GPUTUNE, *arguments], cwd=self.folder, env=environment, stdout=quiet, stderr=quiet)

    def processes(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"MARK={self.folder}\0".encode() in path.read_bytes():
                    found.append(path)
        return found

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "gputune.db", timeout=60)) as db:
            return db.execute(sql).fetchone()[0]

    def stored(self):
        """Without those timed since the last look at the GPU, which a rerun times again."""
        has_table = (self.folder / "gputune.db").exists() and self.query("SELECT count(*) FROM sqlite_schema")
        return self.query("SELECT count(*) FROM results WHERE NOT disturbed") if has_table else 0

    def test_kill_at_100_random_moments(self):
        self.use_empty_cache()
        space = self.scripted("{SALT: range(20), US: 'range(10, 110)'}", time="US")
        moments, before, window = random.Random(1), 0, 0.2
        for round_number in range(100):
            if round_number == 10:
                self.tune(space, "--max-evals", 1)
            if round_number >= 30 and before <= 1:  # on a slow machine, every kill so far came during start-up
                window = min(1.2 * window, 3)
            with self.start(space, "--header", "k.h", STANDIN_SLEEP_US="1000") as process:
                time.sleep(moments.uniform(0, window))
                process.kill()
            self.wait_until(lambda: not self.processes())
            self.assertGreaterEqual(self.stored(), before)
            self.assertEqual(self.query("PRAGMA integrity_check"), "ok")
            before = self.stored()
        self.assertGreater(before, 1)
        run = self.tune(space, "--budget", "10m")
        self.assert_all_ok(run, 2000)
        self.assertEqual(run["measured"], 2000 - before)

    def test_an_interrupt_keeps_results_and_a_rerun_does_the_rest(self):
        for number, status in ((signal.SIGINT, 130), (signal.SIGTERM, 143)):
            (self.folder / "gputune.db").unlink(missing_ok=True)
            with self.start(self.scripted("{US: 'range(10, 110)'}", time="US"), STANDIN_SLEEP_US="10000") as process:
                self.wait_until(lambda: self.stored() >= 40)
                process.send_signal(number)
            self.assertEqual((process.returncode, self.processes()), (status, []))
            self.assertIn("interrupted", self.gputune("show", "k.yaml").stdout)
            self.refused("export", "k.yaml", status=1, says="no finished results")
            missing = 101 - self.stored()
            self.assertEqual(self.tune(self.scripted("{US: 'range(10, 111)'}", time="US"))["measured"], missing)

    def test_a_hung_worker_dies_with_its_parent(self):
        with self.start(self.scripted("{HOW: [3]}", behaviour="HOW"), STANDIN_LOG="launches") as process:
            self.wait_until((self.folder / "launches").exists)
            process.kill()
        self.wait_until(lambda: not self.processes())

    def test_a_full_disk_loses_nothing(self):
        def limited(size):
            return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}

        space = self.scripted("{US: 'range(10, 310)'}", time="US")
        self.refused(space, status=3, says="disk may be full", **limited(300_000))
        kept = self.stored()
        self.assertEqual((kept > 0, self.query("PRAGMA integrity_check")), (True, "ok"))
        self.assertEqual(self.tune(space)["measured"], 300 - kept)
        self.write("out/k.json", "old")
        self.refused("export", space, "--json", "-o", "out/k.json", status=3, says="cannot write", **limited(50_000))
        self.assertEqual([path.read_text() for path in (self.folder / "out").iterdir()], ["old"])

    def test_two_runs_share_a_store_and_a_damaged_cache(self):
        self.use_empty_cache()
        space = self.scripted("{SALT: range(3), US: 'range(10, 110)'}", time="US")
        self.gputune("check", space)
        for index, entry in enumerate(sorted((self.folder / "cache/gputune").iterdir())):
            content = entry.read_bytes()
            entry.write_bytes([content[:100], b"", content[:99] + b"x" + content[100:]][index])
        with self.start(space) as first, self.start(space, "--set", "n=999") as second:
            self.assertEqual((first.wait(), second.wait()), (0, 0))
        self.assertEqual((self.stored(), len(self.json("show", space)["runs"])), (600, 2))

    def test_the_cache_keeps_to_its_cap(self):
        self.use_empty_cache()
        self.gputune("check", "repack", "--max-evals", 60, env={"GPUTUNE_CACHE_MIB": "1"})
        sizes = [entry.stat().st_size for entry in (self.folder / "cache/gputune").iterdir()]
        self.assertTrue(1 < len(sizes) < 60 and sum(sizes) <= 2**20)

    def test_other_files_are_refused_untouched(self):
        store = self.folder / "gputune.db"
        for sql, says in (
            ("user_version = 99", "format 99, from a newer gputune"),
            ("application_id = 1", "not a gputune store"),
        ):
            shutil.copy(DATA / "stores/format1.db", store)
            with contextlib.closing(sqlite3.connect(store)) as db:
                db.execute(f"PRAGMA {sql}")
            before = store.read_bytes()
            for command in ("tune", "show", "export"):
                self.refused(command, "repack", says=says)
            self.assertEqual(store.read_bytes(), before)
        self.write("gputune.db", "some notes, and no database\n" * 9)
        self.refused("repack", says="not a database")

    def test_a_store_of_format_1_opens_whole(self):
        shutil.copy(DATA / "stores/format1.db", self.folder / "a b?.db")
        (run,) = self.json("show", "repack", "--db", "a b?.db")["runs"]
        self.assert_all_ok(run, 306)
        self.assertTrue(run["device"]["name"].startswith("NVIDIA H") and run["speedup"] > 1)
        without_tools = {"GPUTUNE_DB": "a b?.db", "GPUTUNE_NVRTC": "/none", "LD_LIBRARY_PATH": ""}
        self.assertIn("#define REPACK_GRID_X(", self.gputune("export", "repack", env=without_tools).stdout)
