#include "export/formulas.h"

#include "space/plan.h"
#include "space/tensor_maps.h"

#include <inttypes.h>

struct writer {
    const struct spec *spec;
    const struct entry *entry;
    struct c_printer *printer;
    struct arena *arena;
    struct formulas *formulas;
    struct texts conditions;     /* all must hold for a size to be valid */
    const char *guard;           /* the condition under which the current step runs, or null */
    struct conditions rewritten; /* of the current step's kernel; zeros if it is not rewritten */
    bool disabled;               /* the current step never runs */
    struct error *err;
};

typedef bool printer_function(struct c_printer *, const struct expr *, const struct bindings *, struct buf *,
                              struct error *);

/* Null on an error, as are the results of the other print functions. */
static const char *print(struct writer *writer, printer_function *function, const struct expr *expr)
{
    struct buf text = {0};
    bool ok = function(writer->printer, expr, &writer->entry->bindings, &text, writer->err);
    const char *printed = buf_finish(&text, writer->arena);
    return ok ? printed : NULL;
}

static void require(struct writer *writer, const char *condition)
{
    if (writer->guard)
        condition = arena_printf(writer->arena, "(!%s || %s)", writer->guard, condition);
    texts_add_once(&writer->conditions, writer->arena, condition);
}

static bool is_variable(const struct writer *writer, const struct expr *expr)
{
    return expr && expr_stays_variable(writer->printer, expr);
}

static const char *print_integer(struct writer *writer, int64_t number)
{
    return arena_printf(writer->arena, "%" PRId64, number);
}

/* Prints a whole number, and makes a size valid only if the number is from `least` to `most` there. */
static const char *print_bounded(struct writer *writer, const struct expr *expr, int64_t least, int64_t most)
{
    if (!expr || writer->disabled)
        return print_integer(writer, least);
    if (!is_variable(writer, expr)) {
        int64_t constant = 0;
        if (!expr_size(expr, &writer->entry->bindings, &constant, writer->err))
            return NULL;
        return print_integer(writer, constant);
    }
    const char *whole = print(writer, expr_print_c_integer, expr);
    const char *exact = whole ? print(writer, expr_print_c, expr) : NULL;
    if (!exact)
        return NULL;
    if (!text_equal(whole, exact)) /* it must have no fraction */
        require(writer, arena_printf(writer->arena, "(double)%s >= %s", whole, exact));
    require(writer, arena_printf(writer->arena, "%s >= %" PRId64 "LL", whole, least));
    if (most < INT64_MAX)
        require(writer, arena_printf(writer->arena, "%s <= %" PRId64 "LL", whole, most));
    return whole;
}

static bool uses_sizes(const struct writer *writer, const struct expr *expr)
{
    return is_variable(writer, expr) && expr->uses.problem;
}

/* Fails if printing the formula did. */
static bool add(struct writer *writer, struct formula formula)
{
    *ARENA_PUSH(writer->arena, writer->formulas->items, writer->formulas->count) = formula;
    return formula.text != NULL;
}

struct shape {
    const char *name, *field;
    const struct expr *const *sizes;
    const int64_t *limits;
    bool usually_constant;
    const uint32_t *required; /* by a rewrite; zeros or null if there is none */
};

static bool add_shape(struct writer *writer, const char *step, struct shape shape, const char *texts[3])
{
    for (int axis = 0; axis < 3; axis++) {
        texts[axis] = print_bounded(writer, shape.sizes[axis], 1, shape.limits[axis]);
        struct formula formula = {
            .kind = FORMULA_LAUNCH,
            .step = step,
            .name = arena_printf(writer->arena, "%s_%c", shape.name, "XYZ"[axis]),
            .field = arena_printf(writer->arena, "%s[%d]", shape.field, axis),
            .type = "unsigned",
            .text = texts[axis],
            .is_constant = shape.usually_constant && !uses_sizes(writer, shape.sizes[axis]),
        };
        if (!add(writer, formula))
            return false;
        if (shape.required && shape.required[axis] && is_variable(writer, shape.sizes[axis]))
            require(writer, arena_printf(writer->arena, "%s == %u", texts[axis], shape.required[axis]));
    }
    return true;
}

