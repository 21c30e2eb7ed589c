#include "export/changes.h"

#include "base/file.h"
#include "space/spec.h"

#include <string.h>

/* The file that the user named, or else the one that was tuned. Null for a built-in. */
static const char *space_file_on_disk(struct store *store, const struct run *run, const char *typed,
                                      struct arena *arena)
{
    if (!builtin_path(typed) && file_is_regular(typed))
        return typed;
    if (run->row.origin)
        return path_join(arena, path_folder(arena, store_path(store)), run->row.origin);
    return NULL;
}

bool changes_find(struct store *store, const struct run *run, const char *typed, struct arena *arena,
                  struct texts *changed, struct error *err)
{
    struct bundle_file *stored = NULL;
    size_t count = 0;
    if (!store_load_files(store, run, arena, &stored, &count, err))
        return false;
    const char *on_disk = space_file_on_disk(store, run, typed, arena);
    const char *path = on_disk ? on_disk : builtin_path(run->task.space);
    if (!path)
        return true;
    struct bundle present = {.arena = arena,
                             .origin = on_disk ? ORIGIN_DISK : ORIGIN_BUILT_IN,
                             .folder = path_folder(arena, path)};
    for (size_t i = 0; i < count; i++) {
        const char *name = i ? stored[i].path : path_name(path); /* the space file may have been renamed */
        struct bundle_file now;
        if (!bundle_has(&present, name))
            continue;
        if (!bundle_read(&present, name, &now, err))
            return false;
        if (now.size != stored[i].size || memcmp(now.text, stored[i].text, now.size) != 0)
            texts_add(changed, arena, bundle_locate(&present, name));
    }
    return true;
}
