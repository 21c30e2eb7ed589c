#include "tune/tuning.h"

#include "base/fingerprint.h"
#include "measure/blind_spots.h"
#include "store/ranking.h"
#include "store/standings.h"
#include "tune/final_round.h"
#include "tune/nvcc_check.h"
#include "tune/other_runs.h"
#include "tune/reference_choice.h"
#include "tune/rejections.h"
#include "tune/steady_load.h"
#include "tune/warnings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The points of a larger space are listed again after a pause, to save memory. */
enum { KEPT_SPACE_LIMIT = 1 << 16 };
/* Of many shapes, one is tried against the power cap only if its winner is this much longer than any before.
 */
static const double POWER_TRIAL_STEP = 4;

struct tuning {
    struct tuning_request request;
    struct search_settings search; /* with its own budget */
    struct instance *instance;
    struct run *run;
    struct tracker tracker;
    struct history history;
    struct kernel_evaluator kernels;
    struct pool_counts pool_before;
    struct companions own_companions, *companions;
};

static const char *shard_text(struct shard shard, struct arena *arena)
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

static bool is_one_of_many(const struct tuning *tuning)
{
    return tuning->request.shapes && tuning->request.shapes->has_many;
}

bool tuning_search(struct tuning *tuning, struct error *err)
{
    struct shape_search *shapes = tuning->request.shapes;
    struct search_request request = search_request_of(tuning);
    if (is_one_of_many(tuning) && shapes->run_count)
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

static void count_compiling(struct tuning *tuning)
{
    struct pool_counts now = pool_count(session_pool(tuning->request.session));
    tuning->run->effort.compiled += now.compiled - tuning->pool_before.compiled;
    tuning->run->effort.compiler_ns += now.busy_ns - tuning->pool_before.busy_ns;
    tuning->pool_before = now;
}

void tuning_pause(struct tuning *tuning)
{
    struct instance *instance = tuning->instance;
    count_compiling(tuning);
    tracker_pause(&tuning->tracker);
    checker_unload(reference_checker(tuning->kernels.reference));
    if (!instance->space->listed || instance->space->valid > KEPT_SPACE_LIMIT) {
        space_free(instance->space);
        instance->space = NULL;
    }
}

bool tuning_resume(struct tuning *tuning, struct error *err)
{
    struct instance *instance = tuning->instance;
    const struct shard shard = tuning->request.settings->shard;
    tracker_resume(&tuning->tracker);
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

/* The trials' keys are summed, so that the order in which they were tried plays no part. */
static struct key signature_of(const struct tuning *tuning)
{
    const struct run *run = tuning->run;
    const struct spec *spec = tuning->request.spec;
    const struct texts *names = &run->trials.parameter_names;
    struct arena arena = {0};
    struct key sum = key_of_text(
        arena_printf(&arena, "%s %s %s %s %g %g %" PRIu64 " %d %d", run->task.space,
                     task_problem_text(&run->task, &arena), texts_join(names, &arena, " "),
                     texts_join(&spec->warnings, &arena, " "), run->task.work_bytes, run->task.work_flops,
                     run->coverage.valid, tuning->request.settings->sanitize, run->coverage.replaces));
    sum = key_join(sum, key_of_text(texts_join(&run->method.inputs, &arena, " ")));
    if (is_one_of_many(tuning)) /* it had fewer finalists */
        sum = key_join(sum, key_of_text("one of many"));
    if (spec->work_unit)
        sum = key_join(sum, key_of_text(math_unit_names[spec->work_unit]));
    arena_free(&arena);
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct trial *trial = &run->trials.items[i];
        struct key outcome =
            key_join(key_of_text(outcome_name(trial->result.outcome)), key_of_number(trial->is_baseline));
        struct key key = key_join(key_join(trial->key, values_key(trial->values, names->count)), outcome);
        sum = (struct key){sum.low + key.low, sum.high + key.high};
    }
    return sum;
}

static void account_for_time(struct tuning *tuning)
{
    tracker_finish(&tuning->tracker, &tuning->run->effort);
    count_compiling(tuning);
}

static bool run_final_round(struct tuning *tuning, bool *disturbed, struct error *err)
{
    const struct final_request request = {
        .evaluator = kernel_evaluator(&tuning->kernels),
        .history = tuning->history,
        .search_seed = tuning->request.settings->search.seed,
        .mode = tuning->run->task.mode,
        .sanitizes = tuning->request.settings->sanitize,
        .companions = tuning->companions,
        .proofs = is_one_of_many(tuning) ? &tuning->request.shapes->proofs : NULL,
        .code = standing_kind(tuning->request.spec, tuning->run),
        .arena = tuning->request.arena,
    };
    struct run *run = tuning->run;
    struct final_report report;
    if (!history_save_trials(&tuning->history, err))
        return false;
    pool_quieten(session_pool(tuning->request.session));
    if (!final_round(&request, &run->trials, &report, err))
        return false;
    run->ceilings = report.ceilings;
    texts_merge(&run->warnings, request.arena, &report.warnings);
    *disturbed = report.disturbed;
    return true;
}

static bool check_with_nvcc(struct tuning *tuning, struct error *err)
{
    return !tuning->request.settings->with_nvcc ||
           nvcc_check(tuning->request.context, tuning->kernels.reference, tuning->run, err);
}

static bool try_power_cap(struct tuning *tuning, struct error *err)
{
    const struct trial *best = ranking_of(&tuning->run->trials, tuning->request.arena).best;
    if (best && is_one_of_many(tuning)) {
        if (trial_time_ns(best) < POWER_TRIAL_STEP * tuning->request.shapes->power_tried_ns)
            return true;
        tuning->request.shapes->power_tried_ns = trial_time_ns(best);
    }
    return warn_of_power_cap(tuning->kernels.reference, tuning->run, tuning->request.arena, err);
}

/* Warns of what the check could not see. It may load other data, so nothing is measured after it. */
static bool review_check(struct tuning *tuning, struct error *err)
{
    struct kernel_evaluator *kernels = &tuning->kernels;
    struct checker *checker = reference_checker(kernels->reference);
    struct run *run = tuning->run;
    if (trials_count_passed(&run->trials) && !warn_of_blind_spots(checker, &run->warnings, err))
        return false;
    bool has_reference = !text_equal(run->method.reference, "nothing");
    if (tuning->request.settings->sanitize && has_reference &&
        !sanitize_rejections(&kernels->sanitizer, kernels->reference, run, err))
        return false;
    checker_report(checker, &run->method.checked_on, &run->warnings);
    sanitizer_report(&kernels->sanitizer, kernels->arena, &run->method.checked_on, &run->warnings);
    return warn_of_rejections(kernels->reference, run, err);
}

static bool save_finished(struct tuning *tuning, const struct plan *winner, struct error *err)
{
    tuning->run->finished = true;
    tuning->run->coverage.doubts_call &= !winner;
    account_for_time(tuning);
    return history_save_run(&tuning->history, winner, err);
}

static bool save_companions(struct tuning *tuning, const struct trial *best, struct error *err)
{
    const struct run *run = tuning->run;
    const struct finalist_choice choice = companions_of(tuning->companions, run, tuning->request.arena);
    bool ok = true;
    for (size_t i = 0; ok && i < choice.count; i++) {
        const struct trial *trial = &run->trials.items[choice.items[i]];
        if (trial == best)
            continue;
        struct candidate *companion = reference_new_candidate(tuning->kernels.reference, trial->values, err);
        ok = companion && candidate_compile(companion, err) &&
             (companion->trial.result.outcome != OUTCOME_OK ||
              store_save_companion(tuning->request.store, run, trial->values, companion->variant.plans, err));
        candidate_free(companion);
    }
    companions_note_kept(tuning->companions, run);
    return ok;
}

/* The winner's code is saved too, so that exporting it needs no compiler. */
static bool save_with_winner(struct tuning *tuning, struct error *err)
{
    const struct trial *best = ranking_of(&tuning->run->trials, tuning->request.arena).best;
    if (!best)
        return save_finished(tuning, NULL, err);
    struct candidate *winner = reference_new_candidate(tuning->kernels.reference, best->values, err);
    bool ok = winner && candidate_compile(winner, err);
    if (ok)
        warn_of_impossible_speed(best, winner->variant.plans, tuning->run, tuning->request.arena);
    ok = ok && save_companions(tuning, best, err) && save_finished(tuning, winner->variant.plans, err);
    candidate_free(winner);
    return ok;
}

/* A run that was checked with nvcc has all that one without it has. */
static struct key signature_with_nvcc(struct key signature)
{
    return key_join(signature, key_of_text("nvcc"));
}

static bool repeat_earlier_run(struct tuning *tuning, bool *repeated, struct error *err)
{
    struct key *signature = &tuning->run->row.signature, plain = signature_of(tuning);
    *signature = signature_with_nvcc(plain);
    if (!history_repeat(&tuning->history, tuning->request.arena, repeated, err))
        return false;
    if (*repeated || tuning->request.settings->with_nvcc)
        return true;
    *signature = plain;
    return history_repeat(&tuning->history, tuning->request.arena, repeated, err);
}

static bool decide_winner(struct tuning *tuning, struct error *err)
{
    struct run *run = tuning->run;
    bool repeated = false, disturbed = false;
    run->coverage.was_disturbed = trials_count_disturbed(&run->trials) > 0;
    if (!trials_count_passed(&run->trials))
        return review_check(tuning, err) && save_finished(tuning, NULL, err);
    if (!repeat_earlier_run(tuning, &repeated, err))
        return false;
    if (repeated) {
        run->finished = true;
        companions_note_kept(tuning->companions, run);
        account_for_time(tuning);
        return true;
    }
    if (!run_final_round(tuning, &disturbed, err) || !check_with_nvcc(tuning, err) ||
        !try_power_cap(tuning, err) || !review_check(tuning, err))
        return false;
    /* With no signature, the final round is run again next time. */
    bool is_incomplete =
        disturbed || run->coverage.was_disturbed || sanitizer_had_trouble(&tuning->kernels.sanitizer);
    bool wants_nvcc = tuning->request.settings->with_nvcc;
    run->row.signature = wants_nvcc ? signature_with_nvcc(signature_of(tuning)) : signature_of(tuning);
    if (is_incomplete)
        run->row.signature = (struct key){0};
    return save_with_winner(tuning, err);
}

/* With no GPU, all that is left is to see that the reference compiles. */
static bool conclude_without_gpu(struct tuning *tuning, struct error *err)
{
    return reference_compile(tuning->kernels.reference, &(struct result){0}, err) &&
           save_finished(tuning, NULL, err);
}

static const char *first_advice(const struct trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].advice)
            return trials->items[i].advice;
    return "";
}

bool tuning_conclude(struct tuning *tuning, struct shard covered, struct error *err)
{
    struct run *run = tuning->run;
    struct arena *arena = tuning->request.arena;
    run->coverage.shard = shard_text(covered, arena);
    run->advice = first_advice(&run->trials);
    warn_of_disturbed_results(run, arena);
    if (covered.count) {
        account_for_time(tuning);
        return history_save_run(&tuning->history, NULL, err);
    }
    run->coverage.valid = tuning->instance->space->valid;
    run->coverage.is_complete =
        !spec_is_narrowed(tuning->request.spec) && run->trials.count == run->coverage.valid;
    warn_of_idle_parameters(tuning->instance, run, arena);
    tracker_enter(&tuning->tracker, PHASE_FINAL);
    if (!session_has_gpu(tuning->request.session))
        return conclude_without_gpu(tuning, err);
    return warn_of_unused_shards(tuning->request.store, run, arena, err) &&
           disqualify_known_failures(&tuning->history, tuning->request.session, tuning->request.spec, arena,
                                     err) &&
           decide_winner(tuning, err) && warn_of_faster_run(&tuning->history, arena, err);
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
