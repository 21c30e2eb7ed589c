/*
 * A space with `outputs` takes its arguments from the kernel's declaration. Each pointer becomes a buffer
 * whose count is live, each integer a problem entry of its name, and any other scalar a live value. What
 * `arguments` says of one takes precedence.
 */
#include "base/file.h"
#include "source/outline.h"
#include "source/signature.h"
#include "space/draft/draft.h"
#include "space/yaml/read.h"

#include <string.h>

struct reading {
    struct spec *spec;
    struct arena *arena;
    const struct node *root, *kernel_node;
    struct outline outline;
    const struct kernel_outline *kernel;
    struct texts template_arguments, outputs;
    struct texts mapped; /* the buffers that only a tensor map names */
    struct error *err;
};

static struct node text_node(const struct reading *reading, const char *text)
{
    return (struct node){.text = text, .place = reading->kernel_node->place};
}

/* It hides any later entry with that key. The document's own nodes are left alone. */
static void put_first(const struct reading *reading, struct node *map, const char *key, struct node value)
{
    struct node copy = {.kind = NODE_MAP, .text = "", .place = map->place};
    size_t key_count = 0;
    *ARENA_PUSH(reading->arena, copy.keys, key_count) = text_node(reading, key);
    *ARENA_PUSH(reading->arena, copy.items, copy.count) = value;
    for (size_t i = 0; i < map->count; i++) {
        *ARENA_PUSH(reading->arena, copy.keys, key_count) = map->keys[i];
        *ARENA_PUSH(reading->arena, copy.items, copy.count) = map->items[i];
    }
    *map = copy;
}

static void add_default(const struct reading *reading, struct node *map, const char *key, const char *text)
{
    if (!node_find(map, key))
        put_first(reading, map, key, text_node(reading, text));
}

/* Where parameters choose the source, the first that they choose. */
static const char *first_source(const struct reading *reading, const struct node *node)
{
    const struct spec *spec = reading->spec;
    struct text_template path;
    struct value values[NAME_LIMIT] = {{0}}, problem[NAME_LIMIT] = {{0}};
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        values[i] = spec->parameters[i].listed.values[0];
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        problem[i] = spec->problem[i].values[0];
    const struct target any = target_typical(0);
    const struct bindings bindings = {values, problem, &any, 0};
    bool ok = node_require(node, NODE_TEXT, "source", reading->err) &&
              template_parse(&spec->scope, node->text, node->place, false, &path, reading->err);
    return ok ? template_fill(&path, &bindings, reading->arena, reading->err) : NULL;
}

static bool outline_source(struct reading *reading, const struct node *node)
{
    struct spec *spec = reading->spec;
    struct source_spec source = {0};
    struct texts folders = {0};
    const char *path = first_source(reading, node);
    bool ok = path && read_texts(spec, reading->root, "include", &folders, reading->err) &&
              source_read(&source, &spec->bundle, path_join(reading->arena, ".", path), &folders,
                          COMPILER_NVRTC, &spec->scope, reading->err);
    if (ok && strlen(source.source.body) <= DRAFT_SOURCE_LIMIT)
        reading->outline = outline_read(source.source.body, reading->arena);
    source_free(&source);
    return ok;
}

static bool find_kernel(struct reading *reading)
{
    const struct signature named = signature_read(reading->kernel_node->text, reading->arena);
    struct spelling spelling = {.typed = named.plain};
    reading->template_arguments = named.template_arguments;
    for (size_t i = 0; i < reading->outline.kernel_count; i++) {
        reading->kernel = &reading->outline.kernels[i];
        if (text_equal(reading->kernel->name, named.plain))
            return true;
        spelling_offer(&spelling, reading->kernel->name);
    }
    (void)node_fail(reading->kernel_node, reading->err, "the source does not spell out a kernel %s",
                    named.plain);
    error_write_hint(reading->err, "if a macro makes it, leave `outputs` out, and give `arguments` in full");
    return spelling_suggest(&spelling, reading->err);
}

static bool add_problem_entry(struct reading *reading, const char *name, struct value value)
{
    struct spec *spec = reading->spec;
    const struct node key = text_node(reading, name);
    if (texts_contain(&spec->scope.problem, name) || texts_contain(&spec->scope.parameters, name))
        return true;
    if (!declare_name(spec, &spec->scope.problem, &key, reading->err))
        return false;
    spec->problem[spec->scope.problem.count - 1] =
        (struct axis){arena_copy(reading->arena, &value, sizeof value), 1};
    return true;
}

static bool is_type(const char *name, struct type *type)
{
    return type_parse(text_without_namespaces(name), type, &(struct error){0});
}

/* The source's typedefs and macros, with no #if evaluated. */
static const char *follow_aliases(const struct reading *reading, const char *name)
{
    for (size_t i = reading->outline.macro_count; i-- > 0;)
        if (text_equal(name, reading->outline.macros[i].name))
            name = reading->outline.macros[i].text;
    return name;
}

/* The type as it is written, or as the kernel's template arguments and the space's `defines` give it. A
 * template argument that nothing defines is free, and becomes a problem entry. */
