"""gputune jit against the real driver."""

import importlib.util
import json
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import DATA, GpuCase, needs

PROGRAM = DATA / "jit_program.cu"


class Spaces(GpuCase):
    def test_routes_leave_the_user_s_cache_alone(self):
        cache = self.folder / "driver-cache"
        report = self.json("jit", "repack", "--set", "bytes=8MiB", "--samples", 1, env={"CUDA_CACHE_PATH": str(cache)})
        self.assertEqual([route["reason"] for route in report["routes"]], [""] * 6)
        self.assertTrue(all(route["load_us"] > 0 and route["time_us"] > 0 for route in report["routes"]))
        self.assertFalse(cache.exists())

    def test_the_ptx_template_is_right_for_old_and_new_targets(self):
        for run in self.json("tune", "repack_ptx", "--set", "target=20,75", "--set", "bytes=8MiB")["runs"]:
            self.assert_all_ok(run, 16)


@needs("nvcc")
class Programs(GpuCase):
    def setUp(self):
        super().setUp()
        self.environment["CUDA_CACHE_PATH"] = str(self.folder / "driver-cache")

    def build(self, name, codes, *flags):
        targets = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes.split()]
        self.execute("nvcc", *targets, *flags, PROGRAM, "-o", name)
        return f"./{name}"

    def watch(self, *arguments, name="report", **options):
        done = self.gputune("jit", "--json", "-o", name, *arguments, **options)
        report = json.loads(self.read(name))
        return {**report, "ids": [finding["id"] for finding in report["findings"]], "stdout": done.stdout}

    def test_static_verdicts_agree_with_the_driver(self):
        builds = ["compute_75", "sm_75", "sm_75 compute_75", "sm_80 sm_86", "sm_89 compute_89", "sm_90", "compute_90"]
        builds += ["sm_90a", "compute_90a", "sm_80 sm_90 compute_90", "sm_100 compute_100", "compute_80 sm_120"]
        builds = [(codes,) for codes in builds] + [("sm_80 compute_80", "-rdc=true"), ("sm_80", "-rdc=true")]

        def judge(index):
            program = self.build(f"app{index}", *builds[index])
            run = self.watch("--cold", "--", program, name=f"report{index}", status=None)
            seen = "cannot_run" if run["exit_status"] else "jit" if run["compiles"] else "native"
            return builds[index], self.json("jit", program, status=None)["verdict"], seen

        with ThreadPoolExecutor(len(builds)) as pool:
            rows = list(pool.map(judge, range(len(builds))))
        self.assertEqual([row for row in rows if row[1] != row[2]], [])
        self.assertEqual({row[2] for row in rows}, {"native", "jit", "cannot_run"})

    def test_a_first_start_a_second_and_a_cold_one(self):
        program = self.build("app", "compute_75")
        first = self.watch("--", program, "a b", "--cold", input="in")
        self.assertEqual(
            (first["stdout"], first["cache_hits"], first["ids"]), ("[a b][--cold]in81\n", 0, ["would_jit"])
        )
        self.assertGreater(min(first["compiles"], first["jit_us"]), 0)
        self.assertIn(f"code=sm_{self.arch}", first["findings"][0]["advice"])
        second = self.watch("--fail-on", "jit", "--", "sh", "-c", f"{program}; {program}", status=1)
        self.assertEqual((second["compiles"], second["cache_hits"], second["processes"]), (0, 2 * first["compiles"], 2))
        self.assertEqual(self.watch("--cold", "--", program)["compiles"], first["compiles"])

        for variables, finding in (
            ({"CUDA_CACHE_DISABLE": "1"}, "cache_disabled"),
            ({"CUDA_CACHE_PATH": str(self.write("plain-file", "") / "cache")}, "cache_unwritable"),
            ({"CUDA_CACHE_PATH": str(self.folder / "small"), "CUDA_CACHE_MAXSIZE": "100"}, "cache_too_small"),
        ):
            with self.subTest(finding):
                run = self.watch("--", program, env=variables)
                self.assertEqual((run["ids"], run["compiles"]), ([finding, "would_jit"], first["compiles"]))

    def test_a_native_build_compiles_nothing_unless_forced(self):
        program = self.build("app", f"sm_{self.arch} compute_{self.arch}")
        run = self.watch("--fail-on", "jit,debug", "--", program)
        self.assertEqual((run["compiles"], run["cache_hits"], run["processes"], run["ids"]), (0, 0, 1, []))
        for variable in ("CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT"):
            run = self.watch("--cold", "--", program, env={variable: "1"})
            self.assertEqual((run["ids"], run["compiles"] > 0), (["force_ptx_jit"], True))
            self.assertIn(variable, run["findings"][0]["evidence"])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch not installed")
    def test_a_program_that_calls_nvrtc_itself(self):
        program = DATA / "programs/nvrtc_at_run_time.py"
        run = self.watch("--cold", "--", sys.executable, program, env={"USE_PYTORCH_KERNEL_CACHE": "0"})
        self.assertEqual((run["ids"], run["nvrtc_compiles"]), (["nvrtc"], 2))
        self.assertLess(0, run["nvrtc_us"])
        self.assertLess(run["nvrtc_us"], 1e6 * float(run["stdout"].split()[-1]))

    def test_only_a_library_whose_kernels_ran_is_blamed(self):
        for name in ("used", "unused"):
            source = f"__global__ void {name}_kernel() {{}}\nvoid {name}() {{ {name}_kernel<<<1, 1>>>(); cudaDeviceSynchronize(); }}"
            flags = ["-shared", "-Xcompiler=-fPIC", "-gencode=arch=compute_75,code=compute_75"]
            self.execute("nvcc", *flags, self.write(f"{name}.cu", source), "-o", f"lib{name}.so")
        self.write("main.cpp", "void used(), unused(); int main(int count, char **) { count > 1 ? unused() : used(); }")
        self.execute("c++", "main.cpp", "-L.", "-lused", "-lunused", f"-Wl,-rpath,{self.folder}", "-o", "app")
        # The launch is its first CUDA call, so the driver reports no compilation.
        (finding,) = self.watch("--cold", "--fail-on", "jit", "--", "./app", status=1)["findings"]
        self.assertIn("/libused.so", finding["evidence"])

    def test_embedded_ptx_is_timed_in_either_compression(self):
        for mode in ("speed", "size"):
            self.build("k.fatbin", "compute_75", "-fatbin", "-Xfatbin=-compress-all", f"--compress-mode={mode}")
            report = self.json("jit", "k.fatbin", "--measure")
            self.assertEqual((report["modules_timed"], report["jit_us"] > 0), (1, True))
