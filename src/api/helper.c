#include "api/helper.h"

#include "base/file.h"
#include "base/process.h"
#include "base/version.h"
#include "cuda/library.h"

#include <stdlib.h>
#include <string.h>

/* Beside the library as it is installed, or as it is built; then on PATH. */
static const char *search(struct arena *arena)
{
    const char *named = getenv("GPUTUNE_PROGRAM");
    if (named && *named)
        return named;
    const char *folder = path_folder(arena, library_path(arena, (const void *)helper_find));
    const char *const beside[] = {path_join(arena, folder, "../bin/gputune"),
                                  path_join(arena, folder, "gputune")};
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        if (file_is_regular(beside[i]))
            return beside[i];
    return program_find(arena, "gputune");
}

/* The two exchange records as they lie in memory, so they must be of one release. */
static bool check_version(const char *path, struct error *err)
{
    struct buf output = {0};
    int status = 0;
    bool ok =
        program_run(&(struct texts){(const char *[]){path, "--version"}, 2}, NULL, &output, &status, err) &&
        (strstr(buf_text(&output), "gputune " VERSION "\n") ||
         error_set(err, ERROR_MACHINE, "%s is not gputune " VERSION ", as this library is", path));
    buf_free(&output);
    return ok;
}

const char *helper_find(const char *chosen, struct arena *arena, struct error *err)
{
    const char *path = chosen ? chosen : search(arena);
    if (!path)
        error_write(err, ERROR_MACHINE, "tuning needs the gputune command, which is not on PATH");
    else if (check_version(path, err))
        return path_absolute(arena, path);
    err->kind = ERROR_MACHINE;
    error_write_hint(
        err, "name the one that came with the library in GPUTUNE_PROGRAM, or in the option `program`");
    return NULL;
}
