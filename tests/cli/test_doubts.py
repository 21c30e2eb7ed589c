"""Slips in a space that would still give a winner, and the drafts that avoid them."""

from support import StandInCase, by

SIMPLE = """
kernel: k
launch: {block: 32, grid: 1}
arguments: [{name: y, type: float32, count: 32, role: out}]
"""


class Warnings(StandInCase):
    def test_a_parameter_that_changes_nothing_keeps_its_baseline_value(self):
        space = self.scripted("{A: [1, 2], IDLE: range(8)}", time="100 / A", more="baseline: {IDLE: 5}")
        self.assertEqual(self.tune(space, "--strategy", "exhaustive")["best"]["parameters"], {"A": 2, "IDLE": 5})

    def warnings(self, source, more=""):
        return "\n".join(self.json("check", self.space(SIMPLE + more, source))["warnings"])

    def test_a_constant_with_no_data(self):
        source = "__constant__ float w[9], set = 2; __global__ void k(float *y) { *y = w[threadIdx.x] * set; }"
        self.assertEqual(
            self.warnings(source), "the __constant__ variable w is all zeros: give it data under `symbols`"
        )
        self.assertEqual(self.warnings(source, "symbols: [{name: w, type: float32, count: 9}]"), "")

    def test_a_buffer_of_another_float_type(self):
        kernel = "#include <cuda_fp16.h>\n__global__ void k(%s *y) { y[0] = y[1]; }"
        self.assertIn("y is float32 here, and the kernel takes it as __half", self.warnings(kernel % "__half"))
        for harmless in ("float4", "uint4", "float"):
            self.assertEqual(self.warnings(kernel % harmless), "")

    def test_a_reference_of_zeros(self):
        space = self.scripted("{SALT: [0]}")
        self.assertEqual(self.tune(space)["warnings"], [])
        self.write(space, self.read(space).replace("count: n}", "count: n, fill: -0.5}"))
        self.assertIn("only zeros in y", self.tune(space)["warnings"][0])

    def test_only_the_baseline_matches_itself(self):
        space = self.scripted("{HOW: [11, 0], SALT: [0, 1]}", behaviour="HOW", more="constraints: [not (HOW and SALT)]")
        done = self.gputune(space)
        self.assert_has(done.stdout, "only the variant that serves as the reference", "all with HOW=0, such as")

    def test_variants_keep_their_values_and_registers_when_they_crash(self):
        run = self.tune(self.scripted("{SALT: [7, 8]}", behaviour=self.NULL_STORE), status=1)
        self.assertEqual(list(by("SALT", run)), [7, 8])
        run = self.tune(self.scripted("{HOW: [0, 9]}", behaviour="HOW"))
        self.assertGreater(by("HOW", run)[self.KILLS_PROCESS]["registers"], 0)


class Drafts(StandInCase):
    def draft(self, source):
        self.gputune("init", self.write("k.cu", source))
        self.assertEqual(self.json("check", "k.yaml", "--max-evals", 1)["warnings"], [])
        return self.read("k.yaml")

    def test_a_histogram(self):
        draft = self.draft("""
            #define NUM_BINS 256
            __global__ void count(const unsigned char *data, int n, unsigned *bins) {
                for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
                    atomicAdd(&bins[data[i]], 1);
            }""")
        self.assert_has(draft, "uint8, count: n}", "count: 256, fill: 0, role: inout", "BLOCKS_PER_SM * device.sms")

    def test_a_templated_kernel_over_rows(self):
        draft = self.draft("""
            #include <cuda_fp16.h>
            __device__ float *shared() { extern __shared__ float parts[]; return parts; }
            template <typename T> __global__ void scale(T *y, const T *x, int rows, int cols, float eps) {
                for (int c = threadIdx.x; c < cols; c += blockDim.x)
                    y[blockIdx.x * cols + c] = float(x[blockIdx.x * cols + c]) + eps + *shared();
            }
            template __global__ void scale<__half>(__half *, const __half *, int, int, float);""")
        self.assert_has(draft, "scale<__half>", "float16, count: cols * rows, role: out", "grid: rows", "1e-5")
        self.assert_has(draft, "shared: 8 * BLOCK", "also_at: [{cols: 1001, rows: 37}]")

    def test_several_rows_a_thread(self):
        draft = self.draft("""
            #ifndef ROWS_PER_THREAD
            #define ROWS_PER_THREAD 2
            #endif
            __global__ void clear(float *out, int width, int height) {
                int x = blockIdx.x * blockDim.x + threadIdx.x;
                int y = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS_PER_THREAD;
                for (int k = 0; k < ROWS_PER_THREAD && x < width && y + k < height; k++) out[(y + k) * width + x] = 1;
            }""")
        self.assertIn("grid: cdiv(width, BLOCK_X), cdiv(height, BLOCK_Y * ROWS_PER_THREAD)", draft)

    def test_too_much_static_shared_memory_is_named(self):
        space = self.scripted("{WORDS: [100, 20000]}")
        self.write("k.cu", self.read("k.cu").replace("y[threadIdx.x] =", "__shared__ volatile float s[WORDS]; s[n] ="))
        self.assertRegex(
            self.json("check", space)["variants"][1]["reason"], "80000 bytes of static shared|too much shared"
        )

    def test_a_parameter_that_the_launch_reads_only_at_other_sizes_is_not_doubted(self):
        space = self.scripted("{CAP: [8, 16]}")
        self.write(space, self.read(space).replace('"cdiv(n, 256)"', '"min(CAP, cdiv(n, 256))"'))
        self.assertEqual(self.tune(space)["warnings"], [])
