#include "export/header.h"

#include "base/version.h"
#include "export/header_parts.h"
#include "report/summary.h"
#include "space/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

void header_put(struct header *header, const char *text)
{
    for (; *text; text++) {
        if (*text == '@' || *text == '$')
            buf_puts(header->out, *text == '@' ? header->upper : header->lower);
        else
            buf_add(header->out, text, 1);
    }
}

void header_put_lines(struct header *header, const char *text, const char *joint)
{
    for (; *text; text++) {
        if (*text == '\n')
            buf_puts(header->out, joint);
        else
            buf_add(header->out, text, 1);
    }
}

static void comment_line(struct buf *out, const char *text)
{
    buf_puts(out, " * ");
    quote_c_comment(out, text);
    buf_puts(out, "\n");
}

void describe_entry(const struct entry *entry, struct arena *arena, struct buf *out)
{
    const struct run *run = entry->run;
    const struct trial *best = entry->ranking.best;
    const char *problem = task_problem_text(&run->task, arena);
    const char *driver = run->task.target.driver[0] ? run->task.target.driver
                                                    : arena_printf(arena, "for CUDA %" PRId64 ".%" PRId64,
                                                                   run->task.target.cuda_version / 1000,
                                                                   run->task.target.cuda_version % 1000 / 10);
    comment_line(out, arena_printf(arena, "%s (sm_%" PRId64 "), driver %s, %s", run->task.target.name,
                                   run->task.target.arch, driver, run->method.compiler));
    comment_line(out,
                 arena_printf(arena, "  %s%s%s with a %s L2%s", problem, problem[0] ? ": " : "",
                              format_duration(trial_time_ns(best)).text, run->task.warm_l2 ? "warm" : "cold",
                              entry->ranking.speedup > 0
                                  ? arena_printf(arena, ", a speed-up of %.2fx over the baseline",
                                                 entry->ranking.speedup)
                                  : ""));
    comment_line(out, arena_printf(arena, "  %s",
                                   values_format(arena, &run->trials.parameter_names, best->values, " ")));
}

void note_short_names(struct entries *entries, const struct macro *macros, size_t count)
{
    struct texts names = {0};
    for (size_t i = 0; i < count; i++)
        if (strlen(macros[i].name) <= 2)
            texts_add(&names, &entries->arena, macros[i].name);
    if (names.count)
        texts_add(
            &entries->notes, &entries->arena,
            arena_printf(
                &entries->arena,
                "as macros, short names (%s) can break other headers; `--format source` keeps them apart",
                texts_join(&names, &entries->arena, ", ")));
}

static bool all_steps_agree(const struct spec *spec, const struct exported *exported, struct macro macro)
{
    for (size_t step = 0; step < spec->steps.count; step++) {
        const struct defines *own = &spec->steps.items[step].defines;
        for (size_t i = 0; i < own->count; i++) {
            const char *rest = text_starts(macro.name, own->items[i].name)
                                   ? macro.name + strlen(own->items[i].name)
                                   : "other";
            if (!*rest || text_starts(rest, "_IS_"))
                return false;
        }
    }
    for (size_t i = 0; i < exported->shared_macro_count; i++)
        if (text_equal(exported->shared_macros[i].name, macro.name))
            return false;
    return macro.name[0];
}

bool export_entry(const struct spec *spec, const struct entry *entry, struct arena *arena,
                  struct exported *exported, struct error *err)
{
    exported->entry = entry;
    exported->units = arena_new(arena, spec->steps.count, sizeof *exported->units);
    exported->kernels = arena_new(arena, spec->steps.count, sizeof(void *));
    for (size_t i = 0; i < spec->steps.count; i++) {
        const struct step_spec *step = &spec->steps.items[i];
        struct unit *unit = &exported->units[i];
        if (step->kernel &&
            (!step_unit(spec, step, &entry->bindings, true, arena, unit, err) ||
             !(exported->kernels[i] = step_kernel_name(spec, step, &entry->bindings, arena, err))))
            return false;
        exported->arch_suffix = (char)MAX(exported->arch_suffix, unit->arch_suffix);
        for (size_t k = 0; k < unit->macro_count; k++)
            if (all_steps_agree(spec, exported, unit->macros[k]))
                *ARENA_PUSH(arena, exported->shared_macros, exported->shared_macro_count) = unit->macros[k];
    }
    return true;
}

