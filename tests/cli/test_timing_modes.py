"""Graph and sustained timing, and ranking by energy. The stand-in invents every time and every watt."""

import csv
import json
import re

from support import StandInCase, by, needs_modules

POWER = {"STANDIN_POWER": "1"}


class Graph(StandInCase):
    def test_launches_share_the_floor_and_the_mode_is_kept_apart(self):
        space = self.scripted("{US: [1.2, 1.0]}", time="US")
        burst, graph = self.tune(space), self.tune(space, "--timing", "graph")
        self.assertEqual(
            [(r["timing"], r["objective"], r["l2"]) for r in (burst, graph)],
            [("burst", "time", "cold"), ("graph", "time", "warm")],
        )
        self.assertAlmostEqual(burst["best"]["time_us"], 3, 1)
        self.assertAlmostEqual(graph["best"]["time_us"], 1, 1)
        self.assertLess(graph["timer_floor_us"], 0.1)
        self.assertEqual((graph["measured"], self.tune(space, "--timing", "Graph")["measured"]), (2, 0))
        self.assertEqual(self.tune(space, "--l2", "warm")["measured"], 2)
        self.assertEqual([run["timing"] for run in self.json("show", space)["runs"]], ["burst", "burst", "graph"])
        self.assertIn("graph timing", self.gputune("show", space).stdout)
        self.assertRegex(self.gputune("show").stdout, r"(?s)cold.*warm.*graph")
        for options, says in (
            ([], "a warm L2"),
            (["--timing", "graph"], "graph timing"),
            (["--l2", "warm"], "a warm L2"),
        ):
            self.assertEqual(re.findall(r"us with (.*?),", self.gputune("export", space, *options).stdout), [says])
        self.assertIn("a warm L2", self.gputune("export", space, "--l2", "warm", "--objective", "time").stdout)
        self.refused("export", space, "--timing", "sustained", says="in that mode", status=1)

    def test_options_that_contradict_each_other_are_refused(self):
        space = self.scripted("{A: [1]}")
        self.refused(space, "--timing", "graph", "--l2", "cold", says="the L2 cache cannot be cold")
        self.refused(space, "--objective", "energy", "--timing", "burst", says="under steady load")
        self.refused(space, "--timing", "steady", says="expected burst, graph or sustained")
        self.refused(space, "--objective", "power", says="expected time or energy")
        self.assertFalse((self.folder / "gputune.db").exists())

    @needs_modules("numpy")
    def test_python_takes_the_mode(self):
        self.write("k.cu", 'extern "C" __global__ void blends(float *x, float f, int n) { *x = 1; }')
        done = self.python("""
            from standin import *
            keys = dict(source="k.cu", kernel="blends", launch={"block": 1, "grid": 1}, timing="graph", progress=False)
            print(gputune.Kernel(**keys).tune(Array(numpy.random.rand(8)), 0.5, 8).record["timing"])
            for more in ({"l2": "cold"}, {"objective": "energy"}):
                try:
                    gputune.Kernel(**keys, **more)
                except gputune.InputError as error:
                    print(error)
            """)
        self.assertRegex(done.stdout, r"graph\n.*cannot be cold\n.*cannot go with graph timing")

    def test_a_wrong_variant_still_loses(self):
        space = self.scripted(f"{{B: [{self.GOOD}, {self.GIVES_NAN}, {self.NULL_STORE}]}}", "B", "5 if B else 10")
        run = self.tune(space, "--timing", "graph")
        self.assertEqual([variant["outcome"] for variant in run["variants"]], ["ok", "wrong", "crashed"])

    def test_a_launch_that_no_graph_can_hold_says_so(self):
        run = self.tune(self.scripted("{A: [1]}"), "--timing", "graph", env={"STANDIN_REFUSES_GRAPHS": "1"}, status=1)
        self.assertIn("putting it in a CUDA graph failed", run["variants"][0]["reason"])

    def in_place(self, kernel, declaration, arguments):
        return self.space(
            f"kernel: {kernel}\nlaunch: {{block: 1, grid: 1}}\narguments: {arguments}",
            f'extern "C" __global__ void {kernel}({declaration}) {{ *x = 1; }}',
        )

    def test_integers_are_restored_between_launches_and_not_timed(self):
        arguments = """[{name: x, type: int32, count: 1, fill: 0, role: inout}, {name: list, type: int32, count: 8, fill: 42},
                        {name: n, type: int32, value: 8}]"""
        run = self.tune(self.in_place("finds", "int *x, int *list, int n", arguments), "--timing", "graph")
        self.assertAlmostEqual(run["best"]["time_us"], 10, 1)
        self.assertIn("the kernel changes x. That is restored between the launches", run["warnings"][0])

    def test_floats_are_not_restored_and_it_says_so(self):
        arguments = "[{name: x, type: float32, count: 8, role: inout}, {name: f, type: float32, value: 0.5}, {name: n, type: int32, value: 8}]"
        run = self.tune(self.in_place("blends", "float *x, float f, int n", arguments), "--timing", "graph")
        self.assertIn("the kernel changes x. That is not restored", run["warnings"][0])


