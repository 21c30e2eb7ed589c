"""Data reaches kernels as the space file says. Expected values are computed here, on the host."""

import math

from support import GpuCase, npy, outcomes, pack, real_gpu

COPY = """
template <typename T> __global__ void copy(T *out, const T *in, long long n)
{
    for (long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; i < n; i += gridDim.x * (long long)blockDim.x)
        out[i] = in[i];
}
"""


class Arguments(GpuCase):
    def test_scalars_of_every_type(self):
        self.write(
            "want.npy", npy("d", [-5, 250, -300, 65000, -7e4, 4e9, -(2**40), 2**63, 1.5, -2.5, 0.25, 1e300, 1, 7])
        )
        space = self.space(
            """
            kernel: k
            launch: {block: 1, grid: 1}
            arguments:
              - {name: out, role: out, expect: want.npy, rtol: 0, atol: 0}
              - {name: a, type: int8, value: -5}
              - {name: b, type: unsigned char, value: 250}
              - {name: c, type: short, value: -300}
              - {name: d, type: uint16_t, value: 65000}
              - {name: e, type: int, value: -7e4}
              - {name: f, type: uint32, value: 4e9}
              - {name: g, type: long long, value: -2**40}
              - {name: h, type: size_t, value: 0x8000000000000000}
              - {name: j, type: half, value: 1.5}
              - {name: k, type: bfloat16, value: -2.5}
              - {name: l, type: float, value: 1 / 4}
              - {name: m, type: double, value: 1e300}
              - {name: n, type: bool, value: true}
              - {name: o, type: float4, value: [1, 2, 3, 4]}
            """,
            """
            #include <cuda_bf16.h>
            #include <cuda_fp16.h>
            #include <cstdint>
            __global__ void k(double *out, int8_t a, uint8_t b, short c, std::uint16_t d, int e, uint f, long long g,
                              size_t h, __half j, __nv_bfloat16 k, float l, double m, bool n, float4 o)
            {
                double all[] = {(double)a, (double)b, (double)c, (double)d, (double)e, (double)f, (double)g, (double)h,
                                (float)j, (float)k, l, m, (double)n, o.z + o.w};
                for (int i = 0; i < 14; i++)
                    out[i] = all[i];
            }
            """,
        )
        self.assert_all_ok(self.tune(space), 1)

    def test_a_struct_with_padding_arrays_and_pointers(self):
        self.write("want.bin", pack("f", [3 + 0.5 * i + 20 + 9 + 7 for i in range(100)]))
        space = self.space(
            """
            kernel: k
            launch: {block: 100, grid: 1}
            arguments:
              - name: job
                fields:
                  - {name: flag, type: int8, value: 3}
                  - {name: scale, type: float64, value: 0.5}
                  - {name: taps, type: int16, value: [10, 20, 30]}
                  - {name: in, type: float32, count: 100, fill: i}
                  - name: inner
                    fields: [{name: c, type: int8, value: 1}, {name: v, type: float2, value: [8, 9]}]
                  - {name: last, type: int8, value: 7}
              - {name: out, type: float32, count: 100, role: out, expect: want.bin}
            """,
            """
            struct Job { char flag; double scale; short taps[3]; const float *in; struct { char c; float2 v; } inner; char last; };
            __global__ void k(Job job, float *out)
            {
                out[threadIdx.x] = job.flag + job.scale * job.in[threadIdx.x] + job.taps[1] + job.inner.v.y + job.last;
            }
            """,
        )
        self.assert_all_ok(self.tune(space), 1)

    def test_fills_by_expression_mean_what_python_means(self):
        fills = {
            ("int", "i"): "(i - 500) // 7 + (i - 500) % -3 + (i & 5) * 2 ** (i % 4) + [4, 5, 6][i % 3]",
            ("double", "d"): "sin(2 * pi * i / 1000) / 3 if 10 < i <= 900 else -(i % 2.5)",
            ("half", "e"): "i / 7 - 50",
        }
        for (name, code), fill in fills.items():
            values = [eval(fill, {"i": i, "sin": math.sin, "pi": math.pi}) for i in range(1000)]
            self.write("want.npy", npy(code, values))
            space = self.space(
                f"""
                kernel: copy<{name}>
                launch: {{block: 256, grid: 4}}
                arguments:
                  - {{name: out, role: out, expect: want.npy}}
                  - {{name: in, type: {name}, count: 1000, fill: "{fill}"}}
                  - {{name: n, type: int64, value: 1000}}
                verify: {{rtol: 1e-14, atol: 1e-15}}
                """,
                "#include <cuda_fp16.h>\n" + COPY,
            )
            self.assert_all_ok(self.tune(space), 1)

    def test_a_fill_that_divides_by_zero_midway_is_an_error(self):
        space = self.space(
            """
            kernel: copy<int>
            launch: {block: 256, grid: 4}
            arguments:
              - {name: out, type: int, count: 100000, role: out}
              - {name: in, type: int, count: 100000, fill: 5 // (i - 54321)}
              - {name: n, type: int64, value: 100000}
            """,
            COPY,
        )
        self.refused(space, says=["the fill of in", "divides by zero"])

    def test_symbols_in_and_out(self):
        self.write("weights.npy", npy("f", [1, 2, 3]))
        self.write("want.npy", npy("f", [1 + 5 + 0.5, 2 + 5 + 0.5, 3 + 5 + 0.5, 5 + 0.5]))
        self.write("count.npy", npy("i", [104]))
        source = """
            __constant__ float weights[4];
            namespace tuning { static __device__ int offset; __constant__ struct { int a; float b; } settings; }
            __device__ int counter;
            __global__ void k(float *out)
            {
                out[threadIdx.x] = weights[threadIdx.x] + tuning::offset + tuning::settings.b;
                atomicAdd(&counter, STEP);
            }
            """
        space = self.space(
            """
            kernel: k
            parameters: {STEP: [1, 2]}
            launch: {block: 4, grid: 1}
            arguments: [{name: out, role: out, expect: want.npy}]
            symbols:
              - {name: weights, type: float32, file: weights.npy}
              - {name: "tuning::offset", type: int32, value: 5}
              - {name: settings, fields: [{name: a, type: int, value: 1}, {name: b, type: float, value: 0.5}]}
              - {name: counter, type: int32, count: 1, fill: 100, role: inout, expect: count.npy}
            """,
            source,
        )
        self.assertEqual(outcomes("STEP", self.tune(space)), {1: "ok", 2: "wrong"})

    def test_random_fills_stay_in_range_and_same_as_copies(self):
        self.write("want.npy", npy("i", [0, 1, 1]))
        space = self.space(
            """
            kernel: k
            launch: {block: 1, grid: 1}
            arguments:
              - {name: out, role: out, expect: want.npy}
              - {name: a, type: int16, count: 5000, min: -3, max: 4}
              - {name: b, same_as: a}
              - {name: h, type: half, count: 5000, min: 1, max: 1.002}
              - {name: none, type: float32, count: 0}
            """,
            """
            #include <cuda_fp16.h>
            __global__ void k(int *out, const short *a, const short *b, const __half *h, const float *)
            {
                out[0] = out[1] = out[2] = 0;
                for (int i = 0; i < 5000; i++) {
                    out[0] += a[i] < -3 || a[i] > 3 || a[i] != b[i] || !((float)h[i] >= 1 && (float)h[i] < 1.002f);
                    out[1] |= a[i] == -3;
                    out[2] |= a[i] == 3;
                }
            }
            """,
        )
        self.assert_all_ok(self.tune(space), 1)

    def test_a_buffer_over_4_gib_is_checked_to_its_end(self):
        if real_gpu()["memory_bytes"] < 22 << 30:
            self.skipTest("the GPU has too little memory for buffers over 4 GiB")
        space = self.space(
            """
            kernel: copy<uchar4>
            problem: {n: 2**32 + 2**20}
            parameters: {SHORT: [0, 1]}
            launch: {block: 256, grid: 8 * device.sms}
            arguments:
              - {name: out, type: uint8, count: n, role: out}
              - {name: in, type: uint8, count: n, fill: i % 100}
              - {name: n, type: int64, value: n // 4 - SHORT}
            """,
            COPY,
        )
        run = self.tune(space)
        self.assertEqual(outcomes("SHORT", run), {0: "ok", 1: "wrong"})
        self.assertIn(f"out[{2**32 + 2**20 - 4}] was not written", run["variants"][1]["reason"])

    def test_out_of_memory_says_how_much(self):
        space = self.space(
            """
            kernel: copy<char>
            launch: {block: 256, grid: 1}
            arguments:
              - {name: out, type: int8, count: 1TiB, role: out}
              - {name: in, type: int8, count: 1}
              - {name: n, type: int64, value: 1}
            """,
            COPY,
        )
        self.refused(space, status=3, says=["out of GPU memory: 2 TiB is needed", "GiB is free"])
