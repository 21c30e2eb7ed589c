/*
 * Runs a user's shell command in the background, under a helper process that enforces its limits. When the
 * command ends, is stopped, or loses its owner, the helper kills all that it started, even processes that
 * have left its group.
 */
#ifndef BASE_SUPERVISOR_H
#define BASE_SUPERVISOR_H

#include "base/context.h"
#include "base/process.h"

#define SUPERVISOR_ROLE "--supervisor"

enum { COMMAND_OUTPUT_LIMIT = 256 << 20 };

struct shell_command {
    const char *text, *folder;
    struct texts environment;            /* "NAME=value", overriding ours */
    const char *input, *output, *errors; /* files; the last two may be the same */
    uint64_t limit_ns;
    bool is_background; /* it yields the processor to others */
};

struct ending {
    enum { ENDED_BY_ITSELF, ENDED_BY_TIME_LIMIT, ENDED_BY_OUTPUT_LIMIT } cause;
    int status; /* as a shell gives it: 128 plus the signal, if one ended it */
    uint64_t wall_ns;
};

/* Zero if the status is not one that a shell gives for a signal. */
int ending_signal(struct ending ending);

bool supervisor_start(struct child *supervisor, const struct context *context,
                      const struct shell_command *command, struct error *err);
bool supervisor_has_ended(const struct child *supervisor, int wait_milliseconds);
/* Waits for the end. */
bool supervisor_finish(struct child *supervisor, struct ending *ending, struct error *err);
/* Does nothing unless it is running. */
void supervisor_stop(struct child *supervisor);

/* The helper's main function. */
void supervisor_serve(void);

#endif
