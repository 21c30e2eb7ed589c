/* What a compile_commands.json says of how each file's device code is built. */
#ifndef CAPTURE_COMPILE_COMMANDS_H
#define CAPTURE_COMPILE_COMMANDS_H

#include "base/text.h"

struct build_flags {
    struct texts folders; /* for headers, as absolute paths */
    struct texts macros;  /* each NAME or NAME=TEXT */
    struct texts options; /* those that change device code */
};

struct compile_command {
    const char *path; /* absolute */
    struct build_flags flags;
};

struct compile_commands {
    struct compile_command *items;
    size_t count;
};

/* `path` is the file, or its folder. */
bool compile_commands_read(const char *path, struct arena *arena, struct compile_commands *commands,
                           struct error *err);

#endif
