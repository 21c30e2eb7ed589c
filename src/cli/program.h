/* What `optimize --build` and `tune` share for a whole program. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "cli/invocation.h"
#include "optimize/print.h"
#include "optimize/program.h"
#include "report/progress.h"

/* Zero-initialise all but the first group. */
struct program_command {
    struct invocation *invocation;
    const struct tune_settings *settings;
    uint64_t byte_limit, top;
    const char *db;
    bool json;

    struct meter meter;
    struct program_tuning tuning;
    struct optimized optimized;
};

/* `own_files` are left out of the copies, as the store is. Close the tuning even if this fails. */
bool program_command_open(struct program_command *command, const char *root,
                          const struct program_spec *program, struct texts own_files);
/* Tunes it, and prints the results unless JSON is wanted. Sets `optimized`, all but its patch. */
bool program_command_tune(struct program_command *command, const struct spec *spec);
/* Fails if the run gave no winner that can be trusted. */
bool program_command_conclude(const struct program_command *command);

#endif
