# Right result: in the modes loop, big and graph, at 64 and 512 rows and at any launch, only the tensors are saved, each with
# its own type; every BLOCK passes; every BUG is wrong.
# nvcc -arch=sm_90 -shared -Xcompiler -fPIC pool.cu -o pool.so
# gputune capture --kernel rms --source pool.cu [--launch 3] -o case -- python3 pool.py MODE [ROWS]
import ctypes as c
import sys

import torch

mode = sys.argv[1]
n = int(sys.argv[2]) if len(sys.argv) > 2 else 64
C = 4096
lib = c.CDLL("./pool.so")
torch.manual_seed(0)
if mode == "big":
    t = torch.empty(6 << 30, dtype=torch.uint8, device="cuda")
    del t  # a freed block that later tensors are cut from
x = torch.randn(n, C).bfloat16().cuda()
w = torch.randn(C).bfloat16().cuda()


def address(tensor):
    return c.c_void_p(tensor.data_ptr())


def f():
    o = torch.empty_like(x)
    r = torch.empty(n, device="cuda")
    lib.go(address(o), address(r), address(x), address(w), n, C, c.c_void_p(torch.cuda.current_stream().cuda_stream))
    return o


if mode == "graph":
    g = torch.cuda.CUDAGraph()
    with torch.cuda.graph(g):
        f()
    g.replay()
    g.replay()
elif mode == "builtin":
    y = torch.nn.functional.layer_norm(x, (C,), w, w)
    y = torch.softmax(y @ y.T, -1)
    y = torch.nn.functional.gelu(y)
    y.erfinv()
    torch.special.i0e(y.float())
else:
    for _ in range(4):
        f()
torch.cuda.synchronize()
