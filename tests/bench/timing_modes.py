"""How exact graph timing, sustained timing and energy are. It needs PyTorch, for the plain loop."""

import argparse
import statistics
import tempfile
from pathlib import Path

from common import report, tune
from loops import hgemm_call, loop_us

# Each link of the chain takes four cycles.
CHAIN = """
extern "C" __global__ void chain(float *y, const float *x)
{
    float value = x[threadIdx.x];
#pragma unroll
    for (int link = 0; link < LINKS; link++)
        value = fmaf(value, 0.5f, 1);
    y[threadIdx.x] = value + x[threadIdx.x];
}"""
CHAIN_SPACE = """
source: chain.cu
kernel: chain
parameters: {LINKS: %s}
launch: {block: 32, grid: 1}
arguments: [{name: y, type: float32, count: 32, role: out}, {name: x, type: float32, count: 32}]
verify: {atol: 10}
"""
NARROWED = [
    "UNIT=wgmma",
    "BM=128",
    "BN=256",
    "STAGES=4",
    "PRODUCERS=1",
    "CLUSTER_N=1",
    "PERSISTENT=true",
    "BAND=16",
    "EPILOGUE=bulk",
    "SNAKE=true",
]


def chain_times(folder, links, *options):
    Path(folder, "chain.cu").write_text(CHAIN)
    Path(folder, "chain.yaml").write_text(CHAIN_SPACE % list(links))
    run, _ = tune(folder, "chain.yaml", "--fresh", *options)
    return run, {variant["parameters"]["LINKS"]: variant["time_us"] for variant in run["variants"]}


def graph(folder):
    _, times = chain_times(folder, range(0, 400, 8), "--timing", "graph")
    slow, fast = (min(times, key=lambda links, us=us: abs(times[links] - us)) for us in (1.2, 1.0))
    runs = [chain_times(folder, (slow, fast), "--timing", "graph") for _ in range(20)]
    right = sum(run["best"]["parameters"]["LINKS"] == fast and not run["ties"] for run, _ in runs)
    for links in (fast, slow):
        print(f"{links} links: {min(t[links] for _, t in runs):.3f} to {max(t[links] for _, t in runs):.3f} us")
    report("graph timing: runs that rank the two rightly, with no tie", f"{right} of 20", "20", right == 20)


def steady(folder):
    options = [word for setting in NARROWED for word in ("--set", setting)]
    runs = [tune(folder, "hgemm", *options, "--objective", "energy", "--fresh") for _ in range(3)]
    for run, seconds in runs:
        shown = [
            [round(v[name], 1) for name in ("time_us", "energy_mj", "watts", "clock_mhz")]
            for v in run["variants"]
            if "watts" in v
        ]
        print(f"{run['device']['name']}, {seconds:.1f} s: us, mJ, W and MHz are {shown}", run["warnings"])
    energies = zip(*([v["energy_mj"] for v in run["variants"] if "watts" in v] for run, _ in runs))
    spread = max(max(values) / min(values) - 1 for values in energies)
    report("energy: the widest spread of a variant over three runs", f"{spread:.2%}", "3%", spread <= 0.03)

    best = runs[-1][0]["best"]
    ours, _ = hgemm_call(folder, objective="energy")
    plain = loop_us(ours, seconds=4)
    timed = statistics.median(
        v["time_us"] for run, _ in runs for v in run["variants"] if v["parameters"] == best["parameters"]
    )
    gap = timed / plain - 1
    report(f"sustained: {timed:.1f} us, beside a plain loop's {plain:.1f}", f"{gap:+.2%}", "2%", abs(gap) <= 0.02)


def main():
    parts = {"graph": graph, "steady": steady}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](folder)


if __name__ == "__main__":
    main()
