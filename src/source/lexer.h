/* Splits CUDA C++ into tokens. Readers of C++ use cursor.h, which is built on this. */
#ifndef SOURCE_LEXER_H
#define SOURCE_LEXER_H

#include "base/text.h"

/* A symbol is one character, or one of ##, ::, == and !=. So `<<<` is three tokens. */
enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_SYMBOL };

/* It points into the text, which must outlive it. */
struct token {
    const char *start;
    uint32_t length;
    uint32_t line, column; /* from 1; the column counts bytes */
    uint8_t kind;
    bool starts_line; /* a line goes on past a backslash, and through a comment */
};

struct lexer {
    const char *at, *line_start;
    uint32_t line;
    bool mid_line;
};

struct lexer lexer_start(const char *text);
/* Skips blanks and comments. At the end of the text, the kind is TOKEN_END. */
struct token lexer_next(struct lexer *lexer);
/* An empty token at the end of the line that ends with `last`, after any comment. */
struct token lexer_line_end(const struct token *last);

#endif
