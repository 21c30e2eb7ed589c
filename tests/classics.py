"""Builds programs round the exported headers of scan, reduce, matmul, fft and eigenvalues."""

import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROBLEMS = ROOT / "tests/data/classics"

# 1, primes, and one past a tile. For eigenvalues, the second number is the kind of matrix.
AWKWARD_SIZES = {
    "scan": ["1", "2", "509", "513", "8193", "32769", "1000003"],
    "reduce": ["1", "2", "509", "1025", "32769", "1000003"],
    "matmul": ["1,1,1", "1,509,3", "129,257,33", "257,263,67", "260,516,100", "512,512,8"],
    "fft": ["1", "3", "33"],
    "eigenvalues": ["1", "2", "257", "2053", *(f"{n},{kind}" for kind in range(1, 7) for n in (3, 421))],
}


def build(gputune, folder, space, sets, arch, main=PROBLEMS / "check.cu", libraries=()):
    """Exports the winner stored in `folder` for these --set options, and gives the program's path."""
    place = Path(folder) / "-".join([space, main.stem, *sets[1::2]])
    place.mkdir()
    export = [gputune, "export", space, *sets]
    quiet = {"cwd": folder, "text": True, "stderr": subprocess.DEVNULL}
    subprocess.check_output([*export, "-o", place / f"{space}_tuned.h"], **quiet)
    flags = shlex.split(subprocess.check_output([*export, "--format", "flags"], **quiet))
    options = [flag for flag in flags if not flag.startswith("-D")]
    folders = [f"-I{path}" for path in (place, PROBLEMS, ROOT / "ptx_templates")]
    problem = [f'-DPROBLEM="{space}.cuh"', f"-DPROBLEM_IS_{space}"]
    command = ["nvcc", "-O2", f"-arch=sm_{arch}", *options, *folders, *problem, main, *libraries]
    subprocess.run([*command, "-o", place / "program"], check=True)
    return place / "program"


def sanitize(program, space, tool):
    """Gives compute-sanitizer's exit status and output."""
    command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9", program, *AWKWARD_SIZES[space][:6]]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    return done.returncode, done.stdout
