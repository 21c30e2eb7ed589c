/*
 * Before a launch, inputs are restored, and outputs and the guard bands around every buffer hold poison.
 * After it, a kernel compares each input with its pristine copy, each output with its expected copy, and each
 * guard band with poison. That kernel also checksums the copies, in case a wild write has reached one of
 * them.
 */
#include "worker/gpu/verify.h"

#include <inttypes.h>

static bool queue_compare(struct gpu *gpu, const struct dataset *dataset, size_t index,
                          struct compare_args args)
{
    const struct array *array = dataset_array(gpu, dataset, index);
    args.findings = gpu->reports.address + index * sizeof(struct findings);
    args.layout = array->layout;
    args.poison = array->poison;
    args.encoding = scalar_encoding(dataset->workload->buffers[index].type.scalar);
    return gpu_queue_helper(gpu, KERNEL_COMPARE, &args, layout_bytes(array->layout) / 16);
}

static bool clear_findings(struct gpu *gpu, size_t count)
{
    return gpu_check(
        gpu, driver.cuMemsetD8Async(gpu->reports.address, 0, count * sizeof(struct findings), gpu->stream),
        "a memset");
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
    if (!clear_findings(gpu, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct resident *resident = &dataset->residents[i];
        CUdeviceptr copy = which == COPY_EXPECTED ? resident->expected.address : resident->pristine.address;
        if (copy && !queue_compare(gpu, dataset, i, (struct compare_args){.got = copy, .want = copy}))
            return false;
    }
    if (!fetch_findings(gpu, count, false))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (which == COPY_EXPECTED)
            dataset->residents[i].expected_checksum = gpu->mailbox->findings[i].checksum;
        else
            dataset->residents[i].pristine_checksum = gpu->mailbox->findings[i].checksum;
    }
    return true;
}

static struct compare_args comparison_for(struct gpu *gpu, const struct dataset *dataset, size_t index,
                                          enum check_level level)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct resident *resident = &dataset->residents[index];
    struct compare_args args = {.got = dataset_array(gpu, dataset, index)->memory.address,
                                .comparison = COMPARE_GUARDS};
    if (buffer->role == ROLE_IN && level >= CHECK_INPUTS) {
        args.want = resident->pristine.address;
        args.comparison = COMPARE_BITS;
    } else if (buffer_is_output(buffer) && level == CHECK_EVERYTHING) {
        args.want = resident->expected.address;
        args.comparison = scalar_is_float(buffer->type.scalar) ? COMPARE_WITHIN_TOLERANCE : COMPARE_BITS;
        args.rtol = resident->tolerance.rtol;
        args.atol = resident->tolerance.atol;
    }
    return args;
}

/* As in "planes[3][17]" or "points[5].y". An offset in a guard band counts from the nearer plane. */
static const char *name_element(struct gpu *gpu, const struct buffer *buffer, struct layout layout,
                                uint64_t offset)
{
    uint64_t plane =
        offset < GUARD_BYTES / 2 ? 0 : MIN((offset - GUARD_BYTES / 2) / layout.stride, layout.planes - 1);
    int64_t byte = (int64_t)(offset - GUARD_BYTES - plane * layout.stride);
    int64_t size = type_bytes(buffer->type);
    int64_t index = (byte - (byte < 0 ? size - 1 : 0)) / size; /* rounded down, also before the start */
    const char lane[] = {'.', "xyzw"[(byte - index * size) / scalar_bytes(buffer->type.scalar)], '\0'};
    return arena_printf(&gpu->arena, "%s%s[%" PRId64 "]%s", buffer->name,
                        buffer->planes ? arena_printf(&gpu->arena, "[%" PRIu64 "]", plane) : "", index,
                        buffer->type.lanes > 1 ? lane : "");
}

