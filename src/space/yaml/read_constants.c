/* `constants`: the places in the sources that parameters are written into. */
#include "base/file.h"
#include "space/constants.h"
#include "space/yaml/read.h"

#include <string.h>

static const char *const site_keys[] = {"file", "line", "column", "number", "value", "kernels", NULL};

static bool read_position(struct spec *spec, const struct node *map, const char *key, uint32_t *position,
                          struct error *err)
{
    const struct node *node = node_find(map, key);
    struct value value;
    if (!node)
        return true;
    if (!read_value(spec, node, &value, err))
        return false;
    if (value.kind != VALUE_INTEGER || value.integer < 1 || value.integer > INT32_MAX)
        return node_fail(node, err, "a %s is a whole number from 1", key);
    *position = (uint32_t)value.integer;
    return true;
}

/* Of the definitions in an #ifdef chain, those that only pass on another macro do not count. */
static bool find_definition(struct spec *spec, const struct token_list *tokens, const char *name,
                            const struct node *node, struct constant *constant, struct error *err)
{
    struct arena *arena = &spec->arena;
    struct site *sites = NULL;
    struct texts lines = {0};
    const uint32_t line = constant->site.line;
    const size_t count = constant_find(tokens, name, arena, &sites);
    for (size_t i = 0; i < count; i++) {
        bool counts =
            line ? sites[i].line == line : count == 1 || value_is_number(site_value(sites[i], arena));
        if (counts) {
            constant->site = sites[i];
            texts_add(&lines, arena, arena_printf(arena, "%u", sites[i].line));
        }
    }
    if (lines.count == 1)
        return true;
    if (line && !lines.count && literals_on_line(tokens, line, arena, &sites) == 1) {
        constant->site = sites[0];
        return true;
    }
    const char *file = bundle_locate(&spec->bundle, constant->file);
    if (!count) {
        (void)node_fail(node, err, "%s has no #define, constexpr, const or enum value %s", file, name);
        return error_hint(err, "`line`, with `column` or `number`, chooses any literal");
    }
    if (line)
        return node_fail(node, err, "%s:%u does not define %s once; give `column` too", file, line, name);
    (void)node_fail(node, err, "%s defines %s more than once", file, name);
    return error_hint(err, "choose one with `line`%s%s", lines.count ? ": " : "",
                      texts_join(&lines, arena, " or "));
}

/* By its column, or else as the line's Nth. */
static bool find_literal(struct spec *spec, const struct token_list *tokens, uint32_t number,
                         const struct node *node, struct constant *constant, struct error *err)
{
    struct site *sites = NULL;
    const struct site wanted = constant->site;
    const char *file = bundle_locate(&spec->bundle, constant->file);
    for (size_t i = 0, count = literals_on_line(tokens, wanted.line, &spec->arena, &sites); i < count; i++) {
        if (wanted.column ? sites[i].column == wanted.column : i + 1 == number) {
            constant->site = sites[i];
            return true;
        }
    }
    if (!wanted.column)
        return node_fail(node, err, "%s:%u has no number %u; it may have been edited since", file,
                         wanted.line, number);
    (void)node_fail(node, err, "no number starts at %s:%u:%u", file, wanted.line, wanted.column);
    return error_hint(err, "a column counts bytes from 1, and a tab is one");
}

static bool find_site(struct spec *spec, const char *name, const struct node *node, struct constant *constant,
                      struct error *err)
{
    struct bundle_file file;
    uint32_t number = 0;
    if (!read_position(spec, node, "line", &constant->site.line, err) ||
        !read_position(spec, node, "column", &constant->site.column, err) ||
        !read_position(spec, node, "number", &number, err))
        return false;
    if (!bundle_read(&spec->bundle, constant->file, &file, err) ||
        !bundle_check_text(&spec->bundle, file, err))
        return error_prefix(err, "%s: ", node->place);
    const bool is_literal = constant->site.column || number;
    if ((is_literal && !constant->site.line) || (constant->site.column && number))
        return node_fail(node, err, "a literal needs `line`, and either `column` or `number`");
    struct arena scratch = {0};
    const struct token_list tokens = token_list_read(file.text, &scratch);
    bool ok = is_literal ? find_literal(spec, &tokens, number, node, constant, err)
                         : find_definition(spec, &tokens, name, node, constant, err);
    arena_free(&scratch);
    return ok;
}

static bool overlap(const struct constant *a, const struct constant *b)
{
    return text_equal(a->file, b->file) && a->site.line == b->site.line &&
           a->site.column < b->site.column + strlen(b->site.text) &&
           b->site.column < a->site.column + strlen(a->site.text);
}

static bool read_site(struct spec *spec, size_t parameter, const struct node *node, struct error *err)
{
    struct constant constant = {
        .parameter = parameter,
        .macro = arena_printf(&spec->arena, CONSTANT_MACRO_PREFIX "%zu", spec->constant_count),
        .place = node->place,
    };
    if (spec->constant_count == CONSTANT_LIMIT)
        return node_fail(node, err, "more places than the limit of %d", CONSTANT_LIMIT);
    if (!node_check_keys(node, site_keys, "a constant", err) ||
        !require_keys(node, "a constant", "file", NULL, err) ||
        !read_file_name(spec, node_find(node, "file"), &constant.file, err) ||
        !read_expr(spec, node, "value", REACH_VARIANT, &constant.value, err) ||
        !read_texts(spec, node, "kernels", &spec->parameters[parameter].kernels, err) ||
        !find_site(spec, spec->scope.parameters.items[parameter], node, &constant, err))
        return false;
    for (size_t i = 0; i < spec->constant_count; i++)
        if (overlap(&spec->constants[i], &constant))
            return node_fail(node, err, "this place is set already, by %s",
                             spec->scope.parameters.items[spec->constants[i].parameter]);
    *ARENA_PUSH(&spec->arena, spec->constants, spec->constant_count) = constant;
    if (!spec->program)
        edits_add(&spec->bundle.for_compiler, &spec->arena,
                  (struct edit){constant.file, constant.site, constant.macro, false});
    return true;
}

/* The value that is written there is the baseline, unless the space gives another. */
static void take_written_value(struct spec *spec, const struct constant *constant)
{
    struct parameter *parameter = &spec->parameters[constant->parameter];
    struct value written = site_value(constant->site, &spec->arena);
    if (parameter->baseline || constant->value)
        return;
    parameter->listed = parameter->chosen = axis_with(parameter->listed, written, &spec->arena);
    parameter->baseline =
        &parameter->listed.values[values_find(parameter->listed.values, parameter->listed.count, written)];
}

static bool read_constant(struct spec *spec, const struct node *key, const struct node *places,
                          struct error *err)
{
    size_t parameter = 0, count = 0;
    const struct node *items = node_items(places, &count);
    if (!find_name(&spec->scope.parameters, key, "parameter", &parameter, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!read_site(spec, parameter, &items[i], err))
            return false;
        take_written_value(spec, &spec->constants[spec->constant_count - 1]);
    }
    spec->parameters[parameter].is_constant = true;
    return spec->parameters[parameter].baseline ||
           node_fail(key, err, "%s needs a place with no `value`, which gives its present value", key->text);
}

bool read_constants(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *map = node_find(root, "constants");
    if (map && !node_require(map, NODE_MAP, "constants", err))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!read_constant(spec, &map->keys[i], &map->items[i], err))
            return false;
    return true;
}
