"""tests/data/library/softmax.cu in Triton, with the same three axes, for library.py."""

import itertools

import triton
import triton.language as tl


@triton.jit
def softmax(out, x, cols, TILE: tl.constexpr, UNROLL: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) * cols
    lanes = tl.arange(0, TILE)
    top, total = tl.full([TILE], -3e38, tl.float32), tl.zeros([TILE], tl.float32)
    for start in tl.range(0, cols, TILE, loop_unroll_factor=UNROLL):
        values = tl.load(x + row + start + lanes, start + lanes < cols, -float("inf"))
        higher = tl.maximum(top, values)
        total = total * tl.exp(top - higher) + tl.exp(values - higher)
        top = higher
    highest = tl.max(top)
    scale = 1 / tl.sum(total * tl.exp(top - highest))
    for start in tl.range(0, cols, TILE, loop_unroll_factor=UNROLL):
        values = tl.load(x + row + start + lanes, start + lanes < cols)
        tl.store(out + row + start + lanes, tl.exp(values - highest) * scale, start + lanes < cols)


def softmax_for(axes):
    configs = [
        triton.Config({"TILE": block * items, "UNROLL": unroll}, num_warps=block // 32)
        for block, items, unroll in itertools.product(*axes.values())
    ]
    return triton.autotune(configs, key=["cols"])(softmax)
