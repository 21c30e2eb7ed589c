#include "rewrite/kernel.h"

#include "base/key.h"
#include "rewrite/words.h"

enum { FIRST_ARCH = 70 };

struct reach {
    struct arena *arena;
    struct map by_name; /* to the item that defines it */
    struct map reached;
    struct texts pending;
};

static void reach_names(struct reach *reach, const char *text)
{
    const struct texts names = ptx_names_in(text, reach->arena);
    for (size_t i = 0; i < names.count; i++)
        if (map_find(&reach->by_name, key_of_text(names.items[i]), NULL) &&
            map_add(&reach->reached, key_of_text(names.items[i])))
            texts_add(&reach->pending, reach->arena, names.items[i]);
}

static void reach_from(struct reach *reach, const struct item *item)
{
    reach_names(reach, item->head);
    for (size_t i = 0; i < item->body.count; i++) {
        const struct statement *statement = &item->body.items[i];
        if (statement->kind == STATEMENT_DIRECTIVE)
            reach_names(reach, statement->text);
        for (size_t k = 0; k < statement->operands.count; k++)
            reach_names(reach, statement->operands.items[k]);
    }
}

static void keep_reached(struct ptx_module *module, const char *symbol, struct arena *arena)
{
    struct reach reach = {.arena = arena};
    for (size_t i = 0; i < module->count; i++)
        if (module->items[i].has_body || !map_find(&reach.by_name, key_of_text(module->items[i].name), NULL))
            map_put(&reach.by_name, key_of_text(module->items[i].name), i);
    reach_names(&reach, symbol);
    for (size_t i = 0, index = 0; i < reach.pending.count; i++)
        if (map_find(&reach.by_name, key_of_text(reach.pending.items[i]), &index))
            reach_from(&reach, &module->items[index]);
    size_t kept = 0;
    for (size_t i = 0; i < module->count; i++)
        if (module->items[i].kind == ITEM_PRAGMA ||
            map_find(&reach.reached, key_of_text(module->items[i].name), NULL))
            module->items[kept++] = module->items[i];
    module->count = kept;
    map_free(&reach.by_name);
    map_free(&reach.reached);
}

bool ptx_kernel_read(const char *ptx, const char *symbol, struct arena *arena, struct ptx_kernel *kernel,
                     struct error *err)
{
    *kernel = (struct ptx_kernel){0};
    if (!ptx_parse(ptx, arena, &kernel->module, err))
        return false;
    if (kernel->module.arch < FIRST_ARCH)
        return error_set(err, ERROR_ANSWER,
                         "its PTX is for sm_%d, whose code may rely on a warp's threads running in step",
                         kernel->module.arch);
    keep_reached(&kernel->module, symbol, arena);
    for (size_t i = 0; i < kernel->module.count; i++) {
        struct item *item = &kernel->module.items[i];
        if (item->kind == ITEM_KERNEL && item->has_body && text_equal(item->name, symbol))
            kernel->entry = item;
    }
    if (!kernel->entry)
        return error_set(err, ERROR_INPUT, "its PTX has no kernel %s", symbol);
    return traits_find(&kernel->module, arena, &kernel->traits, err);
}
