#include "worker/gpu/tracing.h"

#include "worker/gpu/homes.h"
#include "worker/gpu/launch.h"
#include "worker/gpu/verify.h"

#include <stdio.h>
#include <stdlib.h>

enum { PIECE_BYTES = 4 << 20, MAPPING_GRANULE = 2 << 20 };

static bool copy_to_file(struct gpu *gpu, const struct array *array, const char *path)
{
    FILE *file = fopen(path, "we");
    char *piece = memory_new(PIECE_BYTES, 1);
    bool ok = file || error_errno(&gpu->err, "cannot write %s", path);
    for (uint64_t done = 0; ok && done < array->layout.plane_bytes; done += PIECE_BYTES) {
        uint64_t bytes = MIN(PIECE_BYTES, array->layout.plane_bytes - done);
        ok = gpu_download(gpu, piece, array_plane(array, 0) + done, bytes) &&
             (fwrite(piece, bytes, 1, file) == 1 || error_errno(&gpu->err, "cannot write %s", path));
    }
    free(piece);
    return (!file || fclose(file) == 0 || error_errno(&gpu->err, "cannot write %s", path)) && ok;
}

/* Puts the first values back where the poison is left, so that the usual check can follow. */
static bool remove_poison(struct gpu *gpu, const struct dataset *dataset, const struct trace_request *request,
                          struct trace *trace)
{
    const struct array *array = &dataset->arrays[request->buffer];
    const struct kept *kept = &dataset->data->kept[request->buffer];
    struct writes found;
    struct unpoison_args args = {
        .got = array_plane(array, 0),
        .start = kept->pristine + GUARD_BYTES,
        .want = (kept->expected ? kept->expected : kept->pristine) + GUARD_BYTES,
        .writes = gpu->reports.address,
        .offset = request->offset,
        .bytes = array->layout.plane_bytes,
        .poison = request->poison * UINT64_C(0x0101010101010101),
        .word_bytes = scalar_bytes(dataset->workload->buffers[request->buffer].fields->type.scalar),
    };
    if (!gpu_report(gpu, KERNEL_UNPOISON, &args, (args.bytes - args.offset) / args.word_bytes, &found,
                    sizeof found))
        return false;
    *trace = (struct trace){found.end, found.first_unwritten ? ~found.first_unwritten : args.bytes,
                            found.repeats != 0};
    return true;
}

/* The buffer's start is moved to the end of a mapping, as near as its alignment allows. */
static bool run_fenced(struct gpu *gpu, const struct program *program, const struct trace_request *request)
{
    struct array *array = &program->dataset->arrays[request->buffer];
    const CUdeviceptr home = array->home;
    const uint64_t shift = array_address(array) % BUFFER_ALIGNMENT,
                   kept = round_up(shift + request->offset, BUFFER_ALIGNMENT);
    struct site site = {.bytes = round_up(kept, MAPPING_GRANULE),
                        .fence_bytes = round_up(array->layout.plane_bytes, MAPPING_GRANULE)};
    if (!site_map(gpu, &site))
        return result_fail(&gpu->result, &gpu->arena, OUTCOME_SKIPPED, "out of GPU memory");
    bool ok = program_queue_start(gpu, program, RESTORE_ALL);
    array->home = site.start + site.bytes - kept + shift;
    ok = ok && gpu_queue_copy(gpu, array->home, array_plane(array, 0), request->offset);
    gpu->beat(gpu, true);
    ok = ok && program_queue_steps(gpu, program) && gpu_wait(gpu, true);
    array->home = home;
    site_free(&site);
    return ok;
}

bool tracing_run(struct gpu *gpu, const struct program *program, const struct trace_request *request,
                 struct trace *trace)
{
    if (request->is_fenced)
        return run_fenced(gpu, program, request);
    const struct array *array = &program->dataset->arrays[request->buffer];
    uint64_t bytes = array->layout.plane_bytes - request->offset;
    bool ok = program_queue_start(gpu, program, RESTORE_ALL) &&
              (!bytes || gpu_check(gpu,
                                   driver.cuMemsetD8Async(array_address(array) + request->offset,
                                                          request->poison, bytes, gpu->stream),
                                   "a memset"));
    gpu->beat(gpu, true);
    return ok && program_queue_steps(gpu, program) && program_queue_collect(gpu, program) &&
           gpu_wait(gpu, true) && (!request->copy_path || copy_to_file(gpu, array, request->copy_path)) &&
           (!bytes || remove_poison(gpu, program->dataset, request, trace)) &&
           verify_buffers(gpu, program->dataset, CHECK_EVERYTHING);
}
