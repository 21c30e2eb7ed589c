#include "source/lexer.h"

#include <ctype.h>
#include <string.h>

enum { RAW_DELIMITER_LIMIT = 16 };

static void move_to(struct lexer *lexer, const char *end)
{
    for (const char *at = lexer->at; at < end; at++) {
        if (*at == '\n') {
            lexer->line++;
            lexer->line_start = at + 1;
        }
    }
    lexer->at = end;
}

static const char *past(const char *text, const char *terminator)
{
    const char *found = text;
    while ((found = strchr(found, terminator[0])) && !text_starts(found, terminator))
        found++;
    return found ? found + strlen(terminator) : text + strlen(text);
}

/* Stops before a line's end. */
static void skip_blanks(struct lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at;
        if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (at[0] == '/' && at[1] == '*') {
            at = past(at + 2, "*/");
        } else if (at[0] == '/' && at[1] == '/') {
            while (*at && (*at != '\n' || at[-1] == '\\'))
                at++;
        } else if (*at != '\n' && isspace((unsigned char)*at)) {
            at++;
        } else {
            return;
        }
        move_to(lexer, at);
    }
}

static const char *past_quoted(const char *at)
{
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return end + (*end == *at);
}

/* `at` is the quote of R"delimiter( ... )delimiter". */
static const char *past_raw_string(const char *at)
{
    char terminator[RAW_DELIMITER_LIMIT + 3] = ")";
    size_t length = 0;
    while (length < RAW_DELIMITER_LIMIT && at[1 + length] && at[1 + length] != '(')
        length++;
    memcpy(terminator + 1, at + 1, length);
    terminator[1 + length] = '"';
    return past(at + 1, terminator);
}

/* Digits, suffixes and separators, as in 1'000.5f. An exponent's sign is a token of its own. */
static const char *past_number(const char *at)
{
    while (text_is_name_character(*at) || *at == '.' || *at == '\'')
        at++;
    return at;
}

static const char *past_symbol(const char *at)
{
    bool is_doubled = (at[0] == '#' || at[0] == ':' || at[0] == '=') && at[1] == at[0];
    bool is_unequal = at[0] == '!' && at[1] == '=';
    return at + (is_doubled || is_unequal ? 2 : 1);
}

static const char *past_token(const char *at, uint8_t *kind)
{
    size_t length = text_name_length(at);
    if (length) {
        bool is_raw_prefix = length <= strlen("u8R") && at[length - 1] == 'R' && at[length] == '"';
        *kind = is_raw_prefix ? TOKEN_STRING : TOKEN_NAME;
        return is_raw_prefix ? past_raw_string(at + length) : at + length;
    }
    if (*at == '"' || *at == '\'') {
        *kind = TOKEN_STRING;
        return past_quoted(at);
    }
    if (isdigit((unsigned char)*at)) {
        *kind = TOKEN_NUMBER;
        return past_number(at);
    }
    *kind = TOKEN_SYMBOL;
    return past_symbol(at);
}

static struct token empty_token(const struct lexer *lexer)
{
    return (struct token){.start = lexer->at,
                          .line = lexer->line,
                          .column = (uint32_t)(lexer->at - lexer->line_start) + 1,
                          .starts_line = !lexer->mid_line};
}

struct lexer lexer_start(const char *text)
{
    return (struct lexer){.at = text, .line_start = text, .line = 1};
}

struct token lexer_next(struct lexer *lexer)
{
    for (skip_blanks(lexer); *lexer->at == '\n'; skip_blanks(lexer)) {
        move_to(lexer, lexer->at + 1);
        lexer->mid_line = false;
    }
    struct token token = empty_token(lexer);
    if (!*lexer->at)
        return token;
    move_to(lexer, past_token(lexer->at, &token.kind));
    token.length = (uint32_t)(lexer->at - token.start);
    lexer->mid_line = true;
    return token;
}

struct token lexer_line_end(const struct token *last)
{
    struct lexer lexer = {.at = last->start,
                          .line_start = last->start - (last->column - 1),
                          .line = last->line,
                          .mid_line = true};
    move_to(&lexer, last->start + last->length);
    skip_blanks(&lexer);
    return empty_token(&lexer);
}
