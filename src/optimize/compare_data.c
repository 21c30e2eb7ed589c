/*
 * The type is guessed from the baseline's bytes, since real numbers of everyday sizes have a pattern that
 * other data lacks. Those are compared within a tolerance, and all else exactly.
 */
#include "optimize/compare.h"

#include "base/key.h"
#include "base/stats.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_LIMIT = 4096, FEW_WORDS = 2, NEAR_EXPONENTS = 20 };
/* Noise up to this many tolerances is taken for rounding. */
static const double ROUNDING_NOISE = 100;
static const double NEARLY_ALL = 0.95;
/* Random bits often fall in the wide range, so it holds only for neighbours of a like size. */
static const double SINGLE_RANGE = 1e20, WIDE_SINGLE_RANGE = 1e30, DOUBLE_RANGE = 1e40;

enum layout { LAYOUT_EXACT, LAYOUT_SINGLE, LAYOUT_DOUBLE };

struct reading {
    enum layout layout;
    size_t width, count;
    double rtol, atol;
};

/* The last may be short. */
static uint64_t word_at(struct mapping data, size_t index, size_t width)
{
    uint64_t word = 0;
    memcpy(&word, data.bytes + index * width, MIN(width, data.size - index * width));
    return word;
}

static double real_of(uint64_t word, enum layout layout)
{
    float single = 0;
    double real = 0;
    memcpy(&single, &word, sizeof single);
    memcpy(&real, &word, sizeof real);
    return layout == LAYOUT_SINGLE ? single : real;
}

static bool is_within(double range, double value)
{
    return (fabs(value) > 1 / range && fabs(value) < range) || isinf(value);
}

/* As a float it would be a denormal, or for a negative one a NaN. */
static bool is_small_integer(uint64_t half)
{
    return half && (half < 1U << 23 || half > UINT32_MAX - (1U << 22));
}

struct census {
    size_t words, doubles;            /* of eight bytes, and not zero */
    size_t halves, singles, integers; /* of four, likewise */
    size_t low_halves, unlike_pairs;
    size_t top_bytes[256], third_bytes[256]; /* of the words */
};

static struct census take_census(struct mapping data)
{
    struct census census = {0};
    for (size_t i = 0; i * 8 < data.size && census.words < SAMPLE_LIMIT; i++) {
        const uint64_t word = word_at(data, i, 8), halves[] = {word & UINT32_MAX, word >> 32};
        const bool is_pair = halves[0] && halves[1];
        const bool is_unlike = is_pair && fabs(logb(real_of(halves[0], LAYOUT_SINGLE)) -
                                               logb(real_of(halves[1], LAYOUT_SINGLE))) > NEAR_EXPONENTS;
        const double range = is_pair && !is_unlike ? WIDE_SINGLE_RANGE : SINGLE_RANGE;
        census.words += word != 0;
        census.doubles += is_within(DOUBLE_RANGE, real_of(word, LAYOUT_DOUBLE));
        census.low_halves += halves[0] != 0;
        census.unlike_pairs += is_unlike;
        census.top_bytes[word >> 56]++;
        census.third_bytes[word >> 40 & UINT8_MAX]++;
        for (size_t k = 0; k < COUNT_OF(halves); k++) {
            census.halves += halves[k] != 0;
            census.singles += is_within(range, real_of(halves[k], LAYOUT_SINGLE));
            census.integers += is_small_integer(halves[k]);
        }
    }
    return census;
}

/* Text, pixels and 16-bit numbers may pass for floats. But their top bytes are like their others. */
static bool has_narrow_elements(const struct census *census)
{
    size_t alike = 0;
    for (size_t byte = 1; byte < UINT8_MAX; byte++)
        alike += census->top_bytes[byte] ? census->third_bytes[byte] : 0;
    return 2 * alike >= census->words;
}

static bool is_nearly_all(size_t part, size_t whole)
{
    return part && (double)part >= NEARLY_ALL * (double)whole;
}

