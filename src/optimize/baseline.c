#include "optimize/baseline.h"

#include "base/clock.h"
#include "optimize/own_path.h"

#include <poll.h>

enum { SIGHT_TEST_LIMIT = 8 };
/* A program may seed its random numbers with the time in seconds. */
static const uint64_t SEED_CHANGES_NS = 1100 * MILLISECOND_NS;

bool baseline_start(struct baseline *baseline, const struct source_changes *changes, struct error *err)
{
    const struct tree *tree = &baseline->workshop->tree;
    const char *check = baseline->request.check;
    if (!own_path_refuse(tree->root, baseline->request.command, "the run command", err) ||
        (check && !own_path_refuse(tree->root, check, "the check command", err)))
        return false;
    const struct key variant = source_changes_key(changes);
    baseline->workspace = workshop_take(baseline->workshop, variant);
    return copy_change(&baseline->workspace->copy, changes, err) &&
           workshop_start_build(baseline->workshop, baseline->workspace, variant, err);
}

static bool hint_at_copy(const struct tree *tree, struct arena *arena, struct error *err)
{
    if (tree->build_folders.count)
        return error_hint(err,
                          "a copy lacks %s, as CMake's cache there leads back into your tree. Have the build "
                          "configure too, as in 'cmake -S . -B build && cmake --build build'",
                          texts_join(&tree->build_folders, arena, " and "));
    return error_hint(
        err,
        "commands run in a copy of %s, without .git and with no input. If they need files above "
        "that folder, start in one that holds them all",
        tree->root);
}

static bool check_run(struct baseline *baseline, const struct observation *run, struct error *err)
{
    bool never_started = false;
    return baseline_runs_check(&baseline->runs, run, baseline->request.limit_ns, &never_started, err) ||
           (never_started && hint_at_copy(&baseline->workshop->tree, &baseline->arena, err));
}

/* `setting` is one more for the environment, and may be null. */
static struct observation *run_with(struct baseline *baseline, struct run_request request,
                                    const char *setting, struct error *err)
{
    struct texts environment = {0};
    texts_merge(&environment, &baseline->arena, &request.environment);
    if (setting)
        texts_add(&environment, &baseline->arena, setting);
    request.environment = environment;
    return observe(baseline->workshop, baseline->workspace, &request, err);
}

static const char *known_copies_path(struct baseline *baseline)
{
    return path_join(&baseline->arena, baseline->workshop->scratch.path, "known");
}

static bool add_run(struct baseline *baseline, size_t index, const char *setting, struct error *err)
{
    const struct observation *run = baseline->runs.items[index] =
        run_with(baseline, baseline->request, setting, err);
    return run && check_run(baseline, run, err) &&
           baseline_runs_write_known(&baseline->runs, known_copies_path(baseline), err);
}

bool baseline_run_first(struct baseline *baseline, struct error *err)
{
    struct workshop *workshop = baseline->workshop;
    struct result built = {0};
    if (!workshop_finish_build(workshop, baseline->workspace, &baseline->arena, &built, err) ||
        !tree_check_unwritten(&workshop->tree, err))
        return false;
    if (built.outcome != OUTCOME_OK) {
        error_write(err, ERROR_ANSWER, "the program as it is written does not build in a copy: %s",
                    built.reason);
        return hint_at_copy(&workshop->tree, &baseline->arena, err);
    }
    workshop_fit_disk(workshop, baseline->workspace);
    texts_add(&baseline->request.environment, &baseline->arena,
              arena_printf(&baseline->arena, INJECTION_KNOWN_COPIES "=%s", known_copies_path(baseline)));
    if (!add_run(baseline, 0, NULL, err))
        return false;
    baseline->first_ended_ns = clock_ns();
    baseline->sights =
        arena_new(&baseline->arena, baseline->runs.items[0]->kernels.count, sizeof *baseline->sights);
    workshop_note_products(workshop, baseline->workspace, &baseline->runs.items[0]->loaded_files);
    return tree_check_unwritten(&workshop->tree, err);
}

