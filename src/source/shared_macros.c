/* The kernels that depend on a macro. Tuning it for one of them changes the others, which nothing checks. */
#include "source/host_code.h"

#include <string.h>

enum { NAMED_LIMIT = 8 };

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

/* The macro, and those that are defined by it. */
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
    return names;
}

static bool is_any_of(struct cursor at, const struct texts *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (cursor_is(at, names->items[i]))
            return true;
    return false;
}

static bool body_uses(const struct host_code *code, const char *kernel, const struct texts *names)
{
    for (struct cursor name = cursor_start(&code->tokens); cursor_has_token(name); name.index++) {
        if (!cursor_is(name, kernel) || !cursor_is(cursor_step(name, 1), "("))
            continue;
        struct cursor body = cursor_skip_pair(cursor_step(name, 1), "(", ")");
        struct cursor end = cursor_is(body, "{") ? cursor_skip_pair(body, "{", "}") : body;
        for (; cursor_before(body, end); body.index++)
            if (is_any_of(body, names))
                return true;
    }
    return false;
}

const char *host_code_sharing_warning(const struct host_code *code, const char *macro,
                                      const struct texts *kernels)
{
    const struct texts names = dependants(code, macro);
    struct texts others = {0};
    for (size_t i = 0; i < code->outline.kernel_count && others.count < NAMED_LIMIT; i++) {
        const char *name = code->outline.kernels[i].name,
                   *bare = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
        if (!texts_contain(kernels, bare) &&
            (body_uses(code, bare, &names) || launch_uses(code, bare, macro)))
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
