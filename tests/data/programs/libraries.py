"""One kernel from Triton, and one from CuPy."""

import sys

if sys.argv[1] == "triton":
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def halves(y, x, count, BLOCK: tl.constexpr):
        index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + index, tl.load(x + index, mask=index < count) / 2, mask=index < count)

    x = torch.randn(100000).cuda()
    halves[(98,)](torch.empty_like(x), x, 100000, BLOCK=1024)
    torch.cuda.synchronize()
else:
    import cupy

    print(cupy.sqrt(cupy.arange(100000, dtype="float32"))[-1])
