"""Recordings, T1 spaces, and the model-guided search."""

import csv
import gzip
import itertools
import json
import unittest

from support import SHARED, Case, StandInCase

CLEAN = "block,method,time_ms,status\n32,plain,2.5,ok\n64,plain,1.25,ok\n64,fancy,,compile_failed\n"
ROWS = [({"block": 32, "method": "plain"}, "ok", 2500), ({"block": 64, "method": "plain"}, "ok", 1250)]
ROWS += [({"block": 64, "method": "fancy"}, "compile_failed", None)]

needs_public_data = unittest.skipUnless(SHARED.exists(), "no public data")


class Recordings(Case):
    def rows(self, path, *options):
        return [(v["parameters"], v["outcome"], v["time_us"]) for v in self.json("replay", path, *options)["variants"]]

    def test_csv_as_people_save_it(self):
        for text in (
            CLEAN,
            "\ufeff" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
            "GPU,PROBLEM.N," + CLEAN.replace("\n", "\nA100,8,", 3),
            "My results\n\n" + CLEAN.replace(",", "\t") + "\t\t\t\n\n",
            CLEAN.replace(",", ", ").replace("ok", '"OK"').replace("time_ms", "Time_MS").replace("32", "32.0"),
            "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
            "time_us,outcome,method,block\n2500,ok,plain,32\n1250,ok,plain,64\nnan,compile,fancy,64",
        ):
            self.assertEqual(self.rows(self.write("r.csv", text.encode())), ROWS, text)
        self.assertEqual(self.rows(self.write("r.csv.gz", gzip.compress(CLEAN.encode()))), ROWS)

    def test_bad_csv_names_its_line(self):
        for text, says in {
            CLEAN.replace("time_ms", "time"): "r.csv:1: no column is named time_ms",
            CLEAN.replace("1.25", "fast"): "r.csv:3: the time `fast`",
            CLEAN.replace("1.25", "1,25"): "r.csv:3: ",
            CLEAN.replace("1.25", "-1"): "r.csv:3: a variant that is ok needs a time above zero",
            CLEAN.replace("fancy", ""): "r.csv:4: method has no value",
            CLEAN.replace("compile_failed", "broken"): "r.csv:4: the status `broken`",
            CLEAN.replace("method", "block"): "r.csv:1: two parameters are named block",
            "block,time_ms\n": "holds no results",
        }.items():
            self.refused("replay", self.write("r.csv", text), says=says)
        self.refused("replay", self.write("r.csv", CLEAN.encode("utf-16")), says="UTF-8")
        self.refused("replay", self.write("r.gz", gzip.compress(CLEAN.encode())[:-12]), says="truncated")
        self.assertIn("left out 1 row", self.gputune("replay", self.write("r.csv", CLEAN + "32,plain,9,ok")).stderr)

    def test_a_cache_cut_anywhere_gives_its_whole_entries(self):
        lines = [
            f'"{i}": ' + json.dumps({**p, "time": t / 1e3 if t else "CompilationFailedConfig"})
            for i, (p, _, t) in enumerate(ROWS)
        ]
        head = '{"device_name": "", "problem_size": 7, "tune_params_keys": ["block", "method"], "cache": {\n'
        text = head + ",\n".join(lines) + "}\n}"
        self.assertEqual(self.rows(self.write("cache.json", text)), ROWS)
        odd = text.replace('"time"', '"NaN": NaN, "rate": -Infinity, "time"')
        self.assertEqual(self.rows(self.write("cache.json", odd)), ROWS)
        for length in range(len(head + lines[0]), len(text), 3):
            self.assertEqual(
                self.rows(self.write("cache.json", text[:length])), ROWS[: min(3, text[:length].count("}"))]
            )
        self.assertIn("stops short", self.gputune("replay", "cache.json").stderr)
        self.refused("replay", self.write("cache.json", text.replace('"1":', "oops")), says="cache.json:3: broken JSON")

    def test_t4_takes_its_unit_and_its_verdicts(self):
        results = [
            {"configuration": p, "invalidity": "correct" if t else "compile", "correctness": 1}
            | {"measurements": [{"name": "power", "value": 1}, {"name": "time", "value": t or 5}]}
            for p, _, t in ROWS
        ]
        text = json.dumps({"results": results, "metadata": {"timeunit": "microseconds"}})
        self.assertEqual(self.rows(self.write("t4.json", text)), ROWS)
        stated = json.dumps({"results": results}).replace('"name": "time"', '"name": "time", "unit": "us"')
        self.assertEqual(self.rows(self.write("t4.json", stated)), ROWS)
        self.refused("replay", self.write("t4.json", text[:300]), says="JSON")

    @needs_public_data
    def test_one_run_reads_alike_in_all_three_formats(self):
        table = self.rows(SHARED / "recorded/convolution_A100.csv")
        for name in ("convolution_milo_A100.json.gz", "convolution_milo_A100_T4.json.gz"):
            rows = self.rows(SHARED / "results" / name)
            self.assertEqual([row[:2] for row in rows], [row[:2] for row in table])
            self.assertLess(max(abs(a[2] / b[2] - 1) for a, b in zip(rows, table) if b[2]), 1e-5)

    def landscape(self):
        """A bowl round (11, 5, 8), in which half the space fails."""
        lines = ["a,b,c,time_ms,status"]
        for a, b, c in itertools.product(range(16), repeat=3):
            time = 1 + (a - 11) ** 2 + (b - 5) ** 2 + (c - 8) ** 2
            lines.append(f"{a},{b},{c},{time},{'ok' if a > 7 else 'crashed'}")
        return self.write("bowl.csv", "\n".join(lines))

    def test_the_model_finds_the_bottom_and_keeps_out_of_failures(self):
        for jobs in (1, 8):
            found = self.json("replay", self.landscape(), "--max-evals", 120, "--jobs", jobs)
            self.assertEqual((found["strategy"], found["best"]["parameters"]), ("model", {"a": 11, "b": 5, "c": 8}))
            self.assertLess(sum(variant["outcome"] != "ok" for variant in found["variants"]), 30)

    def test_a_seed_repeats_exactly(self):
        first, again, other = (self.rows(self.landscape(), "--max-evals", 60, "--seed", seed) for seed in (3, 3, 4))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)


