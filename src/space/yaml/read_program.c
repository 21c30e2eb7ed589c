/* `program`: how a whole program is built, run and checked. */
#include "base/file.h"
#include "space/yaml/read.h"

static const char *const program_keys[] = {"root", "build", "run", "outputs", "check", "options_in", NULL};

static bool check_inside(const char *path, const struct node *node, struct error *err)
{
    bool is_outside = path[0] == '/' || text_equal(path, "..") || text_starts(path, "../");
    return !is_outside || node_fail(node, err, "%s must be a relative path within the program's root", path);
}

bool read_file_name(struct spec *spec, const struct node *node, const char **path, struct error *err)
{
    if (!node_require(node, NODE_TEXT, "a file", err))
        return false;
    *path = path_join(&spec->arena, ".", node->text);
    if (!spec->program)
        return true;
    if (!check_inside(*path, node, err))
        return false;
    *path = path_join(&spec->arena, spec->program->root, *path);
    return true;
}

bool read_program(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *map = node_find(root, "program"), *options_in = node_find(map, "options_in");
    struct program_spec *program = arena_new(&spec->arena, 1, sizeof *program);
    program->root = ".";
    spec->program = program;
    if (!node_check_keys(map, program_keys, "program", err) ||
        !require_keys(map, "program", "build", "run", err) || !read_text(map, "root", &program->root, err) ||
        !read_text(map, "build", &program->build, err) || !read_text(map, "run", &program->run, err) ||
        !read_text(map, "check", &program->check, err) ||
        !read_texts(spec, map, "outputs", &program->outputs, err))
        return false;
    program->root = path_join(&spec->arena, ".", program->root);
    for (size_t i = 0; i < program->outputs.count; i++) {
        program->outputs.items[i] = path_join(&spec->arena, ".", program->outputs.items[i]);
        if (!check_inside(program->outputs.items[i], node_find(map, "outputs"), err))
            return false;
    }
    if (!options_in)
        return true;
    return read_file_name(spec, options_in, &program->options_in, err) &&
           (bundle_read(&spec->bundle, program->options_in, &(struct bundle_file){0}, err) ||
            error_prefix(err, "%s: ", options_in->place));
}

bool check_program_parameters(struct spec *spec, const struct node *root, struct error *err)
{
    (void)root;
    uint64_t used = 0;
    for (size_t i = 0; i < spec->option_count; i++)
        used |= spec->options[i].flag.uses.parameters |
                (spec->options[i].when ? spec->options[i].when->uses.parameters : 0);
    for (size_t i = 0; i < spec->constant_count; i++)
        used |= spec->constants[i].value ? spec->constants[i].value->uses.parameters : 0;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        struct parameter *parameter = &spec->parameters[i];
        if (!parameter->is_constant && !(used >> i & 1)) {
            error_write(err, ERROR_INPUT, "%s: %s would change nothing in the program", parameter->place,
                        spec->scope.parameters.items[i]);
            return error_hint(err, "say under `constants` where it is written, or use it in `options`");
        }
        if (!parameter->baseline)
            parameter->baseline = parameter->listed.values;
    }
    return true;
}
