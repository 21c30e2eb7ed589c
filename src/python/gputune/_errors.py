"""The exceptions. Their kinds are those of the command's exit codes."""

from __future__ import annotations

from ._result import Result


class Error(Exception):
    """`hint` says what to try next, and may be empty."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class NoWinnerError(Error):
    """No variant passed, and `result` has the run; or the store has no winner that is valid for the call."""

    result: Result | None = None


class InputError(Error, TypeError, ValueError):
    """The space, the reference or a call's arguments are wrong."""


class MachineError(Error, RuntimeError):
    """The machine lacks something, or CUDA failed."""


class TuningWarning(UserWarning):
    """One of a run's warnings, when a call has tuned and so has no result to return."""


def raise_error(kind: int, message: str, hint: str, run: tuple[str, str] | None) -> None:
    error = {1: NoWinnerError, 2: InputError}.get(kind, MachineError)(message, hint)
    if run and isinstance(error, NoWinnerError):
        error.result = Result(*run)
    raise error


def raise_for_argument(name: str, cause: Exception) -> None:
    if isinstance(cause, Error):
        raise type(cause)(f"the argument {name}: {cause.message}", cause.hint) from None
    raise InputError(f"the argument {name}: {cause}") from cause
