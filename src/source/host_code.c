#include "source/host_code.h"

#include <string.h>

enum { NESTING_LIMIT = 32, VARIABLE_LIMIT = 256, NAMESPACE_NAME_LIMIT = 200 };

static bool list_has(const struct token_list *list, const char *name)
{
    for (struct cursor at = cursor_start(list); cursor_has_token(at); at.index++)
        if (cursor_is(at, name))
            return true;
    return false;
}

bool host_code_names(const struct host_code *code, const char *name)
{
    for (size_t i = 0; i < code->outline.macro_count; i++)
        if (text_equal(code->outline.macros[i].name, name))
            return true;
    return list_has(&code->tokens, name);
}

/* `scope` is as in "a::b::". */
static void add_variable(struct host_code *code, const char *name, const char *type, const char *scope)
{
    *ARENA_PUSH(code->arena, code->variables, code->variable_count) =
        (struct variable){arena_printf(code->arena, "%s%s", scope, name), type};
}

/* `at` is just past __device__ or __constant__. A function is skipped. */
static void read_variables(struct host_code *code, struct cursor at, const char *scope)
{
    const char *type = NULL;
    do {
        struct cursor end = cursor_find_in_expression(at, "[=,;({");
        struct cursor name = cursor_step(end, -1), before_name = cursor_step(end, -2);
        if (!cursor_is_name(name) || !cursor_is_any(end, "[=,;") || code->variable_count == VARIABLE_LIMIT)
            return;
        if (!type)
            type = cursor_is_name(before_name) ? cursor_text(before_name, code->arena) : "";
        add_variable(code, cursor_text(name, code->arena), type, scope);
        at = cursor_find_in_expression(end, ",;");
    } while (cursor_take(&at, ","));
}

/* The scope inside the brace. Only a namespace changes it. */
static const char *enter_block(struct host_code *code, struct cursor statement, struct cursor brace,
                               const char *scope)
{
    struct cursor at = statement, end = cursor_min(brace, cursor_step(statement, NAMESPACE_NAME_LIMIT));
    if (!cursor_take(&at, "namespace"))
        return scope;
    for (; cursor_before(at, end); at.index++) {
        if (!cursor_is_name(at))
            continue;
        scope = arena_printf(code->arena, "%s%s::", scope, cursor_text(at, code->arena));
    }
    return scope;
}

static bool is_memory_qualifier(struct cursor at)
{
    return cursor_is(at, "__device__") || cursor_is(at, "__constant__") || cursor_is(at, "__managed__");
}

static void find_variables(struct host_code *code)
{
    const char *scopes[NESTING_LIMIT] = {""};
    size_t depth = 0;
    struct cursor statement = cursor_start(&code->tokens);
    bool statement_is_read = false; /* it may have two qualifiers */
    for (struct cursor at = statement; cursor_has_token(at); at.index++) {
        if (is_memory_qualifier(at) && !statement_is_read && depth < NESTING_LIMIT) {
            read_variables(code, cursor_step(at, 1), scopes[depth]);
            statement_is_read = true;
        } else if (cursor_is(at, "{")) {
            depth++;
            if (depth < NESTING_LIMIT)
                scopes[depth] = enter_block(code, statement, at, scopes[depth - 1]);
        } else if (cursor_is(at, "}") && depth) {
            depth--;
        }
        if (cursor_is_any(at, ";{}")) {
            statement = cursor_step(at, 1);
            statement_is_read = false;
        }
    }
}

/* A macro may expand to the qualifier. */
static bool is_device_qualifier(const struct host_code *code, struct cursor at)
{
    for (size_t i = 0; i < code->outline.macro_count; i++)
        if (cursor_is(at, code->outline.macros[i].name) && strstr(code->outline.macros[i].text, "__device__"))
            return true;
    return cursor_is(at, "__device__") || cursor_is(at, "constexpr");
}

/* Whether this brace opens a function that the kernel cannot call: the host's, or another kernel. */
static bool opens_uncallable_body(const struct host_code *code, struct cursor brace, const char *kernel)
{
    if (!cursor_is(brace, "{") || !cursor_follows(brace, ")"))
        return false;
    for (struct cursor at = cursor_step(brace, -1); cursor_has_token(at) && !cursor_is_any(at, ";{}");
         at.index--)
        if (cursor_is(at, kernel) || is_device_qualifier(code, at))
            return false;
    return true;
}

bool host_code_may_reach(const struct host_code *code, const char *macro, const char *kernel)
{
    if (list_has(&code->directive_names, macro))
        return true;
    for (struct cursor at = cursor_start(&code->tokens); cursor_has_token(at);) {
        if (cursor_is(at, macro))
            return true;
        at = opens_uncallable_body(code, at, kernel) ? cursor_skip_pair(at, "{", "}") : cursor_step(at, 1);
    }
    return false;
}

/* A macro's own #ifndef and #define do not count as uses of it. */
static void read_directive(struct host_code *code, struct cursor hash)
{
    struct cursor word = cursor_next_on_line(hash), at = cursor_next_on_line(word);
    if (cursor_is(word, "define") || cursor_is(word, "ifndef"))
        at = cursor_next_on_line(at);
    for (; cursor_has_token(at); at = cursor_next_on_line(at))
        if (cursor_is_name(at))
            token_list_add(&code->directive_names, code->arena, at);
}

static void read_tokens(struct host_code *code, struct cursor at)
{
    while (cursor_has_token(at)) {
        if (cursor_starts_directive(at)) {
            read_directive(code, at);
            at = cursor_step(cursor_last_on_line(at), 1);
        } else if (cursor_is(at, "__align__") || cursor_is(at, "alignas") || cursor_is(at, "__attribute__")) {
            at = cursor_skip_pair(cursor_step(at, 1), "(", ")");
        } else {
            bool is_mark = cursor_token(at)->start[0] < ' '; /* as flatten leaves round a toolkit header */
            if (!is_mark)
                token_list_add(&code->tokens, code->arena, at);
            at.index++;
        }
    }
}

struct host_code host_code_read(const char *text, struct arena *arena)
{
    struct host_code code = {.arena = arena, .outline = outline_read(text, arena)};
    struct arena scratch = {0};
    const struct token_list all = token_list_read(text, &scratch);
    read_tokens(&code, cursor_start(&all));
    arena_free(&scratch);
    find_variables(&code);
    return code;
}
