"""Space files as people save them, bad ones, and those past the limits. Real NVRTC, and no GPU."""

from support import CASES, Case, by, needs, npy, outcomes, pack

SOURCE = "__global__ void k(float *y, const float *x, int n) { y[threadIdx.x] = x[n] * UNROLL; }\n"
CLEAN = """\
source: k.cu
kernel: k
problem:
  n: 1048576
parameters:
  BLOCK: [256, 64]
  UNROLL: [2]
constraints:
  - BLOCK * UNROLL <= 512
launch:
  block: BLOCK
  grid: cdiv(n, BLOCK)
arguments:
  - {name: y, type: float32, count: n, role: out}
  - {name: x, type: float32, count: n}
  - {name: n, type: int32, value: n}
"""


class SpaceCase(Case):
    def setUp(self):
        super().setUp()
        self.write("k.cu", SOURCE)

    def check(self, space, *arguments, **options):
        return self.json("check", space, "--arch", "sm_90", *arguments, **options)

    def edited(self, old, new):
        self.assertIn(old, CLEAN)
        return self.write("k.yaml", CLEAN.replace(old, new).encode()).name


class AsPeopleSaveThem(SpaceCase):
    def test_each_gives_the_clean_files_result(self):
        clean = self.check(self.write("k.yaml", CLEAN))["variants"]
        self.write("my kernels/the k.cu", b"\xef\xbb\xbf// \xc3\xa9\r\n" + SOURCE.replace("{", "{\\\r\n").encode())
        for old, new in [
            ("\n", "\r\n"),
            ("source", "\ufeffsource"),
            (": ", ":\t"),
            ("problem:", "# größe, 大小\nproblem:"),
            ("k.cu", "my kernels/the k.cu"),
            ("float32", "Float32"),
            ("float32", "float"),
            ("role: out", "role: OUT"),
            ("[2]", "2"),
            ("[2]", '["2"]'),
            (":\n  - BLOCK", ": BLOCK"),
            ("1048576", "1.048576e6"),
            ("1048576", "1_048_576"),
            ("1048576", "0x100000"),
            ("1048576", "1MiB"),
            ("1048576", "2**20"),
            ("[256, 64]", "256, 64"),
            ("[256, 64]", "[256, 64, 256]"),
            ("[256, 64]", "range(256, 0, -192)"),
            ("[256, 64]", '"[2**i for i in (8, 6)]"'),
            ("block: BLOCK", "block: [BLOCK, 1]"),
            ("source", "---\nformat: 1\nverify:\nsource"),
            ("- {name: x, type: float32, count: n}", "- {<<: {type: float32, count: 1}, name: x, count: n}"),
        ]:
            with self.subTest(new):
                self.assertEqual(self.check(self.edited(old, new))["variants"], clean)
        self.assertEqual(self.check(self.write("k.yaml", CLEAN.encode("utf-16")))["variants"], clean)


