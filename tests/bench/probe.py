"""`gputune devices --probe` from an empty cache: how long it takes, and its copy beside a plain loop's."""

import json
import subprocess
import tempfile

from common import ROOT, gputune, report


def main():
    with tempfile.TemporaryDirectory() as folder:
        document, seconds = gputune(folder, "devices", "--probe", "--device", 0)
        subprocess.run(["nvcc", ROOT / "tests/data/copy_loop.c", "-lcuda", "-o", f"{folder}/loop"], check=True)
        plain = float(subprocess.check_output([f"{folder}/loop"]))
    device = document["devices"][0]
    print(device["name"], json.dumps(device["probe"]))
    report("the whole command", f"{seconds:.2f} s", "5 s", seconds < 5)
    gap = device["probe"]["copy_gb_per_s"] / plain - 1
    report(f"its copy, beside a plain loop's {plain:.0f} GB/s", f"{gap:+.2%}", "2%", abs(gap) <= 0.02)


if __name__ == "__main__":
    main()
