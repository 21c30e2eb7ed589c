"""The search's forecasts of failure and of compile time, and the compilations that it saves."""

import itertools
import random
import sqlite3

from nvcc_code import kernels_in
from support import Case, StandInCase, needs


class Replays(Case):
    def recording(self, compile_ms, status=lambda a, b, c: "ok"):
        draw = random.Random(1).random
        lines = ["a,b,c,compile_ms,time_ms,status"]
        for a, b, c in itertools.product(range(10), range(30), range(30)):
            lines.append(f"{a},{b},{c},{compile_ms(a, b, c)},{2 + abs(b - 9) / 9 + draw()},{status(a, b, c)}")
        return self.write("r.csv", "\n".join(lines))

    def test_only_what_finishes_within_the_budget_is_listed(self):
        path = self.recording(lambda a, b, c: 1000)
        for strategy in ("auto", "random", "model"):
            found = self.json("replay", path, "--budget", "5500ms", "--jobs", 4, "--strategy", strategy)
            self.assertEqual([variant["finished_s"] for variant in found["variants"]], sorted([1, 2, 3, 4, 5] * 4))
            self.assertEqual(list(found["best"]["parameters"]), ["a", "b", "c"])
        self.assertEqual(len(self.json("replay", path, "--budget", "5s")["variants"]), 5)
        self.assertEqual(self.json("replay", path, "--budget", "900ms", status=1)["variants"], [])

    def test_slow_compilations_are_avoided(self):
        path = self.recording(lambda a, b, c: 100 * 1.6**a)
        tried = [
            len(self.json("replay", path, "--budget", "10s", "--jobs", 8, "--strategy", strategy)["variants"])
            for strategy in ("random", "model")
        ]
        self.assertGreater(tried[1], 3 * tried[0])

    def test_a_value_that_always_fails_is_soon_left_alone(self):
        for good in (0, 4, 9):
            path = self.recording(lambda a, b, c: 0, lambda a, b, c, good=good: "ok" if a == good else "wrong")
            variants = self.json("replay", path, "--max-evals", 300, "--jobs", 16)["variants"]
            self.assertLess(sum(variant["outcome"] != "ok" for variant in variants), 45)

    def test_mistakes(self):
        self.refused("replay", self.write("r.csv", "a,time_ms\n1,2\n"), "--budget", "5s", says="needs compile times")
        for cell in ("soon", "-1"):
            path = self.write("r.csv", f"a,compile_ms,time_ms\n1,{cell},2\n")
            self.refused("replay", path, says=f"r.csv:2: the compile time `{cell}`")


class SavedCompiling(StandInCase):
    KERNEL = 'extern "C" __global__ void scripted(float *y, float *x, int n, int behaviour, float microseconds)'

    def test_too_much_shared_memory_is_found_with_the_loops_rolled(self):
        """Only a compilation with the loop rolled gets past the pragma to the shared memory."""
        self.write(
            "k.cu",
            f"""
            #if KIB <= 48
            constexpr int TIMES = 4;
            #endif
            {self.KERNEL}
            {{
                __shared__ float tile[KIB * 256];
            #pragma unroll sizeof(char[TIMES])
                for (int i = 0; i < n; i++)
                    tile[i] = tile[n - i] + x[i] + SALT;
                *y = tile[behaviour];
            }}""",
        )
        self.scripted("{KIB: [1, 48, 49, 64, 128], SALT: range(8)}", time="100 - KIB")
        variants = self.tune("k.yaml", "--strategy", "model", "--jobs", 1)["variants"]
        passed = [variant["parameters"]["KIB"] for variant in variants if variant["outcome"] == "ok"]
        self.assertEqual(sorted(passed), [1] * 8 + [48] * 8)
        self.assertGreater(sum("shared" in (variant["reason"] or "") for variant in variants), 12)

    def test_a_compilation_that_outlasts_the_budget_is_stopped(self):
        """Its last variant would take minutes to compile."""
        self.write(
            "k.cu",
            f"""
            template <int N> __device__ __forceinline__ float mix(float a, float b)
            {{
                return mix<N - 1>(mix<N - 1>(a, b), a);
            }}
            template <> __device__ __forceinline__ float mix<0>(float a, float b) {{ return a / b + 1; }}
            {self.KERNEL} {{ *y = mix<DEPTH>(x[0], x[1]); }}""",
        )
        self.scripted("{DEPTH: [1, 2, 17]}", time="DEPTH")
        run = self.tune("k.yaml", "--budget", "3s", "--strategy", "model", "--jobs", 3)
        self.assertNotIn(17, [variant["parameters"]["DEPTH"] for variant in run["variants"]])
        self.assertEqual(run["best"]["parameters"], {"DEPTH": 1})


class SharedPtx(StandInCase):
    SOURCE = """
        extern "C" __global__ void scripted(float *y, float *x, int n, int behaviour, float microseconds)
        {
            float sums[40] = {};
            for (int i = 0; i < n; i++)
        #pragma unroll
                for (int k = 0; k < 40; k++)
                    sums[k] += x[i + k] * __sinf(sums[(k + behaviour % 1 + 1) % 40]);
        #pragma unroll
            for (int k = 0; k < 40; k++)
                y[k] = sums[k] / microseconds;
        }"""

    def winner_code(self, options, *arguments):
        self.write("k.cu", self.SOURCE)
        self.scripted("{R: [32, 40, 200]}", time="R", more=options)
        run = self.tune("k.yaml", "--db", "code.db", *arguments)
        with sqlite3.connect(self.folder / "code.db") as db:
            (code,) = db.execute("SELECT bytes FROM winner_images JOIN blobs ON code = key").fetchone()
        db.close()
        (self.folder / "code.db").unlink()
        return run, kernels_in(code)[".text.scripted"]

    def check_compiler(self, compiler):
        """A bare -maxrregcount changes the PTX, so its variants must not share any."""
        for place, (flag, shared_count) in enumerate({"-Xptxas=-maxrregcount": 1, "-maxrregcount": 0}.items()):
            options = f'compiler: {compiler}\noptions: [--use_fast_math, "{flag}=${{R}}"]'
            self.environment["XDG_CACHE_HOME"] = str(self.folder / f"cache{place}")
            run, varied = self.winner_code(options)
            registers = sorted(variant["registers"] for variant in run["variants"])
            self.assertEqual((run["compiled"], registers[:2], registers[2] > 40), (3, [32, 40], True))
            entries = [path.read_bytes() for path in self.folder.glob(f"cache{place}/**/*.image")]
            with_no_code = [entry for entry in entries if b".entry scripted" in entry and b"\x7fELF" not in entry]
            self.assertEqual(len(with_no_code), shared_count)
            self.environment["XDG_CACHE_HOME"] = str(self.folder / f"other_cache{place}")
            self.assertEqual(varied, self.winner_code(options.replace("${R}", "32"))[1])

    def test_nvrtc_makes_the_same_code_from_one_ptx(self):
        self.check_compiler("nvrtc")

    @needs("nvcc")
    def test_so_does_nvcc(self):
        self.check_compiler("nvcc")

    def test_a_source_that_does_not_compile_fails_each_variant(self):
        self.scripted("{SALT: [0, -1], R: [32, 40]}", more='options: ["-Xptxas=-maxrregcount=${R}"]')
        failed = [variant["reason"] for variant in self.tune("k.yaml")["variants"] if variant["outcome"] != "ok"]
        self.assertEqual(["does not compile" in reason for reason in failed], [True, True])
