from support import Case


class BuiltIns(Case):
    def test_samples_compile_for_each_architecture(self):
        for space in ("scan", "reduce", "matmul", "fft", "eigenvalues"):
            for arch in (75, 80, 86, 90, 120):
                with self.subTest(space=space, arch=arch):
                    run = self.json("check", space, "--arch", arch, "--max-evals", 3, "--seed", arch)
                    self.assert_all_ok(run, 3)
                    self.assertEqual(run["warnings"], [])
