#include "jit/embedded_ptx.h"

#include "base/clock.h"
#include "base/scratch.h"
#include "jit/compatibility.h"
#include "jit/private_cache.h"
#include "source/ptx.h"

#include <string.h>

struct measuring {
    struct binary_report *report;
    struct worker *worker;
    struct target target;
    uint64_t deadline_ns;
    bool failed;
    struct error *err;
};

static bool time_module(struct measuring *measuring, const char *ptx, struct arena *arena)
{
    struct texts symbols = ptx_kernel_symbols(arena, ptx);
    struct image image = {.code = ptx, .code_size = strlen(ptx) + 1};
    for (size_t i = 0; i < symbols.count; i++)
        ARENA_PUSH(arena, image.kernels, image.kernel_count)->symbol = symbols.items[i];
    const struct plan plan = {.images = (const struct image *[]){&image}, .unit_count = 1};
    struct load_times times;
    struct result result;
    if (!worker_time_loading(measuring->worker, &plan, arena, &times, &result, measuring->err))
        return false;
    measuring->report->modules_timed += result.outcome == OUTCOME_OK;
    measuring->report->modules_refused += result.outcome != OUTCOME_OK;
    measuring->report->jit_ns += result.outcome == OUTCOME_OK ? times.modules_ns : 0;
    return true;
}

static void visit(void *context, const struct container *container)
{
    struct measuring *measuring = context;
    const struct code *code = container_ptx_for(container, (int32_t)measuring->target.arch);
    if (!code || measuring->failed)
        return;
    if (measuring->report->modules_timed && clock_ns() > measuring->deadline_ns) {
        measuring->report->modules_left++;
        return;
    }
    struct buf ptx = {0};
    struct arena arena = {0};
    measuring->failed = !(code_unpack(code, &ptx, measuring->err) ||
                          error_prefix(measuring->err, "%s: ", measuring->report->path)) ||
                        !time_module(measuring, buf_text(&ptx), &arena);
    arena_free(&arena);
    buf_free(&ptx);
}

bool embedded_ptx_measure(struct binary_report *report, int device, uint64_t budget_ns, struct error *err)
{
    struct arena arena = {0};
    struct scratch cache = {0};
    struct mapping file = {0};
    struct measuring measuring = {.report = report, .deadline_ns = clock_ns() + budget_ns, .err = err};
    bool ok = scratch_open(&cache, &arena, err) && file_map(report->path, &file, err) &&
              (measuring.worker = worker_with_cache(cache.path, device, 0, &measuring.target, &arena, err)) &&
              fatbin_scan(file, (struct visitor){visit, &measuring}, err) && !measuring.failed;
    worker_free(measuring.worker);
    file_unmap(&file);
    scratch_close(&cache);
    arena_free(&arena);
    return ok;
}
