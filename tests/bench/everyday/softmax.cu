#include "real.cuh"
#include "block_max.cuh"
#include "block_sum.cuh"

extern "C" __global__ void softmax(real *out, const real *x, int columns)
{
    const int start = blockIdx.x * columns;
    float largest = -FLT_MAX;
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        largest = fmaxf(largest, float(x[start + j]));
    largest = block_max(largest);
    float sum = 0;
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        sum += expf(float(x[start + j]) - largest);
    const float scale = 1 / block_sum(sum);
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        out[start + j] = expf(float(x[start + j]) - largest) * scale;
}
