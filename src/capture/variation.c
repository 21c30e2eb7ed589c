/*
 * A tolerance comes from how the replays differ from each other, and never from how they differ from the
 * program. So a replay that is simply wrong still fails.
 */
#include "capture/variation.h"

#include "capture/case_files.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { RUNS = 5, MANY_VALUES = 64, LEAST_STEPS = 64, MISMATCH_MARGIN = 3, SPARE_MISMATCHES = 2 };
/* Past these shares, of a typical value and of the number of values, a check would prove little. */
static const double LARGEST_TOLERANCE = 0.1, MOST_MISMATCHES = 0.5;

struct outputs {
    struct mapping program, before;
    struct mapping runs[RUNS];
};

static bool same_bytes(struct mapping a, struct mapping b)
{
    return a.size == b.size && !memcmp(a.bytes, b.bytes, a.size);
}

static uint64_t hash_in_any_order(struct mapping data, size_t unit)
{
    uint64_t sum = 0;
    for (size_t at = 0; at + unit <= data.size; at += unit)
        sum += key_of(data.bytes + at, unit).low;
    return sum;
}

static bool differs_only_in_order(const struct outputs *outputs, size_t unit)
{
    uint64_t hash = hash_in_any_order(outputs->program, unit);
    for (size_t run = 0; run < RUNS; run++)
        if (outputs->program.size % unit || hash_in_any_order(outputs->runs[run], unit) != hash)
            return false;
    return true;
}

static double float_at(struct mapping data, enum scalar scalar, size_t at)
{
    return float_decode(scalar, scalar_load(data.bytes + at, scalar_bytes(scalar)));
}

/* How the replays differ from the first, as floats of one type. */
struct spread {
    double absolute, relative;
    double typical,
        count; /* the geometric mean and the number of the values that the launch wrote, less zeros */
};

/* False if some values that differ are no finite floats. */
static bool measure_spread(const struct outputs *outputs, enum scalar scalar, struct spread *spread)
{
    const size_t unit = scalar_bytes(scalar);
    double logarithms = 0;
    *spread = (struct spread){0};
    for (size_t at = 0; at + unit <= outputs->program.size; at += unit) {
        bool is_written = memcmp(outputs->program.bytes + at, outputs->before.bytes + at, unit) != 0;
        double first = float_at(outputs->runs[0], scalar, at);
        for (size_t run = 1; run < RUNS; run++) {
            if (!memcmp(outputs->runs[run].bytes + at, outputs->runs[0].bytes + at, unit))
                continue;
            double gap = fabs(float_at(outputs->runs[run], scalar, at) - first);
            if (!isfinite(gap))
                return false;
            spread->absolute = fmax(spread->absolute, gap);
            spread->relative = fmax(spread->relative, gap / fabs(first));
        }
        if (is_written && isfinite(first) && first != 0) {
            logarithms += log2(fabs(first));
            spread->count++;
        }
    }
    spread->typical = exp2(logarithms / fmax(spread->count, 1));
    return spread->absolute > 0 && spread->typical >= FLT_MIN; /* as floats, small integers are denormal */
}

/* The key that covers the replays as floats of this type; or null if it would let most values be anything. */
static const char *measure_tolerance(const struct outputs *outputs, enum scalar scalar, struct arena *arena)
{
    struct spread spread;
    if (!measure_spread(outputs, scalar, &spread))
        return NULL;
    double margin =
        spread.count < MANY_VALUES ? 8 : 3; /* many values have shown more of how far one can stray */
    double least = LEAST_STEPS * fmin(scalar_row(scalar)->epsilon, FLT_EPSILON);
    double of_typical = fmax(margin * spread.absolute / spread.typical, least),
           rtol = fmax(margin * spread.relative, least);
    if (fmin(of_typical, rtol) > LARGEST_TOLERANCE)
        return NULL;
    return of_typical <= rtol ? arena_printf(arena, ", atol: %.1e", of_typical * spread.typical)
                              : arena_printf(arena, ", rtol: %.1e", rtol);
}

/* Rounding changes a float's low bits, so where the replays differ shows how wide the floats are. */
static enum scalar guess_float_type(const struct outputs *outputs)
{
    uint64_t counts[4] = {0};
    for (size_t run = 1; run < RUNS; run++)
        for (size_t at = 0; at + 2 <= outputs->program.size; at += 2)
            counts[at / 2 % 4] += memcmp(outputs->runs[run].bytes + at, outputs->runs[0].bytes + at, 2) != 0;
    if (2 * (counts[1] + counts[3]) > counts[0] + counts[2])
        return SCALAR_FLOAT16;
    return outputs->program.size % 8 == 0 && 16 * counts[2] < counts[0] ? SCALAR_FLOAT64 : SCALAR_FLOAT32;
}

static uint64_t count_differences(struct mapping a, struct mapping b, size_t unit)
{
    uint64_t count = 0;
    for (size_t at = 0; at + unit <= a.size; at += unit)
        count += memcmp(a.bytes + at, b.bytes + at, unit) != 0;
    return count;
}

