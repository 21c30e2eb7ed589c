/* The three ways to regroup threads. They combine, so regroup.c does the work for all. */
#include "rewrite/rewrite.h"
#include "rewrite/rewriter.h"

static void group_threads(struct grouping *grouping, int32_t choice)
{
    grouping->threads = choice;
}

static void note_threads(struct rewriter *rewriter, int32_t choice)
{
    rewriter_note(rewriter, arena_printf(rewriter->arena, "blocks of %d threads", choice),
                  arena_printf(rewriter->arena,
                               "launch blocks of %d threads, in a grid that covers the same work", choice));
}

static void group_items(struct grouping *grouping, int32_t choice)
{
    grouping->items = choice;
}

static void note_items(struct rewriter *rewriter, int32_t choice)
{
    rewriter_note(
        rewriter, arena_printf(rewriter->arena, "%d blocks' work in one", choice),
        arena_printf(rewriter->arena,
                     "give each thread %d items, a block's width apart, and divide the grid by that",
                     choice));
}

static void group_adjacent(struct grouping *grouping, int32_t choice)
{
    grouping->adjacent = choice;
}

static void note_adjacent(struct rewriter *rewriter, int32_t choice)
{
    rewriter_note(rewriter, arena_printf(rewriter->arena, "%d adjacent threads' work in one", choice),
                  arena_printf(rewriter->arena,
                               "give each thread %d consecutive items, and divide the grid by that", choice));
}

const struct rewrite rewrite_threads = {
    "AUTO_THREADS", {32, 64, 128, 256, 512}, .most = 1024, .group = group_threads, .apply = note_threads};
const struct rewrite rewrite_items = {
    "AUTO_ITEMS", {2, 4, 8}, .most = 64, .group = group_items, .apply = note_items};
const struct rewrite rewrite_adjacent = {
    "AUTO_ADJACENT", {2, 4}, .most = 64, .group = group_adjacent, .apply = note_adjacent};
