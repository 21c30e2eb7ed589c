"""Fallbacks, and headers with a limit on their entries."""

import itertools
import json
import re
import sqlite3

from support import needs_modules

from cli.test_embed import DRIVER
from cli.test_export import ExportCase
from cli.test_shapes import ShapesCase

REFERENCE = """
    verify:
      reference:
        kernel: scripted
        block: 256
        grid: cdiv(n, 256)
        arguments: [y, x, n, {name: good, type: int32, value: 0}, {name: time, type: float32, value: 1}]
    """
STEPS_BY_SIZE = """
    steps:
      - {name: small, kernel: scripted, block: 256, grid: "cdiv(n, 256)", when: n < 3000}
      - {name: large, kernel: scripted, block: 128, grid: "cdiv(n, 128)", when: n >= 3000, defines: {SALT: 1}}
    """


class DispatchCase(ExportCase, ShapesCase):
    def chosen(self, sizes, name="V", gpu="Other", arch=90):
        """The parameter's value in the entry that the lookup gives at each size; None for no entry."""
        body = "const struct k_config *c;\n" + "".join(
            f'c = k_config_for("{gpu}", {arch}, {size}); printf("%lld\\n", c ? c->param_{name} : -1);\n'
            for size in sizes
        )
        return [None if word == "-1" else int(word) for word in self.program(body)]


class Fallbacks(DispatchCase):
    def vectors(self, problem="{n: [4096, 8192]}", widths="[8, 4, 2, 1]"):
        self.shaped(problem, f"{{V: {widths}}}", time="800 / V", more="constraints: [n % V == 0]")
        self.runs()

    def test_it_serves_only_where_no_winner_is_valid_and_is_no_target(self):
        self.vectors("{n: 4096}")
        self.assertIn("1 winner and 1 fallback", self.gputune("export", "k", "-o", "k.h").stderr)
        self.assertEqual(self.chosen([4096, 8, 1001, 1002, 0]), [8, 8, 1, 1, None])
        counts = ["K_CONFIG_COUNT", "K_FALLBACK_COUNT", "K_PARAM_V", "k_configs()[1].is_fallback"]
        self.assertEqual(self.numbers(counts), [1, 1, 8, 1])
        self.assertEqual(set(re.findall(r"K_ENTRY_\w+ (\d+)", self.read("k.h"))), {"1"})

    def test_there_are_as_many_as_the_sizes_need(self):
        self.vectors("{n: 4200}", "[8, 3, 4, 7]")
        self.gputune("export", "k", "-o", "k.h")
        self.assertEqual(self.chosen([8, 4, 9, 49, 11]), [8, 4, 3, 7, None])

    def test_a_launch_limit_makes_holes_too(self):
        self.shaped("{n: 1000}", "{V: [8, 2, 1]}", time="80 / V")
        self.write("k.yaml", self.read("k.yaml").replace("block: 256", "shared: 4 * n * V, block: 256"))
        self.gputune("k.yaml", "--header", "k.h")
        self.assertEqual(self.chosen([1000, 40000, 10**6]), [8, 1, None])

    def test_so_does_a_limit_far_beyond_the_tuned_sizes(self):
        self.shaped("{m: 1, n: 4096}", "{V: [0, 1]}", time="10 + 20 * V")
        grid = '["cdiv(n, 256) * (m if V else 1)", "1 if V else m"]'
        self.write("k.yaml", self.read("k.yaml").replace('"cdiv(n, 256)"', grid))
        self.gputune("k.yaml", "--header", "k.h")
        self.assertEqual(self.chosen(["65535, 4096", "65536, 4096"]), [0, 1])

    def test_so_does_an_argument_that_overflows(self):
        self.shaped("{n: 4096}", "{V: [4, 1]}", time="40 / V")
        self.write("k.yaml", self.read("k.yaml").replace('value: "0"', 'value: "n * V // 2**20 * 2**20"'))
        self.gputune("k.yaml", "--header", "k.h")
        self.assertEqual(self.chosen([4096, 2**29]), [4, 1])

    def test_so_does_a_rule_of_a_tensor_map(self):
        self.shaped("{n: 4096}", "{V: [1, 0]}", time="20 - 10 * V")
        self.write("k.cu", self.read("k.cu").replace("float microseconds", "float microseconds, Map map", 1))
        self.write("k.cu", "struct alignas(64) Map { char bytes[128]; };\n" + self.read("k.cu"))
        tensor_map = '{of: x, dims: ["n if V else n // 4 * 4", 1], box: [16, 1]}'
        self.write("k.yaml", self.read("k.yaml") + f"  - {{name: map, tensor_map: {tensor_map}}}\n")
        self.gputune("k.yaml", "--header", "k.h")
        self.assertEqual(self.chosen([1000, 1001]), [1, 0])

    def test_it_is_checked_as_a_leader_is_however_slow(self):
        flaw = f"{self.DROPS_SIGNS} * (V == 1 and W == 39)"
        for scale in (1, 250):
            time = f"(90 - W) * 4 / V * {scale}"
            self.shaped("{n: 4096}", "{V: [4, 1], W: range(40)}", flaw, time, "constraints: [n % V == 0]")
            self.gputune("k.yaml", "--strategy", "exhaustive", "--header", "k.h")
            self.assertEqual(self.chosen([4096, 1001], "W"), [39, 38])

    def test_it_is_embedded_and_survives_an_import(self):
        self.vectors()
        self.gputune("import", "gputune.db", "--db", "other.db")
        self.gputune("export", "k", "--embed", "-o", "k.h", "--db", "other.db")
        body = """
            float y[3] = {0}, x[3] = {1, 2, 3};
            struct k_module module;
            printf("%d ", (int)k_load(&module, k_config_for("Other", 90, 3)));
            printf("%d ", (int)k_launch(&module, 0, 3, (CUdeviceptr)y, (CUdeviceptr)x, 0));
            printf("%g", y[2]);
            k_unload(&module);"""
        self.assertEqual(self.program(body, *DRIVER), ["0", "0", "7"])

    def test_a_run_that_kept_no_code_for_it_says_so(self):
        self.vectors()
        with sqlite3.connect(self.folder / "gputune.db") as db:
            db.execute("DELETE FROM companion_images")
        db.close()
        self.gputune("export", "k", "-o", "k.h")
        self.assertEqual(self.chosen([1001]), [1])
        self.assertIn("V=1 is valid at sizes that get no entry", self.gputune("export", "k", "--embed").stderr)

    @needs_modules("numpy")
    def test_the_library_has_it(self):
        self.python(
            """
            from standin import *
            kernel = scripted([(GOOD, 10), (GOOD, 90)], constraints=["V == 1 or n % 4 == 0"], autotune=False)
            kernel.tune(*data(1000))
            check.assertEqual(launched(lambda: kernel(*data(2000))), [(GOOD, 10)])
            check.assertEqual(launched(lambda: kernel(*data(1001))), [(GOOD, 90)])
            """,
            env={"STANDIN_LOG": "launches.log"},
        )


