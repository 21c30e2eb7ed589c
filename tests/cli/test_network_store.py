"""One store on a network file system. host/other_host.c makes a process see files as another machine would."""

import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time

from support import GPUTUNE, HOST_CASES, StandInCase

# As on Lustre that is mounted without flock.
NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
static int control(int file, int command, long argument)
{
    if (command != F_SETLK && command != F_SETLKW && command != F_GETLK)
        return syscall(SYS_fcntl, file, command, argument);
    errno = ENOLCK;
    return -1;
}
int own(int, int, long) __asm__("fcntl") __attribute__((alias("control")));
int own64(int, int, long) __asm__("fcntl64") __attribute__((alias("control")));
"""


class NetworkCase(StandInCase):
    def setUp(self):
        super().setUp()
        self.other_host = self.preload(HOST_CASES / "other_host.c")
        self.file = self.scripted("{A: range(30)}", time="100 + A")

    def preload(self, source):
        self.execute("cc", "-shared", "-fPIC", source, "-o", f"{source.stem}.so", "-ldl")
        return {"LD_PRELOAD": str(self.folder / f"{source.stem}.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}

    def start(self, *arguments, env):
        return subprocess.Popen(
            [GPUTUNE, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def assert_sound(self):
        with contextlib.closing(sqlite3.connect(self.folder / "gputune.db")) as db:
            self.assertEqual(db.execute("PRAGMA integrity_check").fetchall(), [("ok",)])


class SharedStore(NetworkCase):
    def test_two_writers_and_a_reader_with_50_random_kills(self):
        """What a writer has reported, and what the reader has once seen, must never go missing."""
        running, kills, failures, reported, seen = {}, [], [], set(), {}
        over = threading.Event()

        def run(role, *arguments):
            process = running[role] = self.start(*arguments, "--json", env=self.other_host)
            output, errors = process.communicate()
            if process.returncode == -signal.SIGKILL:
                kills.append(role)
            elif process.returncode:
                failures.append(errors)
            return json.loads(output)["runs"] if process.returncode == 0 else None

        def write(size):
            while not over.is_set():
                if run(size % 2, self.file, "--set", f"n={size}"):
                    reported.add(size)
                    size += 2

        def look():
            runs = run("reader", "show")
            now = {stored["problem"]["n"]: (stored["finished"], len(stored["variants"])) for stored in runs or []}
            failures.extend(f"n={n} was lost" for n in seen if runs and (n not in now or seen[n][0] > now[n][0]))
            seen.update(now)

        def read():
            while not over.is_set():
                look()

        self.tune(self.file, "--set", "n=99", env=self.other_host)
        threads = [threading.Thread(target=write, args=[size]) for size in (100, 101)] + [threading.Thread(target=read)]
        for thread in threads:
            thread.start()
        chance = random.Random(1)
        while (len(kills) < 50 or len(reported) < 10) and not failures and all(map(threading.Thread.is_alive, threads)):
            time.sleep(chance.uniform(0, 0.2) * (1 + len(kills) // 50))
            # Most kills wait for a journal, so that they fall inside a transaction.
            deadline = time.monotonic() + chance.choice([0, 0.3, 0.3])
            while time.monotonic() < deadline and not (self.folder / "gputune.db-journal").exists():
                time.sleep(0.0002)
            victim = running.get(chance.choice([0, 1, 0, 1, "reader"]))
            if victim and victim.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(victim.pid, signal.SIGKILL)
        over.set()
        for thread in threads:
            thread.join()
        look()
        self.assertEqual((failures, len(kills) >= 50), ([], True))
        self.assertEqual({seen[size] for size in reported}, {(True, 30)})
        self.assert_sound()
        for size in reported:
            self.assertEqual(self.tune(self.file, "--set", f"n={size}", env=self.other_host)["measured"], 0)

    def test_it_has_no_write_ahead_log_and_its_server_takes_the_same_lock(self):
        self.tune(self.file)
        self.tune(self.file, "--set", "n=500", env=self.other_host)
        self.assertEqual(len(self.json("show")["runs"]), 2)
        self.tune(self.file, "--set", "n=600")
        self.assertEqual([path.name for path in self.folder.glob("gputune.db*")], ["gputune.db"])
        self.assertEqual((self.folder / "gputune.db").read_bytes()[18:20], b"\1\1")

    def test_a_reader_elsewhere_does_not_harm_a_writer_that_is_then_killed(self):
        log = self.write("log", "")
        with self.start(self.file, env={"STANDIN_SLEEP_US": "10000", "STANDIN_LOG": str(log)}) as writer:
            for count in (4, 8, 12):
                while len({line.split()[1] for line in log.read_text().splitlines()[:-1]}) < count:
                    self.assertIsNone(writer.poll())
                    time.sleep(0.01)
                self.gputune("show", env=self.other_host)
            os.killpg(writer.pid, signal.SIGKILL)
        self.assert_sound()
        self.assertGreaterEqual(len(self.json("show")["runs"][0]["variants"]), 11)
        self.assert_all_ok(self.tune(self.file), 30)

    def test_the_lock_of_a_silent_machine_is_taken_over(self):
        self.tune(self.file, env=self.other_host)
        self.write("gputune.db.lock/elsewhere-1.77.1-1", "")
        self.assertEqual(len(self.json("show", env=self.other_host)["runs"]), 1)
        self.assertFalse((self.folder / "gputune.db.lock").exists())

    def test_a_file_system_with_no_locks_at_all(self):
        no_locks = self.preload(self.write("no_locks.c", NO_LOCKS))
        writers = [self.start(self.file, "--set", f"n={size}", env=no_locks) for size in (100, 200)]
        self.assertEqual([writer.communicate()[1] for writer in writers], ["", ""])
        self.assertEqual([len(run["variants"]) for run in self.json("show", env=no_locks)["runs"]], [30, 30])
        self.assert_sound()
