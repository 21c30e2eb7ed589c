#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

bool file_read(const char *path, size_t limit, struct buf *out, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_errno(err, "cannot read %s", path);
    struct stat status;
    bool too_long = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit;
    char chunk[16384];
    for (size_t total = 0, got; !too_long && (got = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        buf_add(out, chunk, got);
        total += got;
        too_long = total > limit;
    }
    bool ok = !ferror(file) || error_errno(err, "cannot read %s", path);
    fclose(file);
    if (too_long)
        return error_set(err, ERROR_INPUT, "%s is larger than the limit of %s", path,
                         format_bytes(limit).text);
    return ok;
}

static bool write_and_close(int descriptor, const char *bytes, size_t size, bool sync)
{
    bool ok = true;
    while (ok && size) {
        ssize_t written = write(descriptor, bytes, size);
        ok = written > 0 || errno == EINTR;
        bytes += MAX(written, 0);
        size -= (size_t)MAX(written, 0);
    }
    ok = ok && (!sync || fsync(descriptor) == 0);
    int cause = errno;
    bool closed = close(descriptor) == 0;
    errno = ok ? errno : cause;
    return ok && closed;
}

static bool replace(const char *path, const void *bytes, size_t size, bool sync, struct error *err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        int stream = open(path, O_WRONLY | O_CLOEXEC);
        return (stream >= 0 && write_and_close(stream, bytes, size, false)) ||
               error_errno(err, "cannot write %s", path);
    }
    struct arena arena = {0};
    const char *target = path_absolute(&arena, path);
    const char *temporary = arena_printf(&arena, "%s.%d.tmp", target, gettid());
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                          exists ? old.st_mode & 0777 : 0666);
    bool ok = (descriptor >= 0 && write_and_close(descriptor, bytes, size, sync) &&
               rename(temporary, target) == 0) ||
              error_errno(err, "cannot write %s", path);
    if (!ok)
        unlink(temporary);
    arena_free(&arena);
    return ok;
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *err)
{
    return replace(path, bytes, size, true, err);
}

bool file_replace_unsynced(const char *path, const void *bytes, size_t size, struct error *err)
{
    return replace(path, bytes, size, false, err);
}

bool file_check_writable(const char *path, struct error *err)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return error_set(err, ERROR_INPUT, "cannot write %s: it is a folder", path);
    struct arena arena = {0};
    const char *needed = exists && !S_ISREG(status.st_mode) ? path : path_folder(&arena, path);
    bool ok = access(needed, W_OK) == 0 || error_errno(err, "cannot write %s", path);
    arena_free(&arena);
    return ok;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_map(const char *path, struct mapping *mapping, struct error *err)
{
    *mapping = (struct mapping){(const unsigned char *)"", 0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno(err, "cannot read %s", path);
    struct stat status;
    bool ok = (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) ||
              error_set(err, ERROR_INPUT, "cannot read %s: it is not a regular file", path);
    if (ok && status.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        ok = bytes != MAP_FAILED || error_errno(err, "cannot read %s", path);
        if (ok)
            *mapping = (struct mapping){bytes, (size_t)status.st_size};
    }
    close(descriptor);
    return ok;
}

void file_unmap(struct mapping *mapping)
{
    if (mapping->size)
        munmap((void *)mapping->bytes, mapping->size);
    mapping->size = 0;
}

bool folder_is_networked(const char *path)
{
    static const uint32_t types[] = {
        0x6969,     /* NFS */
        0x517B,     /* SMB */
        0xFF534D42, /* CIFS */
        0xFE534D42, /* SMB2 */
        0x0BD00BD0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00C36400, /* Ceph */
        0xAAD7AAEA, /* PanFS */
        0x18031977, /* WekaFS */
        0x01161970, /* GFS2 */
        0x7461636F, /* OCFS2 */
        0x5346414F, /* OpenAFS */
        0x6B414653, /* kAFS */
        0x01021997, /* 9P, which WSL has for Windows' drives */
        0x65735546, /* FUSE, such as sshfs, GlusterFS and virtiofs */
    };
    struct statfs facts = {0};
    statfs(path, &facts);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)facts.f_type == types[i])
            return true;
    return false;
}

bool folder_make(const char *path, struct error *err)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !strchr(path, '/'))
        return error_errno(err, "cannot make the folder %s", path);
    struct arena arena = {0};
    bool ok =
        folder_make(path_folder(&arena, path), err) &&
        (mkdir(path, 0777) == 0 || errno == EEXIST || error_errno(err, "cannot make the folder %s", path));
    arena_free(&arena);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *path_join(struct arena *arena, const char *folder, const char *path)
{
    char *whole = arena_printf(arena, "%s/%s", path[0] == '/' ? "" : folder, path);
    struct buf out = {0};
    size_t fixed = whole[0] == '/'; /* the start that ".." cannot take back */
    buf_add(&out, "/", fixed);
    char *rest = NULL;
    for (char *part = strtok_r(whole, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        bool up = text_equal(part, "..");
        if (up && out.size > fixed) {
            const char *slash = memrchr(out.data, '/', out.size - 1);
            buf_truncate(&out, slash ? (size_t)(slash - out.data) + 1 : 0);
        } else if (!text_equal(part, ".")) {
            buf_printf(&out, "%s/", part);
            fixed = up ? out.size : fixed;
        }
    }
    if (out.size > 1)
        buf_truncate(&out, out.size - 1);
    if (!out.size)
        buf_puts(&out, ".");
    return buf_finish(&out, arena);
}

char *path_folder(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_text(arena, ".");
    return arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_stem(struct arena *arena, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return arena_copy(arena, name, dot && dot != name ? (size_t)(dot - name) : strlen(name));
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), wanted = strlen(extension);
    return length > wanted && strcasecmp(path + length - wanted, extension) == 0;
}

char *path_absolute(struct arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return arena_text(arena, realpath(path, resolved) ? resolved : path);
}

bool path_is_same(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

char *path_relative(struct arena *arena, const char *folder, const char *path)
{
    const char *from = path_absolute(arena, folder), *to = path_absolute(arena, path);
    from = arena_printf(arena, "%s/", text_equal(from, "/") ? "" : from);
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    struct buf out = {0};
    for (const char *at = from + shared; *at; at++)
        buf_puts(&out, *at == '/' ? "../" : "");
    buf_puts(&out, to + shared);
    return buf_finish(&out, arena);
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = text_equal(folder, "/") ? 0 : strlen(folder);
    return text_starts(path, folder) && (!path[length] || path[length] == '/');
}

bool path_has_any_extension(const char *path, const char *const *extensions)
{
    while (*extensions && !path_has_extension(path, *extensions))
        extensions++;
    return *extensions != NULL;
}
