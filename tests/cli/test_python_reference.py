"""A space file's `reference: {python: ...}`, against the stand-in driver."""

import sys

from support import StandInCase, needs_modules, outcomes


@needs_modules("numpy")
class PythonReference(StandInCase):
    def setUp(self):
        super().setUp()
        self.environment |= {"GPUTUNE_PYTHON": sys.executable, "PYTHONPATH": self.python_environment()["PYTHONPATH"]}

    def space_with(self, code, more=""):
        self.write("ref.py", code)
        behaviours = f"[{self.SLIGHTLY_OFF}, {self.DROPS_SIGNS}, {self.GOOD}][V]"
        return self.scripted(
            "{V: [0, 1, 2]}", behaviours, more=f"verify: {{reference: {{python: 'ref.py:right'}}{more}}}"
        )

    def test_it_is_the_right_answer_at_every_size_and_on_every_kind(self):
        self.write("factors.py", "TWO = 2\n")
        code = """
            from factors import TWO
            def right(x, n, microseconds):
                print("this goes nowhere")
                assert (len(x), x.dtype, microseconds) == (n, "float32", 10)
                open("sizes", "a").write(f"{n}\\n")
                return {"y": TWO * x + 1}
            """
        run = self.tune(self.space_with(code, ", also_at: [{n: 37}]"))
        self.assertEqual(outcomes("V", run), {0: "wrong", 1: "wrong", 2: "ok"})
        self.assertEqual(run["reference"], "the Python function ref.py:right")
        self.assertEqual(set(self.read("sizes").split()), {"1000", "37"})
        self.assertEqual(self.tune("k.yaml")["measured"], 0)
        self.gputune("explain", "k.yaml")

    def test_editing_it_makes_the_results_stale(self):
        self.tune(self.space_with("def right(x): return 2 * x + 1"))
        self.write("ref.py", b"\xef\xbb\xbfdef right(x):\r\n    return 2 * abs(x) + 1\r\n")
        self.refused("export", "k.yaml", says="ref.py has changed", status=1)
        self.assertEqual(outcomes("V", self.tune("k.yaml")), {0: "wrong", 1: "ok", 2: "wrong"})

    def test_a_kind_on_which_it_raises_dies_or_hangs_is_dropped(self):
        for fault, says in (
            ("1 / 0", "ZeroDivisionError"),
            ("os._exit(3)", "Python died"),
            ("time.sleep(20)", "still running"),
        ):
            with self.subTest(fault):
                code = f"import os, time\ndef right(x):\n    x.max() < 0 and {fault}\n    return 2 * x + 1\n"
                run = self.tune(self.space_with(code), "--timeout", "1s")
                self.assertEqual(run["best"]["parameters"], {"V": 2})
                self.assertNotIn("negative", run["checked_on"])
                self.assertIn(says, " ".join(run["warnings"]))

    def test_its_faults_are_named(self):
        for code, says in {
            "def right(x) return x": "SyntaxError",
            "import absent_module": "No module named 'absent_module'",
            "def wrong(x): pass": "cannot load right from",
            "def right(x, rows): pass": "'rows'",
            "def right(x): return x[1:]": "999 elements for y",
        }.items():
            with self.subTest(code):
                self.refused(self.space_with(code), says=says)
        self.refused("k.yaml", says="the reference needs nopython", env={"GPUTUNE_PYTHON": "nopython"}, status=3)
        self.write("k.yaml", self.read("k.yaml").replace("ref.py:right", "ref.py"))
        self.refused("k.yaml", says="expected a file and a function")

    def test_the_library_uses_it_too(self):
        self.space_with("def right(x): return 2 * x + 1")
        self.python("""
            from standin import *
            assert outcomes(gputune.Kernel("k.yaml").tune(*data(500))) == ["wrong", "wrong", "ok"]
            """)