/* Two floats also look like a double. A double's low half looks like a float only by chance, or is zero. */
static enum layout guess_layout(struct mapping data)
{
    const struct census census = take_census(data);
    bool may_be_double = data.size % 8 == 0 && is_nearly_all(census.doubles, census.words);
    bool may_be_single = data.size % 4 == 0 && census.singles &&
                         is_nearly_all(census.singles + census.integers, census.halves);
    bool is_chance = census.words <= FEW_WORDS && census.unlike_pairs && !census.integers;
    if (has_narrow_elements(&census))
        return LAYOUT_EXACT;
    if (may_be_double && (!may_be_single || !census.low_halves || is_chance))
        return LAYOUT_DOUBLE;
    return may_be_single ? LAYOUT_SINGLE : LAYOUT_EXACT;
}

static double typical_size(struct mapping data, const struct reading *reading)
{
    const double range = reading->layout == LAYOUT_SINGLE ? WIDE_SINGLE_RANGE : DOUBLE_RANGE;
    double sizes[SAMPLE_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < reading->count && count < SAMPLE_LIMIT; i += reading->count / SAMPLE_LIMIT | 1) {
        const double value = real_of(word_at(data, i, reading->width), reading->layout);
        if (isfinite(value) && is_within(range, value))
            sizes[count++] = fabs(value);
    }
    return count ? estimate_median(sizes, count).low : 0;
}

static struct reading choose_reading(struct mapping data, const struct allowance *allowance)
{
    struct reading reading = {.layout = guess_layout(data)};
    reading.width = reading.layout == LAYOUT_DOUBLE ? 8 : 4;
    reading.count = (data.size + reading.width - 1) / reading.width;
    reading.rtol = reading.layout == LAYOUT_DOUBLE ? DOUBLE_RTOL : SINGLE_RTOL;
    reading.rtol = allowance->rtol >= 0 ? allowance->rtol : reading.rtol;
    /* A sum that nearly cancels keeps the error of its terms. */
    reading.atol = allowance->atol >= 0 ? allowance->atol : reading.rtol * typical_size(data, &reading);
    return reading;
}

/* As a share of the tolerance. */
static double error_of(const struct reading *reading, uint64_t wanted_word, uint64_t got_word)
{
    if (wanted_word == got_word)
        return 0;
    const double wanted = real_of(wanted_word, reading->layout), got = real_of(got_word, reading->layout);
    if (reading->layout == LAYOUT_EXACT ||
        (reading->layout == LAYOUT_SINGLE && (is_small_integer(wanted_word) || is_small_integer(got_word))))
        return INFINITY;
    if (!isfinite(wanted) || !isfinite(got))
        return isnan(wanted) && isnan(got) ? 0 : INFINITY;
    return wanted == got ? 0 : fabs(got - wanted) / (reading->atol + reading->rtol * fabs(wanted));
}

static double noise_at(const struct expected *expected, const struct reading *reading, size_t index)
{
    double noise = 0;
    for (size_t run = 1; run < BASELINE_RUNS; run++)
        noise = fmax(noise, error_of(reading, word_at(expected->runs[0], index, reading->width),
                                     word_at(expected->runs[run], index, reading->width)));
    return noise;
}

struct noise {
    double rounding; /* the largest error that is taken for it */
    size_t varying;  /* elements with a larger one */
};

static struct noise measure_noise(const struct expected *expected, const struct reading *reading)
{
    struct noise noise = {0};
    bool is_repeatable = true;
    for (size_t run = 1; run < BASELINE_RUNS; run++)
        is_repeatable &= expected->runs[run].bytes == expected->runs[0].bytes;
    for (size_t i = 0; !is_repeatable && i < reading->count; i++) {
        double error = noise_at(expected, reading, i);
        noise.varying += error > ROUNDING_NOISE;
        noise.rounding = error > ROUNDING_NOISE ? noise.rounding : fmax(noise.rounding, error);
    }
    return noise;
}

static uint64_t digest_in_any_order(struct mapping data, const struct reading *reading)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < reading->count; i++)
        sum += random_next(&(struct random){word_at(data, i, reading->width)});
    return sum;
}

