/*
 * A depth-first search, with one level for each parameter. A constraint is checked at the level of its last
 * parameter, so a false one prunes all below it. Three things make it fast: in a large group, the levels are
 * ordered so that constraints prune early; a constraint's answers are remembered, where they are few enough;
 * and a part of a constraint that only reads higher levels is evaluated there, once.
 */
#include "search/solver.h"

#include <stdlib.h>

enum {
    MEMO_LIMIT = 1 << 20, /* bytes for one constraint's remembered answers */
    MEMO_TOTAL_LIMIT = 16 << 20,
    FILE_ORDER_LIMIT = 100000, /* a group this small keeps the file's order, which people can predict */
    COST_PER_TERM = 3,         /* of the budget; a remembered answer costs 1 */
    COST_OF_ERROR = 100,
};

enum answer { ANSWER_UNKNOWN, ANSWER_FALSE, ANSWER_TRUE, ANSWER_ERROR };

struct check {
    const struct expr *expr;
    uint8_t parameters[NAME_LIMIT];
    size_t parameter_count;
    uint8_t *memo; /* null if there would be too many answers */
};

/* A part of a constraint that is evaluated once for all the levels below, which read it as a constant. */
struct hoisted {
    const struct expr *expr;
    struct expr *placeholder;
};

struct level {
    size_t parameter;
    struct hoisted *hoisted;
    size_t hoisted_count;
    size_t tried, rotation;
    struct check *checks; /* those whose last parameter this is */
    size_t check_count;
    const struct expr *raised; /* a constraint, here or above, that raised an error */
};

struct solver {
    const struct space *space;
    struct arena arena;
    struct level levels[NAME_LIMIT];
    size_t level_count, depth;
    size_t digits[NAME_LIMIT];
    struct value values[NAME_LIMIT];
    struct bindings bindings;
    struct random *random;
};

static double combinations(const struct space *space, uint64_t parameters)
{
    double product = 1;
    for (; parameters; parameters &= parameters - 1)
        product *= (double)space->axes[__builtin_ctzll(parameters)].count;
    return product;
}

static void add_levels(struct solver *solver, uint64_t parameters)
{
    for (; parameters; parameters &= parameters - 1)
        solver->levels[solver->level_count++].parameter = (size_t)__builtin_ctzll(parameters);
}

/*
 * Repeatedly adds the parameters that let some constraint be checked after the fewest combinations.
 * Constraints that read a parameter in `later` cannot be completed yet, and do not count.
 */
static void add_cheapest_first(struct solver *solver, uint64_t members, uint64_t later,
                               const struct expr *const *constraints, size_t count)
{
    while (members) {
        uint64_t cheapest = members;
        for (size_t i = 0; i < count; i++) {
            uint64_t missing = constraints[i]->uses.parameters & members;
            bool can_complete = missing && !(constraints[i]->uses.parameters & later);
            if (can_complete && combinations(solver->space, missing) < combinations(solver->space, cheapest))
                cheapest = missing;
        }
        members &= ~cheapest;
        add_levels(solver, cheapest);
    }
}

/*
 * Parameters with one value go first, as they cost nothing. Those that only one constraint reads go last,
 * where they do not multiply the work on the rest.
 */
static void order_levels(struct solver *solver, uint64_t members, const struct expr *const *constraints,
                         size_t count)
{
    uint64_t fixed = 0, read = 0, shared = 0;
    if (combinations(solver->space, members) <= FILE_ORDER_LIMIT) {
        add_levels(solver, members);
        return;
    }
    for (size_t i = 0; i < NAME_LIMIT; i++)
        if (solver->space->axes[i].count == 1)
            fixed |= members & (UINT64_C(1) << i);
    for (size_t i = 0; i < count; i++) {
        shared |= read & constraints[i]->uses.parameters;
        read |= constraints[i]->uses.parameters;
    }
    uint64_t lone = members & ~fixed & ~shared;
    add_levels(solver, fixed);
    add_cheapest_first(solver, members & ~fixed & shared, lone, constraints, count);
    add_cheapest_first(solver, lone, 0, constraints, count);
}

