/* Stop rules, intervals, ties and tolerances, on invented numbers. */
#include "core/type.h"
#include "store/ranking.h"
#include "unit.h"
#include "worker/gpu/kernels.h"
#include "worker/gpu/sampling.h"
#include "worker/tolerance.h"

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

static void nan_and_infinity_never_pass_for_a_number(void **state)
{
    (void)state;
    assert_false(value_matches(NAN, 1, INFINITY, 1) || value_matches(INFINITY, 1, INFINITY, 1) ||
                 value_matches(1, NAN, 9, 9));
    assert_false(value_matches(-INFINITY, INFINITY, 9, 9) || value_matches(1.2, 1, 0.05, 0.1));
    assert_true(value_matches(NAN, NAN, 0, 0) && value_matches(1.14, 1, 0.05, 0.1) &&
                value_matches(-0.0, 0, 0, 0));
}

static void tolerances_follow_the_magnitudes(void **state)
{
    (void)state;
    const struct magnitudes signed_input = {1000, 0.37, 1, true};
    struct tolerance cancelled =
        tolerance_default(SCALAR_FLOAT32, (struct magnitudes){1, 1e-6, 1e-6, false}, signed_input);
    assert_true(cancelled.atol > 1e-4 && cancelled.atol < 1e-3);
    /* A softmax's outputs are tiny beside its inputs, and zeros must not pass for them. */
    struct tolerance softmax =
        tolerance_default(SCALAR_FLOAT32, (struct magnitudes){1000, 1e-6, 3e-6, false}, signed_input);
    assert_true(softmax.atol < 1e-9);
}

static void sixteen_bit_floats_round_to_nearest_even(void **state)
{
    (void)state;
    const enum scalar scalars[] = {SCALAR_FLOAT16, SCALAR_BFLOAT16};
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        enum scalar scalar = scalars[i];
        for (bits64 bits = 0; isfinite(float_decode(scalar, bits + 1)); bits++) {
            double value = float_decode(scalar, bits), halfway = (value + float_decode(scalar, bits + 1)) / 2;
            assert_int_equal(float_encode(scalar, -value), bits | 0x8000);
            assert_int_equal(float_encode(scalar, halfway), bits + bits % 2);
        }
    }
    assert_true(float_decode(SCALAR_FLOAT16, 0x3E00) == 1.5 && float_decode(SCALAR_FLOAT16, 1) == 0x1p-24);
    assert_true(float_encode(SCALAR_FLOAT16, 65520) == 0x7C00 &&
                float_encode(SCALAR_BFLOAT16, -2.5) == 0xC020);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losers_are_dropped_early),
        cmocka_unit_test(intervals_cover_the_median_95_times_in_100),
        cmocka_unit_test(ties_are_called_and_the_baseline_wins_them),
        cmocka_unit_test(nan_and_infinity_never_pass_for_a_number),
        cmocka_unit_test(tolerances_follow_the_magnitudes),
        cmocka_unit_test(sixteen_bit_floats_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
