/* Numbers to bits and back. NVRTC compiles this too, so for the GPU it includes nothing. */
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

enum float_format { FORMAT_INTEGER, FORMAT_HALF, FORMAT_BFLOAT, FORMAT_SINGLE, FORMAT_DOUBLE };

/* The part of a type's row that a kernel is given. The table stays on the host, in core/type.h. */
struct encoding {
    unsigned short bytes; /* if wider, the survey kernel passes 32 registers on sm_90, and loses occupancy */
    enum float_format format;
};

union real32 {
    float real;
    unsigned bits;
};

union real64 {
    double real;
    bits64 bits;
};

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

PORTABLE double half_to_real(bits64 bits)
{
    union real32 single;
    bool not_finite = (bits & 0x7C00) == 0x7C00;
    single.bits = (unsigned)((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13 | (not_finite ? 0x7F800000U : 0));
    /* A half's fields, moved to a float's places, are too small by the difference of the biases. */
    return (double)single.real * power_of_two(112);
}

/* For float formats. These two run in the kernels' inner loops, where a `switch` costs more branches. */
PORTABLE bits64 real_to_bits(enum float_format format, double real)
{
    union real32 single;
    union real64 full;
    single.real = (float)real;
    full.real = real;
    if (format == FORMAT_SINGLE || format == FORMAT_DOUBLE)
        return format == FORMAT_SINGLE ? single.bits : full.bits;
    return real_to_16_bits(real, format == FORMAT_HALF ? 10 : 7);
}

PORTABLE double real_from_bits(enum float_format format, bits64 bits)
{
    if (format == FORMAT_HALF)
        return half_to_real(bits);
    union real32 single;
    union real64 full;
    /* A bfloat16 is the top half of a float. */
    single.bits = (unsigned)bits << (format == FORMAT_BFLOAT ? 16 : 0);
    full.bits = bits;
    return format == FORMAT_DOUBLE ? full.real : (double)single.real;
}

#endif
