#include "spec/solver.h"

#include <stdlib.h>

enum {
    MEMO_LIMIT = 1 << 20, /* bytes for one constraint's remembered answers */
    MEMO_TOTAL_LIMIT = 16 << 20,
    FILE_ORDER_LIMIT = 100000, /* a group this small keeps the file's order, which people can predict */
    COST_PER_TERM = 3,         /* beside 1 for a remembered answer */
};

enum answer { ANSWER_UNKNOWN, ANSWER_FALSE, ANSWER_TRUE, ANSWER_ERROR };

struct check {
    const struct expr *expr;
    uint8_t parameters[NAME_LIMIT];
    size_t parameter_count;
    uint8_t *memo; /* null if there would be too many answers */
};

struct level {
    size_t parameter;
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

/* Sets next the parameters that let some constraint be checked after the fewest combinations. */
static void order_levels(struct solver *solver, uint64_t members, const struct expr *const *constraints,
                         size_t count)
{
    bool reorder = combinations(solver->space, members) > FILE_ORDER_LIMIT;
    while (members) {
        uint64_t cheapest = members;
        for (size_t i = 0; reorder && i < count; i++) {
            uint64_t missing = constraints[i]->uses.parameters & members;
            if (missing && combinations(solver->space, missing) < combinations(solver->space, cheapest))
                cheapest = missing;
        }
        members &= ~cheapest;
        for (; cheapest; cheapest &= cheapest - 1)
            solver->levels[solver->level_count++].parameter = (size_t)__builtin_ctzll(cheapest);
    }
}

static void add_check(struct solver *solver, const struct expr *expr, double *memo_bytes)
{
    struct check check = {.expr = expr};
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
    enum answer answer = !evaluated ? ANSWER_ERROR : truth ? ANSWER_TRUE : ANSWER_FALSE;
    *budget -= (int64_t)check->expr->terms * COST_PER_TERM + (evaluated ? 0 : 100);
    if (check->memo)
        check->memo[slot] = (uint8_t)answer;
    return answer;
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
