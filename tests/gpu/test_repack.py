import re

from support import DATA, ROOT, GpuCase, needs


class Repack(GpuCase):
    def space_with_files(self):
        """The built-in space, with its input and its expected output taken from the host's files."""
        text = (ROOT / "tune_spaces/repack.yaml").read_text().replace("../ptx_templates", str(ROOT / "ptx_templates"))
        text = text.replace("count: bytes // 2", "count: bytes // 2, file: in.bin")
        text = text.replace("role: out", "role: out, expect: planes.bin")
        return self.write("repack.yaml", re.sub(r"(?s)\nverify:.*?\nwork:", "\nwork:", text))

    @needs("cc")
    def test_every_variant_matches_a_loop_on_the_host(self):
        self.execute("cc", "-O2", DATA / "repack_files.c", "-o", "files")
        space = self.space_with_files()
        for size in (8, 8 * 1021, 2**20, 2**20 + 8 * 4099):
            self.execute("./files", size)
            run = self.tune(space, "--set", f"bytes={size}", "--budget", "10m")
            self.assertEqual(run["reference"], "the expected files")
            self.assertGreaterEqual(run["valid"], 300)
            self.assert_all_ok(run, run["valid"])

        planes = bytearray((self.folder / "planes.bin").read_bytes())
        planes[-1] ^= 4
        self.write("planes.bin", bytes(planes))
        run = self.tune(space, "--set", f"bytes={size}", "--max-evals", 5, status=1)
        self.assertTrue(all(f"planes[7][{size // 8 - 1}]" in variant["reason"] for variant in run["variants"]))

    @needs("nvcc")
    def test_a_program_built_with_the_header_is_right_at_other_sizes(self):
        self.gputune("repack", "--set", "bytes=32MiB", "--max-evals", 24, "--header", "repack_tuned.h")
        self.nvcc("-Werror=all-warnings", "-I.", f"-I{ROOT}/ptx_templates", DATA / "repack_program.cu", "-o", "program")
        for size in (8, 3_000_008):
            self.assertEqual(self.execute("./program", size).stdout, "right\n")
        self.execute("./program", 12, status=2)
