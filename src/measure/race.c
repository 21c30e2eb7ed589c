#include "measure/race.h"

#include "store/select.h"

#include <math.h>

enum { ROUNDS = 15 };
static const double TIME_FOR_EACH_NS = 500e6;

bool race_open(struct race *race, struct session *session, const struct spec *spec, struct arena *arena,
               struct error *err)
{
    race->session = session;
    race->arena = arena;
    race->instance = instance_new(spec, spec_problem(spec, 0, arena), session_target(session), err);
    return race->instance != NULL;
}

bool race_find_stored(struct race *race, struct store *store, struct trials *trials, struct error *err)
{
    const struct spec *spec = race->instance->spec;
    const struct task task = session_task(race->session, race->instance);
    struct run_filter filter = {.finished = true};
    struct runs stored;
    *trials = (struct trials){.parameter_names = spec->scope.parameters};
    if (!store_find_space(store, &spec->bundle, &filter.space_id, err))
        return false;
    if (!filter.space_id)
        return true;
    if (!store_list_runs(store, spec->name, race->arena, &stored, err))
        return false;
    struct run *run = select_nearest(select_runs(stored, &filter, race->arena), &task);
    if (!run || run->trials.parameter_names.count != spec->scope.parameters.count)
        return true;
    if (!store_load_trials(store, run, race->arena, err))
        return false;
    *trials = run->trials;
    return true;
}

bool race_set_reference(struct race *race, const struct value *variant, uint64_t seed, struct error *err)
{
    race->seed = seed;
    race->reference = reference_new(race->session, race->instance, variant, seed, race->arena, err);
    if (race->reference)
        reference_warn_of_unchecked_sizes(race->reference, &race->warnings);
    return race->reference != NULL;
}

static struct candidate *own(struct race *race, struct candidate *candidate)
{
    ARENA_PUSH(race->arena, race->entrants, race->entrant_count)->candidate = candidate;
    return candidate;
}

struct candidate *race_add(struct race *race, const struct value *values, struct error *err)
{
    struct candidate *candidate = reference_new_candidate(race->reference, values, err);
    if (!candidate)
        return NULL;
    own(race, candidate);
    if (candidate->trial.result.outcome == OUTCOME_OK)
        return candidate;
    error_write(err, ERROR_ANSWER, "the variant cannot be launched: %s", candidate->trial.result.reason);
    return NULL;
}

struct candidate *race_add_copy(struct race *race, const struct candidate *original)
{
    return own(race, candidate_copy(original));
}

struct candidate *race_add_changed(struct race *race, const struct candidate *original, unit_change *change)
{
    struct candidate *copy = race_add_copy(race, original);
    for (size_t size = 0; size < copy->variant.plan_count; size++)
        for (size_t i = 0; i < copy->variant.plans[size].unit_count; i++)
            change(&copy->variant.plans[size].units[i], session_toolchain(race->session), race->arena);
    return copy;
}

bool race_compile(struct race *race, struct error *err)
{
    for (size_t i = 0; i < race->entrant_count; i++)
        candidate_start_compiling(race->entrants[i].candidate);
    for (size_t i = 0; i < race->entrant_count; i++)
        if (!candidate_compile(race->entrants[i].candidate, err))
            return false;
    return true;
}

bool race_load(struct race *race, struct error *err)
{
    struct result failure;
    if (!reference_load(race->reference, race->seed, &failure, &race->warnings, err))
        return false;
    if (failure.outcome == OUTCOME_COMPILE_FAILED)
        return error_set(err, ERROR_INPUT, "the variant does not compile: %s", failure.reason);
    return failure.outcome == OUTCOME_OK ||
           error_set(err, ERROR_ANSWER, "the reference failed: %s", failure.reason);
}

bool race_enter(struct race *race, struct candidate *candidate, struct error *err)
{
    const struct result *result = &candidate->trial.result;
    /* Against a best time of zero it gets the fewest samples, which is enough to plan the race. */
    if (result->outcome == OUTCOME_OK && !candidate_measure(candidate, 0, err))
        return false;
    for (size_t i = 0; i < race->entrant_count; i++)
        if (race->entrants[i].candidate == candidate)
            race->entrants[i].is_entered = result->outcome == OUTCOME_OK;
    return true;
}

static struct racer racer_of(const struct candidate *candidate)
{
    double affordable = TIME_FOR_EACH_NS / trial_time_ns(&candidate->trial);
    return (struct racer){candidate->variant.plans[0], (uint32_t)fmax(1, fmin(ROUNDS, affordable))};
}

bool race_run(struct race *race, struct race_reply *reply, struct error *err)
{
    struct race_request request = {.rounds = ROUNDS};
    struct race_failure failure;
    for (size_t i = 0; i < race->entrant_count; i++)
        if (race->entrants[i].is_entered)
            *ARENA_PUSH(race->arena, request.racers, request.count) = racer_of(race->entrants[i].candidate);
    if (!session_race(race->session, &request, race->arena, reply, &failure, err))
        return false;
    if (failure.result.outcome != OUTCOME_OK)
        return error_set(err, ERROR_ANSWER, "the variant failed: %s", failure.result.reason);
    for (size_t i = 0, racer = 0; i < race->entrant_count; i++)
        if (race->entrants[i].is_entered)
            race->entrants[i].time_ns = series_median(reply->racers[racer++]);
    return true;
}

double race_time_ns(const struct race *race, const struct candidate *candidate)
{
    for (size_t i = 0; i < race->entrant_count; i++)
        if (race->entrants[i].candidate == candidate)
            return race->entrants[i].time_ns;
    return 0;
}

void race_close(struct race *race)
{
    for (size_t i = 0; i < race->entrant_count; i++)
        candidate_free(race->entrants[i].candidate);
    reference_free(race->reference);
    session_close(race->session);
    instance_free(race->instance);
}
