"""softmax's winners beside a copy and torch.compile, at 2^27 elements, in cold bursts."""

import argparse
import tempfile

from common import gputune, report
from loops import burst_us, stored_kernel


def compare(folder, run, compiles):
    import torch

    n, cols, real = (run["problem"][name] for name in ("n", "cols", "real"))
    x = (16 * torch.rand(n // cols, cols, device="cuda") - 8).to(getattr(torch, real))
    out, kernel = torch.empty_like(x), stored_kernel(folder, "softmax")
    calls = [lambda: kernel(out, x, n // cols, cols), lambda: out.copy_(x)]
    if compiles:
        torch.compiler.reset()
        compiled = torch.compile(lambda x: torch.softmax(x, -1), dynamic=False)
        calls.append(lambda: compiled(x))
    calls[0]()
    torch.testing.assert_close(out, torch.softmax(x, -1))
    ours, copy, *theirs = burst_us(calls, rounds=15)
    what = f"{real} {cols}: {ours:.1f} us, copy {copy:.1f}" + "".join(f", torch.compile {us:.1f}" for us in theirs)
    has_target = 1024 <= cols <= 65536
    report(what, f"{copy / ours:.1%}", "95%" if has_target else "none", copy / ours >= 0.95 or not has_target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cols", default="32,256,1024,4096,16384,50257,65536,262144")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        document, _ = gputune(
            folder, "tune", "softmax", "--set", f"cols={arguments.cols}", "--set", "real=bfloat16,float32"
        )
        for run in document["runs"]:
            passed = sum(variant["outcome"] == "ok" for variant in run["variants"])
            print(
                run["device"]["name"],
                *run["problem"].values(),
                f"{passed} of {run['valid']} in {run['wall_s']:.1f} s: {run['best']['time_us']:.1f} us,",
                *run["best"]["parameters"].values(),
            )
        for run in document["runs"]:
            compare(folder, run, not arguments.no_compile)


if __name__ == "__main__":
    main()
