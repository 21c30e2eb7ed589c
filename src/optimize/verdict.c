#include "optimize/verdict.h"

#include <inttypes.h>
#include <string.h>

enum { ECHOED_SHAPES = 8 };
/* Working buffers may shrink with a constant. Past this, the problem itself has. */
static const double LEAST_ALLOCATION = 0.75;

static const char *new_failed_call(const struct baseline_runs *baseline, const struct observation *run)
{
    for (size_t i = 0; i < run->failed_calls.count; i++) {
        bool is_usual = false;
        for (size_t k = 0; k < BASELINE_RUNS; k++)
            is_usual |= texts_contain(&baseline->items[k]->failed_calls, run->failed_calls.items[i]);
        if (!is_usual)
            return run->failed_calls.items[i];
    }
    return NULL;
}

/* Over the baseline's runs. */
struct launch_range {
    uint64_t least, most;
};

static struct launch_range launches_of(const struct baseline_runs *baseline, const char *name)
{
    struct launch_range range = {UINT64_MAX, 0};
    for (size_t i = 0; i < BASELINE_RUNS; i++) {
        const struct kernel_total *kernel = kernel_totals_find(baseline->items[i]->kernels, name);
        range.least = MIN(range.least, kernel ? kernel->launches : 0);
        range.most = MAX(range.most, kernel ? kernel->launches : 0);
    }
    return range;
}

static const char *missing_kernel(const struct baseline_runs *baseline, const struct observation *run)
{
    const struct kernel_totals usual = baseline->items[0]->kernels;
    for (size_t i = 0; i < usual.count; i++)
        if (!kernel_totals_find(run->kernels, usual.items[i].name) &&
            launches_of(baseline, usual.items[i].name).least)
            return usual.items[i].name;
    return NULL;
}

static const char *sign_of_less_work(const struct baseline_runs *baseline, const struct observation *run,
                                     struct arena *arena)
{
    const struct observation *first = baseline->items[0];
    for (size_t i = 0; i < first->kernels.count; i++) {
        const struct kernel_total *usual = &first->kernels.items[i],
                                  *kernel = kernel_totals_find(run->kernels, usual->name);
        const struct launch_range range = launches_of(baseline, usual->name);
        if (kernel && kernel->launches + (range.most - range.least) < range.least &&
            kernel_repeats_less(kernel, usual))
            return arena_printf(arena, "it makes the same launch of %s %" PRIu64 " times, and not %" PRIu64,
                                usual->name, kernel->launches, usual->launches);
    }
    if ((double)run->allocated_bytes < LEAST_ALLOCATION * (double)first->allocated_bytes)
        return arena_printf(arena, "it allocates %s, and not %s", format_bytes(run->allocated_bytes).text,
                            format_bytes(first->allocated_bytes).text);
    return NULL;
}

/* Its bytes are null if no run has saved them. `run` may be null. */
static struct mapping data_of(const struct baseline_runs *baseline, const struct observation *run,
                              struct host_copy copy)
{
    const unsigned char *bytes = NULL;
    for (size_t i = 0; i < BASELINE_RUNS && !bytes; i++)
        bytes = observation_data(baseline->items[i], copy.key);
    return (struct mapping){bytes || !run ? bytes : observation_data(run, copy.key), copy.bytes};
}

/* Copies are matched from the last, since a loop that runs until it converges may vary in its number. */
static struct host_copy copy_from_end(const struct observation *run, size_t back)
{
    return run->copies[run->copy_count - back];
}

static const char *compare_copy(const struct baseline_runs *baseline, const struct observation *run,
                                size_t back, const struct allowance *allowance, bool *is_unchecked,
                                struct arena *arena)
{
    const struct mapping got = data_of(baseline, run, copy_from_end(run, back));
    struct expected expected;
    bool is_saved = got.bytes != NULL, is_repeatable = true;
    for (size_t i = 0; i < BASELINE_RUNS; i++) {
        const struct host_copy copy = copy_from_end(baseline->items[i], back);
        expected.runs[i] = data_of(baseline, NULL, copy);
        is_saved &= expected.runs[i].bytes != NULL;
        is_repeatable &= key_equal(copy.key, copy_from_end(baseline->items[0], back).key);
    }
    *is_unchecked = !is_saved && !is_repeatable;
    if (is_repeatable && key_equal(copy_from_end(run, back).key, copy_from_end(baseline->items[0], back).key))
        return NULL;
    if (is_saved)
        return compare_data(&expected, got, allowance, is_unchecked, arena);
    return is_repeatable ? "differs, and is past the limit for a comparison within tolerance" : NULL;
}

/* Of the baseline's copies, as far as all its runs have them. */
static size_t common_copy_count(const struct baseline_runs *baseline, bool *varies)
{
    size_t count = baseline->items[0]->copy_count;
    *varies = false;
    for (size_t i = 1; i < BASELINE_RUNS; i++) {
        *varies |= baseline->items[i]->copy_count != count;
        count = MIN(count, baseline->items[i]->copy_count);
    }
    return count;
}

