#include "core/type.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define SCALAR_ROW(tag, ...) [tag] = {__VA_ARGS__},
static const struct scalar_row scalar_rows[] = {SCALAR_TYPES(SCALAR_ROW)};

/* Other spellings that a space file may use. */
static const struct alias {
    const char *name;
    enum scalar scalar;
    bool has_vectors;
} aliases[] = {
    {"char", SCALAR_INT8, true},
    {"uchar", SCALAR_UINT8, true},
    {"bool", SCALAR_UINT8, false},
    {"short", SCALAR_INT16, true},
    {"short int", SCALAR_INT16, false},
    {"ushort", SCALAR_UINT16, true},
    {"unsigned short int", SCALAR_UINT16, false},
    {"int", SCALAR_INT32, true},
    {"signed int", SCALAR_INT32, false},
    {"uint", SCALAR_UINT32, true},
    {"unsigned", SCALAR_UINT32, false},
    {"long", SCALAR_INT64, true},
    {"long int", SCALAR_INT64, false},
    {"longlong", SCALAR_INT64, true},
    {"long long int", SCALAR_INT64, false},
    {"ptrdiff_t", SCALAR_INT64, false},
    {"ssize_t", SCALAR_INT64, false},
    {"ulong", SCALAR_UINT64, true},
    {"ulonglong", SCALAR_UINT64, true},
    {"unsigned long", SCALAR_UINT64, false},
    {"unsigned long int", SCALAR_UINT64, false},
    {"unsigned long long int", SCALAR_UINT64, false},
    {"long unsigned int", SCALAR_UINT64, false},
    {"long long unsigned int", SCALAR_UINT64, false},
    {"size_t", SCALAR_UINT64, false},
    {"half", SCALAR_FLOAT16, true},
    {"__half", SCALAR_FLOAT16, true},
    {"nv_bfloat16", SCALAR_BFLOAT16, true},
    {"__nv_bfloat16", SCALAR_BFLOAT16, true},
    {"float", SCALAR_FLOAT32, true},
    {"double", SCALAR_FLOAT64, true},
};

const struct scalar_row *scalar_row(enum scalar scalar)
{
    return &scalar_rows[scalar];
}

struct encoding scalar_encoding(enum scalar scalar)
{
    return scalar_rows[scalar].encoding;
}

unsigned scalar_bytes(enum scalar scalar)
{
    return scalar_rows[scalar].encoding.bytes;
}

unsigned scalar_numbers(enum scalar scalar)
{
    return 8 * scalar_bytes(scalar) / scalar_rows[scalar].encoding.bits;
}

bool scalar_is_float(enum scalar scalar)
{
    return scalar_rows[scalar].encoding.format != FORMAT_INTEGER;
}

bool scalar_is_signed(enum scalar scalar)
{
    return scalar_rows[scalar].encoding.is_signed;
}

bool scalar_is_struct(enum scalar scalar)
{
    return scalar_is_float(scalar) && scalar_bytes(scalar) < sizeof(float);
}

bits64 float_encode(enum scalar scalar, double real)
{
    return real_to_bits(scalar_rows[scalar].encoding.format, real);
}

double float_decode(enum scalar scalar, bits64 bits)
{
    return real_from_bits(scalar_rows[scalar].encoding.format, bits);
}

/* What follows `stem` in `name`, or null if it does not start so. */
static const char *after(const char *name, const char *stem)
{
    return strncasecmp(name, stem, strlen(stem)) == 0 ? name + strlen(stem) : NULL;
}

/* As in "int8", "int8_t" or "signed char". */
static bool names_row(const char *name, const struct scalar_row *row)
{
    const char *rest = after(name, row->name);
    if (rest && (!*rest || !strcasecmp(rest, "_t")))
        return true;
    return !strcasecmp(name, row->c_name);
}

