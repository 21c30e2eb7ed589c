/* Prints the host's nanoseconds for one launch of axpy.yaml: through cuLaunchKernel, and through
 * gputune_launch. It takes the space file, and a cubin of the same kernel. */
#include <cuda.h>
#include <gputune.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 301, LAUNCHES = 200, COUNT = 256 };

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int count, char **words)
{
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUstream stream = NULL;
    CUdeviceptr out = 0, x = 0;
    gputune_kernel *kernel = NULL;
    gputune_error error = {.message = "CUDA failed"};
    const int64_t sizes[] = {COUNT};
    void *arguments[] = {&out, &x, &(float){2}, &(int){COUNT}};
    int failed = count != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
                 cuCtxSetCurrent(context) || cuStreamCreate(&stream, 0) ||
                 cuMemAlloc(&out, COUNT * sizeof(float)) || cuMemAlloc(&x, COUNT * sizeof(float)) ||
                 cuMemsetD32(x, 0x3F800000, COUNT) || cuModuleLoad(&module, words[2]) ||
                 cuModuleGetFunction(&function, module, "axpy") ||
                 gputune_open(&kernel, words[1], &(gputune_options){.max_evals = 1}, &error) ||
                 gputune_tune(kernel, sizes, arguments, NULL, &error);
    for (int round = 0; !failed && round < ROUNDS; round++) {
        double start = now_ns();
        for (int i = 0; i < LAUNCHES; i++)
            failed |= (int)cuLaunchKernel(function, 1, 1, 1, COUNT, 1, 1, 0, stream, arguments, NULL);
        const double plain_ns = (now_ns() - start) / LAUNCHES;
        cuStreamSynchronize(stream);
        start = now_ns();
        for (int i = 0; i < LAUNCHES; i++)
            failed |= (int)gputune_launch(kernel, sizes, arguments, stream, &error);
        const double tuned_ns = (now_ns() - start) / LAUNCHES;
        cuStreamSynchronize(stream);
        printf("%.1f %.1f\n", plain_ns, tuned_ns);
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    gputune_close(kernel);
    return failed != 0;
}
