/* A cap on each thread's registers, so that more threads fit on an SM. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

static void apply(struct rewriter *rewriter, int32_t registers)
{
    rewriter_set(rewriter, ".maxnreg", registers);
    rewriter_note(rewriter, arena_printf(rewriter->arena, "at most %d registers", registers),
                  arena_printf(rewriter->arena, "declare the kernel with __maxnreg__(%d)", registers));
}

const struct rewrite rewrite_registers = {
    "AUTO_REGISTERS", {32, 40, 48, 64, 96, 128}, .most = 255, .apply = apply};
