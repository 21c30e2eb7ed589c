/*
 * Loads from allocations that the kernel never writes become ld.global.nc, which ptxas may move past stores.
 * Every store must trace to an argument, so that a launch can be tested for that.
 */
#include "rewrite/origins.h"
#include "rewrite/rewrite.h"

/* False if some store cannot be traced. */
static bool find_written(const struct origins *origins, const struct statements *body, uint64_t *written)
{
    for (size_t i = 0; i < body->count; i++) {
        const enum effect effect = effect_of(&body->items[i]);
        if (effect != EFFECT_STORE && effect != EFFECT_ATOMIC)
            continue;
        const uint64_t pointers = origins_of_access(origins, &body->items[i]);
        if (!pointers)
            return false;
        *written |= pointers;
    }
    return true;
}

/* Those that point into a written allocation at this launch. */
static uint64_t with_aliases(const struct origins *origins, uint64_t written)
{
    uint64_t aliases = ORIGIN_ON_CHIP;
    for (size_t i = 0; i < origins->pointer_count; i++)
        for (size_t k = 0; k < origins->pointer_count; k++)
            if (written >> k & 1 &&
                origins->pointers[i].pointer->allocation == origins->pointers[k].pointer->allocation)
                aliases |= UINT64_C(1) << i;
    return aliases;
}

static bool is_plain_load(const struct statement *statement)
{
    return statement_is(statement, "ld.global", 2) &&
           !has_modifier(statement->text, "nc volatile relaxed acquire weak mmio cv lu ca cg cs");
}

/* Gives the pointers' names. */
static struct texts require(struct rewriter *rewriter, const struct origins *origins, uint64_t pointers,
                            enum condition_kind kind)
{
    struct texts names = {0};
    for (size_t i = 0; i < origins->pointer_count; i++) {
        struct condition condition = origins->pointers[i].place;
        condition.kind = kind;
        if (pointers >> i & 1) {
            conditions_add(&rewriter->conditions, condition, rewriter->arena);
            /* One that is used backwards may later point just past its allocation, where the next one starts.
             */
            condition.value = origins->pointers[i].pointer->into > 0;
            conditions_add(&rewriter->conditions, condition, rewriter->arena);
            texts_add(&names, rewriter->arena, argument_load_name(&origins->pointers[i], rewriter->arena));
        }
    }
    return names;
}

static void mark_loads(struct rewriter *rewriter, const struct origins *origins, uint64_t written)
{
    struct arena *arena = rewriter->arena;
    struct statements *body = rewriter_body(rewriter);
    const uint64_t changeable = with_aliases(origins, written);
    uint64_t read = 0;
    for (size_t i = 0; i < body->count; i++) {
        const uint64_t pointers =
            is_plain_load(&body->items[i]) ? origins_of_access(origins, &body->items[i]) : 0;
        if (pointers && !(pointers & changeable)) {
            body->items[i].text = replace_modifier(body->items[i].text, "global", "global.nc", arena);
            read |= pointers;
        }
    }
    if (!read)
        return;
    const struct texts names = require(rewriter, origins, read, CONDITION_READ);
    require(rewriter, origins, written, CONDITION_WRITTEN);
    rewriter_note(rewriter, "read-only loads",
                  arena_printf(arena, "declare every pointer __restrict__, and these const too: %s",
                               texts_join(&names, arena, ", ")));
}

static void apply(struct rewriter *rewriter, int32_t choice)
{
    (void)choice;
    const struct traits *traits = &rewriter->kernel.traits;
    struct origins origins;
    uint64_t written = 0;
    if (traits->orders_memory || traits->has_hidden_store)
        return;
    origins_find(&origins, rewriter);
    if (find_written(&origins, rewriter_body(rewriter), &written))
        mark_loads(rewriter, &origins, written);
    origins_free(&origins);
}

const struct rewrite rewrite_read_only = {"AUTO_READ_ONLY", .uses_launch = true, .seldom_hurts = true,
                                          .apply = apply};
