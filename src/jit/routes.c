/*
 * One variant is built for each route. The builds are checked and timed in turn in one worker. Then each
 * route's load is timed in new processes, since only a process's first load shows what a program pays when it
 * starts.
 */
#include "jit/routes.h"

#include "base/file.h"
#include "base/scratch.h"
#include "jit/private_cache.h"
#include "measure/shortlist.h"
#include "source/ptx.h"
#include "store/ranking.h"

#include <string.h>

enum route_index { ROUTE_CUBIN, ROUTE_PTX_COLD, ROUTE_PTX_WARM, ROUTE_OLD_PTX, ROUTE_DEBUG, ROUTE_NVRTC };

static const struct route_row {
    const char *name, *description;
    enum route_index code; /* the route whose code it runs */
} rows[ROUTE_COUNT] = {
    {"cubin", "machine code for this GPU", ROUTE_CUBIN},
    {"ptx_cold", "PTX, with an empty driver cache", ROUTE_PTX_COLD},
    {"ptx_warm", "PTX, found in the driver cache", ROUTE_PTX_COLD},
    {"old_ptx", "PTX for an old GPU, empty cache", ROUTE_OLD_PTX},
    {"debug", "machine code built with -G", ROUTE_DEBUG},
    {"nvrtc", "compiled from source at run time", ROUTE_CUBIN},
};

struct route_timer {
    const struct context *context;
    const struct route_settings *settings;
    struct session *session;
    struct shortlist shortlist;
    struct arena *arena;
    struct route_report *report;
    struct scratch caches;
    struct candidate *builds[ROUTE_COUNT]; /* only for the routes with code of their own */
    struct series loads[ROUTE_COUNT], contexts;
};

static bool start_worker(struct route_timer *timer, const char *cache, struct error *err)
{
    const char *folder = path_join(timer->arena, timer->caches.path, cache);
    return session_open_gpu(timer->session, private_cache_environment(folder, timer->arena), err);
}

/* The stored winner, unless there is none or the baseline was asked for. Null on an error. */
static const struct value *choose_variant(struct route_timer *timer, struct store *store, struct error *err)
{
    const struct instance *instance = timer->shortlist.instance;
    struct trials stored = {0};
    uint64_t point = 0;
    if (!timer->settings->baseline && !shortlist_find_stored(&timer->shortlist, store, &stored, err))
        return NULL;
    const struct trial *best = ranking_of(&stored, timer->arena).best;
    if (!best || !space_point_of(instance->space, best->values, &point))
        return space_values(instance->space, instance->baseline, timer->arena);
    timer->report->is_winner = true;
    return best->values;
}

static void build_old_ptx(struct unit *unit, const struct toolchain *toolchain, struct arena *arena)
{
    (void)arena;
    unit->arch = toolchain->archs[0];
    unit->arch_suffix = '\0';
    unit->ptx_only = true;
}

static void build_for_debugging(struct unit *unit, const struct toolchain *toolchain, struct arena *arena)
{
    (void)toolchain;
    texts_add(&unit->options, arena, "-G");
}

static bool has_ptx_source(const struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        if (!source_is_cuda(plan->units[i].source))
            return true;
    return false;
}

static void add_other_builds(struct route_timer *timer)
{
    struct route *routes = timer->report->routes;
    const struct candidate *cubin = timer->builds[ROUTE_CUBIN];
    routes[ROUTE_OLD_PTX].description = arena_printf(timer->arena, "PTX for compute_%d, with an empty cache",
                                                     session_toolchain(timer->session)->archs[0]);
    if (has_ptx_source(&cubin->variant.plans[0])) {
        routes[ROUTE_OLD_PTX].failure = routes[ROUTE_DEBUG].failure =
            "the source is PTX already, and sets its own .target";
        return;
    }
    timer->builds[ROUTE_OLD_PTX] = shortlist_add_changed(&timer->shortlist, cubin, build_old_ptx);
    timer->builds[ROUTE_DEBUG] = shortlist_add_changed(&timer->shortlist, cubin, build_for_debugging);
}

/* The PTX that the cubin was made from, for the driver to compile. */
static const struct image *ptx_image(const struct image *cubin, struct arena *arena)
{
    struct image *image = arena_copy(arena, cubin, sizeof *image);
    image->code = image->ptx;
    image->code_size = strlen(image->ptx) + 1;
    image->code_key = key_of_text(image->ptx);
    return image;
}

