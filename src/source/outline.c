#include "source/outline.h"

#include "source/lexer.h"

#include <string.h>

enum { NAMESPACE_LIMIT = 16, ITEM_LIMIT = 256, SPAN_LIMIT = 200000, DECLARATOR_LIMIT = 4096 };

static const char *const qualifiers[] = {"volatile",          "__restrict__", "__restrict", "restrict",
                                         "__grid_constant__", "struct",       "static",     "extern",
                                         "__device__",        "__constant__", "register"};

struct reading {
    struct arena *arena;
    struct outline outline;
    struct lexeme *tokens; /* outside directives */
    size_t count;
    struct macro *aliases;
    size_t alias_count;
    bool mentions_nvrtc;
};

static bool is(const struct reading *reading, size_t at, const char *text)
{
    return at < reading->count && lexeme_is(reading->tokens[at], text);
}

static bool is_name(const struct reading *reading, size_t at)
{
    return at < reading->count && reading->tokens[at].kind == LEXEME_NAME;
}

static const char *text_between(struct reading *reading, size_t first, size_t end)
{
    struct buf text = {0};
    for (size_t at = first; at < MIN(end, reading->count); at++)
        buf_printf(&text, "%s%.*s", at > first && is_name(reading, at) && is_name(reading, at - 1) ? " " : "",
                   (int)reading->tokens[at].length, reading->tokens[at].start);
    return buf_finish(&text, reading->arena);
}

/* The first of `stops` that no bracket holds, from `at` on; an unmatched closing bracket stops it too. */
static size_t find_outside_brackets(const struct reading *reading, size_t at, const char *stops)
{
    int open = 0;
    for (size_t end = MIN(reading->count, at + SPAN_LIMIT); at < end; at++) {
        bool is_symbol = reading->tokens[at].kind == LEXEME_SYMBOL && reading->tokens[at].length == 1;
        int symbol = is_symbol ? (unsigned char)reading->tokens[at].start[0] : ' ';
        if (!open && strchr(stops, symbol))
            break;
        open += (strchr("([{", symbol) != NULL) - (strchr(")]}", symbol) != NULL);
        if (open < 0)
            break;
    }
    return at;
}

static bool is_qualifier(const struct reading *reading, size_t at)
{
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (is(reading, at, qualifiers[i]))
            return true;
    return false;
}

/* In `float a, b;` the second has no type of its own, and takes `inherited`. */
static struct declaration read_declarator(struct reading *reading, size_t first, size_t end,
                                          const char *inherited)
{
    struct declaration declared = {.name = "", .type = inherited ? inherited : ""};
    struct buf type = {0};
    size_t stop = MIN(MIN(end, first + DECLARATOR_LIMIT), find_outside_brackets(reading, first, "=[,;")),
           name = stop;
    while (name > first && (is_qualifier(reading, name - 1) || is(reading, name - 1, "const")))
        name--;
    bool is_named = name > first + !inherited && is_name(reading, name - 1) && !is(reading, name - 2, "::");
    name -= is_named;
    declared.name = is_named ? text_between(reading, name, name + 1) : "";
    for (size_t at = first; at < name; at++) {
        declared.pointers += is(reading, at, "*");
        declared.is_const |= is(reading, at, "const") && !declared.pointers;
        if (!is_qualifier(reading, at) && !is(reading, at, "const") && !is(reading, at, "*"))
            buf_printf(&type, "%s%s",
                       type.size && is_name(reading, at) && !is(reading, at - 1, "::") ? " " : "",
                       text_between(reading, at, at + 1));
    }
    declared.type = type.size ? buf_finish(&type, reading->arena) : declared.type;
    for (size_t i = reading->alias_count; i-- > 0;)
        declared.type =
            text_equal(declared.type, reading->aliases[i].name) ? reading->aliases[i].text : declared.type;
    for (size_t at = stop; at < end && is(reading, at, "[");) {
        size_t close = find_outside_brackets(reading, at + 1, "]");
        const char *length = text_between(reading, at + 1, close);
        declared.length =
            declared.length ? arena_printf(reading->arena, "(%s) * (%s)", declared.length, length) : length;
        at = close + 1;
    }
    return declared;
}

