#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(char *text, size_t capacity, const char *more)
{
    strncat(text, more, capacity - strlen(text) - 1);
}

void error_write(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->kind = kind;
    err->hint[0] = '\0';
}

void error_write_prefix(struct error *err, const char *format, ...)
{
    char text[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    append(text, sizeof text, err->message);
    memcpy(err->message, text, sizeof text);
}

void error_write_hint(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->hint, sizeof err->hint, format, arguments);
    va_end(arguments);
}

void error_write_errno(struct error *err, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    append(err->message, sizeof err->message, ": ");
    append(err->message, sizeof err->message, strerror(number));
    bool exhausted = number == ENOSPC || number == EDQUOT || number == EFBIG || number == ENOMEM ||
                     number == EAGAIN || number == EMFILE || number == EIO;
    err->kind = exhausted ? ERROR_MACHINE : ERROR_INPUT;
    err->hint[0] = '\0';
}
