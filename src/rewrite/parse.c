/* Reads PTX text into a module. It knows the grammar, and nothing of what an instruction does. */
#include "rewrite/module.h"
#include "rewrite/words.h"
#include "source/ptx.h"

#include <ctype.h>
#include <string.h>

#define SPACES " \t\r\n\f\v"

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

/* Past the string that starts here. */
static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

static char *without_comments(const char *text, struct arena *arena)
{
    char *copy = arena_text(arena, text);
    for (char *at = copy; *(at += strcspn(at, "\"/"));) {
        const char *end = at + 1;
        if (*at == '"') {
            end = skip_string(at);
        } else if (at[1] == '/' || at[1] == '*') {
            const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            end = close ? close + 2 : at + strcspn(at, at[1] == '/' ? "\n" : "");
            memset(at, ' ', (size_t)(end - at));
        }
        at += end - at;
    }
    return copy;
}

/* The first of these characters that is outside all brackets and strings; or else the text's end. */
static const char *find_outside(const char *at, const char *wanted)
{
    for (size_t depth = 0; *at && (depth || !strchr(wanted, *at));) {
        depth += strchr("([{", *at) != NULL;
        depth -= depth && strchr(")]}", *at);
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at;
}

static const char *trimmed(const char *start, const char *end, struct arena *arena)
{
    return text_trim(arena, start, (size_t)(end - start));
}

static struct texts split_at_commas(const char *text, struct arena *arena)
{
    struct texts parts = {0};
    for (const char *end = text; *skip_spaces(end); text = end + 1) {
        end = find_outside(text, ",");
        texts_add(&parts, arena, trimmed(text, end, arena));
    }
    return parts;
}

/* False if that would join two words. */
static bool remove_spaces(char *operand)
{
    char *to = operand;
    for (const char *at = operand; *at; at++) {
        if (!isspace((unsigned char)*at))
            *to++ = *at;
        else if (to > operand && text_is_name_character(to[-1]) &&
                 (isalnum((unsigned char)at[1]) || ptx_name_length(at + 1)))
            return false;
    }
    *to = '\0';
    return to > operand && !strchr(operand, '"');
}

static bool read_instruction(const char *at, struct statement *statement, struct arena *arena)
{
    if (*at == '@') {
        const size_t negation = at[1] == '!', length = ptx_name_length(at + 1 + negation);
        if (!length)
            return false;
        statement->guard = arena_copy(arena, at + 1, negation + length);
        at = skip_spaces(at + 1 + negation + length);
    }
    size_t length = 0;
    while (text_is_name_character(at[length]) || at[length] == '.' ||
           (at[length] == ':' && memchr(at, '.', length)))
        length++;
    statement->text = arena_copy(arena, at, length);
    statement->operands = split_at_commas(at + length, arena);
    for (size_t i = 0; i < statement->operands.count; i++)
        if (!remove_spaces((char *)statement->operands.items[i]))
            return false;
    return isalpha((unsigned char)*at);
}

/* Gives what follows it, or null. */
static const char *read_statement(const char *at, struct statement *statement, struct arena *arena)
{
    const size_t name_length = ptx_name_length(at);
    const char *after_name = skip_spaces(at + name_length);
    if (*at == '{' || *at == '}') {
        *statement = (struct statement){*at == '{' ? STATEMENT_OPEN : STATEMENT_CLOSE, .text = ""};
        return at + 1;
    }
    if (name_length && *after_name == ':') {
        *statement = (struct statement){STATEMENT_LABEL, .text = arena_copy(arena, at, name_length)};
        return after_name + 1;
    }
    const char *end = find_outside(at, ";"), *text = trimmed(at, end, arena);
    if (*at == '.')
        *statement = (struct statement){STATEMENT_DIRECTIVE, .text = text};
    return *end && (*at == '.' || read_instruction(text, statement, arena)) ? end + 1 : NULL;
}

bool ptx_parse_statements(const char *text, struct arena *arena, struct statements *statements)
{
    ptrdiff_t depth = 0;
    while (text && depth >= 0 && *(text = skip_spaces(text))) {
        depth += (*text == '{') - (*text == '}');
        if (opcode_is(text, ".loc .file")) /* these end with their line */
            text += strcspn(text, "\n");
        else
            text = read_statement(text, ARENA_PUSH(arena, statements->items, statements->count), arena);
    }
    return text && !depth;
}

/* The first name that is outside all brackets. Empty if there is none. */
static const char *find_declared_name(const char *at)
{
    while (*(at = skip_spaces(at)) && !ptx_name_length(at)) {
        if (*at == '(')
            at = find_outside(at + 1, ")");
        else
            while (text_is_name_character(at[1]))
                at++;
        at += *at != '\0';
    }
    return at;
}

static const char *declared_name(const char *declaration, struct arena *arena)
{
    const char *name = find_declared_name(declaration);
    return arena_copy(arena, name, ptx_name_length(name));
}

static bool read_function_head(const char *head, struct item *item, struct arena *arena)
{
    const char *name = find_declared_name(head), *rest = skip_spaces(name + ptx_name_length(name));
    if (*rest == '(') {
        const char *close = find_outside(rest + 1, ")");
        const struct texts declarations = split_at_commas(trimmed(rest + 1, close, arena), arena);
        if (!*close)
            return false;
        for (size_t i = 0; i < declarations.count; i++)
            texts_add(&item->parameters, arena, declared_name(declarations.items[i], arena));
        rest = skip_spaces(close + 1);
    }
    item->head = trimmed(head, rest, arena);
    for (const char *end = NULL; *rest == '.'; rest = end) {
        end = find_outside(rest + 1, ".");
        texts_add(&item->settings, arena, trimmed(rest, end, arena));
    }
    return !*rest;
}

/* Gives what follows it, or null. */
static const char *read_item(const char *at, struct item *item, struct arena *arena)
{
    const char *end = find_outside(at, ";{="), *head = trimmed(at, end, arena);
    item->name = opcode_is(at, ".pragma") ? "" : declared_name(head, arena);
    if (*at != '.' || opcode_is(at, ".alias") || !*end)
        return NULL;
    if (!item->name[0] || !has_modifier(head, "entry func")) {
        end = find_outside(end, ";");
        item->kind = item->name[0] ? ITEM_VARIABLE : ITEM_PRAGMA;
        item->head = trimmed(at, end, arena);
        bool is_known = item->name[0] ? has_modifier(head, "global const shared") && !*find_outside(head, ",")
                                      : opcode_is(at, ".pragma");
        return *end && is_known ? end + 1 : NULL;
    }
    item->kind = has_modifier(head, "entry") ? ITEM_KERNEL : ITEM_FUNCTION;
    item->has_body = *end == '{';
    if (*end == '=' || !read_function_head(head, item, arena))
        return NULL;
    if (!item->has_body)
        return end + 1;
    const char *close = find_outside(end + 1, "}");
    return *close && ptx_parse_statements(trimmed(end + 1, close, arena), arena, &item->body) ? close + 1
                                                                                              : NULL;
}

/* Gives what follows the header's directive or the debugging information that is here, if one is. */
static const char *skip_unneeded(const char *at)
{
    if (opcode_is(at, ".version .target .address_size .file"))
        return at + strcspn(at, "\n");
    if (!opcode_is(at, ".section"))
        return at;
    at += strcspn(at, "}");
    return at + (*at != '\0');
}

bool ptx_parse(const char *text, struct arena *arena, struct ptx_module *module, struct error *err)
{
    struct ptx_head head;
    if (strnlen(text, PTX_BYTE_LIMIT) == PTX_BYTE_LIMIT)
        return error_set(err, ERROR_INPUT, "its PTX is longer than the limit of %s",
                         format_bytes(PTX_BYTE_LIMIT).text);
    if (!ptx_read_head(text, &head))
        return error_set(err, ERROR_INPUT, "its PTX does not start with .version and .target");
    *module = (struct ptx_module){head.version, head.arch, .suffix = head.suffix};
    const char *plain = without_comments(text, arena);
    for (const char *at = plain, *next = NULL; *(at = skip_spaces(at)); at = next) {
        next = skip_unneeded(at);
        if (next == at)
            next = read_item(at, ARENA_PUSH(arena, module->items, module->count), arena);
        if (!next)
            return error_set(err, ERROR_INPUT, "its PTX is not understood at `%.*s`",
                             (int)MIN(strcspn(at, "\r\n"), 80), at);
    }
    return true;
}