static bool add_shapes(struct writer *writer, const struct step_spec *step)
{
    static const int64_t cluster_limits[] = {16, 16, 16};
    const struct target *target = &writer->entry->run->task.target;
    const char *block[3], *grid[3], *cluster[3];
    if (!add_shape(
            writer, step->name,
            (struct shape){"BLOCK", "block", step->block, target->max_block, true, writer->rewritten.block},
            block) ||
        !add_shape(
            writer, step->name,
            (struct shape){"GRID", "grid", step->grid, target->max_grid, false, writer->rewritten.grid},
            grid) ||
        !add_shape(writer, step->name,
                   (struct shape){"CLUSTER", "cluster", step->cluster, cluster_limits, true, NULL}, cluster))
        return false;
    if (is_variable(writer, step->block[0]) || is_variable(writer, step->block[1]) ||
        is_variable(writer, step->block[2]))
        require(writer, arena_printf(writer->arena, "%s * %s * %s <= %" PRId64, block[0], block[1], block[2],
                                     target->max_threads));
    for (int axis = 0; axis < 3; axis++)
        if (!text_equal(cluster[axis], "1"))
            require(writer, arena_printf(writer->arena, "%s %% %s == 0", grid[axis], cluster[axis]));
    return true;
}

static bool add_carveout(struct writer *writer, const struct step_spec *step)
{
    if (!step->carveout)
        return true;
    const char *percent = writer->disabled ? "-1" : print(writer, expr_print_c, step->carveout);
    return add(writer, (struct formula){FORMULA_LAUNCH, step->name, "CARVEOUT", "carveout", "int", percent,
                                        !uses_sizes(writer, step->carveout)});
}

static bool require_tuned_values(struct writer *writer, const struct argument_spec *argument)
{
    for (size_t i = 0; i < argument->field_count; i++)
        if (!require_tuned_values(writer, &argument->fields[i]))
            return false;
    for (size_t i = 0; i < argument->value_count; i++) {
        struct value tuned;
        if (!is_variable(writer, argument->values[i]))
            continue;
        const char *text = print(writer, expr_print_c, argument->values[i]);
        if (!text || !expr_evaluate(argument->values[i], &writer->entry->bindings, &tuned, writer->err))
            return false;
        require(writer, arena_printf(writer->arena, "%s == %s", text, value_format_c(writer->arena, tuned)));
    }
    return true;
}

/* Those that follow from the sizes. The embedded launch tests the rest. */
static bool require_constants(struct writer *writer, const struct step_spec *step)
{
    for (size_t i = 0; i < writer->rewritten.count; i++) {
        const struct condition *condition = &writer->rewritten.items[i];
        if (condition->kind == CONDITION_VALUE && condition->argument < step->argument_count &&
            !require_tuned_values(writer, &step->arguments[condition->argument]))
            return false;
    }
    return true;
}

/* The given one, or that of a tensor with no gaps. */
static const char *print_stride(struct writer *writer, const struct tensor_map_spec *map,
                                const struct tensor_map *tuned, uint32_t index)
{
    if (map->strides[index])
        return print(writer, expr_print_c_integer, map->strides[index]);
    const char *stride = arena_printf(writer->arena, "%uLL", tensor_map_type(tuned->type)->bytes);
    for (uint32_t i = 0; stride && i <= index; i++) {
        const char *size = print(writer, expr_print_c_integer, map->dims[i]);
        stride = size ? arena_printf(writer->arena, "%s * %s", stride, size) : NULL;
    }
    return stride;
}

static bool require_multiple(struct writer *writer, const char *bytes, int64_t granule)
{
    if (bytes)
        require(writer, arena_printf(writer->arena, "(%s) %% %" PRId64 " == 0", bytes, granule));
    return bytes != NULL;
}

/* The driver's rules, as far as sizes usually bear on them. It tests the rest when the map is encoded. */
static bool require_valid_map(struct writer *writer, const struct tensor_map_spec *map)
{
    struct tensor_map tuned;
    bool ok = tensor_map_build(map, &writer->entry->bindings, &tuned, writer->err), has_variable_dim = false;
    for (uint32_t i = 0; ok && i < map->rank; i++) {
        ok = print_bounded(writer, map->dims[i], 1, TENSOR_MAP_DIM_LIMIT) &&
             print_bounded(writer, map->box[i], 1, TENSOR_MAP_BOX_LIMIT);
        has_variable_dim |= is_variable(writer, map->dims[i]);
        if (ok && i + 1 < map->rank &&
            (map->strides[i] ? is_variable(writer, map->strides[i]) : has_variable_dim))
            ok = require_multiple(writer, print_stride(writer, map, &tuned, i), tensor_map_granule(&tuned));
    }
    return ok && (!is_variable(writer, map->offset) ||
                  require_multiple(writer, print(writer, expr_print_c_integer, map->offset),
                                   tensor_map_granule(&tuned)));
}

