"""Tunes one of the spaces in spaces/ with Kernel Tuner's NVRTC backend and its defaults, and prints JSON.

It is given no `answer=`, so it spends no time on checking outputs.

usage: peer.py SPACE ITERATIONS, with JSON on standard input: [each parameter's values, the constraints]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel

SIZES = {"cheap": 4096, "launch": 2**24, "heavy": 1024}


def main():
    name, iterations, (values, constraints) = sys.argv[1], int(sys.argv[2]), json.load(sys.stdin)
    n = SIZES[name]
    buffers = [
        np.random.rand(n if name == "launch" else n * n).astype(np.float32) for _ in range(2 + (name == "heavy"))
    ]
    tiled = {"problem_size": (n, n), "grid_div_x": ["block_size_x", "tile_x"], "grid_div_y": ["block_size_y", "tile_y"]}
    start = time.perf_counter()
    results, _ = tune_kernel(
        kernel_name=name,
        kernel_source=(Path(__file__).parent / f"spaces/{name}.cu").read_text(),
        arguments=[*buffers, np.int32(n)],
        tune_params=values,
        restrictions=constraints or None,
        lang="NVCUDA",
        iterations=iterations,
        quiet=True,
        **({"problem_size": "blocks", "grid_div_x": []} if name == "launch" else tiled),
    )
    seconds = time.perf_counter() - start
    timed = [result for result in results if isinstance(result.get("time"), float)]
    rows = [{"parameters": {key: result[key] for key in values}, "time_us": 1e3 * result["time"]} for result in timed]
    print(json.dumps({"seconds": seconds, "variants": rows}))


if __name__ == "__main__":
    main()
