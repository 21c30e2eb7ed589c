"""Tests of `gputune capture` on a driver-API program, which hold on the stand-in and on a GPU alike."""

import json
import re
import shutil

from support import DATA


class DriverProgram:
    def prepare(self, arch, *linking):
        shutil.copy(DATA / "programs/driver.cu", self.folder)
        self.execute("nvcc", f"-arch=sm_{arch}", "-cubin", "driver.cu")
        self.execute("cc", DATA / "driver_program.c", *linking, "-o", "app")

    def capture(self, kernel, *options, more=(), **settings):
        command = ["--kernel", kernel, "--source", "driver.cu", *options, "--", "./app", "driver.cubin", *more]
        return self.gputune("capture", *command, **settings)

    def captured(self, kernel, *options):
        done = self.capture(kernel, "-o", "case", *options)
        self.assertEqual(done.stdout, "6.5\n")
        self.assertIn("reproduces the captured output", done.stderr)
        (space,) = self.folder.glob("case/*.yaml")
        run = self.tune(space)
        self.assert_all_ok(run, 5)
        self.assertEqual((run["baseline"]["block"], run["reference"]), ([64, 1, 1], "the expected files"))
        return space.read_text()

    def assert_left_nothing(self):
        self.assertEqual([path.name for path in self.folder.iterdir() if path.is_dir()], [])

    def test_the_kernels_that_ran(self):
        done = self.gputune("capture", "--json", "--", "./app", "driver.cubin")
        kernels = json.loads(done.stderr)["kernels"]
        self.assertEqual(
            {kernel["name"]: kernel["launches"] for kernel in kernels}, {"scaled": 3, "repack": 1, "gathers<3>": 1}
        )
        self.assertEqual(
            [kernel["total_us"] for kernel in kernels], sorted((kernel["total_us"] for kernel in kernels), reverse=True)
        )
        self.assertEqual((kernels[0]["shapes"][0]["block"], done.stdout), ([64, 1, 1], "6.5\n"))

    def test_all_shapes(self):
        for number, more in enumerate(([], ["--launch", 3])):
            done = self.capture("scaled", "--all-shapes", "-o", f"case{number}", *more)
            self.assertEqual(done.stdout, "6.5\n")
            space = f"case{number}/scaled.yaml"
            self.assertRegex(self.read(space), r"problem:\n  - {n: 1000, (.*)weight: 2}\n  - {n: 900, \1weight: 1}\n")
            for run in self.json("tune", space)["runs"]:
                self.assert_all_ok(run, 5)
        self.assertIn("is for one kernel", self.capture("scaled,scaled", "--all-shapes", status=2).stderr)

    def test_scalars_buffers_and_a_symbol(self):
        self.assert_has(
            self.captured("scaled"),
            "n: 1000",
            "BLOCK_SIZE: [64, ",
            "grid: cdiv(n, BLOCK_SIZE)",
            "{name: y, type: float32, role: out, expect: y.after.npy}",
            "{name: x, type: float32, file: x.npy}",
            "{name: factors, type: float32, file: factors.npy}",
        )

    def test_a_later_launch_whose_output_already_held_its_results(self):
        self.assertIn("role: out, expect: y.npy", self.captured("scaled", "--launch", 2))

    def test_a_pointer_array_into_shared_allocations(self):
        self.assert_has(
            self.captured("repack"),
            "grid: cdiv(bytes // 8, BLOCK_SIZE)",
            "{name: planes, type: uint8, file: planes.npy}",
            *(f"{{name: planes_{j}, type: uint8, role: out" for j in range(8)),
        )

    def test_a_template_with_a_struct_whose_pointers_share_an_allocation(self):
        self.assert_has(
            self.captured("gathers"),
            "kernel: 'gathers<3>'",
            "{name: factor, type: float32, value: 0.5}",
            "{name: x, type: float32, file: x.npy}",
            "type: float32, file: y.npy, role: inout, expect: y.after.npy",
        )
        # Each is the 900 numbers that the kernel uses, and nothing else of the allocation is kept.
        self.assertEqual({path.stat().st_size for path in self.folder.glob("case/[xy]*.npy")}, {128 + 3600})
        self.assertEqual(list(self.folder.glob("case/before*")), [])

    def test_the_binary_alone(self):
        done = self.gputune("capture", "--json", "--kernel", "gather", "--", "./app", "driver.cubin")
        report = json.loads(done.stderr)
        self.assertEqual((report["kernel"], report["reproduced"], done.stdout), ("gathers<3>", True, "6.5\n"))
        self.assertGreater(report["program_time_us"], 0)
        self.assert_has(
            self.read(report["space"]), "source: gathers.cubin", "kernel: '_Z7gathersILi3EEv3job'", "addresses:"
        )
        (self.folder / "driver.cubin").unlink()
        self.assert_all_ok(self.tune(report["space"]), 5)

    def test_consecutive_launches_are_steps(self):
        self.capture("scaled,repack", "--launch", 3, "-o", "case")
        self.assert_has(self.read("case/scaled.yaml"), "steps:", "- kernel: 'scaled'", "- kernel: 'repack'")
        self.assert_all_ok(self.tune("case/scaled.yaml"), 5)

    def test_an_input_is_not_cut_short_where_reading_it_changes_nothing(self):
        self.capture("finds", more=["subtle"])
        self.assertEqual((self.folder / "finds_case/x.npy").stat().st_size, 128 + (2 << 20))

    def test_an_output_that_only_a_nan_disturbs_is_still_checked(self):
        self.capture("blends", "--launch", 2, more=["subtle"])
        self.assertIn("file: y.poisoned.npy, role: inout", self.read("blends_case/blends.yaml"))

    def test_refusals_leave_no_folder(self):
        for kernel, options, says in (
            ("absent", [], ["no kernel named absent ran", "gathers<3>"]),
            ("scaled", ["--launch", 4], ["it had 3 in all"]),
            ("scaled", ["--max-bytes", "8KiB"], ["more than --max-bytes, 8 KiB"]),
            ("scaled,repack", [], ["the launch after scaled is of scaled, and not of repack"]),
        ):
            done = self.capture(kernel, *options, status=1)
            self.assert_has(done.stderr, *says)
            self.assertEqual(done.stdout, "6.5\n")
            self.assert_left_nothing()

    def test_a_launch_that_rewrites_part_of_its_output_with_the_same_values(self):
        self.capture("scaled", "--launch", 3)
        self.assertIn("file: y.poisoned.npy, role: inout, expect: y.npy", self.read("scaled_case/scaled.yaml"))
        space = self.read("scaled_case/scaled.yaml")
        self.write("scaled_case/scaled.yaml", re.sub(r"(?m)(n: |value: )900", r"\g<1>899", space))
        self.assertIn("y[899] is", self.tune("scaled_case/scaled.yaml", status=1)["baseline"]["reason"])
