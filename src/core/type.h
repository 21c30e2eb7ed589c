/* Element types. */
#ifndef CORE_TYPE_H
#define CORE_TYPE_H

#include "core/scalars.h"
#include "core/value.h"

struct scalar_row {
    const char *name; /* stored keys hold it, so it never changes */
    struct encoding encoding;
    bool is_signed;
    const char *c_name;
    const char *vector_stem; /* "uchar", as in uchar4 */
    const char *npy_code;    /* null where NumPy has none */
    double rtol;             /* the default */
    double spread;           /* the default atol of an array, as a share of its typical magnitude */
};

/* A tag, then its struct scalar_row. The order means nothing. A new float format goes in core/scalars.h. */
// clang-format off
#define SCALAR_TYPES(X) \
    X(SCALAR_INT8,     "int8",     {1, FORMAT_INTEGER}, true,  "signed char",        "char",          "i1", 0,      0) \
    X(SCALAR_UINT8,    "uint8",    {1, FORMAT_INTEGER}, false, "unsigned char",      "uchar",         "u1", 0,      0) \
    X(SCALAR_INT16,    "int16",    {2, FORMAT_INTEGER}, true,  "short",              "short",         "i2", 0,      0) \
    X(SCALAR_UINT16,   "uint16",   {2, FORMAT_INTEGER}, false, "unsigned short",     "ushort",        "u2", 0,      0) \
    X(SCALAR_INT32,    "int32",    {4, FORMAT_INTEGER}, true,  "int",                "int",           "i4", 0,      0) \
    X(SCALAR_UINT32,   "uint32",   {4, FORMAT_INTEGER}, false, "unsigned int",       "uint",          "u4", 0,      0) \
    X(SCALAR_INT64,    "int64",    {8, FORMAT_INTEGER}, true,  "long long",          "longlong",      "i8", 0,      0) \
    X(SCALAR_UINT64,   "uint64",   {8, FORMAT_INTEGER}, false, "unsigned long long", "ulonglong",     "u8", 0,      0) \
    X(SCALAR_FLOAT16,  "float16",  {2, FORMAT_HALF},    true,  "__half",             "half",          "f2", 2e-3,   4e-3) \
    X(SCALAR_BFLOAT16, "bfloat16", {2, FORMAT_BFLOAT},  true,  "__nv_bfloat16",      "__nv_bfloat16", NULL, 1.6e-2, 3.2e-2) \
    X(SCALAR_FLOAT32,  "float32",  {4, FORMAT_SINGLE},  true,  "float",              "float",         "f4", 1e-5,   5e-5) \
    X(SCALAR_FLOAT64,  "float64",  {8, FORMAT_DOUBLE},  true,  "double",             "double",        "f8", 1e-12,  5e-12)
// clang-format on

#define SCALAR_TAG(tag, ...) tag,
enum scalar { SCALAR_TYPES(SCALAR_TAG) SCALAR_COUNT };
#undef SCALAR_TAG

const struct scalar_row *scalar_row(enum scalar scalar) NEVER_NULL;
struct encoding scalar_encoding(enum scalar scalar);
unsigned scalar_bytes(enum scalar scalar);
bool scalar_is_float(enum scalar scalar);
bool scalar_is_signed(enum scalar scalar);
/* True for floats that C lacks, such as __half, which CUDA's headers define as structs. */
bool scalar_is_struct(enum scalar scalar);

/* For floats only. */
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

/* Fails if the value is no number, or does not fit the type. */
bool scalar_encode(enum scalar scalar, struct value value, uint64_t *bits, struct error *err);
struct short_text scalar_format(enum scalar scalar, uint64_t bits);

struct tolerance {
    double rtol, atol;
};

#endif
