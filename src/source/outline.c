/* Reads the directives first, and then the declarations outside functions. No #if is evaluated. */
#include "source/outline.h"

#include "source/declaration.h"
#include "source/kernel_body.h"

#include <string.h>

enum { NAMESPACE_LIMIT = 16, INSTANCE_TYPE_TOKENS = 3 };

struct reading {
    struct arena *arena;
    struct outline outline;
    struct token_list code; /* the tokens outside directives */
    bool mentions_nvrtc;
    const char *scopes[NAMESPACE_LIMIT + 1]; /* each like "a::b::" */
    size_t depth;
};

static void add_macro(struct reading *reading, const char *name, const char *text)
{
    struct outline *outline = &reading->outline;
    if (outline->macro_count < OUTLINE_ITEM_LIMIT)
        *ARENA_PUSH(reading->arena, outline->macros, outline->macro_count) = (struct macro){name, text};
}

/* The parenthesis after a kernel's name, which is past any like that of __launch_bounds__(256). */
static struct cursor find_parameter_list(struct cursor global)
{
    struct cursor open = cursor_find(global, "(;{");
    while (cursor_is(open, "(") && text_starts(cursor_token(cursor_step(open, -1))->start, "__"))
        open = cursor_find(cursor_step(cursor_closing(open), 1), "(;{");
    return open;
}

static struct declarations read_kernel_parameters(struct reading *reading, struct cursor open,
                                                  struct cursor close)
{
    struct declarations parameters =
        declaration_read_parameters(&reading->outline, cursor_step(open, 1), close, reading->arena);
    for (size_t i = 0; i < parameters.count; i++) {
        struct declaration *parameter = &parameters.items[i];
        parameter->pointers += parameter->length != NULL; /* an array parameter is a pointer */
        parameter->length = NULL;
        if (!parameter->name[0])
            parameter->name = arena_printf(reading->arena, "unnamed_%zu", i + 1);
    }
    return parameters;
}

/* `statement` is where its declaration starts. Returns the last token read. */
static struct cursor read_kernel(struct reading *reading, struct cursor statement, struct cursor global)
{
    struct outline *outline = &reading->outline;
    struct arena *arena = reading->arena;
    struct cursor open = find_parameter_list(global), name = cursor_step(open, -1);
    struct cursor close = cursor_closing(open), body = cursor_find(cursor_step(close, 1), "{;");
    bool is_definition = cursor_is_name(name) && cursor_is(open, "(") && cursor_is(body, "{");
    if (!is_definition || outline->kernel_count == OUTLINE_ITEM_LIMIT)
        return open;
    struct kernel_outline kernel = {
        .name = arena_printf(arena, "%s%s", reading->scopes[reading->depth], cursor_text(name, arena)),
        .parameters = read_kernel_parameters(reading, open, close),
    };
    if (cursor_is(statement, "template")) {
        struct cursor first = cursor_step(statement, 2);
        kernel.template_parameters =
            declaration_read_parameters(outline, first, cursor_find(first, ">"), arena);
    }
    struct cursor end = cursor_closing(body);
    kernel_body_read(&kernel, cursor_step(body, 1), end, arena);
    *ARENA_PUSH(arena, outline->kernels, outline->kernel_count) = kernel;
    return end;
}

/* `struct name {...}` or `typedef struct {...} name`. False if the statement is neither. */
static bool read_struct(struct reading *reading, struct cursor at)
{
    struct outline *outline = &reading->outline;
    bool is_typedef = cursor_take(&at, "typedef");
    if (!cursor_take(&at, "struct"))
        return false;
    struct cursor open = cursor_is_name(at) ? cursor_step(at, 1) : at;
    if (!cursor_is(open, "{") || outline->struct_count == OUTLINE_ITEM_LIMIT)
        return false;
    struct cursor close = cursor_closing(open);
    struct cursor name = is_typedef ? cursor_step(close, 1) : cursor_step(open, -1);
    struct declarations fields =
        declaration_read_variables(outline, cursor_step(open, 1), close, reading->arena);
    *ARENA_PUSH(reading->arena, outline->structs, outline->struct_count) =
        (struct struct_outline){cursor_text(name, reading->arena), fields};
    return true;
}

/* `typedef type name;` or `using name = type;`. */
static void read_alias(struct reading *reading, struct cursor at)
{
    struct arena *arena = reading->arena;
    if (reading->outline.macro_count == OUTLINE_ITEM_LIMIT)
        return;
    if (cursor_is(at, "typedef")) {
        struct declaration alias =
            declaration_read(&reading->outline, cursor_step(at, 1), cursor_find(at, ";"), arena);
        add_macro(reading, alias.name, alias.type);
    } else if (cursor_is(at, "using") && cursor_is(cursor_step(at, 2), "=")) {
        add_macro(reading, cursor_text(cursor_step(at, 1), arena),
                  cursor_join(cursor_step(at, 3), cursor_find(at, ";"), arena));
    }
}

/* One with an initializer needs no data from a space file, and is skipped. */
static void read_constant(struct reading *reading, struct cursor statement, struct cursor at)
{
    struct declarations *constants = &reading->outline.constants;
    struct cursor stop = cursor_find(at, "=;");
    if (!cursor_is(stop, ";"))
        return;
    struct declarations found =
        declaration_read_variables(&reading->outline, statement, stop, reading->arena);
    for (size_t i = 0; i < found.count; i++)
        *ARENA_PUSH(reading->arena, constants->items, constants->count) = found.items[i];
}

