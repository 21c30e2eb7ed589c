"""hgemm's winners beside cuBLAS, through PyTorch: in cold bursts, and in plain loops."""

import statistics
import tempfile

from common import report, tune
from loops import burst_us, hgemm_call, loop_us


def main():
    with tempfile.TemporaryDirectory() as folder:
        for timing in ("burst", "sustained"):
            run, seconds = tune(folder, "hgemm", "--timing", timing)
            best = run["best"]
            print(
                f"{run['device']['name']}, {timing}: {len(run['variants'])} variants in {seconds:.1f} s; {run['warnings']}"
            )
            print(
                f"  baseline {run['baseline']['time_us']:.1f} us, winner {best['time_us']:.1f} us: {best['parameters']}"
            )
            print(
                f"  {run['fraction_of_limit']:.1%} of {run['peak_gflop_per_s']:.0f} GFLOP/s; {best.get('watts')} W, {best.get('clock_mhz')} MHz"
            )

        ours, theirs = burst_us(hgemm_call(folder))
        report(f"in bursts: {ours:.1f} us, cuBLAS {theirs:.1f} us", f"{theirs / ours:.3f}", 0.97, theirs / ours >= 0.97)
        calls = hgemm_call(folder, timing="sustained")
        loop_us(calls[0], seconds=0.5)
        times = [[], []]
        for index in (0, 1, 1, 0):
            times[index].append(loop_us(calls[index], seconds=1.5, settling=0.3))
        ours, theirs = map(statistics.mean, times)
        report(f"sustained: {ours:.1f} us, cuBLAS {theirs:.1f} us", f"{theirs / ours:.3f}", 0.97, theirs / ours >= 0.97)


if __name__ == "__main__":
    main()
