"""libgputune and the Python package, on a real GPU with real frameworks."""

import functools
import json
import os
import sys
import threading

import library_manual
from support import BUILD, DATA, ROOT, GpuCase, needs, needs_modules, outcomes

LIBRARY = DATA / "library"


def in_own_process(case):
    """A framework keeps its CUDA context for good, which would count as a disturbance in all later tests."""

    def wrap(test):
        @functools.wraps(test)
        def wrapper(self):
            if os.environ.get("GPUTUNE_TEST_IN_PROCESS"):
                self.import_frameworks()
                return test(self)
            self.execute(
                sys.executable, ROOT / "tests/run.py", "--build", BUILD, self.id(), env={"GPUTUNE_TEST_IN_PROCESS": "1"}
            )

        return wrapper

    for name in [name for name in vars(case) if name.startswith("test_")]:
        setattr(case, name, wrap(getattr(case, name)))
    return case


class FrameworkCase(GpuCase):
    def import_frameworks(self):
        sys.path.insert(0, str(BUILD / "python"))
        self.addCleanup(sys.path.remove, str(BUILD / "python"))
        import gputune

        self.package = gputune

    def kernel(self, *space, **keys):
        return self.package.Kernel(*space, db=self.folder / "gputune.db", progress=False, **keys)

    def axpy(self, widths=(1, 4), faults=(0,), **keys):
        return self.kernel(
            source=LIBRARY / "axpy.cu",
            kernel="axpy",
            parameters={"WIDTH": widths, "FAULT": faults},
            launch={"block": 256, "grid": "cdiv(n, 256 * WIDTH)"},
            outputs=["out"],
            **keys,
        )

    def assert_refused(self, call, says):
        with self.assertRaisesRegex(self.package.InputError, says):
            call()


