/* `--format source` and `--format flags`. */
#include "base/version.h"
#include "export/header.h"
#include "export/header_parts.h"
#include "space/units.h"

#include <inttypes.h>
#include <string.h>

/* The one unit that the steps share, or that of the step named. */
static const struct unit *choose_unit(struct entries *entries, const char *wanted, struct exported *exported,
                                      struct error *err)
{
    const struct steps *steps = &entries->spec->steps;
    const struct unit *chosen = NULL;
    struct texts names = {0};
    bool differ = false;
    if ((entries->count > 1 && !entries_require_one_run(entries, "this format holds one winner", err)) ||
        !export_entry(entries->spec, entries->items, &entries->arena, exported, err))
        return NULL;
    for (size_t i = 0; i < steps->count; i++) {
        const struct unit *unit = &exported->units[i];
        if (unit->source)
            texts_add(&names, &entries->arena, steps->items[i].name);
        if (!unit->source || (wanted && !text_equal(wanted, steps->items[i].name)))
            continue;
        differ |= chosen && !key_equal(unit_key(unit, (struct key){0}), unit_key(chosen, (struct key){0}));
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

bool header_write_source(struct entries *entries, const char *step, struct buf *out, struct error *err)
{
    struct exported exported = {0};
    const struct unit *unit = choose_unit(entries, step, &exported, err);
    if (!unit)
        return false;
    buf_puts(out, "/*\n * A kernel with its tuned parameters built in, written by gputune " VERSION
                  ". Do not edit.\n *\n");
    describe_entry(entries->items, &entries->arena, out);
    if (unit->options.count) {
        buf_puts(out, " *   compile with ");
        quote_c_comment(out, texts_join(&unit->options, &entries->arena, " "));
        buf_puts(out, "\n");
    }
    buf_puts(out, " */\n");
    unit_render(unit, out);
    return true;
}

static void note_launch_parameters(struct entries *entries)
{
    const struct spec *spec = entries->spec;
    struct arena *arena = &entries->arena;
    uint64_t uncarried = spec_launch_parameters(spec) & ~spec_compiled_uses(spec).parameters;
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        if (uncarried >> i & 1)
            texts_add(&entries->notes, arena,
                      arena_printf(arena,
                                   "%s=%s only shapes the launch, so no flag carries it: launch with that "
                                   "value, or with the header's macros",
                                   spec->scope.parameters.items[i],
                                   value_format(arena, entries->items->ranking.best->values[i])));
}

bool header_write_flags(struct entries *entries, const char *step, struct buf *out, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct exported exported = {0};
    struct texts flags = {0};
    const struct unit *unit = choose_unit(entries, step, &exported, err);
    if (!unit)
        return false;
    if (unit->arch_suffix)
        texts_add(&flags, arena,
                  arena_printf(arena, "-gencode=arch=compute_%d%c,code=sm_%d%c", unit->arch,
                               unit->arch_suffix, unit->arch, unit->arch_suffix));
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&flags, arena, unit->options.items[i]);
    for (size_t i = 0; unit->source->compiler != COMPILER_PTX && i < unit->macro_count; i++) {
        struct macro macro = unit->macros[i];
        /* nvcc splits a -D at commas, and -DT=4 breaks its own headers. */
        if (strlen(macro.name) == 1 || strchr(macro.text, ','))
            texts_add(
                &entries->notes, arena,
                arena_printf(arena,
                             "%s is left out, as it cannot be passed with -D: build from `--format source`",
                             macro.name));
        else
            texts_add(&flags, arena, arena_printf(arena, "-D%s=%s", macro.name, macro.text));
    }
    note_launch_parameters(entries);
    for (size_t i = 0; i < flags.count; i++) {
        buf_puts(out, i ? " " : "");
        quote_shell(out, flags.items[i]);
    }
    buf_puts(out, "\n");
    return true;
}
