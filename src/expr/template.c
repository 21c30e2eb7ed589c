#include "expr/template.h"

#include "core/unit.h"

#include <string.h>

struct position {
    size_t line, column;
};

static void advance(struct position *position, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        *position = text[i] == '\n' ? (struct position){position->line + 1, 1}
                                    : (struct position){position->line, position->column + 1};
}

static bool add_hole(const struct scope *scope, const char *text, size_t length, const char *place,
                     struct text_template *out, struct error *err)
{
    if (text[length] != '}')
        return error_set(err, ERROR_INPUT, "%s: ${ is not closed on its line", place);
    const struct expr *hole = expr_parse(scope, arena_copy(scope->arena, text, length), place, err);
    if (!hole)
        return false;
    out->holes = arena_grow(scope->arena, out->holes, out->hole_count, sizeof(void *));
    out->holes[out->hole_count++] = hole;
    uses_add(&out->uses, hole->uses);
    return true;
}

bool template_parse(const struct scope *scope, const char *text, const char *place, bool whole_file,
                    struct text_template *out, struct error *err)
{
    *out = (struct text_template){0};
    if (strpbrk(text, MARK_HIDE MARK_SHOW MARK_VALUE))
        return error_set(err, ERROR_INPUT, "%s: it holds control characters", place);
    struct buf body = {0};
    struct position position = {1, 1};
    bool ok = true;
    while (ok && *text) {
        bool is_hole = text_starts(text, "${");
        size_t length = is_hole ? 3 + strcspn(text + 2, "}\n") : 1 + strcspn(text + 1, "$");
        if (is_hole) {
            const char *where =
                whole_file ? arena_printf(scope->arena, "%s:%zu:%zu", place, position.line, position.column)
                           : place;
            ok = add_hole(scope, text + 2, length - 3, where, out, err);
        }
        buf_add(&body, is_hole ? MARK_VALUE : text, is_hole ? 1 : length);
        advance(&position, text, length);
        text += length;
    }
    out->body = buf_finish(&body, scope->arena);
    return ok;
}

const char *template_fill(const struct text_template *template, const struct bindings *bindings,
                          struct arena *arena, struct error *err)
{
    struct buf text = {0};
    size_t filled = 0;
    for (const char *at = template->body; *at; at++) {
        struct value value;
        if (*at != *MARK_VALUE) {
            buf_add(&text, at, 1);
        } else if (expr_evaluate(template->holes[filled++], bindings, &value, err)) {
            buf_puts(&text, value_format_c(arena, value));
        } else {
            buf_free(&text);
            return NULL;
        }
    }
    return buf_finish(&text, arena);
}
