#include "jit/routes.h"

#include "base/file.h"
#include "base/scratch.h"
#include "jit/private_cache.h"
#include "measure/session.h"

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

struct study {
    struct lab lab;
    struct route_settings settings;
    struct arena *arena;
    struct route_report *report;
    struct scratch folder;
    struct plan plans[ROUTE_COUNT]; /* only for the routes with code of their own */
    struct series loads[ROUTE_COUNT], contexts;
    struct error *err;
};

static struct worker *open_worker(struct study *study, const char *cache)
{
    return worker_with_cache(path_join(study->arena, study->folder.path, cache), study->settings.device,
                             study->settings.timeout_ns, &study->report->target, study->arena, study->err);
}

/* Leaves `values` alone unless a winner is stored. */
static bool find_winner(struct study *study, struct store *store, const struct value **values)
{
    const struct run *run = NULL;
    uint64_t point = 0;
    if (!lab_find_run(&study->lab, store, &run))
        return false;
    const struct trial *best = run ? ranking_of(&run->trials, study->arena).best : NULL;
    study->report->is_winner = best && space_point_of(study->lab.instance->space, best->values, &point);
    *values = study->report->is_winner ? best->values : *values;
    return true;
}

static void derive_plans(struct study *study)
{
    struct route *routes = study->report->routes;
    struct plan *old = &study->plans[ROUTE_OLD_PTX], *debug = &study->plans[ROUTE_DEBUG];
    *old = lab_copy_plan(&study->lab, study->plans[ROUTE_CUBIN]);
    *debug = lab_copy_plan(&study->lab, study->plans[ROUTE_CUBIN]);
    routes[ROUTE_OLD_PTX].description =
        arena_printf(study->arena, "PTX for compute_%d, with an empty cache", study->lab.toolchain.archs[0]);
    for (size_t i = 0; i < old->unit_count; i++) {
        old->units[i].arch = study->lab.toolchain.archs[0];
        old->units[i].arch_suffix = '\0';
        old->units[i].ptx_only = true;
        texts_add(&debug->units[i].options, study->arena, "-G");
        if (old->units[i].source->compiler == COMPILER_PTX)
            routes[ROUTE_OLD_PTX].failure = routes[ROUTE_DEBUG].failure =
                "the source is PTX already, and sets its own .target";
    }
    if (routes[ROUTE_DEBUG].failure)
        old->unit_count = debug->unit_count = 0;
}

/* The PTX that the cubin was made from. */
static void derive_ptx_plan(struct study *study)
{
    struct plan *plan = &study->plans[ROUTE_PTX_COLD];
    *plan = lab_copy_plan(&study->lab, study->plans[ROUTE_CUBIN]);
    for (size_t i = 0; i < plan->unit_count; i++) {
        struct image *image = arena_copy(study->arena, study->plans[ROUTE_CUBIN].images[i], sizeof *image);
        image->code = image->ptx;
        image->code_size = strlen(image->ptx) + 1;
        image->code_key = key_of_text(image->ptx);
        plan->images[i] = image;
    }
}

static bool compile_all(struct study *study, const struct value *values)
{
    struct lab *lab = &study->lab;
    if (!lab_plan(lab, values, &study->plans[ROUTE_CUBIN]))
        return false;
    derive_plans(study);
    for (enum route_index index = ROUTE_CUBIN; index <= ROUTE_DEBUG; index++)
        compilation_add_plan(&lab->order, lab->pool, &study->plans[index]);
    if (!lab_compile(lab, study->plans[ROUTE_CUBIN]))
        return false;
    const char *failure = lab_compile_failure(lab, &study->plans[ROUTE_CUBIN]);
    if (failure)
        return error_set(study->err, ERROR_INPUT, "%s", failure);
    derive_ptx_plan(study);
    return true;
}

/* Checks each route's output, and enters those that pass for the race. */
static bool check_routes(struct study *study, struct worker *worker, struct race_request *race,
                         enum route_index *entered)
{
    for (enum route_index index = ROUTE_CUBIN; index <= ROUTE_DEBUG; index++) {
        struct route *route = &study->report->routes[index];
        struct result result;
        if (rows[index].code != index || route->failure)
            continue;
        entered[race->count] = index;
        if (!lab_enter(&study->lab, worker, &study->plans[index], race, &result))
            return false;
        if (result.outcome != OUTCOME_OK)
            route->failure =
                arena_printf(study->arena, "%s: %s", outcome_name(result.outcome), result.reason);
    }
    const char *failure = study->report->routes[ROUTE_CUBIN].failure;
    return !failure || error_set(study->err, ERROR_ANSWER, "the variant failed: %s", failure);
}

