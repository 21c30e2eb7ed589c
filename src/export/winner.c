#include "export/winner.h"

#include "cuda/demangle.h"
#include "source/host_code.h"
#include "source/signature.h"
#include "space/draft/draft.h"
#include "space/units.h"

#include <inttypes.h>
#include <string.h>

/* Whether the macro is NAME or NAME_IS_word, for a NAME in the step's own `defines`. */
static bool is_defined_by_step(const struct step_spec *step, const char *macro)
{
    for (size_t i = 0; i < step->defines.count; i++) {
        const char *name = step->defines.items[i].name;
        if (!text_starts(macro, name))
            continue;
        const char *rest = macro + strlen(name);
        if (!*rest || text_starts(rest, "_IS_"))
            return true;
    }
    return false;
}

static bool is_same_in_all_steps(const struct spec *spec, const char *macro)
{
    for (size_t i = 0; i < spec->steps.count; i++)
        if (is_defined_by_step(&spec->steps.items[i], macro))
            return false;
    return true;
}

static bool is_listed(const struct winner *winner, const char *macro)
{
    for (size_t i = 0; i < winner->shared_macro_count; i++)
        if (text_equal(winner->shared_macros[i].name, macro))
            return true;
    return false;
}

static void add_shared_macros(const struct spec *spec, const struct unit *unit, struct arena *arena,
                              struct winner *winner)
{
    for (size_t i = 0; i < unit->macro_count; i++) {
        const char *name = unit->macros[i].name;
        if (name[0] && !macro_is_constant(unit->macros[i]) && is_same_in_all_steps(spec, name) &&
            !is_listed(winner, name))
            *ARENA_PUSH(arena, winner->shared_macros, winner->shared_macro_count) = unit->macros[i];
    }
}

bool winner_build(const struct spec *spec, const struct entry *entry, struct arena *arena,
                  struct winner *winner, struct error *err)
{
    *winner = (struct winner){.entry = entry,
                              .arch.number = (int32_t)entry->run->task.target.arch,
                              .units = arena_new(arena, spec->steps.count, sizeof *winner->units),
                              .sources = arena_new(arena, spec->steps.count, sizeof(void *)),
                              .kernels = arena_new(arena, spec->steps.count, sizeof(void *))};
    for (size_t i = 0; i < spec->steps.count; i++) {
        const struct step_spec *step = &spec->steps.items[i];
        struct unit *unit = &winner->units[i];
        if (!step->kernel)
            continue;
        winner->sources[i] = step_source(step, &entry->bindings, arena, err);
        if (!winner->sources[i] || !step_unit(spec, step, &entry->bindings, true, arena, unit, err))
            return false;
        winner->kernels[i] = step_kernel_name(spec, step, &entry->bindings, arena, err);
        if (!winner->kernels[i])
            return false;
        if (unit->arch_suffix && winner->arch.suffix != 'a')
            winner->arch = (struct arch){unit->arch, unit->arch_suffix};
        add_shared_macros(spec, unit, arena, winner);
    }
    return true;
}

struct arch_range winner_arch_range(const struct winner *winner)
{
    int32_t first = arch_present_number(winner->arch.number);
    if (winner->arch.suffix == 'f')
        return (struct arch_range){first, first / 10 * 10 + 9};
    return winner->arch.suffix ? (struct arch_range){first, first} : (struct arch_range){0};
}

void winner_note_unroll_macros(struct entries *entries, const struct winner *winner)
{
    struct arena *arena = &entries->arena;
    for (size_t step = 0; step < entries->spec->steps.count; step++) {
        const struct unit *unit = &winner->units[step];
        for (const struct macro *macro = unit->macros; macro && macro < unit->macros + unit->macro_count;
             macro++)
            if (!macro_is_constant(*macro) && texts_contain(&winner->sources[step]->unrolled, macro->name))
                texts_add_once(
                    &entries->notes, arena,
                    arena_printf(arena,
                                 "nvcc rejects a macro in `#pragma unroll`, so %s=%s does not reach "
                                 "that line: build from `--format source`, or unroll by a constexpr "
                                 "int that is set to the macro",
                                 macro->name, macro->text));
    }
}

static struct texts kernels_of(const struct spec *spec, struct arena *arena)
{
    const struct steps *lists[] = {&spec->steps, &spec->reference, &spec->setup};
    struct texts kernels = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->items[i].kernel)
                texts_add_once(&kernels, arena,
                               signature_read(demangle(arena, lists[list]->items[i].kernel), arena).bare);
    return kernels;
}

void note_shared_macros(struct entries *entries)
{
    const struct spec *spec = entries->spec;
    const struct texts kernels = kernels_of(spec, &entries->arena);
    for (size_t i = 0; i < spec->source_count; i++) {
        const struct source *source = &spec->sources[i]->source;
        if (!source_is_cuda(source) || spec->bundle.origin == ORIGIN_BUILT_IN ||
            strlen(source->body) > DRAFT_SOURCE_LIMIT)
            continue;
        const struct host_code code = host_code_read(source->body, &entries->arena);
        for (size_t k = 0; k < spec->scope.parameters.count; k++) {
            const char *name = spec->scope.parameters.items[k];
            bool is_macro = spec->parameters[k].listed.count > 1 &&
                            map_find(&spec->sources[i]->defined, key_of_text(name), NULL);
            const char *warning = is_macro ? host_code_sharing_warning(&code, name, &kernels) : NULL;
            if (warning)
                texts_add_once(&entries->notes, &entries->arena, warning);
        }
    }
}

void write_comment_line(struct buf *out, const char *text)
{
    buf_puts(out, " * ");
    quote_c_comment(out, text);
    buf_puts(out, "\n");
}

static const char *driver_text(const struct target *target, struct arena *arena)
{
    if (target->driver[0])
        return target->driver;
    return arena_printf(arena, "for CUDA %" PRId64 ".%" PRId64, target->cuda_version / 1000,
                        target->cuda_version % 1000 / 10);
}

static const char *time_text(const struct entry *entry, struct arena *arena)
{
    const struct task *task = &entry->run->task;
    const char *problem = task_problem_text(task, arena);
    struct buf text = {0};
    if (problem[0])
        buf_printf(&text, "%s: ", problem);
    buf_printf(&text, "%s with %s%s", format_duration(trial_time_ns(entry->trial)).text,
               task->mode.timing == TIMING_BURST ? "a " : "", mode_text(task->mode));
    if (entry->speedup > 0)
        buf_printf(&text, ", a speed-up of %.2fx over the baseline", entry->speedup);
    return buf_finish(&text, arena);
}

void winner_describe(const struct entry *entry, struct arena *arena, struct buf *out)
{
    const struct run *run = entry->run;
    const struct target *target = &run->task.target;
    const char *settings = values_format(arena, &run->trials.parameter_names, entry->trial->values, " ");
    write_comment_line(out, arena_printf(arena, "%s (sm_%" PRId64 "), driver %s, %s", target->name,
                                         target->arch, driver_text(target, arena), run->method.compiler));
    write_comment_line(out, arena_printf(arena, "  %s", time_text(entry, arena)));
    write_comment_line(out, arena_printf(arena, "  %s", settings));
    if (run_has_weak_check(run))
        write_comment_line(out, "  checked by an older gputune, with a weaker check");
}
