#include "source/computed_includes.h"

#include "base/key.h"
#include "source/cursor.h"

#include <string.h>

struct macro_use {
    struct key name;
    const char *rest; /* of its line */
};

/* Moves to the next directive of this kind that goes on with a name. */
static bool next_use(struct token_stream *stream, const char *directive, struct macro_use *use)
{
    for (struct cursor at; token_stream_next(stream, &at);) {
        struct cursor word = cursor_next_on_line(at), name = cursor_next_on_line(word);
        if (!cursor_starts_directive(at) || !cursor_is(word, directive) || !cursor_is_name(name))
            continue;
        const struct token *token = cursor_token(name);
        *use = (struct macro_use){key_of(token->start, token->length), token->start + token->length};
        return true;
    }
    return false;
}

static bool add_definition(const char *rest, struct arena *arena, struct texts *names)
{
    bool has_arguments = *rest == '(';
    rest += has_arguments ? strcspn(rest, ")\n") : 0;
    rest += strspn(rest, ") \t");
    if (*rest != '"' && *rest != '<')
        return false;
    const char *name = arena_copy(arena, rest + 1, strcspn(rest + 1, "\">\n"));
    if (has_arguments && *rest == '<')
        return text_starts(name, "cuda/");
    texts_add(names, arena, name);
    return true;
}

bool computed_includes_resolve(const char *text, const struct texts *varying, struct arena *arena,
                               struct texts *names)
{
    struct map included = {0}, defined = {0};
    struct token_stream stream;
    struct macro_use use;
    bool ok = true;
    for (token_stream_start(&stream, text); next_use(&stream, "include", &use);)
        map_add(&included, use.name);
    for (token_stream_start(&stream, text); ok && next_use(&stream, "define", &use);) {
        if (!map_find(&included, use.name, NULL))
            continue;
        map_add(&defined, use.name);
        ok = add_definition(use.rest, arena, names);
    }
    for (size_t i = 0; i < varying->count; i++)
        ok &= !map_find(&included, key_of_text(varying->items[i]), NULL);
    ok &= defined.count == included.count;
    map_free(&included);
    map_free(&defined);
    return ok;
}
