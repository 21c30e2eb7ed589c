/* Finds and opens a space, and applies --set. */
#include "space/spec.h"

#include "base/file.h"
#include "space/automatic.h"
#include "space/shapes.h"
#include "space/yaml/read.h"

#include <stdlib.h>
#include <string.h>

static struct spec *spec_new(void)
{
    struct spec *spec = memory_new(1, sizeof *spec);
    spec->bundle.arena = &spec->arena;
    spec->scope = (struct scope){
        .arena = &spec->arena, .has_device = true, .cost = &spec->cost, .warnings = &spec->warnings};
    return spec;
}

static bool check_problem_count(const struct spec *spec, struct error *err)
{
    return spec_problem_count(spec) <= PROBLEM_LIMIT ||
           error_set(err, ERROR_INPUT, "%s: the sizes make more problems than the limit of %d", spec->path,
                     PROBLEM_LIMIT);
}

static bool read_file(struct spec *spec, struct error *err)
{
    struct bundle_file file;
    if (!bundle_read(&spec->bundle, path_name(spec->path), &file, err))
        return false;
    if (path_has_extension(spec->path, ".json"))
        return read_t1_file(spec, &file, err);
    const struct node *root = document_read(&spec->arena, spec->path, file.text, file.size, err);
    return root && read_space_file(spec, root, err) && check_problem_count(spec, err);
}

static struct spec *finish(struct spec *spec, struct error *err)
{
    if (read_file(spec, err))
        return spec;
    spec_free(spec);
    return NULL;
}

static bool check_is_space_file(const char *space, struct error *err)
{
    if (path_has_extension(space, ".cu") || path_has_extension(space, ".cuh")) {
        error_write(err, ERROR_INPUT, "%s is a source file, and a space file is needed", space);
        return error_hint(err, "gputune init %s drafts one", space);
    }
    if (file_exists(space) || strpbrk(space, "./"))
        return true;
    struct arena arena = {0};
    struct texts names = builtin_names(&arena);
    struct spelling spelling = {.typed = space};
    const char *as_file = arena_printf(&arena, "%s.yaml", space);
    for (size_t i = 0; i < names.count; i++)
        spelling_offer(&spelling, names.items[i]);
    if (file_exists(as_file))
        spelling = (struct spelling){space, as_file, 0};
    error_write(err, ERROR_INPUT, "no command, built-in space or file %s", space);
    error_write_hint(err, "gputune --help lists the commands, and gputune list the built-in spaces");
    spelling_suggest(&spelling, err);
    arena_free(&arena);
    return false;
}

struct spec *spec_open(const char *space, struct error *err)
{
    const char *builtin = builtin_path(space);
    if (!builtin && !check_is_space_file(space, err))
        return NULL;
    struct spec *spec = spec_new();
    spec->path = arena_text(&spec->arena, builtin ? builtin : space);
    spec->bundle.origin = builtin ? ORIGIN_BUILT_IN : ORIGIN_DISK;
    spec->bundle.folder = path_folder(&spec->arena, spec->path);
    return finish(spec, err);
}

struct spec *spec_open_bundle(const struct bundle *bundle, struct error *err)
{
    struct spec *spec = spec_new();
    spec->path = bundle->files[0].path;
    spec->bundle.origin = bundle->origin;
    spec->bundle.folder = bundle->folder;
    for (size_t i = 0; i < bundle->file_count; i++)
        *ARENA_PUSH(&spec->arena, spec->bundle.files, spec->bundle.file_count) = bundle->files[i];
    return finish(spec, err);
}

struct spec *spec_open_stored(const struct bundle_file *files, size_t count, struct error *err)
{
    const struct bundle stored = {
        .origin = ORIGIN_NOWHERE, .folder = ".", .files = (struct bundle_file *)files, .file_count = count};
    return spec_open_bundle(&stored, err);
}

