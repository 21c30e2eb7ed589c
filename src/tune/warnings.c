#include "tune/warnings.h"

#include "source/ptx.h"
#include "space/units.h"
#include "store/ranking.h"
#include "store/select.h"

static const double BEYOND_LIMIT = 1.25;

/* True if some trials differ in only this parameter, and all such have the same code and launches. */
static bool changes_nothing(const struct space *space, const struct trials *trials, size_t parameter)
{
    struct map families = {0}; /* from a point, less this parameter, to its first trial */
    bool compared = false, differs = false;
    for (size_t i = 0, first = 0; i < trials->count && !differs; i++) {
        const struct trial *trial = &trials->items[i];
        struct key family = key_of_number(trial->point - space_digit(space, trial->point, parameter) *
                                                             space->strides[parameter]);
        if (map_find(&families, family, &first)) {
            differs = !key_equal(trial->result.execution, trials->items[first].result.execution);
            compared |= trial->result.execution.low != 0;
        } else {
            map_put(&families, family, i);
        }
    }
    map_free(&families);
    return compared && !differs;
}

void warn_of_idle_parameters(const struct instance *instance, struct run *run, struct arena *arena)
{
    const struct spec *spec = instance->spec;
    uint64_t compiled = spec_compiled_uses(spec).parameters;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        bool is_compiled = compiled >> i & 1;
        if (spec_launch_parameters(spec) >> i & 1) /* it may matter at another size */
            continue;
        /* A macro may matter only in a corner of the space that a partial search has not seen. */
        if (is_compiled && !run->coverage.is_complete)
            continue;
        if (!changes_nothing(instance->space, &run->trials, i))
            continue;
        texts_add_once(
            &run->warnings, arena,
            is_compiled
                ? arena_printf(arena, "%s changes neither the machine code nor the launch", name)
                : arena_printf(arena, "nothing reads %s: it changes neither the code nor the launch", name));
    }
}

/* The measured peak is that of dense multiply-adds. Packed, sparse and 4-bit arithmetic do more, and so does
 * tcgen05. */
static bool has_faster_arithmetic(const struct plan *plan)
{
    for (size_t i = 0; i < plan->unit_count; i++)
        if (text_contains_any(plan->images[i]->ptx,
                              "16x2 dp4a dp2a mma.sp mma_async.sp .s4. .u4. .b1. .e2m1 tcgen05."))
            return true;
    return false;
}

/* As in "3.1 times the speed of a device copy"; or null. What it writes may still be in the L2 cache when it
 * ends. */
static const char *speed_beyond_memory(const struct run *run, double time_ns, struct arena *arena)
{
    const struct target *target = &run->task.target;
    double bytes = run->task.work_bytes, cached = (double)target->l2_bytes, copy = run->ceilings.bytes_per_ns;
    double peak = 2e-6 * (double)target->memory_clock_khz * (double)target->bus_bits / 8;
    if (run->task.mode.warm_l2)
        return NULL;
    if (copy > 0 && bytes > BEYOND_LIMIT * copy * time_ns && bytes - cached / 2 > copy * time_ns)
        return arena_printf(arena, "%.1f times the speed of a device copy, beyond the memory's limit",
                            bytes / time_ns / copy);
    if (peak > 0 && bytes - cached > peak * time_ns)
        return arena_printf(arena, "%.0f GB/s, beyond the memory's limit of %.0f GB/s", bytes / time_ns,
                            peak);
    return NULL;
}

static const struct trial *fastest_trial(const struct trials *trials)
{
    const struct trial *fastest = NULL;
    for (const struct trial *trial = trials->items; trial < trials->items + trials->count; trial++)
        if (trial->result.outcome == OUTCOME_OK &&
            (!fastest || trial_time_ns(trial) < trial_time_ns(fastest)))
            fastest = trial;
    return fastest;
}

