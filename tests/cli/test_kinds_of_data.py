"""Which data a variant is checked on, and what is said when a check proves little. Control flow, on the stand-in."""

import shutil

from support import DATA, StandInCase, by, outcomes

VARIED = ["signed", "negative", "scales", "sparse", "largest_first", "largest_last", "largest_elsewhere"]
VARIED += ["smallest_first", "smallest_last"]


class Scripted(StandInCase):
    def space_of(self, *behaviours, x="", y="", more=""):
        """Each behaviour is a variant, and each is faster than the one before."""
        space = self.scripted(f"{{HOW: {list(behaviours)}}}", "HOW", f"[50, 20, 10][{self.place(behaviours)}]", more)
        text = self.read(space).replace("count: n}", f"count: n{x}}}").replace("role: out}", f"role: out{y}}}")
        return self.write(space, text).name

    @staticmethod
    def place(behaviours):
        return " + ".join(f"{i} * (HOW == {behaviour})" for i, behaviour in enumerate(behaviours))

    def reason(self, behaviour, **keys):
        run = self.tune(self.space_of(self.GOOD, behaviour, **keys))
        self.assertEqual(run["best"]["parameters"], {"HOW": self.GOOD})
        return by("HOW", run)[behaviour]["reason"]

    def warnings(self, *behaviours, status=0, **keys):
        return "\n".join(self.tune(self.space_of(*behaviours, **keys), status=status)["warnings"])


