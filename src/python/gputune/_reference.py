"""Calls a user's reference function, and takes in what it returns.

The gputune command holds this file too, for src/measure/reference_server.py. So it imports nothing from the package.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


def bind(function: Callable[..., Any], arguments: dict[str, Any], inputs: list[str]) -> Callable[[], Any]:
    """A function gets the arguments that it names. One that names none, such as torch.mm, gets the inputs in order."""
    import functools
    import inspect

    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # a function written in C
        parameters = []
    named = [p for p in parameters if p.name in arguments and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    required = [p for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any_name = any(p.kind is p.VAR_KEYWORD for p in parameters)
    takes_any_position = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    if not any(p in named for p in required) and (required or takes_any_position or not (named or takes_any_name)):
        options = {p.name: arguments[p.name] for p in named if p not in parameters[: len(inputs)]}
        return functools.partial(function, *(arguments[name] for name in inputs), **options)
    positional = [p.name for p in named if p.kind is p.POSITIONAL_ONLY]
    keywords = [name for name in (arguments if takes_any_name else [p.name for p in named]) if name not in positional]
    return functools.partial(function, *map(arguments.get, positional), **{name: arguments[name] for name in keywords})


def name_outputs(returned: Any, roles: dict[str, str]) -> dict[str, Any]:
    """The function may return a dict, its outputs in order, or None if it has written them in place."""
    outputs = [name for name, role in roles.items() if role in ("out", "inout")]
    if returned is None or isinstance(returned, Mapping):
        for name in returned or {}:
            if name not in outputs:
                raise ValueError(f"it returned {name!r}, and the outputs are {', '.join(outputs)}")
        return dict(returned or {})
    values = returned if isinstance(returned, (tuple, list)) else [returned]
    for names in (outputs, [name for name in outputs if roles[name] == "out"]):
        if len(names) == len(values):
            return dict(zip(names, values))
    raise ValueError(f"it returned {len(values)} values; return a dict with some of {', '.join(outputs)}")


def framework_of(array: Any) -> Any:
    """The module of a PyTorch or CuPy array, or None."""
    for module, name in (("torch", "Tensor"), ("cupy", "ndarray")):
        if isinstance(array, getattr(sys.modules.get(module), name, ())):
            return sys.modules[module]
    return None


def to_numpy(value: Any) -> Any:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
    return importlib.import_module("numpy").asarray(value.get() if hasattr(value, "get") else value)


def conform(name: str, value: Any, like: Any) -> Any:
    """The value as a contiguous array with the framework, device, type and size of `like`."""
    framework = framework_of(like)
    if framework and framework_of(value) is not framework:
        is_on_gpu = hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] != 1
        value = framework.from_dlpack(value) if is_on_gpu else framework.asarray(to_numpy(value).copy())
    if hasattr(like, "numel"):
        value, size = value.detach().to(like.device, like.dtype).resolve_neg().contiguous(), like.numel()
    elif framework:
        value, size = framework.ascontiguousarray(value, like.dtype), like.size
    else:
        value, size = to_numpy(value).astype(like.dtype, order="C"), like.size
    count = value.numel() if hasattr(value, "numel") else value.size
    if count != size:
        raise ValueError(f"it gave {count} elements for {name}, which has {size}")
    return value.reshape(-1)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip(": ").replace("\0", "")
