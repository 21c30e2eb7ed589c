/* What it takes to measure a few chosen variants of a space, at its first problem. */
#ifndef MEASURE_SESSION_H
#define MEASURE_SESSION_H

#include "compile/compilation.h"
#include "space/instance.h"
#include "store/store.h"
#include "worker/worker.h"

/* Set the first four members, and zero the rest. */
struct lab {
    const struct spec *spec;
    const struct target *target;
    struct arena *arena;
    struct error *err;

    struct toolchain toolchain;
    struct pool *pool;
    struct compilation order;
    struct instance *instance;
    struct plan helpers;
};

bool lab_open(struct lab *lab, uint64_t compile_timeout_ns);
void lab_close(struct lab *lab);

/* The latest finished run of these very files on this GPU and problem, with its trials. Null if there is
 * none. */
bool lab_find_run(struct lab *lab, struct store *store, const struct run **run);
/* Fails if the variant is past the device's limits. */
bool lab_plan(struct lab *lab, const struct value *values, struct plan *plan);
/* A copy whose units can be changed. */
struct plan lab_copy_plan(struct lab *lab, struct plan plan);
/* Compiles the workload, and all else that has been ordered. `stand_in` is the reference if the space has
 * none. */
bool lab_compile(struct lab *lab, struct plan stand_in);
/* Why a compiled plan has no code, or null. */
const char *lab_compile_failure(struct lab *lab, const struct plan *plan);
bool lab_load(struct lab *lab, struct worker *worker, bool warm_l2);

/* Checks a plan's output and, if it passes, enters it for the race, which must have room. */
bool lab_enter(struct lab *lab, struct worker *worker, struct plan *plan, struct race_request *race,
               struct result *result);
bool lab_race(struct lab *lab, struct worker *worker, struct race_request *race, struct race_reply *reply);

#endif
