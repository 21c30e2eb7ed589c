/* Each row of the table of scalar types agrees with C, and with the rest of its row. */
#include "core/type.h"
#include "unit.h"

#include <stdio.h>

struct c_type {
    const char *name, *c_name;
    size_t bytes;
    bool is_signed, is_float;
};

#define C_TYPE(name, type)                                                                                   \
    {                                                                                                        \
        name, #type, sizeof(type), (type)-1 < (type)1, (type)0.5 > 0                                         \
    }

static const struct c_type c_types[] = {
    C_TYPE("int8", signed char),
    C_TYPE("uint8", unsigned char),
    C_TYPE("int16", short),
    C_TYPE("uint16", unsigned short),
    C_TYPE("int32", int),
    C_TYPE("uint32", unsigned int),
    C_TYPE("int64", long long),
    C_TYPE("uint64", unsigned long long),
    C_TYPE("float32", float),
    C_TYPE("float64", double),
    {"float16", "__half", 2, true, true},
    {"bfloat16", "__nv_bfloat16", 2, true, true},
    {"float8_e4m3", "__nv_fp8_e4m3", 1, true, true},
    {"float8_e5m2", "__nv_fp8_e5m2", 1, true, true},
    {"float4_e2m1x2", "__nv_fp4x2_e2m1", 1, true, true},
    {"int4x2", "unsigned char", 1, true, false},
};

static struct type parsed(const char *name)
{
    struct type type;
    struct error err;
    if (!type_parse(name, &type, &err))
        fail_msg("%s", err.message);
    return type;
}

static void rows_agree_with_c(void **state)
{
    (void)state;
    assert_int_equal(COUNT_OF(c_types), SCALAR_COUNT);
    for (size_t i = 0; i < COUNT_OF(c_types); i++) {
        const struct c_type *c = &c_types[i];
        enum scalar scalar = parsed(c->name).scalar;
        assert_string_equal(scalar_row(scalar)->name, c->name);
        assert_string_equal(scalar_row(scalar)->c_name, c->c_name);
        assert_int_equal(scalar_bytes(scalar), c->bytes);
        assert_int_equal(scalar_is_signed(scalar), c->is_signed);
        assert_int_equal(scalar_is_float(scalar), c->is_float);
        assert_int_equal(scalar_is_struct(scalar), text_starts(c->c_name, "__"));
    }
}

static void every_spelling_in_a_row_leads_back_to_it(void **state)
{
    (void)state;
    for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++) {
        const struct scalar_row *row = scalar_row(scalar);
        char text[64];
        assert_int_equal(parsed(row->c_name).scalar, scalar == SCALAR_INT4X2 ? SCALAR_UINT8 : scalar);
        if (!row->vector_stem)
            continue;
        snprintf(text, sizeof text, "%s2", row->vector_stem);
        assert_int_equal(parsed(text).scalar, scalar);
        assert_int_equal(parsed(text).lanes, 2);

        const char *family = scalar_is_signed(scalar) ? "i" : "u";
        snprintf(text, sizeof text, "%s%u", scalar_is_float(scalar) ? "f" : family, scalar_bytes(scalar));
        if (row->npy_code)
            assert_string_equal(row->npy_code, text);
    }
}

/* A new float format fails here until it has its conversions. */
static void every_float_has_its_own_conversion(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        bits64 bits;
    } minus_one_and_a_half[] = {{"float16", 0xBE00},     {"bfloat16", 0xBFC0},
                                {"float32", 0xBFC00000}, {"float64", 0xBFF8000000000000},
                                {"float8_e4m3", 0xBC},   {"float8_e5m2", 0xBE},
                                {"float4_e2m1x2", 0xB}};
    size_t floats = 0;
    for (enum scalar scalar = 0; scalar < SCALAR_COUNT; scalar++)
        floats += scalar_is_float(scalar);
    assert_int_equal(floats, COUNT_OF(minus_one_and_a_half));
    for (size_t i = 0; i < COUNT_OF(minus_one_and_a_half); i++) {
        enum scalar scalar = parsed(minus_one_and_a_half[i].name).scalar;
        assert_int_equal(float_encode(scalar, -1.5), minus_one_and_a_half[i].bits);
        assert_true(float_decode(scalar, minus_one_and_a_half[i].bits) == -1.5);
    }
}

static void narrow_floats_round_to_nearest_even(void **state)
{
    (void)state;
    static const struct {
        enum scalar scalar;
        double largest;
    } rows[] = {{SCALAR_FLOAT16, 65504},
                {SCALAR_BFLOAT16, 0x1.FEp127},
                {SCALAR_E4M3, 448},
                {SCALAR_E5M2, 57344},
                {SCALAR_FLOAT4X2, 6}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        enum scalar scalar = rows[i].scalar;
        bits64 bits = 0, sign = 1ULL << (scalar_encoding(scalar).bits - 1);
        for (; bits + 1 < sign && isfinite(float_decode(scalar, bits + 1)); bits++) {
            double value = float_decode(scalar, bits), halfway = (value + float_decode(scalar, bits + 1)) / 2;
            assert_int_equal(float_encode(scalar, -value), bits | sign);
            assert_int_equal(float_encode(scalar, halfway), bits + bits % 2);
        }
        assert_true(float_decode(scalar, bits) == rows[i].largest);
    }
    assert_true(float_decode(SCALAR_FLOAT16, 1) == 0x1p-24 && float_encode(SCALAR_FLOAT16, 65520) == 0x7C00);
    assert_true(isnan(float_decode(SCALAR_E4M3, 0x7F)) && isinf(float_decode(SCALAR_E5M2, 0x7C)));
}

static void values_that_do_not_fit_a_narrow_type_are_refused(void **state)
{
    (void)state;
    struct error err;
    uint64_t bits = 0;
    assert_false(scalar_encode(SCALAR_E4M3, value_real(500), &bits, &err));
    assert_false(scalar_encode(SCALAR_INT4X2, value_integer(8), &bits, &err));
    assert_true(scalar_encode(SCALAR_INT4X2, value_integer(-2), &bits, &err) && bits == 0xEE);
    assert_true(scalar_encode(SCALAR_FLOAT4X2, value_real(6), &bits, &err) && bits == 0x77);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_agree_with_c),
        cmocka_unit_test(every_spelling_in_a_row_leads_back_to_it),
        cmocka_unit_test(every_float_has_its_own_conversion),
        cmocka_unit_test(narrow_floats_round_to_nearest_even),
        cmocka_unit_test(values_that_do_not_fit_a_narrow_type_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
