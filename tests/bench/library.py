"""The library's costs beside CuPy's and Triton's. It needs a GPU, nvcc, PyTorch, CuPy and Triton, and `make python`.

Usage: library.py [launch] [from_c] [start] [softmax] [first_launch]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD, DATA = ROOT / "build", ROOT / "tests/data/library"
sys.path.insert(0, str(BUILD / "python"))
SOFTMAX = {"BLOCK": [128, 256, 512, 1024], "ITEMS": [1, 2, 4, 8], "UNROLL": [1, 2, 3, 4]}
ROWS, COLS = 8192, 4096


def axpy(**keys):
    import gputune

    parameters = {"WIDTH": [1], "FAULT": [0]}
    launch = {"block": 256, "grid": "cdiv(n, 256 * WIDTH)"}
    return gputune.Kernel(
        source=DATA / "axpy.cu",
        kernel="axpy",
        parameters=parameters,
        launch=launch,
        outputs="out",
        progress=False,
        **keys,
    )


def softmax_kernel(**keys):
    import gputune
    import torch

    return gputune.Kernel(
        source=DATA / "softmax.cu",
        kernel="softmax<ITEMS>",
        parameters=SOFTMAX,
        launch={"block": "BLOCK", "grid": "rows"},
        outputs="out",
        reference=lambda x: torch.softmax(x, -1),
        progress=False,
        **keys,
    )


def softmax_call(rows=ROWS):
    import torch

    x = torch.randn(rows, COLS, device="cuda")
    out = torch.empty_like(x)
    torch.cuda.synchronize()
    return out, x, rows, COLS


def in_new_process(part, folder):
    """With all caches in the folder."""
    caches = {name: f"{folder}/{name}" for name in ("XDG_CACHE_HOME", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH")}
    environment = {**os.environ, **caches}
    output = subprocess.check_output([sys.executable, __file__, "--part", part], cwd=folder, env=environment)
    return json.loads(output.splitlines()[-1])


def from_empty_caches(part, runs):
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            yield in_new_process(part, folder)


def cpu_seconds():
    return sum(os.times()[:4])


def part_launch():
    import cupy
    import torch

    raw = cupy.RawKernel((DATA / "axpy.cu").read_text(), "axpy", options=("-DWIDTH=1", "-DFAULT=0"))
    kernel, factor, n = axpy(), cupy.float32(2), cupy.int32(256)
    out, x = cupy.zeros(256, "float32"), cupy.linspace(0, 1, 256, dtype="float32")
    out_tensor, x_tensor = torch.zeros(256, device="cuda"), torch.rand(256, device="cuda")
    calls = {
        "cupy.RawKernel": lambda: raw((1,), (256,), (out, x, factor, n)),
        "gputune on CuPy arrays": lambda: kernel(out, x, 2.0, 256),
        "gputune on PyTorch tensors": lambda: kernel(out_tensor, x_tensor, 2.0, 256),
    }
    times = {name: [] for name in calls}
    for _ in range(301):
        for name, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(200):
                call()
            times[name].append((time.perf_counter() - start) / 200 * 1e6)
    return {name: round(statistics.median(samples), 3) for name, samples in times.items()}


def part_start():
    """Until the first variant has been checked and timed, on two tensors of 512 MiB."""
    import gputune._progress

    call, moments = softmax_call(2**27 // COLS), []
    gputune._progress.ProgressBar.update = lambda _, fraction, text: moments.append((time.perf_counter(), text))
    start = time.perf_counter()
    result = softmax_kernel().tune(*call)
    first = next(moment for moment, text in moments if "best" in text)
    phases = result.record["phases_s"]
    return {"first_result_s": first - start, "whole_s": time.perf_counter() - start, **phases}


def part_gputune():
    call = softmax_call()
    start, cpu = time.perf_counter(), cpu_seconds()
    kernel = softmax_kernel()
    kernel(*call)
    call[0].sum().item()
    seconds = time.perf_counter() - start
    passed = sum(variant.outcome == "ok" for variant in kernel.result.variants)
    return {
        "seconds": seconds,
        "cores": (cpu_seconds() - cpu) / seconds,
        "passed": passed,
        **winner_time(lambda: kernel(*call)),
    }


def part_triton():
    from triton_softmax import softmax_for

    out, x, rows, cols = softmax_call()
    start, cpu = time.perf_counter(), cpu_seconds()
    kernel = softmax_for(SOFTMAX)[(rows,)]
    kernel(out, x, cols)
    out.sum().item()
    seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu
    assert out.allclose(x.softmax(-1))
    return {"seconds": seconds, "cores": cpu / seconds, **winner_time(lambda: kernel(out, x, cols))}


def winner_time(call):
    import triton.testing

    return {"winner_us": 1e3 * triton.testing.do_bench(call, return_mode="median")}


def part_first_launch():
    import torch

    call = softmax_call()
    start = time.perf_counter()
    kernel = softmax_kernel()
    kernel(*call)
    torch.cuda.synchronize()
    return {"ms": 1e3 * (time.perf_counter() - start), "tuned": bool(kernel.result)}


def show(name, results):
    for result in results:
        print(name, json.dumps({key: round(value, 3) for key, value in result.items()}), flush=True)


def launch():
    show("host us for a launch", from_empty_caches("launch", 1))


def from_c():
    with tempfile.TemporaryDirectory() as folder:
        for command in (
            ["nvcc", "-arch=native", "-cubin", "-DWIDTH=1", "-DFAULT=0", DATA / "axpy.cu", "-o", "axpy.cubin"],
            [
                "nvcc",
                "-O2",
                Path(__file__).with_name("launch_cost.c"),
                f"-I{ROOT}/src/api",
                f"-L{BUILD}",
                "-lgputune",
                "-lcuda",
                "-Xlinker",
                f"-rpath={BUILD}",
            ],
        ):
            subprocess.run(command, cwd=folder, check=True)
        lines = subprocess.check_output(["./a.out", DATA / "axpy.yaml", "axpy.cubin"], cwd=folder).splitlines()
    plain, tuned = (statistics.median(map(float, column)) for column in zip(*map(bytes.split, lines)))
    show("host ns from C", [{"cuLaunchKernel": plain, "gputune_launch": tuned, "added": tuned - plain}])


def start():
    show("1 GiB, empty caches", from_empty_caches("start", 3))


def softmax():
    print(f"{len(os.sched_getaffinity(0))} cores are available")
    show("gputune", from_empty_caches("gputune", 3))
    show("Triton", from_empty_caches("triton", 1))


def first_launch():
    with tempfile.TemporaryDirectory() as folder:
        show("import and first launch", [in_new_process("first_launch", folder) for _ in range(4)][1:])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--part"]:
        print(json.dumps(globals()[f"part_{sys.argv[2]}"]()))
    else:
        for name in sys.argv[1:] or ["launch", "from_c", "start", "softmax", "first_launch"]:
            globals()[name]()
