/* The top level of a space file, section by section. */
#include "base/file.h"
#include "space/automatic.h"
#include "space/yaml/read.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { FORMAT_VERSION = 1, NAME_LENGTH_LIMIT = 100, OPTION_LIMIT = 256 };

static const char *const top_keys[] = {
    "format",     "name",      "source",      "kernel",  "compiler",  "include", "problem",
    "parameters", "baseline",  "constraints", "defines", "options",   "launch",  "steps",
    "arguments",  "buffers",   "symbols",     "setup",   "verify",    "work",    "export",
    "limits",     "addresses", "constants",   "program", "automatic", "outputs", NULL,
};
static const char *const program_top_keys[] = {"format",    "name",    "program", "parameters", "constraints",
                                               "constants", "options", "verify",  NULL};
static const char *const program_verify_keys[] = {"rtol", "atol", NULL};
static const char *const option_keys[] = {"flag", "when", NULL};
static const char *const verify_keys[] = {"reference",      "rtol",    "atol", "ulps",
                                          "max_mismatches", "also_at", NULL};
static const char *const work_keys[] = {"bytes", "flops", "unit", NULL};
static const char *const limit_keys[] = {"heap", "stack", NULL};
static const char *const export_keys[] = {"sizes", NULL};

static bool read_format(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *node = node_find(root, "format");
    struct value format = value_integer(FORMAT_VERSION);
    if (node && !read_value(spec, node, &format, err))
        return false;
    if (node && !value_equal(format, value_integer(FORMAT_VERSION)))
        return node_fail(node, err, "this file is in format %s, and this gputune reads format %d", node->text,
                         FORMAT_VERSION);
    if (node_find(root, "program"))
        return node_check_keys(root, program_top_keys, "a program's space file", err);
    return node_check_keys(root, top_keys, "a space file", err);
}

static bool read_space_name(struct spec *spec, const struct node *root, struct error *err)
{
    spec->name = path_stem(&spec->arena, spec->path);
    if (!read_text(root, "name", &spec->name, err))
        return false;
    bool printable = spec->name[0] && strlen(spec->name) <= NAME_LENGTH_LIMIT;
    for (const char *at = spec->name; *at; at++)
        printable &= !iscntrl((unsigned char)*at);
    return printable ||
           node_fail(node_find(root, "name") ? node_find(root, "name") : root, err,
                     "the space's name must be one line of 1 to %d characters", NAME_LENGTH_LIMIT);
}

static bool read_parameters(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *map = node_find(root, "parameters");
    if (map && !node_require(map, NODE_MAP, "parameters", err))
        return false;
    for (size_t i = 0; map && i < map->count; i++) {
        if (!declare_name(spec, &spec->scope.parameters, &map->keys[i], err) ||
            !read_axis(spec, &map->items[i], &spec->parameters[i].listed, err))
            return false;
        spec->parameters[i].chosen = spec->parameters[i].listed;
        spec->parameters[i].place = map->keys[i].place;
    }
    return true;
}

/* The file may have given a rewrite's parameter other values already. */
static bool read_automatic(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *node = node_find(root, "automatic");
    struct texts *names = &spec->scope.parameters;
    struct value value = value_bool(false);
    if (node && !read_value(spec, node, &value, err))
        return false;
    if (value.kind != VALUE_BOOL)
        return node_fail(node, err, "automatic is true or false");
    spec->automatic.is_on = value_is_true(value);
    for (size_t i = 0; node && spec->automatic.is_on && rewrites[i]; i++) {
        const size_t index = spec->automatic.parameters[i] = texts_find(names, rewrites[i]->parameter);
        if (index < names->count)
            continue;
        if (!declare_name(spec, names, &(struct node){.text = rewrites[i]->parameter, .place = node->place},
                          err))
            return false;
        const struct axis values = automatic_values(rewrites[i], &spec->arena);
        spec->parameters[index] = (struct parameter){values, values, .place = node->place};
    }
    return automatic_check_values(spec, NULL, err);
}

static bool read_baseline(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *map = node_find(root, "baseline");
    if (map && !node_require(map, NODE_MAP, "baseline", err))
        return false;
    for (size_t i = 0, index = 0; map && i < map->count; i++) {
        struct value value;
        if (!find_name(&spec->scope.parameters, &map->keys[i], "parameter", &index, err) ||
            !read_value(spec, &map->items[i], &value, err))
            return false;
        struct parameter *parameter = &spec->parameters[index];
        size_t position = values_find(parameter->listed.values, parameter->listed.count, value);
        if (position == parameter->listed.count)
            return node_fail(&map->items[i], err, "the baseline's %s=%s is not among that parameter's values",
                             map->keys[i].text, map->items[i].text);
        parameter->baseline = &parameter->listed.values[position];
        spec->baseline_place = map->place;
    }
    return true;
}

