#include "report/failures.h"

#include <ctype.h>
#include <string.h>

enum { SHOWN_CAUSES = 10 };

struct cause {
    const struct trial *example;
    size_t count;
    uint64_t varied; /* a bit for each parameter that differs among them */
};

/* Reasons that differ only in their numbers have one cause. */
static struct key cause_key(const struct result *result)
{
    struct buf shape = {0};
    buf_puts(&shape, outcome_name(result->outcome));
    for (const char *at = result->reason; *at;) {
        size_t number = isdigit((unsigned char)at[*at == '-']) ? strspn(at, "0123456789.e+-") : 0;
        const char *word = at + (*at == '-');
        if (text_name_length(word) == 3 && (text_starts(word, "nan") || text_starts(word, "inf")))
            number = (size_t)(word - at) + 3;
        size_t name = number ? 0 : text_name_length(at);
        buf_add(&shape, at, number ? 0 : MAX(name, 1));
        at += MAX(number + name, 1);
    }
    struct key key = key_of(shape.data, shape.size);
    buf_free(&shape);
    return key;
}

static uint64_t differences(const struct run *run, const struct trial *a, const struct trial *b)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < MIN(run->trials.parameter_names.count, 64); i++)
        bits |= (uint64_t)!value_equal(a->values[i], b->values[i]) << i;
    return bits;
}

/* The values that all of a cause's variants share, and some other variant lacks. */
static const char *common_values(const struct run *run, const struct cause *cause, struct arena *arena)
{
    uint64_t telling = 0;
    struct texts settings = {0};
    for (size_t i = 0; cause->count > 1 && i < run->trials.count; i++)
        telling |= differences(run, cause->example, &run->trials.items[i]) & ~cause->varied;
    for (size_t i = 0; telling; i++, telling >>= 1)
        if (telling & 1)
            texts_add(&settings, arena,
                      arena_printf(arena, "%s=%s", run->trials.parameter_names.items[i],
                                   value_format(arena, cause->example->values[i])));
    return settings.count ? arena_printf(arena, "all with %s, ", texts_join(&settings, arena, " ")) : "";
}

static void print_cause(const struct run *run, const struct cause *cause, const struct style *style,
                        struct arena *arena, struct buf *out)
{
    const struct result *result = &cause->example->result;
    const char *lead = arena_printf(arena, "%6zu %-15s", cause->count, outcome_name(result->outcome));
    style_paragraph(style, out, result->outcome == OUTCOME_SKIPPED ? style->dim : style->caution, lead,
                    result->reason);
    if (run->trials.parameter_names.count)
        style_paragraph(
            style, out, "", arena_printf(arena, "%*s", (int)strlen(lead), ""),
            arena_printf(arena, "%s%s %s", common_values(run, cause, arena),
                         cause->count > 1 ? "such as" : "with",
                         values_format(arena, &run->trials.parameter_names, cause->example->values, " ")));
}

void failures_print(const struct run *run, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    struct cause *causes = arena_new(&arena, run->trials.count, sizeof *causes);
    struct map by_key = {0};
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct trial *trial = &run->trials.items[i];
        size_t index = by_key.count;
        if (trial->result.outcome == OUTCOME_OK)
            continue;
        struct key key = cause_key(&trial->result);
        if (!map_find(&by_key, key, &index)) {
            map_put(&by_key, key, index);
            causes[index].example = trial;
        }
        causes[index].count++;
        causes[index].varied |= differences(run, causes[index].example, trial);
    }
    struct scored *order = arena_new(&arena, by_key.count, sizeof *order);
    for (size_t i = 0; i < by_key.count; i++)
        order[i] = (struct scored){-(double)causes[i].count, i};
    scored_sort(order, by_key.count);
    if (by_key.count)
        buf_printf(out, "\n%sFailures%s\n", style->bold, style->plain);
    for (size_t i = 0; i < MIN(by_key.count, SHOWN_CAUSES); i++)
        print_cause(run, &causes[order[i].index], style, &arena, out);
    if (by_key.count > SHOWN_CAUSES)
        buf_printf(out, "       and %zu rarer causes; --json lists every variant\n",
                   by_key.count - SHOWN_CAUSES);
    if (run->advice[0])
        style_paragraph(style, out, style->bold, "hint: ", run->advice);
    map_free(&by_key);
    arena_free(&arena);
}
