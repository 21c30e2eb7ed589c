/* Whole files, folders and paths. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/buf.h"

/* Appends the file to `out`. Refuses one longer than `limit` bytes. */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *err);

/* A reader sees the old content or the new, never a part. Links, pipes and devices are written through. */
bool file_replace(const char *path, const void *bytes, size_t size, struct error *err);
/* The same without waiting for the disk, for files whose readers check them. */
bool file_replace_unsynced(const char *path, const void *bytes, size_t size, struct error *err);
/* Lets a command fail before its work if it could not write its output. */
bool file_check_writable(const char *path, struct error *err);

bool file_exists(const char *path);
bool file_is_regular(const char *path);

struct mapping {
    const unsigned char *bytes;
    size_t size;
};
bool file_map(const char *path, struct mapping *mapping, struct error *err);
void file_unmap(struct mapping *mapping);

/* Whether other machines may reach its file system too. */
bool folder_is_networked(const char *path);
bool folder_make(const char *path, struct error *err);
void folder_remove(const char *path);

/* `path` itself if it is absolute. Drops "./" and, where the text allows it, "name/..". */
char *path_join(struct arena *arena, const char *folder, const char *path) NEVER_NULL;
char *path_folder(struct arena *arena, const char *path) NEVER_NULL;
const char *path_name(const char *path) NEVER_NULL;
char *path_stem(struct arena *arena, const char *path) NEVER_NULL;
bool path_has_extension(const char *path, const char *extension);
/* `extensions` ends with null. */
bool path_has_any_extension(const char *path, const char *const *extensions);
/* By their text alone. A folder is within itself. */
bool path_is_within(const char *path, const char *folder);
/* Follows links. A path that does not exist comes back unchanged. */
char *path_absolute(struct arena *arena, const char *path) NEVER_NULL;
/* Whether both exist, and are one file. */
bool path_is_same(const char *first, const char *second);
/* The way from an existing folder to an existing file. */
char *path_relative(struct arena *arena, const char *folder, const char *path) NEVER_NULL;

#endif
