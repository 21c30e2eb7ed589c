"""Which unit a kernel is held to. The machine code is the real compiler's; the peaks are the stand-in's."""

from support import ROOT, StandInCase

TENSOR_UNITS = ("float64_tensor", "tf32", "float16", "bfloat16", "fp8", "int8")
# gputune's own tensor kernel, under a name that the stand-in can run.
SOURCE = (
    (ROOT / "src/worker/gpu/tensor_kernel.cu")
    .read_text()
    .replace(
        "gputune_tensor(sum_type *sink, unsigned rounds, unsigned zero)",
        "scripted(sum_type *sink, float *, unsigned rounds, unsigned zero, float)",
    )
)


class MathUnits(StandInCase):
    def tuned(self, unit, arch=90, work="flops: 1e6", source=SOURCE):
        self.write("k.cu", f"#define WITH_{unit}\n{source}")
        space = self.scripted("{A: [1]}", more=f"work: {{{work}}}")
        return self.tune(space, env={"STANDIN_ARCH": str(arch)})

    def test_the_unit_is_read_from_the_machine_code(self):
        for arch, units in (
            (75, ("float16", "int8")),
            (80, ("float64_tensor", "tf32", "bfloat16")),
            (89, ("fp8",)),
            (90, TENSOR_UNITS),
            (120, ("tf32", "float16", "bfloat16", "fp8", "int8")),
        ):
            for unit in units:
                with self.subTest(arch=arch, unit=unit):
                    run = self.tuned(unit, arch)
                    self.assertEqual(run["unit"], unit)
                    self.assertGreater(run["peak_gflop_per_s"], 0)

    def test_wgmma_from_shared_memory_and_tcgen05_are_seen(self):
        source = SOURCE.replace("{%64, %64, %64, %64}", "%65").replace('", 1, 1, 0"', '", 1, 1, 0, 0"')
        self.assertEqual(self.tuned("bfloat16", source=source)["unit"], "bfloat16")
        for kind, unit in (("f16", "float16"), ("f8f6f4", "fp8"), ("i8", "int8")):
            source = f"""extern "C" __global__ void scripted(float *y, float *, int n, int b, float) {{
                asm volatile("tcgen05.mma.cta_group::1.kind::{kind} [%0], %1, %1, %2, 1;" :: "r"(n), "l"(y), "r"(b)); }}"""
            self.assertEqual(self.tuned("none", 100, source=source)["unit"], unit)

    def test_another_kernel_of_the_file_does_not_count(self):
        source = (
            SOURCE.replace("scripted(", "other(")
            + 'extern "C" __global__ void scripted(float *y, float *, int, int, float) { *y = 1; }'
        )
        self.assertEqual(self.tuned("float16", source=source)["unit"], "float32")

    def test_the_space_may_name_the_unit(self):
        float16, named = self.tuned("float16"), self.tuned("float16", work="flops: 1e6, unit: int8")
        self.assertEqual(named["unit"], "int8")
        self.assertAlmostEqual(named["peak_gflop_per_s"] / float16["peak_gflop_per_s"], 2, 2)
        self.assertIn("the int8 tensor peak is", self.gputune("show", "k.yaml").stdout)
        self.write("k.yaml", self.read("k.yaml").replace("int8", "half"))
        self.refused("check", "k.yaml", says="`unit` is one of float32, float64, float64_tensor, tf32")

    def test_a_share_over_100_percent_gets_a_warning(self):
        peak = self.tuned("float16")["peak_gflop_per_s"]
        for share, says in ((0.9, None), (1.1, "of the float16 tensor peak is over 100%"), (2, "cannot be doing all")):
            run = self.tuned("float16", work=f"flops: {share * peak * 12e3}")
            self.assertAlmostEqual(run["fraction_of_limit"], share, 2)
            self.assertEqual([says in warning for warning in run["warnings"]], [True] if says else [])

    def test_explain_holds_it_to_the_same_peak(self):
        peak = self.tuned("bfloat16")["peak_gflop_per_s"]
        self.tuned("bfloat16", work=f"flops: {0.9 * peak * 12e3}")
        text = self.gputune("explain", "k.yaml").stdout
        self.assert_has(text, "90% of the bfloat16 tensor peak", "tensor_bound")
        self.assertNotIn("use tensor cores", text)

    def test_the_probe_leaves_out_what_the_gpu_lacks(self):
        for arch, units in ((75, {"float16", "int8"}), (90, set(TENSOR_UNITS))):
            (device,) = self.json("devices", "--probe", env={"STANDIN_ARCH": str(arch)})["devices"]
            self.assertEqual({unit for unit, rate in device["probe"]["tensor_gflop_per_s"].items() if rate}, units)
