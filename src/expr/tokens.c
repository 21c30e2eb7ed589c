#include "expr/tokens.h"

#include "expr/arithmetic.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const symbols[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
                                      "%",  "&",  "|",  "^",  "~",  "<",  ">",  "(",  ")", "[", "]", ","};

static const struct misspelling {
    const char *typed, *advice;
} misspellings[] = {
    {"&&", "write `and` for &&"},
    {"||", "write `or` for ||"},
    {"?", "write `a if condition else b` for condition ? a : b"},
    {"!", "write `not` for !"},
    {"=", "write == to compare"},
};

static const char *const binary_units[] = {"KiB", "MiB", "GiB", "TiB"};

static size_t number_length(const char *text)
{
    bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
    size_t length = 0;
    while (text_is_name_character(text[length]) || text[length] == '.' ||
           (length && !hexadecimal && tolower(text[length - 1]) == 'e' && text[length] &&
            strchr("+-", text[length])))
        length++;
    size_t gap = strspn(text + length, " ");
    for (size_t i = 0; i < COUNT_OF(binary_units); i++)
        if (text_name_length(text + length + gap) == 3 &&
            !strncasecmp(text + length + gap, binary_units[i], 3))
            return length + gap + 3;
    return length;
}

static bool apply_unit(const char *unit, const char *text, struct value *number, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(binary_units); i++) {
        if (strcasecmp(unit, binary_units[i]) != 0)
            continue;
        if (!arithmetic_binary(OP_MULTIPLY, *number, value_integer(INT64_C(1024) << (10 * i)), number, err))
            return false;
        bool whole = number->kind == VALUE_REAL && number->real == floor(number->real);
        return !whole || arithmetic_unary(OP_INT, *number, number, err);
    }
    error_write(err, ERROR_INPUT, "%s is not a number", text);
    if (strchr("kmgt", tolower(unit[0])))
        error_write_hint(
            err, "write KiB, MiB, GiB or TiB for powers of two, and 1e3, 1e6 or 1e9 for powers of ten");
    else if (strchr("ful", tolower(unit[0])))
        error_write_hint(err, "leave out C's suffix: the type is given elsewhere");
    return false;
}

/* `marker` is the character after a leading zero. */
static int base_of(int marker)
{
    switch (marker) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 10;
    }
}

static bool read_number(const char *text, struct arena *scratch, struct value *number, struct error *err)
{
    char *digits = arena_new(scratch, strlen(text) + 1, 1), *rest = NULL;
    for (size_t from = 0, to = 0; text[from]; from++)
        if (text[from] != '_' && text[from] != ' ')
            digits[to++] = text[from];
    int marker = digits[0] == '0' ? tolower(digits[1]) : 0;
    int base = base_of(marker);
    const char *start = base == 10 ? digits : digits + 2;
    errno = 0;
    *number = value_integer(strtoll(start, &rest, base));
    bool too_large = errno == ERANGE;
    if (base == 10 && (*rest == '.' || tolower(*rest) == 'e')) {
        *number = value_real(strtod(digits, &rest));
        too_large = isinf(number->real);
    } else if (isdigit(marker)) {
        error_write(err, ERROR_INPUT, "%s starts with a zero", text);
        return error_hint(err, "write 1000000, 1_000_000 or 1e6 for a million, and 0o17 for octal");
    }
    if (too_large)
        return error_set(err, ERROR_INPUT, "%s overflows 64 bits", text);
    if (rest == start)
        return error_set(err, ERROR_INPUT, "%s is not a number", text);
    return !*rest || apply_unit(rest, text, number, err);
}

static size_t symbol_length(const char *text, struct error *err)
{
    bool doubled = text_starts(text, "&&") || text_starts(text, "||");
    for (size_t i = 0; i < COUNT_OF(symbols) && !doubled; i++)
        if (text_starts(text, symbols[i]))
            return strlen(symbols[i]);
    if (isprint((unsigned char)*text))
        error_write(err, ERROR_INPUT, "unexpected %.*s", doubled ? 2 : 1, text);
    else
        error_write(err, ERROR_INPUT, "a character outside ASCII, such as a pasted dash, quote or space");
    for (size_t i = 0; i < COUNT_OF(misspellings); i++)
        if (text_starts(text, misspellings[i].typed))
            error_write_hint(err, "expressions are Python's: %s", misspellings[i].advice);
    return 0;
}

/* Returns the token's length, or zero on error. */
static size_t read_token(const char *text, struct arena *scratch, struct arena *arena, struct token *token,
                         struct error *err)
{
    size_t length = text_name_length(text);
    token->kind = length ? TOKEN_NAME : TOKEN_LITERAL;
    if (length) {
        length += text[length] == '.' ? 1 + text_name_length(text + length + 1) : 0;
    } else if (isdigit((unsigned char)text[text[0] == '.'])) {
        length = number_length(text);
        if (!read_number(arena_copy(scratch, text, length), scratch, &token->literal, err))
            return 0;
    } else if (*text == '\'' || *text == '"') {
        const char *close = strchr(text + 1, *text);
        if (!close)
            return error_set(err, ERROR_INPUT, "a quote is not closed");
        length = (size_t)(close - text) + 1;
        token->literal = value_word(arena_copy(arena, text + 1, length - 2));
    } else {
        token->kind = TOKEN_SYMBOL;
        length = symbol_length(text, err);
    }
    token->text = arena_copy(scratch, text, length);
    return length;
}

const struct token *tokens_read(const char *text, struct arena *scratch, struct arena *arena,
                                struct error *err)
{
    struct token *tokens = NULL;
    for (size_t count = 0;;) {
        struct token *token = ARENA_PUSH(scratch, tokens, count);
        text += strspn(text, " \t\r\n");
        token->text = "the end";
        if (!*text)
            return tokens;
        size_t length = read_token(text, scratch, arena, token, err);
        if (!length)
            return NULL;
        text += length;
    }
}
