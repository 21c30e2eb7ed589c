/* Takes a command's line apart. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/options.h"

struct arguments {
    struct texts operands;
    struct texts command; /* what follows `--` */
    bool has_command;
    struct texts flags, values; /* each flag that was typed, and its value or null */
};

/* Fills `options`, which is the table's struct, zeroed. `words` ends with null. */
bool arguments_parse(struct arguments *arguments, const struct option_table *table, void *options,
                     char **words, struct arena *arena, struct error *err);
/* Whether the flag was typed, as against left to its default. */
bool arguments_have(const struct arguments *arguments, const char *flag);
/* Unless that flag was typed, gives the field this flag's default in place of the one that it has. */
bool arguments_default_to(const struct arguments *arguments, enum flag_id flag, void *field,
                          struct arena *arena, struct error *err);
/* What was last typed for it, or null. */
const char *arguments_value(const struct arguments *arguments, const char *flag);

#endif
