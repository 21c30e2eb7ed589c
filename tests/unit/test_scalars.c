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
        assert_int_equal(parsed(row->c_name).scalar, scalar);
        snprintf(text, sizeof text, "%s2", row->vector_stem);
        assert_int_equal(parsed(text).scalar, scalar);
        assert_int_equal(parsed(text).lanes, 2);

        const char *family = row->is_signed ? "i" : "u";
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
    } minus_one_and_a_half[] = {
        {"float16", 0xBE00}, {"bfloat16", 0xBFC0}, {"float32", 0xBFC00000}, {"float64", 0xBFF8000000000000}};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_agree_with_c),
        cmocka_unit_test(every_spelling_in_a_row_leads_back_to_it),
        cmocka_unit_test(every_float_has_its_own_conversion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
