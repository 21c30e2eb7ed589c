"""The Python package, against the stand-in driver."""

import signal
import subprocess
import sys
import textwrap
import time

from support import StandInCase, needs_modules

PRELUDE = "from standin import *\n"


@needs_modules("numpy")
class PythonCase(StandInCase):
    def script(self, text, **options):
        return self.python(
            PRELUDE + textwrap.dedent(text), env={"STANDIN_LOG": "launches.log", **options.pop("env", {})}, **options
        )


class Tuning(PythonCase):
    def test_the_first_call_tunes_and_later_calls_only_launch(self):
        done = self.script("""
            kernel = scripted([(GOOD, 30), (GOOD, 10), (HALF_WRITTEN, 1)], progress=True)
            y, x, n = data()
            kernel(y, x, n)
            numpy.testing.assert_allclose(y.values, 2 * x.values + 1, atol=1e-6)
            assert outcomes(kernel.result) == ["ok", "ok", "wrong"]
            assert (kernel.result.best.parameters, kernel.result.baseline.parameters) == ({"V": 1}, {"V": 0})
            assert 2 < kernel.result.speedup < 3
            assert launched(lambda: kernel(n=n, x=x, y=y)) == [(GOOD, 10)]
            """)
        self.assertRegex(done.stderr, r"\ngputune: tuning scripted: V=1 takes 12\.\d\d us, 2\.\d\dx")
        self.assertIn("script.py:5: TuningWarning: every variant with V=2 is wrong", done.stderr)

    def test_another_process_launches_the_stored_winner_and_the_commands_see_it(self):
        self.script("scripted([(GOOD, 30), (GOOD, 10)]).tune(*data())")
        script = "assert launched(lambda: scripted([(GOOD, 30), (GOOD, 10)])(*data())) == [(GOOD, 10)]"
        self.script(script, env={"GPUTUNE_NVRTC": "/nowhere"})
        (run,) = self.json("show", "scripted")["runs"]
        self.assertEqual((run["problem"], run["best"]["parameters"]), ({"n": 1000}, {"V": 1}))
        self.assertIn("#define SCRIPTED_PARAM_V 1", self.gputune("export", "scripted", "--embed").stdout)
        self.gputune("report", "-o", "page.html")

    def test_text_from_a_windows_file_is_the_same_source(self):
        self.script("""
            scripted([(GOOD, 1)])(*data())
            saved = "\\ufeff" + SOURCE.replace("\\n", "\\r\\n")
            assert launched(lambda: scripted([(GOOD, 1)], source=saved)(*data())) == [(GOOD, 1)]
            """)

    def test_a_changed_source_is_tuned_again(self):
        self.write(
            "k.cu",
            'extern "C" __global__ void scripted(float *y, const float *x, int n, int behaviour, float microseconds) {}',
        )
        self.script("scripted([(GOOD, 1)], source='k.cu')(*data())")
        self.write("k.cu", self.read("k.cu") + "\n// edited\n")
        self.refused("export", "scripted", says="k.cu has changed", status=1)
        self.script("k = scripted([(GOOD, 1)], source=Path('k.cu')); k(*data()); assert k.result")

    def test_only_the_key_calls_for_tuning_unless_the_winner_is_not_valid(self):
        self.script("""
            kernel = scripted([(GOOD, 30), (GOOD, 10)], key=[], constraints=["V == 0 or n % 4 == 0"])
            kernel(*data(1000))
            assert launched(lambda: kernel(*data(2000))) == [(GOOD, 10)]
            assert len(launched(lambda: kernel(*data(1001)))) > 1
            assert launched(lambda: kernel(*data(1003))) == [(GOOD, 30)]
            by_size = scripted([(GOOD, 30), (GOOD, 10)], constraints=["V == 0 or n % 4 == 0"])
            assert launched(lambda: by_size(*data(1000))) == [(GOOD, 10)]
            assert len(launched(lambda: by_size(*data(2000)))) > 1
            assert launched(lambda: by_size(*data(0))) == []
            """)

    def test_in_production_the_nearest_valid_winner_runs(self):
        kernel = "kernel = scripted([(GOOD, 1), (GOOD, 2)], arguments={'microseconds': {'value': '10 + V if n < 2000 else 20 - 9 * V'}}, constraints=['n % 2 == 0'])\n"
        self.script(
            kernel + "refused(lambda: kernel(*data()), 'no winner', 'n=1000', kind=gputune.NoWinnerError)",
            env={"GPUTUNE_AUTOTUNE": "0"},
        )
        self.script(kernel + "kernel.tune(*data(100)); kernel.tune(*data(9000))")
        self.script(
            kernel
            + textwrap.dedent("""
            assert launched(lambda: kernel(*data(200))) == [(GOOD, 10)]
            assert launched(lambda: kernel(*data(1900))) == [(GOOD, 11)]
            refused(lambda: kernel(*data(7)), "breaks `n % 2 == 0`", kind=gputune.NoWinnerError)
            """),
            env={"GPUTUNE_AUTOTUNE": "off", "STANDIN_NAME": "Another GPU"},
        )

    def test_failing_variants_leave_the_callers_data_alone(self):
        self.script("""
            kernel = scripted([(b, 10) for b in (GOOD, NULL_STORE, SPOILS_INPUT, HANGS, OVERRUNS)], timeout=1)
            y, x, n = data()
            before = x.values.copy()
            assert outcomes(kernel.tune(y, x, n)) == ["ok", "crashed", "wrong", "timed_out", "wrong"]
            assert (x.values == before).all() and not y.values.any()
            """)

    def test_a_call_whose_sizes_do_not_fit_its_arrays_disqualifies_nothing(self):
        self.script("""
            kernel = scripted([(GOOD, 30), (GOOD, 10)])
            y, x, n = data()
            kernel(y, x, n)
            refused(lambda: kernel(y, x, n + 1), "no variant", kind=gputune.NoWinnerError)
            refused(lambda: kernel.tune(*data(n - 1)[:2], n), "no variant", kind=gputune.NoWinnerError)
            assert launched(lambda: kernel(y, x, n)) == [(GOOD, 10)]
            assert kernel.tune(y, x, n - 1).best
            """)
        self.assertIn("SCRIPTED_PARAM_V 1", self.gputune("export", "scripted", "--set", "n=1000").stdout)

    def test_no_winner_stands_in_where_it_has_failed(self):
        self.script("""
            kernel = scripted([(GOOD, 10)], key=[], arguments={"behaviour": {"value": "n % 2"}}, reference=lambda x: 2 * x + 1)
            kernel(*data(1000))
            refused(lambda: kernel.tune(*data(1001)), kind=gputune.NoWinnerError)
            kernel.autotune = False
            kernel(*data(1002))
            refused(lambda: kernel(*data(1001)), kind=gputune.NoWinnerError)
            """)

    def test_a_grid_that_is_empty_for_only_some_variants_is_launched(self):
        self.script("""
            kernel = scripted([(GOOD, 10), (GOOD, 20)], launch={"block": 1, "grid": "n // [1024, 256][V]"})
            y, x, n = data(512)
            kernel(y, x, n)
            assert y.values[-1] == 3
            """)

    def test_a_narrowed_space_launches_only_its_own_values(self):
        self.scripted("{V: [0, 1, 2]}", time="30 - 10 * V")
        self.tune("k.yaml")
        self.script("""
            assert launched(lambda: gputune.Kernel("k.yaml")(*data())) == [(GOOD, 10)]
            narrow = gputune.Kernel("k.yaml", parameters={"V": [0, 1]})
            narrow(*data())
            assert launched(lambda: narrow(*data())) == [(GOOD, 20)]
            assert launched(lambda: gputune.Kernel("k.yaml")(*data())) == [(GOOD, 10)]
            """)

    def test_a_variant_that_fails_at_another_size_is_no_longer_launched(self):
        self.script("""
            kernel = scripted([(GOOD, 30), (GOOD, 10)], arguments={"behaviour": {"value": "V if n % 2 else 0"}})
            kernel(*data(1000))
            assert kernel.result.best.parameters == {"V": 1}
            kernel(*data(1001))
            assert launched(lambda: kernel(*data(1000)))[-1] == (GOOD, 30)
            assert launched(lambda: kernel(*data(1000, offset=4)))[-1] == (GOOD, 30)
            """)

    def test_a_view_at_an_odd_offset_gets_a_variant_that_passed_there(self):
        self.script("""
            kernel = scripted([(GOOD, 30), (NEEDS_ALIGNMENT, 10)])
            kernel(*data())
            kernel.autotune = False
            refused(lambda: kernel(*data(offset=4)), "x@4", kind=gputune.NoWinnerError)
            kernel.autotune = True
            kernel(*data(offset=4))
            assert outcomes(kernel.result) == ["ok", "crashed"] and kernel.result.record["alignments"] == "x@4"
            assert launched(lambda: kernel(*data(offset=12))) == [(GOOD, 30)]
            assert launched(lambda: kernel(*data(offset=64))) == [(NEEDS_ALIGNMENT, 10)]
            kernel.autotune = False
            assert launched(lambda: kernel(*data(offset=8))) == [(GOOD, 30)]
            refused(lambda: kernel.tune(*data(offset=2)), "x is at an address")
            """)
        header = self.gputune("export", "scripted").stdout
        self.assert_has(header, "#define SCRIPTED_CONFIG_COUNT 1", "#define SCRIPTED_PARAM_V 1")

    def test_numpy_arrays_tune_and_do_not_launch(self):
        self.script("""
            kernel = scripted([(GOOD, 30), (GOOD, 10)], reference=lambda x: 2 * x + 1)
            y, x = numpy.zeros(1001, "float32")[1:], numpy.ones(1000, "float32").cumsum()
            x.flags.writeable = False
            assert kernel.tune(y, x, 1000).best.parameters == {"V": 1}
            refused(lambda: kernel(y, x, 1000), "y is on the host")
            assert launched(lambda: kernel(*data())) == [(GOOD, 10)]
            """)

    def test_threads_with_one_new_key_tune_once(self):
        self.script("""
            from concurrent.futures import ThreadPoolExecutor
            kernel = scripted([(GOOD, 30), (GOOD, 10)])
            calls = [data() for _ in range(4)]
            list(ThreadPoolExecutor(4).map(lambda call: [kernel(*call) for _ in range(50)], calls))
            assert all(y.values[-1] == 3 for y, _, _ in calls)
            import sqlite3
            assert sqlite3.connect("gputune.db").execute("SELECT count(*) FROM runs").fetchone() == (1,)
            """)

    def test_ctrl_c_stops_a_tuning_while_other_threads_run(self):
        script = self.write("script.py", PRELUDE + textwrap.dedent("""
            import signal, threading, time
            signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts without it
            def watch():
                while not Path("launches.log").exists() or "3 " not in Path("launches.log").read_text():
                    time.sleep(0.01)
                print("hanging", flush=True)
            threading.Thread(target=watch, daemon=True).start()
            with check.assertRaises(KeyboardInterrupt):
                scripted([(GOOD, 10), (HANGS, 10)], timeout=100).tune(*data())
            assert scripted([(GOOD, 10)]).tune(*data()).best
            """))  # fmt: skip
        environment = {**self.environment, **self.python_environment(), "STANDIN_LOG": "launches.log"}
        with subprocess.Popen(
            [sys.executable, script], cwd=self.folder, env=environment, stdout=subprocess.PIPE
        ) as process:
            self.assertEqual(process.stdout.readline(), b"hanging\n")
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 0)

    def test_it_will_not_tune_while_a_graph_is_captured(self):
        self.script("refused(lambda: scripted([(GOOD, 1)])(*data()), 'being captured')", env={"STANDIN_RECORDING": "1"})

    def test_the_callers_own_context_is_no_disturbance(self):
        script = "assert scripted([(GOOD, 1)]).tune(*data()).record['best']['disturbed'] == {}"
        self.script(script.format(False), env={"STANDIN_PROCESSES": "2"})
        self.script(script.format(True), env={"STANDIN_PROCESSES": "3"})

    def test_a_result_shows_as_text_and_as_html(self):
        self.script("""
            result = scripted([(GOOD, 30), (GOOD, 10), (GIVES_NAN, 1)], name="<b>").tune(*data())
            page = result._repr_html_()
            assert "&lt;b&gt; n=1000" in page and "<td>winner</td>" in page and "<td>wrong</td>" in page
            assert "Stand-in GPU" in repr(result)
            error = refused(lambda: scripted([(GIVES_NAN, 1)], reference=lambda x: 2 * x + 1)(*data()), "no variant", kind=gputune.NoWinnerError)
            assert outcomes(error.result) == ["wrong"] and "no variant passed" in error.result._repr_html_()
            """)