class MaxEntries(DispatchCase):
    # By variant and shape. The last variant wins nowhere, and is the best alone.
    TIMES = ((10, 11, 30, 40), (40, 10, 10.5, 30), (40, 30, 10, 10), (13, 13, 13, 13))
    SIZES = (1000, 4000, 16000, 64000)

    def tuned(self, weights=(1, 1, 1, 1), times=TIMES, **options):
        problem = json.dumps([{"n": n, "weight": weight} for n, weight in zip(self.SIZES, weights)])
        shape = "(n > 1000) + (n > 4000) + (n > 16000)"
        flat = [time for row in times for time in row]
        self.shaped(problem, f"{{V: range({len(times)})}}", time=f"{flat}[4 * V + {shape}] - 2", **options)
        self.runs()

    def dispatch(self, count):
        return self.json("export", "k", "--max-entries", count)["dispatch"][0]

    def test_the_choice_is_the_best_of_all_combinations(self):
        for weights in ((1, 1, 1, 1), (100, 1, 1, 1), (0, 1, 5, 20)):
            self.tuned(weights)

            def loss(chosen, weights=weights):
                losses = [min(self.TIMES[v][shape] for v in chosen) / 10 - 1 for shape in range(4)]
                return sum(weight * one for weight, one in zip(weights, losses)) / sum(weights)

            for count in (1, 2, 3):
                found = self.dispatch(count)
                least = min(map(loss, itertools.combinations(range(4), count)))
                self.assertAlmostEqual(loss([entry["parameters"]["V"] for entry in found["entries"]]), least)
                self.assertAlmostEqual(found["weighted_loss"], least, delta=0.003)  # the stand-in varies by 0.2%

    def test_the_lookup_follows_the_measurements_and_the_losses_are_printed(self):
        self.tuned()
        printed = self.gputune("export", "k", "--max-entries", 2, "-o", "k.h").stdout
        self.assertRegex(printed, r"n=4000 +1 +0 +11.0. us +(9\.[89]|10\.[012])%")
        self.assertRegex(printed, r"(?m)^ *1 +(29|30)..% +(29|30)..%\n *2 +2.[456]% +\S+\n *3 +0.0% +0.0%$")
        self.assertEqual(self.chosen([1, 1000, 4000, 7999, 8001, 16000, 10**6]), [0, 0, 0, 0, 2, 2, 2])
        self.assertRegex(self.read("k.h"), r"if \(n_ < 800[01]\) \{\n        K_TRY_\(0\); /\* V=0 \*/")
        done = self.gputune("export", "k", "--max-entries", 2)
        self.assertEqual((done.stdout, done.stderr), (self.read("k.h"), printed))

    def test_a_variant_that_wins_nowhere_is_a_target_and_can_be_embedded(self):
        self.tuned()
        self.gputune("export", "k", "--max-entries", 1, "--embed", "-o", "k.h")
        body = 'struct k_module m; printf("%d %d %d", K_CONFIG_COUNT, K_PARAM_V, (int)k_load(&m, k_configs())); k_unload(&m);'
        self.assertEqual(self.program(body, *DRIVER), ["1", "3", "0"])
        self.assertEqual(len(self.dispatch(50)["entries"]), 3)

    def test_the_fallback_is_not_counted(self):
        self.tuned(times=((10, 10, 10, 10), (90, 90, 90, 90)), more="constraints: [V == 1 or n % 8 == 0]")
        self.gputune("export", "k", "--max-entries", 1, "-o", "k.h")
        self.assertEqual(self.chosen([1000, 1001]), [0, 1])
        self.assertEqual(self.numbers(["K_CONFIG_COUNT", "K_PARAM_V"]), [1, 0])

    def test_no_weight_lets_a_variant_serve_where_it_failed(self):
        self.tuned((1000, 1000, 1000, 0), ((10,) * 4, (20,) * 4), behaviour=f"{self.REFUSED} * (V == 0 and n > 16000)")
        for count, expected in ((1, [1, 1, 1, 1]), (2, [0, 0, 0, 1])):
            self.gputune("export", "k", "--max-entries", count, "-o", "k.h")
            self.assertEqual(self.chosen(self.SIZES), expected)

    def test_too_few_entries_to_avoid_a_failure_are_refused(self):
        self.tuned(times=((10,) * 4, (20,) * 4), behaviour=f"{self.REFUSED} * (V == (n > 1000))", more=REFERENCE)
        self.refused("export", "k", "--max-entries", 1, says=["where it failed", "allow more entries"], status=1)
        self.gputune("export", "k", "--max-entries", 2, "-o", "k.h")
        self.assertEqual(self.chosen(self.SIZES), [1, 0, 0, 0])

    def test_embedded_code_must_have_the_steps_of_each_shape_that_it_serves(self):
        self.shaped("{n: [1000, 4000]}", "{V: [0]}", more=STEPS_BY_SIZE)
        self.write("k.yaml", re.sub(r"(?m)^(kernel|launch): .*\n", "", self.read("k.yaml")))
        self.runs()
        self.gputune("export", "k", "--max-entries", 1)
        self.refused("export", "k", "--max-entries", 1, "--embed", says=["n=4000", "lacks the step large"], status=1)

    def test_weights_outlast_a_new_value_for_another_entry(self):
        self.shaped("[{n: 1000, m: 1, weight: 9}, {n: 1000, m: 2}, {n: 2000, m: 1}]", "{V: [0]}")
        self.runs("--set", "m=7")
        (gpu,) = self.json("export", "k", "--set", "m=7", "--max-entries", 1)["dispatch"]
        self.assertEqual([shape["weight"] for shape in gpu["shapes"]], [10, 1])

    def test_two_sizes_a_word_and_two_gpus(self):
        time = "10 + 5 * ((V + (n > 1000) + (m > 1) + (kind == 'b') + (device.arch < 90)) % 2)"
        self.shaped("{n: [1000, 2000], m: [1, 4], kind: [a, b]}", "{V: [0, 1]}", time=time)
        self.runs(env={"STANDIN_NAME": "Large"})
        self.runs(env={"STANDIN_NAME": "Small", "STANDIN_ARCH": "80"})
        self.gputune("export", "k", "--max-entries", 4, "-o", "k.h")
        sizes = ['900, 1, "a"', '900, 3, "a"', '3000, 1, "a"', '3000, 9, "a"', '900, 1, "b"', '900, 1, "c"']
        self.assertEqual(self.chosen(sizes, gpu="Large"), [0, 1, 1, 0, 1, None])
        self.assertEqual(self.chosen(sizes, gpu="Small", arch=80), [1, 0, 0, 1, 0, None])
        self.program("", compiler=("c++", "-x", "c++", "-std=c++11"))

    def test_mistakes(self):
        self.tuned()
        self.refused("export", "k", "--max-entries", 0, says="--max-entries")
        self.refused("export", "k", "--max-entries", 1, "--format", "flags", says="is for the header")
