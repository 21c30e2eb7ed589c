#include "formats/read_csv.h"

#include "base/csv.h"
#include "formats/rows.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { TITLE_LINE_LIMIT = 20 };
enum column_kind {
    COLUMN_BLANK,
    COLUMN_PARAMETER,
    COLUMN_TIME,
    COLUMN_COMPILE_TIME,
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
    {"time_ms", COLUMN_TIME, 1e6},
    {"time_us", COLUMN_TIME, 1e3},
    {"time_ns", COLUMN_TIME, 1},
    {"time_s", COLUMN_TIME, 1e9},
    {"status", COLUMN_STATUS, 0},
    {"outcome", COLUMN_STATUS, 0},
    {"reason", COLUMN_IGNORED, 0},
    {"registers", COLUMN_IGNORED, 0},
    {"gpu", COLUMN_GPU, 0},
    {"sustained_us", COLUMN_IGNORED, 0},
    {"energy_mj", COLUMN_IGNORED, 0},
    {"", COLUMN_BLANK, 0},
    {"compile_ms", COLUMN_COMPILE_TIME, 1e6},
};

struct sheet {
    struct csv csv;
    struct heading columns[CSV_COLUMN_LIMIT];
    size_t column_count;
};

static struct heading heading_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (!strcasecmp(name, headings[i].name))
            return headings[i];
    bool is_size = !strncasecmp(name, SIZE_COLUMN_PREFIX, strlen(SIZE_COLUMN_PREFIX));
    return (struct heading){.kind = is_size ? COLUMN_SIZE : COLUMN_PARAMETER};
}

/* The last column of this name, or the count of columns if there is none. */
static size_t last_named(const struct sheet *sheet, const char *name)
{
    for (size_t i = sheet->csv.count; i-- > 0;)
        if (!strcasecmp(csv_cell(&sheet->csv, i), name))
            return i;
    return sheet->csv.count;
}

/* A parameter may have one of the names that an export gives its own columns. There the GPU comes first, and
 * the others come last, with `registers` only ever beside `reason`. */
static void find_namesakes(struct sheet *sheet)
{
    bool has_gpu = false, has_reason = last_named(sheet, "reason") < sheet->csv.count;
    bool has_outcome = last_named(sheet, "outcome") < sheet->csv.count;
    for (size_t i = 0; i < sheet->csv.count; i++) {
        struct heading *column = &sheet->columns[i];
        bool is_namesake = false;
        if (column->kind == COLUMN_GPU)
            is_namesake = has_gpu;
        else if (column->kind == COLUMN_STATUS || column->kind == COLUMN_IGNORED)
            is_namesake = last_named(sheet, column->name) != i ||
                          (text_equal(column->name, "registers") && !has_reason) ||
                          (text_equal(column->name, "status") && has_outcome && has_reason);
        has_gpu |= column->kind == COLUMN_GPU;
        if (is_namesake)
            column->kind = COLUMN_PARAMETER;
    }
}

/* Returns how many columns hold times. */
static size_t read_headings(struct sheet *sheet)
{
    size_t times = 0;
    csv_read_line(&sheet->csv);
    for (size_t i = 0; i < sheet->csv.count; i++) {
        sheet->columns[i] = heading_for(csv_cell(&sheet->csv, i));
        times += sheet->columns[i].kind == COLUMN_TIME;
    }
    find_namesakes(sheet);
    if (sheet->columns[0].kind == COLUMN_BLANK) /* pandas numbers its rows there */
        sheet->columns[0].kind = COLUMN_IGNORED;
    sheet->column_count = sheet->csv.count;
    return times;
}

/* The headings are on the first line that names a time, whatever separates them. */
static bool find_headings(struct sheet *sheet, struct error *err)
{
    for (int line = 1; line <= TITLE_LINE_LIMIT; line++) {
        const char *start = sheet->csv.at;
        for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
            sheet->csv.at = start;
            sheet->csv.separator = *separator;
            size_t times = read_headings(sheet);
            if (times == 1)
                return true;
            if (times > 1)
                return error_set(err, ERROR_INPUT, "%d: more than one column holds times", line);
        }
    }
    error_write(err, ERROR_INPUT, "1: no column is named time_ms, time_us, time_ns or time_s");
    return error_hint(
        err, "a recording is a CSV with a column for each parameter, a T4 file, or a Kernel Tuner cache");
}

static struct value read_parameter(const struct sheet *sheet, char *text, struct arena *arena)
{
    double number = 0;
    if (csv_number(&sheet->csv, text, &number)) {
        bool is_integer = number == floor(number) && fabs(number) < 0x1p53;
        return is_integer ? value_integer((int64_t)number) : value_real(number);
    }
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        return value_bool(!strcasecmp(text, "true"));
    return value_word(arena_text(arena, text));
}

