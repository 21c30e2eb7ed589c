/* Commands. A new one is a file, and a row in commands.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/invocation.h"

struct command {
    const char *name, *operands, *summary;
    const char *details; /* more help, ending with examples */
    struct option_table options;
    size_t least_operands, most_operands;
    /* `options` is the struct of its table. */
    bool (*run)(struct invocation *invocation, void *options);
};

extern const struct command command_tune, command_export, command_jit, command_check, command_init,
    command_list, command_show, command_devices, command_replay, command_explain, command_compare,
    command_report, command_import, command_completion, command_manpage, command_capture, command_optimize,
    command_run;
/* Ends with null. */
extern const struct command *const commands[];

/* Null if there is none of that name. */
const struct command *command_find(const char *name);
void help_overview(const struct style *style, struct buf *out);
void help_command(const struct command *command, const struct style *style, struct buf *out);

#endif
