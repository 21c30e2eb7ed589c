#include "compile/shortcuts.h"

#include "base/file.h"

#include <sys/statvfs.h>

static const double SPARE_DISK_BYTES = 4e9;

static bool has_spare_disk(const char *folder)
{
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && (double)disk.f_bavail * (double)disk.f_frsize > SPARE_DISK_BYTES;
}

/* Making the file costs as much as a compilation, so it waits for the same headers to come a second time. */
static const char *precompile(struct shortcuts *shortcuts, const struct compiling *compiling, struct key key)
{
    size_t slot = 0;
    while (slot < shortcuts->precompiled_count && !key_equal(shortcuts->precompiled[slot], key))
        slot++;
    const char *path = arena_printf(compiling->arena, "%s/%zu.pch", compiling->folder, slot);
    if (slot < shortcuts->precompiled_count)
        return file_exists(path) ? arena_printf(compiling->arena, "--use-pch=%s", path) : NULL;
    if (slot == PRECOMPILED_LIMIT)
        return NULL;
    bool is_first_time = map_add(&shortcuts->seen, key);
    if (is_first_time || !has_spare_disk(compiling->folder))
        return NULL;
    shortcuts->precompiled[shortcuts->precompiled_count++] = key;
    return arena_printf(compiling->arena, "--create-pch=%s", path);
}

const char *shortcut_choose(struct shortcuts *shortcuts, const struct compiling *compiling,
                            const struct texts *options)
{
    const struct source *source = compiling->unit->source;
    if (!compiling->toolchain->takes_shortcuts || shortcuts->distrusted)
        return NULL;
    if (source->self_contained)
        return "--minimal";
    if (!source->prologue_size || !compiling->folder)
        return NULL;
    return precompile(shortcuts, compiling,
                      key_join(key_of(source->body, source->prologue_size),
                               key_of_text(texts_join(options, compiling->arena, " "))));
}

bool shortcut_precompiles(const char *option)
{
    return option && !text_equal(option, "--minimal");
}
