#include "worker/helpers.h"

#include "base/embedded.h"

#include <string.h>

static const char *kernel_names[KERNEL_COUNT] = {
    [KERNEL_FILL] = "gputune_fill",         [KERNEL_COMPARE] = "gputune_compare",
    [KERNEL_SURVEY] = "gputune_survey",     [KERNEL_SWEEP] = "gputune_sweep",
    [KERNEL_GATE] = "gputune_gate",         [KERNEL_ARITHMETIC] = "gputune_arithmetic",
    [KERNEL_REREAD] = "gputune_reread",     [KERNEL_DIGEST] = "gputune_digest",
    [KERNEL_NOISE] = "gputune_noise",       [KERNEL_POISON_SHARED] = "gputune_poison_shared",
    [KERNEL_UNPOISON] = "gputune_unpoison",
};

static const char *const source_paths[] = {
    "src/core/scalars.h",
    "src/worker/gpu/kernels.h",
    "src/worker/gpu/kernels.cu",
    "src/worker/gpu/data_kernels.cu",
    "src/worker/gpu/compare_kernels.cu",
    "src/worker/gpu/timing_kernels.cu",
};

struct plan helpers_plan(int64_t arch, struct arena *arena)
{
    struct source *source = arena_new(arena, 1, sizeof *source);
    source->name = "gputune's own kernels";
    source->internal = source->self_contained = true;
    struct buf body = {0};
    for (size_t i = 0; i < COUNT_OF(source_paths); i++)
        buf_puts(&body, embedded_text(source_paths[i]));
    source->body = buf_finish(&body, arena);
    source->digest = key_of_text(source->body);
    struct plan plan = {.units = arena_new(arena, KERNEL_COUNT, sizeof *plan.units),
                        .images = arena_new(arena, KERNEL_COUNT, sizeof(void *)),
                        .unit_count = KERNEL_COUNT};
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        const struct macro with = {arena_printf(arena, "WITH%s", strchr(kernel_names[i], '_')), "1"};
        plan.units[i] = (struct unit){.source = source,
                                      .macros = arena_copy(arena, &with, sizeof with),
                                      .macro_count = 1,
                                      .kernels = {&kernel_names[i], 1},
                                      .arch = (int32_t)arch};
    }
    return plan;
}
