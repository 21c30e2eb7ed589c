#include "cli/options.h"

#include "search/strategy.h"

#include <ctype.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { JOBS_LIMIT = 1024 };

static bool parse_switch(const char *text, void *field, struct arena *arena, struct error *err)
{
    (void)text, (void)arena, (void)err;
    return *(bool *)field = true;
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
        if (list->count == FLEET_LIMIT)
            return error_set(err, ERROR_INPUT, "more GPUs than the limit of %d", FLEET_LIMIT);
        list->items[list->count++] = (int)index;
    }
    return true;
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

static void add_strategies(struct texts *words, struct arena *arena)
{
    texts_add(words, arena, "auto");
    for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
        texts_add(words, arena, (*strategy)->name);
}

static void add_l2_modes(struct texts *words, struct arena *arena)
{
    texts_add(words, arena, "cold");
    texts_add(words, arena, "warm");
}

static bool parse_strategy(const char *text, void *field, struct arena *arena, struct error *err)
{
    struct texts names = {0};
    add_strategies(&names, arena);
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

bool parse_arch(const char *text, int64_t *arch, struct error *err)
{
    const char *digits = text + (strncasecmp(text, "sm", 2) ? strncasecmp(text, "compute", 7) ? 0 : 7 : 2);
    char *end = NULL;
    digits += *digits == '_';
    *arch = isdigit((unsigned char)*digits) ? strtol(digits, &end, 10) : 0;
    if (end && *arch < 100 && end[0] == '.' && isdigit((unsigned char)end[1])) {
        *arch = 10 * *arch + end[1] - '0';
        end += 2;
    }
    return (end && *arch >= 10 && *arch < 1000 && (!*end || text_equal(end, "a") || text_equal(end, "f"))) ||
           error_set(err, ERROR_INPUT, "--arch %s: expected an architecture such as sm_90", text);
}

#define AT(member) offsetof(struct options, member)

static const struct option_row rows[] = {
    {"device", 'd', "N", parse_devices, AT(devices), "0",
     "the GPU to use, as gputune devices numbers them; tune also takes N,M and all", NULL},
    {"shard", 0, "K/N|auto", parse_text, AT(shard), NULL,
     "search one share of the variants, into a store of its own; auto asks srun, mpirun or the job array",
     NULL},
    {"embed", 0, NULL, parse_switch, AT(embed), NULL,
     "put the winners' machine code in the header, with functions that load and launch it", NULL},
    {"set", 0, "NAME=VALUE", parse_list, AT(sets), NULL,
     "a problem size or a parameter's values, with commas between several; repeatable", NULL},
    {"budget", 0, "TIME", parse_duration, AT(tune.budget_ns), "60s",
     "stop searching after this long, at each size", NULL},
    {"max-evals", 0, "N", parse_count, AT(tune.max_evals), NULL, "stop searching after this many variants",
     NULL},
    {"strategy", 0, "NAME", parse_strategy, AT(tune.strategy), "auto",
     "exhaustive, random or model; auto is exhaustive where that fits, and otherwise model", add_strategies},
    {"seed", 0, "N", parse_seed, AT(tune.seed), "1", "for the input data and the search's order", NULL},
    {"timeout", 0, "TIME", parse_duration, AT(tune.timeout_ns), "10s",
     "the longest that one launch of a variant may run", NULL},
    {"compile-timeout", 0, "TIME", parse_duration, AT(tune.compile_timeout_ns), "120s",
     "the longest that one compilation may take", NULL},
    {"jobs", 'j', "N", parse_jobs, AT(tune.jobs), NULL,
     "compiler processes; one for each available core unless given", NULL},
    {"l2", 0, "cold|warm", parse_l2, AT(tune.warm_l2), "cold",
     "whether the L2 cache is emptied before each timed launch", add_l2_modes},
    {"fresh", 0, NULL, parse_switch, AT(tune.fresh), NULL, "ignore stored results", NULL},
    {"header", 0, "FILE", parse_text, AT(header), NULL, "export the header after tuning", NULL},
    {"top", 0, "N", parse_count, AT(top), "10", "how many rows the table shows", NULL},
    {"db", 0, "FILE", parse_text, AT(db), NULL, "the store; otherwise $GPUTUNE_DB, or ./gputune.db", NULL},
    {"output", 'o', "FILE", parse_text, AT(output), NULL, "where to write", NULL},
    {"format", 0, "NAME", parse_text, AT(format), "header", "header, source, flags, json, csv or t4",
     export_add_formats},
    {"gpu", 0, "NAME", parse_text, AT(gpu), NULL,
     "only results from GPUs with this in their name; for import, the GPU that measured them", NULL},
    {"step", 0, "NAME", parse_text, AT(step), NULL,
     "the step whose source or flags to write, where steps differ", NULL},
    {"dump", 0, "FOLDER", parse_text, AT(dump), NULL, "write the winner's PTX and cubin there", NULL},
    {"arch", 0, "sm_NN", parse_list, AT(archs), NULL, "the architecture to work for, in place of the GPU's",
     NULL},
    {"cuda", 0, "X.Y", parse_cuda_version, AT(cuda_version), NULL,
     "the CUDA version of the driver to judge for, as nvidia-smi shows it", NULL},
    {"fail-on", 0, "jit,debug", parse_list, AT(fail_on), NULL, "exit with 1 if one of these is found", NULL},
    {"measure", 0, NULL, parse_switch, AT(measure), NULL,
     "time the driver's compilation of the file's PTX, on the GPU", NULL},
    {"baseline", 0, NULL, parse_switch, AT(baseline), NULL, "take the baseline, even if a winner is stored",
     NULL},
    {"samples", 0, "N", parse_count, AT(samples), "3", "new processes in which to time each load", NULL},
    {"cold", 0, NULL, parse_switch, AT(cold), NULL,
     "give the program an empty JIT cache of its own, as at a first start", NULL},
    {"count", 0, NULL, parse_switch, AT(count), NULL, "only count the points that the constraints allow",
     NULL},
    {"kernel", 0, "NAME", parse_text, AT(kernel), NULL, "which kernel, where there are several", NULL},
    {"name", 0, "NAME", parse_text, AT(name), NULL, "the space under which to keep another tuner's results",
     NULL},
    {"probe", 0, NULL, parse_switch, AT(probe), NULL,
     "measure the ceilings of each GPU, or of the one given, and store them", NULL},
    {"source", 0, "FILE", parse_text, AT(source), NULL, "the source that defines the kernel", NULL},
    {"launch", 0, "N", parse_count, AT(launch), "1", "which of the kernel's launches to capture", NULL},
    {"max-bytes", 0, "SIZE", parse_bytes, AT(max_bytes), "4GiB", "the most device memory to capture", NULL},
    {"force", 0, NULL, parse_switch, AT(force), NULL, "replace files that exist", NULL},
    {"json", 0, NULL, parse_switch, AT(json), NULL, "print one JSON document", NULL},
    {"help", 'h', NULL, parse_switch, AT(help), NULL, "print this help", NULL},
};

const struct option_row *option_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (text_equal(rows[i].name, name))
            return &rows[i];
    return NULL;
}

