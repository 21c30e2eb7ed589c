// Both kernels have blocks that are too small. The radius and the repeats must stay as they are.
#include "smooth.h"

#include <chrono>
#include <cstdio>
#include <vector>

__global__ void square(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        x[i] = (i % 7) * (i % 7);
}

int main()
{
    const int n = 4000037;
    float *x, *y;
    cudaMalloc(&x, n * sizeof(float));
    cudaMalloc(&y, n * sizeof(float));
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < config::kRepeats; i++) {
        square<<<(n + 31) / 32, 32>>>(x, n);
        smooth_on_gpu(y, x, n);
    }
    std::vector<float> host(n);
    cudaMemcpy(host.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%d threads\n%.2f\n", config::kThreads, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    printf("%g %g\n", host[5], host[n - 1]);
}
