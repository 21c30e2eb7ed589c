/*
 * Checks a few chosen variants of a space at its first problem, and times them in turn. There is no search,
 * and nothing is stored. `explain`, `jit` and `capture` measure this way.
 */
#ifndef MEASURE_RACE_H
#define MEASURE_RACE_H

#include "measure/reference.h"
#include "store/store.h"

/* Zero-initialise it. */
struct race {
    struct instance *instance;
    struct texts warnings; /* of the reference */

    /* The rest is private. */
    struct session *session;
    struct arena *arena;
    struct reference *reference;
    uint64_t seed;
    struct entrant {
        struct candidate *candidate;
        double time_ns;
        bool is_entered;
    } * entrants;
    size_t entrant_count;
};

/* Call these in order. The race takes the session, even if it fails, and closes it with itself. */
bool race_open(struct race *race, struct session *session, const struct spec *spec, struct arena *arena,
               struct error *err);
/* The trials of the stored run that counts for these very files, on this GPU and problem. There may be none.
 */
bool race_find_stored(struct race *race, struct store *store, struct trials *trials, struct error *err);
/* `variant` serves as the reference if the space has none of its own. */
bool race_set_reference(struct race *race, const struct value *variant, uint64_t seed, struct error *err);

/* The race owns what these three give. This one fails if the variant is past the device's limits. */
struct candidate *race_add(struct race *race, const struct value *values, struct error *err);
typedef void unit_change(struct unit *unit, const struct toolchain *toolchain, struct arena *arena);
/* The same variant, with this change made to each of its units. */
struct candidate *race_add_changed(struct race *race, const struct candidate *original,
                                   unit_change *change) NEVER_NULL;
/* A copy for the caller to give images to. Add it after race_compile. */
struct candidate *race_add_copy(struct race *race, const struct candidate *original) NEVER_NULL;
/* Compiles all that have been added, side by side. One that does not compile says so in its trial. */
bool race_compile(struct race *race, struct error *err);

/* Puts the data on the GPU. A reference that fails is an error. */
bool race_load(struct race *race, struct error *err);
/* Checks a compiled candidate, and enters it if it passes. Its trial has the result. */
bool race_enter(struct race *race, struct candidate *candidate, struct error *err);
/* Times all that were entered. */
bool race_run(struct race *race, struct race_reply *reply, struct error *err);
/* Its median, or zero if it is null or was not entered. */
double race_time_ns(const struct race *race, const struct candidate *candidate);

void race_close(struct race *race);

#endif
