#include "formats/recordings.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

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
                     "the status `%.100s` is none of ok, skipped, compile_failed, launch_failed, wrong, "
                     "crashed and timed_out",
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

bool recording_parse(const char *text, struct arena *arena, struct recording *recording, struct error *err)
{
    *recording = (struct recording){0};
    text += text_starts(text, "\xEF\xBB\xBF") ? 3 : 0;
    bool is_json = text[strspn(text, " \t\r\n")] == '{';
    return (is_json ? recording_parse_json : recording_parse_csv)(text, arena, recording, err) &&
           (recording->count || error_set(err, ERROR_INPUT, "1: it holds no results"));
}

static bool read_whole(gzFile file, struct buf *text, struct error *err)
{
    char chunk[65536];
    for (int got; text->size <= RECORDING_SIZE_LIMIT && (got = gzread(file, chunk, sizeof chunk)) > 0;) {
        if (memchr(chunk, 0, (size_t)got))
            return error_set(err, ERROR_INPUT,
                             "it is not plain text. Save UTF-16 text or a spreadsheet as UTF-8 text, and "
                             "unpack a gzipped store");
        buf_add(text, chunk, (size_t)got);
    }
    int status = Z_OK;
    gzerror(file, &status);
    if (status != Z_OK)
        return status == Z_ERRNO ? error_errno(err, "cannot read it")
                                 : error_set(err, ERROR_INPUT, "its gzip data is truncated or corrupt");
    return text->size <= RECORDING_SIZE_LIMIT ||
           error_set(err, ERROR_INPUT, "it is larger than the limit of %s",
                     format_bytes(RECORDING_SIZE_LIMIT).text);
}

/* Python writes NaN and Infinity, which JSON lacks. Values of the same length take their places: as a time,
 * the first is refused and the second is a failure. */
static void replace_non_numbers(char *text)
{
    for (bool in_string = false; *text; text++) {
        const char *value = in_string                       ? ""
                            : text_starts(text, "NaN")      ? "\"?\""
                            : text_starts(text, "Infinity") ? "1.000e20"
                                                            : "";
        for (size_t i = 0; value[i]; i++)
            text[i] = value[i];
        if (in_string && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            in_string = !in_string;
    }
}

bool recording_read(const char *path, struct arena *arena, struct recording *recording, struct error *err)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    struct buf text = {0};
    bool ok = read_whole(file, &text, err) || error_prefix(err, "%s: ", path);
    if (ok && text.size && text.data[strspn(text.data, "\xEF\xBB\xBF \t\r\n")] == '{')
        replace_non_numbers(text.data);
    ok = ok && (recording_parse(buf_text(&text), arena, recording, err) || error_prefix(err, "%s:", path));
    gzclose(file);
    buf_free(&text);
    return ok;
}
