#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer knows only an arena's blocks, so it is told where each object in them ends. */
#ifdef SANITIZED
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 64 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GAP_BYTES = 0 };
#endif

enum { FIRST_BLOCK_BYTES = 2048, LARGEST_BLOCK_BYTES = 1 << 20, FIRST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *next;
    size_t used, capacity;
    max_align_t bytes[];
};

static void *required(void *memory)
{
    if (!memory) {
        fputs("gputune: out of memory\n", stderr);
        abort();
    }
    return memory;
}

bool memory_is_zeros(const void *bytes, size_t size)
{
    return !size || (!*(const char *)bytes && !memcmp(bytes, (const char *)bytes + 1, size - 1));
}

void *memory_new(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *items, size_t count, size_t size)
{
    return required(reallocarray(items, count ? count : 1, size));
}

/* Capacity doubles, so it follows from the count and need not be kept. */
static bool is_full(size_t count)
{
    return count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
}

void *memory_grow(void *items, size_t count, size_t size)
{
    if (is_full(count))
        items = memory_resize(items, count ? 2 * count : FIRST_CAPACITY, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

void *arena_new(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        required(NULL);
    bytes = round_up(bytes + GAP_BYTES, _Alignof(max_align_t));
    struct arena_block *block = arena->blocks;
    if (!block || block->capacity - block->used < bytes) {
        size_t usual = block ? MIN(2 * block->capacity, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        size_t capacity = MAX(usual, bytes);
        block = memory_new(1, sizeof *block + capacity);
        block->next = arena->blocks;
        block->capacity = capacity;
        arena->blocks = block;
        ASAN_POISON_MEMORY_REGION(block->bytes, capacity);
    }
    char *object = (char *)block->bytes + block->used;
    block->used += bytes;
    ASAN_UNPOISON_MEMORY_REGION(object, count * size);
    return object;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_new(arena, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    char *copy = arena_text(arena, required(length < 0 ? NULL : text));
    free(text);
    return copy;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    if (!is_full(count))
        return items;
    void *larger = arena_new(arena, count ? 2 * count : FIRST_CAPACITY, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
