"""What the extension module asks about arrays. It imports no framework that the caller has not."""

from __future__ import annotations

import math
import operator
import sys
from typing import Any

LEGACY_STREAM = 1
DLPACK_GPUS = (2, 13)
TYPE_ALIASES = {
    "complex64": "float2",
    "complex128": "double2",
    "bool": "uint8",
    "float8_e4m3fn": "float8_e4m3",
    "float4_e2m1fn_x2": "float4_e2m1x2",
}
TYPE_KINDS = {"i": "int", "u": "uint", "b": "uint", "f": "float", "c": "complex"}


def quick_calls(array_type: type) -> tuple[Any, ...] | None:
    """How to get an array's address, count, device, contiguity and dtype, each as (is a method, *attributes); then
    the function that gives a device's current stream, and the attribute that has its handle."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and issubclass(array_type, torch.Tensor):
        methods = [(True, name) for name in ("data_ptr", "numel", "get_device", "is_contiguous")]
        raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        stream = (raw_stream, None) if raw_stream else (torch.cuda.current_stream, "cuda_stream")
        return (*methods, (False, "dtype"), *stream)
    if cupy and issubclass(array_type, cupy.ndarray):
        paths = [("data", "ptr"), ("size",), ("data", "device_id"), ("_c_contiguous",), ("dtype",)]
        return (*[(False, *map(sys.intern, path)) for path in paths], cupy.cuda.get_current_stream, "ptr")
    return None


def type_name(dtype: object) -> str:
    name = str(dtype).removeprefix("torch.")
    return TYPE_ALIASES.get(name, name)


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        return int((protocol() if callable(protocol) else protocol)[1])
    return int(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))


def as_integer(value: Any) -> int:
    """NumPy's bool is the one integer with no __index__."""
    return int(value) if str(getattr(value, "dtype", "")) == "bool" else operator.index(value)


def raw_bytes(value: Any) -> bytes:
    return memoryview(value).tobytes()


def _is_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, item_bytes: int) -> bool:
    wanted = [item_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return not strides or 0 in shape or all(n == 1 or a == b for n, a, b in zip(shape, strides, wanted))


def _read_interface(array: Any, interface: dict[str, Any], is_on_gpu: bool) -> tuple[Any, bool]:
    order, kind, item_bytes = interface["typestr"][0], interface["typestr"][1], int(interface["typestr"][2:])
    if order == ">" or interface.get("mask") is not None:
        raise TypeError("it is big-endian, or has a mask")
    count = math.prod(interface["shape"])
    if getattr(getattr(array, "dtype", None), "names", None):  # of structs, which go as bytes
        name, count = "uint8", count * item_bytes
    elif kind in TYPE_KINDS and item_bytes > 1 or kind in "iub":
        name = type_name(f"{TYPE_KINDS[kind]}{8 * item_bytes}")
    else:  # the interface has no name for bfloat16 and the like
        name = type_name(getattr(array, "dtype", interface["typestr"]))
    address, is_read_only = interface["data"]
    is_contiguous = _is_contiguous(interface["shape"], interface.get("strides"), item_bytes)
    return (address or 0, count, name, is_contiguous, is_on_gpu, interface.get("stream")), is_read_only and is_on_gpu


def borrow(array: Any, stream: int) -> tuple[Any, bool]:
    """A DLPack capsule, or an array interface's facts; and whether the array is read-only."""
    is_jax = type(array).__module__.startswith("jax")
    has_dlpack = hasattr(array, "__dlpack__") and hasattr(array, "__dlpack_device__")
    if has_dlpack and array.__dlpack_device__()[0] in DLPACK_GPUS:
        return array.__dlpack__(stream=stream or LEGACY_STREAM), is_jax
    if hasattr(array, "__array_interface__"):
        return _read_interface(array, array.__array_interface__, False)
    if has_dlpack:
        return array.__dlpack__(), is_jax
    if hasattr(array, "__cuda_array_interface__"):
        return _read_interface(array, array.__cuda_array_interface__, True)
    raise TypeError(f"an array is needed, and this is a {type(array).__name__}")
