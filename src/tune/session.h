/* How to tune, and checking a space with no GPU. fleet.h does the tuning. */
#ifndef TUNE_SESSION_H
#define TUNE_SESSION_H

#include "core/run.h"
#include "space/spec.h"
#include "store/store.h"

/* One of `count` shares of the variants, from zero. A count of zero is the whole, with a final round. */
struct shard {
    uint64_t index, count;
};

struct tune_settings {
    uint64_t device, jobs; /* zero jobs means one for each core */
    uint64_t budget_ns, timeout_ns, compile_timeout_ns;
    uint64_t max_evals; /* zero for no limit */
    uint64_t seed;
    const char *strategy;
    bool warm_l2, fresh;
    struct shard shard;
};

struct observer {
    void (*report)(void *context, const struct progress *progress);
    void *context;
};

/* Only compiles: a variant is ok if it compiles and fits the target. The run lives in the arena, and borrows
 * from the spec. */
bool session_check(const struct spec *spec, const struct target *target, const struct tune_settings *settings,
                   struct observer observer, struct arena *arena, struct run *run, struct error *err);

#endif
