#include "report/comparison.h"

#include "core/recording.h"
#include "report/summary.h"
#include "store/ranking.h"

#include <math.h>
#include <stdlib.h>

/* As logarithms: a speed follows a ratio this near it, and two ratios this near each other cannot be told
 * apart. */
static const double FOLLOWS = 0.12, ALIKE = 0.03;

const char *const resource_names[RESOURCE_COUNT] = {"bandwidth", "arithmetic", "SM count", "clock"};

static double probed(const json_t *probes, const struct run *run, const char *field)
{
    return json_number_value(json_object_get(json_object_get(probes, run->task.target.name), field));
}

static double nominal_arithmetic(const struct target *target)
{
    double lanes = target->arch == 60 || (target->arch >= 70 && target->arch <= 80) ? 64 : 128;
    return lanes * (double)target->sms * (double)target->clock_khz;
}

/* Takes the first source that has a figure for both GPUs. */
static void offer(struct side *side, enum resource resource, const char *basis, double own, double first)
{
    if (side->ratios[resource] <= 0 && own > 0 && first > 0) {
        side->ratios[resource] = own / first;
        side->bases[resource] = basis;
    }
}

static void find_ratios(struct side *side, const struct run *first, const json_t *probes)
{
    const struct run *run = side->run;
    offer(side, RESOURCE_BANDWIDTH, "measured", run->ceilings.bytes_per_ns, first->ceilings.bytes_per_ns);
    offer(side, RESOURCE_BANDWIDTH, "probed", probed(probes, run, "copy_gb_per_s"),
          probed(probes, first, "copy_gb_per_s"));
    offer(side, RESOURCE_BANDWIDTH, "nominal", target_nominal_bytes_per_ns(&run->task.target),
          target_nominal_bytes_per_ns(&first->task.target));
    offer(side, RESOURCE_ARITHMETIC, "measured", run->ceilings.flops_per_ns, first->ceilings.flops_per_ns);
    offer(side, RESOURCE_ARITHMETIC, "probed", probed(probes, run, "fp32_gflop_per_s"),
          probed(probes, first, "fp32_gflop_per_s"));
    offer(side, RESOURCE_ARITHMETIC, "nominal", nominal_arithmetic(&run->task.target),
          nominal_arithmetic(&first->task.target));
    offer(side, RESOURCE_SMS, "counted", (double)run->task.target.sms, (double)first->task.target.sms);
    offer(side, RESOURCE_CLOCK, "nominal", (double)run->task.target.clock_khz,
          (double)first->task.target.clock_khz);
}

static const char *consequence(const struct side *side, enum compared which, bool follows_bandwidth,
                               struct arena *arena)
{
    const struct run *run = side->run;
    double share = run->ceilings.bytes_per_ns > 0 ? run->task.work_bytes / run->ceilings.bytes_per_ns /
                                                        trial_time_ns(side->trials[which])
                                                  : 0;
    const char *use = share > 0 ? arena_printf(arena, ": it uses %s%.0f%% of the bandwidth there",
                                               follows_bandwidth ? "" : "only ", 100 * share)
                                : "";
    return arena_printf(arena,
                        follows_bandwidth
                            ? "Memory limits it%s"
                            : "The SMs limit it, by instructions or latency, so faster memory does little%s",
                        use);
}

static const char *explain_speed(const struct side *side, enum compared which, struct arena *arena)
{
    double gaps[RESOURCE_COUNT], nearest = INFINITY;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        gaps[resource] =
            side->ratios[resource] > 0 ? fabs(log(side->speeds[which] / side->ratios[resource])) : INFINITY;
        nearest = fmin(nearest, gaps[resource]);
    }
    struct texts followed = {0}, others = {0};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (side->ratios[resource] > 0)
            texts_add(nearest <= FOLLOWS && gaps[resource] <= nearest + ALIKE ? &followed : &others, arena,
                      arena_printf(arena, "%s (%.2fx)", resource_names[resource], side->ratios[resource]));
    if (!isfinite(nearest))
        return "The store has no figures on these GPUs to set against that";
    if (!followed.count)
        return arena_printf(
            arena, "No one ratio explains that: %s. gputune explain, on each GPU, shows what limits it",
            texts_join(&others, arena, ", "));
    bool follows_bandwidth = gaps[RESOURCE_BANDWIDTH] <= nearest + ALIKE;
    const char *list = texts_join(&followed, arena, ", ");
    if (!others.count)
        return arena_printf(arena, "That fits %s alike", list);
    bool is_clear = follows_bandwidth ? followed.count == 1 : side->ratios[RESOURCE_BANDWIDTH] > 0;
    return arena_printf(arena, "That follows %s, and not %s%s%s", list, texts_join(&others, arena, ", "),
                        is_clear ? ". " : "",
                        is_clear ? consequence(side, which, follows_bandwidth, arena) : "");
}