@needs_modules("torch")
@in_own_process
class Torch(FrameworkCase):
    def import_frameworks(self):
        super().import_frameworks()
        import torch

        self.torch, self.close = torch, torch.testing.assert_close
        self.x = torch.randn(1 << 22, device="cuda")
        self.out = torch.zeros_like(self.x)
        self.call = self.out, self.x, 2.0, len(self.x)

    def test_a_masked_softmax_against_torch(self):
        torch = self.torch
        kernel = self.kernel(
            source=(LIBRARY / "softmax.cu").read_text(),
            kernel="softmax<ITEMS>",
            parameters={"BLOCK": [128, 256], "ITEMS": [1, 2, 4], "UNROLL": [1]},
            launch={"block": "BLOCK", "grid": "rows"},
            outputs=["out"],
            key=["cols"],
            reference=lambda x, **_: {"out": torch.softmax(x.float(), -1)},
            compare_with=lambda x: torch.softmax(x, -1),
        )
        x = 8 * torch.randn(4096, 1000, device="cuda")
        x[:, 900:] = -torch.inf
        out = torch.zeros_like(x)
        result = kernel.tune(out, x, 4096, 1000)
        self.assert_all_ok(result.record, 6)
        self.assertGreater(len(result.checked_on), 8)
        self.assertFalse(out.any())
        self.assertAlmostEqual(result.comparison.winner_us / result.best.time_us, 1, delta=0.25)
        self.assertGreater(result.comparison.time_us, result.record["timer_floor_us"])
        kernel(out[:8], x[:8], 8, 1000)
        self.close(out[:8], torch.softmax(x[:8], -1))
        self.assertIs(kernel.result, result)

    def test_crashes_and_hangs_leave_the_context_and_data_intact(self):
        before = self.x.clone()
        kernel = self.axpy([1], range(5), timeout=1, reference=lambda x, factor: factor * x + 1)
        found = outcomes("FAULT", kernel.tune(*self.call).record)
        self.assertEqual(found, {0: "ok", 1: "crashed", 2: "timed_out", 3: "wrong", 4: "wrong"})
        self.assertTrue(self.torch.equal(self.x, before) and not self.out.any())
        kernel(*self.call)
        self.close(self.out, 2 * before + 1)

    def test_tuning_gives_its_memory_back(self):
        x = self.torch.randn(1 << 27, device="cuda")
        kernel = self.axpy([4], reference=lambda x: 2 * x + 1)
        free = []
        for _ in range(2):
            kernel.tune(x, x, 2.0, len(x))
            free.append(self.torch.cuda.mem_get_info()[0])
        self.assertLess(free[0] - free[1], x.nbytes // 4)

    def test_the_current_stream_a_graph_and_a_new_thread(self):
        torch = self.torch
        self.axpy().tune(*self.call)
        kernel, graph = self.axpy(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            kernel(*self.call)
            self.assert_refused(lambda: kernel(self.out, self.x, 2.0, 7), "being captured")
        self.assertFalse(self.out.any())
        graph.replay()
        self.close(self.out, 2 * self.x + 1)
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(100_000_000)
            self.x.fill_(5)
            kernel(*self.call)
            self.assertEqual(self.out.min().item(), 11)
        thread = threading.Thread(target=kernel, args=(self.out, self.x, 3.0, len(self.x)))
        thread.start()
        thread.join()
        self.assertEqual(self.out.min().item(), 16)

    def test_views_and_wrong_arguments(self):
        kernel, n = self.axpy(), len(self.x) - 4
        kernel(self.out[:n], self.x[:n], 2.0, n)
        self.assertEqual(outcomes("WIDTH", kernel.result.record), {1: "ok", 4: "ok"})
        kernel(self.out[:n], self.x[1 : n + 1], 3.0, n)
        self.assertEqual(outcomes("WIDTH", kernel.result.record), {1: "ok", 4: "crashed"})
        self.close(self.out[:n], 3 * self.x[1 : n + 1] + 1)
        self.assert_refused(lambda: kernel(self.out, self.x[::2], 2.0, 8), "x is a view that is not contiguous")
        self.assert_refused(lambda: kernel(self.out, self.x.bfloat16(), 2.0, 8), "x holds bfloat16")
        self.assert_refused(lambda: kernel(self.out, self.x.cpu(), 2.0, 8), "x is on the host")
        self.assert_refused(lambda: kernel(self.out, self.x.to_sparse(), 2.0, 8), "the argument x")
        kernel(self.out[:n], self.torch.nn.Parameter(self.x[:n]), 4.0, n)
        self.close(self.out[:n], 4 * self.x[:n] + 1)

    def test_built_ins_with_steps_and_scratch_run_in_a_graph(self):
        torch = self.torch
        x = torch.randint(0, 9, (1 << 20,), device="cuda", dtype=torch.int32)
        sums, total, graph = torch.zeros_like(x), torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
        scan, reduce = self.kernel("scan", max_evals=8), self.kernel("reduce", max_evals=8)
        reals = x.float()
        scan.tune(sums, x, len(x))
        reduce.tune(total, reals, len(x))
        with torch.cuda.graph(graph):
            scan(sums, x, len(x))
            reduce(total, reals, len(x))
        for _ in range(2):
            graph.replay()
        self.assertEqual(total.item(), x.sum().item())
        self.close(sums, x.cumsum(0, dtype=torch.int32) - x)
        doubles = torch.zeros(1, device="cuda", dtype=torch.float64)
        reduce(doubles, x.double() + 3, len(x), op="min")
        self.assertEqual(doubles.item(), 3)

    def test_a_library_call_is_the_reference_and_is_timed(self):
        torch = self.torch
        source = """__global__ void product(float *c, const float *a, const float *b, int n) {
            int row = blockIdx.y, column = blockIdx.x * BLOCK + threadIdx.x;
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum; }"""
        keys = {"parameters": {"BLOCK": [64, 256]}, "launch": {"block": "BLOCK", "grid": ["n // BLOCK", "n"]}}
        kernel = self.kernel(
            source=source, kernel="product", outputs="c", reference=torch.mm, compare_with=torch.mm, **keys
        )
        result = kernel.tune(*torch.randn(3, 1024, 1024, device="cuda"), 1024)
        self.assert_all_ok(result.record, 2)
        self.assertLess(result.comparison.speedup, 1)

    def test_a_comparison_restores_what_the_kernel_changes(self):
        torch = self.torch
        source = """__global__ void append(int *count, int *kept, const float *x) {
            if (x[blockIdx.x] > 0) kept[atomicAdd(count, 1)] = blockIdx.x; }"""
        counts = []
        kernel = self.kernel(
            source=source,
            kernel="append",
            launch={"block": 1, "grid": 4096},
            outputs="kept",
            arguments={"kept": {"compare": "unordered"}},
            compare_with=lambda count: counts.append(count.clone()),
        )
        count, kept = (torch.zeros(size, device="cuda", dtype=torch.int32) for size in (1, 4096))
        self.assertTrue(kernel.tune(count, kept, self.x[:4096]).comparison)
        self.assertEqual(set(torch.cat(counts).tolist()), {0})


@needs_modules("cupy")
@in_own_process
class CuPy(FrameworkCase):
    def test_its_arrays_stream_and_graphs(self):
        import cupy

        seen = []
        kernel = self.axpy(
            faults=(4, 0), widths=[1], reference=lambda x, factor: seen.append(type(x)) or factor * x + 1
        )
        x = cupy.linspace(-1, 1, 1 << 20, dtype="float32")
        out = cupy.zeros_like(x)
        with cupy.cuda.Stream(non_blocking=True) as stream:
            kernel(out, x, cupy.float32(2), x.size)
            cupy.testing.assert_allclose(out, 2 * x + 1, atol=1e-6)
            stream.begin_capture()
            kernel(out, x, 3, x.size)
            graph = stream.end_capture()
            self.assertEqual(out[-1], 3)
            graph.launch()
            self.assertEqual(out[-1], 4)
        self.assertEqual((set(seen), outcomes("FAULT", kernel.result.record)), ({cupy.ndarray}, {0: "ok", 4: "wrong"}))
        self.assert_refused(lambda: kernel(out, x[::2], 2, 8), "x is a view that is not contiguous")

    def test_an_array_with_only_one_protocol_is_waited_for(self):
        import cupy

        x, out = cupy.linspace(0, 1, 1000, dtype="float32"), cupy.zeros(1000, "float32")
        late = cupy.RawKernel(
            'extern "C" __global__ void late(float *x, float v) { for (long long t = clock64(); clock64() - t < 1e8;); x[0] = v; }',
            "late",
        )
        kernel, producer = self.axpy(), cupy.cuda.Stream(non_blocking=True)
        kernel(out, x, 2, 1000)

        class OnlyInterface:
            __cuda_array_interface__ = {**x.__cuda_array_interface__, "stream": producer.ptr}

        class OnlyDlpack:
            __dlpack_device__ = x.__dlpack_device__

            def __dlpack__(self, **options):
                with producer:
                    return x.__dlpack__(**options)

        for value, wrapper in enumerate((OnlyInterface, OnlyDlpack), 5):
            cupy.cuda.Device().synchronize()
            late((1,), (1,), (x, cupy.float32(value)), stream=producer)
            kernel(out, wrapper(), 2, 1000)
            self.assertEqual(out[0], 2 * value + 1)


@needs_modules("torch")
class Programs(GpuCase):
    def test_a_space_files_reference_gets_tensors(self):
        self.write("axpy.cu", (LIBRARY / "axpy.cu").read_text())
        self.write("ref.py", "import torch\ndef right(x, factor):\n    assert x.is_cuda\n    return factor * x + 1\n")
        space = (LIBRARY / "axpy.yaml").read_text() + "verify: {reference: {python: 'ref.py:right'}}\n"
        run = self.tune(self.write("axpy.yaml", space), "--set", "WIDTH=1", env={"GPUTUNE_PYTHON": sys.executable})
        self.assertEqual(outcomes("FAULT", run), {0: "ok", 1: "crashed", 4: "wrong"})

    def test_the_custom_operator_example(self):
        self.assertIn("Winner", self.python((ROOT / "docs/torch_op.py").read_text()).stdout)

    def test_the_manuals_first_example(self):
        example = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
        self.python(
            example + "torch.testing.assert_close(out, torch.nn.functional.rms_norm(x, [cols], weight, 1e-6))\n"
        )

    @needs_modules("jax")
    def test_jax_arrays_are_inputs(self):
        self.python(
            f"""
            import gputune, jax, torch, unittest
            seen = []
            kernel = gputune.Kernel({str(LIBRARY / "axpy.yaml")!r}, parameters={{"FAULT": [4, 0], "WIDTH": 1}},
                                    reference=lambda x: seen.append(x) or 2 * x + 1)
            x, out = jax.numpy.linspace(-1, 1, 4096), torch.zeros(4096, device="cuda")
            kernel(out, x, 2, 4096)
            assert kernel.result.best.parameters["FAULT"] == 0 and (out[0], out[-1], x[0]) == (-1, 3, -1)
            assert all(isinstance(copy, jax.Array) for copy in seen) and len({{float(copy[0]) for copy in seen}}) > 3
            with torch.cuda.stream(torch.cuda.Stream()):
                kernel(out, x + 1, 2, 4096)
                assert out[-1] == 5
            with unittest.TestCase().assertRaisesRegex(gputune.InputError, "out is read-only"):
                kernel(x, x, 2, 4096)
            """,
            env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        )


@needs_modules("numpy")
@in_own_process
class NumPy(FrameworkCase):
    def test_numpy_arrays_tune(self):
        import numpy

        x = numpy.linspace(-1, 1, 1 << 20, dtype="float32")
        result = self.axpy([1], (4, 0), reference=lambda x: 2 * x + 1).tune(numpy.empty_like(x), x, 2, x.size)
        self.assertEqual(outcomes("FAULT", result.record), {0: "ok", 4: "wrong"})


class FromC(GpuCase):
    @needs("nvcc")
    def test_threads_a_graph_and_a_reset(self):
        flags = [f"-I{ROOT}/src/api", f"-L{BUILD}", "-lgputune", "-Xlinker", f"-rpath={BUILD}"]
        self.nvcc(LIBRARY / "runtime_program.cu", *flags, "-o", "program")
        done = self.execute("./program", LIBRARY / "axpy.yaml")
        found = [variant["outcome"] for variant in json.loads(done.stdout)["variants"]]
        self.assertEqual((sorted(found), done.stderr), (["crashed", "ok", "ok", "wrong"], ""))

    @needs("cmake", "make", "nvcc")
    def test_the_manuals_program(self):
        library_manual.write_files(self)
        library_manual.build(self, library_manual.install(self))
        for environment in {}, {"GPUTUNE_NVRTC": "/nowhere"}:
            self.assertEqual(self.execute("build/example", env=environment).stdout, "out[99] is 147\n")
