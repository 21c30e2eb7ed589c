/* Launch bounds: ptxas learns the block's size, and how many blocks must fit on an SM. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

#include <inttypes.h>

static void apply(struct rewriter *rewriter, int32_t blocks)
{
    const int64_t threads = rewriter->block[0] * rewriter->block[1] * rewriter->block[2];
    const char *bounds = arena_printf(rewriter->arena, "__launch_bounds__(%" PRId64 ", %d)", threads, blocks);
    rewriter_bound_block(rewriter);
    rewriter_unset(rewriter, ".maxnreg");
    rewriter_set(rewriter, ".minnctapersm", blocks);
    rewriter_note(
        rewriter,
        arena_printf(rewriter->arena, "launch bounds for %d block%s", blocks, plural((uint64_t)blocks)),
        arena_printf(rewriter->arena, "declare the kernel with %s", bounds));
}

const struct rewrite rewrite_bounds = {"AUTO_BOUNDS", {1, 2, 4}, .most = 32, .apply = apply};
