// Two kernels that gain from rewrites, launched twenty times as usual. The argument names what happens next: each way breaks
// an assumption of the rewrites, or reaches the kernels by another route. It prints a checksum after each step.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

constexpr int COUNT = 1 << 20, BLOCK = 256, ROUNDS = 24, USUAL_LAUNCHES = 20;

__constant__ unsigned salt[2];
__device__ unsigned long long total;

// If the two pointers are equal, each round reads what the one before wrote.
__global__ void mix(unsigned *out, const unsigned *in, int n, int divisor)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        for (int k = 0; k < ROUNDS; k++)
            out[i] += (long long)in[i] * 12345 / divisor + salt[k % 2];
}

__global__ void tally(const unsigned *in, int n, long long divisor)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    long long sum = i < n ? in[i] : 0;
    for (int k = 0; k < ROUNDS; k++)
        sum += (sum << 20) % divisor;
    if (sum % 4096 == 0)
        atomicAdd(&total, (unsigned long long)sum);
}

static void require(cudaError_t status)
{
    if (status) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(9);
    }
}

struct Data {
    unsigned *out, *in;
    cudaStream_t stream;

    Data()
    {
        std::vector<unsigned> numbers(COUNT + 1);
        for (int i = 0; i <= COUNT; i++)
            numbers[i] = i * 2654435761u;
        require(cudaMalloc(&out, 4 * numbers.size()));
        require(cudaMalloc(&in, 4 * numbers.size()));
        require(cudaMemcpy(in, numbers.data(), 4 * numbers.size(), cudaMemcpyHostToDevice));
        require(cudaMemcpy(out, numbers.data(), 4 * numbers.size(), cudaMemcpyHostToDevice));
        require(cudaDeviceSynchronize());
        require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    }

    void launch(const unsigned *from, int n = COUNT, int divisor = 7) const
    {
        mix<<<(n + BLOCK - 1) / BLOCK, BLOCK, 0, stream>>>(out, from, n, divisor);
    }

    unsigned checksum() const
    {
        std::vector<unsigned> numbers(COUNT);
        require(cudaMemcpyAsync(numbers.data(), out, 4 * COUNT, cudaMemcpyDeviceToHost, stream));
        require(cudaStreamSynchronize(stream));
        unsigned sum = 0;
        for (unsigned number : numbers)
            sum = 31 * sum + number;
        return sum;
    }

    void print() const { printf("%u\n", checksum()); }

    cudaGraph_t record(int divisor) const
    {
        cudaGraph_t graph;
        require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        launch(in, COUNT, divisor);
        require(cudaStreamEndCapture(stream, &graph));
        return graph;
    }

    void replay(cudaGraphExec_t instance) const
    {
        require(cudaGraphLaunch(instance, stream));
        print();
    }
};

static void set_salt(unsigned first)
{
    const unsigned values[] = {first, 3};
    require(cudaMemcpyToSymbol(salt, values, sizeof values));
    require(cudaDeviceSynchronize());
}

// Of its five launches, the second and the fourth have another divisor.
static void update_graph(const Data &data)
{
    cudaGraph_t graph = data.record(7);
    cudaGraphExec_t instance;
    cudaGraphNode_t node;
    cudaKernelNodeParams settings;
    cudaGraphExecUpdateResultInfo outcome;
    size_t count = 1;
    require(cudaGraphGetNodes(graph, &node, &count));
    require(cudaGraphKernelNodeGetParams(node, &settings));
    require(cudaGraphInstantiate(&instance, graph, 0));
    data.replay(instance);
    for (int divisor : {5, 7}) {
        void *arguments[] = {settings.kernelParams[0], settings.kernelParams[1], settings.kernelParams[2], &divisor};
        cudaKernelNodeParams changed = settings;
        changed.kernelParams = arguments;
        require(cudaGraphExecKernelNodeSetParams(instance, node, &changed));
        data.replay(instance);
    }
    for (int divisor : {11, 7}) {
        require(cudaGraphExecUpdate(instance, data.record(divisor), &outcome));
        data.replay(instance);
    }
    require(cudaGraphKernelNodeGetParams(node, &settings));
    printf("%d %u\n", settings.func == (void *)mix, settings.gridDim.x);
}

static int launch_only_in_graph(const Data &data)
{
    cudaGraphExec_t instance;
    require(cudaGraphInstantiate(&instance, data.record(7), 0));
    for (int i = 0; i < USUAL_LAUNCHES; i++)
        data.replay(instance);
    return fflush(stdout);
}

static void launch_from_threads()
{
    unsigned sums[4];
    std::vector<std::thread> threads;
    for (unsigned &sum : sums)
        threads.emplace_back([&sum] {
            Data own;
            for (int i = 0; i < 10; i++)
                own.launch(own.in);
            sum = own.checksum();
        });
    for (int i = 0; i < 4; i++) {
        threads[i].join();
        printf("%u\n", sums[i]);
    }
}

// The host's nanoseconds for one launch, in batches that are too short to fill the driver's queue.
static void time_launches(const Data &data)
{
    constexpr int BATCH = 200;
    std::vector<double> times;
    for (int batch = 0; batch < 41; batch++) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < BATCH; i++)
            data.launch(data.in);
        times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / BATCH);
        require(cudaStreamSynchronize(data.stream));
    }
    std::sort(times.begin(), times.end());
    printf("%.0f\n", times[times.size() / 2]);
}

extern "C" int run(const char *way)
{
    Data data;
    unsigned long long sum = 0;
    set_salt(1);
    if (!strcmp(way, "graph_only"))
        return launch_only_in_graph(data);
    for (int i = 0; i < USUAL_LAUNCHES; i++) {
        data.launch(data.in);
        tally<<<COUNT / BLOCK, BLOCK, 0, data.stream>>>(data.in, COUNT, 1000003);
    }
    data.print();
    require(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
    printf("%llu\n", sum);
    if (!strcmp(way, "size"))
        data.launch(data.in, COUNT / 3);
    if (!strcmp(way, "divisor"))
        data.launch(data.in, COUNT, 5);
    if (!strcmp(way, "aliased"))
        data.launch(data.out);
    if (!strcmp(way, "misaligned"))
        data.launch(data.in + 1);
    if (!strcmp(way, "constant")) {
        set_salt(1000);
        data.launch(data.in);
    }
    if (!strcmp(way, "graph"))
        update_graph(data);
    if (!strcmp(way, "threads"))
        launch_from_threads();
    data.print();
    if (!strcmp(way, "timed"))
        time_launches(data);
    if (strcmp(way, "reset"))
        return fflush(stdout);
    require(cudaDeviceReset());
    return run("");
}

int main(int count, char **words)
{
    return run(count > 1 ? words[1] : "");
}
