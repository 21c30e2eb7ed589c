"""The built-ins hgemm and softmax, and the tensor cores' peaks."""

from support import CUDA_INCLUDE, DATA, GpuCase, needs, needs_modules

from gpu.test_library import FrameworkCase, in_own_process


def sets(**problem):
    return [word for name, value in problem.items() for word in ("--set", f"{name}={value}")]


class Peaks(GpuCase):
    def test_tensor_peak(self):
        space = DATA / "checks/tensor_peak.yaml"
        run = self.tune(space)
        self.assertEqual(run["unit"], "float16")
        self.assertTrue(0 < run["fraction_of_limit"] <= 1, run["fraction_of_limit"])
        text = self.gputune("explain", space).stdout
        self.assertIn("of the float16 tensor peak", text)
        self.assertNotIn("use tensor cores", text)

    def test_every_unit_of_hopper_is_probed(self):
        if self.arch != 90:
            self.skipTest("not a Hopper GPU")
        rates = self.json("devices", "--probe", "--device", 0)["devices"][0]["probe"]["tensor_gflop_per_s"]
        self.assertEqual([unit for unit, rate in rates.items() if not rate], [])


@needs_modules("torch")
@in_own_process
class BuiltIns(FrameworkCase):
    def import_frameworks(self):
        super().import_frameworks()
        import torch

        self.torch = torch

    def test_hgemm_agrees_with_torch_at_awkward_sizes(self):
        torch = self.torch
        for unit in ("mma", "wgmma") if self.arch == 90 else ("mma",):
            options = [*sets(m=2048, n=2048, k=512, UNIT=unit), "--strategy", "random", "--max-evals", 12, "--replace"]
            self.assert_all_ok(self.tune("hgemm", *options), 12)
            hgemm = self.kernel("hgemm", parameters={"UNIT": [unit]}, autotune=False)
            for m, n, k in [(1, 8, 8), (129, 264, 72), (3000, 3000, 200), *([(33, 35, 37)] if unit == "mma" else [])]:
                a, b = (torch.randn(rows, k, device="cuda").bfloat16() for rows in (m, n))
                c = torch.full((m, n), torch.nan, device="cuda", dtype=torch.bfloat16)
                hgemm(c, a, b, m, n, k)
                torch.testing.assert_close(c, (a.double() @ b.double().T).bfloat16(), rtol=8e-3, atol=1e-3)

    def test_softmax_agrees_with_torch_on_masked_and_huge_values(self):
        torch = self.torch
        for real, cols in (("bfloat16", 32), ("float32", 1001), ("bfloat16", 50257), ("float32", 262144)):
            options = [*sets(n=2**22, cols=cols, real=real), "--strategy", "random", "--max-evals", 10]
            self.assert_all_ok(self.tune("softmax", *options), 10)
            x = 10 * torch.randn(7, cols, device="cuda")
            x[1, : cols - 3], x[2], x[3, 5], x[4], x[5] = -torch.inf, -1e30, 3e38, -torch.inf, x[5] + 1e4
            x = x.to(getattr(torch, real))
            out = torch.zeros_like(x)
            self.kernel("softmax", autotune=False)(out, x, 7, cols, n=x.numel())
            torch.testing.assert_close(
                out, torch.softmax(x, -1), equal_nan=True, atol=1e-30, rtol=1e-2 if real == "bfloat16" else 2e-5
            )


@needs("cc")
class Embedded(GpuCase):
    def test_hgemm_from_its_header(self):
        options = sets(
            m=1024,
            n=1024,
            k=256,
            UNIT="wgmma" if self.arch == 90 else "mma",
            EPILOGUE="bulk" if self.arch == 90 else "direct",
        )
        self.gputune("hgemm", *options, "--max-evals", 2, "--header", "hgemm.h", "--embed")
        self.write("main.c", """
            #include "hgemm.h"
            #include <stdio.h>
            enum { M = 300, N = 520, K = 96, ONE = 0x3f80, NINETY_SIX = 0x42c0 };
            int main(void) {
                static unsigned short got[M * N];
                CUcontext context; CUdeviceptr a, b, c; struct hgemm_module module; int right = 0;
                if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                    cuMemAlloc(&a, 2 * M * K) || cuMemAlloc(&b, 2 * N * K) || cuMemAlloc(&c, sizeof got) ||
                    cuMemsetD16(a, ONE, M * K) || cuMemsetD16(b, ONE, N * K) || hgemm_load(&module, hgemm_configs()) ||
                    hgemm_launch(&module, 0, M, N, K, c, a, b) || cuMemcpyDtoH(got, c, sizeof got))
                    return 1;
                for (int i = 0; i < M * N; i++)
                    right += got[i] == NINETY_SIX;
                return printf("%d", right) < 0;
            }""")  # fmt: skip
        self.execute("cc", "main.c", f"-I{CUDA_INCLUDE}", f"-L{CUDA_INCLUDE}/../lib64/stubs", "-lcuda", "-o", "program")
        self.assertEqual(self.execute("./program").stdout, str(300 * 520))
