/* Runs a program, and makes a folder with a space file and data from one of its launches. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "base/context.h"
#include "capture/profile.h"
#include "measure/session.h"

struct capture_request {
    struct context *context;
    const struct texts *command;
    const char *cupti;
    const char *kernel, *source, *folder; /* with no kernel, the program's kernels are only counted */
    uint64_t launch, byte_limit;
    struct session_settings session; /* for the re-run */
};

struct capture_report {
    struct program_profile profile;
    const char *path; /* of the space file; null unless the folder was made */
    const char *kernel;
    struct launch launch;
    uint64_t bytes, buffers;
    struct result rerun; /* of the baseline, on the captured data */
    bool was_stopped;    /* by Ctrl-C, after the launch */
    struct texts warnings;
};

/* The folder appears whole or not at all. The profile is filled in even if this fails. */
bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err);

#endif
