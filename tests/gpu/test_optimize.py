"""`optimize --build` on real programs. Those in cases/programs state their right results at their tops."""

import json
import shutil

from support import CASES, DATA, GpuCase, needs


@needs("nvcc", "make", "patch")
class Optimize(GpuCase):
    def use(self, source):
        shutil.copy(source, self.folder / "main.cu")
        self.write("Makefile", f"app: main.cu\n\tnvcc -O2 -arch=sm_{self.arch} main.cu -o app\n".encode())

    def optimize(self, *options, build="make", command=("./app",), status=0):
        done = self.gputune("optimize", "--json", "--build", build, *options, "--", *command, status=status)
        self.report = json.loads(done.stdout)
        return {parameter["name"]: parameter["finding"] for parameter in self.report["parameters"]}

    def output_after_patch(self, build="make", command="./app"):
        if self.report["patch"]:
            self.execute("sh", "-c", "patch -p1 < gputune.patch")
        self.execute("sh", "-c", build)
        return self.execute(command).stdout

    def assert_all_others_fail(self, name):
        (run,) = self.report["runs"]
        others = [v for v in run["variants"] if v["parameters"][name] != run["baseline"]["parameters"][name]]
        self.assertTrue(others)
        self.assertEqual([variant["parameters"] for variant in others if variant["outcome"] == "ok"], [])

    def test_plain_define(self):
        self.use(CASES / "programs/plain_define.cu")
        self.optimize()
        changed = [line for line in self.read("gputune.patch").splitlines()[2:] if line[0] in "+-"]
        self.assertIn(changed, [["-#define TILE 8", f"+#define TILE {tile}"] for tile in (16, 32)])
        self.assertEqual(self.output_after_patch(), "2048 4.19226e+06\n")

    def test_two_kernels(self):
        self.use(CASES / "programs/two_kernels.cu")
        self.assertEqual(self.optimize()["BLOCK_SIZE"], "changes the answer")
        self.assert_all_others_fail("BLOCK_SIZE")
        self.assertEqual(self.output_after_patch(), "sum 19573415\n")

    def test_small_step(self):
        self.use(DATA / "programs/small_step.cu")
        findings = self.optimize("--budget", "30s")
        self.assert_all_others_fail("STAGES")
        self.assertEqual(findings["STAGES"], "changes the answer")
        self.assertEqual(self.output_after_patch(), "mean heating 15.992 K\n")

    @needs("cmake")
    def test_a_cmake_project(self):
        shutil.copytree(DATA / "programs/cmake_project", self.folder, dirs_exist_ok=True)
        build = f"cmake -S . -B build -DCMAKE_CUDA_ARCHITECTURES={self.arch} && cmake --build build"
        self.execute("sh", "-c", build)
        before = self.execute("build/app").stdout.splitlines()
        findings = self.optimize("--budget", "25s", build=build, command=["build/app"])
        self.assertEqual((findings["kThreads"], findings["square_block"]), ("changed", "changed"))
        self.assertNotIn("kRepeats", findings)
        self.assertGreater(self.report["speedup"], 1.5)
        self.assertEqual(self.output_after_patch(build, "build/app").splitlines()[-1], before[-1])

        self.write(
            "o.yaml",
            json.dumps(
                {
                    "program": {"build": build, "run": "build/app", "options_in": "CMakeLists.txt"},
                    "parameters": {"BAD": [False, True]},
                    "options": [{"flag": "--no-such-option=1,2", "when": "BAD"}],
                }
            ),
        )
        self.assertIn("no-such-option", self.tune("o.yaml")["variants"][1]["reason"])

    def test_every_way_to_the_host_is_seen(self):
        self.use(DATA / "programs/results.cu")
        ways = 7
        self.write(
            "p.yaml",
            f"""
            program: {{build: make, run: ./app}}
            parameters: {{SPOILT: "range({ways + 4})"}}
            constants: {{SPOILT: {{file: main.cu}}}}
            """,
        )
        run = self.tune("p.yaml", "--strategy", "exhaustive")
        variants = sorted(run["variants"], key=lambda variant: variant["parameters"]["SPOILT"])
        self.assertEqual(
            [v["outcome"] for v in variants], ["ok", *["wrong"] * ways, "launch_failed", "launch_failed", "wrong"]
        )
        self.assertIn("writes past the end", variants[-1]["reason"])
        for way in range(1, ways + 1):
            self.assertIn(f"copy {way} to the host", variants[way]["reason"])

    def test_a_program_that_shows_nothing_gets_no_patch(self):
        self.use(DATA / "programs/results.cu")
        self.optimize(command=["./app", "silent"], status=1)
        self.assertIn("nothing that can be checked", self.report["reason"])
