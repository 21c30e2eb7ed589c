import json

from support import CUDA_INCLUDE, DATA, GPUTUNE, GpuCase, needs, npy


@needs("cc")
class Embed(GpuCase):
    def build(self, source):
        self.execute(
            "cc",
            "-O2",
            "-I.",
            f"-I{CUDA_INCLUDE}",
            source,
            f"-L{CUDA_INCLUDE}/../lib64/stubs",
            "-lcuda",
            "-o",
            "program",
        )

    def test_a_c_program_with_only_the_driver_runs_the_winner_with_no_jit(self):
        self.gputune("repack", "--set", "bytes=32MiB", "--max-evals", 16, "--header", "repack_tuned.h", "--embed")
        self.build(DATA / "embedded_program.c")
        self.assertEqual(self.execute("./program", 8).stdout.split()[0], "right")
        done = self.gputune("jit", "--json", "--cold", "--fail-on", "jit", "--", "./program", 3_000_008)
        self.assertEqual((done.stdout.split()[0], json.loads(done.stderr)["processes"]), ("right", 1))

    def test_steps_shared_memory_and_wide_memsets(self):
        source = """
            __constant__ double factor;
            __global__ void scale(double *y, int n, double offset) {
                extern __shared__ double staged[];
                staged[7000 + threadIdx.x] = y[threadIdx.x % n];
                __syncthreads();
                if (threadIdx.x < n) y[threadIdx.x] = staged[7000 + threadIdx.x] * factor + offset;
            }"""
        text = """
            problem: {n: 20}
            arguments:
              - {name: y, type: float64, count: n, role: out}
              - {name: n, type: int32, value: n}
              - {name: offset, type: float64, value: 1}
            symbols: [{name: factor, type: float64, value: 2}]
            steps: [{memset: y, value: 0.1}, {kernel: scale, block: 32, grid: 1, shared: 60000}]
            """
        self.gputune(self.space(text, source), "--header", "k.h", "--embed")
        self.build(self.write("main.c", """
            #include "k.h"
            #include <stdio.h>
            int main(void) {
                CUcontext context; CUdeviceptr y; struct k_module module; double factor = 30, got[7];
                if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuMemAlloc(&y, 56) ||
                    k_load(&module, k_configs()) || k_set_symbol(&module, "factor", &factor, 8) ||
                    k_launch(&module, 0, 7, y, 0.5) || cuMemcpyDtoH(got, y, 56))
                    return 1;
                return printf("%.15g %.15g", got[0], got[6]) < 0;
            }"""))  # fmt: skip
        self.assertEqual(self.execute("./program").stdout, "3.5 3.5")

    def test_textures_surfaces_and_settings(self):
        source = """
            __global__ void blend(cudaSurfaceObject_t out, cudaTextureObject_t in) {
                surf2Dwrite(tex2D<float>(in, threadIdx.x + 1.f, .5f), out, 4 * threadIdx.x, 0);
            }"""
        text = """
            kernel: blend
            parameters: {CARVE: [25]}
            launch: {block: 4, grid: 1, carveout: CARVE}
            limits: {heap: 64MiB, stack: 4096}
            buffers:
              - {name: pixels, type: float32, count: 4, fill: 2 * i}
              - {name: blended, type: float32, count: 4, role: out, expect: blended.npy}
            arguments:
              - {name: out, surface: {of: blended, size: [4, 1]}}
              - {name: in, texture: {of: pixels, size: [4, 1], filter: linear, address: border}}
            """
        self.write("blended.npy", npy("f", [1, 3, 5, 3]))
        self.gputune(self.space(text, source), "--header", "k.h", "--embed")
        self.build(self.write("main.c", """
            #include "k.h"
            #include <stdio.h>
            int main(void) {
                CUcontext context; struct k_module module; CUtexObject in; CUsurfObject out; size_t heap; int carveout;
                float row[4] = {10, 20, 30, 40};
                CUDA_ARRAY3D_DESCRIPTOR shape = {4, 1, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
                CUDA_RESOURCE_DESC from = {CU_RESOURCE_TYPE_ARRAY}, to = from;
                CUDA_TEXTURE_DESC sampling = {.filterMode = CU_TR_FILTER_MODE_LINEAR};
                if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                    cuArray3DCreate(&from.res.array.hArray, &shape) || cuArray3DCreate(&to.res.array.hArray, &shape) ||
                    cuMemcpyHtoA(from.res.array.hArray, 0, row, 16) || cuTexObjectCreate(&in, &from, &sampling, 0) ||
                    cuSurfObjectCreate(&out, &to) || k_load(&module, k_configs()) || k_launch(&module, 0, out, in) ||
                    cuMemcpyAtoH(row, to.res.array.hArray, 0, 16) || cuCtxGetLimit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE) ||
                    cuFuncGetAttribute(&carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, module.functions[0]))
                    return 1;
                return printf("%g %g %zu %d", row[0], row[2], heap >> 20, carveout) < 0;
            }"""))  # fmt: skip
        self.assertEqual(self.execute("./program").stdout, "15 35 64 25")


@needs("mpirun")
class Launchers(GpuCase):
    def test_two_ranks_share_out_the_variants(self):
        space = ["repack", "--set", "bytes=1MiB", "--set", "METHOD=bfe", "--set", "LOAD=plain"]
        self.execute("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2, GPUTUNE, *space, "--shard", "auto")
        shards = ["gputune.shard-1-of-2.db", "gputune.shard-2-of-2.db"]
        tried = [variant for shard in shards for variant in self.json("show", "--db", shard)["runs"][0]["variants"]]
        self.gputune("import", *shards)
        run = self.tune(*space)
        self.assert_all_ok(run, len(tried))
        # The two ranks share one GPU, so they disturb each other, and only those times are taken again.
        self.assertLessEqual(run["measured"], sum(variant["disturbed"] for variant in tried))
        self.assertFalse(any(variant["disturbed"] for variant in run["variants"]))
