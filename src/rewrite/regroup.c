#include "rewrite/regroup.h"

#include <inttypes.h>
#include <string.h>

enum {
    WARP_THREADS = 32,
    AXES = 6,
    THREAD_LIMIT = 1 << 30,
    STATEMENT_LIMIT = 20000,
    BLOCK_LIMIT = 1024,
    COPY_LIMIT = 64
};

static const char *const index_names[AXES] = {"%tid.x",   "%tid.y",   "%tid.z",
                                              "%ctaid.x", "%ctaid.y", "%ctaid.z"};
static const char *const size_names[AXES] = {"%ntid.x",   "%ntid.y",   "%ntid.z",
                                             "%nctaid.x", "%nctaid.y", "%nctaid.z"};

struct regrouping {
    struct rewriter *rewriter;
    int64_t threads, items, adjacent, total;
    struct registers registers; /* of the original code */
    const char *indexes[AXES];  /* the registers that stand for the original thread's */
};

static int64_t size_along(const struct rewriting *rewriting, int axis)
{
    return axis < 3 ? rewriting->block[axis] : rewriting->grid[axis - 3];
}

/* Of the first few axes. It stops growing past the limit. */
static int64_t volume(const struct rewriting *rewriting, int axes)
{
    int64_t product = 1;
    for (int axis = 0; axis < axes && product <= THREAD_LIMIT; axis++)
        product *= MIN(size_along(rewriting, axis), THREAD_LIMIT + 1);
    return product;
}

static struct regrouping regrouping_of(const struct rewriting *rewriting, struct grouping grouping)
{
    return (struct regrouping){.threads = grouping.threads ? grouping.threads : volume(rewriting, 3),
                               .items = MAX(grouping.items, 1),
                               .adjacent = MAX(grouping.adjacent, 1),
                               .total = volume(rewriting, AXES)};
}

bool regroup_launch(const struct rewriting *rewriting, struct grouping grouping, int64_t block[3],
                    int64_t grid[3], struct error *err)
{
    const struct regrouping plan = regrouping_of(rewriting, grouping);
    if (rewriting->is_coupled || rewriting->shared_bytes)
        return error_set(err, ERROR_ANSWER,
                         "its threads cannot be regrouped, as the launch has clusters or shared memory, or "
                         "is cooperative");
    if (plan.total < 1 || plan.total > THREAD_LIMIT || plan.threads > BLOCK_LIMIT ||
        plan.items * plan.adjacent > COPY_LIMIT)
        return error_set(err, ERROR_ANSWER,
                         "its threads cannot be regrouped, as the launch or the groups are too large");
    if (rewriting->block[0] % plan.adjacent)
        return error_set(err, ERROR_ANSWER, "its block's width is no multiple of %" PRId64, plan.adjacent);
    const int64_t work = plan.threads * plan.items * plan.adjacent;
    memcpy(block, (const int64_t[3]){plan.threads, 1, 1}, sizeof(int64_t[3]));
    memcpy(grid, (const int64_t[3]){(plan.total + work - 1) / work, 1, 1}, sizeof(int64_t[3]));
    return true;
}

static bool check_kernel(const struct regrouping *plan, struct error *err)
{
    const struct rewriter *rewriter = plan->rewriter;
    const struct traits *traits = &rewriter->kernel.traits;
    const int64_t copies = plan->items * plan->adjacent;
    const bool keeps_warps = copies == 1 && plan->threads % WARP_THREADS == 0 &&
                             volume(rewriter->rewriting, 3) % WARP_THREADS == 0;
    if (traits->block_use || (traits->uses_warp && !keeps_warps))
        return error_set(err, ERROR_ANSWER, "its threads cannot be regrouped, as it %s",
                         traits->block_use ? traits->block_use : "works across a warp");
    return copies == 1 || rewriter_body(rewriter)->count * (size_t)copies <= STATEMENT_LIMIT ||
           error_set(err, ERROR_ANSWER, "it is too long to be repeated %" PRId64 " times", copies);
}

/* Sets the indexes of a group of adjacent threads, the first of which counts such groups. The folding makes
 * these divisions cheap. */
static void find_indexes(struct regrouping *plan, int64_t item)
{
    struct rewriter *rewriter = plan->rewriter;
    const int64_t work = plan->threads * plan->items, groups = plan->total / plan->adjacent;
    const char *block = rewriter_register(rewriter, 32), *thread = rewriter_register(rewriter, 32),
               *start = rewriter_register(rewriter, 32), *number = rewriter_register(rewriter, 32);
    rewriter_emit(rewriter, "mov.u32 %s, %%ctaid.x; mov.u32 %s, %%tid.x;", block, thread);
    rewriter_emit(rewriter, "mad.lo.u32 %s, %s, %" PRId64 ", %" PRId64 ";", start, block, work,
                  item * plan->threads);
    rewriter_emit(rewriter, "add.u32 %s, %s, %s;", number, start, thread);
    if (groups % work) {
        const char *is_spare = rewriter_register(rewriter, 1), *bounded = rewriter_register(rewriter, 32);
        rewriter_emit(rewriter, "setp.ge.u32 %s, %s, %" PRId64 "; @%s ret;", is_spare, number, groups,
                      is_spare);
        /* This changes no value, and shows the range. */
        rewriter_emit(rewriter, "min.u32 %s, %s, %" PRId64 ";", bounded, number, groups - 1);
        number = bounded;
    }
    for (int axis = 0; axis < AXES; axis++) {
        const char *rest = rewriter_register(rewriter, 32);
        const int64_t size = size_along(rewriter->rewriting, axis) / (axis ? 1 : plan->adjacent);
        plan->indexes[axis] = rewriter_register(rewriter, 32);
        rewriter_emit(rewriter, "rem.u32 %s, %s, %" PRId64 ";", plan->indexes[axis], number, size);
        rewriter_emit(rewriter, "div.u32 %s, %s, %" PRId64 ";", rest, number, size);
        number = rest;
    }
}

