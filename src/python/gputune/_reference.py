"""Calls a user's reference function.

The gputune command holds this file too, and runs it as a program for a space's `reference: {python: ...}`. So it
imports nothing from the package. src/measure/python_reference.c is the other end.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

FRAME = "<QQ"  # a message's kind and size
STRUCT_CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float64": "d"}
TORCH_TYPES = {"float8_e4m3": "float8_e4m3fn", "int4x2": "uint8", "float4_e2m1x2": "uint8"}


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
    if not set(named) & set(required) and (required or takes_any_position or not (named or takes_any_name)):
        return functools.partial(function, *(arguments[name] for name in inputs))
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


class SharedArrays:
    """The arrays in the memory that is shared with the worker: tensors if the user's file has imported PyTorch, and
    otherwise NumPy's. NumPy has no bfloat16, so that comes as float32."""

    def __init__(self, memory: memoryview) -> None:
        self.memory = memory
        self.torch = sys.modules.get("torch")
        self.numpy = None if self.torch else importlib.import_module("numpy")

    def _bytes(self, array: dict[str, Any]) -> memoryview:
        return self.memory[array["offset"] : array["offset"] + array["bytes"]]

    def _view(self, array: dict[str, Any]) -> Any:
        if self.numpy:
            is_narrow = array["type"] in TORCH_TYPES or array["type"] == "float8_e5m2"
            if is_narrow and array["type"].startswith("float8"):
                raise TypeError(f"NumPy has no {array['type']}; import torch in the reference's file")
            name = "uint16" if array["type"] == "bfloat16" else "uint8" if is_narrow else array["type"]
            return self.numpy.frombuffer(self._bytes(array), name)
        torch: Any = self.torch
        dtype = getattr(torch, TORCH_TYPES.get(array["type"], array["type"]))
        return torch.frombuffer(self._bytes(array), dtype=dtype) if array["bytes"] else torch.empty(0, dtype=dtype)

    def read(self, array: dict[str, Any]) -> Any:
        view = self._view(array)
        if self.torch:
            return view.cuda() if self.torch.cuda.is_available() else view.clone()
        return (view.astype("uint32") << 16).view("float32") if array["type"] == "bfloat16" else view.copy()

    def write(self, array: dict[str, Any], value: Any) -> None:
        view = self._view(array)
        if self.numpy and array["type"] == "bfloat16":
            real = conform(array["name"], value, self.numpy.empty(view.size, "float32"))
            bits = real.view("uint32")
            view[:] = self.numpy.where(real != real, bits, bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        else:
            view[:] = conform(array["name"], value, view)


def read_scalar(scalar: dict[str, str]) -> Any:
    code = STRUCT_CODES.get(scalar["type"].lstrip("u"), "b")
    values = memoryview(bytes.fromhex(scalar["hex"])).cast(code.upper() if scalar["type"][0] == "u" else code).tolist()  # type: ignore[call-overload]
    return values[0] if len(values) == 1 else tuple(values)


def answer(function: Callable[..., Any], shared: SharedArrays, call: dict[str, Any]) -> None:
    roles = {array["name"]: array["role"] for array in call["arrays"]}
    arguments = {**call["problem"], **{scalar["name"]: read_scalar(scalar) for scalar in call["scalars"]}}
    arguments.update({array["name"]: shared.read(array) for array in call["arrays"]})
    returned = bind(function, arguments, [name for name, role in roles.items() if role != "out"])()
    outputs = {**arguments, **name_outputs(returned, roles)}
    for array in call["arrays"]:
        if array["role"] != "in":
            shared.write(array, outputs[array["name"]])


def serve(path: str, name: str) -> None:
    import json
    import mmap
    import runpy
    import select
    import socket
    import struct
    import threading

    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    (descriptor,) = socket.recv_fds(channel, 1, 1)[1]

    def end_with_parent() -> None:
        hangup = select.poll()
        hangup.register(channel, select.POLLHUP)
        hangup.poll()
        os._exit(1)

    def reply(text: str = "") -> None:
        data = text.encode(errors="replace")
        channel.sendall(struct.pack(FRAME, 0, len(data)) + data)

    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        sys.path.insert(0, os.path.dirname(path))
        namespace = runpy.run_path(path)
        if not callable(namespace.get(name)):
            return reply("it has no such function")
        shared = SharedArrays(memoryview(mmap.mmap(descriptor, 0)))
    except BaseException as error:
        return reply(describe(error))
    reply()
    incoming = channel.makefile("rb")
    while header := incoming.read(struct.calcsize(FRAME)):
        try:
            answer(namespace[name], shared, json.loads(incoming.read(struct.unpack(FRAME, header)[1])))
        except Exception as error:
            reply(describe(error))
        else:
            reply()


if __name__ == "__main__":
    sys.path = [folder for folder in sys.path if folder]  # -c has put the working folder there
    serve(*sys.argv[1:])
