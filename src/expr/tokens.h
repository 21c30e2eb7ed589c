/* An expression's text as tokens. */
#ifndef EXPR_TOKENS_H
#define EXPR_TOKENS_H

#include "core/value.h"

enum token_kind { TOKEN_END, TOKEN_LITERAL, TOKEN_NAME, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    const char *text;
    struct value literal;
};

/* Ends with TOKEN_END. The tokens live in `scratch`, and the words among their literals in `arena`. */
const struct token *tokens_read(const char *text, struct arena *scratch, struct arena *arena,
                                struct error *err);

#endif
