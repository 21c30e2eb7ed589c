"""Stores of every format, as tests/data/stores keeps them, and the migration from one to the next."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import time

from support import DATA, GPUTUNE, StandInCase

CURRENT_FORMAT = 3
VARIANTS_BY_FORMAT = {1: 306, 2: 306, 3: 324}
NOBODY = 65534

# What format 1 kept in each table, and the same from format 2.
SHARED_COLUMNS = "key, outcome, reason, samples, registers, static_shared, local_bytes, occupancy, execution"
TRIAL_COLUMNS = f"run, position, {SHARED_COLUMNS}, parameters, launch, is_baseline, found, final_low, final_high"
UNCHANGED = [f"SELECT * FROM {table}" for table in ("blobs", "spaces", "space_files", "runs", "winner_images")]
FORMAT_1 = [
    f"SELECT {SHARED_COLUMNS}, time FROM results ORDER BY key",
    f"SELECT {TRIAL_COLUMNS}, final_samples, final_time, time FROM trials ORDER BY run, position",
    "SELECT * FROM studies",
    *UNCHANGED,
]
TIME = "coalesce(json_extract(metrics, '$.time_limit_ns'), cost)"
FORMAT_2 = [
    f"SELECT {SHARED_COLUMNS}, {TIME} FROM results ORDER BY key",
    f"SELECT {TRIAL_COLUMNS}, final_samples, final_cost, {TIME} FROM trials ORDER BY run, position",
    "SELECT * FROM snapshots",
    *UNCHANGED,
]


class StoreFormats(StandInCase):
    def setUp(self):
        super().setUp()
        self.store = self.folder / "gputune.db"
        shutil.copy(DATA / "stores/format1.db", self.store)
        self.write("empty.db", b"")

    def sql(self, *statements, store=None):
        with contextlib.closing(sqlite3.connect(store or self.store)) as db, db:
            return [db.execute(statement).fetchall() for statement in statements]

    def format(self):
        return self.sql("PRAGMA user_version")[0][0][0]

    def migrate(self):
        """Opens the store for writing, and adds nothing to it."""
        self.gputune("import", "empty.db")

    def all_output(self, run=None):
        run = run or self.gputune
        commands = ["show repack --json", "export repack --embed", "export repack --format csv", "report -o -"]
        return [run(*command.split()).stdout for command in commands]

    def test_a_store_of_every_format_is_kept_and_opens_whole(self):
        for number in range(1, CURRENT_FORMAT + 1):
            with self.subTest(number):
                shutil.copy(DATA / f"stores/format{number}.db", self.store)
                self.assertEqual(self.format(), number)
                (run,) = self.json("show", "repack")["runs"]
                self.assertEqual({variant["outcome"] for variant in run["variants"]}, {"ok"})
                self.assertEqual(len(run["variants"]), VARIANTS_BY_FORMAT[number])
                self.assertGreater(run["speedup"], 1)
                self.assertIn("repack_launch(", self.gputune("export", "repack", "--embed").stdout)
                self.migrate()
                self.assertEqual((self.format(), self.json("show", "repack")["runs"]), (CURRENT_FORMAT, [run]))

    def test_a_built_in_that_has_changed_exports_from_its_stored_sources(self):
        shutil.copy(DATA / "stores/format2.db", self.store)
        for options in (["--embed"], ["--format", "source"]):
            with self.subTest(options):
                done = self.gputune("export", "repack", *options)
                self.assertIn("the built-in repack has changed", done.stderr)
                self.assertIn("STAGING", done.stdout)

    def test_a_run_of_the_present_built_in_comes_first(self):
        shutil.copy(DATA / "stores/format2.db", self.store)
        self.tune("repack", "--set", "bytes=8192", "--max-evals", 2)
        done = self.gputune("export", "repack")
        self.assertIn("Stand-in GPU", done.stdout)
        self.assertNotIn("H100", done.stdout)
        self.assertNotIn("has changed since this was tuned", done.stderr)
        earlier = self.gputune("export", "repack", "--gpu", "H100")
        self.assertIn("H100", earlier.stdout)
        self.assertIn("the built-in repack has changed", earlier.stderr)

    def test_reading_changes_nothing_and_gives_what_the_migrated_store_gives(self):
        before = self.store.read_bytes()
        output = self.all_output()
        self.assertEqual(self.store.read_bytes(), before)
        self.migrate()
        self.assertEqual(self.all_output(), output)

    def test_the_migration_keeps_every_value(self):
        self.sql(
            "UPDATE results SET outcome = 'timed_out', reason = 'slow', time = 1e10 WHERE key = (SELECT min(key) FROM results)",
            "UPDATE trials SET outcome = 'timed_out', reason = 'slow', time = 1e10 WHERE position = 7",
            "UPDATE trials SET outcome = 'wrong', reason = 'off', time = 0 WHERE position = 8",
            "INSERT INTO studies VALUES ('probe', 'A GPU', '2026-01-01T00:00:00Z', '{\"copy_gb_per_s\": 3.5}')",
        )
        before = self.sql(*FORMAT_1)
        self.migrate()
        self.assertEqual(self.sql(*FORMAT_2), before)
        (rows,) = self.sql("SELECT cost, metrics, disturbed FROM trials ORDER BY position")
        metrics = [(cost, json.loads(text), disturbed) for cost, text, disturbed in rows]
        self.assertEqual(metrics[7:9], [(0, {"time_limit_ns": 1e10}, 0), (0, {}, 0)])
        self.assertEqual(metrics[9:], [(cost, {"time_ns": cost}, 0) for cost, _, _ in rows[9:]])

    def test_a_warning_of_a_shared_gpu_becomes_the_finalists_flag(self):
        warning = "the GPU was shared with 1 other process during the final round, so its times may be off"
        self.sql(f"UPDATE runs SET details = json_set(details, '$.warnings', json_array('{warning}'))")
        (run,) = self.json("show", "repack")["runs"]
        self.assertEqual(
            {(v["disturbed"], "interval_us" in v) for v in run["variants"]}, {(True, True), (False, False)}
        )

    def test_a_migrated_store_has_the_tables_of_a_new_one(self):
        self.migrate()
        self.gputune("import", "empty.db", "--db", "new.db")
        columns = "SELECT m.name, c.* FROM sqlite_schema m, pragma_table_info(m.name) c ORDER BY m.name, c.cid"
        self.assertEqual(self.sql(columns), self.sql(columns, store=self.folder / "new.db"))

    def test_an_old_store_can_be_imported(self):
        (run,) = self.json("show", "repack")["runs"]
        self.gputune("import", "gputune.db", "--db", "new.db")
        self.assertEqual(self.json("show", "repack", "--db", "new.db")["runs"], [run | {"imported_from": "gputune.db"}])
        self.assertEqual(self.format(), 1)

    def test_a_read_only_store_is_shown_and_exported(self):
        expected, before = self.all_output(), self.store.read_bytes()
        program = shutil.copy(GPUTUNE, self.folder)
        as_user = {"user": NOBODY} if os.geteuid() == 0 else {}  # permissions do not bind root
        self.store.chmod(0o444)
        self.addCleanup(self.folder.chmod, 0o700)
        for folder_mode in (0o555, 0o777):
            self.folder.chmod(folder_mode)
            self.assertEqual(self.all_output(lambda *words: self.execute(program, *words, **as_user)), expected)
            refusal = self.execute(program, "import", "empty.db", status=2, **as_user)
            self.assertIn("cannot use the store", refusal.stderr)
            self.assertEqual(self.store.read_bytes(), before)

    def kill_while_migrating(self):
        """The migration is under way once it has spilled a few megabytes into the write-ahead log."""
        log = self.folder / "gputune.db-wal"
        with subprocess.Popen([GPUTUNE, "import", "empty.db"], cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with contextlib.suppress(FileNotFoundError):
                    if log.stat().st_size > 4 << 20:
                        process.kill()
                time.sleep(0.001)

    def test_a_kill_during_the_migration_loses_nothing(self):
        self.sql(
            "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 500) "
            "INSERT INTO results SELECT randomblob(16), outcome, reason, time + n, samples, registers, static_shared, "
            "local_bytes, occupancy, execution FROM results, copies"
        )
        before, output, large = self.sql(*FORMAT_1), self.all_output(), self.store.read_bytes()
        for _ in range(10):  # on a busy machine the kill may come too late
            self.store.write_bytes(large)
            self.kill_while_migrating()
            self.assertEqual(self.all_output(), output)
            if self.format() == 1:
                break
        self.assertEqual((self.format(), self.sql("PRAGMA integrity_check")), (1, [[("ok",)]]))
        self.assertTrue(self.sql(*FORMAT_1) == before)
        self.migrate()
        self.assertTrue(self.sql(*FORMAT_2) == before)

    def test_several_processes_can_migrate_at_once(self):
        before = self.sql(*FORMAT_1)
        command = [GPUTUNE, "import", "empty.db"]
        processes = [subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) for _ in range(6)]
        self.assertEqual([process.wait() for process in processes], [0] * 6)
        self.assertEqual(self.sql(*FORMAT_2), before)
