#include "measure/checker.h"

#include <stdlib.h>

enum { SMALL_SPACE = 32, EARLY_VARIANTS = 8, REFERENCE_REPEATS = 3 };
/* A slower variant meets the other kinds only in the final round. */
static const double QUICK_NS = 50e6;
static const uint64_t REFERENCE_CHECK_NS = 100000000;

/* A bit for each kind. */
typedef size_t kind_set;
static const kind_set ALL_KINDS = ((kind_set)1 << DATA_KIND_COUNT) - 1;

struct kind_state {
    bool is_used;
    bool is_confirmed; /* its tolerances are calibrated, and the reference passes them */
    const char *why_dropped;
};

struct checker {
    struct checker_setup setup;
    enum { NEVER_LOADED, LOADED, DISPLACED } state; /* of its data */
    bool keeps_all_kinds, searches_briefly;
    uint64_t timing_seed;
    struct kind_state kinds[DATA_KIND_COUNT];
    kind_set catching;
    struct map passed; /* from an execution key to the kinds that it has passed */
    size_t measured;
    struct texts variables, warnings;
    enum { RELAUNCH_UNTRIED, RELAUNCH_REPEATS, RELAUNCH_DIFFERS } reference_relaunch;
};

static kind_set only(enum data_kind kind)
{
    return (kind_set)1 << kind;
}

struct checker *checker_new(const struct checker_setup *setup)
{
    struct checker *checker = memory_new(1, sizeof *checker);
    checker->setup = *setup;
    return checker;
}

void checker_free(struct checker *checker)
{
    if (!checker)
        return;
    map_free(&checker->passed);
    free(checker);
}

const struct checker_setup *checker_setup(const struct checker *checker)
{
    return &checker->setup;
}

static struct data_request timing_data(const struct checker *checker)
{
    return (struct data_request){DATA_TIMING, checker->timing_seed,
                                 !checker->searches_briefly || checker->kinds[DATA_TIMING].is_confirmed};
}

static bool use_timing_data(struct checker *checker, struct result *failure, struct error *err)
{
    return session_use_data(checker->setup.session, timing_data(checker), checker->setup.arena, failure,
                            &(struct texts){0}, err);
}

bool checker_load(struct checker *checker, uint64_t seed, struct result *failure, struct texts *warnings,
                  struct error *err)
{
    const struct checker_setup *setup = &checker->setup;
    struct load_reply reply = {0};
    checker->timing_seed = seed;
    if (checker->state == LOADED)
        return use_timing_data(checker, failure, err);
    if (!session_load(setup->session, setup->workloads, setup->instance->size_count, timing_data(checker),
                      setup->arena, failure, &reply, err))
        return false;
    texts_merge(warnings, setup->arena, &reply.warnings);
    for (size_t i = 0; i < reply.range_count; i++)
        setup->workloads[0].buffers[i].fields->range = reply.ranges[i];
    checker->keeps_all_kinds = reply.keeps_all_kinds;
    checker->kinds[DATA_TIMING].is_used = failure->outcome == OUTCOME_OK;
    checker->state = failure->outcome == OUTCOME_OK ? LOADED : checker->state;
    return true;
}

void checker_unload(struct checker *checker)
{
    checker->state = checker->state == LOADED ? DISPLACED : checker->state;
}

void checker_search_briefly(struct checker *checker, bool is_brief)
{
    checker->searches_briefly = is_brief;
}

bool checker_use_timing_data(struct checker *checker, struct error *err)
{
    struct result failure;
    return (checker->state == DISPLACED
                ? checker_load(checker, checker->timing_seed, &failure, &checker->warnings, err)
                : use_timing_data(checker, &failure, err)) &&
           (failure.outcome == OUTCOME_OK ||
            error_set(err, ERROR_MACHINE, "cannot run the reference again: %s", failure.reason));
}

/* The kinds that vary have each poison between them. Those that do not are for a poison that none of these
 * has. */
static bool is_wanted(const struct checker *checker, enum data_kind kind)
{
    const struct data_kind_row *row = data_kind_row(kind);
    if (checker->kinds[kind].why_dropped || !data_kind_applies(kind, &checker->setup.workloads[0]))
        return false;
    for (enum data_kind other = 0; !row->varies && other < kind; other++)
        if (checker->kinds[other].is_used && data_kind_row(other)->poison == row->poison)
            return false;
    return true;
}

static void drop(struct checker *checker, enum data_kind kind, const char *why)
{
    checker->kinds[kind] = (struct kind_state){.why_dropped = why};
}

