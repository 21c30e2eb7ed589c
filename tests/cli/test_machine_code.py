"""Space files whose source is a cubin, and the keys that say where and how a kernel runs."""

from support import DATA, StandInCase, needs, outcomes


@needs("nvcc")
class Cubins(StandInCase):
    def setUp(self):
        super().setUp()
        self.scripted("{B: [0, 1]}", "B")
        self.execute("nvcc", "-arch=sm_90", "-cubin", "k.cu")
        self.write("k.yaml", self.read("k.yaml").replace("k.cu", "k.cubin"))

    def test_it_is_tuned_and_exported_from_the_store(self):
        self.assertEqual(outcomes("B", self.tune("k.yaml")), {0: "ok", 1: "wrong"})
        header = self.gputune("export", "k", "--embed").stdout
        self.assertRegex(header, r"K_ALIGN_x 32\b")
        self.assertIn(",".join(map(str, (self.folder / "k.cubin").read_bytes()[:32])), header)
        self.refused("export", "k", "--format", "source", says="is machine code")
        self.refused("jit", "k.yaml", says="is machine code")

    def test_a_kernel_is_found_by_name_and_its_parameters_are_checked(self):
        source = """
            struct Large { char bytes[6000]; };
            namespace inner { template <int N> __global__ void reads(float *y, Large large) { *y = large.bytes[N]; } }
            template __global__ void inner::reads<3>(float *, Large);"""
        self.execute("nvcc", "-arch=sm_90", "-cubin", self.write("large.cu", source))
        text = """
            source: large.cubin
            kernel: inner::reads<3>
            launch: {block: 256, grid: 1}
            arguments:
              - {name: y, type: float32, count: 64, role: out}
              - {name: large, type: uint32, value: 1}"""
        self.refused("check", self.write("large.yaml", text), says="is 4 bytes here and 6000 in the kernel")

    def test_mistakes(self):
        self.assertIn(
            "for sm_90, and the GPU is sm_80", self.gputune("check", "k.yaml", "--arch", "sm_80", status=None).stderr
        )
        self.write("k.yaml", self.read("k.yaml") + "options: [-G]\n")
        self.assertIn("`options` and `defines` do nothing", self.gputune("check", "k.yaml").stdout)
        self.write("k.cubin", (self.folder / "k.cubin").read_bytes()[:500])
        self.refused("check", "k.yaml", says=["k.cubin", "truncated"])
        self.write("k.cubin", (DATA / "scripted.cu").read_bytes())
        self.refused("check", "k.yaml", says="not a cubin")


class Placement(StandInCase):
    def test_guard_bands_stay_round_a_buffer_with_an_address_or_in_pinned_memory(self):
        behaviours = (
            f"{{B: [{self.GOOD}, {self.OVERRUNS}, {self.UNDERRUNS}, {self.SPOILS_INPUT}, {self.HALF_WRITTEN}]}}"
        )
        for more, key in (("addresses: {y: 0x200000000000, x: 0x200000002000}", ""), ("", ", memory: pinned")):
            self.scripted(behaviours, "B", more=more)
            self.write("k.yaml", self.read("k.yaml").replace("role: out", "role: out" + key))
            run = self.tune("k.yaml")
            self.assertEqual(
                [variant["parameters"]["B"] for variant in run["variants"] if variant["outcome"] == "ok"], [0]
            )
            self.assertNotIn("could not be had", "".join(run["warnings"]))

    def test_a_carveout_is_part_of_a_variant_and_of_the_header(self):
        self.scripted("{CARVE: [25, 50, -1]}", time="100 - CARVE", more="limits: {heap: 64MiB}")
        self.write("k.yaml", self.read("k.yaml").replace("block: 256", "carveout: CARVE, block: 256"))
        self.assert_all_ok(self.tune("k.yaml"), 3)
        header = self.gputune("export", "k", "--embed").stdout
        self.assertRegex(header, r"K_CARVEOUT \(\(int\)50")
        self.assertIn("cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, 67108864ull)", header)

    def test_mistakes(self):
        texture = "  - {name: t, texture: {of: x, %s}}"
        for more, says in (
            ("addresses: {z: 0x200000000000}", "no buffer z"),
            ("addresses: {y: 0x200000000000, x: 0x200000000100}", "y and x overlap"),
            ("addresses: {y: 0x200000000001}", "not aligned"),
            ("limits: {heep: 1}", "heap"),
            (texture % "size: [100, 100]", "covers 40000 bytes, and x has only 4000"),
            (texture % "size: [8, 8], pitch: 4", "less than a row"),
            (texture % "size: 0", "is zero"),
            (texture % "filter: cubic", "one of point, linear"),
            (texture % "pitch: 32", "`pitch` needs a size of two numbers"),
            ("  - {name: t, texture: {of: y, size: 8}}", "only a surface can change y"),
            ("  - {name: t, surface: {of: y}}", "needs a `size`"),
        ):
            with self.subTest(more):
                self.scripted("{B: [0]}")
                self.write("k.yaml", self.read("k.yaml") + more)
                self.refused("check", "k.yaml", says=says)
