/*
 * A number passes if |got - want| <= atol + rtol * |want|, or if it is within `ulps` steps. Correct variants
 * round differently, and the defaults allow for that:
 *
 * - rtol is the output type's own, widened to the rounding of the coarsest input type, and to that of a long
 * sum, which grows as the root of its length.
 * - atol is a share of the outputs' typical size, so that one which happens to be near zero can pass.
 * - Where terms cancel, the error scales with the terms and not with what is left of them. calibration.c
 *   measures that where the inputs are random. Elsewhere it is estimated from the inputs' size.
 * - For an inout buffer, both apply to the change where that is smaller than the value, with a few steps of
 * the value besides.
 *
 * Tolerances that the user gives were chosen for the timing data. They hold there as given. On the other
 * kinds they are widened for what those do to a sum, unless they ask for exact values.
 */
#include "worker/gpu/tolerance.h"

enum { FEW_OUTPUTS = 64, NUDGE_STEPS = 64, LONG_ROW = 65536 };
static const double LARGEST_NUDGE = 0x1p-7, LARGEST_DRIFT = 0.25;

/* The default rtol, and the default atol as a share of the typical size. */
struct shares {
    double rtol, spread;
};

static struct shares shares_of(enum scalar scalar)
{
    static const struct shares rows[] = {
        [FORMAT_HALF] = {2e-3, 4e-3},     [FORMAT_BFLOAT] = {1.6e-2, 3.2e-2}, [FORMAT_SINGLE] = {1e-5, 5e-5},
        [FORMAT_DOUBLE] = {1e-12, 5e-12}, [FORMAT_E4M3] = {0, 8e-3},          [FORMAT_E5M2] = {0, 8e-3},
        [FORMAT_E2M1] = {0, 8e-3},
    };
    return rows[scalar_encoding(scalar).format];
}

/* Narrow floats are summed as float32. */
static double sum_epsilon(enum scalar scalar)
{
    return fmin(scalar_row(scalar)->epsilon, scalar_row(SCALAR_FLOAT32)->epsilon);
}

static double inputs_per_output(const struct output_facts *output, const struct input_facts *input)
{
    return fmax(1, input->longest / fmax(1, (double)output->values.count));
}

/* A guess. The root is exact for a product of matrices, and a few bins may get nearly all of a scatter. */
static double sum_length(const struct output_facts *output, const struct input_facts *input)
{
    double outputs = fmax(1, (double)output->values.count);
    double other = input->next_longest > 0 ? input->next_longest : input->longest;
    double of_product = fmin(sqrt(input->longest * other / outputs), input->longest);
    bool may_crowd = data_kind_row(input->kind)->is_faint && input->indexes > outputs;
    return fmax(fmax(inputs_per_output(output, input), of_product), may_crowd ? input->indexes : 0);
}

double output_scale(const struct output_facts *output)
{
    return output->typical_change > 0 ? fmin(output->typical_change, output->values.typical)
                                      : output->values.typical;
}

static double estimate_cancellation(const struct output_facts *output, const struct input_facts *input)
{
    const struct magnitudes *values = &output->values;
    double terms = fmax(16, (double)input->floats.count / fmax(1, (double)values->count));
    double cancelled = input->floats.typical * fmin(4 * sum_epsilon(output->scalar) * terms, 0.5);
    bool only_noise = (values->both_signs || values->largest == 0) && values->largest < cancelled;
    bool is_measured = output->can_be_nudged && input->floats_are_random;
    return !is_measured && input->floats.both_signs && (values->count < FEW_OUTPUTS || only_noise) ? cancelled
                                                                                                   : 0;
}

static struct allowance default_allowance(const struct output_facts *output, const struct input_facts *input)
{
    const struct shares shares = shares_of(output->scalar);
    double epsilon = scalar_row(output->scalar)->epsilon;
    /* 8-bit and 4-bit inputs are multiplied in 16 bits or more. */
    double of_inputs = fmin(input->epsilon, scalar_row(SCALAR_BFLOAT16)->epsilon);
    if (output->scalar == SCALAR_FLOAT64 && input->epsilon == scalar_row(SCALAR_FLOAT32)->epsilon)
        of_inputs = 2 * shares_of(SCALAR_FLOAT32).rtol;
    double of_sum = sum_epsilon(output->scalar) * sqrt(sum_length(output, input));
    double rtol = fmax(shares.rtol, fmax(of_inputs / 2, of_sum));
    double spread = fmax(shares.spread, output->values.both_signs ? fmax(2 * of_inputs, 2 * of_sum) : 0);
    if (output->values.count < FEW_OUTPUTS)
        spread = shares.rtol;
    double state_steps = fmin(fmax(8, 2 * sqrt(inputs_per_output(output, input))), 32);
    return (struct allowance){
        .rtol = rtol,
        .atol = fmax(fmax(spread * output_scale(output), estimate_cancellation(output, input)),
                     shares.rtol > 0 ? 2 * float_decode(output->scalar, 1) : 0),
        .state_rtol = output->typical_change > 0 ? state_steps * epsilon : 0,
        .ulps = scalar_encoding(output->scalar).bits <= 8,
    };
}

