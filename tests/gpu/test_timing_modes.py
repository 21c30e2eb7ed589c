"""What holds in graphs and under steady load. tests/bench/timing_modes.py measures how exact they are."""

from support import GpuCase, by

SOURCE = """
__device__ int launches;
extern "C" __global__ void append(int *list, int *count, int n)
{
    if (threadIdx.x < n)
        list[atomicAdd(count, 1) + (long long)launches * (1 << 30)] = threadIdx.x;
    __syncthreads();
    launches = 1;
}
extern "C" __global__ void churn(float *y, const float *x)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = x[i];
    for (int step = 0; step < STEPS; step++)
        value = fmaf(value, value, -1.5f);
    y[i] = value == 7 ? value : x[i];
}"""


class TimingModes(GpuCase):
    def test_counters_and_variables_start_anew_in_a_graph(self):
        space = self.space("""
            kernel: append
            parameters: {BLOCK: [64, 128]}
            defines: {STEPS: 0}
            launch: {block: BLOCK, grid: 1}
            arguments:
              - {name: list, type: int32, count: 64, role: out, compare: unordered}
              - {name: count, type: int32, count: 1, fill: 0, role: inout}
              - {name: n, type: int32, value: 64}
            """, SOURCE)  # fmt: skip
        self.assert_all_ok(self.tune(space, "--timing", "graph"), 2)

    def test_steps_and_clusters_go_into_a_graph(self):
        self.assert_all_ok(self.tune("scan", "--set", "n=1e5", "--timing", "graph", "--max-evals", 6), 6)
        if self.arch >= 90:
            options = ["--set", "n=1e6", "--set", "cols=65536", "--set", "CLUSTER=4", "--max-evals", 2]
            self.assert_all_ok(self.tune("softmax", *options, "--timing", "graph"), 2)

    def test_energy_has_a_clock_and_watts(self):
        space = self.space("""
            kernel: churn
            parameters: {STEPS: [3000, 1000]}
            launch: {block: 256, grid: 4096}
            arguments: [{name: y, type: float32, count: 2**20, role: out}, {name: x, type: float32, count: 2**20}]
            """, SOURCE)  # fmt: skip
        run = self.tune(space, "--objective", "energy")
        self.assertEqual(run["best"]["parameters"], {"STEPS": 1000})
        for variant in by("STEPS", run).values():
            self.assertTrue(5 < variant["watts"] < 2000 and 100 < variant["clock_mhz"] < 5000, variant)
