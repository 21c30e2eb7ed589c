#include "optimize/evaluator.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { WAIT_MILLISECONDS = 10, SPARE_BUILDS = 2 };
/* A kernel has got faster if it saves both these shares: of its own time, and of the whole. */
static const double GAIN_IN_KERNEL = 0.02, GAIN_IN_ALL = 0.005;

struct program_variant {
    struct arena arena;
    uint64_t point;
    const struct value *values;
    struct source_changes changes;
    struct key key;
    struct workspace *workspace;
    bool launches_fewer; /* than the baseline, of some kernel, in its latest run */
    bool has_raced;
    struct error trouble; /* from starting its build; its kind is zero if there was none */
};

bool program_changes(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                     struct source_changes *changes, struct error *err)
{
    if (!spec_changes(spec, bindings, arena, changes, err))
        return false;
    for (size_t i = 0; !text_equal(spec->program->root, ".") && i < changes->edits.count; i++)
        changes->edits.items[i].file += strlen(spec->program->root) + 1;
    return true;
}

static struct workshop *workshop_of(void *self)
{
    return ((struct program_evaluator *)self)->baseline->workshop;
}

static bool is_baseline(const struct program_evaluator *programs, const struct program_variant *variant)
{
    return variant->workspace == programs->baseline->workspace;
}

static void release(void *self, void *candidate)
{
    struct program_variant *variant = candidate;
    if (variant->workspace && !is_baseline(self, variant))
        workshop_give_back(variant->workspace);
    arena_free(&variant->arena);
    free(variant);
}

static void *prepare(void *self, struct trial *trial, struct error *err)
{
    struct program_evaluator *programs = self;
    struct program_variant *variant = memory_new(1, sizeof *variant);
    variant->point = trial->point;
    trial->values = variant->values = space_values(programs->space, trial->point, programs->arena);
    if (!program_changes(programs->spec,
                         &(struct bindings){.parameters = variant->values, .device = programs->target},
                         &variant->arena, &variant->changes, err)) {
        release(self, variant);
        return NULL;
    }
    variant->key = source_changes_key(&variant->changes);
    trial->key = key_join(programs->conditions, variant->key);
    return variant;
}

/* Runs take turns, so a longer queue of builds would only hold older ideas. */
static bool has_room(void *self, size_t pending, bool strategy_learns)
{
    const struct workshop *workshop = workshop_of(self);
    const uint64_t run_ns = ((struct program_evaluator *)self)->baseline->runs.items[0]->ending.wall_ns;
    bool is_enough =
        strategy_learns && pending >= workshop->busy_ns / workshop->builds / MAX(run_ns, 1) + SPARE_BUILDS;
    return pending < workshop->builders && !is_enough;
}

static void start_build(void *self, void *candidate)
{
    struct program_evaluator *programs = self;
    struct program_variant *variant = candidate;
    struct workspace *own = programs->baseline->workspace;
    variant->workspace =
        key_equal(own->variant, variant->key) ? own : workshop_take(workshop_of(self), variant->key);
    if (programs->builds_afresh &&
        !(key_equal(variant->workspace->variant, variant->key) && variant->workspace->copy.is_fresh)) {
        variant->workspace->copy.is_sound = false;
        variant->workspace->variant = (struct key){0};
    }
    if (!key_equal(variant->workspace->variant, variant->key) &&
        copy_change(&variant->workspace->copy, &variant->changes, &variant->trouble))
        workshop_start_build(workshop_of(self), variant->workspace, variant->key, &variant->trouble);
}

static bool is_built(void *self, void *candidate)
{
    (void)self;
    return !workspace_is_building(((struct program_variant *)candidate)->workspace);
}

static bool wait_for_build(void *self, struct error *err)
{
    poll(NULL, 0, WAIT_MILLISECONDS);
    tracker_report(workshop_of(self)->tracker);
    return context_check(workshop_of(self)->context, err);
}

static const struct value *baseline_values(const struct program_evaluator *programs, struct arena *arena)
{
    return space_values(programs->space, programs->baseline_point, arena);
}

