// Times PROBLEM's winner and the vendor's routine in turn, on the same data, as gputune times variants: with a
// cold L2 cache, between events, behind a gate. Prints the two medians in microseconds.
#include "support.cuh"

#if defined(PROBLEM_IS_scan) || defined(PROBLEM_IS_reduce)
#include <cub/cub.cuh>
#endif
#include <cublas_v2.h>
#include <cufft.h>
#include <functional>

#include PROBLEM

// Gives the routine, with its plan and scratch memory made beforehand.
static std::function<void()> vendor_routine(problem &work)
{
#if defined(PROBLEM_IS_scan) || defined(PROBLEM_IS_reduce)
    static array<char> scratch(1 << 24);
    return [&work] {
        size_t bytes = scratch.bytes();
#ifdef PROBLEM_IS_scan
        cub::DeviceScan::ExclusiveSum(scratch.device, bytes, work.in.device, work.out.device, (int)work.n);
#else
        cub::DeviceReduce::Sum(scratch.device, bytes, work.in.device, work.out.device, (int)work.n);
#endif
    };
#elif defined(PROBLEM_IS_matmul)
    cublasHandle_t handle; // whose default mode leaves TF32 off
    require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cuBLAS");
    return [&work, handle] {
        const float one = 1, zero = 0;
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, work.n, work.m, work.k, &one, work.b.device, work.n, work.a.device,
                    work.k, &zero, work.c.device, work.n);
    };
#elif defined(PROBLEM_IS_fft)
    cufftHandle plan;
    require(cufftPlan1d(&plan, POINTS, CUFFT_C2C, work.batch) == CUFFT_SUCCESS, "cuFFT");
    return [&work, plan] { cufftExecC2C(plan, (cufftComplex *)work.in.device, (cufftComplex *)work.out.device, CUFFT_FORWARD); };
#else
    return nullptr;
#endif
}

__global__ void read_all(uint4 *zeros, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        if (zeros[i].x)
            zeros[i].y = 1;
}

__global__ void hold_back()
{
    for (const long long start = clock64(); clock64() - start < 400000;)
        ;
}

static double sample_us(const std::function<void()> &routine, array<uint4> &zeros, cudaEvent_t *events)
{
    float milliseconds = 0;
    read_all<<<2048, 256>>>(zeros.device, zeros.host.size());
    hold_back<<<1, 1>>>();
    cudaEventRecord(events[0]);
    routine();
    cudaEventRecord(events[1]);
    require(cudaEventSynchronize(events[1]) == cudaSuccess, "timing");
    cudaEventElapsedTime(&milliseconds, events[0], events[1]);
    return 1e3 * milliseconds;
}

int main(int, char **arguments)
{
    long long sizes[3] = {};
    sscanf(arguments[1], "%lld,%lld,%lld", &sizes[0], &sizes[1], &sizes[2]);
    problem work(sizes);
    std::vector<std::function<void()>> routines = {[&work] { work.launch(); }};
    if (auto routine = vendor_routine(work))
        routines.push_back(routine);
    for (auto &routine : routines) {
        work.fill();
        routine();
        require(work.is_right(), "the check");
    }

    int l2_bytes = 0;
    cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0);
    array<uint4> zeros(2 * l2_bytes / sizeof(uint4));
    zeros.upload();
    cudaEvent_t events[2];
    for (auto &event : events)
        cudaEventCreate(&event);
    std::vector<std::vector<double>> samples(routines.size());
    for (int round = -20; round < 51; round++)
        for (size_t i = 0; i < routines.size(); i++)
            if (const double time = sample_us(routines[i], zeros, events); round >= 0)
                samples[i].push_back(time);
    for (auto &times : samples) {
        std::sort(times.begin(), times.end());
        printf("%f\n", times[times.size() / 2]);
    }
}
