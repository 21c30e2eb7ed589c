/* What the two forms of `optimize` share. */
#ifndef CLI_OPTIMIZE_H
#define CLI_OPTIMIZE_H

#include "cli/invocation.h"
#include "tune/tuning.h"

struct optimize_options {
    struct tune_settings settings;
    struct texts sets;
    const char *build, *check, *patch, *db;
    uint64_t byte_limit, top;
    bool allows_rounding, force, json;
};

/* The form without --build. */
bool optimize_binary(struct invocation *invocation, const struct optimize_options *options);

#endif
