#include "store/ranking.h"

#include <math.h>

static const double TIE_FLOOR = 1.005;
/* A program has few samples, and a smaller gain is not worth a change to its source. */
static const double PROGRAM_TIE_FLOOR = 1.02;
static const double SHOWN_OVER_FULL = 1.0005; /* shares are shown to a tenth of a percent */

enum tier { TIER_WINNING_BASELINE, TIER_TIED, TIER_STEADY, TIER_OTHER, TIER_COUNT };

bool clearly_slower(struct estimate slow, struct estimate fast)
{
    return slow.low > fast.high && slow.median > TIE_FLOOR * fast.median;
}

bool trials_tie(const struct trials *trials, struct estimate slow, struct estimate fast)
{
    return !clearly_slower(slow, fast) ||
           (trials->are_programs && slow.median <= PROGRAM_TIE_FLOOR * fast.median);
}

static enum tier tier_of(const struct trials *trials, const struct trial *trial, const struct trial *fastest)
{
    if (!fastest || !trial->final.samples || !trials_tie(trials, trial->final, fastest->final))
        return trial_is_steady(trial) ? TIER_STEADY : TIER_OTHER;
    return trial->is_baseline ? TIER_WINNING_BASELINE : TIER_TIED;
}

/* Of variants with the same code and launches, the nearest to the baseline wins: no check has seen what else
 * they change. Of all tied programs it does, for the smallest patch. */
static void prefer_nearest_twin(const struct trials *trials, struct ranking *ranking)
{
    const struct trial **order = ranking->order;
    for (size_t i = 1; ranking->baseline && i <= ranking->tie_count; i++) {
        const struct trial *twin = order[i];
        bool is_twin =
            twin->result.execution.low && key_equal(twin->result.execution, order[0]->result.execution);
        if ((is_twin || trials->are_programs) &&
            trial_count_changes(trials, twin, ranking->baseline) <
                trial_count_changes(trials, order[0], ranking->baseline)) {
            order[i] = order[0];
            order[0] = twin;
        }
    }
}

struct ranking ranking_of(const struct trials *trials, struct arena *arena)
{
    struct ranking ranking = {.trials = trials, .order = arena_new(arena, trials->count, sizeof(void *))};
    struct scored *by_cost = arena_new(arena, trials->count, sizeof *by_cost);
    const struct trial *fastest = NULL;
    size_t passed = 0;
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        ranking.baseline = trial->is_baseline ? trial : ranking.baseline;
        if (trial->result.outcome != OUTCOME_OK)
            continue;
        by_cost[passed++] = (struct scored){trial_cost(trial), i};
        if (trial->final.samples && (!fastest || trial->final.median < fastest->final.median))
            fastest = trial;
    }
    scored_sort(by_cost, passed);
    for (enum tier tier = TIER_WINNING_BASELINE; tier < TIER_COUNT; tier++) {
        for (size_t i = 0; i < passed; i++)
            if (tier_of(trials, &trials->items[by_cost[i].index], fastest) == tier)
                ranking.order[ranking.count++] = &trials->items[by_cost[i].index];
        if (tier == TIER_TIED && fastest)
            ranking.tie_count = ranking.count - 1;
    }
    prefer_nearest_twin(trials, &ranking);
    ranking.best = fastest ? ranking.order[0] : NULL;
    const struct trial *baseline = ranking.baseline;
    if (ranking.best && baseline && baseline->result.outcome == OUTCOME_OK && baseline->final.samples)
        ranking.speedup =
            baseline == ranking.best ? 1 : trial_time_ns(baseline) / trial_time_ns(ranking.best);
    return ranking;
}

double ranking_energy_ratio(const struct ranking *ranking)
{
    const double winner_nj = ranking->speedup > 0 ? trial_energy_nj(ranking->best) : 0;
    return winner_nj > 0 ? trial_energy_nj(ranking->baseline) / winner_nj : 0;
}

bool only_baseline_passed(const struct trials *trials)
{
    const struct trial *end = trials->items + trials->count, *baseline = trials->items;
    while (baseline < end && !baseline->is_baseline)
        baseline++;
    if (baseline == end || baseline->result.outcome != OUTCOME_OK)
        return false;
    for (const struct trial *trial = trials->items; trial < end; trial++)
        if (trial->result.outcome == OUTCOME_OK &&
            !key_equal(trial->result.execution, baseline->result.execution))
            return false;
    return trials_count_passed(trials) < trials->count;
}

double fraction_of_limit(const struct run *run, const struct trial *trial)
{
    const struct ceilings *ceilings = &run->ceilings;
    double moving_ns = ceilings->bytes_per_ns > 0 ? run->task.work_bytes / ceilings->bytes_per_ns : 0;
    double computing_ns = ceilings->flops_per_ns > 0 ? run->task.work_flops / ceilings->flops_per_ns : 0;
    return trial_time_ns(trial) > 0 ? fmax(moving_ns, computing_ns) / trial_time_ns(trial) : 0;
}

enum math_unit limit_unit(const struct run *run)
{
    const struct ceilings *ceilings = &run->ceilings;
    const bool arithmetic_takes_longer =
        run->task.work_flops * ceilings->bytes_per_ns > run->task.work_bytes * ceilings->flops_per_ns;
    if (ceilings->flops_per_ns <= 0 || (ceilings->bytes_per_ns > 0 && !arithmetic_takes_longer))
        return MATH_UNKNOWN;
    return ceilings->unit ? ceilings->unit : MATH_FLOAT32;
}

const char *share_warning(double share, enum math_unit unit, struct arena *arena)
{
    if (share < SHOWN_OVER_FULL)
        return NULL;
    if (!unit)
        return arena_printf(
            arena,
            "a share of %.1f%% of a copy is over 100%%. A kernel can pass a copy if it reads more "
            "than it writes, finds its data in the L2 cache, or is very short. Otherwise the "
            "bytes under `work` are too many",
            100 * share);
    return arena_printf(
        arena,
        "a share of %.1f%% of the %s is over 100%%. Either the kernel has faster instructions "
        "than those measured, such as packed or sparse ones, or `work` has the wrong `unit` or "
        "too many flops",
        100 * share, math_unit_peak_text(unit));
}
