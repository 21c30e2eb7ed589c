/* The space files that are built into the binary. */
#include "base/embedded.h"
#include "base/file.h"
#include "space/spec.h"

#include <string.h>

#define BUILTIN_FOLDER "tune_spaces/"

const char *builtin_path(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        const char *rest = text_starts(file->path, BUILTIN_FOLDER) ? path_name(file->path) : "";
        if (*name && text_starts(rest, name) && text_equal(rest + strlen(name), ".yaml"))
            return file->path;
    }
    return NULL;
}

struct texts builtin_names(struct arena *arena)
{
    struct texts names = {0};
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (text_starts(file->path, BUILTIN_FOLDER))
            texts_add(&names, arena, path_stem(arena, file->path));
    return names;
}

const char *builtin_summary(struct arena *arena, const char *name)
{
    const char *text = embedded_text(builtin_path(name));
    text += strspn(text, "# ");
    return arena_copy(arena, text, strcspn(text, "\n"));
}
