#include "source/signature.h"

#include <string.h>

#define ELLIPSIS "..."
enum { SHORT_NAME_LENGTH = 60 };

/* The bracket that opens the group which ends the text; or the end, if none does. */
static const char *find_opening(const char *start, const char *end, char opening, char closing)
{
    int depth = 0;
    for (const char *at = end; at > start && end[-1] == closing;) {
        at--;
        depth += (*at == closing) - (*at == opening);
        if (!depth)
            return at;
    }
    return end;
}

static struct texts split_list(const char *start, const char *end, struct arena *arena)
{
    struct texts items = {0};
    int depth = 0;
    for (const char *at = start; start < end && at <= end; at++) {
        if (at == end || (*at == ',' && !depth)) {
            texts_add(&items, arena, text_trim(arena, start, (size_t)(at - start)));
            start = at + 1;
        }
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return items;
}

static char *without(const char *text, const char *piece, struct arena *arena)
{
    struct buf kept = {0};
    for (const char *found; (found = strstr(text, piece)); text = found + strlen(piece))
        buf_add(&kept, text, (size_t)(found - text));
    buf_puts(&kept, text);
    return buf_finish(&kept, arena);
}

struct signature signature_read(const char *demangled, struct arena *arena)
{
    const char *start = without(demangled + (text_starts(demangled, "void ") ? strlen("void ") : 0),
                                "(anonymous namespace)::", arena);
    const char *end = start + strlen(start), *parameters = find_opening(start, end, '(', ')'),
               *arguments = find_opening(start, parameters, '<', '>');
    const char *plain = arena_copy(arena, start, (size_t)(arguments - start));
    return (struct signature){
        .name = arena_copy(arena, start, (size_t)(parameters - start)),
        .plain = plain,
        .bare = text_without_namespaces(plain),
        .template_arguments =
            arguments < parameters ? split_list(arguments + 1, parameters - 1, arena) : (struct texts){0},
        .parameters = parameters < end ? split_list(parameters + 1, end - 1, arena) : (struct texts){0},
    };
}

bool signature_matches(const char *demangled, const char *wanted)
{
    struct arena arena = {0};
    struct signature signature = signature_read(demangled, &arena);
    const char *const forms[] = {demangled, signature.name, signature.plain, signature.bare,
                                 signature.name + (signature.bare - signature.plain)};
    bool matches = false;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        matches |= text_equal(without(forms[i], " ", &arena), without(wanted, " ", &arena));
    arena_free(&arena);
    return matches;
}

bool signature_contains(const char *demangled, const char *part)
{
    struct arena arena = {0};
    const char *rest = without(signature_read(demangled, &arena).name, " ", &arena);
    for (char *piece = without(part, " ", &arena); rest && piece;) {
        char *gap = strstr(piece, ELLIPSIS);
        if (gap)
            *gap = '\0';
        rest = strstr(rest, piece);
        rest = rest ? rest + strlen(piece) : NULL;
        piece = gap ? gap + strlen(ELLIPSIS) : NULL;
    }
    arena_free(&arena);
    return rest != NULL;
}

struct texts signature_split(const char *names, struct arena *arena)
{
    return split_list(names, names + strlen(names), arena);
}

/* What is inside more than `kept` levels of brackets becomes an ellipsis. */
static const char *cut_at_depth(const char *name, int kept, struct arena *arena)
{
    struct buf out = {0};
    for (int depth = 0; *name; name++) {
        bool opens = *name == '<' || *name == '(';
        depth -= *name == '>' || *name == ')';
        if (depth <= kept)
            buf_add(&out, name, 1);
        if (opens && depth++ == kept)
            buf_puts(&out, ELLIPSIS);
    }
    return buf_finish(&out, arena);
}

const char *signature_shorten(const char *demangled, struct arena *arena)
{
    const struct signature signature = signature_read(demangled, arena);
    const char *whole = signature.name + (signature.bare - signature.plain), *name = signature.name;
    if (strlen(name) > SHORT_NAME_LENGTH)
        name = whole;
    for (int kept = 2; kept >= 0 && strlen(name) > SHORT_NAME_LENGTH; kept--)
        name = cut_at_depth(whole, kept, arena);
    return name;
}

/* A `static` variable of a named namespace is linked inside one like _INTERNAL_1a2b3c4d_7_file_cu. */
const char *signature_variable(const char *demangled, struct arena *arena)
{
    const char *name = without(demangled, "(anonymous namespace)::", arena);
    return text_starts(name, "_INTERNAL_") && strstr(name, "::") ? strstr(name, "::") + 2 : name;
}
