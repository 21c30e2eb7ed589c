#include "real.cuh"
#include "block_sum.cuh"

extern "C" __global__ void dot(float *total, const real *x, const real *y, int n)
{
    const int first = blockIdx.x * BLOCK * ITEMS + threadIdx.x;
    float own = 0;
    for (int item = 0; item < ITEMS; item++) {
        const int i = first + item * BLOCK;
        if (i < n)
            own += float(x[i]) * float(y[i]);
    }
    const float of_block = block_sum(own);
    if (threadIdx.x == 0)
        atomicAdd(total, of_block);
}

extern "C" __global__ void round_total(real *out, const float *total)
{
    *out = *total;
}
