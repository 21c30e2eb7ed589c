#include "rewrite/rewrite.h"

#include "rewrite/fold.h"
#include "rewrite/offsets.h"
#include "rewrite/regroup.h"
#include "rewrite/rounding.h"
#include "rewrite/variables.h"

#include <inttypes.h>
#include <string.h>

/* Loads are traced before pointers are aligned, since that hides where they come from. */
const struct rewrite *const rewrites[REWRITE_LIMIT + 1] = {
    &rewrite_sizes,     &rewrite_integers,      &rewrite_floats,   &rewrite_read_only, &rewrite_aligned,
    &rewrite_threads,   &rewrite_items,         &rewrite_adjacent, &rewrite_unroll,    &rewrite_bounds,
    &rewrite_registers, &rewrite_shared_spills, &rewrite_carveout, &rewrite_ptxas,     &rewrite_fast_math,
};

bool is_rewrite_parameter(const char *name)
{
    for (size_t i = 0; rewrites[i]; i++)
        if (text_equal(rewrites[i]->parameter, name))
            return true;
    return false;
}

/* False if it stays as it is. */
static bool find_grouping(const struct rewriting *rewriting, struct grouping *grouping)
{
    *grouping = (struct grouping){0};
    for (size_t i = 0; rewrites[i]; i++)
        if (rewrites[i]->group)
            rewrites[i]->group(grouping, rewriting->choices[i]);
    return !memory_is_zeros(grouping, sizeof *grouping);
}

bool rewrite_step(const struct rewriting *rewriting, struct step *step, struct error *err)
{
    struct grouping grouping;
    for (size_t i = 0; rewrites[i]; i++) {
        if (rewriting->choices[i] && rewrites[i]->carveout) {
            step->has_carveout = true;
            step->carveout = rewrites[i]->carveout(rewriting->choices[i]);
        }
    }
    return !find_grouping(rewriting, &grouping) ||
           regroup_launch(rewriting, grouping, step->launch.block, step->launch.grid, err);
}

/* The argument that an address names, itself or through a register that holds only that. Null for any other.
 */
static const char *argument_at(const struct rewriter *rewriter, const struct registers *registers,
                               const char *base)
{
    const struct ptx_register *known = registers_find(registers, base);
    if (known && known->writes == 1 && statement_is(known->last_write, "mov", 2))
        base = known->last_write->operands.items[1];
    return texts_contain(&rewriter->kernel.entry->parameters, base) ? base : NULL;
}

/* So that the rewrites meet only loads of one scalar, from an argument by its name. */
static bool split_argument_load(struct rewriter *rewriter, const struct registers *registers,
                                const struct statement *load)
{
    struct address address;
    const struct ptx_type type = opcode_type(load->text, 0);
    if (!statement_is(load, "ld.param", 2) || load->guard || type.bits < 8 ||
        !ptx_read_address(load->operands.items[1], rewriter->arena, &address))
        return false;
    const char *argument = argument_at(rewriter, registers, address.base);
    const struct texts lanes = ptx_names_in(load->operands.items[0], rewriter->arena);
    if (!argument || strchr(load->operands.items[0], '.') ||
        has_modifier(load->text, "v2 v4 v8") != (lanes.count > 1))
        return false;
    for (size_t i = 0; i < lanes.count; i++)
        if (!text_equal(lanes.items[i], "_"))
            rewriter_emit(rewriter, "ld.param.%c%u %s, [%s+%" PRId64 "];", type.kind, type.bits,
                          lanes.items[i], argument, address.offset + (int64_t)(i * type.bits / 8));
    return true;
}

static void split_argument_loads(struct rewriter *rewriter)
{
    const struct statements *body = rewriter_body(rewriter);
    struct registers registers = registers_of(body, rewriter->arena);
    for (size_t i = 0; i < body->count; i++)
        if (!split_argument_load(rewriter, &registers, &body->items[i]))
            rewriter_keep(rewriter, body->items[i]);
    registers_free(&registers);
    rewriter_commit(rewriter);
}

static void apply_some(struct rewriter *rewriter, bool uses_launch)
{
    for (size_t i = 0; rewrites[i]; i++)
        if (rewriter->rewriting->choices[i] && rewrites[i]->uses_launch == uses_launch)
            rewrites[i]->apply(rewriter, rewriter->rewriting->choices[i]);
}

/* What is known of the launch goes in first, while most registers are still written only once. */
static bool apply_all(struct rewriter *rewriter, struct error *err)
{
    struct grouping grouping;
    const bool is_regrouped = find_grouping(rewriter->rewriting, &grouping);
    split_argument_loads(rewriter);
    protect_rounding(rewriter, &grouping);
    /* Blocks that wait for each other must all fit on the GPU at once, and a rewrite may fit fewer. */
    if (rewriter->kernel.traits.may_wait)
        rewriter_require_grid(rewriter);
    apply_some(rewriter, true);
    if (rewriter->knows_sizes || rewriter->has_constants)
        fold_constants(rewriter);
    if (is_regrouped) {
        if (!regroup(rewriter, grouping, err))
            return false;
        fold_constants(rewriter);
    }
    if (rewriter->knows_sizes && rewriter->keeps_sizes)
        return error_set(err, ERROR_ANSWER,
                         "its launch's sizes cannot be constants, as that could change how it rounds");
    if (grouping.adjacent > 1)
        separate_offsets(rewriter);
    apply_some(rewriter, false);
    return place_variables(rewriter, err);
}

bool rewrite_kernel(const char *ptx, const char *symbol, const struct rewriting *rewriting, int32_t toolkit,
                    struct arena *arena, struct rewritten *rewritten, struct error *err)
{
    struct rewriter rewriter = {arena, rewriting, .toolkit = toolkit, .conditions.carveout = -1};
    memcpy(rewriter.block, rewriting->block, sizeof rewriter.block);
    memcpy(rewriter.grid, rewriting->grid, sizeof rewriter.grid);
    for (int axis = 0; axis < 3; axis++)
        rewriter.conditions.block[axis] = (uint32_t)rewriting->block[axis];
    if (!ptx_kernel_read(ptx, symbol, arena, &rewriter.kernel, err) || !apply_all(&rewriter, err))
        return false;
    struct buf text = {0};
    conditions_write(&rewriter.conditions, &text);
    ptx_print(&rewriter.kernel.module, &text);
    *rewritten = (struct rewritten){buf_finish(&text, arena), rewriter.conditions, rewriter.options};
    return true;
}
