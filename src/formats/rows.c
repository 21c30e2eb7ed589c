#include "formats/rows.h"

#include <math.h>
#include <strings.h>

static const struct {
    const char *word;
    enum outcome outcome;
} foreign_outcomes[] = {
    {"correct", OUTCOME_OK},
    {"constraints", OUTCOME_SKIPPED},
    {"InvalidConfig", OUTCOME_SKIPPED},
    {"compile", OUTCOME_COMPILE_FAILED},
    {"CompilationFailedConfig", OUTCOME_COMPILE_FAILED},
    {"runtime", OUTCOME_LAUNCH_FAILED},
    {"RuntimeFailedConfig", OUTCOME_LAUNCH_FAILED},
    {"correctness", OUTCOME_WRONG},
    {"timeout", OUTCOME_TIMED_OUT},
};

bool recorded_outcome(const char *word, enum outcome *outcome, struct error *err)
{
    for (*outcome = OUTCOME_OK; *outcome < OUTCOME_COUNT; ++*outcome)
        if (!strcasecmp(word, outcome_name(*outcome)))
            return true;
    for (size_t i = 0; i < COUNT_OF(foreign_outcomes); i++) {
        *outcome = foreign_outcomes[i].outcome;
        if (!strcasecmp(word, foreign_outcomes[i].word))
            return true;
    }
    return error_set(err, ERROR_INPUT,
                     "the status `%.100s` is not one of ok, skipped, compile_failed, launch_failed, wrong, "
                     "crashed or timed_out",
                     word);
}

bool recording_add_name(struct recording *recording, const char *name, struct arena *arena, struct error *err)
{
    if (recording->names.count == RECORDED_PARAMETER_LIMIT)
        return error_set(err, ERROR_INPUT, "more parameters than the limit of %d", RECORDED_PARAMETER_LIMIT);
    if (texts_contain(&recording->names, name))
        return error_set(err, ERROR_INPUT, "two parameters are named %.100s", name);
    texts_add(&recording->names, arena, arena_text(arena, name));
    return true;
}

bool recording_add_row(struct recording *recording, struct recorded row, struct arena *arena,
                       struct error *err)
{
    if (recording->count == RECORDING_ROW_LIMIT)
        return error_set(err, ERROR_INPUT, "more rows than the limit of %d", RECORDING_ROW_LIMIT);
    if (row.outcome == OUTCOME_OK && !(row.time_ns > 0 && isfinite(row.time_ns)))
        return error_set(err, ERROR_INPUT, "a variant that is ok needs a time above zero");
    *ARENA_PUSH(arena, recording->rows, recording->count) = row;
    return true;
}

bool recording_locate(const char *text, const char *at, struct error *err)
{
    size_t line = 1;
    for (; text < at && *text; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return error_prefix(err, "%zu: ", line);
}
