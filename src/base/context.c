#include "base/context.h"

#include "base/file.h"

#include <stdlib.h>

enum { DEFAULT_CACHE_MIB = 1024 };

void context_use_default_cache(struct context *context, struct arena *arena)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    const char *limit = getenv("GPUTUNE_CACHE_MIB");
    context->cache_bytes = (limit && *limit ? strtoull(limit, NULL, 10) : DEFAULT_CACHE_MIB) << 20;
    context->cache_folder = NULL;
    if (caches && *caches)
        context->cache_folder = path_join(arena, caches, "gputune");
    else if (home && *home)
        context->cache_folder = path_join(arena, home, ".cache/gputune");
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
