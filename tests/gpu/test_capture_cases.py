"""Ordinary programs that are hard to capture. Those in cases/programs state their right results at their tops."""

import importlib.util
import json
import shutil
import sys
import unittest

from support import CASES, CUDA_INCLUDE, DATA, GpuCase, needs, outcomes

PROGRAMS = CASES / "programs"


def needs_modules(*names):
    return unittest.skipUnless(all(map(importlib.util.find_spec, names)), f"{' or '.join(names)} not installed")


class Captures(GpuCase):
    def build(self, program, *flags):
        self.source = PROGRAMS / f"{program}.cu"
        self.nvcc("-O2", *flags, self.source, "-o", "app")

    def capture(self, kernel, *options, command=("./app",), status=0):
        """Into the folder `case`, whose space file is then self.path."""
        shutil.rmtree(self.folder / "case", ignore_errors=True)
        self.done = self.gputune(
            "capture", "--json", "--kernel", kernel, "-o", "case", *options, "--", *command, status=status
        )
        report, _ = json.JSONDecoder().raw_decode(self.done.stderr[self.done.stderr.index("{\n") :])
        self.path, self.warnings = report.get("space"), "\n".join(report.get("warnings", []))
        self.text = self.read(self.path) if self.path else None
        return report

    def edit(self, old, new):
        self.assertIn(old, self.text)
        self.write(self.path, self.text.replace(old, new))

    def slowness(self, report):
        return report["replay_time_us"] / report["program_time_us"]


@needs("nvcc")
class Cases(Captures):
    def test_carveout(self):
        self.build("carveout")
        report = self.capture("gather", "--source", self.source)
        self.assertIn("carveout: 25", self.text)
        self.assertLess(self.slowness(report), 1.5)  # with the driver's own carve-out it is six times as slow
        self.assertLess(self.tune(self.path)["speedup"], 1.5)

    def test_fast_math(self):
        self.build("fast_math", "-use_fast_math")
        self.assertLess(self.slowness(self.capture("wave")), 1.5)
        self.assertEqual(self.capture("wave", "--source", self.source)["reproduced"], True)
        self.assert_has(self.warnings, "other machine code", "times as long as the launch in the program")

    def test_faulting(self):
        self.build("faulting")
        self.refused("capture", "--", "./app", status=1, says="poke made an illegal memory access")
        self.refused("capture", "--kernel", "poke", "--", "./app", status=1, says=["poke", "illegal memory access"])
        self.assertEqual([path.name for path in self.folder.iterdir()], ["app"])

    def test_host_member(self):
        self.build("host_member")
        self.capture("fill")
        self.capture("fill", "--source", self.source)
        self.assertIn("{name: y, type: float32, role: out", self.text)

    def test_include_path(self):
        folder = PROGRAMS / "include_path"
        self.build("include_path/main", f"-I{folder}/inc")
        self.capture("fill", "--source", self.source, f"-I{folder}/inc")
        entry = {"directory": str(folder), "file": "main.cu", "arguments": ["nvcc", "-Iinc", "main.cu"]}
        self.capture("fill", "--compile-commands", self.write("compile_commands.json", json.dumps([entry])))
        self.assertIn("include_path/inc']", self.text)

    def test_lambda(self):
        self.build("lambda", "--extended-lambda")
        self.assertIn("second", self.capture("second")["kernel"])
        self.assertIn("first", self.capture("forall")["kernel"])
        self.assertRegex(self.warnings, "also matches forall<.*second")

    def test_mapped_pieces(self):
        self.build("mapped_pieces", f"-L{CUDA_INCLUDE}/../lib64/stubs", "-lcuda")
        self.assertEqual(self.capture("scale", "--source", self.source)["bytes"], 16 << 20)

    def test_partial_sums(self):
        self.build("partial_sums")
        self.capture("partial", "--source", self.source)
        self.assertIn("`compare: sum`", "\n".join(self.tune(self.path)["warnings"]))
        self.edit("role: out,", "role: out, compare: sum,")
        self.assert_all_ok(self.tune(self.path), 5)

    def test_pinned_result(self):
        self.build("pinned_result")
        self.capture("fill")
        self.assert_has(self.text, "role: out, expect: argument_1.after.npy, memory: pinned")
        self.assertIn(".entry _Z4fillPf", self.read("case/fill.ptx"))
        self.edit("fill.cubin", "fill.ptx")
        self.assertEqual(self.tune(self.path)["baseline"]["outcome"], "ok")

    def test_prototype(self):
        self.build("prototype/main")
        self.assertTrue(self.capture("fill", "--source", PROGRAMS / "prototype/k.cuh")["reproduced"])

    def test_relocatable_code(self):
        self.build("rdc/main", "-rdc=true", PROGRAMS / "rdc/eos.cu")
        self.assertTrue(self.capture("apply")["reproduced"])

    def test_struct_output(self):
        self.build("struct_output")
        self.capture("best", "--source", self.source)
        run = self.tune(self.path, "--set", "WAY=0,1,2", "--set", "BLOCK=128")
        self.assertEqual(outcomes("WAY", run), {0: "ok", 1: "ok", 2: "wrong"})

    def test_two_kernels(self):
        self.build("two_kernels")
        self.capture("square", "--source", self.source)
        self.assertIn("total also uses BLOCK_SIZE", self.warnings)
        self.tune(self.path)
        self.assertIn("total also uses BLOCK_SIZE", self.gputune("export", self.path, "--format", "flags").stderr)

    def test_thrust(self):
        source = """
            #include <thrust/device_vector.h>
            #include <thrust/scan.h>
            int main() { thrust::device_vector<int> v(1 << 20, 1); thrust::inclusive_scan(v.begin(), v.end(), v.begin()); }"""
        self.nvcc("-O2", self.write("scan.cu", source), "-o", "app")
        self.assertLess(max(map(len, self.gputune("capture", "--", "./app").stderr.splitlines())), 140)
        self.assertTrue(self.capture("DeviceScanKernel")["reproduced"])


