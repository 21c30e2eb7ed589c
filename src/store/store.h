/* Results, runs, and the sources they came from, in one SQLite file that several processes may share. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "core/run.h"
#include "source/bundle.h"

struct store;

/* $GPUTUNE_DB, or gputune.db. */
const char *store_default_path(void);

/* For reading, a file that does not exist is an empty store, and is not made. */
enum store_access { STORE_READ, STORE_WRITE };
struct store *store_open(const char *path, enum store_access intent, struct error *err);
void store_close(struct store *store);
const char *store_path(const struct store *store);
/* The path of a run's space file, from its origin. Null for a built-in. */
const char *store_locate(const struct store *store, const char *origin, struct arena *arena);
/* Between these two, a store that machines share stays locked, which saves time over many short reads. */
void store_hold(struct store *store);
void store_let_go(struct store *store);

bool store_find_result(struct store *store, struct key key, struct arena *arena, struct result *result,
                       bool *found, struct error *err);

/* Each of these is one transaction. `bundle` is the run's space. */
/* Adds the run if it is new, and the trials that are not saved yet. */
bool store_save_trials(struct store *store, struct run *run, const struct bundle *bundle, struct error *err);
/* A save to a store that machines share waits for the server, so results are then saved a few at a time. */
bool store_save_is_due(const struct store *store);
/* Writes the trials whose result or final time has changed, the run's summary, and the winner's code if any.
 */
bool store_save_run(struct store *store, struct run *run, const struct bundle *bundle,
                    const struct plan *winner, struct error *err);
/* The code of a variant that a header may need beside the winner. The run must have been saved. */
bool store_save_companion(struct store *store, const struct run *run, const struct value *values,
                          const struct plan *plan, struct error *err);
/* If a finished run has this unsaved run's signature, makes that the latest, and gives its id. Otherwise
 * zero. */
bool store_repeat_run(struct store *store, const struct run *run, const struct bundle *bundle, int64_t *id,
                      struct error *err);

/* The id that runs of these very files have, or zero if there are none. */
bool store_find_space(struct store *store, const struct bundle *bundle, int64_t *id, struct error *err);
/* Latest first, and without trials. `name` may be null for all spaces. select.h says which of them count. */
bool store_list_runs(struct store *store, const char *name, struct arena *arena, struct runs *runs,
                     struct error *err);

/* Which of a run's trials to read. catalog.h reads them with what other runs know of them. */
enum trial_set {
    TRIALS_ALL,
    TRIALS_LEADERS, /* the finalists and the baseline */
    TRIALS_RANKS,   /* the same, without their launches and metrics */
    TRIALS_FAILED,  /* those that this run found to be wrong or to crash; only their keys and values */
    TRIALS_PASSED,  /* likewise */
};
/* The trial's values and reason last only for the call. */
typedef void trial_visitor(void *context, struct trial *trial);
bool store_visit_trials(struct store *store, const struct run *run, enum trial_set set, trial_visitor *visit,
                        void *context, struct error *err);
/* A disturbed trial does not count. `values` are in the order of the run's parameters. */
bool store_has_trial(struct store *store, const struct run *run, const struct value *values, bool *has,
                     struct error *err);
bool store_load_files(struct store *store, const struct run *run, struct arena *arena,
                      struct bundle_file **files, size_t *count, struct error *err);

struct stored_image {
    struct texts steps, kernels; /* each step's name, and its kernel's linked name */
    struct texts symbols;        /* linked names, in the space's order; empty where absent */
    const char *code, *ptx;
    size_t code_size;
};
/* Of the companion with these values, or of the winner if they are null. Gives none for a lost winner. */
bool store_load_code(struct store *store, const struct run *run, const struct value *companion,
                     struct arena *arena, struct stored_image **images, size_t *count, struct error *err);
/* The trials have only their values. */
bool store_list_companions(struct store *store, const struct run *run, struct arena *arena,
                           struct trials *companions, struct error *err);

/* A snapshot is a command's JSON, kept for `compare` and `report`. A new one replaces that of the same
 * subject.
 */
#define SNAPSHOT_PROBE "probe" /* its subject is a GPU's name */
#define SNAPSHOT_JIT "jit"
#define SNAPSHOT_PROGRAM "program"           /* from `explain -- COMMAND` */
#define SNAPSHOT_REPLACEMENTS "replacements" /* code for `run`, which is never imported */
bool store_save_snapshot(struct store *store, const char *kind, const char *subject, json_t *details,
                         struct error *err);
/* An object from subject to details, for the caller to release. Null on failure. */
json_t *store_load_snapshots(struct store *store, const char *kind, struct error *err);

#endif
