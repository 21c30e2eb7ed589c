#include "space/validity.h"

#include "space/arguments.h"
#include "space/automatic.h"
#include "space/plan.h"
#include "space/plan_checks.h"
#include "space/shapes.h"
#include "space/tensor_maps.h"
#include "space/units.h"

enum { NUMBER_LIMIT = 400, MIXED_PROBES = 256 };
/* Random sizes grow by at most this, or their product would suit no variant. */
enum { GROWTH_LIMIT = 4096 };

static bool value_fits(const struct argument_spec *argument, const struct expr *expr,
                       const struct bindings *bindings)
{
    struct error ignored;
    struct type type;
    struct value value;
    return argument->is_live || !expr->uses.problem ||
           (evaluate_type(argument->type, bindings, &type, &ignored) &&
            (scalar_is_float(type.scalar) || (expr_evaluate(expr, bindings, &value, &ignored) &&
                                              scalar_encode(type.scalar, value, &(uint64_t){0}, &ignored))));
}

static bool arguments_are_valid(const struct argument_spec *arguments, size_t count,
                                const struct bindings *bindings, struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        const struct argument_spec *argument = &arguments[i];
        struct tensor_map map;
        for (size_t k = 0; k < argument->value_count; k++)
            if (!value_fits(argument, argument->values[k], bindings))
                return false;
        if (argument->map && (!tensor_map_build(argument->map, bindings, &map, &(struct error){0}) ||
                              tensor_map_broken_rule(&map, arena)))
            return false;
        if (!arguments_are_valid(argument->fields, argument->field_count, bindings, arena))
            return false;
    }
    return true;
}

static bool step_is_valid(const struct step_spec *spec, const struct bindings *bindings,
                          int64_t static_shared_bytes, struct arena *arena)
{
    struct error ignored;
    struct step step = {0};
    bool runs = spec->kernel != NULL;
    if (runs && spec->when && !expr_truth(spec->when, bindings, &runs, &ignored))
        return false;
    if (!runs)
        return true;
    if (!step_build_launch(spec, bindings, &step, &ignored))
        return false;
    if (spec->shared && spec->shared->uses.problem)
        step.launch.shared_bytes += static_shared_bytes;
    return plan_fits_device(&(struct plan){.steps = &step, .step_count = 1}, bindings->device, arena,
                            &(struct result){0}) &&
           arguments_are_valid(spec->arguments, spec->argument_count, bindings, arena);
}

bool spec_is_valid_at(const struct spec *spec, const struct bindings *bindings, int64_t static_shared_bytes)
{
    const struct expr *broken = NULL;
    struct error ignored;
    struct arena arena = {0};
    bool is_valid = spec_broken_constraint(spec, bindings, &broken, &ignored) && !broken;
    for (size_t i = 0; is_valid && i < spec->steps.count; i++)
        is_valid = step_is_valid(&spec->steps.items[i], bindings, static_shared_bytes, &arena);
    for (size_t i = 0; is_valid && i < spec->buffer_count; i++) {
        const struct expr *count = spec->buffers[i].count;
        is_valid = !count || !count->uses.parameters || expr_size(count, bindings, &(int64_t){0}, &ignored);
    }
    arena_free(&arena);
    return is_valid;
}

static uint64_t parameters_beside_problem(struct uses uses)
{
    return uses.problem ? uses.parameters : 0;
}

static uint64_t argument_parameters(const struct argument_spec *arguments, size_t count)
{
    uint64_t parameters = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; !arguments[i].is_live && k < arguments[i].value_count; k++)
            parameters |= parameters_beside_problem(arguments[i].values[k]->uses);
        parameters |= arguments[i].map ? parameters_beside_problem(arguments[i].map->uses) : 0;
        parameters |= argument_parameters(arguments[i].fields, arguments[i].field_count);
    }
    return parameters;
}

uint64_t spec_validity_parameters(const struct spec *spec)
{
    uint64_t parameters = spec_launch_parameters(spec) | automatic_parameters(spec);
    for (size_t i = 0; i < spec->constraint_count; i++)
        parameters |= parameters_beside_problem(spec->constraints[i]->uses);
    for (size_t i = 0; i < spec->buffer_count; i++)
        parameters |= spec->buffers[i].count ? parameters_beside_problem(spec->buffers[i].count->uses) : 0;
    for (size_t i = 0; i < spec->steps.count; i++)
        parameters |=
            argument_parameters(spec->steps.items[i].arguments, spec->steps.items[i].argument_count);
    return parameters;
}

