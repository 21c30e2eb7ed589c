#include "real.cuh"

extern "C" __global__ void gemm(real *c, const real *a, const real *b, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * TILE + ty;
    const int column = blockIdx.x * TILE + tx;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[ty][tx] = 0;
        b_tile[ty][tx] = 0;
        if (row < m && start + tx < k)
            a_tile[ty][tx] = float(a[row * k + start + tx]);
        if (start + ty < k && column < n)
            b_tile[ty][tx] = float(b[(start + ty) * n + column]);
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[ty][i] * b_tile[i][tx];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}