const char *spec_peek_name(struct arena *arena, const char *path)
{
    struct buf text = {0};
    struct error ignored;
    const struct node *root = file_read(path, DOCUMENT_SIZE_LIMIT, &text, &ignored)
                                  ? document_read(arena, path, buf_text(&text), text.size, &ignored)
                                  : NULL;
    buf_free(&text);
    return node_find(root, "name") ? node_find(root, "name")->text : NULL;
}

void spec_free(struct spec *spec)
{
    if (!spec)
        return;
    for (size_t i = 0; i < spec->source_count; i++)
        source_free(spec->sources[i]);
    arena_free(&spec->arena);
    free(spec);
}

/* Splits at the commas that are outside all brackets. */
static struct node split_values(struct arena *arena, const char *text, const char *place)
{
    struct node list = {.kind = NODE_LIST, .place = place};
    int open = 0;
    bool is_template = strchr(text, '<') && strchr(text, '>');
    for (const char *at = text;; at++) {
        if (*at == '(' || *at == '[' || (is_template && *at == '<'))
            open++;
        if (*at == ')' || *at == ']' || (is_template && *at == '>'))
            open--;
        if (*at && (*at != ',' || open))
            continue;
        *ARENA_PUSH(arena, list.items, list.count) =
            (struct node){.text = text_trim(arena, text, (size_t)(at - text)), .place = place};
        if (!*at)
            return list;
        text = at + 1;
    }
}

static struct axis *find_axis(struct spec *spec, const char *name, const char *place, struct error *err)
{
    const struct texts *problem = &spec->scope.problem, *parameters = &spec->scope.parameters;
    if (texts_contain(problem, name))
        return &spec->problem[texts_find(problem, name)];
    if (texts_contain(parameters, name))
        return &spec->parameters[texts_find(parameters, name)].chosen;
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < problem->count; i++)
        spelling_offer(&spelling, problem->items[i]);
    for (size_t i = 0; i < parameters->count; i++)
        spelling_offer(&spelling, parameters->items[i]);
    error_write(err, ERROR_INPUT, "%s: %s has no problem entry or parameter %s", place, spec->name, name);
    error_write_hint(err, "its problem entries: %s; its parameters: %s",
                     texts_join(problem, &spec->arena, ", "), texts_join(parameters, &spec->arena, ", "));
    spelling_suggest(&spelling, err);
    return NULL;
}

bool spec_set(struct spec *spec, const char *assignment, struct error *err)
{
    const char *place = arena_printf(&spec->arena, "--set %.200s", assignment),
               *equals = strchr(assignment, '=');
    if (!equals)
        return error_set(err, ERROR_INPUT, "%s: expected NAME=VALUE or NAME=VALUE,VALUE", place);
    struct axis *axis =
        find_axis(spec, text_trim(&spec->arena, assignment, (size_t)(equals - assignment)), place, err);
    struct node values = split_values(&spec->arena, equals + 1, place);
    if (!axis || !read_axis(spec, &values, axis, err) || !automatic_check_values(spec, place, err))
        return false;
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        if (axis == &spec->problem[i])
            spec->shapes =
                shapes_narrow(&spec->shapes, spec->shapes.entries & ~(UINT64_C(1) << i), &spec->arena);
    /* A program as it is written is its own reference, so it is always tried. */
    for (size_t i = 0; spec->program && i < spec->scope.parameters.count; i++)
        if (axis == &spec->parameters[i].chosen)
            *axis = axis_with(*axis, *spec->parameters[i].baseline, &spec->arena);
    return check_problem_count(spec, err);
}

bool spec_is_narrowed(const struct spec *spec)
{
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        if (spec->parameters[i].chosen.values != spec->parameters[i].listed.values)
            return true;
    return false;
}

const struct value *spec_first_values(const struct spec *spec, struct arena *arena)
{
    struct value *values = arena_new(arena, spec->scope.parameters.count, sizeof *values);
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        values[i] = spec->parameters[i].listed.values[0];
    return values;
}
