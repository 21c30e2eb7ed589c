#include "real.cuh"
#include "block_sum.cuh"

extern "C" __global__ void layer_norm(real *out, const real *x, const real *gain, const real *bias, int columns)
{
    const int start = blockIdx.x * columns;
    float sum = 0;
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        sum += float(x[start + j]);
    const float mean = block_sum(sum) / columns;
    float squares = 0;
    for (int j = threadIdx.x; j < columns; j += BLOCK) {
        const float deviation = float(x[start + j]) - mean;
        squares += deviation * deviation;
    }
    const float scale = rsqrtf(block_sum(squares) / columns + 1e-5f);
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        out[start + j] = (float(x[start + j]) - mean) * scale * float(gain[j]) + float(bias[j]);
}
