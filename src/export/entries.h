/* Gathers the stored runs that a command shows or exports. An entry is one variant, for one GPU and problem:
 * the winner there, unless dispatch.h chooses otherwise.
 */
#ifndef EXPORT_ENTRIES_H
#define EXPORT_ENTRIES_H

#include "export/changes.h"
#include "rewrite/conditions.h"
#include "space/spec.h"
#include "store/catalog.h"
#include "store/ranking.h"

/* Of any instruction. Code with no PTX to read is taken to have such an access. */
enum { WIDEST_ACCESS_BYTES = 32 };

struct selection {
    const char *space; /* as the user typed it: a name or a path; null for all */
    const char *gpu;   /* part of its name; may be null */
    struct texts sets; /* NAME=VALUE[,VALUE...], of problem entries */
    struct mode_filter mode;
};

struct entry {
    const struct run *run;
    const struct trial *trial; /* in that run */
    double speedup;            /* over the baseline; zero unless it won */
    struct bindings bindings;
    const char *target_name; /* as in NVIDIA_H200_bytes8388608 */
    const char *gpu_name;    /* as in NVIDIA_H200 */
    struct stored_image *images;
    size_t image_count;
    uint32_t widest_access; /* of its code to global memory, in bytes */
};

/* Fills in the rest from its run, its trial and its images. */
void entry_describe(struct entry *entry, struct arena *arena);
/* The stored code with this step's kernel, or null. */
const struct stored_image *entry_image(const struct entry *entry, const char *step);
/* False if the winner does not rewrite this step's kernel. */
bool entry_conditions(const struct entry *entry, const char *step, struct arena *arena,
                      struct conditions *conditions);

/* Zero-initialise it. */
struct entries {
    struct arena arena;
    struct catalog catalog;
    struct changes changes;
    struct spec *spec; /* as it was tuned */
    struct run *runs;
    size_t run_count;
    struct entry *items;
    size_t count, fallback_count; /* the fallbacks follow the others */
    struct texts notes;           /* for the user */
};

/* The run that counts for each task, finished or not. Fills only the runs. */
bool entries_for_showing(struct entries *entries, struct store *store, const struct selection *selection,
                         enum trial_set set, struct error *err);
/* One finished run for each GPU and problem, of the files as they are now. Fails if these have changed,
 * unless they are a built-in's. Runs with no winner give no entry. Unless `of_winners`, another tuner's runs
 * will do where there are no others, and leave the spec null. */
bool entries_for_export(struct entries *entries, struct store *store, const struct selection *selection,
                        bool of_winners, struct error *err);
/* Otherwise the error gives `why`, and lists the runs to choose among. */
bool entries_require_one_run(struct entries *entries, const char *why, struct error *err);
void entries_free(struct entries *entries);

#endif
