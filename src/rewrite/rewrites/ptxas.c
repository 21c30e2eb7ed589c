/* Options of ptxas that change neither rounding nor what one thread sees of another's writes. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

static void apply(struct rewriter *rewriter, int32_t choice)
{
    static const char *const options[] = {"-regUsageLevel=0", "-regUsageLevel=10", "-dlcm=cg", "-dscm=cs"};
    const char *option = options[choice - 1];
    texts_add(&rewriter->options, rewriter->arena, arena_printf(rewriter->arena, "-Xptxas=%s", option));
    rewriter_note(rewriter, arena_printf(rewriter->arena, "ptxas %s", option),
                  arena_printf(rewriter->arena, "compile its file with -Xptxas=%s", option));
}

const struct rewrite rewrite_ptxas = {
    "AUTO_PTXAS", .words = {"off", "few_registers", "many_registers", "l2_loads", "streaming_stores"},
    .apply = apply};
