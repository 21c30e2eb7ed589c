#include "report/failures.h"

#include <ctype.h>
#include <string.h>

enum { SHOWN_CAUSES = 10 };

struct cause {
    const struct trial *example;
    size_t count;
    uint64_t varied; /* a bit for each parameter that differs among them */
};

/* The length of the number that the text starts with, which may be nan or inf; or zero. */
static size_t number_length(const char *text)
{
    size_t sign = *text == '-';
    const char *rest = text + sign;
    if (isdigit((unsigned char)*rest))
        return strspn(text, "0123456789.e+-");
    bool is_non_finite =
        text_name_length(rest) == 3 && (text_starts(rest, "nan") || text_starts(rest, "inf"));
    return is_non_finite ? sign + 3 : 0;
}

/* Reasons that differ only in their numbers have one cause. Digits inside a name are not a number. */
static struct key cause_key(const struct result *result)
{
    struct buf shape = {0};
    buf_puts(&shape, outcome_name(result->outcome));
    for (const char *at = result->reason; *at;) {
        size_t length = number_length(at);
        if (!length) {
            length = MAX(text_name_length(at), 1);
            buf_add(&shape, at, length);
        }
        at += length;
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
    if (run->trials.parameter_names.count && !run->trials.are_programs) /* whose reasons name their changes */
        style_paragraph(
            style, out, "", arena_printf(arena, "%*s", (int)strlen(lead), ""),
            arena_printf(arena, "%s%s %s", common_values(run, cause, arena),
                         cause->count > 1 ? "such as" : "with",
                         values_format(arena, &run->trials.parameter_names, cause->example->values, " ")));
}

/* `causes` has room for one for each trial. Returns how many there are. */
static size_t find_causes(const struct run *run, struct cause *causes)
{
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
    size_t count = by_key.count;
    map_free(&by_key);
    return count;
}

void failures_print(const struct run *run, const struct style *style, struct buf *out)
{
    struct arena arena = {0};
    struct cause *causes = arena_new(&arena, run->trials.count, sizeof *causes);
    size_t count = find_causes(run, causes);
    struct scored *order = arena_new(&arena, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct scored){-(double)causes[i].count, i};
    scored_sort(order, count);
    if (count)
        buf_printf(out, "\n%sFailures%s\n", style->bold, style->plain);
    for (size_t i = 0; i < MIN(count, SHOWN_CAUSES); i++)
        print_cause(run, &causes[order[i].index], style, &arena, out);
    if (count > SHOWN_CAUSES)
        buf_printf(out, "       and %zu rarer causes; --json lists every variant\n", count - SHOWN_CAUSES);
    if (run->advice[0])
        style_paragraph(style, out, style->bold, "hint: ", run->advice);
    arena_free(&arena);
}
