"""A stored result is reused only while everything that it depends on is unchanged."""

import shutil
import unittest
from pathlib import Path

from support import BUILD, DATA, ROOT, StandInCase, needs, outcomes, pack

# `make test-tools` puts pip's NVRTC 12 here.
NVRTC_12 = next(ROOT.glob(".deps/nvrtc12/lib/*/site-packages/nvidia/cuda_nvrtc/lib"), None)


def relabel_nvrtc(case, library, major, minor):
    """Builds a library that is the NVRTC in use, except that it reports another version."""
    real = Path(case.json("devices")["nvrtc"]["path"])
    builtins = next(real.parent.glob("libnvrtc-builtins.so.*"))
    library = case.write(library, b"")
    (library.parent / f"libnvrtc-builtins.so.{major}.{minor}").symlink_to(builtins)
    case.write("version.c", f"int nvrtcVersion(int *a, int *b) {{ *a = {major}; *b = {minor}; return 0; }}")
    link = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
    case.execute("cc", "-shared", "-fPIC", "version.c", *link, "-o", library)
    return library


class KeyCase(StandInCase):
    def two_variants(self, more=""):
        return self.scripted("{SALT: [0, 1]}", time="10 + SALT", more=more)

    def tune_twice(self, space):
        """Gives the first run, which measures both variants. The second must find nothing to do."""
        first, second = self.tune(space), self.tune(space)
        self.assert_all_ok(first, 2)
        self.assertEqual((first["measured"], second["measured"], second["compiled"]), (2, 0, 0))
        return first


class Compiler(KeyCase):
    def setUp(self):
        super().setUp()
        self.use_empty_cache()

    def assert_all_done_again(self, before, after):
        self.assert_all_ok(after, 2)
        self.assertEqual(after["measured"], 2)
        self.assertGreaterEqual(before["compiled"], 2)
        self.assertEqual(after["compiled"], before["compiled"])

    def install_nvcc(self, release, flags=""):
        script = f"""
            #!/bin/sh
            [ "$1" != --version ] || exec echo "Cuda compilation tools, release {release}, V{release}.0"
            exec "{shutil.which("nvcc")}" {flags} "$@"
            """
        self.write("toolkit/bin/nvcc", script).chmod(0o755)
        self.environment["CUDA_HOME"] = str(self.folder / "toolkit")

    @needs("nvcc")
    def test_another_nvcc_compiles_and_measures_again(self):
        self.write(
            "k.cu", "#if SALT && defined STRICTER\n#error refused\n#endif\n" + (DATA / "scripted.cu").read_text()
        )
        space = self.two_variants("compiler: nvcc")
        self.install_nvcc("40.1")
        self.tune_twice(space)
        self.install_nvcc("40.2", "-DSTRICTER")
        run = self.tune(space)
        self.assertEqual((run["compiler"], outcomes("SALT", run)), ("nvcc 40.2", {0: "ok", 1: "compile_failed"}))
        self.assertGreaterEqual(run["measured"], 1)

    @needs("cc")
    def test_another_version_or_patch_of_nvrtc_compiles_and_measures_again(self):
        space = self.two_variants()
        major = self.json("devices")["nvrtc"]["version"].split(".")[0]
        library = relabel_nvrtc(self, "old/libnvrtc.so", major, 0)
        newer = relabel_nvrtc(self, "new/libnvrtc.so", major, 1)
        self.assertEqual(library.stat().st_size, newer.stat().st_size)
        self.environment["GPUTUNE_NVRTC"] = str(library)
        first = self.tune_twice(space)

        shutil.rmtree(library.parent)
        newer.parent.rename(library.parent)
        run = self.tune(space)
        self.assertEqual(run["compiler"], f"NVRTC {major}.1")
        self.assert_all_done_again(first, run)

        # NVRTC does not report its patch level, which shows only in its file.
        library.write_bytes(library.read_bytes() + b"patched")
        self.assert_all_done_again(first, self.tune(space))

    @unittest.skipUnless(NVRTC_12, "no NVRTC 12; make test-tools fetches it")
    def test_a_second_nvrtc_compiles_and_measures_again(self):
        if self.json("devices")["nvrtc"]["version"].startswith("12."):
            self.skipTest("the NVRTC in use is 12 too")
        space = self.two_variants()
        first = self.tune_twice(space)
        run = self.tune(space, env={"GPUTUNE_NVRTC": str(NVRTC_12)})
        self.assertRegex(run["compiler"], r"^NVRTC 12\.")
        self.assert_all_done_again(first, run)


class Driver(KeyCase):
    def install_driver(self, release):
        """A driver's release is the end of its library's file name."""
        library = self.write(f"driver/libcuda.so.{release}", (BUILD / "fake/libcuda.so.1").read_bytes())
        link = library.with_name("libcuda.so.1")
        link.unlink(missing_ok=True)
        link.symlink_to(library.name)
        self.environment["LD_LIBRARY_PATH"] = f"{library.parent}:{BUILD / 'fake'}"

    def test_another_release_for_the_same_cuda_measures_again(self):
        space = self.two_variants()
        self.install_driver("580.65.06")
        first = self.tune_twice(space)
        self.install_driver("580.82.07")
        run = self.tune(space)
        self.assertEqual(run["device"], {**first["device"], "driver": "580.82.07"})
        self.assertEqual(run["measured"], 2)
        self.assert_all_ok(run, 2)


class Files(KeyCase):
    """The kernel gives 2x + 1. The second variant is 0.1% off, which the tolerance hides only in small numbers."""

    def space_with_files(self):
        space = self.scripted("{OFF: [0, 1]}", f"OFF * {self.SLIGHTLY_OFF}", "10 + OFF", "verify: {rtol: 0, atol: 0.1}")
        text = self.read(space).replace("{name: x, type: float32, count: n}", "{name: x, type: float32, file: x.bin}")
        self.write(space, text)
        self.write_numbers("x.bin", last=1, others=1)
        return space

    def write_numbers(self, name, last, others):
        self.write(name, pack("f", [others] * 999 + [last]))

    def test_new_content_in_an_input_file_is_measured_again(self):
        space = self.space_with_files()
        self.tune_twice(space)
        self.write_numbers("x.bin", last=1000, others=1)
        run = self.tune(space)
        self.assertEqual((run["measured"], outcomes("OFF", run)), (2, {0: "ok", 1: "wrong"}))

    def test_new_content_in_an_expect_file_is_measured_again(self):
        space = self.space_with_files()
        self.write(space, self.read(space).replace("role: out", "role: out, expect: y.bin"))
        self.write_numbers("y.bin", last=3, others=3)
        self.tune_twice(space)
        self.write_numbers("y.bin", last=4, others=3)
        run = self.tune(space, status=1)
        self.assertEqual((run["measured"], outcomes("OFF", run)), (2, {0: "wrong", 1: "wrong"}))


class FinalRound(StandInCase):
    def test_a_variant_that_is_right_only_on_the_data_of_the_search_does_not_win(self):
        space = self.scripted("{LUCKY: [0, 1]}", f"LUCKY * {self.RIGHT_ON_FIRST_DATA}", "20 - 10 * LUCKY")
        # With so little memory, the search checks only on the timing data.
        self.environment["STANDIN_MEMORY"] = str(4 << 20)
        # A shard is a search with no final round.
        self.assert_all_ok(self.tune(space, "--shard", "1/1"), 2)
        run = self.tune(space)
        self.assertEqual((outcomes("LUCKY", run), run["best"]["parameters"]), ({0: "ok", 1: "wrong"}, {"LUCKY": 0}))
