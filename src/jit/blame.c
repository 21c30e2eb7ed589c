#include "jit/blame.h"

#include "base/file.h"
#include "jit/fix.h"

static bool belongs_to_driver(const char *path)
{
    const char *name = path_name(path);
    return text_starts(name, "libcuda.so") || text_starts(name, "libcupti") ||
           text_starts(name, "libnvidia-");
}

/* A library holds many kernels that a run never uses, so it is blamed only if the run compiled something. */
static bool is_to_blame(const struct binary_report *report, const struct observation *observation)
{
    enum fate fate = binary_fate(report);
    if (fate == FATE_JIT)
        return !report->is_library || observation->compiles || observation->cache_hits;
    return fate == FATE_CANNOT_RUN;
}

static struct finding missing_cubin(const struct binary_report *report, struct arena *arena)
{
    bool can_run = binary_fate(report) == FATE_JIT;
    struct finding finding = {
        .id = can_run ? "would_jit" : "cannot_run",
        .evidence = arena_printf(arena, "%s has code with no cubin for this GPU, which %s", report->path,
                                 can_run ? "is compiled when used" : "cannot run"),
        .advice = "if its kernels are the ones compiled, take a release made for this GPU",
    };
    if (!report->is_library)
        finding.advice = arena_printf(arena, "nvcc %s", fix_for(report, 1, arena).gencode);
    return finding;
}

static struct finding debug_build(const char *path, struct arena *arena)
{
    return (struct finding){
        "debug_build", arena_printf(arena, "%s was built with -G, which can make it 20 times slower", path),
        "remove -G"};
}

bool blame_files(struct observation *observation, struct audience audience, struct arena *arena)
{
    bool any_debug = false;
    for (size_t i = 0; i < observation->files.count; i++) {
        const char *path = observation->files.items[i];
        struct binary_report report;
        if (belongs_to_driver(path) || !binary_judge_path(path, audience, arena, &report, &(struct error){0}))
            continue;
        any_debug |= report.debug;
        if (report.debug)
            observation_add(observation, arena, debug_build(path, arena));
        if (is_to_blame(&report, observation))
            observation_add(observation, arena, missing_cubin(&report, arena));
    }
    return any_debug;
}
