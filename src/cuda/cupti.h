/* CUPTI's activity records and launch callbacks. Declared here, as toolkits often lack its headers. */
#ifndef CUDA_CUPTI_H
#define CUDA_CUPTI_H

#include "base/memory.h"

#include <stdint.h>

enum {
    CUPTI_KIND_JIT = 52,
    CUPTI_KIND_KERNEL = 10,
    CUPTI_KIND_COPY = 1,
    CUPTI_KIND_MEMSET = 2,
    CUPTI_DRIVER_CALLS = 1,
    CUPTI_RUNTIME_CALLS = 2,
    CUPTI_CALL_LIMIT = 2048, /* above the number of any function */
    CUPTI_RESOURCES = 3,
    CUPTI_MODULE_LOADED = 6,
    CUPTI_JIT_CACHE_LOAD = 1,
    CUPTI_JIT_COMPILE = 3,
    CUPTI_FLUSH_FORCED = 1
};

/* The start of CUpti_ActivityJit, which later versions only extend. */
struct cupti_jit {
    uint32_t kind, entry_type, operation, device;
    uint64_t start, end;
};

/* The start of CUpti_ActivityKernel, likewise. */
struct cupti_kernel {
    uint32_t kind;
    uint8_t cache_preference, unused_byte; /* the low four bits are the CUfunc_cache that was asked for */
    uint16_t registers;
    uint32_t unused_head[2];
    uint64_t start, end;
    uint32_t unused_identities[5];
    int32_t grid[3], block[3], static_shared, dynamic_shared;
    uint32_t unused_memory[5];
    const char *name;
    uint64_t unused_history[4];
    uint64_t graph_node;
};

/* The start of CUpti_ActivityMemcpy, and of CUpti_ActivityMemset. */
struct cupti_copy {
    uint32_t kind, unused_head;
    uint64_t bytes, start, end;
};

/* CUpti_ResourceData, as a loaded module has it. */
struct cupti_resource {
    void *context, *stream;
    const struct cupti_module {
        uint32_t number;
        size_t size;
        const unsigned char *cubin;
    } * module;
};

/* The start of CUpti_CallbackData. `arguments` is a struct of the driver function's own. */
struct cupti_call {
    int is_leaving;
    const char *function;
    const void *arguments;
    const int *status;
    const char *symbol;
};

/* `data` is a cupti_call, or in the domain of resources a cupti_resource. */
typedef void cupti_hear(void *context, int domain, uint32_t function, const void *data);
typedef void cupti_give(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void cupti_take(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used);

struct cupti {
    int (*set_callbacks)(cupti_give *give, cupti_take *take);
    int (*enable)(int kind);
    int (*next_record)(uint8_t *buffer, size_t used, const uint32_t **kind);
    int (*flush)(uint32_t flags);
    int (*explain)(int status, const char **text);
    int (*subscribe)(void **subscriber, cupti_hear *hear, void *context);
    int (*listen)(uint32_t on, void *subscriber, int domain, uint32_t function);
    int (*timestamp)(uint64_t *now);
    int (*name_of)(int domain, uint32_t function, const char **name);
};

/* Gives the handle, or null. */
void *cupti_open(struct cupti *cupti, const char *path, struct error *err);
bool cupti_start(struct cupti *cupti, const char *path, int kind, cupti_give *give, cupti_take *take,
                 struct error *err);
/* Has `hear` called when a module is loaded, and on entering and leaving each function that is wanted.
 */
bool cupti_listen(struct cupti *cupti, bool (*is_wanted)(int domain, uint32_t function, const char *name),
                  cupti_hear *hear, struct error *err);

#endif
