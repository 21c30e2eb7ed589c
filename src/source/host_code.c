#include "source/host_code.h"

#include "source/tokens.h"

#include <string.h>

enum { NESTING_LIMIT = 32, VARIABLE_LIMIT = 256 };

bool host_code_names(const struct host_code *code, const char *name)
{
    for (size_t i = 0; i < code->outline.macro_count; i++)
        if (text_equal(code->outline.macros[i].name, name))
            return true;
    for (size_t at = 0; at < code->count; at++)
        if (is(code, at, name))
            return true;
    return false;
}

struct scope_names {
    const char *written, *mangled; /* as in "a::b::" and "1a1b" */
};

/* `at` is just past __device__ or __constant__. A function is passed over. */
static void read_variables(struct host_code *code, size_t at, struct scope_names scope)
{
    const char *type = NULL;
    for (size_t end = find_stop(code, at, "[=,;({");
         is_name(code, end - 1) && is_any(code, end, "[=,;") && code->variable_count < VARIABLE_LIMIT;) {
        const char *name = lexeme_text(code->arena, code->tokens[end - 1]);
        type = type ? type : is_name(code, end - 2) ? lexeme_text(code->arena, code->tokens[end - 2]) : "";
        *ARENA_PUSH(code->arena, code->variables, code->variable_count) = (struct variable){
            arena_printf(code->arena, "%s%s", scope.written, name),
            scope.mangled[0] ? arena_printf(code->arena, "_ZN%s%zu%sE", scope.mangled, strlen(name), name)
                             : name,
            type};
        size_t next = find_stop(code, end, ",;");
        if (!is(code, next, ","))
            return;
        end = find_stop(code, next + 1, "[=,;({");
    }
}

static struct scope_names enter_namespace(struct host_code *code, size_t first, size_t end,
                                          struct scope_names scope)
{
    for (size_t at = first; is(code, first, "namespace") && ++at < end;) {
        const char *name = lexeme_text(code->arena, code->tokens[at]);
        if (is_name(code, at))
            scope =
                (struct scope_names){arena_printf(code->arena, "%s%s::", scope.written, name),
                                     arena_printf(code->arena, "%s%zu%s", scope.mangled, strlen(name), name)};
    }
    return scope;
}

static void find_variables(struct host_code *code)
{
    struct scope_names scopes[NESTING_LIMIT] = {{"", ""}};
    bool has_read = false;
    for (size_t at = 0, statement = 0, depth = 0; at < code->count; at++) {
        if (!has_read && depth < NESTING_LIMIT &&
            (is(code, at, "__device__") || is(code, at, "__constant__") || is(code, at, "__managed__"))) {
            read_variables(code, at + 1, scopes[depth]);
            has_read = true;
        }
        if (is(code, at, "{") && ++depth < NESTING_LIMIT)
            scopes[depth] =
                enter_namespace(code, statement, MIN(at, statement + SPAN_LIMIT), scopes[depth - 1]);
        depth -= depth && is(code, at, "}");
        if (is_any(code, at, ";{}")) {
            statement = at + 1;
            has_read = false;
        }
    }
}

static void skip_parentheses(struct lexer *lexer)
{
    int open = 0;
    for (struct lexeme lexeme; (lexeme = lexer_next(lexer)).kind != LEXEME_END;)
        if ((open += lexeme_is(lexeme, "(") - lexeme_is(lexeme, ")")) <= 0)
            return;
}

/* A macro's own #ifndef and #define are no use of it. */
static void read_directive(struct host_code *code, struct lexer *lexer)
{
    struct lexeme lexeme = lexer_next_on_line(lexer);
    if (lexeme_is(lexeme, "define") || lexeme_is(lexeme, "ifndef"))
        lexeme = lexer_next_on_line(lexer);
    while (lexeme.kind != LEXEME_END && (lexeme = lexer_next_on_line(lexer)).kind != LEXEME_END)
        if (lexeme.kind == LEXEME_NAME)
            *ARENA_PUSH(code->arena, code->directive_names, code->directive_name_count) = lexeme;
}

/* A macro may stand for the qualifier. */
static bool is_device_qualifier(const struct host_code *code, size_t at)
{
    for (size_t i = 0; i < code->outline.macro_count; i++)
        if (is(code, at, code->outline.macros[i].name) && strstr(code->outline.macros[i].text, "__device__"))
            return true;
    return is(code, at, "__device__") || is(code, at, "constexpr");
}

/* Whether the brace at `at` opens a function that the kernel cannot call: the host's, or another kernel. */
static bool opens_foreign_body(const struct host_code *code, size_t at, const char *kernel)
{
    if (!is(code, at, "{") || !is(code, at - 1, ")"))
        return false;
    while (at-- > 0 && !is_any(code, at, ";{}"))
        if (is(code, at, kernel) || is_device_qualifier(code, at))
            return false;
    return true;
}

bool host_code_may_reach(const struct host_code *code, const char *macro, const char *kernel)
{
    for (size_t i = 0; i < code->directive_name_count; i++)
        if (lexeme_is(code->directive_names[i], macro))
            return true;
    for (size_t at = 0, skipped = 0; at < code->count; at++) {
        if (skipped)
            skipped = skipped + is(code, at, "{") - is(code, at, "}");
        else if (is(code, at, macro))
            return true;
        else
            skipped = opens_foreign_body(code, at, kernel);
    }
    return false;
}

struct host_code host_code_read(const char *text, struct arena *arena)
{
    struct host_code code = {.arena = arena, .outline = outline_read(text, arena)};
    struct lexer lexer = {.at = text};
    for (struct lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (lexeme.starts_line && lexeme_is(lexeme, "#"))
            read_directive(&code, &lexer);
        else if (lexeme_is(lexeme, "__align__") || lexeme_is(lexeme, "alignas") ||
                 lexeme_is(lexeme, "__attribute__"))
            skip_parentheses(&lexer);
        else if (lexeme.start[0] >= ' ') /* which a source's marks are not */
            *ARENA_PUSH(arena, code.tokens, code.count) = lexeme;
    }
    find_variables(&code);
    return code;
}
