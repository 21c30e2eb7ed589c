// A program with two slow kernels and one that does not matter. It also copies, and leaves the GPU idle.
#include "common.h"

#include <unistd.h>

__constant__ float table[256];

__global__ void looks_up(float *y)
{
    float sum = 0;
    for (int k = 0; k < 256; k++)
        sum += table[(threadIdx.x + k) % 256];
    y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

__global__ void copies(float4 *y, const float4 *x) { y[blockIdx.x * blockDim.x + threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void touches(float *y) { *y = 1; }

int main()
{
    const int n = 1 << 25;
    float *x = on_device<float>(n, [](size_t i) { return i % 9; }), *y;
    cudaMalloc(&y, n * sizeof *y);
    cudaMemcpyToSymbol(table, x, sizeof table, 0, cudaMemcpyDeviceToDevice);
    looks_up<<<4096, 256>>>(y);
    for (int i = 0; i < 20; i++)
        copies<<<n / 1024, 256>>>((float4 *)y, (const float4 *)x);
    usleep(200000);
    touches<<<1, 1>>>(y);
    print_digest(y, 4096);
}
