/* Calls an embedded winner whose rewrites assume its size, its divisor, and aligned buffers that are apart.
 */
#include "k.h"

#include <stdio.h>

enum { COUNT = 1024 };

int main(void)
{
    int numbers[COUNT] = {[COUNT - 1] = 70};
    CUcontext context = NULL;
    CUdeviceptr out = 0, in = 0;
    struct k_module module;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&out, 2 * sizeof numbers) || cuMemAlloc(&in, 2 * sizeof numbers) ||
        cuMemcpyHtoD(in, numbers, sizeof numbers) || k_load(&module, k_configs()))
        return 1;
    printf("%d %d %d\n", K_VALID(COUNT), K_VALID(COUNT - 1), K_ALIGN_in);
    printf("%d\n", k_launch(&module, 0, COUNT, out, in, 7));
    printf("%d\n", k_launch(&module, 0, COUNT - 1, out, in, 7));
    printf("%d\n", k_launch(&module, 0, COUNT, out, in, 5));
    printf("%d\n", k_launch(&module, 0, COUNT, out, in + 4, 7));
    printf("%d\n", k_launch(&module, 0, COUNT, out, out + sizeof numbers, 7));
    return cuMemcpyDtoHAsync(numbers, out, sizeof numbers, 0) || cuStreamSynchronize(0) ||
           printf("%d\n", numbers[COUNT - 1]) < 0;
}
