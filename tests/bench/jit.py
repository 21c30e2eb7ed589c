"""What each route to a first result costs repack on a GPU, and how fast a large library is judged."""

import os
import resource
import sys
import tempfile

from common import gputune, report


def print_routes(folder, *arguments):
    found, _ = gputune(folder, "jit", *arguments)
    print(f"{found['device']['name']}: {arguments}: {found['variant']}; context {found['context_us'] / 1e3:.0f} ms")
    for route in found["routes"]:
        if not route["reason"]:
            print(f"  {route['route']:<9} load {route['load_us'] / 1e3:8.2f} ms   kernel {route['time_us']:8.1f} us")


def time_library(folder, path):
    gputune(folder, "jit", path, "--arch", "sm_90")
    _, seconds = gputune(folder, "jit", path, "--arch", "sm_90")
    megabytes = os.path.getsize(path) / 1e6
    report(f"{os.path.basename(path)}, {megabytes:.0f} MB", f"{seconds:.2f} s", "1 s", seconds < 1)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    report("peak memory, with the mapping", f"{peak:.0f} MB", "its size", peak < megabytes + 20)


def main():
    with tempfile.TemporaryDirectory() as folder:
        if len(sys.argv) > 1:
            time_library(folder, sys.argv[1])
            return
        gputune(folder, "tune", "repack")
        print_routes(folder, "repack", "--baseline")
        print_routes(folder, "repack")
        print_routes(folder, "repack_ptx", "--set", "target=20", "--samples", 1)
        print_routes(folder, "repack_ptx", "--samples", 1)


if __name__ == "__main__":
    main()
