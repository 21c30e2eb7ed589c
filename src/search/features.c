#include "search/features.h"

#include <math.h>

/* Like the model's other constants, these were chosen on the recordings that tests/bench/search.py reads. */
static const double CHOICE_WEIGHT = 0.2, NUMBER_WEIGHT = 0.04, ORDER_WEIGHT = 0.18, ODDNESS_WEIGHT = 0.12,
                    TWOS_WEIGHT = 0.07;
static const double USUAL_PARAMETERS = 8;

static float *add_feature(struct features *features, size_t parameter, double weight, struct arena *arena)
{
    float *values = arena_new(arena, features->space->axes[parameter].count, sizeof *values);
    features->items[features->count++] = (struct feature){parameter, values, weight, false};
    return values;
}

static bool is_power_of_two(int64_t number)
{
    return number >= 0 && (number & (number - 1)) == 0;
}

static void add_order(struct features *features, size_t parameter, struct arena *arena)
{
    const struct axis *axis = &features->space->axes[parameter];
    struct scored *order = arena_new(arena, axis->count, sizeof *order);
    for (size_t i = 0; i < axis->count; i++)
        order[i] = (struct scored){value_as_real(axis->values[i]), i};
    scored_sort(order, axis->count);
    float *places = add_feature(features, parameter, ORDER_WEIGHT, arena);
    for (size_t i = 0; i < axis->count; i++)
        places[order[i].index] = (float)i / (float)(axis->count - 1);
}

/* Warps, banks and cache lines come in powers of two, so 64 is often more like 128 than like 80. */
static void add_alignment(struct features *features, size_t parameter, struct arena *arena)
{
    const struct axis *axis = &features->space->axes[parameter];
    float *odd = add_feature(features, parameter, ODDNESS_WEIGHT, arena);
    features->items[features->count - 1].is_oddness = true;
    float *twos = add_feature(features, parameter, TWOS_WEIGHT, arena);
    for (size_t i = 0; i < axis->count; i++) {
        int64_t number = axis->values[i].integer;
        odd[i] = is_power_of_two(number) ? 0.0F : 1.0F;
        twos[i] = number ? 0.25F * (float)__builtin_ctzll((uint64_t)number) : 0;
    }
}

/*
 * Every parameter has a feature that says only whether two values differ. With three or more numbers, it also
 * has their order, and if only some are powers of two, their alignment.
 */
static void add_parameter(struct features *features, size_t parameter, struct arena *arena)
{
    const struct axis *axis = &features->space->axes[parameter];
    bool numbers = axis->count > 2, integers = numbers;
    size_t powers = 0;
    for (size_t i = 0; i < axis->count; i++) {
        numbers &= value_is_number(axis->values[i]);
        integers &= axis->values[i].kind == VALUE_INTEGER;
        powers += integers && is_power_of_two(axis->values[i].integer);
    }
    float *identities = add_feature(features, parameter, numbers ? NUMBER_WEIGHT : CHOICE_WEIGHT, arena);
    for (size_t i = 0; i < axis->count; i++)
        identities[i] = (float)i;
    if (numbers)
        add_order(features, parameter, arena);
    if (integers && powers && powers < axis->count)
        add_alignment(features, parameter, arena);
}

void features_choose(struct features *features, const struct space *space, struct arena *arena)
{
    *features = (struct features){.space = space};
    size_t varied = 0;
    for (size_t i = 0; i < space->names.count; i++) {
        varied += space->axes[i].count > 1;
        if (space->axes[i].count > 1)
            add_parameter(features, i, arena);
    }
    /* The more parameters there are, the less each is likely to matter. */
    for (size_t i = 0; i < features->count; i++)
        features->items[i].usual_weight *= sqrt(USUAL_PARAMETERS / (double)varied);
}

void features_of(const struct features *features, uint64_t point, float *out, size_t stride)
{
    for (size_t i = 0; i < features->count; i++)
        out[i * stride] =
            features->items[i].values[space_digit(features->space, point, features->items[i].parameter)];
}

unsigned features_oddness(const struct features *features, uint64_t point)
{
    unsigned count = 0;
    for (const struct feature *feature = features->items; feature < features->items + features->count;
         feature++)
        count += feature->is_oddness &&
                 feature->values[space_digit(features->space, point, feature->parameter)] > 0;
    return count;
}
