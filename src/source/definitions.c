#include "source/definitions.h"

#include <string.h>

static struct key scoped_key(const struct definition *function, const char *name, size_t length)
{
    return key_join(key_of(name, length), key_of_number((uintptr_t)function));
}

const struct definition *definitions_find(const struct definitions *definitions,
                                          const struct definition *function, const char *name, size_t length)
{
    size_t address = 0;
    map_find(&definitions->latest, scoped_key(function, name, length), &address);
    return (const struct definition *)address;
}

static struct definition *define(struct definitions *definitions, const struct definition *function,
                                 enum definition_kind kind, struct cursor name, struct token_range range)
{
    const struct token *token = cursor_token(name);
    struct definition *added = arena_new(definitions->arena, 1, sizeof *added);
    *added =
        (struct definition){kind, name, range, NO_MEMBER,
                            .next = definitions_find(definitions, function, token->start, token->length)};
    map_put(&definitions->latest, scoped_key(function, token->start, token->length), (uintptr_t)added);
    if (kind == DEFINITION_FUNCTION) {
        definitions->functions = arena_grow(definitions->arena, definitions->functions,
                                            definitions->function_count, sizeof(void *));
        definitions->functions[definitions->function_count++] = added;
    }
    return added;
}

int member_after(struct cursor name)
{
    static const char *const members[] = {". x", ". y", ". z"};
    for (int axis = 0; axis < 3; axis++)
        if (cursor_matches(cursor_step(name, 1), members[axis]))
            return axis;
    return NO_MEMBER;
}

bool name_stands_alone(struct cursor at)
{
    return cursor_is_name(at) && !cursor_follows(at, ".") && !cursor_matches(cursor_step(at, -2), "- >");
}

static struct token_range value_from(struct cursor first)
{
    return (struct token_range){first, cursor_find_in_expression(first, ",;")};
}

static enum definition_kind kind_of_assigned(struct cursor name)
{
    struct cursor start = name;
    while (cursor_is_name(start))
        start.index--;
    if (cursor_matches(cursor_step(start, -1), "for ("))
        return DEFINITION_COUNTER;
    return name_is_constant(name) ? DEFINITION_CONSTANT : DEFINITION_VARIABLE;
}

/* As in `dim3 block(16, 16), grid{n / 16}` and `int threads{256}`. The value keeps its brackets. */
static bool is_constructed(struct cursor name, bool declares_dim3)
{
    struct cursor type = cursor_step(name, -1), open = cursor_step(name, 1);
    if (declares_dim3 && (cursor_is(type, "dim3") || cursor_is(type, ",") || cursor_is(type, "const")))
        return cursor_is_any(open, "({") && !cursor_is(name, "dim3");
    return cursor_is(open, "{") &&
           (cursor_is(type, "int") || cursor_is(type, "unsigned") || cursor_is(type, "size_t"));
}

static void read_values(struct definitions *definitions, const struct definition *function,
                        struct token_range range)
{
    bool declares_dim3 = false;
    for (struct cursor at = range.first; cursor_before(at, range.end); at.index++) {
        declares_dim3 = cursor_is(at, "dim3") || (declares_dim3 && !cursor_is(at, ";"));
        if (cursor_starts_directive(at))
            at = cursor_last_on_line(at);
        else if (!name_stands_alone(at))
            continue;
        else if (cursor_is(cursor_step(at, 1), "="))
            define(definitions, function, kind_of_assigned(at), at, value_from(cursor_step(at, 2)));
        else if (member_after(at) != NO_MEMBER && cursor_is(cursor_step(at, 3), "="))
            define(definitions, function, DEFINITION_VARIABLE, at, value_from(cursor_step(at, 4)))->member =
                member_after(at);
        else if (is_constructed(at, declares_dim3))
            define(definitions, function, DEFINITION_VARIABLE, at,
                   (struct token_range){cursor_step(at, 1),
                                        cursor_step(cursor_find_in_expression(cursor_step(at, 2), ""), 1)});
    }
}

static struct cursor find_word(struct token_range range, const char *word)
{
    struct cursor at = range.first;
    while (cursor_before(at, range.end) && !cursor_is(at, word))
        at.index++;
    return at;
}

static bool has_word(struct token_range range, const char *word)
{
    return cursor_before(find_word(range, word), range.end);
}

