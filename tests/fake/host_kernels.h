/* gputune's own kernels that make and compare data, compiled for the host. Each runs as it is, as one thread.
 */
#ifndef HOST_KERNELS_H
#define HOST_KERNELS_H

#include "worker/gpu/kernels.h"

#define KERNEL static inline void
#define FOUR_BLOCKS_AN_SM
#define FIRST_INDEX 0
#define INDEX_STRIDE 1
#define __align__(bytes) /* NOLINT(bugprone-reserved-identifier) */
#define __umul64hi(a, b)                                                                                     \
    (bits64)((unsigned __int128)(a) * (b) >> 64) /* NOLINT(bugprone-reserved-identifier) */
#define __logf logf                              /* NOLINT(bugprone-reserved-identifier) */
#define __cosf cosf                              /* NOLINT(bugprone-reserved-identifier) */

static void add_from_all(bits64 *total, bits64 part)
{
    *total += part;
}

static void add_real_from_all(double *total, double part)
{
    *total += part;
}

static void raise_to(bits64 *largest, bits64 candidate)
{
    *largest = candidate > *largest ? candidate : *largest;
}

#pragma GCC diagnostic ignored "-Wunknown-pragmas"
/* In the order in which the product joins them. */
#include "worker/gpu/kernels.cu" /* NOLINT(bugprone-suspicious-include) */

#include "worker/gpu/data_kernels.cu" /* NOLINT(bugprone-suspicious-include) */

#include "worker/gpu/compare_kernels.cu" /* NOLINT(bugprone-suspicious-include) */

#endif
