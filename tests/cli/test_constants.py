"""A kernel's space whose parameters are written into its source, or choose the source."""

from support import DATA, StandInCase, needs, outcomes

SOURCE = """\
#include "sizes.h"
#define TILE (8)  // the tile
#ifndef SALT
#define SALT 0
#endif
enum { ROWS = 2, OTHER = 3 };
static_assert(TILE * ROWS * DEPTH != 16 * 4 * 3, "this one does not compile");
extern "C" __global__ void scripted(float *y, float *x, int n, int behaviour, float microseconds)
{
#pragma unroll 4
    for (int i = 0; i < n; i++) y[i] = x[i] * TILE + ROWS * DEPTH + SALT + behaviour * microseconds;
}
"""


class Constants(StandInCase):
    @needs("patch")
    def test_they_are_tuned_as_written_and_exported_as_a_patch(self):
        self.write("k.cu", SOURCE.replace("\n", "\r\n").encode())
        self.write("sizes.h", "constexpr unsigned DEPTH = 1u;\n")
        more = """
            constants:
              TILE: {file: k.cu}
              ROWS: {file: k.cu}
              DEPTH: {file: sizes.h}
              UNROLL: {file: k.cu, line: 10, column: 16}
        """
        parameters = "{TILE: [16, 32], ROWS: [4], DEPTH: [3], UNROLL: [2], SALT: [0, 1], LOOSE: [1, 2]}"
        run = self.tune(
            self.scripted(parameters, time="999 - TILE * ROWS * DEPTH - 50 * (SALT + LOOSE - UNROLL)", more=more)
        )
        self.assertEqual(
            run["baseline"]["parameters"], {"TILE": 8, "ROWS": 2, "DEPTH": 1, "UNROLL": 4, "SALT": 0, "LOOSE": 1}
        )
        failed = [variant["parameters"] for variant in run["variants"] if variant["outcome"] != "ok"]
        self.assertEqual(
            {(values["TILE"], values["ROWS"], values["DEPTH"]) for values in failed}, {(16, 4, 3), (32, 2, 3)}
        )
        self.assertIn("TILE is written in the source", self.gputune("export", "k.yaml").stderr)
        self.assertEqual(self.gputune("export", "k.yaml", "--format", "flags").stdout, "-DSALT=1\n")

        self.write(
            "k.yaml", self.read("k.yaml").replace("- UNROLL", "+ UNROLL - 4").replace("UNROLL: [2]", "UNROLL: [8]")
        )
        self.tune("k.yaml", "--set", "TILE=32")
        done = self.gputune("export", "k.yaml", "--format", "patch", "-o", "k.patch")
        self.assertIn("the patch lacks LOOSE=2", done.stderr)
        self.execute("sh", "-c", "patch -p1 < k.patch")
        wanted = (
            SOURCE.replace("(8)", "(32)")
            .replace("ROWS = 2", "ROWS = 4")
            .replace("SALT 0", "SALT 1")
            .replace("unroll 4", "unroll 8")
        )
        self.assertEqual((self.folder / "k.cu").read_bytes(), wanted.replace("\n", "\r\n").encode())
        self.assertEqual(self.read("sizes.h"), "constexpr unsigned DEPTH = 3u;\n")

    def test_a_file_that_no_source_includes(self):
        self.write("other.h", "#define TILE 8\n")
        self.refused(
            "check", self.scripted("{TILE: [4]}", more="constants: {TILE: {file: other.h}}"), says="none includes it"
        )

    def test_a_parameter_chooses_the_source(self):
        source = (DATA / "scripted.cu").read_text()
        self.write("plain.cu", source)
        self.write("tiled.cu", source.replace("+ SALT;", "+ 77;"))
        self.write("broken.cu", "#if WIDE\n#error no\n#endif\n" + source.replace("+ SALT;", "+ 78;"))
        self.scripted("{IMPL: [plain, tiled, broken], WIDE: [0, 1]}", time="10 if IMPL == 'tiled' else 20")
        self.write("k.yaml", self.read("k.yaml").replace("k.cu", '"${IMPL}.cu"'))
        run = self.tune("k.yaml")
        self.assertEqual(outcomes("IMPL", run).keys(), {"plain", "tiled", "broken"})
        self.assertEqual(
            [v["parameters"] for v in run["variants"] if v["outcome"] != "ok"], [{"IMPL": "broken", "WIDE": 1}]
        )
        self.assertIn("+ 77;", self.gputune("export", "k.yaml", "--format", "source").stdout)
        self.assertIn("IMPL chooses the source", self.gputune("export", "k.yaml").stderr)
        self.refused("tune", "k.yaml", "--set", "IMPL=other", says="other.cu is not among the sources")
        self.write("broken.cu", source)
        self.refused("export", "k.yaml", says="broken.cu has changed", status=1)
