/* What a space file launches: its kernel or steps, its set-up and its reference. */
#include "base/file.h"
#include "space/arguments.h"
#include "space/yaml/read.h"

#include <ctype.h>
#include <string.h>

#define LAUNCH_KEYS "block", "grid", "shared", "cluster", "cooperative", "carveout"
#define KERNEL_KEYS "kernel", "source", "arguments", "defines", "launch", LAUNCH_KEYS

static const char *const launch_keys[] = {LAUNCH_KEYS, NULL};
static const char *const step_keys[] = {"name", "when", KERNEL_KEYS, "memset", NULL};
static const char *const memset_keys[] = {"name", "when", "memset", "value", NULL};
static const char *const reference_keys[] = {KERNEL_KEYS, "steps", "python", NULL};
static const char *const python_keys[] = {"python", NULL};
static const char *const reference_steps_keys[] = {"source", "steps", NULL};

static const struct source_spec *load_source(struct spec *spec, const char *name, const struct node *node,
                                             struct error *err)
{
    const char *path = path_join(&spec->arena, ".", name);
    for (size_t i = 0; i < spec->source_count; i++)
        if (text_equal(spec->sources[i]->path, path))
            return spec->sources[i];
    if (spec->source_count == COUNT_OF(spec->sources)) {
        (void)node_fail(node, err, "more sources than the limit of %zu", COUNT_OF(spec->sources));
        return NULL;
    }
    struct source_spec *source = spec->sources[spec->source_count++] =
        arena_new(&spec->arena, 1, sizeof *source);
    if (source_read(source, &spec->bundle, path, &spec->include_folders, spec->compiler, &spec->scope, err))
        return source;
    error_write_prefix(err, "%s: ", node->place);
    return NULL;
}

/* Loads the source for each combination of the parameters that its name has. */
static bool load_sources(struct spec *spec, const struct node *node, struct step_sources *sources,
                         struct error *err)
{
    if (!node_require(node, NODE_TEXT, "source", err) ||
        !template_parse(&spec->scope, node->text, node->place, false, &sources->path, err))
        return false;
    const struct uses uses = sources->path.uses;
    if (uses.problem || uses.device)
        return node_fail(node, err, "only parameters can choose the source");
    for (size_t combination = 0, combinations = 1; combination < combinations; combination++) {
        struct value values[NAME_LIMIT] = {{0}};
        combinations = 1;
        for (size_t i = 0; i < spec->scope.parameters.count && combinations <= STEP_LIMIT; i++) {
            const struct axis *axis = &spec->parameters[i].listed;
            values[i] = axis->values[combination / combinations % axis->count];
            combinations *= uses.parameters >> i & 1 ? axis->count : 1;
        }
        if (combinations > STEP_LIMIT)
            return node_fail(node, err, "more sources than the limit of %d", STEP_LIMIT);
        const char *name =
            template_fill(&sources->path, &(struct bindings){.parameters = values}, &spec->arena, err);
        const struct source_spec *source = name ? load_source(spec, name, node, err) : NULL;
        if (!source)
            return false;
        sources->items = arena_grow(&spec->arena, sources->items, sources->count, sizeof(void *));
        sources->items[sources->count++] = source;
    }
    return true;
}

static bool read_dimensions(struct spec *spec, const struct node *launch, const char *key,
                            const struct expr *dimensions[3], struct error *err)
{
    const struct node *node = node_find(launch, key);
    size_t count = 0;
    const struct expr **items = node ? parse_node_items(spec, node, key, REACH_VARIANT, &count, err) : NULL;
    if (!items)
        return !node;
    if (count < 1 || count > 3)
        return node_fail(node, err, "%s takes one to three sizes, and this gives %zu", key, count);
    memcpy(dimensions, items, count * sizeof(void *));
    return true;
}

static bool read_launch(struct spec *spec, const struct node *owner, struct step_spec *step,
                        struct error *err)
{
    const struct node *nested = node_find(owner, "launch"), *launch = nested ? nested : owner;
    for (const char *const *key = launch_keys; nested && *key; key++)
        if (node_find(owner, *key))
            return node_fail(node_find(owner, *key), err, "`%s` belongs inside `launch`", *key);
    return (!nested || node_check_keys(nested, launch_keys, "launch", err)) &&
           require_keys(launch, "a launch", "block", "grid", err) &&
           read_dimensions(spec, launch, "block", step->block, err) &&
           read_dimensions(spec, launch, "grid", step->grid, err) &&
           read_dimensions(spec, launch, "cluster", step->cluster, err) &&
           read_expr(spec, launch, "shared", REACH_VARIANT, &step->shared, err) &&
           read_expr(spec, launch, "cooperative", REACH_VARIANT, &step->cooperative, err) &&
           read_expr(spec, launch, "carveout", REACH_VARIANT, &step->carveout, err);
}

