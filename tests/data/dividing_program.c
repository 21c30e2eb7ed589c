/*
 * Launches the kernel of programs/divides.cu from the fat binary that it is given: eight times as usual, and
 * then once for each further argument, which names a way to differ. With -DFINDS_LAUNCH, it finds the launch
 * as the CUDA runtime does.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000, THREADS = 64, USUAL_LAUNCHES = 8 };

static __typeof__(&cuLaunchKernel) find_launch(void)
{
#ifdef FINDS_LAUNCH
    void *launch = NULL;
    __typeof__(&cuGetProcAddress) find = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    find("cuLaunchKernel", &launch, 12000, 0, NULL);
    return launch;
#else
    return cuLaunchKernel;
#endif
}

static CUfunction load(const char *path)
{
    static char image[1 << 20] __attribute__((aligned(16)));
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction function = NULL;
    FILE *file = fopen(path, "rb");
    if (!file || !fread(image, 1, sizeof image, file) || fclose(file) || cuInit(0) ||
        cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, image) || cuModuleGetFunction(&function, module, "divides"))
        exit(8);
    return function;
}

int main(int count, char **words)
{
    int numbers[COUNT];
    CUfunction function = load(words[1]);
    CUdeviceptr in = 0, out = 0;
    for (int i = 0; i < COUNT; i++)
        numbers[i] = 1000 + 37 * i;
    if (cuMemAlloc(&in, sizeof numbers) || cuMemAlloc(&out, sizeof numbers) ||
        cuMemcpyHtoD(in, numbers, sizeof numbers) || cuMemcpyHtoD(out, numbers, sizeof numbers))
        return 9;
    for (int i = 2 - USUAL_LAUNCHES; i < count; i++) {
        const char *way = i < 2 ? "" : words[i];
        int n = strcmp(way, "size") ? COUNT : COUNT - 1, divisor = strcmp(way, "divisor") ? 7 : 5;
        if (getenv("SHRINKS")) /* then the size is no constant */
            n -= USUAL_LAUNCHES + i;
        if (find_launch()(function, 16, 1, 1, strcmp(way, "block") ? THREADS : 2 * THREADS, 1, 1, 0, NULL,
                          (void *[]){&out, &in, &n, &divisor}, NULL) ||
            cuMemcpyDtoHAsync(numbers, out, sizeof numbers, NULL) || cuStreamSynchronize(NULL))
            return 9;
        printf("%d\n", numbers[5]);
    }
    return 0;
}
