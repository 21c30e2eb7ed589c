#include "compile/cache.h"

#include "base/file.h"
#include "base/stats.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRY_LIMIT = 512 << 20, ENTRY_FORMAT = 4 };

void cache_open(struct cache *cache, const char *folder, uint64_t size_limit)
{
    struct error ignored;
    bool is_usable = folder && size_limit && folder_make(folder, &ignored);
    cache->folder = is_usable ? folder : NULL;
    cache->size_limit = size_limit;
}

static const char *entry_path(const struct cache *cache, struct key key, struct arena *arena)
{
    return arena_printf(arena, "%s/%s.image", cache->folder,
                        key_format(key_join(key, key_of_number(ENTRY_FORMAT))).text);
}

bool cache_load(const struct cache *cache, struct key key, struct buf *content)
{
    if (!cache->folder)
        return false;
    struct arena arena = {0};
    struct error ignored;
    struct key checksum;
    const char *path = entry_path(cache, key, &arena);
    bool sound = file_read(path, ENTRY_LIMIT, content, &ignored) && content->size > sizeof checksum;
    if (sound) {
        memcpy(&checksum, content->data + content->size - sizeof checksum, sizeof checksum);
        buf_truncate(content, content->size - sizeof checksum);
        sound = key_equal(checksum, key_join(key, key_of(content->data, content->size)));
        utimensat(AT_FDCWD, path, NULL, 0);
    }
    arena_free(&arena);
    return sound;
}

void cache_save(struct cache *cache, struct key key, const struct buf *content)
{
    if (!cache->folder)
        return;
    struct arena arena = {0};
    struct error ignored;
    struct buf entry = {0};
    struct key checksum = key_join(key, key_of(content->data, content->size));
    buf_add(&entry, content->data, content->size);
    buf_add(&entry, &checksum, sizeof checksum);
    file_replace_unsynced(entry_path(cache, key, &arena), entry.data, entry.size, &ignored);
    if (atomic_fetch_add(&cache->written, entry.size) > cache->size_limit / 8)
        cache_trim(cache);
    buf_free(&entry);
    arena_free(&arena);
}

struct cached_file {
    const char *name;
    uint64_t size;
};

void cache_trim(struct cache *cache)
{
    DIR *folder = atomic_exchange(&cache->written, 0) ? opendir(cache->folder) : NULL;
    if (!folder)
        return;
    struct arena arena = {0};
    struct cached_file *entries = NULL;
    struct scored *by_age = NULL;
    size_t count = 0, aged = 0;
    uint64_t total = 0;
    for (const struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        if (!strstr(item->d_name, ".image") || fstatat(dirfd(folder), item->d_name, &status, 0) != 0)
            continue;
        *ARENA_PUSH(&arena, by_age, aged) =
            (struct scored){(double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec, count};
        *ARENA_PUSH(&arena, entries, count) =
            (struct cached_file){arena_text(&arena, item->d_name), (uint64_t)status.st_size};
        total += (uint64_t)status.st_size;
    }
    scored_sort(by_age, count);
    for (size_t i = 0; i < count && total > cache->size_limit; i++) {
        unlinkat(dirfd(folder), entries[by_age[i].index].name, 0);
        total -= entries[by_age[i].index].size;
    }
    closedir(folder);
    arena_free(&arena);
}