static uint64_t changed_parameters(const struct program_evaluator *programs, uint64_t point)
{
    uint64_t changed = 0;
    for (size_t i = 0; i < programs->space->names.count; i++)
        changed |= (uint64_t)(space_digit(programs->space, point, i) !=
                              space_digit(programs->space, programs->baseline_point, i))
                   << i;
    return changed;
}

/* Those whose values have not passed in another variant; or else all. */
static uint64_t suspects_of(const struct program_evaluator *programs, const struct program_variant *variant)
{
    uint64_t suspects = changed_parameters(programs, variant->point);
    for (size_t i = 0; i < programs->space->names.count; i++)
        suspects &=
            ~((programs->passed_digits[i] >> space_digit(programs->space, variant->point, i) % 64 & 1) << i);
    return suspects ? suspects : UINT64_MAX;
}

/* A failure's reason starts with the changes that it is blamed on. */
static void blame(const struct program_evaluator *programs, struct program_variant *variant,
                  uint64_t parameters, struct result *result)
{
    const char *changes =
        values_format_changes(&programs->space->names, variant->values,
                              baseline_values(programs, &variant->arena), parameters, &variant->arena);
    if (result->outcome != OUTCOME_OK)
        result->reason = arena_printf(programs->arena, "%s %s",
                                      changes[0] ? changes : "the program as it is written", result->reason);
}

static bool finish_build(void *self, void *candidate, struct trial *trial, struct error *err)
{
    struct program_variant *variant = candidate;
    if (variant->trouble.kind) {
        *err = variant->trouble;
        return false;
    }
    trial->result = (struct result){.execution = variant->key};
    if (!workshop_finish_build(workshop_of(self), variant->workspace, &variant->arena, &trial->result, err))
        return false;
    if (trial->result.outcome != OUTCOME_OK)
        trial->result.reason = arena_printf(&variant->arena, "does not build: %s", trial->result.reason);
    blame(self, variant, suspects_of(self, variant), &trial->result);
    return true;
}

bool program_evaluator_load(struct program_evaluator *programs, struct error *err)
{
    return baseline_learn(programs->baseline, err) &&
           baseline_sees_any(programs->baseline, &programs->is_checkable, err);
}

static bool load(void *self, uint64_t seed, struct result *failure, struct error *err)
{
    struct program_evaluator *programs = self;
    (void)seed;
    *failure = (struct result){0};
    if (!program_evaluator_load(programs, err))
        return false;
    if (!programs->is_checkable)
        result_write_failure(failure, programs->arena, OUTCOME_SKIPPED, NOTHING_TO_CHECK);
    return true;
}

static struct allowance allowance_for(const struct program_evaluator *programs,
                                      struct program_variant *variant)
{
    struct allowance allowance = programs->baseline->allowance;
    const struct value *before = baseline_values(programs, &variant->arena), *after = variant->values;
    for (size_t i = 0; i < programs->space->names.count; i++)
        if (programs->spec->parameters[i].is_constant && value_is_number(before[i]) &&
            value_is_number(after[i]))
            *ARENA_PUSH(&variant->arena, allowance.echoes, allowance.echo_count) =
                (struct echo){value_as_real(before[i]), value_as_real(after[i]), false};
    return allowance;
}

static void take_times(const struct program_evaluator *programs, const struct observation *run,
                       struct result *result)
{
    result_set_time(result, (double)run->kernels.time_ns);
    result->metrics[METRIC_WALL_NS] = (double)run->ending.wall_ns;
    result->kernels = kernel_totals_times(run->kernels, programs->arena);
    result->samples = 1;
}

static bool launches_fewer(struct kernel_totals now, struct kernel_totals usual)
{
    for (size_t i = 0; i < now.count; i++) {
        const struct kernel_total *before = kernel_totals_find(usual, now.items[i].name);
        if (before && now.items[i].launches < before->launches)
            return true;
    }
    return false;
}