static bool find_argument(struct spec *spec, const struct node *name, struct argument_spec *argument,
                          struct error *err)
{
    struct spelling spelling = {.typed = name->text};
    for (size_t i = 0; i < spec->argument_count; i++) {
        *argument = spec->arguments[i];
        if (text_equal(argument->name, name->text))
            return true;
        spelling_offer(&spelling, argument->name);
    }
    for (size_t i = 0; i < spec->buffer_count; i++) {
        if (!spec->buffers[i].is_symbol && text_equal(spec->buffers[i].name, name->text)) {
            *argument = *argument_of_buffer(spec, (int32_t)i, &spec->arena);
            return true;
        }
    }
    (void)node_fail(name, err, "no argument %s", name->text);
    return spelling_suggest(&spelling, err);
}

static bool read_step_arguments(struct spec *spec, const struct node *list, struct step_spec *step,
                                struct error *err)
{
    const struct node *items = node_items(list, &step->argument_count);
    if (step->argument_count > ARGUMENT_LIMIT)
        return node_fail(list, err, "more arguments than the limit of %d", ARGUMENT_LIMIT);
    struct argument_spec *arguments = arena_new(&spec->arena, step->argument_count, sizeof *arguments);
    step->arguments = arguments;
    for (size_t i = 0; i < step->argument_count; i++) {
        bool is_name = items[i].kind == NODE_TEXT;
        bool ok = is_name ? find_argument(spec, &items[i], &arguments[i], err)
                          : read_argument(spec, &items[i], &arguments[i], err);
        if (!ok)
            return false;
    }
    return true;
}

static bool check_kernel_name(const struct node *kernel, struct error *err)
{
    bool plain = text_name_length(kernel->text + strspn(kernel->text, ":")) && !strstr(kernel->text, "/*") &&
                 !strstr(kernel->text, "//");
    for (const char *at = kernel->text; *at; at++)
        plain &= isprint((unsigned char)*at) && !strchr("\"'\\#;{}", *at);
    return plain || node_fail(kernel, err, "`%.200s` cannot be a kernel's name", kernel->text);
}

/* The part that a lone kernel and a step share. It takes all the space's arguments. */
static bool read_kernel(struct spec *spec, const struct node *node, const struct node *source,
                        struct step_spec *step, struct error *err)
{
    source = node_find(node, "source") ? node_find(node, "source") : source;
    if (!require_keys(node, "a launch", "kernel", source ? NULL : "source", err) ||
        !read_text(node, "kernel", &step->kernel, err) || !check_kernel_name(node_find(node, "kernel"), err))
        return false;
    step->place = node_find(node, "kernel")->place;
    step->memset_buffer = -1;
    step->arguments = spec->arguments;
    step->argument_count = spec->argument_count;
    return source && read_launch(spec, node, step, err) && load_sources(spec, source, &step->sources, err);
}

static bool read_kernel_step(struct spec *spec, const struct node *node, const struct node *source,
                             struct step_spec *step, struct error *err)
{
    const struct node *arguments = node_find(node, "arguments");
    return read_kernel(spec, node, source, step, err) && read_defines(spec, node, &step->defines, err) &&
           (!arguments || read_step_arguments(spec, arguments, step, err));
}

static bool read_memset(struct spec *spec, const struct node *node, struct step_spec *step, struct error *err)
{
    const char *name = "";
    step->place = node_find(node, "memset")->place;
    if (!read_text(node, "memset", &name, err))
        return false;
    step->memset_buffer = find_buffer(spec, name, step->place, err);
    if (step->memset_buffer < 0)
        return false;
    if (spec->buffers[step->memset_buffer].is_symbol)
        return node_fail(node, err, "memset cannot clear the symbol %s; clear it in a kernel", name);
    if (spec->buffers[step->memset_buffer].address || spec->buffers[step->memset_buffer].is_pinned)
        return node_fail(node, err,
                         "memset cannot clear %s, which has an address or is pinned; clear it in a kernel",
                         name);
    step->name = text_to_name(&spec->arena, arena_printf(&spec->arena, "clear_%s", name));
    step->memset_value = expr_constant(&spec->arena, value_integer(0), step->place);
    return read_expr(spec, node, "value", REACH_VARIANT, &step->memset_value, err);
}

