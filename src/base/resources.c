#include "base/resources.h"

#include "base/file.h"
#include "base/text.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file's number at `position`, or infinity: "max", -1 and no file all mean no limit. */
static double read_limit(struct arena *arena, const char *folder, const char *name, int position)
{
    struct buf content = {0};
    struct error ignored;
    file_read(path_join(arena, folder, name), 4096, &content, &ignored);
    char *at = buf_finish(&content, arena);
    double number = 0;
    for (int i = 0; i <= position; i++)
        number = strtod(at, &at);
    return number > 0 ? number : INFINITY;
}

static void apply_folder(struct resources *resources, struct arena *arena, const char *folder)
{
    double quota =
        fmin(read_limit(arena, folder, "cpu.max", 0), read_limit(arena, folder, "cpu.cfs_quota_us", 0));
    double period =
        fmin(read_limit(arena, folder, "cpu.max", 1), read_limit(arena, folder, "cpu.cfs_period_us", 0));
    double memory = fmin(read_limit(arena, folder, "memory.max", 0),
                         read_limit(arena, folder, "memory.limit_in_bytes", 0));
    if (isfinite(period) && quota / period < resources->cores)
        resources->cores = (uint32_t)ceil(quota / period);
    if (memory < (double)resources->memory_bytes)
        resources->memory_bytes = (uint64_t)memory;
}

void resources_apply_groups(struct resources *resources, const char *root, const char *membership)
{
    struct arena arena = {0};
    char *lines = arena_text(&arena, membership), *rest = NULL;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || line[0] != '/')
            continue;
        /* A limit on any ancestor binds too. */
        for (const char *group = line;; group = path_folder(&arena, group)) {
            apply_folder(resources, &arena, arena_printf(&arena, "%s/%s%s", root, controllers, group));
            if (text_equal(group, "/"))
                break;
        }
    }
    arena_free(&arena);
}

struct resources resources_available(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    struct resources resources = {
        .cores = (uint32_t)MAX(cores, 1),
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
    };
    struct buf membership = {0};
    struct error ignored;
    file_read("/proc/self/cgroup", 65536, &membership, &ignored);
    resources_apply_groups(&resources, "/sys/fs/cgroup", buf_text(&membership));
    buf_free(&membership);
    return resources;
}