static const char *given_type(const struct reading *reading, const struct declaration *declared,
                              bool *is_free)
{
    const struct declarations *parameters = &reading->kernel->template_parameters;
    const char *name = declared->written;
    bool is_template_argument = false;
    for (size_t i = 0; i < MIN(parameters->count, reading->template_arguments.count); i++) {
        if (text_equal(parameters->items[i].name, declared->written)) {
            name = reading->template_arguments.items[i];
            is_template_argument = true;
        }
    }
    const struct node *define = node_find(node_find(reading->root, "defines"), name);
    *is_free = is_template_argument && !define && text_is_name(name) && !is_type(name, &(struct type){0}) &&
               text_equal(follow_aliases(reading, name), name);
    return define ? define->text : name;
}

static bool is_expression(const struct reading *reading, const char *type)
{
    return texts_contain(&reading->spec->scope.problem, type) || strchr(type, '\'');
}

/* A type that is not spelled out becomes a problem entry, which the caller's array then sets. Pointers with
 * one hidden type share it. Vectors of integers, like void, stand for any data. */
static bool add_pointer_type(struct reading *reading, const struct declaration *declared, struct node *entry)
{
    bool is_free = false;
    const char *name = given_type(reading, declared, &is_free);
    struct type type;
    const bool is_known = is_type(name, &type);
    const bool takes_any = is_known ? type_is_integer_vector(type) : text_equal(name, "void");
    if (is_expression(reading, name) || (is_known && !takes_any)) {
        add_default(reading, entry, "type", is_known ? scalar_row(type.scalar)->name : name);
        return true;
    }
    if (!is_free && !takes_any)
        texts_add(&reading->spec->hidden_types, reading->arena, declared->name);
    if (!is_free)
        name = arena_printf(reading->arena, "%s_type",
                            takes_any ? declared->name : text_to_name(reading->arena, name));
    add_default(reading, entry, "type", name);
    return add_problem_entry(reading, name, value_word("float32"));
}

/* The pointers are read first, so a scalar can share their type. If an alias misleads, the compiled kernel's
 * signature shows that. */
static bool add_scalar_type(struct reading *reading, const struct declaration *declared, struct node *entry)
{
    bool is_free = false;
    const char *name = given_type(reading, declared, &is_free);
    const char *shared = arena_printf(reading->arena, "%s_type", name),
               *followed = follow_aliases(reading, name);
    struct type type;
    const bool is_integer = is_type(followed, &type) && !scalar_is_float(type.scalar);
    if (is_free && !add_problem_entry(reading, name, value_word("float32")))
        return false;
    if (is_expression(reading, name) || (!is_integer && is_expression(reading, shared))) {
        add_default(reading, entry, "type", is_expression(reading, name) ? name : shared);
    } else if (is_type(followed, &type)) {
        add_default(reading, entry, "type", text_without_namespaces(followed));
    } else {
        (void)node_fail(reading->kernel_node, reading->err, "cannot tell what %s is: its type is %s",
                        declared->name, name);
        return error_hint(reading->err,
                          "give its `type`, a struct's `fields`, or its `tensor_map`, under `arguments`");
    }
    return true;
}

static bool complete_scalar(struct reading *reading, const struct declaration *declared, struct node *entry)
{
    struct type type;
    if (node_find(entry, "fields") || node_find(entry, "tensor_map"))
        return true;
    if (declared->pointers) /* with a value, such as zero for null */
        add_default(reading, entry, "type", "uint64");
    if (!node_find(entry, "type") && !add_scalar_type(reading, declared, entry))
        return false;
    const bool is_entry = !node_find(entry, "value") && is_type(node_find(entry, "type")->text, &type) &&
                          type.lanes == 1 && !scalar_is_float(type.scalar) &&
                          expr_name_is_free(declared->name);
    add_default(reading, entry, "value", is_entry ? declared->name : LIVE);
    return !is_entry || add_problem_entry(reading, declared->name, value_integer(1));
}

static bool complete_pointer(struct reading *reading, const struct declaration *declared, struct node *entry)
{
    enum role role = declared->is_const ? ROLE_IN : ROLE_INOUT;
    if (declared->pointers > 1 && !node_find(entry, "planes")) {
        (void)node_fail(reading->kernel_node, reading->err, "%s is an array of pointers", declared->name);
        return error_hint(reading->err, "give its `planes` and `count` under `arguments`");
    }
    if (texts_contain(&reading->outputs, declared->name))
        role = ROLE_OUT;
    add_default(reading, entry, "role", role_name(role));
    add_default(reading, entry, "count", LIVE);
    return node_find(entry, "type") || node_find(entry, "element") ||
           add_pointer_type(reading, declared, entry);
}

static bool require_parameter(const struct reading *reading, const struct node *name, bool is_output)
{
    struct spelling spelling = {.typed = name->text};
    const struct declarations *parameters = &reading->kernel->parameters;
    for (const struct declaration *at = parameters->items; at && at < parameters->items + parameters->count;
         at++) {
        if (text_equal(at->name, name->text))
            return !is_output || (at->pointers && !at->is_const) ||
                   node_fail(name, reading->err, "%s cannot be an output: it is const, or is no pointer",
                             at->name);
        spelling_offer(&spelling, at->name);
    }
    (void)node_fail(name, reading->err, "the kernel %s has no parameter %s", reading->kernel->name,
                    name->text);
    return spelling_suggest(&spelling, reading->err);
}