/* 1 for the alias itself, 4 for its vector as in "float4", and zero for any other name. */
static uint32_t lanes_named(const char *name, const struct alias *alias)
{
    const char *rest = after(name, alias->name);
    if (!rest)
        return 0;
    if (!*rest)
        return 1;
    bool is_vector = alias->has_vectors && rest[0] >= '1' && rest[0] <= '4' && !rest[1];
    return is_vector ? (uint32_t)(rest[0] - '0') : 0;
}

bool type_parse(const char *name, struct type *type, struct error *err)
{
    name = after(name, "std::") ? after(name, "std::") : name;
    for (size_t i = 0; i < COUNT_OF(scalar_rows); i++) {
        *type = (struct type){(enum scalar)i, 1};
        if (names_row(name, &scalar_rows[i]))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        uint32_t lanes = lanes_named(name, &aliases[i]);
        *type = (struct type){aliases[i].scalar, MAX(lanes, 1)};
        if (lanes)
            return true;
    }
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(scalar_rows); i++)
        spelling_offer(&spelling, scalar_rows[i].name);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        spelling_offer(&spelling, aliases[i].name);
    error_write(err, ERROR_INPUT, "unknown type %s", name);
    error_write_hint(err, strchr(name, '*') ? "for a pointer, give its elements' type and a count"
                                            : "types are int8 to uint64, float16, bfloat16, float32, "
                                              "float64, float8_e4m3, float8_e5m2, float4_e2m1x2, int4x2, "
                                              "their C spellings, and vectors such as float4");
    return spelling_suggest(&spelling, err);
}

bool type_is_integer_vector(struct type type)
{
    return type.lanes > 1 && !scalar_is_float(type.scalar);
}

uint32_t type_bytes(struct type type)
{
    return scalar_bytes(type.scalar) * type.lanes;
}

uint32_t type_alignment(struct type type)
{
    return type.lanes == 3 ? scalar_bytes(type.scalar) : MIN(type_bytes(type), 16);
}

/* A format with no infinity gives its largest value for any that is larger. */
static bool float_fits(enum scalar scalar, double real, double rounded)
{
    if (!isfinite(real))
        return !isfinite(rounded);
    return isfinite(rounded) && fabs(real) <= fmax(1, fabs(rounded) * (1 + scalar_rows[scalar].epsilon / 2));
}

bool scalar_encode(enum scalar scalar, struct value value, uint64_t *bits, struct error *err)
{
    if (!value_is_number(value))
        return error_set(err, ERROR_INPUT, "a number is needed here");
    double real = value_as_real(value);
    bool fits = false;
    if (scalar_is_float(scalar)) {
        *bits = float_encode(scalar, real);
        fits = float_fits(scalar, real, float_decode(scalar, *bits));
    } else {
        long double number = value.kind == VALUE_REAL ? (long double)real : (long double)value.integer;
        long double span = ldexpl(1, scalar_encoding(scalar).bits);
        long double lowest = scalar_is_signed(scalar) ? -span / 2 : 0;
        fits = number == floorl(number) && number >= lowest && number < lowest + span;
        long double unsigned_form = number < 0 ? number + span : number;
        *bits = fits ? (uint64_t)unsigned_form : 0;
    }
    if (scalar_numbers(scalar) == 2)
        *bits |= *bits << 4;
    if (fits)
        return true;
    if (value.kind == VALUE_REAL)
        return error_set(err, ERROR_INPUT, "%s does not fit %s", format_real(real).text,
                         scalar_rows[scalar].name);
    return error_set(err, ERROR_INPUT, "%" PRId64 " does not fit %s", value.integer,
                     scalar_rows[scalar].name);
}

struct short_text scalar_format(enum scalar scalar, uint64_t bits)
{
    struct short_text out;
    unsigned unused = 64U - scalar_encoding(scalar).bits;
    if (scalar_is_float(scalar))
        snprintf(out.text, sizeof out.text, "%.*g", scalar == SCALAR_FLOAT64 ? 17 : 8,
                 float_decode(scalar, bits));
    else if (scalar_is_signed(scalar))
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)(bits << unused) >> unused);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    return out;
}
