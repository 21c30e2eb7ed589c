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

enum float_format {
    FORMAT_INTEGER,
    FORMAT_HALF,
    FORMAT_BFLOAT,
    FORMAT_SINGLE,
    FORMAT_DOUBLE,
    FORMAT_E4M3,
    FORMAT_E5M2,
    FORMAT_E2M1
};

/* The part of a type's row that a kernel is given. The table stays on the host, in core/type.h. */
struct encoding {
    unsigned char bytes;
    unsigned char bits; /* of one number. A packed pair has two in its byte, the first in the low half */
    bool is_signed;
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

/* A float of 16 bits or fewer. */
struct narrow_float {
    int bits, fraction_bits;
    unsigned largest; /* the bits of its largest finite value */
    bool has_infinity;
};

PORTABLE struct narrow_float narrow_float_of(enum float_format format)
{
    const struct narrow_float half = {16, 10, 0x7BFF, true}, bfloat = {16, 7, 0x7F7F, true};
    const struct narrow_float e4m3 = {8, 3, 0x7E, false}, e5m2 = {8, 2, 0x7B, true}, e2m1 = {4, 1, 7, false};
    if (format == FORMAT_HALF || format == FORMAT_BFLOAT)
        return format == FORMAT_HALF ? half : bfloat;
    if (format == FORMAT_E4M3 || format == FORMAT_E5M2)
        return format == FORMAT_E4M3 ? e4m3 : e5m2;
    return e2m1;
}

PORTABLE int narrow_bias(struct narrow_float narrow)
{
    return (1 << (narrow.bits - 2 - narrow.fraction_bits)) - 1;
}

/* Rounds to the nearest. A format with no infinity stops at its largest value. */
PORTABLE bits64 real_to_narrow(struct narrow_float narrow, double real)
{
    union real64 number;
    number.real = real;
    int bias = narrow_bias(narrow), exponent = binary_exponent(real);
    bits64 sign = number.bits >> 63 << (narrow.bits - 1), limit = narrow.largest + narrow.has_infinity;
    if (exponent > bias + 1)
        return isnan(real) ? (1ULL << (narrow.bits - 1)) - 1 : sign | limit;
    exponent = exponent < 1 - bias ? 1 - bias : exponent;
    /* The leading one, and any carry from rounding, add themselves to the exponent field. */
    bits64 significand = (bits64)rint(fabs(real) * power_of_two(narrow.fraction_bits - exponent));
    bits64 magnitude = ((bits64)(exponent + bias - 1) << narrow.fraction_bits) + significand;
    return sign | (magnitude < limit ? magnitude : limit);
}

PORTABLE double narrow_to_real(struct narrow_float narrow, bits64 bits)
{
    union real64 number;
    bits64 sign = bits >> (narrow.bits - 1) << 63, magnitude = bits & ((1ULL << (narrow.bits - 1)) - 1);
    if (magnitude > narrow.largest) {
        bool is_nan = magnitude > narrow.largest + narrow.has_infinity;
        number.bits = sign | 0x7FFULL << 52 | (bits64)is_nan << 51;
        return number.real;
    }
    /* Its fields, moved to a double's places, are too small by the difference of the biases. */
    number.bits = sign | magnitude << (52 - narrow.fraction_bits);
    return number.real * power_of_two(1023 - narrow_bias(narrow));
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
    return real_to_narrow(narrow_float_of(format), real);
}

PORTABLE double real_from_bits(enum float_format format, bits64 bits)
{
    union real32 single;
    union real64 full;
    single.bits = (unsigned)bits;
    full.bits = bits;
    if (format == FORMAT_SINGLE || format == FORMAT_DOUBLE)
        return format == FORMAT_DOUBLE ? full.real : (double)single.real;
    return narrow_to_real(narrow_float_of(format), bits);
}

PORTABLE bits64 number_mask(struct encoding encoding)
{
    return ~0ULL >> (64 - encoding.bits);
}

PORTABLE double number_value(struct encoding encoding, bits64 bits)
{
    unsigned unused = 64U - encoding.bits;
    if (encoding.format != FORMAT_INTEGER)
        return real_from_bits(encoding.format, bits);
    return encoding.is_signed ? (double)((long long)(bits << unused) >> unused) : (double)bits;
}

/* Its place in the order of all the type's values, so that neighbours differ by one. Both zeros share one. */
PORTABLE bits64 number_rank(struct encoding encoding, bits64 bits)
{
    bits64 sign = 1ULL << (encoding.bits - 1);
    if (encoding.format == FORMAT_INTEGER)
        return encoding.is_signed ? bits ^ sign : bits;
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
}

#endif
