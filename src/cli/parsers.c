#include "cli/parsers.h"

#include "compile/pool.h"
#include "search/strategy.h"
#include "store/select.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse_switch(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)text, (void)arena, (void)err;
    *(bool *)field = true;
    return true;
}

static bool parse_text(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    *(const char **)field = text;
    return *text || error_set(err, ERROR_INPUT, "it cannot be empty");
}

static bool parse_list(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)err;
    texts_add(field, arena, text);
    return true;
}

static bool parse_whole(const char *text, uint64_t least, uint64_t most, void *field, struct error *err)
{
    char *end = NULL;
    long double number = isdigit((unsigned char)*text) ? strtold(text, &end) : -1;
    if (!end || *end || number != floorl(number) || number < least || number > most)
        return error_set(err, ERROR_INPUT, "expected a whole number from %llu to %llu",
                         (unsigned long long)least, (unsigned long long)most);
    *(uint64_t *)field = (uint64_t)number;
    return true;
}

static bool parse_devices(const char *text, void *field, struct arena *arena, struct error *err)
{
    struct device_list *list = field;
    *list = (struct device_list){.all = !strcasecmp(text, "all")};
    for (char *rest = list->all ? NULL : arena_text(arena, text), *word; (word = strsep(&rest, ","));) {
        uint64_t index = 0;
        if (!parse_whole(text_trim(arena, word, strlen(word)), 0, INT32_MAX, &index, err))
            return error_set(err, ERROR_INPUT, "expected a whole number, several with commas, or all");
        for (size_t i = 0; i < list->count; i++)
            if (list->items[i] == (int)index)
                return error_set(err, ERROR_INPUT, "%s is given twice", word);
        if (list->count == GPU_LIMIT)
            return error_set(err, ERROR_INPUT, "more GPUs than the limit of %d", GPU_LIMIT);
        list->items[list->count++] = (int)index;
    }
    return true;
}

static bool parse_device(const char *text, void *field, struct arena *arena, struct error *err)
{
    struct device_list list;
    if (!parse_devices(text, &list, arena, err))
        return false;
    *(int *)field = list.items[0];
    return list.count == 1 || error_set(err, ERROR_INPUT, "this command takes one --device");
}

static bool parse_seed(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    return parse_whole(text, 0, INT64_MAX, field, err);
}

static bool parse_count(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    return parse_whole(text, 1, INT32_MAX, field, err);
}

static bool parse_jobs(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    return parse_whole(text, 1, JOBS_LIMIT, field, err);
}

static bool parse_duration(const char *text, void *field, struct arena *arena, struct error *err)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    (void)arena;
    char *unit = NULL;
    double amount = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double nanoseconds = amount * units[i].nanoseconds;
        if (!strcasecmp(unit + strspn(unit, " "), units[i].name) && nanoseconds >= 1 && nanoseconds < 1e18) {
            *(uint64_t *)field = (uint64_t)nanoseconds;
            return true;
        }
    }
    return error_set(err, ERROR_INPUT, "expected a time such as 500ms, 60s, 5m or 1h");
}

static bool parse_bytes(const char *text, void *field, struct arena *arena, struct error *err)
{
    uint64_t cost = 0;
    const struct expr *size = expr_parse(&(struct scope){.arena = arena, .cost = &cost}, text, "", err);
    return (size && expr_size(size, &(struct bindings){0}, field, err)) ||
           error_set(err, ERROR_INPUT, "expected a size such as 512MiB or 8GiB");
}

static bool parse_l2(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    *(bool *)field = !strcasecmp(text, "warm");
    return *(bool *)field || !strcasecmp(text, "cold") ||
           error_set(err, ERROR_INPUT, "expected cold or warm");
}

void add_strategy_names(struct texts *words, struct arena *arena)
{
    texts_add(words, arena, "auto");
    for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
        texts_add(words, arena, (*strategy)->name);
}

