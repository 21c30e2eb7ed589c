"""What gputune builds and exports is what the user's nvcc builds."""

import shutil

from nvcc_code import assert_built_as_by_nvcc
from support import DATA, HOST_CASES, StandInCase, needs


@needs("nvcc")
class MachineCode(StandInCase):
    def assert_plain(self, space, source, *flags):
        """`check` leaves the baseline's code in the cache."""
        self.use_empty_cache()
        self.gputune("check", space, "--arch", 90, "--max-evals", 1, "--jobs", 1)
        (entry,) = (path.read_bytes() for path in (self.folder / "cache").rglob("*.image"))
        assert_built_as_by_nvcc(self, entry[entry.index(b"\x7fELF") :], source, "-arch=sm_90", *flags)
        shutil.rmtree(self.folder / "cache")

    def test_a_kernel_whose_address_changes_its_code(self):
        self.assert_plain(HOST_CASES / "other_code.yaml", HOST_CASES / "other_code.cu")

    def test_the_test_programs(self):
        shutil.copytree(DATA / "programs", self.folder, dirs_exist_ok=True)
        kernels = {"awkward": "adds", "driver": "scaled", "planes": "repack", "small_step": "step", "spmv": "spmv"}
        for name, kernel in {**kernels, "stencil": "stencil"}.items():
            with self.subTest(name):
                self.gputune("init", f"{name}.cu", "--kernel", kernel)
                if "compiler: nvcc" not in self.read(f"{name}.yaml"):
                    self.write(f"{name}.yaml", self.read(f"{name}.yaml") + "compiler: nvcc\n")
                self.assert_plain(f"{name}.yaml", f"{name}.cu")

    def test_kernels_whose_names_do_not_tell_them_apart(self):
        source = """
            namespace { template <int N> __global__ void k(float *y) { *y = N; } }
            void host(float *y) { k<1><<<1, 1>>>(y), k<2><<<1, 1>>>(y); }
            """
        space = """
            kernel: k<N + 1>
            compiler: nvcc
            parameters: {N: [0, 1, 2]}
            launch: {block: 1, grid: 1}
            arguments: [{name: y, type: float32, count: 1, role: out}]
            """
        run = self.json("check", self.space(space, source))
        self.assert_all_ok(run, 3)
        self.assertEqual(run["warnings"], [])


class TimedWithNvcc(StandInCase):
    def setUp(self):
        super().setUp()
        self.file = self.scripted("{SALT: [0, 1]}", time="98 - 50 * SALT")

    @needs("nvcc")
    def test_for_a_header_or_when_asked(self):
        for options, is_timed in (
            ([], False),
            (["--header", "k.h", "--embed"], False),
            (["--header", "k.h"], True),
            (["--with-nvcc"], True),
        ):
            with self.subTest(options):
                timed = self.tune(self.file, "--db", len(options), *options)["with_nvcc"]
                self.assertEqual(timed and round(timed["speedup"], 1), 2 if is_timed else None)
        self.assertIn("With nvcc 2.00x", self.gputune("show", self.file, "--db", 1).stdout)

    @needs("nvcc")
    def test_a_source_that_nvcc_rejects_is_still_exported(self):
        self.write("k.cu", "#ifndef __CUDACC_RTC__\n#error for NVRTC alone\n#endif\n" + self.read("k.cu"))
        (warning,) = self.tune(self.file, "--header", "k.h")["warnings"]
        self.assert_has(warning, "cannot build the kernel", "for NVRTC alone")
        self.assertIn("#define K_PARAM_SALT 1", self.read("k.h"))

    def test_with_no_nvcc_at_hand(self):
        bare = {"PATH": "/nowhere", "CUDA_HOME": ""}
        self.assertIsNone(self.tune(self.file, "--header", "k.h", env=bare)["with_nvcc"])
        self.refused(self.file, "--with-nvcc", env=bare, status=3, says="--with-nvcc needs nvcc")


class Exports(StandInCase):
    def test_flags_name_a_template_argument_that_they_cannot_carry(self):
        source = (DATA / "scripted.cu").read_text().replace('extern "C"', "template <int ITEMS>")
        self.write("k.cu", source)
        space = self.scripted("{ITEMS: [1, 8]}", time="20 - ITEMS")
        self.write(space, self.read(space).replace("kernel: scripted", "kernel: scripted<ITEMS>"))
        self.tune(space)
        flags = self.gputune("export", space, "--format", "flags")
        self.assert_has(flags.stderr, "no flag carries ITEMS=8", "scripted<8>")

    @needs("nvcc")
    def test_a_macro_in_pragma_unroll(self):
        loop = "#pragma unroll ROUNDS\nfor (int i = 0; i < n; i++) y[i] += x[i];\n    y[threadIdx.x]"
        self.write("k.cu", (DATA / "scripted.cu").read_text().replace("    y[threadIdx.x]", loop))
        space = self.scripted("{ROUNDS: [1, 16]}", time="50 - ROUNDS")
        self.assertEqual(self.tune(space, "--with-nvcc")["warnings"], [])
        flags = self.gputune("export", space, "--format", "flags")
        self.assert_has(flags.stderr, "nvcc rejects a macro in `#pragma unroll`", "ROUNDS=16")
        self.gputune("export", space, "--format", "source", "-o", "tuned.cu")
        self.execute("nvcc", "-ptx", "tuned.cu")
        self.assertGreater(self.read("tuned.ptx").count("st.global"), 16)

    def test_a_t1_kernel_with_such_a_macro_compiles(self):
        self.assert_all_ok(self.json("check", HOST_CASES / "rowsum.json"), 4)
