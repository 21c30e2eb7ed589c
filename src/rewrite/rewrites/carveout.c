/* How an SM's memory is split between the L1 cache and shared memory. The code stays the same. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

#include <inttypes.h>

static int64_t percent_shared(int32_t choice)
{
    return INT64_C(50) * (choice - 1);
}

static void apply(struct rewriter *rewriter, int32_t choice)
{
    rewriter->conditions.carveout = (int32_t)percent_shared(choice);
    rewriter_note(
        rewriter, arena_printf(rewriter->arena, "a carve-out of %" PRId64 "%%", percent_shared(choice)),
        arena_printf(
            rewriter->arena,
            "call cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, %" PRId64 ")",
            percent_shared(choice)));
}

const struct rewrite rewrite_carveout = {"AUTO_CARVEOUT", .words = {"off", "cache", "half", "shared"},
                                         .carveout = percent_shared, .apply = apply};
