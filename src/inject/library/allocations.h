/* The memory that the program has given the GPU. */
#ifndef INJECT_LIBRARY_ALLOCATIONS_H
#define INJECT_LIBRARY_ALLOCATIONS_H

#include "cuda/cupti.h"
#include "inject/protocol.h"

struct span {
    uint64_t base, bytes;
    enum memory memory;
};

void allocations_hear_new(const struct cupti_call *call);
void allocations_hear_pitched(const struct cupti_call *call);
void allocations_hear_registration(const struct cupti_call *call);
void allocations_hear_map(const struct cupti_call *call);
void allocations_hear_unmap(const struct cupti_call *call);

/* False for nearly all words that are no address. It is quick enough to ask of every word in memory. */
bool allocations_may_hold(uint64_t address);
/* The allocation that holds the address. Pieces that are mapped end to end count as one. */
bool allocations_find(uint64_t address, struct span *span);

#endif
