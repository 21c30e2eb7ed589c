#include "inject/run/aliasing.h"

#include "cuda/relay.h"

enum { ANSWER_BITS = 6 };

static _Atomic uint64_t release_count;

struct answer {
    uint64_t pointer, start, context_id, release_count;
};

uint64_t allocation_of(uint64_t pointer, uint64_t context_id)
{
    static _Thread_local struct answer answers[1 << ANSWER_BITS];
    struct answer *answer = &answers[pointer * UINT64_C(0x9E3779B97F4A7C15) >> (64 - ANSWER_BITS)];
    const uint64_t releases = release_count;
    if (answer->start && answer->pointer == pointer && answer->context_id == context_id &&
        answer->release_count == releases)
        return answer->start;
    *answer = (struct answer){pointer, 0, context_id, releases};
    if (relay.pointer_attributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_RANGE_START_ADDR},
                                 &(void *){&answer->start}, pointer))
        answer->start = 0;
    return answer->start;
}

void allocations_note_release(void)
{
    release_count++;
}
