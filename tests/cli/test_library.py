"""libgputune as it is installed, against the stand-in driver."""

import shlex
import shutil
import sys
import unittest

import library_manual
from support import BUILD, CUDA_INCLUDE, DATA, ROOT, StandInCase, needs, needs_modules, sanitizer_flags

PROGRAM = DATA / "library/driver_program.c"
DRIVER = BUILD / "fake/libcuda.so.1"


class Library(StandInCase):
    def setUp(self):
        super().setUp()
        self.prefix = library_manual.install(self)
        behaviours = f"[{self.SLIGHTLY_OFF}, {self.NULL_STORE}, {self.GOOD}, {self.GOOD}][V]"
        self.scripted("{V: [0, 1, 2, 3]}", behaviours, "40.5 - 10 * V")
        self.write("k.yaml", self.read("k.yaml").replace("problem: {", "problem: {word: any, "))

    def compile(self, *flags):
        self.execute(
            "cc",
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-Werror",
            *sanitizer_flags(),
            f"-isystem{CUDA_INCLUDE}",
            PROGRAM,
            *flags,
            DRIVER,
        )

    def assert_tunes(self, program="./a.out", **options):
        done = self.execute(program, **options)
        self.assertEqual(done.stderr, "")
        self.assertRegex(done.stdout, r"winner: V=3 in 12 us, \d warnings, \{\n")
        self.assert_has(
            done.stdout,
            "absent: 2 cannot read absent.yaml",
            "gputune.db has no winner of k that is valid at word=any n=1000\ntune: 4 interrupted\ntune: 0\n",
            "called: 1, y[0]: 0\nlaunch: 0\ny[0]: -199\n",
            "no x: 2 the argument x is missing\nother n: 2 the argument n differs from its size, which is 1000\n",
        )
        self.assertRegex(done.stdout, "huge n: [12]")

    @needs("pkg-config", "nm", "readelf")
    def test_the_shared_library_through_pkg_config(self):
        shutil.move(self.prefix, self.folder / "prefix")
        lib = self.folder / "prefix/lib"
        flags = self.execute("pkg-config", "--cflags", "--libs", "gputune", env={"PKG_CONFIG_PATH": f"{lib}/pkgconfig"})
        self.compile(*shlex.split(flags.stdout), f"-Wl,-rpath,{lib}")
        self.assertIn("[libgputune.so.1]", self.execute("readelf", "-d", "a.out").stdout)
        self.assert_tunes()
        shutil.rmtree(self.folder / "prefix/bin")
        self.assertIn("launch: 0\ny[0]: -199", self.execute("./a.out", "launch").stdout)
        for options in ["-D", lib / "libgputune.so"], ["-g", lib / "libgputune.a"]:
            names = [
                line.split()[2]
                for line in self.execute("nm", "--defined-only", *options).stdout.splitlines()
                if " " in line
            ]
            self.assertEqual({name.partition("_")[0] for name in names}, {"gputune"})

    def test_the_static_library_finds_a_helper_of_its_own_version(self):
        self.compile(f"-I{self.prefix}/include", self.prefix / "lib/libgputune.a", "-lm")
        self.write("old", "#!/bin/sh\necho gputune 0.1.0\n").chmod(0o755)
        self.assertIn(
            "tune: 3 tuning needs the gputune command", self.execute("./a.out", env={"PATH": "/nowhere"}).stdout
        )
        self.assertIn("tune: 3 ./old is not gputune", self.execute("./a.out", env={"GPUTUNE_PROGRAM": "./old"}).stdout)
        self.assert_tunes(env={"PATH": f"{self.prefix}/bin"})

    @needs("localedef")
    def test_a_locale_with_a_decimal_comma(self):
        self.write("comma", 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
        self.execute("localedef", "-c", "-i", "./comma", self.folder / "xx_XX", status=None)
        locale = {"LOCPATH": str(self.folder), "LC_ALL": "", "LANG": "C", "LC_NUMERIC": "xx_XX"}
        if self.execute("env", "printf", "%.1f", "1", env=locale).stdout != "1,0":
            self.skipTest("localedef cannot make a locale")
        self.compile(f"-I{self.prefix}/include", self.prefix / "lib/libgputune.a", "-lm")
        self.assert_tunes(
            env={**locale, "GPUTUNE_PROGRAM": f"{self.prefix}/bin/gputune", "LSAN_OPTIONS": "detect_leaks=0"}
        )

    @needs("cmake")
    def test_cmake_links_both_and_exports_a_header_at_build_time(self):
        self.write("uses_header.c", '#include "k_tuned.h"\nint main(void) { return K_PARAM_V; }\n')
        self.write(
            "CMakeLists.txt",
            f"""
            cmake_minimum_required(VERSION 3.18)
            project(example C)
            find_package(gputune 0.2 REQUIRED)
            foreach(kind gputune static)
              add_executable(with_${{kind}} "{PROGRAM}")
              target_include_directories(with_${{kind}} SYSTEM PRIVATE "{CUDA_INCLUDE}")
              target_link_libraries(with_${{kind}} PRIVATE gputune::${{kind}} "{DRIVER}")
            endforeach()
            add_executable(uses_header uses_header.c)
            gputune_export_header(uses_header SPACE k.yaml DB exported.db)
            """,
        )
        self.tune("k.yaml", "--set", "V=0", "--db", "exported.db")
        library_manual.build(self, self.prefix)
        self.execute("build/uses_header", status=0)
        self.assert_tunes("build/with_gputune")
        self.assertIn("launch: 0", self.execute("build/with_static", "launch").stdout)
        shutil.copy(self.folder / "gputune.db", self.folder / "exported.db")
        self.execute("cmake", "--build", "build")
        self.execute("build/uses_header", status=3)

    @needs("cmake", "nvcc", "c++")
    def test_the_manuals_program_builds_and_the_header_is_also_cpp(self):
        library_manual.write_files(self)
        library_manual.build(self, self.prefix)
        self.assert_all_ok(self.json("check", "scale.yaml"), 9)
        self.execute(
            "c++", "-fsyntax-only", "-Wall", "-pedantic", "-Werror", "-x", "c++", self.prefix / "include/gputune.h"
        )


@needs_modules("pip", "ensurepip", "numpy")
@unittest.skipUnless(BUILD == ROOT / "build", "a wheel is made from the plain build")
class Wheel(StandInCase):
    def test_it_gives_the_package_and_the_command_in_a_clean_environment(self):
        (wheel,) = self.execute(
            "make", "-s", "-C", ROOT, "wheel", f"PYTHON={sys.executable}", env={"MAKEFLAGS": ""}
        ).stdout.split()
        self.assertRegex(wheel, r"gputune-[\d.]+-cp39-abi3-manylinux_2_\d+_\w+\.whl")
        self.execute(sys.executable, "-m", "venv", "venv")
        self.execute("venv/bin/pip", "install", "--no-index", ROOT / wheel, env={"PYTHONPATH": ""})
        found = self.execute(
            "venv/bin/python",
            "-c",
            "import gputune; print(gputune.__file__, gputune.__version__)",
            env={"PYTHONPATH": ""},
        )
        path, version = found.stdout.split()
        self.assertTrue(path.startswith(f"{self.folder}/venv/"))
        self.assertEqual(self.execute("venv/bin/gputune", "--version").stdout, f"gputune {version}\n")
        helpers = self.python_environment()["PYTHONPATH"].split(":", 1)[1]
        script = "from standin import *; scripted([(GOOD, 30), (GOOD, 10)])(*data())"
        self.execute("venv/bin/python", "-B", "-c", script, env={"PYTHONPATH": helpers})
        self.assertIn("V=1", self.execute("venv/bin/gputune", "show", "scripted").stdout)
        self.assertEqual(
            self.execute(
                "venv/bin/gputune", "run", "--", "sh", "-c", "echo $LD_PRELOAD; exit 7", status=7
            ).stderr.count("error"),
            0,
        )
