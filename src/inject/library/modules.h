/* Keeps the code of each module that has a wanted kernel, as the program loads it. */
#ifndef INJECT_LIBRARY_MODULES_H
#define INJECT_LIBRARY_MODULES_H

#include "cuda/cupti.h"
#include "cuda/inspector.h"
#include "source/cubin.h"

struct module {
    const char *name; /* of its files */
    struct cubin cubin;
};

void modules_hear_code(const struct cupti_module *loaded);
void modules_hear_load(const struct cupti_call *call);
void modules_hear_library(const struct cupti_call *call);
void modules_hear_member(const struct cupti_call *call);
void modules_hear_kernel(const struct cupti_call *call);
void modules_hear_unload(const struct cupti_call *call);

/* Null if its code was not seen. `launched` is the handle that the program gave, and `owner` its module. */
const struct module *modules_find(CUfunction launched, CUmodule owner, const char *symbol,
                                  uint32_t registers);

#endif
