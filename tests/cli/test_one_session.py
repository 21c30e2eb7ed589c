"""explain and jit measure as tuning does, and every command takes the same stored run."""

from support import DATA, StandInCase


class OneSessionCase(StandInCase):
    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(self.folder / "absent")


class Measuring(OneSessionCase):
    COMMANDS = (["explain"], ["jit", "--samples", 1])

    def test_variants_are_checked_at_the_other_sizes(self):
        space = self.scripted(
            "{A: [1, 2]}", f"{self.HALF_WRITTEN} if A == 2 and n == 77 else 0", more="verify: {also_at: [{n: 77}]}"
        )
        self.gputune("explain", space)
        self.refused("explain", space, "--set", "A=2", status=1, says=["the chosen variant failed", "at n=77: "])
        space = self.scripted("{A: [1]}", f"{self.OVERRUNS} if n == 77 else 0", more="verify: {also_at: [{n: 77}]}")
        self.refused("jit", space, "--samples", 1, status=1, says="at n=77: ")

    def test_a_baseline_that_does_not_compile_is_shown_beside_the_chosen_variant(self):
        source = (DATA / "scripted.cu").read_text()
        self.write("plain.cu", source)
        self.write("k.cu", f"#if A == 1\nvoid on_the_host() {{}}\n#endif\n{source}")
        space = self.scripted(
            "{A: [1, 2]}", more="verify: {reference: {source: plain.cu, kernel: scripted, block: 256, grid: 4}}"
        )
        variants = self.json("explain", space, "--set", "A=2")["variants"]
        self.assertEqual([variant["outcome"] for variant in variants], ["ok", "compile_failed"])
        self.refused("explain", space, status=1, says="the baseline variant failed (compile_failed)")

    def test_the_references_warnings_are_printed(self):
        space = self.scripted("{A: [1]}", more="constraints: [n > 100]\nverify: {also_at: [{n: 77}]}")
        self.write(space, self.read(space).replace("count: n}", "count: n, fill: -0.5}"))
        warnings = self.tune(space)["warnings"]
        self.assert_has(" ".join(warnings), "only zeros in y", "nothing is checked at n=77")
        for command in self.COMMANDS:
            printed = " ".join(self.gputune(*command, space).stderr.split())
            self.assert_has(printed, "only zeros in y", "nothing is checked at n=77")

    def test_the_seed_makes_the_data(self):
        """A wrong variant's reason quotes a value, which follows from the data."""
        space = self.scripted("{A: [1, 2]}", f"{self.SLIGHTLY_OFF} if A == 2 else 0")
        reasons = [self.tune(space, "--seed", seed)["variants"][1]["reason"] for seed in (1, 2)]
        self.assertNotEqual(*reasons)
        for seed, reason in zip((1, 2), reasons):
            printed = self.gputune("explain", space, "--set", "A=2", "--seed", seed, status=1).stderr
            self.assertIn(reason, " ".join(printed.split()))

    def test_a_shared_gpu_flags_every_time(self):
        space = self.scripted("{US: [10, 11, 12, 900]}", time="US")
        shared = self.tune(space, "--strategy", "exhaustive", env={"STANDIN_PROCESSES": "2"})
        self.assertEqual([variant["disturbed"] for variant in shared["variants"]], [True] * 4)
        self.assertEqual(self.json("show", space)["runs"][0]["variants"], shared["variants"])
        self.assertEqual([variant["disturbed"] for variant in self.tune(space)["variants"]], [False] * 4)


class ColdAndWarm(OneSessionCase):
    def setUp(self):
        """The cold run's winner has A = 2, and the later warm run's has A = 3."""
        super().setUp()
        self.file = self.scripted("{A: [1, 2, 3]}", time="600 / A")
        self.tune(self.file, "--set", "A=1,2")
        self.tune(self.file, "--l2", "warm")

    def winners(self, *command):
        return [(run["l2"], run["best"]["parameters"]["A"]) for run in self.json(*command, self.file)["runs"]]

    def test_neither_hides_the_other(self):
        self.assertEqual(self.winners("show"), [("cold", 2), ("warm", 3)])
        self.gputune("show", self.file, "--dump", "out")
        self.assertEqual(len(list((self.folder / "out").glob("*.ptx"))), 2)
        self.refused("compare", self.file, status=1, says="winners on two GPUs")

    def test_export_takes_the_latest_or_the_one_asked_for(self):
        self.assertEqual(self.winners("export"), [("warm", 3)])
        self.assertEqual(self.winners("export", "--l2", "cold"), [("cold", 2)])
        self.tune(self.file, "--set", "A=1,2")
        self.assertEqual(self.winners("export"), [("cold", 2)])
        self.assertEqual(self.winners("export", "--l2", "warm"), [("warm", 3)])

    def test_explain_and_jit_take_the_winner_of_their_own_mode(self):
        for mode, winner in (("cold", 2), ("warm", 3)):
            self.assertEqual(self.json("explain", self.file, "--l2", mode)["variants"][0]["parameters"], {"A": winner})
        self.assertIn("A=2", self.gputune("jit", self.file, "--samples", 1).stdout)