/* Step names become macro names in capitals. */
static bool name_step(struct spec *spec, const struct node *node, const struct steps *steps,
                      struct step_spec *step, struct error *err)
{
    if (step->kernel) {
        const char *bare = arena_copy(&spec->arena, step->kernel, strcspn(step->kernel, "< "));
        step->name = text_to_name(&spec->arena, text_without_namespaces(bare));
    }
    if (!read_name(node, "name", &step->name, err))
        return false;
    for (const struct step_spec *earlier = steps->items; earlier < step; earlier++) {
        if (strcasecmp(earlier->name, step->name) != 0)
            continue;
        if (node_find(node, "name"))
            return node_fail(node_find(node, "name"), err, "two steps are named %s", step->name);
        step->name = arena_printf(&spec->arena, "%s_%zu", step->name, (size_t)(step - steps->items) + 1);
    }
    return true;
}

bool read_steps(struct spec *spec, const struct node *list, const struct node *source, struct steps *steps,
                struct error *err)
{
    const struct node *items = node_items(list, &steps->count);
    if (steps->count > STEP_LIMIT)
        return node_fail(list, err, "more steps than the limit of %d", STEP_LIMIT);
    steps->items = arena_new(&spec->arena, steps->count, sizeof *steps->items);
    for (size_t i = 0; i < steps->count; i++) {
        const struct node *node = &items[i];
        struct step_spec *step = &steps->items[i];
        bool is_memset = node_find(node, "memset");
        if (!node_check_keys(node, is_memset ? memset_keys : step_keys, "a step", err))
            return false;
        bool ok =
            is_memset ? read_memset(spec, node, step, err) : read_kernel_step(spec, node, source, step, err);
        if (!ok || !read_expr(spec, node, "when", REACH_VARIANT, &step->when, err) ||
            !name_step(spec, node, steps, step, err))
            return false;
    }
    return true;
}

static struct step_spec *lone_step(struct spec *spec, struct steps *steps)
{
    struct step_spec *step = ARENA_PUSH(&spec->arena, steps->items, steps->count);
    step->name = "";
    return step;
}

bool read_main_steps(struct spec *spec, const struct node *root, struct error *err)
{
    const struct node *steps = node_find(root, "steps");
    if (!steps)
        return require_keys(root, "a space file", "source", "kernel", err) &&
               require_keys(root, "a space file", "launch", NULL, err) &&
               read_kernel(spec, root, NULL, lone_step(spec, &spec->steps), err);
    if (node_find(root, "kernel") || node_find(root, "launch"))
        return node_fail(steps, err, "`steps` replaces `kernel` and `launch`: give one or the other");
    return read_steps(spec, steps, node_find(root, "source"), &spec->steps, err) &&
           (spec->steps.count || node_fail(steps, err, "there are no steps"));
}

static bool read_python_reference(struct spec *spec, const struct node *node, struct error *err)
{
    const char *colon = strrchr(node->text, ':');
    if (!colon || !text_is_name(colon + 1))
        return node_fail(node, err, "expected a file and a function, as in \"ref.py:softmax\"");
    const char *path =
        path_join(&spec->arena, ".", text_trim(&spec->arena, node->text, (size_t)(colon - node->text)));
    struct bundle_file file;
    if (!bundle_read(&spec->bundle, path, &file, err) || !bundle_check_text(&spec->bundle, file, err))
        return error_prefix(err, "%s: ", node->place);
    spec->function = (struct function_spec){
        .description = arena_printf(&spec->arena, "the Python function %s", node->text),
        .key = key_join(key_of(file.text, file.size), key_of_text(colon + 1)),
        .path = bundle_locate(&spec->bundle, path),
        .name = colon + 1,
    };
    return true;
}

bool read_reference(struct spec *spec, const struct node *reference, const struct node *source,
                    struct error *err)
{
    const struct node *steps = node_find(reference, "steps");
    if (node_find(reference, "python"))
        return node_check_keys(reference, python_keys, "a Python reference", err) &&
               read_python_reference(spec, node_find(reference, "python"), err);
    if (!node_check_keys(reference, steps ? reference_steps_keys : reference_keys, "the reference", err))
        return false;
    if (!steps)
        return read_kernel_step(spec, reference, source, lone_step(spec, &spec->reference), err);
    source = node_find(reference, "source") ? node_find(reference, "source") : source;
    return read_steps(spec, steps, source, &spec->reference, err);
}
