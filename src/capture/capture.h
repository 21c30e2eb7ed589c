/* Runs a program, and makes a folder with a space file and data from one of its launches. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/profile.h"

struct capture_request {
    const struct texts *command;
    const char *cupti;
    const char *kernel, *source, *folder; /* with no kernel, the program's kernels are only counted */
    uint64_t launch, byte_limit;
    /* Runs a space file's baseline. Its outcome is no error. */
    bool (*replay)(void *context, const char *path, struct result *result, struct error *err);
    void *context;
};

struct capture_report {
    struct program_profile profile;
    const char *path; /* of the space file; null unless the folder was made */
    const char *kernel;
    struct launch launch;
    uint64_t bytes, buffers;
    struct result replay;
    bool was_stopped; /* by Ctrl-C, after the launch */
    struct texts warnings;
};

/* The folder appears whole or not at all. The profile is filled in even if this fails. */
bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err);

#endif
