import json
import os
import re
import shlex
import shutil

from captures import DriverProgram
from support import BUILD, CUDA_INCLUDE, DATA, ROOT, GpuCase, needs

PROGRAMS = DATA / "programs"


@needs("nvcc", "cc")
class Driver(DriverProgram, GpuCase):
    def setUp(self):
        super().setUp()
        self.prepare(self.arch, f"-I{CUDA_INCLUDE}", f"-L{CUDA_INCLUDE}/../lib64/stubs", "-lcuda")


@needs("nvcc")
class Runtime(GpuCase):
    def round_trip(self, program, kernel, size, *lines):
        """From capture through tune and export to a rebuilt program with the same output."""
        source = PROGRAMS / f"{program}.cu"
        self.nvcc("-O2", source, "-o", "app")
        output = self.execute("./app", size).stdout
        self.assertEqual(
            self.gputune("capture", "--kernel", kernel, "--source", source, "-o", "case", "--", "./app", size).stdout,
            output,
        )
        space = f"case/{kernel}.yaml"
        self.assert_has(self.read(space), *lines)
        run = self.tune(space, "--max-evals", 12)
        self.assert_all_ok(run, min(12, run["valid"]))
        self.nvcc("-O2", *shlex.split(self.gputune("export", space, "--format", "flags").stdout), source, "-o", "tuned")
        self.assertEqual(self.execute("./tuned", size).stdout, output)
        shape = json.loads(self.gputune("capture", "--json", "--", "./tuned", size).stderr)["kernels"][0]["shapes"][0]
        self.assertEqual((shape["grid"], shape["block"]), (run["best"]["grid"], run["best"]["block"]))

    def test_repack_with_its_pointer_array(self):
        self.round_trip("planes", "repack", 32, "name: planes_7, ", "cdiv(bytes // 8, THREADS)")

    def test_a_sparse_product_on_its_own_stream(self):
        self.round_trip("spmv", "spmv", 200, "cdiv(rows * LANES, BLOCK_SIZE)", "type: float32, role: out")

    def test_a_templated_stencil_with_a_struct_and_constant_memory(self):
        self.round_trip(
            "stencil", "stencil", 2001, "grid::stencil<float, ROWS_PER_THREAD>", "'grid::weights'", "addresses:"
        )

    def test_the_manuals_commands(self):
        for name in ("spmv.cu", "common.h"):
            shutil.copy(PROGRAMS / name, self.folder)
        blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/capture.md").read_text())
        path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        first, *_, last = (self.execute("sh", "-ec", block.replace("2000", "200"), env=path).stdout for block in blocks)
        self.assertTrue(first)
        self.assertEqual(last, first)

    def test_awkward_launches(self):
        self.nvcc("--default-stream=per-thread", PROGRAMS / "awkward.cu", "-o", "app")
        output = self.execute("./app").stdout
        for kernel, launch, says in (
            ("adds", 2, "reproduces"),
            ("twice", 1, "reproduces"),
            ("reads_managed", 1, "was managed memory"),
            ("in_a_graph", 1, "reproduces"),
            ("reads_the_host", 1, "reproduces"),
            ("samples", 1, "reproduces"),
        ):
            with self.subTest(kernel):
                options = ["--kernel", kernel, "--launch", launch, "--source", PROGRAMS / "awkward.cu"]
                done = self.gputune("capture", *options, "--", "./app")
                self.assertEqual(done.stdout, output)
                self.assertIn(says, done.stderr)
        self.assert_has(self.read("samples_case/samples.yaml"), "texture: {of: texture_data}")
        self.assert_has(
            self.read("adds_case/adds.yaml"), "n: 4095", "{name: total, type: uint32, file: total.npy, role: inout"
        )
