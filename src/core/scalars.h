/* The bits of each element type. Compiled for the host and for the GPU, so it includes nothing. */
#ifndef CORE_SCALARS_H
#define CORE_SCALARS_H

#ifdef __CUDACC__
#define PORTABLE static __device__ __forceinline__
#else
#include <math.h>
#include <stdbool.h>
#define PORTABLE static inline
#endif

typedef unsigned long long bits64;

/* Signed and unsigned integers alternate, by size; the floats follow. */
enum scalar {
    SCALAR_INT8,
    SCALAR_UINT8,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT32,
    SCALAR_UINT32,
    SCALAR_INT64,
    SCALAR_UINT64,
    SCALAR_FLOAT16,
    SCALAR_BFLOAT16,
    SCALAR_FLOAT32,
    SCALAR_FLOAT64,
};

union real32 {
    float real;
    unsigned bits;
};

union real64 {
    double real;
    bits64 bits;
};

PORTABLE bool scalar_is_float(enum scalar scalar)
{
    return scalar >= SCALAR_FLOAT16;
}

PORTABLE bool scalar_is_signed(enum scalar scalar)
{
    return scalar_is_float(scalar) || scalar % 2 == 0;
}

PORTABLE unsigned scalar_bytes(enum scalar scalar)
{
    if (!scalar_is_float(scalar))
        return 1U << (scalar / 2);
    return scalar == SCALAR_FLOAT64 ? 8 : scalar == SCALAR_FLOAT32 ? 4 : 2;
}

PORTABLE bits64 scalar_load(const void *address, unsigned bytes)
{
    if (bytes <= 2)
        return bytes == 1 ? *(const unsigned char *)address : *(const unsigned short *)address;
    return bytes == 4 ? *(const unsigned *)address : *(const bits64 *)address;
}

PORTABLE void scalar_store(void *address, unsigned bytes, bits64 bits)
{
    if (bytes == 1)
        *(unsigned char *)address = (unsigned char)bits;
    else if (bytes == 2)
        *(unsigned short *)address = (unsigned short)bits;
    else if (bytes == 4)
        *(unsigned *)address = (unsigned)bits;
    else
        *(bits64 *)address = bits;
}

PORTABLE double power_of_two(int exponent)
{
    union real64 power;
    power.bits = (bits64)(1023 + exponent) << 52;
    return power.real;
}

PORTABLE int binary_exponent(double real)
{
    union real64 number;
    number.real = real;
    return (int)(number.bits >> 52 & 0x7FF) - 1023;
}

/* Rounds to a 16-bit float whose fraction has `fraction_bits` bits: 10 for half, 7 for bfloat16. */
PORTABLE bits64 real_to_16_bits(double real, int fraction_bits)
{
    union real64 number;
    number.real = real;
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = binary_exponent(real);
    bits64 sign = number.bits >> 63 << 15, infinity = (bits64)(2 * bias + 1) << fraction_bits;
    if (exponent > bias)
        return isnan(real) ? 0x7FFF : sign | infinity;
    exponent = exponent < 1 - bias ? 1 - bias : exponent;
    /* The leading one, and any carry from rounding, add themselves to the exponent field. */
    bits64 significand = (bits64)rint(fabs(real) * power_of_two(fraction_bits - exponent));
    return sign | (((bits64)(exponent + bias - 1) << fraction_bits) + significand);
}

PORTABLE bits64 float_encode(enum scalar scalar, double real)
{
    union real32 single;
    union real64 full;
    single.real = (float)real;
    full.real = real;
    if (scalar >= SCALAR_FLOAT32)
        return scalar == SCALAR_FLOAT32 ? single.bits : full.bits;
    return real_to_16_bits(real, scalar == SCALAR_FLOAT16 ? 10 : 7);
}

PORTABLE double float_decode(enum scalar scalar, bits64 bits)
{
    union real32 single;
    union real64 full;
    full.bits = bits;
    single.bits = (unsigned)(scalar == SCALAR_FLOAT32 ? bits : bits << 16);
    if (scalar != SCALAR_FLOAT16)
        return scalar == SCALAR_FLOAT64 ? full.real : (double)single.real;
    /* A half's fields, moved to a float's places, are too small by the difference of the biases. */
    bool special = (bits & 0x7C00) == 0x7C00;
    single.bits = (unsigned)((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13 | (special ? 0x7F800000U : 0));
    return (double)single.real * power_of_two(112);
}

#endif
