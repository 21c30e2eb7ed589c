#include "tune/kernel_evaluator.h"

#include "source/tensor_use.h"
#include "tune/warnings.h"

enum { SPARE_IMAGES = 128, SPARE_CHOICES = 2 };

static void *prepare(void *self, struct trial *trial, struct error *err)
{
    struct kernel_evaluator *kernels = self;
    const struct value *values = space_values(kernels->instance->space, trial->point, kernels->arena);
    struct candidate *candidate = reference_new_candidate(kernels->reference, values, err);
    if (!candidate)
        return NULL;
    trial->values = values;
    trial->key = candidate->trial.key;
    trial->launch = candidate->trial.launch;
    trial->result = candidate->trial.result;
    return candidate;
}

static void release(void *self, void *candidate)
{
    (void)self;
    candidate_free(candidate);
}

static bool has_room(void *self, size_t pending, bool strategy_learns)
{
    struct pool *pool = session_pool(((struct kernel_evaluator *)self)->session);
    struct pool_counts counts = pool_count(pool);
    size_t compilers = pool_size(pool);
    /* A strategy that learns chooses better with fewer results pending, so keep the compilers only just busy.
     */
    if (strategy_learns)
        return counts.backlog <= compilers && pending < counts.backlog + counts.waiting + SPARE_CHOICES;
    /* The queue must last while the GPU starts, or runs one slow variant. */
    return pending < compilers || counts.held < 4 * compilers + SPARE_IMAGES;
}

static void start_build(void *self, void *candidate)
{
    (void)self;
    candidate_start_compiling(candidate);
}

static void doubt_build(void *self, void *candidate)
{
    (void)self;
    candidate_doubt_fit(candidate);
}

static void stop_build(void *self, void *candidate)
{
    (void)self;
    candidate_abandon(candidate);
}

static bool is_built(void *self, void *candidate)
{
    (void)self;
    return candidate_is_compiled(candidate);
}

static bool wait_for_build(void *self, struct error *err)
{
    return session_wait_briefly(((struct kernel_evaluator *)self)->session, err);
}

static bool finish_build(void *self, void *built, struct trial *trial, struct error *err)
{
    struct kernel_evaluator *kernels = self;
    struct candidate *candidate = built;
    if (!candidate_inspect(candidate, err) || !candidate_check_source(candidate, kernels->instance, err))
        return false;
    trial->result = candidate->trial.result;
    trial->advice = candidate->trial.advice;
    trial->build_ns = candidate->trial.build_ns;
    if (trial->is_baseline && trial->result.outcome == OUTCOME_OK)
        warn_of_symbols(kernels->instance->spec, &candidate->variant.plans[0], kernels->warnings,
                        kernels->arena);
    return true;
}

/* Compiling counts as start-up, and only the work on the GPU as the reference's time. */
static bool load_for_search(struct kernel_evaluator *kernels, uint64_t seed, struct result *failure,
                            struct error *err)
{
    tracker_enter(kernels->tracker, PHASE_START);
    if (!reference_compile(kernels->reference, failure, err))
        return false;
    if (failure->outcome != OUTCOME_OK)
        return true;
    if (!session_load_helpers(kernels->session, err))
        return false;
    tracker_enter(kernels->tracker, PHASE_REFERENCE);
    return reference_load(kernels->reference, seed, failure, kernels->warnings, err);
}

static bool load(void *self, uint64_t seed, struct result *failure, struct error *err)
{
    struct kernel_evaluator *kernels = self;
    enum phase phase = kernels->tracker->phase;
    if (phase == PHASE_FINAL)
        return reference_load(kernels->reference, seed, failure, kernels->warnings, err);
    bool ok = load_for_search(kernels, seed, failure, err);
    tracker_enter(kernels->tracker, phase);
    return ok;
}

static struct checker *checker_of(void *self)
{
    return reference_checker(((struct kernel_evaluator *)self)->reference);
}

static bool measure(void *self, void *built, double best_cost, struct result *result, struct error *err)
{
    struct candidate *candidate = built;
    bool ok = checker_measure(checker_of(self), candidate, best_cost, err);
    *result = candidate->trial.result;
    return ok;
}

static bool watch(void *self, void *known, struct watch_reply *reply, struct result *failure,
                  struct error *err)
{
    struct kernel_evaluator *kernels = self;
    const struct plan *plan = known ? ((struct candidate *)known)->variant.plans : &(struct plan){0};
    return checker_use_timing_data(checker_of(self), err) &&
           session_watch(kernels->session, plan, kernels->arena, reply, failure, err);
}

static bool recheck(void *self, void *candidate, uint32_t repeats, uint64_t time_ns, struct result *result,
                    struct error *err)
{
    return checker_recheck(checker_of(self), candidate, repeats, time_ns, result, err);
}

static struct candidate **as_candidates(struct kernel_evaluator *kernels, void *const *built, size_t count)
{
    struct candidate **candidates = arena_new(kernels->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        candidates[i] = built[i];
    return candidates;
}

static bool check_leaders(void *self, void *const *built, struct result *results, size_t count,
                          struct error *err)
{
    return checker_check_leaders(checker_of(self), as_candidates(self, built, count), results, count, err);
}

static bool sanitize(void *self, void *const *built, struct result *results, size_t count, struct error *err)
{
    struct kernel_evaluator *kernels = self;
    return sanitizer_check(&kernels->sanitizer, checker_setup(checker_of(self)),
                           as_candidates(kernels, built, count), results, count, err);
}

static enum math_unit math_unit(void *self, void *built)
{
    const struct candidate *candidate = built;
    return plan_math_unit(candidate->variant.plans, ((struct kernel_evaluator *)self)->instance->workloads);
}

static bool race(void *self, const struct race_entry *entries, size_t count, uint32_t rounds,
                 struct race_reply *reply, struct race_failure *failure, struct error *err)
{
    struct kernel_evaluator *kernels = self;
    const struct race_request request = {arena_new(kernels->arena, count, sizeof(struct racer)), count,
                                         .rounds = rounds};
    for (size_t i = 0; i < count; i++) {
        const struct candidate *candidate = entries[i].candidate;
        request.racers[i] = (struct racer){candidate->variant.plans[0], entries[i].samples,
                                           math_unit(self, entries[i].candidate)};
    }
    return checker_use_timing_data(checker_of(self), err) &&
           session_race(kernels->session, &request, kernels->arena, reply, failure, err);
}

static const struct evaluator_methods methods = {
    .prepare = prepare,
    .release = release,
    .has_room = has_room,
    .doubt_build = doubt_build,
    .start_build = start_build,
    .stop_build = stop_build,
    .is_built = is_built,
    .wait = wait_for_build,
    .finish_build = finish_build,
    .load = load,
    .measure = measure,
    .watch = watch,
    .recheck = recheck,
    .check_leaders = check_leaders,
    .sanitize = sanitize,
    .math_unit = math_unit,
    .race = race,
};

struct evaluator kernel_evaluator(struct kernel_evaluator *kernels)
{
    return (struct evaluator){
        .methods = &methods,
        .self = kernels,
        .builders = pool_size(session_pool(kernels->session)),
        .only_builds = !session_has_gpu(kernels->session),
    };
}