/* The name before the first parenthesis, past any like that of __launch_bounds__(256), and before any <...>.
 * It is the head's end if there is none. */
static struct cursor function_name(struct token_range head)
{
    for (struct cursor open = find_word(head, "("); cursor_before(open, head.end);
         open = find_word((struct token_range){cursor_closing(open), head.end}, "(")) {
        struct cursor name = cursor_step(open, -1);
        while (cursor_follows(open, ">") && cursor_before(head.first, name) &&
               !cursor_is(cursor_step(name, 1), "<"))
            name.index--;
        if (cursor_is_name(name) && !text_starts(cursor_token(name)->start, "__"))
            return name;
    }
    return head.end;
}

/* A macro such as HOST_DEVICE may stand for the qualifier. */
static bool may_be_device_code(struct token_range qualifiers)
{
    for (struct cursor at = qualifiers.first; cursor_before(at, qualifiers.end); at.index++) {
        const struct token *token = cursor_token(at);
        bool is_macro = token->kind == TOKEN_NAME && token->length > 1 &&
                        strspn(token->start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == token->length;
        if (is_macro || cursor_is(at, "__device__") || cursor_is(at, "constexpr"))
            return !has_word(qualifiers, "__global__");
    }
    return false;
}

static void read_type(struct definitions *definitions, struct token_range head)
{
    for (struct cursor at = head.end; cursor_before(head.first, at); at.index--) {
        if (cursor_is_name(at) && (cursor_follows(at, "struct") || cursor_follows(at, "class"))) {
            define(definitions, NULL, DEFINITION_TYPE, at,
                   (struct token_range){head.first, cursor_closing(head.end)});
            return;
        }
    }
}

/* The head ends at a brace. Returns the last token read, which is that brace for a scope that holds others.
 */
static struct cursor read_block(struct definitions *definitions, struct token_range head)
{
    const struct cursor name = function_name(head), close = cursor_closing(head.end);
    if (cursor_follows(head.end, "="))
        return close;
    if (cursor_before(name, head.end)) {
        struct definition *function =
            define(definitions, NULL, DEFINITION_FUNCTION, name, (struct token_range){head.first, close});
        function->is_device_code = may_be_device_code((struct token_range){head.first, name});
        read_values(definitions, function, (struct token_range){head.end, close});
        return close;
    }
    if (has_word(head, "enum") || is_constructed(cursor_step(head.end, -1), false)) {
        read_values(definitions, NULL, (struct token_range){head.first, close});
        return close;
    }
    read_type(definitions, head);
    return head.end;
}

static void read_outer_scope(struct definitions *definitions, const struct token_list *file)
{
    struct cursor statement = cursor_start(file);
    for (struct cursor at = statement; cursor_has_token(at); at.index++) {
        if (cursor_starts_directive(at)) {
            bool is_first = at.index == statement.index;
            at = cursor_last_on_line(at);
            statement = is_first ? cursor_step(at, 1) : statement;
            continue;
        }
        if (!cursor_is_any(at, ";{}"))
            continue;
        if (cursor_is(at, "{"))
            at = read_block(definitions, (struct token_range){statement, at});
        else
            read_values(definitions, NULL, (struct token_range){statement, at});
        statement = cursor_step(at, 1);
    }
}

struct definitions definitions_read(const struct token_list *files, size_t file_count, struct arena *arena)
{
    struct definitions definitions = {files, file_count, .arena = arena};
    for (const struct token_list *file = files; file < files + file_count; file++) {
        struct token_range value;
        for (struct cursor at = cursor_start(file); cursor_has_token(at); at.index++)
            if (macro_value(at, &value))
                define(&definitions, NULL, DEFINITION_CONSTANT, at, value);
        read_outer_scope(&definitions, file);
    }
    return definitions;
}

const struct definition *definitions_function_at(const struct definitions *definitions, struct cursor at)
{
    for (size_t i = 0; i < definitions->function_count; i++) {
        const struct definition *function = definitions->functions[i];
        if (function->name.list == at.list && !cursor_before(at, function->range.first) &&
            cursor_before(at, function->range.end))
            return function;
    }
    return NULL;
}

void definitions_free(struct definitions *definitions)
{
    map_free(&definitions->latest);
}
