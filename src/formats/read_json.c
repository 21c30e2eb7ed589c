/* Results are parsed one at a time: a whole file's tree would take ten times its size, and an interrupted
 * cache is not valid JSON. */
#include "formats/read_json.h"

#include "formats/rows.h"

#include <string.h>
#include <strings.h>

/* Old caches give a failed variant this time. */
static const double FAILURE_MS = 1e20;

static const struct {
    const char *name;
    double ns;
} units[] = {{"milliseconds", 1e6},
             {"miliseconds", 1e6},
             {"microseconds", 1e3},
             {"nanoseconds", 1},
             {"seconds", 1e9},
             {"ms", 1e6},
             {"us", 1e3},
             {"ns", 1},
             {"s", 1e9}};

struct reader {
    const char *at, *end;
    struct arena *arena;
    struct recording *recording;
    double unit_ns, stated_unit_ns; /* from the metadata, and from a measurement */
    bool is_cache, ran_out;
    const char *early_cache; /* where one starts that came before its parameters' names; or null */
    struct error *err;
};

static bool take(struct reader *reader, char symbol)
{
    reader->at += strspn(reader->at, " \t\r\n");
    bool found = *reader->at == symbol;
    reader->at += found;
    return found;
}

static bool expect(struct reader *reader, char symbol)
{
    if (take(reader, symbol))
        return true;
    reader->ran_out = !*reader->at;
    return error_set(reader->err, ERROR_INPUT,
                     reader->ran_out ? "the JSON ends early: expected %c" : "broken JSON: expected %c",
                     symbol);
}

static json_t *take_value(struct reader *reader)
{
    json_error_t error;
    json_t *value = json_loadb(reader->at, (size_t)(reader->end - reader->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &error);
    reader->at += error.position;
    reader->ran_out = !value && reader->at >= reader->end;
    if (!value)
        error_write(reader->err, ERROR_INPUT, "broken JSON: %s", error.text);
    return value;
}

static bool add_row(struct reader *reader, const json_t *parameters, const char *status, double time)
{
    const struct texts *names = &reader->recording->names;
    struct value *values = arena_new(reader->arena, names->count, sizeof *values);
    struct recorded row = {.values = values, .time_ns = time};
    for (size_t i = 0; i < names->count; i++) {
        const json_t *value = json_object_get(parameters, names->items[i]);
        if (!value)
            return error_set(reader->err, ERROR_INPUT, "this result has no value for %s", names->items[i]);
        values[i] = value_from_json(reader->arena, value);
    }
    if (status && !recorded_outcome(status, &row.outcome, reader->err))
        return false;
    return recording_add_row(reader->recording, row, reader->arena, reader->err);
}

static bool read_cache_entry(struct reader *reader, json_t *entry)
{
    const json_t *time = json_object_get(entry, "time"), *error = json_object_get(entry, "__error__");
    const char *failure = json_string_value(error ? error : time); /* a word may replace the time */
    if (json_number_value(time) >= FAILURE_MS)
        failure = "runtime";
    return add_row(reader, entry, failure, json_number_value(time));
}

/* A unit that is absent or empty changes nothing. */
static bool read_unit(struct reader *reader, const char *unit, double *unit_ns)
{
    if (!unit || !*unit)
        return true;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!strcasecmp(unit, units[i].name)) {
            *unit_ns = units[i].ns;
            return true;
        }
    }
    return error_set(reader->err, ERROR_INPUT, "unknown timeunit %.100s", unit);
}

/* The first unit that a measurement states becomes the file's, and later times are converted to it. */
static bool read_measurement(struct reader *reader, const json_t *measurement, double *time)
{
    double unit_ns = reader->stated_unit_ns;
    if (!read_unit(reader, json_string_value(json_object_get(measurement, "unit")), &unit_ns))
        return false;
    if (reader->stated_unit_ns <= 0)
        reader->stated_unit_ns = unit_ns;
    *time = json_number_value(json_object_get(measurement, "value"));
    if (unit_ns > 0)
        *time *= unit_ns / reader->stated_unit_ns;
    return true;
}

/* The measurement named "time" if there is one, and otherwise the mean of the run times. */
static bool read_t4_time(struct reader *reader, const json_t *result, double *time)
{
    const json_t *runtimes = json_object_get(json_object_get(result, "times"), "runtimes"), *item = NULL;
    size_t index = 0;
    *time = 0;
    json_array_foreach (runtimes, index, item)
        *time += json_number_value(item) / (double)json_array_size(runtimes);
    json_array_foreach (json_object_get(result, "measurements"), index, item) {
        const char *name = json_string_value(json_object_get(item, "name"));
        if (name && text_equal(name, "time") && !read_measurement(reader, item, time))
            return false;
    }
    return true;
}

static bool read_t4_result(struct reader *reader, json_t *result)
{
    json_t *configuration = json_object_get(result, "configuration"), *item = NULL;
    const char *name = NULL, *invalidity = json_string_value(json_object_get(result, "invalidity"));
    if (!json_is_object(configuration) || !invalidity)
        return error_set(reader->err, ERROR_INPUT, "a T4 result needs `configuration` and `invalidity`");
    json_object_foreach (configuration, name, item)
        if (!reader->recording->count &&
            !recording_add_name(reader->recording, name, reader->arena, reader->err))
            return false;
    double time = 0;
    return read_t4_time(reader, result, &time) && add_row(reader, configuration, invalidity, time);
}

/* Skips a cache entry's key, which only repeats its parameters. */
static bool skip_key(struct reader *reader)
{
    json_t *key = take_value(reader);
    bool ok = key && expect(reader, ':');
    json_decref(key);
    return ok;
}

