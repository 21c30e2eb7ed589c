/*
 * What to expect of a variant, apart from its speed: whether it builds, whether it passes, and how long its
 * build takes. Each is a regression over all the results so far.
 */
#ifndef SEARCH_FORECAST_H
#define SEARCH_FORECAST_H

#include "core/result.h"
#include "search/space.h"

struct forecast;

struct forecast *forecast_new(const struct space *space) NEVER_NULL;
void forecast_free(struct forecast *forecast);

/* `build_ns` is zero if it is not known. The point need not be valid in this space. */
void forecast_tell(struct forecast *forecast, uint64_t point, enum outcome outcome, uint64_t build_ns);
/* Until this is called, there is no hurry. `measuring_ns` is what measuring adds to each builder's turn. */
void forecast_set_clock(struct forecast *forecast, double left_ns, double measuring_ns);

/* The logarithm of a factor on what the variant may gain: its chance to pass in time, for each second. */
double forecast_log_yield(const struct forecast *forecast, uint64_t point);
/* Whether a build that has run for this long has next to no chance to finish in time. */
bool forecast_is_too_slow(const struct forecast *forecast, uint64_t point, double building_ns);
bool forecast_doubts_build(const struct forecast *forecast, uint64_t point);

#endif