const char *option_usage(const struct option_row *row, struct arena *arena)
{
    return arena_printf(arena, "%s--%s %s", row->letter ? arena_printf(arena, "-%c, ", row->letter) : "",
                        row->name, row->argument ? row->argument : "");
}

const char *option_meaning(const struct option_row *row, struct arena *arena)
{
    return row->fallback ? arena_printf(arena, "%s (default %s)", row->help, row->fallback) : row->help;
}

static const struct option_row *find_typed(const char *const *allowed, const char *typed, struct arena *arena,
                                           struct error *err)
{
    bool is_long = typed[1] == '-';
    const char *name = arena_copy(arena, typed, is_long ? strcspn(typed, "=") : 2);
    struct spelling spelling = {.typed = typed[1] == '-' ? name : arena_printf(arena, "-%s", typed)};
    for (; *allowed; allowed++) {
        const struct option_row *row = option_find(*allowed);
        if (row && (is_long ? text_equal(name + 2, row->name)
                            : row->letter == typed[1] && !text_equal(typed + 1, row->name)))
            return row;
        spelling_offer(&spelling, arena_printf(arena, "--%s", *allowed));
    }
    error_write(err, ERROR_INPUT, "this command has no option %s", is_long ? name : typed);
    if (spelling.distance <= 2)
        spelling_suggest(&spelling, err);
    return NULL;
}

/* Moves `next` past the flag and its value. */
static bool parse_flag(struct options *options, const char *const *allowed, char ***next, struct arena *arena,
                       struct error *err)
{
    const char *typed = *(*next)++;
    const struct option_row *row = find_typed(allowed, typed, arena, err);
    if (!row)
        return false;
    const char *value = typed[1] != '-'      ? (typed[2] ? typed + 2 : NULL)
                        : strchr(typed, '=') ? strchr(typed, '=') + 1
                                             : NULL;
    if (!row->argument && value)
        return error_set(err, ERROR_INPUT, "--%s takes no value", row->name);
    if (row->argument && !value && (!**next || text_starts(**next, "--")))
        return error_set(err, ERROR_INPUT, "--%s needs a value: --%s %s", row->name, row->name,
                         row->argument);
    value = row->argument && !value ? *(*next)++ : value;
    texts_add(&options->given, arena, row->name);
    return row->parse(value, (char *)options + row->offset, arena, err) ||
           error_prefix(err, "--%s %s: ", row->name, value);
}

bool options_parse(struct options *options, const char *const *allowed, char **arguments, struct arena *arena,
                   struct error *err)
{
    const char *db = getenv("GPUTUNE_DB");
    *options = (struct options){.db = db && *db ? db : "gputune.db"};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].fallback)
            rows[i].parse(rows[i].fallback, (char *)options + rows[i].offset, arena, err);
    while (*arguments) {
        if (options->has_command)
            texts_add(&options->command, arena, *arguments++);
        else if (text_equal(*arguments, "--"))
            options->has_command = *arguments++ != NULL;
        else if (arguments[0][0] != '-' || !arguments[0][1])
            texts_add(&options->operands, arena, *arguments++);
        else if (!parse_flag(options, allowed, &arguments, arena, err))
            return false;
    }
    options->tune.device = (uint64_t)options->devices.items[0];
    return true;
}
