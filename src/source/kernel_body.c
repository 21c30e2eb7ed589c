#include "source/kernel_body.h"

/* `p[i] = x` only writes, and `x = p[i]` only reads. Any other use of `p` may do both. */
static enum role role_of_use(struct cursor name)
{
    struct cursor bracket = cursor_step(name, 1);
    if (!cursor_is(bracket, "["))
        return ROLE_INOUT;
    struct cursor after = cursor_step(cursor_closing(bracket), 1);
    if (cursor_is(after, "="))
        return ROLE_OUT;
    bool is_address_or_part = cursor_follows(name, "&") || cursor_is_any(after, ".[");
    bool is_updated = cursor_is(cursor_step(after, 1), "=") || /* as by += */
                      cursor_matches(after, "+ +") || cursor_matches(after, "- -");
    return is_address_or_part || is_updated ? ROLE_INOUT : ROLE_IN;
}

static enum role role_in_body(const char *name, struct cursor first, struct cursor end)
{
    bool reads = false, writes = false;
    for (struct cursor at = first; cursor_before(at, end); at.index++) {
        if (!cursor_is(at, name) || cursor_follows(at, "."))
            continue;
        enum role role = role_of_use(at);
        reads |= role != ROLE_OUT;
        writes |= role != ROLE_IN;
    }
    if (!writes)
        return ROLE_IN;
    return reads ? ROLE_INOUT : ROLE_OUT;
}

static bool is_added_to(const char *name, struct cursor first, struct cursor end)
{
    for (struct cursor at = first; cursor_before(at, end); at.index++) {
        if (!cursor_is(at, "atomicAdd"))
            continue;
        struct cursor target = cursor_step(at, 2);
        cursor_take(&target, "&");
        if (cursor_is(target, name))
            return true;
    }
    return false;
}

static void add_names(struct texts *names, struct cursor first, struct cursor end, struct arena *arena)
{
    for (struct cursor at = first; cursor_before(at, end); at.index++)
        if (cursor_is_name(at))
            texts_add(names, arena, cursor_text(at, arena));
}

static void read_indexing(struct kernel_outline *kernel, struct cursor first, struct cursor end,
                          struct arena *arena)
{
    struct cursor statement = first;
    bool statement_has_index = false;
    for (struct cursor at = first; cursor_before(at, end); at.index++) {
        if (cursor_is(at, "threadIdx") || cursor_is(at, "blockIdx")) {
            statement_has_index = true;
            kernel->uses_y |= cursor_is(cursor_step(at, 2), "y");
        } else if (cursor_is(at, "gridDim")) {
            kernel->strides_over_grid = true;
        } else if (cursor_is(at, ";")) {
            if (statement_has_index)
                add_names(&kernel->indexing_names, statement, at, arena);
            statement = cursor_step(at, 1);
            statement_has_index = false;
        }
    }
}

void kernel_body_read(struct kernel_outline *kernel, struct cursor first, struct cursor end,
                      struct arena *arena)
{
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        struct declaration *parameter = &kernel->parameters.items[i];
        bool is_writable = parameter->pointers && !parameter->is_const;
        parameter->role = is_writable ? role_in_body(parameter->name, first, end) : ROLE_IN;
        parameter->accumulates = parameter->role == ROLE_INOUT && is_added_to(parameter->name, first, end);
    }
    read_indexing(kernel, first, end, arena);
}
