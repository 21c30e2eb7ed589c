/* The block's and the grid's sizes become constants, which also bounds the thread and block indexes. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

static void apply(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    rewriter_require_sizes(rewriter); /* the folding does the rest */
    rewriter_note(rewriter, "constant launch sizes",
                  "write the block's and the grid's sizes as constants, in place of blockDim and gridDim");
}

const struct rewrite rewrite_sizes = {"AUTO_SIZES", .uses_launch = true, .seldom_hurts = true,
                                      .apply = apply};
