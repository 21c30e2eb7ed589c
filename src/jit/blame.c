#include "jit/blame.h"

#include "base/file.h"
#include "jit/fix.h"

#include <string.h>

static bool belongs_to_driver(const char *path)
{
    const char *name = path_name(path);
    return text_starts(name, "libcuda.so") || text_starts(name, "libcupti") ||
           text_starts(name, "libnvidia-");
}

/* Unpacking a vendor library's PTX takes long, so that is done only if the driver has reported JIT work. */
static bool may_have_run_through_jit(const struct binary_report *report,
                                     const struct observation *observation)
{
    enum fate fate = binary_fate(report);
    if (observation->compiles || observation->cache_hits)
        return fate >= FATE_UNKNOWN;
    return fate == FATE_JIT && !report->is_library;
}

static bool judge(const char *path, struct audience audience, const struct map *kernels,
                  const struct observation *observation, struct arena *arena, struct binary_report *report)
{
    struct error unreadable;
    if (belongs_to_driver(path) || !binary_judge_path(path, audience, arena, report, &unreadable))
        return false;
    audience.kernels = kernels;
    return !may_have_run_through_jit(report, observation) ||
           binary_judge_path(path, audience, arena, report, &unreadable);
}

/* A program loads many libraries that it never uses. One that cannot run matters only if the program fails.
 */
static bool is_to_blame(const struct binary_report *report, const struct observation *observation)
{
    bool is_program = !report->is_library && !strstr(path_name(report->path), ".so");
    enum fate fate = binary_fate(report);
    if (fate == FATE_CANNOT_RUN)
        return is_program || observation->exit_status;
    return report->ran_through_jit || (is_program && fate == FATE_JIT);
}

static struct finding missing_cubin(const struct binary_report *report, struct arena *arena)
{
    bool can_run = binary_fate(report) != FATE_CANNOT_RUN;
    struct finding finding = {
        .id = can_run ? "would_jit" : "cannot_run",
        .evidence = arena_printf(arena, "%s has code with no cubin for this GPU, which %s", report->path,
                                 can_run ? "is compiled when used" : "cannot run"),
        .advice = "if its kernels are the ones compiled, take a release made for this GPU",
    };
    if (binary_fate(report) == FATE_UNKNOWN)
        finding.advice = "it holds that PTX as text: give the driver a cubin or a fat binary in its place";
    else if (!report->is_library)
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
    struct map kernels = {0};
    for (size_t i = 0; i < observation->kernels.count; i++)
        map_add(&kernels, key_of_text(observation->kernels.items[i]));
    for (size_t i = 0; i < observation->files.count; i++) {
        const char *path = observation->files.items[i];
        struct binary_report report;
        if (!judge(path, audience, &kernels, observation, arena, &report))
            continue;
        observation->ran_through_jit |= report.ran_through_jit;
        any_debug |= report.debug;
        if (report.debug)
            observation_add(observation, arena, debug_build(path, arena));
        if (is_to_blame(&report, observation))
            observation_add(observation, arena, missing_cubin(&report, arena));
    }
    map_free(&kernels);
    return any_debug;
}
