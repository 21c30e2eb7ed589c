"""Input that is easy to misread gives the right result, or a message that names the cause."""

import io
import json
import zipfile

from support import DATA, StandInCase, npy, pack


class Typed(StandInCase):
    def test_a_caret_stays_exclusive_or_with_a_warning(self):
        space = self.scripted("{SALT: [0]}")
        given = self.tune(space, "--set", "n=2^20")
        self.write(space, self.read(space).replace("n: 1000", "n: 2^20"))
        for run in (given, self.tune(space)):
            self.assertEqual(run["problem"], {"n": 22})
            self.assertIn("write ** for a power", run["warnings"][0])
        self.assertEqual(self.tune(self.scripted("{SALT: [0]}", time="10 + (SALT ^ 1)"))["warnings"], [])

    def test_the_cache_limit_must_be_a_number(self):
        for limit in ("abc", "1G", "-1"):
            self.refused("check", "repack", env={"GPUTUNE_CACHE_MIB": limit}, says=f'GPUTUNE_CACHE_MIB is "{limit}"')

    def test_each_yaml_fault_has_its_own_hint(self):
        for text, hint in (
            ('kernel: "k\n', "a quote is not closed"),
            ("parameters: {A: [1, 2}\n", "close each { and ["),
            ("kernel: a: b\n", "if it holds a colon"),
            ("kernel: k\nlaunch\nproblem: {}\n", "a key needs a colon"),
            ("launch:\n    block: 1\n  grid: 1\n", "line this up"),
        ):
            with self.subTest(text):
                self.refused("check", self.space(text), says=hint)


class Saved(StandInCase):
    def with_input(self, content):
        space = self.scripted("{SALT: [0]}")
        text = self.read(space).replace("count: n}", "count: n, file: x.bin}")
        self.write(space, text.replace("role: out}", "role: out, expect: y.bin}"))
        self.write("x.bin", content)
        self.write("y.bin", pack("f", range(1, 2000, 2)))
        return space

    def test_a_npy_file_under_another_name(self):
        self.assert_all_ok(self.tune(self.with_input(npy("f", range(1000)))), 1)

    def test_a_zip_archive_under_another_name(self):
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("x.npy", npy("f", range(1000)))
        self.refused(self.with_input(archive.getvalue()), says="it is a zip archive")

    def test_utf_16(self):
        self.write("k.cu", (DATA / "scripted.cu").read_text().encode("utf-16"))
        for command in (["check", self.scripted("{SALT: [0]}")], ["init", "k.cu", "--force"]):
            self.refused(*command, says=["UTF-16", "save it as UTF-8"])

    def test_parameters_that_have_the_names_of_csv_columns(self):
        for name in ("registers", "gpu", "outcome", "reason"):
            with self.subTest(name):
                space = self.scripted(f"{{{name}: [32, 64]}}", time=f"100 - {name}")
                self.tune(space, "--db", name)
                self.gputune("export", space, "--db", name, "--format", "csv", "-o", "k.csv")
                self.gputune("import", "k.csv", "--db", f"{name}2")
                self.assertEqual(self.json("show", "--db", f"{name}2")["runs"][0]["best"]["parameters"], {name: 64})
        self.write("own.csv", "registers,time_ms\n32,2\n64,1\n")
        self.gputune("import", "own.csv")
        self.assertEqual(self.json("show")["runs"][0]["best"]["parameters"], {"registers": 64})

    def test_a_cache_whose_keys_are_sorted(self):
        times = {f"{b},{a}": {"B": b, "A": a, "time": 100 - 10 * a - b} for b in (1, 2) for a in (3, 4)}
        cache = {"device_name": "GPU", "kernel_name": "k", "tune_params_keys": ["B", "A"], "cache": times}
        self.gputune("import", self.write("sorted.json", json.dumps(cache, sort_keys=True)), "--db", "other")
        (run,) = self.json("show", "--db", "other")["runs"]
        self.assertEqual((len(run["variants"]), run["best"]["parameters"]), (4, {"B": 2, "A": 4}))


class Drafted(StandInCase):
    def draft(self, source):
        self.gputune("init", self.write("k.cu", source), "--force")
        return self.read("k.yaml")

    def line_of(self, name, source):
        return next(line for line in self.draft(source).splitlines() if f"name: {name}," in line)

    def test_an_array_class_passed_by_value(self):
        source = "#include <cuda/std/array>\n__global__ void k(float *y, cuda::std::array<int, 4> a) { *y = a[0]; }"
        self.assert_has(self.line_of("a", source), "type: int32", "range(4)")
        self.gputune("check", "k.yaml", "--max-evals", 1)

    def test_a_kernel_that_is_switched_off(self):
        draft = self.draft("#if 0\n__global__ void old(int *y) {}\n#endif\n__global__ void now(float *y) { *y = 1; }")
        self.assertIn("kernel: now", draft)

    def test_branches_on_the_toolkits_version_and_on_a_macro_to_tune(self):
        kernels = "__global__ void now(float *y) {}\n#else\n__global__ void old(float *y) {}\n#endif\n"
        self.assertIn("kernel: now", self.draft("#include <cuda.h>\n#if CUDA_VERSION >= 11000\n" + kernels))
        self.write("k.cu", "#if TILE == 16\n__global__ void tiled(float *y) {}\n#endif\n")
        self.assertIn("branch that is not compiled", self.gputune("init", "k.cu", "--force").stderr)
        self.assertIn("kernel: tiled", self.read("k.yaml"))

    def test_an_array_of_pointers_by_value_is_marked(self):
        source = (
            "#include <cuda/std/array>\n__global__ void k(float *y, cuda::std::array<float *, 2> a) { *y = *a[0]; }"
        )
        self.assertIn("GUESS: the type", self.line_of("a", source))

    def test_a_typedef_under_a_condition(self):
        branches = "#ifndef WIDE\ntypedef float real;\n#else\ntypedef double real;\n#endif\n"
        kernel = "__global__ void k(real *y) { *y = 1; }"
        self.assertIn("type: float32", self.line_of("y", branches + kernel))
        self.assertIn("type: float64", self.line_of("y", "#define WIDE\n" + branches + kernel))

    def test_a_type_that_the_compiler_could_not_confirm_is_marked(self):
        line = self.line_of("n", "#include <absent.h>\n__global__ void k(float *y, int n) { *y = n; }")
        self.assertIn("GUESS: the type", line)
