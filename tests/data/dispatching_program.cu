// Runs an exported softmax at each width that it is given. It prints whether a fallback served, and the largest error.
#include "softmax_tuned.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

static double largest_error(const float *out, const float *in, long long cols)
{
    double sum = 0, largest = 0;
    for (long long i = 0; i < cols; i++)
        sum += exp((double)in[i]);
    for (long long i = 0; i < cols; i++) {
        const double error = fabs(out[i] * sum / exp((double)in[i]) - 1);
        largest = error <= largest ? largest : error;
    }
    return largest;
}

int main(int count, char **arguments)
{
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    for (int i = 1; i < count; i++) {
        const long long cols = atoll(arguments[i]), n = 3 * cols;
        const softmax_config *config = softmax_config_for(gpu.name, 10 * gpu.major + gpu.minor, n, cols, "float32");
        softmax_module module;
        float *in, *out;
        cudaMallocHost(&in, n * sizeof(float));
        cudaMallocHost(&out, n * sizeof(float));
        for (long long k = 0; k < n; k++)
            in[k] = k * 7 % 13 - 6.0f, out[k] = -1;
        if (softmax_load(&module, config) || softmax_launch(&module, 0, n, cols, (CUdeviceptr)out, (CUdeviceptr)in) ||
            cudaDeviceSynchronize())
            return 1;
        printf("%d %g\n", config->is_fallback, largest_error(out + 2 * cols, in + 2 * cols, cols));
        softmax_unload(&module);
    }
}
