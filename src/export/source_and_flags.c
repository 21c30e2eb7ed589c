/* `--format source` and `--format flags`. */
#include "base/version.h"
#include "export/header.h"
#include "export/header_rewrites.h"
#include "export/winner.h"
#include "space/units.h"

#include <inttypes.h>
#include <string.h>

static bool units_equal(const struct unit *a, const struct unit *b)
{
    return key_equal(unit_key(a, (struct key){0}), unit_key(b, (struct key){0}));
}

/* The unit of the step named `wanted`; or, if that is null, the one unit that all steps share. */
static const struct unit *choose_unit(struct entries *entries, const char *wanted, struct winner *winner,
                                      struct error *err)
{
    const struct steps *steps = &entries->spec->steps;
    if (entries->count > 1 && !entries_require_one_run(entries, "this format holds one winner", err))
        return NULL;
    if (!winner_build(entries->spec, entries->items, &entries->arena, winner, err))
        return NULL;

    note_lost_rewrites(entries);

    const struct unit *chosen = NULL;
    struct texts names = {0};
    bool differ = false;
    for (size_t i = 0; i < steps->count; i++) {
        const struct unit *unit = &winner->units[i];
        if (!unit->source)
            continue;
        texts_add(&names, &entries->arena, steps->items[i].name);
        if (wanted && !text_equal(wanted, steps->items[i].name))
            continue;
        if (chosen && !units_equal(unit, chosen))
            differ = true;
        chosen = unit;
    }
    if (chosen && !differ)
        return chosen;
    error_write(err, ERROR_INPUT,
                differ ? "the steps are compiled with different sources or defines"
                       : "no step of that name launches a kernel");
    error_write_hint(err, "choose one with --step NAME: %s", texts_join(&names, &entries->arena, ", "));
    return NULL;
}

/* As in "blur<8>": the winner's kernels that are templates. */
static const char *instances_text(struct entries *entries, const struct winner *winner)
{
    struct texts instances = {0};
    for (size_t i = 0; i < entries->spec->steps.count; i++)
        if (winner->kernels[i] && strchr(winner->kernels[i], '<'))
            texts_add_once(&instances, &entries->arena, winner->kernels[i]);
    return texts_join(&instances, &entries->arena, " and ");
}

static struct texts nvcc_flags(const struct unit *unit, struct arena *arena)
{
    struct texts flags = {0};
    if (unit->arch_suffix)
        texts_add(&flags, arena,
                  arena_printf(arena, "-gencode=arch=compute_%d%c,code=sm_%d%c", unit->arch,
                               unit->arch_suffix, unit->arch, unit->arch_suffix));
    for (size_t i = 0; i < unit->options.count; i++)
        if (option_suits_nvcc(unit->options.items[i]))
            texts_add(&flags, arena, unit->options.items[i]);
    return flags;
}

bool header_write_source(struct entries *entries, const char *step, struct buf *out, struct error *err)
{
    struct winner winner;
    const struct unit *unit = choose_unit(entries, step, &winner, err);
    if (!unit)
        return false;
    if (unit->source->compiler == COMPILER_CUBIN)
        return error_set(err, ERROR_INPUT,
                         "%s is machine code, so there is no source to write; --embed puts it in a header",
                         unit->source->name);
    buf_puts(out, "/*\n * A kernel with its tuned parameters built in, written by gputune " VERSION
                  ". Do not edit.\n *\n");
    winner_describe(entries->items, &entries->arena, out);
    struct arena *arena = &entries->arena;
    struct texts flags = nvcc_flags(unit, arena);
    if (flags.count)
        write_comment_line(out, arena_printf(arena, "  compile with %s", texts_join(&flags, arena, " ")));
    if (instances_text(entries, &winner)[0])
        write_comment_line(out, arena_printf(arena, "  launch %s", instances_text(entries, &winner)));
    buf_puts(out, " */\n");
    unit_render(unit, out);
    return true;
}

static void note_launch_parameters(struct entries *entries)
{
    const struct spec *spec = entries->spec;
    struct arena *arena = &entries->arena;
    uint64_t launch_only = spec_launch_parameters(spec) & ~spec_compiled_uses(spec).parameters;
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        if (launch_only >> i & 1)
            texts_add(&entries->notes, arena,
                      arena_printf(arena,
                                   "%s=%s only shapes the launch, so it has no flag: launch with that "
                                   "value, or use the header's macros",
                                   spec->scope.parameters.items[i],
                                   value_format(arena, entries->items->trial->values[i])));
}

static void note_template_parameters(struct entries *entries, const struct winner *winner)
{
    const struct texts *names = &entries->spec->scope.parameters;
    struct arena *arena = &entries->arena;
    for (size_t i = 0; i < names->count; i++)
        if (spec_template_parameters(entries->spec) >> i & 1)
            texts_add(&entries->notes, arena,
                      arena_printf(arena, "no flag carries %s=%s, which is a template argument: launch %s",
                                   names->items[i], value_format(arena, entries->items->trial->values[i]),
                                   instances_text(entries, winner)));
}

/* nvcc splits a -D at commas, and a one-letter name, as in -DT=4, breaks its own headers. */
static bool fits_in_a_flag(struct macro macro)
{
    return strlen(macro.name) != 1 && !strchr(macro.text, ',');
}

static void add_macro_flags(struct entries *entries, const struct unit *unit, struct texts *flags)
{
    struct arena *arena = &entries->arena;
    for (size_t i = 0; i < unit->macro_count; i++) {
        struct macro macro = unit->macros[i];
        if (macro_is_constant(macro))
            continue;
        if (fits_in_a_flag(macro))
            texts_add(flags, arena, arena_printf(arena, "-D%s=%s", macro.name, macro.text));
        else
            texts_add(&entries->notes, arena,
                      arena_printf(
                          arena,
                          "%s=%s is left out, as it cannot be passed with -D: build from `--format source`",
                          macro.name, macro.text));
    }
}

bool header_write_flags(struct entries *entries, const char *step, struct buf *out, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct winner winner;
    const struct unit *unit = choose_unit(entries, step, &winner, err);
    if (!unit)
        return false;
    struct texts flags = nvcc_flags(unit, arena);
    if (source_is_cuda(unit->source))
        add_macro_flags(entries, unit, &flags);
    note_launch_parameters(entries);
    note_template_parameters(entries, &winner);
    winner_note_unroll_macros(entries, &winner);
    for (size_t i = 0; i < flags.count; i++) {
        buf_puts(out, i ? " " : "");
        quote_shell(out, flags.items[i]);
    }
    buf_puts(out, "\n");
    return true;
}