static bool report_mismatch(struct gpu *gpu, const struct dataset *dataset, size_t index,
                            struct compare_args args)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = dataset_array(gpu, dataset, index);
    const struct findings *findings = &gpu->mailbox->findings[index];
    enum scalar scalar = buffer->type.scalar;
    uint64_t offset = ~findings->first_mismatch;
    uint64_t size = scalar_bytes(scalar);
    uint64_t poison = array->poison >> (64 - 8 * size);
    bits64 *seen = gpu->mailbox->scalars;
    seen[0] = seen[1] = 0;
    if (!gpu_check(gpu, driver.cuMemcpyDtoHAsync(&seen[0], args.got + offset, size, gpu->stream), "a copy") ||
        !gpu_check(gpu, driver.cuMemcpyDtoHAsync(&seen[1], args.want + offset, size, gpu->stream),
                   "a copy") ||
        !gpu_wait(gpu, false))
        return false;
    struct arena *arena = &gpu->arena;
    struct short_text got = scalar_format(scalar, seen[0]), want = scalar_format(scalar, seen[1]);
    const char *element = name_element(gpu, buffer, array->layout, offset);
    const char *extent = arena_printf(arena, "%llu of %llu values differ", findings->mismatches,
                                      array->layout.plane_bytes / size * array->layout.planes);
    if (buffer->role == ROLE_IN)
        return result_fail(&gpu->result, arena, OUTCOME_WRONG, "changed the input %s from %s to %s (%s)",
                           element, want.text, got.text, extent);
    if (seen[0] == poison)
        return result_fail(&gpu->result, arena, OUTCOME_WRONG, "%s was not written; expected %s (%s)",
                           element, want.text, extent);
    bool poison_is_unmistakable = size > 2 || scalar_is_float(scalar); /* a small integer may equal it */
    if (seen[1] == poison && poison_is_unmistakable)
        return result_fail(&gpu->result, arena, OUTCOME_WRONG,
                           "%s is %s, and the reference leaves it unwritten (%s)", element, got.text, extent);
    const char *bounds =
        scalar_is_float(scalar) ? arena_printf(arena, "; rtol %.2g, atol %.2g", args.rtol, args.atol) : "";
    return result_fail(&gpu->result, arena, OUTCOME_WRONG, "%s is %s; expected %s (%s%s)", element, got.text,
                       want.text, extent, bounds);
}

/* After a write that reached the copies, nothing in this process can be trusted. */
static bool check_copies(struct gpu *gpu, const struct dataset *dataset, enum check_level level)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct resident *resident = &dataset->residents[i];
        CUdeviceptr want = comparison_for(gpu, dataset, i, level).want;
        uint64_t noted =
            want == resident->pristine.address ? resident->pristine_checksum : resident->expected_checksum;
        gpu->broken |= want && gpu->mailbox->findings[i].checksum != noted;
    }
    return !gpu->broken ||
           result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG, "wrote far outside its buffers");
}

static bool report_findings(struct gpu *gpu, const struct dataset *dataset, enum check_level level)
{
    const struct workload *workload = dataset->workload;
    bool copies_intact = check_copies(gpu, dataset, level);
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        struct layout layout = dataset_array(gpu, dataset, i)->layout;
        uint64_t overrun = gpu->mailbox->findings[i].first_overrun;
        if (overrun)
            return result_fail(
                &gpu->result, &gpu->arena, OUTCOME_WRONG, "wrote %s, out of bounds: it has %llu elements",
                name_element(gpu, buffer, layout, ~overrun), layout.plane_bytes / type_bytes(buffer->type));
    }
    for (size_t i = 0; copies_intact && i < workload->buffer_count; i++)
        if (gpu->mailbox->findings[i].mismatches > workload->buffers[i].max_mismatches)
            return report_mismatch(gpu, dataset, i, comparison_for(gpu, dataset, i, level));
    return copies_intact;
}

bool verify_buffers(struct gpu *gpu, const struct dataset *dataset, enum check_level level)
{
    size_t count = dataset->workload->buffer_count;
    bool ok = clear_findings(gpu, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = queue_compare(gpu, dataset, i, comparison_for(gpu, dataset, i, level));
    return ok && fetch_findings(gpu, count, true) && report_findings(gpu, dataset, level);
}

bool verify_program(struct gpu *gpu, const struct program *program, enum check_level level, double *time_ns)
{
    float milliseconds = 0;
    gpu->stage = program->dataset->workload->label;
    bool ok = program_queue_start(gpu, program, RESTORE_ALL);
    gpu->beat(gpu, true); /* a launch can wait for the step before it */
    ok = ok && gpu_check(gpu, driver.cuEventRecord(gpu->started, gpu->stream), "an event") &&
         program_queue_steps(gpu, program) &&
         gpu_check(gpu, driver.cuEventRecord(gpu->ended, gpu->stream), "an event") &&
         program_queue_collect(gpu, program) && verify_buffers(gpu, program->dataset, level) &&
         gpu_check(gpu, driver.cuEventElapsedTime(&milliseconds, gpu->started, gpu->ended), "an event");
    *time_ns = 1e6 * milliseconds;
    return ok;
}