static struct declarations read_declarations(struct reading *reading, size_t first, size_t end,
                                             bool share_types)
{
    struct declarations list = {0};
    const char *inherited = NULL;
    for (size_t at = first; at < end && list.count < ITEM_LIMIT;) {
        size_t stop = MIN(end, find_outside_brackets(reading, at, ",;"));
        struct declaration declared = read_declarator(reading, at, stop, inherited);
        if (declared.type[0] && (declared.pointers || !text_equal(declared.type, "void")))
            *ARENA_PUSH(reading->arena, list.items, list.count) = declared;
        inherited = share_types && is(reading, stop, ",") ? declared.type : NULL;
        at = stop + 1;
    }
    return list;
}

/* Anything but plain reads and plain assignments of elements may be both. */
static enum role role_in_body(const struct reading *reading, const char *name, size_t first, size_t end)
{
    bool reads = false, writes = false;
    for (size_t at = first; at < end; at++) {
        if (!is(reading, at, name) || is(reading, at - 1, "."))
            continue;
        size_t after = is(reading, at + 1, "[") ? find_outside_brackets(reading, at + 2, "]") + 1 : 0;
        bool assigned = after && is(reading, after, "="),
             doubled = is(reading, after + 1, "+") || is(reading, after + 1, "-");
        bool plain = after && !is(reading, at - 1, "&") && !is(reading, after, ".") &&
                     !is(reading, after, "[") && !is(reading, after + 1, "=") &&
                     !(doubled && reading->tokens[after].start[0] == reading->tokens[after + 1].start[0]);
        writes |= assigned || !plain;
        reads |= !assigned;
    }
    return !writes ? ROLE_IN : reads ? ROLE_INOUT : ROLE_OUT;
}

static bool is_added_to(const struct reading *reading, const char *name, size_t first, size_t end)
{
    for (size_t at = first; at < end; at++)
        if (is(reading, at, "atomicAdd") && is(reading, at + 2 + is(reading, at + 2, "&"), name))
            return true;
    return false;
}

static const char *find_instance_type(struct reading *reading, const char *kernel)
{
    const char *name = strrchr(kernel, ':') ? strrchr(kernel, ':') + 1 : kernel;
    for (size_t at = 0; at < reading->count; at++)
        if (is(reading, at, name) && is(reading, at + 1, "<") && is_name(reading, at + 2))
            return text_between(reading, at + 2, MIN(at + 5, find_outside_brackets(reading, at + 2, ",>")));
    return NULL;
}

static void read_body(struct reading *reading, struct kernel_outline *kernel, size_t first, size_t end)
{
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        struct declaration *parameter = &kernel->parameters.items[i];
        parameter->pointers += parameter->length != NULL;
        parameter->length = NULL;
        if (!parameter->name[0])
            parameter->name = arena_printf(reading->arena, "unnamed_%zu", i + 1);
        parameter->role = parameter->is_const || !parameter->pointers
                              ? ROLE_IN
                              : role_in_body(reading, parameter->name, first, end);
        parameter->accumulates =
            parameter->role == ROLE_INOUT && is_added_to(reading, parameter->name, first, end);
    }
    bool indexes = false;
    for (size_t at = first, statement = first; at < end; at++) {
        bool is_index = is(reading, at, "threadIdx") || is(reading, at, "blockIdx");
        indexes |= is_index;
        kernel->uses_y |= is_index && is(reading, at + 2, "y");
        kernel->strides_over_grid |= is(reading, at, "gridDim");

        for (; is(reading, at, ";") && statement <= at; statement++)
            if (indexes && is_name(reading, statement))
                texts_add(&kernel->indexing_names, reading->arena,
                          text_between(reading, statement, statement + 1));
        indexes &= !is(reading, at, ";");
    }
}

