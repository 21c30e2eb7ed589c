#include "expr/expr.h"
#include "unit.h"

/* The value as text, or the error. A = 6, W = 'padded', n = 1000. */
static void evaluate(const char *text, char *out, size_t capacity)
{
    struct arena arena = {0};
    uint64_t cost = 0;
    const struct scope scope = {
        &arena, {(const char *[]){"A", "W"}, 2}, {(const char *[]){"n"}, 1}, true, false, &cost, NULL};
    const struct value parameters[] = {value_integer(6), value_word("padded")},
                       problem[] = {value_integer(1000)};
    const struct target target = target_typical(90);
    struct error err = {0};
    struct value value;
    const struct expr *expr = expr_parse(&scope, text, "f:1:2", &err);
    bool ok = expr && expr_evaluate(expr, &(struct bindings){parameters, problem, &target, 0}, &value, &err);
    text_copy(out, capacity,
              ok ? value_format(&arena, value) : arena_printf(&arena, "%s / %s", err.message, err.hint));
    arena_free(&arena);
}

static void values_are_pythons(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"7 / 2", "3.5"},
        {"-7 // 2", "-4"},
        {"-7 % 3", "2"},
        {"7 % -3", "-2"},
        {"-7.5 // 2", "-4.0"},
        {"1 // 0.1", "9.0"},
        {"-2 ** 2", "-4"},
        {"2 ** 3 ** 2", "512"},
        {"2 ** -1", "0.5"},
        {"32 % ((8 * 8) / 16)", "0.0"},
        {"64 <= A * 200 <= 1024", "false"},
        {"1 < A < 7 != 8", "true"},
        {"0 or A", "6"},
        {"A and 0 or 3", "3"},
        {"0 and 1 // 0", "0"},
        {"not A == 5", "true"},
        {"1 | 2 ^ 3 & 4 << 1", "3"},
        {"~A", "-7"},
        {"-1 >> 70", "-1"},
        {"cdiv(n, A)", "167"},
        {"cdiv(-7, 2)", "-3"},
        {"min(A, 2.5, 9)", "2.5"},
        {"max([1, 9, 3])", "9"},
        {"abs(-A)", "6"},
        {"W == 'padded'", "true"},
        {"W in ['a', \"b\"]", "false"},
        {"A not in (1, 2)", "true"},
        {"[5, 6, 7][A - 7]", "7"},
        {"1 if A > 9 else 2 if A > 5 else 3", "2"},
        {"True + 1", "2"},
        {"device.arch * device.max_threads", "92160"},
        {"256MiB", "268435456"},
        {"1.5 KiB", "1536"},
        {"1_000_000", "1000000"},
        {"0x100 + 0b11 + 0o7", "266"},
        {"1e3", "1000.0"},
        {"([1, 2] + list(range(32, 65, 32)))[3]", "64"},
        {"[2**i for i in range(9) if i % 2][3]", "128"},
        {"range(9, 0, -4)[-1]", "1"},
        {"sizeof(unsigned long long) + sizeof(float4)", "24"},
        {"int(-2.7) + ceil(0.1)", "-1"},
        {"-9223372036854775807 - 1", "-9223372036854775808"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char got[512];
        evaluate(rows[i][0], got, sizeof got);
        assert_string_equal(got, rows[i][1]);
    }
}

static void errors_name_place_and_cause(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"n // (A - 6)", "division by zero"},
        {"n % 0.0", "division by zero"},
        {"n ** 7", "overflows"},
        {"1 << 63", "overflows"},
        {"(-9223372036854775807 - 1) // -1", "overflows"},
        {"99999999999999999999", "overflows"},
        {"sqrt(-1)", "not a real"},
        {"W + 1", "the word padded"},
        {"W == padded", "quote it"},
        {"device.sm", "did you mean device.sms"},
        {"cdv(1, 2)", "did you mean cdiv"},
        {"A && n", "write `and`"},
        {"A ? 1 : 2", "if condition else"},
        {"A = 1", "write =="},
        {"(A", "expected )"},
        {"A +", "expected a value"},
        {"256MB", "MiB"},
        {"1.5f", "suffix"},
        {"010", "starts with a zero"},
        {"1.5 & 1", "integers"},
        {"[1][A]", "index"},
        {"range(10**9)", "limit"},
        {"A \xE2\x80\x93 1", "outside ASCII"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char got[2048];
        evaluate(rows[i][0], got, sizeof got);
        assert_contains(got, "f:1:2: ");
        assert_contains(got, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_pythons),
                                       cmocka_unit_test(errors_name_place_and_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
