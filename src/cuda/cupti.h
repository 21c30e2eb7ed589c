/* CUPTI's records of JIT work. Declared here, as toolkits often come without its headers. */
#ifndef CUDA_CUPTI_H
#define CUDA_CUPTI_H

#include "base/memory.h"

#include <stdint.h>

enum { CUPTI_KIND_JIT = 52, CUPTI_JIT_CACHE_LOAD = 1, CUPTI_JIT_COMPILE = 3, CUPTI_FLUSH_FORCED = 1 };

/* The start of CUpti_ActivityJit, which later versions only extend. */
struct cupti_jit {
    uint32_t kind, entry_type, operation, device;
    uint64_t start, end;
};

typedef void cupti_give(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void cupti_take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

struct cupti {
    int (*set_callbacks)(cupti_give *give, cupti_take *take);
    int (*enable)(int kind);
    int (*next_record)(uint8_t *buffer, size_t used, struct cupti_jit **record);
    int (*flush)(uint32_t flags);
    int (*explain)(int status, const char **text);
};

/* Gives the handle, or null. */
void *cupti_open(struct cupti *cupti, const char *path, struct error *err);
bool cupti_start(struct cupti *cupti, const char *path, cupti_give *give, cupti_take *take,
                 struct error *err);

#endif
