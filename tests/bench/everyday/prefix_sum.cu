#include "real.cuh"

extern "C" __global__ void prefix_sum(real *out, const real *x, int columns)
{
    __shared__ float sums[BLOCK];
    const int row_start = blockIdx.x * columns;
    const int own = threadIdx.x;
    float carry = 0;
    for (int start = 0; start < columns; start += BLOCK) {
        const int j = start + own;
        sums[own] = j < columns ? float(x[row_start + j]) : 0;
        __syncthreads();
        for (int distance = 1; distance < BLOCK; distance *= 2) {
            const float earlier = own >= distance ? sums[own - distance] : 0;
            __syncthreads();
            sums[own] += earlier;
            __syncthreads();
        }
        if (j < columns)
            out[row_start + j] = carry + sums[own];
        carry += sums[BLOCK - 1];
        __syncthreads();
    }
}
