#include "jit/embedded_ptx.h"

#include "base/clock.h"
#include "base/scratch.h"
#include "jit/compatibility.h"
#include "jit/private_cache.h"
#include "measure/session.h"
#include "source/ptx.h"

#include <string.h>

struct measuring {
    struct binary_report *report;
    struct session *session;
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
    if (!session_time_loading(measuring->session, &plan, arena, &times, &result, measuring->err))
        return false;
    if (result.outcome == OUTCOME_OK) {
        measuring->report->modules_timed++;
        measuring->report->jit_ns += times.modules_ns;
    } else {
        measuring->report->modules_refused++;
    }
    return true;
}

static void visit(void *context, const struct container *container)
{
    struct measuring *measuring = context;
    const struct code *code = container_ptx_for(container, (int32_t)session_target(measuring->session)->arch);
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

bool embedded_ptx_measure(const struct context *context, struct binary_report *report, int device,
                          uint64_t budget_ns, struct error *err)
{
    struct arena arena = {0};
    struct scratch cache = {0};
    struct mapping file = {0};
    struct measuring measuring = {.report = report,
                                  .session =
                                      session_new(context, &(struct session_settings){.device = device}),
                                  .deadline_ns = clock_ns() + budget_ns,
                                  .err = err};
    bool ok = scratch_open(&cache, &arena, err) && file_map(report->path, &file, err) &&
              session_open_gpu(measuring.session, private_cache_environment(cache.path, &arena), err) &&
              fatbin_scan(file, (struct visitor){visit, &measuring}, err) && !measuring.failed;
    session_close(measuring.session);
    file_unmap(&file);
    scratch_close(&cache);
    arena_free(&arena);
    return ok;
}
