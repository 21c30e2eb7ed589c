#include "expr/arithmetic.h"

#include "core/type.h"

#include <string.h>

static bool refuse(const char *cause, struct error *err)
{
    return error_set(err, ERROR_INPUT, "%s", cause);
}

static bool overflow(struct error *err)
{
    return refuse("the result overflows 64 bits", err);
}

static bool not_a_number(struct value value, struct error *err)
{
    return error_set(err, ERROR_INPUT, "a number is needed, and this is %s%s",
                     value.kind == VALUE_WORD ? "the word " : "a list",
                     value.kind == VALUE_WORD ? value.word : "");
}

static bool finite_real(double real, struct value *out, struct error *err)
{
    *out = value_real(real);
    return isfinite(real) || (isnan(real) ? refuse("the result is not a real number", err) : overflow(err));
}

static bool whole_real(double real, struct value *out, struct error *err)
{
    if (!(real >= -0x1p63 && real < 0x1p63))
        return overflow(err);
    *out = value_integer((int64_t)real);
    return true;
}

static bool order(struct value a, struct value b, int *sign, struct error *err)
{
    if (a.kind == VALUE_WORD && b.kind == VALUE_WORD) {
        *sign = strcmp(a.word, b.word);
        return true;
    }
    if (!value_is_number(a) || !value_is_number(b))
        return not_a_number(value_is_number(a) ? b : a, err);
    long double x = a.kind == VALUE_REAL ? (long double)a.real : (long double)a.integer;
    long double y = b.kind == VALUE_REAL ? (long double)b.real : (long double)b.integer;
    *sign = (x > y) - (x < y);
    return true;
}

static bool compare(enum operation operation, struct value a, struct value b, struct value *out,
                    struct error *err)
{
    int sign = 0;
    if (operation == OP_EQUAL || operation == OP_UNEQUAL) {
        *out = value_bool(value_equal(a, b) == (operation == OP_EQUAL));
        return true;
    }
    if (!order(a, b, &sign, err))
        return false;
    if (operation == OP_MIN)
        *out = sign > 0 ? b : a;
    else if (operation == OP_MAX)
        *out = sign < 0 ? b : a;
    else if (sign == 0)
        *out = value_bool(operation == OP_LESS_EQUAL || operation == OP_GREATER_EQUAL);
    else
        *out = value_bool((sign < 0) == (operation == OP_LESS || operation == OP_LESS_EQUAL));
    return true;
}

static __int128 integer_power(int64_t base, int64_t exponent)
{
    if (base >= -1 && base <= 1)
        exponent = exponent ? 2 + exponent % 2 : 0;
    __int128 power = 1;
    for (; exponent > 0 && power >= INT64_MIN && power <= INT64_MAX; exponent--)
        power *= base;
    return power;
}

static __int128 floor_quotient(int64_t a, int64_t b)
{
    if (b == -1)
        return -(__int128)a;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/* Wide enough that overflow shows in the result. */
static __int128 wide_result(enum operation operation, int64_t a, int64_t b)
{
    switch (operation) {
    case OP_ADD:
        return (__int128)a + b;
    case OP_SUBTRACT:
        return (__int128)a - b;
    case OP_MULTIPLY:
        return (__int128)a * b;
    case OP_FLOOR_DIVIDE:
        return floor_quotient(a, b);
    case OP_MODULO:
        return a - floor_quotient(a, b) * b;
    case OP_CDIV:
        return floor_quotient(a, b) + (floor_quotient(a, b) * b != a);
    case OP_POWER:
        return integer_power(a, b);
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_SHIFT_LEFT:
        return a * ((__int128)1 << MIN(b, 64));
    default:
        return a >> MIN(b, 63);
    }
}

static double real_modulo(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double real_floor_quotient(double a, double b)
{
    return rint((a - fmod(a, b)) / b) - (real_modulo(a, b) != fmod(a, b));
}

static bool real_binary(enum operation operation, double a, double b, struct value *out, struct error *err)
{
    switch (operation) {
    case OP_ADD:
        return finite_real(a + b, out, err);
    case OP_SUBTRACT:
        return finite_real(a - b, out, err);
    case OP_MULTIPLY:
        return finite_real(a * b, out, err);
    case OP_DIVIDE:
        return finite_real(a / b, out, err);
    case OP_FLOOR_DIVIDE:
        return finite_real(real_floor_quotient(a, b), out, err);
    case OP_MODULO:
        return finite_real(real_modulo(a, b), out, err);
    case OP_CDIV:
        return whole_real(-real_floor_quotient(-a, b), out, err);
    case OP_POWER:
        return finite_real(pow(a, b), out, err);
    default:
        return refuse("bit operators need integers", err);
    }
}

bool arithmetic_binary(enum operation operation, struct value a, struct value b, struct value *out,
                       struct error *err)
{
    if (operation <= OP_GREATER_EQUAL || operation == OP_MIN || operation == OP_MAX)
        return compare(operation, a, b, out, err);
    if (!value_is_number(a) || !value_is_number(b))
        return not_a_number(value_is_number(a) ? b : a, err);
    bool divides = (operation >= OP_DIVIDE && operation <= OP_MODULO) || operation == OP_CDIV;
    bool inverts_zero = operation == OP_POWER && !value_is_true(a) && value_as_real(b) < 0;
    if ((divides && !value_is_true(b)) || inverts_zero)
        return refuse("division by zero", err);
    if (a.kind == VALUE_REAL || b.kind == VALUE_REAL || operation == OP_DIVIDE ||
        (operation == OP_POWER && b.integer < 0))
        return real_binary(operation, value_as_real(a), value_as_real(b), out, err);
    if ((operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT) && b.integer < 0)
        return refuse("a shift by a negative count", err);
    __int128 wide = wide_result(operation, a.integer, b.integer);
    *out = value_integer((int64_t)wide);
    return wide == out->integer || overflow(err);
}

static bool size_of_type(struct value name, struct value *out, struct error *err)
{
    struct type type;
    if (name.kind != VALUE_WORD)
        return refuse("sizeof needs a type", err);
    if (!type_parse(name.word, &type, err))
        return false;
    *out = value_integer(type_bytes(type));
    return true;
}

bool arithmetic_unary(enum operation operation, struct value a, struct value *out, struct error *err)
{
    static double (*const real_functions[])(double) = {
        [OP_INT] = trunc, [OP_FLOOR] = floor, [OP_CEIL] = ceil, [OP_SIN] = sin,   [OP_COS] = cos,
        [OP_SQRT] = sqrt, [OP_EXP] = exp,     [OP_LOG] = log,   [OP_LOG2] = log2,
    };
    if (operation == OP_SIZEOF)
        return size_of_type(a, out, err);
    if (!value_is_number(a))
        return not_a_number(a, err);
    double real = value_as_real(a);
    if (operation == OP_INVERT)
        return arithmetic_binary(OP_BIT_XOR, a, value_integer(-1), out, err);
    if (operation == OP_NEGATE || operation == OP_ABS)
        return arithmetic_binary(OP_MULTIPLY, a, value_integer(operation == OP_ABS && real >= 0 ? 1 : -1),
                                 out, err);
    if (operation == OP_FLOAT)
        return finite_real(real, out, err);
    if (operation >= OP_SIN)
        return finite_real(real_functions[operation](real), out, err);
    if (a.kind == VALUE_REAL)
        return whole_real(real_functions[operation](real), out, err);
    *out = value_integer(a.integer);
    return true;
}
