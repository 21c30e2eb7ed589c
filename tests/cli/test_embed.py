"""Headers with the winners' code in them, compiled everywhere and run on the stand-in driver."""

import re

from support import BUILD, CUDA_INCLUDE, needs

from cli.test_export import ExportCase

DRIVER = ["-isystem", CUDA_INCLUDE, "-Wl,--no-as-needed", BUILD / "fake/libcuda.so.1"]


class Embed(ExportCase):
    def setUp(self):
        super().setUp()
        self.write("k.cu", """
            __constant__ float factors[4];
            extern "C" __global__ void scaled(float *y, float *x, int n) { *y = factors[n]; }
            extern "C" __global__ void scripted(float *y, float *x, int n, int, float) { *y = SALT; }
            """)  # fmt: skip
        self.file = self.space("""
            problem: {n: [1000, 50]}
            parameters: {SALT: [1, 2]}
            constraints: [n % 2 == 0]
            arguments:
              - {name: y, type: float32, count: n, role: out}
              - {name: x, type: float32, count: n}
              - {name: between, type: float32, count: n, role: scratch}
              - {name: filled, type: float32, count: n, role: out}
              - {name: n, type: int32, value: n}
            symbols: [{name: factors, type: float32, count: 4}]
            steps:
              - {memset: filled, value: 1.5}
              - kernel: scripted
                block: 32
                grid: cdiv(n, 32)
                arguments: [between, x, n, {name: how, type: int32, value: 0}, {name: us, type: float32, value: 30 / SALT}]
              - {kernel: scaled, block: 32, grid: 1, arguments: [y, between, n]}
            """)
        self.gputune(self.file, "--header", "k.h", "--embed")

    def test_it_loads_sets_symbols_and_runs_every_step(self):
        body = """
            float y[4] = {0}, x[4] = {1, 2, 3, 4}, between[4], filled[4], factors[5] = {1, 10, 100, 1000};
            struct k_module module;
            int missing = (int)k_load(&module, k_config_for("Other", 80, 3));
            int loaded = (int)k_load(&module, k_config_for("Other", 80, 4));
            int set = (int)k_set_symbol(&module, "factors", factors, 16), long_set = (int)k_set_symbol(&module, "factors", factors, 20);
            int odd = (int)k_launch(&module, 0, 3, 0, 0, 0, 0, 0);
            int ran = (int)k_launch(&module, 0, 4, (CUdeviceptr)y, (CUdeviceptr)x, (CUdeviceptr)between, (CUdeviceptr)filled, 0);
            printf("%d %d %d %d %d %d %lld %d", missing, loaded, set, long_set, odd, ran, module.config->problem_n, module.from_ptx);
            printf(" %g %g %g", y[0], y[3], filled[3]);
            k_unload(&module);
        """
        self.assertEqual(" ".join(self.program(body, *DRIVER)), "500 0 0 1 1 0 50 0 3 9000 1.5")
        self.assertEqual(self.gputune("export", self.file, "--embed").stdout, self.read("k.h"))

    def test_a_gpu_that_refuses_the_cubin_gets_the_ptx(self):
        self.environment["STANDIN_REFUSES_CUBINS"] = "1"
        body = 'struct k_module m; int status = (int)k_load(&m, k_configs()); printf("%d %d", status, m.from_ptx); k_unload(&m);'
        self.assertEqual(self.program(body, *DRIVER), ["0", "1"])

    @needs("clang", "g++", "nvcc")
    def test_it_is_clean_everywhere_beside_another(self):
        self.gputune("repack", "--set", "bytes=800", "--max-evals", 1, "--header", "repack.h", "--embed")
        for compiler in (("cc", "-std=c99"), ("clang", "-std=c99"), ("g++", "-std=c++11", "-xc++")):
            self.program("", "-isystem", CUDA_INCLUDE, compiler=compiler, before='#include "repack.h"')
        self.write(
            "both.cu",
            '#include "k.h"\n#include "repack.h"\n__global__ void sized(int *out, int n) { *out = REPACK_GRID_X(n); }\n',
        )
        self.execute("nvcc", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", "-c", "both.cu")
        self.write("both.yaml", "source: both.cu\nkernel: sized\nlaunch: {block: 1, grid: 1}\narguments:\n"
                   "- {name: out, type: int, count: 1, role: out}\n- {name: n, type: int, value: 1}\n")  # fmt: skip
        self.assert_all_ok(self.json("check", "both.yaml"), 1)
        signature = re.search(r"(?s)CUresult repack_launch\((.*?)\)", self.read("repack.h"))[1]
        self.assertEqual(re.findall(r"(\w+)(?:,|$)", signature), ["module", "stream", "bytes_", "arg_in", "arg_planes"])
