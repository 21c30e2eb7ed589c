/* Which numbers pass, on invented facts about the data. */
#include "unit.h"
#include "worker/gpu/tolerance.h"

static const struct tolerance NOT_GIVEN = {-1, -1, -1};

static bool passes(enum scalar scalar, struct allowance allowance, double got, double want, double start)
{
    return number_error(scalar_encoding(scalar), allowance, float_encode(scalar, got),
                        float_encode(scalar, want), start) <= 1;
}

static struct input_facts inputs(enum data_kind kind, enum scalar scalar, double count, bool both_signs)
{
    return (struct input_facts){kind,
                                {(uint64_t)count, 0.37, 1, both_signs},
                                .epsilon = scalar_row(scalar)->epsilon,
                                .longest = count};
}

static struct allowance allowance_of(struct output_facts output, struct input_facts input)
{
    return tolerance_of(&output, &input).allowance;
}

static void nan_and_infinity_never_pass_for_a_number(void **state)
{
    (void)state;
    const struct allowance wide = {.rtol = 9, .atol = INFINITY, .ulps = UINT64_MAX},
                           narrow = {.rtol = 0.1, .atol = 0.05};
    assert_false(passes(SCALAR_FLOAT32, wide, NAN, 1, 0) || passes(SCALAR_FLOAT32, wide, INFINITY, 1, 0) ||
                 passes(SCALAR_FLOAT32, wide, 1, NAN, 0));
    assert_false(passes(SCALAR_FLOAT32, wide, -INFINITY, INFINITY, 0) ||
                 passes(SCALAR_FLOAT32, narrow, 1.2, 1, 0));
    assert_true(passes(SCALAR_FLOAT32, narrow, NAN, NAN, 0) && passes(SCALAR_FLOAT32, narrow, 1.14, 1, 0) &&
                passes(SCALAR_FLOAT32, (struct allowance){0}, -0.0, 0, 0));
}

static void ulps_count_steps_across_zero_and_in_integers(void **state)
{
    (void)state;
    const struct allowance two = {.ulps = 2};
    assert_true(passes(SCALAR_E4M3, two, -0x1p-9, 0x1p-9, 0) &&
                !passes(SCALAR_E4M3, two, -0x1p-8, 0x1p-9, 0));
    assert_true(number_error(scalar_encoding(SCALAR_INT8), two, 0xFF, 0x01, 0) == 1);
    assert_true(number_error(scalar_encoding(SCALAR_UINT8), two, 0xFF, 0x01, 0) > 1);
    assert_true(number_error(scalar_encoding(SCALAR_INT64), (struct allowance){0}, (1ULL << 60) + 1,
                             1ULL << 60, 0) > 1);
}

static void cancellation_is_estimated_where_it_cannot_be_measured(void **state)
{
    (void)state;
    const struct input_facts input = inputs(DATA_TIMING, SCALAR_FLOAT32, 1000, true);
    double atol =
        allowance_of((struct output_facts){SCALAR_FLOAT32, NOT_GIVEN, .values = {1, 1e-6, 1e-6, false}},
                     input)
            .atol;
    assert_true(atol > 1e-4 && atol < 1e-3);
    /* A softmax's outputs are tiny beside its inputs, and zeros must not pass for them. */
    assert_true(
        allowance_of((struct output_facts){SCALAR_FLOAT32, NOT_GIVEN, .values = {1000, 1e-6, 3e-6, false}},
                     input)
            .atol < 1e-9);
}

static void a_small_step_is_judged_by_its_own_size(void **state)
{
    (void)state;
    const struct output_facts output = {
        SCALAR_FLOAT32, NOT_GIVEN, {1 << 21, 300, 301, false}, .typical_change = 0.008};
    struct allowance allowance = allowance_of(output, inputs(DATA_TIMING, SCALAR_FLOAT32, 1 << 24, false));
    assert_true(passes(SCALAR_FLOAT32, allowance, 300.0081, 300.008, 300));
    assert_false(passes(SCALAR_FLOAT32, allowance, 300.007, 300.008, 300));
}

static void narrow_inputs_widen_a_wide_output(void **state)
{
    (void)state;
    const struct output_facts output = {SCALAR_FLOAT32, NOT_GIVEN, .values = {65536, 4096, 4200, false}};
    assert_true(passes(SCALAR_FLOAT32,
                       allowance_of(output, inputs(DATA_TIMING, SCALAR_FLOAT16, 1 << 22, false)), 4095, 4096,
                       0));
    assert_false(passes(SCALAR_FLOAT32,
                        allowance_of(output, inputs(DATA_TIMING, SCALAR_FLOAT32, 1 << 22, false)), 4095, 4096,
                        0));
}

static void a_serial_sum_of_equal_terms_passes_on_sparse_data(void **state)
{
    (void)state;
    enum { TERMS = 100000 };
    float serial = 0;
    for (int i = 0; i < TERMS; i++)
        serial += 0.1F;
    const struct output_facts output = {SCALAR_FLOAT32, NOT_GIVEN, .values = {1, 1e4, 1e4, false}};
    assert_true(passes(SCALAR_FLOAT32,
                       allowance_of(output, inputs(DATA_SPARSE, SCALAR_FLOAT32, TERMS, false)), serial, 1e4,
                       0));
    assert_false(passes(SCALAR_FLOAT32,
                        allowance_of(output, inputs(DATA_TIMING, SCALAR_FLOAT32, TERMS, false)), serial, 1e4,
                        0));
}

static void given_tolerances_hold_on_the_timing_data_and_exact_ones_everywhere(void **state)
{
    (void)state;
    struct output_facts output = {
        SCALAR_FLOAT32, {2e-6, 0, -1}, {1, 9, 9, false}, .timing_scale = 5e5, .can_be_nudged = true};
    struct input_facts timing = inputs(DATA_TIMING, SCALAR_FLOAT32, 1e6, false),
                       other = inputs(DATA_SCALES, SCALAR_FLOAT32, 1e6, false);
    struct field_tolerance given = tolerance_of(&output, &timing);
    assert_true(given.allowance.rtol == 2e-6 && given.allowance.atol == 0 && given.nudge == 0);
    assert_true(tolerance_of(&output, &other).nudge > 0);
    output.given.rtol = 0;
    struct field_tolerance exact = tolerance_of(&output, &other);
    assert_true(exact.allowance.rtol == 0 && exact.allowance.atol == 0 && exact.nudge == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nan_and_infinity_never_pass_for_a_number),
        cmocka_unit_test(ulps_count_steps_across_zero_and_in_integers),
        cmocka_unit_test(cancellation_is_estimated_where_it_cannot_be_measured),
        cmocka_unit_test(a_small_step_is_judged_by_its_own_size),
        cmocka_unit_test(narrow_inputs_widen_a_wide_output),
        cmocka_unit_test(a_serial_sum_of_equal_terms_passes_on_sparse_data),
        cmocka_unit_test(given_tolerances_hold_on_the_timing_data_and_exact_ones_everywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