bool checker_use_kind(struct checker *checker, enum data_kind kind, bool *is_usable, struct error *err)
{
    const struct checker_setup *setup = &checker->setup;
    const struct data_request request = {kind, setup->seed, checker->kinds[kind].is_confirmed};
    struct result failure;
    *is_usable = is_wanted(checker, kind);
    if (kind == DATA_TIMING)
        return checker_use_timing_data(checker, err);
    if (!*is_usable)
        return true;
    if (checker->state == DISPLACED && !checker_use_timing_data(checker, err))
        return false;
    struct texts warnings = {0};
    if (!session_use_data(setup->session, request, setup->arena, &failure, &warnings, err))
        return false;
    texts_merge(&checker->warnings, setup->arena, &warnings);
    checker->kinds[kind].is_used = *is_usable = failure.outcome == OUTCOME_OK;
    if (!*is_usable)
        drop(checker, kind, arena_printf(setup->arena, "the reference failed there (%s)", failure.reason));
    return true;
}

static bool run_trial(struct checker *checker, const struct trial_request *request, struct result *result,
                      struct texts *changed, struct error *err)
{
    return session_check(checker->setup.session, request, checker->setup.arena, result, changed, err);
}

/* On the data in use. It passes if there are only expected files. */
static bool try_reference(struct checker *checker, struct trial_request request, struct result *result,
                          struct error *err)
{
    struct plan plans[1 + ALSO_AT_LIMIT];
    request.stays_aligned = true;
    request.variant = (struct variant){plans, checker->setup.instance->size_count};
    for (size_t size = 0; size < request.variant.plan_count; size++)
        plans[size] = checker->setup.workloads[size].reference;
    *result = (struct result){0};
    return !checker->setup.workloads[0].reference.present || run_trial(checker, &request, result, NULL, err);
}

static bool repeat_reference(struct checker *checker, struct result *result, struct error *err)
{
    return try_reference(
        checker, (struct trial_request){.repeats = REFERENCE_REPEATS, .repeat_time_ns = REFERENCE_CHECK_NS},
        result, err);
}

bool checker_check_reference(struct checker *checker, struct result *result, struct error *err)
{
    return checker_use_timing_data(checker, err) && repeat_reference(checker, result, err);
}

/* It takes several launches of the reference, so it waits until the kind is about to reject a variant. */
static bool confirm(struct checker *checker, enum data_kind kind, struct error *err)
{
    struct result result = {0};
    bool is_usable = false;
    checker->kinds[kind].is_confirmed = true;
    if (!checker_use_kind(checker, kind, &is_usable, err) ||
        (is_usable && !repeat_reference(checker, &result, err)))
        return false;
    if (result.outcome != OUTCOME_OK)
        drop(checker, kind,
             arena_printf(checker->setup.arena, "the reference differs from itself there (%s)",
                          result.reason));
    return true;
}

static kind_set kinds_passed(const struct checker *checker, const struct candidate *candidate)
{
    kind_set passed = only(DATA_TIMING);
    map_find(&checker->passed, candidate->trial.result.execution, &passed);
    return passed;
}

/* `check` is ok if the kind cannot be used. */
static bool check_on(struct checker *checker, const struct candidate *candidate, enum data_kind kind,
                     struct result *check, struct error *err)
{
    const struct trial_request request = {.variant = candidate->variant};
    bool is_usable = false;
    *check = (struct result){0};
    if (kinds_passed(checker, candidate) & only(kind))
        return true;
    if (!checker_use_kind(checker, kind, &is_usable, err) ||
        (is_usable && !run_trial(checker, &request, check, NULL, err)))
        return false;
    if (check->outcome == OUTCOME_WRONG && !checker->kinds[kind].is_confirmed)
        return confirm(checker, kind, err) && check_on(checker, candidate, kind, check, err);
    if (check->outcome != OUTCOME_OK)
        checker->catching |= only(kind);
    else if (is_usable && candidate->trial.result.execution.low)
        map_put(&checker->passed, candidate->trial.result.execution,
                kinds_passed(checker, candidate) | only(kind));
    return true;
}

/* As in "x and y": the inputs that are negative in some checks, and never in the timing data. Empty if there
 * are none. */
static const char *inputs_without_min(const struct checker *checker)
{
    const struct workload *workload = &checker->setup.workloads[0];
    struct texts names = {0};
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        for (size_t i = 0; buffer_is_random(buffer) && i < buffer->field_count; i++)
            if (buffer->fields[i].range.lowest < buffer->fields[i].range.low)
                texts_add_once(&names, checker->setup.arena, buffer->name);
    return texts_join(&names, checker->setup.arena, ", ");
}

