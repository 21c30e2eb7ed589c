#include "report/effects.h"

#include "report/records.h"

#include <math.h>
#include <stdlib.h>

/* Variants that differ in only one parameter. */
struct family {
    double fastest, slowest;
    size_t members;
};

static int compare_levels(const void *left, const void *right)
{
    const struct level *a = left, *b = right;
    return (a->best_ns > b->best_ns) - (a->best_ns < b->best_ns);
}

static void find_levels(const struct trials *trials, struct effect *effect, struct arena *arena)
{
    struct map places = {0};
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        struct value value = trial->values[effect->parameter];
        size_t place = effect->level_count;
        if (trial->result.outcome != OUTCOME_OK)
            continue;
        if (!effect->levels || !map_find(&places, value_key(value), &place)) {
            map_put(&places, value_key(value), place);
            *ARENA_PUSH(arena, effect->levels, effect->level_count) = (struct level){value, INFINITY};
        }
        effect->levels[place].best_ns = fmin(effect->levels[place].best_ns, trial_time_ns(trial));
    }
    map_free(&places);
}

/* The median, over the families for this parameter, of the slowest time divided by the fastest. */
static double typical_ratio(const struct trials *trials, size_t parameter)
{
    struct family *families = memory_new(trials->count, sizeof *families);
    double *ratios = memory_new(trials->count, sizeof *ratios);
    struct map places = {0};
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        struct key others = key_join(
            values_key(trial->values, parameter),
            values_key(trial->values + parameter + 1, trials->parameter_names.count - parameter - 1));
        size_t place = places.count;
        if (trial->result.outcome != OUTCOME_OK || trial_time_ns(trial) <= 0)
            continue;
        if (!map_find(&places, others, &place))
            map_put(&places, others, place);
        struct family *family = &families[place];
        double time_ns = trial_time_ns(trial);
        family->fastest = family->members ? fmin(family->fastest, time_ns) : time_ns;
        family->slowest = fmax(family->slowest, time_ns);
        family->members++;
    }
    size_t count = 0;
    for (size_t i = 0; i < places.count; i++)
        if (families[i].members > 1)
            ratios[count++] = families[i].slowest / families[i].fastest;
    double ratio = count ? estimate_median(ratios, count).median : 0;
    map_free(&places);
    free(families);
    free(ratios);
    return ratio;
}

/* `alone` comes first, because `at_best` also shows the effects of any parameters that constraints link to
 * this one. */
static int compare_effects(const void *left, const void *right)
{
    const struct effect *a = left, *b = right;
    if (a->alone != b->alone)
        return a->alone > b->alone ? -1 : 1;
    if (a->at_best != b->at_best)
        return a->at_best > b->at_best ? -1 : 1;
    return (a->parameter > b->parameter) - (a->parameter < b->parameter);
}

struct effects effects_of(const struct trials *trials, struct arena *arena)
{
    struct effects effects = {.items =
                                  arena_new(arena, trials->parameter_names.count, sizeof *effects.items)};
    for (size_t i = 0; i < trials->parameter_names.count; i++) {
        struct effect effect = {.parameter = i};
        find_levels(trials, &effect, arena);
        if (effect.level_count < 2)
            continue;
        qsort(effect.levels, effect.level_count, sizeof *effect.levels, compare_levels);
        effect.alone = typical_ratio(trials, i);
        effect.at_best = effect.levels[effect.level_count - 1].best_ns / effect.levels->best_ns;
        effects.items[effects.count++] = effect;
    }
    qsort(effects.items, effects.count, sizeof *effects.items, compare_effects);
    return effects;
}

json_t *effects_json(const struct trials *trials)
{
    struct arena arena = {0};
    struct effects effects = effects_of(trials, &arena);
    json_t *json = json_array();
    for (const struct effect *effect = effects.items; effect < effects.items + effects.count; effect++) {
        json_t *levels = json_array();
        for (size_t i = 0; i < effect->level_count; i++)
            json_array_append_new(levels,
                                  json_pack("{s:o, s:o}", "value", value_to_json(effect->levels[i].value),
                                            "best_us", positive_or_null(effect->levels[i].best_ns / 1e3)));
        json_array_append_new(json, json_pack("{s:o, s:o, s:o, s:o}", "parameter",
                                              json_text(trials->parameter_names.items[effect->parameter]),
                                              "alone", positive_or_null(effect->alone), "at_best",
                                              positive_or_null(effect->at_best), "values", levels));
    }
    arena_free(&arena);
    return json;
}
