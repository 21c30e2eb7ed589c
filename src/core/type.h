/* Element types. */
#ifndef CORE_TYPE_H
#define CORE_TYPE_H

#include "core/scalars.h"
#include "core/value.h"

struct scalar_row {
    const char *name; /* stored keys hold it, so it never changes */
    struct encoding encoding;
    const char *c_name;
    const char *vector_stem; /* "uchar", as in uchar4; null if it has no vectors */
    const char *npy_code;    /* null where NumPy has none */
    double epsilon;          /* of a float: the step from 1 to the next value */
};

/* A tag, then its struct scalar_row. The order means nothing. A new float format goes in core/scalars.h. */
// clang-format off
#define SCALAR_TYPES(X) \
    X(SCALAR_INT8,     "int8",          {1,  8, true,  FORMAT_INTEGER}, "signed char",        "char",          "i1", 0) \
    X(SCALAR_UINT8,    "uint8",         {1,  8, false, FORMAT_INTEGER}, "unsigned char",      "uchar",         "u1", 0) \
    X(SCALAR_INT16,    "int16",         {2, 16, true,  FORMAT_INTEGER}, "short",              "short",         "i2", 0) \
    X(SCALAR_UINT16,   "uint16",        {2, 16, false, FORMAT_INTEGER}, "unsigned short",     "ushort",        "u2", 0) \
    X(SCALAR_INT32,    "int32",         {4, 32, true,  FORMAT_INTEGER}, "int",                "int",           "i4", 0) \
    X(SCALAR_UINT32,   "uint32",        {4, 32, false, FORMAT_INTEGER}, "unsigned int",       "uint",          "u4", 0) \
    X(SCALAR_INT64,    "int64",         {8, 64, true,  FORMAT_INTEGER}, "long long",          "longlong",      "i8", 0) \
    X(SCALAR_UINT64,   "uint64",        {8, 64, false, FORMAT_INTEGER}, "unsigned long long", "ulonglong",     "u8", 0) \
    X(SCALAR_INT4X2,   "int4x2",        {1,  4, true,  FORMAT_INTEGER}, "unsigned char",      NULL,            NULL, 0) \
    X(SCALAR_FLOAT4X2, "float4_e2m1x2", {1,  4, true,  FORMAT_E2M1},    "__nv_fp4x2_e2m1",    NULL,            NULL, 0x1p-1) \
    X(SCALAR_E4M3,     "float8_e4m3",   {1,  8, true,  FORMAT_E4M3},    "__nv_fp8_e4m3",      NULL,            NULL, 0x1p-3) \
    X(SCALAR_E5M2,     "float8_e5m2",   {1,  8, true,  FORMAT_E5M2},    "__nv_fp8_e5m2",      NULL,            NULL, 0x1p-2) \
    X(SCALAR_FLOAT16,  "float16",       {2, 16, true,  FORMAT_HALF},    "__half",             "half",          "f2", 0x1p-10) \
    X(SCALAR_BFLOAT16, "bfloat16",      {2, 16, true,  FORMAT_BFLOAT},  "__nv_bfloat16",      "__nv_bfloat16", NULL, 0x1p-7) \
    X(SCALAR_FLOAT32,  "float32",       {4, 32, true,  FORMAT_SINGLE},  "float",              "float",         "f4", 0x1p-23) \
    X(SCALAR_FLOAT64,  "float64",       {8, 64, true,  FORMAT_DOUBLE},  "double",             "double",        "f8", 0x1p-52)
// clang-format on

#define SCALAR_TAG(tag, ...) tag,
enum scalar { SCALAR_TYPES(SCALAR_TAG) SCALAR_COUNT };
#undef SCALAR_TAG

const struct scalar_row *scalar_row(enum scalar scalar) NEVER_NULL;
struct encoding scalar_encoding(enum scalar scalar);
unsigned scalar_bytes(enum scalar scalar);
/* How many numbers it holds: two for a packed pair, and otherwise one. */
unsigned scalar_numbers(enum scalar scalar);
bool scalar_is_float(enum scalar scalar);
bool scalar_is_signed(enum scalar scalar);
/* True for floats that C lacks, such as __half, which CUDA's headers define as structs. */
bool scalar_is_struct(enum scalar scalar);

/* For one number of a float type. */
bits64 float_encode(enum scalar scalar, double real);
double float_decode(enum scalar scalar, bits64 bits);

struct type {
    enum scalar scalar;
    uint32_t lanes; /* 4 for float4 */
};

/* Takes our names, C's and CUDA's, in any letter case. */
bool type_parse(const char *name, struct type *type, struct error *err);
uint32_t type_bytes(struct type type);
uint32_t type_alignment(struct type type);
bool type_is_integer_vector(struct type type);

/* Fails if the value is no number, or does not fit the type. A packed pair gets it in both halves. */
bool scalar_encode(enum scalar scalar, struct value value, uint64_t *bits, struct error *err);
/* Of one number. */
struct short_text scalar_format(enum scalar scalar, uint64_t bits);

#endif
