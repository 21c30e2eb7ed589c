/* A column for each parameter, one for the time, and perhaps one for the status. */
#include "formats/recordings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { COLUMN_LIMIT = 256, TITLE_LINE_LIMIT = 20 };
enum column_kind {
    COLUMN_BLANK,
    COLUMN_PARAMETER,
    COLUMN_TIME,
    COLUMN_STATUS,
    COLUMN_IGNORED,
    COLUMN_GPU,
    COLUMN_SIZE
};

static const struct heading {
    const char *name;
    enum column_kind kind;
    double unit_ns;
} headings[] = {
    {"time_ms", COLUMN_TIME, 1e6}, {"time_us", COLUMN_TIME, 1e3},    {"time_ns", COLUMN_TIME, 1},
    {"time_s", COLUMN_TIME, 1e9},  {"status", COLUMN_STATUS, 0},     {"outcome", COLUMN_STATUS, 0},
    {"reason", COLUMN_IGNORED, 0}, {"registers", COLUMN_IGNORED, 0}, {"gpu", COLUMN_GPU, 0},
    {"", COLUMN_BLANK, 0},
};

struct sheet {
    const char *at;
    char separator;
    struct buf line; /* the cells, each ended by a zero */
    size_t starts[COLUMN_LIMIT], count;
    struct heading columns[COLUMN_LIMIT];
    size_t column_count;
};

static char *cell(const struct sheet *sheet, size_t index)
{
    return index < sheet->count ? sheet->line.data + sheet->starts[index]
                                : sheet->line.data + sheet->line.size;
}

static void read_cell(struct sheet *sheet)
{
    const char stops[] = {sheet->separator, '\r', '\n', '\0'}, *at = sheet->at + strspn(sheet->at, " ");
    size_t start = sheet->line.size;
    for (bool again = false; *at == '"'; again = true) {
        size_t length = strcspn(at + 1, "\"");
        buf_add(&sheet->line, at + !again, length + again);
        at += 1 + length + (at[1 + length] != '\0');
    }
    size_t length = strcspn(at, stops);
    buf_add(&sheet->line, at, length);
    while (sheet->line.size > start && strchr(" \t", sheet->line.data[sheet->line.size - 1]))
        buf_truncate(&sheet->line, sheet->line.size - 1);
    buf_add(&sheet->line, "", 1);
    sheet->at = at + length;
    if (sheet->count < COLUMN_LIMIT)
        sheet->starts[sheet->count++] = start;
}

/* False if all its cells are empty. */
static bool read_line(struct sheet *sheet)
{
    buf_truncate(&sheet->line, 0);
    sheet->count = 0;
    for (read_cell(sheet); *sheet->at == sheet->separator; read_cell(sheet))
        sheet->at++;
    sheet->at += text_starts(sheet->at, "\r\n") ? 2 : *sheet->at != '\0';
    return sheet->line.size > sheet->count;
}

/* Returns how many columns hold times. */
static size_t read_headings(struct sheet *sheet)
{
    size_t times = 0;
    read_line(sheet);
    for (size_t i = 0; i < sheet->count; i++) {
        sheet->columns[i] = (struct heading){.kind = COLUMN_PARAMETER};
        for (size_t k = 0; k < COUNT_OF(headings); k++)
            sheet->columns[i] =
                strcasecmp(cell(sheet, i), headings[k].name) ? sheet->columns[i] : headings[k];
        if (!strncasecmp(cell(sheet, i), SIZE_COLUMN_PREFIX, strlen(SIZE_COLUMN_PREFIX)))
            sheet->columns[i].kind = COLUMN_SIZE;
        if (!i && sheet->columns[i].kind == COLUMN_BLANK) /* pandas numbers its rows there */
            sheet->columns[i].kind = COLUMN_IGNORED;
        times += sheet->columns[i].kind == COLUMN_TIME;
    }
    sheet->column_count = sheet->count;
    return times;
}

/* The headings are on the first line that names a time, whatever separates them. */
static bool find_headings(struct sheet *sheet, struct error *err)
{
    for (int line = 1; line <= TITLE_LINE_LIMIT; line++) {
        const char *start = sheet->at;
        for (const char *separator = ",;\t|"; *separator; separator++) {
            sheet->at = start;
            sheet->separator = *separator;
            size_t times = read_headings(sheet);
            if (times)
                return times == 1 ||
                       error_set(err, ERROR_INPUT, "%d: more than one column holds times", line);
        }
    }
    error_write(err, ERROR_INPUT, "1: no column is named time_ms, time_us, time_ns or time_s");
    return error_hint(
        err, "a recording is a CSV with a column for each parameter, a T4 file, or a Kernel Tuner cache");
}

/* Where commas do not separate cells, a spreadsheet may write one for the point. */
static bool read_number(const struct sheet *sheet, char *text, double *number)
{
    char *comma = sheet->separator == ',' ? NULL : strchr(text, ','), *end = NULL;
    if (comma)
        *comma = '.';
    *number = strtod(text, &end);
    if (comma)
        *comma = ',';
    return *text && !*end && isfinite(*number);
}

