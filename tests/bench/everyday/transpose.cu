#include "real.cuh"

extern "C" __global__ void transpose(real *out, const real *in, int rows, int columns)
{
    __shared__ float tile[32][33];
    const int top = blockIdx.y * 32;
    const int left = blockIdx.x * 32;
    const int lane = threadIdx.x;
    for (int i = threadIdx.y; i < 32; i += WARPS)
        if (top + i < rows && left + lane < columns)
            tile[i][lane] = float(in[(top + i) * columns + left + lane]);
    __syncthreads();
    for (int i = threadIdx.y; i < 32; i += WARPS)
        if (left + i < columns && top + lane < rows)
            out[(left + i) * rows + top + lane] = tile[lane][i];
}
