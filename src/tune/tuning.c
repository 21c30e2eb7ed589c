#include "tune/tuning.h"

#include "base/fingerprint.h"
#include "tune/reference_choice.h"
#include "tune/steady_load.h"
#include "tune/tuning_state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The points of a larger space are listed again after a pause, to save memory. */
enum { KEPT_SPACE_LIMIT = 1 << 16 };

const char *shard_text(struct shard shard, struct arena *arena)
{
    return shard.count ? arena_printf(arena, "%" PRIu64 "/%" PRIu64, shard.index + 1, shard.count) : "";
}

static void add_data_file(struct method *method, const struct data_file *file, struct arena *arena)
{
    if (file->path)
        texts_add_once(&method->inputs, arena,
                       fingerprint_new(arena, file->name, file->offset, file->bytes, file->digest));
}

static void note_inputs(struct method *method, const struct instance *instance,
                        const struct toolchain *toolchain, struct arena *arena)
{
    const struct workload *workload = &instance->workloads[0];
    struct key key = toolchain->environment_key;
    if (instance->spec->function.fingerprint)
        texts_add(&method->inputs, arena, instance->spec->function.fingerprint);
    for (size_t i = 0; i < workload->buffer_count; i++) {
        add_data_file(method, &workload->buffers[i].fill.file, arena);
        add_data_file(method, &workload->buffers[i].expect, arena);
    }
    for (size_t i = 0; i < toolchain->outside_headers.count; i++)
        texts_add(&method->inputs, arena, arena_text(arena, toolchain->outside_headers.items[i]));
    for (size_t i = 0; i < method->inputs.count; i++)
        key = key_join(key, fingerprint_key(method->inputs.items[i]));
    method->inputs_key = key.low;
}

static struct run *new_run(const struct tuning_request *request, struct instance *instance)
{
    const struct tune_settings *settings = request->settings;
    const struct toolchain *toolchain = session_toolchain(request->session);
    struct arena *arena = request->arena;
    struct run *run = arena_new(arena, 1, sizeof *run);
    *run = (struct run){
        .task = session_task(request->session, instance),
        .method = {arena_text(arena, toolchain->description), settings->search.strategy,
                   settings->search.seed, .reference = ""},
        .coverage = {instance->space->total, instance->space->valid, shard_text(settings->shard, arena),
                     .doubts_call = request->spec->is_bound, .replaces = settings->replaces},
        .trials = {request->spec->scope.parameters,
                   .rank_by_energy = settings->session.mode.objective == OBJECTIVE_ENERGY},
        .effort.compilers = pool_size(session_pool(request->session)),
        .advice = "",
        .provenance = provenance_new(session_target(request->session), arena),
    };
    texts_add(&run->method.checked_on, arena, data_kind_row(DATA_TIMING)->name);
    note_inputs(&run->method, instance, toolchain, arena);
    if (settings->shard.count)
        run->coverage.valid = space_take_share(instance->space, settings->shard.index, settings->shard.count);
    texts_merge(&run->warnings, arena, &request->spec->warnings);
    warn_of_changing_data(instance->workloads, run, arena);
    if (instance->baseline_warning)
        texts_add_once(&run->warnings, arena, arena_text(arena, instance->baseline_warning));
    if (toolchain->warning)
        texts_add_once(&run->warnings, arena, arena_text(arena, toolchain->warning));
    return run;
}

static void count_planned_variants(struct tuning *tuning)
{
    uint64_t valid = tuning->run->coverage.valid;
    uint64_t limit = tuning->request.settings->search.max_evals;
    bool is_limited = limit && (!valid || limit < valid);
    tuning->tracker.total = is_limited ? limit : valid;
}

static void report_progress(void *tracker)
{
    tracker_report(tracker);
}

struct tuning *tuning_new(const struct tuning_request *request, const struct value *problem,
                          struct error *err)
{
    const struct tune_settings *settings = request->settings;
    struct search_settings search = settings->search;
    search.budget_ns = request->budget_ns ? request->budget_ns : search.budget_ns;
    struct tracker tracker = tracker_start(request->started_ns, search.budget_ns, request->observer);
    tracker.shape = request->place;
    tracker.shape_count = request->problem_count;
    struct instance *instance = instance_new(request->spec, problem, session_target(request->session), err);
    if (!instance)
        return NULL;
    struct run *run = new_run(request, instance);
    struct tuning *tuning = memory_new(1, sizeof *tuning);
    *tuning = (struct tuning){
        .request = *request,
        .search = search,
        .instance = instance,
        .run = run,
        .tracker = tracker,
        .history = {request->store, run, &request->spec->bundle, settings->fresh,
                    settings->session.timeout_ns},
        .kernels = {request->session, instance, NULL, &tuning->tracker, request->arena,
                    .warnings = &run->warnings},
        .pool_before = pool_count(session_pool(request->session)),
        .own_companions = {request->spec, (const struct run *const *)&tuning->run, .run_count = 1},
        .companions = request->shapes ? &request->shapes->companions : &tuning->own_companions,
    };
    count_planned_variants(tuning);
    session_set_ticker(request->session, (struct ticker){report_progress, &tuning->tracker});
    return tuning;
}

