#include "optimize/copy.h"

#include "base/file.h"
#include "optimize/dependents.h"
#include "optimize/own_path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

static const char *inside(struct copy *copy, const char *path)
{
    return arena_printf(&copy->arena, "%s/%s", copy->path, path);
}

/* Files get a coarse time, which may equal that of what the last build made. */
static void mark_as_new(const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, AT_SYMLINK_NOFOLLOW);
}

static bool copy_bytes(const char *from, const char *to, const struct listed *item, struct error *err)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return error_errno(err, "cannot read %s", from);
    unlink(to);
    int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (item->mode & 0777) | S_IRUSR | S_IWUSR);
    ssize_t sent = target < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(target, source, NULL, INT32_MAX);
    bool ok = (sent == 0 && futimens(target, (struct timespec[]){item->modified, item->modified}) == 0) ||
              error_errno(err, "cannot copy %s to %s", from, to);
    close(source);
    if (target >= 0)
        close(target);
    return ok;
}

/* Copies are made over time, and all must be of the same sources. */
static bool copy_file(struct copy *copy, const struct listed *item, struct error *err)
{
    const char *from = arena_printf(&copy->arena, "%s/%s", copy->tree->root, item->path);
    struct listed now;
    bool exists = listed_read(&now, item->path, from);
    if (path_is_source(item->path) && (!exists || !listed_is_same(item, &now)))
        return error_set(err, ERROR_INPUT, "%s was changed while gputune was at work", from);
    return !exists || copy_bytes(from, inside(copy, item->path), item, err);
}

static void mark_sources_as_new(struct copy *copy)
{
    for (size_t i = 0; i < copy->tree->source_count; i++)
        mark_as_new(inside(copy, copy->tree->sources[i].path));
}

/* What was built in the tree may be out of date, so every source is new. */
static bool copy_tree(struct copy *copy, struct error *err)
{
    const struct tree *tree = copy->tree;
    folder_remove(copy->path);
    copy->changes = (struct source_changes){.options = ""};
    bool ok = folder_make(copy->path, err);
    for (const struct listed *item = tree->files.items;
         ok && item && item < tree->files.items + tree->files.count; item++)
        if (!S_ISLNK(item->mode))
            ok =
                S_ISDIR(item->mode) ? folder_make(inside(copy, item->path), err) : copy_file(copy, item, err);
    for (size_t i = 0; ok && i < tree->link_count; i++)
        ok = symlink(tree->links[i].target, inside(copy, tree->links[i].path)) == 0 ||
             error_errno(err, "cannot copy the link %s", tree->links[i].path);
    mark_sources_as_new(copy);
    return copy->is_sound = ok;
}

static bool write_edited(struct copy *copy, const struct edits *edits, const char *path, struct error *err)
{
    const struct listed *item = listing_find(&copy->tree->files, path);
    if (!item || !S_ISREG(item->mode)) {
        error_write(err, ERROR_INPUT,
                    "%s is a link, is behind one, or is in a build folder, so a copy has none of its own",
                    path);
        return error_hint(err, "name the file itself, which must be within the program's root");
    }
    struct buf original = {0}, edited = {0};
    bool ok = copy_file(copy, item, err) &&
              file_read(inside(copy, path), BUNDLE_FILE_LIMIT, &original, err) &&
              edits_apply(edits, path, buf_text(&original), &edited, err) &&
              file_replace_unsynced(inside(copy, path), buf_text(&edited), edited.size, err);
    buf_free(&original);
    buf_free(&edited);
    return ok;
}

static void remember(struct copy *copy, const struct source_changes *changes)
{
    arena_free(&copy->arena);
    copy->changes = (struct source_changes){.options = arena_text(&copy->arena, changes->options)};
    for (size_t i = 0; i < changes->edits.count; i++) {
        struct edit edit = changes->edits.items[i];
        edit.text = arena_text(&copy->arena, edit.text);
        edits_add(&copy->changes.edits, &copy->arena, edit);
    }
}

bool copy_change(struct copy *copy, const struct source_changes *changes, struct error *err)
{
    copy->is_fresh = !copy->is_sound;
    if (copy->is_fresh && !copy_tree(copy, err))
        return false;
    struct arena *arena = &copy->arena;
    struct texts files = edits_files(&changes->edits, arena),
                 before = edits_files(&copy->changes.edits, arena), changed = {0};
    texts_merge(&files, arena, &before);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        if (key_equal(edits_key(&changes->edits, path), edits_key(&copy->changes.edits, path)))
            continue;
        if (!write_edited(copy, &changes->edits, path, err))
            return copy->is_sound = false;
        texts_add(&changed, arena, path);
    }
    const struct texts dependents = tree_dependents(copy->tree, &changed, arena);
    for (size_t i = 0; i < dependents.count; i++)
        mark_as_new(inside(copy, dependents.items[i]));
    if (!text_equal(changes->options, copy->changes.options))
        mark_sources_as_new(copy);
    remember(copy, changes);
    return true;
}

bool copy_overwrite(struct copy *copy, const char *path, const char *text, struct error *err)
{
    copy->is_sound = false;
    return file_replace_unsynced(inside(copy, path), text, strlen(text), err);
}

struct texts copy_environment(const struct copy *copy, struct arena *arena)
{
    struct texts changed = {0};
    for (char **variable = environ; *variable; variable++) {
        const char *rest = *variable, *done = "";
        size_t length = 0;
        for (const char *own; (own = own_path_find(copy->tree->root, rest, &length)); rest = own + length)
            done = arena_printf(arena, "%s%.*s%s", done, (int)(own - rest), rest, copy->path);
        if (done[0])
            texts_add(&changed, arena, arena_printf(arena, "%s%s", done, rest));
    }
    return changed;
}

bool copy_settle(struct copy *copy, struct error *err)
{
    return listing_read(&copy->settled, copy->path, (struct listing_filter){0}, err);
}

bool copy_list_written(const struct copy *copy, struct arena *arena, struct texts *written, struct error *err)
{
    struct listing now = {0};
    bool ok = listing_read(&now, copy->path, (struct listing_filter){0}, err);
    for (size_t i = 0; i < now.count; i++)
        if (S_ISREG(now.items[i].mode) && listing_lacks(&copy->settled, &now.items[i]))
            texts_add(written, arena, arena_text(arena, now.items[i].path));
    listing_free(&now);
    return ok;
}

bool copy_restore(struct copy *copy, struct error *err)
{
    struct listing now = {0};
    bool ok = listing_read(&now, copy->path, (struct listing_filter){0}, err);
    for (size_t i = now.count; i-- > 0;)
        if (!listing_find(&copy->settled, now.items[i].path))
            folder_remove(inside(copy, now.items[i].path));
    for (size_t i = 0; ok && i < copy->settled.count; i++) {
        const struct listed *then = &copy->settled.items[i],
                            *original = listing_find(&copy->tree->files, then->path);
        if (!listing_lacks(&now, then) || !original || !listed_is_same(original, then))
            continue;
        ok = folder_make(path_folder(&copy->arena, inside(copy, then->path)), err) &&
             (!S_ISREG(then->mode) || copy_file(copy, original, err));
    }
    listing_free(&now);
    return ok && copy_settle(copy, err);
}

void copy_free(struct copy *copy)
{
    arena_free(&copy->arena);
    listing_free(&copy->settled);
}
