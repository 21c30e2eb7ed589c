#include "tune/other_runs.h"

#include "measure/reference.h"
#include "store/ranking.h"
#include "tune/admitting.h"

struct review {
    const struct history *history;
    struct session *session;
    const struct spec *spec;
    struct arena *arena; /* the run's */
    struct catalog catalog;
    struct arena scratch;
    struct map passed;            /* from a variant's values to its trial */
    const struct run **failed_in; /* by trial */
    struct error *err;
};

static struct key trial_name(const struct run *run, const struct trial *trial)
{
    return values_key(trial->values, run->trials.parameter_names.count);
}

/* The failures of one run of other files, for variants that have passed in the present run. */
struct suspects {
    struct review *review;
    struct suspect {
        size_t trial;
        struct key result_key; /* of the failure */
    } * items;
    size_t count;
};

static void note_suspect(void *context, struct trial *trial)
{
    struct suspects *suspects = context;
    struct review *review = suspects->review;
    size_t index = 0;
    if (map_find(&review->passed, trial_name(review->history->run, trial), &index) &&
        !review->failed_in[index])
        *ARENA_PUSH(&review->scratch, suspects->items, suspects->count) = (struct suspect){index, trial->key};
}

static bool would_run_again(const struct instance *instance, const struct reference *reference,
                            const struct value *values, struct key result_key)
{
    uint64_t point = 0;
    if (!space_point_of(instance->space, values, &point) || !space_contains(instance->space, point))
        return false;
    struct candidate *candidate = reference_new_candidate(reference, values, &(struct error){0});
    bool is_same = candidate && key_equal(candidate->trial.key, result_key);
    candidate_free(candidate);
    return is_same;
}

/* The space file may no longer allow that run's problem, and its failures then count for nothing. */
static void confirm_suspects(struct review *review, const struct run *other, const struct suspects *suspects)
{
    struct error ignored;
    struct instance *instance =
        instance_new(review->spec, other->task.problem, session_target(review->session), &ignored);
    if (!instance)
        return;
    const struct value *baseline = instance->written_baseline_valid
                                       ? instance->written_baseline
                                       : space_values(instance->space, instance->baseline, &review->scratch);
    struct reference *reference =
        reference_new(review->session, instance, baseline, other->method.seed, &review->scratch, &ignored);
    for (const struct suspect *at = suspects->items; reference && at < suspects->items + suspects->count;
         at++)
        if (would_run_again(instance, reference, review->history->run->trials.items[at->trial].values,
                            at->result_key))
            review->failed_in[at->trial] = other;
    reference_free(reference);
    pool_quieten(session_pool(review->session));
    instance_free(instance);
}

static bool may_share_result_keys(const struct run *run, const struct run *other, struct arena *arena)
{
    bool is_same_work = other->method.conditions == run->method.conditions;
    return !is_same_work && !other->coverage.doubts_call && other->row.space_id != run->row.space_id &&
           text_equal(other->task.target.name, run->task.target.name) &&
           problems_are_alike(&other->task, &run->task) &&
           text_equal(texts_join(&other->trials.parameter_names, arena, " "),
                      texts_join(&run->trials.parameter_names, arena, " "));
}

static bool find_failures(struct review *review)
{
    const struct trials *trials = &review->history->run->trials;
    const struct runs stored = review->catalog.stored;
    review->failed_in = arena_new(&review->scratch, trials->count, sizeof(void *));
    for (size_t i = 0; i < trials->count; i++) {
        if (trials->items[i].result.outcome != OUTCOME_OK)
            continue;
        map_put(&review->passed, trial_name(stored.items, &trials->items[i]), i);
        review->failed_in[i] =
            disqualified_where(review->catalog.disqualified, stored.items, trials->items[i].values);
    }
    for (const struct run *other = stored.items + 1; other < stored.items + stored.count; other++) {
        struct suspects suspects = {.review = review};
        if (may_share_result_keys(stored.items, other, &review->scratch) &&
            !store_visit_trials(review->history->store, other, TRIALS_FAILED, note_suspect, &suspects,
                                review->err))
            return false;
        if (suspects.count)
            confirm_suspects(review, other, &suspects);
    }
    return true;
}

