// One launch of each awkward kind.
#include "common.h"

#define KERNEL(name) __global__ void name(float *y, const float *x, int n)
#define INDEX (int)(blockIdx.x * blockDim.x + threadIdx.x)

__device__ unsigned total;

__global__ void adds(float *y, const float *x, int n)
{
    extern __shared__ float staged[];
    staged[threadIdx.x] = INDEX < n ? x[INDEX] : 0;
    if (INDEX < n)
        y[INDEX] += staged[threadIdx.x], atomicAdd(&total, 1);
}

KERNEL(in_a_graph) { y[INDEX] = x[INDEX]; }
KERNEL(reads_the_host) { y[INDEX] = x[INDEX] + 1; }
KERNEL(reads_managed) { y[INDEX] = x[INDEX] + 2; }

__global__ void samples(float *y, cudaTextureObject_t texture)
{
    y[INDEX] = tex1Dfetch<float>(texture, INDEX);
}

__global__ void twice(float *y) { y[INDEX] *= 2; }
__global__ void twice(int *y) { y[INDEX] *= 2; }

int main()
{
    const int n = 4096;
    float *x = on_device<float>(n, [](size_t i) { return i % 7; }), *y, *pinned, *managed;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocAsync(&y, n * sizeof *y, stream);
    cudaMemsetAsync(y, 0, n * sizeof *y, stream);

    cudaLaunchConfig_t config = {dim3(n / 128), dim3(128), 128 * sizeof(float), stream, nullptr, 0};
    for (int launch = 0; launch < 3; launch++)
        cudaLaunchKernelEx(&config, adds, y, (const float *)x, n - launch);
    cudaStreamSynchronize(stream);
    print_digest(y, n * sizeof *y);

    twice<<<n / 128, 128, 0, stream>>>(y);

    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    in_a_graph<<<n / 128, 128, 0, stream>>>(y, x, n);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&runnable, graph, 0);
    cudaGraphLaunch(runnable, stream);
    cudaStreamSynchronize(stream);

    cudaMallocHost(&pinned, n * sizeof *x);
    cudaMallocManaged(&managed, n * sizeof *x);
    for (int i = 0; i < n; i++)
        pinned[i] = managed[i] = i;
    reads_the_host<<<n / 128, 128>>>(y, pinned, n);
    reads_managed<<<n / 128, 128>>>(y, managed, n);

    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {x, cudaCreateChannelDesc<float>(), n * sizeof *x};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    samples<<<n / 128, 128>>>(y, texture);
    print_digest(y, n * sizeof *y);
}