class Reference(PythonCase):
    def test_it_overrules_the_baseline_and_sees_each_kind_within_the_callers_range(self):
        self.script("""
            seen = []
            def reference(x, n):
                seen.append(x)
                return {"y": 2 * x + 1}
            y, x, n = data(low=-3, high=5)
            result = scripted([(SLIGHTLY_OFF, 1), (DROPS_SIGNS, 2), (GOOD, 30)], reference=reference).tune(y, x, n)
            assert outcomes(result) == ["wrong", "wrong", "ok"]
            assert result.record["reference"] == "the function reference"
            assert {"timing", "signed", "negative", "sparse"} <= set(result.checked_on)
            assert (seen[0] == x.values).all() and any((copy < 0).all() for copy in seen)
            assert min(map(numpy.min, seen)) == -3 and max(map(numpy.max, seen)) == 5
            """)

    def test_min_max_and_live_say_otherwise(self):
        self.script("""
            def tune(**of_x):
                seen = []
                kernel = scripted([(GOOD, 1)], reference=lambda x: seen.append(x) or 2 * x + 1, arguments={"x": of_x})
                return kernel.tune(*data(low=1, high=2)), numpy.array(seen)
            result, seen = tune()
            assert "signed" not in result.checked_on and seen.min() == 1
            result, seen = tune(min=-50)
            assert "signed" in result.checked_on and -50 <= seen.min() < -40 and seen.max() == 2
            result, seen = tune(fill="live")
            assert (seen == seen[0]).all()
            """)

    def test_integer_inputs_are_never_replaced(self):
        self.script("""
            seen = []
            source = 'extern "C" __global__ void divides(int *q, const int *a, int n, int by) { *q = a[n] / by; }'
            kernel = gputune.Kernel(source=source, kernel="divides", launch={"block": 1, "grid": 1}, outputs="q",
                                    reference=lambda a, by: seen.append(a) or a // by)
            a = Array(range(100), "int32")
            assert kernel.tune(Array([0] * 100, "int32"), a, 100, 7).best
            assert seen and all((copy == a.values).all() for copy in seen)
            """)

    def test_a_kind_on_which_it_raises_is_dropped(self):
        self.script("""
            def reference(x, y):
                assert x.max() > 0, "nothing positive"
                y[:] = 2 * x + 1
            result = scripted([(GOOD, 1)], reference=reference).tune(*data())
            assert result.best and "negative" not in result.checked_on and "signed" in result.checked_on
            assert any("AssertionError: nothing positive" in warning for warning in result.warnings)
            with check.assertWarnsRegex(gputune.TuningWarning, "nothing was checked on negative"):
                scripted([(GOOD, 2)], reference=reference)(*data())
            """)

    def test_its_faults_on_the_callers_own_data_are_errors(self):
        self.script("""
            def tune(reference):
                return lambda: scripted([(GOOD, 1)], reference=reference).tune(*data())
            assert isinstance(refused(tune(lambda x: 1 / 0), "ZeroDivisionError").__cause__, ZeroDivisionError)
            refused(tune(lambda x: x[:5]), "5 elements for y")
            refused(tune(lambda x: {"out": x}), "'out'", "the outputs are y")
            refused(tune(lambda x: None), "writes nothing to y")
            def interrupt(x):
                raise KeyboardInterrupt
            refused(tune(interrupt), kind=KeyboardInterrupt)
            kernel = scripted([(GOOD, 1)], reference=lambda x: kernel(*data()))
            refused(lambda: kernel(*data()), "within its own reference")
            """)

    def test_a_new_reference_calls_for_tuning_and_none_does_not(self):
        self.script("""
            variants = [(SLIGHTLY_OFF, 10), (GOOD, 30)]
            scripted(variants)(*data())
            for _ in range(2):
                launches = launched(lambda: scripted(variants, reference=lambda x: 2 * x + 1)(*data()))
                assert launches[-1] == (GOOD, 30)
            assert len(launches) == 1
            assert launched(lambda: scripted(variants)(*data())) == [(GOOD, 30)]
            assert scripted(variants, reference=lambda x: 1.001 * (2 * x + 1)).tune(*data()).best.parameters == {"V": 0}
            assert launched(lambda: scripted(variants, reference=lambda x: 2 * x + 1)(*data())) == [(GOOD, 30)]
            production = scripted(variants, reference=lambda x: 2 * x + 1, autotune=False)
            assert launched(lambda: production(*data(500))) == [(GOOD, 30)]
            """)

    def test_its_version_follows_its_code(self):
        self.script("""
            from functools import partial, wraps
            from gputune._call import function_version
            def decorated(function):
                return wraps(function)(lambda *given: function(*given))
            def functions():
                return [lambda a, b: a - b, lambda b, a: b - a, lambda a, b=1: a - b, lambda a, b=2: a - b, abs,
                        decorated(lambda a: a), decorated(lambda a: -a), partial(max, 1), partial(max, 2), partial(min, 2)]
            assert len(set(map(function_version, functions()))) == 10
            assert list(map(function_version, functions())) == list(map(function_version, functions()))
            """)

    def test_a_function_gets_what_it_names_or_else_the_inputs(self):
        self.script("""
            from gputune._reference import bind
            arguments = {"out": 1, "a": 2, "b": 3, "n": 4}
            def called(function):
                return bind(function, arguments, ["a", "b"])()
            assert called(lambda n, a, /, b=0, c=9: (n, a, b, c)) == (4, 2, 3, 9)
            assert called(lambda **all: all) == called(lambda b, **rest: {"b": b, **rest}) == arguments
            assert called(lambda first, second, n=0: (first, second, n)) == (2, 3, 4)
            assert called(max) == 3
            """)


