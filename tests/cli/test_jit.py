"""gputune jit, on files that the real nvcc makes."""

import glob
import hashlib
import json
import random
import shutil
import subprocess
import unittest
from pathlib import Path

from support import BUILD, DATA, HOST_CASES, Case, StandInCase, needs

KERNEL = "__global__ void square(int *numbers) { numbers[threadIdx.x] *= numbers[0]; }\n"


def gencode(*codes):
    return [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]


@needs("nvcc")
class Files(Case):
    def build(self, name, *flags, source=KERNEL):
        """nvcc is slow, so what it makes is kept between tests."""
        kept = BUILD / "test-cache" / hashlib.sha1(repr((name, flags, source)).encode()).hexdigest()
        if not kept.exists():
            self.execute("nvcc", *flags, self.write("k.cu", source), "-o", name)
            kept.parent.mkdir(exist_ok=True)
            shutil.copy(self.folder / name, kept)
        shutil.copy(kept, self.folder / name)
        return name

    def verdicts(self, name, *archs):
        report = self.json("jit", name, "--arch", ",".join(map(str, archs)), status=None)
        return [judgement["verdict"] for judgement in report["files"][0]["archs"]]

    def test_a_program_with_an_older_cubin_and_ptx(self):
        app = self.build("app", *gencode("sm_80", "compute_80"), source=(DATA / "jit_program.cu").read_text())
        self.assertEqual(self.verdicts(app, 75, 80, 86, 90), ["cannot_run", "native", "native", "jit"])
        report = self.json("jit", app, "--arch", "sm_90")
        self.assertEqual((report["verdict"], report["debug"], report["ptx"]), ("jit", False, {"compute_80": 1}))
        self.assertEqual(report["containers"], {"native": 0, "jit": 1, "cannot_run": 0})
        self.assert_has(self.gputune("jit", app, "--arch", "9.0").stdout, 'CMAKE_CUDA_ARCHITECTURES="80;90"')
        self.refused("jit", app, "--arch", 90, "--fail-on", "jit,debug", status=1, says="needs JIT")
        self.gputune("jit", app, "--arch", 86, "--fail-on", "jit,debug")
        mended = self.build("mended.fatbin", "-fatbin", *report["fix"].split())
        self.assertEqual(self.verdicts(mended, 80, 90, 120), ["native", "native", "jit"])

    def test_a_lone_older_cubin_cannot_run(self):
        name = self.build("k.o", "-c", *gencode("sm_80"))
        done = self.refused("jit", name, "--arch", "sm_90", status=1, says="cannot run")
        self.assert_has(done.stdout, "sm_80 (1)", "-gencode arch=compute_90,code=sm_90")

    def test_specific_and_family_targets(self):
        if "compute_103" not in self.execute("nvcc", "--list-gpu-arch").stdout:
            self.skipTest("nvcc has no family targets")
        for code, verdicts in {
            "sm_90a": ["native", "cannot_run", "cannot_run", "cannot_run"],
            "compute_90a": ["jit", "cannot_run", "cannot_run", "cannot_run"],
            "compute_90": ["jit", "jit", "jit", "jit"],
            "compute_100f": ["cannot_run", "jit", "jit", "cannot_run"],
            "sm_100a": ["cannot_run", "native", "cannot_run", "cannot_run"],
            "sm_100": ["cannot_run", "native", "native", "cannot_run"],
        }.items():
            with self.subTest(code):
                name = self.build("k.fatbin", "-fatbin", *gencode(code))
                self.assertEqual(self.verdicts(name, 90, 100, 103, 120), verdicts)

    def test_family_cubins_and_the_chips_with_rules_of_their_own(self):
        if "compute_110" not in self.execute("nvcc", "--list-gpu-arch").stdout:
            self.skipTest("nvcc is older than 13")
        for code, runs_on, fails_on in (
            ("sm_100f", [100, 103], [110, 120]),
            ("sm_120f", [120, 121], [100]),
            ("sm_110", [110, 101], [103, 120]),
            ("sm_87", [87], [86, 89]),
        ):
            with self.subTest(code):
                verdicts = self.verdicts(self.build("k.fatbin", "-fatbin", *gencode(code)), *runs_on, *fails_on)
                self.assertEqual(verdicts, ["native"] * len(runs_on) + ["cannot_run"] * len(fails_on))
        name = self.build("k.fatbin", "-fatbin", *gencode("sm_86"))
        for cuda, verdict in (("12.6", "cannot_run"), ("13.2", "native")):
            self.assertEqual(self.json("jit", name, "--arch", 87, "--cuda", cuda, status=None)["verdict"], verdict)

    def test_an_entry_of_unknown_kind_gives_no_firm_verdict(self):
        name = self.build("k.fatbin", "-fatbin", *gencode("sm_80", "sm_90"))
        content = bytearray((self.folder / name).read_bytes())
        content[16] = 0x40
        self.write(name, bytes(content))
        self.assertEqual(self.verdicts(name, 80, 90, 120), ["unknown"] * 3)
        self.assertIn("cannot read 1 of its fat binary entries", self.gputune("jit", name, "--arch", 90).stdout)
        for gate in ("jit", "debug"):
            self.gputune("jit", name, "--arch", 90, "--fail-on", gate, status=1)

    def test_ptx_held_as_text_gives_no_firm_verdict(self):
        ptx = self.read(self.build("k.ptx", "-ptx", "-arch=compute_80"))
        self.write("main.c", f"int puts(const char *);\nint main(void) {{ return puts({json.dumps(ptx)}); }}")
        self.execute("cc", "main.c", "-o", "app")
        self.assertEqual(self.verdicts("app", 90), ["unknown"])
        self.refused("jit", "app", "--arch", 90, "--fail-on", "jit", status=1, says="may need JIT")

    def test_every_kind_of_file(self):
        self.execute("ar", "rc", "libk.a", self.build("k.o", "-c", "-arch=sm_86"))
        self.build("libk.so", "-shared", "-Xcompiler=-fPIC", "-arch=sm_86")
        self.execute("strip", "libk.so")
        for name in ("k.o", "libk.a", "libk.so", self.build("k.fatbin", "-fatbin", "-arch=sm_86")):
            self.assertEqual(self.verdicts(name, 80, 89, 90), ["cannot_run", "native", "jit"], name)
        self.assertEqual(
            self.verdicts(self.build("k.cubin", "-cubin", "-arch=sm_86"), 89, 90), ["native", "cannot_run"]
        )
        self.assertEqual(self.verdicts(self.build("k.ptx", "-ptx", "-arch=sm_86"), 80, 86), ["cannot_run", "jit"])
        self.assertEqual(self.json("jit", shutil.which("ls"))["verdict"], "no_gpu_code")

    def test_a_container_in_another_section(self):
        self.build("k.fatbin", "-fatbin", *gencode("compute_80"))
        self.execute("objcopy", "--add-section", ".mine=k.fatbin", shutil.which("ls"), "carrier")
        self.assertEqual(self.verdicts("carrier", 90), ["jit"])

    def test_ptx_newer_than_the_driver(self):
        self.write("k.ptx", ".version 8.7\n.target sm_80\n.address_size 64\n")
        self.assertEqual(self.json("jit", "k.ptx", "--arch", 90, "--cuda", "12.8")["verdict"], "jit")
        done = self.gputune("jit", "k.ptx", "--arch", 90, "--cuda", "12.6", status=1)
        self.assertIn("its PTX (ISA 8.7) is newer than the driver", done.stdout)

    def test_debug_builds_and_line_information(self):
        for kind in ("fatbin", "cubin", "ptx"):
            for flag in ("-G", "-lineinfo"):
                name = self.build(f"k.{kind}", f"-{kind}", flag, "-arch=sm_90")
                done = self.gputune("jit", name, "--arch", 90, "--fail-on", "debug", status=int(flag == "-G"))
                self.assertEqual("built with -G" in done.stdout.splitlines()[1], flag == "-G")

    def test_cut_files_are_refused_and_damaged_ones_never_crash(self):
        chance = random.Random(1)
        for name in (self.build("k.o", "-c", "-arch=sm_86"), self.build("k.fatbin", "-fatbin", "-arch=sm_86")):
            whole = (self.folder / name).read_bytes()
            for length in (5, 40, 100, len(whole) // 2, len(whole) - 9):
                self.refused("jit", self.write("cut", whole[:length]), "--arch", 86, says="truncated")
            for _ in range(30):
                damaged = bytearray(whole)
                for _ in range(20):
                    damaged[chance.randrange(len(whole))] = chance.randrange(256)
                done = self.gputune("jit", self.write("damaged", bytes(damaged)), "--arch", 86, status=None)
                self.assertIn(done.returncode, (0, 1, 2))
                self.assertNotIn("Sanitizer", done.stderr)

    def test_vendor_libraries(self):
        toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
        found = [glob.glob(f"{toolkit}/lib64/{name}") for name in ("libcublas.so.13", "libcurand.so.10")]
        if not all(found) or "release 13.0" not in subprocess.check_output(["nvcc", "--version"], text=True):
            raise unittest.SkipTest("no CUDA 13.0 libraries")
        reports = [self.json("jit", paths[0], "--arch", 90) for paths in found]
        counts = [(sum(report["cubins"].values()), sum(report["ptx"].values())) for report in reports]
        self.assertEqual(counts, [(1069, 188), (99, 10)])
        self.assertEqual([report["verdict"] for report in reports], ["native", "native"])


class Commands(StandInCase):
    def test_other_files_are_named_for_what_they_are(self):
        self.refused("jit", self.write("run.sh", "#!/bin/sh\n"), says=["a script", "put --"])
        self.refused("jit", self.write("empty", ""), says="it is empty")
        self.refused("jit", self.write("notes", "words"), says="not an executable")
        self.refused("jit", "repack", "--cold", says="does not take --cold")

    def test_the_routes_of_the_baseline_then_of_the_winner(self):
        space = self.scripted("{SALT: [0, 1]}", time="10 - 5 * SALT")
        report = self.json("jit", space, "--samples", 1)
        names = ["cubin", "ptx_cold", "ptx_warm", "old_ptx", "debug", "nvrtc"]
        self.assertEqual([(route["route"], route["reason"]) for route in report["routes"]], [(n, "") for n in names])
        self.assertEqual((report["variant"], report["is_winner"]), ("SALT=0", False))
        self.tune(space)
        self.assertIn("the stored winner, SALT=1", self.gputune("jit", space, "--samples", 1).stdout)

    def test_a_concatenated_fat_binary(self):
        report = self.json("jit", HOST_CASES / "concat.fatbin", "--arch", "80,90,100,120", "--fail-on", "jit")
        self.assertEqual([judgement["verdict"] for judgement in report["files"][0]["archs"]], ["native"] * 4)
        self.gputune("jit", HOST_CASES / "concat.fatbin", "--arch", 75, status=1)
        self.assertEqual(self.json("jit", HOST_CASES / "concat.fatbin", "--arch", 110)["verdict"], "jit")

    def test_missing_cupti(self):
        self.refused("jit", "--", "true", env={"GPUTUNE_CUPTI": "absent.so"}, status=3, says=["no CUPTI", "cuda-cupti"])

    def test_a_program_s_streams_and_arguments_pass_through(self):
        if self.gputune("jit", "--", "true", status=None).returncode == 3:
            self.skipTest("no CUPTI")
        script = 'printf "[%s]" "$@"; cat; exit 4'
        done = self.gputune(
            "jit", "-o", "r", "--json", "--", "sh", "-c", script, "", "a b", "--json", input="in", status=1
        )
        self.assertEqual(done.stdout, "[a b][--json]in")
        report = json.loads(self.read("r"))
        self.assertEqual((report["exit_status"], report["processes"], report["compiles"]), (4, 0, 0))

    def test_nvrtc_is_timed_and_a_program_with_large_thread_storage_still_runs(self):
        if self.gputune("jit", "--", "true", status=None).returncode == 3:
            self.skipTest("no CUPTI")
        compiling = """
            int nvrtcCreateProgram(), nvrtcCompileProgram(), printf(const char *, ...);
            int main(int count, char **words)
            {
                void *program;
                nvrtcCreateProgram(&program, "", "k.cu", 0, (void *)0, (void *)0);
                printf("%s %d", words[count - 1], nvrtcCompileProgram(program, 0, (void *)0));
            }
            """
        nvrtc = Path(self.json("devices")["nvrtc"]["path"])
        self.write("large.c", "__thread char kept[100000]; char *keep(void) { return kept; }")
        self.execute("cc", "-shared", "-fPIC", "-ftls-model=initial-exec", "large.c", "-o", "large.so")
        link = [
            "-std=gnu11",
            self.write("main.c", compiling),
            nvrtc,
            f"-Wl,-rpath,{nvrtc.parent}",
            "-Wl,--no-as-needed",
        ]
        command = ["env", "-u", "LD_LIBRARY_PATH", "./app", "a b"]  # NVRTC would start the stand-in driver
        for more, compiles in (([], 1), (["./large.so"], 0)):
            self.execute("cc", *link, *more, "-o", "app")
            self.assertEqual(self.gputune("jit", "--json", "-o", "r", "--", *command).stdout, "a b 0")
            self.assertEqual(json.loads(self.read("r"))["nvrtc_compiles"], compiles)

    def test_the_ptx_template_compiles_for_old_targets(self):
        for target in (20, 75):
            self.assert_all_ok(self.json("check", "repack_ptx", "--set", f"target={target}"), 16)
