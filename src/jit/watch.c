#include "jit/watch.h"

#include "base/key.h"
#include "jit/cache_health.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *key;
    size_t offset;
} text_records[] = {
    {"CUDA_CACHE_DISABLE", offsetof(struct process_record, disable)},
    {"CUDA_CACHE_PATH", offsetof(struct process_record, path)},
    {"CUDA_CACHE_MAXSIZE", offsetof(struct process_record, max_size)},
    {"CUDA_FORCE_PTX_JIT", offsetof(struct process_record, force_jit)},
    {"CUDA_FORCE_JIT", offsetof(struct process_record, force_any_jit)},
    {"HOME", offsetof(struct process_record, home)},
};

struct gathering {
    struct arena *arena;
    struct observation *observation;
    struct map files, kernels;
    bool has_started_cuda;         /* the process being read */
    struct process_record process; /* the one being read */
};

static void take_record(void *context, const char *key, const char *value)
{
    struct gathering *gathering = context;
    struct process_record *process = &gathering->process;
    struct observation *observation = gathering->observation;
    for (size_t i = 0; i < COUNT_OF(text_records); i++)
        if (text_equal(key, text_records[i].key))
            *(const char **)((char *)process + text_records[i].offset) = arena_text(gathering->arena, value);
    if (text_equal(key, "file") && map_add(&gathering->files, key_of_text(value)))
        texts_add(&observation->files, gathering->arena, arena_text(gathering->arena, value));
    if (text_equal(key, "kernel") && map_add(&gathering->kernels, key_of_text(value)))
        texts_add(&observation->kernels, gathering->arena, arena_text(gathering->arena, value));
    if (text_equal(key, "nvrtc")) {
        observation->nvrtc_compiles++;
        observation->nvrtc_ns += strtoull(value, NULL, 10);
    }
    gathering->has_started_cuda |= text_equal(key, "started");
    bool compile = text_equal(key, "compile"), load = text_equal(key, "load"),
         store = text_equal(key, "store");
    process->compiles += compile;
    process->stores += store;
    process->finished |= text_equal(key, "finished");
    observation->cache_hits += load;
    observation->compile_ns += compile ? strtoull(value, NULL, 10) : 0;
    observation->cache_ns += load || store ? strtoull(value, NULL, 10) : 0;
}

static void end_process(void *context)
{
    struct gathering *gathering = context;
    struct observation *observation = gathering->observation;
    struct process_record process = gathering->process;
    gathering->process = (struct process_record){0};
    if (!gathering->has_started_cuda) /* it only compiled */
        return;
    gathering->has_started_cuda = false;
    observation->processes++;
    observation->compiles += process.compiles;
    observation->cache_stores += process.stores;

    cache_health_check(&process, gathering->arena, observation);
    if (!process.finished)
        observation_add(observation, gathering->arena,
                        (struct finding){"incomplete",
                                         "a process was killed, skipped its exit handlers or is still "
                                         "running, so its last JIT work may be missing",
                                         "let it exit normally for exact counts"});
}

static struct finding nvrtc_finding(const struct observation *observation, struct arena *arena)
{
    return (struct finding){
        "nvrtc",
        arena_printf(arena, "the program compiled source with NVRTC %" PRIu64 " time%s, which took %s",
                     observation->nvrtc_compiles, plural(observation->nvrtc_compiles),
                     format_duration((double)observation->nvrtc_ns).text),
        "keep the cubins between runs, or build those kernels ahead of time; a framework may have a setting "
        "for its own kernel cache"};
}

bool watch_program(struct injection *injection, struct arena *arena, struct observation *observation,
                   struct error *err)
{
    struct gathering gathering = {.arena = arena, .observation = observation};
    *observation = (struct observation){.cold = injection->cold};
    injection->watched |= WATCH_JIT;
    injection_add_reader(injection, (struct log_reader){take_record, end_process, &gathering});
    bool ok = injection_run(injection, arena, err);
    observation->exit_status = injection->exit_status;
    observation->wall_ns = injection->wall_ns;
    if (observation->nvrtc_compiles)
        observation_add(observation, arena, nvrtc_finding(observation, arena));
    map_free(&gathering.files);
    map_free(&gathering.kernels);
    return ok;
}
