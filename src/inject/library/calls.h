/* Hears the driver calls that the program makes, and passes each to the file that wants it. */
#ifndef INJECT_LIBRARY_CALLS_H
#define INJECT_LIBRARY_CALLS_H

#include "cuda/cupti.h"

/* Kernels that fault are noticed in any case. */
enum purpose { PURPOSE_NONE, PURPOSE_CAPTURE, PURPOSE_CHECK };
bool calls_listen(struct cupti *cupti, enum purpose given, struct error *err);

/* Most driver functions take only pointers and 64-bit numbers at first, so CUPTI lays them out as words. */
static inline uint64_t call_word(const struct cupti_call *call, size_t index)
{
    return ((const uint64_t *)call->arguments)[index];
}

/* What a call has put where its first argument points. */
static inline uint64_t call_result(const struct cupti_call *call)
{
    return *(const uint64_t *)call_word(call, 0);
}

#endif
