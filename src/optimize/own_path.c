#include "optimize/own_path.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* As after a space or -I, and not in ./app or $(DIR)/app. */
static bool starts_path(const char *text, const char *at)
{
    return at == text || strchr(" \t\n\"'=:,;(<>@", at[-1]) ||
           (at - text >= 2 && at[-2] == '-' && isalpha((unsigned char)at[-1]));
}

static const char *find_path(const char *text, const char *path)
{
    for (const char *at = text; (at = strstr(at, path)); at++)
        if (starts_path(text, at) && (!at[strlen(path)] || strchr("/ \t\r\n\"':,;)", at[strlen(path)])))
            return at;
    return NULL;
}

const char *own_path_find(const char *root, const char *text, size_t *length)
{
    const char *typed = getenv("PWD"); /* which may lead through a link */
    const char *spelling = typed && find_path(text, typed) && path_is_same(typed, root) ? typed : root;
    *length = strlen(spelling);
    return find_path(text, spelling);
}

static bool has_path_from_home(const char *root, const char *text)
{
    static const char *const homes[] = {"~", "$HOME", "$(HOME)", "${HOME}", "$ENV{HOME}"};
    struct arena arena = {0};
    const char *home = path_absolute(&arena, getenv("HOME") ? getenv("HOME") : "");
    bool has = false;
    for (size_t i = 0; home[0] && path_is_within(root, home) && i < COUNT_OF(homes); i++)
        has |= find_path(text, arena_printf(&arena, "%s%s", homes[i], root + strlen(home))) != NULL;
    arena_free(&arena);
    return has;
}

bool own_path_refuse(const char *root, const char *text, const char *what, struct error *err)
{
    if (!own_path_find(root, text, &(size_t){0}) && !has_path_from_home(root, text))
        return true;
    error_write(err, ERROR_INPUT, "%s has the absolute path %s, and so leads from a copy back into your tree",
                what, root);
    return error_hint(
        err, "make the path relative. If it is in a generated file, remove that, and let the build make it");
}