/* What the given tolerances come to on the timing data, as a share of a value. */
static double given_share(const struct output_facts *output)
{
    const struct tolerance *given = &output->given;
    double of_atol = given->atol > 0 && output->timing_scale > 0 ? given->atol / output->timing_scale : 0;
    return fmax(given->rtol, 0) + of_atol;
}

/*
 * Faint data gives a sum many equal terms, such as exp(0) or `min`, and a serial sum rounds them all the same
 * way. The buffers' sizes do not show the rows of a softmax or a norm, so long ones are assumed.
 */
static double drift_of_equal_terms(const struct output_facts *output, const struct input_facts *input)
{
    double terms = fmax(sum_length(output, input), fmin(input->longest, LONG_ROW));
    double drift = sum_epsilon(output->scalar) * terms / 4;
    return data_kind_row(input->kind)->is_faint ? fmin(drift, LARGEST_DRIFT) : 0;
}

static void widen_for_kind(struct allowance *allowance, const struct output_facts *output,
                           const struct input_facts *input)
{
    const struct data_kind_row *kind = data_kind_row(input->kind);
    double length = sum_length(output, input), epsilon = sum_epsilon(output->scalar);
    /* Once a serial sum's last place nears its terms' size, it rounds most of them the same way. */
    if (kind->sums_drift || length == input->indexes)
        allowance->rtol = fmax(allowance->rtol, fmin(pow(2 * epsilon * length, 2), LARGEST_DRIFT));
    allowance->rtol = fmax(allowance->rtol, drift_of_equal_terms(output, input));
    /* Fast exp, log and sine are accurate to a share of 1, however small their result is. */
    if (kind->is_faint) {
        double share = fmax(shares_of(epsilon < 0x1p-23 ? SCALAR_FLOAT64 : SCALAR_FLOAT32).spread,
                            fmin(scalar_row(output->scalar)->epsilon, LARGEST_NUDGE));
        allowance->atol =
            fmax(allowance->atol, share * fmin(output->timing_scale, 1) / inputs_per_output(output, input));
    }
    if (output->values.both_signs)
        allowance->atol = fmax(allowance->atol, 2 * fmax(output->given.rtol, 0) * output_scale(output));
    allowance->atol = fmax(allowance->atol, estimate_cancellation(output, input));
}

static bool asks_for_exact_values(struct tolerance given)
{
    bool allows_some = given.rtol > 0 || given.atol > 0 || given.ulps > 0;
    return !allows_some && (given.ulps == 0 || (given.rtol == 0 && given.atol == 0));
}

static double nudge_for(const struct output_facts *output, const struct input_facts *input)
{
    bool varies = data_kind_row(input->kind)->varies;
    bool has_own_atol = output->given.atol >= 0 || output->given.ulps >= 0;
    if (!output->can_be_nudged || scalar_numbers(output->scalar) > 1 || (has_own_atol && !varies))
        return 0;
    double of_sum = sum_epsilon(output->scalar) * fmax(NUDGE_STEPS, 2 * sqrt(sum_length(output, input)));
    double of_kind = varies ? fmax(given_share(output), drift_of_equal_terms(output, input)) / 2 : 0;
    return fmin(fmax(of_sum, of_kind), LARGEST_NUDGE);
}

struct field_tolerance tolerance_of(const struct output_facts *output, const struct input_facts *input)
{
    const struct tolerance given = output->given;
    struct field_tolerance tolerance = {.allowance.ulps = (bits64)MAX(given.ulps, 0),
                                        .most_inexact = UINT64_MAX};
    struct allowance *allowance = &tolerance.allowance;
    if (!scalar_is_float(output->scalar) || asks_for_exact_values(given))
        return tolerance;
    if (given.ulps < 0)
        *allowance = default_allowance(output, input);
    /* A step of an 8-bit float is so coarse that many of them, all one way, would be another function. */
    if (allowance->ulps && given.ulps < 0 && given.rtol < 0 && given.atol < 0)
        tolerance.most_inexact = output->values.count / 8 + 2;
    if (given.rtol >= 0)
        *allowance = (struct allowance){given.rtol, allowance->atol, 0, (bits64)MAX(given.ulps, 0)};
    if (given.atol >= 0)
        allowance->atol = given.atol;
    if (data_kind_row(input->kind)->varies)
        widen_for_kind(allowance, output, input);
    tolerance.nudge = nudge_for(output, input);
    return tolerance;
}