class Sustained(StandInCase):
    def setUp(self):
        super().setUp()
        kinds = f"{{B: [{self.GOOD}, {self.HEATS_UP}, {self.SAVES_POWER}]}}"
        self.file = self.scripted(kinds, "B", f"1000 if B == {self.GOOD} else 900 if B == {self.HEATS_UP} else 1100")

    def test_the_default_mode_warns_of_the_power_cap(self):
        run = self.tune(self.file, env=POWER)
        self.assertEqual(run["best"]["parameters"], {"B": self.HEATS_UP})
        self.assert_has(run["warnings"][0], "power cap of 700 W", "--timing sustained")
        self.assertNotIn("watts", run["best"])
        self.assertEqual(
            self.tune(self.file, "--set", f"B={self.GOOD}", "--replace", "--db", "b.db", env=POWER)["warnings"], []
        )

    def test_a_variant_that_slows_under_load_loses(self):
        run = self.tune(self.file, "--timing", "sustained", env=POWER)
        hot = by("B", run)[self.HEATS_UP]
        self.assertEqual((run["best"]["parameters"], run["ties"], run["warnings"]), ({"B": self.GOOD}, [], []))
        self.assertAlmostEqual(hot["time_us"], 1350, delta=10)
        self.assertAlmostEqual(hot["search_time_us"], 900, delta=10)
        self.assertEqual((hot["clock_mhz"], run["best"]["clock_mhz"], hot["disturbed"]), (1200, 1800, False))
        self.assertAlmostEqual(hot["watts"], 700, delta=100)
        self.assertRegex(
            self.gputune("show", self.file).stdout, r"(?s)sustained timing.*energy +W +MHz.*1800.*Energy .* mJ"
        )

    def test_a_variant_far_behind_in_the_search_can_win(self):
        space = self.scripted(f"{{B: [{self.HEATS_UP}, {self.GOOD}]}}", "B", "900 if B else 1300")
        self.assertEqual(self.tune(space, "--timing", "sustained", env=POWER)["best"]["parameters"], {"B": self.GOOD})

    def test_exports_and_comparisons_keep_search_times_apart(self):
        space = self.scripted("{A: [1, 2, 3, 4, 5, 6, 7]}", str(self.HEATS_UP), "900 + 20 * A")
        self.tune(space, "--timing", "sustained", env=POWER)
        exported = self.gputune("export", space, "--format", "csv").stdout
        rows = sorted(csv.DictReader(exported.splitlines()), key=lambda row: float(row["time_us"]))
        self.assertEqual([row["A"] for row in rows], list("1234567"))
        self.assertEqual([bool(row["energy_mj"]) for row in rows], [True] * 5 + [False] * 2)
        self.assertAlmostEqual(float(rows[0]["sustained_us"]), 1.5 * 920, delta=10)
        self.assertEqual(self.json("replay", self.write("a.csv", exported))["optimum"]["parameters"], {"A": 1})
        results = json.loads(self.gputune("export", space, "--format", "t4").stdout)["results"]
        first = min(results, key=lambda result: result["measurements"][0]["value"])
        self.assertEqual(first["configuration"], {"A": 1})
        self.assertEqual([each["name"] for each in first["measurements"]], ["time", "sustained_time", "energy"])

        self.tune(space, "--timing", "sustained", "--set", "A=7", env={**POWER, "STANDIN_NAME": "New"})
        self.assert_has(self.gputune("compare", space).stdout, "sustained timing", "it was no finalist")
        (comparison,) = self.json("compare", space)["comparisons"]
        self.assertEqual([gpu["other_winners"][0]["loss"] for gpu in comparison["gpus"]], [None, None])

    def test_energy_ranks_a_slower_variant_first(self):
        run = self.tune(self.file, "--objective", "energy", env=POWER)
        best = run["best"]
        self.assertEqual(
            (run["timing"], run["objective"], best["parameters"]), ("sustained", "energy", {"B": self.SAVES_POWER})
        )
        self.assertAlmostEqual(best["energy_mj"], best["watts"] * best["time_us"] / 1000)
        self.assertAlmostEqual(best["energy_mj"], 165, delta=25)
        self.assertLess(best["interval_mj"][0], best["energy_mj"])
        self.assertAlmostEqual(run["speedup"], 1000 / 1100, 2)
        self.assertAlmostEqual(run["energy_ratio"], 300 / 165, delta=0.3)
        for again in (
            self.json("show", self.file)["runs"][0],
            self.tune(self.file, "--objective", "energy", env=POWER),
        ):
            self.assertEqual(again["best"], best)
        self.assertRegex(self.gputune("show").stdout, r"energy +1\.10\d* ms +0\.91x")
        self.assertRegex(self.gputune("show", self.file).stdout, r"Energy +\S+ mJ for each launch, \d+% less")
        self.assertIn(
            f"K_PARAM_B {self.SAVES_POWER}",
            self.gputune("export", self.file, "--objective", "energy").stdout.replace("Stand_in_GPU_n1000_", ""),
        )
        self.gputune("report", "-o", "page.html")
        (page,) = json.loads(re.search(r'id="data">(.*?)</script>', self.read("page.html"))[1])["runs"]
        self.assertEqual([sorted(row[-1]) for row in page["rows"]], [["clock", "energy", "searchTime", "watts"]] * 3)

        self.tune(self.file, "--objective", "energy", "--set", f"B={self.GOOD}", env={**POWER, "STANDIN_NAME": "New"})
        more = re.search(r"on Stand-in GPU it takes (\S+)% more energy", self.gputune("compare", self.file).stdout)
        self.assertAlmostEqual(float(more[1]), 100 * (run["energy_ratio"] - 1), 0)

    def test_with_no_counter_it_says_so(self):
        self.refused(self.file, "--objective", "energy", says="NVML has no energy counter for Stand-in GPU", status=3)
        alone = [self.file, "--set", f"B={self.GOOD}"]
        self.refused(*alone, "--objective", "energy", env={"STANDIN_POWER": "2"}, says="does not move", status=3)
        self.assertRegex(
            self.gputune(*alone, "--timing", "sustained").stdout, "Energy +unknown: NVML has no energy counter"
        )
