/* Every flag is one row, which drives its parsing, its default, its help and its spelling hint. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "tune/session.h"

struct options {
    struct texts operands;
    struct texts command; /* what follows `--` */
    bool has_command;
    struct texts given; /* the flags that were typed */
    struct tune_settings tune;
    struct texts sets, archs, fail_on;
    const char *db, *header, *output, *format, *dump, *gpu, *step, *kernel, *name;
    uint64_t top, samples, cuda_version;
    bool json, count, help, force, measure, cold, baseline, probe;
};

struct option_row {
    const char *name;
    char letter;          /* or zero */
    const char *argument; /* its placeholder in help; null for a switch */
    bool (*parse)(const char *text, void *field, struct arena *arena, struct error *err);
    size_t offset;
    const char *fallback; /* the default, as text; may be null */
    const char *help;
};

/* Null if there is none of that name. */
const struct option_row *option_find(const char *name);
/* `allowed` names the command's flags, and ends with null. */
bool options_parse(struct options *options, const char *const *allowed, char **arguments, struct arena *arena,
                   struct error *err);

/* Reads 90, 9.0, sm_90 or sm_90a. */
bool parse_arch(const char *text, int64_t *arch, struct error *err);

#endif
