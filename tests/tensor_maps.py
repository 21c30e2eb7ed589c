"""Tests of tensor maps that run both on the stand-in driver and on a GPU. The class sets `driver_flags`."""

import shutil

from support import DATA, by, needs, npy, outcomes

ROWS, COLUMNS = 8, 512
MAP = "of: x, dims: [cols, rows], box: [TILE, 4]"


class TensorMapCases:
    def mapped(self, keys=MAP, tiles="[16, 64]", kernel="mapped", x="count: rows * cols", more=""):
        """Its right answer is a copy of x."""
        shutil.copy(DATA / "mapped.cu", self.folder / "k.cu")
        arguments = f"""[{{name: y, type: float32, count: rows * cols, role: out}},
                          {{name: map, tensor_map: {{{keys}}}}}, {{name: tile, type: uint32, value: TILE}}]"""
        if kernel == "mapped_in_struct":
            arguments = f"""[{{name: job, fields: [{{name: y, type: float32, count: rows * cols, role: out}},
                          {{name: tile, type: uint32, value: TILE}}, {{name: map, tensor_map: {{{keys}}}}}]}}]"""
        return self.space(f"""
            kernel: {kernel}
            problem: {{rows: {ROWS}, cols: {COLUMNS}}}
            parameters: {{TILE: {tiles}}}
            launch: {{block: 32, grid: "cdiv(cols, TILE), rows // 4"}}
            buffers: [{{name: x, type: float32, {x}}}]
            arguments: {arguments}
            {more}
            """)

    def expect(self, space, values):
        self.write("y.npy", npy("f", values))
        self.write(space, self.read(space).replace("role: out", "role: out, expect: y.npy"))
        return space

    def test_each_variant_gets_its_own_box(self):
        values = [float(i) for i in range(ROWS * COLUMNS)]
        self.write("x.npy", npy("f", values))
        for kernel, keys in (("mapped", MAP), ("mapped_in_struct", MAP), ("mapped_by_pointer", f"{MAP}, by: pointer")):
            with self.subTest(kernel):
                space = self.expect(self.mapped(keys, "[16, 64, 512]", kernel, x="file: x.npy"), values)
                run = self.tune(space)
                self.assertEqual(outcomes("TILE", run), {16: "ok", 64: "ok", 512: "skipped"})
                self.assertIn(
                    "map: box[0] is 512; the driver allows 1 to 256",
                    by("TILE", run)[512]["reason"].replace("in job", "map"),
                )

    def test_an_offset_and_a_stride_choose_part_of_a_buffer(self):
        values = [float(i) for i in range(2 * ROWS * COLUMNS)]
        self.write("x.npy", npy("f", values))
        space = self.mapped(f"{MAP}, offset: 4 * cols, strides: [8 * cols]", x="file: x.npy")
        self.assert_all_ok(self.tune(self.expect(space, [v for v in values if v // COLUMNS % 2])), 2)

    def test_they_hold_in_a_graph(self):
        space = self.mapped(f"{MAP}, by: pointer", kernel="mapped_by_pointer")
        self.assert_all_ok(self.tune(space, "--timing", "graph"), 2)

    @needs("cc")
    def test_the_embedded_header_encodes_them_at_any_size(self):
        self.gputune(self.mapped(tiles="[64]"), "--header", "k.h", "--embed")
        self.write("main.c", """
            #include "k.h"
            #include <stdio.h>
            int main(void)
            {
                static float host[4 * 128];
                struct k_module module;
                CUcontext context;
                CUdeviceptr x, y;
                for (int i = 0; i < 4 * 128; i++)
                    host[i] = (float)i;
                cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
                cuMemAlloc(&x, sizeof host), cuMemAlloc(&y, sizeof host), cuMemcpyHtoD(x, host, sizeof host);
                memset(host, 0, sizeof host);
                printf("%d ", (int)k_load(&module, k_config_for("Other", 90, 4, 128)));
                printf("%d ", (int)k_launch(&module, 0, 4, 128, y, x));
                cuMemcpyDtoHAsync(host, y, sizeof host, 0), cuStreamSynchronize(0);
                printf("%g %g %d %d", host[1], host[511], K_VALID(4, 126), (int)k_launch(&module, 0, 4, 126, y, x));
                return 0;
            }
            """)  # fmt: skip
        self.execute("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main", *self.driver_flags)
        self.assertEqual(self.execute("./main").stdout, "0 0 1 511 0 1")

    @needs("nvcc", "cc")
    def test_capture_writes_them_into_the_space(self):
        shutil.copy(DATA / "mapped.cu", self.folder)
        self.execute("nvcc", "-arch=sm_90", "-cubin", "mapped.cu")
        self.execute("cc", DATA / "mapped_program.c", "-o", "app", *self.driver_flags)
        for kernel, options in (("mapped", ["--source", "mapped.cu"]), ("mapped_in_struct", [])):
            with self.subTest(kernel):
                self.gputune(
                    "capture", "--kernel", kernel, *options, "-o", kernel, "--", "./app", "mapped.cubin", kernel
                )
                (space,) = (self.folder / kernel).glob("*.yaml")
                self.assert_has(
                    space.read_text(), "type: float32, dims: [64, 8], strides: [512], box: [16, 4], l2_promotion: 128}"
                )
                self.assertEqual(self.tune(space, "--max-evals", 1)["baseline"]["outcome"], "ok")
