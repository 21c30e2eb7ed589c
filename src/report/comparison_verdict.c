#include "report/comparison_verdict.h"

#include <math.h>

/* These are distances between the logarithms of two ratios. */
static const double FOLLOWS = 0.12; /* a speed this near a resource's ratio follows that resource */
static const double TIED = 0.03;    /* a resource this near the nearest one is tied with it */

const char *const resource_names[RESOURCE_COUNT] = {"bandwidth", "arithmetic", "SM count", "clock"};

static double probed(const json_t *probes, const struct run *run, const char *field)
{
    return json_number_value(json_object_get(json_object_get(probes, run->task.target.name), field));
}

static double nominal_arithmetic(const struct target *target)
{
    bool has_narrow_sms = target->arch == 60 || (target->arch >= 70 && target->arch <= 80);
    double fp32_lanes = has_narrow_sms ? 64 : 128;
    return fp32_lanes * (double)target->sms * (double)target->clock_khz;
}

/* Takes the first source that has a figure for both GPUs. */
static void offer(struct side *side, enum resource resource, const char *source, double own, double first)
{
    if (side->ratios[resource] <= 0 && own > 0 && first > 0) {
        side->ratios[resource] = own / first;
        side->sources[resource] = source;
    }
}

void side_find_ratios(struct side *side, const struct run *first, const json_t *probes)
{
    const struct run *run = side->run;
    offer(side, RESOURCE_BANDWIDTH, "measured", run->ceilings.bytes_per_ns, first->ceilings.bytes_per_ns);
    offer(side, RESOURCE_BANDWIDTH, "probed", probed(probes, run, "copy_gb_per_s"),
          probed(probes, first, "copy_gb_per_s"));
    offer(side, RESOURCE_BANDWIDTH, "nominal", target_nominal_bytes_per_ns(&run->task.target),
          target_nominal_bytes_per_ns(&first->task.target));
    if (MAX(run->ceilings.unit, MATH_FLOAT32) == MAX(first->ceilings.unit, MATH_FLOAT32))
        offer(side, RESOURCE_ARITHMETIC, "measured", run->ceilings.flops_per_ns,
              first->ceilings.flops_per_ns);
    offer(side, RESOURCE_ARITHMETIC, "probed", probed(probes, run, "fp32_gflop_per_s"),
          probed(probes, first, "fp32_gflop_per_s"));
    offer(side, RESOURCE_ARITHMETIC, "nominal", nominal_arithmetic(&run->task.target),
          nominal_arithmetic(&first->task.target));
    offer(side, RESOURCE_SMS, "counted", (double)run->task.target.sms, (double)first->task.target.sms);
    offer(side, RESOURCE_CLOCK, "nominal", (double)run->task.target.clock_khz,
          (double)first->task.target.clock_khz);
}

static const char *name_bottleneck(const struct side *side, enum compared which, bool is_memory,
                                   struct arena *arena)
{
    const struct run *run = side->run;
    const char *bottleneck =
        is_memory ? "Memory limits it"
                  : "The SMs limit it, by instructions or latency, so faster memory does little";
    if (run->ceilings.bytes_per_ns <= 0 || run->task.work_bytes <= 0)
        return bottleneck;
    double share = run->task.work_bytes / run->ceilings.bytes_per_ns / trial_time_ns(side->trials[which]);
    return arena_printf(arena, "%s: it uses %s%.0f%% of the bandwidth there", bottleneck,
                        is_memory ? "" : "only ", 100 * share);
}

const char *side_explain_speed(const struct side *side, enum compared which, struct arena *arena)
{
    double gaps[RESOURCE_COUNT], nearest = INFINITY;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double ratio = side->ratios[resource];
        gaps[resource] = ratio > 0 ? fabs(log(side->speeds[which] / ratio)) : INFINITY;
        nearest = fmin(nearest, gaps[resource]);
    }
    if (!isfinite(nearest))
        return "The store has no hardware figures for these GPUs to explain that";

    struct texts followed = {0}, others = {0};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        bool follows = nearest <= FOLLOWS && gaps[resource] <= nearest + TIED;
        if (side->ratios[resource] > 0)
            texts_add(follows ? &followed : &others, arena,
                      arena_printf(arena, "%s (%.2fx)", resource_names[resource], side->ratios[resource]));
    }
    const char *followed_list = texts_join(&followed, arena, ", "),
               *other_list = texts_join(&others, arena, ", ");
    if (!followed.count)
        return arena_printf(
            arena, "No single ratio explains that: %s. Run gputune explain on each GPU to see what limits it",
            other_list);
    if (!others.count)
        return arena_printf(arena, "That matches %s equally well", followed_list);

    const char *verdict = arena_printf(arena, "That follows %s, and not %s", followed_list, other_list);
    bool follows_bandwidth = gaps[RESOURCE_BANDWIDTH] <= nearest + TIED;
    bool only_bandwidth = follows_bandwidth && followed.count == 1;
    bool bandwidth_ruled_out = !follows_bandwidth && side->ratios[RESOURCE_BANDWIDTH] > 0;
    if (!only_bandwidth && !bandwidth_ruled_out)
        return verdict;
    return arena_printf(arena, "%s. %s", verdict, name_bottleneck(side, which, only_bandwidth, arena));
}
