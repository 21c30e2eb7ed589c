"""Times calls on PyTorch's stream, with none of gputune's timing code.

PyTorch is imported late, since its context would count as a disturbance in any tuning after that.
"""

import statistics
import sys
import time
from pathlib import Path

from common import ROOT

sys.path.insert(0, str(ROOT / "build/python"))


def stored_kernel(folder, space, **keys):
    import gputune

    return gputune.Kernel(space, db=Path(folder, "gputune.db"), autotune=False, **keys)


def hgemm_call(folder, size=4096, **keys):
    """Gives the stored winner and cuBLAS, as calls on the same normal data."""
    import torch

    a, b, c = (torch.randn(size, size, device="cuda").bfloat16() for _ in range(3))
    kernel = stored_kernel(folder, "hgemm", **keys)
    kernel(c, a, b, size, size, size)
    torch.testing.assert_close(c, a @ b.T, rtol=1.6e-2, atol=1e-2)
    return lambda: kernel(c, a, b, size, size, size), lambda: torch.mm(a, b.T, out=c)


def elapsed_us(call, count=1):
    import torch

    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(count):
        call()
    end.record()
    end.synchronize()
    return 1e3 * start.elapsed_time(end) / count


def burst_us(calls, rounds=31):
    """Each call's median, taken in turn: after a pause, with a cold L2 cache, and behind a spinning kernel."""
    import torch

    zeros = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size // 2, device="cuda")
    samples = [[] for _ in calls]
    for _ in range(5 + rounds):
        for call, times in zip(calls, samples):
            time.sleep(0.001)
            zeros.sum()
            torch.cuda._sleep(600_000)
            times.append(elapsed_us(call))
    return [statistics.median(times[5:]) for times in samples]


def loop_us(call, seconds, settling=1):
    """The mean of a plain loop, once the GPU has settled."""
    each_s = elapsed_us(call, 100) / 1e6
    elapsed_us(call, round(settling / each_s))
    return elapsed_us(call, round(seconds / each_s))
