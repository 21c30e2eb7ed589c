"""Which of a store's runs and variants are shown and exported."""

import re
import shutil
import subprocess
import time

from support import GPUTUNE, StandInCase, by, outcomes, pack


class CountingCase(StandInCase):
    def exported(self, space, *options):
        return int(re.search(r"-DSALT=(\d+)", self.gputune("export", space, "--format", "flags", *options).stdout)[1])


class NarrowedRuns(CountingCase):
    def setUp(self):
        super().setUp()
        self.file = self.scripted("{SALT: range(8)}", time="100 - 10 * SALT")

    def test_they_leave_the_best_known_winner_in_place(self):
        self.tune(self.file)
        for narrowing in (["--set", "SALT=1,2"], ["--max-evals", 2, "--fresh", "--strategy", "exhaustive"]):
            with self.subTest(narrowing):
                warnings = " ".join(self.tune(self.file, *narrowing, "--header", "k.h")["warnings"])
                self.assert_has(warnings, "an earlier run found a better variant, SALT=7", "--replace")
                self.assertEqual(self.exported(self.file), 7)
                self.assertIn("#define K_PARAM_SALT 7", self.read("k.h"))
                self.assertEqual(self.json("show", self.file)["runs"][0]["best"]["parameters"], {"SALT": 7})

    def test_one_replaces_it_when_asked_and_says_so(self):
        self.tune(self.file)
        self.assertIn(
            "This run replaces it", " ".join(self.tune(self.file, "--set", "SALT=1,2", "--replace")["warnings"])
        )
        self.assertEqual(self.exported(self.file), 2)
        self.tune(self.file)
        self.assertEqual(self.exported(self.file), 7)

    def test_one_that_finds_a_better_variant_counts(self):
        self.tune(self.file)
        self.tune(self.file, "--set", "SALT=0,8")
        self.assertEqual(self.exported(self.file), 8)
        self.assertIn("a better variant, SALT=8", " ".join(self.tune(self.file)["warnings"]))
        self.assertEqual(self.exported(self.file), 8)

    def test_one_in_the_other_l2_mode_is_pointed_out(self):
        self.tune(self.file)
        self.tune(self.file, "--l2", "warm", "--set", "SALT=1,2")
        self.assertIn("export --l2 cold takes the one that tried all", self.gputune("export", self.file).stderr)


class FailuresElsewhere(CountingCase):
    def wrong_at_odd_sizes(self, more=""):
        behaviour = f"{self.HALF_WRITTEN} if SALT == 2 and n % 4 else 0"
        return self.scripted("{SALT: range(3)}", behaviour, "100 - 10 * SALT", more)

    def test_a_variant_that_is_wrong_at_one_size_wins_at_none(self):
        for sizes in ("1001,4096", "4096,1001"):
            with self.subTest(sizes):
                space = self.wrong_at_odd_sizes()
                runs = self.json("tune", space, "--set", f"n={sizes}", "--db", sizes, "--header", "k.h")["runs"]
                self.assertEqual([run["best"]["parameters"] for run in runs], [{"SALT": 1}] * 2)
                self.assertEqual(self.exported(space, "--set", "n=4096", "--db", sizes), 1)
                self.assertNotIn("SALT=2", self.read("k.h"))

    def test_a_later_run_takes_an_earlier_winner_out_of_the_export(self):
        space = self.wrong_at_odd_sizes()
        self.assertEqual(self.tune(space, "--set", "n=4096")["best"]["parameters"], {"SALT": 2})
        self.tune(space, "--set", "n=1001")
        self.assertEqual(self.exported(space, "--set", "n=4096"), 1)
        self.assertIn("is disqualified", self.gputune("export", space).stderr)
        self.refused("export", space, "--embed", status=None, says="tune that size again")

    def test_the_hinted_constraint_admits_it(self):
        self.tune(self.wrong_at_odd_sizes(), "--set", "n=1001")
        run = self.tune(self.wrong_at_odd_sizes(), "--set", "n=4096")
        self.assertIn("failed at n=1001", by("SALT", run)[2]["reason"])
        self.assertEqual(len(run["warnings"]), 1)
        constraint = re.search("The constraint `(.*)` would admit", " ".join(run["warnings"]))[1]
        space = self.wrong_at_odd_sizes(f"constraints: ['{constraint}']")
        self.assertEqual(self.tune(space, "--set", "n=4096")["best"]["parameters"], {"SALT": 2})
        self.assertEqual(outcomes("SALT", self.tune(space, "--set", "n=1001")), {0: "ok", 1: "ok"})

    def test_an_edit_that_changes_nothing_does_not_clear_it(self):
        self.tune(self.wrong_at_odd_sizes(), "--set", "n=1001")
        run = self.tune(self.wrong_at_odd_sizes("# a remark"), "--set", "n=4096")
        self.assertEqual(run["best"]["parameters"], {"SALT": 1})

    def test_a_lucky_pass_clears_it_only_when_asked_or_with_a_new_driver(self):
        space = self.scripted("{SALT: range(3)}", f"{self.WRONG_WHEN_TOLD} if SALT == 2 else 0", "100 - 10 * SALT")
        for store, options, machine in (("a", ["--replace"], {}), ("b", [], {"STANDIN_DRIVER": "600.1"})):
            self.tune(space, "--db", store, env={"STANDIN_WRONG": "1"})
            self.assertEqual(self.tune(space, "--db", store, "--fresh")["best"]["parameters"], {"SALT": 1})
            self.tune(space, "--db", store, "--fresh", "--set", "SALT=0,1", *options, env=machine)
            self.assertEqual(self.tune(space, "--db", store, "--seed", 2)["best"]["parameters"], {"SALT": 1})
            run = self.tune(space, "--db", store, "--fresh", *options, env=machine)
            self.assertEqual((run["best"]["parameters"], self.exported(space, "--db", store)), ({"SALT": 2}, 2))

    def test_a_variant_that_is_wrong_under_one_seed_wins_under_none(self):
        space = self.scripted("{SALT: range(3)}", f"{self.WRONG_WHEN_TOLD} if SALT == 2 else 0", "100 - 10 * SALT")
        self.tune(space, "--seed", 5, env={"STANDIN_WRONG": "1"})
        run = self.tune(space)
        self.assert_has(" ".join(run["warnings"]), "failed with --seed 5", "No constraint can admit it")
        self.assertEqual((run["best"]["parameters"], self.exported(space)), ({"SALT": 1}, 1))


