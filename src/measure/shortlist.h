/*
 * A few chosen variants of a space, to be checked at its first problem and then raced. There is no search,
 * and nothing is stored. `explain`, `jit` and `capture` measure this way.
 */
#ifndef MEASURE_SHORTLIST_H
#define MEASURE_SHORTLIST_H

#include "measure/reference.h"
#include "store/store.h"

/* Zero-initialise it. */
struct shortlist {
    struct instance *instance;
    struct texts warnings; /* of the reference */
    bool borrows_session;  /* closing it closes only the session's compilers */
    bool races_warm;       /* whatever the session's L2 mode */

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

/* Call these in order. The shortlist takes the session, even if it fails, and closes it with itself. */
bool shortlist_open(struct shortlist *shortlist, struct session *session, const struct spec *spec,
                    struct arena *arena, struct error *err);
/* The trials of the stored run that counts for these very files, on this GPU and problem. There may be none.
 */
bool shortlist_find_stored(struct shortlist *shortlist, struct store *store, struct trials *trials,
                           struct error *err);
/* `variant` serves as the reference if the space has none of its own. */
bool shortlist_set_reference(struct shortlist *shortlist, const struct value *variant, uint64_t seed,
                             struct error *err);

/* The shortlist owns what these three give. This one fails if the variant is past the device's limits. */
struct candidate *shortlist_add(struct shortlist *shortlist, const struct value *values, struct error *err);
typedef void unit_change(struct unit *unit, const struct toolchain *toolchain, struct arena *arena);
/* The same variant, with this change made to each of its units. */
struct candidate *shortlist_add_changed(struct shortlist *shortlist, const struct candidate *original,
                                        unit_change *change) NEVER_NULL;
/* A copy for the caller to give images to. Add it after shortlist_compile. */
struct candidate *shortlist_add_copy(struct shortlist *shortlist,
                                     const struct candidate *original) NEVER_NULL;
/* Compiles all that have been added, side by side. One that does not compile says so in its trial. */
bool shortlist_compile(struct shortlist *shortlist, struct error *err);

/* Puts the data on the GPU. A reference that fails is an error. */
bool shortlist_load(struct shortlist *shortlist, struct error *err);
/* Checks a compiled candidate, and enters it for the race if it passes. Its trial has the result. */
bool shortlist_enter(struct shortlist *shortlist, struct candidate *candidate, struct error *err);
/* Times all that were entered. */
bool shortlist_race(struct shortlist *shortlist, struct race_reply *reply, struct error *err);
bool shortlist_trace(struct shortlist *shortlist, const struct trace_request *request, struct trace *trace,
                     struct result *result, struct error *err);
/* Its median, or zero if it is null or was not entered. */
double shortlist_time_ns(const struct shortlist *shortlist, const struct candidate *candidate);

void shortlist_close(struct shortlist *shortlist);

#endif
