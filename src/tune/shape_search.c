#include "tune/shape_search.h"

#include "space/shapes.h"
#include "space/units.h"
#include "store/ranking.h"
#include "tune/steady_load.h"

#include <math.h>

enum { AHEAD_LIMIT = 2048, FIRST_SHAPES_WEIGHT = 4 };

void shape_search_free(struct shape_search *search)
{
    companions_free(&search->companions);
    map_free(&search->proofs.checked);
    map_free(&search->proofs.crowned);
}

size_t *shape_search_order(const struct spec *spec, struct arena *arena)
{
    const size_t count = spec_problem_count(spec);
    struct scored *groups = arena_new(arena, count, sizeof *groups);
    size_t *order = arena_new(arena, count, sizeof *order);
    uint64_t entries = spec_compiled_uses(spec).problem;
    struct map firsts = {0};
    for (size_t i = 0; i < spec->constraint_count; i++)
        entries |= spec->constraints[i]->uses.problem;
    for (size_t i = 0; i < count; i++) {
        const struct key key = problem_key(spec_problem(spec, i, arena), entries);
        size_t first = i;
        if (!map_find(&firsts, key, &first))
            map_put(&firsts, key, i);
        groups[i] = (struct scored){(double)first, i};
    }
    scored_sort(groups, count);
    for (size_t i = 0; i < count; i++)
        order[i] = groups[i].index;
    map_free(&firsts);
    return order;
}

static void compile_variant(const struct instance *instance, uint64_t point, struct pool *pool)
{
    struct arena arena = {0};
    struct variant variant;
    struct result result;
    /* An error is the search's to report. */
    if (instance_variant(instance, space_values(instance->space, point, &arena), &arena, &variant, &result,
                         &(struct error){0}) &&
        result.outcome == OUTCOME_OK)
        for (const struct plan *plan = variant.plans; plan < variant.plans + variant.plan_count; plan++)
            for (size_t i = 0; i < plan->unit_count; i++)
                pool_compile_ahead(pool, &plan->units[i]);
    arena_free(&arena);
}

void shape_search_compile_ahead(const struct shape_search *search, const struct spec *spec,
                                struct session *session)
{
    const struct run *first = search->runs[0];
    const uint64_t compiled_entries = spec_compiled_uses(spec).problem;
    struct map seen = {0};
    if (first->trials.count != first->coverage.valid || !first->effort.compiled)
        return;
    for (size_t i = 1; i < spec_problem_count(spec) && seen.count < AHEAD_LIMIT; i++) {
        struct arena arena = {0};
        const struct value *problem = spec_problem(spec, i, &arena);
        struct instance *instance = instance_new(spec, problem, session_target(session), &(struct error){0});
        for (struct space_cursor cursor = {0};
             instance && seen.count < AHEAD_LIMIT && space_walk(instance->space, &cursor);)
            if (map_add(&seen, key_join(problem_key(problem, compiled_entries), key_of_number(cursor.point))))
                compile_variant(instance, cursor.point, session_pool(session));
        instance_free(instance);
        arena_free(&arena);
    }
    map_free(&seen);
}

void shape_search_choose_power_trial(struct shape_search *search)
{
    double longest_ns = 0;
    for (size_t i = 0; i < search->run_count; i++) {
        struct arena arena = {0};
        const struct trial *best = ranking_of(&search->runs[i]->trials, &arena).best;
        if (best && suits_power_trial(best) && 2 * trial_time_ns(best) > longest_ns) {
            longest_ns = fmax(longest_ns, trial_time_ns(best));
            search->power_trial = search->runs[i];
        }
        arena_free(&arena);
    }
}

/* The first gets more, as it compiles for the others and teaches them. */
uint64_t shape_search_budget_ns(double left_ns, size_t index, size_t count)
{
    const double own = index ? 1 : FIRST_SHAPES_WEIGHT;
    return (uint64_t)fmax(left_ns * own / (own + (double)(count - index - 1)), 1);
}
