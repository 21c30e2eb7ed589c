#include "real.cuh"

extern "C" __global__ void scatter_add(float *totals, const real *weights, const int *bins, int n)
{
    __shared__ float of_block[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK)
        of_block[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        atomicAdd(&of_block[bins[i]], float(weights[i]));
    __syncthreads();
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK)
        atomicAdd(&totals[bin], of_block[bin]);
}
