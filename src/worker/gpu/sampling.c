#include "worker/gpu/sampling.h"

#include <math.h>

/*
 * The search only has to tell contenders from losers, because the final round times the contenders again.
 * So a variant is sampled until its fastest sample shows that it has lost, or until a limit on the samples or
 * on their total time. Noise only ever adds time, so one slow sample proves less than two.
 */
static const double LOSES_AT_ONCE = 1.5, LOSES_AFTER_TWO = 1.05;
static const double TIMER_NOISE_NS = 1000, SHORT_LAUNCH_NS = 1e6;
static const double SPENDING_LIMIT_NS = 20e6, LONG_LAUNCH_NS = 200e6;

bool sampling_can_skip(double verified_ns, double best_ns)
{
    return verified_ns > 2 * best_ns + LONG_LAUNCH_NS;
}

static bool has_lost(double fastest_ns, size_t count, double best_ns)
{
    if (count == 0)
        return false;
    if (count == 1) /* a short kernel's one sample may be a hiccup, and another costs little */
        return fastest_ns > LOSES_AT_ONCE * best_ns && fastest_ns > SHORT_LAUNCH_NS;
    return fastest_ns > LOSES_AFTER_TWO * best_ns + TIMER_NOISE_NS;
}

bool sampling_is_enough(const double *samples_ns, size_t count, double best_ns)
{
    double fastest_ns = INFINITY, spent_ns = 0;
    for (size_t i = 0; i < count; i++) {
        fastest_ns = fmin(fastest_ns, samples_ns[i]);
        spent_ns += samples_ns[i];
    }
    return has_lost(fastest_ns, count, best_ns) || count >= SEARCH_SAMPLE_LIMIT ||
           spent_ns >= SPENDING_LIMIT_NS;
}