static void choose_names(struct header *header, const struct entries *entries)
{
    const struct spec *spec = header->spec;
    char *name = text_to_name(header->arena, spec->name);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    header->lower = arena_printf(header->arena, isalpha((unsigned char)name[0]) ? "%s" : "space_%s",
                                 name + (name[0] == '_'));
    header->upper = text_to_upper(header->arena, header->lower);
    header->matched = spec_compiled_uses(spec).problem;
    for (size_t i = 0; i < spec->scope.problem.count; i++) {
        for (size_t k = 0; k < entries->count; k++)
            header->matched |= (uint64_t)(entries->items[k].run->task.problem[i].kind == VALUE_WORD) << i;
        if (spec->export_sizes >> i & 1 && !(header->matched >> i & 1))
            header->sizes[i] = arena_printf(header->arena, "%s_", spec->scope.problem.items[i]);
    }
}

static void write_opening(struct header *header, const struct c_printer *printer)
{
    buf_puts(header->out, "/*\n");
    comment_line(header->out,
                 arena_printf(header->arena,
                              "Tuned launch parameters for %s, written by gputune " VERSION ". Do not edit.",
                              header->spec->name));
    for (size_t i = 0; i < header->count; i++) {
        buf_puts(header->out, " *\n");
        describe_entry(header->entries[i].entry, header->arena, header->out);
    }
    header_put(header, " */\n#ifndef @_TUNED_H_\n#define @_TUNED_H_\n\n"
                       "#ifdef __CUDACC__\n#define @_INLINE_ inline __host__ __device__\n"
                       "#else\n#define @_INLINE_ static inline __attribute__((unused))\n#endif\n");
    if (expr_c_needs_math(printer))
        header_put(header, "#ifndef __CUDACC_RTC__\n#include <math.h>\n#endif\n");
    header_put(header, "\n");
    expr_print_c_helpers(printer, arena_printf(header->arena, "%s_INLINE_", header->upper), "0", header->out);
}

bool header_write(struct entries *entries, bool embed, struct buf *out, struct error *err)
{
    struct header header = {
        .spec = entries->spec, .arena = &entries->arena, .count = entries->count, .out = out};
    choose_names(&header, entries);
    struct c_printer printer = {.prefix = arena_printf(header.arena, "%s_op_", header.lower),
                                .problem = header.sizes};
    header.entries = arena_new(header.arena, header.count, sizeof *header.entries);
    for (size_t i = 0; i < header.count; i++) {
        struct exported *exported = &header.entries[i];
        printer.sms = arena_printf(header.arena, "%s_DEVICE_SMS", header.upper);
        if (!export_entry(header.spec, &entries->items[i], header.arena, exported, err) ||
            !formulas_build(header.spec, exported->entry, &printer, header.arena, &exported->macros, err))
            return false;
        printer.sms = arena_printf(header.arena, "%s_SMS_OF_(config)", header.upper);
        if (!formulas_build(header.spec, exported->entry, &printer, header.arena, &exported->functions, err))
            return false;
    }
    note_short_names(entries, header.entries->shared_macros, header.entries->shared_macro_count);
    write_opening(&header, &printer);
    header_write_lookup(&header);
    if (embed && !header_write_embedded(&header, &entries->notes, err))
        return false;
    header_write_macros(&header);
    header_put(&header, "\n#endif\n");
    header_write_bare_names(&header);
    return true;
}
