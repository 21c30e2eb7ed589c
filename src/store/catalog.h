/*
 * The stored runs of a space, read in the light of each other: select.h says which of them count, and
 * disqualified.h which variants cannot win. All that shows, exports or builds on stored runs reads them here.
 */
#ifndef STORE_CATALOG_H
#define STORE_CATALOG_H

#include "store/disqualified.h"
#include "store/select.h"

/* Zero-initialised, it is closed. While it is open a shared store is locked, so do no GPU work meanwhile. */
struct catalog {
    struct runs stored; /* latest first, for select.h */
    struct disqualified *disqualified;
    struct store *store;
    struct arena *arena; /* the runs live here */
};

/* Close it even if this fails. `name` may be null for all spaces. `present` may be null: it is a run in
 * progress, which then comes first, in place of its stored row. */
bool catalog_open(struct catalog *catalog, struct store *store, const char *name, const struct run *present,
                  struct arena *arena, struct error *err);
void catalog_close(struct catalog *catalog);

bool catalog_visit(const struct catalog *catalog, const struct run *run, enum trial_set set,
                   trial_visitor *visit, void *context, struct error *err);
/* Replaces the run's trials. With TRIALS_RANKS it keeps only the winner and the baseline. It adds a warning
 * if the variant that won has been disqualified since. */
bool catalog_load(const struct catalog *catalog, struct run *run, enum trial_set set, struct arena *arena,
                  struct error *err);

#endif
