#include "compile/backend.h"

#include "base/file.h"

const char *compiling_arch_option(const struct compiling *compiling, bool virtual)
{
    const struct unit *unit = compiling->unit;
    const char suffix[] = {unit->arch_suffix, '\0'};
    return arena_printf(compiling->arena, "-arch=%s_%d%s", virtual ? "compute" : "sm", unit->arch, suffix);
}

/* Only a computed #include still needs them: every other header of the user's is in the text. */
void compiling_add_user_folders(const struct compiling *compiling, struct texts *options)
{
    const struct source *source = compiling->unit->source;
    struct arena *arena = compiling->arena;
    for (size_t i = 0; source->computed_include && i < source->folders.count; i++)
        texts_add(options, arena,
                  arena_printf(arena, "-I%s", path_absolute(arena, source->folders.items[i])));
}

bool kernel_name_is_mangled(const char *name)
{
    return text_starts(name, "_Z") && text_is_name(name);
}
