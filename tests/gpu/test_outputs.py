"""Types, ways to compare, and hidden state, each with a right variant that passes and a wrong one that does not."""

from support import GpuCase, by, needs, npy, outcomes, pack

INDEX = "#define I int(blockIdx.x * blockDim.x + threadIdx.x)\n"


class Outputs(GpuCase):
    def ways(self, source, arguments, count=3, n=100001, more="", flags=()):
        space = self.space(
            f"kernel: k\nproblem: {{n: {n}}}\nparameters: {{WAY: range({count})}}\n"
            f"launch: {{block: 128, grid: 'cdiv(n, 128)'}}\n{more}\narguments:\n"
            + "".join(f"  - {{{argument}}}\n" for argument in [*arguments, "name: n, type: int32, value: n"]),
            INDEX + source,
        )
        return self.tune(space, *flags)

    def assert_only_last_is_wrong(self, run, *pieces):
        found = [variant["outcome"] for _, variant in sorted(by("WAY", run).items())]
        self.assertEqual(found, ["ok"] * (len(found) - 1) + ["wrong"], run["variants"])
        self.assert_has(by("WAY", run)[len(found) - 1]["reason"], *pieces)

    def test_each_field_of_a_struct_has_its_own_tolerance(self):
        source = """
            struct Hit { float score; short id; };
            __global__ void k(Hit *out, const float *x, int n) {
                if (I >= n) return;
                float s = 0;
                for (int j = 0; j < 8; j++) s += x[(WAY == 1 ? 7 - j : j) * n + I];
                out[I] = {s, short(I + (WAY == 2 && I == 77))};
            }"""
        out = "name: out, count: n, role: out, element: [{name: score, type: float32}, {name: id, type: int16}]"
        self.assert_only_last_is_wrong(
            self.ways(source, [out, "name: x, type: float32, count: 8 * n"]), "out[77].id is 78; expected 77"
        )

    def test_partial_sums(self):
        source = """
            __global__ void k(float *out, const float *x, int n) {
                if (I < n - (WAY == 2)) atomicAdd(&out[WAY ? I % 97 : blockIdx.x], x[I]);
            }"""
        out = "name: out, type: float32, count: 1024, role: inout, fill: 0, compare: sum"
        self.assert_only_last_is_wrong(self.ways(source, [out, "name: x, type: float32, count: n"]), "the sum of out")

    def test_unordered_floats_within_the_tolerance(self):
        source = """
            __global__ void k(float *out, int *count, const float *x, int n) {
                if (I < n && I % 3 == 0) out[atomicAdd(count, 1)] = WAY == 0 ? x[I] / 3 : WAY == 1 ? x[I] * (1 / 3.f) : x[I] / 3.01f;
            }"""
        arguments = ["name: out, type: float32, count: n, role: out, compare: unordered"]
        arguments += ["name: count, type: int32, count: 1, role: inout, fill: 0", "name: x, type: float32, count: n"]
        self.assert_only_last_is_wrong(self.ways(source, arguments), "in any order")

    def test_a_compaction_does_not_loosen_the_tolerance(self):
        source = """
            __global__ void k(float *out, const float *x, int n) {
                for (int i = 0, kept = 0; I == 0 && i < n; i++)
                    if (float(x[i]) * 64 - floorf(x[i] * 64) < 0.5f) out[kept++] = x[i] * (WAY ? 1.01f : 1);
            }"""
        run = self.ways(
            source, ["name: out, type: float32, count: n, role: out", "name: x, type: float32, count: n"], 2
        )
        self.assert_only_last_is_wrong(run, "out[")

    def test_ulps_on_integers(self):
        source = "__global__ void k(signed char *q, const float *x, int n) { if (I < n) q[I] = x[I] * 100 + WAY; }"
        run = self.ways(
            source, ["name: q, type: int8, count: n, role: out, ulps: 1", "name: x, type: float32, count: n"]
        )
        self.assert_only_last_is_wrong(run, "ulps 1")

    def test_packed_types_use_both_halves(self):
        source = """
            __device__ float e2m1(int code) { return (code & 8 ? -1 : 1) * ((code & 7) < 4 ? (code & 7) / 2.f : (code & 7) == 7 ? 6 : (code & 7) - 2); }
            __global__ void k(unsigned char *out, float *y, const unsigned char *q, const unsigned char *f, int n) {
                if (I >= n) return;
                out[I] = WAY == 1 ? q[I] & 15 : q[I];
                y[I] = e2m1(f[I] & 15) + e2m1(f[I] >> 4);
            }"""
        arguments = ["name: out, type: int4x2, count: n, role: out", "name: y, type: float32, count: n, role: out"]
        arguments += ["name: q, type: int4x2, count: n", "name: f, type: float4_e2m1x2, count: n"]
        self.assert_only_last_is_wrong(self.ways(source, arguments, 2), "of 200002 values differ")

    def test_float32_expected_values_for_narrower_outputs(self):
        source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16 *y, int n) { if (I < n) y[I] = I * (WAY ? 0.31f : 0.3f) - 150; }"
        values = [i * 0.3 - 150 for i in range(1000)]
        self.write("want.npy", npy("f", values))
        self.write("want.bin", pack("f", values))
        for name in ("want.npy", "want.bin"):
            run = self.ways(source, [f"name: y, type: bfloat16, count: n, role: out, expect: {name}"], 2, n=1000)
            self.assert_only_last_is_wrong(run, "y[")

    def test_normal_data(self):
        source = """
            __global__ void k(double *moments, const float *x, int n) {
                if (I < n) atomicAdd(moments, x[I] / double(n)), atomicAdd(moments + 1, double(x[I]) * x[I] / n);
            }"""
        self.write("want.npy", npy("d", [3, 9.25]))
        moments = "name: moments, type: float64, count: 2, role: inout, fill: 0, expect: want.npy, rtol: 0.002, atol: 0"
        self.assert_all_ok(
            self.ways(source, [moments, "name: x, type: float32, count: n, fill: normal, mean: 3, std: 0.5"], 1), 1
        )

    def test_a_variable_that_only_the_variant_needs_reset(self):
        source = """
            namespace state { __device__ unsigned arrived; }
            __global__ void k(int *last, int n) {
                if (threadIdx.x || (WAY ? atomicAdd(&state::arrived, 1) : blockIdx.x) != gridDim.x - 1) return;
                *last = n;
                if (WAY == 1) state::arrived = 0;
            }"""
        run = self.ways(source, ["name: last, type: int32, count: 1, role: out"])
        self.assert_only_last_is_wrong(run, "state::arrived", "second launch")
        self.assertNotIn("arrived", "".join(run["warnings"]))

    def test_shared_memory_that_was_never_written(self):
        source = """
            __global__ void k(float *y, const float *x, int n) {
                __shared__ volatile float halo[129];
                halo[threadIdx.x] = I < n ? x[I] : 0;
                if (!WAY) halo[128] = 0;
                __syncthreads();
                if (I < n) y[I] = halo[threadIdx.x] + halo[threadIdx.x + 1];
            }"""
        arguments = ["name: y, type: float32, count: n, role: out", "name: x, type: float32, count: n"]
        self.assert_only_last_is_wrong(self.ways(source, arguments, 2), "y[")

    def test_kinds_that_the_reference_cannot_take_are_dropped(self):
        faults = {
            "y[I] = sqrtf(x[I]);": "NaN",
            "y[I] = 1 + x[I]; if (x[I] < 0) y[n] = 0;": "out of bounds",
            "y[I] = 1 + x[I]; if (x[I] < 0) __trap();": "CUDA_ERROR",
            "y[I] = 1 + x[I]; for (long long t = clock64(); I < 9 && x[I] < 0 && clock64() - t < 4e9;);": "still running",
        }
        for body, cause in faults.items():
            source = f"__global__ void k(float *y, const float *x, int n) {{ if (I < n) {{ {body} y[I] += WAY; }} }}"
            arguments = ["name: y, type: float32, count: n, role: out", "name: x, type: float32, count: n"]
            run = self.ways(source, arguments, 2, n=1000, flags=["--timeout", "500ms"])
            self.assert_only_last_is_wrong(run)
            self.assert_has("\n".join(run["warnings"]), "nothing was checked on signed", cause, "min: 0")
            self.assertEqual(run["checked_on"][:3], ["timing", "scales", "sparse"])

    def test_misaligned_planes_and_bytes_pass_when_they_are_right(self):
        source = """
            __global__ void k(unsigned char **out, const short *x, int n) {
                if (I < n) out[0][I] = x[I], out[1][I] = x[I] >> (WAY && size_t(x) % 4 ? 7 : 8);
            }"""
        arguments = ["name: out, type: uint8, count: n, planes: 2, role: out, align: 1"]
        run = self.ways(source, [*arguments, "name: x, type: int16, count: n, align: 2"], 2)
        self.assert_only_last_is_wrong(run, "x aligned to only 2 bytes", "out[1][")

    @needs("compute-sanitizer")
    def test_the_sanitizer_sees_reads_that_change_no_output(self):
        source = """
            __global__ void k(float *y, const volatile float *x, volatile float *spare, int n) {
                if (I >= n) return;
                if (WAY == 1) x[I + 1];
                if (WAY == 2) spare[I];
                y[I] = 2 * x[I];
            }"""
        arguments = ["name: y, type: float32, count: n, role: out", "name: x, type: float32, count: n"]
        run = self.ways(
            source, [*arguments, "name: spare, type: float32, count: n, role: scratch"], flags=["--sanitize"]
        )
        if any("could not run" in warning for warning in run["warnings"]):
            self.skipTest("compute-sanitizer does not work on this machine")
        self.assertEqual(outcomes("WAY", run), {0: "ok", 1: "wrong", 2: "wrong"})
        self.assertIn("memcheck: Invalid __global__ read", by("WAY", run)[1]["reason"])
        self.assertIn("initcheck: Uninitialized", by("WAY", run)[2]["reason"])
