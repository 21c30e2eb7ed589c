/* A T1 file's Arguments and ReferenceArguments. */
#include "core/recording.h"
#include "space/t1/t1.h"

#include <string.h>

static const char *extreme_of(struct spec *spec, const char *name, bool least)
{
    struct axis axis = spec->parameters[texts_find(&spec->scope.parameters, name)].listed;
    struct value found = axis.values[0];
    for (size_t i = 1; i < axis.count; i++)
        if (value_is_number(found) && value_is_number(axis.values[i]) &&
            (value_as_real(axis.values[i]) < value_as_real(found)) == least)
            found = axis.values[i];
    return value_format(&spec->arena, found);
}

/* Translates the name at `*at`, and moves past it. A parameter becomes its largest value, to fit them all. */
static const char *translate_name(struct spec *spec, const char **at, bool varies)
{
    static const char *const size_names[] = {PROBLEM_SIZE_NAMES};
    const char *name = arena_copy(&spec->arena, *at, text_name_length(*at));
    *at += strlen(name);
    const char *rest = *at;
    if (text_equal(name, "ProblemSize") && rest[0] == '[' && rest[1] >= '0' && rest[1] <= '2' &&
        rest[2] == ']') {
        *at += 3;
        return size_names[rest[1] - '0'];
    }
    if ((text_equal(name, "max") || text_equal(name, "min")) && rest[0] == '(') {
        size_t length = strcspn(rest + 1, "()");
        const char *inner = text_trim(&spec->arena, rest + 1, length);
        if (rest[1 + length] == ')' && texts_contain(&spec->scope.parameters, inner)) {
            *at += length + 2;
            return extreme_of(spec, inner, text_equal(name, "min"));
        }
    }
    if (text_equal(name, "ProblemSize"))
        return size_names[0];
    return !varies && texts_contain(&spec->scope.parameters, name) ? extreme_of(spec, name, false) : name;
}

/* With `varies`, parameters stay as they are. */
static const char *translate_size(struct spec *spec, const char *text, bool varies)
{
    struct buf out = {0};
    while (text && *text) {
        if (text_name_length(text))
            buf_puts(&out, translate_name(spec, &text, varies));
        else
            buf_add(&out, text++, 1);
    }
    return text ? buf_finish(&out, &spec->arena) : NULL;
}

/* KTT draws from 0 to FillValue. The others draw from a normal distribution, which becomes [-1, 1). */
static void add_random_range(struct translation *translation, const json_t *json, const char *type,
                             struct node *node)
{
    struct spec *spec = translation->spec;
    bool bounded = !translation->by_problem_size && json_number_value(json_object_get(json, "FillValue")) > 0;
    const char *min = "-1", *max = "1";
    if (bounded) {
        min = "0";
        max = t1_text(spec, json, "FillValue");
    } else if (strstr(type, "int")) {
        min = "0";
        max = "2";
    }
    t1_add_text(spec, node, "min", min);
    t1_add_text(spec, node, "max", max);
}

static bool add_fill(struct translation *translation, const json_t *json, const char *type, struct node *node)
{
    struct spec *spec = translation->spec;
    const char *kind = t1_text(spec, json, "FillType"), *value = t1_text(spec, json, "FillValue"),
               *source = t1_text(spec, json, "DataSource");
    bool is_file = t1_is(json, "FillType", "BinaryRaw");
    if (!kind || t1_is(json, "FillType", "Constant"))
        t1_add_text(spec, node, "fill", value ? value : "0");
    else if (t1_is(json, "FillType", "Random"))
        add_random_range(translation, json, type, node);
    else if (!is_file && !t1_is(json, "FillType", "Generator"))
        return node_fail(node, translation->err,
                         "the FillType %.100s is none of Constant, Random, Generator and BinaryRaw", kind);
    else if (!source)
        return node_fail(node, translation->err, "the FillType %s needs a DataSource", kind);
    else
        t1_add_text(spec, node, is_file ? "file" : "fill", source);
    return true;
}

/* `wide` of a space file's `name` make one element. */
struct element_type {
    const char *name;
    unsigned wide;
};

