#include "diagnose/routes.h"

#include "base/file.h"
#include "base/scratch.h"
#include "compile/order.h"
#include "diagnose/private_cache.h"
#include "spec/instance.h"
#include "store/ranking.h"

#include <string.h>

enum route_index { ROUTE_CUBIN, ROUTE_PTX_COLD, ROUTE_PTX_WARM, ROUTE_OLD_PTX, ROUTE_DEBUG, ROUTE_NVRTC };
enum { STEADY_ROUNDS = 15, STEADY_TIME_NS = 500000000 };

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
    const struct spec *spec;
    struct route_settings settings;
    struct arena *arena;
    struct route_report *report;
    struct scratch folder;
    struct toolchain toolchain;
    struct pool *pool;
    struct order order;
    struct instance *instance;
    struct plan helpers;
    struct plan plans[ROUTE_COUNT]; /* only for the routes with code of their own */
    struct series loads[ROUTE_COUNT], contexts;
    struct error *err;
};

static struct worker *open_worker(struct study *study, const char *cache)
{
    return worker_with_cache(path_join(study->arena, study->folder.path, cache), study->settings.device,
                             study->settings.timeout_ns, &study->report->target, study->arena, study->err);
}

/* Leaves `values` alone unless the latest run of these very files, on this GPU and problem, has a winner. */
static bool find_winner(struct study *study, struct store *store, const struct value **values)
{
    const struct spec *spec = study->spec;
    struct key problem = values_key(study->instance->problems[0], spec->scope.problem.count);
    struct run *runs = NULL;
    size_t count = 0;
    if (!store_list_runs(store, spec->name, study->arena, &runs, &count, study->err))
        return false;
    for (struct run *run = runs; run && run < runs + count; run++) {
        struct bundle stored = {0};
        if (!run->finished || !text_equal(run->target.name, study->report->target.name) ||
            !key_equal(values_key(run->problem, run->problem_names.count), problem))
            continue;
        if (!store_load_files(store, run, study->arena, &stored.files, &stored.file_count, study->err))
            return false;
        if (!key_equal(bundle_key(&stored), bundle_key(&spec->bundle)) ||
            run->parameter_names.count != spec->scope.parameters.count)
            continue;
        if (!store_load_trials(store, run, study->arena, study->err))
            return false;
        const struct trial *best = ranking_of(run, study->arena).best;
        uint64_t point = 0;
        study->report->is_winner = best && space_point_of(study->instance->space, best->values, &point);
        *values = study->report->is_winner ? best->values : *values;
        break;
    }
    return true;
}

static struct plan copy_plan(struct study *study, struct plan plan)
{
    plan.units = arena_copy(study->arena, plan.units, plan.unit_count * sizeof *plan.units);
    plan.images = arena_new(study->arena, plan.unit_count, sizeof(void *));
    for (size_t i = 0; i < plan.unit_count; i++)
        plan.units[i] = unit_copy(&plan.units[i], study->arena);
    return plan;
}

