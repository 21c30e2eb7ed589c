"""A second process works on the GPU during the search."""

import contextlib
import subprocess

from support import GpuCase, by, needs

SPIN = """
__global__ void spin(float *y, int rounds)
{
    float sum = threadIdx.x;
    for (int i = 0; i < rounds; i++)
        sum = sum * 0.5f + 1;
    y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
"""

# It says when it has begun, and then keeps the GPU busy for that many seconds.
NEIGHBOUR = """
#include <chrono>
#include <cstdio>
#include <cstdlib>
int main(int, char **words)
{
    float *y;
    cudaMalloc(&y, 1 << 20);
    auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(atof(words[1]));
    puts("busy"), fflush(stdout);
    while (std::chrono::steady_clock::now() < end) {
        for (int i = 0; i < 8; i++)
            spin<<<1024, 256>>>(y, 1000000);
        cudaDeviceSynchronize();
    }
}
"""


@needs("nvcc")
class Neighbour(GpuCase):
    def setUp(self):
        super().setUp()
        self.write("neighbour.cu", SPIN + NEIGHBOUR)
        self.nvcc("neighbour.cu", "-o", "neighbour")
        self.file = self.space(
            """
            kernel: spin
            parameters: {A: range(24)}
            launch: {block: 256, grid: 128}
            arguments:
              - {name: y, type: float32, count: 128 * 256, role: out}
              - {name: rounds, type: int32, value: 1000000 + 40000 * ((A - 5) % 24)}
            """,
            SPIN,
        )

    @contextlib.contextmanager
    def neighbour(self, seconds):
        with subprocess.Popen([self.folder / "neighbour", str(seconds)], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            try:
                yield
            finally:
                process.kill()

    def hide_nvml(self):
        self.write("lib/empty.c", "")
        self.execute("cc", "-shared", "lib/empty.c", "-o", "lib/libnvidia-ml.so.1")
        self.environment["LD_LIBRARY_PATH"] = f"{self.folder}/lib:{self.environment.get('LD_LIBRARY_PATH', '')}"

    def assert_true_times(self, run):
        """The time grows with the rounds, so one that was disturbed stands out."""
        self.assertEqual(run["best"]["parameters"], {"A": 5})
        self.assertEqual([variant["disturbed"] for variant in run["variants"]], [False] * 24)
        for value, variant in by("A", run).items():
            expected = 1 + 0.04 * ((value - 5) % 24)
            self.assertAlmostEqual(variant["time_us"] / run["best"]["time_us"], expected, delta=0.1 * expected)

    def check_whole_search(self):
        with self.neighbour(60):
            shared = self.tune(self.file)
        self.assertEqual([variant["disturbed"] for variant in shared["variants"]], [True] * 24)
        self.assert_has(" ".join(shared["warnings"]), "the GPU was shared", "tune again when the machine is quiet")
        quiet = self.tune(self.file)
        self.assertEqual(quiet["measured"], 24)
        self.assert_true_times(quiet)

    def test_no_time_from_a_shared_gpu_is_kept(self):
        self.check_whole_search()

    def test_nor_without_nvml(self):
        self.hide_nvml()
        self.check_whole_search()

    def test_a_neighbour_that_leaves_during_the_search(self):
        self.hide_nvml()
        with self.neighbour(2):
            self.tune(self.file)
        self.assert_true_times(self.tune(self.file))

    def test_a_shard_on_a_shared_gpu(self):
        with self.neighbour(60):
            self.gputune(self.file, "--shard", "1/2")
        self.gputune(self.file, "--shard", "2/2")
        self.gputune("import", "gputune.shard-1-of-2.db", "gputune.shard-2-of-2.db")
        merged = self.tune(self.file)
        self.assertEqual(merged["measured"], 12)
        self.assert_true_times(merged)