static bool require_valid_maps(struct writer *writer, const struct argument_spec *arguments, size_t count)
{
    for (size_t i = 0; !writer->disabled && i < count; i++)
        if ((arguments[i].map && !require_valid_map(writer, arguments[i].map)) ||
            !require_valid_maps(writer, arguments[i].fields, arguments[i].field_count))
            return false;
    return true;
}

static bool add_launch(struct writer *writer, const struct step_spec *step)
{
    if (!entry_conditions(writer->entry, step->name, writer->arena, &writer->rewritten))
        writer->rewritten = (struct conditions){0};
    if (!add_shapes(writer, step) || !require_constants(writer, step) ||
        !require_valid_maps(writer, step->arguments, step->argument_count))
        return false;
    const struct target *target = &writer->entry->run->task.target;
    int64_t shared_limit = target->max_shared - writer->entry->trial->result.static_shared_bytes;
    const char *cooperative =
        step->cooperative && !writer->disabled ? print(writer, expr_print_c_truth, step->cooperative) : "0";
    return add(writer,
               (struct formula){FORMULA_LAUNCH, step->name, "SHARED_BYTES", "shared_bytes", "unsigned",
                                print_bounded(writer, step->shared, 0, shared_limit), false}) &&
           add(writer, (struct formula){FORMULA_LAUNCH, step->name, "COOPERATIVE", "cooperative", "int",
                                        cooperative, !uses_sizes(writer, step->cooperative)}) &&
           add_carveout(writer, step);
}

/* The bounds are written as long long literals, so those of 64-bit types stop at plus and minus INT64_MAX. */
static const char *print_within_type(struct writer *writer, const struct expr *value, enum scalar scalar)
{
    bool is_signed = scalar_is_signed(scalar);
    unsigned value_bits = 8 * scalar_bytes(scalar) - is_signed;
    if (value_bits >= 63)
        return print_bounded(writer, value, is_signed ? -INT64_MAX : 0, INT64_MAX);
    int64_t most = (INT64_C(1) << value_bits) - 1;
    return print_bounded(writer, value, is_signed ? -most - 1 : 0, most);
}

static bool add_value(struct writer *writer, const char *name, const struct expr *value, enum scalar scalar)
{
    bool can_overflow = !scalar_is_float(scalar) && is_variable(writer, value);
    return add(writer, (struct formula){
                           .kind = FORMULA_BUFFER,
                           .step = "",
                           .name = text_to_name(writer->arena, name),
                           .type = scalar_is_struct(scalar) ? "float" : scalar_row(scalar)->c_name,
                           .text = can_overflow ? print_within_type(writer, value, scalar)
                                                : print(writer, expr_print_c, value),
                       });
}

static bool add_values(struct writer *writer, const struct argument_spec *argument)
{
    struct type type;
    if (!evaluate_type(argument->type, &writer->entry->bindings, &type, writer->err))
        return false;
    for (size_t i = 0; i < argument->value_count; i++) {
        const char *name = arena_printf(writer->arena, "VALUE_%s", argument->name);
        if (argument->value_count > 1)
            name = arena_printf(writer->arena, "%s_%zu", name, i);
        if (!add_value(writer, name, argument->values[i], type.scalar))
            return false;
    }
    return true;
}

static bool add_map_number(struct writer *writer, const char *map, const char *part, const char *text)
{
    const char *name = text_to_name(writer->arena, arena_printf(writer->arena, "VALUE_%s_%s", map, part));
    return add(writer, (struct formula){FORMULA_BUFFER, "", name, NULL, "long long", text, false});
}

static bool add_given_number(struct writer *writer, const char *map, const char *part,
                             const struct expr *given)
{
    return !given || add_map_number(writer, map, part, print(writer, expr_print_c_integer, given));
}

static bool add_map(struct writer *writer, const char *name, const struct tensor_map_spec *map)
{
    struct arena *arena = writer->arena;
    struct tensor_map tuned;
    bool ok = tensor_map_build(map, &writer->entry->bindings, &tuned, writer->err) &&
              add_map_number(writer, name, "type", print_integer(writer, tuned.type));
    for (uint32_t i = 0; ok && i < map->rank; i++)
        ok = add_given_number(writer, name, arena_printf(arena, "dims_%u", i), map->dims[i]) &&
             add_given_number(writer, name, arena_printf(arena, "box_%u", i), map->box[i]) &&
             add_given_number(writer, name, arena_printf(arena, "element_strides_%u", i),
                              map->element_strides[i]);
    for (uint32_t i = 0; ok && i + 1 < map->rank; i++) {
        const char *stride = print_stride(writer, map, &tuned, i);
        ok = stride && add_map_number(writer, name, arena_printf(arena, "strides_%u", i),
                                      arena_printf(arena, "(%s)", stride));
    }
    return ok && add_given_number(writer, name, "offset", map->offset) &&
           add_given_number(writer, name, "swizzle", map->swizzle) &&
           add_given_number(writer, name, "interleave", map->interleave) &&
           add_given_number(writer, name, "l2_promotion", map->l2_promotion);
}

