"""Wrong variants do not win, right ones are not refused, and timing has no favourites."""

from support import CASES, GpuCase, by, outcomes

SUMS = """
enum Way { serial, atomic, tree, drops_one, gives_nan };
__global__ void sum(float *total, const float *x, int n)
{
    __shared__ float parts[256];
    float part = 0;
    int first = WAY == serial ? 0 : threadIdx.x, stride = WAY == serial ? 1 : 256;
    if (WAY == serial && threadIdx.x > 0)
        return;
    for (int i = first; i < n; i += stride)
        part += WAY == drops_one && i == n / 2 ? 0 : x[i];
    if (WAY != tree) {
        atomicAdd(total, WAY == gives_nan && threadIdx.x == 9 ? __int_as_float(0x7fc00000) : part);
        return;
    }
    parts[threadIdx.x] = part;
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        *total = parts[0];
}
"""

WAIT = """
__device__ void wait_ns(unsigned long long ns)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}
"""


class Trust(GpuCase):
    def sums(self, data):
        space = self.space(
            f"""
            kernel: sum
            problem: {{n: 100000}}
            parameters: {{WAY: [serial, atomic, tree, drops_one, gives_nan]}}
            launch: {{block: 256, grid: 1}}
            arguments:
              - {{name: total, type: float32, count: 1, role: inout, fill: 0}}
              - {{name: x, type: float32, count: n, {data}}}
              - {{name: n, type: int32, value: n}}
            verify: {{also_at: [{{n: 1000}}]}}
            """,
            SUMS,
        )
        expected = {"serial": "ok", "atomic": "ok", "tree": "ok", "drops_one": "wrong", "gives_nan": "wrong"}
        run = self.tune(space)
        self.assertEqual(outcomes("WAY", run), expected, run["variants"])

    def test_a_positive_sum_in_another_order(self):
        self.sums("min: 0.1, max: 1")

    def test_a_random_signed_sum_in_another_order(self):
        self.sums("min: -1, max: 1")

    def test_a_sum_that_cancels_to_nothing(self):
        self.sums("fill: (1 - i % 2 * 2) * (0.3 + i // 2 % 7 / 9)")

    def test_rows_summed_serially_or_by_a_warp(self):
        source = """
            __device__ float sum(const float *x, int n, float shift, int power) {
                float total = 0;
                for (int i = WARP ? threadIdx.x : 0; i < n; i += WARP ? 32 : 1)
                    total += power == 0 ? expf(x[i] - shift) : power == 1 ? x[i] : (x[i] - shift) * (x[i] - shift);
                for (int distance = 16; WARP && distance; distance /= 2) total += __shfl_xor_sync(~0u, total, distance);
                return total;
            }
            __global__ void k(float *softmax, float *normal, const float *all, int n) {
                const float *x = all + blockIdx.x * n;
                float scale = 1 / sum(x, n, 1, 0), mean = sum(x, n, 0, 1) / n, deviation = sqrtf(sum(x, n, mean, 2) / n + 1e-5f);
                for (int i = threadIdx.x; i < n; i += 32) {
                    softmax[blockIdx.x * n + i] = expf(x[i] - 1) * scale;
                    normal[blockIdx.x * n + i] = (x[i] - mean) / deviation;
                }
            }"""
        for domain in ("", ", min: 0.1"):
            space = self.space(
                f"""
                kernel: k
                problem: {{rows: 1024, n: 4096}}
                parameters: {{WARP: [0, 1]}}
                launch: {{block: 32, grid: rows}}
                arguments:
                  - {{name: softmax, type: float32, count: rows * n, role: out}}
                  - {{name: normal, type: float32, count: rows * n, role: out}}
                  - {{name: x, type: float32, count: rows * n{domain}}}
                  - {{name: n, type: int32, value: n}}
                verify: {{also_at: [{{rows: 3, n: 4001}}]}}
                """,
                source,
            )
            self.assert_all_ok(self.tune(space), 2)

    def test_a_rare_fault_does_not_win(self):
        space = self.space(
            """
            kernel: k
            parameters: {RACY: [0, 1]}
            launch: {block: 1, grid: 1}
            arguments: [{name: out, type: int32, count: 1, role: out}]
            """,
            WAIT
            + """
__global__ void k(int *out)
{
    wait_ns(RACY ? 0 : 20000);
    *out = RACY && (unsigned)clock64() * 2654435761u < ~0u / 150 ? 2 : 1;
}
""",
        )
        run = self.tune(space)
        self.assertEqual(run["best"]["parameters"], {"RACY": 0})
        self.assertIn("out[0] is 2", by("RACY", run)[1]["reason"])

    def test_an_output_that_is_only_ever_nan_checks_nothing(self):
        space = self.space(
            """
            kernel: k
            launch: {block: 32, grid: 1}
            arguments: [{name: total, type: float32, count: 1, role: out}]
            """,
            "__global__ void k(float *total) { atomicAdd(total, 1.0f); }",
        )
        self.assertIn("role: inout", self.tune(space, status=1)["variants"][0]["reason"])

    def test_a_copy_that_overruns_both_buffers(self):
        space = self.space(
            """
            kernel: k
            parameters: {EXTRA: [0, 1]}
            launch: {block: 100 + EXTRA, grid: 1}
            arguments:
              - {name: out, type: float32, count: 100, role: out}
              - {name: in, type: float32, count: 100}
            """,
            "__global__ void k(float *out, const float *in) { out[threadIdx.x] = in[threadIdx.x]; }",
        )
        self.assertIn("wrote out[100]", by("EXTRA", self.tune(space))[1]["reason"])

    def test_the_best_wins_first_or_last(self):
        for values in ("4000,4400,4800,5200", "5200,4800,4400,4000"):
            run = self.tune(CASES / "tiny.yaml", "--set", f"CYCLES={values}", "--strategy", "exhaustive", "--fresh")
            self.assertEqual(run["best"]["parameters"], {"CYCLES": 4000})

    def test_a_very_slow_variant_is_launched_once(self):
        space = self.space(
            """
            kernel: k
            parameters: {NS: [1e6, 2e9]}
            launch: {block: 1, grid: 1}
            arguments: [{name: out, type: int32, count: 1, role: out}, {name: ns, type: uint64, value: NS}]
            """,
            WAIT + "__global__ void k(int *out, unsigned long long ns) { wait_ns(ns); *out = 1; }",
        )
        slow = by("NS", self.tune(space))[2_000_000_000]
        self.assertEqual((slow["outcome"], slow["samples"]), ("ok", 1))
        self.assertGreaterEqual(slow["time_us"], 2e6)

    def test_a_cold_cache_is_slower_than_a_warm_one(self):
        space = self.space(
            """
            kernel: k
            launch: {block: 1, grid: 1}
            arguments:
              - {name: out, type: int32, count: 1, role: out}
              - {name: next, type: int32, count: 2**18, fill: (i + 1056) % 2**18}
            """,
            "__global__ void k(int *out, const int *next) { int i = 0; for (int n = 0; n < 200; n++) i = __ldcg(next + i); *out = i; }",
        )
        cold, warm = self.tune(space), self.tune(space, "--l2", "warm")
        self.assertEqual((cold["l2"], warm["l2"], warm["measured"]), ("cold", "warm", 1))
        self.assertGreater(cold["best"]["time_us"], 1.3 * warm["best"]["time_us"])
