#include "search/features.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Like the model's other constants, these were chosen on the recordings that tests/bench/search.py reads. */
static const double CHOICE_WEIGHT = 0.28, NUMBER_WEIGHT = 0.022, ORDER_WEIGHT = 0.165, ODDNESS_WEIGHT = 0.16,
                    TWOS_WEIGHT = 0.09, PRODUCT_WEIGHT = 0.1;
static const double USUAL_PARAMETERS = 8;
/* An odd count of a few items wastes less than an odd count of threads does. */
static const double SMALL_ODDNESS = 0.25;
enum { LARGEST_SMALL_NUMBER = 8 };
/* Products this many doublings apart have nothing in common. */
static const double PRODUCT_DOUBLINGS = 5;
/* At first, another shape's results are taken to correlate by about 0.8. */
static const double SHAPE_WEIGHT = 0.2;

static float *add_part(const struct space *space, struct feature *feature, size_t parameter,
                       struct arena *arena)
{
    float *values = arena_new(arena, space->axes[parameter].count, sizeof *values);
    feature->parts[feature->part_count++] = (struct feature_part){parameter, values};
    return values;
}

static float *add_feature(struct features *features, enum feature_kind kind, size_t parameter, double weight,
                          struct arena *arena)
{
    struct feature *feature = &features->items[features->count++];
    *feature = (struct feature){kind, .usual_weight = weight};
    return add_part(features->space, feature, parameter, arena);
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
    float *places = add_feature(features, FEATURE_ORDER, parameter, ORDER_WEIGHT, arena);
    for (size_t i = 0; i < axis->count; i++)
        places[order[i].index] = (float)i / (float)(axis->count - 1);
}

/* Warps, banks and cache lines come in powers of two, so 64 is often more like 128 than like 80. */
static void add_alignment(struct features *features, size_t parameter, struct arena *arena)
{
    const struct axis *axis = &features->space->axes[parameter];
    float *odd = add_feature(features, FEATURE_ODDNESS, parameter, ODDNESS_WEIGHT, arena);
    float *twos = add_feature(features, FEATURE_TWOS, parameter, TWOS_WEIGHT, arena);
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
    float *identities =
        add_feature(features, FEATURE_IDENTITY, parameter, numbers ? NUMBER_WEIGHT : CHOICE_WEIGHT, arena);
    for (size_t i = 0; i < axis->count; i++)
        identities[i] = (float)i;
    if (numbers)
        add_order(features, parameter, arena);
    if (integers && powers && powers < axis->count)
        add_alignment(features, parameter, arena);
}

static bool has_only_counts(const struct axis *axis)
{
    for (size_t i = 0; i < axis->count; i++)
        if (axis->values[i].kind != VALUE_INTEGER || axis->values[i].integer < 1)
            return false;
    return true;
}

/* As BLOCK_X and BLOCK_Y are, or BM and BN. */
static bool are_sides_of_one_thing(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    if (!*a || !*b || !text_equal(a + 1, b + 1))
        return false;
    const int first = tolower((unsigned char)*a), second = tolower((unsigned char)*b);
    return (strchr("xyz", first) && strchr("xyz", second)) || (strchr("mn", first) && strchr("mn", second));
}

static float sum_parts(const struct feature *feature, const size_t *digits)
{
    float sum = 0;
    for (size_t i = 0; i < feature->part_count; i++)
        sum += feature->parts[i].values[digits[feature->parts[i].parameter]];
    return sum;
}

/* Of the parameter and its other sides, if it is the first of several. `taken` has a bit for each side seen.
 */
static void add_product(struct features *features, size_t first, uint64_t *taken, struct arena *arena)
{
    const struct space *space = features->space;
    struct feature product = {FEATURE_PRODUCT, .usual_weight = PRODUCT_WEIGHT};
    for (size_t i = first; i < features->varied_count && product.part_count < PART_LIMIT; i++) {
        const size_t parameter = features->varied[i];
        const struct axis *axis = &space->axes[parameter];
        const bool is_side = i == first || are_sides_of_one_thing(space->names.items[features->varied[first]],
                                                                  space->names.items[parameter]);
        if (!is_side || *taken >> parameter & 1 || !has_only_counts(axis))
            continue;
        *taken |= UINT64_C(1) << parameter;
        float *logarithms = add_part(space, &product, parameter, arena);
        for (size_t k = 0; k < axis->count; k++)
            logarithms[k] = (float)(log2((double)axis->values[k].integer) / PRODUCT_DOUBLINGS);
    }
    if (product.part_count > 1)
        features->items[features->count++] = product;
}

void features_choose(struct features *features, const struct space *space, struct arena *arena)
{
    uint64_t sides = 0;
    *features = (struct features){.space = space};
    for (size_t i = 0; i < space->names.count; i++)
        if (space->axes[i].count > 1)
            features->varied[features->varied_count++] = i;
    for (size_t i = 0; i < features->varied_count; i++) {
        add_parameter(features, features->varied[i], arena);
        add_product(features, i, &sides, arena);
    }
    /* The more parameters there are, the less each is likely to matter. */
    for (size_t i = 0; i < features->count; i++)
        features->items[i].usual_weight *= sqrt(USUAL_PARAMETERS / (double)features->varied_count);
    features->items[features->count++] = (struct feature){FEATURE_SHAPE, .usual_weight = SHAPE_WEIGHT};
}

void features_of(const struct features *features, uint64_t point, float *out, size_t stride)
{
    size_t digits[NAME_LIMIT];
    for (size_t i = 0; i < features->varied_count; i++)
        digits[features->varied[i]] =
            space_digit(features->space, point & ~AT_OTHER_SHAPE, features->varied[i]);
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        out[i * stride] =
            feature->kind == FEATURE_SHAPE ? (float)(point >= AT_OTHER_SHAPE) : sum_parts(feature, digits);
    }
}

struct peculiarity features_peculiarity(const struct features *features, uint64_t point)
{
    const struct space *space = features->space;
    struct peculiarity peculiarity = {0};
    for (const struct feature *feature = features->items; feature < features->items + features->count;
         feature++) {
        if (feature->kind != FEATURE_ODDNESS && feature->kind != FEATURE_ORDER)
            continue;
        const size_t parameter = feature->parts->parameter, digit = space_digit(space, point, parameter);
        const double value = feature->parts->values[digit];
        if (feature->kind == FEATURE_ORDER)
            peculiarity.extremes += (2 * value - 1) * (2 * value - 1);
        else
            peculiarity.oddness +=
                value *
                (space->axes[parameter].values[digit].integer > LARGEST_SMALL_NUMBER ? 1 : SMALL_ODDNESS);
    }
    return peculiarity;
}
