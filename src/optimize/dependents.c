#include "optimize/dependents.h"

#include "base/file.h"

#include <string.h>

/* One that cannot be read, or that includes a macro, may include anything. */
static bool includes_any(const struct tree_source *source, const struct map *names)
{
    for (size_t i = 0; i < source->includes.count; i++)
        if (!source->includes.items[i][0] || map_find(names, key_of_text(source->includes.items[i]), NULL))
            return true;
    return !source->text;
}

/* As by -include, or after the build has copied it. A header that no source includes must come in some such
 * way. */
static bool may_come_in_otherwise(const struct tree *tree, const char *path)
{
    static const char *const compiled[] = {".cu", ".c", ".cc", ".cpp", ".cxx", NULL};
    bool is_included = false, is_forced = false;
    for (size_t i = 0; i < tree->source_count; i++)
        is_included |= texts_contain(&tree->sources[i].includes, path_name(path));
    for (size_t i = 0; i < tree->build_texts.count; i++)
        is_forced |= text_contains_any(tree->build_texts.items[i], "-include") &&
                     strstr(tree->build_texts.items[i], path_name(path));
    for (size_t i = 0; i < tree->link_count; i++)
        is_forced |= text_equal(path_name(tree->links[i].target), path_name(path));
    return !path_has_any_extension(path, compiled) && (!is_included || is_forced);
}

struct texts tree_dependents(const struct tree *tree, const struct texts *files, struct arena *arena)
{
    struct texts found = {0};
    struct map names = {0};
    bool *is_found = arena_new(arena, tree->source_count, sizeof *is_found), takes_all = false;
    for (size_t i = 0; i < files->count; i++) {
        texts_add(&found, arena, files->items[i]);
        map_add(&names, key_of_text(path_name(files->items[i])));
    }
    for (size_t known = 0; known < found.count;) {
        for (; known < found.count; known++)
            takes_all = takes_all || may_come_in_otherwise(tree, found.items[known]);
        for (size_t i = 0; i < tree->source_count; i++) {
            if (is_found[i] || !(takes_all || includes_any(&tree->sources[i], &names)))
                continue;
            is_found[i] = true;
            texts_add(&found, arena, tree->sources[i].path);
            map_add(&names, key_of_text(path_name(tree->sources[i].path)));
        }
    }
    map_free(&names);
    return found;
}
