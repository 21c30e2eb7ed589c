/* The kernels that depend on a macro. Tuning it for one of them changes the others, which nothing checks. */
#include "source/host_code.h"

enum { NAMED_LIMIT = 8, DEPENDANT_LIMIT = 256 };

static bool factors_have(const struct factors *factors, const char *macro)
{
    return texts_contain(&factors->over, macro) || texts_contain(&factors->under, macro);
}

static bool launch_uses(const struct host_code *code, const char *kernel, const char *macro)
{
    const struct launch_site site = host_code_find_launch(code, kernel);
    bool uses = texts_contain(&site.template_arguments, macro) || factors_have(&site.shared, macro);
    for (int axis = 0; axis < 3; axis++)
        uses |= factors_have(&site.grid[axis], macro) || factors_have(&site.block[axis], macro);
    return uses;
}

static bool uses_any(struct cursor at, struct cursor end, const struct texts *names)
{
    for (; cursor_before(at, end); at.index++)
        for (size_t i = 0; i < names->count; i++)
            if (cursor_is(at, names->items[i]))
                return true;
    return false;
}

/* Where the definition that this name starts ends: a function's, or a constant's. It is the name itself if it
 * starts none. */
static struct cursor definition_end(struct cursor name)
{
    struct cursor next = cursor_step(name, 1);
    if (cursor_is_name(name) && cursor_is(next, "="))
        return cursor_find_in_expression(next, ",;}");
    if (!cursor_is_name(name) || !cursor_is(next, "("))
        return name;
    struct cursor body = cursor_skip_pair(next, "(", ")");
    while (cursor_is(body, "const") || cursor_is(body, "noexcept"))
        body.index++;
    return cursor_is(body, "{") ? cursor_skip_pair(body, "{", "}") : name;
}

/* The macro, and the macros, constants and functions that are defined by it, kernels too. */
static struct texts dependants(const struct host_code *code, const char *macro)
{
    struct texts names = {0};
    texts_add(&names, code->arena, macro);
    for (size_t i = 0; i < code->outline.macro_count; i++) {
        const struct token_list text = token_list_read(code->outline.macros[i].text, code->arena);
        for (struct cursor at = cursor_start(&text); cursor_has_token(at); at.index++)
            if (cursor_is_name(at) && texts_contain(&names, cursor_text(at, code->arena)))
                texts_add_once(&names, code->arena, code->outline.macros[i].name);
    }
    for (struct cursor at = cursor_start(&code->tokens); cursor_has_token(at);) {
        struct cursor end = definition_end(at);
        if (names.count < DEPENDANT_LIMIT && uses_any(at, end, &names))
            texts_add_once(&names, code->arena, cursor_text(at, code->arena));
        at = cursor_before(at, end) ? end : cursor_step(at, 1);
    }
    return names;
}

const char *host_code_sharing_warning(const struct host_code *code, const char *macro,
                                      const struct texts *kernels)
{
    const struct texts names = dependants(code, macro);
    struct texts others = {0};
    for (size_t i = 0; i < code->outline.kernel_count && others.count < NAMED_LIMIT; i++) {
        const char *name = code->outline.kernels[i].name, *bare = text_without_namespaces(name);
        if (!texts_contain(kernels, bare) && (texts_contain(&names, bare) || launch_uses(code, bare, macro)))
            texts_add_once(&others, code->arena, name);
    }
    if (!others.count)
        return NULL;
    return arena_printf(
        code->arena,
        "%s also use%s %s, and only %s is checked. A program that is rebuilt with another value may go "
        "wrong there: check its results, or give each kernel a macro of its own",
        texts_join(&others, code->arena, " and "), others.count == 1 ? "s" : "", macro,
        texts_join(kernels, code->arena, " and "));
}