/* Guard bands move a program's buffers, so the times that are reported are taken without them. */
enum occasion { FOR_SEARCH, FOR_RACE };

static bool run_once(struct program_evaluator *programs, struct program_variant *variant,
                     enum occasion occasion, struct result *result, struct error *err)
{
    struct baseline *baseline = programs->baseline;
    struct run_request request = baseline_variant_request(baseline);
    request.has_guards = occasion == FOR_SEARCH && baseline->tolerates_guards;
    struct observation *run = observe(baseline->workshop, variant->workspace, &request, err);
    if (!run)
        return false;
    *result = (struct result){.execution = variant->key};
    verdict_judge(&baseline->runs, run, allowance_for(programs, variant), &run->arena, result);
    blame(programs, variant, suspects_of(programs, variant), result);
    if (result->outcome == OUTCOME_OK)
        take_times(programs, run, result);
    if (result->outcome == OUTCOME_TIMED_OUT)
        result->metrics[METRIC_TIME_LIMIT_NS] = (double)baseline->request.limit_ns;
    variant->launches_fewer = launches_fewer(run->kernels, baseline->runs.items[0]->kernels);
    variant->workspace->worth = 1 / result_cost(result);
    observation_free(run);
    return true;
}

static uint64_t constants_that_touch(const struct program_evaluator *programs, const char *kernel)
{
    uint64_t touching = 0;
    for (size_t i = 0; i < programs->space->names.count; i++) {
        const struct parameter *parameter = &programs->spec->parameters[i];
        touching |= (uint64_t)(parameter->is_constant && parameter_may_affect(parameter, kernel)) << i;
    }
    return touching;
}

/* A constant may speed up a kernel by breaking it, so the check must be able to see each that got faster. */
static bool require_sight(struct program_evaluator *programs, struct program_variant *variant,
                          struct result *result, struct error *err)
{
    struct baseline *baseline = programs->baseline;
    const struct kernel_totals kernels = baseline->runs.items[0]->kernels;
    const struct kernel_times usual =
        kernel_totals_times(baseline->runs.items[BASELINE_RUNS - 1]->kernels, &variant->arena);
    for (size_t i = 0; result->outcome == OUTCOME_OK && i < kernels.count; i++) {
        const char *name = kernels.items[i].name;
        const uint64_t causes =
            changed_parameters(programs, variant->point) & constants_that_touch(programs, name);
        const double before_ns = kernel_times_find(usual, name),
                     saved_ns = before_ns - kernel_times_find(result->kernels, name);
        bool sees = true;
        if (causes && saved_ns > fmax(GAIN_IN_KERNEL * before_ns, GAIN_IN_ALL * (double)kernels.time_ns) &&
            !baseline_sees(baseline, i, &sees, err))
            return false;
        if (sees)
            continue;
        *result = (struct result){.execution = variant->key};
        result_write_failure(result, &variant->arena, OUTCOME_SKIPPED,
                             CANNOT_BE_CHECKED ": the program's answer is the same even if %s is skipped",
                             name);
        blame(programs, variant, causes, result);
        variant->workspace->worth = 0;
    }
    return true;
}

static bool measure(void *self, void *candidate, double best_cost, struct result *result, struct error *err)
{
    struct program_evaluator *programs = self;
    struct program_variant *variant = candidate;
    (void)best_cost;
    if (is_baseline(programs, variant))
        take_times(programs, programs->baseline->runs.items[BASELINE_RUNS - 1], result);
    else if (!run_once(programs, variant, FOR_SEARCH, result, err) ||
             !require_sight(programs, variant, result, err))
        return false;
    for (size_t i = 0; result->outcome == OUTCOME_OK && i < programs->space->names.count; i++)
        programs->passed_digits[i] |= UINT64_C(1) << space_digit(programs->space, variant->point, i) % 64;
    return true;
}

