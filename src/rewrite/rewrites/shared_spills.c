/* A cap on registers, with the rest spilled to shared memory and not to local memory. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

enum { FIRST_TOOLKIT = 13, FIRST_VERSION = 90 };

static void apply(struct rewriter *rewriter, int32_t registers)
{
    struct ptx_module *module = &rewriter->kernel.module;
    for (size_t i = 0; i < module->count; i++) /* ptxas does not allow it beside dynamic shared memory */
        if (module->items[i].kind == ITEM_VARIABLE && has_modifier(module->items[i].head, "extern"))
            return;
    if (rewriter->toolkit < FIRST_TOOLKIT || rewriter->rewriting->shared_bytes)
        return;
    module->version = MAX(module->version, FIRST_VERSION);
    rewriter_emit(rewriter, ".pragma \"enable_smem_spilling\";");
    for (size_t i = 0; i < rewriter_body(rewriter)->count; i++)
        rewriter_keep(rewriter, rewriter_body(rewriter)->items[i]);
    rewriter_commit(rewriter);
    rewriter_bound_block(rewriter);
    rewriter_set(rewriter, ".maxnreg", registers);
    rewriter_note(
        rewriter,
        arena_printf(rewriter->arena, "at most %d registers, and spills to shared memory", registers),
        arena_printf(rewriter->arena,
                     "give the kernel launch bounds that leave it %d registers, and start it with "
                     "asm volatile(\".pragma \\\"enable_smem_spilling\\\";\")",
                     registers));
}

const struct rewrite rewrite_shared_spills = {
    "AUTO_SHARED_SPILLS", {32, 40, 64}, .most = 255, .apply = apply};
