/* An open space, with all that tuning and launching it need. gputune.h and the Python package both use it. */
#ifndef API_KERNEL_H
#define API_KERNEL_H

#include "api/gputune.h"
#include "api/launcher.h"
#include "tune/tuning.h"

struct kernel_request {
    const char *space;         /* a path or a built-in's name; or null, with these in its place: */
    struct bundle_file *files; /* the space file, then any source that is not on disk */
    size_t file_count;
    const char *folder; /* that the space's paths start from */
    const gputune_options *options;
    const struct texts *key;    /* the problem entries whose change calls for tuning; null for all */
    const char *python;         /* for a space's Python reference; may be null */
    bool has_reference;         /* each tuning brings a function, which `options` names */
    uint64_t reference_version; /* differs if that function's code does */
};

/* Only the launcher and the last member change once it is open. */
struct gputune_kernel {
    struct arena arena;
    struct spec *spec;
    struct interface interface;
    struct texts sets;
    const char *db, *program, *python;
    struct tune_settings settings;
    struct function_spec function; /* the caller's; its description is null if there is none */
    gputune_options options;       /* only its functions and `user` are still valid */
    struct launcher *launcher;
    bool is_tuning; /* under the lock of live_tuning.c */
};

gputune_kernel *kernel_open(const struct kernel_request *request, struct error *err);
void kernel_close(gputune_kernel *kernel);
/* Another spec of the same files, for a tuning to change. */
struct spec *kernel_copy_spec(const gputune_kernel *kernel, struct error *err);
/* Finds the gputune command that serves as the helper, and the cache. */
bool kernel_make_context(const gputune_kernel *kernel, struct context *context, struct arena *arena,
                         struct error *err);

#endif
