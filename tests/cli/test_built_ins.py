from support import Case


class BuiltIns(Case):
    def test_samples_compile_for_each_architecture(self):
        for space in ("scan", "reduce", "matmul", "fft", "eigenvalues"):
            for arch in (75, 80, 86, 90, 120):
                with self.subTest(space=space, arch=arch):
                    run = self.json("check", space, "--arch", arch, "--max-evals", 3, "--seed", arch)
                    self.assert_all_ok(run, 3)
                    self.assertEqual(run["warnings"], [])

    def test_hgemm_and_softmax_compile_from_sm_80(self):
        for space in ("hgemm", "softmax"):
            for arch in (80, 86, 90, 100, 120):
                with self.subTest(space=space, arch=arch):
                    self.assert_all_ok(self.json("check", space, "--arch", arch, "--max-evals", 3, "--seed", arch), 3)
        wgmma = ("--set", "UNIT=wgmma", "--set", "CLUSTER_M=2", "--set", "EPILOGUE=bulk")
        self.assert_all_ok(self.json("check", "hgemm", "--arch", 90, "--max-evals", 2, *wgmma), 2)
