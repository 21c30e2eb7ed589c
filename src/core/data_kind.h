/*
 * The kinds of data that variants are checked on. Uniform values in [0, 1), which timing uses, make long sums
 * nearly constant and hide many faults. Each other kind is there to show some of those.
 */
#ifndef CORE_DATA_KIND_H
#define CORE_DATA_KIND_H

#include "core/workload.h"

enum data_kind {
    DATA_TIMING,
    DATA_SIGNED,
    DATA_NEGATIVE,
    DATA_SCALES,
    DATA_SPARSE,
    DATA_LARGEST_FIRST,
    DATA_LARGEST_LAST,
    DATA_LARGEST_ELSEWHERE,
    DATA_SMALLEST_FIRST,
    DATA_SMALLEST_LAST,
    DATA_HIGH_POISON,
    DATA_LOW_POISON,
    DATA_KIND_COUNT
};

/* What outputs and guard bands hold until they are written. A maximum discards a NaN, and a minimum does too.
 */
enum poison { POISON_NAN, POISON_HIGH, POISON_LOW };

struct data_kind_row {
    const char *name;   /* in JSON, and in the store */
    const char *phrase; /* follows "on", in a reason */
    enum poison poison;
    bool varies;     /* its values are not the timing data's */
    bool is_signed;  /* it may be negative where the timing data is not */
    bool is_faint;   /* most of its values are far smaller than the timing data's */
    bool sums_drift; /* it is dense and of one sign, so a long serial sum may round mostly one way */
};

const struct data_kind_row *data_kind_row(enum data_kind kind) NEVER_NULL;
/* Whether this kind can be made for the workload. */
bool data_kind_applies(enum data_kind kind, const struct workload *workload);

#endif
