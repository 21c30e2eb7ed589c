#include "core/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const outcome_names[OUTCOME_COUNT] = {
    "ok", "skipped", "compile_failed", "launch_failed", "wrong", "crashed", "timed_out",
};

const char *outcome_name(enum outcome outcome)
{
    return outcome_names[outcome];
}

enum outcome outcome_parse(const char *name)
{
    for (int i = 0; i < OUTCOME_COUNT; i++)
        if (text_equal(name, outcome_names[i]))
            return (enum outcome)i;
    return OUTCOME_SKIPPED;
}

const char *metric_name(enum metric metric)
{
    static const char *const names[METRIC_COUNT] = {
        [METRIC_TIME_NS] = "time_ns",
        [METRIC_TIME_LIMIT_NS] = "time_limit_ns",
        [METRIC_ERROR] = "error",
        [METRIC_DATA_KINDS] = "data_kinds",
        [METRIC_DISQUALIFIED] = "disqualified",
        [METRIC_WALL_NS] = "wall_ns",
        [METRIC_STEADY_NS] = "steady_ns",
        [METRIC_WATTS] = "watts",
        [METRIC_CLOCK_MHZ] = "clock_mhz",
    };
    return names[metric];
}

double kernel_times_find(struct kernel_times times, const char *name)
{
    for (size_t i = 0; i < times.count; i++)
        if (text_equal(times.items[i].name, name))
            return times.items[i].time_ns;
    return 0;
}

struct kernel_times kernel_times_copy(struct kernel_times times, struct arena *arena)
{
    struct kernel_times copy = {0};
    for (size_t i = 0; i < times.count; i++)
        *ARENA_PUSH(arena, copy.items, copy.count) =
            (struct kernel_time){arena_text(arena, times.items[i].name), times.items[i].time_ns};
    return copy;
}

void result_set_time(struct result *result, double time_ns)
{
    result->metrics[METRIC_TIME_NS] = time_ns;
    result->cost = time_ns;
}

void result_raise_error(struct result *result, double error)
{
    result->metrics[METRIC_ERROR] = fmax(result->metrics[METRIC_ERROR], error);
}

void result_add_check(struct result *result, const struct result *check)
{
    static const enum metric largest_counts[] = {METRIC_ERROR, METRIC_DATA_KINDS, METRIC_TIME_LIMIT_NS};
    for (size_t i = 0; i < COUNT_OF(largest_counts); i++) {
        enum metric metric = largest_counts[i];
        result->metrics[metric] = fmax(result->metrics[metric], check->metrics[metric]);
    }
    if (check->outcome == OUTCOME_OK)
        return;
    result->outcome = check->outcome;
    result->reason = check->reason;
    result->disturbed = check->disturbed;
    result->metrics[METRIC_TIME_NS] = 0;
}

double result_cost(const struct result *result)
{
    return result->outcome == OUTCOME_OK ? result->cost : INFINITY;
}

void result_write_failure(struct result *result, struct arena *arena, enum outcome outcome,
                          const char *format, ...)
{
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    result->outcome = outcome;
    result->reason = arena_text(arena, reason);
}

void wire_result(struct wire *wire, struct result *result)
{
    WIRE(wire, result->outcome);
    wire_text(wire, &result->reason);
    WIRE(wire, result->cost);
    WIRE(wire, result->metrics);
    WIRE(wire, result->disturbed);
    WIRE(wire, result->samples);
    WIRE(wire, result->registers);
    WIRE(wire, result->static_shared_bytes);
    WIRE(wire, result->local_bytes);
    WIRE(wire, result->occupancy);
    WIRE(wire, result->execution);
}
