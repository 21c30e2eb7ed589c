#include "worker/tolerance.h"

enum { FEW_OUTPUTS = 64 };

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
    /* Where terms cancel, rounding errors scale with the terms and not with what is left of them. */
    double cancelled = input.typical * fmin(4 * epsilon * fmax(terms, 16), 0.5);
    bool only_noise = (expected.both_signs || expected.largest == 0) && expected.largest < cancelled;
    if (input.both_signs && (few || only_noise))
        tolerance.atol = fmax(tolerance.atol, cancelled);
    return tolerance;
}