void warn_of_impossible_speed(const struct trial *winner, const struct plan *plan, struct run *run,
                              struct arena *arena)
{
    double time_ns = trial_time_ns(winner), peak = run->ceilings.flops_per_ns;
    const char *speed = speed_beyond_memory(run, time_ns, arena), *warning = NULL;
    if (!speed && peak > 0 && run->task.work_flops > BEYOND_LIMIT * peak * time_ns &&
        !has_faster_arithmetic(plan))
        speed = arena_printf(arena, "%.1f times the GPU's limit for arithmetic",
                             run->task.work_flops / time_ns / peak);
    if (speed)
        warning =
            arena_printf(arena,
                         "the winner runs at %s, so it cannot be doing all of the `work`. Either it skips "
                         "some on this data, and needs realistic data from a `file`, or `work` is too high",
                         speed);
    else
        warning = share_warning(fraction_of_limit(run, fastest_trial(&run->trials)), limit_unit(run), arena);
    if (warning)
        texts_add_once(&run->warnings, arena, warning);
}

bool warn_of_unused_shards(struct store *store, struct run *run, struct arena *arena, struct error *err)
{
    struct arena scratch = {0};
    struct runs stored;
    bool ok = store_list_runs(store, run->task.space, &scratch, &stored, err);
    size_t unused = ok ? select_count_unusable_shards(stored, run) : 0;
    arena_free(&scratch);
    if (unused)
        texts_add_once(
            &run->warnings, arena,
            arena_printf(
                arena,
                "the results of %zu imported shard%s could not be used: this run has another --seed, "
                "--l2, --timing, --objective, driver, compiler, reference, data or version of gputune",
                unused, plural(unused)));
    return ok;
}

void warn_of_disturbance(const struct disturbance *seen, int attempts, struct texts *warnings,
                         struct arena *arena)
{
    uint32_t others = seen->other_processes;
    if (seen->throttle)
        texts_add(warnings, arena,
                  arena_printf(
                      arena,
                      "the GPU was throttled by %s in %d tries at the final round, so its times may be high",
                      seen->throttle, attempts));
    if (others)
        texts_add(
            warnings, arena,
            arena_printf(
                arena,
                "the GPU was shared with %u other process%s during the final round, so its times may be off",
                others, others == 1 ? "" : "es"));
    else if (seen->is_time_sliced)
        texts_add(
            warnings, arena,
            "the GPU was shared with other work, such as graphics, during the final round, so its times "
            "may be off");
    if (seen->gate_gave_up)
        texts_add(
            warnings, arena,
            "the timing gate gave up in the final round, so its times may include the host's delays. The "
            "host is overloaded, or a profiler or debugger makes each launch wait");
}

void warn_of_disturbed_results(struct run *run, struct arena *arena)
{
    size_t count = trials_count_disturbed(&run->trials);
    if (count)
        texts_add(&run->warnings, arena,
                  arena_printf(arena,
                               "%zu of the search's %zu results were disturbed, so a faster variant may have "
                               "been missed. They are not kept: tune again when the machine is quiet",
                               count, run->trials.count));
}

static void warn_of_blank_constants(const struct image *image, struct texts *warnings, struct arena *arena)
{
    struct texts blank = ptx_blank_constants(arena, image->ptx);
    for (size_t i = 0; i < blank.count; i++)
        if (!image_has_symbol(image, blank.items[i]))
            texts_add_once(
                warnings, arena,
                arena_printf(arena, "the __constant__ variable %s is all zeros: give it data under `symbols`",
                             blank.items[i]));
}

void warn_of_symbols(const struct spec *spec, const struct plan *baseline, struct texts *warnings,
                     struct arena *arena)
{
    for (size_t unit = 0; unit < baseline->unit_count; unit++)
        warn_of_blank_constants(baseline->images[unit], warnings, arena);
    for (size_t i = 0; i < spec->symbols.count; i++) {
        bool present = false;
        for (size_t unit = 0; unit < baseline->unit_count; unit++)
            present |= baseline->images[unit]->symbols.items[i] != NULL;
        if (!present)
            texts_add_once(
                warnings, arena,
                arena_printf(
                    arena, "the baseline's code has no variable %s, so that symbol's data does not reach it",
                    spec->symbols.items[i]));
    }
}
