"""Every public name of release 420a331 is still there. Names may be added; tests/data/release lists the old ones."""

import csv
import json
import re
import shutil
import signal
import subprocess
import time
from collections import defaultdict

from support import BUILD, CUDA_INCLUDE, DATA, GPUTUNE, Case, StandInCase, needs, npy

from cli.test_result_keys import relabel_nvrtc
from cli.test_terminal import TerminalCase

RELEASE = DATA / "release/420a331"
COMMANDS, OUTPUT, SPACE_FILES, HEADER = (
    json.loads((RELEASE / f"{name}.json").read_text()) for name in ("commands", "output", "space_files", "header")
)
JSON_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string"}
JSON_TYPES |= {list: "array", dict: "object"}


def join(path, name):
    return f"{path}.{name}" if path else name


def walk(value, path=""):
    """Every value in a JSON document, with its path, as in `runs[].best.time_us`."""
    yield path, value
    if isinstance(value, dict):
        for name, member in value.items():
            yield from walk(member, join(path, name))
    elif isinstance(value, list):
        for item in value:
            yield from walk(item, f"{path}[]")


def types_in(document):
    types = defaultdict(set)
    for path, value in walk(document):
        types[path].add(JSON_TYPES[type(value)])
    return types


def fields_of(record):
    inherited = fields_of(OUTPUT["records"][record["..."]]) if "..." in record else {}
    return inherited | {name: shape for name, shape in record.items() if name != "..."}


def released_types(shape, path=""):
    """The paths and types that a shape in output.json stands for."""
    if isinstance(shape, dict):
        yield path, {"object"}
        for name, member in fields_of(shape).items():
            yield from released_types(member, join(path, name))
    elif isinstance(shape, list):
        yield path, {"array"}
        for item in shape:
            yield from released_types(item, f"{path}[]")
    elif shape in OUTPUT["records"]:
        yield from released_types(OUTPUT["records"][shape], path)
    else:
        yield path, set(shape.split("|"))


def options_of(command):
    return {name: COMMANDS["options"][name] for name in COMMANDS["commands"][command].split()}


class Options(Case):
    def parses(self, *words):
        """Help is printed once the whole line has been parsed, and then the command does not run."""
        status = self.gputune(*words, "--help", status=None).returncode
        self.assertIn(status, (0, 2))
        return status == 0

    def help_entry(self, command, name):
        """From the line that starts with the option up to the line that starts with the next."""
        entries = re.split(r"(?m)^(?= {1,6}(?:-\w, )?--\w)", self.gputune(command, "--help").stdout)
        return next((entry for entry in entries if re.match(rf" +(-\w, )?--{name}\s", entry)), "")

    def test_each_command_parses_its_options(self):
        for command in COMMANDS["commands"]:
            self.assertFalse(self.parses(command, "--no-such-option"))
            for name, option in options_of(command).items():
                with self.subTest(f"{command} --{name}"):
                    value = [option["example"]] if "example" in option else []
                    self.assertTrue(self.parses(command, f"--{name}", *value))
                    self.assertEqual(self.parses(command, f"--{name}={option.get('example', 1)}"), bool(value))
                    self.assertEqual(self.parses(command, f"--{name}"), not value)
                    if "letter" in option:
                        self.assertTrue(self.parses(command, f"-{option['letter']}", *value))

    def test_help_gives_the_same_letters_and_defaults(self):
        for command in COMMANDS["commands"]:
            self.assertRegex(self.gputune("help", command).stdout, rf"gputune {command}\b")
            for name, option in options_of(command).items():
                with self.subTest(f"{command} --{name}"):
                    if "letter" in option:
                        self.assertIn(f"-{option['letter']}, --{name}", self.help_entry(command, name))
                    if "default" in option:
                        self.assertRegex(self.help_entry(command, name), rf"\b{re.escape(option['default'])}\b")

    def test_the_forms_with_no_command(self):
        for word in ("help", "--help", "-h"):
            self.assert_has(self.gputune(word).stdout, *COMMANDS["commands"])
        self.assertRegex(self.gputune("--version").stdout, r"^gputune \d")
        self.assertIn(".TH GPUTUNE 1", self.gputune("manpage").stdout)

    def test_the_built_ins(self):
        listed = [space["name"] for space in self.json("list")["spaces"]]
        for name in COMMANDS["built_ins"]:
            self.assertIn(name, listed)
            self.gputune("check", name, "--count", "--arch", 90)


