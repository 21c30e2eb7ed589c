#include "base/clock.h"
#include "worker/gpu/gpu.h"
#include "worker/gpu/runner.h"

/* Under lazy loading a kernel's code reaches the GPU only when it is asked for. */
static bool load_kernels(struct gpu *gpu, CUmodule module, const struct image *image)
{
    for (size_t i = 0; i < image->kernel_count; i++) {
        CUfunction function = NULL;
        int registers = 0;
        if (!gpu_check(gpu, driver.cuModuleGetFunction(&function, module, image->kernels[i].symbol),
                       "loading the kernel") ||
            !gpu_check(gpu, driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function),
                       "loading the kernel"))
            return false;
    }
    return true;
}

bool time_loading(struct gpu *gpu, const struct plan *plan, uint64_t *time_ns)
{
    bool ok = true;
    for (size_t i = 0; ok && i < plan->unit_count; i++) {
        CUmodule module = NULL;
        uint64_t start = clock_ns();
        if (!gpu_check(gpu, driver.cuModuleLoadData(&module, plan->images[i]->code), "loading the code"))
            return false;
        ok = load_kernels(gpu, module, plan->images[i]);
        *time_ns += clock_ns() - start;
        driver.cuModuleUnload(module);
    }
    return ok;
}
