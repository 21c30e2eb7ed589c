"""Many shapes at once, their dispatcher, and their capture."""

import json
import shutil

from support import DATA, HOST_CASES, GpuCase, needs


class Shapes(GpuCase):
    def test_a_size_with_no_valid_winner_gets_the_fallback(self):
        for path in HOST_CASES.glob("lookup.*"):
            shutil.copy(path, self.folder)
        self.gputune("lookup.yaml", "--header", "lookup.h")
        self.execute("cc", "lookup.c")
        self.assertRegex(self.execute("./a.out").stdout, "^0x")

    @needs("nvcc")
    def test_an_embedded_dispatcher_is_right_at_sizes_that_were_not_tuned(self):
        if self.arch < 80:
            self.skipTest("softmax needs sm_80")
        sizes = ["--set", "n=2**21", "--set", "cols=1024,2048,3072,4096", "--set", "real=float32"]
        runs = self.json("tune", "softmax", *sizes)["runs"]
        self.assertEqual([v for run in runs for v in run["variants"] if v["outcome"] != "ok"], [])
        self.gputune("export", "softmax", "--max-entries", 2, "--embed", "-o", "softmax_tuned.h")
        self.nvcc("-I.", DATA / "dispatching_program.cu", "-lcuda")
        lines = [line.split() for line in self.execute("./a.out", 1500, 5000, 7, 100001).stdout.splitlines()]
        self.assertEqual([is_fallback for is_fallback, _ in lines], ["0", "0", "1", "1"])
        self.assertLess(max(float(error) for _, error in lines), 1e-4)

    @needs("nvcc")
    def test_every_shape_of_a_program_is_captured_and_tuned(self):
        shutil.copy(DATA / "programs/shapes.cu", self.folder)
        self.nvcc("shapes.cu")
        for number, more in enumerate((["--source", "shapes.cu"], [], ["--launch", 1])):
            folder = f"case{number}"
            done = self.gputune(
                "capture", "--kernel", "scale_rows", "--all-shapes", "-o", folder, *more, "--", "./a.out"
            )
            self.assertEqual(done.stdout, "done\n")
            space = f"{folder}/scale_rows.yaml"
            self.gputune("tune", space)
            (gpu,) = json.loads(self.gputune("export", space, "--max-entries", 1, "--json").stdout)["dispatch"]
            found = {(*sorted(shape["problem"].values()), shape["weight"]) for shape in gpu["shapes"]}
            self.assertEqual(found, {(100, 300, 3), (64, 5000, 1), (512, 2000, 4), (7, 33, 1)}, self.read(space))
            for run in self.json("show", space)["runs"]:
                self.assert_all_ok(run, run["valid"])
