"""Other toolkits, drivers and GPUs than those at hand."""

import shutil

from support import BUILD, HOST_CASES, ROOT, StandInCase, outcomes


class PipToolkit:
    """`make test-tools` installs each."""

    def setUp(self):
        super().setUp()
        nvrtc = next(ROOT.glob(f".deps/{self.name}/lib/*/site-packages/nvidia/*/lib/libnvrtc.so.1?"), None)
        if not nvrtc:
            self.skipTest(f"the {self.name} NVRTC is not installed: make test-tools")
        self.environment["GPUTUNE_NVRTC"] = str(nvrtc)

    def test_it_tunes(self):
        run = self.tune("repack", "--set", "bytes=800", "--max-evals", 4)
        self.assert_all_ok(run, 4)
        self.assertIn(self.version, run["compiler"])

    def test_the_other_built_ins_compile(self):
        for name in ("reduce", "scan", "matmul", "fft", "eigenvalues", "hgemm", "softmax"):
            self.assert_all_ok(self.json("check", name, "--max-evals", 1), 1)
        for space, *choices in (("hgemm", "UNIT=wgmma", "CLUSTER_M=2"), ("softmax", "METHOD=vectors", "CLUSTER=1")):
            sets = [word for choice in choices for word in ("--set", choice)]
            self.assert_all_ok(self.json("check", space, *sets, "--max-evals", 1), 1)

    def test_ptx_sources(self):
        self.assert_all_ok(self.json("check", "repack_ptx"), 16)
        self.assert_all_ok(self.json("check", HOST_CASES / "sm90a.yaml"), 1)

    def test_toolkit_headers(self):
        space = self.scripted("{SALT: [0]}")
        self.write("k.cu", "#include <mma.h>\n#include <cuda_fp16.h>\n#include <cuda.h>\n" + self.read("k.cu"))
        self.assert_all_ok(self.json("check", space), 1)


class Oldest(PipToolkit, StandInCase):
    name, version = "oldest", "NVRTC 12.0"

    def test_child_launches_need_a_library_that_this_release_lacks(self):
        self.refused("check", HOST_CASES / "child_launch.yaml", status=3, says="no libcudadevrt.a")

    def test_a_driver_as_old(self):
        self.assertEqual(self.gputune("devices", env={"STANDIN_CUDA_VERSION": "12000"}).stderr, "")


class Newest(PipToolkit, StandInCase):
    name, version = "newest", "NVRTC 13."

    def test_child_launches(self):
        self.assert_all_ok(self.json("check", HOST_CASES / "child_launch.yaml"), 2)

    def test_a_driver_of_an_earlier_minor_version(self):
        older = {"STANDIN_CUDA_VERSION": "13000"}
        self.assert_has(self.gputune("devices", env=older).stderr, self.version, "CUDA 13.0")
        report = self.json("jit", self.scripted("{SALT: [0]}"), "--samples", 1, env=older)
        reasons = {route["route"]: route["reason"] for route in report["routes"]}
        self.assertEqual(reasons["cubin"], "")
        for route in ("ptx_cold", "ptx_warm", "old_ptx"):
            self.assert_has(reasons[route], self.version, "CUDA 13.0")

    def tune_for(self, target, arch, *options):
        more = f"options: [{{flag: -arch={target}, when: SALT}}]"
        space = self.scripted("{SALT: [0, 1]}", time="9 - 5 * SALT", more=more)
        return outcomes("SALT", self.tune(space, *options, env={"STANDIN_ARCH": str(arch)}))[1]

    def test_family_and_renamed_targets_in_tuning(self):
        for target, arch, outcome in (
            ("sm_100f", 103, "ok"),
            ("sm_120f", 121, "ok"),
            ("sm_101a", 110, "ok"),
            ("sm_103f", 100, "skipped"),
            ("sm_100a", 103, "skipped"),
            ("sm_100f", 120, "skipped"),
        ):
            with self.subTest(target=target, arch=arch):
                self.assertEqual(self.tune_for(target, arch), outcome)

    def test_a_family_target_in_a_header(self):
        self.tune_for("sm_100f", 100, "--header", "k.h")
        for arch, status in ((1000, 0), (1030, 0), (1100, 1), (900, 1)):
            self.execute("cc", "-E", f"-D__CUDA_ARCH__={arch}", "k.h", status=status)


class Drivers(StandInCase):
    def test_under_wsl_the_version_comes_from_nvml_and_is_keyed(self):
        shutil.copytree(BUILD / "fake", self.folder / "wsl")
        (self.folder / "wsl/libcuda.so.1").rename(self.folder / "wsl/libcuda.so.1.1")
        (self.folder / "wsl/libcuda.so.1").symlink_to("libcuda.so.1.1")
        self.environment["LD_LIBRARY_PATH"] = str(self.folder / "wsl")
        self.assertIn("566.36", self.gputune("devices", env={"STANDIN_DRIVER": "566.36"}).stdout)
        space = self.scripted("{SALT: [0, 1]}")
        counts = [self.tune(space, env={"STANDIN_DRIVER": name})["measured"] for name in ("566.36", "566.36", "572.16")]
        self.assertEqual(counts, [2, 0, 2])
