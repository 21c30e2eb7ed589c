// What the programs for the built-in kernels share. Each header beside this one defines a `problem`, which
// launches its kernel as the exported header says, and checks the result on the host.
#pragma once
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

inline void require(bool holds, const char *what)
{
    if (!holds)
        fprintf(stderr, "%s failed: %s\n", what, cudaGetErrorString(cudaGetLastError())), exit(2);
}

template <typename Item> struct array {
    std::vector<Item> host;
    Item *device = nullptr;

    explicit array(size_t count) : host(count)
    {
        require(cudaMalloc(&device, bytes()) == cudaSuccess, "allocating");
        poison();
    }
    array(const array &) = delete;
    ~array() { cudaFree(device); }

    size_t bytes() const { return host.size() * sizeof(Item); }
    void poison() { cudaMemset(device, 0xff, bytes()); }
    void upload() { cudaMemcpy(device, host.data(), bytes(), cudaMemcpyHostToDevice); }
    void download()
    {
        require(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess, "the launch");
        cudaMemcpy(host.data(), device, bytes(), cudaMemcpyDeviceToHost);
    }
    void randomise(double low, double high)
    {
        static std::mt19937_64 generator(1);
        for (Item &item : host)
            item = (Item)(low + (high - low) * 0x1p-64 * (double)generator());
        upload();
    }
};

// A NaN is never near.
inline bool near(double got, double want, double tolerance)
{
    return std::fabs(got - want) <= tolerance;
}

template <typename Kernel> void allow_shared(Kernel kernel, unsigned bytes)
{
    require(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes) == cudaSuccess,
            "raising the limit on shared memory");
}
