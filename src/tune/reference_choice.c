#include "tune/reference_choice.h"

#include "tune/rewrite_guide.h"

struct choice {
    struct kernel_evaluator *kernels;
    struct search_request request;
    struct run *run;
    struct known_failures failures; /* of the variants that were tried as the reference */
    bool is_settled;
};

/* The space's own reference, as the summary names it; or empty if a variant serves at the tuned size. */
static const char *describe_own_reference(const struct instance *instance, struct arena *arena)
{
    const struct steps *steps = &instance->spec->reference;
    if (!workload_needs_reference(&instance->workloads[0]))
        return instance->spec->set_moves_reference ? "the reference arguments" : "the expected files";
    if (plan_is_function(&instance->workloads[0].reference))
        return instance->spec->function.description;
    if (steps->count == 1 && steps->items[0].kernel)
        return arena_printf(arena, "the reference kernel %s", steps->items[0].kernel);
    return steps->count ? "the reference's steps" : "";
}

static bool replace_reference(struct choice *choice, const struct value *variant, struct error *err)
{
    struct kernel_evaluator *kernels = choice->kernels;
    reference_free(kernels->reference);
    kernels->reference = reference_new(kernels->session, kernels->instance, variant,
                                       choice->request.settings->seed, kernels->arena, err);
    return kernels->reference != NULL;
}

static bool search(struct choice *choice, struct result *failure, struct error *err)
{
    struct run *run = choice->run;
    const struct instance *instance = choice->kernels->instance;
    struct search_request request = choice->request;
    struct search_report report;
    run->method.conditions = reference_conditions(choice->kernels->reference).low;
    checker_search_briefly(reference_checker(choice->kernels->reference), request.shapes != NULL);
    /* A climb needs times, and every point. */
    if (instance->spec->automatic.is_on && !request.evaluator.only_builds && !run->coverage.shard[0] &&
        !(request.guide = rewrite_guide_new(instance, &request, err)).self)
        return false;
    bool ok = search_run(&request, &run->trials, &report, err);
    rewrite_guide_free(request.guide);
    run->method.strategy = report.strategy;
    run->effort.measured = report.measured;
    *failure = report.reference_failure;
    return ok;
}

static bool search_with_own_reference(struct choice *choice, struct error *err)
{
    struct result failure;
    if (!replace_reference(choice, NULL, err) || !search(choice, &failure, err))
        return false;
    return failure.outcome == OUTCOME_OK || reference_error(&failure, "", err);
}

/* The next search then reports this variant's failure without running it again. */
static void note_failure(struct choice *choice, const struct result *failure)
{
    const struct instance *instance = choice->kernels->instance;
    struct arena *arena = choice->kernels->arena;
    struct trial trial = *reference_variant(choice->kernels->reference);
    if (!space_point_of(instance->space, trial.values, &trial.point) ||
        !space_contains(instance->space, trial.point))
        return;
    trial.result = *failure;
    trial.is_baseline = trial.point == instance->baseline;
    /* The run outlives the instance, which owns the baseline's values. */
    trial.values = arena_copy(arena, trial.values, instance->space->names.count * sizeof *trial.values);
    map_put(&choice->failures.by_point, key_of_number(trial.point), choice->failures.trials.count);
    trials_add(&choice->failures.trials, arena, &trial);
}

static void announce_variant(struct choice *choice, const struct value *values, bool is_first)
{
    struct run *run = choice->run;
    struct arena *arena = choice->kernels->arena;
    const char *settings = values_format(arena, &run->trials.parameter_names, values, " ");
    run->method.reference =
        is_first ? "the baseline variant" : arena_printf(arena, "the variant %s", settings);
    if (!is_first)
        texts_add(&run->warnings, arena,
                  arena_printf(arena,
                               "the baseline failed, so outputs were checked against those of %s, which may "
                               "itself be wrong. "
                               "Give the space a `verify: reference`, or a `baseline` that works",
                               settings));
    reference_warn_of_unchecked_sizes(choice->kernels->reference, &run->warnings);
}

static bool try_variant(struct choice *choice, const struct value *values, struct error *err)
{
    struct run *run = choice->run;
    size_t warning_count = run->warnings.count;
    bool is_first = !choice->kernels->reference;
    if (!replace_reference(choice, values, err))
        return false;
    announce_variant(choice, values, is_first);
    struct result failure = reference_variant(choice->kernels->reference)->result;
    if (failure.outcome == OUTCOME_OK && !search(choice, &failure, err))
        return false;
    choice->is_settled = failure.outcome == OUTCOME_OK;
    if (choice->is_settled)
        return true;
    note_failure(choice, &failure);
    run->trials = (struct trials){.parameter_names = run->trials.parameter_names};
    run->warnings.count = warning_count;
    return true;
}

static bool may_try_more(const struct choice *choice)
{
    uint64_t limit = choice->request.settings->max_evals;
    return tracker_spent(choice->request.tracker) < 1 && (!limit || choice->failures.trials.count < limit);
}

/* The baseline as the file has it; then the search's baseline, which --set may have moved; then each point in
 * turn. */
static bool try_variants(struct choice *choice, struct error *err)
{
    const struct instance *instance = choice->kernels->instance;
    struct space_cursor cursor = {0};
    if (instance->written_baseline_valid && !try_variant(choice, instance->written_baseline, err))
        return false;
    for (uint64_t point = instance->baseline; !choice->is_settled; point = cursor.point) {
        bool has_failed = map_find(&choice->failures.by_point, key_of_number(point), NULL);
        if (!has_failed &&
            !try_variant(choice, space_values(instance->space, point, choice->kernels->arena), err))
            return false;
        if (!space_walk(instance->space, &cursor) || !may_try_more(choice))
            break;
    }
    return true;
}

static bool search_with_variant(struct choice *choice, struct error *err)
{
    choice->request.known = &choice->failures;
    if (!try_variants(choice, err))
        return false;
    if (!choice->is_settled) {
        choice->run->method.reference = "nothing";
        choice->run->trials = choice->failures.trials;
    }
    return true;
}

bool search_with_reference(struct kernel_evaluator *kernels, const struct search_request *request,
                           struct run *run, struct error *err)
{
    struct choice choice = {kernels, *request, run,
                            .failures.trials.parameter_names = run->trials.parameter_names};
    const char *own = describe_own_reference(kernels->instance, kernels->arena);
    bool needs_variant = session_has_gpu(kernels->session) && reference_needs_variant(kernels->instance);
    run->method.reference = own;
    bool ok = needs_variant ? search_with_variant(&choice, err) : search_with_own_reference(&choice, err);
    if (own[0]) /* a variant served only at the `also_at` sizes */
        run->method.reference = own;
    map_free(&choice.failures.by_point);
    return ok;
}
