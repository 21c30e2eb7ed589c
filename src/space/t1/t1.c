/* A T1 file: its parameters, conditions and budget. */
#include "space/t1/t1.h"

#include "base/file.h"

#include <math.h>

/* Some files give a default that is not among the values. It is ignored. */
static const struct value *find_default(struct spec *spec, const json_t *json, struct axis axis)
{
    const json_t *given = json_object_get(json, "Default");
    size_t place =
        given ? values_find(axis.values, axis.count, value_from_json(&spec->arena, given)) : axis.count;
    return place < axis.count ? &axis.values[place] : NULL;
}

/* `Type: float` with the values [1, 2] gives the macros 1.0 and 2.0, and so `1 / X` is no integer division.
 */
static struct axis as_declared(struct spec *spec, const json_t *json, struct axis axis)
{
    struct value *values = arena_copy(&spec->arena, axis.values, axis.count * sizeof *values);
    bool is_real = t1_is(json, "Type", "float") || t1_is(json, "Type", "double");
    bool is_integer = t1_is(json, "Type", "int") || t1_is(json, "Type", "uint");
    for (struct value *value = values; value < values + axis.count; value++) {
        if (is_real && value->kind == VALUE_INTEGER)
            *value = value_real((double)value->integer);
        else if (is_integer && value->kind == VALUE_REAL && value->real == floor(value->real) &&
                 fabs(value->real) < 0x1p53)
            *value = value_integer((int64_t)value->real);
    }
    return (struct axis){values, axis.count};
}

static bool read_parameter(struct spec *spec, const json_t *json, const char *place, struct error *err)
{
    struct texts *names = &spec->scope.parameters;
    struct node name = {.text = t1_text(spec, json, "Name"), .place = place},
                values = {.text = t1_text(spec, json, "Values"), .place = place};
    if (!name.text || !values.text)
        return error_set(err, ERROR_INPUT, "%s: it needs a Name and Values", place);
    /* As in Kernel Tuner, a name that comes again replaces the earlier one. */
    size_t index = texts_find(names, name.text);
    if (index == NAME_LIMIT)
        return error_set(err, ERROR_INPUT, "%s: more parameters than the limit of %d", place, NAME_LIMIT);
    struct parameter *parameter = &spec->parameters[index];
    if (!require_name(&name, err) || !read_axis(spec, &values, &parameter->listed, err))
        return false;
    parameter->chosen = parameter->listed = as_declared(spec, json, parameter->listed);
    parameter->place = place;
    parameter->baseline = find_default(spec, json, parameter->listed);
    if (index == names->count)
        texts_add(names, &spec->arena, name.text);
    return true;
}

/* Some files' conditions use these names. */
static void read_benchmark_config(struct spec *spec, json_t *config)
{
    const char *name = NULL;
    json_t *json = NULL;
    json_object_foreach (config, name, json) {
        if (!json_is_number(json) || texts_contain(&spec->scope.parameters, name) ||
            spec->scope.problem.count == NAME_LIMIT)
            continue;
        struct value value = value_from_json(&spec->arena, json);
        spec->problem[spec->scope.problem.count] =
            (struct axis){arena_copy(&spec->arena, &value, sizeof value), 1};
        texts_add(&spec->scope.problem, &spec->arena, arena_text(&spec->arena, name));
    }
}

static bool read_conditions(struct spec *spec, const json_t *conditions, struct error *err)
{
    if (conditions && !json_is_null(conditions) && !json_is_array(conditions))
        return error_set(err, ERROR_INPUT, "%s: Conditions must be an array", spec->path);
    if (json_array_size(conditions) > CONSTRAINT_LIMIT)
        return error_set(err, ERROR_INPUT, "%s: more conditions than the limit of %d", spec->path,
                         CONSTRAINT_LIMIT);
    spec->constraints = arena_new(&spec->arena, json_array_size(conditions), sizeof(void *));
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const char *place = arena_printf(&spec->arena, "%s: Conditions[%zu]", spec->path, i);
        const char *text = json_string_value(json_object_get(json_array_get(conditions, i), "Expression"));
        if (!text)
            return error_set(err, ERROR_INPUT, "%s: it needs an Expression", place);
        const struct expr *condition = expr_parse(&spec->scope, arena_text(&spec->arena, text), place, err);
        if (!condition)
            return false;
        spec->constraints[spec->constraint_count++] = condition;
    }
    return true;
}

