import json
import os
import re
import signal
import subprocess
import time

from captures import DriverProgram
from support import BUILD, CUDA_INCLUDE, GPUTUNE, StandInCase, needs


@needs("nvcc", "cc")
class Capture(DriverProgram, StandInCase):
    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")
        self.prepare(90, f"-I{CUDA_INCLUDE}", BUILD / "fake/libcuda.so.1")

    def test_a_host_pointer_is_named(self):
        self.assertIn("x points to no device memory", self.capture("scaled", more=["host"], status=1).stderr)
        self.assert_left_nothing()

    def test_a_full_disk_spoils_the_capture_and_not_the_program(self):
        done = self.execute(
            "sh",
            "-c",
            'ulimit -f 8; exec "$@"',
            "sh",
            BUILD / "gputune",
            "capture",
            "--kernel",
            "scaled",
            "--source",
            "driver.cu",
            "--",
            "./app",
            "driver.cubin",
            status=3,
        )
        self.assertEqual(done.stdout, "6.5\n")
        self.assert_left_nothing()

    def test_mistakes_stop_it_before_the_program_runs(self):
        self.write("taken/file", "")
        for options, says in (
            (["--kernel", ",scaled"], "--kernel takes a name"),
            (["--kernel", "scaled", "-DN=1"], "--define needs --source"),
            (["--kernel", "scaled", "--source", "driver.cu", "-D", "1=1"], "-D takes NAME or NAME=VALUE"),
            (["--kernel", "scaled", "--source", "driver.cu", "-Iabsent"], "-I absent: no such folder"),
            (["--kernel", "scaled", "--source", "driver.cu", "--compiler", "gcc"], "nvrtc or nvcc"),
            (["--kernel", "scaled", "--compile-commands", "driver.cu"], "not JSON"),
            (["--source", "driver.cu"], "--source needs --kernel"),
            (["--kernel", "scaled", "--source", "absent.cu"], "absent.cu"),
            (["--kernel", "scaled", "--source", "driver.cu", "-o", "taken"], "not an empty folder"),
            (["--max-bytes", "lots"], "such as 512MiB"),
        ):
            self.assertEqual(self.refused("capture", *options, "--", "./app", "driver.cubin", says=says).stdout, "")

    def test_the_launch_in_the_source_shapes_the_grid(self):
        macros = "".join(
            f"#ifndef {name}\n#define {name} {value}\n#endif\n"
            for name, value in (("ITEMS", 1), ("WARPS", 2), ("LANES", 1))
        )
        macros += "__device__ int lanes() { return LANES; }\n"
        source = macros + self.read("driver.cu") + "#ifndef __CUDACC_RTC__\nvoid f(int n) { HOST }\n#endif\n"
        follows = "block: BLOCK_SIZE\n  grid: cdiv(n, BLOCK_SIZE)"
        for number, (host, launch) in enumerate((
            ("int per = BLOCK_SIZE * ITEMS; scaled<<<(n + per - 1) / per, BLOCK_SIZE>>>(0, 0, n);", "block: BLOCK_SIZE\n  grid: cdiv(n, BLOCK_SIZE * ITEMS)"),
            ("dim3 b(32 * WARPS), g(div_up(n * LANES, b.x)); scaled<<<g, b>>>(0, 0, n);", "block: 32 * WARPS\n  grid: cdiv(32 * LANES, WARPS)"),
            ("scaled<<<n / 64 + 1, 64>>>(0, 0, n);", "block: BLOCK\n  grid: cdiv(n, BLOCK)"),
            ("scaled<<<ceil(n / (float)BLOCK_SIZE), BLOCK_SIZE>>>(0, 0, n);", follows),
            ("dim3 b, g; b.x = BLOCK_SIZE; g.x = (n + b.x - 1) / b.x; scaled<<<g, b>>>(0, 0, n);", follows),
            ("const int t{BLOCK_SIZE}; scaled<<<COVER(n), t>>>(0, 0, n);", follows),
            ("scaled<<<static_cast<int>((n + BLOCK_SIZE - 1) / BLOCK_SIZE), BLOCK_SIZE>>>(0, 0, n);", follows),
            ("scaled<<<16, BLOCK_SIZE>>>(0, 0, n);", "block: BLOCK_SIZE\n  grid: 16 "),
        )):  # fmt: skip
            self.write("driver.cu", source.replace("HOST", host))
            self.capture("scaled", "-o", f"case{number}")
            self.assertIn(launch, self.read(f"case{number}/scaled.yaml"))

    def edit_source(self, before="", after="", old="", new=""):
        self.write("driver.cu", before + self.read("driver.cu").replace(old, new) + after)

    def test_a_macro_that_no_check_would_see_is_left_alone(self):
        macros = "".join(f"#ifndef {name}\n#define {name} 2\n#endif\n" for name in ("ITEMS", "BATCH", "UNROLL"))
        others = """
            __device__ int helper() { return UNROLL; }
            __global__ void other(int *out) { *out = BATCH; }
            #ifndef __CUDACC_RTC__
            int main() { int n = 500 * ITEMS; scaled<<<(n + BLOCK_SIZE - 1) / BLOCK_SIZE, BLOCK_SIZE>>>(0, 0, n); }
            #endif"""
        self.edit_source(macros, others)
        self.capture("scaled")
        proposed = re.findall(r"(?m)^  ([A-Z_]+): \[", self.read("scaled_case/scaled.yaml"))
        self.assertEqual(proposed, ["UNROLL", "BLOCK_SIZE"])

    def test_a_block_size_that_no_flag_can_carry_is_named(self):
        self.edit_source(
            after="#ifndef __CUDACC_RTC__\nvoid f(int n) { scaled<<<n / 64 + 1, 64>>>(0, 0, n); }\n#endif\n"
        )
        self.assertIn("no #ifndef macro sets the block's size", self.capture("scaled").stderr)
        self.tune("scaled_case/scaled.yaml")
        self.assertIn("BLOCK=64 only shapes the launch", self.gputune("export", "scaled", "--format", "flags").stderr)

    def test_variables_are_typed_past_attributes(self):
        self.edit_source(old="float factors[4];", new="__align__(16) float factors[4];")
        self.capture("scaled")
        self.assertIn("{name: factors, type: float32, ", self.read("scaled_case/scaled.yaml"))

    def test_pointers_in_data_are_moved_if_their_addresses_are_taken(self):
        self.capture("repack")
        done = self.gputune("tune", "--json", "repack_case/repack.yaml", env={"STANDIN_ADDRESSES_TAKEN": "1"})
        (run,) = json.loads(done.stdout)["runs"]
        self.assert_all_ok(run, 5)
        self.assertIn("could not be had, so its buffer was moved", "".join(run["warnings"]))

    def test_only_a_part_of_a_pool_past_the_limit_is_saved(self):
        done = self.capture("scaled", "--json", "--max-bytes", "1MiB", more=["large_pool"])
        self.assertEqual(json.loads(done.stderr)["bytes"], 4000 + 4000 + 16)
        self.assertIn("{name: y, type: float32, role: out", self.read("scaled_case/scaled.yaml"))
        done = self.capture("scaled", "-o", "small", "--max-bytes", "12KiB", more=["large_pool"], status=1)
        self.assertIn("more than --max-bytes, 12 KiB", done.stderr)
        self.assertFalse((self.folder / "small").exists())

    def test_a_measured_tolerance_has_the_right_type_and_spares_no_small_value(self):
        self.assertIn("varies from run to run", self.capture("drifts", more=["subtle"]).stderr)
        found = re.search(r"type: float64, role: out, .*rtol: (\S+)} +# GUESS", self.read("drifts_case/drifts.yaml"))
        self.assertLess(float(found[1]), 1e-9)

    def test_flags_and_compile_commands(self):
        self.write("with space/project.h", "#if PROJECT != 2 || SUM != 3\n#error\n#endif\n")
        self.edit_source(before="#include <project.h>\n")
        self.capture("scaled", "-o", "failed", status=1)
        self.capture("scaled", "-o", "flags", "-Iwith space", "-DPROJECT=2", "-D", "SUM=(1 + 2)")
        self.write("build/folders.rsp", '-I"../with space"')
        line = "nvcc --options-file folders.rsp -D PROJECT=2 '-DSUM=(1 + 2)' -DBLOCK_SIZE=64 -DV=\\\"1\\\" -use_fast_math -c ../driver.cu"
        entry = {"directory": str(self.folder / "build"), "file": "../driver.cu", "command": line}
        self.write("build/compile_commands.json", "\ufeff" + json.dumps([entry]))
        self.gputune("capture", "--kernel", "scaled", "--compile-commands", "build", "--", "./app", "driver.cubin")
        self.assert_has(self.read("scaled_case/scaled.yaml"), "['../with space']", "['-use_fast_math', '-DPROJECT=2']")

    def test_a_header_that_needs_the_file_that_includes_it(self):
        self.write("kernels.cuh", "__device__ Real unused() { return 1; }\n" + self.read("driver.cu"))
        self.write("driver.cu", 'typedef float Real;\n#include "kernels.cuh"\n')
        self.gputune("capture", "--kernel", "scaled", "--source", "kernels.cuh", "--", "./app", "driver.cubin")
        self.assertIn("source: '../driver.cu'", self.read("scaled_case/scaled.yaml"))

    def test_nvcc_serves_where_nvrtc_cannot_and_other_code_is_named(self):
        self.edit_source(before="#ifdef __CUDACC_RTC__\n#error\n#endif\n", old="% 4]", new="% 4] * 1.5f")
        self.assertIn("other machine code than the program's", self.capture("scaled").stderr)
        self.assertIn("compiler: nvcc", self.read("scaled_case/scaled.yaml"))
        self.assertIn("does not compile", self.capture("scaled", "-o", "case", "--compiler", "nvrtc", status=1).stderr)

    def test_other_kernels_that_share_a_macro_are_named(self):
        self.edit_source(
            after="""
            #define TILE (2 * BLOCK_SIZE)
            constexpr int WIDTH = TILE;
            __device__ int width() { return WIDTH; }
            __global__ void tiled(int *y) { *y = width(); }
            __global__ void apart(int *y) { *y = 1; }"""
        )
        self.assertRegex(self.capture("scaled").stderr, "tiled also uses? BLOCK_SIZE")
        self.tune("scaled_case/scaled.yaml")
        for form in ("header", "flags"):
            self.assertRegex(self.gputune("export", "scaled", "--format", form).stderr, "tiled also uses? BLOCK_SIZE")

    def test_a_whole_name_wins_over_a_part(self):
        done = self.gputune("capture", "--json", "--kernel", "a", "--launch", 4, "--", "./app", "driver.cubin")
        report = json.loads(done.stderr)
        self.assertEqual(report["kernel"], "repack")
        self.assertRegex("".join(report["warnings"]), "a also matches scaled and gathers<3>")

    @needs("chromium")
    def test_a_page_with_only_a_program_draws_itself(self):
        self.gputune("explain", "--", "./app", "driver.cubin")
        self.gputune("report")
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={self.folder}/profile"]
        page = self.execute(
            *browser, "--disable-background-networking", "--dump-dom", (self.folder / "report.html").as_uri()
        ).stdout
        self.assert_has(page, "<h1>./app driver.cubin on Stand-in GPU</h1>", "<h3>gathers&lt;3&gt;</h3>")

    def test_a_whole_program_is_explained_and_reported(self):
        done = self.gputune("explain", "--json", "--", "./app", "driver.cubin")
        program = json.loads(done.stdout)
        self.assertEqual(
            [(each["name"], each["reason"]) for each in program["kernels"]], [("scaled", ""), ("gathers<3>", "")]
        )
        self.assertAlmostEqual(program["kernel_share"] * program["wall_us"], 36 + 12 + 4, delta=0.1)
        self.assertAlmostEqual(program["idle_share"] + program["kernel_share"], 1)
        self.assertEqual((done.stderr, program["jit"]["compiles"]), ("6.5\n", 0))
        self.assert_has(
            self.gputune("explain", "--", "./app", "driver.cubin", "</script>").stdout,
            "is idle for",
            "scaled: 69% of kernel time",
        )
        page = self.gputune("report", "-o", "-").stdout
        self.assert_has(page, '"command":"./app driver.cubin"', "\\u003c/script>")

    def test_small_outputs_in_a_pool_set_their_own_tolerance(self):
        self.capture("scaled", more=["pooled"])
        space = self.read("scaled_case/scaled.yaml")
        self.write("scaled_case/scaled.yaml", re.sub(r"file: factors\.npy", "count: 4, fill: 1e-6", space))
        reason = self.tune("scaled_case/scaled.yaml", status=1)["baseline"]["reason"]
        self.assertTrue(1e-11 < float(re.search(r"atol (\S+)\)", reason)[1]) < 1e-8, reason)

    def test_a_source_that_does_not_compile_is_kept_for_mending(self):
        self.edit_source(before="#include <absent.h>\n")
        self.assertIn("does not reproduce", self.capture("scaled", status=1).stderr)
        self.assert_has(self.read("scaled_case/scaled.yaml"), "DID NOT REPRODUCE", "role: out")

    def test_the_folder_may_be_a_link(self):
        (self.folder / "real").mkdir()
        (self.folder / "link").symlink_to("real")
        self.capture("scaled", "-o", "link")
        self.assertEqual(
            sorted(os.listdir(self.folder / "real")), ["factors.npy", "scaled.yaml", "x.npy", "y.after.npy"]
        )

    def test_a_long_program_may_be_stopped_after_its_launch(self):
        program = ["sh", "-c", "./app driver.cubin; touch launched; exec sleep 60"]
        command = [GPUTUNE, "capture", "--kernel", "scaled", "--source", "driver.cu", "--", *program]
        for number, status in ((signal.SIGKILL, -9), (signal.SIGINT, 0)):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, start_new_session=True, **quiet)
            while process.poll() is None and not (self.folder / "launched").exists():
                time.sleep(0.01)
            os.killpg(process.pid, number)
            self.assertEqual(process.wait(), status)
            (self.folder / "launched").unlink()
        self.assertEqual([path.name for path in self.folder.iterdir() if path.is_dir()], ["scaled_case"])
