/* A T1 file's KernelSpecification: the source, the launch, and the macros that kernels expect. */
#include "base/file.h"
#include "core/recording.h"
#include "space/compiler_options.h"
#include "space/t1/t1.h"

#include <math.h>
#include <string.h>

static const char *const size_names[] = {PROBLEM_SIZE_NAMES};
static const char *const axis_keys[] = {"X", "Y", "Z"};
static const char *const block_names[] = {"block_size_x", "block_size_y", "block_size_z"};

static const char *place_of(struct translation *translation, const char *key)
{
    return arena_printf(&translation->spec->arena, "%s: %s", translation->spec->path, key);
}

/* Kernel Tuner looks beside the file, above it, and in the working folder. A store holds it after the file
 * itself. */
static const char *find_source(struct translation *translation, const char *name)
{
    struct bundle *bundle = &translation->spec->bundle;
    if (bundle->origin == ORIGIN_NOWHERE && bundle->file_count > 1)
        return bundle->files[1].path;
    const char *places[] = {name, path_join(bundle->arena, "..", name),
                            file_is_regular(name) ? path_relative(bundle->arena, bundle->folder, name)
                                                  : name};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (bundle_has(bundle, places[i]))
            return places[i];
    error_write(translation->err, ERROR_INPUT,
                "%s: its KernelFile, %s, is not beside it, in the folder above, or in this one",
                translation->spec->path, name);
    error_write_hint(translation->err, "gputune check --count works without the kernel");
    return NULL;
}

static struct texts texts_of(struct spec *spec, const json_t *array)
{
    struct texts texts = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_null(json_array_get(array, i)))
            texts_add(&texts, &spec->arena, t1_text(spec, json_array_get(array, i), NULL));
    return texts;
}

/* Other tuners need to be told the architecture, and gputune builds for the GPU in use. */
static bool is_needless_arch(const char *flag)
{
    if (text_starts(flag, "-code=") || text_starts(flag, "--gpu-code="))
        return true;
    return option_names_arch(flag) && !strchr("af", flag[strlen(flag) - 1]);
}

static void translate_options(struct translation *translation)
{
    struct spec *spec = translation->spec;
    struct texts given = texts_of(spec, json_object_get(translation->kernel, "CompilerOptions"));
    struct texts flags = options_split(texts_join(&given, &spec->arena, " "), &spec->arena);
    struct node options = t1_node(NODE_LIST, place_of(translation, "CompilerOptions")), folders = options;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (text_starts(flag, "-I") && flag[2])
            t1_add_text(spec, &folders, NULL, flag + 2 + (flag[2] == '='));
        else if (!is_needless_arch(flag))
            t1_add_text(spec, &options, NULL, flag);
    }
    t1_add(spec, &translation->root, "options", options);
    t1_add(spec, &translation->root, "include", folders);
}

static bool translate_source(struct translation *translation)
{
    struct spec *spec = translation->spec;
    const json_t *kernel = translation->kernel;
    const char *file = t1_text(spec, kernel, "KernelFile"), *name = t1_text(spec, kernel, "KernelName"),
               *language = t1_text(spec, kernel, "Language");
    if (language && !t1_is(kernel, "Language", "CUDA"))
        return error_set(translation->err, ERROR_INPUT,
                         "%s: its Language is %.100s, and gputune tunes only CUDA", spec->path, language);
    if (!file || !name)
        return error_set(translation->err, ERROR_INPUT,
                         "%s: it needs a KernelSpecification with a KernelName and a KernelFile", spec->path);
    const char *path = find_source(translation, file);
    struct texts types = texts_of(spec, json_object_get(kernel, "KernelTypeNames"));
    translate_options(translation);
    t1_add_text(spec, &translation->root, "source", path);
    t1_add_text(spec, &translation->root, "kernel",
                types.count
                    ? arena_printf(&spec->arena, "%s<%s>", name, texts_join(&types, &spec->arena, ", "))
                    : name);
    return path != NULL;
}

/* Moves to the next combination of these parameters' values. False after the last. */
static bool next_values(const struct spec *spec, uint64_t parameters, size_t *places)
{
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        if (!(parameters >> i & 1))
            continue;
        if (++places[i] < spec->parameters[i].listed.count)
            return true;
        places[i] = 0;
    }
    return false;
}