class Arguments(PythonCase):
    def test_each_error_names_the_argument(self):
        self.script("""
            kernel = scripted([(GOOD, 1)])
            y, x, n = data()
            for call in kernel, kernel.tune:
                refused(lambda: call(y, Array(x.values, "float64"), n), "x holds float64", "takes float32")
                refused(lambda: call(y, Array(x.values, "longdouble"), n), "argument x", "float128")
                refused(lambda: call(y, x.values, n), "x is on the host, and y is on GPU 0")
                refused(lambda: call(y, Array(x.values, strides=(8,)), n), "x is a view that is not contiguous")
                refused(lambda: call(Array(y.values, data=(y.values.ctypes.data, True)), x, n), "y is read-only")
                refused(lambda: call(y, Array([1], data=(64, False)), n), "argument x", "none that CUDA")
                refused(lambda: call(y, [1.0], n), "argument x", "this is a list")
                refused(lambda: call(y, x, 1.5), "argument n", "float")
                refused(lambda: call(y, x, 2**31), "n is 2147483648", "int32")
                refused(lambda: call(y, x), "the argument n is missing: scripted takes y, x, n")
                refused(lambda: call(y, x, n, 1), "4 arguments were given")
                refused(lambda: call(y, x, n, x=x), "x is given twice")
                refused(lambda: call(y, x, n, rows=1), "no argument or problem entry rows")
            assert not Path("gputune.db").exists()
            """)

    def test_making_a_kernel_needs_no_gpu_and_reports_its_faults(self):
        self.environment.pop("LD_LIBRARY_PATH")
        self.python("""
            import sys, unittest, gputune
            assert not {"numpy", "torch", "cupy", "jax"} & set(sys.modules)
            keys = dict(source="__global__ void k(float *y, const float *x, int n, S s) {}", kernel="k",
                        launch={"block": 1, "grid": "n"}, arguments={"s": {"type": "int2"}})
            gputune.Kernel(**keys)
            gputune.Kernel("repack", problem={"bytes": 800}, parameters={"BLOCK": [128, 256]})
            for change, says in [
                ({"kernel": "kk"}, "did you mean k"), ({"outputs": ["x"]}, "x cannot be an output"),
                ({"outputs": ["z"]}, "no parameter z"), ({"key": ["rows"]}, "the key has rows"),
                ({"arguments": {}}, "cannot tell what s is"), ({"lanch": 1}, "did you mean launch"),
                ({"launch": {"block": 1, "grid": "m"}}, "m"), ({"budget": -1}, "budget"), ({"jobs": 0}, "jobs"),
                ({"source": "gone.cu"}, "gone.cu"), ({"automatic": True}, "the library cannot launch"),
                ({"strategy": "best"}, "no strategy best"), ({"reference": "k"}, "must be a function"),
            ]:
                with unittest.TestCase().assertRaisesRegex(gputune.InputError, says):
                    gputune.Kernel(**{**keys, **change})
            """)

    def test_the_compiler_confirms_a_type_that_is_not_spelled_out(self):
        self.script("""
            def source(start, real):
                return start + '\\nextern "C" __global__ void scripted(%s y, const %s x, int n, int behaviour, float microseconds) {}' % (real, real)
            chosen = "#if 1\\ntypedef float real;\\n#else\\ntypedef double real;\\n#endif"
            for keys in (
                {"source": source(chosen, "real *")},
                {"source": source("#define RESTRICT __restrict__", "float *RESTRICT")},
                {"source": source("#ifndef T\\n#define T double\\n#endif", "T *"), "defines": {"T": "'float'"}},
                {"source": source("template <int N, class T = float>", "T *").replace('extern "C"', ""), "kernel": "scripted<1>"},
            ):
                kernel = scripted([(GOOD, 1)], **keys)
                y, x, n = data()
                refused(lambda: kernel(Array(y.values, "float64"), Array(x.values, "float64"), n), "y holds float64", "takes float32")
                refused(lambda: kernel(y, Array(x.values, "float16"), n), "x holds float16")
                kernel(y, x, n)
                assert y.values[-1] == 3 and not kernel.result.warnings
            """)

    def test_null_pointers_bools_complex_numbers_and_reserved_names(self):
        self.script("""
            source = 'extern "C" __global__ void finds(int *count, const int *x, int n, const float *bias, bool flag, long unsigned int device, float2 *z) {}'
            kernel = gputune.Kernel(source=source, kernel="finds", launch={"block": 1, "grid": 1}, outputs=None,
                                    arguments={"bias": {"value": 0}})
            count = Array([1], "int32")
            kernel(count, Array([42, 1, 42], "int32"), numpy.int64(3), None, numpy.True_, 2**63, Array([1j], "complex64"))
            assert count.values[0] == 3 and kernel.result.record["problem"] == {"n": 3, "flag": 1}
            """)

    def test_a_reference_gets_a_float_as_the_kernel_does(self):
        self.script("""
            seen = set()
            source = "__global__ void blends(float *y, float factor, int n) {}"
            gputune.Kernel(source=source, kernel="blends", launch={"block": 1, "grid": 1},
                           reference=lambda y, factor, n: seen.add(factor) or numpy.arange(n) + factor * y).tune(Array([1, 2]), 0.1, 2)
            assert seen == {float(numpy.float32(0.1))}
            """)

    def test_a_float_is_the_callers_and_a_template_takes_the_arrays_type(self):
        self.script("""
            source = "template <typename T> __global__ void blends(T *y, T factor, int n) { y[n] = factor; }"
            kernel = gputune.Kernel(source=source, kernel="blends<real>", launch={"block": 1, "grid": 1},
                                    reference=lambda y, factor, n: numpy.arange(n) + factor * y)
            y = Array(numpy.linspace(1, 2, 100))
            kernel(y, 0.5, 100)
            assert kernel.result.record["problem"] == {"real": "float32", "n": 100} and y.values[-1] == 100
            kernel.autotune = False
            kernel(y, 2, 100)
            assert y.values[-1] == 299
            refused(lambda: kernel(Array(y.values, "float64"), 2, 100), "real=float64", kind=gputune.NoWinnerError)
            """)
        self.assertNotIn("VALUE_factor", self.gputune("export", "blends", "--embed").stdout)

    def test_a_built_in_checks_counts_and_takes_planes(self):
        self.script("""
            kernel = gputune.Kernel("repack", max_evals=3)
            words, planes = Array(range(400), "uint16"), Array(numpy.zeros((8, 100)), "uint8")
            table = Array([row.ctypes.data for row in planes.values], "int64")
            refused(lambda: kernel(1600, words, table), "in has 400 elements", "`bytes // 2` makes 800")
            refused(lambda: kernel(800, words, planes), "planes holds uint8", "their addresses")
            kernel(800, words, table)
            assert planes.values[0, 0] == 0b11100100 and len(kernel.result.variants) == 3
            """)

    def test_a_space_with_outputs_and_no_counts_is_refused_by_the_command(self):
        source = "__global__ void k(float *y, const float *x, int n) { y[n] = *x; }"
        keys = "kernel: k\nlaunch: {block: 1, grid: n}\noutputs: [y]\n"
        self.refused("check", self.space(keys, source), says="y has no `count` of its own")
        counts = "problem: {n: 8}\narguments: [{name: y, count: n}, {name: x, count: 1}]\n"
        self.assert_all_ok(self.json("check", self.space(keys + counts)), 1)