struct numbers {
    int64_t items[NUMBER_LIMIT];
    size_t count;
};

static void add_number(struct numbers *numbers, int64_t number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] == number)
            return;
    if (number > 0 && number <= INT32_MAX && numbers->count < NUMBER_LIMIT)
        numbers->items[numbers->count++] = number;
}

static void add_neighbours(struct numbers *numbers, struct value value)
{
    enum { LARGE_PRIME = 1009 };
    if (value.kind != VALUE_INTEGER || value.integer < 0 || value.integer > INT32_MAX)
        return;
    for (int64_t offset = -1; offset <= 1; offset++)
        add_number(numbers, value.integer + offset);
    add_number(numbers, value.integer * LARGE_PRIME);
}

static void add_constants(struct numbers *numbers, const struct expr *expr)
{
    if (expr->operation == OP_CONSTANT)
        add_neighbours(numbers, expr->constant);
    for (size_t i = 0;
         expr->operation == OP_CONSTANT && expr->constant.kind == VALUE_LIST && i < expr->constant.count; i++)
        add_neighbours(numbers, expr->constant.items[i]);
    for (size_t i = 0; i < expr->operand_count; i++)
        add_constants(numbers, expr->operands[i]);
}

static void find_numbers(const struct spec *spec, struct numbers *numbers)
{
    const uint64_t parameters = spec_validity_parameters(spec);
    for (int64_t power = 1; power <= INT32_MAX; power *= 2) {
        add_neighbours(numbers, value_integer(power));
        add_number(numbers, 3 * power);
        add_number(numbers, 5 * power);
    }
    for (size_t i = 0; i < spec->constraint_count; i++)
        if (spec->constraints[i]->uses.problem)
            add_constants(numbers, spec->constraints[i]);
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        for (size_t k = 0; parameters >> i & 1 && k < MIN(spec->parameters[i].listed.count, NUMBER_LIMIT);
             k++)
            add_neighbours(numbers, spec->parameters[i].listed.values[k]);
}

struct probing {
    size_t count; /* of a problem's entries */
    struct numbers numbers;
    struct random random;
    struct arena *arena;
    struct problems *probes;
};

/* Sets these entries to `number`, or each to a random one if that is zero. */
static void add_probe(struct probing *probing, const struct value *problem, uint64_t entries, int64_t number)
{
    struct value *probe = arena_copy(probing->arena, problem, probing->count * sizeof *probe);
    for (size_t i = 0; i < probing->count; i++) {
        const int64_t size =
            number ? number : probing->numbers.items[random_below(&probing->random, probing->numbers.count)];
        if (entries >> i & 1 && (number || size / GROWTH_LIMIT <= probe[i].integer))
            probe[i] = value_integer(size);
    }
    *ARENA_PUSH(probing->arena, probing->probes->items, probing->probes->count) = probe;
}

void spec_add_probe_sizes(const struct spec *spec, struct arena *arena, struct problems *probes)
{
    const size_t given = probes->count;
    const struct value *problem = probes->items[0];
    struct probing probing = {spec->scope.problem.count, .arena = arena, .probes = probes};
    uint64_t entries = spec_size_entries(spec, problem);
    for (size_t i = 0; i < probing.count; i++)
        if (problem[i].kind != VALUE_INTEGER)
            entries &= ~(UINT64_C(1) << i);
    const bool has_several = entries & (entries - 1);
    find_numbers(spec, &probing.numbers);
    for (size_t k = 0; k < probing.numbers.count; k++) {
        for (size_t i = 0; i < probing.count; i++)
            if (entries >> i & 1)
                add_probe(&probing, problem, UINT64_C(1) << i, probing.numbers.items[k]);
        if (has_several)
            add_probe(&probing, problem, entries, probing.numbers.items[k]);
    }
    for (size_t k = 0; has_several && k < MIXED_PROBES; k++)
        add_probe(&probing, probes->items[k % given], entries, 0);
}
