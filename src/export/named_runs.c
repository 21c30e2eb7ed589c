#include "export/named_runs.h"

#include "base/file.h"
#include "space/spec.h"

#include <string.h>

/* A space file may name itself, and may be absent where only the store was copied. */
static const char *space_name(struct arena *arena, const char *space)
{
    if (builtin_path(space) ||
        !(strchr(space, '/') || path_has_extension(space, ".yaml") || path_has_extension(space, ".yml") ||
          path_has_extension(space, ".json") || file_is_regular(space)))
        return space;
    const char *name = spec_peek_name(arena, space);
    return name ? name : path_stem(arena, space);
}

static bool is_of_built_in(const struct run *run)
{
    return !run->row.origin && !run->provenance.is_foreign;
}

static bool is_of_typed_file(const struct changes *changes, const struct run *run)
{
    const char *own = store_locate(changes->store, run->row.origin, changes->arena);
    return own && file_exists(own) && path_is_same(own, changes->typed);
}

/* A run whose own file is not on this machine is taken to belong if it was imported. So is one whose file may
 * have been moved here, since the typed file has no runs. */
static bool belongs_to_file(struct changes *changes, const struct run *run, bool has_own_runs, bool *belongs,
                            struct error *err)
{
    const char *own = store_locate(changes->store, run->row.origin, changes->arena);
    struct texts changed = {0};
    bool is_known = own && (file_exists(own) || (has_own_runs && !run->provenance.imported_from[0]));
    bool has_other_file = is_of_built_in(run) || (is_known && !is_of_typed_file(changes, run));
    if (has_other_file && !changes_find(changes, run, &changed, err))
        return false;
    *belongs = !changed.count;
    return true;
}

static bool has_built_in_run(struct runs runs)
{
    for (size_t i = 0; i < runs.count; i++)
        if (is_of_built_in(&runs.items[i]))
            return true;
    return false;
}

bool named_runs_find(struct catalog *catalog, struct changes *changes, struct runs *runs, struct error *err)
{
    const char *typed = changes->typed;
    if (!catalog_open(catalog, changes->store, typed ? space_name(changes->arena, typed) : NULL, NULL,
                      changes->arena, err))
        return false;
    struct runs stored = *runs = catalog->stored;
    bool is_built_in = typed && builtin_path(typed);
    if (is_built_in ? !has_built_in_run(stored) : !typed || !file_is_regular(typed))
        return true;
    bool has_own_runs = false;
    for (size_t i = 0; !is_built_in && !has_own_runs && i < stored.count; i++)
        has_own_runs = is_of_typed_file(changes, &stored.items[i]);
    *runs = (struct runs){arena_new(changes->arena, stored.count, sizeof(struct run)), 0};
    for (const struct run *run = stored.items; run < stored.items + stored.count; run++) {
        bool belongs = !run->row.file || is_of_built_in(run);
        if (!is_built_in && !belongs_to_file(changes, run, has_own_runs, &belongs, err))
            return false;
        if (belongs) {
            runs->items[runs->count] = *run;
            runs->items[runs->count++].row.file = NULL;
        }
    }
    return true;
}

bool named_runs_require_one_file(struct runs runs, struct arena *arena, struct error *err)
{
    struct texts files = {0};
    for (size_t i = 0; i < runs.count; i++)
        if (runs.items[i].row.file)
            texts_add_once(&files, arena, runs.items[i].row.file);
    if (files.count < 2)
        return true;
    error_write(err, ERROR_INPUT, "%s is the name of %zu space files: %s", runs.items->task.space,
                files.count, texts_join(&files, arena, ", "));
    return error_hint(err, "give the path of one");
}