static bool read_constraints(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *list = node_find(root, "constraints");
    if (!list)
        return true;
    const struct node *items = node_items(list, &spec->constraint_count);
    if (spec->constraint_count > CONSTRAINT_LIMIT)
        return node_fail(list, err, "more constraints than the limit of %d", CONSTRAINT_LIMIT);
    spec->constraints = arena_new(&spec->arena, spec->constraint_count, sizeof(void *));
    for (size_t i = 0; i < spec->constraint_count; i++) {
        spec->constraints[i] = parse_node(spec, &items[i], "a constraint", REACH_VARIANT, err);
        if (!spec->constraints[i])
            return false;
    }
    return true;
}

static bool read_compiler(struct spec *spec, const struct node *root, struct error *err)
{
    const char *name = "nvrtc";
    size_t count = 0;
    const struct node *folders = node_items(node_find(root, "include"), &count);
    if (count > OPTION_LIMIT)
        return node_fail(folders, err, "more include folders than the limit of %d", OPTION_LIMIT);
    for (size_t i = 0; i < count; i++) {
        if (!node_require(&folders[i], NODE_TEXT, "an include folder", err))
            return false;
        texts_add(&spec->include_folders, &spec->arena, folders[i].text);
    }
    if (!read_text(root, "compiler", &name, err))
        return false;
    spec->compiler = strcasecmp(name, "nvcc") ? COMPILER_NVRTC : COMPILER_NVCC;
    if (spec->compiler == COMPILER_NVRTC && strcasecmp(name, "nvrtc") != 0)
        return node_fail(node_find(root, "compiler"), err, "the compiler is nvrtc or nvcc, and not %s", name);
    return read_defines(spec, root, &spec->defines, err);
}

static bool read_option(struct spec *spec, const struct node *node, struct error *err)
{
    const char *flag = node->text;
    struct option option = {.place = node->place};
    if (node->kind != NODE_TEXT &&
        (!node_check_keys(node, option_keys, "an option", err) ||
         !require_keys(node, "an option", "flag", NULL, err) || !read_text(node, "flag", &flag, err) ||
         !read_expr(spec, node, "when", REACH_VARIANT, &option.when, err)))
        return false;
    if (text_starts(flag, "-I") && !option.when && !spec->program) {
        texts_add(&spec->include_folders, &spec->arena, flag + 2 + strspn(flag + 2, " "));
        return true;
    }
    if (!template_parse(&spec->scope, flag, node->place, false, &option.flag, err))
        return false;
    *ARENA_PUSH(&spec->arena, spec->options, spec->option_count) = option;
    return true;
}

static bool read_options(struct spec *spec, const struct node *root, struct error *err)
{
    size_t count = 0;
    const struct node *items = node_items(node_find(root, "options"), &count);
    if (count > OPTION_LIMIT)
        return node_fail(items, err, "more options than the limit of %d", OPTION_LIMIT);
    for (size_t i = 0; i < count; i++)
        if (!read_option(spec, &items[i], err))
            return false;
    return true;
}

static bool read_setup(struct spec *spec, const struct node *root, struct error *err)
{
    return read_steps(spec, node_find(root, "setup"), node_find(root, "source"), &spec->setup, err);
}

static bool read_size(struct spec *spec, const struct node *map, struct size_spec *size, struct error *err)
{
    size->values = arena_new(&spec->arena, spec->scope.problem.count, sizeof *size->values);
    if (!node_require(map, NODE_MAP, "a size", err))
        return false;
    for (size_t i = 0, index = 0; i < map->count; i++) {
        if (!find_name(&spec->scope.problem, &map->keys[i], "problem entry", &index, err) ||
            !read_value(spec, &map->items[i], &size->values[index], err))
            return false;
        size->given |= UINT64_C(1) << index;
    }
    return true;
}

static bool read_verify(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *verify = node_find(root, "verify"), *reference = node_find(verify, "reference");
    if (verify && !node_check_keys(verify, spec->program ? program_verify_keys : verify_keys, "verify", err))
        return false;
    const struct node *sizes = node_items(node_find(verify, "also_at"), &spec->also_at_count);
    if (spec->also_at_count > ALSO_AT_LIMIT)
        return node_fail(sizes, err, "more sizes than the limit of %d", ALSO_AT_LIMIT);
    spec->also_at = arena_new(&spec->arena, spec->also_at_count, sizeof *spec->also_at);
    for (size_t i = 0; i < spec->also_at_count; i++)
        if (!read_size(spec, &sizes[i], &spec->also_at[i], err))
            return false;
    return (!reference || read_reference(spec, reference, node_find(root, "source"), err)) &&
           read_expr(spec, verify, "rtol", REACH_PROBLEM, &spec->rtol, err) &&
           read_expr(spec, verify, "atol", REACH_PROBLEM, &spec->atol, err) &&
           read_expr(spec, verify, "ulps", REACH_PROBLEM, &spec->ulps, err) &&
           read_expr(spec, verify, "max_mismatches", REACH_PROBLEM, &spec->max_mismatches, err);
}