class Usage(StandInCase):
    def test_the_words_that_options_take(self):
        self.environment["STANDIN_DEVICES"] = "2"
        self.gputune(self.scripted("{SALT: [0, 1]}"))
        shutil.copy(shutil.which("ls"), self.folder / "no_gpu_code")
        for line, words in COMMANDS["words"].items():
            self.gputune(*line.split(), "no_such_word", status=2)
            for word in words:
                with self.subTest(f"{line} {word}"):
                    self.gputune(*line.split(), word)

    def test_the_defaults_that_show_in_a_run(self):
        default = {name: option.get("default") for name, option in COMMANDS["options"].items()}
        self.environment |= {"STANDIN_DEVICES": "2", "STANDIN_NAME": "0", "STANDIN_NAME_1": "1"}
        space = self.scripted("{US: 'range(10, 22)'}", time="US")
        run = self.tune(space)
        self.assertEqual(
            (run["device"]["name"], str(run["seed"]), run["l2"]), (default["device"], default["seed"], default["l2"])
        )
        self.assertTrue((self.folder / default["db"]).exists())
        recording = self.write("r.csv", "A,time_us\n" + "".join(f"{i},{i}\n" for i in range(1, 99)))
        for command, name in (
            (["show", space], "top"),
            (["export", space], "format"),
            (["replay", recording], "strategy"),
            (["replay", recording, "--max-evals", 5], "strategy"),
        ):
            self.assertEqual(self.gputune(*command).stdout, self.gputune(*command, f"--{name}", default[name]).stdout)
        self.assertEqual(self.json("report")["files"], ["report.html"])

    def test_exit_codes(self):
        codes = COMMANDS["exit_codes"]
        self.gputune("list", status=codes["done"])
        self.gputune("export", "repack", status=codes["bad_news"])
        self.gputune("check", "absent.yaml", status=codes["bad_input"])
        self.gputune("devices", env={"STANDIN_DEVICES": "0"}, status=codes["machine"])
        command = [GPUTUNE, self.scripted("{SALT: [0]}", behaviour=self.HANGS)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for name in ("SIGINT", "SIGTERM"):
            environment = {**self.environment, "STANDIN_LOG": name}
            with subprocess.Popen(command, cwd=self.folder, env=environment, **quiet) as process:
                while process.poll() is None and not (self.folder / name).exists():
                    time.sleep(0.01)
                process.send_signal(signal.Signals[name])
            self.assertEqual(process.returncode, codes[name])


class Environment(TerminalCase):
    def setUp(self):
        super().setUp()
        self.file = self.scripted("{SALT: [0, 1]}")

    def test_the_store_and_the_folders(self):
        self.gputune(self.file, env={"GPUTUNE_DB": "mine.db"})
        self.assertEqual([path.name for path in self.folder.glob("*.db")], ["mine.db"])
        for variables, cache, is_used in (
            ({"XDG_CACHE_HOME": f"{self.folder}/xdg"}, "xdg/gputune", True),
            ({"XDG_CACHE_HOME": "", "HOME": f"{self.folder}/home"}, "home/.cache/gputune", True),
            ({"XDG_CACHE_HOME": f"{self.folder}/off", "GPUTUNE_CACHE_MIB": "0"}, "off/gputune", False),
        ):
            self.gputune("check", self.file, "--max-evals", 1, env=variables)
            self.assertEqual(any(self.folder.glob(f"{cache}/*")), is_used, variables)
        self.refused("jit", self.file, env={"TMPDIR": f"{self.folder}/k.cu"}, status=3, says="TMPDIR")

    def test_debugging_lets_the_gpu_process_be_heard(self):
        for variables, is_heard in (({}, False), ({"GPUTUNE_DEBUG": "1"}, True)):
            done = self.gputune(self.file, "--fresh", env={"STANDIN_LOG": "/dev/stderr", **variables})
            self.assertEqual(bool(re.search(r"(?m)^0 10 0 \d+$", done.stderr)), is_heard)

    def test_colour(self):
        self.assertIn("\033[", self.on_terminal(80, "list"))
        self.assertNotIn("\033[", self.on_terminal(80, "list", NO_COLOR="1"))
        self.assertNotIn("\033[", self.on_terminal(80, "list", TERM="dumb"))

    @needs("cc")
    def test_where_libraries_are_looked_for(self):
        self.refused("jit", "--", "true", env={"GPUTUNE_CUPTI": "absent.so"}, status=3, says="absent.so")
        # No installed NVRTC suits a driver this old, so the search goes on until it finds the planted one.
        for variable, folder in COMMANDS["nvrtc_variables"].items():
            library = relabel_nvrtc(self, f"{variable}/{folder}/libnvrtc.so.12", 11, 0)
            variables = {"GPUTUNE_NVRTC": "", "STANDIN_CUDA_VERSION": "11080", variable: str(self.folder / variable)}
            self.assertEqual(self.json("devices", env=variables)["nvrtc"]["path"], str(library.resolve()))

    def test_launchers_give_the_shard_and_the_gpu(self):
        self.environment |= {"STANDIN_DEVICES": "2", "STANDIN_NAME_1": "Second"}
        for variables in COMMANDS["second_of_two_shards_on_gpu_1"]:
            run = self.tune(self.file, "--shard", "auto", env=variables)
            self.assertEqual((run["shard"], run["device"]["name"]), ("2/2", "Second"), variables)
        run = self.tune(self.file, "--shard", "auto", env=COMMANDS["second_of_two_array_tasks"])
        self.assertEqual(run["shard"], "2/2")
        self.assertTrue((self.folder / "gputune.shard-2-of-2.db").exists())


class OutputCase(StandInCase):
    def assert_fields(self, name, document):
        found = types_in(document)
        changed = {
            path: f"was {sorted(types)}, is {sorted(found[path]) or 'absent'}"
            for path, types in released_types(OUTPUT["documents"][name])
            if found[path] != types
        }
        with self.subTest(name):
            self.assertEqual(changed, {})

    def assert_words(self, name, found):
        with self.subTest(name):
            self.assertEqual(set(OUTPUT["words"][name]) - set(found), set())


class Results(OutputCase):
    def setUp(self):
        """The space has a slow baseline, two tied leaders, failures and a warning, so that no array is empty."""
        super().setUp()
        self.write(
            "k.cu", "__constant__ float unset[4];\n" + (DATA / "scripted.cu").read_text().replace("x[n]", "unset[n]")
        )
        self.file = self.scripted(
            f"{{HOW: [{self.GOOD}, {self.GIVES_NAN}], SALT: [0, 1, 2, -1], WORD: [plain], RATE: [0.5], FAST: [true]}}",
            behaviour="HOW",
            time="100 if SALT > 0 else 200",
            more="work: {bytes: 400000, flops: 1000}",
        )

    def test_a_run_wherever_it_is_shown(self):
        self.assert_fields("tune", self.json("tune", self.file))
        self.assert_fields("show", self.json("show"))
        self.assert_fields("show", self.json("show", self.file))
        self.assert_fields("export", self.json("export", self.file))
        self.assert_fields("export", json.loads(self.gputune("export", self.file, "--format", "json").stdout))
        self.assert_fields("report", self.json("report"))

    def test_files_for_other_tools_go_out_and_come_back(self):
        self.gputune(self.file)
        self.gputune("export", self.file, "--format", "csv", "-o", "k.csv")
        columns = next(csv.reader(self.read("k.csv").splitlines()))
        self.assertEqual([name for name in columns if name in OUTPUT["csv_columns"]], OUTPUT["csv_columns"])
        self.gputune("export", self.file, "--format", "t4", "-o", "t4.json")
        self.assert_fields("export --format t4", json.loads(self.read("t4.json")))
        self.assert_fields("replay", self.json("replay", "t4.json"))
        self.environment["GPUTUNE_DB"] = "other.db"
        self.assert_fields("import", self.json("import", "t4.json"))
        self.assert_fields("show, of another tuner's run", self.json("show"))
        again = json.loads(self.gputune("export", "k", "--format", "t4").stdout)
        self.assert_fields("export --format t4, of another tuner's run", again)

    def test_a_shard(self):
        self.gputune(self.file, "--shard", "1/2", "--db", "shard.db")
        self.gputune("import", "shard.db")
        self.assert_fields("show, of an imported shard", self.json("show"))

    def test_every_outcome(self):
        failures = [self.GIVES_NAN, self.REFUSED, self.NULL_STORE, self.HANGS]
        space = self.scripted(
            f"{{HOW: {[self.GOOD, *failures]}, SALT: [0, -1], BLOCK: [256, 2048]}}",
            behaviour="HOW",
            more="constraints: [(HOW != 0) + (SALT != 0) + (BLOCK != 256) <= 1]",
        )
        self.write(space, self.read(space).replace("block: 256", "block: BLOCK"))
        self.assert_words("outcomes", [v["outcome"] for v in self.tune(space, "--timeout", "1s")["variants"]])
        results = json.loads(self.gputune("export", space, "--format", "t4").stdout)["results"]
        self.assert_words("t4_invalidities", [result["invalidity"] for result in results])

    def test_check(self):
        self.assert_fields("check --count", self.json("check", self.file, "--count"))
        self.assert_fields("check", self.json("check", self.file))

    def test_explain(self):
        self.gputune(self.file)
        self.environment |= {"GPUTUNE_CUPTI": "absent.so", "STANDIN_PROCESSES": "2"}
        stored, chosen = self.json("explain", self.file), self.json("explain", self.file, "--set", "SALT=2")
        self.assert_fields("explain", stored)
        self.assert_words("explained_roles", [variant["role"] for variant in stored["variants"] + chosen["variants"]])

    def test_compare(self):
        self.gputune(self.file)
        self.gputune(self.file, "--l2", "warm", env={"STANDIN_NAME": "Other"})
        self.assert_fields("compare", self.json("compare", self.file))

    def test_jit_on_a_space(self):
        options = ["--device", 0, "--set", "n=8", "--baseline", "--timeout", "1m", "--db", "other.db", "-o", "jit.json"]
        self.gputune("jit", self.file, "--json", *options)
        report = json.loads(self.read("jit.json"))
        self.assert_fields("jit SPACE", report)
        self.assert_words("routes", [route["route"] for route in report["routes"]])
        self.assertEqual(str(report["routes"][0]["samples"]), COMMANDS["options"]["samples"]["default"])


class Listings(OutputCase):
    def test_list_init_and_devices(self):
        self.assert_fields("list", self.json("list"))
        self.assert_fields("init", self.json("init", "repack"))
        self.assert_fields("init", self.json("init", self.write("k.cu", (DATA / "scripted.cu").read_text())))
        self.assert_fields("devices", self.json("devices"))
        self.assert_fields("devices --probe", self.json("devices", "--probe", env={"STANDIN_MEMORY": str(64 << 20)}))

    def test_words_that_need_a_real_gpu_are_at_least_in_the_binary(self):
        """The stand-in has no hardware counters, and gives cause for few findings."""
        binary = GPUTUNE.read_bytes()
        for kind, words in OUTPUT["words_in_the_binary"].items():
            self.assertEqual([word for word in words if f"{word}\0".encode() not in binary], [], kind)


@needs("nvcc", "cc")
class Programs(OutputCase):
    def build_program(self):
        self.environment["GPUTUNE_CUPTI"] = str(BUILD / "fake/libcupti.so.1")
        self.execute("cc", DATA / "driver_program.c", f"-I{CUDA_INCLUDE}", BUILD / "fake/libcuda.so.1", "-o", "app")
        self.execute("nvcc", "-arch=sm_90", "-cubin", shutil.copy(DATA / "programs/driver.cu", self.folder))
        return ["--", "./app", "driver.cubin"]

    def test_jit_on_a_file(self):
        codes = "-gencode=arch=compute_80,code=[sm_80,compute_80,lto_80]"
        self.execute("nvcc", "-fatbin", "-rdc=true", codes, DATA / "scripted.cu", "-o", "k.fatbin")
        report = self.json("jit", "k.fatbin", shutil.which("ls"), "--arch", "75,80,90", "--cuda", "99.9", status=1)
        self.assert_fields("jit FILE", report)
        self.assert_words("verdicts", [value for path, value in walk(report) if path.endswith("verdict")])
        options = ["--measure", "--budget", "1m", "--device", 0, "--cuda", "99.9"]
        self.assert_fields("jit FILE --measure", self.json("jit", "k.fatbin", *options))

    def test_jit_and_capture_on_a_program(self):
        program = self.build_program()
        options = ["--json", "--cold", "--fail-on", "debug", "-o", "jit.json"]
        self.gputune("jit", *options, *program, env={"CUDA_FORCE_PTX_JIT": "1"})
        self.assert_fields("jit -- COMMAND", json.loads(self.read("jit.json")))
        self.assert_fields("capture", json.loads(self.gputune("capture", "--json", *program).stderr))
        done = self.gputune("capture", "--json", "--kernel", "scaled", "--source", "driver.cu", *program)
        report = json.loads(done.stderr[done.stderr.index("{\n") :])
        self.assert_fields("capture --kernel", report)
        self.assertEqual(report["space"], "scaled_case/scaled.yaml")


class SpaceFiles(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASE, self.folder, dirs_exist_ok=True)
        self.write("ones.npy", npy("f", [1] * 64))

    def check(self, name, count):
        self.assert_all_ok(self.json("check", name, "--arch", 90), count)

    def space_with(self, **keys):
        space = {"source": "kernels.cu", "kernel": "simple", "launch": {"block": 1, "grid": 1}, **keys}
        space["arguments"] = [{"name": "out", "type": "float32", "count": 1, "role": "out"}]
        return self.write("k.yaml", json.dumps(space))

    def test_the_files_use_every_key_and_word(self):
        used = [pair for path in RELEASE.glob("*.yaml") for pair in walk(json.loads(path.read_text()))]
        keys = {join(level, key) for level, keys in SPACE_FILES["keys"].items() for key in keys}
        self.assertEqual(keys - {path for path, _ in used}, set())
        words = [(path, word) for path, words in SPACE_FILES["words"].items() for word in words]
        self.assertEqual([pair for pair in words if pair not in used], [])

    def test_the_files_pass_check(self):
        self.check("every_argument.yaml", 2)
        self.check("every_step.yaml", 1)

    @needs("nvcc")
    def test_the_file_for_nvcc_passes_check(self):
        self.check("with_nvcc.yaml", 1)

    def test_every_type_keeps_its_size(self):
        sizes = {name: int(size) for size, names in SPACE_FILES["types_by_bytes"].items() for name in names}
        for size, stems in SPACE_FILES["vectors_by_lane_bytes"].items():
            sizes |= {f"{stem}{lanes}": int(size) * lanes for stem in stems for lanes in (1, 2, 3, 4)}
        buffers = [{"name": f"b{i}", "type": name, "count": 1} for i, name in enumerate(sizes)]
        constraints = [f"sizeof('{name}') == {size}" for name, size in sizes.items()]
        self.check(self.space_with(buffers=buffers, constraints=constraints), 1)

    def test_expressions_keep_their_meaning(self):
        for expressions in SPACE_FILES["true_expressions"].values():
            for text in expressions:
                with self.subTest(text):
                    counts = self.json("check", self.space_with(constraints=[text]), "--count", "--arch", 90)
                    self.assertEqual(counts["valid"], 1)


class Exports(StandInCase):
    LAUNCH = 'launch: {block: 256, grid: "cdiv(n, 256)"}'
    PRELUDE = """
        #include "k.h"
        enum { plain, padded };
        void scripted(float *, float *, int, int, float);
        struct k_config config;
        struct k_launch_config launch;
        """

    def setUp(self):
        super().setUp()
        self.write("k.cu", (DATA / "scripted.cu").read_text().replace("+ SALT", "+ SALT * RATE + LAYOUT_IS_padded"))
        self.file = self.scripted("{SALT: [1], RATE: [0.5], LAYOUT: [plain, padded]}")
        self.edit("{n: 1000}", "{n: 1000, way: up}")

    def edit(self, old, new):
        self.assertIn(old, self.read(self.file))
        self.write(self.file, self.read(self.file).replace(old, new))

    def assert_compiles(self, code, *flags):
        self.write("use.c", self.PRELUDE + code)
        # Otherwise a missing macro that takes a size would pass as a function that gives an int.
        strict = "-Werror=implicit-function-declaration"
        self.execute("cc", "-std=c11", "-fsyntax-only", strict, "-isystem", CUDA_INCLUDE, *flags, "use.c")

    def assert_names(self, *groups, declarations=""):
        checks = "".join(
            f'_Static_assert(__builtin_types_compatible_p(__typeof__({name}), {c_type}), "{name}");\n'
            for group in groups
            for name, c_type in HEADER[group].items()
        )
        self.assert_compiles(declarations + checks)

    @needs("cc")
    def test_the_header_for_one_kernel(self):
        self.gputune(self.file, "--header", "k.h")
        self.assert_names("always", "one_kernel")
        self.gputune("export", self.file, "--embed", "-o", "k.h")
        self.assert_names("always", "one_kernel", "embedded", declarations="struct k_module module;")

    @needs("cc")
    def test_the_header_for_steps(self):
        step = "{name: main, kernel: scripted, block: 256, grid: n, arguments: [y, x, n, behaviour, microseconds]}"
        self.edit("kernel: scripted\n", "")
        self.edit(self.LAUNCH, f"steps: [{{memset: y}}, {step}]")
        more = (
            "  - {name: pair, type: int2, value: [n, 2]}\n  - {name: job, fields: [{name: width, type: int, value: n}]}"
        )
        self.write(self.file, self.read(self.file) + more)
        self.gputune(self.file, "--header", "k.h")
        self.assert_names("always", "steps")
        self.gputune("export", self.file, "--embed", "-o", "k.h")
        self.assert_names("always", "steps")
        self.gputune("export", self.file, "--format", "flags", "--step", "main")

    @needs("cc")
    def test_the_macros_that_steer_the_header(self):
        self.gputune(self.file, env={"STANDIN_NAME": "One"})
        self.gputune(self.file, "--set", "SALT=2", "--header", "k.h", env={"STANDIN_NAME": "Two"})
        code = 'K_CHECK_PARAMETERS; _Static_assert(SALT == 2 && !LAYOUT_IS_padded && K_DEVICE_SMS == 7, "");'
        self.assert_compiles(code, "-DK_TARGET=Two", "-DK_DEFINE_PARAMETERS", "-DK_DEVICE_SMS=7")

    def test_flags_source_and_dumps(self):
        self.gputune(self.file)
        flags = self.gputune("export", self.file, "--format", "flags").stdout.split()
        self.assertLessEqual({"-DSALT=1", "-DRATE=0.5", "-DLAYOUT_IS_padded=0"}, set(flags))
        source = self.gputune("export", self.file, "--format", "source").stdout
        self.assert_has(source, "#define SALT 1", "#define RATE 0.5", "#define LAYOUT_IS_padded 0", "void scripted(")
        self.gputune("show", self.file, "--dump", "winner")
        self.assertLessEqual({"k.cubin", "k.ptx"}, {path.name for path in self.folder.glob("winner/*")})
