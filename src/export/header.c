#include "export/header.h"

#include "base/version.h"
#include "export/header_choice.h"
#include "export/header_embed.h"
#include "export/header_lookup.h"
#include "export/header_macros.h"
#include "export/header_rewrites.h"
#include "export/header_table.h"
#include "space/units.h"

#include <ctype.h>
#include <string.h>

static void note_short_names(struct entries *entries, const struct winner *winner)
{
    struct arena *arena = &entries->arena;
    struct texts names = {0};
    for (size_t i = 0; i < winner->shared_macro_count; i++)
        if (strlen(winner->shared_macros[i].name) <= 2)
            texts_add(&names, arena, winner->shared_macros[i].name);
    if (names.count)
        texts_add(&entries->notes, arena,
                  arena_printf(
                      arena,
                      "macros with short names (%s) can break other headers; `--format source` avoids that",
                      texts_join(&names, arena, ", ")));
}

static void choose_prefix(struct header *header)
{
    char *name = text_to_name(header->arena, header->spec->name);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (isalpha((unsigned char)name[0]))
        header->lower = name;
    else
        header->lower = arena_printf(header->arena, "space_%s", name[0] == '_' ? name + 1 : name);
    header->upper = text_to_upper(header->arena, header->lower);
}

/* A problem entry must match exactly if the compiler sees it, or if it is a word. */
static void choose_sizes(struct header *header, const struct entries *entries)
{
    const struct spec *spec = header->spec;
    header->matched = spec_compiled_uses(spec).problem;
    for (size_t i = 0; i < spec->scope.problem.count; i++) {
        uint64_t bit = UINT64_C(1) << i;
        for (size_t k = 0; k < entries->count; k++)
            if (entries->items[k].run->task.problem[i].kind == VALUE_WORD)
                header->matched |= bit;
        if (spec->export_sizes & bit && !(header->matched & bit))
            header->sizes[i] = arena_printf(header->arena, "%s_", spec->scope.problem.items[i]);
    }
}

static bool build_entry(struct header *header, const struct entry *entry, struct c_printer *printer,
                        struct header_entry *built, struct error *err)
{
    if (!winner_build(header->spec, entry, header->arena, &built->winner, err))
        return false;
    printer->sms = arena_printf(header->arena, "%s_DEVICE_SMS", header->upper);
    if (!formulas_build(header->spec, entry, printer, header->arena, &built->macros, err))
        return false;
    printer->sms = arena_printf(header->arena, "%s_SMS_OF_(config)", header->upper);
    return formulas_build(header->spec, entry, printer, header->arena, &built->functions, err);
}

static void write_opening(struct header *header, const struct c_printer *printer)
{
    buf_puts(header->out, "/*\n");
    write_comment_line(header->out, arena_printf(header->arena,
                                                 "Tuned launch parameters for %s, written by gputune " VERSION
                                                 ". Do not edit.",
                                                 header->spec->name));
    for (size_t i = 0; i < header->count; i++) {
        buf_puts(header->out, i < header->target_count
                                  ? " *\n"
                                  : " *\n * A fallback, for sizes at which no other entry is valid:\n");
        winner_describe(header->entries[i].winner.entry, header->arena, header->out);
    }
    header_put(header, " */\n#ifndef @_TUNED_H_\n#define @_TUNED_H_\n\n"
                       "#ifdef __CUDACC__\n#define @_INLINE_ inline __host__ __device__\n"
                       "#else\n#define @_INLINE_ static inline __attribute__((unused))\n#endif\n");
    if (expr_c_needs_math(printer))
        header_put(header, "#ifndef __CUDACC_RTC__\n#include <math.h>\n#endif\n");
    header_put(header, "\n");
    expr_print_c_helpers(printer, arena_printf(header->arena, "%s_INLINE_", header->upper), "0", header->out);
}

bool header_write(struct entries *entries, const struct dispatch *dispatch, bool embed, struct buf *out,
                  struct error *err)
{
    struct header header = {.spec = entries->spec,
                            .arena = &entries->arena,
                            .dispatch = dispatch,
                            .count = entries->count + entries->fallback_count,
                            .target_count = entries->count,
                            .out = out};
    choose_prefix(&header);
    choose_sizes(&header, entries);

    struct c_printer printer = {.prefix = arena_printf(header.arena, "%s_op_", header.lower),
                                .problem = header.sizes};
    header.entries = arena_new(header.arena, header.count, sizeof *header.entries);
    for (size_t i = 0; i < header.count; i++)
        if (!build_entry(&header, &entries->items[i], &printer, &header.entries[i], err))
            return false;
    note_short_names(entries, &header.entries->winner);
    if (!embed) {
        winner_note_unroll_macros(entries, &header.entries->winner);
        note_lost_rewrites(entries);
    }

    write_opening(&header, &printer);
    header_put(&header, "\n#ifndef __CUDACC_RTC__\n");
    header_write_table(&header);
    header_write_lookup(&header);
    header_write_choice(&header);
    header_put(&header, "#endif\n");
    if (embed && !header_write_embedded(&header, &entries->notes, err))
        return false;
    header_write_macros(&header);
    header_put(&header, "\n#endif\n");
    header_write_bare_names(&header);
    return true;
}
