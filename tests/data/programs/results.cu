// Brings a result to the host in each usual way, and prints none. SPOILT makes one of them wrong, or a launch fail or overrun.
#include <cstdio>
#define SPOILT 0
constexpr int count = 256, bytes = count * sizeof(float);
__device__ float symbol[count];

__global__ void fill(float *y, int way)
{
    y[threadIdx.x] = threadIdx.x + 1000 * way + 100 * (way == SPOILT && threadIdx.x == 200);
}

int main(int words, char **)
{
    static float host[2 * count];
    float *y, *pinned, *of_symbol;
    cudaStream_t stream;
    cudaMalloc(&y, bytes);
    cudaMallocHost(&pinned, bytes);
    cudaGetSymbolAddress((void **)&of_symbol, symbol);
    cudaStreamCreate(&stream);
    fill<<<1, count>>>(y, 1);
    if (words > 1) {
        cudaMemset(y, 0, bytes);
        cudaMemcpy(host, y, bytes, cudaMemcpyDeviceToHost);
        return puts("PASS") < 0;
    }
    cudaMemcpy(host, y, bytes, cudaMemcpyDeviceToHost);
    fill<<<1, count>>>(y, 2);
    cudaMemcpy(host, y, bytes, cudaMemcpyDefault);
    fill<<<1, count, 0, stream>>>(y, 3);
    cudaMemcpyAsync(pinned, y, bytes, cudaMemcpyDeviceToHost, stream);
    fill<<<1, count, 0, stream>>>(y, 4);
    cudaMemcpyAsync(pinned, y, bytes, cudaMemcpyDefault, stream);
    fill<<<1, count>>>(of_symbol, 5);
    cudaMemcpyFromSymbol(host, symbol, bytes);
    fill<<<1, count>>>(y, 6);
    cudaMemcpy2D(host, 128, y, 64, 64, 16, cudaMemcpyDeviceToHost);
    fill<<<1, count>>>(y, 7);
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(y, 64, 64, 4);
    box.dstPtr = make_cudaPitchedPtr(host, 128, 64, 4);
    box.extent = make_cudaExtent(64, 4, 4);
    box.kind = cudaMemcpyDefault;
    cudaMemcpy3D(&box);
    fill<<<1, SPOILT == 8 ? 2048 : count>>>(SPOILT == 9 ? nullptr : y, 11);
    fill<<<1, SPOILT == 10 ? 2 * count : count>>>(y, 11);
    cudaFree(y);
    puts("PASS");
}
