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

static const struct source *join_sources(const char *const *paths, size_t count, struct arena *arena)
{
    struct source *source = arena_new(arena, 1, sizeof *source);
    source->name = "gputune's own kernels";
    source->internal = source->self_contained = true;
    struct buf body = {0};
    for (size_t i = 0; i < count; i++)
        buf_puts(&body, embedded_text(paths[i]));
    source->body = buf_finish(&body, arena);
    source->digest = key_of_text(source->body);
    return source;
}

static struct plan plan_of_units(size_t count, struct arena *arena)
{
    return (struct plan){.units = arena_new(arena, count, sizeof(struct unit)),
                         .images = arena_new(arena, count, sizeof(void *)),
                         .unit_count = count};
}

/* The macro WITH_`part` chooses what is compiled. */
static struct unit unit_with(const struct source *source, const char *part, const char **kernel, int64_t arch,
                             struct arena *arena)
{
    const struct macro with = {arena_printf(arena, "WITH_%s", part), "1"};
    return (struct unit){.source = source,
                         .macros = arena_copy(arena, &with, sizeof with),
                         .macro_count = 1,
                         .kernels = {kernel, 1},
                         .arch = (int32_t)arch};
}

struct plan helpers_plan(int64_t arch, struct arena *arena)
{
    const struct source *source = join_sources(source_paths, COUNT_OF(source_paths), arena);
    struct plan plan = plan_of_units(KERNEL_COUNT, arena);
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        plan.units[i] = unit_with(source, strchr(kernel_names[i], '_') + 1, &kernel_names[i], arch, arena);
    return plan;
}

struct plan helpers_tensor_plan(int64_t arch, enum math_unit unit, struct arena *arena)
{
    static const char *const path = "src/worker/gpu/tensor_kernel.cu";
    static const char *name = "gputune_tensor";
    struct plan plan = plan_of_units(1, arena);
    *plan.units = unit_with(join_sources(&path, 1, arena), math_unit_names[unit], &name, arch, arena);
    plan.units->arch_suffix = arch == WGMMA_ARCH ? 'a' : '\0';
    return plan;
}