/* In T1, float16 is sixteen floats, as in OpenCL. A space file has vectors of up to four. */
static struct element_type type_of(struct spec *spec, const json_t *json)
{
    static const char *const reals[] = {"half", "float", "double"};
    if (t1_is(json, "Type", "bool"))
        return (struct element_type){"uint8", 1};
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        for (unsigned wide = 8; wide <= 16; wide *= 2)
            if (t1_is(json, "Type", arena_printf(&spec->arena, "%s%u", reals[i], wide)))
                return (struct element_type){reals[i], wide};
    bool is_given = json_is_string(json_object_get(json, "Type"));
    return (struct element_type){is_given ? t1_text(spec, json, "Type") : "float", 1};
}

/* As in KTT, it is not passed: the block's dynamic shared memory grows by its size. */
static bool add_local_memory(struct translation *translation, const json_t *json, const struct node *node)
{
    struct spec *spec = translation->spec;
    struct element_type element = type_of(spec, json);
    const char *size = translate_size(spec, t1_text(spec, json, "Size"), true);
    struct type type;
    if (!size)
        return node_fail(node, translation->err, "local memory needs a Size");
    if (!type_parse(element.name, &type, translation->err))
        return error_prefix(translation->err, "%s: ", node->place);
    texts_add(&translation->local_bytes, &spec->arena,
              arena_printf(&spec->arena, "%u * (%s)", element.wide * type_bytes(type), size));
    return true;
}

static const char *scalar_value(struct spec *spec, const json_t *json, struct element_type element)
{
    const char *value = t1_text(spec, json, "FillValue");
    if (!value || element.wide == 1 || value[0] == '[')
        return value;
    return arena_printf(&spec->arena, "[%s for lane in range(%u)]", value, element.wide);
}

static bool is_vector(const json_t *json)
{
    return t1_is(json, "MemoryType", "Vector");
}

/* Kernels add to their outputs as often as they overwrite them, so an output keeps its fill. */
static bool is_output(const json_t *json)
{
    bool is_marked = json_number_value(json_object_get(json, "Output")) > 0;
    bool is_read_only = t1_is(json, "AccessType", "ReadOnly") || t1_is(json, "MemType", "Constant");
    return is_vector(json) && (is_marked || !is_read_only);
}

/* `data` says how it is filled, and `json` what it is. */
static bool translate_argument(struct translation *translation, const json_t *json, const json_t *data,
                               const char *name, struct node *node)
{
    struct spec *spec = translation->spec;
    struct element_type element = type_of(spec, json);
    const char *type = element.name, *size = translate_size(spec, t1_text(spec, json, "Size"), false);
    if (size && element.wide > 1)
        size = arena_printf(&spec->arena, "%u * (%s)", element.wide, size);
    t1_add_text(spec, node, "name", name);
    t1_add_text(spec, node, "type", type);
    if (t1_is(json, "MemoryType", "Scalar") || (t1_is(json, "MemoryType", "Symbol") && !size)) {
        t1_add_text(spec, node, "value", scalar_value(spec, json, element));
        return node_find(node, "value") || node_fail(node, translation->err, "a scalar needs a FillValue");
    }
    if (!is_vector(json) && !t1_is(json, "MemoryType", "Symbol"))
        return node_fail(node, translation->err, "its MemoryType must be Scalar, Vector, Local or Symbol");
    if (!size && !t1_is(data, "FillType", "BinaryRaw"))
        return node_fail(node, translation->err, "a vector needs a Size");
    t1_add_text(spec, node, "count", size);
    t1_add_text(spec, node, "role", data == json && is_output(json) ? "inout" : "in");
    return add_fill(translation, data, type, node);
}

static const char *name_argument(struct spec *spec, const json_t *json, const struct node *earlier)
{
    const char *name =
        text_to_name(&spec->arena, t1_text(spec, json, "Name") ? t1_text(spec, json, "Name") : "");
    bool usable = text_is_name(name);
    for (size_t i = 0; i < earlier->count; i++)
        usable &= !text_equal(node_find(&earlier->items[i], "name")->text, name);
    return usable ? name : arena_printf(&spec->arena, "argument_%zu", earlier->count + 1);
}

