/*
 * An evaluator turns a variant into a result. The search loop and the final round know variants only through
 * it, so the same code serves a kernel on a GPU (kernel_evaluator.c), a recording (replay.c) and a whole
 * program (optimize/evaluator.c).
 *
 * A variant is prepared, built in the background, and then measured. A candidate is the evaluator's own
 * record of one.
 */
#ifndef TUNE_EVALUATOR_H
#define TUNE_EVALUATOR_H

#include "core/trial.h"
#include "worker/requests.h"

struct race_entry {
    void *candidate;
    uint32_t samples;
};

struct evaluator_methods {
    /* From the trial's point, sets its values, key and launch, and its failure if that is known already. Null
     * on an error. */
    void *(*prepare)(void *self, struct trial *trial, struct error *err);
    void (*release)(void *self, void *candidate);

    /* Whether to start another build, with this many results pending. A strategy that learns wants fewer. */
    bool (*has_room)(void *self, size_t pending, bool strategy_learns);
    /* Says that its build will probably fail, before that starts. May be null. */
    void (*doubt_build)(void *self, void *candidate);
    void (*start_build)(void *self, void *candidate);
    /* Frees its builder at once; it is then released. Null if a build always runs to its end. */
    void (*stop_build)(void *self, void *candidate);
    bool (*is_built)(void *self, void *candidate);
    /* Waits until some build finishes, or for a short while. */
    bool (*wait)(void *self, struct error *err);
    /* Sets the trial's build time, and its execution key, or its failure if it cannot run. */
    bool (*finish_build)(void *self, void *candidate, struct trial *trial, struct error *err);

    /* These are not called if it only builds. */

    /* Makes the data from this seed, and the right output for it. That the reference fails is a result. */
    bool (*load)(void *self, uint64_t seed, struct result *failure, struct error *err);
    /* Checks it, and gives it a cost. One that is far behind `best_cost` needs little care. */
    bool (*measure)(void *self, void *candidate, double best_cost, struct result *result, struct error *err);

    /* Looks for a disturbance, and times `known` again unless it is null. That this fails is a result. Null
     * where nothing can disturb. */
    bool (*watch)(void *self, void *known, struct watch_reply *reply, struct result *failure,
                  struct error *err);

    /* Only the final round calls these, so they are null where there is nothing to measure twice. The checks
     * are also null where the race checks every sample. */

    /* Checks it up to `repeats` times, and starts no repeat after `time_ns`. */
    bool (*recheck)(void *self, void *candidate, uint32_t repeats, uint64_t time_ns, struct result *result,
                    struct error *err);
    /* Checks these more thoroughly than the search could afford to. The results start as ok. */
    bool (*check_leaders)(void *self, void *const *candidates, struct result *results, size_t count,
                          struct error *err);
    /* The same with a tool that is far slower still. Only a final round that was asked to sanitize calls it.
     */
    bool (*sanitize)(void *self, void *const *candidates, struct result *results, size_t count,
                     struct error *err);
    /* Whose peak it is compared with. Null where there are no ceilings. */
    enum math_unit (*math_unit)(void *self, void *candidate);
    /* Samples the entries' costs in turn, spread over `rounds`. */
    bool (*race)(void *self, const struct race_entry *entries, size_t count, uint32_t rounds,
                 struct race_reply *reply, struct race_failure *failure, struct error *err);
};

struct evaluator {
    const struct evaluator_methods *methods;
    void *self;
    size_t builders;  /* how many variants it builds at once */
    bool only_builds; /* a variant that builds is then ok, and has no cost */
};

#endif
