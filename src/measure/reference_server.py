"""The process that runs a space's `reference: {python: ...}`. python_reference.c starts it, with the text of
src/python/gputune/_reference.py, the user's file and the function's name as its arguments."""

from __future__ import annotations

import importlib
import json
import mmap
import os
import runpy
import select
import socket
import struct
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

FRAME = "<QQ"  # a message's kind and size
STRUCT_CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float64": "d"}
TORCH_TYPES = {"float8_e4m3": "float8_e4m3fn", "int4x2": "uint8", "float4_e2m1x2": "uint8"}
calling: Any = ModuleType("calling")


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
            real = calling.conform(array["name"], value, self.numpy.empty(view.size, "float32"))
            bits = real.view("uint32")
            view[:] = self.numpy.where(real != real, bits, bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        else:
            view[:] = calling.conform(array["name"], value, view)


def read_scalar(scalar: dict[str, str]) -> Any:
    code = STRUCT_CODES.get(scalar["type"].lstrip("u"), "b")
    code = code.upper() if scalar["type"].startswith("u") else code
    values = [value for (value,) in struct.iter_unpack(code, bytes.fromhex(scalar["hex"]))]
    return values[0] if len(values) == 1 else tuple(values)


def answer(function: Callable[..., Any], shared: SharedArrays, call: dict[str, Any]) -> None:
    roles = {array["name"]: array["role"] for array in call["arrays"]}
    arguments = {**call["problem"], **{scalar["name"]: read_scalar(scalar) for scalar in call["scalars"]}}
    arguments.update({array["name"]: shared.read(array) for array in call["arrays"]})
    returned = calling.bind(function, arguments, [name for name, role in roles.items() if role != "out"])()
    outputs = {**arguments, **calling.name_outputs(returned, roles)}
    for array in call["arrays"]:
        if array["role"] != "in":
            shared.write(array, outputs[array["name"]])


def serve(path: str, name: str) -> None:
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
        return reply(calling.describe(error))
    reply()
    incoming = channel.makefile("rb")
    while header := incoming.read(struct.calcsize(FRAME)):
        try:
            answer(namespace[name], shared, json.loads(incoming.read(struct.unpack(FRAME, header)[1])))
        except Exception as error:
            reply(calling.describe(error))
        else:
            reply()


if __name__ == "__main__":
    exec(sys.argv[1], vars(calling))
    serve(*sys.argv[2:])
