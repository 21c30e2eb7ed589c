"""`optimize --build` on C programs whose constants tell the stand-in how to behave, and how long to claim."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import textwrap
import time
from pathlib import Path

from support import BUILD, CUDA_INCLUDE, DATA, GPUTUNE, StandInCase, by, needs, outcomes

KERNEL = "__global__ void scripted_tile(float *y) { y[blockDim.x] = TILE; }\n"
LAUNCH = "cudaLaunchKernel(scripted_tile, COUNT / TILE, TILE, y, {behaviour}, 10 + 100.F * abs(TILE - 128) / TILE);"


def is_running(marker):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in path.read_bytes():
                return True
        except OSError:
            continue
    return False


@needs("cc", "make", "patch")
class Programs(StandInCase):
    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")
        self.compile = f"cc -I{CUDA_INCLUDE} -I{DATA} main.c {BUILD}/fake/libcuda.so.1 -o app"
        self.write("Makefile", f"app: main.c\n\t{self.compile}\n".encode())

    def program(self, body=None, top="#define TILE 32\n", behaviour="GOOD", end='printf("%g\\n", on_host(y));'):
        body = body or LAUNCH.format(behaviour=behaviour)
        text = f"""#include "scripted_program.h"\n{top}{KERNEL}int main(int count, char **words)
{{
    CUdeviceptr y = on_device();
    {body}
    {end}
}}
"""
        return self.write("main.c", text.encode())

    def optimize(self, *options, build="make", command=("./app",), **settings):
        self.done = self.gputune("optimize", "--json", "--build", build, "-j3", *options, "--", *command, **settings)
        return json.loads(self.done.stdout)

    def by_hand(
        self, parameters="{TILE: [32, 64, 128]}", program="", more="constants: {TILE: {file: main.c}}", *options
    ):
        program = "{build: make, run: ./app" + program + "}"
        self.write("p.yaml", f"program: {program}\nparameters: {parameters}\n{more}\n")
        return self.tune("p.yaml", "--strategy", "exhaustive", "-j3", *options)

    def changed_lines(self):
        return [line for line in self.read("gputune.patch").splitlines()[2:] if line[0] in "+-"]

    def findings(self, report):
        return {parameter["name"]: parameter["finding"] for parameter in report["parameters"]}

    def snapshot(self):
        return {
            str(path): (hashlib.sha1(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns)
            for path in self.folder.rglob("*")
            if path.is_file() and not path.name.startswith("gputune.")
        }


class Patches(Programs):
    def test_from_a_plain_define_to_a_patch_and_back_from_the_store(self):
        self.program()
        before = self.snapshot()
        report = self.optimize()
        self.assertEqual(self.snapshot(), before)
        self.assertEqual(self.changed_lines(), ["-#define TILE 32", "+#define TILE 128"])
        (kernel,) = report["kernels"]
        self.assertEqual((kernel["name"], kernel["share"], kernel["changes"]), ("scripted_tile", 1, ["TILE=128"]))
        self.assertAlmostEqual(report["gpu_time_us"]["before"], 312, delta=1)
        self.assertAlmostEqual(report["gpu_time_us"]["after"], 12, delta=1)
        self.assertEqual((report["patch"], report["output_matches"]), ("gputune.patch", True))
        self.assertGreater(report["wall_time_us"]["after"], 0)

        self.assertEqual(self.gputune("export", "gputune.yaml", "--format", "patch").stdout, self.read("gputune.patch"))
        self.refused("export", "gputune.yaml", says="use --format patch")
        self.assert_has(self.gputune("show", "app").stdout, "Winner    TILE=128", "1 copy to the host")
        self.gputune("report", "-o", "gputune.html")
        again = self.optimize()
        self.assertEqual((again["runs"][0]["measured"], again["kernels"][0]["changes"]), (0, ["TILE=128"]))

        self.execute("sh", "-c", "patch -p1 < gputune.patch")
        self.refused("export", "gputune.yaml", "--format", "patch", says="main.c has changed", status=1)
        self.assertEqual(self.optimize()["patch"], None)
        self.assertIn("gputune.patch is from an earlier run", self.done.stderr)

    def test_the_text_report(self):
        self.program()
        done = self.gputune("optimize", "--build", "make", "-o", "my patch.diff", "--", "./app")
        self.assert_has(done.stdout, "main.c:2", "becomes 128", "scripted_tile", "patch -p1 < 'my patch.diff'")
        self.assertTrue((self.folder / "my patch.yaml").exists())

    def test_line_ends_a_byte_order_mark_and_awkward_names_survive(self):
        name = 'it\'s a "header".h'
        original = b"\xef\xbb\xbfstatic const unsigned TILE =\t32u; // caf\xe9\r\n\r\nenum { UNUSED = 4 };"
        self.write(f"sub folder/{name}", original)
        self.program(top=f"#include <sub folder/{name}>\n", end='printf("%s %g\\n", words[1], on_host(y));')
        self.optimize(build=self.compile + " -I.", command=["./app", "a 'b' $(touch x)\n\"c\""])
        self.execute("sh", "-c", "patch -p1 < gputune.patch")
        self.assertEqual((self.folder / "sub folder" / name).read_bytes(), original.replace(b"32u", b"128u"))

    def test_a_makefile_that_does_not_know_of_headers(self):
        self.write("inner.h", "#define TILE 32\n")
        self.write("outer.h", '#include "inner.h"\n')
        self.program(top='#include "outer.h"\n')
        run = self.by_hand("{TILE: [32, 64, 128, 256, 512, 16, 8, 4]}", "", "constants: {TILE: {file: inner.h}}", "-j1")
        for variant in run["variants"]:
            tile = variant["parameters"]["TILE"]
            self.assertAlmostEqual(variant["time_us"] / (12 + 100 * abs(tile - 128) / tile), 1, delta=0.01)

    def test_a_header_that_comes_in_by_a_flag_or_a_link(self):
        self.write("real.h", "#define TILE 32\n")
        (self.folder / "linked.h").symlink_to("real.h")
        for top, flag in (("", " -include real.h"), ('#include "linked.h"\n', "")):
            self.program(top=top)
            self.write("Makefile", f"app: main.c\n\t{self.compile}{flag}\n".encode())
            run = self.by_hand("{TILE: 'range(32, 130, 16)'}", "", "constants: {TILE: {file: real.h}}", "-j1")
            self.assert_all_ok(run, 7)
            self.assertEqual(run["best"]["parameters"], {"TILE": 128})

    def test_a_literal_block_size_is_still_found_after_its_patch(self):
        top = "#define TILE 1\n#undef cudaLaunchKernel\n#define cudaLaunchKernel(k, g, b, y) launch(#k, g, b, y, 0, 9e3F / b)\n"
        self.program("cudaLaunchKernel(scripted_tile, (COUNT + 31) / 32, 32, y);", top)
        self.optimize()
        self.assertEqual(
            self.changed_lines()[1], "+    cudaLaunchKernel(scripted_tile, (COUNT + 1023) / 1024, 1024, y);"
        )
        self.execute("sh", "-c", "patch -p1 < gputune.patch")
        self.assertEqual(self.optimize()["parameters"][0]["before"], 1024)

    def test_the_store_gives_the_same_winner_of_a_tie(self):
        self.program(
            "cudaLaunchKernel(scripted_tile, 1, TILE, y, GOOD, 9e4F / TILE - 20 * B);", "#define TILE 32\n#define B 0\n"
        )
        run = self.by_hand("{TILE: [64], B: [1]}", "", "constants: {TILE: {file: main.c}, B: {file: main.c}}")
        self.assertEqual((run["best"]["parameters"], len(run["ties"])), ({"TILE": 64, "B": 0}, 1))
        self.assertEqual(self.json("show", "p.yaml")["runs"][0]["best"], run["best"])
        self.assertNotIn("+#define B", self.gputune("export", "p.yaml", "--format", "patch").stdout)

    def test_no_file_of_the_users_is_replaced(self):
        self.program()
        self.write("config.yaml", "mine: 1\n")
        before = self.snapshot()
        for name, says in (("Makefile", "a file of its own"), ("config.patch", "some other file")):
            self.refused("optimize", "--build", "make", "--force", "-o", name, "--", "./app", says=says)
        self.assertEqual(self.snapshot(), before)

    def test_only_the_branch_that_is_compiled_is_proposed(self):
        top = "#ifdef GIVEN\n#define TILE GIVEN\n#elif defined(WIDE)\n#define TILE 16\n#else\n#define TILE 32\n#endif\n"
        self.write("other/unused.c", "#define TILE 8\n" + KERNEL)
        self.program(top=top + "#define HOST_ONLY 8\n", end='printf("%d %g", HOST_ONLY, on_host(y));')
        self.assertEqual(self.findings(self.optimize()), {"TILE": "changed"})
        self.assertEqual(self.changed_lines(), ["-#define TILE 32", "+#define TILE 128"])

    def test_constants_of_different_kernels_share_builds(self):
        names = "ABCDE"
        top = "#define TILE 1\n" + "".join(
            f"#define {x} 32\n__global__ void scripted_{x}(float *y) {{ y[blockDim.x] = {x}; }}\n" for x in names
        )
        body = "".join(
            f"y = on_device(); cudaLaunchKernel(scripted_{x}, 1, {x}, y, GOOD, 10 + abs({x} - {best})); on_host(y);"
            for x, best in zip(names, (64, 128, 32, 256, 64))
        )
        self.program(body, top)
        (run,) = self.optimize()["runs"]
        self.assertEqual(run["best"]["parameters"], dict(zip(names, (64, 128, 32, 256, 64))))
        self.assertLess(len(run["variants"]), 11)  # one at a time, it takes 13 to know that none goes further

    def test_a_failed_build_of_several_moves_blames_only_one(self):
        top = "#define TILE 32\n#define B 32\n__global__ void scripted_b(float *y) { y[blockDim.x] = B; }\n"
        body = "cudaLaunchKernel(scripted_b, 1, B, y, B < 33 ? GOOD : SLIGHTLY_OFF, 9000.F / B); on_host(y);"
        self.program(body + "y = on_device();" + LAUNCH.format(behaviour="GOOD"), top)
        self.assertEqual(self.findings(self.optimize()), {"B": "changes the answer", "TILE": "changed"})

    def test_options_go_into_the_makefile_or_are_named(self):
        self.write("Makefile", f"app: main.c\n\t{self.compile} $$NVCC_APPEND_FLAGS\n".encode())
        self.program(top="#ifndef TILE\n#define TILE 32\n#endif\n")
        options = "options: [{flag: -DTILE=128, when: FAST}]"
        self.assertTrue(self.by_hand("{FAST: [false, true]}", "", options)["best"]["parameters"]["FAST"])
        self.assertIn("NVCC_APPEND_FLAGS='-DTILE=128'", self.gputune("export", "p.yaml", "--format", "patch").stderr)
        self.assertGreater(self.by_hand("{FAST: [false, true]}", ", options_in: Makefile", options)["speedup"], 20)
        patch = self.gputune("export", "p.yaml", "--format", "patch").stdout
        self.assertIn("\n+export NVCC_APPEND_FLAGS += -DTILE=128\n app:", patch)
        self.execute("patch", "-p1", input=patch)

    def test_an_edited_space_file_is_used_and_never_replaced_unasked(self):
        self.program()
        self.optimize("--max-evals", 1)
        edited = self.read("gputune.yaml").replace("[32, 64, 128, 256, 512, 1024]", "[32, 100]")
        self.write("gputune.yaml", edited)
        self.assertEqual(self.optimize()["kernels"][0]["changes"], ["TILE=100"])
        self.refused("optimize", "--build", "make -j2", "--", "./app", says=["is for other commands", "--force"])
        self.assertEqual(self.read("gputune.yaml"), edited)


class Checks(Programs):
    def test_each_kind_of_failure_is_one_row(self):
        marker = f"86400.{os.getpid()}"
        body = f"""
            #if TILE == 2
            #error too small
            #endif
            if (TILE == 3) system("setsid sleep {marker} & sleep {marker}");
            int behaviours[] = {{[4] = REFUSED, NULL_STORE, KILLS_PROCESS, HALF_WRITTEN, ROUNDS_OTHERWISE, [32] = GOOD}};
            if (TILE != 9) cudaLaunchKernel(scripted_tile, 1, TILE, y, behaviours[TILE], TILE);
            if (TILE == 10) on_host(y);
            if (TILE == 12) printf("extra\\n");
        """
        self.program(body, end='on_host(y); puts("PASS"); return -(TILE == 11);')
        run = self.by_hand("{TILE: 'range(2, 13)'}")
        wanted = "compile_failed timed_out launch_failed launch_failed crashed wrong ok launch_failed wrong wrong wrong"
        self.assertEqual(outcomes("TILE", run), {32: "ok", **dict(enumerate(wanted.split(), 2))})
        reasons = "\n".join(variant["reason"] for variant in run["variants"])
        self.assert_has(
            reasons,
            "TILE=2 does not build",
            "too small",
            "TILE=4 fails: cuLaunchKernel failed with CUDA_ERROR_",
            "TILE=7 changes the answer: copy 1 to the host has",
            "TILE=9 fails: scripted_tile never runs",
            "TILE=10 changes the answer: it makes 2 copies",
            "TILE=11 changes the answer: it exits with 255",
        )
        self.assertFalse(is_running(marker))

    def test_an_access_past_the_end_is_caught_unless_the_program_makes_it_anyway(self):
        self.program(behaviour="TILE == 128 ? OVERRUNS : GOOD")
        self.assertIn("writes past the end", by("TILE", self.by_hand())[128]["reason"])
        self.program(
            end='printf("%d", isnan(((float *)y)[COUNT + TILE - 33])); on_host(y);',
            top="#include <math.h>\n#define TILE 32\n",
        )
        self.assertEqual(outcomes("TILE", self.by_hand()), {32: "ok", 64: "wrong", 128: "wrong"})
        self.program(behaviour="OVERRUNS")
        run = self.by_hand()
        self.assertEqual(run["best"]["parameters"], {"TILE": 128})
        self.assertIn("past the end of an allocation", " ".join(run["warnings"]))

    def test_fewer_repeats_are_less_work_even_behind_another_change(self):
        body = "for (int i = 0; i < STEPS; i++) cudaLaunchKernel(scripted_tile, 1, TILE, y, GOOD, 999.F / TILE);"
        self.program(body, "#define TILE 32\n#define STEPS 10\n")
        constants = "constants: {TILE: {file: main.c}, STEPS: {file: main.c}}"
        run = self.by_hand("{TILE: [32, 64], STEPS: [10, 5]}", "", constants)
        self.assertEqual(run["best"]["parameters"], {"TILE": 64, "STEPS": 10})
        reasons = [variant["reason"] for variant in run["variants"] if variant["parameters"]["STEPS"] == 5]
        self.assertEqual(["STEPS=5 does less work" in reason for reason in reasons], [True, True])

    def test_printed_times_shapes_and_paths_may_differ(self):
        top = "#include <time.h>\n#include <unistd.h>\n#define TILE 32\n"
        body = f"""
            struct timespec start, end;
            clock_gettime(CLOCK_MONOTONIC, &start);
            {LAUNCH.format(behaviour="GOOD")}
            clock_gettime(CLOCK_MONOTONIC, &end);
            double seconds = (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
            printf("process %d in %s: %d blocks of %d\\n", getpid(), getcwd(NULL, 0), COUNT / TILE, TILE);
            printf("| %.2f |\\n", seconds + (TILE != 32));
        """
        self.program(body, top, end='printf("result %g\\n", peek(y) + (TILE == 64));')
        self.assertEqual(outcomes("TILE", self.by_hand()), {32: "ok", 64: "wrong", 128: "ok"})

    def test_files_that_it_writes_are_found_compared_and_put_back(self):
        self.write("state.txt", "start\n")
        end = """FILE *file = fopen("state.txt", "a"); fprintf(file, "%g\\n", peek(y)); fclose(file);
            file = fopen("out.bin", "wx"); fwrite((void *)y, 4, COUNT, file); fclose(file);"""
        self.program(behaviour="TILE == 128 ? HALF_WRITTEN : GOOD", end=end)
        (run,) = self.optimize("--strategy", "exhaustive", "--set", "TILE=64,128")["runs"]
        self.assertIn('outputs: ["out.bin", "state.txt"]', self.read("gputune.yaml"))
        self.assertEqual(outcomes("TILE", run), {32: "ok", 64: "ok", 128: "wrong"})
        self.assertEqual(self.read("state.txt"), "start\n")

    def test_the_users_check_takes_the_place_of_the_comparisons(self):
        self.program(behaviour="TILE == 128 ? SLIGHTLY_OFF : TILE == 64 ? HALF_WRITTEN : GOOD")
        self.write("main.c", self.read("main.c").replace("on_host(y)", "((float *)y)[COUNT - 1] + 0 * on_host(y)"))
        run = self.by_hand(program=", check: \"awk '{exit $1 < 4}'\"")
        self.assertEqual(outcomes("TILE", run), {32: "ok", 64: "wrong", 128: "ok"})

    def test_a_tolerance_can_be_given(self):
        self.program(behaviour="TILE == 128 ? SLIGHTLY_OFF : GOOD")
        self.assertEqual(outcomes("TILE", self.by_hand())[128], "wrong")
        more = "constants: {TILE: {file: main.c}}\nverify: {rtol: 0.01}"
        self.assertEqual(outcomes("TILE", self.by_hand(more=more))[128], "ok")

    def test_no_patch_if_nothing_can_be_checked(self):
        for behaviour, end in (
            ("GOOD", 'puts("PASS 42");'),
            ("GOOD", "srand(time(0)); for (int i = 0; i < COUNT; i++) ((float *)y)[i] *= rand(); on_host(y);"),
        ):
            self.program(top="#include <time.h>\n#define TILE 32\n", behaviour=behaviour, end=end)
            report = self.optimize("--force", status=1)
            self.assertEqual((report["patch"], report["output_matches"]), (None, False))
            self.assertIn("nothing that can be checked", self.done.stderr)
            self.assertFalse((self.folder / "gputune.patch").exists())

    def test_a_constant_of_a_kernel_whose_result_is_overwritten_stays(self):
        top = "#define TILE 32\n#define B 32\n__global__ void scripted_b(float *y) { y[blockDim.x] = B; }\n"
        self.program(
            "cudaLaunchKernel(scripted_b, 1, B, y, SLIGHTLY_OFF, 9000.F / B);" + LAUNCH.format(behaviour="GOOD"), top
        )
        self.assertEqual(self.findings(self.optimize()), {"B": "cannot be checked", "TILE": "changed"})

    def test_a_gain_in_a_kernel_that_nothing_checks_is_no_gain(self):
        top = "#define TILE 32\n__global__ void scripted_b(float *y) { y[blockDim.x] = TILE; }\n"
        unseen = "cudaLaunchKernel(scripted_b, 1, TILE, on_device(), GOOD, 9000.F / TILE);"
        self.program(unseen + "cudaLaunchKernel(scripted_tile, 1, TILE, y, GOOD, 400);", top)
        self.assertEqual(self.findings(self.optimize()), {"TILE": "cannot be checked"})

    def test_a_build_that_hides_its_failure_does_not_pass_for_the_last_variant(self):
        self.program(top="#define TILE 32\n#if TILE == 128\n#error no\n#endif\n")
        self.execute("make")
        self.write("Makefile", f"app: main.c\n\t{self.compile} 2>&1 | tee log\n".encode())
        self.assertEqual(outcomes("TILE", self.by_hand())[128], "compile_failed")

    def test_a_file_that_the_build_makes_and_the_run_updates(self):
        self.write("Makefile", f"app: main.c work.txt\n\t{self.compile}\nwork.txt:\n\techo 0 > $@\n".encode())
        self.program(end='fprintf(fopen("work.txt", "r+"), "%g", peek(y));')
        self.assertEqual(self.findings(self.optimize()), {"TILE": "changed"})


class Trees(Programs):
    def refuses(self, says, *options, build="touch ../built; make", command=("./app",), status=2):
        before = self.snapshot()
        self.refused("optimize", "--build", build, *options, "--", *command, says=says, status=status)
        self.assertEqual(self.snapshot(), before)

    def test_ways_back_into_the_tree_are_refused_before_any_build(self):
        self.program()
        self.refuses("the build command has the absolute path", build=f"make -C {self.folder}")
        for name, text, says in (
            ("CMakeCache.txt", "", "CMakeCache.txt holds"),
            ("config.mk", f"OUT={self.folder}/app\n", "config.mk has the absolute path"),
            ("paths.h", f'\n#define LOG "{self.folder}/log"\n', "paths.h:2 has the absolute path"),
        ):
            self.write(name, text.encode())
            self.refuses(says)
            (self.folder / name).unlink()
        self.environment["HOME"] = str(self.folder.parent)
        self.refuses("has the absolute path", build=f"make && cp app $HOME/{self.folder.name}")
        (self.folder / "up").symlink_to("..")
        self.refuses("the link up leads to")

    def test_links_and_absolute_arguments_lead_into_the_copy(self):
        self.program()
        (self.folder / "bin").mkdir()
        (self.folder / "deep").mkdir()
        (self.folder / "deep/out").symlink_to(self.folder / "bin")
        self.write("notes.mk", f"# it was in {self.folder}\n")
        self.environment["PROJECT"] = str(self.folder)
        before = self.snapshot()
        self.assertTrue(
            self.optimize(build="make && cp app $PROJECT/deep/out", command=[self.folder / "bin/app"])["patch"]
        )
        self.assertEqual(self.snapshot(), before)

    def test_a_way_back_that_only_the_first_build_shows(self):
        self.program()
        shared = self.folder.with_name(self.folder.name + "-shared")
        (shared / "bin").mkdir(parents=True)
        self.addCleanup(shutil.rmtree, shared)
        (self.folder / "out").symlink_to(shared)
        self.refuses("wrote through the link out", build="make && cp app out/bin")
        hidden = f"make && cp app {self.folder.parent}/./{self.folder.name}"
        self.refused("optimize", "--build", hidden, "--", "./app", says="was written while a copy was built")

    @needs("cmake")
    def test_a_configured_cmake_folder_is_left_out(self):
        self.program()
        lists = f"""
            cmake_minimum_required(VERSION 3.16)
            project(app C)
            add_executable(app main.c)
            target_include_directories(app PRIVATE {CUDA_INCLUDE} {DATA})
            target_link_libraries(app {BUILD}/fake/libcuda.so.1)
        """
        self.write("CMakeLists.txt", textwrap.dedent(lists))
        build = "cmake -S . -B build && cmake --build build"
        self.execute("sh", "-c", build)
        self.refuses("a copy lacks build", build="cmake --build build", command=["build/app"], status=1)
        before = self.snapshot()
        self.assertEqual(self.optimize(build=build, command=["build/app"])["kernels"][0]["changes"], ["TILE=128"])
        self.assertEqual(self.snapshot(), before)

    def test_limits(self):
        self.program()
        self.refuses("too large to copy", "--max-bytes", "100")
        self.refuses("passed --compile-timeout", "--compile-timeout", "0.2s", build="sleep 60", status=1)
        self.refuses("longer than --timeout", "--timeout", "0.2s", command=["sleep", "60"], status=1)
        self.refuses("prints more than the limit", command=["yes"], status=1)
        self.refuses("ran no kernel", command=["true"], status=1)

    def test_nothing_outlives_an_interrupt_or_a_kill(self):
        self.program()
        marker = f"86401.{os.getpid()}"
        scratch = self.folder.with_name(self.folder.name + "-scratch")
        scratch.mkdir()
        self.addCleanup(shutil.rmtree, scratch)
        self.write("build.sh", f"setsid sleep {marker} & wait\n")
        for number in (signal.SIGKILL, signal.SIGINT):
            with subprocess.Popen(
                [GPUTUNE, "optimize", "--build", "sh build.sh", "--", "./app"],
                cwd=self.folder,
                env={**self.environment, "TMPDIR": str(scratch)},
                stderr=subprocess.DEVNULL,
            ) as process:
                self.wait_until(lambda: is_running(marker))
                process.send_signal(number)
            self.wait_until(lambda: not is_running(marker))
        self.assertEqual(list(scratch.iterdir()), [])

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_mistakes_in_a_space_file(self):
        self.program(top="#if 1\n#define TILE 32\n#else\n#define TILE 16\n#endif\n")
        for text, says in (
            ("constants: {TILE: {file: main.c}}", ["defines TILE more than once", "3 or 5"]),
            ("constants: {TILE: {file: main.c, line: 3, column: 2}}", "no number starts at main.c:3:2"),
            ("constants: {TILES: {file: main.c}}", "did you mean TILE"),
            ("constants: {TILE: {file: ../main.c}}", "within the program's root"),
            ("", "TILE would change nothing"),
            ("kernel: k", "a program's space file"),
            ("constants: {TILE: {file: main.c, line: 3}}\nconstraints: TILE > 32", "breaks a constraint"),
            ("options: ['-D${TILE};ls']", "may hold only"),
        ):
            self.write("p.yaml", "program: {build: make, run: ./app}\nparameters: {TILE: [64]}\n" + text)
            self.refused("tune", "p.yaml", says=says)
