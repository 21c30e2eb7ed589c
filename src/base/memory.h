/* Allocation that aborts on exhaustion, and arenas that free many objects at once. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NEVER_NULL __attribute__((returns_nonnull))

static inline uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

bool memory_is_zeros(const void *bytes, size_t size);

/* Zeroed. Release with free. */
void *memory_new(size_t count, size_t size) NEVER_NULL;
void *memory_resize(void *items, size_t count, size_t size) NEVER_NULL;
/* Makes room for one more zeroed item in a heap array that has only ever grown this way. */
void *memory_grow(void *items, size_t count, size_t size) NEVER_NULL;

/* Zero-initialise it. All that it hands out is zeroed and lives until arena_free. */
struct arena {
    struct arena_block *blocks;
};

void *arena_new(struct arena *arena, size_t count, size_t size) NEVER_NULL;
/* The copy is followed by a zero byte. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size) NEVER_NULL;
char *arena_text(struct arena *arena, const char *text) NEVER_NULL;
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size) NEVER_NULL;
void arena_free(struct arena *arena);

/* Each appends a zeroed item to `items`, counts it, and yields its address. */
#define HEAP_PUSH(items, count) ((items) = memory_grow(items, count, sizeof *(items)), &(items)[(count)++])
#define ARENA_PUSH(arena, items, count)                                                                      \
    ((items) = arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])

#endif
