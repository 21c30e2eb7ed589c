/* What a command is given, and what commands share. */
#ifndef CLI_INVOCATION_H
#define CLI_INVOCATION_H

#include "base/context.h"
#include "cli/arguments.h"
#include "report/style.h"

#define RESUME_HINT "all finished results are stored, and the same command goes on from them"

struct command;

/* What a command puts in `out` goes to standard output, even if it then fails. */
struct invocation {
    struct context context;
    const struct command *const *commands; /* all of them; ends with null */
    struct arguments arguments;
    struct arena arena;
    struct style style;
    struct buf out;
    struct error *err;
};

/* Sends on what has been written so far. */
bool invocation_flush(struct invocation *invocation);
/* Prints a line on standard error. */
void invocation_note(const char *lead, const char *text);
void invocation_warn(const struct texts *warnings);
/* The first operand, or null. */
const char *invocation_operand(const struct invocation *invocation);
/* A T1 file with no usable kernel can only be counted, and a whole program's space only counted or tuned. */
enum spec_use { SPEC_TO_COUNT, SPEC_TO_TUNE, SPEC_OF_KERNEL };
/* Opens the space named by the first operand, and applies --set. */
struct spec *invocation_spec(struct invocation *invocation, const struct texts *sets, enum spec_use use);
/* Suggests `gputune COMMAND SPACE MORE`, with the same store. Unless `more` is a flag, it joins the word
 * before. */
void invocation_suggest(struct invocation *invocation, const char *command, const char *space,
                        const char *more);

/* Keeps a command's JSON for `compare` and `report`. If the store cannot take it, that is only a warning. */
void invocation_keep_snapshot(struct invocation *invocation, const char *db, const char *kind,
                              const char *subject, json_t *details);

#endif