static void derive_plans(struct study *study)
{
    struct route *routes = study->report->routes;
    struct plan *old = &study->plans[ROUTE_OLD_PTX], *debug = &study->plans[ROUTE_DEBUG];
    *old = copy_plan(study, study->plans[ROUTE_CUBIN]);
    *debug = copy_plan(study, study->plans[ROUTE_CUBIN]);
    routes[ROUTE_OLD_PTX].description =
        arena_printf(study->arena, "PTX for compute_%d, with an empty cache", study->toolchain.archs[0]);
    for (size_t i = 0; i < old->unit_count; i++) {
        old->units[i].arch = study->toolchain.archs[0];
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
    *plan = copy_plan(study, study->plans[ROUTE_CUBIN]);
    for (size_t i = 0; i < plan->unit_count; i++) {
        struct image *image = arena_copy(study->arena, study->plans[ROUTE_CUBIN].images[i], sizeof *image);
        image->code = image->ptx;
        image->code_size = strlen(image->ptx) + 1;
        image->code_key = key_of_text(image->ptx);
        plan->images[i] = image;
    }
}

static const char *compile_failure(struct study *study, const struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        if (!plan->images[i]->built)
            return arena_printf(study->arena, "it does not compile: %s", plan->images[i]->reason);
    return NULL;
}

static bool compile_all(struct study *study, const struct value *values)
{
    struct workload *workload = study->instance->workloads;
    struct variant variant;
    struct result result;
    if (!instance_variant(study->instance, values, study->arena, &variant, &result, study->err))
        return false;
    if (result.outcome != OUTCOME_OK)
        return error_set(study->err, ERROR_ANSWER, "the variant cannot be launched: %s", result.reason);
    study->plans[ROUTE_CUBIN] = variant.plans[0];
    if (!workload->reference.present && workload_needs_reference(workload))
        workload->reference = copy_plan(study, variant.plans[0]);
    derive_plans(study);
    study->helpers = helpers_plan(study->report->target.arch, study->arena);
    order_plan(&study->order, study->pool, &study->helpers);
    order_workload(&study->order, study->pool, workload);
    order_plan(&study->order, study->pool, &study->plans[ROUTE_CUBIN]);
    size_t required = study->order.count;
    order_plan(&study->order, study->pool, &study->plans[ROUTE_OLD_PTX]);
    order_plan(&study->order, study->pool, &study->plans[ROUTE_DEBUG]);
    if (!order_wait(&study->order, study->pool, study->err))
        return false;
    const struct image *failure = order_failure(&(struct order){study->order.lines, required});
    if (failure)
        return error_set(study->err, ERROR_INPUT, "it does not compile: %s", failure->reason);
    for (enum route_index route = ROUTE_OLD_PTX; route <= ROUTE_DEBUG; route++)
        if (!study->report->routes[route].failure)
            study->report->routes[route].failure = compile_failure(study, &study->plans[route]);
    derive_ptx_plan(study);
    return plan_check_signatures(&study->plans[ROUTE_CUBIN], study->err) &&
           plan_check_signatures(&workload->reference, study->err) &&
           plan_check_signatures(&workload->setup, study->err);
}

/* Checks each route's output, and enters those that pass for the race. */
static bool check_routes(struct study *study, struct worker *worker, struct race_request *race,
                         enum route_index *entered)
{
    for (enum route_index index = ROUTE_CUBIN; index <= ROUTE_DEBUG; index++) {
        struct route *route = &study->report->routes[index];
        const struct trial_request trial = {.variant = {&study->plans[index], 1}, .timed = true};
        struct result result;
        if (rows[index].code != index || route->failure)
            continue;
        if (!worker_trial(worker, &trial, study->arena, &result, study->err))
            return false;
        if (result.outcome != OUTCOME_OK) {
            route->failure =
                arena_printf(study->arena, "%s: %s", outcome_name(result.outcome), result.reason);
            continue;
        }
        entered[race->count] = index;
        race->racers[race->count++] = (struct racer){
            study->plans[index], (uint32_t)fmax(1, fmin(STEADY_ROUNDS, STEADY_TIME_NS / result.time_ns))};
    }
    const char *failure = study->report->routes[ROUTE_CUBIN].failure;
    return !failure || error_set(study->err, ERROR_ANSWER, "the variant failed: %s", failure);
}

static bool time_kernels(struct study *study, struct worker *worker)
{
    const struct load_request load = {.workloads = study->instance->workloads, .count = 1, .seed = 1};
    struct race_request race = {arena_new(study->arena, ROUTE_COUNT, sizeof(struct racer)), 0, STEADY_ROUNDS};
    enum route_index entered[ROUTE_COUNT] = {ROUTE_CUBIN};
    struct race_reply reply = {0};
    struct result result;
    size_t culprit = 0;
    if (!worker_equip(worker, &study->helpers, study->err) ||
        !worker_load(worker, &load, study->arena, &result, &(struct texts){0}, study->err) ||
        (result.outcome == OUTCOME_OK &&
         (!check_routes(study, worker, &race, entered) ||
          !worker_race(worker, &race, study->arena, &reply, &result, &culprit, study->err))))
        return false;
    if (result.outcome != OUTCOME_OK)
        return error_set(study->err, ERROR_ANSWER, "the %s failed: %s", race.count ? "variant" : "reference",
                         result.reason);
    struct route *routes = study->report->routes;
    for (size_t i = 0; i < reply.count; i++)
        routes[entered[i]].time_ns =
            estimate_median(reply.racers[i].samples_ns, reply.racers[i].count).median;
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
    bool ok = worker && worker_equip(worker, &study->helpers, study->err) &&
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
    struct plan plan = copy_plan(study, study->plans[ROUTE_CUBIN]);
    struct pool *pool = pool_new(&study->toolchain, 1, study->settings.compile_timeout_ns);
    struct order order = {0};
    pool_bypass_cache(pool);
    order_plan(&order, pool, &plan);
    bool ok = order_wait(&order, pool, study->err);
    add_sample(study, &study->loads[ROUTE_NVRTC],
               (double)pool_count(pool).busy_ns + study->loads[ROUTE_CUBIN].samples_ns[sample]);
    order_release(&order, pool);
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
        routes[i].load_ns =
            routes[i].failure ? 0 : estimate_median(study->loads[i].samples_ns, study->loads[i].count).median;
    }
    study->report->context_ns = estimate_median(study->contexts.samples_ns, study->contexts.count).median;
    return true;
}

static bool prepare(struct study *study, struct store *store)
{
    const struct spec *spec = study->spec;
    struct route_report *report = study->report;
    const struct value *problem = spec_problem(spec, 0, study->arena);
    if (!toolchain_choose(&study->toolchain, &report->target, spec->compiler == COMPILER_NVCC, study->arena,
                          study->err) ||
        !(study->instance = instance_new(spec, problem, &report->target, study->err)))
        return false;
    if (study->toolchain.fallback_arch)
        return error_set(study->err, ERROR_MACHINE,
                         "%s cannot write machine code for sm_%d, so there is nothing to compare PTX with",
                         study->toolchain.description, (int)report->target.arch);
    const struct value *values =
        space_values(study->instance->space, study->instance->baseline, study->arena);
    if (!study->settings.baseline && !find_winner(study, store, &values))
        return false;
    report->problem = values_format(study->arena, &spec->scope.problem, problem, " ");
    report->variant = values_format(study->arena, &spec->scope.parameters, values, " ");
    study->pool = pool_new(&study->toolchain, 0, study->settings.compile_timeout_ns);
    return compile_all(study, values);
}

bool routes_measure(const struct spec *spec, struct store *store, struct route_settings settings,
                    struct arena *arena, struct route_report *report, struct error *err)
{
    struct study study = {.spec = spec, .settings = settings, .arena = arena, .report = report, .err = err};
    *report = (struct route_report){.space = spec->name};
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        report->routes[i] = (struct route){.name = rows[i].name, .description = rows[i].description};
    struct worker *worker = scratch_open(&study.folder, arena, err) ? open_worker(&study, "steady") : NULL;
    bool ok = worker && prepare(&study, store) && time_kernels(&study, worker);
    worker_free(worker);
    ok = ok && time_loads(&study);
    order_release(&study.order, study.pool);
    pool_free(study.pool);
    instance_free(study.instance);
    scratch_close(&study.folder);
    return ok;
}
