// Kernels that reach memory in every way but through a plain argument. The first argument chooses a group.
#include "common.h"

#include <string.h>

#define INDEX (int)(blockIdx.x * blockDim.x + threadIdx.x)
const int N = 4096;

struct Node {
    Node *next;
    float value;
};

__global__ void walks(float *sum, const Node *node)
{
    float total = 0;
    for (; node; node = node->next)
        total += node->value;
    sum[INDEX] = total + INDEX;
}

// The table is large, its pointers start far into it, and the kernel changes it.
__global__ void advances(float **table)
{
    float **entry = table + 100000 + INDEX;
    *(*entry)++ += 1;
}

namespace {
__device__ int hidden[4];
}
namespace outer {
static __constant__ float gain;
__device__ float *target;
} // namespace outer

__global__ void uses_variables()
{
    outer::target[INDEX] = outer::gain * hidden[INDEX % 4];
}

__global__ void allocates(int *out)
{
    volatile int *block = (volatile int *)malloc(32 << 20);
    block[5] = 7;
    *out = block[5];
    free((void *)block);
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__global__ void __cluster_dims__(2) clustered(float *y) { y[INDEX] = __clusterRelativeBlockRank() + 1; }
__global__ void launched_in_clusters(float *y) { y[INDEX] = __clusterRelativeBlockRank() + 1; }
#else
__global__ void clustered(float *) {}
__global__ void launched_in_clusters(float *) {}
#endif

static void memory(float *y)
{
    Node *head = nullptr;
    for (int i = 0; i < 1000; i++)
        head = on_device<Node>(1, [&](size_t) { return Node{head, (float)i}; });
    walks<<<1, 32>>>(y, head);
    print_digest(y, N * sizeof *y);
    advances<<<N / 128, 128>>>(on_device<float *>(100000 + N, [&](size_t i) { return i < 100000 ? nullptr : y + i - 100000; }));
    print_digest(y, N * sizeof *y);

    const int numbers[] = {3, 5, 7, 9};
    const float gain = 1.5f;
    cudaMemcpyToSymbol(hidden, numbers, sizeof numbers);
    cudaMemcpyToSymbol(outer::gain, &gain, sizeof gain);
    cudaMemcpyToSymbol(outer::target, &y, sizeof y);
    uses_variables<<<N / 128, 128>>>();
    print_digest(y, N * sizeof *y);

    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 128 << 20);
    allocates<<<1, 1>>>((int *)y);
    clustered<<<N / 128, 128>>>(y);
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {4, 1, 1};
    cudaLaunchConfig_t config = {dim3(N / 128), dim3(128), 0, 0, &cluster, 1};
    cudaLaunchKernelEx(&config, launched_in_clusters, y);
    cudaGetLastError(); // an older GPU refuses that
}

__global__ void filters(float *y, cudaTextureObject_t picture)
{
    y[INDEX] = tex2D<float4>(picture, INDEX * 0.0013f, INDEX * 0.0007f).z;
}

__global__ void reads_rows(float *y, cudaTextureObject_t rows) { y[INDEX] = tex2D<float>(rows, INDEX % 100, INDEX / 100 % 30); }

__global__ void paints(cudaSurfaceObject_t canvas)
{
    float old = surf3Dread<float>(canvas, INDEX % 16 * 4, INDEX / 16 % 16, INDEX / 256);
    surf3Dwrite(2 * old + 1, canvas, INDEX % 16 * 4, INDEX / 16 % 16, INDEX / 256);
}

static void textures(float *y, float *x)
{
    cudaChannelFormatDesc colours = cudaCreateChannelDesc<uchar4>(), floats = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaTextureDesc sampling = {{cudaAddressModeWrap, cudaAddressModeMirror}, cudaFilterModeLinear, cudaReadModeNormalizedFloat};
    cudaTextureObject_t texture;
    sampling.normalizedCoords = 1;
    cudaMallocArray(&resource.res.array.array, &colours, 50, 20);
    cudaMemcpy2DToArray(resource.res.array.array, 0, 0, x, 200, 200, 20, cudaMemcpyDeviceToDevice);
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    filters<<<N / 128, 128>>>(y, texture);
    print_digest(y, N * sizeof *y);

    cudaResourceDesc pitched = {cudaResourceTypePitch2D};
    pitched.res.pitch2D = {x, floats, 100, 30, 512};
    sampling = {};
    cudaCreateTextureObject(&texture, &pitched, &sampling, nullptr);
    reads_rows<<<N / 128, 128>>>(y, texture);

    cudaSurfaceObject_t canvas;
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(16, 16, 16);
    cudaMalloc3DArray(&resource.res.array.array, &floats, copy.extent, cudaArraySurfaceLoadStore);
    copy.srcPtr = make_cudaPitchedPtr(x, 64, 16, 16);
    copy.dstArray = resource.res.array.array;
    copy.kind = cudaMemcpyDeviceToDevice;
    cudaMemcpy3D(&copy);
    cudaCreateSurfaceObject(&canvas, &resource);
    paints<<<N / 128, 128>>>(canvas);
}

