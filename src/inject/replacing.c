#include "inject/replacing.h"

#include "inject/injection.h"

#include <stdlib.h>
#include <string.h>

/* "NAME=value", with the value after any that the variable has. */
static const char *appended(const char *name, const char *value, struct arena *arena)
{
    const char *present = getenv(name);
    return present && *present ? arena_printf(arena, "%s=%s:%s", name, present, value)
                               : arena_printf(arena, "%s=%s", name, value);
}

bool replacing_prepare(const struct context *context, const struct replacements *replacements,
                       const char *path, struct texts *environment, struct arena *arena, struct error *err)
{
    const char *library = injection_find_library(context, REPLACING_LIBRARY, arena, err);
    if (!library)
        return false;
    if (strpbrk(library, " :"))
        return error_set(err, ERROR_MACHINE, "%s cannot be preloaded, as its path has a space or a colon",
                         library);
    struct buf pack = {0};
    replacements_pack(replacements, &pack);
    const bool ok = file_replace_unsynced(path, pack.data, pack.size, err);
    buf_free(&pack);
    if (!ok)
        return false;
    texts_add(environment, arena, arena_printf(arena, REPLACING_FILE "=%s", path_absolute(arena, path)));
    texts_add(environment, arena, appended("LD_PRELOAD", library, arena));
    /* A program built with AddressSanitizer would otherwise refuse to start after a preloaded library. */
    texts_add(environment, arena, appended("ASAN_OPTIONS", "verify_asan_link_order=0", arena));
    return true;
}

bool replacing_count(const char *path, struct texts *environment, struct arena *arena, struct error *err)
{
    if (!file_replace_unsynced(path, &(struct launch_counts){0}, sizeof(struct launch_counts), err))
        return false;
    texts_add(environment, arena, arena_printf(arena, REPLACING_COUNTS "=%s", path_absolute(arena, path)));
    return true;
}

void replacing_read_counts(const char *path, struct launch_counts *counts)
{
    struct mapping file = {0};
    *counts = (struct launch_counts){0};
    if (file_map(path, &file, &(struct error){0}) && file.size == sizeof *counts)
        memcpy(counts, file.bytes, sizeof *counts);
    file_unmap(&file);
}