static void add_ptx_build(struct route_timer *timer)
{
    const struct variant *cubin = &timer->builds[ROUTE_CUBIN]->variant;
    struct candidate *ptx = shortlist_add_copy(&timer->shortlist, timer->builds[ROUTE_CUBIN]);
    for (size_t size = 0; size < cubin->plan_count; size++)
        for (size_t i = 0; i < cubin->plans[size].unit_count; i++)
            ptx->variant.plans[size].images[i] = ptx_image(cubin->plans[size].images[i], timer->arena);
    timer->builds[ROUTE_PTX_COLD] = ptx;
}

/* The driver would refuse it, and that would look like the kernel's fault. */
static void drop_ptx_that_is_too_new(struct route_timer *timer, enum route_index index)
{
    const struct target *target = session_target(timer->session);
    const struct candidate *build = timer->builds[index];
    struct ptx_head head;
    if (!build || build->trial.result.outcome != OUTCOME_OK || !build->variant.plans[0].unit_count ||
        !ptx_read_head(build->variant.plans[0].images[0]->ptx, &head) ||
        head.version <= newest_ptx_version(target->cuda_version))
        return;
    bool is_from_source = has_ptx_source(&build->variant.plans[0]);
    timer->report->routes[index].failure = arena_printf(
        timer->arena, "%s PTX %d.%d, which is newer than the driver: that runs CUDA %d.%d at most",
        is_from_source
            ? "the source is"
            : arena_printf(timer->arena, "%s writes", session_toolchain(timer->session)->description),
        head.version / 10, head.version % 10, (int)target->cuda_version / 1000,
        (int)target->cuda_version % 1000 / 10);
    timer->builds[index] = NULL;
}

static bool compile_builds(struct route_timer *timer, const struct value *values, struct error *err)
{
    if (!shortlist_set_reference(&timer->shortlist, values, timer->settings->seed, err))
        return false;
    struct candidate *cubin = shortlist_add(&timer->shortlist, values, err);
    if (!cubin)
        return false;
    timer->builds[ROUTE_CUBIN] = cubin;
    add_other_builds(timer);
    if (!shortlist_compile(&timer->shortlist, err))
        return false;
    if (cubin->trial.result.outcome == OUTCOME_COMPILE_FAILED)
        return error_set(err, ERROR_INPUT, "the variant does not compile: %s", cubin->trial.result.reason);
    add_ptx_build(timer);
    drop_ptx_that_is_too_new(timer, ROUTE_PTX_COLD);
    drop_ptx_that_is_too_new(timer, ROUTE_OLD_PTX);
    return true;
}

static bool prepare(struct route_timer *timer, struct store *store, struct error *err)
{
    const struct toolchain *toolchain = session_toolchain(timer->session);
    const struct task task = session_task(timer->session, timer->shortlist.instance);
    struct route_report *report = timer->report;
    report->target = task.target;
    report->problem = task_problem_text(&task, timer->arena);
    if (toolchain->fallback_arch)
        return error_set(err, ERROR_MACHINE,
                         "%s cannot write machine code for sm_%d, so there is nothing to compare PTX with",
                         toolchain->description, (int)task.target.arch);
    const struct value *values = choose_variant(timer, store, err);
    if (!values)
        return false;
    report->variant =
        values_format(timer->arena, &timer->shortlist.instance->spec->scope.parameters, values, " ");
    return compile_builds(timer, values, err);
}

static bool check_builds(struct route_timer *timer, struct error *err)
{
    struct route *routes = timer->report->routes;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        if (!timer->builds[i])
            continue;
        const struct result *result = &timer->builds[i]->trial.result;
        if (!shortlist_enter(&timer->shortlist, timer->builds[i], err))
            return false;
        if (result->outcome != OUTCOME_OK)
            routes[i].failure =
                arena_printf(timer->arena, "%s: %s", outcome_name(result->outcome), result->reason);
    }
    const char *failure = routes[ROUTE_CUBIN].failure;
    return !failure || error_set(err, ERROR_ANSWER, "the variant failed: %s", failure);
}