/* The last run has guard bands if they change nothing. A program may rely on what lies past its own buffers.
 */
static bool add_last_run(struct baseline *baseline, struct error *err)
{
    struct run_request request = baseline_variant_request(baseline);
    request.has_guards = true;
    struct observation *guarded = run_with(baseline, request, NULL, err);
    if (!guarded)
        return false;
    struct baseline_runs so_far = baseline->runs;
    struct result result = {0};
    so_far.items[2] = so_far.items[1];
    verdict_judge(&so_far, guarded, baseline->allowance, &guarded->arena, &result);
    if (result.outcome == OUTCOME_OK) {
        baseline->runs.items[2] = guarded;
        baseline->tolerates_guards = true;
        return baseline_runs_write_known(&baseline->runs, known_copies_path(baseline), err);
    }
    /* Two runs may have shown too little of what varies anyway. */
    bool ok = add_run(baseline, 2, NULL, err);
    result = (struct result){0};
    if (ok)
        verdict_judge(&baseline->runs, guarded, baseline->allowance, &guarded->arena, &result);
    baseline->tolerates_guards = result.outcome == OUTCOME_OK;
    observation_free(guarded);
    return ok;
}

bool baseline_learn(struct baseline *baseline, struct error *err)
{
    if (baseline->runs.items[BASELINE_RUNS - 1])
        return true;
    if (!add_run(baseline, 1, baseline_runs_delay(&baseline->runs, &baseline->arena), err))
        return false;
    while (clock_ns() - baseline->first_ended_ns < SEED_CHANGES_NS)
        poll(NULL, 0, 10);
    return add_last_run(baseline, err);
}

struct run_request baseline_variant_request(const struct baseline *baseline)
{
    struct run_request request = baseline->request;
    request.limit_ns = baseline_runs_limit_ns(&baseline->runs, request.limit_ns);
    return request;
}

/* One that ran all the same, as a graph's kernels do, is taken to be checked if anything is copied or
 * written. */
static bool test_sight(struct baseline *baseline, size_t index, struct error *err)
{
    const struct observation *first = baseline->runs.items[0];
    const struct kernel_total *kernel = &first->kernels.items[index];
    struct buf setting = {0};
    buf_puts(&setting, INJECTION_SKIPPED "= ");
    for (size_t i = 0; i < kernel->instance_count; i++)
        buf_printf(&setting, "%s ", kernel->instances[i]->symbol);
    struct observation *run =
        run_with(baseline, baseline_variant_request(baseline), buf_finish(&setting, &baseline->arena), err);
    if (!run)
        return false;
    bool is_seen = run->ending.cause != ENDED_BY_ITSELF ||
                   verdict_difference(&baseline->runs, run, &baseline->allowance, &run->arena);
    if (kernel_totals_find(run->kernels, kernel->name))
        is_seen |= first->copy_count || baseline->runs.outputs->count || baseline->runs.has_check;
    baseline->sights[index] = is_seen ? SIGHT_CHECKED : SIGHT_BLIND;
    observation_free(run);
    return true;
}

bool baseline_sees(struct baseline *baseline, size_t kernel, bool *sees, struct error *err)
{
    bool ok = baseline->sights[kernel] != SIGHT_UNKNOWN || test_sight(baseline, kernel, err);
    *sees = baseline->sights[kernel] == SIGHT_CHECKED;
    return ok;
}

bool baseline_sees_any(struct baseline *baseline, bool *sees, struct error *err)
{
    *sees = false;
    for (size_t i = 0; i < MIN(baseline->runs.items[0]->kernels.count, SIGHT_TEST_LIMIT) && !*sees; i++)
        if (!baseline_sees(baseline, i, sees, err))
            return false;
    return true;
}

void baseline_free(struct baseline *baseline)
{
    baseline_runs_free(&baseline->runs);
    arena_free(&baseline->arena);
}
