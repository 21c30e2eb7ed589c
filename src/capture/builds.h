/* The ways in which a captured kernel may be built from its source. */
#ifndef CAPTURE_BUILDS_H
#define CAPTURE_BUILDS_H

#include "capture/compile_commands.h"
#include "source/host_code.h"

/* As the command line gives it. Each text may be null. */
struct source_request {
    const char *path, *compiler, *compile_commands;
    struct texts folders, macros;
};

struct build {
    const char *path;
    struct build_flags flags;
    struct host_code code;
};

struct builds {
    struct source_request request;
    struct compile_commands commands;
    struct build *items; /* the likeliest first; none if no source is asked for */
    size_t count;
};

/* Reads what the request names, so that a mistake in it shows before the program runs. */
bool builds_open(struct builds *builds, const struct source_request *request, struct arena *arena,
                 struct error *err);
/* Leaves those that have this kernel: the file that was named, and a few that include it. Fails if there are
 * none. */
bool builds_find(struct builds *builds, const char *kernel, struct arena *arena, struct error *err);

/* What the build's -D gives the macro; or null. The build may be null. */
const char *build_macro_text(const struct build *build, const char *name);
/* The keys of a space file in `folder` that say how to build it. The parameters replace macros of the same
 * names. */
void build_write(const struct build *build, const char *compiler, const struct texts *parameters,
                 const char *folder, struct arena *arena, struct buf *out);

#endif
