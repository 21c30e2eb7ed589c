#include "space/validity.h"

#include "space/plan.h"
#include "space/plan_checks.h"
#include "space/shapes.h"
#include "space/units.h"

enum { NUMBER_LIMIT = 400, MIXED_PROBES = 256 };
/* No program grows a size by more than this. */
enum { GROWTH_LIMIT = 4096 };

static bool step_is_valid(const struct step_spec *spec, const struct bindings *bindings, struct arena *arena)
{
    struct error ignored;
    struct step step = {0};
    bool runs = spec->kernel != NULL;
    if (runs && spec->when && !expr_truth(spec->when, bindings, &runs, &ignored))
        return false;
    return !runs || (step_build_launch(spec, bindings, &step, &ignored) &&
                     plan_fits_device(&(struct plan){.steps = &step, .step_count = 1}, bindings->device,
                                      arena, &(struct result){0}));
}

bool spec_is_valid_at(const struct spec *spec, const struct bindings *bindings)
{
    const struct expr *broken = NULL;
    struct error ignored;
    struct arena arena = {0};
    bool is_valid = spec_broken_constraint(spec, bindings, &broken, &ignored) && !broken;
    for (size_t i = 0; is_valid && i < spec->steps.count; i++)
        is_valid = step_is_valid(&spec->steps.items[i], bindings, &arena);
    arena_free(&arena);
    return is_valid;
}

uint64_t spec_validity_parameters(const struct spec *spec)
{
    uint64_t parameters = spec_launch_parameters(spec);
    for (size_t i = 0; i < spec->constraint_count; i++)
        if (spec->constraints[i]->uses.problem)
            parameters |= spec->constraints[i]->uses.parameters;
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
    const struct value *problem;
    size_t count;
    struct numbers numbers;
    struct random random;
    struct arena *arena;
    struct problems *probes;
};

/* Sets these entries to `number`, or each to a random one if that is zero. */
static void add_probe(struct probing *probing, uint64_t entries, int64_t number)
{
    struct value *probe = arena_copy(probing->arena, probing->problem, probing->count * sizeof *probe);
    for (size_t i = 0; i < probing->count; i++) {
        const int64_t size =
            number ? number : probing->numbers.items[random_below(&probing->random, probing->numbers.count)];
        if (entries >> i & 1 && size / GROWTH_LIMIT <= probe[i].integer)
            probe[i] = value_integer(size);
    }
    *ARENA_PUSH(probing->arena, probing->probes->items, probing->probes->count) = probe;
}

void spec_add_probe_sizes(const struct spec *spec, const struct value *problem, struct arena *arena,
                          struct problems *probes)
{
    struct probing probing = {problem, spec->scope.problem.count, .arena = arena, .probes = probes};
    uint64_t entries = spec_size_entries(spec, problem);
    for (size_t i = 0; i < probing.count; i++)
        if (problem[i].kind != VALUE_INTEGER)
            entries &= ~(UINT64_C(1) << i);
    const bool has_several = entries & (entries - 1);
    find_numbers(spec, &probing.numbers);
    for (size_t k = 0; k < probing.numbers.count; k++) {
        for (size_t i = 0; i < probing.count; i++)
            if (entries >> i & 1)
                add_probe(&probing, UINT64_C(1) << i, probing.numbers.items[k]);
        if (has_several)
            add_probe(&probing, entries, probing.numbers.items[k]);
    }
    for (size_t k = 0; has_several && k < MIXED_PROBES; k++)
        add_probe(&probing, entries, 0);
}
