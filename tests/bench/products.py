"""The winners of hgemm and matmul, as they were tuned, beside cuBLAS through PyTorch."""

import statistics
import tempfile

from common import report, tune
from loops import burst_us, hgemm_call, loop_us, stored_kernel


def tune_and_tell(folder, *arguments):
    run, seconds = tune(folder, *arguments)
    best, passed = run["best"], sum(variant["outcome"] == "ok" for variant in run["variants"])
    print(f"{run['device']['name']}, {arguments}: {passed} of {run['valid']} in {seconds:.1f} s; {run['warnings']}")
    print(f"  baseline {run['baseline']['time_us']:.1f} us, winner {best['time_us']:.1f} us: {best['parameters']}")
    print(f"  {run['fraction_of_limit']:.1%} of the peak; {best.get('watts')} W, {best.get('clock_mhz')} MHz")


def matmul_call(folder, size=4096):
    import torch

    a, b, c = (2 * torch.rand(size, size, device="cuda") - 1 for _ in range(3))
    kernel = stored_kernel(folder, "matmul")
    kernel(c, a, b, size, size, size)
    torch.testing.assert_close(c, a @ b, rtol=1e-4, atol=1e-3)  # TF32 would be further off
    return lambda: kernel(c, a, b, size, size, size), lambda: torch.mm(a, b, out=c)


def sustained_us(calls):
    loop_us(calls[0], seconds=0.5)
    times = [[], []]
    for index in (0, 1, 1, 0):
        times[index].append(loop_us(calls[index], seconds=2, settling=0.2))
    return map(statistics.mean, times)


def compare(what, times, target):
    ours, theirs = times
    report(f"{what}: {ours:.1f} us, cuBLAS {theirs:.1f} us", f"{theirs / ours:.3f}", target, theirs / ours >= target)


def main():
    with tempfile.TemporaryDirectory() as folder:
        tune_and_tell(folder, "matmul")
        tune_and_tell(folder, "hgemm")
        tune_and_tell(folder, "hgemm", "--timing", "sustained")
        compare("matmul", burst_us(matmul_call(folder)), 1.02)
        compare("hgemm in bursts", burst_us(hgemm_call(folder)), 0.97)
        compare("hgemm sustained", sustained_us(hgemm_call(folder, timing="sustained")), 0.97)


if __name__ == "__main__":
    main()
