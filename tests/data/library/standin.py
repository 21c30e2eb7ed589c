"""For scripts that run against the stand-in driver: arrays in its memory, and a kernel that it knows."""

import ctypes
import unittest
from pathlib import Path

import gputune
import numpy

check = unittest.TestCase()
driver = ctypes.CDLL("libcuda.so.1")
SOURCE = (Path(__file__).parent.parent / "scripted.cu").read_text().replace("float *x", "const float *x")
GOOD, HALF_WRITTEN, NULL_STORE, HANGS, OVERRUNS, GIVES_NAN, SPOILS_INPUT = range(7)
SLIGHTLY_OFF, DROPS_SIGNS, NEEDS_ALIGNMENT = 11, 15, 25


class Array:
    """It has only the CUDA array interface. `values` is its memory, which the stand-in keeps on the host."""

    def __init__(self, values, dtype="float32", offset=0, **interface):
        values = numpy.asarray(values, dtype)
        address = ctypes.c_uint64()
        assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(values.nbytes + offset)) == 0
        memory = (ctypes.c_char * values.nbytes).from_address(address.value + offset)
        self.values = numpy.frombuffer(memory, dtype).reshape(values.shape)
        self.values[...] = values
        self.__cuda_array_interface__ = {**self.values.__array_interface__, **interface}


def scripted(variants, **more):
    """`variants` has a (behaviour, microseconds) for each value of V. The kernel gives y = 2 * x + 1."""
    behaviours, times = map(list, zip(*variants))
    arguments = {"behaviour": {"value": f"{behaviours}[V]"}, "microseconds": {"value": f"{times}[V]"}}
    keys = {
        "source": SOURCE,
        "kernel": "scripted",
        "parameters": {"V": range(len(variants))},
        "launch": {"block": 256, "grid": "cdiv(n, 256)"},
        "outputs": ["y"],
        "progress": False,
        **more,
        "arguments": {**arguments, **more.get("arguments", {})},
    }
    return gputune.Kernel(**keys)


def data(n=1000, low=-1, high=1, **more):
    return Array(numpy.zeros(n)), Array(numpy.linspace(low, high, n), **more), n


def outcomes(result):
    return [variant.outcome for variant in sorted(result.variants, key=lambda variant: variant.parameters["V"])]


def launched(call):
    """The (behaviour, microseconds) of each launch that the call makes, in any process."""
    log = Path("launches.log")
    log.write_text("")
    call()
    return [(int(line.split()[0]), float(line.split()[1])) for line in log.read_text().splitlines()]


def refused(call, *pieces, kind=gputune.InputError):
    with check.assertRaises(kind) as raised:
        call()
    for piece in pieces:
        check.assertIn(piece, str(raised.exception))
    return raised.exception
