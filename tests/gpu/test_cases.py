"""Each file in tests/data/cases gives the result stated at its top."""

from support import CASES, GpuCase, by, outcomes


class Cases(GpuCase):
    def test_faults(self):
        run = self.tune(CASES / "faults.yaml", "--timeout", "2s")
        found = {(v["parameters"]["MODE"], v["parameters"]["BLOCK"]): v for v in run["variants"]}
        expected = {"slow": "ok", "good": "ok", "null_store": "crashed", "hangs": "timed_out"}
        expected["no_compile"] = "compile_failed"
        wrong = {"half_written": "y[500000]", "overruns": "y[1000000]", "gives_nan": "y[999999]"}
        wrong["spoils_input"] = "x[7]"
        for mode in [*expected, *wrong]:
            self.assertEqual(found[mode, 256]["outcome"], expected.get(mode, "wrong"), found[mode, 256])
            self.assertIn(wrong.get(mode, ""), found[mode, 256]["reason"])
            self.assertEqual(found[mode, 2048]["outcome"], "skipped")
        self.assertEqual(run["best"]["parameters"], {"MODE": "good", "BLOCK": 256})

    def test_big_shared(self):
        run = self.tune(CASES / "big_shared.yaml")
        limit = run["device"]["max_shared"]
        self.assertEqual(
            outcomes("KIB", run), {kib: "ok" if kib * 1024 <= limit else "skipped" for kib in (16, 96, 200, 300)}
        )
        self.assertIn(str(limit), by("KIB", run)[300]["reason"])

    def test_headers(self):
        self.assert_all_ok(self.tune(CASES / "headers.yaml"), 6)

    def test_own_header(self):
        self.assert_all_ok(self.tune(CASES / "own_header.yaml"), 4)

    def test_in_place(self):
        for l2 in ("cold", "warm"):
            self.assert_all_ok(self.tune(CASES / "in_place.yaml", "--l2", l2), 3)

    def test_mismatch(self):
        self.refused(CASES / "mismatch.yaml", says="argument 2, n, is 8 bytes here and 4 in the kernel")

    def test_ragged(self):
        run = self.tune(CASES / "ragged.yaml")
        self.assertEqual(outcomes("CHECKED", run), {1: "ok", 0: "wrong"})
        self.assert_has(by("CHECKED", run)[0]["reason"], "n=1000", "x[1000]")

    def test_tie(self):
        self.use_empty_cache()
        run = self.tune(CASES / "tie.yaml")
        self.assertEqual((run["compiled"], run["measured"], run["speedup"], len(run["ties"])), (1, 1, 1, 199))
        self.assertEqual(run["best"]["parameters"], {"UNUSED": 0})
        self.assertIn("nothing reads UNUSED", run["warnings"][0])

    def test_tiny(self):
        for _ in range(10):
            run = self.tune(CASES / "tiny.yaml", "--fresh")
            self.assertEqual((run["best"]["parameters"], run["ties"]), ({"CYCLES": 4000}, []))
            self.assertLess(run["timer_floor_us"], run["best"]["time_us"])