static const char *compare_copies(const struct baseline_runs *baseline, const struct observation *run,
                                  const struct allowance *allowance, size_t *unchecked, struct arena *arena)
{
    bool count_varies = false;
    const size_t count = common_copy_count(baseline, &count_varies);
    if (count_varies ? count && !run->copy_count : run->copy_count != count)
        return arena_printf(arena, "it makes %zu copies to the host, and not %zu", run->copy_count, count);
    struct map compared = {0}; /* a program often copies the same data many times */
    const char *difference = NULL;
    size_t back = MIN(count, run->copy_count);
    for (*unchecked = 0; back && !difference; back--) {
        struct key key = copy_from_end(run, back).key;
        for (size_t i = 0; i < BASELINE_RUNS; i++)
            key = key_join(key, copy_from_end(baseline->items[i], back).key);
        size_t was_unchecked = 0;
        bool is_unchecked = false;
        if (!map_find(&compared, key, &was_unchecked)) {
            difference = compare_copy(baseline, run, back, allowance, &is_unchecked, arena);
            map_put(&compared, key, is_unchecked);
        }
        *unchecked += is_unchecked || was_unchecked;
    }
    map_free(&compared);
    return difference ? arena_printf(arena, "copy %zu to the host %s", run->copy_count - back, difference)
                      : NULL;
}

/* `path` is null for the standard output. */
static struct mapping output_of(const struct observation *run, const char *path)
{
    return path ? observation_file(run, path) : run->output;
}

static const char *compare_output(const struct baseline_runs *baseline, const struct observation *run,
                                  const char *path, const struct allowance *allowance, bool *is_unchecked,
                                  struct arena *arena)
{
    const char *name = path ? path : "the standard output";
    const struct mapping got = output_of(run, path);
    struct expected expected;
    *is_unchecked = false;
    for (size_t i = 0; i < BASELINE_RUNS; i++) {
        expected.runs[i] = output_of(baseline->items[i], path);
        *is_unchecked |= !expected.runs[i].bytes;
    }
    if (*is_unchecked)
        return NULL;
    if (!got.bytes)
        return arena_printf(arena, "%s is not written", name);
    bool is_text = true;
    for (size_t i = 0; is_text && i < expected.runs->size; i++)
        is_text = expected.runs->bytes[i] >= '\a';
    const char *difference = is_text ? compare_text(&expected, got, allowance, arena)
                                     : compare_data(&expected, got, allowance, is_unchecked, arena);
    return difference ? arena_printf(arena, "%s %s", name, difference) : NULL;
}

const char *verdict_difference(const struct baseline_runs *baseline, const struct observation *run,
                               const struct allowance *allowance, struct arena *arena)
{
    const int status = baseline->items[0]->ending.status;
    if (run->ending.status != status)
        return arena_printf(arena, "it exits with %d, and not %d%s%s", run->ending.status, status,
                            run->complaint[0] ? ": " : "", run->complaint);
    if (baseline->has_check)
        return run->check_failure;
    const char *difference = compare_copies(baseline, run, allowance, &(size_t){0}, arena);
    for (size_t i = 0; !difference && i <= baseline->outputs->count; i++)
        difference = compare_output(baseline, run, i ? baseline->outputs->items[i - 1] : NULL, allowance,
                                    &(bool){0}, arena);
    return difference;
}

static void add_echo(struct allowance *allowance, double before, double after, bool counts_blocks,
                     struct arena *arena)
{
    if (before != after)
        *ARENA_PUSH(arena, allowance->echoes, allowance->echo_count) =
            (struct echo){before, after, counts_blocks};
}

static double product_of(const int64_t sizes[3])
{
    return (double)sizes[0] * (double)sizes[1] * (double)sizes[2];
}

static void add_echoes(const struct launch *before, const struct launch *after, struct allowance *allowance,
                       struct arena *arena)
{
    for (int axis = 0; axis < 3; axis++) {
        add_echo(allowance, (double)before->grid[axis], (double)after->grid[axis], false, arena);
        add_echo(allowance, (double)before->block[axis], (double)after->block[axis], false, arena);
    }
    add_echo(allowance, (double)before->shared_bytes, (double)after->shared_bytes, false, arena);
    add_echo(allowance, product_of(before->grid), product_of(after->grid), true, arena);
    add_echo(allowance, product_of(before->block), product_of(after->block), false, arena);
    add_echo(allowance, product_of(before->grid) * product_of(before->block),
             product_of(after->grid) * product_of(after->block), false, arena);
}

