"""The files and commands in docs/walkthrough.md, to be run as they stand."""

import os
import re

from support import BUILD, ROOT

TEXT = (ROOT / "docs/walkthrough.md").read_text()
COMMANDS = [line for block in re.findall(r"(?s)```sh\n(.*?)```", TEXT) for line in block.splitlines()]


def write_files(case):
    case.environment["PATH"] = f"{BUILD}{os.pathsep}{case.environment['PATH']}"
    for variable in ("MAKEFLAGS", "MFLAGS"):
        case.environment.pop(variable, None)
    for name, content in re.findall(r"(?sm)^`([\w.]+)`:\n```\w+\n(.*?)```", TEXT):
        case.write(name, content.encode())
