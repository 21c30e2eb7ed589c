#include "base/context.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_CACHE_MIB = 1024 };

static bool read_cache_limit(uint64_t *bytes, struct error *err)
{
    const char *limit = getenv("GPUTUNE_CACHE_MIB");
    char *end = NULL;
    double mebibytes = limit && *limit ? strtod(limit, &end) : DEFAULT_CACHE_MIB;
    if (end && (end == limit || end[strspn(end, " ")] || !(mebibytes >= 0)))
        return error_set(err, ERROR_INPUT,
                         "GPUTUNE_CACHE_MIB is \"%.100s\", and must be a number of MiB, as in 1024", limit);
    *bytes = (uint64_t)fmin(ldexp(mebibytes, 20), 0x1p62);
    return true;
}

bool context_use_default_cache(struct context *context, struct arena *arena, struct error *err)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    context->cache_folder = NULL;
    if (caches && *caches)
        context->cache_folder = path_join(arena, caches, "gputune");
    else if (home && *home)
        context->cache_folder = path_join(arena, home, ".cache/gputune");
    return read_cache_limit(&context->cache_bytes, err);
}

char *context_installed_path(const struct context *context, const char *name, struct arena *arena)
{
    return path_join(arena, context->helper_folder, arena_printf(arena, "../lib/gputune/%s", name));
}

void context_cancel(struct context *context, int reason)
{
    context->cancellation = reason;
}

bool context_resume(struct context *context, int reason)
{
    return atomic_compare_exchange_strong(&context->cancellation, &reason, 0);
}

bool context_check(const struct context *context, struct error *err)
{
    return !context->cancellation || error_set(err, ERROR_INTERRUPTED, "interrupted");
}
