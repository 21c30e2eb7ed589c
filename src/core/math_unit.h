/* The part of an SM that does a kernel's arithmetic, and so sets its peak. */
#ifndef CORE_MATH_UNIT_H
#define CORE_MATH_UNIT_H

#include "base/memory.h"

/* Those of the tensor cores come last, from the slowest to the fastest. */
enum math_unit {
    MATH_UNKNOWN,
    MATH_FLOAT32,
    MATH_FLOAT64,
    MATH_FLOAT64_TENSOR,
    MATH_TF32,
    MATH_FLOAT16,
    MATH_BFLOAT16,
    MATH_FP8,
    MATH_INT8,
    MATH_UNIT_COUNT,
    FIRST_TENSOR_UNIT = MATH_FLOAT64_TENSOR,
};

/* No other architecture has wgmma. */
enum { WGMMA_ARCH = 90 };

/* As space files, the store and JSON have them. The first is empty, and a null follows the last. */
extern const char *const math_unit_names[];

static inline bool math_unit_is_tensor(enum math_unit unit)
{
    return unit >= FIRST_TENSOR_UNIT;
}

/* As in "FP32 peak" or "bfloat16 tensor peak". */
const char *math_unit_peak_text(enum math_unit unit) NEVER_NULL;
/* The multiply-adds along k in each of its instructions, which take 32 bytes of a row. */
unsigned math_unit_depth(enum math_unit unit);

#endif