/* Null unless the size uses a parameter. Buffers are sized once, so they take its largest value. */
static const char *largest_size(struct spec *spec, const char *size)
{
    enum { COMBINATION_LIMIT = 1 << 20 };
    const struct expr *expr = expr_parse(&spec->scope, size, spec->path, &(struct error){0});
    if (!expr || !expr->uses.parameters || expr->uses.problem || expr->uses.device)
        return NULL;
    size_t places[NAME_LIMIT] = {0}, tried = 0;
    double largest = 0;
    do {
        struct value values[NAME_LIMIT];
        double value = 0;
        for (size_t i = 0; i < spec->scope.parameters.count; i++)
            values[i] = spec->parameters[i].listed.values[places[i]];
        if (expr_real(expr, &(struct bindings){.parameters = values}, &value, &(struct error){0}))
            largest = fmax(largest, value);
        if (++tried > COMBINATION_LIMIT)
            return NULL;
    } while (next_values(spec, expr->uses.parameters, places));
    return arena_printf(&spec->arena, "%.0f", ceil(largest));
}

static size_t translate_problem(struct translation *translation)
{
    struct spec *spec = translation->spec;
    const json_t *size = json_object_get(translation->kernel, "ProblemSize");
    struct texts sizes = texts_of(spec, size);
    struct node problem = t1_node(NODE_MAP, place_of(translation, "ProblemSize"));
    if (!json_is_array(size) && t1_text(spec, size, NULL))
        texts_add(&sizes, &spec->arena, t1_text(spec, size, NULL));
    for (size_t i = 0; i < MIN(sizes.count, COUNT_OF(size_names)); i++) {
        const char *largest = largest_size(spec, sizes.items[i]);
        t1_add_text(spec, &problem, size_names[i], largest ? largest : sizes.items[i]);
        translation->problem_sizes[i] =
            largest ? arena_printf(&spec->arena, "int(%s)", sizes.items[i]) : size_names[i];
    }
    t1_add(spec, &translation->root, "problem", problem);
    translation->by_problem_size = problem.count > 0;
    return problem.count;
}

static const char *block_size(struct translation *translation, size_t axis)
{
    struct spec *spec = translation->spec;
    const char *local = t1_text(spec, json_object_get(translation->kernel, "LocalSize"), axis_keys[axis]);
    if (translation->by_problem_size && texts_contain(&spec->scope.parameters, block_names[axis]))
        return block_names[axis];
    if (local)
        return local;
    return translation->by_problem_size && axis == 0 ? "256" : "1"; /* Kernel Tuner's default */
}

/* Beside a ProblemSize, GlobalSize is often stale. */
static const char *grid_size(struct translation *translation, size_t axis, size_t dimensions)
{
    struct spec *spec = translation->spec;
    const char *block = block_size(translation, axis),
               *global = t1_text(spec, json_object_get(translation->kernel, "GlobalSize"), axis_keys[axis]);
    struct texts divisors = texts_of(
        spec, json_object_get(translation->kernel, arena_printf(&spec->arena, "GridDiv%s", axis_keys[axis])));
    if (translation->by_problem_size) {
        if (axis >= dimensions)
            return "1";
        const char *divisor = divisors.count ? texts_join(&divisors, &spec->arena, ") * (") : block;
        return arena_printf(&spec->arena, "cdiv(%s, (%s))", translation->problem_sizes[axis], divisor);
    }
    if (!global)
        return "1";
    bool counts_threads = t1_is(translation->kernel, "GlobalSizeType", "OpenCL");
    return counts_threads ? arena_printf(&spec->arena, "cdiv(%s, %s)", global, block) : global;
}

