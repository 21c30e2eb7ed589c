/*
 * Finds a kernel's launch in the host code, and traces its sizes back to macros. Nothing is evaluated. Each
 * variable in a size is replaced by the value last given to it earlier in the text, a few levels deep, and
 * each #ifndef macro met on the way is noted as a factor or as a divisor.
 */
#include "source/host_code.h"

enum { LOOK_BACK_LIMIT = 3000, TRACE_DEPTH_LIMIT = 4, TRACE_LIMIT = 100 };
enum { AXIS_COUNT = 3, ALL_MEMBERS = -1 };

static const char *const member_assignments[AXIS_COUNT] = {". x =", ". y =", ". z ="};

/* Of one of the sizes between <<< and >>>. */
struct trace {
    const struct host_code *code;
    struct factors *axes;
    size_t axis_count;
    int steps_left;
};

/* How the text being traced contributes to that size. */
struct place {
    size_t axis;
    bool is_divisor;
    int depth;
    int member; /* of a dim3 that is read as `block.y`: the one that counts; or ALL_MEMBERS */
};

/* Finds where this name's last value starts: after `name =` or `int name{`, or at the name in `dim3 name(`.
 */
static bool find_definition(struct cursor use, struct cursor *value)
{
    for (struct cursor at = cursor_step(use, -1); at.index > 0 && use.index - at.index < LOOK_BACK_LIMIT;
         at.index--) {
        if (!cursor_same_text(at, use) || cursor_follows(at, "."))
            continue;
        struct cursor next = cursor_step(at, 1);
        bool may_be_dim3 = cursor_follows(at, "dim3") || cursor_follows(at, ",");
        if (may_be_dim3 && cursor_is_any(next, "({")) {
            *value = at;
            return true;
        }
        if (cursor_is_any(next, "={")) {
            *value = cursor_step(next, 1);
            return true;
        }
    }
    return false;
}

/* The same for `name.x =`, no earlier than `first`. */
static bool find_assignment(struct cursor use, struct cursor first, int member, struct cursor *value)
{
    for (struct cursor at = cursor_step(use, -1);
         !cursor_before(at, first) && use.index - at.index < LOOK_BACK_LIMIT; at.index--) {
        if (cursor_same_text(at, use) && cursor_matches(cursor_step(at, 1), member_assignments[member])) {
            *value = cursor_step(at, 4);
            return true;
        }
    }
    return false;
}

static const char *find_default(const struct host_code *code, struct cursor name)
{
    for (size_t i = 0; i < code->outline.default_count; i++)
        if (cursor_is(name, code->outline.defaults[i].name))
            return code->outline.defaults[i].name;
    return NULL;
}

static int member_read(struct cursor name)
{
    struct cursor after = cursor_step(name, 1);
    if (cursor_matches(after, ". y"))
        return 1;
    if (cursor_matches(after, ". z"))
        return 2;
    return cursor_is(after, ".") ? 0 : ALL_MEMBERS;
}

/* Narrows the place from a dim3 to one of its members. False if that member does not count. */
static bool enter_member(const struct trace *trace, struct place *place, int member)
{
    if (place->member == ALL_MEMBERS)
        place->axis = (size_t)member;
    else if (place->member != member)
        return false;
    place->member = ALL_MEMBERS;
    return place->axis < trace->axis_count;
}

static void trace_value(struct trace *trace, struct cursor at, struct place place);

static void trace_variable(struct trace *trace, struct cursor name, struct place place)
{
    if (place.depth >= TRACE_DEPTH_LIMIT || trace->steps_left <= 0)
        return;
    trace->steps_left--;
    place.depth++;
    place.member = member_read(name);
    struct cursor definition = cursor_start(name.list);
    if (find_definition(name, &definition))
        trace_value(trace, definition, place);
    for (int member = 0; member < AXIS_COUNT; member++) {
        struct place inner = place;
        struct cursor value;
        if (enter_member(trace, &inner, member) && find_assignment(name, definition, member, &value))
            trace_value(trace, value, inner);
    }
}

static void trace_name(struct trace *trace, struct cursor name, struct place place)
{
    const char *macro = find_default(trace->code, name);
    struct factors *factors = &trace->axes[place.axis];
    struct texts *list = place.is_divisor ? &factors->under : &factors->over;
    if (!macro)
        trace_variable(trace, name, place);
    else
        texts_add_once(list, trace->code->arena, macro);
}

/* Skips `static_cast<float>` and `(float)`. */
static struct cursor skip_casts(struct cursor at)
{
    at = cursor_skip_cast(at);
    struct cursor operand = cursor_step(at, 3);
    bool is_lone_name =
        cursor_is(at, "(") && cursor_is_name(cursor_step(at, 1)) && cursor_follows(operand, ")");
    return is_lone_name && (cursor_is_name(operand) || cursor_is(operand, "(")) ? operand : at;
}

