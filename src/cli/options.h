/*
 * Every flag is described once, and that drives its parsing, its default, its help and its completion. Each
 * command has a struct of its own options, and a table that binds flags to that struct's members.
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/parsers.h"

enum flag_id {
    FLAG_DEVICE,
    FLAG_DEVICES,
    FLAG_SHARD,
    FLAG_EMBED,
    FLAG_SET,
    FLAG_STORED_SIZE,
    FLAG_BUDGET,
    FLAG_TOTAL_BUDGET,
    FLAG_REPLAY_BUDGET,
    FLAG_MAX_EVALS,
    FLAG_STRATEGY,
    FLAG_SEED,
    FLAG_TIMEOUT,
    FLAG_COMPILE_TIMEOUT,
    FLAG_JOBS,
    FLAG_L2,
    FLAG_TIMING,
    FLAG_OBJECTIVE,
    FLAG_STORED_L2,
    FLAG_STORED_TIMING,
    FLAG_STORED_OBJECTIVE,
    FLAG_FRESH,
    FLAG_REPLACE,
    FLAG_SANITIZE,
    FLAG_HEADER,
    FLAG_WITH_NVCC,
    FLAG_TOP,
    FLAG_MAX_ENTRIES,
    FLAG_ALL_SHAPES,
    FLAG_DB,
    FLAG_OUTPUT,
    FLAG_FORMAT,
    FLAG_GPU,
    FLAG_STEP,
    FLAG_DUMP,
    FLAG_ARCH,
    FLAG_CUDA,
    FLAG_FAIL_ON,
    FLAG_MEASURE,
    FLAG_BASELINE,
    FLAG_SAMPLES,
    FLAG_COLD,
    FLAG_COUNT,
    FLAG_KERNEL,
    FLAG_NAME,
    FLAG_PROBE,
    FLAG_SOURCE,
    FLAG_INCLUDE,
    FLAG_DEFINE,
    FLAG_COMPILER,
    FLAG_COMPILE_COMMANDS,
    FLAG_LAUNCH,
    FLAG_MAX_BYTES,
    FLAG_BUILD,
    FLAG_CHECK,
    FLAG_PATCH,
    FLAG_ALLOW_ROUNDING,
    FLAG_RUN_TIMEOUT,
    FLAG_BUILD_TIMEOUT,
    FLAG_TREE_BYTES,
    FLAG_FORCE,
    FLAG_JSON,
    FLAG_HELP,
};

struct flag {
    const char *name;
    const struct parser *parser;
    char letter;                        /* or zero */
    const char *argument;               /* its placeholder in help; null for a switch */
    const char *fallback;               /* the default, as text; may be null */
    const char *(*find_fallback)(void); /* for a default that the environment may set; may be null */
    const char *help;
    void (*add_choices)(struct texts *words, struct arena *arena); /* for completion; may be null */
};

struct option_row {
    enum flag_id flag;
    size_t offset, size; /* of its member; the size is zero if it has none */
    const char *help;    /* where the flag's own does not fit this command; may be null */
};

#define OPTION_MEMBER(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

struct option_table {
    const struct option_row *rows;
    size_t count;
    size_t struct_size;
};

const struct flag *option_flag(const struct option_row *row) NEVER_NULL;
/* As in "-o, --output FILE". */
const char *option_usage(const struct option_row *row, struct arena *arena) NEVER_NULL;
const char *option_help(const struct option_row *row) NEVER_NULL;
/* Its help, with its default. */
const char *option_meaning(const struct option_row *row, struct arena *arena) NEVER_NULL;

#endif