static const struct node *find_named(const struct node *list, const char *name)
{
    size_t count = 0;
    const struct node *items = node_items(list, &count);
    for (size_t i = 0; i < count; i++)
        if (node_find(&items[i], "name") && text_equal(node_find(&items[i], "name")->text, name))
            return &items[i];
    return NULL;
}

static bool is_parameter(const struct reading *reading, const char *name)
{
    for (size_t i = 0; i < reading->kernel->parameters.count; i++)
        if (text_equal(reading->kernel->parameters.items[i].name, name))
            return true;
    return false;
}

/* The buffer of a tensor map need not be declared. It is then live, as a `void *` would be. */
static bool declare_mapped_buffers(struct reading *reading, struct node *root)
{
    size_t count = 0, given_count = 0;
    const struct node *arguments = node_items(node_find(root, "arguments"), &count);
    const struct node *given = node_items(node_find(root, "buffers"), &given_count);
    struct node buffers = {.kind = NODE_LIST, .text = "", .place = root->place};
    for (size_t i = 0; i < given_count; i++)
        *ARENA_PUSH(reading->arena, buffers.items, buffers.count) = given[i];
    for (size_t i = 0; i < count; i++) {
        const struct node *of = node_find(node_find(&arguments[i], "tensor_map"), "of");
        if (!of || !text_is_name(of->text) || is_parameter(reading, of->text) ||
            find_named(&buffers, of->text))
            continue;
        struct node *buffer = ARENA_PUSH(reading->arena, buffers.items, buffers.count);
        *buffer = (struct node){.kind = NODE_MAP, .text = "", .place = of->place};
        add_default(reading, buffer, "name", of->text);
        if (!complete_pointer(
                reading,
                &(struct declaration){.name = of->text, .written = "void", .pointers = 1, .is_const = true},
                buffer))
            return false;
        texts_add(&reading->mapped, reading->arena, of->text);
    }
    if (reading->mapped.count)
        put_first(reading, root, "buffers", buffers);
    return true;
}

static bool check_names(const struct reading *reading)
{
    size_t count = 0;
    const struct node *items = node_items(node_find(reading->root, "outputs"), &count);
    for (size_t i = 0; i < count; i++)
        if (!texts_contain(&reading->mapped, items[i].text) && !require_parameter(reading, &items[i], true))
            return false;
    items = node_items(node_find(reading->root, "arguments"), &count);
    for (size_t i = 0; i < count; i++)
        if (!require_keys(&items[i], "an argument", "name", NULL, reading->err) ||
            !require_parameter(reading, node_find(&items[i], "name"), false))
            return false;
    return true;
}

static struct node given_entry(const struct reading *reading, const struct declaration *declared)
{
    const struct node *given = find_named(node_find(reading->root, "arguments"), declared->name);
    if (given)
        return *given;
    /* A place tells an argument from the others, so each has its own. */
    struct node entry = {
        .kind = NODE_MAP, .text = "", .place = arena_text(reading->arena, reading->kernel_node->place)};
    add_default(reading, &entry, "name", declared->name);
    return entry;
}

/* A typedef may hide that it is a pointer, and the user then says so with `count`. */
static bool is_buffer(const struct declaration *declared, const struct node *entry)
{
    return (declared->pointers || node_find(entry, "count")) && !node_find(entry, "value") &&
           !node_find(entry, "tensor_map");
}

static bool complete_arguments(struct reading *reading, struct node *list)
{
    const struct declaration *declared = reading->kernel->parameters.items;
    list->count = reading->kernel->parameters.count;
    list->items = arena_new(reading->arena, list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++) {
        list->items[i] = given_entry(reading, &declared[i]);
        if (is_buffer(&declared[i], &list->items[i]) &&
            !complete_pointer(reading, &declared[i], &list->items[i]))
            return false;
    }
    for (size_t i = 0; i < list->count; i++)
        if (!is_buffer(&declared[i], &list->items[i]) &&
            !complete_scalar(reading, &declared[i], &list->items[i]))
            return false;
    return true;
}

bool read_declaration(struct spec *spec, struct node *root, struct error *err)
{
    struct reading reading = {spec, &spec->arena, root, node_find(root, "kernel"), .err = err};
    if (!node_find(root, "outputs"))
        return true;
    if (!require_keys(root, "a space with `outputs`", "source", "kernel", err) ||
        !read_texts(spec, root, "outputs", &reading.outputs, err) ||
        !outline_source(&reading, node_find(root, "source")) || !find_kernel(&reading) ||
        !declare_mapped_buffers(&reading, root) || !check_names(&reading))
        return false;
    struct node list = {.kind = NODE_LIST, .text = "", .place = reading.kernel_node->place};
    if (!complete_arguments(&reading, &list))
        return false;
    put_first(&reading, root, "arguments", list);
    return true;
}
