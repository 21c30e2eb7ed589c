/* Runs a program, and makes a folder with a space file and data from one of its launches. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/settle.h"

struct capture_request {
    struct context *context;
    const struct texts *command;
    const char *cupti;
    const char *kernel, *folder; /* with no kernel, the program's kernels are only counted */
    struct source_request source;
    uint64_t launch, byte_limit;
    bool all_shapes;
    bool takes_largest;              /* in place of `launch`, which takes a second run of the program */
    struct session_settings session; /* for the replays */
};

struct capture_report {
    struct program_profile profile;
    const char *path; /* of the space file; null unless the folder was made */
    uint64_t launch;  /* that was captured */
    struct case_report made;
    bool was_stopped; /* by Ctrl-C, after the launch */
};

/* The folder appears whole or not at all. The profile is filled in even if this fails. */
bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err);

#endif
