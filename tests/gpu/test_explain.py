from pathlib import Path

from support import DATA, GpuCase, needs

# The real CUPTI, except that it knows no dram__ counter.
WITHOUT_DRAM = """
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>
#define REAL ((int (*)(void *))dlsym(dlopen(CUPTI, RTLD_NOW), __func__))
struct call { size_t size; void *reserved, *host; const char **names; size_t count; };
int cuptiActivityEnable(int kind) { return kind; } /* by which gputune learns the library's path */
struct question { size_t size; void *reserved, *host; const char *name; };
int cuptiProfilerHostGetMetricProperties(struct question *question)
{
    return !strncmp(question->name, "dram__", 6) || REAL(question);
}
int cuptiProfilerHostConfigAddMetrics(struct call *given)
{
    struct call call = *given;
    const char *absent = "dram__absent.sum";
    for (size_t i = 0; i < given->count; i++)
        if (!strncmp(given->names[i], "dram__", 6))
            call.names = &absent, call.count = 1;
    return REAL(&call);
}
"""


class Explain(GpuCase):
    def planted(self, kernel, n=2**24, block=256, grid="n // 256", shared=0, more=""):
        text = f"""
            kernel: {kernel}
            problem: {{n: {n}}}
            launch: {{block: {block}, grid: "{grid}", shared: {shared}}}
            arguments:
              - {{name: y, type: float32, count: n, role: out}}
              - {{name: x, type: float32, count: n}}
              - {{name: n, type: int32, value: n}}
            {more}
            """
        return self.json("explain", self.space(text, (DATA / "planted.cu").read_text()))

    def ids(self, explanation, needs_counters=False):
        if needs_counters and explanation["no_counters"]:
            self.skipTest(explanation["no_counters"])
        # These two say what state the machine is in.
        return [each["id"] for each in explanation["findings"] if each["id"] not in ("throttled", "shared_gpu")]

    def assert_first(self, finding, explanation, *evidence, needs_counters=False):
        self.assertEqual(self.ids(explanation, needs_counters)[:1], [finding], explanation["variants"][0])
        self.assert_has(next(each for each in explanation["findings"] if each["id"] == finding)["evidence"], *evidence)

    def test_underfilled(self):
        self.assert_first("underfilled", self.planted("strides", n=2**20, grid=1), "1 block of 256 threads uses 1 of")

    def test_a_poor_last_wave(self):
        self.assert_first("underfilled", self.planted("strides", block=1024, grid="device.sms + 1"), "last wave")

    def test_memory_bound(self):
        self.assert_first("memory_bound", self.planted("copies", n=2**26, grid="n // 1024"))

    def test_compute_bound(self):
        self.assert_first("compute_bound", self.planted("multiplies", n=2**22, more="work: {flops: 8192 * n}"), "FP32")

    def test_fp64_bound(self):
        self.assert_first("fp64_bound", self.planted("multiplies_doubles", n=2**22), needs_counters=True)

    def test_launch_bound(self):
        self.assert_first("launch_bound", self.planted("strides", n=1024))

    def test_low_occupancy(self):
        explanation = self.planted("copies", block=64, shared="device.max_shared // 2")
        self.assert_first("low_occupancy", explanation, "shared memory")

    def test_spills(self):
        self.assert_first("spills", self.planted("indexes_an_array"), "512 bytes")

    def test_bank_conflicts(self):
        self.assert_first("bank_conflicts", self.planted("reads_a_column"), needs_counters=True)

    def test_uncoalesced(self):
        self.assert_first("uncoalesced", self.planted("transposes"), needs_counters=True)

    def test_debug_build(self):
        self.assert_first("debug_build", self.planted("multiplies", n=2**20, more="options: [-G]"), "times as long")

    def test_precise_math(self):
        self.assert_first("precise_math", self.planted("divides", n=2**22))

    def test_repacks_winner_is_bound_by_memory_and_nothing_else(self):
        self.gputune("repack", "--set", "METHOD=permute", "--set", "STAGING=none", "--set", "WIDTH=16")
        explanation = self.json("explain", "repack")
        self.assertEqual([variant["role"] for variant in explanation["variants"]], ["winner", "baseline"])
        self.assertEqual(self.ids(explanation), ["memory_bound"], explanation["variants"][0])

    def test_the_eigenvalue_baseline_is_underfilled(self):
        self.assert_first("underfilled", self.json("explain", "eigenvalues"))

    def test_the_scan_has_bank_conflicts_until_it_is_padded(self):
        explanation = self.json("explain", "scan", "--set", "LAYOUT=pad32")
        padded, plain = (self.ids({**explanation, **variant}, True) for variant in explanation["variants"])
        self.assertEqual(
            ("bank_conflicts" in padded, "bank_conflicts" in plain), (False, True), explanation["variants"]
        )

    def test_the_probe_is_physically_possible(self):
        probe = self.json("devices", "--probe", "--device", 0)["devices"][0]["probe"]
        self.assertTrue(all(probe.values()), probe)
        self.assertLess(probe["to_device_pinned_gb_per_s"], probe["copy_gb_per_s"])
        self.assertLess(probe["copy_gb_per_s"], min(probe["nominal_gb_per_s"], probe["l2_gb_per_s"]))
        self.assertGreater(probe["fp32_over_fp64"], 1)

    def test_a_chip_with_no_dram_counters_keeps_the_others(self):
        self.ids(self.planted("multiplies_doubles", n=2**22), needs_counters=True)
        cupti = self.gputune("jit", "--", "sh", "-c", "echo $GPUTUNE_INJECTION_CUPTI").stdout.strip()
        link = [f'-DCUPTI="{cupti}"', "-Wl,--no-as-needed", cupti, f"-Wl,-rpath,{Path(cupti).parent}", "-ldl"]
        self.execute("cc", "-shared", "-fPIC", self.write("chip.c", WITHOUT_DRAM), *link, "-o", "chip.so")
        self.environment["GPUTUNE_CUPTI"] = str(self.folder / "chip.so")
        explanation = self.planted("multiplies_doubles", n=2**22)
        self.assertEqual((explanation["no_counters"], self.ids(explanation)[:1]), (None, ["fp64_bound"]))
        self.assertIsNone(explanation["variants"][0]["counters"]["dram_bytes"])


@needs("nvcc")
class WholeProgram(GpuCase):
    def test_its_time_its_jit_and_its_kernels(self):
        self.execute("nvcc", "-O2", "-arch=compute_75", DATA / "programs/slow.cu", "-o", "app")
        program = self.json("explain", "--", "./app", env={"CUDA_CACHE_DISABLE": "1"})
        kernels = {kernel["name"]: kernel for kernel in program["kernels"]}
        self.assertEqual({name: kernel["reason"] for name, kernel in kernels.items()}, {"looks_up": "", "copies": ""})
        self.assertGreater(program["jit"]["jit_us"], 0)
        self.assertGreater(program["copy_share"], 0)
        self.assertGreater(program["idle_share"] * program["wall_us"], 200000)
        found = {name: [each["id"] for each in kernel["findings"]] for name, kernel in kernels.items()}
        self.assertIn("memory_bound", found["copies"], kernels)
        self.assertIn("looks_up", self.gputune("report", "-o", "-").stdout)
        if program["no_counters"]:
            self.skipTest(program["no_counters"])
        self.assertIn("constant_serialised", found["looks_up"], kernels)
        self.assertNotIn("constant_serialised", found["copies"])