/* `statement` is where its declaration starts. Returns where to read on. */
static size_t read_kernel(struct reading *reading, size_t statement, size_t at, const char *scope)
{
    size_t open = find_outside_brackets(reading, at, "(;{");
    while (is(reading, open, "(") && text_starts(reading->tokens[open - 1].start, "__"))
        open = find_outside_brackets(reading, find_outside_brackets(reading, open + 1, ")") + 1, "(;{");
    size_t close = find_outside_brackets(reading, open + 1, ")"),
           body = find_outside_brackets(reading, close + 1, "{;");
    if (!is(reading, open, "(") || !is_name(reading, open - 1) || !is(reading, body, "{") ||
        reading->outline.kernel_count == ITEM_LIMIT)
        return MAX(open, at);
    struct kernel_outline kernel = {
        .name = arena_printf(reading->arena, "%s%s", scope, text_between(reading, open - 1, open)),
        .parameters = read_declarations(reading, open + 1, close, false),
    };
    if (is(reading, statement, "template"))
        kernel.template_parameters = read_declarations(
            reading, statement + 2, find_outside_brackets(reading, statement + 2, ">"), false);
    size_t end = find_outside_brackets(reading, body + 1, "}");
    read_body(reading, &kernel, body + 1, end);
    *ARENA_PUSH(reading->arena, reading->outline.kernels, reading->outline.kernel_count) = kernel;
    return end;
}

static void add_alias(struct reading *reading, const char *name, const char *type)
{
    if (reading->alias_count < ITEM_LIMIT)
        *ARENA_PUSH(reading->arena, reading->aliases, reading->alias_count) = (struct macro){name, type};
}

static void read_statement_start(struct reading *reading, size_t at)
{
    struct outline *outline = &reading->outline;
    size_t brace = at + is(reading, at, "typedef") + 1;
    brace += is_name(reading, brace);
    if (is(reading, at + is(reading, at, "typedef"), "struct") && is(reading, brace, "{") &&
        outline->struct_count < ITEM_LIMIT) {
        size_t close = find_outside_brackets(reading, brace + 1, "}"),
               name = is(reading, at, "typedef") ? close + 1 : brace - 1;
        *ARENA_PUSH(reading->arena, outline->structs, outline->struct_count) = (struct struct_outline){
            text_between(reading, name, name + 1), read_declarations(reading, brace + 1, close, true)};
    } else if (is(reading, at, "typedef") && reading->alias_count < ITEM_LIMIT) {
        struct declaration alias =
            read_declarator(reading, at + 1, find_outside_brackets(reading, at, ";"), NULL);
        add_alias(reading, alias.name, alias.type);
    } else if (is(reading, at, "using") && is(reading, at + 2, "=") && reading->alias_count < ITEM_LIMIT) {
        add_alias(reading, text_between(reading, at + 1, at + 2),
                  text_between(reading, at + 3, find_outside_brackets(reading, at, ";")));
    }
}

static void read_constant(struct reading *reading, size_t statement, size_t at)
{
    struct declarations *constants = &reading->outline.constants;
    size_t stop = find_outside_brackets(reading, at, "=;");
    struct declarations found =
        is(reading, stop, ";") ? read_declarations(reading, statement, stop, true) : (struct declarations){0};
    for (size_t i = 0; i < found.count; i++)
        *ARENA_PUSH(reading->arena, constants->items, constants->count) = found.items[i];
}

