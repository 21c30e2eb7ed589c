"""Lists of shapes, and the one search that serves them."""

import time

from support import StandInCase

CLEAN = "n,scale,kind,weight\n1000,0.5,plain,30\n2000,2,fancy,1\n"
SHAPES = [({"n": 1000, "scale": 0.5, "kind": "plain"}, 30), ({"n": 2000, "scale": 2, "kind": "fancy"}, 1)]


class ShapesCase(StandInCase):
    def shaped(self, problem, *arguments, **options):
        self.scripted(*arguments, **options)
        return self.write("k.yaml", self.read("k.yaml").replace("{n: 1000}", problem)).name

    def runs(self, *arguments, **options):
        return self.json("tune", "k.yaml", *arguments, **options)["runs"]


class Lists(ShapesCase):
    def shapes(self, problem, *options):
        self.shaped(problem, "{V: [0]}", more="constraints: [kind != 'odd']" if ".csv" in problem else "")
        self.runs(*options)
        (gpu,) = self.json("export", "k.yaml", "--max-entries", 9)["dispatch"]
        return [(shape["problem"], shape["weight"]) for shape in gpu["shapes"]]

    def test_a_list_is_no_cross_product_and_repeats_add_up(self):
        listed = "[{n: 1000, m: 1, weight: 3}, {m: 2**3, n: 2e3}, {n: 1000, m: 1, weight: 0.5}]"
        self.assertEqual(self.shapes(listed), [({"n": 1000, "m": 1}, 3.5), ({"n": 2000, "m": 8}, 1)])

    def test_set_replaces_an_entry_in_every_shape(self):
        self.shaped("[{n: 10, m: 1}, {n: 20, m: 1}, {n: 20, m: 2}]", "{V: [0]}")
        for sets, expected in (
            (["m=7"], [(10, 7), (20, 7)]),
            (["n=5,6"], [(5, 1), (6, 1), (5, 2), (6, 2)]),
            (["n=5", "m=3"], [(5, 3)]),
        ):
            runs = self.runs(*(word for one in sets for word in ("--set", one)))
            self.assertEqual([tuple(run["problem"].values()) for run in runs], expected)

    def test_csv_as_spreadsheets_save_it(self):
        for text in (
            CLEAN,
            "\ufeff" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r").rstrip(),
            "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
            "\n" + CLEAN.replace(",", "\t").replace("\n", "\t\t\n") + "\t\t\t\n\n",
            CLEAN.replace(",", ", ").replace("plain", '"plain"').replace("weight", "Weight").replace("1000", "1000.00"),
            CLEAN.replace("2000", "2.00E+03").replace("fancy,1", "fancy,"),
            "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
            'Layer name,n,scale,kind,weight,note\n"Q, K (½)",1000,0.5,plain,30,\n2nd,2000,2,fancy,1,ok\n',
            "layer,n,scale,kind,weight\n0.attn,1000,0.5,plain,30\n1x1 conv,2000,2,fancy,1\n",
            CLEAN.replace(",30", ",10") + "1000,0.5,plain,20\n",
        ):
            self.write("shapes.csv", text.encode())
            self.assertEqual(self.shapes("shapes.csv"), SHAPES, text)

    def test_mistakes_name_their_line(self):
        self.shaped("shapes.csv", "{V: [0]}")
        self.refused("check", "k.yaml", says="shapes.csv")
        for text, says in {
            CLEAN.replace("1000", '"1,000"'): "shapes.csv:2: 1,000 may have a thousands separator",
            CLEAN.replace(",", ";").replace("2000", "2.000"): "shapes.csv:3: 2.000 may have a thousands separator",
            CLEAN.replace("2000", ""): "shapes.csv:3: n has no value",
            CLEAN.replace(",2,", ",n/a,"): "shapes.csv:3: scale is `n/a`, but in the first row it is a number",
            CLEAN.replace("1000", "NaN"): "shapes.csv:3: n is `2000`, but in the first row it is a word",
            CLEAN.replace("30", "30,7"): "shapes.csv:2: column 5 holds `7`",
            CLEAN.replace("30", "-1"): "shapes.csv:2: a weight is a number",
            CLEAN.replace("30", "30%"): "shapes.csv:2: a weight is a number",
            CLEAN.replace("scale", "n"): "shapes.csv:1: two columns are named n",
            CLEAN.partition("\n")[2]: "shapes.csv:1: `1000` cannot be a name",
            "n,weight\n": "shapes.csv has no shapes",
            "n,weight\n5,0\n": "every shape has a weight of zero",
            "n\n" + "".join(f"{n}\n" for n in range(1, 1002)): "the limit of 1000",
        }.items():
            self.write("shapes.csv", text)
            self.refused("check", "k.yaml", says=says)
        self.write("shapes.csv", CLEAN.encode("utf-16"))
        self.refused("check", "k.yaml", says="UTF-16")
        for problem, says in {
            "[{n: 1, m: 2}, {n: 3}]": "this shape has no m",
            "[{n: 1}, {n: 3, nn: 2}]": "no problem entry nn",
            "[{n: [1, 2]}]": "k.yaml:3:",
            "[1000]": "a shape",
            "[]": "no shapes",
            "1000": "the name of a .csv file",
        }.items():
            self.refused("check", self.shaped(problem, "{V: [0]}"), says=says)

    def test_new_weights_need_no_new_measurement(self):
        self.write("shapes.csv", CLEAN)
        self.shapes("shapes.csv")
        self.write("shapes.csv", CLEAN.replace("30", "31"))
        self.refused("export", "k.yaml", says="shapes.csv has changed", status=1)
        self.assertEqual([run["measured"] for run in self.runs()], [0, 0])


