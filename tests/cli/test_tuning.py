"""The tuning loop, through the real worker, against the stand-in driver."""

import os
import pty
import subprocess

from support import CASES, GPUTUNE, StandInCase, by, npy, outcomes


class Faults(StandInCase):
    def test_each_fault_costs_one_variant(self):
        expected = {
            self.GOOD: ("ok", ""),
            self.HALF_WRITTEN: ("wrong", "y[500] was not written"),
            self.NULL_STORE: ("crashed", "CUDA_ERROR_ILLEGAL_ADDRESS"),
            self.HANGS: ("timed_out", "still running after 1.00 s"),
            self.OVERRUNS: ("wrong", "wrote y[1000], out of bounds"),
            self.GIVES_NAN: ("wrong", "y[999] is nan"),
            self.SPOILS_INPUT: ("wrong", "changed the input x[7]"),
            self.REFUSED: ("launch_failed", "OUT_OF_RESOURCES"),
            self.RARELY_WRONG: ("wrong", "in the final round"),
            self.KILLS_PROCESS: ("crashed", "signal 9"),
            self.UNDERRUNS: ("wrong", "wrote y[-3]"),
            self.SLIGHTLY_OFF: ("wrong", "1000 of 1000 values differ"),
            self.WRITES_NOTHING: ("wrong", "y[0] was not written"),
            self.RARELY_CRASHES: ("crashed", "in the final round"),
        }
        space = self.scripted("{HOW: range(14)}", behaviour="HOW", time="5 if HOW else 10")
        run = self.tune(space, "--timeout", "1s", "--strategy", "exhaustive")
        for how, variant in by("HOW", run).items():
            self.assertEqual(variant["outcome"], expected[how][0], variant)
            self.assertIn(expected[how][1], variant["reason"])
            self.assertEqual(variant["time_us"] is None, how != self.GOOD)
        self.assertEqual((len(run["variants"]), run["best"]["parameters"]), (14, {"HOW": 0}))
        again = self.tune(space, "--timeout", "1s")
        # SIGKILL may have come from outside, so that variant alone is tried again.
        self.assertEqual((again["measured"], outcomes("HOW", again)), (1, outcomes("HOW", run)))
        self.assertEqual(self.tune(space, "--timeout", "1.1s")["measured"], 2)

    def test_a_failure_at_another_size_names_it(self):
        more = "verify: {also_at: [{n: 77}, {n: 33}]}\nconstraints: [HOW != 1 or n > 100]"
        space = self.scripted("{HOW: [0, 4, 2, 3, 1]}", behaviour="HOW if n == 77 else 0", more=more)
        variants = by("HOW", self.tune(space, "--timeout", "1s"))
        for how in (self.OVERRUNS, self.NULL_STORE, self.HANGS):
            self.assertIn("at n=77: ", variants[how]["reason"])
        self.assertEqual(variants[1]["outcome"], "ok")

    def test_tolerances_and_allowed_mismatches(self):
        space = self.scripted("{HOW: [0, 11, 5]}", behaviour="HOW", more="verify: {rtol: 2e-3}")
        self.assertEqual(outcomes("HOW", self.tune(space)), {0: "ok", 11: "ok", 5: "wrong"})
        space = self.scripted("{HOW: [0, 11, 5]}", behaviour="HOW", more="verify: {max_mismatches: 1}")
        self.assertEqual(outcomes("HOW", self.tune(space)), {0: "ok", 11: "wrong", 5: "ok"})

    def test_what_the_reference_leaves_unwritten_must_stay_so(self):
        run = self.tune(self.scripted("{HOW: [1, 0]}", behaviour="HOW"))
        self.assertIn("the reference leaves it unwritten", by("HOW", run)[0]["reason"])

    def test_when_all_fail_no_header_is_touched(self):
        self.write("old.h", "old")
        done = self.gputune(self.scripted("{SALT: [-1, -2, -3]}"), "--header", "old.h", status=1)
        self.assertEqual(done.stdout.count("this variant does not compile"), 1)
        self.assertIn("3 compile_failed", done.stdout)
        self.refused("export", "k.yaml", "-o", "old.h", status=1, says="no variant of k.yaml passed")
        self.assertEqual(self.read("old.h"), "old")

    def test_a_failing_baseline_gives_way_with_a_warning(self):
        run = self.tune(self.scripted("{HOW: [2, 12, 4, 0, 1]}", behaviour="HOW"))
        self.assertEqual(outcomes("HOW", run), {2: "crashed", 12: "wrong", 4: "wrong", 0: "ok", 1: "wrong"})
        self.assertEqual((run["speedup"], run["reference"]), (None, "the variant HOW=0"))
        self.assertIn("the baseline failed", run["warnings"][0])

    def test_narrowing_keeps_the_files_baseline_as_the_reference(self):
        space = self.scripted("{HOW: [0, 11]}", behaviour="HOW")
        self.assertEqual(outcomes("HOW", self.tune(space, "--set", "HOW=11", status=1)), {11: "wrong"})

    def test_a_failing_reference_is_an_error_in_the_file(self):
        more = """
            verify:
              reference:
                {kernel: scripted, block: 1, grid: 1, arguments: [y, x, n, {name: b, type: int, value: 2}, microseconds]}
            """
        self.refused(self.scripted("{SALT: [0]}", more=more), says="the reference failed (crashed)")

    def test_in_place_data_is_restored(self):
        self.assert_all_ok(self.tune(CASES / "in_place.yaml", "--set", "n=5000"), 3)

    def test_a_mismatch_is_refused_before_any_launch(self):
        space = self.scripted("{SALT: [0, 1]}")
        self.write(space, self.read(space).replace("microseconds, type: float32", "microseconds, type: int32"))
        says = "k.yaml:11:5: argument 5, microseconds, is an integer or a pointer here and a float in the kernel"
        self.refused(space, says=says, env={"STANDIN_LOG": "launches"})
        self.assertFalse((self.folder / "launches").exists())

    def test_a_short_symbol_ends_in_zeros_and_a_long_one_is_refused(self):
        self.write("x.npy", npy("f", range(8)))
        self.write("want.npy", npy("f", [0, 3, 0, 0, 8, 15, 0, 0]))
        text = """
            kernel: scaled
            launch: {block: 8, grid: 1}
            arguments: [{name: y, role: out, expect: want.npy}, {name: x, file: x.npy}, {name: n, type: int, value: 8}]
            symbols: [{name: factors, type: float, value: %s}]
            """
        source = (
            "__constant__ float factors[4];\n__global__ void scaled(float *y, float *x, int n) { *y = factors[n]; }"
        )
        self.assert_all_ok(self.tune(self.space(text % [2, 3], source)), 1)
        self.refused(self.space(text % [1, 2, 3, 4, 5]), says="factors is 16 bytes in the source, and its data is 20")


