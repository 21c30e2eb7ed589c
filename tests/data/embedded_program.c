/* Runs the embedded winner of repack with only the driver. Prints whether it is right, its time and the tuned
 * time. */
#include "repack_host.h"
#include "repack_tuned.h"

#include <stdio.h>
#include <stdlib.h>

enum { LAUNCHES = 50 };

static void require(CUresult status)
{
    if (status) {
        fprintf(stderr, "CUDA error %d\n", (int)status);
        exit(2);
    }
}

static float time_launches(const struct repack_module *module, long long bytes, CUdeviceptr in,
                           CUdeviceptr table)
{
    CUevent start = NULL, end = NULL;
    float milliseconds = 0;
    require(cuEventCreate(&start, 0));
    require(cuEventCreate(&end, 0));
    for (int i = -LAUNCHES; i < LAUNCHES; i++) {
        if (!i)
            require(cuEventRecord(start, NULL));
        require(repack_launch(module, NULL, bytes, in, table));
    }
    require(cuEventRecord(end, NULL));
    require(cuEventSynchronize(end));
    require(cuEventElapsedTime(&milliseconds, start, end));
    return 1000 * milliseconds / LAUNCHES;
}

int main(int count, char **arguments)
{
    const size_t bytes = strtoull(arguments[count - 1], NULL, 10);
    CUcontext context = NULL;
    CUdeviceptr in = 0, table = 0, planes[8];
    char name[128];
    struct repack_module module;
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuDeviceGetName(name, sizeof name, 0));
    require(repack_load(&module, repack_config_for(name, 0, (long long)bytes)));

    uint16_t *words = malloc(bytes);
    uint8_t *expected = malloc(bytes), *got = malloc(bytes);
    fill_words(words, bytes / 2);
    repack_on_host(words, bytes / 2, expected);
    require(cuMemAlloc(&in, bytes));
    require(cuMemAlloc(&table, sizeof planes));
    for (int j = 0; j < 8; j++)
        require(cuMemAlloc(&planes[j], bytes / 8));
    require(cuMemcpyHtoD(in, words, bytes));
    require(cuMemcpyHtoD(table, planes, sizeof planes));
    float microseconds = time_launches(&module, (long long)bytes, in, table);
    for (size_t j = 0; j < 8; j++)
        require(cuMemcpyDtoH(got + j * (bytes / 8), planes[j], bytes / 8));
    printf("%s %f %f\n", memcmp(got, expected, bytes) ? "wrong" : "right", microseconds,
           module.config->time_us);
    repack_unload(&module);
    free(words);
    free(expected);
    free(got);
    return 0;
}
