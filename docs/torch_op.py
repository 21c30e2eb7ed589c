"""A tuned kernel as a PyTorch custom operator, which torch.compile can use. It needs PyTorch 2.4 or later."""

import gputune
import torch

SOURCE = r"""
__global__ void swiglu(float *out, const float *gate, const float *up, long long n)
{
    for (int item = 0; item < ITEMS; item++) {
        long long i = ((long long)blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
        if (i < n)
            out[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
    }
}
"""

kernel = gputune.Kernel(
    source=SOURCE,
    kernel="swiglu",
    parameters={"BLOCK": [128, 256, 512], "ITEMS": [1, 2, 4, 8]},
    launch={"block": "BLOCK", "grid": "cdiv(n, BLOCK * ITEMS)"},
    outputs=["out"],
    reference=lambda gate, up: torch.nn.functional.silu(gate) * up,
)


@torch.library.custom_op("example::swiglu", mutates_args=(), device_types="cuda")
def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    out = gate.new_empty(gate.shape)
    kernel(out, gate.contiguous(), up.expand_as(gate).contiguous(), gate.numel())
    return out


# torch.compile traces with tensors that have no data. This tells it the output's shape.
@swiglu.register_fake
def _(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return gate.new_empty(gate.shape)


if __name__ == "__main__":
    gate, up = torch.randn(2, 4096, 4096, device="cuda")
    compiled = torch.compile(lambda gate, up: swiglu(gate + 1, up).sum(-1), fullgraph=True)
    expected = (torch.nn.functional.silu(gate + 1) * up).sum(-1)
    torch.testing.assert_close(compiled(gate, up), expected, rtol=1e-4, atol=1e-3)
    print(kernel.result)
