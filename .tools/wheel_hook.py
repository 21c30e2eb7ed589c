"""Builds the package with make, and puts it in the wheel."""

import os
import platform
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildWithMake(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        jobs = len(os.sched_getaffinity(0))
        subprocess.run(["make", f"-j{jobs}", "python", "BUILD=build", f"PYTHON={sys.executable}"], check=True)
        for folder, _, names in os.walk("build/python/gputune"):
            for name in names:
                path = os.path.join(folder, name)
                if not name.endswith(".pyc"):
                    build_data["force_include"][path] = os.path.relpath(path, "build/python")
        # All other libraries are linked in, so the wheel needs only this glibc or a later one.
        glibc = platform.libc_ver()[1].replace(".", "_")
        build_data["tag"] = f"cp39-abi3-manylinux_{glibc}_{platform.machine()}"
        build_data["pure_python"] = False