/* The first row gives the GPU and the sizes, and the others must repeat them. `size` counts the row's sizes
 * so far. */
static bool read_label(const struct sheet *sheet, size_t column, size_t *size, struct arena *arena,
                       struct recording *recording, struct error *err)
{
    char *text = csv_cell(&sheet->csv, column);
    bool is_same = true;
    if (sheet->columns[column].kind == COLUMN_GPU) {
        if (!recording->count && *text)
            recording->device = arena_text(arena, text);
        is_same = text_equal(recording->device ? recording->device : "", text);
    } else if (recording->count) {
        is_same = value_equal(recording->problem[(*size)++], read_parameter(sheet, text, arena));
    } else {
        *ARENA_PUSH(arena, recording->problem, *size) = read_parameter(sheet, text, arena);
    }
    if (is_same)
        return true;
    error_write(err, ERROR_INPUT, "`%.100s` begins another GPU or size, but a recording can hold only one",
                text);
    return error_hint(err, "export with --gpu and --set, or import the store itself");
}

/* An empty cell is a variant that was never compiled. */
static bool read_compile_time(const struct sheet *sheet, char *text, double unit_ns, struct recorded *row,
                              struct error *err)
{
    static const double LIMIT_NS = 1e15;
    double number = 0;
    if (*text && (!csv_number(&sheet->csv, text, &number) || number < 0 || number * unit_ns > LIMIT_NS))
        return error_set(err, ERROR_INPUT, "the compile time `%.100s` is not a plain number from 0 to %.0f",
                         text, LIMIT_NS / unit_ns);
    row->compile_ns = number * unit_ns;
    return true;
}

static bool read_row(const struct sheet *sheet, struct arena *arena, struct recording *recording,
                     struct error *err)
{
    struct value *values = arena_new(arena, recording->names.count, sizeof *values);
    struct recorded row = {.values = values};
    const char *unreadable_time = NULL;
    size_t size = 0;
    for (size_t i = 0; i < MAX(sheet->csv.count, sheet->column_count); i++) {
        struct heading column = i < sheet->column_count ? sheet->columns[i] : (struct heading){0};
        char *text = csv_cell(&sheet->csv, i);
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
        if (column.kind == COLUMN_COMPILE_TIME && !read_compile_time(sheet, text, column.unit_ns, &row, err))
            return false;
        if (column.kind == COLUMN_TIME) {
            unreadable_time = csv_number(&sheet->csv, text, &row.time_ns) ? NULL : text;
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
    const char *name = csv_cell(&sheet->csv, column);
    recording->has_compile_times |= sheet->columns[column].kind == COLUMN_COMPILE_TIME;
    if (sheet->columns[column].kind == COLUMN_PARAMETER)
        return recording_add_name(recording, name, arena, err);
    if (sheet->columns[column].kind != COLUMN_SIZE)
        return true;
    name += strlen(SIZE_COLUMN_PREFIX);
    if (texts_contain(&recording->problem_names, name) ||
        recording->problem_names.count == RECORDED_PARAMETER_LIMIT)
        return error_set(err, ERROR_INPUT,
                         "the size %.100s is named twice, or there are more sizes than the limit of %d", name,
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

/* A file that was cut off inside its last time would make that variant look the fastest. */
static bool may_end_in_cut_time(const struct sheet *sheet, const struct recording *recording)
{
    if (recording->count < 2)
        return false;
    bool ends_inside_line = !strchr("\r\n", sheet->csv.at[-1]);
    bool ends_in_time =
        sheet->csv.count <= sheet->column_count && sheet->columns[sheet->csv.count - 1].kind == COLUMN_TIME;
    return ends_inside_line && ends_in_time && is_last_fastest(recording);
}

static bool read_sheet(struct sheet *sheet, struct arena *arena, struct recording *recording,
                       struct error *err)
{
    const char *text = sheet->csv.at;
    if (!find_headings(sheet, err))
        return false;
    const char *in_headings = sheet->csv.at - 2; /* back over their line end */
    for (size_t i = 0; i < sheet->column_count; i++)
        if (!add_heading(sheet, i, arena, recording, err))
            return recording_locate(text, in_headings, err);
    while (*sheet->csv.at) {
        const char *start = sheet->csv.at;
        if (csv_read_line(&sheet->csv) && !read_row(sheet, arena, recording, err))
            return recording_locate(text, start, err);
    }
    recording->ends_in_best_time = may_end_in_cut_time(sheet, recording);
    return true;
}

bool recording_parse_csv(const char *text, struct arena *arena, struct recording *recording,
                         struct error *err)
{
    struct sheet sheet = {.csv.at = text};
    bool ok = read_sheet(&sheet, arena, recording, err);
    buf_free(&sheet.csv.line);
    return ok;
}
