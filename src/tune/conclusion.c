/* The end of a run: the final round, the warnings, and the saving of the winner. */
#include "measure/blind_spots.h"
#include "store/ranking.h"
#include "store/standings.h"
#include "tune/final_round.h"
#include "tune/nvcc_check.h"
#include "tune/other_runs.h"
#include "tune/rejections.h"
#include "tune/steady_load.h"
#include "tune/tuning_state.h"
#include "tune/warnings.h"

#include <inttypes.h>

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
    if (tuning_is_one_of_many(tuning)) /* it had fewer finalists */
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
    tuning_count_compiling(tuning);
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
        .proofs = tuning_is_one_of_many(tuning) ? &tuning->request.shapes->proofs : NULL,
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
    if (tuning_is_one_of_many(tuning) && tuning->run != tuning->request.shapes->power_trial)
        return true;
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
    checker_search_briefly(reference_checker(tuning->kernels.reference), false);
    return warn_of_unused_shards(tuning->request.store, run, arena, err) &&
           disqualify_known_failures(&tuning->history, tuning->request.session, tuning->request.spec, arena,
                                     err) &&
           decide_winner(tuning, err) && warn_of_faster_run(&tuning->history, arena, err);
}
