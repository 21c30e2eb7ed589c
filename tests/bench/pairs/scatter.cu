// Adds each weight to one of 256 totals, which must be zero. A block has a thread for each total.
#include "common.cuh"

extern "C" __global__ void scatter_global(wide *totals, const real *weights, const int *bins, int n)
{
    for (int i = thread_index(); i < n; i += thread_count())
        atomicAdd(&totals[bins[i]], wide(weights[i]));
}

extern "C" __global__ void scatter_shared(wide *totals, const real *weights, const int *bins, int n)
{
    __shared__ wide of_block[256];
    of_block[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_index(); i < n; i += thread_count())
        atomicAdd(&of_block[bins[i]], wide(weights[i]));
    __syncthreads();
    atomicAdd(&totals[threadIdx.x], of_block[threadIdx.x]);
}
