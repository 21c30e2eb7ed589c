#include "measure/compilers.h"

#include "compile/nvcc.h"
#include "compile/reach.h"
#include "space/units.h"

#include <string.h>

const struct source *source_for_nvcc(const struct source *source, struct arena *arena)
{
    if (source->compiler != COMPILER_NVRTC)
        return source;
    struct source *copy = arena_copy(arena, source, sizeof *source);
    copy->compiler = COMPILER_NVCC;
    copy->digest = source_digest(copy);
    return copy;
}

static struct unit any_unit(const struct spec *spec, const struct source_spec *source,
                            const struct target *target, struct arena *arena)
{
    const struct bindings bindings = {spec_first_values(spec, arena), spec_problem(spec, 0, arena), target,
                                      0};
    struct unit unit;
    if (!step_unit(spec, &(struct step_spec){.sources = {.items = &source, .count = 1}}, &bindings, true,
                   arena, &unit, &(struct error){0}))
        unit = (struct unit){.source = &source->source, .arch = (int32_t)target->arch};
    return unit;
}

static bool has_varying_folder(const struct spec *spec)
{
    for (size_t i = 0; spec && i < spec->option_count; i++) {
        const struct option *option = &spec->options[i];
        if (strstr(option->flag.body, "-isystem") && (option->when || option->flag.hole_count))
            return true;
    }
    return false;
}

bool compilers_choose(const struct context *context, const struct spec *spec, const struct target *target,
                      bool as_nvcc, struct toolchain *toolchain, struct arena *arena, struct error *err)
{
    as_nvcc |= spec && spec->compiler == COMPILER_NVCC;
    if (!toolchain_choose(context, toolchain, target, arena, err) ||
        (as_nvcc && !toolchain_add_nvcc(toolchain, arena, err)))
        return false;
    for (size_t i = 0; spec && i < spec->source_count; i++) {
        struct unit unit = any_unit(spec, spec->sources[i], target, arena);
        if (as_nvcc)
            unit.source = source_for_nvcc(unit.source, arena);
        if (!toolchain_cover(toolchain, &unit, arena, err))
            return false;
    }
    if (has_varying_folder(spec))
        toolchain_forgo_reuse(toolchain, spec->name, "has an -isystem that differs between variants", arena);
    return true;
}
