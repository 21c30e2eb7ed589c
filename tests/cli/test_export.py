"""The exported header is compiled and run on the host."""

import csv
import io
import math
import random

from support import CASES, StandInCase, needs

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]


class ExportCase(StandInCase):
    def program(self, body, *flags, before="", compiler=("cc", "-std=c99"), status=0):
        self.write(
            "main.c", f'#include <stdio.h>\n{before}\n#include "k.h"\nint main(void)\n{{\n{body}\nreturn 0;\n}}\n'
        )
        built = self.execute(*compiler, *STRICT, *flags, "main.c", "-o", "main", "-lm", status=status)
        return built.stderr if status else self.execute("./main").stdout.split()

    def numbers(self, expressions, *flags):
        body = "".join(f'printf("%.17g\\n", (double)({text}));\n' for text in expressions)
        return [float(word) for word in self.program(body, *flags)]


class Header(ExportCase):
    def tuned(self, *arguments, **options):
        parameters = "{SALT: [1, 2], LAYOUT: [plain, padded], REAL: [unsigned int], RATE: [0.5]}"
        space = self.scripted(
            parameters, time="30 - 9 * SALT - (LAYOUT == 'padded') * 5", more="constraints: [n % 2 == 0]"
        )
        if "REAL" not in self.read("k.cu"):
            self.write("k.cu", self.read("k.cu").replace("+ SALT", "+ (REAL)SALT * RATE + LAYOUT_IS_padded"))
        self.gputune(space, "--header", "k.h", *arguments, **options)

    def test_macros_hold_at_other_sizes(self):
        self.tuned()
        expected = {
            "K_PARAM_SALT": 2, "K_PARAM_LAYOUT_IS_padded": 1, "K_PARAM_LAYOUT_IS_plain": 0, "sizeof(K_PARAM_REAL)": 4,
            "K_BLOCK_X": 256, "K_BLOCK_Z": 1, "K_GRID_X(2000000000)": 7812500, "K_GRID_Y(2)": 1, "K_SHARED_BYTES(2)": 0,
            "K_COUNT_y(3 + 4)": 7, "K_VALUE_n(9)": 9, "K_VALUE_microseconds(9)": 7,
            "K_VALID(2)": 1, "K_VALID(3)": 0, "K_VALID(0)": 0, "K_VALID(1LL << 31)": 0,
        }  # fmt: skip
        self.assertEqual(dict(zip(expected, self.numbers(expected))), expected)
        self.assertEqual(self.gputune("export", "k.yaml").stdout, self.read("k.h"))
        self.assert_has(self.read("k.h"), "Stand-in GPU", "NVRTC", "n=1000", "speed-up")

    @needs("clang", "g++", "nvcc")
    def test_it_is_clean_everywhere_and_checks_its_parameters(self):
        self.tuned()
        self.gputune("repack", "--set", "bytes=800", "--max-evals", 1, "--header", "repack.h")
        right = {"SALT": "2", "LAYOUT_IS_padded": "1", "REAL": "unsigned int", "RATE": "0.5"}
        for compiler in (("cc", "-std=c99"), ("clang", "-std=c99"), ("g++", "-std=c++11", "-xc++")):
            options = {"compiler": compiler, "before": '#include "repack.h"\n#include "k.h"'}
            self.program("K_CHECK_PARAMETERS;", "-DK_DEFINE_PARAMETERS", **options)
            for name, wrong in {"SALT": "1", "LAYOUT_IS_padded": "0", "REAL": "int"}.items():
                flags = [f"-D{key}={value}" for key, value in {**right, name: wrong}.items()]
                self.assertIn(name, self.program("K_CHECK_PARAMETERS;", *flags, status=1, **options))
        kernel = '#define K_DEFINE_PARAMETERS\n#include "k.h"\n#include "k.cu"\nK_CHECK_PARAMETERS;\n'
        self.write("both.cu", kernel + "__global__ void sized(int *out, int n) { *out = K_GRID_X(n); }\n")
        self.execute("nvcc", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", "-c", "both.cu")
        self.write("both.yaml", "source: both.cu\nkernel: sized\nlaunch: {block: 1, grid: 1}\narguments:\n"
                   "- {name: out, type: int, count: 1, role: out}\n- {name: n, type: int, value: 1}\n")  # fmt: skip
        self.assert_all_ok(self.json("check", "both.yaml"), 1)

    def test_several_entries(self):
        self.tuned("--set", "n=100,10000", env={"STANDIN_NAME": "NVIDIA H100"})
        self.tuned("--set", "SALT=1", env={"STANDIN_NAME": "NVIDIA A100", "STANDIN_ARCH": "80"})
        self.assertEqual(self.numbers(["K_PARAM_SALT"], "-DK_TARGET=NVIDIA_A100"), [1])
        self.assertEqual(self.numbers(["K_PARAM_SALT"], "-DK_TARGET=NVIDIA_H100_n100"), [2])
        for flags in ([], ["-DK_TARGET=NVIDIA_H100"], ["-DK_TARGET=OTHER"]):
            self.program("#if K_PARAM_SALT == 2\n#endif", *flags, status=1)
        expected = {
            'k_config_for("NVIDIA H100", 90, 5000)->problem_n': 10000,
            'k_config_for("NVIDIA H100", 90, 500)->problem_n': 100,
            'k_config_for("NVIDIA H200", 90, 1000)->arch': 90,
            'k_config_for("NVIDIA A10", 86, 100)->param_SALT': 1,
            'k_config_for("NVIDIA H100", 90, 501) == 0': 1,
            'k_launch_for(k_config_for("NVIDIA H100", 90, 600), 600).grid[0]': 3,
            'k_config_is_exact(k_config_for("NVIDIA H100", 90, 100), "NVIDIA H100", 100)': 1,
            'k_config_is_exact(k_config_for("NVIDIA H200", 90, 100), "NVIDIA H200", 100)': 0,
            'k_config_for("", 90, 2)->option_count': 4,
        }
        self.assertEqual(dict(zip(expected, self.numbers(expected))), expected)
        self.refused("export", "k.yaml", "--format", "flags", says="--gpu NAME")
        flags = self.gputune("export", "k.yaml", "--format", "flags", "--gpu", "h100", "--set", "n=1e2").stdout
        self.assertEqual(flags, "-DSALT=2 -DLAYOUT_IS_padded=1 '-DREAL=unsigned int' -DRATE=0.5\n")

    def test_changed_files_are_refused_and_absent_ones_are_not(self):
        self.tuned()
        source = self.read("k.cu")
        self.refused("export", "k.yaml", "--format", "source", "-o", "k.cu", says="would be overwritten")
        self.write("k.cu", source + "// edited\n")
        self.refused("export", "k.yaml", status=1, says="k.cu has changed")
        self.write("k.cu", source.replace("\n", "\r\n").encode())
        self.gputune("export", "k")
        for name in ("k.cu", "k.yaml"):
            (self.folder / name).unlink()
        self.assertEqual(self.gputune("export", "k.yaml").stdout, self.read("k.h"))

    def test_steps_sms_and_compiled_entries(self):
        space = self.scripted("{SALT: [1]}", more="defines: {WAY: way}")
        arguments = "arguments: [y, x, n, behaviour, microseconds]"
        steps = f"""steps:
  - {{memset: work, when: n > 1500}}
  - {{name: main, kernel: scripted, block: 32, grid: 2 * device.sms, shared: n, {arguments}}}"""
        text = self.read(space).replace("kernel: scripted\n", "").replace("{n: 1000}", "{n: 1000, way: [up, down]}")
        text = text.replace('launch: {block: 256, grid: "cdiv(n, 256)"}', steps)
        self.write(
            space, text.replace("defines", "  - {name: work, type: int, count: n * SALT + 1, role: scratch}\ndefines")
        )
        self.gputune(space, "--header", "k.h")
        expected = {
            "K_MAIN_GRID_X(5)": 200, "K_CLEAR_WORK_ENABLED(2000)": 1, "K_CLEAR_WORK_ENABLED(5)": 0, "K_COUNT_work(5)": 6,
            "K_VALID(232448)": 1, "K_VALID(232449)": 0, 'k_config_for("", 90, 5, "down")->problem_way[0]': ord("d"),
            'k_config_for("", 90, 5, "sideways") == 0': 1, "k_main_launch_for(k_configs(), 5).grid[0]": 200,
        }  # fmt: skip
        found = self.numbers(expected, "-DK_TARGET=Stand_in_GPU_n1000_wayup", "-DK_DEVICE_SMS=100")
        self.assertEqual(dict(zip(expected, found)), expected)

    def test_code_for_one_architecture_is_offered_to_no_other(self):
        self.gputune(self.scripted("{SALT: [0]}", more="options: [-arch=sm_90a]"), "--header", "k.h")
        self.assertEqual(self.numbers(['!k_config_for("", 100, 5)', '!k_config_for("", 90, 5)']), [1, 0])
        self.assertIn("sm_90a alone", self.program("", "-D__CUDA_ARCH__=1000", status=1))

    @needs("nvcc")
    def test_source_keeps_short_names_from_other_headers(self):
        self.write(
            "k.cu", '#include "own_header.h"\n#include <stdint.h>\n' + (CASES.parent / "scripted.cu").read_text()
        )
        self.write("own_header.h", (CASES / "own_header.h").read_text() + 'static_assert(header_block == 128, "");')
        self.assertIn("short names (T)", self.gputune(self.scripted("{T: [128]}"), "--header", "k.h").stderr)
        self.gputune("export", "k.yaml", "--format", "source", "-o", self.write("out/tuned.cu", ""))
        self.execute("nvcc", "-Werror=all-warnings", "-c", "out/tuned.cu")

    def test_users_text_stays_text(self):
        space = self.scripted("{SALT: [0], SIGN: ['=1+x']}", more='name: "3d */ #error ??/ \'; DROP TABLE runs"')
        self.gputune(space, "--header", "k.h", env={"STANDIN_NAME": '=A1"\\ */,'})
        self.assertEqual(self.numbers(["SPACE_3D_ERROR_DROP_TABLE_RUNS_BLOCK_X"]), [256])
        (row,) = csv.DictReader(io.StringIO(self.gputune("export", space, "--format", "csv").stdout))
        self.assertEqual((row["gpu"], row["SIGN"], row["outcome"]), ("'=A1\"\\ */,", "'=1+x", "ok"))


class Expressions(ExportCase):
    """Seeded random expressions mean the same to Python, to the evaluator, and as C."""

    FORMS = [
        *(f"({{}} {op} {{}})" for op in "+ - * // % / < <= == != and or".split()),
        *("min({}, {})", "max({}, {})", "abs({})", "-{}", "(not {})", "({} if {} else {})", "({} < {} <= {})"),
        *(
            "(int({}) & 13)",
            "(int({}) >> 1)",
            "(int({}) << 2)",
            "({}) ** 2",
            "cdiv({}, {})",
            "floor({})",
            "({} in [3, {}])",
        ),
    ]

    def expression(self, rng, depth):
        if not depth:
            return rng.choice(["n", "n", "m", str(rng.randint(-9, 9)), "2.5"])
        form = rng.choice(self.FORMS)
        return form.format(*(self.expression(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))

    def test_three_readings_agree(self):
        rng, sizes, cases = random.Random(5), [(1000, 7), (3, -4), (12, 0)], {}
        functions = {"cdiv": lambda a, b: int(-(-a // b)), "floor": math.floor}
        while len(cases) < 200:
            text = self.expression(rng, 4)
            try:
                cases[text] = [float(eval(text, {"n": n, "m": m, **functions})) for n, m in sizes]
            except ZeroDivisionError:
                continue
        fields = "".join(f'  - {{name: v{i}, type: double, value: "{text}"}}\n' for i, text in enumerate(cases))
        checks = [f'"({text}) == {values[0]!r}"' for text, values in cases.items()]
        space = self.scripted("{SALT: [0]}", more=fields.replace("  - ", "- ") + f"constraints: [{', '.join(checks)}]")
        text = self.read(space).replace("\n- {name: v", "\n  - {name: v").replace("{n: 1000}", "{n: 1000, m: 7}")
        text = text.replace("launch: {", "steps:\n- {kernel: scripted, arguments: [y, x, n, behaviour, microseconds], ")
        self.write(space, text.replace("kernel: scripted\n", ""))
        self.gputune(space, "--header", "k.h")
        calls = [f"K_VALUE_v{i}({n}, {m})" for i in range(len(cases)) for n, m in sizes]
        found = iter(self.numbers(calls, "-w"))
        self.assertEqual({text: [next(found) for _ in sizes] for text in cases}, cases)