struct run *tuning_run(const struct tuning *tuning)
{
    return tuning->run;
}

const struct instance *tuning_instance(const struct tuning *tuning)
{
    return tuning->instance;
}

static struct search_request search_request_of(struct tuning *tuning)
{
    return (struct search_request){
        .context = tuning->request.context,
        .settings = &tuning->search,
        .space = tuning->instance->space,
        .valid = tuning->run->coverage.valid,
        .has_baseline = true,
        .baseline = tuning->instance->baseline,
        .evaluator = kernel_evaluator(&tuning->kernels),
        .history = tuning->history,
        .tracker = &tuning->tracker,
        .arena = tuning->request.arena,
    };
}

bool tuning_is_one_of_many(const struct tuning *tuning)
{
    return tuning->request.shapes && tuning->request.shapes->has_many;
}

bool tuning_search(struct tuning *tuning, struct error *err)
{
    struct shape_search *shapes = tuning->request.shapes;
    struct search_request request = search_request_of(tuning);
    if (tuning_is_one_of_many(tuning) && shapes->run_count)
        request.shapes = shape_model_new(shapes->runs, shapes->run_count, &tuning->run->task);
    bool ok = search_with_reference(&tuning->kernels, &request, tuning->run, err);
    shape_model_free(request.shapes);
    if (shapes)
        shapes->runs[shapes->run_count++] = tuning->run;
    return ok;
}

bool tuning_is_out_of_time(const struct tuning *tuning)
{
    return tracker_spent(&tuning->tracker) >= 1;
}

bool tuning_try(struct tuning *tuning, const struct points *points, uint64_t budget_ns, struct error *err)
{
    struct run *run = tuning->run;
    struct search_request request = search_request_of(tuning);
    struct search_report report;
    if (!trials_count_passed(&run->trials)) /* it may have no reference that works */
        return true;
    request.only = points;
    tracker_allow(&tuning->tracker, budget_ns);
    if (!search_run(&request, &run->trials, &report, err))
        return false;
    run->effort.measured += report.measured;
    return report.reference_failure.outcome == OUTCOME_OK ||
           reference_error(&report.reference_failure, " when it ran again", err);
}

void tuning_count_compiling(struct tuning *tuning)
{
    struct pool_counts now = pool_count(session_pool(tuning->request.session));
    tuning->run->effort.compiled += now.compiled - tuning->pool_before.compiled;
    tuning->run->effort.compiler_ns += now.busy_ns - tuning->pool_before.busy_ns;
    tuning->pool_before = now;
}

void tuning_pause(struct tuning *tuning)
{
    struct instance *instance = tuning->instance;
    tuning_count_compiling(tuning);
    tracker_pause(&tuning->tracker);
    checker_unload(reference_checker(tuning->kernels.reference));
    if (!instance->space->listed || instance->space->valid > KEPT_SPACE_LIMIT) {
        space_free(instance->space);
        instance->space = NULL;
    }
}

bool tuning_resume(struct tuning *tuning, size_t place, struct error *err)
{
    struct instance *instance = tuning->instance;
    const struct shard shard = tuning->request.settings->shard;
    tracker_resume(&tuning->tracker);
    tuning->tracker.shape = place;
    tuning->pool_before = pool_count(session_pool(tuning->request.session));
    session_set_ticker(tuning->request.session, (struct ticker){report_progress, &tuning->tracker});
    if (instance->space)
        return true;
    instance->space = spec_space(instance->spec, instance->problems[0], instance->target, err);
    if (instance->space && shard.count)
        space_take_share(instance->space, shard.index, shard.count);
    return instance->space != NULL;
}

void tuning_absorb(struct tuning *tuning, const struct run *other)
{
    struct run *run = tuning->run;
    struct map points = {0};
    for (size_t i = 0; i < run->trials.count; i++)
        map_add(&points, key_of_number(run->trials.items[i].point));
    for (size_t i = 0; i < other->trials.count; i++) {
        const struct trial *trial = &other->trials.items[i];
        if (map_add(&points, key_of_number(trial->point)))
            trials_add(&run->trials, tuning->request.arena, trial);
        if (trial->result.outcome == OUTCOME_OK)
            tuning->tracker.best_ns = fmin(tuning->tracker.best_ns, trial_time_ns(trial));
    }
    map_free(&points);
    texts_merge(&run->warnings, tuning->request.arena, &other->warnings);
    run->effort.measured += other->effort.measured;
    run->coverage.valid += other->coverage.valid;
    /* The whole was searched exhaustively only if every share was. */
    if (!text_equal(other->method.strategy, "exhaustive"))
        run->method.strategy = other->method.strategy;
    tuning->tracker.done = run->trials.count;
    count_planned_variants(tuning);
}

void tuning_stop(struct tuning *tuning)
{
    if (!tuning)
        return;
    session_set_ticker(tuning->request.session, (struct ticker){0});
    reference_free(tuning->kernels.reference);
    tuning->kernels.reference = NULL;
}

void tuning_free(struct tuning *tuning)
{
    if (!tuning)
        return;
    sanitizer_free(&tuning->kernels.sanitizer);
    companions_free(&tuning->own_companions);
    instance_free(tuning->instance);
    free(tuning);
}
