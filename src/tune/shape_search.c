#include "tune/shape_search.h"

#include "space/shapes.h"
#include "space/units.h"

#include <math.h>

enum { AHEAD_LIMIT = 2048, FIRST_SHAPES_WEIGHT = 4 };

void shape_search_free(struct shape_search *search)
{
    companions_free(&search->companions);
    map_free(&search->proofs.checked);
    map_free(&search->proofs.crowned);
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

/* The first gets more, as it compiles for the others and teaches them. */
uint64_t shape_search_budget_ns(double left_ns, size_t index, size_t count)
{
    const double own = index ? 1 : FIRST_SHAPES_WEIGHT;
    return (uint64_t)fmax(left_ns * own / (own + (double)(count - index - 1)), 1);
}
