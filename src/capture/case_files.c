/* A captured launch's data files. The injected library left room in each for a .npy header. */
#include "base/file.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "space/npy.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

const char *case_file(const struct captured_case *captured, size_t region, bool is_after)
{
    return arena_printf(captured->arena, "%s%s.npy",
                        text_to_name(captured->arena, captured->usages[region].name),
                        is_after ? ".after" : "");
}

static bool settle_file(struct captured_case *captured, size_t region, bool is_after)
{
    const struct usage *usage = &captured->usages[region];
    const char *path =
        path_join(captured->arena, captured->folder,
                  arena_printf(captured->arena, is_after ? REGION_AFTER : REGION_BEFORE, region));
    if (!usage->name)
        return unlink(path) == 0 || error_errno(captured->err, "cannot remove %s", path);
    struct buf header = {0};
    npy_write_header(usage->scalar, captured->seen->regions[region].bytes / scalar_bytes(usage->scalar),
                     REGION_HEADER_BYTES, &header);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    const char *final_path =
        path_join(captured->arena, captured->folder, case_file(captured, region, is_after));
    bool ok = file >= 0 && write(file, header.data, header.size) == (ssize_t)header.size &&
              rename(path, final_path) == 0;
    if (!ok)
        error_write_errno(captured->err, "cannot write %s", path);
    if (file >= 0)
        close(file);
    buf_free(&header);
    return ok;
}

bool case_settle_files(struct captured_case *captured)
{
    for (size_t i = 0; i < captured->seen->region_count; i++) {
        bool changed = captured->seen->regions[i].end_of_changes;
        if (!settle_file(captured, i, false) || (changed && !settle_file(captured, i, true)))
            return false;
    }
    return true;
}
