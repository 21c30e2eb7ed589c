#include "export/changes.h"

#include "base/fingerprint.h"
#include "space/spec.h"

#include <string.h>

const char *changes_space_file(const struct changes *changes, const struct run *run)
{
    if (!builtin_path(changes->typed) && file_is_regular(changes->typed))
        return changes->typed;
    return store_locate(changes->store, run->row.origin, changes->arena);
}

static bool find_edits(struct bundle *present, const char *path, const struct bundle *stored,
                       struct texts *changed, struct error *err)
{
    for (size_t i = 0; i < stored->file_count; i++) {
        const struct bundle_file *then = &stored->files[i];
        const char *name = i ? then->path : path_name(path); /* the space file may have been renamed */
        struct bundle_file now;
        if (!bundle_has(present, name))
            continue;
        if (!bundle_read(present, name, &now, err))
            return false;
        if (now.size != then->size || memcmp(now.text, then->text, now.size) != 0)
            texts_add(changed, present->arena, bundle_locate(present, name));
    }
    return true;
}

/* A header may now be found that was not before: for __has_include, or ahead of another of its name. */
static void find_new_headers(const struct bundle *present, const char *path, const struct bundle *stored,
                             struct texts *changed)
{
    struct spec *spec = spec_open(path, &(struct error){0});
    for (size_t i = 1; spec && i < spec->bundle.file_count; i++) {
        const char *name = arena_text(present->arena, spec->bundle.files[i].path);
        if (!bundle_has(stored, name))
            texts_add(changed, present->arena, bundle_locate(present, name));
    }
    spec_free(spec);
}

static bool compare_files(const struct changes *changes, const struct run *run, struct texts *changed,
                          struct error *err)
{
    struct arena *arena = changes->arena;
    struct bundle stored = {.arena = arena, .origin = ORIGIN_NOWHERE};
    if (!store_load_files(changes->store, run, arena, &stored.files, &stored.file_count, err))
        return false;
    const char *on_disk = changes_space_file(changes, run);
    const char *path = on_disk ? on_disk : builtin_path(run->task.space);
    if (!path)
        return true;
    struct bundle present = {.arena = arena,
                             .origin = on_disk ? ORIGIN_DISK : ORIGIN_BUILT_IN,
                             .folder = path_folder(arena, path)};
    if (!find_edits(&present, path, &stored, changed, err))
        return false;
    if (on_disk && !changed->count && file_is_regular(on_disk))
        find_new_headers(&present, path, &stored, changed);
    for (size_t i = 0; on_disk && i < run->method.inputs.count; i++) {
        const char *input = run->method.inputs.items[i];
        const char *located = bundle_locate(&present, fingerprint_path(input));
        if (fingerprint_has_changed(input, located))
            texts_add_once(changed, arena, located);
    }
    return true;
}

bool changes_find(struct changes *changes, const struct run *run, struct texts *changed, struct error *err)
{
    size_t place = changes->list_count;
    if (!map_find(&changes->known, run_files_key(run), &place)) {
        if (!compare_files(changes, run, ARENA_PUSH(changes->arena, changes->lists, changes->list_count),
                           err))
            return false;
        map_put(&changes->known, run_files_key(run), place);
    }
    *changed = changes->lists[place];
    return true;
}

void changes_free(struct changes *changes)
{
    map_free(&changes->known);
}
