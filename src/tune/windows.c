#include "tune/windows.h"

#include <math.h>

/* A few windows may agree by chance more closely than the energy counter can be read. */
static const double ENERGY_RESOLUTION = 0.005;

/* A program's loop gets the mean of the clock's swings, so that takes the median's place. */
static struct estimate estimate_mean(double *values, size_t count)
{
    struct estimate estimate = estimate_median(values, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    estimate.median = sum / (double)count;
    estimate.low = fmin(estimate.low, estimate.median);
    estimate.high = fmax(estimate.high, estimate.median);
    return estimate;
}

void windows_summarise(struct windows windows, enum objective objective, struct trial *trial,
                       struct arena *arena)
{
    double *times = arena_new(arena, windows.count, sizeof *times), *metrics = trial->result.metrics;
    double *energies = arena_new(arena, windows.count, sizeof *energies);
    double *clocks = arena_new(arena, windows.count, sizeof *clocks);
    for (size_t i = 0; i < windows.count; i++) {
        times[i] = windows.items[i].time_ns;
        energies[i] = windows.items[i].time_ns * windows.items[i].watts;
        clocks[i] = windows.items[i].clock_mhz;
    }
    struct estimate time = estimate_mean(times, windows.count),
                    energy = estimate_mean(energies, windows.count);
    energy.low = fmin(energy.low, (1 - ENERGY_RESOLUTION) * energy.median);
    energy.high = fmax(energy.high, (1 + ENERGY_RESOLUTION) * energy.median);
    trial->final = objective == OBJECTIVE_ENERGY ? energy : time;
    metrics[METRIC_STEADY_NS] = time.median;
    metrics[METRIC_WATTS] = energy.median / time.median;
    metrics[METRIC_CLOCK_MHZ] = estimate_mean(clocks, windows.count).median;
}

void trial_forget_final(struct trial *trial)
{
    double *metrics = trial->result.metrics;
    trial->final = (struct estimate){0};
    metrics[METRIC_STEADY_NS] = metrics[METRIC_WATTS] = metrics[METRIC_CLOCK_MHZ] = 0;
}
