"""T1 problems, and results as T4 and Kernel Tuner's caches."""

import json
import unittest

from support import DATA, SHARED, StandInCase, outcomes, pack
from t1 import scalar, vector

try:
    import jsonschema
except ImportError:
    jsonschema = None


class T1(StandInCase):
    def problem(self, more=None, x=None, **kernel):
        self.write("k.cu", (DATA / "scripted.cu").read_text())
        parameters = [
            {"Name": "block_size_x", "Type": "int", "Values": "[32, 64, 128, 256]", "Default": 64},
            {"Name": "tile", "Type": "uint", "Values": "[1, 2]"},
        ]
        arguments = [
            vector("y", AccessType="WriteOnly"),
            vector("x", AccessType="ReadOnly", **(x or {"FillType": "Random"})),
        ]
        arguments += [scalar("n", 1000), scalar("behaviour", 0), scalar("time", 10.5, "float")]
        launch = {"LocalSize": {"X": "block_size_x"}, "GlobalSize": {"X": "1024 // tile"}, "GlobalSizeType": "OpenCL"}
        kernel = {
            "Language": "CUDA",
            "KernelName": "scripted",
            "KernelFile": "k.cu",
            "Arguments": arguments,
            **launch,
            **kernel,
        }
        document = {
            "ConfigurationSpace": {"TuningParameters": parameters},
            "KernelSpecification": kernel,
            **(more or {}),
        }
        return self.write("sub/problem.json", json.dumps(document))

    def grids(self, path):
        return {tuple(variant["parameters"].values()): variant["grid"] for variant in self.tune(path)["variants"]}

    def test_launch_dialects(self):
        self.assertEqual(self.grids(self.problem())[64, 2], [8, 1, 1])
        self.assertEqual(self.grids(self.problem(GlobalSizeType="CUDA"))[64, 2], [512, 1, 1])
        self.assertEqual(self.grids(self.problem(ProblemSize=1000))[64, 2], [16, 1, 1])
        self.assertEqual(
            self.grids(self.problem(ProblemSize=[1000, 3], GridDivX=["block_size_x", "tile"]))[64, 2], [8, 3, 1]
        )

    def test_a_problem_size_that_uses_a_parameter(self):
        grids = self.grids(self.problem(ProblemSize=["1024 // tile"]))
        self.assertEqual((grids[64, 1], grids[64, 2]), ([16, 1, 1], [8, 1, 1]))

    def test_wide_vector_types(self):
        for kind, count, size in (
            ("float16", 64, 4096),
            ("half8", 64, 1024),
            ("float8", 64, 2048),
            ("double8", 8, 512),
        ):
            with self.subTest(kind):
                data = {"Type": kind, "Size": count, "FillType": "BinaryRaw", "DataSource": "x.bin"}
                self.write("sub/x.bin", bytes(size))
                self.gputune("check", self.problem(x=data), "--max-evals", 1)
                self.write("sub/x.bin", bytes(size // 2))
                self.refused("check", self.problem(x=data), says="x.bin")

    def test_a_float_parameter_with_whole_values_is_a_float(self):
        space = {"TuningParameters": [{"Name": "X", "Type": "float", "Values": "[1, 2]"}]}
        path = self.problem({"ConfigurationSpace": space}, LocalSize={"X": "64"}, GlobalSize={"X": "1024"})
        self.write("k.cu", 'static_assert(1 / (2 * X) > 0, "an integer division");' + self.read("k.cu"))
        self.assert_all_ok(self.tune(path), 2)

    def test_the_device_id_holds_unless_a_flag_overrides_it(self):
        path = self.problem(Device={"DeviceId": 1})
        machine = {"STANDIN_DEVICES": "2", "STANDIN_NAME": "First", "STANDIN_NAME_1": "Second"}
        self.assertEqual(self.tune(path, env=machine)["device"]["name"], "Second")
        self.assertEqual(self.tune(path, "--device", 0, env=machine)["device"]["name"], "First")

    def test_local_memory_is_dynamic_shared_memory_and_no_argument(self):
        arguments = json.loads(self.problem().read_text())["KernelSpecification"]["Arguments"]
        arguments.insert(2, {"Name": "s", "Type": "double", "MemoryType": "Local", "Size": "ProblemSize[0] // tile"})
        for variant in self.tune(
            self.problem(Arguments=arguments, ProblemSize=1000, SharedMemory="16 if tile == 1 else 0")
        )["variants"]:
            tile = variant["parameters"]["tile"]
            self.assertEqual((variant["outcome"], variant["shared"]), ("ok", {1: 8016, 2: 4000}[tile]))

    def test_an_architecture_and_folders_among_the_options(self):
        self.write("sub/more/own.h", "")
        for options in (
            ["-arch=compute_70", "-code=sm_70", "-Imore"],
            ["--gpu-architecture", "compute_70", "-I", "more"],
        ):
            path = self.problem(CompilerOptions=options)
            self.write("k.cu", "#include <own.h>\n" + self.read("k.cu"))
            self.assert_all_ok(self.tune(path), 8)

    def test_a_benchmark_config_beside_a_problem_size(self):
        self.assertEqual(
            self.grids(self.problem({"BenchmarkConfig": {"WIDTH": 7}}, ProblemSize=1000))[64, 2], [16, 1, 1]
        )

    def test_macros_sizes_defaults_and_export(self):
        path = self.problem(
            x={"FillType": "Random", "Size": "ProblemSize[0] + max(tile) - min(tile)"}, ProblemSize=1000
        )
        checks = 'static_assert(kernel_tuner == 1 && block_size_y == 1 && grid_size_x * block_size_x >= 1000, "");\n'
        self.write("k.cu", checks + self.read("k.cu"))
        run = self.tune(path, "--header", "k.h")
        self.assert_all_ok(run, 8)
        self.assertEqual(run["baseline"]["parameters"], {"block_size_x": 64, "tile": 1})
        self.assertIn("#define PROBLEM_COUNT_x() ((long long)1001)", self.read("k.h"))

    def test_files_and_reference_arguments(self):
        def run(reference, **options):
            reference = {"Name": "right", "TargetName": "y", **reference}
            path = self.problem(x={"FillType": "BinaryRaw", "DataSource": "x.bin"}, ReferenceArguments=[reference])
            return set(outcomes("tile", self.tune(path, **options)).values())

        self.write("sub/x.bin", pack("f", (i % 7 for i in range(1000))))
        self.assertEqual(run({"FillType": "Constant", "FillValue": 7, "ValidationThreshold": 5.9}, status=1), {"wrong"})
        self.assertEqual(run({"FillType": "Constant", "FillValue": 7, "ValidationThreshold": 6}), {"ok"})
        self.write("sub/y.bin", pack("f", (2 * (i % 7) + 1 for i in range(1000))))
        self.assertEqual(run({"FillType": "BinaryRaw", "DataSource": "y.bin"}), {"ok"})

    def test_constant_memory_is_also_an_argument(self):
        arguments = [vector("y"), vector("x", AccessType="ReadOnly", FillValue=2), scalar("n", 1000)]
        arguments.append(vector("factors", Size=4, MemType="Constant", FillValue=3))
        expected = [{"TargetName": "y", "FillType": "Constant", "FillValue": 6}]
        path = self.problem(KernelName="scaled", Arguments=arguments, ReferenceArguments=expected)
        self.write(
            "k.cu",
            "__constant__ float factors[9];\n__global__ void scaled(float *y, float *x, int n, float *) { *y = factors[n]; }",
        )
        self.assert_all_ok(self.tune(path), 8)

    def test_budgets(self):
        count, fraction = (
            {"Type": "ConfigurationCount", "BudgetValue": 3},
            {"Type": "ConfigurationFraction", "BudgetValue": 0.25},
        )
        for budget, flags, tried in (
            ([count], [], 3),
            ([count, fraction], [], 2),
            (count, ["--max-evals", 5], 5),
            ([{"Type": "TuningDuration", "BudgetValue": 1e-9}], [], 1),
        ):
            run = self.tune(self.problem({"Budget": budget, "Search": {"Name": "Random"}}), "--fresh", *flags)
            self.assertEqual((len(run["variants"]), run["strategy"]), (tried, "random"))

    def test_what_cannot_work_is_named(self):
        for change, says in (
            ({"Language": "OpenCL"}, "its Language is OpenCL"),
            ({"KernelFile": "absent.cu"}, "its KernelFile, absent.cu, is not beside it"),
            ({"x": {"FillType": "BinaryHDF"}}, "Arguments[1]: the FillType BinaryHDF"),
            ({"x": {"MemoryType": "Texture"}}, "Arguments[1]: its MemoryType"),
            ({"x": {"Type": "custom"}}, "Arguments[1]: "),
            ({"Arguments": []}, "no variant could be checked"),
            ({"ReferenceArguments": [{"TargetName": "z"}]}, "ReferenceArguments[0]: its TargetName"),
        ):
            with self.subTest(change):
                self.refused("tune", self.problem(**change), says=says)
                self.assertEqual(self.json("check", "sub/problem.json", "--count")["valid"], 8)


class Results(StandInCase):
    def export_t4(self):
        self.gputune(
            self.scripted("{A: range(4), W: [a]}", f"[0, {self.GIVES_NAN}, {self.NULL_STORE}, 0][A]", "40 - A")
        )
        self.gputune("export", "k", "--format", "t4", "-o", "t4.json")

    def test_t4_goes_out_and_comes_back_marked(self):
        self.export_t4()
        self.gputune("import", "t4.json", "--db", "other.db")
        self.assertIn("nothing new", self.gputune("import", "t4.json", "--db", "other.db").stdout)
        (ours,), (theirs,) = (self.json("show", "k", "--db", store)["runs"] for store in ("gputune.db", "other.db"))
        self.assertEqual(outcomes("A", theirs), {0: "ok", 1: "wrong", 2: "launch_failed", 3: "ok"})
        self.assertAlmostEqual(theirs["best"]["time_us"], ours["best"]["time_us"])
        self.assertEqual(
            (theirs["foreign"], theirs["problem"], theirs["device"]["name"]), (True, {"n": 1000}, "Stand-in GPU")
        )
        self.assertIn("imported from t4.json", self.gputune("show", "k", "--db", "other.db").stdout)
        self.refused("export", "k", "--db", "other.db", status=1, says="another tuner measured k")
        self.assertIn("A,W,time_us", self.gputune("export", "k", "--db", "other.db", "--format", "csv").stdout)

    def test_csv_goes_out_and_comes_back_with_its_gpu_and_size(self):
        self.export_t4()
        self.gputune("export", "k", "--format", "csv", "-o", "k.csv")
        self.gputune("import", "k.csv", "--db", "other.db")
        (run,) = self.json("show", "--db", "other.db")["runs"]
        self.assertEqual(
            (run["device"]["name"], run["problem"], run["best"]["parameters"]),
            ("Stand-in GPU", {"n": 1000}, {"A": 3, "W": "a"}),
        )
        self.gputune("k.yaml", "--set", "n=8")
        self.gputune("export", "k", "--format", "csv", "-o", "k.csv")
        self.refused("import", "k.csv", says="begins another GPU or size")

    def test_a_size_can_be_given_and_a_cut_is_suspected(self):
        self.export_t4()
        cut = self.write("cut.csv", "A,W,time_us\n0,a,150.5\n3,a,1")
        done = self.gputune("import", cut, "--name", "k", "--gpu", "Other", "--set", "n=1e3")
        self.assertIn("ends inside a line, with its fastest time", done.stderr)
        self.assertEqual(len(self.json("compare", "k")["comparisons"][0]["gpus"]), 2)
        self.refused("import", cut, "--set", "n", says="NAME=VALUE")

    def test_another_tuners_results_never_reach_the_header(self):
        self.export_t4()
        header = self.gputune("export", "k").stdout
        self.gputune("import", "t4.json", "--gpu", "Elsewhere")
        self.assertEqual(self.gputune("export", "k").stdout, header)
        self.assertIn("by different tuners", self.gputune("compare", "k").stdout)

    @unittest.skipUnless(jsonschema and SHARED.exists(), "no jsonschema, or no public data")
    def test_t4_passes_the_schema(self):
        self.export_t4()
        jsonschema.validate(
            json.loads(self.read("t4.json")), json.loads((SHARED / "results/results-schema.json").read_text())
        )

    @unittest.skipUnless(SHARED.exists(), "no public data")
    def test_a_public_cache_and_its_t4_file_agree(self):
        self.gputune("import", SHARED / "results/convolution_milo_A100.json.gz")
        self.gputune(
            "import", SHARED / "results/convolution_milo_A100_T4.json.gz", "--name", "convolution_kernel", "--gpu", "T4"
        )
        cache, t4 = self.json("show", "convolution_kernel")["runs"]
        self.assertEqual(
            (cache["device"]["name"], cache["problem"]),
            ("NVIDIA A100-PCIE-40GB", {"problem_size_x": 4096, "problem_size_y": 4096}),
        )
        self.assertEqual((cache["best"], len(cache["variants"])), (t4["best"], 4362))
