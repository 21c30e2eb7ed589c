#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_extend(struct buf *buf, size_t size)
{
    if (!buf->data || buf->size + size >= buf->capacity) {
        buf->capacity = MAX(2 * buf->capacity, buf->size + size + 128);
        buf->data = memory_resize(buf->data, buf->capacity, 1);
    }
    buf->size += size;
    buf->data[buf->size] = '\0';
    return buf->data + buf->size - size;
}

void buf_add(struct buf *buf, const void *bytes, size_t size)
{
    if (size)
        memcpy(buf_extend(buf, size), bytes, size);
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(buf_extend(buf, length), length + 1, format, arguments);
    va_end(arguments);
}

void buf_truncate(struct buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_finish(struct buf *buf, struct arena *arena)
{
    char *text = arena_copy(arena, buf_text(buf), buf->size);
    buf_free(buf);
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}
