"""Tunes scan, reduce, matmul, fft and eigenvalues from empty caches, and times each winner beside the vendor's."""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import GPUTUNE, ROOT, report, tune

sys.path.append(str(ROOT / "tests"))
import classics

# The default size, a small one, the vendor's library, and the share of its speed to reach.
SPACES = {
    "scan": ({"n": 2**26}, {"n": 2**16}, "CUB", 1.05),
    "reduce": ({"n": 2**26}, {"n": 2**16}, "CUB", 0.99),
    "matmul": ({"m": 4096, "n": 4096, "k": 4096}, {"m": 512, "n": 512, "k": 512}, "cuBLAS", 1.02),
    "fft": ({"batch": 32768}, {"batch": 64}, "cuFFT", 0.95),
    "eigenvalues": ({"n": 2048}, {"n": 128}, None, None),
}
LIBRARIES = {"cuBLAS": ["-lcublas"], "cuFFT": ["-lcufft"]}


def sets(size):
    return [word for name, value in size.items() for word in ("--set", f"{name}={value}")]


def tune_and_tell(folder, space, size):
    run, seconds = tune(folder, space, *sets(size))
    passed = sum(variant["outcome"] == "ok" for variant in run["variants"])
    print(f"{space} {size} on {run['device']['name']}: {passed} of {run['valid']} variants passed in {seconds:.1f} s")
    limit = f", {run['fraction_of_limit']:.1%} of the limit" if run["fraction_of_limit"] else ""
    print(f"  baseline {run['baseline']['time_us']:.1f} us, winner {run['best']['time_us']:.1f} us{limit}")
    print(f"  {run['best']['parameters']} {run['warnings'] or ''}", flush=True)
    return run


def compare(space, program):
    size, _, library, share = SPACES[space]
    output = subprocess.check_output([program, ",".join(map(str, size.values()))])
    ours, *theirs = map(float, output.split())
    if library:
        ratio = theirs[0] / ours
        report(f"{space}: {ours:.1f} us, {library} {theirs[0]:.1f} us", f"{ratio:.3f}", share, ratio >= share)
    else:
        report(space, f"{ours:.1f} us", "250 us", ours <= 250)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", nargs="*", default=list(SPACES))
    parser.add_argument("--folder", help="where to leave the store; it should be empty")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(16) as pool:
        folder, spaces = arguments.folder or temporary, arguments.spaces
        runs = [tune_and_tell(folder, space, size) for space in spaces for size in SPACES[space][:2]]

        def build(space, *more):
            return classics.build(GPUTUNE, folder, space, sets(SPACES[space][0]), runs[0]["device"]["arch"], *more)

        timer = Path(__file__).resolve().with_suffix(".cu")
        timers = pool.map(lambda space: build(space, timer, LIBRARIES.get(SPACES[space][2], [])), spaces)
        checkers = list(pool.map(build, spaces))
        for space, program in zip(spaces, list(timers)):
            compare(space, program)
        for tool in ("memcheck", "racecheck"):
            results = pool.map(classics.sanitize, checkers, spaces, [tool] * len(spaces))
            for space, (status, output) in zip(spaces, results):
                report(f"{space}'s winner under {tool}", output[-300:] if status else "clean", "clean", not status)


if __name__ == "__main__":
    main()
