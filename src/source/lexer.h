/* Splits CUDA C++ into tokens, as far as finding directives, names and signatures needs. */
#ifndef SOURCE_LEXER_H
#define SOURCE_LEXER_H

#include "base/text.h"

enum lexeme_kind { LEXEME_END, LEXEME_NAME, LEXEME_NUMBER, LEXEME_STRING, LEXEME_SYMBOL };

struct lexeme {
    enum lexeme_kind kind;
    const char *start;
    size_t length;
    uint32_t line;
    bool starts_line; /* a directive runs until the next token that does */
};

/* Set `at` to the text, and zero the rest. */
struct lexer {
    const char *at;
    uint32_t newlines;
    bool mid_line;
};

struct lexeme lexer_next(struct lexer *lexer);
/* The next token if it is on this logical line; otherwise LEXEME_END, and the lexer stays at the line's end.
 */
struct lexeme lexer_next_on_line(struct lexer *lexer);
bool lexeme_is(struct lexeme lexeme, const char *text);
char *lexeme_text(struct arena *arena, struct lexeme lexeme) NEVER_NULL;

#endif
