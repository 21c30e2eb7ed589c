/* What a variant of a program may print or copy, beside three runs of the baseline. */
#include "optimize/compare.h"
#include "unit.h"

enum { COUNT = 64 };

static const struct allowance usual = {-1, -1, (struct echo[]){{16, 32, false}, {2, 4, true}}, 2};

static struct mapping text_of(const char *text)
{
    return (struct mapping){(const unsigned char *)text, strlen(text)};
}

static void texts(void **state)
{
    (void)state;
    static const struct {
        const char *first, *second, *got;
        bool passes;
    } rows[] = {
        {"sum 19573415", NULL, "sum 19573416", false},
        {"sum  15.992\r\n\n", NULL, "sum 15.993", true},
        {"sum 15.992", NULL, "sum 15.997", false},
        {"mean 0.5", NULL, "mean 0.6", false},
        {"mean -2.5", NULL, "mean 2.5", false},
        {"mean 2.5", NULL, "mean nan", false},
        {"PASS", NULL, "FAIL", false},
        {"PASS", NULL, "PASS\nmismatch at 3", false},
        {"a\nPASS", NULL, "a", false},
        {"sum 7 in 0.01 (ms)", NULL, "sum 7 in 0.02 (ms)", true},
        {"sum 7 in 0.01 ms", NULL, "sum 8 in 0.01 ms", false},
        {"120 GB/s", NULL, "240 GB/s", true},
        {"120 m", NULL, "240 m", false},
        {"Time: 3, sum 4", NULL, "Time: 2, sum 5", false},
        {"block 16x16", NULL, "block 32x32", true},
        {"block 16x16", NULL, "block 64x64", false},
        {"max error 1.2e-07", NULL, "max error 3e-06", true},
        {"max error 1.2e-07", NULL, "max error 0.25", false},
        {"mass 1.2e-07", NULL, "mass 3e-06", false},
        {"| 1.5 | 42 |", "| 9.1 | 42 |", "| 0.7 | 42 |", true},
        {"| 1.5 | 42 |", "| 9.1 | 42 |", "| 0.7 | 43 |", false},
        {"sum 100000.1", "sum 100000.2", "sum 50000.1", false},
        {"Mon 10:00 done", "Tue 11:00 done", "Wed 12:00 done", true},
        {"a\nb\nc", "b\na\nc", "c\nb\na", true},
        {"a\nb\nc", "b\na\nc", "c\nb\nd", false},
        {"step 1\nend 5", "step 1\nstep 2\nend 5", "end 6\nstep 1", false},
        {"a\nb", NULL, "b\na", false},
        {"end 5", "working\nend 5", "mismatch\nend 5", false},
        {"failed: 16", NULL, "failed: 32", false},
        {"energy 100.10", "energy 100.45", "energy 5.00", false},
        {"sum over timesteps: 777", NULL, "sum over timesteps: 0", false},
        {"gpuTime=7", NULL, "gpuTime=3", true},
        {"built at 09:59:58, sum 12", NULL, "built at 10:00:03, sum 12", true},
        {"10:25", NULL, "11:25", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct arena arena = {0};
        const struct mapping first = text_of(rows[i].first);
        const struct expected expected = {{first, rows[i].second ? text_of(rows[i].second) : first, first}};
        if (!compare_text(&expected, text_of(rows[i].got), &usual, &arena) != rows[i].passes)
            fail_msg("\"%s\" beside \"%s\"", rows[i].got, rows[i].first);
        arena_free(&arena);
    }
}

enum verdict { PASSES, DIFFERS, UNCHECKED };

static enum verdict judge(const void *first, const void *second, const void *got, size_t size)
{
    struct arena arena = {0};
    bool is_unchecked = false;
    const struct expected expected = {{{first, size}, {second, size}, {first, size}}};
    bool differs = compare_data(&expected, (struct mapping){got, size}, &usual, &is_unchecked, &arena);
    arena_free(&arena);
    if (is_unchecked)
        return UNCHECKED;
    return differs ? DIFFERS : PASSES;
}

static void any_one_element_of_any_type_counts(void **state)
{
    (void)state;
    for (int changed = 0; changed < COUNT; changed++) {
        float singles[3][COUNT];
        double doubles[3][COUNT];
        int integers[2][COUNT];
        for (int i = 0; i < COUNT; i++) {
            for (int k = 0; k < 3; k++) {
                singles[k][i] =
                    (float)(i + 9) / 7 * (1 + (i == changed ? (const float[]){0, 2e-5F, 1e-2F}[k] : 0));
                doubles[k][i] =
                    (i + 9) / 7.0 * (1 + (i == changed ? (const double[]){0, 1e-11, 1e-7}[k] : 0));
                integers[k % 2][i] = 1000000 * (i - 9) + (k == 1 && i == changed);
            }
        }
        assert_int_equal(judge(singles[0], singles[0], singles[1], sizeof *singles), PASSES);
        assert_int_equal(judge(singles[0], singles[0], singles[2], sizeof *singles), DIFFERS);
        assert_int_equal(judge(doubles[0], doubles[0], doubles[1], sizeof *doubles), PASSES);
        assert_int_equal(judge(doubles[0], doubles[0], doubles[2], sizeof *doubles), DIFFERS);
        assert_int_equal(judge(integers[0], integers[0], integers[1], sizeof *integers), DIFFERS);
    }
}

static void an_integer_beside_a_float_is_exact(void **state)
{
    (void)state;
    const struct {
        float score;
        int index;
    } hits[][2] = {{{0.5F, 0}, {0.7F, 70000}},
                   {{0.500001F, 0}, {0.7F, 70000}},
                   {{0.5F, 1}, {0.7F, 70000}},
                   {{0.5F, 0}, {0.7F, 70001}}};
    for (size_t i = 1; i < COUNT_OF(hits); i++)
        assert_int_equal(judge(hits[0], hits[0], hits[i], sizeof *hits), i == 1 ? PASSES : DIFFERS);
}

static void bytes_that_could_pass_for_floats_are_exact(void **state)
{
    (void)state;
    assert_int_equal(judge("ACGTTGCAGATTACAC", "ACGTTGCAGATTACAC", "CCGTTGCAGATTACAC", 16), DIFFERS);
    const uint16_t halves[][4] = {{0x3F80, 0x3F12, 0x3F77, 0x3F01}, {0x3F90, 0x3F12, 0x3F77, 0x3F01}};
    assert_int_equal(judge(halves[0], halves[0], halves[1], sizeof *halves), DIFFERS);
}

static void partial_sums_may_follow_the_grid(void **state)
{
    (void)state;
    const float two[] = {3.3F, 7.7F}, four[][4] = {{1.1F, 2.2F, 3.3F, 4.4F}, {1.1F, 2.2F, 3.3F, 4.5F}};
    const struct mapping wanted = {(const void *)two, sizeof two};
    const struct expected expected = {{wanted, wanted, wanted}};
    struct arena arena = {0};
    assert_null(
        compare_data(&expected, (struct mapping){(const void *)four[0], 16}, &usual, &(bool){0}, &arena));
    assert_non_null(
        compare_data(&expected, (struct mapping){(const void *)four[1], 16}, &usual, &(bool){0}, &arena));
    assert_non_null(
        compare_data(&expected, (struct mapping){(const void *)&(float){11}, 4}, &usual, &(bool){0}, &arena));
    arena_free(&arena);
}

static void huge_floats_are_floats(void **state)
{
    (void)state;
    float huge[2][COUNT];
    for (int i = 0; i < COUNT; i++)
        huge[1][i] = 1.000001F * (huge[0][i] = 1.8e22F * (float)(i + 7));
    assert_int_equal(judge(huge[0], huge[0], huge[1], sizeof *huge), PASSES);
}

static void what_varies_anyway_is_excused_and_no_more(void **state)
{
    (void)state;
    const float sums[][1] = {{1}, {1.001F}, {1.003F}, {1.1F}};
    assert_int_equal(judge(sums[0], sums[1], sums[2], sizeof *sums), PASSES);
    assert_int_equal(judge(sums[0], sums[1], sums[3], sizeof *sums), DIFFERS);
    const int lists[][4] = {{1, 2, 3, 4}, {2, 1, 4, 3}, {4, 3, 2, 1}, {4, 3, 2, 2},
                            {9, 2, 3, 4}, {7, 2, 3, 4}, {7, 2, 3, 5}, {5, 6, 7, 8}};
    assert_int_equal(judge(lists[0], lists[0], lists[1], sizeof *lists), DIFFERS);
    assert_int_equal(judge(lists[0], lists[1], lists[2], sizeof *lists), PASSES);
    assert_int_equal(judge(lists[0], lists[1], lists[3], sizeof *lists), DIFFERS);
    assert_int_equal(judge(lists[0], lists[4], lists[5], sizeof *lists), PASSES);
    assert_int_equal(judge(lists[0], lists[4], lists[6], sizeof *lists), DIFFERS);
    assert_int_equal(judge(lists[0], lists[7], lists[3], sizeof *lists), UNCHECKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts),
        cmocka_unit_test(any_one_element_of_any_type_counts),
        cmocka_unit_test(an_integer_beside_a_float_is_exact),
        cmocka_unit_test(bytes_that_could_pass_for_floats_are_exact),
        cmocka_unit_test(partial_sums_may_follow_the_grid),
        cmocka_unit_test(huge_floats_are_floats),
        cmocka_unit_test(what_varies_anyway_is_excused_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
