// Launches one kernel at several shapes, directly and from a graph. No shape is the largest in both sizes.
#include <cstdio>
#include <vector>

#ifndef BLOCK_SIZE
#define BLOCK_SIZE 128
#endif

__global__ void scale_rows(float *y, const float *x, const float *factors, float shift, int rows, int cols)
{
    const int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
    if (row < rows && col < cols)
        y[row * cols + col] = x[row * cols + col] * factors[col] + shift;
}

static float *on_device(int count)
{
    std::vector<float> numbers(count);
    float *device = nullptr;
    for (int i = 0; i < count; i++)
        numbers[i] = i % 97 * 0.25f;
    cudaMalloc(&device, count * sizeof(float));
    cudaMemcpy(device, numbers.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    return device;
}

static void run(int rows, int cols, int times, bool in_graph)
{
    float *y = on_device(rows * cols), *x = on_device(rows * cols), *factors = on_device(cols);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamCreate(&stream);
    if (in_graph)
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int turn = 0; turn < times; turn++)
        scale_rows<<<dim3((cols + BLOCK_SIZE - 1) / BLOCK_SIZE, rows), BLOCK_SIZE, 0, stream>>>(y, x, factors, turn, rows, cols);
    if (in_graph) {
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&instance, graph);
        cudaGraphLaunch(instance, stream);
        cudaGraphLaunch(instance, stream);
    }
    cudaStreamSynchronize(stream);
    cudaFree(y), cudaFree(x), cudaFree(factors);
}

int main()
{
    run(100, 300, 3, false);
    run(64, 5000, 1, false);
    run(2000, 512, 2, true);
    run(7, 33, 1, false);
    puts(cudaGetLastError() ? "failed" : "done");
}
