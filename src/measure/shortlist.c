#include "measure/shortlist.h"

#include "measure/blind_spots.h"
#include "store/catalog.h"

#include <math.h>

enum { ROUNDS = 15 };
static const double TIME_FOR_EACH_NS = 500e6;

bool shortlist_open(struct shortlist *shortlist, struct session *session, const struct spec *spec,
                    struct arena *arena, struct error *err)
{
    shortlist->session = session;
    shortlist->arena = arena;
    shortlist->instance = instance_new(spec, spec_problem(spec, 0, arena), session_target(session), err);
    return shortlist->instance != NULL;
}

bool shortlist_find_stored(struct shortlist *shortlist, struct store *store, struct trials *trials,
                           struct error *err)
{
    const struct spec *spec = shortlist->instance->spec;
    const struct task task = session_task(shortlist->session, shortlist->instance);
    struct run_filter filter = {.finished = true};
    struct catalog catalog = {0};
    *trials = (struct trials){.parameter_names = spec->scope.parameters};
    if (!store_find_space(store, &spec->bundle, &filter.space_id, err))
        return false;
    if (!filter.space_id)
        return true;
    bool ok = catalog_open(&catalog, store, spec->name, NULL, shortlist->arena, err);
    struct run *run =
        ok ? select_nearest(select_runs(catalog.stored, &filter, shortlist->arena), &task) : NULL;
    if (run && run->trials.parameter_names.count == spec->scope.parameters.count) {
        ok = catalog_load(&catalog, run, TRIALS_ALL, shortlist->arena, err);
        *trials = run->trials;
    }
    catalog_close(&catalog);
    return ok;
}

bool shortlist_set_reference(struct shortlist *shortlist, const struct value *variant, uint64_t seed,
                             struct error *err)
{
    shortlist->seed = seed;
    shortlist->reference =
        reference_new(shortlist->session, shortlist->instance, variant, seed, shortlist->arena, err);
    if (shortlist->reference)
        reference_warn_of_unchecked_sizes(shortlist->reference, &shortlist->warnings);
    return shortlist->reference != NULL;
}

static struct candidate *own(struct shortlist *shortlist, struct candidate *candidate)
{
    ARENA_PUSH(shortlist->arena, shortlist->entrants, shortlist->entrant_count)->candidate = candidate;
    return candidate;
}

struct candidate *shortlist_add(struct shortlist *shortlist, const struct value *values, struct error *err)
{
    struct candidate *candidate = reference_new_candidate(shortlist->reference, values, err);
    if (!candidate)
        return NULL;
    own(shortlist, candidate);
    if (candidate->trial.result.outcome == OUTCOME_OK)
        return candidate;
    error_write(err, ERROR_ANSWER, "the variant cannot be launched: %s", candidate->trial.result.reason);
    return NULL;
}

struct candidate *shortlist_add_copy(struct shortlist *shortlist, const struct candidate *original)
{
    return own(shortlist, candidate_copy(original));
}

struct candidate *shortlist_add_changed(struct shortlist *shortlist, const struct candidate *original,
                                        unit_change *change)
{
    struct candidate *copy = shortlist_add_copy(shortlist, original);
    for (size_t size = 0; size < copy->variant.plan_count; size++)
        for (size_t i = 0; i < copy->variant.plans[size].unit_count; i++)
            change(&copy->variant.plans[size].units[i], session_toolchain(shortlist->session),
                   shortlist->arena);
    return copy;
}

bool shortlist_compile(struct shortlist *shortlist, struct error *err)
{
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        candidate_start_compiling(shortlist->entrants[i].candidate);
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        if (!candidate_compile(shortlist->entrants[i].candidate, err))
            return false;
    return true;
}

bool shortlist_load(struct shortlist *shortlist, struct error *err)
{
    struct result failure;
    if (!reference_load(shortlist->reference, shortlist->seed, &failure, &shortlist->warnings, err))
        return false;
    if (failure.outcome == OUTCOME_COMPILE_FAILED)
        return error_set(err, ERROR_INPUT, "the variant does not compile: %s", failure.reason);
    if (failure.outcome != OUTCOME_OK)
        return error_set(err, ERROR_ANSWER, "the reference failed: %s", failure.reason);
    return warn_of_blind_spots(reference_checker(shortlist->reference), &shortlist->warnings, err);
}

bool shortlist_enter(struct shortlist *shortlist, struct candidate *candidate, struct error *err)
{
    struct checker *checker = reference_checker(shortlist->reference);
    struct result *result = &candidate->trial.result;
    /* Against a best time of zero it gets the fewest samples, which is enough to plan the race. */
    if (result->outcome == OUTCOME_OK && !checker_measure(checker, candidate, 0, err))
        return false;
    if (result->cost < TIME_FOR_EACH_NS && !checker_check_leaders(checker, &candidate, result, 1, err))
        return false;
    checker_report(checker, &(struct texts){0}, &shortlist->warnings);
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        if (shortlist->entrants[i].candidate == candidate)
            shortlist->entrants[i].is_entered = result->outcome == OUTCOME_OK;
    return true;
}

static struct racer racer_of(const struct candidate *candidate)
{
    double affordable = TIME_FOR_EACH_NS / trial_time_ns(&candidate->trial);
    return (struct racer){.plan = candidate->variant.plans[0],
                          .samples = (uint32_t)fmax(1, fmin(ROUNDS, affordable))};
}

bool shortlist_race(struct shortlist *shortlist, struct race_reply *reply, struct error *err)
{
    struct race_request request = {.rounds = ROUNDS, .warm_l2 = shortlist->races_warm};
    struct race_failure failure;
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        if (shortlist->entrants[i].is_entered)
            *ARENA_PUSH(shortlist->arena, request.racers, request.count) =
                racer_of(shortlist->entrants[i].candidate);
    if (!checker_use_timing_data(reference_checker(shortlist->reference), err) ||
        !session_race(shortlist->session, &request, shortlist->arena, reply, &failure, err))
        return false;
    if (failure.result.outcome != OUTCOME_OK)
        return error_set(err, ERROR_ANSWER, "the variant failed: %s", failure.result.reason);
    for (size_t i = 0, racer = 0; i < shortlist->entrant_count; i++)
        if (shortlist->entrants[i].is_entered)
            shortlist->entrants[i].time_ns = series_median(reply->racers[racer++]);
    return true;
}

bool shortlist_trace(struct shortlist *shortlist, const struct trace_request *request, struct trace *trace,
                     struct result *result, struct error *err)
{
    return checker_use_timing_data(reference_checker(shortlist->reference), err) &&
           session_trace(shortlist->session, request, shortlist->arena, trace, result, err);
}

double shortlist_time_ns(const struct shortlist *shortlist, const struct candidate *candidate)
{
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        if (shortlist->entrants[i].candidate == candidate)
            return shortlist->entrants[i].time_ns;
    return 0;
}

void shortlist_close(struct shortlist *shortlist)
{
    for (size_t i = 0; i < shortlist->entrant_count; i++)
        candidate_free(shortlist->entrants[i].candidate);
    reference_free(shortlist->reference);
    if (shortlist->borrows_session)
        session_close_compilers(shortlist->session);
    else
        session_close(shortlist->session);
    instance_free(shortlist->instance);
}
