"""Rewritten PTX, run on a GPU: alone, in an embedded header, and in whole programs."""

import json
import sys

from support import CUDA_INCLUDE, DATA, GpuCase, needs

ARITHMETIC = """
    kernel: arithmetic
    automatic: true
    problem: {width: 100, height: 24, divisor: [1, 7, 64, 2147483647]}
    launch: {block: [16, 6], grid: ["cdiv(width, 16)", "cdiv(height, 6)"]}
    buffers: [{name: seen, type: int32, count: 1, role: inout, fill: 0}]
    arguments:
      - {name: out, type: int64, count: width * height, role: out}
      - {name: in, type: int32, count: width * height, min: 0, max: 2147483647}
      - {name: width, type: int32, value: width}
      - {name: height, type: int32, value: height}
      - {name: divisor, type: int32, value: divisor}
      - {name: wide, type: int64, value: "divisor * 1000003 if divisor > 7 else divisor"}
      - {name: half, type: float32, value: 0.5}
      - name: extra
        fields: [{name: step, type: int16, value: 3}, {name: bias, type: int8, value: -2}, {name: seen_at, into: seen}]
    """
USUAL = 40


class Rewriting(GpuCase):
    def test_every_mix_of_rewrites_gives_the_same_bits(self):
        space = self.space(ARITHMETIC, (DATA / "programs/arithmetic.cu").read_text())
        for run in self.json("tune", space, "--strategy", "random", "--max-evals", 25)["runs"]:
            self.assert_all_ok(run, 25)

    @needs("cc")
    def test_the_embedded_launch_tests_the_conditions(self):
        text = """
            kernel: divides
            automatic: true
            problem: {n: 1024}
            defines: {OFFSET: "1"}
            parameters: {AUTO_INTEGERS: [true], AUTO_ALIGNED: [true], AUTO_READ_ONLY: [true], AUTO_ITEMS: [2]}
            launch: {block: 64, grid: "cdiv(n, 64)"}
            arguments:
              - {name: out, type: int32, count: n, role: out}
              - {name: in, type: int32, count: n}
              - {name: n, type: int32, value: n}
              - {name: divisor, type: int32, value: 7}
            """
        self.gputune(
            self.space(text, (DATA / "programs/divides.cu").read_text()), "--max-evals", 1, "--header", "k.h", "--embed"
        )
        driver = [f"-I{CUDA_INCLUDE}", f"-L{CUDA_INCLUDE}/../lib64/stubs", "-lcuda"]
        self.execute("cc", "-I.", DATA / "programs/rewritten_header.c", *driver, "-o", "app")
        self.assertEqual(self.execute("./app").stdout.split(), ["1", "0", "16", "0", "1", "1", "1", "1", "10"])


@needs("nvcc")
class Programs(GpuCase):
    def counts(self, *command):
        """Runs it both ways, and gives the launches that were swapped and passed over."""
        done = self.gputune("run", "--json", "-o", "counts.json", "--", *command)
        self.assertEqual(done.stdout, self.execute(*command).stdout)
        counts = json.loads(self.read("counts.json"))
        return counts["swapped"], counts["passed_over"]

    def optimize(self, *command):
        few = ["AUTO_REGISTERS=0", "AUTO_SHARED_SPILLS=0", "AUTO_PTXAS=off", "AUTO_CARVEOUT=off", "AUTO_BOUNDS=0"]
        return self.json("optimize", *(word for setting in few for word in ("--set", setting)), "--", *command)

    def test_each_broken_assumption_gives_the_originals_result(self):
        self.nvcc("-O2", DATA / "programs/assumptions.cu", "-o", "app")
        kernels = {kernel["name"]: kernel for kernel in self.optimize("./app")["kernels"]}
        self.assertEqual({name: kernel["reason"] for name, kernel in kernels.items()}, {"mix": "", "tally": ""})
        self.assertIn("read-only loads", kernels["mix"]["changes"])
        expected = {
            "usual": (USUAL, 0),
            "size": (USUAL, 1),
            "divisor": (USUAL, 1),
            "constant": (USUAL + 1, 0),
            "graph": (USUAL + 3, 2),
            "threads": (USUAL + 40, 0),
            "reset": (2 * USUAL, 0),
        }
        for way, counts in expected.items():
            with self.subTest(way):
                self.assertEqual(self.counts("./app", way), counts)
        for way in ("aliased", "misaligned"):  # a rewrite that does not need the assumption may take the launch
            with self.subTest(way):
                self.assertEqual(sum(self.counts("./app", way)), USUAL + 1)
        self.nvcc("-O2", "-DNDEBUG", "-lineinfo", DATA / "programs/assumptions.cu", "-o", "app")
        self.assertEqual(self.counts("./app"), (0, USUAL))

    def test_a_kernel_that_runs_only_in_a_graph(self):
        self.nvcc("-O2", DATA / "programs/assumptions.cu", "-o", "app")
        self.assertEqual([kernel["reason"] for kernel in self.optimize("./app", "graph_only")["kernels"]], [""])
        self.assertEqual(self.counts("./app", "graph_only"), (USUAL // 2, 0))

    def test_cublas_is_named_as_a_closed_library(self):
        source = """
            #include <cublas_v2.h>
            int main() {
                float *data, one = 1;
                cublasHandle_t handle;
                cudaMalloc(&data, 3 << 20);
                cudaMemset(data, 0, 3 << 20);
                cublasCreate(&handle);
                cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
                for (int n : {79, 256})
                    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, data, n, data + (1 << 18), n, &one,
                                data + (2 << 18), n);
                return cudaDeviceSynchronize();
            }"""
        self.nvcc("-include", "initializer_list", self.write("main.cu", source), "-lcublas", "-o", "app")
        reasons = {kernel["reason"] for kernel in self.optimize("./app")["kernels"]}
        self.assertEqual(reasons, {"it is from one of NVIDIA's closed libraries, which are left alone"})

    def test_a_library_in_a_child_of_python_with_streams_for_each_thread(self):
        options = ["-O2", "-shared", "-Xcompiler=-fPIC", "--default-stream=per-thread"]
        self.nvcc(*options, DATA / "programs/assumptions.cu", "-o", "kernels.so")
        child = "import ctypes; ctypes.CDLL('./kernels.so').run(b'divisor')"
        command = [sys.executable, "-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"]
        self.assertGreater(self.optimize(*command)["speedup"], 1)
        self.assertEqual(self.counts(*command), (USUAL, 1))

    def test_ptx_from_another_branch_than_the_running_code_is_left_alone(self):
        source = """
            #include <cstdio>
            #if __CUDA_ARCH__ >= 800
            #define FIRST 30
            #else
            #define FIRST 60
            #endif
            __global__ void branches(int *out, int divisor) { out[threadIdx.x] = (threadIdx.x + FIRST) / divisor; }
            int main() {
                int *out, first;
                cudaMalloc(&out, 1024);
                branches<<<1, 256>>>(out, 3);
                cudaMemcpy(&first, out, 4, cudaMemcpyDeviceToHost);
                printf("%d\\n", first);
            }"""
        own = f"-gencode=arch=compute_{self.arch},code=sm_{self.arch}"
        self.execute(
            "nvcc", own, "-gencode=arch=compute_75,code=compute_75", self.write("main.cu", source), "-o", "app"
        )
        self.assertIn("does not give the program's output", self.optimize("./app")["kernels"][0]["reason"])