static bool fails_only_on_signed_data(struct checker *checker, const struct candidate *candidate,
                                      bool *only_there, struct error *err)
{
    struct result check = {0};
    for (enum data_kind kind = 0; check.outcome == OUTCOME_OK && kind < DATA_KIND_COUNT; kind++)
        if (!data_kind_row(kind)->is_signed && !check_on(checker, candidate, kind, &check, err))
            return false;
    *only_there = check.outcome == OUTCOME_OK;
    return true;
}

static bool explain_failure(struct checker *checker, const struct candidate *candidate, enum data_kind kind,
                            struct result *check, struct error *err)
{
    struct arena *arena = checker->setup.arena;
    const char *inputs = data_kind_row(kind)->is_signed ? inputs_without_min(checker) : "";
    bool needs_min = false;
    if (inputs[0] && !fails_only_on_signed_data(checker, candidate, &needs_min, err))
        return false;
    check->reason = arena_printf(arena, "on %s: %s", data_kind_row(kind)->phrase, check->reason);
    if (needs_min)
        check->reason =
            arena_printf(arena, "%s. It fails only on negative input; if that cannot occur, give %s `min: 0`",
                         check->reason, inputs);
    return true;
}

/* A kind at a time, so that each is made once even if there is memory for only one. */
static bool check_on_kinds(struct checker *checker, kind_set kinds, struct candidate *const *candidates,
                           struct result *results, size_t count, struct error *err)
{
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        for (size_t i = 0; kinds & only(kind) && i < count; i++) {
            struct result check;
            if (results[i].outcome != OUTCOME_OK)
                continue;
            if (!check_on(checker, candidates[i], kind, &check, err) ||
                (check.outcome != OUTCOME_OK && !explain_failure(checker, candidates[i], kind, &check, err)))
                return false;
            check.metrics[METRIC_DATA_KINDS] = __builtin_popcountll(kinds_passed(checker, candidates[i]));
            result_add_check(&results[i], &check);
        }
    }
    return true;
}

bool checker_check_leaders(struct checker *checker, struct candidate *const *candidates,
                           struct result *results, size_t count, struct error *err)
{
    return check_on_kinds(checker, checker->catching, candidates, results, count, err) &&
           check_on_kinds(checker, ALL_KINDS, candidates, results, count, err);
}

/* Expected files say nothing of a second launch, so there the baseline shows what the program gets. */
static bool relaunch_baseline(struct checker *checker, struct result *result, struct error *err)
{
    const struct checker_setup *setup = &checker->setup;
    struct candidate *baseline =
        candidate_new(setup->session, setup->instance, setup->instance->written_baseline, setup->arena, err);
    bool ok = baseline && candidate_compile(baseline, err);
    if (ok)
        *result = baseline->trial.result;
    if (ok && result->outcome == OUTCOME_OK)
        ok = run_trial(checker, &(struct trial_request){.variant = baseline->variant, .relaunched = true},
                       result, NULL, err);
    candidate_free(baseline);
    return ok;
}

static bool try_relaunching_reference(struct checker *checker, struct error *err)
{
    struct result result;
    if (checker->reference_relaunch != RELAUNCH_UNTRIED)
        return true;
    bool ok = checker->setup.workloads[0].reference.present
                  ? try_reference(checker, (struct trial_request){.relaunched = true}, &result, err)
                  : relaunch_baseline(checker, &result, err);
    checker->reference_relaunch = ok && result.outcome == OUTCOME_OK ? RELAUNCH_REPEATS : RELAUNCH_DIFFERS;
    return ok;
}

/* If the reference needs no variable reset, the user's program resets none, so no variant may need it either.
 */
static bool check_relaunch(struct checker *checker, struct candidate *candidate, const struct texts *changed,
                           struct error *err)
{
    struct arena *arena = checker->setup.arena;
    struct result check = {0};
    if (!try_relaunching_reference(checker, err) || !checker_use_timing_data(checker, err))
        return false;
    if (checker->reference_relaunch == RELAUNCH_REPEATS &&
        !run_trial(checker, &(struct trial_request){.variant = candidate->variant, .relaunched = true},
                   &check, NULL, err))
        return false;
    if (check.outcome != OUTCOME_OK)
        result_write_failure(&check, arena, OUTCOME_WRONG,
                             "it leaves the __device__ variable %s changed, and so fails in a second launch, "
                             "where the reference does not: %s",
                             texts_join(changed, arena, ", "), check.reason);
    result_add_check(&candidate->trial.result, &check);
    return true;
}

