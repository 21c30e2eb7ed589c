#include "inject/library/allocations.h"

#include "cuda/inspector.h"
#include "inject/library/calls.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MARK_COUNT = 1 << 20 };
static const uint64_t LOWEST_ADDRESS = 1 << 20, ADDRESS_END = UINT64_C(1) << 57;

/* For each granule of address space that has ever been allocated, its number, in a slot that the number's low
 * bits choose. A slot that two granules want matches any. */
static _Atomic uint32_t marks[MARK_COUNT];
static const uint32_t ANY_GRANULE = UINT32_MAX;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct span *pieces; /* from cuMemMap; an unmapped one has no bytes */
static size_t piece_count;

static void mark(uint64_t base, uint64_t bytes)
{
    for (uint64_t granule = base / POOL_GRANULE; granule <= (base + bytes) / POOL_GRANULE; granule++) {
        uint32_t known = atomic_exchange(&marks[granule % MARK_COUNT], (uint32_t)granule);
        if (known && known != (uint32_t)granule)
            marks[granule % MARK_COUNT] = ANY_GRANULE;
    }
}

bool allocations_may_hold(uint64_t address)
{
    if (address < POOL_GRANULE || address >= ADDRESS_END)
        return false;
    uint64_t granule = address / POOL_GRANULE;
    uint32_t known = atomic_load_explicit(&marks[granule % MARK_COUNT], memory_order_relaxed);
    return known == (uint32_t)granule || known == ANY_GRANULE;
}

void allocations_hear_new(const struct cupti_call *call)
{
    mark(call_result(call), call_word(call, 1));
}

void allocations_hear_pitched(const struct cupti_call *call)
{
    mark(call_result(call), *(const size_t *)call_word(call, 1) * call_word(call, 3));
}

void allocations_hear_registration(const struct cupti_call *call)
{
    mark(call_word(call, 0), call_word(call, 1));
}

void allocations_hear_map(const struct cupti_call *call)
{
    mark(call_word(call, 0), call_word(call, 1));
    pthread_mutex_lock(&lock);
    size_t slot = 0;
    while (slot < piece_count && pieces[slot].bytes)
        slot++;
    *(slot < piece_count ? &pieces[slot] : HEAP_PUSH(pieces, piece_count)) =
        (struct span){call_word(call, 0), call_word(call, 1), MEMORY_DEVICE};
    pthread_mutex_unlock(&lock);
}

void allocations_hear_unmap(const struct cupti_call *call)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < piece_count; i++)
        if (pieces[i].base - call_word(call, 0) < call_word(call, 1))
            pieces[i] = (struct span){0};
    pthread_mutex_unlock(&lock);
}

/* Widens the span by the piece that holds this address, if there is one. */
static bool add_piece(uint64_t address, struct span *span)
{
    for (const struct span *piece = pieces; piece && piece < pieces + piece_count; piece++) {
        if (address - piece->base < piece->bytes) {
            span->base = span->bytes ? MIN(span->base, piece->base) : piece->base;
            span->bytes += piece->bytes;
            return true;
        }
    }
    return false;
}

static bool find_pieces(uint64_t address, struct span *span)
{
    pthread_mutex_lock(&lock);
    bool found = add_piece(address, span);
    while (found && (add_piece(span->base + span->bytes, span) || add_piece(span->base - 1, span)))
        continue;
    pthread_mutex_unlock(&lock);
    return found;
}

bool allocations_find(uint64_t address, struct span *span)
{
    unsigned type = 0, managed = 0;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    *span = (struct span){0};
    if (address < LOWEST_ADDRESS || address >= ADDRESS_END)
        return false;
    if (find_pieces(address, span))
        return true;
    if (inspector.pointer_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) ||
        inspector.find_allocation(&base, &bytes, address) || address - base >= bytes)
        return false;
    inspector.pointer_attribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    *span = (struct span){base, bytes, type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE};
    span->memory = managed ? MEMORY_MANAGED : span->memory;
    mark(base, bytes); /* it may be from a call that is not heard, such as a graph's own */
    return true;
}
