/* Makes a folder with a space file and data from a captured job, by replaying it until it has the right form.
 */
#ifndef CAPTURE_SETTLE_H
#define CAPTURE_SETTLE_H

#include "capture/fidelity.h"

struct case_request {
    const struct context *context;
    struct session_settings session;
    const char *cupti;
    const struct job *job;
    struct builds *builds; /* may have none */
    const char *folder;    /* an empty one */
    uint64_t byte_limit;
    bool is_for_timing;               /* a replay with other output will do, and then compares nothing */
    const char *ptx;                  /* for a space that rewrites this, and changes nothing else; or null */
    const char *keys;                 /* more lines for the space file; may be null */
    const struct seen_shapes *shapes; /* for a space at all of these; or null */
};

struct case_report {
    const char *space_name; /* within the folder */
    const char *kernel;
    struct launch launch;
    uint64_t bytes, buffers;
    struct result rerun;    /* of the baseline, on the captured data */
    bool binary_reproduces; /* the program's own code does, whatever the source's does */
    struct fidelity fidelity;
    struct texts warnings;
};

/* That the baseline does not reproduce the launch is a result, if an edit of the space file could mend that.
 */
bool case_make(const struct case_request *request, struct arena *arena, struct case_report *report,
               struct error *err);

#endif
