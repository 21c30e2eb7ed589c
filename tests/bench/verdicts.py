"""What the benchmarks of the output check share: their options, and asking gputune for its verdict on a space."""

import argparse
import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from common import GPUTUNE, within

# Long enough that a busy machine never ends a search early.
WHOLE_SPACE = ["--strategy", "exhaustive", "--budget", "600s"]


@dataclass
class Verdict:
    variants: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    failure: str = ""  # why gputune gave no variants


def option_parser(description, parallel):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--before", type=Path, metavar="PATH", help="an older gputune, to run on the same spaces")
    parser.add_argument("--check", action="store_true", help="only compile, with no GPU")
    parser.add_argument("--only", action="append", metavar="NAME", help="names, with commas between; repeatable")
    parser.add_argument("--parallel", type=int, default=parallel, help="spaces at a time (default %(default)s)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="save every row as JSON")
    return parser


def chosen_binaries(parser, options):
    """Gives each gputune to run, under the label `before` or `after`."""
    binaries = {"before": options.before.resolve()} if options.before else {}
    binaries["after"] = GPUTUNE
    for path in binaries.values():
        if not path.is_file():
            parser.error(f"there is no {path}")
    return binaries


def chosen_names(parser, options, names):
    wanted = ",".join(options.only).split(",") if options.only else names
    for name in wanted:
        if name not in names:
            parser.error(f"there is no {name}; choose from {', '.join(names)}")
    return [name for name in names if name in wanted]


def judge(binary, folder, space, arguments, only_compile):
    """Tunes or compiles a space. Calls with the same `folder` share its caches, and each space has its own store."""
    folder.mkdir(exist_ok=True)
    if only_compile:
        command = ["check", space, "--arch", "sm_90"]
    else:
        command = ["tune", space, "--timeout", "5s", "--fresh", "--db", folder / f"{space.stem}.db"]
    process = subprocess.run(
        [binary, *command, *WHOLE_SPACE, *arguments, "--json"], capture_output=True, text=True, **within(folder)
    )
    try:
        document = json.loads(process.stdout)
        run = document if only_compile else document["runs"][0]
        return Verdict(run["variants"], run["warnings"])
    except (ValueError, LookupError):
        return Verdict(failure=f"exit status {process.returncode}: {process.stderr.strip()[-1000:]}")


def save_rows(options, rows):
    if options.output:
        options.output.write_text(json.dumps(rows, indent=1) + "\n")


def alarm(message):
    # One write, so that threads do not mix their lines.
    print(f"!!! {message}\n", end="", flush=True)
