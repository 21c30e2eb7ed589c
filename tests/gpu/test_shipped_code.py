"""The code that is timed is the code that the user's build makes."""

import shlex
import shutil

from nvcc_code import assert_built_as_by_nvcc
from support import HOST_CASES, GpuCase, needs, pack

# FAST skips most of the rounds, which change nothing. What nvcc makes of it is up to each test.
DEPENDS_ON_COMPILER = """
__global__ void k(float *y, int rounds)
{
#ifdef __CUDACC_RTC__
    rounds /= FAST ? 4 : 1;
#else
    %s;
#endif
    float sum = threadIdx.x;
    for (int i = 0; i < rounds; i++)
        sum = sum * 0.5f + 1;
    y[threadIdx.x] = sum;
}
"""


@needs("nvcc")
class WithNvcc(GpuCase):
    def assert_winner_is_plain(self, space, source, *step):
        self.gputune("show", space, "--dump", "winner")
        flags = shlex.split(self.gputune("export", space, "--format", "flags", *step).stdout)
        cubin = min((self.folder / "winner").glob("*.cubin")).read_bytes()
        assert_built_as_by_nvcc(self, cubin, source, f"-arch=sm_{self.arch}", *flags)
        shutil.rmtree(self.folder / "winner")

    def test_a_kernel_whose_address_changes_its_code(self):
        self.assert_all_ok(self.tune(HOST_CASES / "other_code.yaml"), 1)
        self.assert_winner_is_plain(HOST_CASES / "other_code.yaml", HOST_CASES / "other_code.cu")

    def test_the_built_ins(self):
        for name in ("repack", "reduce", "scan", "matmul", "fft", "eigenvalues"):
            with self.subTest(name):
                self.gputune("init", name, "-o", name)
                (space,) = (self.folder / name).rglob("*.yaml")
                space.write_text(space.read_text() + "compiler: nvcc\n")
                self.gputune(space, "--max-evals", 4)
                self.assert_winner_is_plain(space, next((self.folder / name).rglob(f"{name}.cu")))

    def tune_for_header(self, with_nvcc):
        space = """
            kernel: k
            parameters: {FAST: [0, 1]}
            launch: {block: 32, grid: 1}
            arguments: [{name: y, type: float32, count: 32, role: out}, {name: rounds, type: int32, value: 100000}]
            """
        run = self.tune(self.space(space, DEPENDS_ON_COMPILER % with_nvcc), "--header", "k.h")
        self.assertEqual(run["best"]["parameters"], {"FAST": 1})
        return run, " ".join(run["warnings"])

    def test_a_gain_that_nvcc_keeps(self):
        run, warnings = self.tune_for_header("rounds /= FAST ? 4 : 1")
        self.assertGreater(run["with_nvcc"]["speedup"], 3)
        self.assertNotIn("nvcc", warnings)

    def test_a_gain_that_nvcc_loses(self):
        run, warnings = self.tune_for_header("rounds *= FAST ? 2 : 1")
        self.assertLess(run["with_nvcc"]["speedup"], 0.6)
        self.assertIn("the gain is lost when nvcc", warnings)

    def test_a_winner_that_nvcc_gets_wrong(self):
        _, warnings = self.tune_for_header("rounds = FAST ? 1 : rounds")
        self.assertIn("builds it, the winner fails (wrong)", warnings)


class OrdinaryCode(GpuCase):
    def test_ptx_for_one_architecture(self):
        if self.arch != 90:
            self.skipTest("the GPU is not an sm_90")
        self.assert_all_ok(self.tune(HOST_CASES / "sm90a.yaml"), 1)

    def test_child_launches(self):
        self.assert_all_ok(self.tune(HOST_CASES / "child_launch.yaml"), 2)

    @needs("nvcc")
    def test_child_launches_through_nvcc(self):
        shutil.copy(HOST_CASES / "child_launch.cu", self.folder)
        self.write("k.yaml", (HOST_CASES / "child_launch.yaml").read_text() + "compiler: nvcc\n")
        self.assert_all_ok(self.tune("k.yaml"), 2)

    def test_a_symbol_that_is_a_variable_template(self):
        source = """
            template <typename T, int N> __constant__ T weights[N];
            __global__ void k(float *y) { y[threadIdx.x] = weights<float, 4>[threadIdx.x] * (DOUBLED ? 2 : 1); }
            """
        space = """
            kernel: k
            parameters: {DOUBLED: [0]}
            launch: {block: 4, grid: 1}
            symbols: [{name: "weights<float, 4>", type: float32, count: 4, fill: i + 1}]
            arguments: [{name: y, type: float32, count: 4, role: out, expect: y.bin}]
            """
        self.write("y.bin", pack("f", [1, 2, 3, 4]))
        self.assert_all_ok(self.tune(self.space(space, source)), 1)

    def test_a_sweep_past_the_baselines_limit(self):
        small, large = self.json("tune", HOST_CASES / "strawman.yaml")["runs"]
        self.assertNotIn("baseline", " ".join(small["warnings"]))
        self.assert_has(" ".join(large["warnings"]), "the baseline, ROWS=8, is not valid here", "over ROWS=1")
