"""The gputune command. This process becomes the program that is inside the package."""

import os
import signal
import sys

from ._kernel import PROGRAM


def main() -> None:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("GPUTUNE_PYTHON", sys.executable)
    os.execv(PROGRAM, ["gputune", *sys.argv[1:]])


if __name__ == "__main__":
    main()
