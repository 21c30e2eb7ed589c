#include "rewrite/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (text_is_name_character(text[length]) || text[length] == '$')
        length++;
    return length;
}

size_t ptx_name_length(const char *text)
{
    if (*text == '%')
        return word_length(text + 1) ? word_length(text + 1) + 1 : 0;
    return isdigit((unsigned char)*text) ? 0 : word_length(text);
}

bool ptx_is_name(const char *text)
{
    return *text && !text[ptx_name_length(text)];
}

/* Null after the last. */
static const char *next_name(const char *at)
{
    while (*at && !ptx_name_length(at)) {
        if (*at == '"')
            at += 1 + strcspn(at + 1, "\"");
        if (*at == '.' || *at == ':' || isdigit((unsigned char)*at))
            at += word_length(at + 1);
        at += *at != '\0';
    }
    return *at ? at : NULL;
}

struct texts ptx_names_in(const char *text, struct arena *arena)
{
    struct texts names = {0};
    for (const char *at = text; (at = next_name(at)); at += ptx_name_length(at))
        texts_add(&names, arena, arena_copy(arena, at, ptx_name_length(at)));
    return names;
}

const char *ptx_replace_name(const char *text, const char *name, const char *replacement, struct arena *arena)
{
    struct buf out = {0};
    for (const char *at = text; (at = next_name(at)); at += ptx_name_length(at)) {
        if (ptx_name_length(at) == strlen(name) && text_starts(at, name)) {
            buf_add(&out, text, (size_t)(at - text));
            buf_puts(&out, replacement);
            text = at + strlen(name);
        }
    }
    buf_puts(&out, text);
    return buf_finish(&out, arena);
}

bool opcode_is(const char *opcode, const char *words)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (!strncmp(opcode, words, length) && !word_length(opcode + length))
            return true;
    return false;
}

static const char *find_modifier(const char *text, const char *words)
{
    while ((text = strchr(text, '.')) && !opcode_is(text + 1, words))
        text++;
    return text;
}

bool has_modifier(const char *text, const char *words)
{
    return find_modifier(text, words) != NULL;
}

const char *replace_modifier(const char *text, const char *word, const char *replacement, struct arena *arena)
{
    const char *dot = find_modifier(text, word);
    if (!dot)
        return text;
    return arena_printf(arena, "%.*s.%s%s", (int)(dot - text), text, replacement, dot + 1 + strlen(word));
}

struct ptx_type opcode_type(const char *opcode, size_t back)
{
    const char *end = opcode + strlen(opcode), *dot = memrchr(opcode, '.', (size_t)(end - opcode));
    for (; dot && back; back--) {
        end = dot;
        dot = memrchr(opcode, '.', (size_t)(end - opcode));
    }
    if (dot && opcode_is(dot + 1, "pred"))
        return (struct ptx_type){'p', 1};
    if (!dot || !opcode_is(dot + 1, "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64"))
        return (struct ptx_type){0};
    return (struct ptx_type){dot[1], (uint32_t)strtoul(dot + 2, NULL, 10)};
}

bool type_is_integer(struct ptx_type type)
{
    return type.kind == 'b' || type.kind == 'u' || type.kind == 's';
}

bool ptx_read_number(const char *operand, uint64_t *bits)
{
    char *end = NULL;
    if (!isdigit((unsigned char)operand[*operand == '-']))
        return false;
    bool is_float = operand[0] == '0' && operand[1] && strchr("fFdD", operand[1]);
    *bits = is_float ? strtoull(operand + 2, &end, 16) : strtoull(operand, &end, 0);
    return !end[*end == 'U'];
}

bool ptx_read_address(const char *operand, struct arena *arena, struct address *address)
{
    const size_t length = *operand == '[' ? ptx_name_length(operand + 1) : 0;
    if (!length)
        return false;
    char *end = (char *)operand + 1 + length;
    *address = (struct address){arena_copy(arena, operand + 1, length), 0};
    if (*end == '+')
        address->offset = strtoll(end + 1, &end, 0);
    return text_equal(end, "]") && address->offset > INT32_MIN && address->offset < INT32_MAX;
}