static void read_file_scope(struct reading *reading)
{
    const char *scopes[NAMESPACE_LIMIT + 1] = {""};
    size_t depth = 0, attempts = 0;
    for (size_t at = 0, statement = 0; at < reading->count; at++) {
        if (at == statement)
            read_statement_start(reading, at);
        if (is(reading, at, "__constant__") && attempts++ < ITEM_LIMIT)
            read_constant(reading, statement, at);
        reading->outline.needs_nvcc |= is(reading, at, "main") && is(reading, at + 1, "(");
        bool opens_scope =
            is(reading, statement, "namespace") || (is(reading, statement, "extern") && at == statement + 2);
        if (is(reading, at, "__global__") && attempts++ < ITEM_LIMIT) {
            at = read_kernel(reading, statement, at, scopes[depth]);
        } else if (is(reading, at, "{") && opens_scope && depth < NAMESPACE_LIMIT) {
            const char *name =
                is(reading, statement, "namespace") ? text_between(reading, statement + 1, at) : "";
            scopes[depth + 1] =
                arena_printf(reading->arena, "%s%s%s", scopes[depth], name, name[0] ? "::" : "");
            depth++;
        } else if (is(reading, at, "{")) {
            at = find_outside_brackets(reading, at + 1, "}");
        } else if (is(reading, at, "}")) {
            depth -= depth > 0;
        }
        statement = is(reading, at, ";") || is(reading, at, "{") || is(reading, at, "}") ? at + 1 : statement;
    }
}

/* `guarded` is the name that the directive before tested with #ifndef, and becomes this one's. */
static void read_directive(struct reading *reading, struct lexer *lexer, struct lexeme *guarded)
{
    struct lexeme word = lexer_next_on_line(lexer), name = lexer_next_on_line(lexer),
                  first = lexer_next_on_line(lexer), last = first;
    reading->mentions_nvrtc |= lexeme_is(name, "__CUDACC_RTC__");
    for (struct lexeme next = first; next.kind != LEXEME_END; next = lexer_next_on_line(lexer)) {
        reading->mentions_nvrtc |= lexeme_is(next, "__CUDACC_RTC__");
        last = next;
    }
    bool has_value = first.kind != LEXEME_END && first.start != name.start + name.length;
    if (lexeme_is(word, "define") && name.kind == LEXEME_NAME && has_value) {
        struct macro macro = {
            lexeme_text(reading->arena, name),
            arena_copy(reading->arena, first.start, (size_t)(last.start + last.length - first.start))};
        add_alias(reading, macro.name, macro.text);
        if (lexeme_is(*guarded, macro.name) && reading->outline.default_count < ITEM_LIMIT)
            *ARENA_PUSH(reading->arena, reading->outline.defaults, reading->outline.default_count) = macro;
    }
    *guarded = lexeme_is(word, "ifndef") ? name : (struct lexeme){0};
}

struct outline outline_read(const char *text, struct arena *arena)
{
    struct reading reading = {.arena = arena};
    struct lexer lexer = {.at = text};
    struct lexeme guarded = {0};
    for (struct lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (lexeme.starts_line && lexeme_is(lexeme, "#"))
            read_directive(&reading, &lexer, &guarded);
        else
            *ARENA_PUSH(arena, reading.tokens, reading.count) = lexeme;
    }
    read_file_scope(&reading);
    for (size_t at = 0; at < reading.count; at++) {
        reading.outline.needs_nvcc |=
            is(&reading, at, "<") && is(&reading, at + 1, "<") && is(&reading, at + 2, "<");
        reading.outline.has_dynamic_shared |=
            is(&reading, at, "extern") && is(&reading, at + 1, "__shared__");
    }
    for (size_t i = 0; i < reading.outline.kernel_count; i++)
        if (reading.outline.kernels[i].template_parameters.count)
            reading.outline.kernels[i].instance_type =
                find_instance_type(&reading, reading.outline.kernels[i].name);
    reading.outline.needs_nvcc &= !reading.mentions_nvrtc;
    reading.outline.macros = reading.aliases;
    reading.outline.macro_count = reading.alias_count;
    return reading.outline;
}

const struct declarations *outline_fields(const struct outline *outline, const char *type)
{
    const char *bare = strrchr(type, ':') ? strrchr(type, ':') + 1 : type;
    for (size_t i = 0; i < outline->struct_count; i++)
        if (text_equal(outline->structs[i].name, bare))
            return &outline->structs[i].fields;
    return NULL;
}