__global__ void doubles(float *y, const float *x) { y[INDEX] = 2 * x[INDEX]; }
template <int A, int B> __global__ void shifts(float *y, float by) { y[INDEX] += A * by + B; }

// Each launch of the graph has another value of `by`, by both ways of updating it.
static void graphs(float *y, float *x)
{
    cudaStream_t stream;
    cudaGraph_t graphs[2];
    cudaGraphExec_t runnable;
    cudaGraphExecUpdateResultInfo result;
    static float last;
    static int calls;
    cudaStreamCreate(&stream);
    for (int i = 0; i < 2; i++) {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        doubles<<<N / 128, 128, 0, stream>>>(y, x);
        shifts<1, 2><<<N / 128, 128, 0, stream>>>(y, 1.25f + i);
        cudaMemcpyAsync(x, y, N * sizeof *y, cudaMemcpyDeviceToDevice, stream);
        cudaMemcpyAsync(&last, y, sizeof last, cudaMemcpyDeviceToHost, stream);
        cudaLaunchHostFunc(stream, [](void *count) { ++*(int *)count; }, &calls);
        cudaStreamEndCapture(stream, &graphs[i]);
    }
    cudaGraphInstantiateWithFlags(&runnable, graphs[0], 0);
    cudaGraphLaunch(runnable, stream);
    cudaGraphExecUpdate(runnable, graphs[1], &result);
    cudaGraphLaunch(runnable, stream);

    cudaGraphNode_t nodes[8];
    cudaKernelNodeParams changed;
    size_t count = 8;
    float by = 7.5f;
    void *arguments[] = {&y, &by};
    cudaGraphGetNodes(graphs[0], nodes, &count);
    cudaGraphKernelNodeGetParams(nodes[1], &changed);
    changed.kernelParams = arguments;
    cudaGraphExecKernelNodeSetParams(runnable, nodes[1], &changed);
    cudaGraphDestroy(graphs[0]);
    cudaGraphLaunch(runnable, stream);
    cudaGraphLaunch(runnable, stream);
    cudaStreamSynchronize(stream);
    printf("%zu nodes, %d calls, %g\n", count, calls, last);
}

__global__ void appends(int *list, int *length, const float *x)
{
    if (x[INDEX % N] > 0.5f)
        list[atomicAdd(length, 1)] = INDEX;
}

// Its terms cancel, so the order of the additions shows in the leading digits.
__global__ void accumulates(float *sums, const float *x)
{
    atomicAdd(&sums[INDEX % 256], (blockIdx.x < gridDim.x / 2 ? 100 : -100) * x[INDEX % N] + 0.01f);
}

// The border is never written, and the second launch writes what the first did.
__global__ void smooths(float *y, const float *x)
{
    if (INDEX > 0 && INDEX < N - 1)
        y[INDEX] = x[INDEX - 1] + x[INDEX + 1];
}

static void outputs(float *y, float *x)
{
    auto zero = [](size_t) { return 0; };
    appends<<<4096, 128>>>(on_device<int>(4096 * 128, zero), on_device<int>(1, zero), x);
    accumulates<<<4096, 128>>>(on_device<float>(256, zero), x);
    for (int i = 0; i < 2; i++)
        smooths<<<N / 128, 128>>>(y, x);
}

// It gives up after a few seconds.
__global__ void waits(float *y, volatile int *flag)
{
    for (long long start = clock64(); !*flag && clock64() - start < 8000000000;)
        continue;
    *y = *flag;
}

static void handshake(float *y)
{
    int *flag;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    waits<<<1, 1>>>(y, flag);
    *(volatile int *)flag = 1;
}

int main(int, char **arguments)
{
    float *x = on_device<float>(N, [](size_t) { return next_random() % 1000 * 1e-3f; });
    float *y = on_device<float>(N, [](size_t i) { return i; });
    if (!strcmp(arguments[1], "memory"))
        memory(y);
    if (!strcmp(arguments[1], "textures"))
        textures(y, x);
    if (!strcmp(arguments[1], "graphs"))
        graphs(y, x);
    if (!strcmp(arguments[1], "outputs"))
        outputs(y, x);
    if (!strcmp(arguments[1], "handshake"))
        handshake(y);
    print_digest(y, N * sizeof *y);
}