static bool warn(struct review *review, const struct trials *disqualified, const struct run *failed,
                 const char *place)
{
    struct run *run = review->history->run;
    struct arena *scratch = &review->scratch;
    struct run there = *failed;
    if (!catalog_load(&review->catalog, &there, TRIALS_ALL, scratch, review->err))
        return false;
    const char *constraint = admitting_constraint(disqualified, run, &there, scratch);
    size_t others = disqualified->count - 1;
    texts_add_once(
        &run->warnings, review->arena,
        arena_printf(
            review->arena, "%s%s passed here, but failed %s, and so cannot win. %s",
            values_format(scratch, &disqualified->parameter_names, disqualified->items->values, " "),
            others ? arena_printf(scratch, " and %zu other variant%s", others, plural(others)) : "", place,
            constraint ? arena_printf(scratch, "The constraint `%s` would admit it here", constraint)
                       : "No constraint can admit it: mend the kernel, or if such data cannot occur, "
                         "say so with `min` and `max`"));
    return true;
}

/* Takes all that failed in the same run as the trial at `first`. */
static bool disqualify_together(struct review *review, size_t first)
{
    struct run *run = review->history->run;
    const struct run *failed = review->failed_in[first];
    const char *place = disqualified_place(run, failed, &review->scratch);
    struct trials disqualified = {.parameter_names = run->trials.parameter_names};
    for (size_t i = first; i < run->trials.count; i++) {
        struct trial *trial = &run->trials.items[i];
        if (review->failed_in[i] != failed)
            continue;
        review->failed_in[i] = NULL;
        trials_add(&disqualified, &review->scratch, trial);
        if (trial->result.cost < disqualified.items->result.cost) { /* the fastest is named */
            disqualified.items[disqualified.count - 1] = *disqualified.items;
            *disqualified.items = *trial;
        }
        disqualify(trial, place, review->arena);
    }
    history_note_change(review->history, first);
    return !disqualified.count || warn(review, &disqualified, failed, place);
}

bool disqualify_known_failures(const struct history *history, struct session *session,
                               const struct spec *spec, struct arena *arena, struct error *err)
{
    struct review review = {history, session, spec, arena, .err = err};
    /* What was measured here is saved first, as it holds again if a constraint admits the variant. */
    bool ok = history_save_new_results(history, err) &&
              history_open_catalog(history, history->run, &review.catalog, &review.scratch, err) &&
              find_failures(&review);
    for (size_t i = 0; ok && i < history->run->trials.count; i++)
        ok = !review.failed_in[i] || disqualify_together(&review, i);
    catalog_close(&review.catalog);
    map_free(&review.passed);
    arena_free(&review.scratch);
    return ok;
}

bool winner_is_disqualified(const struct history *history, bool *is_disqualified, struct error *err)
{
    struct arena arena = {0};
    struct catalog catalog = {0};
    const struct trial *winner = ranking_of(&history->run->trials, &arena).best;
    bool ok = !winner || history_open_catalog(history, history->run, &catalog, &arena, err);
    *is_disqualified =
        ok && winner && disqualified_where(catalog.disqualified, catalog.stored.items, winner->values);
    catalog_close(&catalog);
    arena_free(&arena);
    return ok;
}

static struct run *rival_that_counts(const struct catalog *catalog)
{
    struct run *runs = catalog->stored.items;
    for (struct run *run = runs + 1; runs->row.is_outranked && run < runs + catalog->stored.count; run++)
        if (!run->row.is_outranked && key_equal(select_rivals_key(run), select_rivals_key(runs)))
            return run;
    return NULL;
}

bool warn_of_faster_run(const struct history *history, struct arena *arena, struct error *err)
{
    struct arena scratch = {0};
    struct catalog catalog = {0};
    struct run *run = history->run, unforced = *run;
    unforced.coverage.replaces = false;
    bool ok = history_open_catalog(history, &unforced, &catalog, &scratch, err);
    struct run *rival = ok ? rival_that_counts(&catalog) : NULL;
    ok = ok && (!rival || catalog_load(&catalog, rival, TRIALS_RANKS, &scratch, err));
    const struct trial *winner = ok && rival ? ranking_of(&rival->trials, &scratch).best : NULL;
    if (winner)
        texts_add(
            &run->warnings, arena,
            arena_printf(arena, "an earlier run found a better variant, %s at %s. %s",
                         values_format(&scratch, &rival->trials.parameter_names, winner->values, " "),
                         format_duration(trial_time_ns(winner)).text,
                         run->coverage.replaces
                             ? "This run replaces it, as --replace asks"
                             : "That is still what is shown and exported, unless you tune with --replace"));
    catalog_close(&catalog);
    arena_free(&scratch);
    return ok;
}
