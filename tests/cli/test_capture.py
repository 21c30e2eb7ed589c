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
            (["--kernel", "scaled"], "--kernel needs --source"),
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

    def test_variables_are_found_past_attributes_or_named(self):
        self.edit_source(
            old="float factors[4];", new="__align__(16) float factors[4];\nnamespace { __device__ int unseen; }"
        )
        self.assertIn("the variable unseen was not found", self.capture("scaled").stderr)

    def test_small_outputs_in_a_pool_set_their_own_tolerance(self):
        self.capture("scaled", more=["pooled"])
        space = self.read("scaled_case/scaled.yaml")
        self.write("scaled_case/scaled.yaml", re.sub(r"file: factors\.npy", "count: 4, fill: 1e-6", space))
        reason = self.tune("scaled_case/scaled.yaml", status=1)["baseline"]["reason"]
        self.assertTrue(1e-11 < float(re.search(r"atol (\S+)\)", reason)[1]) < 1e-8, reason)

    def test_roles_are_not_trusted_without_a_rerun(self):
        self.edit_source(before="#include <absent.h>\n")
        self.capture("scaled", status=1)
        self.assertIn("file: y.npy, role: inout", self.read("scaled_case/scaled.yaml"))

    def test_the_folder_may_be_a_link(self):
        (self.folder / "real").mkdir()
        (self.folder / "link").symlink_to("real")
        self.capture("scaled", "-o", "link")
        self.assertEqual(
            sorted(os.listdir(self.folder / "real")), ["factors.npy", "scaled.yaml", "x.npy", "y.after.npy", "y.npy"]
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
