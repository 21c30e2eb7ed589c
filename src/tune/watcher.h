/*
 * Watches the GPU during a search, and flags the times that something else may have spoilt.
 *
 * Now and then it takes a look. A look is bad if the GPU is shared or throttled, or if a known variant, the
 * first quick one that passed, has become slower. All that was timed since the last good look is then
 * disturbed, and so is all that follows until the next. If the known variant has become faster, the search
 * was disturbed from its start. A time is stored as disturbed until a look has vouched for it, since the
 * search may be killed before the next.
 *
 * The power cap alone is no disturbance: some GPUs never leave it, and the known variant shows what it costs.
 */
#ifndef TUNE_WATCHER_H
#define TUNE_WATCHER_H

#include "tune/search_request.h"

/* Set the first two members. */
struct watcher {
    const struct search_request *request;
    struct trials *trials;

    size_t *timed; /* positions among the trials */
    size_t timed_count, vouched_count;
    void *known; /* its candidate; may be null */
    struct key known_execution;
    double known_ns;
    uint64_t next_look_ns;
    bool is_disturbed; /* at the last look */
};

/* Call it for each trial that was just measured. It may keep the candidate, and then sets that to null. */
bool watcher_note(struct watcher *watcher, size_t position, void **candidate, struct error *err);
/* Takes a last look, if anything has been timed since the one before. */
bool watcher_finish(struct watcher *watcher, struct error *err);
void watcher_free(struct watcher *watcher);

#endif
