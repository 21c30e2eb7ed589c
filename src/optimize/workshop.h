/* The copies of a tree, and the builds in them. Builds run side by side, in the background. */
#ifndef OPTIMIZE_WORKSHOP_H
#define OPTIMIZE_WORKSHOP_H

#include "base/scratch.h"
#include "base/supervisor.h"
#include "optimize/copy.h"
#include "tune/tracker.h"

/* Copies that are kept from the search, so that the final round has its leaders and one more. */
enum { SPARE_COPIES = 4 };

struct workspace {
    struct copy copy;
    const char *log;
    struct child build;
    struct key variant; /* that is built here, or being built; zero if none is */
    bool is_taken;
    double worth; /* of keeping its variant; the least is built over first */
};

/* Set the first group, and zero the rest. */
struct workshop {
    const struct context *context;
    const char *build;
    uint64_t build_limit_ns;
    size_t builders;
    const struct tracker *tracker; /* reports during waits; may be null */

    struct arena arena;
    struct tree tree;
    struct scratch scratch;
    struct workspace *workspaces;
    size_t count, limit;
    struct texts first_made; /* the files that the first build wrote */
    struct texts products;   /* those of them that hold the program's code, or else all */
    uint64_t builds, busy_ns;
};

bool workshop_open(struct workshop *workshop, const char *root, const struct texts *own_files,
                   uint64_t byte_limit, struct error *err);
/* Stops all builds, and removes the copies. */
void workshop_close(struct workshop *workshop);
/* Keeps fewer copies, if the disk has no room for all at the size of this built one. */
void workshop_fit_disk(struct workshop *workshop, const struct workspace *built);

/* From the files that the first run loaded. Any later build must write one of them anew. */
void workshop_note_products(struct workshop *workshop, const struct workspace *first,
                            const struct texts *loaded);

/* The one that has this variant built, or else the best to build it in. Some workspace must be free. */
struct workspace *workshop_take(struct workshop *workshop, struct key variant) NEVER_NULL;
/* Stops its build, if that is running. */
void workshop_give_back(struct workspace *workspace);

/* Builds what its copy holds. */
bool workshop_start_build(struct workshop *workshop, struct workspace *workspace, struct key variant,
                          struct error *err);
bool workspace_is_building(const struct workspace *workspace);
/* Waits for it. That the build fails is a result. */
bool workshop_finish_build(struct workshop *workshop, struct workspace *workspace, struct arena *arena,
                           struct result *result, struct error *err);

#endif
