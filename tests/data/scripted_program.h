/* Lets a C program look like a CUDA one, and launch the stand-in driver's scripted kernel under any name. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define __global__ /* NOLINT(bugprone-reserved-identifier) */
#define cudaLaunchKernel(kernel, grid, block, ...) launch(#kernel, grid, block, __VA_ARGS__)

enum {
    GOOD,
    HALF_WRITTEN,
    NULL_STORE,
    HANGS,
    OVERRUNS,
    REFUSED = 7,
    KILLS_PROCESS = 9,
    SLIGHTLY_OFF = 11,
    ROUNDS_OTHERWISE = 29
};
enum { COUNT = 1000 };

static struct {
    int x;
} blockDim;

static inline CUdeviceptr on_device(void)
{
    float numbers[COUNT];
    CUcontext context = NULL;
    CUdeviceptr address = 0;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = (float)(i % 17) / 7;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuMemAlloc(&address, sizeof numbers);
    cuMemcpyHtoD(address, numbers, sizeof numbers);
    return address;
}

static inline void launch(const char *name, unsigned grid, unsigned block, CUdeviceptr y, int behaviour,
                          float microseconds)
{
    static CUdeviceptr x;
    CUmodule module = NULL;
    CUfunction function = NULL;
    x = x ? x : on_device();
    cuModuleLoadData(&module, "no code");
    cuModuleGetFunction(&function, module, name);
    cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, NULL,
                   (void *[]){&y, &x, &(int){COUNT}, &behaviour, &microseconds}, NULL);
}

static inline float on_host(CUdeviceptr y)
{
    float numbers[COUNT];
    cuMemcpyDtoHAsync(numbers, y, sizeof numbers, NULL);
    cuStreamSynchronize(NULL);
    return numbers[3];
}

/* The stand-in's device memory is the host's, so this reads it as a program reads managed memory. */
static inline float peek(CUdeviceptr y)
{
    return ((const float *)y)[3];
}
