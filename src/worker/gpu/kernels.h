/* What gputune's own kernels are given. Compiled for the host and for the GPU, after core/scalars.h. */
#ifndef WORKER_GPU_KERNELS_H
#define WORKER_GPU_KERNELS_H

#ifndef __CUDACC__
#include "core/scalars.h"
#endif

enum { GUARD_BYTES = 65536, HELPER_THREADS = 256, FLOPS_PER_ROUND = 2 * 8 * 16 };

/* One allocation: a guard band, then each plane followed by another. */
struct layout {
    bits64 plane_bytes, stride, planes;
};

struct fill_args {
    bits64 base;
    struct layout layout;
    bits64 seed;
    /* Integers are drawn from [bits, bits + span). A span of 1 fills any type with `bits`. */
    bits64 bits, span;
    double low, high;
    struct encoding encoding;
};

enum comparison { COMPARE_GUARDS, COMPARE_BITS, COMPARE_WITHIN_TOLERANCE };

/* Zeroed before use. An offset is kept inverted, so that the first is the largest, and zero means none. */
struct findings {
    bits64 mismatches, first_mismatch, first_overrun;
    bits64 checksum; /* of what was wanted, in case a wild write has reached it */
};

struct compare_args {
    bits64 got, want, findings;
    struct layout layout;
    bits64 poison; /* repeated to fill the word */
    double rtol, atol;
    struct encoding encoding;
    enum comparison comparison;
};

/* Zeroed before use. */
struct survey {
    bits64 unwritten, not_finite, negative, positive; /* any integer but zero counts as positive */
    bits64 logarithms; /* of those not zero: the top 20 bits of each as a double, summed */
    bits64 largest;    /* as a double's bits */
};

struct survey_args {
    bits64 base, survey;
    struct layout layout;
    bits64 poison;
    struct encoding encoding;
};

struct sweep_args {
    bits64 base, bytes;
};

struct reread_args {
    bits64 base, bytes;
    unsigned passes;
};

/* In host memory that the GPU can see. */
struct gate {
    unsigned opened; /* the last ticket let through */
    unsigned gave_up;
};

struct gate_args {
    bits64 gate, patience_ns;
    unsigned ticket;
};

struct arithmetic_args {
    bits64 sink;
    unsigned rounds, is_double;
};

PORTABLE bits64 layout_bytes(struct layout layout)
{
    return GUARD_BYTES + layout.planes * layout.stride;
}

PORTABLE bool value_matches(double got, double want, double atol, double rtol)
{
    if (!isfinite(want))
        return isnan(want) ? isnan(got) : got == want;
    return isfinite(got) && fabs(got - want) <= atol + rtol * fabs(want);
}

#endif