static struct level *last_level_of(struct solver *solver, const struct expr *expr)
{
    struct level *level = &solver->levels[solver->level_count - 1];
    while (level > solver->levels && !(expr->uses.parameters >> level->parameter & 1))
        level--;
    return level;
}

/* Copies the expression, with a placeholder for each operand that a higher level can evaluate. */
static const struct expr *hoist(struct solver *solver, const struct expr *expr, const struct expr *whole)
{
    if (!expr->operand_count)
        return expr;
    struct expr *copy = arena_copy(&solver->arena, expr, sizeof *expr);
    const struct level *own = last_level_of(solver, expr);
    copy->operands = arena_new(&solver->arena, expr->operand_count, sizeof(void *));
    copy->place = whole->place;
    copy->text = whole->text;
    copy->terms = 1;
    for (size_t i = 0; i < expr->operand_count; i++) {
        const struct expr *operand = hoist(solver, expr->operands[i], whole);
        struct level *level = operand->operand_count ? last_level_of(solver, operand) : NULL;
        if (level && level < own) {
            struct expr *placeholder =
                arena_copy(&solver->arena, &(struct expr){.terms = 1}, sizeof *placeholder);
            *ARENA_PUSH(&solver->arena, level->hoisted, level->hoisted_count) =
                (struct hoisted){operand, placeholder};
            operand = placeholder;
        }
        copy->operands[i] = operand;
        copy->terms += operand->terms;
    }
    return copy;
}

static void add_check(struct solver *solver, const struct expr *expr, double *memo_bytes)
{
    struct check check = {.expr = hoist(solver, expr, expr)};
    struct level *last = solver->levels;
    for (struct level *level = solver->levels; level < solver->levels + solver->level_count; level++) {
        if (expr->uses.parameters >> level->parameter & 1) {
            check.parameters[check.parameter_count++] = (uint8_t)level->parameter;
            last = level;
        }
    }
    double answers = combinations(solver->space, expr->uses.parameters);
    if (answers <= MEMO_LIMIT && *memo_bytes + answers <= MEMO_TOTAL_LIMIT) {
        check.memo = arena_new(&solver->arena, (size_t)answers, 1);
        *memo_bytes += answers;
    }
    *ARENA_PUSH(&solver->arena, last->checks, last->check_count) = check;
}

struct solver *solver_new(const struct space *space, uint64_t members, const struct expr *const *constraints,
                          size_t constraint_count, const struct bindings *bindings)
{
    struct solver *solver = memory_new(1, sizeof *solver);
    solver->space = space;
    solver->bindings = *bindings;
    solver->bindings.parameters = solver->values;
    order_levels(solver, members, constraints, constraint_count);
    double memo_bytes = 0;
    for (size_t i = 0; i < constraint_count; i++)
        if (constraints[i]->uses.parameters & members)
            add_check(solver, constraints[i], &memo_bytes);
    return solver;
}

void solver_free(struct solver *solver)
{
    if (solver)
        arena_free(&solver->arena);
    free(solver);
}

static int64_t cost_of(const struct expr *expr, bool evaluated)
{
    return (int64_t)expr->terms * COST_PER_TERM + (evaluated ? 0 : COST_OF_ERROR);
}

static enum answer answer_of(struct solver *solver, const struct check *check, int64_t *budget)
{
    size_t slot = 0;
    for (size_t i = 0; check->memo && i < check->parameter_count; i++)
        slot = slot * solver->space->axes[check->parameters[i]].count + solver->digits[check->parameters[i]];
    --*budget;
    if (check->memo && check->memo[slot])
        return check->memo[slot];
    bool truth = false;
    struct error ignored;
    bool evaluated = expr_truth(check->expr, &solver->bindings, &truth, &ignored);
    enum answer answer = ANSWER_ERROR;
    if (evaluated)
        answer = truth ? ANSWER_TRUE : ANSWER_FALSE;
    *budget -= cost_of(check->expr, evaluated);
    if (check->memo)
        check->memo[slot] = (uint8_t)answer;
    return answer;
}

