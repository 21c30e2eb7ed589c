#include "cuda/counters.h"

#include "base/text.h"
#include "cuda/counters_abi.h"
#include "cuda/library.h"

#include <math.h>

enum { PASS_LIMIT = 32 };

// clang-format off
#define PROFILER_FUNCTIONS(X) \
    X(ProfilerInitialize) \
    X(DeviceGetChipName) \
    X(ProfilerHostInitialize) \
    X(ProfilerHostDeinitialize) \
    X(ProfilerHostGetMetricProperties) \
    X(ProfilerHostConfigAddMetrics) \
    X(ProfilerHostGetConfigImageSize) \
    X(ProfilerHostGetConfigImage) \
    X(ProfilerHostEvaluateToGpuValues) \
    X(RangeProfilerEnable) \
    X(RangeProfilerDisable) \
    X(RangeProfilerGetCounterDataSize) \
    X(RangeProfilerCounterDataImageInitialize) \
    X(RangeProfilerSetConfig) \
    X(RangeProfilerStart) \
    X(RangeProfilerStop) \
    X(RangeProfilerPushRange) \
    X(RangeProfilerPopRange) \
    X(RangeProfilerDecodeData)
// clang-format on

struct functions {
#define PROFILER_FIELD(name) int (*(name))(void *call);
    PROFILER_FUNCTIONS(PROFILER_FIELD)
    int (*explain)(int status, const char **text);
};

static const struct symbol_row rows[] = {{"cuptiGetResultString", offsetof(struct functions, explain)},
#define PROFILER_ROW(name) {"cupti" #name, offsetof(struct functions, name)},
                                         PROFILER_FUNCTIONS(PROFILER_ROW)};

struct profiling {
    struct functions functions;
    struct counting counting;
    struct arena *arena;
    void *host, *profiler;
    struct texts metrics; /* those that the chip has */
    struct image_call config, data;
    struct error *err;
};

static bool call(struct profiling *profiling, int (*function)(void *), const char *name, void *record,
                 const void *end)
{
    ((struct call_head *)record)->size = (size_t)((const char *)end - (const char *)record);
    int status = function(record);
    const char *text = "an unknown error";
    if (status == PROFILER_NOT_PERMITTED || status == PROFILER_NOT_PERMITTED_IN_GUEST)
        return error_set(profiling->err, ERROR_MACHINE,
                         "the driver does not permit this user to read them (ERR_NVGPUCTRPERM)");
    if (status)
        profiling->functions.explain(status, &text);
    return !status || error_set(profiling->err, ERROR_MACHINE, "cupti%s failed: %s", name, text);
}

