/* A trial is one variant's part in a search. */
#ifndef CORE_TRIAL_H
#define CORE_TRIAL_H

#include "base/stats.h"
#include "core/plan.h"
#include "core/value.h"

struct trial {
    uint64_t point;
    const struct value *values; /* by parameter */
    struct key key;             /* the result key */
    struct result result;
    const char *advice; /* what to try about its failure; may be null, and is not stored */
    struct launch launch;
    bool is_baseline;
    bool is_new;       /* its result is this run's, and worth keeping for the next */
    bool is_unvouched; /* the GPU has not been looked at since it was timed, so it is stored as disturbed */
    uint64_t build_ns; /* what building it took; zero if that is unknown or was cached. It is not stored */
    uint64_t found_ns; /* since the run began */
    struct estimate final; /* of its cost, in ns or nJ; no samples unless it was in the final round */
};

/* In the order in which they were tried. */
struct trials {
    struct texts parameter_names;
    struct trial *items;
    size_t count;
    bool are_programs;   /* each is a whole program, so a sample takes long, and a change goes into a patch */
    bool rank_by_energy; /* in the final round */
};

/* The same kind of trials, but none. */
static inline struct trials trials_like(const struct trials *trials)
{
    return (struct trials){trials->parameter_names, NULL, 0, trials->are_programs, trials->rank_by_energy};
}

/* What ranks it: the final round's figure where there is one, and infinity if it failed. */
double trial_cost(const struct trial *trial);
/* The time to show for it: the final round's where there is one. */
double trial_time_ns(const struct trial *trial);
/* The time that compares with all the run's variants. Few run under steady load, so for those it is the
 * search's. */
double trial_common_time_ns(const struct trial *trial);

/* Whether the final round ran it under steady load. */
bool trial_is_steady(const struct trial *trial);
/* Of one launch, in nanojoules; zero if it was not measured. */
double trial_energy_nj(const struct trial *trial);

/* Gives the trial copies of its values and reason. */
void trial_keep(struct trial *trial, size_t parameter_count, struct arena *arena);
/* Of the parameters in which the two differ. */
size_t trial_count_changes(const struct trials *trials, const struct trial *trial,
                           const struct trial *baseline);
void trials_add(struct trials *trials, struct arena *arena, const struct trial *trial);
size_t trials_count_passed(const struct trials *trials);
size_t trials_count_disturbed(const struct trials *trials);

#endif
