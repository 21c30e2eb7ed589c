// A row for each block. A thread keeps ITEMS loads in flight, and a running maximum and sum.
#include <math.h>

template <bool IS_MAX> __device__ float across_block(float value)
{
    __shared__ float parts[32];
    for (int distance = 16; distance; distance /= 2) {
        float other = __shfl_xor_sync(~0U, value, distance);
        value = IS_MAX ? fmaxf(value, other) : value + other;
    }
    if (threadIdx.x % 32 == 0)
        parts[threadIdx.x / 32] = value;
    __syncthreads();
    value = parts[0];
    for (int warp = 1; warp < BLOCK / 32; warp++)
        value = IS_MAX ? fmaxf(value, parts[warp]) : value + parts[warp];
    return value;
}

template <int ITEMS> __global__ void softmax(float *out, const float *x, int rows, int cols)
{
    x += (size_t)blockIdx.x * cols;
    out += (size_t)blockIdx.x * cols;
    float top = -3e38F, sum = 0;
#pragma unroll UNROLL
    for (int start = threadIdx.x; start < cols; start += BLOCK * ITEMS) {
        float values[ITEMS], higher = top;
        for (int i = 0; i < ITEMS; i++) {
            values[i] = start + i * BLOCK < cols ? x[start + i * BLOCK] : -INFINITY;
            higher = fmaxf(higher, values[i]);
        }
        sum *= __expf(top - higher);
        top = higher;
        for (int i = 0; i < ITEMS; i++)
            sum += __expf(values[i] - top);
    }
    float highest = across_block<true>(top);
    float scale = 1 / across_block<false>(sum * __expf(top - highest));
#pragma unroll UNROLL
    for (int start = threadIdx.x; start < cols; start += BLOCK * ITEMS) {
        float values[ITEMS];
        for (int i = 0; i < ITEMS; i++)
            values[i] = start + i * BLOCK < cols ? x[start + i * BLOCK] : 0;
        for (int i = 0; i < ITEMS; i++)
            if (start + i * BLOCK < cols)
                out[start + i * BLOCK] = __expf(values[i] - highest) * scale;
    }
}
