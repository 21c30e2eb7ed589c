/* The evaluator of a whole program: it builds each variant in a copy of the tree, runs it, and judges the
 * run. */
#ifndef OPTIMIZE_EVALUATOR_H
#define OPTIMIZE_EVALUATOR_H

#include "optimize/baseline.h"
#include "tune/evaluator.h"

/* Set the first group, and zero the rest. The baseline must have had its first run. */
struct program_evaluator {
    const struct spec *spec;
    const struct space *space;
    const struct target *target;
    uint64_t baseline_point;
    struct baseline *baseline;
    struct key conditions; /* all that a result depends on, besides the variant's changes */
    struct arena *arena;   /* for results */

    bool is_checkable;  /* once it is loaded */
    bool builds_afresh; /* for the final round, which must measure just what the patch gives */
    uint64_t
        passed_digits[NAME_LIMIT]; /* a bit for each value that has passed; only for the wording of reasons */
    struct result *samples;        /* of the final round */
    size_t sample_count;
};

struct evaluator program_evaluator(struct program_evaluator *programs);
/* Learns what the baseline gives, and whether that can be checked, unless that is done. */
bool program_evaluator_load(struct program_evaluator *programs, struct error *err);
/* Gives each finalist the kernel times and the wall time of its middle run in the final round. */
void program_evaluator_report(const struct program_evaluator *programs, struct trials *trials);

/* What a point changes, with the files named from the program's root. */
bool program_changes(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                     struct source_changes *changes, struct error *err);

#endif