class OneSearch(ShapesCase):
    SIZES = "{n: [1000, 1100, 1200, 1300, 1400, 1500, 1600, 1700]}"

    def test_like_shapes_try_few_variants_and_find_their_own_winners(self):
        self.use_empty_cache()
        bowl = "10 + (A - 2 - n // 1400)**2 + 3 * (B - 5)**2 + SALT"
        self.shaped(self.SIZES, "{A: range(8), B: range(8), SALT: [0, 1]}", time=bowl)
        runs = self.runs()
        winners = [tuple(run["best"]["parameters"].values()) for run in runs]
        self.assertEqual(winners, [(2, 5, 0)] * 4 + [(3, 5, 0)] * 4)
        self.assertEqual([run["strategy"] for run in runs], ["exhaustive"] + ["shapes"] * 7)
        self.assertLess(sum(len(run["variants"]) for run in runs), 8 * 128 / 2)
        self.assertEqual(sum(run["compiled"] for run in runs), 2)
        exhaustive = self.runs("--strategy", "exhaustive")
        self.assertEqual({len(run["variants"]) for run in exhaustive}, {128})

    def test_a_shape_that_is_like_no_other_is_searched_whole(self):
        self.shaped(
            self.SIZES, "{V: range(41)}", time="10 + (V if n < 1700 else (V * V * 17 + V * 5 + 3) % 41 + V / 99)"
        )
        last = self.runs()[-1]
        self.assertEqual((last["strategy"], len(last["variants"])), ("exhaustive", 41))

    def test_every_shape_has_a_time_for_every_winner(self):
        self.shaped(self.SIZES, "{V: range(40)}", time="10 + abs(V - (n - 1000) / 20)")
        runs = self.runs()
        winners = {run["best"]["parameters"]["V"] for run in runs}
        self.assertEqual(winners, set(range(0, 40, 5)))
        for run in runs:
            self.assertLessEqual(winners, {variant["parameters"]["V"] for variant in run["variants"]})

    def test_a_variant_that_fails_at_one_shape_wins_at_none(self):
        self.shaped(self.SIZES, "{V: range(20)}", f"{self.GIVES_NAN} * (V == 19 and n == 1700)", "40 - V")
        self.assertEqual({run["best"]["parameters"]["V"] for run in self.runs()}, {18})

    def test_a_winner_meets_every_kind_of_data_at_each_shape(self):
        self.shaped(self.SIZES, "{V: range(40)}", f"{self.DROPS_SIGNS} * (V == 39 and n == 1700)", "60 - V")
        self.assertEqual({run["best"]["parameters"]["V"] for run in self.runs()}, {38})

    def test_disturbed_results_are_measured_again_on_their_own_shape(self):
        self.shaped(self.SIZES, "{V: range(20)}", time="10 + V")
        for start in (200, 500):
            spell = {"STANDIN_BUSY_FROM": str(start), "STANDIN_BUSY_UNTIL": "900", "STANDIN_SLICED": "1"}
            runs = self.runs("--fresh", env=spell)
            self.assertEqual({variant["outcome"] for run in runs for variant in run["variants"]}, {"ok"})

    def test_runs_keep_the_list_s_order_though_like_shapes_are_searched_together(self):
        time = "10 + abs(V - 8 * m - n // 1000)"
        self.shaped("{n: [1000, 2000, 3000], m: [1, 2]}", "{V: range(30)}", time=time, more="constraints: [V >= m]")
        found = [(*run["problem"].values(), run["best"]["parameters"]["V"]) for run in self.runs()]
        self.assertEqual(found, [(n, m, 8 * m + n // 1000) for n in (1000, 2000, 3000) for m in (1, 2)])

    def test_the_model_starts_from_other_shapes_and_stops_when_it_gains_nothing(self):
        bowl = "5 + (A - 11)**2 + (B - 5)**2 + (C - 8 - n // 1200)**2"
        self.shaped("{n: [1000, 1100, 1200, 1300]}", "{A: range(16), B: range(16), C: range(16)}", time=bowl)
        runs = self.runs("--max-evals", 200)
        self.assertEqual([run["best"]["parameters"]["C"] for run in runs], [8, 8, 9, 9])
        self.assertEqual([len(run["variants"]) < 130 for run in runs], [False, True, True, True])

    def test_a_total_budget_is_shared_and_every_shape_gets_a_winner(self):
        self.shaped(self.SIZES, "{A: range(64), B: range(64), C: range(64)}", time="500 - A - B - C")
        started = time.monotonic()
        runs = self.runs("--total-budget", "2s", "--strategy", "random")
        self.assertTrue(all(run["best"] for run in runs))
        self.assertLess(time.monotonic() - started, 60, "each shape took the default budget")

    def test_gpus_of_one_model_share_it(self):
        self.shaped(self.SIZES, "{V: range(60)}", time="10 + abs(V - 7 - n // 1400)")
        runs = self.runs("--device", "0,1", env={"STANDIN_DEVICES": "2"})
        self.assertEqual([run["best"]["parameters"]["V"] for run in runs], [7] * 4 + [8] * 4)