/* As in a list that threads append to. */
static bool varies_only_in_order(const struct expected *expected, const struct reading *reading)
{
    for (size_t run = 1; run < BASELINE_RUNS; run++)
        if (digest_in_any_order(expected->runs[run], reading) !=
            digest_in_any_order(expected->runs[0], reading))
            return false;
    return true;
}

static const char *describe(const struct reading *reading, size_t index, uint64_t wanted, uint64_t got,
                            struct arena *arena)
{
    if (reading->layout == LAYOUT_EXACT || (reading->layout == LAYOUT_SINGLE && is_small_integer(wanted)))
        return arena_printf(arena, "has %d at byte %zu, and not %d", (int32_t)got, index * reading->width,
                            (int32_t)wanted);
    int digits = reading->layout == LAYOUT_DOUBLE ? 12 : 7;
    return arena_printf(arena, "has %.*g at byte %zu, and not %.*g", digits, real_of(got, reading->layout),
                        index * reading->width, digits, real_of(wanted, reading->layout));
}

static double sum_of(struct mapping data, const struct reading *reading)
{
    double sum = 0;
    for (size_t i = 0; i < data.size / reading->width; i++)
        sum += real_of(word_at(data, i, reading->width), reading->layout);
    return sum;
}

/* A kernel may leave one partial sum for each block, for the host to add up. Their number then follows the
 * grid. */
static bool are_the_same_partial_sums(struct mapping wanted, struct mapping got,
                                      const struct reading *reading, const struct allowance *allowance)
{
    bool follows_grid = false;
    for (const struct echo *echo = allowance->echoes;
         echo && echo < allowance->echoes + allowance->echo_count; echo++)
        follows_grid |= echo->counts_blocks && echo->before * (double)reading->width == (double)wanted.size &&
                        echo->after * (double)reading->width == (double)got.size;
    return follows_grid && reading->layout != LAYOUT_EXACT &&
           fabs(sum_of(got, reading) - sum_of(wanted, reading)) <
               reading->rtol * fabs(sum_of(wanted, reading));
}

/* The largest is described, as it tells rounding from a fault. */
static const char *compare_elements(const struct expected *expected, struct mapping got,
                                    const struct reading *reading, double limit, struct arena *arena)
{
    const struct mapping wanted = expected->runs[0];
    size_t worst = SIZE_MAX;
    double largest = limit;
    for (size_t i = 0; i < reading->count && isfinite(largest); i++) {
        const double error =
            error_of(reading, word_at(wanted, i, reading->width), word_at(got, i, reading->width));
        if (error > largest && noise_at(expected, reading, i) <= ROUNDING_NOISE) {
            largest = error;
            worst = i;
        }
    }
    if (worst == SIZE_MAX)
        return NULL;
    const char *difference = describe(reading, worst, word_at(wanted, worst, reading->width),
                                      word_at(got, worst, reading->width), arena);
    return largest > ROUNDING_NOISE
               ? difference
               : arena_printf(arena,
                              "%s. No element differs more; if that is rounding, raise `rtol` under `verify`",
                              difference);
}

const char *compare_data(const struct expected *expected, struct mapping got,
                         const struct allowance *allowance, bool *is_unchecked, struct arena *arena)
{
    const struct mapping wanted = expected->runs[0];
    *is_unchecked = false;
    for (size_t run = 1; run < BASELINE_RUNS; run++)
        *is_unchecked |= expected->runs[run].size != wanted.size;
    if (*is_unchecked)
        return NULL;
    const struct reading reading = choose_reading(wanted, allowance);
    if (got.size != wanted.size)
        return are_the_same_partial_sums(wanted, got, &reading, allowance)
                   ? NULL
                   : arena_printf(arena, "has %zu bytes, and not %zu", got.size, wanted.size);
    const struct noise noise = measure_noise(expected, &reading);
    if (noise.varying && varies_only_in_order(expected, &reading))
        return digest_in_any_order(got, &reading) == digest_in_any_order(wanted, &reading)
                   ? NULL
                   : "has other elements, in whatever order";
    *is_unchecked = noise.varying > reading.count / 2;
    return *is_unchecked
               ? NULL
               : compare_elements(expected, got, &reading, fmax(1, NOISE_MARGIN * noise.rounding), arena);
}
