/* Launches a kernel of mapped.cu once, on the right half of a matrix, and prints the sum of what it copied.
 */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 8, COLUMNS = 64, PITCH = 2 * COLUMNS, TILE = 16 };

static void require(CUresult status)
{
    if (status != CUDA_SUCCESS)
        exit(3);
}

int main(int count, char **words)
{
    static char code[1 << 20];
    static float host[ROWS * PITCH];
    FILE *file = count == 3 ? fopen(words[1], "rb") : NULL;
    if (!file || !fread(code, 1, sizeof code, file))
        exit(2);
    fclose(file);
    CUcontext context = NULL;
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUdeviceptr x = 0, y = 0;
    CUtensorMap map;
    for (int i = 0; i < ROWS * PITCH; i++)
        host[i] = (float)(i % 97);
    require(cuInit(0));
    require(cuDevicePrimaryCtxRetain(&context, 0));
    require(cuCtxSetCurrent(context));
    require(cuModuleLoadData(&module, code));
    require(cuModuleGetFunction(&function, module, words[2]));
    require(cuMemAlloc(&x, sizeof host));
    require(cuMemAlloc(&y, sizeof host / 2));
    require(cuMemcpyHtoD(x, host, sizeof host));
    require(cuMemsetD8Async(y, 0, sizeof host / 2, NULL));
    require(cuTensorMapEncodeTiled(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, (void *)(x + COLUMNS * sizeof(float)),
        (cuuint64_t[]){COLUMNS, ROWS}, (cuuint64_t[]){PITCH * sizeof(float)}, (cuuint32_t[]){TILE, 4},
        (cuuint32_t[]){1, 1}, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    struct {
        CUdeviceptr y;
        unsigned tile, padding[13];
        char map[sizeof map];
    } job = {.y = y, .tile = TILE};
    memcpy(job.map, &map, sizeof map);
    void *separate[] = {&y, &map, &job.tile}, *together[] = {&job};
    require(cuLaunchKernel(function, COLUMNS / TILE, ROWS / 4, 1, 32, 1, 1, 0, NULL,
                           strstr(words[2], "struct") ? together : separate, NULL));
    require(cuMemcpyDtoHAsync(host, y, sizeof host / 2, NULL));
    require(cuStreamSynchronize(NULL));
    double sum = 0;
    for (int i = 0; i < ROWS * COLUMNS; i++)
        sum += host[i];
    printf("%.0f\n", sum);
}
