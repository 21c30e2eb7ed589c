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

void buf_add_hex(struct buf *buf, const void *bytes, size_t size)
{
    char *digits = buf_extend(buf, 2 * size);
    for (size_t i = 0; i < 2 * size; i++)
        digits[i] = "0123456789abcdef"[((const unsigned char *)bytes)[i / 2] >> (i % 2 ? 0 : 4) & 0xF];
}

unsigned char *hex_decode(const char *digits, struct arena *arena, size_t *size)
{
    *size = strlen(digits) / 2;
    unsigned char *bytes = arena_new(arena, *size, 1);
    for (size_t i = 0; i < 2 * *size; i++) {
        const int value = digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10;
        bytes[i / 2] = (unsigned char)(bytes[i / 2] << 4 | (value & 0xF));
    }
    return bytes;
}
