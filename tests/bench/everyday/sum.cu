#include "real.cuh"
#include "block_sum.cuh"

extern "C" __global__ void sum(float *total, const real *x, int n)
{
    float own = 0;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        own += float(x[i]);
    const float of_block = block_sum(own);
    if (threadIdx.x == 0)
        atomicAdd(total, of_block);
}