static bool try_point(struct program_evaluator *programs, uint64_t point, struct result *result,
                      struct error *err)
{
    struct trial trial = {.point = point};
    struct program_variant *variant = prepare(programs, &trial, err);
    if (!variant)
        return false;
    start_build(programs, variant);
    bool ok = finish_build(programs, variant, &trial, err);
    *result = trial.result;
    ok = ok && (result->outcome != OUTCOME_OK || run_once(programs, variant, FOR_SEARCH, result, err));
    release(programs, variant);
    return ok;
}

/* Fewer launches of another shape may be larger tiles, or may hide fewer repeats. Each change alone shows
 * which. */
static bool check_changes_alone(struct program_evaluator *programs, const struct program_variant *leader,
                                struct result *result, struct error *err)
{
    const struct space *space = programs->space;
    const uint64_t changed = changed_parameters(programs, leader->point);
    for (size_t i = 0;
         __builtin_popcountll(changed) > 1 && i < space->names.count && result->outcome == OUTCOME_OK; i++) {
        struct result alone;
        if (!(changed >> i & 1) || !programs->spec->parameters[i].is_constant)
            continue;
        if (!try_point(
                programs,
                space_with_digit(space, programs->baseline_point, i, space_digit(space, leader->point, i)),
                &alone, err))
            return false;
        if (alone.outcome == OUTCOME_WRONG && strstr(alone.reason, " " DOES_LESS_WORK ":"))
            *result = alone;
    }
    return true;
}

/* Every run is checked in full, so the final round needs no checks of its own. */
static bool run_finalist(struct program_evaluator *programs, struct program_variant *variant,
                         struct result *result, struct error *err)
{
    const bool is_first = !variant->has_raced;
    variant->has_raced = true;
    if (!run_once(programs, variant, FOR_RACE, result, err))
        return false;
    return !is_first || (require_sight(programs, variant, result, err) &&
                         (!variant->launches_fewer || check_changes_alone(programs, variant, result, err)));
}

static bool race(void *self, const struct race_entry *entries, size_t count, uint32_t rounds,
                 struct race_reply *reply, struct race_failure *failure, struct error *err)
{
    struct program_evaluator *programs = self;
    *reply = (struct race_reply){arena_new(programs->arena, count, sizeof(struct series)), .count = count};
    *failure = (struct race_failure){0};
    for (uint32_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            struct program_variant *variant = entries[i].candidate;
            struct result result;
            if (round >= entries[i].samples)
                continue;
            if (!run_finalist(programs, variant, &result, err))
                return false;
            if (result.outcome != OUTCOME_OK) {
                *failure = (struct race_failure){result, i};
                return true;
            }
            *ARENA_PUSH(programs->arena, reply->racers[i].samples_ns, reply->racers[i].count) = result.cost;
            *ARENA_PUSH(programs->arena, programs->samples, programs->sample_count) = result;
        }
    }
    return true;
}

static const struct evaluator_methods methods = {
    .prepare = prepare,
    .release = release,
    .has_room = has_room,
    .start_build = start_build,
    .is_built = is_built,
    .wait = wait_for_build,
    .finish_build = finish_build,
    .load = load,
    .measure = measure,
    .race = race,
};

struct evaluator program_evaluator(struct program_evaluator *programs)
{
    return (struct evaluator){&methods, programs, .builders = workshop_of(programs)->builders};
}

void program_evaluator_report(const struct program_evaluator *programs, struct trials *trials)
{
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        struct series walls = {0};
        double nearest = INFINITY;
        for (size_t i = 0; trial->final.samples && i < programs->sample_count; i++) {
            const struct result *sample = &programs->samples[i];
            if (!key_equal(sample->execution, trial->result.execution))
                continue;
            *ARENA_PUSH(programs->arena, walls.samples_ns, walls.count) = sample->metrics[METRIC_WALL_NS];
            trial->result.kernels =
                fabs(sample->cost - trial->final.median) < nearest ? sample->kernels : trial->result.kernels;
            nearest = fmin(nearest, fabs(sample->cost - trial->final.median));
        }
        if (walls.count)
            trial->result.metrics[METRIC_WALL_NS] = series_median(walls);
    }
}