static bool translate_launch(struct translation *translation, size_t dimensions)
{
    struct spec *spec = translation->spec;
    if (!dimensions && !json_is_object(json_object_get(translation->kernel, "GlobalSize")))
        return error_set(translation->err, ERROR_INPUT, "%s: it needs a GlobalSize or a ProblemSize",
                         spec->path);
    struct node launch = t1_node(NODE_MAP, place_of(translation, "SharedMemory")),
                block = t1_node(NODE_LIST, place_of(translation, "LocalSize")),
                grid = t1_node(NODE_LIST, place_of(translation, dimensions ? "GridDiv" : "GlobalSize"));
    for (size_t axis = 0; axis < 3; axis++) {
        t1_add_text(spec, &block, NULL, block_size(translation, axis));
        t1_add_text(spec, &grid, NULL, grid_size(translation, axis, dimensions));
    }
    t1_add(spec, &launch, "block", block);
    t1_add(spec, &launch, "grid", grid);
    struct texts shared = translation->local_bytes;
    if (t1_text(spec, translation->kernel, "SharedMemory"))
        texts_add(&shared, &spec->arena,
                  arena_printf(&spec->arena, "(%s)", t1_text(spec, translation->kernel, "SharedMemory")));
    if (shared.count)
        t1_add_text(spec, &launch, "shared", texts_join(&shared, &spec->arena, " + "));
    t1_add(spec, &translation->root, "launch", launch);
    return true;
}

/* Only a name that the source reads is defined: any other would tie the code to one problem size. */
static void offer_macro(struct spec *spec, const char *name, const struct expr *value)
{
    const struct source_spec *source = spec->sources[0];
    bool taken = !value || !source_may_read(source, name) || texts_contain(&spec->scope.parameters, name);
    for (size_t i = 0; i < source->definition_count; i++)
        taken |= text_equal(source->definitions[i].name, name);
    if (!taken)
        *ARENA_PUSH(&spec->arena, spec->defines.items, spec->defines.count) = (struct define){name, value};
}

/* Kernel Tuner's are in small letters. BAT's are in capitals, and include its BenchmarkConfig. */
static void add_macros(struct translation *translation, size_t config_count)
{
    struct spec *spec = translation->spec;
    const struct step_spec *step = spec->steps.items;
    struct error ignored;
    offer_macro(spec, "kernel_tuner", expr_constant(&spec->arena, value_integer(1), spec->path));
    for (size_t axis = 0; axis < 3; axis++) {
        const char *block = block_names[axis],
                   *grid = arena_printf(&spec->arena, "grid_size_%c", "xyz"[axis]);
        offer_macro(spec, translation->by_problem_size ? block : text_to_upper(&spec->arena, block),
                    step->block[axis]);
        offer_macro(spec, translation->by_problem_size ? grid : text_to_upper(&spec->arena, grid),
                    step->grid[axis]);
    }
    for (size_t i = 0; i < config_count; i++)
        offer_macro(spec, spec->scope.problem.items[i],
                    expr_parse(&spec->scope, spec->scope.problem.items[i], spec->path, &ignored));
}

/* The buffers of expected values were read as arguments, and the kernel does not take them. */
static void set_expected_apart(struct translation *translation)
{
    struct spec *spec = translation->spec;
    for (size_t i = translation->argument_count; i < spec->argument_count; i++) {
        const struct argument_spec *output =
            &spec->arguments[translation->targets[i - translation->argument_count]];
        spec->buffers[output->buffer].expect_like = &spec->buffers[spec->arguments[i].buffer];
    }
    spec->argument_count = spec->steps.items->argument_count = translation->argument_count;
}

bool t1_read_kernel(struct spec *spec, const json_t *root, struct error *err)
{
    struct translation translation = {
        .spec = spec, .kernel = json_object_get(root, "KernelSpecification"), .err = err};
    translation.root = t1_node(NODE_MAP, place_of(&translation, "KernelSpecification"));
    size_t config_count = spec->scope.problem.count, dimensions = translate_problem(&translation);
    if (!translate_source(&translation) || !t1_translate_arguments(&translation) ||
        !translate_launch(&translation, dimensions) || !read_space_file(spec, &translation.root, err)) {
        spec->scope.problem.count = config_count;
        return false;
    }
    set_expected_apart(&translation);
    add_macros(&translation, config_count);
    if (json_object_get(translation.kernel, "SimulationInput"))
        texts_add(&spec->warnings, &spec->arena, "SimulationInput is not used: the variants are measured");
    return true;
}