static bool time_kernels(struct route_timer *timer, struct error *err)
{
    struct route *routes = timer->report->routes;
    if (!shortlist_load(&timer->shortlist, err) || !check_builds(timer, err) ||
        !shortlist_race(&timer->shortlist, &(struct race_reply){0}, err))
        return false;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        routes[i].time_ns = shortlist_time_ns(&timer->shortlist, timer->builds[rows[i].code]);
        routes[i].failure = routes[rows[i].code].failure;
    }
    return true;
}

static void add_sample(struct route_timer *timer, struct series *series, double time_ns)
{
    *ARENA_PUSH(timer->arena, series->samples_ns, series->count) = time_ns;
}

/* A warm load takes the cache that the same sample's cold load filled. */
static bool time_load(struct route_timer *timer, enum route_index index, uint32_t sample, struct error *err)
{
    enum route_index code = rows[index].code;
    struct load_times times;
    struct result result;
    /* The helpers go first, so that what the driver does once for any module is not counted. */
    if (!start_worker(timer, arena_printf(timer->arena, "%s-%u", rows[code].name, sample), err) ||
        !session_load_helpers(timer->session, err) ||
        !session_time_loading(timer->session, &timer->builds[code]->variant.plans[0], timer->arena, &times,
                              &result, err))
        return false;
    session_close_gpu(timer->session);
    if (result.outcome != OUTCOME_OK)
        return error_set(err, ERROR_MACHINE, "%s", result.reason);
    add_sample(timer, &timer->loads[index], (double)times.modules_ns);
    add_sample(timer, &timer->contexts, (double)times.context_ns);
    return true;
}

/* In a pool of its own with no cache, so that opening the compiler counts. */
static bool time_compilation(struct route_timer *timer, uint32_t sample, struct error *err)
{
    struct candidate *copy = candidate_copy(timer->builds[ROUTE_CUBIN]);
    struct pool *pool = pool_new(timer->context, session_toolchain(timer->session), 1,
                                 timer->settings->session.compile_timeout_ns);
    struct compilation compilation = {0};
    pool_bypass_cache(pool);
    compilation_add_plan(&compilation, pool, &copy->variant.plans[0]);
    bool ok = compilation_wait(&compilation, pool, err);
    double cubin_load_ns = timer->loads[ROUTE_CUBIN].samples_ns[sample];
    add_sample(timer, &timer->loads[ROUTE_NVRTC], (double)pool_count(pool).busy_ns + cubin_load_ns);
    compilation_release(&compilation, pool);
    pool_free(pool);
    candidate_free(copy);
    return ok;
}

static bool sample_each_load(struct route_timer *timer, uint32_t sample, struct error *err)
{
    for (enum route_index index = ROUTE_CUBIN; index < ROUTE_NVRTC; index++)
        if (!timer->report->routes[index].failure && !time_load(timer, index, sample, err))
            return false;
    return time_compilation(timer, sample, err);
}

static bool time_loads(struct route_timer *timer, struct error *err)
{
    struct route *routes = timer->report->routes;
    for (uint32_t sample = 0; sample < timer->settings->samples; sample++)
        if (!sample_each_load(timer, sample, err))
            return false;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        routes[i].load_samples = (uint32_t)timer->loads[i].count;
        routes[i].load_ns = series_median(timer->loads[i]);
    }
    timer->report->context_ns = series_median(timer->contexts);
    return true;
}

static bool open_shortlist(struct route_timer *timer, const struct spec *spec, struct error *err)
{
    timer->session = session_new(timer->context, &timer->settings->session);
    if (start_worker(timer, "steady", err) && session_open_compilers(timer->session, spec, NULL, 0, err))
        return shortlist_open(&timer->shortlist, timer->session, spec, timer->arena, err);
    session_close(timer->session);
    return false;
}

bool routes_measure(const struct context *context, const struct spec *spec, struct store *store,
                    const struct route_settings *settings, struct arena *arena, struct route_report *report,
                    struct error *err)
{
    struct route_timer timer = {.context = context, .settings = settings, .arena = arena, .report = report};
    *report = (struct route_report){.space = spec->name};
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        report->routes[i] = (struct route){.name = rows[i].name, .description = rows[i].description};
    bool ok = scratch_open(&timer.caches, arena, err) && open_shortlist(&timer, spec, err) &&
              prepare(&timer, store, err) && time_kernels(&timer, err) && time_loads(&timer, err);
    report->warnings = timer.shortlist.warnings;
    shortlist_close(&timer.shortlist);
    scratch_close(&timer.caches);
    return ok;
}
