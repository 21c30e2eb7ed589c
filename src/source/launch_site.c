/* Finds a kernel's launch in the host code, and traces its sizes back to macros. */
#include "source/tokens.h"

enum { LOOK_BACK_LIMIT = 3000, TRACE_DEPTH_LIMIT = 4, TRACE_LIMIT = 100 };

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
        if (is(code, at + 1, "{"))
            return at + 2;
    }
    return 0;
}

/* The same for `name.x =`. */
static size_t find_assignment(const struct host_code *code, size_t use, size_t definition, int axis)
{
    const char *name = lexeme_text(code->arena, code->tokens[use]), member[] = {"xyz"[axis], '\0'};
    for (size_t at = use; at-- > definition && use - at < LOOK_BACK_LIMIT;)
        if (is(code, at, name) && is(code, at + 1, ".") && is(code, at + 2, member) && is(code, at + 3, "="))
            return at + 4;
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
    if (macro || place.depth++ >= TRACE_DEPTH_LIMIT || trace->steps_left-- <= 0)
        return;
    size_t definition = find_definition(code, at);
    place.member = !is(code, at + 1, ".") ? -1 : is(code, at + 2, "y") ? 1 : is(code, at + 2, "z") ? 2 : 0;
    if (definition)
        trace_value(trace, definition, place);
    for (int axis = 0; axis < 3; axis++) {
        struct place inner = {place.member < 0 ? (size_t)axis : place.axis, place.is_under, place.depth, -1};
        size_t value = find_assignment(code, at, definition, axis);
        if (value && (place.member < 0 || place.member == axis) && inner.axis < trace->axis_count)
            trace_value(trace, value, inner);
    }
}

/* A divisor follows a slash, or is the second argument of something like div_up. */
static void trace_terms(struct trace *trace, size_t at, size_t end, struct place place)
{
    const struct host_code *code = trace->code;
    for (; at < end; at++) {
        struct place inner = place;
        inner.is_under ^= is(code, at - 1, "/");
        trace->axes[place.axis].divides |= inner.is_under;
        at = skip_cast(code, at);
        if (is(code, at, "(") && is_name(code, at + 1) && is(code, at + 2, ")") &&
            (is_name(code, at + 3) || is(code, at + 3, "(")))
            at += 3; /* a cast, in C's form */
        bool is_call = is_name(code, at) && is(code, at + 1, "(");
        if (is_call || is(code, at, "(")) {
            bool divides = is_call && text_contains_any(lexeme_text(code->arena, code->tokens[at]),
                                                        "div ceil blocks grid");
            size_t first = at + is_call + 1, comma = find_stop(code, first, ",");
            at = find_stop(code, first, "");
            trace_terms(trace, first, comma, inner);
            inner.is_under ^= divides;
            trace->axes[place.axis].divides |= is_call && !is(code, first - 2, "sizeof");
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
