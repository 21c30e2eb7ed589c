#include "optimize/binary/suitability.h"

#include "capture/case.h"
#include "rewrite/kernel.h"
#include "source/ptx.h"

#include <inttypes.h>

#define CLOSED_LIBRARY "it is from one of NVIDIA's closed libraries, which are left alone"

/* cuBLAS unpacks some of its code on the heap, so only the names tell. A program's own CUTLASS kernels have
 * no architecture in theirs. */
bool suits_by_name(const char *symbol, struct error *err)
{
    return !text_contains_any(symbol, "cublas cudnn cufft cusparse cusolver cutensor nvjet_ _xmma_ "
                                      "cutlass_75_ cutlass_80_ cutlass_100_") ||
           error_set(err, ERROR_ANSWER, CLOSED_LIBRARY);
}

static bool is_closed_library(const char *path)
{
    return text_contains_any(
        path_name(path), "libcublas libcudnn libcufft libcurand libcusparse libcusolver libcutensor libcudss "
                         "libnpp libnvjpeg libnvinfer libnvcomp libnvoptix libnvcuvid libcuda.so");
}

const char *suitable_ptx(const struct job *job, const struct target *target, struct arena *arena,
                         struct replacement *replacement, struct error *err)
{
    const struct seen_step *step = job->steps;
    struct arena scratch = {0};
    struct ptx_kernel kernel;
    struct buf own = {0};
    *replacement = (struct replacement){step->symbol, .gpu = target->name, .driver = target->driver,
                                        .cuda_version = target->cuda_version};
    const char *ptx = job_read_ptx(job, step, &scratch, &replacement->module, &replacement->module_bytes);
    if (step->origin && is_closed_library(step->origin))
        error_write(err, ERROR_ANSWER, CLOSED_LIBRARY);
    else if (step->launch.cooperative || dimensions_volume(step->launch.cluster) > 1)
        error_write(err, ERROR_ANSWER, "its launch is cooperative, or has clusters");
    else if (!ptx_read_kernel(&scratch, ptx, step->symbol, &(struct kernel){0}))
        error_write(err, ERROR_ANSWER,
                    "it has no PTX for this GPU; if you build it, nvcc embeds that with -gencode "
                    "arch=compute_%" PRId64 ",code=compute_%" PRId64 ", and without -rdc",
                    target->arch, target->arch);
    else if (ptx_kernel_read(ptx, step->symbol, &scratch, &kernel, err))
        ptx_print(&kernel.module, &own);
    arena_free(&scratch);
    return own.size ? buf_finish(&own, arena) : NULL;
}