static bool read_result(struct reader *reader)
{
    if (reader->is_cache && !skip_key(reader))
        return false;
    json_t *result = take_value(reader);
    if (!result)
        return false;
    bool ok = reader->early_cache ||
              (reader->is_cache ? read_cache_entry(reader, result) : read_t4_result(reader, result));
    json_decref(result);
    return ok;
}

/* A cache's results are an object's members, and a T4 file's an array's items. */
static bool read_results(struct reader *reader)
{
    char closing = reader->is_cache ? '}' : ']';
    if (!expect(reader, reader->is_cache ? '{' : '['))
        return false;
    while (!take(reader, closing)) {
        if (!read_result(reader))
            return false;
        if (!take(reader, ','))
            return expect(reader, closing);
    }
    return true;
}

static void add_size(struct reader *reader, const char *name, const json_t *size)
{
    struct recording *recording = reader->recording;
    size_t count = recording->problem_names.count;
    if (count == RECORDED_PARAMETER_LIMIT || texts_contain(&recording->problem_names, name))
        return;
    *ARENA_PUSH(reader->arena, recording->problem, count) = value_from_json(reader->arena, size);
    texts_add(&recording->problem_names, reader->arena, arena_text(reader->arena, name));
}

/* Kernel Tuner's problem size is one number, or a list of up to three. */
static void read_problem_size(struct reader *reader, const json_t *value)
{
    static const char *const names[] = {PROBLEM_SIZE_NAMES};
    if (json_is_number(value))
        add_size(reader, names[0], value);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (json_is_number(json_array_get(value, i)))
            add_size(reader, names[i], json_array_get(value, i));
}

/* What was tuned, and where. A cache says so at its top, and a T4 file in its metadata. */
static void read_label(struct reader *reader, const char *key, json_t *value)
{
    const char *text = json_string_length(value) ? json_string_value(value) : NULL, *name = NULL;
    json_t *member = NULL;
    if (text && text_equal(key, "kernel_name"))
        reader->recording->kernel = arena_text(reader->arena, text);
    if (text && (text_equal(key, "device_name") || text_equal(key, "device")))
        reader->recording->device = arena_text(reader->arena, text);
    if (text_equal(key, "problem_size"))
        read_problem_size(reader, value);
    json_object_foreach (value, name, member) {
        if (text_equal(key, "problem"))
            add_size(reader, name, member);
        else if (text_equal(key, "metadata"))
            read_label(reader, name, member);
    }
}

static bool read_names(struct reader *reader, const json_t *list)
{
    struct texts names = texts_from_json(reader->arena, list);
    for (size_t i = 0; i < names.count; i++)
        if (!recording_add_name(reader->recording, names.items[i], reader->arena, reader->err))
            return false;
    return true;
}

static bool read_member(struct reader *reader, const char *key)
{
    bool is_cache = text_equal(key, "cache"), lists_names = text_equal(key, "tune_params_keys");
    bool holds_results = is_cache || text_equal(key, "results");
    if (reader->recording->count && (holds_results || lists_names))
        return error_set(reader->err, ERROR_INPUT, "`%s` comes after the results", key);
    if (is_cache && !reader->recording->names.count)
        reader->early_cache = reader->at;
    reader->is_cache |= is_cache;
    if (holds_results)
        return read_results(reader);

    json_t *value = take_value(reader);
    if (!value)
        return false;
    read_label(reader, key, value);
    bool ok = true;
    if (lists_names)
        ok = read_names(reader, value);
    else if (text_equal(key, "metadata"))
        ok = read_unit(reader, json_string_value(json_object_get(value, "timeunit")), &reader->unit_ns);
    json_decref(value);
    return ok;
}

static bool read_members(struct reader *reader)
{
    if (!expect(reader, '{'))
        return false;
    if (take(reader, '}'))
        return true;
    do {
        json_t *key = take_value(reader);
        const char *name = json_is_string(key) ? json_string_value(key) : "";
        bool ok = key && expect(reader, ':') && read_member(reader, name);
        json_decref(key);
        if (!ok)
            return false;
    } while (take(reader, ','));
    return expect(reader, '}');
}

/* A tool that sorts keys puts `cache` first. It has been skipped, and is read now. */
static bool read_early_cache(struct reader *reader)
{
    if (!reader->early_cache)
        return true;
    if (!reader->recording->names.count)
        return error_set(reader->err, ERROR_INPUT, "a cache needs `tune_params_keys`");
    reader->at = reader->early_cache;
    reader->early_cache = NULL;
    return read_results(reader);
}

bool recording_parse_json(const char *text, struct arena *arena, struct recording *recording,
                          struct error *err)
{
    struct reader reader = {.at = text,
                            .end = text + strlen(text),
                            .arena = arena,
                            .recording = recording,
                            .unit_ns = 1e6,
                            .err = err};
    bool ok = read_members(&reader) && read_early_cache(&reader);
    recording->interrupted = !ok && reader.is_cache && reader.ran_out && !reader.early_cache;
    for (size_t i = 0; i < recording->count; i++)
        recording->rows[i].time_ns *= reader.stated_unit_ns > 0 ? reader.stated_unit_ns : reader.unit_ns;
    return ok || recording->interrupted || recording_locate(text, reader.at, err);
}

static void overwrite(char *text, const char *word, const char *replacement)
{
    if (text_starts(text, word))
        memcpy(text, replacement, strlen(word));
}

/* Each replacement is as long as its word. As a time, NaN's is refused, and Infinity's is FAILURE_MS. */
void replace_json_non_numbers(char *text)
{
    for (bool in_string = false; *text; text++) {
        if (!in_string) {
            overwrite(text, "NaN", "\"?\"");
            overwrite(text, "Infinity", "1.000e20");
        }
        if (in_string && *text == '\\' && text[1])
            text++;
        else if (*text == '"')
            in_string = !in_string;
    }
}