static uint64_t measure_mismatches(const struct outputs *outputs, size_t unit)
{
    uint64_t most = 0;
    for (size_t run = 1; run < RUNS; run++)
        most = MAX(most, count_differences(outputs->runs[0], outputs->runs[run], unit));
    uint64_t allowed = MISMATCH_MARGIN * most + SPARE_MISMATCHES;
    double written = (double)count_differences(outputs->program, outputs->before, unit);
    return most && (double)allowed <= MOST_MISMATCHES * written ? allowed : 0;
}

static bool can_hold(const struct segment *segment, enum scalar scalar)
{
    if (segment->element.is_known)
        return segment->element.type.scalar == scalar;
    return !segment->element.fields && (segment->bytes | segment->address) % scalar_bytes(scalar) == 0;
}

static bool adopt(struct segment *segment, enum scalar scalar, const char *comparison, const char *note)
{
    if (!segment->element.is_known && !segment->element.fields)
        segment->element = known_element((struct type){scalar, 1});
    segment->comparison = comparison;
    segment->note = note;
    return true;
}

static bool guess_comparison(struct segment *segment, const struct outputs *outputs, struct arena *arena)
{
    enum scalar word = can_hold(segment, SCALAR_UINT32) ? SCALAR_UINT32 : segment->element.type.scalar;
    if (differs_only_in_order(outputs, segment->element.fields ? segment->element.bytes : scalar_bytes(word)))
        return adopt(segment, word, ", compare: unordered", "GUESS: its order varies from run to run");
    const enum scalar floats[] = {
        segment->element.is_known ? segment->element.type.scalar : guess_float_type(outputs), SCALAR_FLOAT32};
    for (size_t i = 0; i < COUNT_OF(floats); i++) {
        const char *tolerance = scalar_is_float(floats[i]) && can_hold(segment, floats[i])
                                    ? measure_tolerance(outputs, floats[i], arena)
                                    : NULL;
        if (tolerance)
            return adopt(segment, floats[i], tolerance,
                         arena_printf(arena,
                                      "GUESS: it varies from run to run; the tolerance is from %d replays",
                                      RUNS));
    }
    uint64_t mismatches = measure_mismatches(outputs, scalar_bytes(word));
    return mismatches && adopt(segment, word, arena_printf(arena, ", max_mismatches: %" PRIu64, mismatches),
                               "GUESS: some values vary from run to run, so the kernel may have a race");
}

/* `is_complete` is false if a launch gave no output. */
static bool run_replays(struct replay *replay, const struct segment *segment, struct outputs *outputs,
                        bool *is_complete)
{
    const struct captured_case *captured = replay->captured;
    const struct trace_request request = {
        .offset = segment->bytes, .copy_path = path_join(captured->arena, captured->job->folder, "output")};
    *is_complete = true;
    for (size_t run = 0; run < RUNS && *is_complete; run++) {
        struct result result;
        if (!replay_trace(replay, segment, request, &(struct trace){0}, &result))
            return false;
        *is_complete = file_map(request.copy_path, &outputs->runs[run], &(struct error){0}) &&
                       outputs->runs[run].size == segment->bytes;
        unlink(request.copy_path);
    }
    return true;
}

static void judge(struct segment *segment, const struct outputs *outputs, struct arena *arena,
                  struct variation *variation)
{
    bool is_as_in_program = true, is_steady = true;
    for (size_t run = 0; run < RUNS; run++) {
        is_as_in_program = is_as_in_program && same_bytes(outputs->runs[run], outputs->program);
        is_steady = is_steady && same_bytes(outputs->runs[run], outputs->runs[0]);
    }
    if (is_as_in_program)
        return;
    if (guess_comparison(segment, outputs, arena))
        variation->has_guess = true;
    else if (!is_steady)
        variation->unexplained = segment->name;
}

static bool measure_segment(struct replay *replay, struct segment *segment, struct variation *variation)
{
    const struct captured_case *captured = replay->captured;
    struct outputs outputs = {0};
    struct mapping files[2] = {0};
    bool is_complete = false;
    bool ok = segment_map(captured, segment, FILE_AFTER, &files[0], &outputs.program) &&
              segment_map(captured, segment, FILE_BEFORE, &files[1], &outputs.before) &&
              run_replays(replay, segment, &outputs, &is_complete);
    if (ok && is_complete)
        judge(segment, &outputs, captured->arena, variation);
    for (size_t run = 0; run < RUNS; run++)
        file_unmap(&outputs.runs[run]);
    file_unmap(&files[0]);
    file_unmap(&files[1]);
    return ok;
}

bool variation_measure(struct replay *replay, struct variation *variation)
{
    const struct captured_case *captured = replay->captured;
    *variation = (struct variation){0};
    for (size_t i = 0; i < captured->segment_count; i++)
        if (captured->segments[i].end_of_changes &&
            !measure_segment(replay, &captured->segments[i], variation))
            return false;
    return true;
}
