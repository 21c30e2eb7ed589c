"""The Kernel. A call goes straight to the extension module, which comes back here only to tune."""

from __future__ import annotations

import functools
import operator
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from . import _native, _space
from ._call import Call, function_name, function_version
from ._errors import InputError, TuningWarning
from ._progress import ProgressBar
from ._result import Comparison, Result

PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "gputune")
COUNT_LIMIT = 2**31


def _count(name: str, value: int | None) -> int:
    if value is not None and not 0 < operator.index(value) < COUNT_LIMIT:
        raise InputError(f"{name} is {value}, and must be a count from 1")
    return value or 0


def _autotunes_by_default() -> bool:
    word = os.environ.get("GPUTUNE_AUTOTUNE", "").strip().lower()
    if word not in ("", "0", "1", "false", "true", "off", "on", "no", "yes"):
        raise InputError(f"GPUTUNE_AUTOTUNE is {word!r}, and must be 0 or 1")
    return word not in ("0", "false", "off", "no")


class Kernel(_native.Launcher):
    """A CUDA kernel with parameters to tune. Calling it launches the winner, and first tunes if the key is new.

    Give a space file or a built-in's name; or `source`, as text or a path, with any other keys of a space file.

    key           the integer arguments whose change calls for a new tuning; all of them by default
    reference     a function that gives the right outputs
    compare_with  a function to time beside the winner
    autotune      with False, a call never tunes, and runs the nearest valid stored winner
    progress      with False, tuning prints nothing

    The other keywords are the options of `gputune tune`, with times in seconds.
    """

    def __init__(
        self,
        space: str | os.PathLike[str] | None = None,
        *,
        key: Iterable[str] | None = None,
        reference: Callable[..., Any] | None = None,
        compare_with: Callable[..., Any] | None = None,
        autotune: bool | None = None,
        progress: bool = True,
        db: str | os.PathLike[str] | None = None,
        budget: float = 60,
        timeout: float = 10,
        max_evals: int | None = None,
        jobs: int | None = None,
        strategy: str = "auto",
        l2: str | None = None,
        timing: str | None = None,
        objective: str | None = None,
        replace: bool = False,
        **keys: Any,
    ) -> None:
        if l2 not in (None, "cold", "warm"):
            raise InputError(f'l2 is "cold" or "warm", and not {l2!r}')
        if l2 == "cold" and (timing in ("graph", "sustained") or objective == "energy"):
            raise InputError("in that mode the launches run back to back, so the L2 cache cannot be cold")
        for name, function in (("reference", reference), ("compare_with", compare_with)):
            if function is not None and not callable(function):
                raise InputError(f"{name} must be a function", "a reference kernel goes under `verify`")
        keys = {name: value for name, value in keys.items() if value is not None}
        folder, files = _space.files(keys) if space is None else (".", [])
        super().__init__(
            space=None if space is None else os.fspath(space),
            files=files,
            folder=folder,
            sets=[] if space is None else _space.settings(keys),
            key=None if key is None else [key] if isinstance(key, str) else list(key),
            db=None if db is None else os.fspath(db),
            strategy=strategy,
            budget=budget,
            timeout=timeout,
            max_evals=_count("max_evals", max_evals),
            jobs=_count("jobs", jobs),
            warm_l2=l2 == "warm",
            timing=timing,
            objective=objective,
            replace=replace,
            program=PROGRAM,
            python=sys.executable or None,
            reference_name=None if reference is None else function_name(reference),
            reference_version=function_version(reference),
        )
        self.autotune = _autotunes_by_default() if autotune is None else bool(autotune)
        self.progress = progress
        self.compare_with = compare_with
        self.result: Result | None = None  # of the latest tuning
        self._reference = reference

    def __deepcopy__(self, memo: object) -> Kernel:
        """Like a function, it is shared by the copies of a model that holds it."""
        return self

    def tune(self, /, *arguments: Any, **keywords: Any) -> Result:
        """Tunes on a copy of these arguments, even if the store has a winner for them, and stores the run."""
        result = self._tune_with_bar(arguments, keywords, only_if_needed=False)
        assert result is not None
        return result

    def _tune_new_key(self, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> None:
        result = self._tune_with_bar(arguments, keywords or {}, only_if_needed=True)
        for warning in result.warnings if result else []:
            warnings.warn(warning, TuningWarning, stacklevel=2)

    def _tune_with_bar(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any], only_if_needed: bool
    ) -> Result | None:
        call = Call(self, arguments, keywords)
        if self.compare_with and (call.is_on_host or call.has_borrowed_array):
            raise InputError("compare_with needs all arrays from PyTorch or all from CuPy, on the GPU")
        reference = functools.partial(call.run_reference, self._reference) if self._reference is not None else None
        bar = ProgressBar(call.space, self.progress)
        try:
            run = self._tune(arguments, keywords, only_if_needed, bar.update, reference)
        except InputError as error:
            raise error from call.failure
        finally:
            call.failure = None  # its traceback holds copies of the arrays
            bar.clear()
        if run is None:
            return None
        result = self.result = Result(*run)
        if self.compare_with:
            self._add_comparison(result, self.compare_with, call)
        bar.finish(result.headline() + (f"; {result.comparison}" if result.comparison else ""))
        return result

    def _add_comparison(self, result: Result, function: Callable[..., Any], call: Call) -> None:
        clones = call.cloned_arrays()
        keywords = {**call.problem, **call.values, **clones}
        winner_us, time_us, includes_host = self._compare(
            (), keywords, call.bind(function, clones), functools.partial(call.restore, clones)
        )
        result.comparison = Comparison(function_name(function), time_us, winner_us)
        if includes_host:
            result.warnings.append("compare_with waits for the GPU, so its time includes the host's work")
