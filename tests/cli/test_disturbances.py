"""What happens around a measurement is not taken for a property of the variant."""

import subprocess
import time

from support import GPUTUNE, StandInCase, by

COUNT = 20


class DisturbedCase(StandInCase):
    def setUp(self):
        super().setUp()
        self.file = self.scripted(f"{{A: range({COUNT})}}", time="100 + 4 * ((A - 7) % 20)")

    def assert_true_times(self, run):
        self.assertEqual(run["best"]["parameters"], {"A": 7})
        for value, variant in by("A", run).items():
            self.assertAlmostEqual(variant["time_us"], 102 + 4 * ((value - 7) % 20), delta=1)
            self.assertFalse(variant["disturbed"])


class SharedGpu(DisturbedCase):
    def assert_nothing_is_kept(self, disturbance, says):
        run = self.tune(self.file, env=disturbance)
        self.assertEqual([variant["disturbed"] for variant in run["variants"]], [True] * COUNT)
        self.assert_has(" ".join(run["warnings"]), says, "tune again when the machine is quiet")
        self.assertIn("disturbed", self.gputune("export", self.file).stderr)
        quiet = self.tune(self.file)
        self.assertEqual(quiet["measured"], COUNT)
        self.assert_true_times(quiet)

    def test_a_process_that_nvml_lists(self):
        self.assert_nothing_is_kept({"STANDIN_PROCESSES": "2", "STANDIN_BUSY_UNTIL": "1000000"}, "1 other process")

    def test_work_that_nvml_does_not_list(self):
        self.assert_nothing_is_kept({"STANDIN_SLICED": "1", "STANDIN_BUSY_UNTIL": "1000000"}, "such as graphics")

    def test_a_hot_gpu(self):
        self.assert_nothing_is_kept({"STANDIN_THROTTLE": "0x20"}, "its temperature")

    def test_a_gate_that_always_gives_up(self):
        self.assert_nothing_is_kept({"STANDIN_GATE_GIVES_UP": "1"}, "the timing gate gave up")

    def test_a_slow_spell_that_only_the_known_variant_shows(self):
        for start, end in ((0, 120), (60, 200), (150, 1000000)):
            with self.subTest(start):
                spell = {"STANDIN_BUSY_FROM": str(start), "STANDIN_BUSY_UNTIL": str(end)}
                self.tune(self.file, "--db", start, env=spell)
                self.assert_true_times(self.tune(self.file, "--db", start))

    def test_a_search_that_is_killed_before_it_has_looked(self):
        log = self.write("log", "")
        spell = {"STANDIN_BUSY_FROM": "90", "STANDIN_BUSY_UNTIL": "1000000", "STANDIN_SLICED": "1"}
        environment = self.environment | spell | {"STANDIN_LOG": str(log), "STANDIN_SLEEP_US": "3000"}
        with subprocess.Popen([GPUTUNE, self.file], cwd=self.folder, env=environment) as tuner:
            while log.read_text().count("\n") < 125 and tuner.poll() is None:
                time.sleep(0.002)
            tuner.kill()
        self.assert_true_times(self.tune(self.file))

    def test_a_disturbed_run_does_not_displace_a_quiet_one(self):
        self.tune(self.file)
        for end in (150, 250, 350, 1000000):
            spell = {"STANDIN_BUSY_FROM": "40", "STANDIN_BUSY_UNTIL": str(end), "STANDIN_SLICED": "1"}
            self.tune(self.file, "--fresh", env=spell)
            self.assertEqual(self.json("show", self.file)["runs"][0]["best"]["parameters"], {"A": 7})

    def test_a_shard_keeps_none_either(self):
        self.gputune(self.file, "--shard", "1/2", env={"STANDIN_SLICED": "1", "STANDIN_BUSY_UNTIL": "1000000"})
        self.gputune(self.file, "--shard", "2/2")
        self.gputune("import", "gputune.shard-1-of-2.db", "gputune.shard-2-of-2.db")
        merged = self.tune(self.file)
        self.assertEqual(merged["measured"], COUNT // 2)
        self.assert_true_times(merged)


class KilledWorker(DisturbedCase):
    def test_the_variant_is_tried_again_whenever_the_kill_comes(self):
        for launch in (1, 9, 30, 100, 260, 400, 700):
            with self.subTest(launch):
                run = self.tune(self.file, "--fresh", env={"STANDIN_KILL_AT": str(launch)})
                (self.folder / "killed").rmdir()
                self.assert_all_ok(run, COUNT)
                self.assert_true_times(run)


class SlowFinalist(StandInCase):
    def test_a_slow_baseline_costs_the_final_round_a_few_launches(self):
        space = self.scripted("{US: [510000, 10, 100]}", time="US")
        run = self.tune(space, env={"STANDIN_REAL_TIME": "1", "STANDIN_LOG": str(self.write("log", ""))})
        times = [line.split()[1] for line in self.read("log").splitlines()]
        after_search = times[len(times) - times[::-1].index("100") :]  # the variant that is no finalist
        self.assertIn("interval_us", run["baseline"])
        self.assertLessEqual(after_search.count("510000"), 3)