static bool check_on_timing_data(struct checker *checker, const struct trial_request *request,
                                 struct result *result, struct texts *changed, struct error *err)
{
    if (!checker_use_timing_data(checker, err) || !run_trial(checker, request, result, changed, err))
        return false;
    if (result->metrics[METRIC_ERROR] > 1 && !timing_data(checker).calibrated) {
        checker->kinds[DATA_TIMING].is_confirmed = true;
        return check_on_timing_data(checker, request, result, changed, err);
    }
    result->metrics[METRIC_DATA_KINDS] = result->outcome == OUTCOME_OK || result->metrics[METRIC_ERROR] > 1;
    return true;
}

static kind_set kinds_for_search(struct checker *checker, const struct result *result, double best_ns)
{
    if (!checker->keeps_all_kinds)
        return 0;
    uint64_t valid = checker->setup.instance->space->valid; /* zero if there are too many to count */
    bool is_small = valid && valid <= SMALL_SPACE;
    bool is_early = checker->measured++ < (is_small ? SMALL_SPACE : EARLY_VARIANTS);
    bool deserves_all = (is_early || result->cost < best_ns) && (is_small || !checker->searches_briefly);
    return deserves_all && result->cost < QUICK_NS ? ALL_KINDS : checker->catching;
}

bool checker_measure(struct checker *checker, struct candidate *candidate, double best_ns, struct error *err)
{
    const struct trial_request request = {.variant = candidate->variant, .timed = true, .best_ns = best_ns};
    struct result *result = &candidate->trial.result;
    const struct result compiled = *result;
    struct texts changed = {0};
    if (!check_on_timing_data(checker, &request, result, &changed, err))
        return false;
    /* A worker that died reported nothing of the code. */
    result->registers = MAX(result->registers, compiled.registers);
    result->static_shared_bytes = compiled.static_shared_bytes;
    if (compiled.registers) /* of PTX, only the driver knows */
        result->local_bytes = compiled.local_bytes;
    result->execution = compiled.execution;
    if (changed.count && !check_relaunch(checker, candidate, &changed, err))
        return false;
    if (result->outcome != OUTCOME_OK)
        return true;
    texts_merge(&checker->variables, checker->setup.arena, &changed);
    return check_on_kinds(checker, kinds_for_search(checker, result, best_ns), &candidate, result, 1, err);
}

bool checker_recheck(struct checker *checker, const struct candidate *candidate, uint32_t repeats,
                     uint64_t time_ns, struct result *result, struct error *err)
{
    const struct trial_request request = {
        .variant = candidate->variant, .repeats = repeats, .repeat_time_ns = time_ns};
    struct texts changed = {0};
    bool ok = check_on_timing_data(checker, &request, result, &changed, err);
    texts_merge(&checker->variables, checker->setup.arena, &changed);
    return ok;
}

/* One warning for all the kinds that were dropped for the same reason as this one. */
static const char *dropped_warning(const struct checker *checker, enum data_kind kind)
{
    struct arena *arena = checker->setup.arena;
    const char *why = checker->kinds[kind].why_dropped, *inputs = inputs_without_min(checker);
    struct texts names = {0};
    bool is_signed = false;
    for (enum data_kind other = 0; other < DATA_KIND_COUNT; other++) {
        if (!checker->kinds[other].why_dropped || !text_equal(checker->kinds[other].why_dropped, why))
            continue;
        texts_add(&names, arena, data_kind_row(other)->name);
        is_signed |= data_kind_row(other)->is_signed;
    }
    const char *remedy =
        is_signed && inputs[0]
            ? arena_printf(arena, "Give `min: 0` to whichever of %s cannot be negative", inputs)
            : "If such data cannot occur, say so with `min` and `max`";
    return arena_printf(arena, "nothing was checked on %s data: %s. %s", texts_join(&names, arena, ", "), why,
                        remedy);
}

void checker_report(const struct checker *checker, struct texts *checked_on, struct texts *warnings)
{
    struct arena *arena = checker->setup.arena;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (checker->kinds[kind].is_used)
            texts_add_once(checked_on, arena, data_kind_row(kind)->name);
        if (checker->kinds[kind].why_dropped)
            texts_add_once(warnings, arena, dropped_warning(checker, kind));
    }
    texts_merge(warnings, arena, &checker->warnings);
    for (size_t i = 0; i < checker->variables.count; i++)
        texts_add_once(warnings, arena, variable_warning(arena, checker->variables.items[i]));
}
