#include "optimize/baseline.h"

#include "base/clock.h"
#include "optimize/own_path.h"

#include <inttypes.h>
#include <poll.h>

enum { SLOWEST_VARIANT = 5, SIGHT_TEST_LIMIT = 8 };
static const uint64_t TOTAL_DELAY_NS = 250 * MILLISECOND_NS, LONGEST_DELAY_NS = 30 * MILLISECOND_NS;
static const uint64_t START_UP_NS = 3 * SECOND_NS;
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
    const char *colon = run->complaint[0] ? ": " : "";
    if (run->ending.cause == ENDED_BY_TIME_LIMIT) {
        error_write(err, ERROR_ANSWER, "the program as it is written ran for longer than --timeout, %s",
                    format_duration((double)baseline->request.limit_ns).text);
        return error_hint(err, "it is run dozens of times, so give it a short input");
    }
    if (run->ending.cause == ENDED_BY_OUTPUT_LIMIT)
        return error_set(err, ERROR_ANSWER, "the program prints more than the limit of %s",
                         format_bytes(COMMAND_OUTPUT_LIMIT).text);
    if (run->profile.fault)
        return error_set(err, ERROR_ANSWER, "in the program as it is written, %s", run->profile.fault);
    if (ending_signal(run->ending) || (run->ending.status && !run->kernels.time_ns)) {
        error_write(err, ERROR_ANSWER, "the program as it is written exited with %d%s%s", run->ending.status,
                    colon, run->complaint);
        return hint_at_copy(&baseline->workshop->tree, &baseline->arena, err);
    }
    if (!run->kernels.time_ns)
        return error_set(err, ERROR_ANSWER, "the program ran no kernel%s%s",
                         run->failed_calls.count ? ": " : "",
                         run->failed_calls.count ? run->failed_calls.items[0] : "");
    if (run->check_failure)
        return error_set(err, ERROR_ANSWER, "the program as it is written does not pass: %s",
                         run->check_failure);
    const struct observation *first = baseline->runs.items[0];
    return run->ending.status == first->ending.status ||
           error_set(err, ERROR_ANSWER, "the program as it is written exited with %d, and then with %d",
                     first->ending.status, run->ending.status);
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

/* Later runs need not save what the baseline's have. */
static bool write_known_copies(struct baseline *baseline, struct error *err)
{
    struct buf keys = {0};
    for (size_t i = 0; i < BASELINE_RUNS && baseline->runs.items[i]; i++) {
        const struct observation *run = baseline->runs.items[i];
        for (size_t k = 0; k < run->copy_count; k++)
            if (observation_data(run, run->copies[k].key))
                buf_add(&keys, &run->copies[k].key, sizeof(struct key));
    }
    bool ok = file_replace_unsynced(known_copies_path(baseline), buf_text(&keys), keys.size, err);
    buf_free(&keys);
    return ok;
}

static bool add_run(struct baseline *baseline, size_t index, const char *setting, struct error *err)
{
    const struct observation *run = baseline->runs.items[index] =
        run_with(baseline, baseline->request, setting, err);
    return run && check_run(baseline, run, err) && write_known_copies(baseline, err);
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
        return write_known_copies(baseline, err);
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
    const uint64_t delay_ns =
        MIN(TOTAL_DELAY_NS / baseline->runs.items[0]->kernels.launches, LONGEST_DELAY_NS);
    if (!add_run(baseline, 1, arena_printf(&baseline->arena, INJECTION_DELAY "=%" PRIu64, delay_ns), err))
        return false;
    while (clock_ns() - baseline->first_ended_ns < SEED_CHANGES_NS)
        poll(NULL, 0, 10);
    return add_last_run(baseline, err);
}

struct run_request baseline_variant_request(const struct baseline *baseline)
{
    struct run_request request = baseline->request;
    request.limit_ns =
        MIN(request.limit_ns, SLOWEST_VARIANT * baseline->runs.items[0]->ending.wall_ns + START_UP_NS);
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
    for (size_t i = 0; i < BASELINE_RUNS; i++)
        observation_free(baseline->runs.items[i]);
    arena_free(&baseline->arena);
}