static struct value read_parameter(const struct sheet *sheet, char *text, struct arena *arena)
{
    double number = 0;
    if (read_number(sheet, text, &number))
        return number == floor(number) && fabs(number) < 0x1p53 ? value_integer((int64_t)number)
                                                                : value_real(number);
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        return value_bool(!strcasecmp(text, "true"));
    return value_word(arena_text(arena, text));
}

/* The GPU and the sizes are those of the first row. `size` counts the row's sizes so far. */
static bool read_label(const struct sheet *sheet, size_t column, size_t *size, struct arena *arena,
                       struct recording *recording, struct error *err)
{
    char *text = cell(sheet, column);
    bool is_same = true;
    if (sheet->columns[column].kind == COLUMN_GPU) {
        recording->device = recording->count || !*text ? recording->device : arena_text(arena, text);
        is_same = text_equal(recording->device ? recording->device : "", text);
    } else if (recording->count) {
        is_same = value_equal(recording->problem[(*size)++], read_parameter(sheet, text, arena));
    } else {
        *ARENA_PUSH(arena, recording->problem, *size) = read_parameter(sheet, text, arena);
    }
    if (is_same)
        return true;
    error_write(err, ERROR_INPUT, "`%.100s` begins another GPU or size, and a recording holds one", text);
    return error_hint(err, "export with --gpu and --set, or import the store itself");
}

static bool read_row(const struct sheet *sheet, struct arena *arena, struct recording *recording,
                     struct error *err)
{
    struct value *values = arena_new(arena, recording->names.count, sizeof *values);
    struct recorded row = {.values = values};
    const char *unreadable_time = NULL;
    size_t size = 0;
    for (size_t i = 0; i < MAX(sheet->count, sheet->column_count); i++) {
        struct heading column = i < sheet->column_count ? sheet->columns[i] : (struct heading){0};
        char *text = cell(sheet, i);
        if (column.kind == COLUMN_BLANK && *text)
            return error_set(err, ERROR_INPUT, "column %zu holds `%.100s`, and has no heading", i + 1, text);
        if (column.kind == COLUMN_PARAMETER && !*text)
            return error_set(err, ERROR_INPUT, "%s has no value",
                             recording->names.items[values - row.values]);
        if (column.kind == COLUMN_PARAMETER)
            *values++ = read_parameter(sheet, text, arena);
        if ((column.kind == COLUMN_GPU || column.kind == COLUMN_SIZE) &&
            !read_label(sheet, i, &size, arena, recording, err))
            return false;
        if (column.kind == COLUMN_STATUS && !recorded_outcome(text, &row.outcome, err))
            return false;
        if (column.kind == COLUMN_TIME) {
            unreadable_time = read_number(sheet, text, &row.time_ns) ? NULL : text;
            row.time_ns *= column.unit_ns;
        }
    }
    if (unreadable_time && row.outcome == OUTCOME_OK)
        return error_set(
            err, ERROR_INPUT,
            "the time `%.100s` is not a plain number, and no status says that the variant failed",
            unreadable_time);
    return recording_add_row(recording, row, arena, err);
}

static bool add_heading(const struct sheet *sheet, size_t column, struct arena *arena,
                        struct recording *recording, struct error *err)
{
    const char *name = cell(sheet, column);
    if (sheet->columns[column].kind == COLUMN_PARAMETER)
        return recording_add_name(recording, name, arena, err);
    if (sheet->columns[column].kind != COLUMN_SIZE)
        return true;
    name += strlen(SIZE_COLUMN_PREFIX);
    if (texts_contain(&recording->problem_names, name) ||
        recording->problem_names.count == RECORDED_PARAMETER_LIMIT)
        return error_set(err, ERROR_INPUT, "the size %.100s is named twice, or is past the limit of %d", name,
                         RECORDED_PARAMETER_LIMIT);
    texts_add(&recording->problem_names, arena, arena_text(arena, name));
    return true;
}

static bool is_last_fastest(const struct recording *recording)
{
    const struct recorded *last = &recording->rows[recording->count - 1];
    for (const struct recorded *row = recording->rows; row < last; row++)
        if (row->outcome == OUTCOME_OK && row->time_ns <= last->time_ns)
            return false;
    return last->outcome == OUTCOME_OK;
}

bool recording_parse_csv(const char *text, struct arena *arena, struct recording *recording,
                         struct error *err)
{
    struct sheet sheet = {.at = text};
    bool ok = find_headings(&sheet, err);
    for (size_t i = 0; ok && i < sheet.column_count; i++)
        ok = add_heading(&sheet, i, arena, recording, err) || recording_locate(text, sheet.at - 2, err);
    while (ok && *sheet.at) {
        const char *start = sheet.at;
        ok = !read_line(&sheet) || read_row(&sheet, arena, recording, err) ||
             recording_locate(text, start, err);
    }
    recording->ends_in_best_time =
        ok && recording->count > 1 && !strchr("\r\n", sheet.at[-1]) && sheet.count <= sheet.column_count &&
        sheet.columns[sheet.count - 1].kind == COLUMN_TIME && is_last_fastest(recording);
    buf_free(&sheet.line);
    return ok;
}
