#include "real.cuh"
#include "block_max.cuh"

extern "C" __global__ void maximum(real *out, const real *x, int n)
{
    float own = -FLT_MAX;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        own = fmaxf(own, float(x[i]));
    const float of_block = block_max(own);
    if (threadIdx.x == 0)
        out[blockIdx.x] = of_block;
}