static bool time_kernels(struct study *study, struct worker *worker)
{
    struct race_request race = {.racers = arena_new(study->arena, ROUTE_COUNT, sizeof(struct racer))};
    enum route_index entered[ROUTE_COUNT] = {ROUTE_CUBIN};
    struct race_reply reply = {0};
    if (!lab_load(&study->lab, worker, false) || !check_routes(study, worker, &race, entered) ||
        !lab_race(&study->lab, worker, &race, &reply))
        return false;
    struct route *routes = study->report->routes;
    for (size_t i = 0; i < reply.count; i++)
        routes[entered[i]].time_ns = series_median(reply.racers[i]);
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        routes[i].time_ns = routes[rows[i].code].time_ns;
        routes[i].failure = routes[rows[i].code].failure;
    }
    return true;
}

static void add_sample(struct study *study, struct series *series, double time_ns)
{
    *ARENA_PUSH(study->arena, series->samples_ns, series->count) = time_ns;
}

/* In a new process each time. A warm load takes the cache that the same sample's cold load filled. */
static bool time_load(struct study *study, enum route_index index, uint32_t sample)
{
    struct worker *worker =
        open_worker(study, arena_printf(study->arena, "%s-%u", rows[rows[index].code].name, sample));
    struct load_times times;
    struct result result;
    bool ok = worker && worker_equip(worker, &study->lab.helpers, study->err) &&
              worker_time_loading(worker, &study->plans[rows[index].code], study->arena, &times, &result,
                                  study->err) &&
              (result.outcome == OUTCOME_OK || error_set(study->err, ERROR_MACHINE, "%s", result.reason));
    worker_free(worker);
    if (ok) {
        add_sample(study, &study->loads[index], (double)times.modules_ns);
        add_sample(study, &study->contexts, (double)times.context_ns);
    }
    return ok;
}

/* In a new process too, so that opening the compiler counts. */
static bool time_compilation(struct study *study, uint32_t sample)
{
    struct plan plan = lab_copy_plan(&study->lab, study->plans[ROUTE_CUBIN]);
    struct pool *pool = pool_new(&study->lab.toolchain, 1, study->settings.compile_timeout_ns);
    struct compilation order = {0};
    pool_bypass_cache(pool);
    compilation_add_plan(&order, pool, &plan);
    bool ok = compilation_wait(&order, pool, study->err);
    add_sample(study, &study->loads[ROUTE_NVRTC],
               (double)pool_count(pool).busy_ns + study->loads[ROUTE_CUBIN].samples_ns[sample]);
    compilation_release(&order, pool);
    pool_free(pool);
    return ok;
}

static bool time_loads(struct study *study)
{
    struct route *routes = study->report->routes;
    for (uint32_t sample = 0; sample < study->settings.samples; sample++)
        for (enum route_index index = ROUTE_CUBIN; index <= ROUTE_NVRTC; index++)
            if (!routes[index].failure &&
                !(index == ROUTE_NVRTC ? time_compilation(study, sample) : time_load(study, index, sample)))
                return false;
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        routes[i].load_samples = (uint32_t)study->loads[i].count;
        routes[i].load_ns = routes[i].failure ? 0 : series_median(study->loads[i]);
    }
    study->report->context_ns = series_median(study->contexts);
    return true;
}

static bool prepare(struct study *study, struct store *store)
{
    const struct spec *spec = study->lab.spec;
    struct route_report *report = study->report;
    if (!lab_open(&study->lab, study->settings.compile_timeout_ns))
        return false;
    if (study->lab.toolchain.fallback_arch)
        return error_set(study->err, ERROR_MACHINE,
                         "%s cannot write machine code for sm_%d, so there is nothing to compare PTX with",
                         study->lab.toolchain.description, (int)report->target.arch);
    const struct value *values =
        space_values(study->lab.instance->space, study->lab.instance->baseline, study->arena);
    if (!study->settings.baseline && !find_winner(study, store, &values))
        return false;
    report->problem =
        values_format(study->arena, &spec->scope.problem, study->lab.instance->problems[0], " ");
    report->variant = values_format(study->arena, &spec->scope.parameters, values, " ");

    return compile_all(study, values);
}

bool routes_measure(const struct spec *spec, struct store *store, struct route_settings settings,
                    struct arena *arena, struct route_report *report, struct error *err)
{
    struct study study = {.lab = {.spec = spec, .target = &report->target, .arena = arena, .err = err},
                          .settings = settings,
                          .arena = arena,
                          .report = report,
                          .err = err};
    *report = (struct route_report){.space = spec->name};
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        report->routes[i] = (struct route){.name = rows[i].name, .description = rows[i].description};
    struct worker *worker = scratch_open(&study.folder, arena, err) ? open_worker(&study, "steady") : NULL;
    bool ok = worker && prepare(&study, store) && time_kernels(&study, worker);
    worker_free(worker);
    ok = ok && time_loads(&study);
    lab_close(&study.lab);
    scratch_close(&study.folder);
    return ok;
}