/* A program may print the shapes of its launches. */
static void allow_printed_shapes(struct kernel_totals usual, struct kernel_totals now,
                                 struct allowance *allowance, struct arena *arena)
{
    for (size_t i = 0; i < usual.count; i++) {
        const struct kernel_total *other = kernel_totals_find(now, usual.items[i].name);
        const struct kernel_profile *before = usual.items[i].instances[0],
                                    *after = other ? other->instances[0] : NULL;
        for (size_t k = 0; after && k < MIN(MIN(before->shape_count, after->shape_count), ECHOED_SHAPES); k++)
            add_echoes(&before->shapes[k].launch, &after->shapes[k].launch, allowance, arena);
    }
}

static bool ran_to_its_end(const struct baseline_runs *baseline, const struct observation *run,
                           struct arena *arena, struct result *result)
{
    const struct observation *first = baseline->items[0];
    const char *failed = new_failed_call(baseline, run), *missing = missing_kernel(baseline, run);
    if (run->ending.cause == ENDED_BY_OUTPUT_LIMIT)
        return result_fail(result, arena, OUTCOME_WRONG, CHANGES_THE_ANSWER ": it prints more than %s",
                           format_bytes(COMMAND_OUTPUT_LIMIT).text);
    if (failed)
        return result_fail(result, arena, OUTCOME_LAUNCH_FAILED, "fails: %s",
                           run->profile.fault ? run->profile.fault : failed);
    if (run->ending.cause == ENDED_BY_TIME_LIMIT)
        return result_fail(result, arena, OUTCOME_TIMED_OUT, "was stopped after %s",
                           format_duration((double)run->ending.wall_ns).text);
    if (ending_signal(run->ending) && run->ending.status != first->ending.status)
        return result_fail(result, arena, OUTCOME_CRASHED, "crashes with signal %d%s%s",
                           ending_signal(run->ending), run->complaint[0] ? ": " : "", run->complaint);
    if (run->overrun_bytes)
        return result_fail(result, arena, OUTCOME_WRONG,
                           "fails: it writes past the end of an allocation of %s",
                           format_bytes(run->overrun_bytes).text);
    if (missing)
        return result_fail(result, arena, OUTCOME_LAUNCH_FAILED, "fails: %s never runs", missing);
    return run->finished_processes >= first->finished_processes ||
           result_fail(result, arena, OUTCOME_CRASHED,
                       "crashes: a process that uses the GPU does not exit in the usual way");
}

void verdict_judge(const struct baseline_runs *baseline, const struct observation *run,
                   struct allowance allowance, struct arena *arena, struct result *result)
{
    if (!ran_to_its_end(baseline, run, arena, result))
        return;
    const char *less_work = sign_of_less_work(baseline, run, arena);
    if (less_work) {
        result_write_failure(result, arena, OUTCOME_WRONG, DOES_LESS_WORK ": %s", less_work);
        return;
    }
    allow_printed_shapes(baseline->items[0]->kernels, run->kernels, &allowance, arena);
    const char *difference = verdict_difference(baseline, run, &allowance, arena);
    if (difference)
        result_write_failure(result, arena, OUTCOME_WRONG, CHANGES_THE_ANSWER ": %s", difference);
}

static void describe_outputs(const struct baseline_runs *baseline, const struct allowance *allowance,
                             struct arena *arena, struct texts *checked, struct texts *warnings)
{
    const struct observation *first = baseline->items[0];
    size_t unchecked = 0, count = common_copy_count(baseline, &(bool){0});
    compare_copies(baseline, first, allowance, &unchecked, arena);
    if (count > unchecked)
        texts_add(checked, arena,
                  arena_printf(arena, "%zu cop%s to the host", count - unchecked,
                               count - unchecked == 1 ? "y" : "ies"));
    if (unchecked)
        texts_add(warnings, arena,
                  arena_printf(
                      arena,
                      "not checked, as they differ from run to run anyway: %zu of the %zu copies to the host",
                      unchecked, count));
    if (first->output.size)
        texts_add(checked, arena, "standard output");
    for (size_t i = 0; i < baseline->outputs->count; i++) {
        const char *path = arena_text(arena, baseline->outputs->items[i]);
        bool is_unchecked = false;
        compare_output(baseline, first, path, allowance, &is_unchecked, arena);
        texts_add(is_unchecked ? warnings : checked, arena,
                  is_unchecked ? arena_printf(arena,
                                              "%s is not checked, as the program does not always write it, "
                                              "or it differs in every run",
                                              path)
                               : path);
    }
}

void verdict_describe(const struct baseline_runs *baseline, const struct allowance *allowance,
                      struct arena *arena, struct texts *checked, struct texts *warnings)
{
    const struct kernel_totals kernels = baseline->items[0]->kernels;
    if (baseline->has_check)
        texts_add(checked, arena, "your check");
    else
        describe_outputs(baseline, allowance, arena, checked, warnings);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct launch_range range = launches_of(baseline, kernels.items[i].name);
        if (range.least != range.most)
            texts_add(warnings, arena,
                      arena_printf(arena,
                                   "%s is launched %" PRIu64 " to %" PRIu64
                                   " times from run to run, so the times are noisy",
                                   kernels.items[i].name, range.least, range.most));
    }
}
