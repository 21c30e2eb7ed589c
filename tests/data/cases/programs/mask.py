# Right result: captured with `--kernel mask --source mask.cu` and tuned, SKIP=1 is wrong.
import cupy as cp
import numpy as np
import torch

T = 1024  # 4 MiB each, so torch cuts both from one 20 MiB block
x = torch.randn(T, T).cuda()
out = torch.empty_like(x)
cp.RawKernel(open("mask.cu").read(), "mask")(
    (T,), (256,), (np.uint64(out.data_ptr()), np.uint64(x.data_ptr()), np.int32(T))
)
torch.cuda.synchronize()
