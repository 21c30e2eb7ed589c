/* What gputune's own kernels are given. Compiled for the host and for the GPU, after core/scalars.h. */
#ifndef WORKER_GPU_KERNELS_H
#define WORKER_GPU_KERNELS_H

#ifndef __CUDACC__
#include "core/scalars.h"
#endif

enum { GUARD_BYTES = 65536, HELPER_THREADS = 256, TILE_ELEMENTS = 64, FLOPS_PER_ROUND = 2 * 8 * 16 };

/* The error of a number that no tolerance would let pass. */
#define ERROR_LIMIT 1e9

/* One allocation: a guard band, then each plane followed by another. */
struct layout {
    bits64 plane_bytes, stride, planes;
};

/* Where one field's scalars lie in a plane. Elements that are not structs are seen as one scalar each. */
struct view {
    unsigned element_bytes, offset, lanes;
    struct encoding encoding;
};

/* Integers are drawn from [first, first + span), and floats from [low, high). A span of 1 gives any type
 * `first`. */
struct interval {
    bits64 first, span;
    double low, high;
};

/* SHAPE_KEPT leaves the numbers that are there, but for any nudge. */
enum shape { SHAPE_UNIFORM, SHAPE_NORMAL, SHAPE_SCALES, SHAPE_SPARSE, SHAPE_KEPT };

/* Each number depends only on this and on its index, and not on the launch. */
struct pattern {
    enum shape shape;
    bits64 seed;
    struct interval values;
    double bottom, top;         /* the least and the greatest float that the space allows */
    double mean, deviation;     /* SHAPE_NORMAL */
    bits64 rest;                /* SHAPE_SCALES shrinks the values towards this one, */
    unsigned levels, depth;     /* with this many lengths of run, and by at most this many halvings */
    bits64 place_seed, chance;  /* SHAPE_SPARSE gives `values` to this share of 2^64 of the places, */
    struct interval background; /* and this to the others */
    bits64 spike_place, spike;  /* one more than the index in each plane that holds `spike`; or zero */
    bits64 nudge_seed;
    double nudge; /* each float is moved at random, by up to this share of itself */
};

struct fill_args {
    bits64 base;
    struct layout layout;
    struct view view;
    struct pattern pattern;
};

/* How far a number may be from the right one. tolerance.c explains it. */
struct allowance {
    double rtol, atol;
    double
        state_rtol; /* if not zero, `rtol` applies to the change of an inout number, and this to its value */
    bits64 ulps;
};

enum comparison { COMPARE_GUARDS, COMPARE_BITS, COMPARE_WITHIN_TOLERANCE };

/* Zeroed before use. A place counts bits, and is kept inverted, so that the first is the largest, and zero
 * means none. */
struct findings {
    bits64 mismatches, first_mismatch, first_overrun;
    bits64 checksum; /* of what was wanted, in case a wild write has reached it */
    bits64 inexact;  /* numbers that match, and are not the same */
    bits64 error;    /* the largest share of the tolerance, as a double's bits */
};

struct compare_args {
    bits64 got, want, findings;
    bits64 start;        /* what an inout buffer held before */
    bits64 noise;        /* for each tile, a double; or zero */
    double noise_margin; /* atol is at least this many times the noise */
    struct layout layout;
    struct view view;
    bits64 poison; /* repeated to fill the word */
    struct allowance allowance;
    enum comparison comparison;
};

/* Raises each tile's noise to how far nudging the inputs has moved its outputs. */
struct noise_args {
    bits64 got, want, noise;
    bits64 start; /* if the buffer was itself nudged, by `pattern`; or zero */
    struct layout layout;
    struct view view;
    struct pattern pattern;
    double epsilon;
};

/* Of numbers that are finite and not zero. */
struct sizes {
    bits64 negative, positive;
    bits64 logarithms; /* the top 20 bits of each as a double, summed */
    bits64 largest;    /* as a double's bits */
};

/* Zeroed before use. */
struct survey {
    bits64 unwritten, not_finite;
    struct sizes values, changes; /* given a start, both are of the numbers that differ from it */
    bits64 integer_sum;
    double sum, absolute_sum;
    bits64 highest_rank, lowest_rank; /* of the finite numbers; the second is kept inverted */
};

struct survey_args {
    bits64 base, start, survey;
    struct layout layout;
    struct view view;
    bits64 poison;
};

/* Zeroed before use. */
struct digest {
    bits64 hash;
    bits64 extent; /* one more than the index of the last element that is not poison */
};

struct digest_args {
    bits64 base, digest;
    struct layout layout;
    bits64 poison;
    unsigned element_bytes, word_bytes;
    bool is_ordered;
};

/* Zeroed before use. The second is kept inverted, as in struct findings. */
struct writes {
    bits64 end, first_unwritten, repeats;
};

/* Looks at the words from `offset` to `bytes`, which held poison before a launch. */
struct unpoison_args {
    bits64 got, start, want, writes;
    bits64 offset, bytes, poison;
    unsigned word_bytes;
};

struct poison_shared_args {
    unsigned bytes, poison;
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
    bits64 lost_ns; /* for which the last gate that gave up did not run */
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

PORTABLE bits64 view_scalars(struct view view, struct layout layout)
{
    return layout.plane_bytes / view.element_bytes * view.lanes;
}

/* From the allocation's start. */
PORTABLE bits64 view_offset(struct view view, struct layout layout, bits64 plane, bits64 scalar)
{
    bits64 start = GUARD_BYTES + plane * layout.stride + view.offset;
    if (view.lanes == 1) /* spares a 64-bit division */
        return start + scalar * view.element_bytes;
    return start + scalar / view.lanes * view.element_bytes + scalar % view.lanes * view.encoding.bytes;
}

/* A tile is a run of about TILE_ELEMENTS elements. */
PORTABLE bits64 tile_of(struct view view, bits64 offset)
{
    return offset >> binary_exponent((double)view.element_bytes * TILE_ELEMENTS);
}

/* The poison that the number at this bit of an allocation holds. */
PORTABLE bits64 poison_at(bits64 poison, struct encoding encoding, bits64 bit)
{
    return poison >> bit % 64 & number_mask(encoding);
}

/* How far `got` is from `want`, as a share of what is allowed, so that it passes up to 1. Never NaN. */
PORTABLE double number_error(struct encoding encoding, struct allowance allowance, bits64 got_bits,
                             bits64 want_bits, double start)
{
    double got = number_value(encoding, got_bits), want = number_value(encoding, want_bits);
    if (!isfinite(want) || !isfinite(got))
        return got == want || (isnan(got) && isnan(want)) ? 0 : ERROR_LIMIT;
    bits64 above = number_rank(encoding, got_bits), below = number_rank(encoding, want_bits);
    bits64 steps = above > below ? above - below : below - above;
    if (!steps)
        return 0;
    double by_ulps = allowance.ulps ? (double)steps / (double)allowance.ulps : ERROR_LIMIT;
    double relative = allowance.rtol * fabs(want);
    if (allowance.state_rtol > 0)
        relative =
            fmin(relative, fmax(allowance.rtol * fabs(want - start), allowance.state_rtol * fabs(want)));
    double allowed = allowance.atol + relative;
    return fmin(fmin(by_ulps, ERROR_LIMIT), allowed > 0 ? fabs(got - want) / allowed : ERROR_LIMIT);
}

#endif