class Timing(StandInCase):
    def launches(self):
        return [" ".join(line.split()[:2]) for line in self.read("launches").splitlines()]

    def test_identical_variants_tie_and_run_once(self):
        self.use_empty_cache()
        run = self.tune(self.scripted("{UNUSED: range(200)}"))
        self.assertEqual((run["compiled"], run["measured"], run["speedup"], len(run["ties"])), (1, 1, 1, 199))
        self.assertEqual(run["warnings"], ["nothing reads UNUSED: it changes neither the code nor the launch"])

    def test_the_baseline_wins_a_gain_below_the_floor(self):
        run = self.tune(self.scripted("{US: [1000, 997, 1100]}", time="US"))
        self.assertEqual((run["best"]["parameters"], run["speedup"]), ({"US": 1000}, 1))
        self.assertEqual([tie["parameters"] for tie in run["ties"]], [{"US": 997}])

    def test_the_best_wins_though_timed_on_a_cold_gpu(self):
        space = self.scripted("{US: '[200, 100] + list(range(110, 140))'}", time="US")
        run = self.tune(space, "--strategy", "exhaustive", env={"STANDIN_COLD_LAUNCHES": "36"})
        self.assertEqual(run["best"]["parameters"], {"US": 100})
        self.assertAlmostEqual(run["speedup"], 202 / 102, delta=0.01)

    def test_a_very_slow_variant_is_launched_once(self):
        self.tune(self.scripted("{US: [1000, 2e6]}", time="US"), env={"STANDIN_LOG": "launches"})
        self.assertEqual(self.launches().count("0 2e+06"), 1)

    def test_a_disturbed_gpu_is_flagged_and_retimed_next_time(self):
        space = self.scripted("{US: [10, 20]}", time="US")
        run = self.tune(space, env={"STANDIN_THROTTLE": "0x40", "STANDIN_PROCESSES": "3", "STANDIN_GATE_GIVES_UP": "1"})
        self.assert_has(" ".join(run["warnings"]), "throttled by its temperature", "shared with 2 other processes")
        self.assertEqual(self.tune(space)["warnings"], [])

    def test_nvml_follows_cuda_visible_devices(self):
        machine = {"STANDIN_DEVICES": "2", "STANDIN_BUSY_GPU": "1", "STANDIN_THROTTLE": "4"}
        space = self.scripted("{SALT: [0]}")
        self.assertEqual(self.tune(space, env=machine)["warnings"], [])
        (warning,) = self.tune(space, "--fresh", env={**machine, "CUDA_VISIBLE_DEVICES": "1"})["warnings"]
        self.assertIn("power cap", warning)

    def test_limits_on_the_search(self):
        space = self.scripted("{US: 'range(10, 5000)'}", time="US")
        self.assertEqual(len(self.tune(space, "--max-evals", 7)["variants"]), 7)
        run = self.tune(space, "--budget", "1ms", "--fresh")
        self.assertLess(len(run["variants"]), 4990)
        self.assertEqual(run["best"]["parameters"], {"US": 10})


