"""Each file in tests/data/checks gives the result stated at its top."""

import shutil

from support import DATA, GpuCase, by, needs, outcomes

CHECKS = DATA / "checks"


def passing(run, *names):
    """The values of these parameters in the variants that are ok. All the others must be wrong."""
    assert {variant["outcome"] for variant in run["variants"]} <= {"ok", "wrong"}, run["variants"]
    ok = [variant["parameters"] for variant in run["variants"] if variant["outcome"] == "ok"]
    return {tuple(parameters[name] for name in names) if names[1:] else parameters[names[0]] for parameters in ok}


class Checks(GpuCase):
    def runs(self, name, count):
        runs = self.json("tune", CHECKS / f"{name}.yaml")["runs"]
        self.assertEqual(len(runs), count)
        return runs

    def run_of(self, name):
        return self.runs(name, 1)[0]

    def edited(self, name, old, new):
        shutil.copytree(CHECKS, self.folder, dirs_exist_ok=True)
        text = self.read(f"{name}.yaml")
        self.assertIn(old, text)
        return self.write(f"{name}.yaml", text.replace(old, new))

    def test_alignment(self):
        run = self.run_of("alignment")
        self.assertEqual(outcomes("V", run), {0: "ok", 1: "crashed"})
        self.assertIn("with x aligned to only 4 bytes", by("V", run)[1]["reason"])
        self.assertIn("#define ALIGNMENT_ALIGN_x 4\n", self.gputune("export", CHECKS / "alignment.yaml").stdout)

    def test_alignment_is_not_assumed(self):
        space = self.edited("alignment", ", align: 4", "")
        self.assert_all_ok(self.tune(space), 2)
        self.tune(space, "--set", "V=1")
        self.assertIn("#define ALIGNMENT_ALIGN_x 16\n", self.gputune("export", space).stdout)

    def test_append(self):
        self.assert_all_ok(self.run_of("append"), 3)
        run = self.tune(self.edited("append", ", compare: unordered", ""), status=1)
        self.assert_has("\n".join(run["warnings"]), "the baseline differs from itself", "`compare: unordered`")

    def test_attention(self):
        self.assertEqual(passing(self.run_of("attention"), "BUG"), {"none"})

    def test_bad_baseline(self):
        warnings = "\n".join(self.run_of("bad_baseline")["warnings"])
        self.assert_has(warnings, "agree with each other and not with the baseline", "reference` would settle it")

    def test_early_exit(self):
        self.assertEqual(passing(self.run_of("early_exit"), "V"), {0})

    def test_early_exit_on_data_that_cannot_vary(self):
        run = self.tune(self.edited("early_exit", "float32, count: n}", "float32, count: n, fill: 0.5}"))
        self.assert_has("\n".join(run["warnings"]), "times the speed of a device copy")

    def test_fp8_weights(self):
        for run in self.runs("fp8_weights", 2):
            self.assertEqual((passing(run, "HALF"), run["checked_on"][:2]), ({0}, ["timing", "signed"]))

    def test_gemm_order(self):
        for run in self.runs("gemm_order", 4):
            self.assert_all_ok(run, 2)
            self.assertTrue(0 < by("TC", run)[1]["error"] <= 1)

    def test_gemm_tail(self):
        for run in self.runs("gemm_tail", 2):
            self.assertEqual(passing(run, "BUG"), {"none"})

    @needs("compute-sanitizer")
    def test_no_barrier(self):
        run = self.tune(CHECKS / "no_barrier.yaml", "--sanitize")
        if any("could not run" in warning for warning in run["warnings"]):
            self.skipTest("compute-sanitizer does not work on this machine")
        self.assertEqual(passing(run, "SYNC"), {1})
        self.assertIn("race", by("SYNC", run)[0]["reason"])
        self.assertEqual(run["checked_on"][-3:], ["memcheck", "racecheck", "initcheck"])

    def test_no_clear(self):
        self.assertEqual(passing(self.run_of("no_clear"), "CLEAR"), {1})

    def test_quantise(self):
        self.assertEqual(passing(self.run_of("quantise"), "RECIP", "BROKEN"), {(0, 0), (1, 0)})

    def test_sum_index(self):
        self.assertEqual(passing(self.run_of("sum_index"), "UNROLL", "BLOCK"), {(1, 256), (1, 512)})

    def test_sum_tail(self):
        self.assertEqual(passing(self.run_of("sum_tail"), "UNROLL"), {1})

    def test_window_max(self):
        self.assertEqual(passing(self.run_of("window_max"), "GUARD"), {1})

    def test_work_queue(self):
        run = self.run_of("work_queue")
        self.assert_all_ok(run, 3)
        self.assertLess(run["fraction_of_limit"], 1)
        self.assert_has("\n".join(run["warnings"]), "next_tile", "resets it before each launch")


@needs("nvcc")
class CapturedPrograms(GpuCase):
    def capture(self, program, kernel):
        source = DATA / f"programs/{program}.cu"
        self.nvcc("-O2", source, "-o", "program")
        self.gputune("capture", "--kernel", kernel, "--source", source, "-o", "case", "--", "./program")
        return self.folder / f"case/{kernel}.yaml"

    def test_a_small_step_on_a_large_state(self):
        run = self.tune(self.capture("small_step", "step"), "--set", "STAGES=8,7,4,2")
        self.assertEqual(passing(run, "STAGES"), {8})
        self.assertIn("STAGES changes the answer", "\n".join(run["warnings"]))