/* One that raises an error stays an expression, so that it raises only if it is reached. */
static void refresh(struct solver *solver, const struct hoisted *hoisted, int64_t *budget)
{
    struct error ignored;
    bool evaluated =
        expr_evaluate(hoisted->expr, &solver->bindings, &hoisted->placeholder->constant, &ignored);
    hoisted->placeholder->operation = OP_CONSTANT;
    if (!evaluated)
        *hoisted->placeholder = *hoisted->expr;
    *budget -= cost_of(hoisted->expr, evaluated);
}

/* Sets the level's parameter, and says whether no constraint is false yet. */
static bool try_digit(struct solver *solver, struct level *level, size_t digit, int64_t *budget)
{
    solver->digits[level->parameter] = digit;
    solver->values[level->parameter] = solver->space->axes[level->parameter].values[digit];
    level->raised = level == solver->levels ? NULL : level[-1].raised;
    --*budget;
    for (size_t i = 0; i < level->check_count; i++) {
        enum answer answer = answer_of(solver, &level->checks[i], budget);
        if (answer == ANSWER_FALSE)
            return false;
        if (answer == ANSWER_ERROR && !level->raised)
            level->raised = level->checks[i].expr;
    }
    for (size_t i = 0; i < level->hoisted_count; i++)
        refresh(solver, &level->hoisted[i], budget);
    return true;
}

static void enter(struct solver *solver, size_t depth)
{
    struct level *level = &solver->levels[depth];
    solver->depth = depth;
    level->tried = 0;
    level->rotation =
        solver->random ? random_below(solver->random, solver->space->axes[level->parameter].count) : 0;
}

void solver_restart(struct solver *solver, struct random *random)
{
    solver->random = random;
    enter(solver, 0);
}

bool solver_accepts(struct solver *solver, uint64_t code)
{
    int64_t budget = 0;
    solver->random = NULL;
    for (size_t depth = 0; depth < solver->level_count; depth++) {
        struct level *level = &solver->levels[depth];
        size_t digit = space_digit(solver->space, code, level->parameter);
        enter(solver, depth);
        level->tried = digit + 1;
        if (!try_digit(solver, level, digit, &budget) || level->raised)
            return false;
    }
    return true;
}

static enum solver_status report(struct solver *solver, const struct expr *raised, uint64_t *code,
                                 struct error *err)
{
    *code = 0;
    for (size_t i = 0; i < solver->level_count; i++)
        *code +=
            solver->digits[solver->levels[i].parameter] * solver->space->strides[solver->levels[i].parameter];
    if (!raised)
        return SOLVER_FOUND;
    bool truth = false;
    struct texts settings = {0};
    expr_truth(raised, &solver->bindings, &truth, err);
    for (size_t i = 0; i < solver->space->names.count; i++)
        if (raised->uses.parameters >> i & 1)
            texts_add(&settings, &solver->arena,
                      arena_printf(&solver->arena, "%s=%s", solver->space->names.items[i],
                                   value_format(&solver->arena, solver->values[i])));
    error_write_hint(err, "that happens at %s", texts_join(&settings, &solver->arena, " "));
    return SOLVER_FAILED;
}

enum solver_status solver_next(struct solver *solver, int64_t *budget, uint64_t *code, struct error *err)
{
    while (*budget > 0) {
        struct level *level = &solver->levels[solver->depth];
        size_t count = solver->space->axes[level->parameter].count;
        if (level->tried == count) {
            if (!solver->depth)
                return SOLVER_DONE;
            solver->depth--;
            continue;
        }
        size_t digit = level->rotation + level->tried++;
        if (!try_digit(solver, level, digit < count ? digit : digit - count, budget))
            continue;
        if (solver->depth + 1 == solver->level_count)
            return report(solver, level->raised, code, err);
        enter(solver, solver->depth + 1);
    }
    return SOLVER_GAVE_UP;
}
