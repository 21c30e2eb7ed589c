/* Commands. A new one is a file, and a row in commands.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options.h"
#include "export/entries.h"
#include "report/style.h"

/* What a command is given. What it puts in `out` goes to standard output, even if it then fails. */
struct invocation {
    struct options options;
    struct arena arena;
    struct style style;
    struct buf out;
    struct error *err;
};

struct command {
    const char *name, *operands, *summary;
    const char *details; /* more help, ending with examples */
    const char *const *options;
    size_t least_operands, most_operands;
    bool takes_several_devices;
    bool (*run)(struct invocation *invocation);
};

extern const struct command command_tune, command_export, command_jit, command_check, command_init,
    command_list, command_show, command_devices, command_replay, command_explain, command_compare,
    command_report, command_import, command_completion, command_manpage, command_capture;
/* Ends with null. */
extern const struct command *const commands[];

/* Null if there is none of that name. */
const struct command *command_find(const char *name);
void help_overview(const struct style *style, struct buf *out);
void help_command(const struct command *command, const struct style *style, struct buf *out);

/* Sends on what has been written so far. */
bool invocation_flush(struct invocation *invocation);
/* Prints a line on standard error. */
void invocation_note(const char *lead, const char *text);
/* Opens the space named by the first operand, and applies --set. */
struct spec *invocation_spec(struct invocation *invocation);
/* Suggests `gputune COMMAND SPACE MORE`, with the same store. Unless `more` is a flag, it joins the word
 * before. */
void invocation_suggest(struct invocation *invocation, const char *command, const char *space,
                        const char *more);

/* Writes the header, as `export` would. */
bool export_to(struct invocation *invocation, struct store *store, const struct selection *selection,
               const char *path);

/* Keeps a command's JSON for `compare` and `report`. If the store cannot take it, that is only a warning. */
void invocation_keep_snapshot(struct invocation *invocation, const char *kind, const char *subject,
                              json_t *details);

#endif
