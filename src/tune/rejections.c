#include "tune/rejections.h"

#include "store/ranking.h"

#include <string.h>

enum { COMPARED_LIMIT = 4, SANITIZED_LIMIT = 3, WRONG_IN_A_SAMPLE = 3 };

static const char ORDER_REMEDY[] = "If an output's order is free, give it `compare: unordered`, and if it "
                                   "holds partial sums, `compare: sum`";

/* Trials that are wrong, no two with the same code and launches. */
struct rejected {
    const struct trial **items;
    size_t count;
};

static struct rejected find_rejected(const struct trials *trials, struct arena *arena)
{
    struct rejected rejected = {arena_new(arena, trials->count, sizeof(void *)), 0};
    struct map seen = {0};
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial->result.outcome == OUTCOME_WRONG && map_add(&seen, trial->result.execution))
            rejected.items[rejected.count++] = trial;
    map_free(&seen);
    return rejected;
}

static void add_finding(struct trials *trials, struct key execution, const char *finding, struct arena *arena)
{
    for (struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
        if (!key_equal(trial->result.execution, execution) || trial->result.outcome != OUTCOME_WRONG)
            continue;
        trial->result.reason = arena_printf(arena, "%s; and %s", finding, trial->result.reason);
        trial->is_new = true;
    }
}

bool sanitize_rejections(struct sanitizer *sanitizer, struct reference *reference, struct run *run,
                         struct error *err)
{
    const struct checker_setup *setup = checker_setup(reference_checker(reference));
    struct rejected rejected = find_rejected(&run->trials, setup->arena);
    struct candidate *candidates[SANITIZED_LIMIT] = {0};
    struct result results[SANITIZED_LIMIT] = {0};
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < rejected.count && count < SANITIZED_LIMIT; i++) {
        if (strstr(rejected.items[i]->result.reason, SANITIZER_NAME))
            continue;
        struct candidate *candidate = candidates[count] =
            reference_new_candidate(reference, rejected.items[i]->values, err);
        ok = candidate && candidate_compile(candidate, err);
        results[count++] = ok ? candidate->trial.result : (struct result){0};
    }
    struct result failure;
    ok = ok && (!count || (reference_compile(reference, &failure, err) &&
                           sanitizer_check(sanitizer, setup, candidates, results, count, err)));
    for (size_t i = 0; i < count; i++) {
        if (ok && results[i].outcome == OUTCOME_WRONG)
            add_finding(&run->trials, results[i].execution, results[i].reason, setup->arena);
        candidate_free(candidates[i]);
    }
    return ok;
}

struct value_tally {
    size_t wrong, passed;
    bool has_passing_sibling; /* some wrong variant would pass with another value of this parameter */
};

static struct value_tally *tally_values(const struct space *space, const struct trials *trials,
                                        size_t parameter, struct arena *arena)
{
    struct value_tally *tallies = arena_new(arena, space->axes[parameter].count, sizeof *tallies);
    struct map passing = {0}; /* points, less this parameter */
    for (int wrong = 0; wrong <= 1; wrong++) {
        for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++) {
            uint64_t digit = space_digit(space, trial->point, parameter);
            struct key family = key_of_number(trial->point - digit * space->strides[parameter]);
            if (!wrong && trial->result.outcome == OUTCOME_OK) {
                tallies[digit].passed++;
                map_add(&passing, family);
            } else if (wrong && trial->result.outcome == OUTCOME_WRONG &&
                       trial->result.metrics[METRIC_DISQUALIFIED] == 0) {
                tallies[digit].wrong++;
                tallies[digit].has_passing_sibling |= map_find(&passing, family, NULL);
            }
        }
    }
    map_free(&passing);
    return tallies;
}

static void warn_of_parameter(const struct space *space, size_t parameter, struct run *run,
                              struct arena *arena)
{
    const struct value_tally *tallies = tally_values(space, &run->trials, parameter, arena);
    size_t least = run->trials.count == run->coverage.valid ? 1 : WRONG_IN_A_SAMPLE;
    const char *name = run->trials.parameter_names.items[parameter];
    struct texts values = {0};
    for (size_t i = 0; i < space->axes[parameter].count; i++)
        if (!tallies[i].passed && tallies[i].wrong >= least && tallies[i].has_passing_sibling)
            texts_add(&values, arena, value_format(arena, space->axes[parameter].values[i]));
    if (values.count)
        texts_add_once(&run->warnings, arena,
                       arena_printf(arena,
                                    "every variant with %s=%s is wrong, so %s changes the answer. Mend the "
                                    "kernel, leave that out, or make %s a problem entry. %s",
                                    name, texts_join(&values, arena, ","), name, name, ORDER_REMEDY));
}

