#include "worker/gpu/sampling.h"

#include <math.h>

/* Noise only ever adds time, so one slow sample proves less than two. */
static const double LOSES_AT_ONCE = 1.5, LOSES_AFTER_TWO = 1.05, TIMER_NOISE_NS = 1000;
static const double SPENDING_LIMIT_NS = 20e6, LONG_LAUNCH_NS = 200e6;

bool sampling_can_skip(double verified_ns, double best_ns)
{
    return verified_ns > 2 * best_ns + LONG_LAUNCH_NS;
}

bool sampling_is_enough(const double *samples_ns, size_t count, double best_ns)
{
    double least = INFINITY, spent = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, samples_ns[i]);
        spent += samples_ns[i];
    }
    /* A short kernel's one sample may be a hiccup, and another costs little. */
    bool lost = count == 1 ? least > LOSES_AT_ONCE * best_ns && least > 1e6
                           : count > 1 && least > LOSES_AFTER_TWO * best_ns + TIMER_NOISE_NS;
    return lost || count >= SEARCH_SAMPLE_LIMIT || spent >= SPENDING_LIMIT_NS;
}
