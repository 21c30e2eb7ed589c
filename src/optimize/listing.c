#include "optimize/listing.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

bool listed_read(struct listed *item, const char *path, const char *full_path)
{
    struct stat status;
    if (lstat(full_path, &status) != 0)
        return false;
    *item = (struct listed){path, status.st_mode, S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0,
                            status.st_mtim};
    return true;
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool read_folder(struct listing *listing, const char *root, const char *prefix,
                        struct listing_filter filter, struct error *err);

static bool read_item(struct listing *listing, const char *root, const char *path,
                      struct listing_filter filter, struct error *err)
{
    struct listed item;
    if (!listed_read(&item, path, arena_printf(&listing->arena, "%s/%s", root, path)) ||
        !(S_ISREG(item.mode) || S_ISDIR(item.mode) || S_ISLNK(item.mode)))
        return true;
    enum admission admission =
        filter.judge ? filter.judge(filter.context, listing, &item, err) : LISTING_TAKES;
    if (admission != LISTING_TAKES)
        return admission == LISTING_SKIPS;
    map_put(&listing->by_path, key_of_text(path), listing->count);
    *ARENA_PUSH(&listing->arena, listing->items, listing->count) = item;
    listing->bytes += item.bytes;
    return !S_ISDIR(item.mode) ||
           read_folder(listing, root, arena_printf(&listing->arena, "%s/", path), filter, err);
}

static bool read_folder(struct listing *listing, const char *root, const char *prefix,
                        struct listing_filter filter, struct error *err)
{
    const char *folder = arena_printf(&listing->arena, "%s/%s", root, prefix);
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, by_bytes);
    bool ok = count >= 0 || error_errno(err, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        const char *name = names[i]->d_name;
        if (ok && !text_equal(name, ".") && !text_equal(name, ".."))
            ok = read_item(listing, root, arena_printf(&listing->arena, "%s%s", prefix, name), filter, err);
        free(names[i]);
    }
    free(names);
    return ok;
}

bool listing_read(struct listing *listing, const char *folder, struct listing_filter filter,
                  struct error *err)
{
    listing_free(listing);
    return read_folder(listing, folder, "", filter, err);
}

void listing_free(struct listing *listing)
{
    arena_free(&listing->arena);
    map_free(&listing->by_path);
    *listing = (struct listing){0};
}

const struct listed *listing_find(const struct listing *listing, const char *path)
{
    size_t place = 0;
    return map_find(&listing->by_path, key_of_text(path), &place) ? &listing->items[place] : NULL;
}

bool listed_is_same(const struct listed *a, const struct listed *b)
{
    return a->bytes == b->bytes && a->modified.tv_sec == b->modified.tv_sec &&
           a->modified.tv_nsec == b->modified.tv_nsec;
}

bool listing_lacks(const struct listing *earlier, const struct listed *item)
{
    const struct listed *then = listing_find(earlier, item->path);
    return !then || (S_ISREG(item->mode) && !listed_is_same(then, item));
}