@needs("nvcc")
@needs_modules("torch")
class Pools(Captures):
    def check_pool(self, mode, rows, launch):
        shutil.copy(PROGRAMS / "pool.cu", self.folder)
        self.nvcc("-shared", "-Xcompiler", "-fPIC", "pool.cu", "-o", "pool.so")
        command = [sys.executable, PROGRAMS / "pool.py", mode, rows]
        report = self.capture("rms", "--source", "pool.cu", "--launch", launch, command=command)
        self.assertEqual(report["bytes"], 2 * rows * 4096 * 2 + rows * 4 + 4096 * 2, self.text)
        self.assertLess(sum(path.stat().st_size for path in self.folder.glob("case/*")), report["bytes"] + 8192)
        self.assert_has(
            self.text, "out, type: bfloat16, role: out", "rstd, type: float32, role: out", "w, type: bfloat16, file"
        )
        run = self.tune(self.path, "--set", "BUG=0,1,2,3")
        self.assertEqual(len(run["variants"]), 20)
        for variant in run["variants"]:
            self.assertEqual(variant["outcome"], "wrong" if variant["parameters"]["BUG"] else "ok", variant)

    def test_a_loop_of_64_rows(self):
        self.check_pool("loop", 64, 1)

    def test_a_later_launch_of_512_rows(self):
        self.check_pool("loop", 512, 3)

    def test_a_big_pool_and_64_rows(self):
        self.check_pool("big", 64, 4)

    def test_a_big_pool_and_512_rows(self):
        self.check_pool("big", 512, 1)

    def test_a_graph_of_64_rows(self):
        self.check_pool("graph", 64, 2)

    def test_a_graph_of_512_rows(self):
        self.check_pool("graph", 512, 1)

    @needs_modules("cupy")
    def test_mask(self):
        shutil.copy(PROGRAMS / "mask.cu", self.folder)
        self.capture("mask", "--source", "mask.cu", command=[sys.executable, PROGRAMS / "mask.py"])
        self.assertEqual(outcomes("SKIP", self.tune(self.path, "--set", "BLOCK=256")), {0: "ok", 1: "wrong"})

    @needs_modules("cupy", "triton")
    def test_kernels_from_triton_and_cupy(self):
        for kernel, library in (("halves", "triton"), ("sqrt", "cupy")):
            report = self.capture(kernel, command=[sys.executable, DATA / "programs/libraries.py", library])
            self.assertAlmostEqual(report["bytes"], 800000, delta=1024)


@needs("nvcc")
class Reach(Captures):
    source = DATA / "programs/reach.cu"

    def group(self, name):
        self.nvcc("-O2", self.source, "-o", "app")
        self.command, self.output = ["./app", name], self.execute("./app", name).stdout

    def reproduces(self, kernel, *lines, options=()):
        with self.subTest(kernel, options=options):
            report = self.capture(kernel, *options, command=self.command)
            self.assertGreater(report["program_time_us"], 0)
            self.assertEqual(self.done.stdout, self.output)
            self.assert_has(self.text, *lines)

    def test_pointers_and_variables(self):
        self.group("memory")
        self.reproduces("walks")
        self.reproduces("advances")
        self.reproduces("uses_variables", "name: hidden", "name: 'outer::gain'", "name: 'outer::target'")
        self.reproduces("uses_variables", "{name: hidden, type: int32", options=["--source", self.source])

    def test_settings(self):
        if self.arch < 90:
            self.skipTest("no clusters")
        self.group("memory")
        self.reproduces("allocates", "heap: 134217728")
        self.reproduces("clustered")
        self.reproduces("launched_in_clusters", "cluster: 4, 1, 1")

    def test_textures_and_surfaces(self):
        self.group("textures")
        self.reproduces("filters", "type: uchar4", "size: [50, 20], address: [wrap, mirror], filter: linear")
        self.reproduces("reads_rows", "size: [100, 30], pitch: 512")
        self.reproduces("paints", "surface: {of: canvas_data, size: [16, 16, 16]}", options=["--source", self.source])

    def test_graphs(self):
        self.group("graphs")
        self.reproduces("doubles,shifts<1, 2>", "steps:", "value: 1.25")
        self.reproduces("shifts", "value: 2.25", options=["--launch", 2])
        self.reproduces("shifts", "value: 7.5", options=["--launch", 3])

    def test_outputs_that_vary_or_repeat(self):
        self.group("outputs")
        self.reproduces("appends", "compare: unordered", "GUESS: its order varies")
        self.reproduces("accumulates", "tol: ", "GUESS: it varies")
        self.reproduces("smooths", ".poisoned.npy", options=["--launch", 2])

    def test_a_kernel_that_waits_for_the_host(self):
        self.group("handshake")
        self.capture("waits", "--timeout", "500ms", command=self.command, status=1)
        self.assertIn("waits for the host", self.done.stderr)
        self.assertEqual((self.done.stdout, [path.name for path in self.folder.iterdir()]), (self.output, ["app"]))
