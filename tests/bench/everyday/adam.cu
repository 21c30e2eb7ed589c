#include "real.cuh"

extern "C" __global__ void adam(real *weights, float *means, float *squares, const real *gradients, float rate,
                                float decay, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    const float gradient = gradients[i];
    const float weight = weights[i];
    const float mean = 0.9f * means[i] + 0.1f * gradient;
    const float square = 0.999f * squares[i] + 0.001f * gradient * gradient;
    means[i] = mean;
    squares[i] = square;
    weights[i] = weight - rate * (mean / (sqrtf(square) + 1e-8f) + decay * weight);
}