#define CALL(name, record, last)                                                                             \
    call(profiling, profiling->functions.name, #name, &(record), &(record).last + 1)

/* A chip with no memory of its own has no dram__ counters, and adding one would spoil all the others. */
static bool choose_metrics(struct profiling *profiling)
{
    for (size_t i = 0; i < profiling->counting.metric_count; i++) {
        struct properties_call metric = {.host = profiling->host, .name = profiling->counting.metrics[i]};
        if (CALL(ProfilerHostGetMetricProperties, metric, kind))
            texts_add(&profiling->metrics, profiling->arena, metric.name);
    }
    if (profiling->metrics.count)
        *profiling->err = (struct error){0};
    return profiling->metrics.count > 0;
}

static bool configure_host(struct profiling *profiling)
{
    struct call_head start = {0};
    struct chip_call chip = {.device = (size_t)profiling->counting.device};
    if (!CALL(ProfilerInitialize, start, reserved) || !CALL(DeviceGetChipName, chip, chip))
        return false;
    struct host_call host = {.chip = chip.chip};
    if (!CALL(ProfilerHostInitialize, host, host))
        return false;
    profiling->host = host.host;
    if (!choose_metrics(profiling))
        return false;
    struct metrics_call metrics = {
        .host = host.host, .names = profiling->metrics.items, .count = profiling->metrics.count};
    struct size_call size = {.object = host.host};
    if (!CALL(ProfilerHostConfigAddMetrics, metrics, count) ||
        !CALL(ProfilerHostGetConfigImageSize, size, size))
        return false;
    profiling->config = (struct image_call){
        .object = host.host, .size = size.size, .image = arena_new(profiling->arena, size.size, 1)};
    return CALL(ProfilerHostGetConfigImage, profiling->config, image);
}

static bool configure_device(struct profiling *profiling)
{
    struct enable_call enable = {.context = profiling->counting.cuda_context};
    if (!CALL(RangeProfilerEnable, enable, profiler))
        return false;
    profiling->profiler = enable.profiler;
    struct data_size_call size = {.profiler = enable.profiler,
                                  .names = profiling->metrics.items,
                                  .count = profiling->metrics.count,
                                  .ranges = 1,
                                  .nodes = 1};
    if (!CALL(RangeProfilerGetCounterDataSize, size, size))
        return false;
    profiling->data = (struct image_call){
        .object = enable.profiler, .size = size.size, .image = arena_new(profiling->arena, size.size, 1)};
    struct configure_call configure = {.profiler = enable.profiler,
                                       .config_size = profiling->config.size,
                                       .config = profiling->config.image,
                                       .data_size = size.size,
                                       .data = profiling->data.image,
                                       .range = PROFILER_USER_RANGE,
                                       .replay = PROFILER_USER_REPLAY,
                                       .ranges = 1,
                                       .levels = 1,
                                       .first_level = 1,
                                       .level = 1};
    return CALL(RangeProfilerCounterDataImageInitialize, profiling->data, image) &&
           CALL(RangeProfilerSetConfig, configure, level);
}

static bool run_passes(struct profiling *profiling, struct counted_work work)
{
    struct object_call plain = {.object = profiling->profiler};
    struct push_call push = {.profiler = profiling->profiler, .name = "variant"};
    struct stop_call stop = {.profiler = profiling->profiler};
    for (int pass = 0; !stop.finished && pass < PASS_LIMIT; pass++)
        if (!work.prepare(work.context) || !CALL(RangeProfilerStart, plain, object) ||
            !CALL(RangeProfilerPushRange, push, name) || !work.run(work.context) ||
            !CALL(RangeProfilerPopRange, plain, object) || !CALL(RangeProfilerStop, stop, finished))
            return false;
    return stop.finished ||
           error_set(profiling->err, ERROR_MACHINE, "CUPTI wanted more than %d passes", PASS_LIMIT);
}

static bool evaluate(struct profiling *profiling, double *values)
{
    struct size_call decode = {.object = profiling->profiler};
    struct evaluate_call evaluation = {.host = profiling->host,
                                       .data = profiling->data.image,
                                       .data_size = profiling->data.size,
                                       .names = profiling->metrics.items,
                                       .count = profiling->metrics.count};
    evaluation.values = arena_new(profiling->arena, profiling->metrics.count, sizeof *values);
    if (!CALL(RangeProfilerDecodeData, decode, size) ||
        !CALL(ProfilerHostEvaluateToGpuValues, evaluation, values))
        return false;
    for (size_t i = 0; i < profiling->counting.metric_count; i++) {
        size_t place = texts_find(&profiling->metrics, profiling->counting.metrics[i]);
        values[i] = place < profiling->metrics.count ? evaluation.values[place] : NAN;
    }
    return true;
}

static void release(struct profiling *profiling)
{
    struct object_call profiler = {{sizeof profiler, NULL}, profiling->profiler},
                       host = {{sizeof host, NULL}, profiling->host};
    if (profiler.object)
        profiling->functions.RangeProfilerDisable(&profiler);
    if (host.object)
        profiling->functions.ProfilerHostDeinitialize(&host);
}

bool counters_read(struct counting counting, struct counted_work work, struct arena *arena, double *values,
                   struct error *err)
{
    struct profiling profiling = {.counting = counting, .arena = arena, .err = err};
    bool ok = library_open(counting.library, rows, COUNT_OF(rows), &profiling.functions, err) &&
              configure_host(&profiling) && configure_device(&profiling) && run_passes(&profiling, work) &&
              evaluate(&profiling, values);
    release(&profiling);
    return ok;
}
