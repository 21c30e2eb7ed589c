#include "real.cuh"

extern "C" __global__ void convolution(real *out, const real *signal, const real *weights, int n)
{
    __shared__ float window[BLOCK + TAPS - 1];
    const int first = blockIdx.x * BLOCK;
    for (int i = threadIdx.x; i < BLOCK + TAPS - 1; i += BLOCK) {
        const int from = first + i - TAPS / 2;
        window[i] = 0;
        if (from >= 0 && from < n)
            window[i] = float(signal[from]);
    }
    __syncthreads();
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++)
        sum += float(weights[tap]) * window[threadIdx.x + tap];
    const int at = first + threadIdx.x;
    if (at < n)
        out[at] = sum;
}