/* So that a register that is written once still is. `names` has the copy's name for each, or null. */
static struct statement with_own_registers(const struct regrouping *plan, struct statement statement,
                                           const char **names)
{
    struct arena *arena = plan->rewriter->arena;
    struct texts used = names_read(&statement, arena), written = names_written(&statement, arena);
    texts_merge(&used, arena, &written);
    for (size_t i = 0; i < used.count; i++) {
        const struct ptx_register *known = registers_find(&plan->registers, used.items[i]);
        if (!known || known->writes != 1 || !known->bits)
            continue;
        if (!names[known->index])
            names[known->index] = rewriter_register(plan->rewriter, known->bits);
        statement = statement_rename(statement, used.items[i], names[known->index], arena);
    }
    return statement;
}

static struct statement with_original_indexes(const struct regrouping *plan, struct statement statement)
{
    struct arena *arena = plan->rewriter->arena;
    for (int axis = 0; statement_is(&statement, "mov cvt", 2) && axis < AXES; axis++) {
        const bool is_index = text_equal(statement.operands.items[1], index_names[axis]);
        if (!is_index && !text_equal(statement.operands.items[1], size_names[axis]))
            continue;
        statement.operands.items = arena_copy(arena, statement.operands.items, 2 * sizeof(void *));
        statement.operands.items[1] =
            is_index ? plan->indexes[axis]
                     : arena_printf(arena, "%" PRId64, size_along(plan->rewriter->rewriting, axis));
    }
    return statement;
}

/* Each copy is a scope, so that its labels are its own. The outermost declarations serve all the copies. */
static void copy_body(const struct regrouping *plan, bool is_first)
{
    struct rewriter *rewriter = plan->rewriter;
    const struct statements *body = rewriter_body(rewriter);
    const char *end = rewriter_label(rewriter);
    const char **names = arena_new(rewriter->arena, plan->registers.count, sizeof *names);
    int depth = 0;
    rewriter_keep(rewriter, (struct statement){STATEMENT_OPEN, .text = ""});
    for (size_t i = 0; i < body->count; i++) {
        const struct statement statement =
            is_first ? body->items[i] : with_own_registers(plan, body->items[i], names);
        depth += (statement.kind == STATEMENT_OPEN) - (statement.kind == STATEMENT_CLOSE);
        if (!depth && statement.kind == STATEMENT_DIRECTIVE && opcode_is(statement.text, ".reg .local")) {
            if (is_first)
                *ARENA_PUSH(rewriter->arena, rewriter->declarations.items, rewriter->declarations.count) =
                    statement;
        } else if (statement_is(&statement, "ret exit", 0)) {
            rewriter_emit(rewriter, "bra %s;", end);
            rewriter_guard_last(rewriter, statement.guard);
        } else {
            rewriter_keep(rewriter, with_original_indexes(plan, statement));
        }
    }
    rewriter_keep(rewriter, (struct statement){STATEMENT_CLOSE, .text = ""});
    rewriter_emit(rewriter, "%s:", end);
}

static void copy_for_adjacent_threads(struct regrouping *plan, bool is_first)
{
    const char *group = plan->indexes[0];
    for (int64_t i = 0; i < plan->adjacent; i++) {
        plan->indexes[0] = rewriter_register(plan->rewriter, 32);
        rewriter_emit(plan->rewriter, "mad.lo.u32 %s, %s, %" PRId64 ", %" PRId64 ";", plan->indexes[0], group,
                      plan->adjacent, i);
        copy_body(plan, is_first && !i);
    }
}

bool regroup(struct rewriter *rewriter, struct grouping grouping, struct error *err)
{
    struct regrouping plan = regrouping_of(rewriter->rewriting, grouping);
    plan.rewriter = rewriter;
    if (!regroup_launch(rewriter->rewriting, grouping, rewriter->block, rewriter->grid, err) ||
        !check_kernel(&plan, err))
        return false;
    plan.registers = registers_of(rewriter_body(rewriter), rewriter->arena);
    for (int64_t item = 0; item < plan.items; item++) {
        find_indexes(&plan, item);
        copy_for_adjacent_threads(&plan, !item);
    }
    registers_free(&plan.registers);
    rewriter_emit(rewriter, "ret;");
    rewriter_commit(rewriter);
    rewriter_require_sizes(rewriter);
    rewriter_unset(rewriter, ".minnctapersm");
    rewriter_bound_block(rewriter);
    rewriter->conditions.new_block = (uint32_t)rewriter->block[0];
    rewriter->conditions.new_grid = (uint32_t)rewriter->grid[0];
    return true;
}