class DataFiles(CountingCase):
    def setUp(self):
        super().setUp()
        self.file = self.scripted("{SALT: range(12)}", time="100 - SALT")
        text = self.read(self.file).replace("count: n}", "count: n, file: x.bin}")
        self.write(self.file, text.replace("role: out}", "role: out, expect: y.bin}"))
        self.write_data(1)

    def write_data(self, value):
        self.write("x.bin", pack("f", (value + i for i in range(1000))))
        self.write("y.bin", pack("f", (2 * (value + i) + 1 for i in range(1000))))

    def test_export_names_the_file_that_has_changed(self):
        self.tune(self.file)
        for name in ("x.bin", "y.bin"):
            self.write(name, bytes(4000))
            self.refused("export", self.file, status=1, says=f"{name} has changed since it was tuned")
            self.write_data(1)
            self.assertEqual(self.exported(self.file), 11)

    def test_a_renamed_file_is_watched_under_its_new_name(self):
        self.tune(self.file)
        shutil.copy(self.folder / "x.bin", self.folder / "z.bin")
        self.write(self.file, self.read(self.file).replace("x.bin", "z.bin"))
        self.assertEqual(self.tune(self.file)["measured"], 0)
        self.write("x.bin", bytes(4000))
        self.assertEqual(self.exported(self.file), 11)
        self.write("z.bin", bytes(4000))
        self.refused("export", self.file, status=1, says="z.bin has changed")

    def test_nothing_is_measured_on_data_that_changed_during_the_run(self):
        """The killed worker's successor reads the files again."""
        slow = {"STANDIN_SLEEP_US": "30000", "STANDIN_KILL_AT": "40", "STANDIN_LOG": str(self.write("log", ""))}
        with subprocess.Popen(
            [GPUTUNE, self.file], cwd=self.folder, env=self.environment | slow, stderr=subprocess.PIPE, text=True
        ) as tuner:
            while not self.read("log") and tuner.poll() is None:
                time.sleep(0.005)
            self.write("x.bin", bytes(4000))
            self.assertIn("x.bin has changed since this run began", tuner.stderr.read())
        self.write_data(1)
        self.assert_all_ok(self.tune(self.file), 12)


class Namesakes(CountingCase):
    def test_two_files_of_one_name_keep_their_own_results(self):
        for folder, best in (("a", 1), ("b", 2)):
            self.write(
                f"{folder}/k.yaml", self.read(self.scripted("{SALT: range(3)}", time=f"10 if SALT == {best} else 20"))
            )
            shutil.copy(self.folder / "k.cu", self.folder / folder)
            self.tune(f"{folder}/k.yaml")
        for folder, best in (("a", 1), ("b", 2)):
            (run,) = self.json("show", f"{folder}/k.yaml")["runs"]
            self.assertEqual((run["best"]["parameters"], self.exported(f"{folder}/k.yaml")), ({"SALT": best}, best))
        self.assert_has(self.gputune("show").stdout, "a/k.yaml", "b/k.yaml")
        self.refused("export", "k", says=["k is the name of 2 space files", "give the path of one"])
        (self.folder / "b").rename(self.folder / "c")
        for folder, best in (("a", 1), ("c", 2)):
            self.assertEqual(self.json("show", f"{folder}/k.yaml")["runs"][0]["best"]["parameters"], {"SALT": best})


class Baselines(CountingCase):
    def test_a_sweep_goes_on_where_the_baseline_is_not_valid(self):
        for given in ("", "baseline: {SALT: 8}"):
            space = self.scripted(
                "{SALT: [8, 1, 2]}", time="20 - SALT", more=f"constraints: [SALT * n < 5000]\n{given}"
            )
            small, large = self.json("tune", space, "--set", "n=100,1000")["runs"]
            self.assertEqual((small["warnings"], large["baseline"]["parameters"]), ([], {"SALT": 1}))
            self.assert_has(large["warnings"][0], "the baseline, SALT=8, is not valid here", "speed-up is over SALT=1")