class BadFiles(SpaceCase):
    def test_each_gets_its_place_and_cause(self):
        for old, new, *says in [
            ("  n: 1", "\tn: 1", "k.yaml:4:1:", "indented with a tab", "spaces"),
            ("  UNROLL", "  BLOCK", "k.yaml:7:3: duplicate key BLOCK", "6:3", "remove"),
            ("count: n, role", "count: max(n, 4), role", "k.yaml:14:37:", "at its comma", "quotes"),
            ("[2]", "[max(1, 2)]", "k.yaml:7:12:", "at its comma"),
            (":\n  block: BLOCK\n  grid: cdiv(n, BLOCK)", ": {block: BLOCK, 1, grid: 1}", "10:17:", "at its comma"),
            ("constraints", "constraint", "k.yaml:8:1: unknown key constraint", "did you mean constraints?"),
            ("role: out", "rol: out", "k.yaml:14:40:", "did you mean role?"),
            ("role: out", "role:out", "a space after a colon"),
            ("role: out", "role: output", "unknown role output"),
            ("role: out", "role: in", "no buffer is an output"),
            ("role: out", "role: out, fill: 0", "role: inout"),
            ("type: int32", "type: flaot32", "k.yaml:16:21:", "did you mean float32?"),
            ("type: int32", "type: int16", "1048576 does not fit int16"),
            ("block: BLOCK", "block: BLOK", "k.yaml:11:10:", "did you mean BLOCK?"),
            ("cdiv(n, BLOCK)", "n / 1000", "k.yaml:12:9:", "must be whole", "cdiv"),
            ("cdiv(n, BLOCK)", "n // (BLOCK - 64)", "division by zero", "BLOCK=64"),
            ("cdiv(n, BLOCK)", "n ** 4", "overflows"),
            ("count: n}", "count: n * BLOCK}", "cannot depend on the parameter BLOCK"),
            ("<= 512", "<= 5", "no point meets all the constraints"),
            ("launch:", "baseline: {BLOCK: 100}\nlaunch:", "BLOCK=100 is not among"),
            ("<= 512", "<= 128\nbaseline: {BLOCK: 256}", "the baseline, BLOCK=256 UNROLL=2, breaks"),
            ("k.cu", "gone.cu", "k.yaml:1:9: cannot read gone.cu"),
            ("kernel: k", "kernel: j", "k.cu has no kernel j"),
            ("kernel: k\n", "", "needs `kernel`"),
            ("  - {name: n, type: int32, value: n}\n", "", "takes 3 arguments and is given 2"),
            ("[2]", "['2; system()']", "k.yaml:7:12:"),
            ("[2]", '["a\\n#include <b>"]', "cannot be a value"),
            ("launch:", "options: ['-DX=$(id)']\nlaunch:", "an option may hold only"),
            ("launch:", "options: [-arch=sm_80]\nlaunch:", "built for the GPU in use"),
            ("source", "format: 2\nsource", "format 2"),
            ("[256, 64]", "[256, 64", "k.yaml:7:"),
            (CLEAN, "", "the file is empty"),
        ]:
            with self.subTest(new):
                self.refused("check", self.edited(old, new), says=says)
        self.refused("check", self.write("k.yaml", b"# caf\xe9\n" + CLEAN.encode()), says=["k.yaml:1:", "UTF-8"])

    def test_data_files(self):
        space = self.edited("x, type: float32, count: n", "x, type: float32, count: 6, file: x.npy")
        self.write("x.npy", npy("f", range(6), (2, 3)))
        self.check(space)
        for content, says in [
            (npy("d", range(6)), "it holds float64, and x is float32"),
            (npy("f", range(5)), "it holds 5 elements, and the count of x is 6"),
            (npy("f", range(6))[:-1], "cut short"),
            (npy("f", range(6), (2, 3), fortran=True), "Fortran order"),
            (npy("f", range(6), order=">"), "big-endian"),
            (pack("f", range(6)), "not a .npy file"),
        ]:
            self.write("x.npy", content)
            self.refused("check", space, says=["k.yaml:15:5: x.npy: ", says])

    def test_input_past_a_limit_is_refused(self):
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 30))
        many = "".join(f"  P{i}: range(99999)\n" for i in range(30))
        self.write("loop.cu", '#include "loop.cu"\n#include "loop.cu"\n')
        for old, new in [
            ("source", "#" * 2**20 + "\nsource"),
            ("[2]", "[" * 100_000),
            ("source", bomb + "source"),
            ("[2]", "range(10**12)"),
            ("  UNROLL", many + "  UNROLL"),
            ("  UNROLL", "".join(f"  P{i}: range(1000)\n" for i in range(8)) + "  UNROLL"),
            ("<= 512", "<= " + "(" * 5000 + "1" + ")" * 5000),
            ("<= 512", "<= n" + " + n" * 4000),
            ("<= 512", "<= " + "-" * 16000 + "1"),
            ("k.cu", "loop.cu"),
            ("k.cu", "/dev/zero"),
        ]:
            with self.subTest(new[:30]):
                self.refused("check", self.edited(old, new), "--count", says="limit")


