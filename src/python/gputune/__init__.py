"""Tunes a CUDA kernel on your own arrays, and launches the winner. docs/python.md is the manual."""

from ._errors import Error, InputError, MachineError, NoWinnerError, TuningWarning
from ._kernel import Kernel
from ._native import VERSION as __version__
from ._result import Comparison, Result, Variant

__all__ = [
    "Comparison",
    "Error",
    "InputError",
    "Kernel",
    "MachineError",
    "NoWinnerError",
    "Result",
    "TuningWarning",
    "Variant",
    "__version__",
]