static bool add_argument(struct writer *writer, const struct argument_spec *argument)
{
    switch (argument->kind) {
    case ARGUMENT_VALUE:
        return argument->is_live || add_values(writer, argument);
    case ARGUMENT_STRUCT:
        for (size_t i = 0; i < argument->field_count; i++)
            if (!add_argument(writer, &argument->fields[i]))
                return false;
        break;
    case ARGUMENT_TENSOR_MAP:
        return add_map(writer, argument->name, argument->map);
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
    case ARGUMENT_TEXTURE: /* the caller gives the address or the object */
        break;
    }
    return true;
}

static bool add_memset(struct writer *writer, const struct step_spec *step)
{
    const char *value = print(writer, expr_print_c, step->memset_value);
    return add(writer, (struct formula){FORMULA_BUFFER, step->name, "VALUE", NULL, "double", value, false});
}

static bool add_step(struct writer *writer, const struct step_spec *step)
{
    const char *enabled = step->when ? print(writer, expr_print_c_truth, step->when) : "1";
    if (!add(writer,
             (struct formula){FORMULA_LAUNCH, step->name, "ENABLED", "enabled", "int", enabled, false}))
        return false;
    bool runs = true;
    if (is_variable(writer, step->when))
        writer->guard = enabled;
    else if (step->when && !expr_truth(step->when, &writer->entry->bindings, &runs, writer->err))
        return false;
    writer->disabled = !runs;
    bool ok = step->kernel ? add_launch(writer, step) : add_memset(writer, step);
    writer->disabled = false;
    writer->guard = NULL;
    return ok;
}

/* An argument that is declared inside a step has the step's name in its own. */
static bool add_step_arguments(struct writer *writer, const struct step_spec *step)
{
    for (size_t i = 0; i < step->argument_count; i++) {
        size_t first = writer->formulas->count;
        bool declared = false;
        for (size_t k = 0; k < writer->spec->argument_count; k++)
            declared |= writer->spec->arguments[k].place == step->arguments[i].place;
        if (!declared && !add_argument(writer, &step->arguments[i]))
            return false;
        for (; first < writer->formulas->count; first++)
            writer->formulas->items[first].step = step->name;
    }
    return true;
}

static bool add_counts(struct writer *writer)
{
    struct texts named = {0};
    for (size_t i = 0; i < writer->spec->buffer_count; i++) {
        const struct buffer_spec *buffer = &writer->spec->buffers[i];
        const char *name = text_to_name(writer->arena, arena_printf(writer->arena, "COUNT_%s", buffer->name));
        if (!buffer->count || texts_contain(&named, name))
            continue;
        texts_add(&named, writer->arena, name);
        if (!add(writer, (struct formula){FORMULA_BUFFER, "", name, NULL, "long long",
                                          print_bounded(writer, buffer->count, 0, INT64_MAX), false}))
            return false;
    }
    return true;
}

/* The winner already meets the constraints that do not vary. */
static bool require_constraints(struct writer *writer)
{
    for (size_t i = 0; i < writer->spec->constraint_count; i++) {
        const struct expr *constraint = writer->spec->constraints[i];
        if (!is_variable(writer, constraint))
            continue;
        const char *condition = print(writer, expr_print_c_truth, constraint);
        if (!condition)
            return false;
        require(writer, condition);
    }
    return true;
}

bool formulas_build(const struct spec *spec, const struct entry *entry, struct c_printer *printer,
                    struct arena *arena, struct formulas *formulas, struct error *err)
{
    struct writer writer = {
        .spec = spec, .entry = entry, .printer = printer, .arena = arena, .formulas = formulas, .err = err};
    *formulas = (struct formulas){0};
    bool ok = require_constraints(&writer) && add_counts(&writer);
    for (size_t i = 0; ok && i < spec->argument_count; i++)
        ok = add_argument(&writer, &spec->arguments[i]);
    for (size_t i = 0; ok && i < spec->steps.count; i++)
        ok = add_step(&writer, &spec->steps.items[i]) && add_step_arguments(&writer, &spec->steps.items[i]);
    const char *valid = writer.conditions.count ? texts_join(&writer.conditions, arena, " &&\n") : "1";
    return ok && add(&writer, (struct formula){FORMULA_VALID, "", "VALID", NULL, "int",
                                               arena_printf(arena, "(%s)", valid), false});
}