class Sources(SpaceCase):
    def with_source(self, source, old="", new=""):
        self.write("k.cu", source)
        return self.edited(old, new)

    def test_the_cases(self):
        for name, count in {"headers": 6, "own_header": 4, "in_place": 3, "ragged": 2, "tiny": 3}.items():
            self.assert_all_ok(self.check(CASES / f"{name}.yaml"), count)
        run = self.check(CASES / "big_shared.yaml")
        self.assertEqual(outcomes("KIB", run), {16: "ok", 96: "ok", 200: "ok", 300: "skipped"})
        run = self.check(CASES / "faults.yaml", "--set", "BLOCK=256")
        self.assertEqual([mode for mode, outcome in outcomes("MODE", run).items() if outcome != "ok"], ["no_compile"])
        self.assertIn("faults.cu(3)", by("MODE", run)["no_compile"]["reason"])
        self.refused("check", CASES / "mismatch.yaml", says="argument 2, n, is 8 bytes here and 4 in the kernel")
        self.use_empty_cache()
        run = self.check(CASES / "tie.yaml")
        self.assertEqual((run["compiled"], len(run["warnings"])), (1, 1))

    def test_all_of_repack_compiles_and_every_axis_changes_the_code(self):
        run = self.check("repack", "--budget", "30m")
        self.assertGreaterEqual(run["valid"], 300)
        self.assert_all_ok(run, run["valid"])
        self.assertEqual(run["warnings"], [])

    def test_c_headers_beside_the_toolkits(self):
        names = "stdint.h math.h float.h limits.h stdio.h assert.h cstdint cmath cfloat climits cstdio cassert".split()
        toolkit = ["cuda_fp16.h", "cooperative_groups.h", "cuda/std/limits", "cub/warp/warp_reduce.cuh"]
        body = """
            static_assert(INT_MAX == INT32_MAX && DBL_MAX > FLT_MAX && sizeof(std::uint64_t) == 8 && INFINITY > 1, "");
            __global__ void k(float *y, const float *x, int n) { assert(n); printf("%d", UNROLL); *y = std::sqrt(*x) * M_PI + NAN; }
            """
        for order in (names + toolkit, toolkit + names, names):
            self.assert_all_ok(self.check(self.with_source("".join(f"#include <{n}>\n" for n in order) + body)), 2)

    def test_diagnostics_keep_their_lines(self):
        self.write(
            "inc/a.h",
            "#pragma once\n#if 0\n#include <stdint.h>\n#endif\n#include <math.h>\n#if UNROLL == 2\nbad a;\n#endif\n",
        )
        source = '#include <stdio.h>\n#include <a.h>\n#include "inc/a.h"\n#if UNROLL == 3\nbad b;\n#endif\n' + SOURCE
        space = self.with_source(source, "[2]", "[1, 2, 3]\ninclude: inc")
        variants = by("UNROLL", self.check(space, "--set", "BLOCK=64"))
        self.assertEqual(
            [v["reason"].split(":")[0] for _, v in sorted(variants.items())], ["", "inc/a.h(7)", "k.cu(5)"]
        )

    def test_a_missing_header_is_one_error(self):
        self.refused("check", self.with_source('#include "gone.h"\n' + SOURCE), says=["gone.h", "searched ., and /"])

    def test_host_code_names_both_ways_out(self):
        for host in ("int main() {}\n", "#include <vector>\n", "int counter;\n"):
            self.refused("check", self.with_source(SOURCE + host), says=["#ifndef __CUDACC_RTC__", "compiler: nvcc"])
        self.assert_all_ok(self.check(self.with_source(SOURCE + "#ifndef __CUDACC_RTC__\nint main() {}\n#endif\n")), 2)

    @needs("nvcc")
    def test_nvcc_compiles_host_code(self):
        self.environment["TMPDIR"] = str(self.write("a $(b)/x", "").parent)
        source = "#include <vector>\ntemplate <int N>\n" + SOURCE + "int main() {}\n"
        self.assert_all_ok(self.check(self.with_source(source, "kernel: k", "kernel: k<UNROLL>\ncompiler: nvcc")), 2)
        self.assertEqual([path.name for path in (self.folder / "a $(b)").iterdir()], ["x"])

    def test_kernel_names(self):
        overloads = SOURCE + "__global__ void k() {}\n"
        self.assert_all_ok(self.check(self.with_source(overloads, "kernel: k", "kernel: _Z1kPfPKfi")), 2)
        self.refused("check", self.with_source(overloads), says="mangled name")
        template = "namespace a { template <typename T, int UNROLL>\n" + SOURCE + "}"
        self.assert_all_ok(self.check(self.with_source(template, "kernel: k", "kernel: a::k<float, UNROLL>")), 2)

    def test_ways_of_ignoring_a_parameter(self):
        self.refused("check", self.with_source("#define UNROLL 4\n" + SOURCE), says=["k.cu:1:", "#ifndef UNROLL"])
        source = "#if LAYOUT == padded || LAYOUT_IS_paded\n#endif\n" + SOURCE
        warnings = " ".join(self.check(self.with_source(source, "[2]", "[2]\n  LAYOUT: [plain, padded]"))["warnings"])
        self.assert_has(warnings, "k.cu:1: `#if LAYOUT == padded`", "LAYOUT_IS_paded", "LAYOUT changes neither")

    def test_a_pasted_name_is_still_defined(self):
        source = "#define JOIN(a, b) a##b\n" + SOURCE.replace("UNROLL", "JOIN(UN, ROLL)")
        self.assert_all_ok(self.check(self.with_source(source)), 2)

    def test_a_compiler_that_takes_too_long_costs_one_variant(self):
        self.use_empty_cache()
        run = self.check(self.edited("", ""), "--compile-timeout", "0.001ms", status=1)
        self.assertIn("took longer than", run["variants"][0]["reason"])
        self.assert_all_ok(self.check("k.yaml"), 2)


