/* Pointers are shown to be aligned, by clearing low bits that are zero already. ptxas then joins
 * neighbouring loads and stores into wide ones. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

enum { ALIGNMENT = 16 };

static void apply(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    struct arena *arena = rewriter->arena;
    const struct statements *body = rewriter_body(rewriter);
    struct registers registers = registers_of(body, arena);
    bool has_any = false;
    for (size_t i = 0; i < body->count; i++) {
        const struct statement *statement = &body->items[i];
        const struct ptx_register *source = statement_is(statement, "cvta.to.global.u64", 2)
                                                ? registers_find(&registers, statement->operands.items[1])
                                                : NULL;
        const struct statement *origin = source && source->writes == 1 ? source->last_write : statement;
        struct argument_load load;
        rewriter_keep(rewriter, *statement);
        if (statement->guard || !rewriter_find_load(rewriter, origin, &load) || !load.pointer ||
            load.pointer->alignment < ALIGNMENT)
            continue;
        const char *pointer = statement->operands.items[0];
        rewriter_emit(rewriter, "and.b64 %s, %s, %d;", pointer, pointer, -ALIGNMENT);
        load.place.kind = CONDITION_ALIGNED;
        load.place.value = ALIGNMENT;
        conditions_add(&rewriter->conditions, load.place, arena);
        has_any = true;
    }
    registers_free(&registers);
    rewriter_commit(rewriter);
    if (has_any)
        rewriter_note(rewriter, "aligned pointers",
                      "pass each pointer through __builtin_assume_aligned(pointer, 16), or load and store "
                      "vectors such as float4");
}

const struct rewrite rewrite_aligned = {"AUTO_ALIGNED", .uses_launch = true, .seldom_hurts = true,
                                        .apply = apply};