static void trace_terms(struct trace *trace, struct cursor at, struct cursor end, struct place place);

/* Returns the closing parenthesis. With `divides`, what follows the first comma is a divisor. */
static struct cursor trace_parentheses(struct trace *trace, struct cursor open, bool divides,
                                       struct place place)
{
    struct cursor first = cursor_step(open, 1);
    struct cursor comma = cursor_find_in_expression(first, ","), close = cursor_find_in_expression(first, "");
    trace_terms(trace, first, comma, place);
    place.is_divisor ^= divides;
    trace_terms(trace, comma, close, place);
    return close;
}

/* A divisor follows a slash, or is the second argument of something like div_up. */
static void trace_terms(struct trace *trace, struct cursor at, struct cursor end, struct place place)
{
    struct factors *factors = &trace->axes[place.axis];
    for (; cursor_before(at, end); at.index++) {
        struct place inner = place;
        inner.is_divisor ^= cursor_follows(at, "/");
        factors->divides |= inner.is_divisor;
        at = skip_casts(at);
        if (cursor_is_name(at) && cursor_is(cursor_step(at, 1), "(")) {
            bool is_division = text_contains_any(cursor_text(at, trace->code->arena), "div ceil blocks grid");
            factors->divides |= !cursor_is(at, "sizeof");
            at = trace_parentheses(trace, cursor_step(at, 1), is_division, inner);
        } else if (cursor_is(at, "(")) {
            at = trace_parentheses(trace, at, false, inner);
        } else if (cursor_is_name(at) && !cursor_follows(at, ".")) {
            trace_name(trace, at, inner);
        }
    }
}

/* `dim3(`, `dim3 name(`, or the later name in `dim3 a(...), name(`; or the same with braces. */
static bool constructs_dim3(struct cursor at, bool is_definition)
{
    if (!cursor_is_name(at) || !cursor_is_any(cursor_step(at, 1), "({"))
        return false;
    return cursor_is(at, "dim3") || cursor_follows(at, "dim3") || (is_definition && cursor_follows(at, ","));
}

/* A plain expression, or the sizes of a dim3. */
static void trace_value(struct trace *trace, struct cursor at, struct place place)
{
    if (constructs_dim3(at, place.depth > 0)) {
        at.index++;
    } else if (!cursor_is(at, "{")) {
        trace_terms(trace, at, cursor_find_in_expression(at, ",;>"), place);
        return;
    }
    for (int member = 0; member < AXIS_COUNT && cursor_is_any(at, "({,"); member++) {
        struct cursor first = cursor_step(at, 1);
        struct place inner = place;
        at = cursor_find_in_expression(first, ",");
        if (enter_member(trace, &inner, member))
            trace_terms(trace, first, at, inner);
    }
}

/* Returns the place after them. */
static struct cursor read_template_arguments(struct cursor at, struct texts *arguments, struct arena *arena)
{
    while (cursor_is_any(at, "<,") && !cursor_matches(at, "< < <")) {
        struct cursor first = cursor_step(at, 1);
        at = cursor_find_in_expression(first, ",>;");
        bool is_one_token = at.index == first.index + 1;
        texts_add(arguments, arena, is_one_token ? cursor_text(first, arena) : "");
        cursor_take(&at, ">");
    }
    return at;
}

/* `at` is the last < of <<<. */
static void trace_launch(const struct host_code *code, struct cursor at, struct launch_site *site)
{
    struct trace traces[] = {{code, site->grid, AXIS_COUNT, TRACE_LIMIT},
                             {code, site->block, AXIS_COUNT, TRACE_LIMIT},
                             {code, &site->shared, 1, TRACE_LIMIT}};
    for (size_t i = 0; i < COUNT_OF(traces) && cursor_is_any(at, "<,"); i++) {
        struct cursor size = cursor_step(at, 1);
        trace_value(&traces[i], size, (struct place){.member = ALL_MEMBERS});
        at = cursor_find_in_expression(size, ",>");
    }
}

struct launch_site host_code_find_launch(const struct host_code *code, const char *kernel)
{
    for (struct cursor name = cursor_start(&code->tokens); cursor_has_token(name); name.index++) {
        struct cursor at = cursor_step(name, 1);
        if (!cursor_is(name, kernel) || !cursor_is(at, "<"))
            continue;
        struct launch_site site = {.found = true};
        at = read_template_arguments(at, &site.template_arguments, code->arena);
        if (cursor_matches(at, "< < <")) {
            trace_launch(code, cursor_step(at, 2), &site);
            return site;
        }
    }
    return (struct launch_site){0};
}
