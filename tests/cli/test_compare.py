"""Stores from several machines: import, compare and report."""

import html
import json
import re
import sqlite3
from contextlib import closing

from support import StandInCase, needs


class TwoMachines(StandInCase):
    """The second GPU has twice the bandwidth. The baseline ignores that, and the winners differ."""

    def setUp(self):
        super().setUp()
        time = "[900, 400, 440][A] if device.arch == 90 else [900, 250, 200][A]"
        self.file = self.scripted("{A: [0, 1, 2]}", time=time, more="work: {bytes: 400000}")
        self.gputune(self.file, env={"STANDIN_NAME": "Old", "STANDIN_BYTES_PER_US": "500"})
        self.new = {"STANDIN_NAME": "New", "STANDIN_ARCH": "100", "STANDIN_BYTES_PER_US": "1000"}
        self.gputune(self.file, "--db", "new.db", env=self.new)

    def dump(self, name="gputune.db"):
        with closing(sqlite3.connect(self.folder / name)) as store:
            return list(store.iterdump())


class Import(TwoMachines):
    def test_twice_changes_nothing(self):
        original = (self.folder / "new.db").read_bytes()
        self.assert_has(self.gputune("import", "new.db").stdout, "1 run and 3 results")
        merged = self.dump()
        self.assertEqual(self.gputune("import", "new.db", "gputune.db").stdout.count("nothing new"), 2)
        self.assertEqual((self.dump(), (self.folder / "new.db").read_bytes()), (merged, original))

    def test_imported_runs_are_whole_and_marked(self):
        self.gputune("import", "new.db")
        self.assertEqual(
            self.gputune("export", "k", "--gpu", "New").stdout, self.gputune("export", "k", "--db", "new.db").stdout
        )
        self.assertEqual([run["imported_from"] for run in self.json("show")["runs"]], ["new.db", None])
        self.assertEqual(self.tune(self.file, env=self.new)["measured"], 0)

    def test_an_older_run_does_not_displace_a_later_one(self):
        with closing(sqlite3.connect(self.folder / "new.db")) as store, store:
            store.execute("UPDATE runs SET details = json_set(details, '$.started', '2001-01-01T00:00:00Z')")
        self.gputune(self.file, "--seed", 5, env=self.new)
        self.gputune("import", "new.db")
        self.assertEqual(self.json("show", "k", "--gpu", "New")["runs"][0]["seed"], 5)

    def test_an_edit_is_seen_through_an_import(self):
        (self.folder / "far").mkdir()
        self.gputune("import", "new.db", "--db", "far/merged.db")
        self.write("k.cu", self.read("k.cu") + "// edited\n")
        self.refused("export", "k", "--db", "far/merged.db", says="k.cu has changed", status=1)

    def test_a_whole_name_chooses_only_that_gpu(self):
        self.gputune(self.file, env={"STANDIN_NAME": "Old PCIe"})
        for typed, names in (("old", ["Old"]), ("ol", ["Old", "Old PCIe"])):
            self.assertEqual([run["device"]["name"] for run in self.json("show", "--gpu", typed)["runs"]], names)

    def test_another_tuners_run_does_not_hide_a_checked_one(self):
        self.gputune("export", "k", "--format", "t4", "-o", "k.json")
        self.gputune("import", "k.json")
        self.assertEqual([run["foreign"] for run in self.json("show")["runs"]], [False])

    def test_a_bad_store_changes_nothing(self):
        before = self.dump()
        for change, says in (
            ("UPDATE trials SET launch = '{'", "new.db is damaged"),
            ("PRAGMA user_version = 99", "newer"),
        ):
            with closing(sqlite3.connect(self.folder / "new.db")) as store, store:
                store.execute(change)
            self.refused("import", "new.db", says=says)
        self.refused("import", "absent.db", says="cannot read absent.db")
        self.assertEqual(self.dump(), before)


class Compare(TwoMachines):
    def test_it_needs_two_gpus(self):
        self.refused("compare", self.file, status=1, says=["the store has Old n=1000", "gputune import"])

    def test_losses_ratios_and_verdicts(self):
        self.gputune("import", "new.db")
        old, new = self.json("compare", self.file)["comparisons"][0]["gpus"]
        self.assertEqual([gpu["best"]["parameters"]["A"] for gpu in (old, new)], [1, 2])
        self.assertEqual([round(gpu["other_winners"][0]["loss"], 2) for gpu in (old, new)], [0.1, 0.25])
        ratios = {name: round(ratio, 1) for name, ratio in new["ratios"].items()}
        self.assertEqual(ratios, {"winner": 2, "baseline": 1, "bandwidth": 2, "arithmetic": 1, "sms": 1, "clock": 1})
        self.assert_has(new["verdicts"]["winner"], "follows bandwidth", "Memory limits it")
        self.assert_has(
            new["verdicts"]["baseline"], "follows arithmetic", "and not bandwidth", "only 22% of the bandwidth"
        )
        self.assert_has(self.gputune("compare", "k").stdout, "New (imported)", "on Old it loses")


