#include "observe/host_code.h"

#include "spec/guess.h"

#include <string.h>

enum {
    NESTING_LIMIT = 32,
    SPAN_LIMIT = 200,
    LOOK_BACK_LIMIT = 3000,
    TRACE_DEPTH_LIMIT = 4,
    TRACE_LIMIT = 100,
    VARIABLE_LIMIT = 256
};

static bool is(const struct host_code *code, size_t at, const char *text)
{
    return at < code->count && lexeme_is(code->tokens[at], text);
}

static bool is_name(const struct host_code *code, size_t at)
{
    return at < code->count && code->tokens[at].kind == LEXEME_NAME;
}

static bool is_any(const struct host_code *code, size_t at, const char *symbols)
{
    return at < code->count && code->tokens[at].kind == LEXEME_SYMBOL && code->tokens[at].length == 1 &&
           strchr(symbols, code->tokens[at].start[0]);
}

/* The first of `stops` that no bracket holds; an unmatched closing bracket stops it too. */
static size_t find_stop(const struct host_code *code, size_t at, const char *stops)
{
    int open = 0;
    for (size_t end = MIN(code->count, at + SPAN_LIMIT); at < end && (open || !is_any(code, at, stops)); at++)
        if ((open += is_any(code, at, "([{") - is_any(code, at, ")]}")) < 0)
            break;
    return at;
}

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

struct host_code host_code_read(const char *text, struct arena *arena)
{
    struct host_code code = {.arena = arena, .outline = outline_read(text, arena)};
    struct lexer lexer = {.at = text};
    for (struct lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (lexeme.starts_line && lexeme_is(lexeme, "#"))
            while (lexer_next_on_line(&lexer).kind != LEXEME_END)
                continue;
        else if (lexeme.start[0] >= ' ') /* which a source's marks are not */
            *ARENA_PUSH(arena, code.tokens, code.count) = lexeme;
    }
    find_variables(&code);
    return code;
}

struct trace {
    const struct host_code *code;
    struct factors *axes;
    size_t axis_count;
    int steps_left;
};

/* Where the value starts that this name was last given: after `name =`, `dim3 name(` or `dim3 name{`. Zero if
 * none. */
static size_t find_definition(const struct host_code *code, size_t use)
{
    const char *name = lexeme_text(code->arena, code->tokens[use]);
    for (size_t at = use; at-- > 1 && use - at < LOOK_BACK_LIMIT;) {
        if (!is(code, at, name) || is(code, at - 1, "."))
            continue;
        if (is(code, at + 1, "="))
            return at + 2;
        if (is_any(code, at + 1, "({") && (is(code, at - 1, "dim3") || is(code, at - 1, ",")))
            return at;
    }
    return 0;
}

static const char *find_default(const struct host_code *code, size_t at)
{
    for (size_t i = 0; i < code->outline.default_count; i++)
        if (is(code, at, code->outline.defaults[i].name))
            return code->outline.defaults[i].name;
    return NULL;
}

struct place {
    size_t axis;
    bool is_under;
    int depth;
    int member; /* of a dim3 that is read as `block.y`: the one that counts; or -1 */
};

static void trace_value(struct trace *trace, size_t at, struct place place);

static void trace_name(struct trace *trace, size_t at, struct place place)
{
    const struct host_code *code = trace->code;
    const char *macro = find_default(code, at);
    struct texts *list = place.is_under ? &trace->axes[place.axis].under : &trace->axes[place.axis].over;
    if (macro && !texts_contain(list, macro))
        texts_add(list, code->arena, macro);
    size_t definition =
        !macro && place.depth < TRACE_DEPTH_LIMIT && trace->steps_left-- > 0 ? find_definition(code, at) : 0;
    place.depth++;
    place.member = !is(code, at + 1, ".") ? -1 : is(code, at + 2, "y") ? 1 : is(code, at + 2, "z") ? 2 : 0;
    if (definition)
        trace_value(trace, definition, place);
}

/* A divisor follows a slash, or is the second argument of something like div_up. */
static void trace_terms(struct trace *trace, size_t at, size_t end, struct place place)
{
    const struct host_code *code = trace->code;
    for (; at < end; at++) {
        struct place inner = place;
        inner.is_under ^= is(code, at - 1, "/");
        bool is_call = is_name(code, at) && is(code, at + 1, "(");
        if (is_call || is(code, at, "(")) {
            bool divides = is_call && guess_resembles(lexeme_text(code->arena, code->tokens[at]),
                                                      "div ceil blocks grid");
            size_t first = at + is_call + 1, comma = find_stop(code, first, ",");
            at = find_stop(code, first, "");
            trace_terms(trace, first, comma, inner);
            inner.is_under ^= divides;
            trace_terms(trace, comma, at, inner);
        } else if (is_name(code, at) && !is(code, at - 1, ".")) {
            trace_name(trace, at, inner);
        }
    }
}

/* A plain expression, or the sizes of a dim3. */
static void trace_value(struct trace *trace, size_t at, struct place place)
{
    const struct host_code *code = trace->code;
    bool is_dim3 =
        is_any(code, at + 1, "({") && is_name(code, at) &&
        (is(code, at, "dim3") || is(code, at - 1, "dim3") || (place.depth && is(code, at - 1, ",")));
    if (!is_dim3 && !is(code, at, "{")) {
        trace_terms(trace, at, find_stop(code, at, ",;>"), place);
        return;
    }
    at += is_dim3;
    for (int axis = 0; axis < 3 && is_any(code, at, "({,"); axis++) {
        size_t end = find_stop(code, at + 1, ",");
        struct place inner = {place.member < 0 ? (size_t)axis : place.axis, place.is_under, place.depth, -1};
        if ((place.member < 0 || place.member == axis) && inner.axis < trace->axis_count)
            trace_terms(trace, at + 1, end, inner);
        at = end;
    }
}

static bool opens_launch(const struct host_code *code, size_t at)
{
    return is(code, at, "<") && is(code, at + 1, "<") && is(code, at + 2, "<");
}

static size_t read_template_arguments(const struct host_code *code, size_t at, struct texts *arguments)
{
    while (is_any(code, at, "<,") && !opens_launch(code, at)) {
        size_t end = find_stop(code, at + 1, ",>;");
        texts_add(arguments, code->arena,
                  end == at + 2 ? lexeme_text(code->arena, code->tokens[at + 1]) : "");
        at = end + is(code, end, ">");
    }
    return at;
}

struct launch_site host_code_find_launch(const struct host_code *code, const char *kernel)
{
    for (size_t name = 0; name < code->count; name++) {
        struct launch_site site = {.found = true};
        size_t at = is(code, name, kernel) && is(code, name + 1, "<")
                        ? read_template_arguments(code, name + 1, &site.template_arguments)
                        : code->count;
        if (!opens_launch(code, at))
            continue;
        struct trace traces[] = {{code, site.grid, 3, TRACE_LIMIT},
                                 {code, site.block, 3, TRACE_LIMIT},
                                 {code, &site.shared, 1, TRACE_LIMIT}};
        at += 2;
        for (size_t i = 0; i < COUNT_OF(traces) && is_any(code, at, "<,"); i++) {
            trace_value(&traces[i], at + 1, (struct place){.member = -1});
            at = find_stop(code, at + 1, ",>");
        }
        return site;
    }
    return (struct launch_site){0};
}
