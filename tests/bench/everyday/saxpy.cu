#include "real.cuh"

extern "C" __global__ void saxpy(real *y, const real *x, float a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * float(x[i]) + float(y[i]);
}