/* Enters a namespace or an `extern "C"` block, and skips any other block. Returns the last token read. */
static struct cursor read_brace(struct reading *reading, struct cursor statement, struct cursor brace)
{
    bool is_namespace = cursor_is(statement, "namespace");
    bool is_linkage = cursor_is(statement, "extern") && brace.index == statement.index + 2;
    if ((!is_namespace && !is_linkage) || reading->depth == NAMESPACE_LIMIT)
        return cursor_closing(brace);
    const char *outer = reading->scopes[reading->depth];
    const char *name = is_namespace ? cursor_join(cursor_step(statement, 1), brace, reading->arena) : "";
    reading->scopes[++reading->depth] = name[0] ? arena_printf(reading->arena, "%s%s::", outer, name) : outer;
    return brace;
}

static void read_file_scope(struct reading *reading)
{
    size_t attempts = 0; /* each may search far, so failed ones count too */
    struct cursor statement = cursor_start(&reading->code);
    for (struct cursor at = statement; cursor_has_token(at); at.index++) {
        if (at.index == statement.index && !read_struct(reading, at))
            read_alias(reading, at);
        if (cursor_matches(at, "main ("))
            reading->outline.needs_nvcc = true;
        else if (cursor_is(at, "__constant__") && attempts++ < OUTLINE_ITEM_LIMIT)
            read_constant(reading, statement, at);
        else if (cursor_is(at, "__global__") && attempts++ < OUTLINE_ITEM_LIMIT)
            at = read_kernel(reading, statement, at);
        else if (cursor_is(at, "{"))
            at = read_brace(reading, statement, at);
        else if (cursor_is(at, "}") && reading->depth)
            reading->depth--;
        if (cursor_is_any(at, ";{}"))
            statement = cursor_step(at, 1);
    }
}

/* A macro with no value, or with parameters, is skipped. */
static void read_define(struct reading *reading, struct cursor name, bool is_default)
{
    struct outline *outline = &reading->outline;
    const struct token *defined = cursor_token(name), *first = cursor_token(cursor_next_on_line(name));
    if (defined->kind != TOKEN_NAME || first->kind == TOKEN_END ||
        first->start == defined->start + defined->length)
        return;
    const struct token *last = cursor_token(cursor_last_on_line(name));
    struct macro macro = {
        cursor_text(name, reading->arena),
        arena_copy(reading->arena, first->start, (size_t)(last->start + last->length - first->start))};
    add_macro(reading, macro.name, macro.text);
    if (is_default && outline->default_count < OUTLINE_ITEM_LIMIT)
        *ARENA_PUSH(reading->arena, outline->defaults, outline->default_count) = macro;
}

/* `previous` is the # of the directive before. */
static void read_directive(struct reading *reading, struct cursor hash, struct cursor previous)
{
    struct cursor word = cursor_next_on_line(hash), name = cursor_next_on_line(word);
    for (struct cursor at = name; cursor_has_token(at); at = cursor_next_on_line(at))
        reading->mentions_nvrtc |= cursor_is(at, "__CUDACC_RTC__");
    if (!cursor_is(word, "define"))
        return;
    struct cursor test = cursor_next_on_line(previous);
    read_define(reading, name,
                cursor_is(test, "ifndef") && cursor_same_text(cursor_next_on_line(test), name));
}

/* Reads the directives, and keeps the other tokens as the code. */
static void read_tokens(struct reading *reading, const char *text, struct arena *scratch)
{
    const struct token_list all = token_list_read(text, scratch);
    struct cursor previous = cursor_step(cursor_start(&all), -1);
    for (struct cursor at = cursor_start(&all); cursor_has_token(at); at.index++) {
        if (cursor_starts_directive(at)) {
            read_directive(reading, at, previous);
            previous = at;
            at = cursor_last_on_line(at);
        } else {
            token_list_add(&reading->code, scratch, at);
        }
    }
}

static const char *find_instance_type(struct reading *reading, const char *kernel)
{
    const char *name = text_without_namespaces(kernel);
    for (struct cursor at = cursor_start(&reading->code); cursor_has_token(at); at.index++) {
        struct cursor type = cursor_step(at, 2);
        if (cursor_is(at, name) && cursor_follows(type, "<") && cursor_is_name(type)) {
            struct cursor end = cursor_min(cursor_step(type, INSTANCE_TYPE_TOKENS), cursor_find(type, ",>"));
            return cursor_join(type, end, reading->arena);
        }
    }
    return NULL;
}

struct outline outline_read(const char *text, struct arena *arena)
{
    struct arena scratch = {0};
    struct reading reading = {.arena = arena, .scopes = {""}};
    struct outline *outline = &reading.outline;
    read_tokens(&reading, text, &scratch);
    read_file_scope(&reading);
    for (struct cursor at = cursor_start(&reading.code); cursor_has_token(at); at.index++) {
        outline->needs_nvcc |= cursor_matches(at, "< < <");
        outline->has_dynamic_shared |= cursor_matches(at, "extern __shared__");
    }
    outline->needs_nvcc &= !reading.mentions_nvrtc;
    for (size_t i = 0; i < outline->kernel_count; i++)
        if (outline->kernels[i].template_parameters.count)
            outline->kernels[i].instance_type = find_instance_type(&reading, outline->kernels[i].name);
    arena_free(&scratch);
    return *outline;
}

const struct declarations *outline_fields(const struct outline *outline, const char *type)
{
    const char *bare = text_without_namespaces(type);
    for (size_t i = 0; i < outline->struct_count; i++)
        if (text_equal(outline->structs[i].name, bare))
            return &outline->structs[i].fields;
    return NULL;
}
