#include "core/math_unit.h"

const char *const math_unit_names[] = {"",        "float32",  "float64", "float64_tensor", "tf32",
                                       "float16", "bfloat16", "fp8",     "int8",           NULL};

static const struct {
    const char *peak;
    unsigned depth;
} rows[MATH_UNIT_COUNT] = {
    [MATH_UNKNOWN] = {"arithmetic peak", 1},
    [MATH_FLOAT32] = {"FP32 peak", 1},
    [MATH_FLOAT64] = {"FP64 peak", 1},
    [MATH_FLOAT64_TENSOR] = {"FP64 tensor peak", 4},
    [MATH_TF32] = {"tf32 tensor peak", 8},
    [MATH_FLOAT16] = {"float16 tensor peak", 16},
    [MATH_BFLOAT16] = {"bfloat16 tensor peak", 16},
    [MATH_FP8] = {"fp8 tensor peak", 32},
    [MATH_INT8] = {"int8 tensor peak", 32},
};

const char *math_unit_peak_text(enum math_unit unit)
{
    return rows[unit].peak;
}

unsigned math_unit_depth(enum math_unit unit)
{
    return rows[unit].depth;
}