static bool read_work(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *work = node_find(root, "work");
    if (!work)
        return true;
    if (!node_check_keys(work, work_keys, "work", err))
        return false;
    const struct node *unit = node_find(work, "unit");
    uint32_t choice = 0;
    if (!read_choice(unit, "unit", math_unit_names + 1, &choice, err))
        return false;
    spec->work_unit = unit ? choice + 1 : MATH_UNKNOWN;
    return read_expr(spec, work, "bytes", REACH_PROBLEM, &spec->work_bytes, err) &&
           read_expr(spec, work, "flops", REACH_PROBLEM, &spec->work_flops, err);
}

static bool read_limits(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *limits = node_find(root, "limits");
    return !limits || (node_check_keys(limits, limit_keys, "limits", err) &&
                       read_expr(spec, limits, "heap", REACH_PROBLEM, &spec->heap_limit, err) &&
                       read_expr(spec, limits, "stack", REACH_PROBLEM, &spec->stack_limit, err));
}

static bool read_export(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *export = node_find(root, "export"), *list = node_find(export, "sizes");
    size_t count = 0;
    const struct node *names = node_items(list, &count);
    spec->export_sizes = list ? 0 : UINT64_MAX;
    for (size_t i = 0, index = 0; i < count; i++) {
        if (!find_name(&spec->scope.problem, &names[i], "problem entry", &index, err))
            return false;
        spec->export_sizes |= UINT64_C(1) << index;
    }
    return !export || node_check_keys(export, export_keys, "export", err);
}

static bool find_original(struct spec *spec, struct buffer_spec *copy, struct error *err)
{
    int32_t index = find_buffer(spec, copy->same_as, copy->place, err);
    if (index < 0)
        return false;
    copy->original = (uint32_t)index;
    const struct buffer_spec *original = &spec->buffers[index];
    bool is_input = original->role == ROLE_IN || original->role == ROLE_INOUT;
    if (!is_input || original->same_as || original->pointers)
        return error_set(err, ERROR_INPUT,
                         "%s: same_as must name an input with data of its own, and %s has none", copy->place,
                         original->name);
    return true;
}

static bool check_buffers(struct spec *spec, const struct node *root, struct error *err)
{
    bool has_output = false;
    for (size_t i = 0; i < spec->buffer_count; i++) {
        struct buffer_spec *buffer = &spec->buffers[i];
        has_output |= buffer->role == ROLE_OUT || buffer->role == ROLE_INOUT;
        if (buffer->same_as && !find_original(spec, buffer, err))
            return false;
    }
    if (has_output)
        return true;
    const struct node *arguments = node_find(root, "arguments");
    (void)node_fail(arguments ? arguments : root, err,
                    "no buffer is an output, so no variant could be checked");
    return error_hint(err, "give what the kernel writes `role: out`, or `role: inout` if it also reads it");
}

typedef bool section(struct spec *, const struct node *, struct error *);

static bool read_sections(struct spec *spec, const struct node *root, section *const *sections,
                          struct error *err)
{
    for (; *sections; sections++)
        if (!(*sections)(spec, root, err))
            return false;
    return true;
}

bool read_space_file(struct spec *spec, const struct node *root, struct error *err)
{
    static section *const of_names[] = {read_format, read_space_name, read_problem, read_parameters, NULL};
    static section *const of_kernel[] = {
        read_automatic, read_baseline,  read_constraints,    read_constants, read_compiler, read_options,
        read_arguments, read_addresses, read_main_steps,     read_setup,     read_verify,   read_work,
        read_limits,    read_export,    read_pointer_tables, check_buffers,  NULL,
    };
    static section *const of_program[] = {
        read_format,    read_space_name, read_program, read_parameters,          read_constraints,
        read_constants, read_options,    read_verify,  check_program_parameters, NULL,
    };
    if (node_find(root, "program"))
        return read_sections(spec, root, of_program, err);
    struct node completed = *root;
    return read_sections(spec, root, of_names, err) && read_declaration(spec, &completed, err) &&
           read_sections(spec, &completed, of_kernel, err) && check_sources(spec, err);
}