class Init(SpaceCase):
    def test_a_draft_for_a_plain_kernel(self):
        source = """
            #ifndef ITEMS
            #define ITEMS 4
            #endif
            typedef float real;
            __constant__ real table[2 * ITEMS];
            extern "C" __global__ void __launch_bounds__(1024)
            axpy(size_t count, real a, const real *__restrict__ x, real *y, int *signs)
            {
                size_t first = (blockIdx.x * blockDim.x + threadIdx.x) * ITEMS;
                for (size_t i = first; i < first + ITEMS && i < count; i++) { y[i] += a * x[i] * table[0]; signs[i] = 1; }
            }
            """
        self.write("it's here/axpy.cu", source)
        self.gputune("init", "it's here/axpy.cu")
        draft = self.read("it's here/axpy.yaml")
        self.assert_has(
            draft,
            "ITEMS: [4, 1, 2, 8]",
            "cdiv(count, BLOCK * ITEMS)",
            "GUESS",
            "{name: count, type: uint64, value: count}",
        )
        self.assert_has(
            draft, "y, type: float32, count: count, role: inout}", "signs, type: int32, count: count, role: out}"
        )
        self.assertEqual(self.check("it's here/axpy.yaml", "--set", "ITEMS=4,8")["valid"], 10)
        self.refused("init", "it's here/axpy.cu", says=["exists", "--force"])

    def test_a_built_in_is_copied_whole(self):
        self.gputune("init", "repack", "-o", "mine")
        self.assert_all_ok(self.check("mine/repack.yaml", "--max-evals", 2), 2)
        self.refused("init", self.write("none.cu", "int x;"), says="no __global__ function")
