/* Enumeration against brute force, and every strategy, on seeded random spaces. */
#include "search/strategy.h"
#include "unit.h"

#include <math.h>

static const char *names[] = {"A", "B", "C", "D", "E", "F", "G", "H"};

struct problem {
    struct arena arena;
    uint64_t cost;
    struct texts names;
    struct axis axes[COUNT_OF(names)];
    const struct expr *constraints[8];
    size_t constraint_count;
};

static void add_axis(struct problem *problem, size_t count)
{
    struct value *values = arena_new(&problem->arena, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = value_integer((int64_t)i + 1);
    problem->axes[problem->names.count++] = (struct axis){values, count};
    problem->names.items = names;
}

static void add_constraint(struct problem *problem, const char *text)
{
    struct error err;
    const struct scope scope = {
        .arena = &problem->arena, .parameters = problem->names, .cost = &problem->cost};
    assert_non_null(problem->constraints[problem->constraint_count++] =
                        expr_parse(&scope, text, "test", &err));
}

static struct space *open_space(struct problem *problem, struct error *err)
{
    return space_new(&problem->names, problem->axes, problem->constraints, problem->constraint_count,
                     &(struct bindings){0}, err);
}

static void make_random(struct problem *problem, struct random *random, size_t largest_axis)
{
    static const char *const forms[] = {"%s * %s <= 3 * %s", "%s %% %s == 0 or %s > 2", "%s + %s != 2 * %s",
                                        "%s <= %s + 1 <= %s + 3"};
    for (uint64_t axes = 1 + random_below(random, 6); axes--;)
        add_axis(problem, 1 + random_below(random, largest_axis));
    for (uint64_t count = random_below(random, 5); count--;) {
        const char *form = forms[random_below(random, COUNT_OF(forms))], *picked[3];
        for (size_t i = 0; i < COUNT_OF(picked); i++)
            picked[i] = names[random_below(random, problem->names.count)];
        add_constraint(problem, arena_printf(&problem->arena, form, picked[0], picked[1], picked[2]));
    }
}

static bool holds(struct problem *problem, const struct space *space, uint64_t point)
{
    struct value values[COUNT_OF(names)];
    struct error err;
    bool all = true;
    for (size_t i = 0; i < problem->names.count; i++)
        values[i] = space->axes[i].values[space_digit(space, point, i)];
    for (size_t i = 0; i < problem->constraint_count && all; i++)
        assert_true(
            expr_truth(problem->constraints[i], &(struct bindings){.parameters = values}, &all, &err));
    return all;
}

static void counts_match_brute_force(void **state)
{
    (void)state;
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        struct problem problem = {0};
        struct error err;
        make_random(&problem, &random, round % 10 ? 6 : 14);
        struct space *space = open_space(&problem, &err);
        uint64_t valid = 0, first = 0, found = 0;
        for (uint64_t point = space->total; point-- > 0;) {
            bool expected = holds(&problem, space, point);
            assert_int_equal(space_contains(space, point), expected);
            valid += expected;
            first = expected ? point : first;
        }
        assert_int_equal(space->valid, valid);
        assert_int_equal(space_first(space, &found), valid > 0);
        assert_true(!valid || found == first);
        space_free(space);
        arena_free(&problem.arena);
    }
}

static uint64_t count_distinct_offers(const struct strategy *strategy, struct problem *problem,
                                      const struct space *space, uint64_t limit)
{
    struct map seen = {0};
    struct forecast *forecast = forecast_new(space);
    void *state = strategy->start(space, forecast, 7);
    for (uint64_t point = 0; seen.count < limit && strategy->ask(state, &point);) {
        assert_true(holds(problem, space, point));
        assert_true(map_add(&seen, key_of_number(point)));
        if (strategy->tell)
            strategy->tell(state, point, point % 5 ? (double)(point % 11) : INFINITY);
    }
    strategy->free(state);
    forecast_free(forecast);
    uint64_t count = seen.count;
    map_free(&seen);
    return count;
}

static void every_strategy_offers_each_valid_point_once(void **state)
{
    (void)state;
    struct random random = {2};
    for (int round = 0; round < 40; round++) {
        struct problem problem = {0};
        struct error err;
        make_random(&problem, &random, 4);
        struct space *space = open_space(&problem, &err);
        for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
            assert_int_equal(count_distinct_offers(*strategy, &problem, space, UINT64_MAX), space->valid);
        space_free(space);
        arena_free(&problem.arena);
    }
}

static void a_space_too_large_to_list_is_still_searched(void **state)
{
    (void)state;
    struct problem problem = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_axis(&problem, 100);
    add_constraint(&problem, "(A + B + C + D + E + F + G) % 7 == 3");
    struct space *space = open_space(&problem, &err);
    assert_false(space->listed || space->counted);
    for (const struct strategy *const *strategy = strategies; *strategy; strategy++)
        assert_int_equal(count_distinct_offers(*strategy, &problem, space, 150), 150);
    space_free(space);
    arena_free(&problem.arena);
}

static void an_error_counts_only_where_no_constraint_is_false(void **state)
{
    (void)state;
    struct problem problem = {0};
    struct error err;
    add_axis(&problem, 3);
    add_axis(&problem, 3);
    add_constraint(&problem, "6 % (A - 1) == 0");
    assert_null(open_space(&problem, &err));
    assert_contains(err.hint, "A=1");
    add_constraint(&problem, "A > 1 or B > 5");
    struct space *space = open_space(&problem, &err);
    assert_int_equal(space->valid, 6);
    space_free(space);
    arena_free(&problem.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_match_brute_force),
        cmocka_unit_test(every_strategy_offers_each_valid_point_once),
        cmocka_unit_test(a_space_too_large_to_list_is_still_searched),
        cmocka_unit_test(an_error_counts_only_where_no_constraint_is_false),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
