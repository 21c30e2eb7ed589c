#include "worker/gpu/counting.h"

#include "cuda/counters.h"
#include "worker/gpu/timing.h"

#include <math.h>

static const struct {
    const char *metric;
    enum counter counter;
} rows[] = {
    {"dram__bytes.sum", COUNTER_DRAM_BYTES},
    {"smsp__inst_executed.sum", COUNTER_INSTRUCTIONS},
    {"smsp__inst_executed_pipe_alu.sum", COUNTER_ALU_INSTRUCTIONS},
    {"smsp__inst_executed_pipe_fp64.sum", COUNTER_FP64_INSTRUCTIONS},
    {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", COUNTER_SHARED_WAVEFRONTS},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", COUNTER_SHARED_CONFLICTS},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", COUNTER_GLOBAL_REQUESTS},
    {"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", COUNTER_GLOBAL_REQUESTS},
    {"smsp__sass_sectors_mem_global.sum", COUNTER_GLOBAL_SECTORS},
    {"smsp__sass_data_bytes_mem_global.sum", COUNTER_GLOBAL_BYTES},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", COUNTER_LOCAL_SECTORS},
    {"l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum", COUNTER_LOCAL_SECTORS},
    {"sm__idc_divergent_instruction_replays.sum", COUNTER_CONSTANT_REPLAYS},
};

struct counted_subject {
    struct gpu *gpu;
    struct subject subject;
};

static bool prepare(void *context)
{
    struct counted_subject *counted = context;
    return timing_queue_conditions(counted->gpu, &counted->subject) && gpu_wait(counted->gpu, false);
}

/* Counting slows a kernel many times over, so the limit for users' code is not applied. */
static bool run(void *context)
{
    struct counted_subject *counted = context;
    return program_queue_steps(counted->gpu, counted->subject.program) && gpu_wait(counted->gpu, false);
}

bool counting_run(struct gpu *gpu, const struct program *program, const char *cupti,
                  double counters[COUNTER_COUNT])
{
    const char *metrics[COUNT_OF(rows)];
    double values[COUNT_OF(rows)];
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        metrics[i] = rows[i].metric;
    struct counted_subject counted = {gpu, {.kind = SUBJECT_PROGRAM, .program = program}};
    if (!counters_read((struct counting){cupti, gpu->device, gpu->context, metrics, COUNT_OF(rows)},
                       (struct counted_work){prepare, run, &counted}, &gpu->arena, values, &gpu->err))
        return false;
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        counters[rows[i].counter] += isfinite(values[i]) ? values[i] : NAN;
        has_any |= isfinite(values[i]);
    }
    return has_any || error_set(&gpu->err, ERROR_MACHINE, "CUPTI gave no value for any counter");
}
