/* A growing run of bytes, always followed by a zero byte. Zero-initialise it. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include "base/memory.h"

struct buf {
    char *data;
    size_t size, capacity;
};

/* Adds `size` bytes for the caller to fill, and returns where they start. */
char *buf_extend(struct buf *buf, size_t size) NEVER_NULL;
void buf_add(struct buf *buf, const void *bytes, size_t size);
void buf_puts(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Two digits for each byte. */
void buf_add_hex(struct buf *buf, const void *bytes, size_t size);
/* The reverse. An odd digit at the end is ignored. */
unsigned char *hex_decode(const char *digits, struct arena *arena, size_t *size) NEVER_NULL;
void buf_truncate(struct buf *buf, size_t size);
const char *buf_text(const struct buf *buf) NEVER_NULL;
/* Moves the content into the arena and frees the buffer. */
char *buf_finish(struct buf *buf, struct arena *arena) NEVER_NULL;
void buf_free(struct buf *buf);

#endif
