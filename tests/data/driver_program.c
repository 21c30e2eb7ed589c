/* Launches the kernels of programs/driver.cu from the cubin that it is given, through the driver API alone.
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { COUNT = 1000, THREADS = 64 };

static void require(CUresult status)
{
    if (status)
        exit(9);
}

static CUdeviceptr on_device(const void *data, size_t bytes)
{
    CUdeviceptr address = 0;
    require(cuMemAlloc(&address, bytes));
    require(cuMemcpyHtoD(address, data, bytes));
    return address;
}

static void launch(CUmodule module, const char *name, unsigned threads, void **arguments)
{
    CUfunction function = NULL;
    require(cuModuleGetFunction(&function, module, name));
    require(cuLaunchKernel(function, (threads + THREADS - 1) / THREADS, 1, 1, THREADS, 1, 1, 0, NULL,
                           arguments, NULL));
}

static CUmodule load(const char *path)
{
    static char image[1 << 20] __attribute__((aligned(16)));
    CUcontext context = NULL;
    CUmodule module = NULL;
    FILE *file = fopen(path, "rb");
    if (!file || !fread(image, 1, sizeof image, file) || fclose(file))
        exit(8);
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuModuleLoadData(&module, image));
    return module;
}

static void launch_subtle_kernels(CUmodule module)
{
    enum { MANY = 1 << 19 };
    static const int few_matches[MANY] = {[3] = 42};
    static const double zeros[COUNT];
    CUdeviceptr count = on_device(zeros, sizeof(int)), x = on_device(few_matches, sizeof few_matches),
                y = on_device(zeros, sizeof zeros);
    launch(module, "finds", MANY, (void *[]){&count, &x, &(int){MANY}});
    for (int turn = 0; turn < 2; turn++)
        launch(module, "blends", 2 * COUNT, (void *[]){&y, &(float){0}, &(int){2 * COUNT}});
    launch(module, "drifts", COUNT, (void *[]){&y, &(int){COUNT}});
}

/* Far from the heap and the stack. The stand-in's replay could read those, as it runs on the host. */
static CUdeviceptr on_host(size_t bytes)
{
    return (CUdeviceptr)mmap((void *)0x200000000000, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int count, char **arguments)
{
    static float numbers[2 * COUNT], zeros[COUNT];
    for (int i = 0; i < 2 * COUNT; i++)
        numbers[i] = (float)(i % 17);
    CUmodule module = load(arguments[1]);
    CUdeviceptr factors = 0, x = on_device(numbers, sizeof numbers), y = on_device(zeros, sizeof zeros);
    require(cuModuleGetGlobal(&factors, &(size_t){0}, module, "factors"));
    require(cuMemcpyHtoD(factors, numbers + 1, 4 * sizeof(float)));

    /* With "host", the kernel is given host memory. With "pooled", it writes tiny values among large
     * ones. With "large_pool", both buffers are in the middle of one large allocation. */
    const char *mode = count > 2 ? arguments[2] : "";
    CUdeviceptr input = strcmp(mode, "host") ? x : on_host(sizeof numbers);
    if (!strcmp(mode, "subtle"))
        launch_subtle_kernels(module);
    if (!strcmp(mode, "pooled")) {
        require(cuMemcpyHtoD(factors, (const float[]){1e-6F, 2e-6F, 3e-6F, 4e-6F}, 4 * sizeof(float)));
        y = on_device(numbers, sizeof numbers);
    }
    if (!strcmp(mode, "large_pool")) {
        require(cuMemAlloc(&input, 64 << 20));
        input += 1 << 20;
        y = input + (8 << 20);
        require(cuMemcpyHtoD(input, numbers, sizeof numbers));
    }
    for (int turn = 0, n = COUNT; turn < 3; turn++, n -= turn == 2 ? 100 : 0)
        launch(module, "scaled", COUNT, (void *[]){&y, &input, &n});

    CUdeviceptr pool = on_device(numbers, sizeof numbers), planes[8];
    for (size_t j = 0; j < 8; j++)
        planes[j] = j < 4 ? on_device(zeros, COUNT) : pool + (j - 4) * 2 * COUNT;
    CUdeviceptr table = on_device(planes, sizeof planes);
    launch(module, "repack", COUNT, (void *[]){&(unsigned long long){sizeof numbers}, &x, &table});

    struct {
        float factor;
        CUdeviceptr x;
        int width, height;
        CUdeviceptr y;
    } job = {0.1F * 5, x + 4 * sizeof(float), 100, 9, x + sizeof zeros};
    launch(module, "_Z7gathersILi3EEv3job", 900, (void *[]){&job});
    require(cuMemcpyDtoHAsync(numbers, x, sizeof numbers, NULL));
    require(cuStreamSynchronize(NULL));
    printf("%g\n", numbers[COUNT + 5]);
    return 0;
}
