from captures import DriverProgram
from support import BUILD, CUDA_INCLUDE, StandInCase, needs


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
        source = macros + self.read("driver.cu") + "#ifndef __CUDACC_RTC__\nvoid f(int n) { HOST }\n#endif\n"
        for number, (host, launch) in enumerate((
            ("int per = BLOCK_SIZE * ITEMS; scaled<<<(n + per - 1) / per, BLOCK_SIZE>>>(0, 0, n);", "block: BLOCK_SIZE\n  grid: cdiv(n, BLOCK_SIZE * ITEMS)"),
            ("dim3 b(32 * WARPS), g(div_up(n * LANES, b.x)); scaled<<<g, b>>>(0, 0, n);", "block: 32 * WARPS\n  grid: cdiv(32 * LANES, WARPS)"),
            ("scaled<<<n / 64 + 1, 64>>>(0, 0, n);", "block: BLOCK\n  grid: cdiv(n, BLOCK)"),
        )):  # fmt: skip
            self.write("driver.cu", source.replace("HOST", host))
            self.capture("scaled", "-o", f"case{number}")
            self.assertIn(launch, self.read(f"case{number}/scaled.yaml"))
