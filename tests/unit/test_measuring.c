/* Stop rules, intervals and ties, on invented numbers. */
#include "store/ranking.h"
#include "unit.h"
#include "worker/gpu/sampling.h"

#include <math.h>

static void losers_are_dropped_early(void **state)
{
    (void)state;
    assert_false(sampling_is_enough(NULL, 0, 1e5));
    assert_false(sampling_is_enough((double[]){9e5}, 1, 1e5));
    assert_true(sampling_is_enough((double[]){9e6}, 1, 1e5));
    assert_true(sampling_is_enough((double[]){2e5, 2e5}, 2, 1e5));
    assert_false(sampling_is_enough((double[]){9e5, 1.01e5}, 2, 1e5));
    assert_false(sampling_is_enough((double[]){5500, 5500}, 2, 5000));
    assert_true(sampling_is_enough((double[]){1e5, 1e5, 1e5, 1e5, 1e5}, 5, INFINITY));
    assert_true(sampling_can_skip(2e9, 1e6));
    assert_false(sampling_can_skip(2e9, 1.5e9) || sampling_can_skip(5e6, 1e3) ||
                 sampling_can_skip(2e9, INFINITY));
}

static void intervals_cover_the_median_95_times_in_100(void **state)
{
    (void)state;
    struct random random = {3};
    int covered = 0;
    for (int round = 0; round < 2000; round++) {
        double samples[21];
        for (size_t i = 0; i < COUNT_OF(samples); i++)
            samples[i] = (double)random_below(&random, 1000000);
        struct estimate estimate = estimate_median(samples, COUNT_OF(samples));
        covered += estimate.low <= 500000 && 500000 <= estimate.high;
    }
    assert_in_range(covered, 1900, 1995);
}

static struct trial finalist(double median, double spread, bool is_baseline)
{
    return (struct trial){.final = {median, median - spread, median + spread, 21},
                          .is_baseline = is_baseline};
}

static void ties_are_called_and_the_baseline_wins_them(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct trial trials[] = {finalist(1004, 0, true),   finalist(1000, 0, false),
                             finalist(1020, 30, false), finalist(1006, 0, false),
                             {.result.cost = 900},      {.result.outcome = OUTCOME_WRONG}};
    const struct trials tried = {.items = trials, .count = COUNT_OF(trials)};
    struct ranking ranking = ranking_of(&tried, &arena);
    assert_ptr_equal(ranking.best, &trials[0]);
    assert_true(ranking.speedup == 1 && ranking.tie_count == 2 && ranking.count == 5);
    trials[0] = finalist(2000, 10, true);
    ranking = ranking_of(&tried, &arena);
    assert_ptr_equal(ranking.best, &trials[1]);
    assert_true(ranking.speedup == 2 && ranking.tie_count == 1);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losers_are_dropped_early),
        cmocka_unit_test(intervals_cover_the_median_95_times_in_100),
        cmocka_unit_test(ties_are_called_and_the_baseline_wins_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