static void warn_of_lone_baseline(const struct trial *reference, struct rejected rejected, struct run *run,
                                  struct arena *arena)
{
    if (!only_baseline_passed(&run->trials))
        return;
    texts_add_once(
        &run->warnings, arena,
        reference && rejected.count > 1
            ? "only the baseline passed, and only the variant that serves as the reference matches it. "
              "Suspect that variant, the grid and the counts, or give the space a `verify: reference`"
            : "only the baseline passed, so nothing was tuned. The other variants' failures say what to "
              "mend");
}

static bool warn_of_unsteady_reference(struct reference *reference, struct run *run, bool *is_unsteady,
                                       struct error *err)
{
    struct checker *checker = reference_checker(reference);
    const struct checker_setup *setup = checker_setup(checker);
    struct result result;
    if (!reference_load(reference, setup->seed, &result, &(struct texts){0}, err))
        return false;
    if (result.outcome != OUTCOME_OK)
        return true;
    if (!checker_check_reference(checker, &result, err))
        return false;
    *is_unsteady = result.outcome == OUTCOME_WRONG && result.metrics[METRIC_ERROR] > 1;
    if (*is_unsteady)
        texts_add_once(&run->warnings, setup->arena,
                       arena_printf(setup->arena,
                                    "the %s differs from itself between launches: %s. %s. Otherwise it has a "
                                    "race, which --sanitize may find, or needs a larger `rtol`",
                                    reference_variant(reference) ? "baseline" : "reference", result.reason,
                                    ORDER_REMEDY));
    return true;
}

static bool passes_against(struct reference *reference, const struct trial *trial, bool *passes,
                           struct error *err)
{
    struct checker *checker = reference_checker(reference);
    struct candidate *candidate = reference_new_candidate(reference, trial->values, err);
    bool ok = candidate && candidate_compile(candidate, err);
    struct result result = ok ? candidate->trial.result : (struct result){0};
    if (ok && result.outcome == OUTCOME_OK)
        ok = checker_recheck(checker, candidate, 1, 0, &result, err) &&
             checker_check_leaders(checker, &candidate, &result, 1, err);
    *passes = result.outcome == OUTCOME_OK;
    candidate_free(candidate);
    return ok;
}

/* The first serves as the reference for a few others, spread evenly. */
static bool warn_of_agreement(const struct checker_setup *setup, struct rejected rejected, struct run *run,
                              struct error *err)
{
    struct reference *first = reference_new(setup->session, setup->instance, rejected.items[0]->values,
                                            setup->seed, setup->arena, err);
    struct result failure;
    bool ok = first && reference_load(first, setup->seed, &failure, &(struct texts){0}, err);
    bool agree = ok && failure.outcome == OUTCOME_OK;
    size_t compared = MIN(rejected.count - 1, COMPARED_LIMIT);
    for (size_t i = 1; ok && agree && i <= compared; i++)
        ok = passes_against(first, rejected.items[i * (rejected.count - 1) / compared], &agree, err);
    if (ok && agree)
        texts_add_once(
            &run->warnings, setup->arena,
            "the rejected variants agree with each other and not with the baseline, so it may be the "
            "baseline that is wrong, or the less accurate. A `verify: reference` would settle it");
    reference_free(first);
    /* A wrong variant may fail as a reference at any time, and that must not cost the run its winner. */
    return ok || err->kind != ERROR_INTERRUPTED;
}

bool warn_of_rejections(struct reference *reference, struct run *run, struct error *err)
{
    const struct checker_setup *setup = checker_setup(reference_checker(reference));
    const struct trial *variant = reference_variant(reference);
    struct rejected rejected = find_rejected(&run->trials, setup->arena);
    bool is_unsteady = false;
    warn_of_lone_baseline(variant, rejected, run, setup->arena);
    /* With no reference that works, each variant was rejected for failing as one. */
    if (!rejected.count || text_equal(run->method.reference, "nothing"))
        return true;
    if (!warn_of_unsteady_reference(reference, run, &is_unsteady, err))
        return false;
    if (is_unsteady)
        return true;
    for (size_t i = 0; i < run->trials.parameter_names.count; i++)
        warn_of_parameter(setup->instance->space, i, run, setup->arena);
    bool could_agree = variant && rejected.count > 1 && workload_needs_reference(&setup->workloads[0]);
    return !could_agree || warn_of_agreement(setup, rejected, run, err);
}
