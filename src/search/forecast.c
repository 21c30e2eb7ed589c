#include "search/forecast.h"

#include "search/regression.h"

#include <math.h>
#include <stdlib.h>

static const struct regression_prior SUCCESS_PRIOR = {
    .constant = 1, .constant_variance = 1, .value_variance = 1, .slope_variance = 4};
/* Larger numbers tend to make more code. Nothing is assumed of the time itself. */
static const struct regression_prior BUILD_TIME_PRIOR = {
    .constant = 20, .constant_variance = 100, .value_variance = 0.03, .slope = 0.33, .slope_variance = 0.5};
static const double BUILD_TIME_NOISE = 0.06, SHORTEST_BUILD_NS = 1e7, HOPELESS_CHANCE = 0.02;
/* Below this chance to build, a quick look costs less than it saves. */
static const double DOUBTFUL_CHANCE = 0.75;

/* Of a question that each result answers. */
struct odds {
    struct regression regression;
    bool has_heard_no;
};

struct forecast {
    struct arena arena;
    struct features features;
    struct odds passing, building;
    struct regression build_time; /* the logarithm of nanoseconds */
    struct map built;             /* points that need no build again */
    size_t timed_builds;
    double squared_errors; /* of the predictions of those, the latest counting most */
    bool has_clock;
    double left_ns, measuring_ns;
};

struct forecast *forecast_new(const struct space *space)
{
    struct forecast *forecast = memory_new(1, sizeof *forecast);
    features_choose(&forecast->features, space, &forecast->arena);
    regression_start(&forecast->passing.regression, &forecast->features, &SUCCESS_PRIOR, &forecast->arena);
    regression_start(&forecast->building.regression, &forecast->features, &SUCCESS_PRIOR, &forecast->arena);
    regression_start(&forecast->build_time, &forecast->features, &BUILD_TIME_PRIOR, &forecast->arena);
    forecast->squared_errors = 1;
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    map_free(&forecast->built);
    arena_free(&forecast->arena);
    free(forecast);
}

static void answer(struct odds *odds, uint64_t point, bool is_yes)
{
    odds->has_heard_no |= !is_yes;
    regression_observe_answer(&odds->regression, point, is_yes);
}

static double chance_of_yes(const struct odds *odds, uint64_t point)
{
    return odds->has_heard_no ? normal_share_below(regression_mean(&odds->regression, point)) : 1;
}

static void note_build_time(struct forecast *forecast, uint64_t point, double build_ns)
{
    static const double LATEST_SHARE = 0.1;
    const double seen = log(fmax(build_ns, SHORTEST_BUILD_NS));
    const double error = seen - regression_mean(&forecast->build_time, point);
    if (forecast->timed_builds++)
        forecast->squared_errors += LATEST_SHARE * (error * error - forecast->squared_errors);
    regression_observe_number(&forecast->build_time, point, seen, BUILD_TIME_NOISE);
}

void forecast_tell(struct forecast *forecast, uint64_t point, enum outcome outcome, uint64_t build_ns)
{
    answer(&forecast->passing, point, outcome == OUTCOME_OK);
    const bool was_built = outcome != OUTCOME_SKIPPED || build_ns;
    if (!was_built || !map_add(&forecast->built, key_of_number(point)))
        return;
    answer(&forecast->building, point, outcome != OUTCOME_COMPILE_FAILED);
    if (build_ns)
        note_build_time(forecast, point, (double)build_ns);
}

void forecast_set_clock(struct forecast *forecast, double left_ns, double measuring_ns)
{
    forecast->has_clock = true;
    forecast->left_ns = fmax(left_ns, 1);
    forecast->measuring_ns = measuring_ns;
}

static double log_build_ns(const struct forecast *forecast, uint64_t point)
{
    if (map_find(&forecast->built, key_of_number(point), NULL))
        return log(SHORTEST_BUILD_NS);
    return regression_mean(&forecast->build_time, point);
}

/* Build times are taken to be log-normal. */
static double chance_within(const struct forecast *forecast, double log_expected_ns, double limit_ns)
{
    static const double LEAST_VARIANCE = 0.01;
    return normal_share_below((log(limit_ns) - log_expected_ns) /
                              sqrt(forecast->squared_errors + LEAST_VARIANCE));
}

double forecast_log_yield(const struct forecast *forecast, uint64_t point)
{
    double yield = log(chance_of_yes(&forecast->passing, point));
    if (!forecast->has_clock)
        return yield;
    const double expected = log_build_ns(forecast, point);
    yield -= log(exp(expected) + forecast->measuring_ns);
    return forecast->timed_builds ? yield + log(chance_within(forecast, expected, forecast->left_ns)) : yield;
}

bool forecast_is_too_slow(const struct forecast *forecast, uint64_t point, double building_ns)
{
    if (!forecast->has_clock || !forecast->timed_builds)
        return false;
    const double expected = log_build_ns(forecast, point);
    const double by_now = chance_within(forecast, expected, building_ns + 1);
    const double by_the_end = chance_within(forecast, expected, building_ns + forecast->left_ns);
    return by_the_end - by_now < HOPELESS_CHANCE * (1 - by_now);
}

bool forecast_doubts_build(const struct forecast *forecast, uint64_t point)
{
    return chance_of_yes(&forecast->building, point) < DOUBTFUL_CHANCE;
}
