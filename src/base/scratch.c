#include "base/scratch.h"

#include "base/file.h"
#include "base/key.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "gputune-scratch-"
/* An owner makes this file once it holds the folder's lock. */
#define OWNED_MARK ".owned"

/* Another machine's locks may not show here, so its folders must be told from ours. */
static const char *own_prefix(struct arena *arena)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return arena_printf(arena, PREFIX "%.8s-", key_format(key_of_text(host)).text);
}

static void remove_abandoned(const char *parent, const char *prefix, struct arena *arena)
{
    DIR *folder = opendir(parent);
    for (const struct dirent *item; folder && (item = readdir(folder));) {
        if (!text_starts(item->d_name, prefix))
            continue;
        struct stat status;
        int lock = openat(dirfd(folder), item->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (lock < 0)
            continue;
        if (fstat(lock, &status) == 0 && status.st_uid == getuid() &&
            faccessat(lock, OWNED_MARK, F_OK, 0) == 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            folder_remove(path_join(arena, parent, item->d_name));
        close(lock);
    }
    if (folder)
        closedir(folder);
}

bool scratch_open_in(struct scratch *scratch, const char *parent, struct arena *arena, struct error *err)
{
    const char *prefix = own_prefix(arena);
    remove_abandoned(parent, prefix, arena);
    char *path = path_join(arena, parent, arena_printf(arena, "%sXXXXXX", prefix));
    if (!mkdtemp(path))
        return error_errno(err, "cannot make a temporary folder in %s", parent);
    *scratch = (struct scratch){path, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (flock(scratch->lock, LOCK_EX) == 0)
        mkdirat(scratch->lock, OWNED_MARK, 0700);
    return true;
}

bool scratch_open(struct scratch *scratch, struct arena *arena, struct error *err)
{
    const char *variable = getenv("TMPDIR");
    if (scratch_open_in(scratch, path_absolute(arena, variable && *variable ? variable : "/tmp"), arena, err))
        return true;
    err->kind = ERROR_MACHINE;
    return error_hint(err, "set TMPDIR to a folder that can be written, and has room");
}

bool scratch_keep(struct scratch *scratch, const char *path, struct error *err)
{
    mode_t mask = umask(0);
    umask(mask);
    if (rename(scratch->path, path) != 0)
        return error_errno(err, "cannot make the folder %s", path);
    unlinkat(scratch->lock, OWNED_MARK, AT_REMOVEDIR);
    fchmod(scratch->lock, 0777 & ~mask);
    return true;
}

void scratch_close(struct scratch *scratch)
{
    if (!scratch->path)
        return;
    folder_remove(scratch->path);
    close(scratch->lock);
    scratch->path = NULL;
}
