import json

from support import CUDA_INCLUDE, GpuCase
from tensor_maps import TensorMapCases

# Prints whether the driver encodes each map of a JSON list.
ENCODER = """
import ctypes, json, sys
cuda, context, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(1 << 24))
room = ctypes.create_string_buffer(256)
aligned = ctypes.c_void_p(-(-ctypes.addressof(room) // 128) * 128)
wide, narrow = ctypes.c_uint64 * 5, ctypes.c_uint32 * 5
for m in json.load(open("maps.json")):
    print(0 == cuda.cuTensorMapEncodeTiled(
        aligned, 7, 3, ctypes.c_void_p(address.value + m["OFFSET"]), wide(64, 8, m["DEPTH"]), wide(m["STRIDE"], 4096),
        narrow(m["WIDTH"], m["HEIGHT"], 1), narrow(1, m["STEP"], 1), m["INTERLEAVE"] // 16,
        [0, 32, 64, 128].index(m["SWIZZLE"]), 0, 0))
"""


class TensorMaps(TensorMapCases, GpuCase):
    driver_flags = (f"-I{CUDA_INCLUDE}", f"-L{CUDA_INCLUDE}/../lib64/stubs", "-lcuda")

    def setUp(self):
        super().setUp()
        if self.arch < 90:
            self.skipTest("tensor maps need sm_90")

    def test_the_rules_are_the_drivers(self):
        keys = """of: x, dims: [64, 8, DEPTH], strides: [STRIDE, 4096], box: [WIDTH, HEIGHT, 1], offset: OFFSET,
                  element_strides: [1, STEP, 1], interleave: INTERLEAVE, swizzle: SWIZZLE"""
        axes = """[16], DEPTH: [2, 0], STRIDE: [256, 272, 264], WIDTH: [8, 4, 6, 32, 64], HEIGHT: [4, 256, 257],
                  OFFSET: [0, 16, 8], STEP: [1, 8, 9], INTERLEAVE: [0, 16, 32], SWIZZLE: [0, 32, 128]"""
        space = self.mapped(keys, axes)
        variants = self.json("check", space, "--strategy", "exhaustive")["variants"]
        self.write("maps.json", json.dumps([variant["parameters"] for variant in variants]))
        verdicts = self.python(ENCODER).stdout.split()
        self.assertEqual(len(verdicts), 7290)
        disputed = [v for v, said in zip(variants, verdicts) if str(v["outcome"] == "ok") != said]
        values = {name: {v["parameters"][name] for v in disputed} for name in variants[0]["parameters"]}
        self.assertEqual(len(disputed), 0, (values, {v["reason"] for v in disputed}))