class Kinds(Scripted):
    def test_a_right_variant_passes_every_kind_with_no_warning(self):
        run = self.tune(self.space_of(self.GOOD))
        self.assertEqual((run["checked_on"], run["warnings"], run["weak_check"]), (["timing", *VARIED], [], False))
        self.assertEqual((run["best"]["error"], run["best"]["data_kinds"]), (0, 10))
        self.assertEqual(self.tune("k.yaml")["checked_on"], run["checked_on"])

    def test_failing_only_on_signed_data_names_the_remedy_and_the_remedy_works(self):
        self.assert_has(self.reason(self.DROPS_SIGNS), "on signed data", "give x `min: 0`")
        for domain in (", min: 0", ", max: 5"):
            run = self.tune(self.space_of(self.GOOD, self.DROPS_SIGNS, x=domain))
            self.assert_all_ok(run, 2)
            self.assertEqual(run["checked_on"], ["timing", *VARIED[2:]])

    def test_an_extreme_value_comes_last(self):
        reason = self.reason(self.SKIPS_LAST_IF_LARGE)
        self.assert_has(reason, "its largest value last", "y[999]")
        self.assertNotIn("min: 0", reason)

    def test_guard_bands_take_turns_even_where_the_data_cannot_vary(self):
        self.assertNotIn("min: 0", self.reason(self.READS_PAST_END))
        self.assertIn("large values around it", self.reason(self.READS_PAST_END, x=", fill: 0.5"))
        self.assertEqual(self.tune("k.yaml")["checked_on"], ["timing", "high_poison", "low_poison"])

    def test_a_kind_that_the_reference_cannot_take_is_dropped_and_named(self):
        for behaviour, cause in ((self.TAKES_ROOTS, "NaN"), (self.FAULTS_ON_NEGATIVES, "ILLEGAL_ADDRESS")):
            run = self.tune(self.space_of(behaviour, self.GOOD))
            self.assert_all_ok(run, 2)
            self.assertEqual(run["checked_on"], ["timing", *VARIED[2:]])
            (warning,) = run["warnings"]
            self.assert_has(warning, "nothing was checked on signed, negative data", cause, "`min: 0`")

    def many(self):
        """The first 20 variants are right, and the other 80 are faster and drop signs."""
        return self.scripted("{A: range(100)}", f"(A >= 20) * {self.DROPS_SIGNS}", "500 - A if A < 20 else 10 + A")

    def test_a_kind_that_catches_a_leader_is_used_for_the_rest_of_the_search(self):
        run = self.tune(self.many(), "--strategy", "exhaustive", "--shard", "1/1")
        self.assertEqual([outcome for _, outcome in sorted(outcomes("A", run).items())], ["ok"] * 20 + ["wrong"] * 80)

    def test_with_memory_for_one_kind_the_final_round_refills(self):
        run = self.tune(self.many(), "--strategy", "exhaustive", env={"STANDIN_MEMORY": str(2 << 20)})
        self.assertEqual((run["best"]["parameters"], run["checked_on"]), ({"A": 19}, ["timing", *VARIED]))
        self.assertIn("in the final round: on signed data", by("A", run)[99]["reason"])

    def test_explain_checks_on_every_kind_too(self):
        space = self.space_of(
            self.DROPS_SIGNS,
            more="verify: {reference: {kernel: scripted, block: 1, grid: 1, arguments: [y, x, n, {name: good, type: int32, value: 0}, microseconds]}}",
        )
        self.refused("explain", space, status=1, says="on signed data")

    def test_timed_launches_are_checked(self):
        self.assertIn("y[0] is", self.reason(self.WRONG_WHEN_TIMED))

    def test_align(self):
        self.assert_all_ok(self.tune(self.space_of(self.GOOD, self.NEEDS_ALIGNMENT, x=", align: 16")), 2)
        self.assertIn("#define K_ALIGN_x 16\n", self.gputune("export", "k.yaml").stdout)
        self.assertIn("with x aligned to only 8 bytes", self.reason(self.NEEDS_ALIGNMENT, x=", align: 8"))
        self.assert_all_ok(self.tune(self.space_of(self.GOOD, x=", align: 4", y=", align: 4")), 1)
        self.assertIn("#define K_ALIGN_y 4\n", self.gputune("export", "k.yaml").stdout)

    def test_a_reference_that_needs_more_alignment_still_judges(self):
        run = self.tune(self.space_of(self.NEEDS_ALIGNMENT, self.GOOD, self.DROPS_SIGNS, x=", align: 4"))
        self.assertEqual((run["best"]["parameters"], run["checked_on"]), ({"HOW": self.GOOD}, ["timing", *VARIED]))

    def test_an_unchecked_launch_gets_no_other_variant_blamed(self):
        space = self.scripted("{A: range(40)}", f"(A == 20) * {self.SPOILS_INPUT_LATER}", "100 + A / 100")
        self.assertEqual(outcomes("A", self.tune(space, "--strategy", "exhaustive"))[21], "ok")

    def test_kept_kinds_make_room_for_scratch(self):
        more = "buffers: [{name: spare, type: uint8, count: SIZE, role: scratch}]"
        space = self.scripted("{SIZE: [1, 7000000]}", time="10 + (SIZE == 1)", more=more)
        self.assert_all_ok(self.tune(space, env={"STANDIN_MEMORY": str(9 << 20)}), 2)

    def test_a_few_narrow_floats_do_not_loosen_a_wide_output(self):
        more = "buffers: [{name: scales, type: bfloat16, count: 8}]"
        self.assertIn("rtol 1e-05", self.reason(self.SLIGHTLY_OFF, more=more))

    def test_unordered_elements_with_nearly_equal_floats(self):
        space = self.space_of(self.GOOD, self.ROUNDS_OTHERWISE, y=", compare: unordered")
        self.write(space, self.read(space).replace("float32, count: n, role", "float2, count: n / 2, role"))
        self.assert_all_ok(self.tune(space, "--set", "n=20000"), 2)

    def test_the_error_is_a_share_of_the_tolerance(self):
        space = self.space_of(self.GOOD, self.SLIGHTLY_OFF, y=", rtol: 0.002, atol: 0")
        self.assertAlmostEqual(by("HOW", self.tune(space))[self.SLIGHTLY_OFF]["error"], 0.5, delta=0.01)
        self.assertRegex(self.gputune("show", space).stdout, r"error +HOW\n.* 0.5 +11")


