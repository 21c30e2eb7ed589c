#include "worker/gpu/peaks.h"

enum {
    PLAIN_ROUNDS = 512,
    TENSOR_ROUNDS = 2048,
    TENSOR_THREADS = 256,
    TENSOR_BLOCKS_PER_SM = 2,
    TENSOR_SUMS_PER_THREAD = 64,
};

static bool queue_tensor_kernel(struct gpu *gpu, const struct subject *subject)
{
    unsigned rounds = subject->work.rounds, zero = 0;
    void *arguments[] = {&gpu->reports.address, &rounds, &zero};
    return gpu_check(gpu,
                     driver.cuLaunchKernel(subject->function,
                                           TENSOR_BLOCKS_PER_SM * (unsigned)gpu->target.sms, 1, 1,
                                           TENSOR_THREADS, 1, 1, 0, gpu->stream, arguments, NULL),
                     "the launch of one of gputune's own kernels");
}

bool peak_work_load(struct gpu *gpu, enum math_unit unit, const struct tensor_kernels *kernels,
                    struct peak_work *work)
{
    *work = (struct peak_work){0};
    if (!math_unit_is_tensor(unit)) {
        work->subject = (struct subject){.kind = SUBJECT_ARITHMETIC,
                                         .work = {.rounds = PLAIN_ROUNDS, .is_double = unit == MATH_FLOAT64}};
        work->flops = arithmetic_flops(gpu, work->subject.work);
        return true;
    }
    if (!kernels->images[unit])
        return true;
    const unsigned rounds = unit == MATH_FLOAT64_TENSOR ? TENSOR_ROUNDS / 4 : TENSOR_ROUNDS;
    const double threads = (double)gpu->target.sms * TENSOR_BLOCKS_PER_SM * TENSOR_THREADS;
    work->subject =
        (struct subject){.kind = SUBJECT_FUNCTION, .queue = queue_tensor_kernel, .work.rounds = rounds};
    work->flops = 2 * threads * TENSOR_SUMS_PER_THREAD * math_unit_depth(unit) * rounds;
    return program_load_kernel(gpu, kernels->images[unit], &work->subject.function);
}
