import re

import walkthrough
from support import ROOT, Case, npy


class Docs(Case):
    def test_the_walkthrough_shows_the_real_draft(self):
        walkthrough.write_files(self)
        for command in walkthrough.COMMANDS[:2]:
            self.execute("sh", "-c", command)
        lines = [line.split("#")[0].rstrip() for line in self.read("saxpy.yaml").splitlines()]
        self.assertIn("\n".join(filter(None, lines)), walkthrough.TEXT)

    def test_the_space_file_of_a_program_is_valid(self):
        example = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/optimize.md").read_text()).group(1)
        self.write("Makefile", "app:\n")
        self.write("main.cu", "#define TILE 8" + "\n" * 39 + "    scale<<<(n + 255) / 256, 256>>>(x);\n")
        self.assertEqual(self.json("check", self.write("p.yaml", example), "--count")["valid"], 18)

    def test_the_space_with_rewrites_is_valid(self):
        example = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/rewriting.md").read_text()).group(1)
        self.write("scale.cu", "__global__ void scale(float *out, const float *in, int n) { *out = in[n - 1]; }\n")
        self.assert_all_ok(self.json("check", self.write("scale.yaml", example), "--max-evals", 5), 5)

    def test_the_reference_starts_with_a_valid_space(self):
        example = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/space-files.md").read_text()).group(1)
        self.write("weights.npy", npy("f", range(9)))
        body = "(float *out, const float *image, int w, int h) { *out = weights[w]; }\n"
        kernels = f"template <typename T, int Tile> __global__ void blur{body}__global__ void blur_plain{body}"
        self.write("blur.cu", "__constant__ float weights[9];\n" + kernels)
        self.assert_all_ok(self.json("check", self.write("blur.yaml", example), "--max-evals", 5), 5)
