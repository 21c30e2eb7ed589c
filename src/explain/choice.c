#include "explain/choice.h"

#include "store/ranking.h"

static void add_variant(struct explanation *explanation, const char *role, const struct value *values,
                        struct arena *arena)
{
    size_t count = explanation->stored.parameter_names.count;
    bool is_repeat =
        explanation->variant_count &&
        key_equal(values_key(values, count), values_key(explanation->variants->trial.values, count));
    if (!is_repeat)
        explanation->variants[explanation->variant_count++] = (struct explained){
            .role = role, .trial.values = arena_copy(arena, values, count * sizeof *values)};
}

/* The values that --set has fixed, with the rest from `usual`. Null if it has fixed none. */
static const struct value *apply_sets(const struct spec *spec, const struct value *usual, struct arena *arena)
{
    struct value *values = arena_copy(arena, usual, spec->scope.parameters.count * sizeof *values);
    bool any = false;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        if (spec->parameters[i].chosen.values != spec->parameters[i].listed.values) {
            values[i] = spec->parameters[i].chosen.values[0];
            any = true;
        }
    }
    return any ? values : NULL;
}

static bool is_valid(const struct space *space, const struct value *values)
{
    uint64_t point = 0;
    return space_point_of(space, values, &point) && space_contains(space, point);
}

const struct value *explain_choose(const struct instance *instance, bool baseline_only,
                                   struct explanation *explanation, struct arena *arena)
{
    const struct trial *best = ranking_of(&explanation->stored, arena).best;
    const struct value *winner = best && !baseline_only ? best->values : NULL;
    const struct value *chosen =
        apply_sets(instance->spec, winner ? winner : instance->written_baseline, arena);
    if (chosen && !is_valid(instance->space, chosen)) {
        texts_add(
            &explanation->warnings, arena,
            "the constraints do not allow --set's values with the others unchanged, so the first variant "
            "that has them is taken");
        chosen = space_values(instance->space, instance->baseline, arena);
    }
    if (chosen)
        add_variant(explanation, "chosen", chosen, arena);
    else if (winner)
        add_variant(explanation, "winner", winner, arena);
    if (instance->written_baseline_valid)
        add_variant(explanation, "baseline", instance->written_baseline, arena);
    return best ? best->values : explanation->variants[explanation->variant_count - 1].trial.values;
}