@needs("chromium")
class Report(TwoMachines):
    def browse(self, script, *flags):
        """Runs a function's body in the finished page, and gives what it returns."""
        probe = f"""<script>
            const all = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
            const type = (text) => {{ filter.value = text; filter.dispatchEvent(new Event("input")); }};
            document.body.textContent = JSON.stringify((() => {{ {script} }})());
        </script></body>"""
        page = self.write("probed.html", self.read("report.html").replace("</body>", probe))
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={self.folder}/profile"]
        done = self.execute(*browser, "--disable-background-networking", *flags, "--dump-dom", page.as_uri())
        return json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", done.stdout)[1]))

    def test_every_section_in_light_and_dark(self):
        self.gputune("jit", self.file, "--samples", 1, "--db", "new.db", env=self.new)
        self.gputune("import", "new.db")
        self.gputune("report")
        self.assertNotRegex(self.read("report.html"), r"\b(src|href)=|url\(|@import")
        script = """return [all("h1, h2"), all("#jit td:first-child"), getComputedStyle(document.body).backgroundColor,
            [...document.querySelectorAll("path")].some((path) => /NaN|Inf/.test(path.getAttribute("d"))),
            document.querySelectorAll("#times .winner.dots, #times .baseline.dots").length]"""
        headings, routes, light, broken, marks = self.browse(script)
        self.assertEqual(headings, [
            "k on New, n=1000", "Roofline", "Every variant's time", "Best so far", "GPU against GPU",
            "Which parameters matter", "JIT from PTX", "Variants",
        ])  # fmt: skip
        self.assertEqual((routes[:2], broken, marks), (["cubin", "ptx_cold"], False, 2))
        self.assertNotEqual(self.browse(script, "--force-dark-mode")[2], light)

    def test_speed_against_shape_and_where_each_variant_wins(self):
        self.scripted("{V: [0, 1, 2]}", time="10 + abs(2 * V - n // 1000)", more="work: {bytes: 8 * n}")
        self.gputune("k.yaml", "--set", "n=100,200,2000,4000", "--db", "shapes.db")
        self.gputune("report", "--db", "shapes.db")
        headings, wins, lines, marks = self.browse("""return [all("#shapes h2, #shapes h3"),
            [all("#shapes td:first-child"), all("#shapes td:last-child")],
            [...document.querySelectorAll("#shapes .line")].map((path) => path.getAttribute("d").split("L").length),
            [...document.querySelectorAll("#shapes .strip")].map((strip) => strip.querySelectorAll(".winner").length)]""")
        self.assertEqual(headings, ["Speed against shape", "GB/s against n", "Where each variant wins"])
        self.assertEqual(wins, [["V=0", "V=1", "V=2"], ["n=100; n=200", "n=2000", "n=4000"]])
        self.assertEqual((lines, marks), ([4, 4, 4], [2, 1, 1]))

    def test_a_large_table_sorts_and_filters(self):
        rows = (f"{i % 100},{i // 100},{i + 1},{'wrong' if i % 1000 == 7 else 'ok'}\n" for i in range(20000))
        self.gputune("import", self.write("big.csv", "X,Y,time_us,status\n" + "".join(rows)))
        self.gputune("report", "big")
        counts, slowest = self.browse("""
            const counts = ["", "x=7", "x=7 wrong", "absent"].map((text) => (type(text), all("#count")[0]));
            type("ok x=9");
            document.querySelectorAll("#variants th")[1].click();
            return [counts, all("#variants tbody tr:first-child td").slice(2, 4)];""")
        self.assertEqual(counts, ["1 to 100 of 20000", "1 to 100 of 200", "1 to 20 of 20", "none match"])
        self.assertEqual(slowest, ["9", "199"])

    def test_names_and_logs_stay_text(self):
        markup = "</script><!--<img id=planted>{{data}}"
        self.write("k.cu", self.read("k.cu") + f'#if SALT\n#error "{markup}"\n#endif\n')
        self.gputune(
            self.scripted("{SALT: [0, 1]}", more=f"name: '{markup}'"), "--db", "odd.db", env={"STANDIN_NAME": markup}
        )
        self.gputune("report", "--db", "odd.db")
        title, reasons, images = self.browse('return [all("h1")[0], all("#variants td:last-child"), all("img").length]')
        self.assertEqual((title, images), (f"{markup} on {markup}, n=1000", 0))
        self.assertIn(markup, reasons[1])
