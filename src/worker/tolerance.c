#include "worker/tolerance.h"

enum { FEW_OUTPUTS = 64 };

/*
 * A value passes if |got - want| <= atol + rtol * |want|. Variants add the same terms in different orders,
 * so:
 * - rtol is the type's own, widened to the rounding error of a long sum, which grows as the root of its
 *   length. That length is guessed as the input's elements for each output element.
 * - atol is a share of the outputs' typical magnitude, so that one which happens to be near zero can pass.
 * - Where terms of both signs cancel, the error scales with the terms and not with what is left of them. So
 *   atol is raised to that error if the outputs are too few to have a typical magnitude, or are all below it.
 */
struct tolerance tolerance_default(enum scalar scalar, struct magnitudes expected, struct magnitudes input)
{
    const struct scalar_row *row = scalar_row(scalar);
    double epsilon = scalar == SCALAR_FLOAT64 ? 0x1p-52 : 0x1p-23; /* 16-bit floats are summed as float32 */
    double terms = fmax(1, (double)input.count / fmax(1, (double)expected.count));
    bool few = expected.count < FEW_OUTPUTS;
    struct tolerance tolerance = {
        .rtol = fmax(row->rtol, epsilon * sqrt(terms)),
        .atol = (few ? row->rtol : row->spread) * expected.typical,
    };
    double cancelled = input.typical * fmin(4 * epsilon * fmax(terms, 16), 0.5);
    bool only_noise = (expected.both_signs || expected.largest == 0) && expected.largest < cancelled;
    if (input.both_signs && (few || only_noise))
        tolerance.atol = fmax(tolerance.atol, cancelled);
    return tolerance;
}
