#include "gpu/helpers.h"

#include "base/embedded.h"

static const char *kernel_names[KERNEL_COUNT] = {
    "gputune_fill",  "gputune_compare", "gputune_survey",
    "gputune_sweep", "gputune_gate",    "gputune_arithmetic",
};

struct unit helpers_unit(int64_t arch, struct arena *arena)
{
    struct source *source = arena_new(arena, 1, sizeof *source);
    source->name = "gputune's own kernels";
    source->internal = true;
    source->body = arena_printf(arena, "%s%s%s", embedded_text("src/core/scalars.h"),
                                embedded_text("src/gpu/kernels.h"), embedded_text("src/gpu/kernels.cu"));
    source->digest = key_of_text(source->body);
    return (struct unit){.source = source, .kernels = {kernel_names, KERNEL_COUNT}, .arch = (int32_t)arch};
}
