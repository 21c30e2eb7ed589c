/* Says where a whole program's time goes, and what holds back the kernels that take most of the GPU's. */
#ifndef EXPLAIN_PROGRAM_H
#define EXPLAIN_PROGRAM_H

#include "capture/profile.h"
#include "explain/explain.h"
#include "jit/jit.h"

struct program_request {
    const struct context *context;
    const struct texts *command;
    const char *cupti;
    struct target target;
    uint64_t byte_limit;
    struct explain_settings settings;
    bool has_l2_mode; /* otherwise each kernel is timed in the mode that is nearer to its time in the program
                       */
};

struct explained_kernel {
    const struct kernel_profile *profile;
    double share;        /* of all kernels' time */
    const char *failure; /* why it could not be replayed; null if it was */
    double program_ns;   /* of the launch that was replayed */
    bool is_warm;
    bool has_other_output;          /* than in the program, so it may not be doing the same work */
    struct explanation explanation; /* of it, only the variant and `no_counters` are kept */
};

struct program_explanation {
    const char *command; /* as a shell would take it */
    struct target target;
    struct observation observation;
    struct program_profile profile;
    struct explained_kernel *kernels; /* the longest first */
    size_t kernel_count;
};

/* Runs the program twice: to time it, and to capture the kernels that matter. */
bool explain_program(const struct program_request *request, struct arena *arena,
                     struct program_explanation *explanation, struct error *err);

#endif
