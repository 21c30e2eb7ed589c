/* Prints the bandwidth of a plain loop of cuMemcpyDtoD, in GB/s read plus written, by the host's clock. */
#include <cuda.h>
#include <stdio.h>
#include <time.h>

enum { BYTES = 1 << 30, COPIES = 100 };

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(void)
{
    CUcontext context = NULL;
    CUdeviceptr from = 0, to = 0;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&from, BYTES) || cuMemAlloc(&to, BYTES) || cuMemsetD32(from, 0x9E3779B9, BYTES / 4))
        return 1;
    double start = 0;
    for (int pass = 0; pass < 2; pass++) {
        start = now_ns();
        for (int i = 0; i < COPIES; i++)
            cuMemcpyDtoD(to, from, BYTES);
        if (cuCtxSynchronize())
            return 1;
    }
    printf("%f\n", 2.0 * BYTES * COPIES / (now_ns() - start));
    return 0;
}