class Variables(Scripted):
    def setUp(self):
        super().setUp()
        source = (
            (DATA / "scripted.cu").read_text().replace("extern", "namespace queue { __device__ int next; }\nextern")
        )
        self.write("k.cu", source.replace("+ SALT;", "+ SALT + queue::next++;"))

    def test_one_that_the_reference_needs_reset_is_reset_and_named(self):
        run = self.tune(self.space_of(self.KEEPS_STATE, self.RESETS_STATE))
        self.assert_all_ok(run, 2)
        (warning,) = run["warnings"]
        self.assert_has(warning, "variable queue::next", "resets it before each launch")

    def test_a_variant_may_not_need_a_reset_that_the_reference_does_not(self):
        run = self.tune(self.space_of(self.RESETS_STATE, self.KEEPS_STATE))
        self.assertEqual(outcomes("HOW", run), {self.RESETS_STATE: "ok", self.KEEPS_STATE: "wrong"})
        self.assert_has(by("HOW", run)[self.KEEPS_STATE]["reason"], "queue::next", "second launch")


class BlindSpots(Scripted):
    def test_a_constant_and_an_input_that_changes_nothing(self):
        self.assert_has(self.warnings(self.GIVES_CONSTANT), "the constant 7 would pass for y", "changing the input x")

    def test_a_tolerance_that_hides_the_input(self):
        warnings = self.warnings(self.GOOD, x=", min: 0, max: 1e-6", y=", rtol: 0.01")
        self.assert_has(warnings, "would pass for y", "changing the input x")

    def test_the_unchanged_input(self):
        self.assertIn("the unchanged input x would pass for y", self.warnings(self.BARELY_CHANGES))
        self.write("k.yaml", self.read(self.space_of(self.WRITES_NOTHING)).replace("role: out", "role: inout"))
        self.assertIn("y would pass unchanged", self.tune("k.yaml")["warnings"][0])

    def test_a_baseline_that_differs_from_itself(self):
        warnings = self.warnings(self.SHUFFLES, status=1)
        self.assert_has(warnings, "the baseline differs from itself", "`compare: unordered`")
        for matching in ("unordered", "sum"):
            run = self.tune(self.space_of(self.SHUFFLES, self.GOOD, self.DROPS_SIGNS, y=f", compare: {matching}"))
            self.assertEqual(outcomes("HOW", run), {self.SHUFFLES: "ok", self.GOOD: "ok", self.DROPS_SIGNS: "wrong"})

    def test_a_race_does_not_pass_for_rounding(self):
        self.assertIn("the baseline differs from itself", self.warnings(self.WOBBLES, self.SLIGHTLY_OFF, status=1))

    def test_rejected_variants_that_agree(self):
        agreement = "the rejected variants agree with each other"
        self.assertIn(agreement, self.warnings(self.SLIGHTLY_OFF, self.GOOD, self.RESETS_STATE))
        self.assertNotIn(agreement, self.warnings(self.SLIGHTLY_OFF, self.GOOD, self.DROPS_SIGNS))

    def test_a_value_that_is_always_wrong(self):
        space = self.scripted("{OFF: [0, 1], US: [10, 20]}", f"OFF * {self.SLIGHTLY_OFF}", "US")
        warnings = "\n".join(self.tune(space)["warnings"])
        self.assertIn("every variant with OFF=1 is wrong, so OFF changes the answer", warnings)
        self.assertNotIn("US=", warnings)

    def test_only_the_baseline_passes(self):
        output = self.gputune(self.space_of(self.GOOD, self.NULL_STORE)).stdout
        self.assert_has(output, "Speed-up  unknown: only the baseline passed", "warning: only the baseline passed")

    def test_a_winner_that_beats_a_copy(self):
        space = self.space_of(self.GOOD, more="work: {bytes: 64MiB}")
        slow_copy = {"STANDIN_BYTES_PER_US": "100000"}
        self.assertIn("times the speed of a device copy", self.tune(space, env=slow_copy)["warnings"][0])
        (warning,) = self.tune(space, "--l2", "warm", env=slow_copy)["warnings"]
        self.assert_has(warning, "of a copy is over 100%", "finds its data in the L2 cache")