static bool read_space(struct spec *spec, const json_t *root, struct error *err)
{
    const json_t *space = json_object_get(root, "ConfigurationSpace"),
                 *parameters = json_object_get(space, "TuningParameters");
    if (!json_is_array(parameters)) {
        error_write(err, ERROR_INPUT,
                    "%s is not a T1 file: it has no ConfigurationSpace with TuningParameters", spec->path);
        return error_hint(err, "gputune import and gputune replay read T4 files and Kernel Tuner's caches");
    }
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (!read_parameter(spec, json_array_get(parameters, i),
                            arena_printf(&spec->arena, "%s: TuningParameters[%zu]", spec->path, i), err))
            return false;
    read_benchmark_config(spec, json_object_get(root, "BenchmarkConfig"));
    return read_conditions(spec, json_object_get(space, "Conditions"), err);
}

static void lower(double *limit, double value)
{
    bool is_unset = *limit <= 0;
    if (value > 0 && (is_unset || value < *limit))
        *limit = value;
}

/* Whichever budget is reached first ends the search. Other tuners' guided searches become our own. */
static void read_wishes(struct spec *spec, const json_t *root)
{
    const json_t *budgets = json_object_get(root, "Budget"), *search = json_object_get(root, "Search");
    for (size_t i = 0; i < MAX(json_array_size(budgets), 1); i++) {
        const json_t *budget = json_is_array(budgets) ? json_array_get(budgets, i) : budgets;
        double value = json_number_value(json_object_get(budget, "BudgetValue"));
        lower(&spec->wishes.seconds, t1_is(budget, "Type", "TuningDuration") ? value : 0);
        lower(&spec->wishes.evaluations, t1_is(budget, "Type", "ConfigurationCount") ? value : 0);
        lower(&spec->wishes.fraction, t1_is(budget, "Type", "ConfigurationFraction") ? value : 0);
    }
    const json_t *device = json_object_get(json_object_get(root, "KernelSpecification"), "Device");
    spec->wishes.device =
        (int)MIN(MAX(json_integer_value(json_object_get(device, "DeviceId")), 0), INT16_MAX);
    if (t1_is(search, "Name", "Deterministic") || t1_is(search, "Name", "brute_force"))
        spec->wishes.strategy = "exhaustive";
    if (t1_is(search, "Name", "Random") || t1_is(search, "Name", "random_sample"))
        spec->wishes.strategy = "random";
}

bool read_t1_file(struct spec *spec, const struct bundle_file *file, struct error *err)
{
    if (file->size > DOCUMENT_SIZE_LIMIT)
        return error_set(err, ERROR_INPUT, "%s is larger than the limit of %s", spec->path,
                         format_bytes(DOCUMENT_SIZE_LIMIT).text);
    if (!bundle_check_text(&spec->bundle, *file, err))
        return false;
    json_error_t error;
    json_t *root = json_loadb(file->text, file->size, 0, &error);
    spec->name = path_stem(&spec->arena, spec->path);
    bool ok = root ? read_space(spec, root, err)
                   : error_set(err, ERROR_INPUT, "%s:%d:%d: broken JSON: %s", spec->path, error.line,
                               error.column, error.text);
    read_wishes(spec, root);
    spec->set_moves_reference = true;
    struct error unusable = {0};
    if (ok && !t1_read_kernel(spec, root, &unusable)) {
        spec->unusable = unusable;
        spec->steps.count = 0;
    }
    json_decref(root);
    return ok;
}
