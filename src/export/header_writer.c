#include "export/header_writer.h"

#include <stdarg.h>
#include <stdio.h>

void header_put(struct header *header, const char *text)
{
    for (; *text; text++) {
        if (*text == '@')
            buf_puts(header->out, header->upper);
        else if (*text == '$')
            buf_puts(header->out, header->lower);
        else
            buf_add(header->out, text, 1);
    }
}

void header_printf(struct header *header, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_new(header->arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    header_put(header, text);
}

void header_put_lines(struct header *header, const char *text, const char *line_break)
{
    for (; *text; text++) {
        if (*text == '\n')
            buf_puts(header->out, line_break);
        else
            buf_add(header->out, text, 1);
    }
}

const char *header_step_prefix(struct header *header, const char *step)
{
    return step[0] ? arena_printf(header->arena, "%s_", step) : "";
}

enum value_kind header_problem_kind(const struct header *header, size_t index)
{
    enum value_kind kind = VALUE_INTEGER;
    for (size_t i = 0; i < header->count; i++)
        kind = MAX(kind, header->entries[i].winner.entry->bindings.problem[index].kind);
    return kind;
}

enum value_kind header_parameter_kind(const struct header *header, size_t index)
{
    enum value_kind kind = VALUE_INTEGER;
    for (size_t i = 0; i < header->count; i++)
        kind = MAX(kind, header->entries[i].winner.entry->bindings.parameters[index].kind);
    return kind;
}

const char *header_c_type(enum value_kind kind)
{
    if (kind == VALUE_WORD)
        return "const char *";
    return kind == VALUE_REAL ? "double " : "long long ";
}

uint64_t header_size_bits(const struct header *header)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < header->spec->scope.problem.count; i++)
        if (header->sizes[i])
            bits |= UINT64_C(1) << i;
    return bits;
}

const char *header_problem_list(struct header *header, uint64_t bits, enum list_form form)
{
    struct buf list = {0};
    for (size_t i = 0; i < header->spec->scope.problem.count; i++) {
        const char *name = header->spec->scope.problem.items[i];
        if (!(bits >> i & 1))
            continue;
        if (form == AS_PARAMETERS)
            buf_printf(&list, ", %s%s_", header_c_type(header_problem_kind(header, i)), name);
        else if (form == AS_ARGUMENTS)
            buf_printf(&list, ", %s_", name);
        else
            buf_printf(&list, "    (void)%s_;\n", name);
    }
    return buf_finish(&list, header->arena);
}

const char *header_size_list(struct header *header, enum list_form form)
{
    return header_problem_list(header, header_size_bits(header), form);
}
