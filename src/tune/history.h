/* One run's dealings with the store: what it can take from earlier runs, and saving its own results. */
#ifndef TUNE_HISTORY_H
#define TUNE_HISTORY_H

#include "store/catalog.h"

/* Zero-initialised, it has no store, so it recalls nothing and saves nothing. */
struct history {
    struct store *store;
    struct run *run;
    const struct bundle *bundle; /* the run's space file and sources */
    bool fresh;                  /* earlier runs are ignored */
    uint64_t timeout_ns;         /* of one launch */
};

/* Of a run that starts now. */
struct provenance provenance_new(const struct target *target, struct arena *arena);

bool history_uses_earlier_runs(const struct history *history);
/* Gives the trial its stored result, if it has one that still holds. */
bool history_recall(const struct history *history, struct trial *trial, struct arena *arena, bool *found,
                    struct error *err);

/* Saves the trials that are new since the last time. */
bool history_save_trials(const struct history *history, struct error *err);
/* The same, unless the store is slow and has just been saved to. */
bool history_save_trials_if_due(const struct history *history, struct error *err);
/* The same, unless the run has measured nothing, and so may repeat an earlier one. */
bool history_save_new_results(const struct history *history, struct error *err);
/* Has the next save write this trial again, and those after it. */
void history_note_change(const struct history *history, size_t position);
/* Saves all that has changed, and the winner's code unless that is null. */
bool history_save_run(const struct history *history, const struct plan *winner, struct error *err);

/* If an earlier run has this one's signature and nothing was measured, that run's final round stands. It then
 * becomes the latest, and the run takes over its trials. */
bool history_repeat(const struct history *history, struct arena *arena, bool *repeated, struct error *err);

/* The stored runs of the space, with `present` first in the place of this run. Close the catalog even if this
 * fails. */
bool history_open_catalog(const struct history *history, const struct run *present, struct catalog *catalog,
                          struct arena *arena, struct error *err);

#endif
