/*
 * Unrolls loops that have no branch inside, and whose end follows from integer arithmetic alone. That
 * arithmetic is first run ahead, on copies of its registers. If the loop is sure to go on for long enough,
 * several rounds then run with no test between them, so that their loads can overlap. The original loop does
 * what is left.
 *
 * Every choice also lets ptxas unroll the loops that the compiler had told it not to.
 */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

#include <string.h>

enum { COUNTING_LIMIT = 16, UNROLLED_LIMIT = 2000 };

struct loop {
    const struct statement *body; /* after its label */
    size_t count;                 /* up to its branch */
    const struct statement *branch;
    struct texts counters; /* the registers that it writes on the way to its test */
};

static bool forbids_unrolling(const struct statement *statement)
{
    return statement->kind == STATEMENT_DIRECTIVE && opcode_is(statement->text, ".pragma") &&
           strstr(statement->text, "\"nounroll\"");
}

/* Threads may leave at different rounds, so nothing in it may need its neighbours to be at the same
 * instruction. */
static bool find_loop(const struct statements *body, size_t label, struct loop *loop)
{
    int depth = 0;
    *loop = (struct loop){.body = &body->items[label + 1]};
    for (size_t i = label + 1; body->items[label].kind == STATEMENT_LABEL && i < body->count && depth >= 0;
         i++, loop->count++) {
        const struct statement *statement = loop->branch = &body->items[i];
        const enum effect effect = effect_of(statement);
        depth += (statement->kind == STATEMENT_OPEN) - (statement->kind == STATEMENT_CLOSE);
        if (effect == EFFECT_BRANCH)
            return !depth && statement->guard && statement_is(statement, "bra", 1) &&
                   text_equal(statement->operands.items[0], body->items[label].text);
        if (statement->kind == STATEMENT_LABEL || (statement->kind == STATEMENT_DIRECTIVE && !depth) ||
            (effect != EFFECT_NONE && effect != EFFECT_ARITHMETIC && effect != EFFECT_LOAD &&
             effect != EFFECT_STORE && effect != EFFECT_ATOMIC))
            return false;
    }
    return false;
}

static bool writes_any(const struct statement *statement, const struct texts *names, struct arena *arena)
{
    const struct texts written = names_written(statement, arena);
    for (size_t i = 0; i < written.count; i++)
        if (texts_contain(names, written.items[i]))
            return true;
    return false;
}

/* Floats are left out, as ptxas may fuse their arithmetic in one copy and not in the other. */
static bool can_run_ahead(const struct statement *statement, const struct registers *registers)
{
    const struct ptx_type type = opcode_type(statement->text, 0);
    if (!statement->operands.count || (!type_is_integer(type) && type.kind != 'p') ||
        has_modifier(statement->text, "cc") ||
        !opcode_is(statement->text, "add sub mul mad mov cvt setp selp and or xor not neg shl shr min max"))
        return false;
    const struct ptx_register *written = registers_find(registers, statement->operands.items[0]);
    for (size_t i = 1; i < statement->operands.count;
         i++) /* a special register, such as the clock, may change */
        if (*statement->operands.items[i] == '%' &&
            !registers_find(registers, statement->operands.items[i]) &&
            !opcode_is(statement->operands.items[i], "%tid %ntid %ctaid %nctaid"))
            return false;
    return written && written->bits;
}

static bool find_counters(struct loop *loop, const struct registers *registers, struct arena *arena)
{
    struct texts needed = ptx_names_in(loop->branch->guard, arena);
    for (size_t known = 0; known < needed.count && loop->counters.count <= COUNTING_LIMIT;) {
        int depth = 0;
        known = needed.count;
        for (const struct statement *at = loop->body; at < loop->branch; at++) {
            depth += (at->kind == STATEMENT_OPEN) - (at->kind == STATEMENT_CLOSE);
            if (!writes_any(at, &needed, arena))
                continue;
            if (depth || !can_run_ahead(at, registers))
                return false;
            const struct texts read = names_read(at, arena);
            texts_add_once(&loop->counters, arena, at->operands.items[0]);
            texts_merge(&needed, arena, &read);
        }
    }
    return loop->counters.count && loop->counters.count <= COUNTING_LIMIT;
}