static const struct trial *find_same(const struct run *run, const struct run *home,
                                     const struct trial *wanted)
{
    size_t count = run->trials.parameter_names.count;
    struct value values[RECORDED_PARAMETER_LIMIT];
    if (count != home->trials.parameter_names.count || count > COUNT_OF(values))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        size_t place = texts_find(&home->trials.parameter_names, run->trials.parameter_names.items[i]);
        if (place == count)
            return NULL;
        values[i] = wanted->values[place];
    }
    struct key key = values_key(values, count);
    for (size_t i = 0; i < run->trials.count; i++)
        if (key_equal(values_key(run->trials.items[i].values, count), key))
            return &run->trials.items[i];
    return NULL;
}

static void judge_side(struct comparison *comparison, struct side *side, const json_t *probes,
                       struct arena *arena)
{
    const struct side *first = comparison->sides;
    find_ratios(side, first->run, probes);
    side->visitors = arena_new(arena, comparison->count, sizeof(void *));
    for (size_t i = 0; i < comparison->count; i++)
        side->visitors[i] =
            find_same(side->run, comparison->sides[i].run, comparison->sides[i].trials[COMPARED_WINNER]);
    for (enum compared which = 0; which < COMPARED_COUNT; which++) {
        if (!side->trials[which] || !first->trials[which] ||
            (which == COMPARED_BASELINE &&
             find_same(side->run, first->run, first->trials[which]) != side->trials[which]))
            continue;
        side->speeds[which] = trial_time_ns(first->trials[which]) / trial_time_ns(side->trials[which]);
        if (side != first)
            side->verdicts[which] = arena_printf(
                arena, "%s is %.2fx as fast as %s. %s.", side->run->task.target.name, side->speeds[which],
                first->run->task.target.name, explain_speed(side, which, arena));
    }
    const char *doubt =
        side->run->provenance.is_foreign != first->run->provenance.is_foreign ? "by different tuners"
        : side->run->row.space_id != first->run->row.space_id ? "with different sources or space files"
        : side->run->task.warm_l2 != first->run->task.warm_l2 ? "with different --l2 modes"
                                                              : NULL;
    if (doubt)
        texts_add(&comparison->warnings, arena,
                  arena_printf(arena, "%s and %s were measured %s", first->run->task.target.name,
                               side->run->task.target.name, doubt));
}

static int slowest_first(const void *left, const void *right)
{
    double a = trial_time_ns(((const struct side *)left)->trials[COMPARED_WINNER]),
           b = trial_time_ns(((const struct side *)right)->trials[COMPARED_WINNER]);
    return (a < b) - (a > b);
}

struct comparisons comparisons_of(const struct run *runs, size_t count, const json_t *probes,
                                  struct arena *arena)
{
    struct comparison *all = arena_new(arena, count, sizeof *all);
    struct comparisons comparisons = {0};
    struct map places = {0};
    for (size_t i = 0; i < count; i++) {
        struct ranking ranking = ranking_of(&runs[i].trials, arena);
        struct key kind =
            key_join(key_of_text(runs[i].task.space), key_of_text(task_problem_text(&runs[i].task, arena)));
        size_t place = places.count;
        if (!map_find(&places, kind, &place))
            map_put(&places, kind, place);
        if (ranking.best)
            *ARENA_PUSH(arena, all[place].sides, all[place].count) = (struct side){
                .run = &runs[i], .trials = {ranking.best, ranking.speedup > 0 ? ranking.baseline : NULL}};
    }
    for (struct comparison *comparison = all; comparison < all + places.count; comparison++) {
        if (comparison->count < 2)
            continue;
        qsort(comparison->sides, comparison->count, sizeof *comparison->sides, slowest_first);
        for (size_t i = 0; i < comparison->count; i++)
            judge_side(comparison, &comparison->sides[i], probes, arena);
        *ARENA_PUSH(arena, comparisons.items, comparisons.count) = *comparison;
    }
    map_free(&places);
    return comparisons;
}
