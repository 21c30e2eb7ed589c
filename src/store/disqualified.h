/*
 * A variant that is wrong, or crashes, in one run is disqualified in every run of the same files and data:
 * at other sizes, under other seeds and on other GPUs. A header may offer an entry at any of those.
 *
 * A run on live data disqualifies nothing unless it has a winner: its sizes may not have fitted its arrays.
 * Problems that differ in a word, such as a type, are kept apart, and so are failures at odd offsets. A
 * failure is overruled only if the variant later passes the same task under the same seed, and either the
 * user asked to replace earlier runs or the conditions differ, as with a new driver. A race also passes now
 * and then.
 */
#ifndef STORE_DISQUALIFIED_H
#define STORE_DISQUALIFIED_H

#include "store/store.h"

struct disqualified;

/* The runs are as store_list_runs gives them, and must outlive it. Null on failure. */
struct disqualified *disqualified_read(struct store *store, struct runs stored, struct error *err);
void disqualified_free(struct disqualified *disqualified);

/* Whether the two runs' problems have the same entries, and differ in no word. */
bool problems_are_alike(const struct task *a, const struct task *b);

/* The latest run in which this variant of `run` failed, or null. */
const struct run *disqualified_where(const struct disqualified *disqualified, const struct run *run,
                                     const struct value *values);
/* As in "at n=1001" or "with --seed 2": how the run in which a variant failed differs from this one. */
const char *disqualified_place(const struct run *run, const struct run *failed,
                               struct arena *arena) NEVER_NULL;
/* Makes a trial that passed wrong. */
void disqualify(struct trial *trial, const char *place, struct arena *arena);

#endif
