#include "source/lexer.h"

#include <ctype.h>
#include <string.h>

enum { RAW_DELIMITER_LIMIT = 16 };

static void move_to(struct lexer *lexer, const char *end)
{
    for (; lexer->at < end; lexer->at++)
        lexer->newlines += *lexer->at == '\n';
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

static const char *past_token(const char *at, enum lexeme_kind *kind)
{
    size_t length = text_name_length(at);
    *kind = LEXEME_STRING;
    if (length && length <= 3 && at[length - 1] == 'R' && at[length] == '"')
        return past_raw_string(at + length);
    if (*at == '"' || *at == '\'')
        return past_quoted(at);
    *kind = length ? LEXEME_NAME : isdigit((unsigned char)*at) ? LEXEME_NUMBER : LEXEME_SYMBOL;
    while (*kind == LEXEME_NUMBER &&
           (text_is_name_character(at[length]) || at[length] == '.' || at[length] == '\''))
        length++;
    bool doubled = (at[0] == '#' || at[0] == ':' || at[0] == '=') && at[1] == at[0];
    return at + (length ? length : doubled || (at[0] == '!' && at[1] == '=') ? 2 : 1);
}

struct lexeme lexer_next_on_line(struct lexer *lexer)
{
    skip_blanks(lexer);
    struct lexeme lexeme = {.start = lexer->at, .line = lexer->newlines + 1, .starts_line = !lexer->mid_line};
    if (!*lexer->at || *lexer->at == '\n')
        return lexeme;
    move_to(lexer, past_token(lexer->at, &lexeme.kind));
    lexeme.length = (size_t)(lexer->at - lexeme.start);
    lexer->mid_line = true;
    return lexeme;
}

struct lexeme lexer_next(struct lexer *lexer)
{
    for (;;) {
        struct lexeme lexeme = lexer_next_on_line(lexer);
        if (lexeme.kind != LEXEME_END || !*lexer->at)
            return lexeme;
        move_to(lexer, lexer->at + 1);
        lexer->mid_line = false;
    }
}

bool lexeme_is(struct lexeme lexeme, const char *text)
{
    return lexeme.length && lexeme.start[0] == text[0] && lexeme.length == strlen(text) &&
           memcmp(lexeme.start, text, lexeme.length) == 0;
}

char *lexeme_text(struct arena *arena, struct lexeme lexeme)
{
    return arena_copy(arena, lexeme.start, lexeme.length);
}
