#include "report/effects.h"

#include "report/records.h"

#include <math.h>
#include <stdlib.h>

struct parameter_tally {
    struct effect effect;
    struct map places;    /* from a value to its level */
    uint32_t *by_variant; /* their levels */
};

struct effect_tally {
    struct arena *arena;
    struct parameter_tally *parameters;
    size_t parameter_count;
    double *times_ns; /* by variant that passed */
    size_t variant_count;
};

struct effect_tally *effect_tally_new(size_t parameter_count, struct arena *arena)
{
    struct effect_tally *tally = memory_new(1, sizeof *tally);
    *tally = (struct effect_tally){arena, arena_new(arena, parameter_count, sizeof *tally->parameters),
                                   .parameter_count = parameter_count};
    return tally;
}

static uint32_t level_of(struct parameter_tally *parameter, struct value value, struct arena *arena)
{
    struct effect *effect = &parameter->effect;
    size_t place = effect->level_count;
    if (!effect->levels || !map_find(&parameter->places, value_key(value), &place)) {
        map_put(&parameter->places, value_key(value), place);
        if (value.kind == VALUE_WORD)
            value.word = arena_text(arena, value.word);
        *ARENA_PUSH(arena, effect->levels, effect->level_count) = (struct level){value, INFINITY};
    }
    return (uint32_t)place;
}

void effect_tally_add(struct effect_tally *tally, const struct trial *trial)
{
    const double time_ns = trial_common_time_ns(trial);
    if (trial->result.outcome != OUTCOME_OK || time_ns <= 0)
        return;
    for (size_t i = 0; i < tally->parameter_count; i++) {
        struct parameter_tally *parameter = &tally->parameters[i];
        uint32_t place = level_of(parameter, trial->values[i], tally->arena);
        struct level *level = &parameter->effect.levels[place];
        level->best_ns = fmin(level->best_ns, time_ns);
        parameter->by_variant = memory_grow(parameter->by_variant, tally->variant_count, sizeof place);
        parameter->by_variant[tally->variant_count] = place;
    }
    *HEAP_PUSH(tally->times_ns, tally->variant_count) = time_ns;
}

static int compare_levels(const void *left, const void *right)
{
    const struct level *a = left, *b = right;
    return (a->best_ns > b->best_ns) - (a->best_ns < b->best_ns);
}

/* A family's variants differ in only this parameter. Its number is a hash that a double holds exactly. */
static double family_of(const struct effect_tally *tally, size_t variant, size_t parameter)
{
    struct key others = {0};
    for (size_t i = 0; i < tally->parameter_count; i++)
        if (i != parameter)
            others = key_join(others, key_of_number(tally->parameters[i].by_variant[variant]));
    return (double)(others.low >> 11);
}

/* The median, over the families for this parameter, of the slowest time divided by the fastest. */
static double typical_ratio(const struct effect_tally *tally, size_t parameter)
{
    size_t count = tally->variant_count, ratio_count = 0;
    struct scored *by_family = memory_new(count, sizeof *by_family);
    double *ratios = memory_new(count, sizeof *ratios);
    for (size_t i = 0; i < count; i++)
        by_family[i] = (struct scored){family_of(tally, i, parameter), i};
    scored_sort(by_family, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double fastest = INFINITY, slowest = 0;
        for (; end < count && by_family[end].score == by_family[first].score; end++) {
            fastest = fmin(fastest, tally->times_ns[by_family[end].index]);
            slowest = fmax(slowest, tally->times_ns[by_family[end].index]);
        }
        if (end - first > 1)
            ratios[ratio_count++] = slowest / fastest;
    }
    double ratio = ratio_count ? estimate_median(ratios, ratio_count).median : 0;
    free(by_family);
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

struct effects effect_tally_finish(struct effect_tally *tally)
{
    struct effects effects = {arena_new(tally->arena, tally->parameter_count, sizeof *effects.items), 0};
    for (size_t i = 0; i < tally->parameter_count; i++) {
        struct effect effect = tally->parameters[i].effect;
        if (effect.level_count < 2)
            continue;
        qsort(effect.levels, effect.level_count, sizeof *effect.levels, compare_levels);
        effect.parameter = i;
        effect.alone = typical_ratio(tally, i);
        effect.at_best = effect.levels[effect.level_count - 1].best_ns / effect.levels->best_ns;
        effects.items[effects.count++] = effect;
    }
    qsort(effects.items, effects.count, sizeof *effects.items, compare_effects);
    for (size_t i = 0; i < tally->parameter_count; i++) {
        map_free(&tally->parameters[i].places);
        free(tally->parameters[i].by_variant);
    }
    free(tally->times_ns);
    free(tally);
    return effects;
}

struct effects effects_of(const struct trials *trials, struct arena *arena)
{
    struct effect_tally *tally = effect_tally_new(trials->parameter_names.count, arena);
    for (size_t i = 0; i < trials->count; i++)
        effect_tally_add(tally, &trials->items[i]);
    return effect_tally_finish(tally);
}

json_t *effects_json(struct effects effects, const struct texts *parameter_names)
{
    json_t *json = json_array();
    for (const struct effect *effect = effects.items; effect < effects.items + effects.count; effect++) {
        json_t *levels = json_array();
        for (size_t i = 0; i < effect->level_count; i++)
            json_array_append_new(levels,
                                  json_pack("{s:o, s:o}", "value", value_to_json(effect->levels[i].value),
                                            "best_us", positive_or_null(effect->levels[i].best_ns / 1e3)));
        json_array_append_new(json, json_pack("{s:o, s:o, s:o, s:o}", "parameter",
                                              json_text(parameter_names->items[effect->parameter]), "alone",
                                              positive_or_null(effect->alone), "at_best",
                                              positive_or_null(effect->at_best), "values", levels));
    }
    return json;
}