/* AbsoluteDifference bounds a sum, and here bounds each element. Integers always match exactly. */
static void add_tolerance(struct spec *spec, const json_t *reference, struct node *target)
{
    const char *given = t1_text(spec, reference, "ValidationThreshold"), *threshold = given ? given : "1e-4";
    bool relative = t1_is(reference, "ValidationMethod", "SideBySideRelativeComparison");
    if (strstr(node_find(target, "type")->text, "int"))
        return;
    t1_add_text(spec, target, "rtol", relative ? threshold : "0");
    t1_add_text(spec, target, "atol", relative ? "0" : threshold);
}

/* `originals` holds each argument's JSON. */
static bool translate_reference(struct translation *translation, size_t index, const json_t *reference,
                                const json_t **originals, struct node *arguments)
{
    struct spec *spec = translation->spec;
    struct node node =
        t1_node(NODE_MAP, arena_printf(&spec->arena, "%s: ReferenceArguments[%zu]", spec->path, index));
    size_t target = 0;
    while (target < translation->argument_count &&
           !json_equal(json_object_get(originals[target], "Name"), json_object_get(reference, "TargetName")))
        target++;
    if (target == translation->argument_count || !is_output(originals[target]) ||
        !json_object_get(originals[target], "Size"))
        return node_fail(&node, translation->err,
                         "its TargetName must be that of a vector with a Size, which the kernel writes");
    if (t1_is(reference, "FillType", "Random"))
        return node_fail(&node, translation->err,
                         "no kernel's output can match another tuner's random numbers");
    translation->targets[index] = (int32_t)target;
    add_tolerance(spec, reference, &arguments->items[target]);
    bool ok = translate_argument(
        translation, originals[target], reference,
        arena_printf(&spec->arena, "expected_%s", node_find(&arguments->items[target], "name")->text), &node);
    t1_add(spec, arguments, NULL, node);
    return ok;
}

/* It stays an argument too. */
static struct node constant_copy(struct spec *spec, const struct node *argument)
{
    struct node symbol = t1_node(NODE_MAP, argument->place);
    t1_add_text(spec, &symbol, "name", node_find(argument, "name")->text);
    t1_add_text(spec, &symbol, "same_as", node_find(argument, "name")->text);
    return symbol;
}

bool t1_translate_arguments(struct translation *translation)
{
    struct spec *spec = translation->spec;
    const json_t *list = json_object_get(translation->kernel, "Arguments"),
                 *references = json_object_get(translation->kernel, "ReferenceArguments");
    const json_t *originals[ARGUMENT_LIMIT];
    struct node arguments = t1_node(NODE_LIST, translation->root.place), symbols = arguments;
    bool has_output = false;
    if (json_array_size(list) + json_array_size(references) > ARGUMENT_LIMIT)
        return node_fail(&arguments, translation->err, "more arguments than the limit of %d", ARGUMENT_LIMIT);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = originals[arguments.count] = json_array_get(list, i);
        struct node node = t1_node(NODE_MAP, arena_printf(&spec->arena, "%s: Arguments[%zu]", spec->path, i));
        if (t1_is(json, "MemoryType", "Local")) {
            if (!add_local_memory(translation, json, &node))
                return false;
            continue;
        }
        if (!translate_argument(translation, json, json, name_argument(spec, json, &arguments), &node))
            return false;
        t1_add(spec, t1_is(json, "MemoryType", "Symbol") ? &symbols : &arguments, NULL, node);
        if (is_vector(json) && t1_is(json, "MemType", "Constant"))
            t1_add(spec, &symbols, NULL, constant_copy(spec, &node));
        has_output |= is_output(json);
    }
    if (!has_output)
        return node_fail(
            &arguments, translation->err,
            "none of its Arguments is a vector that the kernel writes, so no variant could be checked");
    translation->argument_count = arguments.count;
    translation->targets = arena_new(&spec->arena, json_array_size(references), sizeof *translation->targets);
    for (size_t i = 0; i < json_array_size(references); i++)
        if (!translate_reference(translation, i, json_array_get(references, i), originals, &arguments))
            return false;
    t1_add(spec, &translation->root, "arguments", arguments);
    t1_add(spec, &translation->root, "symbols", symbols);
    return true;
}
