/* What a search is given. */
#ifndef TUNE_SEARCH_REQUEST_H
#define TUNE_SEARCH_REQUEST_H

#include "base/context.h"
#include "search/space.h"
#include "tune/evaluator.h"
#include "tune/history.h"
#include "tune/shape_model.h"
#include "tune/tracker.h"

#define NO_BUDGET UINT64_MAX

struct search_settings {
    const char *strategy; /* a strategy's name, or "auto" */
    uint64_t seed;        /* of the data, and of the strategy's choices */
    uint64_t budget_ns;
    uint64_t max_evals; /* zero for no limit */
};

/* Failures that are known before a search starts. Zero-initialise it. */
struct known_failures {
    struct trials trials;
    struct map by_point;
};

/* A strategy that knows more of the variants than their costs. It takes the place of `auto`. When it has
 * nothing to offer, it is asked again after each result. Zero-initialised, there is none. */
struct guide {
    const char *name;
    void *self;
    bool (*ask)(void *self, uint64_t *point);
    void (*tell)(void *self, const struct trial *trial);
};

struct search_request {
    const struct context *context;
    const struct search_settings *settings;
    const struct space *space;
    uint64_t valid; /* points in the share to be searched; zero if unknown */
    bool has_baseline;
    uint64_t baseline;
    struct evaluator evaluator;
    struct guide guide;
    struct history history;
    const struct known_failures *known; /* may be null */
    struct shape_model *shapes;         /* may be null */
    const struct points *only;          /* to try just these, in place of a search; or null */
    struct tracker *tracker;
    struct arena *arena; /* for the trials */
};

#endif
