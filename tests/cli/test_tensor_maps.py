from support import BUILD, CUDA_INCLUDE, DATA, StandInCase, needs_modules
from tensor_maps import MAP, TensorMapCases


class TensorMaps(TensorMapCases, StandInCase):
    driver_flags = ("-isystem", CUDA_INCLUDE, "-Wl,--no-as-needed", BUILD / "fake/libcuda.so.1")

    def setUp(self):
        super().setUp()
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")

    def test_check_names_the_rule_that_a_map_breaks(self):
        for keys, says in (
            ("dims: [cols, 0], box: [16, 4]", "dims[1] is 0; the driver allows 1 to 4294967296"),
            ("dims: [cols, rows], box: [16, 257]", "box[1] is 257; the driver allows 1 to 256"),
            ("dims: [cols, rows], box: [6, 4]", "box[0] is 24 bytes, which is not a multiple of 16"),
            (
                "dims: [cols, rows], box: [64, 4], swizzle: 128",
                "box[0] is 256 bytes, which is more than the swizzle's 128",
            ),
            ("dims: [cols, rows], box: [4, 4], swizzle: 16", "swizzle is 16; the driver allows 0, 32, 64 or 128"),
            ("dims: [cols, rows], box: [4, 4], l2_promotion: 32", "l2_promotion is 32"),
            (
                "dims: [cols + 1, rows], box: [4, 4]",
                "the stride of dims[1] is 2052 bytes; the driver needs a multiple of 16",
            ),
            ("dims: [cols, rows], box: [4, 4], strides: [2**40]", "below 2^40"),
            ("dims: [2**32, 2**32, 2], box: [4, 4, 1]", "the stride of dims[2]"),
            ("dims: [cols, rows], box: [4, 4], offset: 8", "offset is 8 bytes, which is not a multiple of 16"),
            ("dims: [cols, rows], box: [4, 4], element_strides: [1, 9]", "element_strides[1] is 9"),
            ("dims: [cols, rows + 1], box: [4, 4]", "it reaches 18432 bytes into x, which has only 16384"),
            ("dims: [cols, rows], box: [4, 4], offset: 16", "it reaches 16400 bytes"),
            ("dims: [cols, rows], box: [4, 4], type: float64", "it reaches 32768 bytes"),
            ("dims: [cols, rows], box: [4, 4], interleave: 16", "needs three dimensions"),
            ("dims: [8, 8, 8], box: [6, 4, 1], interleave: 32", "box[0] is 24 bytes"),
            ("dims: [cols, rows], box: [4, 4], type: int32, out_of_bounds: nan", "NaN, which int32 lacks"),
        ):
            with self.subTest(keys):
                (variant,) = self.json("check", self.mapped(f"of: x, {keys}", "[16]"), status=None)["variants"]
                self.assertEqual(variant["outcome"], "skipped")
                self.assert_has(variant["reason"], "the tensor map map: ", says)

    def test_an_older_gpu_and_a_misaligned_buffer_are_skipped(self):
        (variant,) = self.json("check", self.mapped(tiles="[16]"), "--arch", 89, status=None)["variants"]
        self.assertEqual(variant["reason"], "the tensor map map: it needs sm_90 or later")
        space = self.mapped(tiles="[16]", x="count: rows * cols, align: 4")
        self.assertIn("x is aligned to only 4 bytes", self.json("check", space, status=None)["variants"][0]["reason"])

    def test_mistakes_in_the_file_are_named(self):
        for keys, says in (
            ("of: z, dims: [8], box: [8]", "no buffer z"),
            ("of: x, dims: [8]", "box"),
            ("of: x, dims: [8, 8], box: [8]", "`box` has 1 number, and needs 2"),
            (
                f"{MAP}, strides: [4, 2048]",
                "`strides` has 2 numbers, and needs 1: one for each of the `dims` but the first",
            ),
            ("of: x, dims: [1, 1, 1, 1, 1, 1], box: [1]", "`dims` takes one to 5 sizes"),
            (f"{MAP}, swizle: 128", "swizzle"),
            (f"{MAP}, type: float33", "float33"),
            (f"{MAP}, by: reference", "`by` is one of value, pointer"),
            (f"{MAP}, by: pointer", "is 8 bytes here and 128 in the kernel"),
        ):
            with self.subTest(keys):
                self.refused("check", self.mapped(keys), says=says)

    def test_a_reference_takes_the_buffer_by_name(self):
        self.write("plain.cu", 'extern "C" __global__ void scaled(float *y, const float *x, int n) {}')
        reference = (
            "verify: {reference: {source: plain.cu, kernel: scaled, block: 1, grid: 1, arguments: [y, %s, tile]}}"
        )
        self.assert_all_ok(self.json("check", self.mapped(more=reference % "x")), 2)
        self.refused("check", self.mapped(more=reference % "z"), says="no argument z")

    def test_a_map_may_come_before_its_buffer(self):
        self.write("k.cu", "#include <cuda.h>\n__global__ void k(const __grid_constant__ CUtensorMap map, float *y) {}")
        space = self.space("""
            kernel: k
            parameters: {A: [1]}
            launch: {block: 32, grid: 1}
            arguments: [{name: map, tensor_map: {of: y, dims: [64], box: [64]}}, {name: y, type: float32, count: 64, role: out}]
            """)
        self.assert_all_ok(self.json("check", space), 1)

    def test_a_change_to_a_map_is_measured_again(self):
        self.assertEqual(self.tune(self.mapped())["measured"], 2)
        self.assertEqual(self.tune(self.mapped())["measured"], 0)
        self.assertEqual(self.tune(self.mapped(f"{MAP}, l2_promotion: 128"))["measured"], 2)

    def test_the_swizzle_reaches_the_driver(self):
        for number, size in enumerate((32, 64, 128), 1):
            space = self.mapped(f"{MAP}, swizzle: {size}", "[8]")
            self.assert_all_ok(self.tune(space, env={"STANDIN_SWIZZLE": str(number)}), 1)

    def test_init_drafts_them(self):
        self.gputune("init", DATA / "mapped.cu", "--kernel", "mapped", "-o", "drafted.yaml")
        self.assertIn("{name: map, tensor_map: {of: map_data,", self.read("drafted.yaml"))
        self.assert_all_ok(self.json("check", "drafted.yaml", "--max-evals", 1), 1)

    @needs_modules("numpy")
    def test_python_takes_the_array_in_the_place_of_its_map(self):
        done = self.python(f"""
            from standin import *
            copy = gputune.Kernel(
                source="{DATA / "mapped.cu"}", kernel="mapped", parameters={{"TILE": [16, 64]}}, outputs=["y"],
                problem={{"rows": 8, "cols": 128}}, launch={{"block": 32, "grid": "cols // TILE, rows // 4"}},
                arguments=[{{"name": "map", "tensor_map": {{"of": "x", "dims": ["cols", "rows"], "box": ["TILE", 4]}}}},
                           {{"name": "tile", "value": "TILE"}}],
                reference=lambda x: x, progress=False)
            x, y = Array(numpy.random.rand(8, 128)), Array(numpy.zeros((8, 128)))
            copy(y, x)
            print(copy.result.best.parameters, (x.values == y.values).all())
            """)
        self.assertEqual(done.stdout, "{'TILE': 64} True\n")
