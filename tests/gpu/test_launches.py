"""Launch shapes, steps, and ways of compiling."""

from support import GpuCase, by, needs, npy, outcomes

SUM_IN_STEPS = """
__global__ void square(int *x, int n)
{
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        x[i] = i % 100 * (i % 100);
}

__global__ void partial(int *sums, const int *x, int n)
{
    int sum = 0;
    for (int i = blockIdx.x; i < n; i += gridDim.x)
        sum += x[i];
    if (ATOMIC)
        atomicAdd(sums, sum);
    else
        sums[blockIdx.x] = sum;
}

__global__ void finish(int *total, const int *sums, int count)
{
    *total = 0;
    for (int i = 0; i < count; i++)
        *total += sums[i];
}
"""

HOST_PROGRAM = """
#include <cstdio>
template <int N> __global__ void k(int *out) { out[threadIdx.x] = N * FACTOR + threadIdx.x; }
%s
#include <vector>
int main() { std::vector<int> v(3); std::printf("%%zu", v.size()); }
%s
"""


class Launches(GpuCase):
    def test_three_dimensions(self):
        self.write("want.npy", npy("i", range(8 * 12 * 6)))
        space = self.space(
            """
            kernel: k
            parameters: {BX: [8, 2], BZ: [1, 3]}
            launch: {block: "BX, 4, BZ", grid: [8 // BX, 3, 6 // BZ]}
            arguments: [{name: out, role: out, expect: want.npy}]
            """,
            """
            __global__ void k(int *out)
            {
                int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
                int i = ((blockIdx.z * blockDim.z + threadIdx.z) * 12 + y) * 8 + x;
                if (i == 0)
                    printf("this must stay out of the JSON\\n");
                out[i] = i;
            }
            """,
        )
        self.assert_all_ok(self.tune(space), 4)

    def test_steps_with_setup_conditions_and_scratch(self):
        self.write("want.npy", npy("i", [sum((i % 100) ** 2 for i in range(5000))]))
        space = self.space(
            """
            problem: {n: 5000}
            parameters: {BLOCKS: [7, 300], ATOMIC: [0, 1], CLEARED: [1, 0]}
            constraints: [ATOMIC or CLEARED]
            arguments:
              - {name: total, role: out, expect: want.npy}
              - {name: x, type: int32, count: n}
              - {name: sums, type: int32, count: 1 if ATOMIC else BLOCKS, role: scratch}
              - {name: n, type: int32, value: n}
              - {name: count, type: int32, value: 1 if ATOMIC else BLOCKS}
            setup:
              - {kernel: square, block: 256, grid: 1, arguments: [x, n]}
            steps:
              - {memset: sums, value: 0, when: ATOMIC and CLEARED}
              - {kernel: partial, block: 1, grid: BLOCKS, arguments: [sums, x, n]}
              - {kernel: finish, block: 1, grid: 1, arguments: [total, sums, count]}
            """,
            SUM_IN_STEPS,
        )
        run = self.tune(space)
        self.assertEqual(len(run["variants"]), 6)
        for variant in run["variants"]:
            self.assertEqual(variant["outcome"], "ok" if variant["parameters"]["CLEARED"] else "wrong", variant)

    def test_cooperative_launch(self):
        self.write("want.npy", npy("i", [1]))
        space = self.space(
            """
            kernel: k
            parameters: {PER_SM: [1, 2, 1000]}
            launch: {block: 64, grid: PER_SM * device.sms, cooperative: true}
            arguments:
              - {name: out, role: out, expect: want.npy}
              - {name: arrived, type: uint32, count: 1, fill: 0, role: inout, max_mismatches: 1}
            """,
            """
            #include <cooperative_groups.h>
            __global__ void k(int *out, unsigned *arrived)
            {
                atomicAdd(arrived, 1);
                cooperative_groups::this_grid().sync();
                *out = *(volatile unsigned *)arrived == gridDim.x * blockDim.x;
            }
            """,
        )
        self.assertEqual(outcomes("PER_SM", self.tune(space)), {1: "ok", 2: "ok", 1000: "launch_failed"})

    def test_clusters(self):
        if self.arch < 90:
            self.skipTest("clusters need sm_90")
        self.write("want.npy", npy("i", [1] * 8))
        space = self.space(
            """
            kernel: k
            parameters: {SIZE: [2, 4, 3]}
            launch: {block: 1, grid: 8, cluster: SIZE}
            arguments: [{name: out, role: out, expect: want.npy}]
            """,
            "__global__ void k(int *out) { out[blockIdx.x] = __clusterSizeInBlocks() == SIZE; }",
        )
        self.assertEqual(outcomes("SIZE", self.tune(space)), {2: "ok", 4: "ok", 3: "skipped"})

    def test_too_many_registers_never_gives_a_time(self):
        space = self.space(
            """
            kernel: k
            parameters: {BLOCK: [128, 1024], CAP: [255, 64]}
            options: ["-maxrregcount=${CAP}"]
            launch: {block: BLOCK, grid: 1024 // BLOCK}
            arguments:
              - {name: out, type: float32, count: 1024, role: out}
              - {name: in, type: float32, count: 1024 + 128}
            """,
            """
            __global__ void k(float *out, const volatile float *in)
            {
                float held[128], sum = 0;
                int t = blockIdx.x * blockDim.x + threadIdx.x;
            #pragma unroll
                for (int i = 0; i < 128; i++)
                    held[i] = in[t + i];
            #pragma unroll
                for (int i = 0; i < 128; i++)
                    sum = sum * in[t] + held[127 - i];
                out[t] = sum;
            }
            """,
        )
        for variant in self.tune(space)["variants"]:
            refused = variant["parameters"] == {"BLOCK": 1024, "CAP": 255}
            self.assertEqual(
                (variant["outcome"], variant["time_us"] is None), ("skipped" if refused else "ok", refused)
            )
            self.assertEqual(variant["local_bytes"] > 0, variant["parameters"]["CAP"] == 64)

    def test_types_and_operations_from_the_problem(self):
        space = self.space(
            """
            kernel: k<REAL>
            problem: {n: 1000, real: float32, op: add}
            defines: {REAL: real, OP: op}
            parameters: {BLOCK: [64, 128]}
            launch: {block: BLOCK, grid: "cdiv(n, BLOCK)", shared: BLOCK * sizeof(real)}
            arguments:
              - {name: out, type: real, count: n, role: out}
              - {name: in, type: real, count: n}
              - {name: by, type: real, value: 3}
              - {name: n, type: int, value: n}
            """,
            """
            template <typename T> __global__ void k(T *out, const T *in, T by, int n)
            {
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n)
                    out[i] = OP_IS_add ? in[i] + by : in[i] * by;
            }
            """,
        )
        self.use_empty_cache()
        sets = ["--set", "n=1e3,1e4", "--set", "real=float32,float64", "--set", "op=add,multiply"]
        runs = self.json("tune", space, *sets)["runs"]
        self.assertEqual(sum(run["compiled"] for run in runs), 4)
        for run in runs:
            self.assert_all_ok(run, 2)

    def test_fast_math_wins_only_within_the_tolerance(self):
        text = """
            kernel: k
            parameters: {FAST: [false, true]}
            options: [{flag: --use_fast_math, when: FAST}]
            launch: {block: 256, grid: 4}
            arguments:
              - {name: out, type: float32, count: 1024, role: out, atol: %s}
              - {name: in, type: float32, count: 1024, min: 1000, max: 10000}
            """
        source = (
            "__global__ void k(float *o, const float *x) { int i = blockIdx.x * 256 + threadIdx.x; o[i] = sinf(x[i]); }"
        )
        self.assertEqual(outcomes("FAST", self.tune(self.space(text % "1e-6", source))), {False: "ok", True: "wrong"})
        self.assertEqual(outcomes("FAST", self.tune(self.space(text % "1e-2"))), {False: "ok", True: "ok"})

    def test_wgmma_is_built_for_its_own_architecture(self):
        if self.arch != 90:
            self.skipTest("wgmma needs sm_90")
        space = self.space(
            """
            kernel: k
            launch: {block: 128, grid: 1}
            arguments: [{name: out, type: int32, count: 128, role: out}]
            """,
            '__global__ void k(int *out) { asm volatile("wgmma.fence.sync.aligned;"); out[threadIdx.x] = 1; }',
        )
        self.assert_all_ok(self.tune(space), 1)
        self.gputune("show", space, "--dump", "winner")
        self.assertIn(".target sm_90a", self.read("winner/k.ptx"))

    def host_program(self, more, opening="", closing=""):
        self.write("want.npy", npy("i", [6, 7]))
        text = """
            kernel: k<N>
            parameters: {N: [2, 3], FACTOR: [3, 2]}
            constraints: [N * FACTOR != 4]
            launch: {block: 2, grid: 1}
            arguments: [{name: out, role: out, expect: want.npy}]
            """
        run = self.tune(self.space(text + more, HOST_PROGRAM % (opening, closing)))
        found = sorted((v["parameters"]["N"] * v["parameters"]["FACTOR"], v["outcome"]) for v in run["variants"])
        self.assertEqual(found, [(6, "ok"), (6, "ok"), (9, "wrong")])

    def test_host_code_behind_a_guard(self):
        self.host_program("", "#ifndef __CUDACC_RTC__", "#endif")

    @needs("nvcc")
    def test_host_code_through_nvcc(self):
        self.host_program("compiler: nvcc")

    def test_a_failed_assert_costs_one_variant(self):
        space = self.space(
            """
            kernel: k
            parameters: {LIMIT: [64, 5, 32]}
            launch: {block: 32, grid: 1}
            arguments: [{name: out, type: int32, count: 32, role: out}]
            """,
            "#include <assert.h>\n__global__ void k(int *out) { assert(threadIdx.x < LIMIT); out[threadIdx.x] = 1; }",
        )
        run = self.tune(space)
        self.assertEqual(outcomes("LIMIT", run), {64: "ok", 5: "crashed", 32: "ok"})
        self.assertIn("ASSERT", by("LIMIT", run)[5]["reason"])