static struct statement on_copies(struct statement statement, const struct loop *loop,
                                  const struct texts *copies, struct arena *arena)
{
    for (size_t i = 0; i < copies->count; i++)
        statement = statement_rename(statement, loop->counters.items[i], copies->items[i], arena);
    return statement;
}

/* Gives a predicate that says whether the loop's branch will be taken this many times. */
static const char *run_ahead(struct rewriter *rewriter, const struct registers *registers,
                             const struct loop *loop, int32_t rounds)
{
    struct arena *arena = rewriter->arena;
    struct texts copies = {0};
    for (size_t i = 0; i < loop->counters.count; i++) {
        const uint32_t bits = registers_find(registers, loop->counters.items[i])->bits;
        texts_add(&copies, arena, rewriter_register(rewriter, bits));
        rewriter_emit(rewriter, "mov.%s %s, %s;", bits == 1 ? "pred" : arena_printf(arena, "b%u", bits),
                      copies.items[i], loop->counters.items[i]);
    }
    const char *goes_on = rewriter_register(rewriter, 1),
               *test = on_copies(*loop->branch, loop, &copies, arena).guard;
    rewriter_emit(rewriter, "setp.eq.u32 %s, 0, 0;", goes_on);
    for (int32_t round = 0; round < rounds; round++) {
        for (const struct statement *at = loop->body; at < loop->branch; at++)
            if (writes_any(at, &loop->counters, arena))
                rewriter_keep(rewriter, on_copies(*at, loop, &copies, arena));
        rewriter_emit(rewriter, "and.pred %s, %s, %s;", goes_on, goes_on, test);
    }
    return goes_on;
}

static void keep_round(struct rewriter *rewriter, const struct loop *loop)
{
    for (const struct statement *at = loop->body; at < loop->branch; at++)
        rewriter_keep(rewriter, *at);
}

static void unroll(struct rewriter *rewriter, const struct registers *registers, const struct loop *loop,
                   int32_t rounds)
{
    const char *rest = rewriter_label(rewriter), *end = rewriter_label(rewriter);
    const char *goes_on = run_ahead(rewriter, registers, loop, rounds - 1);
    rewriter_emit(rewriter, "@!%s bra %s;", goes_on, rest);
    for (int32_t round = 0; round < rounds; round++)
        keep_round(rewriter, loop);
    rewriter_keep(rewriter, *loop->branch);
    rewriter_emit(rewriter, "bra %s; %s: .pragma \"nounroll\";", end, rest);
    keep_round(rewriter, loop);
    rewriter_emit(rewriter, "@%s bra %s; %s:", loop->branch->guard, rest, end);
}

static void apply(struct rewriter *rewriter, int32_t rounds)
{
    struct arena *arena = rewriter->arena;
    const struct statements *body = rewriter_body(rewriter);
    struct registers registers = registers_of(body, arena);
    bool has_freed = false, has_unrolled = false;
    for (size_t i = 0; i < body->count; i++) {
        struct loop loop;
        has_freed |= forbids_unrolling(&body->items[i]);
        if (!forbids_unrolling(&body->items[i]))
            rewriter_keep(rewriter, body->items[i]);
        if (rounds > 1 && find_loop(body, i, &loop) && loop.count * (size_t)rounds <= UNROLLED_LIMIT &&
            find_counters(&loop, &registers, arena)) {
            unroll(rewriter, &registers, &loop, rounds);
            has_unrolled = true;
            i += loop.count + 1;
        }
    }
    registers_free(&registers);
    rewriter_commit(rewriter);
    if (has_unrolled)
        rewriter_note(rewriter, arena_printf(arena, "loops unrolled %d times further", rounds),
                      arena_printf(arena,
                                   "unroll the innermost loops %d times further with #pragma unroll; the "
                                   "compiler's own factor is often 4",
                                   rounds));
    else if (has_freed)
        rewriter_note(rewriter, "short loops unrolled",
                      "put #pragma unroll before the short loops, and give them constant bounds");
}

const struct rewrite rewrite_unroll = {"AUTO_UNROLL", {1, 2, 4, 8}, .most = 64, .apply = apply};
