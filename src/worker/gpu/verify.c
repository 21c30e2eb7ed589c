/*
 * Before a launch, inputs are restored, and outputs and the guard bands around every buffer hold poison.
 * After it, a kernel compares each input with its pristine copy, each output with its expected copy, and each
 * guard band with poison. That kernel also checksums the copies, in case a wild write has reached one of
 * them.
 */
#include "worker/gpu/verify.h"

#include "worker/gpu/totals.h"
#include "worker/gpu/unordered.h"

static bool queue_compare(struct gpu *gpu, struct compare_args args)
{
    return gpu_queue_helper(gpu, KERNEL_COMPARE, &args, layout_bytes(args.layout) / 16);
}

static bool queue_buffer(struct gpu *gpu, const struct dataset *dataset, size_t index, enum check_level level)
{
    for (size_t field = 0; field < dataset->workload->buffers[index].field_count; field++)
        if (!queue_compare(gpu, comparison_of(gpu, dataset, index, field, level)))
            return false;
    return true;
}

static bool clear_findings(struct gpu *gpu, size_t count)
{
    return gpu_queue_clear(gpu, gpu->reports.address, count * sizeof(struct findings));
}

static bool fetch_findings(struct gpu *gpu, size_t count, bool runs_users_code)
{
    return gpu_check(gpu,
                     driver.cuMemcpyDtoHAsync(gpu->mailbox->findings, gpu->reports.address,
                                              count * sizeof(struct findings), gpu->stream),
                     "a copy") &&
           gpu_wait(gpu, runs_users_code);
}

bool verify_note_checksums(struct gpu *gpu, struct dataset *dataset, enum kept_copy which)
{
    size_t count = dataset->workload->buffer_count;
    struct kept *kept = dataset->data->kept;
    bool ok = clear_findings(gpu, count);
    for (size_t i = 0; ok && i < count; i++) {
        struct compare_args args = comparison_of(gpu, dataset, i, 0, CHECK_GUARDS);
        args.got = args.want = which == COPY_EXPECTED ? kept[i].expected : kept[i].pristine;
        ok = !args.want || queue_compare(gpu, args);
    }
    if (!ok || !fetch_findings(gpu, count, false))
        return false;
    for (size_t i = 0; i < count; i++) {
        /* A check passes over the copy once for each field. */
        uint64_t checksum = gpu->mailbox->findings[i].checksum * dataset->workload->buffers[i].field_count;
        *(which == COPY_EXPECTED ? &kept[i].expected_checksum : &kept[i].pristine_checksum) = checksum;
    }
    return true;
}

/* After a write that reached the copies, nothing in this process can be trusted. */
static bool check_copies(struct gpu *gpu, const struct dataset *dataset, enum check_level level)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct kept *kept = &dataset->data->kept[i];
        CUdeviceptr want = comparison_of(gpu, dataset, i, 0, level).want;
        uint64_t noted = want == kept->pristine ? kept->pristine_checksum : kept->expected_checksum;
        gpu->broken |= want && gpu->mailbox->findings[i].checksum != noted;
    }
    return !gpu->broken ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "wrote far outside its buffers");
}

static bool judge_in_place(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct findings *findings = &gpu->mailbox->findings[index];
    result_raise_error(&gpu->result, float_decode(SCALAR_FLOAT64, findings->error));
    if (findings->mismatches > buffer->max_mismatches)
        return report_mismatch(gpu, dataset, index, findings);
    if (!findings->inexact || buffer->field_count > 1 ||
        findings->inexact <= dataset->data->kept[index].fields->tolerance.most_inexact)
        return true;
    return result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG,
                       "%llu values of %s are a step from the expected ones, which is too many for rounding; "
                       "`ulps: 1` would allow it",
                       findings->inexact, buffer->name);
}

static bool judge_buffer(struct gpu *gpu, const struct dataset *dataset, size_t index, enum check_level level)
{
    switch (level == CHECK_EVERYTHING ? dataset->workload->buffers[index].matching : MATCH_IN_PLACE) {
    case MATCH_UNORDERED:
        return unordered_judge(gpu, dataset, index);
    case MATCH_SUM:
        return totals_judge(gpu, dataset, index);
    case MATCH_IN_PLACE:
        break;
    }
    return judge_in_place(gpu, dataset, index);
}

static bool judge_findings(struct gpu *gpu, const struct dataset *dataset, enum check_level level)
{
    size_t count = dataset->workload->buffer_count;
    bool ok = check_copies(gpu, dataset, level);
    for (size_t i = 0; i < count; i++)
        if (gpu->mailbox->findings[i].first_overrun)
            return report_overrun(gpu, dataset, i, &gpu->mailbox->findings[i]);
    for (size_t i = 0; ok && i < count; i++)
        ok = judge_buffer(gpu, dataset, i, level);
    return ok;
}

bool verify_buffers(struct gpu *gpu, struct dataset *dataset, enum check_level level)
{
    size_t count = dataset->workload->buffer_count;
    bool ok = clear_findings(gpu, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = queue_buffer(gpu, dataset, i, level);
    ok = ok && fetch_findings(gpu, count, true) && judge_findings(gpu, dataset, level);
    gpu->last_launched = NULL; /* the cache now holds the copies */
    return ok;
}

bool verify_program(struct gpu *gpu, const struct program *program, enum restoring restoring,
                    enum check_level level, double *time_ns)
{
    float milliseconds = 0;
    bool ok = program_queue_run(gpu, program, restoring) && verify_buffers(gpu, program->dataset, level) &&
              gpu_check(gpu, driver.cuEventElapsedTime(&milliseconds, gpu->started, gpu->ended), "an event");
    *time_ns = 1e6 * milliseconds;
    return ok;
}

bool verify_quietly(struct gpu *gpu, const struct dataset *dataset, size_t index, double *error)
{
    size_t count = dataset->workload->buffer_count;
    const struct result before = gpu->result;
    gpu->result = (struct result){0};
    bool passed = clear_findings(gpu, count) && queue_buffer(gpu, dataset, index, CHECK_EVERYTHING) &&
                  fetch_findings(gpu, count, true) && judge_buffer(gpu, dataset, index, CHECK_EVERYTHING);
    if (!passed && gpu->result.outcome != OUTCOME_WRONG)
        return false;
    *error = passed ? fmin(gpu->result.metrics[METRIC_ERROR], 1) : ERROR_LIMIT;
    gpu->result = before;
    return true;
}
