/* The runs of a program as it is, which every other run is compared with. */
#ifndef OPTIMIZE_BASELINE_RUNS_H
#define OPTIMIZE_BASELINE_RUNS_H

#include "optimize/compare.h"
#include "optimize/observation.h"

struct baseline_runs {
    struct observation *items[BASELINE_RUNS];
    const struct texts *outputs;
    bool has_check; /* the user's, which takes the place of all comparisons */
};

/* Fails unless this one of them ran well enough to compare others with. `never_started` is set if it seems to
 * lack something. */
bool baseline_runs_check(const struct baseline_runs *runs, const struct observation *run, uint64_t limit_ns,
                         bool *never_started, struct error *err);
/* Writes the file for INJECTION_KNOWN_COPIES, so that later runs need not save what these have. */
bool baseline_runs_write_known(const struct baseline_runs *runs, const char *path, struct error *err);
/* The setting that delays each launch, so that every time that the program prints differs, however coarse. */
const char *baseline_runs_delay(const struct baseline_runs *runs, struct arena *arena) NEVER_NULL;
/* The limit for a run with changes. */
uint64_t baseline_runs_limit_ns(const struct baseline_runs *runs, uint64_t limit_ns);
void baseline_runs_free(struct baseline_runs *runs);

#endif
