// Tunes axpy.yaml from a program on the CUDA runtime, and launches it from threads, in a graph, and after a reset.
#include <assert.h>
#include <gputune.h>
#include <stdio.h>
#include <thread>
#include <vector>

static const int N = 1 << 20;
static gputune_kernel *kernel;

__global__ void fill(float *x)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] = i % 201 - 100;
}

__global__ void plain(float *out, const float *x, float factor)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = factor * x[i] + 1;
}

static int reference(void *calls, void *const *arguments, gputune_error *)
{
    ++*(int *)calls;
    plain<<<N / 256, 256>>>(*(float **)arguments[0], *(float **)arguments[1], *(float *)arguments[2]);
    return 0;
}

static void require(gputune_status status, const gputune_error &error)
{
    if (status != GPUTUNE_OK) {
        fprintf(stderr, "%s\n%s\n", error.message, error.hint);
        exit(1);
    }
}

struct Work {
    float *out, *x, factor;
    cudaStream_t stream;
    void *arguments[4] = {&out, &x, &factor, nullptr};
    gputune_error error;

    explicit Work(float factor) : factor(factor)
    {
        cudaMalloc(&out, N * sizeof *out);
        cudaMalloc(&x, N * sizeof *x);
        cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
        cudaMemsetAsync(out, 0, N * sizeof *out, stream);
        fill<<<N / 256, 256, 0, stream>>>(x);
    }
    void launch(int64_t n) { require(gputune_launch(kernel, &n, arguments, stream, &error), error); }
    void check(int n)
    {
        std::vector<float> got(N);
        assert(cudaStreamSynchronize(stream) == cudaSuccess);
        cudaMemcpy(got.data(), out, N * sizeof *out, cudaMemcpyDeviceToHost);
        for (int i = 0; i < N; i++)
            assert(got[i] == (i < n ? factor * (i % 201 - 100) + 1 : 0));
    }
};

int main(int, char **words)
{
    int calls = 0;
    gputune_options options = {};
    gputune_result *result;
    options.reference = reference;
    options.user = &calls;
    Work first(3);
    int64_t n = N;
    require(gputune_open(&kernel, words[1], &options, &first.error), first.error);
    require(gputune_tune(kernel, &n, first.arguments, &result, &first.error), first.error);
    assert(calls > 1);
    first.check(0);
    puts(result->json);
    gputune_result_free(result);

    cudaGraph_t graph;
    cudaGraphExec_t instance;
    cudaStreamBeginCapture(first.stream, cudaStreamCaptureModeGlobal);
    first.launch(1001);
    assert(cudaStreamEndCapture(first.stream, &graph) == cudaSuccess);
    first.check(0);
    cudaGraphInstantiate(&instance, graph, 0);
    cudaGraphLaunch(instance, first.stream);
    first.check(1001);

    std::vector<std::thread> threads;
    for (int t = 0; t < 8; t++)
        threads.emplace_back([t] {
            cudaSetDevice(0);
            Work work(t);
            for (int size = 1; size <= 2000; size++)
                work.launch(size + t);
            work.check(2000 + t);
        });
    for (std::thread &thread : threads)
        thread.join();

    cudaDeviceReset();
    Work again(5);
    again.launch(1001);
    gputune_close(kernel);
    again.check(1001);
}
