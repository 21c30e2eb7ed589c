/* Every flag is one row, which drives its parsing, its default, its help and its spelling hint. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "tune/multi_gpu.h"
#include "tune/session.h"

struct device_list {
    bool all;
    size_t count;
    int items[FLEET_LIMIT];
};

struct options {
    struct texts operands;
    struct texts command; /* what follows `--` */
    bool has_command;
    struct texts given;        /* the flags that were typed */
    struct tune_settings tune; /* its device is the first of `devices` */
    struct device_list devices;
    struct texts sets, archs, fail_on;
    const char *db, *header, *output, *format, *dump, *gpu, *step, *kernel, *name, *shard, *source;
    uint64_t top, samples, cuda_version, launch, max_bytes;
    bool json, count, help, force, measure, cold, baseline, probe, embed;
};

struct option_row {
    const char *name;
    char letter;          /* or zero */
    const char *argument; /* its placeholder in help; null for a switch */
    bool (*parse)(const char *text, void *field, struct arena *arena, struct error *err);
    size_t offset;
    const char *fallback; /* the default, as text; may be null */
    const char *help;
    void (*add_choices)(struct texts *words, struct arena *arena); /* for completion; may be null */
};

/* Null if there is none of that name. */
const struct option_row *option_find(const char *name);
/* As in "-o, --output FILE"; and its help, with its default. */
const char *option_usage(const struct option_row *row, struct arena *arena) NEVER_NULL;
const char *option_meaning(const struct option_row *row, struct arena *arena) NEVER_NULL;
/* `allowed` names the command's flags, and ends with null. */
bool options_parse(struct options *options, const char *const *allowed, char **arguments, struct arena *arena,
                   struct error *err);

/* Reads 90, 9.0, sm_90 or sm_90a. */
bool parse_arch(const char *text, int64_t *arch, struct error *err);

/* The names that --format takes. */
void export_add_formats(struct texts *words, struct arena *arena);

#endif
