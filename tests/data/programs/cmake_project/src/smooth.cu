#include "smooth.h"

template <int Threads> __global__ void smooth(float *y, const float *x, int n)
{
    int i = blockIdx.x * Threads + threadIdx.x;
    float sum = 0;
    for (int k = max(i - config::kRadius, 0); k <= min(i + config::kRadius, n - 1); k++)
        sum += x[k];
    if (i < n)
        y[i] = sum;
}

void smooth_on_gpu(float *y, const float *x, int n)
{
    using config::kThreads;
    smooth<kThreads><<<(n + kThreads - 1) / kThreads, kThreads>>>(y, x, n);
}