static bool parse_l2_filter(const char *text, void *field, struct arena *arena, struct error *err)
{
    *(const char **)field = text;
    return parse_l2(text, &(bool){0}, arena, err);
}

static bool parse_timing(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    return timing_parse(text, field, err);
}

static bool parse_timing_filter(const char *text, void *field, struct arena *arena, struct error *err)
{
    *(const char **)field = text;
    return parse_timing(text, &(enum timing){0}, arena, err);
}

static bool parse_objective(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    return objective_parse(text, field, err);
}

static bool parse_objective_filter(const char *text, void *field, struct arena *arena, struct error *err)
{
    *(const char **)field = text;
    return parse_objective(text, &(enum objective){0}, arena, err);
}

static bool parse_strategy(const char *text, void *field, struct arena *arena, struct error *err)
{
    struct texts names = {0};
    add_strategy_names(&names, arena);
    *(const char **)field = text;
    return texts_contain(&names, text) ||
           error_set(err, ERROR_INPUT, "expected one of %s", texts_join(&names, arena, ", "));
}

static bool parse_cuda_version(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)arena;
    char *end = NULL;
    unsigned long major = strtoul(text, &end, 10), minor = *end == '.' ? strtoul(end + 1, &end, 10) : 0;
    *(uint64_t *)field = 1000 * major + 10 * minor;
    return (!*end && major >= 11 && major < 100 && minor < 10) ||
           error_set(err, ERROR_INPUT, "expected a CUDA version from 11.0 on, such as 12.4");
}

static const char *skip_arch_prefix(const char *text)
{
    if (strncasecmp(text, "sm", strlen("sm")) == 0)
        text += strlen("sm");
    else if (strncasecmp(text, "compute", strlen("compute")) == 0)
        text += strlen("compute");
    return *text == '_' ? text + 1 : text;
}

bool parse_arch(const char *text, int64_t *arch, struct error *err)
{
    const char *digits = skip_arch_prefix(text);
    char *end = NULL;
    *arch = isdigit((unsigned char)*digits) ? strtol(digits, &end, 10) : 0;
    if (end && *arch < 100 && end[0] == '.' && isdigit((unsigned char)end[1])) {
        *arch = 10 * *arch + end[1] - '0';
        end += 2;
    }
    bool ends_well = end && (!*end || text_equal(end, "a") || text_equal(end, "f"));
    return (ends_well && *arch >= 10 && *arch < 1000) ||
           error_set(err, ERROR_INPUT, "--arch %s: expected an architecture such as sm_90", text);
}

const struct parser switch_parser = {parse_switch, sizeof(bool)};
const struct parser text_parser = {parse_text, sizeof(const char *)};
const struct parser list_parser = {parse_list, sizeof(struct texts)};
const struct parser devices_parser = {parse_devices, sizeof(struct device_list)};
const struct parser device_parser = {parse_device, sizeof(int)};
const struct parser seed_parser = {parse_seed, sizeof(uint64_t)};
const struct parser count_parser = {parse_count, sizeof(uint64_t)};
const struct parser jobs_parser = {parse_jobs, sizeof(uint64_t)};
const struct parser duration_parser = {parse_duration, sizeof(uint64_t)};
const struct parser bytes_parser = {parse_bytes, sizeof(uint64_t)};
const struct parser l2_parser = {parse_l2, sizeof(bool)};
const struct parser l2_filter_parser = {parse_l2_filter, sizeof(const char *)};
const struct parser timing_parser = {parse_timing, sizeof(enum timing)};
const struct parser timing_filter_parser = {parse_timing_filter, sizeof(const char *)};
const struct parser objective_parser = {parse_objective, sizeof(enum objective)};
const struct parser objective_filter_parser = {parse_objective_filter, sizeof(const char *)};
const struct parser strategy_parser = {parse_strategy, sizeof(const char *)};
const struct parser cuda_version_parser = {parse_cuda_version, sizeof(uint64_t)};
