/* A declarator ends at the first =, [, comma or semicolon. Its last word is the name, and the rest the type.
 */
#include "source/declaration.h"

#include "source/signature.h"

#include <stdlib.h>
#include <string.h>

enum { DECLARATOR_LIMIT = 4096 };

static const char *const qualifiers[] = {"const",    "volatile",          "__restrict__", "__restrict",
                                         "restrict", "__grid_constant__", "struct",       "static",
                                         "extern",   "__device__",        "__constant__", "register"};

/* As cursor_find, and past the commas among a template's arguments. */
static struct cursor find_outside_angles(struct cursor at, struct cursor end, const char *stops)
{
    struct cursor stop = cursor_min(end, cursor_find(at, stops));
    for (int open = 0; cursor_before(at, end); at.index++) {
        if (!cursor_before(at, stop) && (open <= 0 || !cursor_is(stop, ",")))
            break;
        if (!cursor_before(at, stop))
            stop = cursor_min(end, cursor_find(cursor_step(at, 1), stops));
        open += (cursor_is(at, "<") && cursor_is_name(cursor_step(at, -1)) &&
                 !cursor_is(cursor_step(at, 1), "<")) -
                cursor_is(at, ">");
    }
    return stop;
}

static bool is_qualifier(struct cursor at)
{
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (cursor_is(at, qualifiers[i]))
            return true;
    return false;
}

/* Leaves the type as it is if the tokens name none. */
static void read_type(struct declaration *declared, struct cursor first, struct cursor end,
                      struct arena *arena)
{
    struct buf type = {0};
    for (struct cursor at = first; cursor_before(at, end); at.index++) {
        if (cursor_is(at, "*")) {
            declared->pointers++;
        } else if (is_qualifier(at)) {
            declared->is_const |= cursor_is(at, "const") && !declared->pointers;
        } else {
            if (type.size && cursor_is_name(at) && !cursor_follows(at, "::"))
                buf_puts(&type, " ");
            buf_add(&type, cursor_token(at)->start, cursor_token(at)->length);
        }
    }
    if (type.size)
        declared->type = buf_finish(&type, arena);
}

/* The latest is tried first, so that a typedef of an earlier typedef resolves in one pass. */
static const char *resolve_aliases(const struct outline *outline, const char *type)
{
    for (size_t i = outline->macro_count; i-- > 0;)
        if (text_equal(type, outline->macros[i].name))
            type = outline->macros[i].text;
    return type;
}

/* `[A][B]` gives "(A) * (B)". Null if it is not an array. */
static const char *read_array_length(struct cursor at, struct cursor end, struct arena *arena)
{
    const char *product = NULL;
    while (cursor_before(at, end) && cursor_is(at, "[")) {
        struct cursor close = cursor_closing(at);
        const char *length = cursor_join(cursor_step(at, 1), close, arena);
        product = product ? arena_printf(arena, "(%s) * (%s)", product, length) : length;
        at = cursor_step(close, 1);
    }
    return product;
}

/* In `float a, b;` the second has no type of its own, and takes `inherited`. */
static struct declaration read_declarator(const struct outline *outline, struct cursor first,
                                          struct cursor end, const char *inherited, struct arena *arena)
{
    struct declaration declared = {.name = "", .type = inherited ? inherited : ""};
    struct cursor limit = cursor_min(end, cursor_step(first, DECLARATOR_LIMIT));
    struct cursor stop = find_outside_angles(first, limit, "=[,;");
    struct cursor last = cursor_step(stop, -1);
    while (!cursor_before(last, first) && is_qualifier(last))
        last.index--;

    /* A word on its own is a type, as in `void f(int)`, unless the type is inherited. */
    bool has_room_for_name = inherited ? !cursor_before(last, first) : cursor_before(first, last);
    bool is_named = has_room_for_name && cursor_is_name(last) && !cursor_follows(last, "::");
    if (is_named)
        declared.name = cursor_text(last, arena);
    read_type(&declared, first, is_named ? last : cursor_step(last, 1), arena);
    declared.written = declared.type;
    declared.type = resolve_aliases(outline, declared.type);
    declared.length = read_array_length(stop, end, arena);
    return declared;
}

static struct declarations read_list(const struct outline *outline, struct cursor at, struct cursor end,
                                     bool commas_share_type, struct arena *arena)
{
    struct declarations list = {0};
    const char *inherited = NULL;
    while (cursor_before(at, end) && list.count < OUTLINE_ITEM_LIMIT) {
        struct cursor stop = find_outside_angles(at, end, ",;");
        struct declaration declared = read_declarator(outline, at, stop, inherited, arena);
        bool is_void = !declared.pointers && text_equal(declared.type, "void");
        if (declared.type[0] && !is_void)
            *ARENA_PUSH(arena, list.items, list.count) = declared;
        inherited = commas_share_type && cursor_is(stop, ",") ? declared.type : NULL;
        at = cursor_step(stop, 1);
    }
    return list;
}

struct declaration declaration_read(const struct outline *outline, struct cursor first, struct cursor end,
                                    struct arena *arena)
{
    return read_declarator(outline, first, end, NULL, arena);
}

struct declarations declaration_read_parameters(const struct outline *outline, struct cursor first,
                                                struct cursor end, struct arena *arena)
{
    return read_list(outline, first, end, false, arena);
}

struct declarations declaration_read_variables(const struct outline *outline, struct cursor first,
                                               struct cursor end, struct arena *arena)
{
    return read_list(outline, first, end, true, arena);
}

void declaration_confirm(struct declaration *declared, const char *demangled, struct arena *arena)
{
    char *type = arena_text(arena, demangled);
    const char *dimensions = strchr(type, '[');
    char *end = strrchr(type, '>') ? strrchr(type, '>') : type;
    unsigned long length = 1;
    for (const char *at = dimensions; at; at = strchr(at + 1, '['))
        length *= strtoul(at + 1, NULL, 10);
    declared->pointers = 0;
    for (const char *at = end; *at; at++)
        declared->pointers += *at == '*';
    end[strcspn(end, "*[(")] = '\0';
    declared->is_const = strstr(end, " const") != NULL;
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (strstr(end, arena_printf(arena, " %s", qualifiers[i])))
            *strstr(end, arena_printf(arena, " %s", qualifiers[i])) = '\0';
    declared->type = text_trim(arena, type, strlen(type));
    declared->length = dimensions && !declared->pointers ? arena_printf(arena, "%lu", length) : NULL;
    declared->is_confirmed = true;

    /* By value, a standard array is laid out as a plain one. */
    struct signature instance = signature_read(declared->type, arena);
    if (declared->pointers || !strstr(instance.plain, "std::") || !text_equal(instance.bare, "array") ||
        instance.template_arguments.count != 2)
        return;
    if (strchr(instance.template_arguments.items[0], '*')) { /* no kind of argument is like that */
        declared->is_confirmed = false;
        return;
    }
    declaration_confirm(declared,
                        arena_printf(arena, "%s [%lu]", instance.template_arguments.items[0],
                                     length * strtoul(instance.template_arguments.items[1], NULL, 10)),
                        arena);
}
