"""`optimize` without --build, `run` and `automatic`, against the stand-in, for which shorter code is faster."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import unittest

from support import BUILD, CUDA_INCLUDE, DATA, GPUTUNE, StandInCase, by, needs

FEW = ["--set", "AUTO_THREADS=0", "--set", "AUTO_ITEMS=0", "--set", "AUTO_ADJACENT=0", "--set", "AUTO_BOUNDS=0"]
FEW += ["--set", "AUTO_REGISTERS=0", "--set", "AUTO_SHARED_SPILLS=0", "--set", "AUTO_PTXAS=off"]


@needs("cc", "nvcc")
class RewrittenPrograms(StandInCase):
    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")
        self.build_kernel()
        self.build_program("app")

    def build_kernel(self, *options, offset=1, code="[sm_90,compute_90]"):
        source = DATA / "programs/divides.cu"
        target = f"-gencode=arch=compute_90,code={code}"
        self.execute("nvcc", "-fatbin", target, f"-DOFFSET={offset}LL*3", *options, source, "-o", "k.fatbin")

    def build_program(self, name, *options):
        source = DATA / "dividing_program.c"
        self.execute("cc", f"-I{CUDA_INCLUDE}", *options, source, BUILD / "fake/libcuda.so.1", "-ldl", "-o", name)

    def optimize(self, *options, ways=(), **settings):
        return self.json("optimize", *FEW, *options, "--", "./app", "k.fatbin", *ways, **settings)

    def counts(self, *ways, program="./app", options=(), **settings):
        """Runs it both ways, and gives the launches that were swapped and passed over."""
        command = [program, "k.fatbin", *ways]
        self.done = self.gputune("run", "--json", "-o", "counts.json", *options, "--", *command, **settings)
        self.assertEqual(self.done.stdout, self.execute(*command, **settings).stdout)
        counts = json.loads(self.read("counts.json"))
        return counts["swapped"], counts["passed_over"]

    def test_a_gain_is_stored_and_used_only_where_it_holds(self):
        report = self.optimize()
        (kernel,) = report["kernels"]
        self.assertEqual((kernel["name"], kernel["share"], kernel["reason"]), ("divides", 1, ""))
        self.assertIn("2 constant integers", kernel["changes"])
        self.assertIn("argument 4 = 7", " ".join(kernel["advice"]))
        self.assertLess(report["gpu_time_us"]["after"], report["gpu_time_us"]["before"])
        self.assertEqual((report["output_matches"], report["swapped"], report["passed_over"]), (True, 8, 0))

        self.assertEqual(self.counts(), (8, 0))
        self.assertEqual(self.counts("size", "divisor", "block", "usual"), (9, 3))
        self.build_program("finding", "-DFINDS_LAUNCH")
        self.assertEqual(self.counts("divisor", program="./finding"), (8, 1))
        self.gputune("run", "-o", "counts.json", "--", "sh", "-c", "./app k.fatbin; ./app k.fatbin size")
        self.assertEqual(json.loads(self.read("counts.json")), {"swapped": 16, "passed_over": 1})

        self.assertEqual(self.counts(env={"STANDIN_NAME": "Another GPU"}), (0, 8))
        self.assertEqual(self.counts(env={"STANDIN_CUDA_VERSION": "13010"}), (0, 8))
        self.build_kernel(offset=5)
        self.assertEqual(self.counts(), (0, 8))

    def test_an_argument_that_changes_stays_a_variable(self):
        self.environment["SHRINKS"] = "1"
        (kernel,) = self.optimize()["kernels"]
        self.assertIn("1 constant integer", kernel["changes"])
        self.assertEqual(self.counts("divisor"), (8, 1))

    def test_the_report_says_what_to_change_and_what_to_run(self):
        done = self.gputune("optimize", *FEW, "--db", "my store.db", "--", "./app", "k.fatbin")
        self.assert_has(done.stdout, "Rewritten with", "argument 4 = 7", "8 copies to the host")
        self.assertIn("gputune run --db 'my store.db' -- ./app k.fatbin", done.stdout)
        self.assertNotIn("169", done.stdout + done.stderr)  # the program's own output

    def test_no_gain_is_said_plainly_and_clears_the_store(self):
        self.optimize()
        report = self.optimize("--budget", "10m", env={"STANDIN_SAME_TIME": "1"})
        self.assertRegex(report["kernels"][0]["reason"], r"^no rewrite is faster.* of \d+ tried$")
        self.assertEqual((report["speedup"], report["kernels"][0]["changes"]), (1, []))
        self.assertEqual(self.counts(), (0, 0))
        self.assertIn("has no rewrites", self.done.stderr)

    def test_rounding_changes_only_with_the_flag(self):
        self.build_kernel(offset="1.5f*1")  # so it divides floats
        change = "approximate division and square roots"
        self.assertNotIn(change, self.optimize()["kernels"][0]["changes"])
        self.assertIn(change, self.optimize("--allow-rounding")["kernels"][0]["changes"])

    def test_a_search_that_the_budget_ends_says_so(self):
        report = self.optimize("--budget", "1ms", env={"STANDIN_SAME_TIME": "1"})
        self.assertIn("a larger --budget would try more", report["kernels"][0]["reason"])

    def test_a_rewrite_that_is_wrong_only_in_a_later_launch_is_not_kept(self):
        self.execute("nvcc", "-cubin", "-arch=sm_90", "-DOFFSET=3LL", DATA / "programs/divides.cu", "-o", "k.cubin")
        wrong = {
            "SHRINKS": "1",
            "STANDIN_SHORT_CODE_IS_WRONG": "993",
            "STANDIN_LONG_CODE": str((self.folder / "k.cubin").stat().st_size - 200),
        }
        self.optimize(ways=["usual"])  # another command, whose rewrite of the same kernel must go too
        (kernel,) = self.optimize(env=wrong)["kernels"]
        self.assert_has(kernel["reason"], "in the whole program it changes the answer", "copy 6")
        self.assertEqual(self.counts(), (0, 0))

    def test_kernels_that_cannot_be_rewritten_are_named_with_the_reason(self):
        self.build_kernel(code="sm_90")
        self.assert_has(self.optimize()["kernels"][0]["reason"], "no PTX", "-gencode arch=compute_90,code=compute_90")
        self.build_kernel("-DALLOCATES")
        self.assertEqual(self.optimize()["kernels"][0]["reason"], "it uses the device heap")

    def test_mistakes_show_before_the_program_runs(self):
        command = ["--", "touch", "ran"]
        self.refused("optimize", "--set", "AUTO_UNROL=2", *command, says="did you mean AUTO_UNROLL")
        self.refused("optimize", "--set", "AUTO_THREADS=2048", *command, says="from 0 to 1024")
        self.refused("optimize", "-o", "a.patch", *command, says="--output needs --build")
        self.refused("run", "-o", "missing/counts.json", *command, says="missing/counts.json")
        self.assertFalse((self.folder / "ran").exists())
        self.refused("optimize", *command, says="ran no kernel", status=1)

    def test_stored_code_is_not_imported_and_is_not_run_if_damaged(self):
        self.optimize("--db", "theirs.db")
        self.gputune("import", "theirs.db")
        self.assertEqual(self.counts(), (0, 0))
        self.assertEqual(self.counts(options=["--db", "theirs.db"]), (8, 0))
        edits = {
            "replace(details, '7f454c46', '7f454c47')": "is damaged",
            "json_set(details, '$.method', 0)": "no rewrites",
        }
        for edit, message in edits.items():
            with sqlite3.connect(self.folder / "theirs.db") as store:
                store.execute(f"UPDATE snapshots SET details = {edit}")
            store.close()
            self.assertEqual(self.counts(options=["--db", "theirs.db"]), (0, 0))
            self.assertIn(message, self.done.stderr)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_another_users_store_must_be_named(self):
        self.optimize()
        os.chown(self.folder / "gputune.db", 12345, 12345)
        self.assertEqual(self.counts(), (0, 0))
        self.assert_has(self.done.stderr, "belongs to another user", "--db")
        self.assertEqual(self.counts(env={"GPUTUNE_DB": "gputune.db"}), (0, 0))
        self.assertEqual(self.counts(options=["--db", "gputune.db"]), (8, 0))

    def test_run_passes_everything_through(self):
        self.optimize()
        script = 'cat; printf "[%s]" "$@"; echo errors >&2; exit 7'
        for options in ([], ["-o", "counts.json"]):
            done = self.gputune("run", *options, "--", "sh", "-c", script, "sh", "a b", "--db", input="in", status=7)
            self.assertEqual((done.stdout, done.stderr), ("in[a b][--db]", "errors\n"))
            self.gputune("run", *options, "--", "sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
            self.refused("run", *options, "--", "./absent", says="cannot run ./absent")
            waits = 'trap "exit 5" USR1; echo ready; while :; do sleep 0.05; done'
            command = [GPUTUNE, "run", *options, "--", "sh", "-c", waits]
            with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                process.send_signal(signal.SIGUSR1)
                self.assertEqual(process.wait(60), 5)

    def test_the_library_does_not_change_what_dlsym_finds(self):
        self.optimize()
        script = "import ctypes; print(hasattr(ctypes.CDLL(None), 'cuLaunchKernel'), ctypes.CDLL(None).abs(-3))"
        self.assertEqual(self.gputune("run", "--", sys.executable, "-c", script).stdout, "False 3\n")
        # RTLD_NEXT must count from its caller. From gputune's library, it would skip this one.
        self.write(
            "first.c", '#include <dlfcn.h>\nint mark(void) { return 1 + ((int (*)(void))dlsym(RTLD_NEXT, "mark"))(); }'
        )
        self.write("second.c", "int mark(void) { return 10; }")
        self.write("main.c", "int mark(void);\nint main(void) { return mark(); }")
        for name in ("first", "second"):
            self.execute("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", f"{name}.c", "-ldl", "-o", f"{name}.so")
        self.execute("cc", "main.c", "-Wl,--no-as-needed", "./first.so", "./second.so", "-o", "marks")
        self.gputune("run", "--", "./marks", status=11)

    def test_a_programs_own_function_of_a_drivers_name_is_still_called(self):
        self.optimize()
        self.write("shim.c", "int cuModuleUnload(void *module) { return 12; }")
        self.write("main.c", "int cuModuleUnload(void *);\nint main(void) { return cuModuleUnload(0); }")
        self.execute("cc", "-shared", "-fPIC", "shim.c", "-o", "shim.so")
        self.execute("cc", "main.c", "./shim.so", "-o", "shimmed")
        self.gputune("run", "--", "./shimmed", status=12)


SPACE = """
    kernel: divides
    automatic: true
    problem: {n: 1024}
    defines: {OFFSET: "3"}
    launch: {block: BLOCK, grid: "cdiv(n, BLOCK)"}
    arguments:
      - {name: out, type: int32, count: n, role: out}
      - {name: in, type: int32, count: n}
      - {name: n, type: int32, value: n}
      - {name: divisor, type: int32, value: 7}
    """


class Automatic(StandInCase):
    def automatic(self, parameters="BLOCK: [64, 128]", source=None):
        return self.space(
            SPACE + f"parameters: {{{parameters}}}\n", source or (DATA / "programs/divides.cu").read_text()
        )

    def test_the_rewrites_are_searched_beside_the_spaces_own_parameters(self):
        run = self.tune(self.automatic(), *FEW)
        self.assertEqual((run["strategy"], set(by("BLOCK", run))), ("climb", {64, 128}))
        self.assertTrue(run["best"]["parameters"]["AUTO_INTEGERS"])
        self.assertFalse(run["baseline"]["parameters"]["AUTO_INTEGERS"])
        self.assertLess(len(run["variants"]), 60)
        self.assertEqual({variant["outcome"] for variant in run["variants"]}, {"ok"})
        self.assertIn("AUTO_INTEGERS=true", self.gputune("show", "k.yaml").stdout)
        for form in ("header", "flags", "source"):
            self.assert_has(self.gputune("export", "k.yaml", "--format", form).stderr, "--embed", "argument 4 = 7")

    @needs("cc")
    def test_other_sizes_get_a_variant_that_is_not_rewritten(self):
        self.gputune(self.automatic(), *FEW, "--header", "k.h", "--embed")
        self.write(
            "main.c",
            """#include <stdio.h>
            #include "k.h"
            int main(void) {
                for (int n = 1024; n <= 2048; n *= 2)
                    printf("%d ", (int)k_config_for("", 90, n)->param_AUTO_INTEGERS);
            }""",
        )
        self.execute("cc", f"-I{CUDA_INCLUDE}", "main.c", "-o", "app")
        self.assertEqual(self.execute("./app").stdout.split(), ["1", "0"])
        self.refused("export", "k.yaml", "--max-entries", 1, says="rewritten for one shape")

    def test_a_rewrite_that_does_not_suit_the_kernel_is_skipped_with_the_reason(self):
        source = 'extern "C" __global__ void divides(int *out, int *in, int n, int d) { __syncthreads(); *out = *in; }'
        run = self.tune(
            self.automatic("BLOCK: [64]", source), *FEW, "--set", "AUTO_ITEMS=0,2", "--set", "AUTO_ADJACENT=0,3"
        )
        reasons = {variant["reason"] for variant in run["variants"] if variant["outcome"] == "skipped"}
        self.assertEqual(
            reasons, {"its threads cannot be regrouped, as it has a barrier", "its block's width is no multiple of 3"}
        )

    def test_bad_values_are_refused(self):
        self.refused(
            "check", self.automatic("BLOCK: [64], AUTO_PTXAS: [fast]"), says=["k.yaml:", "one of off, few_registers"]
        )
        self.write("k.yaml", self.read("k.yaml").replace("automatic: true", "automatic: 3"))
        self.refused("check", "k.yaml", says="automatic is true or false")

    @needs("cc")
    def test_the_header_carries_the_conditions(self):
        forced = "AUTO_INTEGERS: [true], AUTO_ALIGNED: [true], AUTO_READ_ONLY: [true], AUTO_ITEMS: [2]"
        self.gputune(self.automatic(f"BLOCK: [64], {forced}"), "--max-evals", 1, "--header", "k.h", "--embed")
        self.write("main.c", (DATA / "programs/rewritten_header.c").read_text())
        self.execute("cc", "-Wall", "-Werror", f"-I{CUDA_INCLUDE}", "main.c", BUILD / "fake/libcuda.so.1", "-o", "app")
        self.assertEqual(self.execute("./app").stdout.split(), ["1", "0", "16", "0", "1", "1", "1", "1", "10"])