class T1(Case):
    def t1(self, parameters, *conditions, **more):
        space = {"TuningParameters": [{"Name": name, "Values": values} for name, values in parameters]}
        space["Conditions"] = [{"Expression": condition} for condition in conditions]
        return self.write("t1.json", json.dumps({"ConfigurationSpace": space, **more}))

    def test_arrays_repeated_names_and_benchmark_constants(self):
        parameters = [("x", "[1]"), ("x", "[2**i for i in range(12)]"), ("y", [1, 2]), ("w", ["a", "b"])]
        path = self.t1(parameters, "4 <= x * y <= MOST", "w == 'a'", BenchmarkConfig={"MOST": 2048})
        self.assertEqual([self.json("check", path, "--count")[key] for key in ("total", "valid")], [48, 20])
        self.refused("check", self.t1(parameters, "z > 1"), "--count", says="Conditions[0]")

    @needs_public_data
    def test_public_counts(self):
        for row in csv.DictReader((SHARED / "t1/counts.tsv").read_text().splitlines(), delimiter="\t"):
            if row["total"] == "-":
                self.refused("check", SHARED / "t1" / row["file"], "--count", says=".json:78:")
            else:
                found = self.json("check", SHARED / "t1" / row["file"], "--count")
                self.assertEqual((found["total"], found["valid"]), (int(row["total"]), int(row["valid"])))


class Auto(StandInCase):
    BOWL = "5 + (A - 11)**2 + (B - 5)**2 + (C - 8)**2 + (256 * A + 16 * B + C) / 1e4"

    def bowl(self, side=16):
        return self.scripted(f"{{A: range({side}), B: range({side}), C: range({side})}}", time=self.BOWL)

    def test_it_is_exhaustive_only_where_that_fits(self):
        self.assertEqual(self.tune(self.bowl(4))["strategy"], "exhaustive")
        run = self.tune(self.bowl(), "--budget", "3s", env={"STANDIN_SLEEP_US": "1000"})
        tried = {tuple(variant["parameters"].values()) for variant in run["variants"]}
        self.assertEqual((run["strategy"], len(tried)), ("model", len(run["variants"])))

    def test_a_rerun_goes_on_and_another_gpu_starts_from_the_leaders(self):
        first = self.tune(self.bowl(), "--max-evals", 120)
        self.assertEqual(first["best"]["time_us"] // 1, 7)
        self.assertEqual(self.tune("k.yaml", "--max-evals", 120)["measured"], 0)
        self.assertLessEqual(self.tune("k.yaml", "--max-evals", 130)["measured"], 10)
        for options, env in ((["--set", "n=500"], {}), ([], {"STANDIN_NAME": "Another"})):
            run = self.tune("k.yaml", "--max-evals", 2, *options, env=env)
            self.assertEqual(run["best"]["parameters"], first["best"]["parameters"])

    def test_a_space_too_large_to_list_is_searched(self):
        axes = ", ".join(f"{name}: range(64)" for name in "ABCDEFGH")
        space = self.scripted(
            f"{{{axes}}}", time="1 + A + B", more="constraints: [(A + B * C + D * E + F * G + H) % 3 == 0]"
        )
        run = self.tune(space, "--max-evals", 40)
        self.assertEqual((run["valid"], run["strategy"], len(run["variants"])), (None, "model", 40))
