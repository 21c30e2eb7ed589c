"""One call's arguments by name, and the copies of them that a reference or a compared function gets."""

from __future__ import annotations

import functools
import importlib
import json
import sys
import zlib
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import Any

from . import _arrays, _native, _reference

DEPTH_LIMIT = 16


def function_name(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def _outline(value: Any, depth: int = 0) -> Any:
    """What can be read off a value the same way in every process: plain constants, and code with what is bound to it."""
    if depth > DEPTH_LIMIT:
        return None
    if isinstance(value, (bool, int, float, str, bytes)):
        return value
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, tuple):
        parts = list(value)
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, value.co_varnames, value.co_consts]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, tuple(value.keywords.items())]
    elif isinstance(value, (FunctionType, MethodType)):
        defaults = getattr(value, "__defaults__", None), tuple((getattr(value, "__kwdefaults__", None) or {}).items())
        parts = [value.__code__, *defaults, getattr(value, "__wrapped__", None)]
    else:
        return getattr(value, "__name__", None) if callable(value) else None
    return [_outline(part, depth + 1) for part in parts]


def function_version(function: Any) -> int:
    """Changes with the function's own code and defaults, and not with its place in a file or with what it calls."""
    return zlib.crc32(repr(_outline(function)).encode())


def blank_like(array: Any) -> Any:
    """An array of the same framework, shape and type. One of an unknown library becomes NumPy's."""
    framework = _reference.framework_of(array)
    if framework:
        return framework.empty_like(array) if hasattr(array, "numel") else _blank_cupy(framework, array)
    if type(array).__module__.startswith("jax"):
        return sys.modules["jax"].block_until_ready(array.copy())
    numpy = importlib.import_module("numpy")
    if hasattr(array, "__cuda_array_interface__"):
        return numpy.empty(array.__cuda_array_interface__["shape"], array.__cuda_array_interface__["typestr"])
    return numpy.empty(array.shape, array.dtype if isinstance(array, numpy.ndarray) else _arrays.type_name(array.dtype))


def _blank_cupy(cupy: Any, array: Any) -> Any:
    with array.device:
        return cupy.empty(array.shape, array.dtype)


class Call:
    def __init__(self, launcher: _native.Launcher, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.space, described, problem, self.is_on_host, self.has_borrowed_array = launcher._describe(
            arguments, keywords
        )
        given = [argument for argument in described if argument]
        self.problem: dict[str, Any] = json.loads(problem)
        self.values = {name: value for name, _, value in given}
        self.roles = {name: role for name, role, _ in given if role}
        self.inputs = [name for name, role in self.roles.items() if role in ("in", "inout")]
        self.failure: Exception | None = None

    def bind(self, function: Callable[..., Any], arrays: dict[str, Any]) -> Callable[[], Any]:
        return _reference.bind(function, {**self.problem, **self.values, **arrays}, self.inputs)

    def cloned_arrays(self) -> dict[str, Any]:
        arrays = {name: self.values[name] for name in self.roles}
        return {name: a.detach().clone() if hasattr(a, "detach") else a.copy() for name, a in arrays.items()}

    def restore(self, clones: dict[str, Any]) -> None:
        for name, role in self.roles.items():
            if role == "inout":
                original = self.values[name]
                clones[name][...] = original.detach() if hasattr(original, "detach") else original

    def run_reference(self, function: Callable[..., Any], addresses: dict[str, int]) -> str | None:
        """The addresses hold one kind of check data, and get the outputs. Gives the reason if it fails."""
        try:
            copies = {name: blank_like(self.values[name]) for name in self.roles}
            for name, role in self.roles.items():
                if role != "scratch":
                    _native.transfer(copies[name], addresses[name], True, self.is_on_host)
            outputs = {**copies, **_reference.name_outputs(self.bind(function, copies)(), self.roles)}
            for name, role in self.roles.items():
                if role in ("out", "inout"):
                    output = _reference.conform(name, outputs[name], copies[name])
                    _native.transfer(output, addresses[name], False, self.is_on_host)
        except Exception as error:
            self.failure = error
            return _reference.describe(error)
        return None