class Sanitizer(Scripted):
    """The script reports a race in any process that has launched the fastest variant."""

    SCRIPT = """
        #!/bin/sh
        tool=$2 log=$4
        shift $(($# - 2))
        STANDIN_LOG=$log.launches "$@"
        if [ "$tool" = racecheck ] && grep -q '^[0-9]* 10 ' "$log.launches"; then
            printf '========= Error: Race reported between Write access at k+0x10\\n=========     and Read access at k+0x20\\n' >> "$log"
        fi
        echo '========= ERROR SUMMARY: see above' >> "$log"
        """

    def install(self, script):
        self.write("bin/compute-sanitizer", script).chmod(0o755)
        self.environment["PATH"] = f"{self.folder}/bin:{self.environment['PATH']}"

    def test_a_leader_with_a_race_is_wrong(self):
        self.install(self.SCRIPT)
        space = self.scripted("{US: [30, 20, 10]}", time="US")
        self.assertEqual(self.tune(space)["best"]["parameters"], {"US": 10})
        run = self.tune(space, "--sanitize")
        self.assertEqual(
            (outcomes("US", run), run["best"]["parameters"]), ({30: "ok", 20: "ok", 10: "wrong"}, {"US": 20})
        )
        self.assertIn(
            "racecheck: Error: Race reported between Write access at k+0x10 and Read", by("US", run)[10]["reason"]
        )
        self.assertEqual(run["checked_on"][-3:], ["memcheck", "racecheck", "initcheck"])

    def test_it_explains_a_variant_that_was_wrong_already(self):
        self.install(self.SCRIPT)
        run = self.tune(self.scripted("{US: [30, 10]}", f"(US == 10) * {self.GIVES_NAN}", "US"), "--sanitize")
        self.assert_has(by("US", run)[10]["reason"], "racecheck", "y[999] is nan")

    def test_one_that_cannot_run_is_no_pass(self):
        self.install("#!/bin/sh\necho '========= Error: Device not supported' > $4\nexit 255\n")
        run = self.tune(self.space_of(self.GOOD), "--sanitize")
        self.assertEqual(
            run["warnings"], ["--sanitize could not run memcheck, racecheck, initcheck: Device not supported"]
        )
        self.assertNotIn("memcheck", run["checked_on"])

    def test_a_missing_one_is_named(self):
        if shutil.which("compute-sanitizer", path=f"{self.environment['PATH']}:/usr/local/cuda/bin"):
            self.skipTest("compute-sanitizer is installed")
        self.assertIn("compute-sanitizer is not installed", self.gputune(self.space_of(self.GOOD), "--sanitize").stdout)


class Keys(Scripted):
    def test_slips_are_refused(self):
        slips = {
            (", align: 3", ""): "a power of two from 4 to 256",
            (", align: 2", ""): "a power of two from 4 to 256",
            (", std: 2", ""): "need `fill: normal`",
            (", fill: normal, std: 0", ""): "std must be above zero",
            (", fill: normal, min: 5, max: 6", ""): "with this mean and std",
            (", compare: sum", ""): "`compare` is for outputs",
            ("", ", compare: unorderd"): "did you mean unordered",
            ("", ", compare: sum, ulps: 1"): "only rtol and atol",
            ("", ", ulps: -1"): "-1",
            ("", ", element: [{name: a, type: int}]"): "give type, min and max to its fields",
        }
        for (x, y), says in slips.items():
            self.refused("check", self.space_of(self.GOOD, x=x, y=y), says=says)

    def test_a_struct_is_compared_field_by_field(self):
        element = (
            "count: n / 2, role: out, element: [{name: even, type: float32, rtol: 0.01}, {name: odd, type: float32}]"
        )
        text = self.read(self.space_of(self.GOOD, self.SLIGHTLY_OFF)).replace(
            "type: float32, count: n, role: out", element
        )
        reason = by("HOW", self.tune(self.write("k.yaml", text)))[self.SLIGHTLY_OFF]["reason"]
        self.assert_has(reason, "y[0].odd is", "500 of 1000 values differ")


class OlderResults(StandInCase):
    def test_they_are_marked_wherever_they_are_shown(self):
        shutil.copy(DATA / "stores/format2.db", self.folder / "gputune.db")
        runs = [run for run in self.json("show")["runs"] if not run["foreign"]]
        self.assertEqual({(run["weak_check"], len(run["checked_on"])) for run in runs}, {(True, 0)})
        self.assertEqual({variant["error"] for run in runs for variant in run["variants"]}, {None})
        self.assertIn("weaker check", self.gputune("show").stdout)