class Reruns(StandInCase):
    def test_only_what_is_missing_or_affected_is_measured(self):
        self.use_empty_cache()
        self.write("k.cu", '#include "more.h"\n' + (CASES.parent / "scripted.cu").read_text())
        self.write("more.h", "// first\n")

        def work(parameters="{SALT: [0, 1], US: [10, 20]}", *arguments, more=""):
            run = self.tune(self.scripted(parameters, time="US", more=more), *arguments)
            return run["compiled"], run["measured"]

        self.assertEqual(work(), (2, 4))
        self.assertEqual(work(), (0, 0))
        self.assertEqual(work("{SALT: [0, 1], US: [10, 20, 30]}"), (0, 2))
        for change in (["--fresh"], ["--set", "n=500"], ["--l2", "warm"], ["--seed", "2"]):
            self.assertEqual(work("{SALT: [0, 1], US: [10, 20]}", *change), (0, 4))
        self.assertEqual(work(more="options: [{flag: --fmad=false, when: SALT == 1}]"), (1, 2))
        self.write("more.h", "// second\n")
        self.assertEqual(work(), (2, 4))
        self.environment["STANDIN_NAME"] = "Another GPU"
        self.assertEqual(work(), (0, 4))

    def test_a_rerun_launches_nothing_and_says_the_same(self):
        space = self.scripted("{US: [30, 10, 20]}", time="US")
        first, second = self.tune(space), self.tune(space, env={"STANDIN_LOG": "launches"})
        self.assertEqual([first[key] for key in ("best", "speedup")], [second[key] for key in ("best", "speedup")])
        self.assertFalse((self.folder / "launches").exists())

    def test_several_sizes_share_cubins(self):
        self.use_empty_cache()
        runs = self.json("tune", self.scripted("{SALT: [0, 1]}"), "--set", "n=1e2,1e3,2KiB")["runs"]
        self.assertEqual([(run["problem"]["n"], run["compiled"]) for run in runs], [(100, 2), (1000, 0), (2048, 0)])


class Output(StandInCase):
    def test_the_summary(self):
        text = self.gputune("repack", "--set", "bytes=64KiB", "--max-evals", 4).stdout
        self.assert_has(text, "GB/s", "of copy", "regs", "occup.", "over the baseline", "timer's floor")
        self.assertTrue(text.endswith("gputune export repack -o repack_tuned.h\n"))
        self.assertNotIn("\x1b", text)
        self.assert_has(self.gputune("show").stdout, "repack", "Stand-in GPU", "bytes=65536")
        self.gputune("show", "repack", "--dump", "winner")
        self.assertIn(".entry _Z6repack", self.read("winner/repack.ptx"))
        self.assertEqual((self.folder / "winner/repack.cubin").read_bytes()[:4], b"\x7fELF")

    def on_a_terminal(self, **variables):
        ours, theirs = pty.openpty()
        environment = {**self.environment, "TERM": "xterm", "STANDIN_SLEEP_US": "10000", "NO_COLOR": "", **variables}
        command = [GPUTUNE, self.scripted("{US: 'range(10, 20)'}", time="US"), "--fresh"]
        with subprocess.Popen(command, cwd=self.folder, env=environment, stdout=theirs, stderr=theirs):
            os.close(theirs)
            text = b""
            try:
                while chunk := os.read(ours, 4096):
                    text += chunk
            except OSError:
                os.close(ours)
        return text.decode()

    def test_a_terminal_gets_a_bar_and_colour(self):
        self.assertRegex(self.on_a_terminal(), r"\r\[\x1b\[1;32m=*> *\x1b\[0m\] \d+/10 variants, ETA \d+ s, best 12")
        self.assertNotRegex(self.on_a_terminal(NO_COLOR="1"), r"\x1b\[[0-9;]*m")
