#include "rewrite/variables.h"

#include "source/ptx.h"

static bool is_programs_variable(const struct item *item)
{
    return item->kind == ITEM_VARIABLE && has_modifier(item->head, "global const") &&
           !ptx_is_compilers_variable(item->name);
}

static void redirect(struct rewriter *rewriter, struct statement statement, const struct map *places)
{
    struct arena *arena = rewriter->arena;
    const struct texts names = names_read(&statement, arena);
    if (statement.kind == STATEMENT_INSTRUCTION)
        statement.text = replace_modifier(statement.text, "const",
                                          opcode_is(statement.text, "ld") ? "global.nc" : "global", arena);
    for (size_t i = 0, place = 0; i < names.count; i++) {
        if (!map_find(places, key_of_text(names.items[i]), &place))
            continue;
        const char *address = rewriter_register(rewriter, 64);
        rewriter_emit(rewriter, "ld.const.u64 %s, [" VARIABLE_TABLE "+%zu];", address,
                      place * sizeof(uint64_t));
        statement = statement_rename(statement, names.items[i], address, arena);
    }
    rewriter_keep(rewriter, statement);
}

static void redirect_all(struct rewriter *rewriter)
{
    struct ptx_kernel *kernel = &rewriter->kernel;
    struct item *entry = kernel->entry;
    struct map places = {0};
    for (size_t i = 0; i < rewriter->conditions.variables.count; i++)
        map_put(&places, key_of_text(rewriter->conditions.variables.items[i]), i);
    for (size_t i = 0; i < kernel->module.count; i++) {
        kernel->entry = &kernel->module.items[i]; /* whose body is the one to replace */
        for (size_t k = 0; k < kernel->entry->body.count; k++)
            redirect(rewriter, kernel->entry->body.items[k], &places);
        rewriter_commit(rewriter);
    }
    kernel->entry = entry;
    map_free(&places);
}

/* The table needs the variables before it, and the functions need the table. An empty table is not zeros, so
 * that the cubin has room for it. */
static void add_table(struct rewriter *rewriter)
{
    struct arena *arena = rewriter->arena;
    struct ptx_module *module = &rewriter->kernel.module;
    const struct ptx_module old = *module;
    const bool keeps_own = rewriter->rewriting->variables == VARIABLES_BY_ADDRESS;
    struct texts entries = {0};
    module->items = NULL;
    module->count = 0;
    for (size_t i = 0; i < old.count; i++) {
        struct item item = old.items[i];
        item.head = replace_modifier(item.head, "const", "global", arena);
        if (is_programs_variable(&item))
            texts_add(&entries, arena, keeps_own ? item.name : "1");
        if (item.kind == ITEM_VARIABLE && (keeps_own || !is_programs_variable(&item)))
            *ARENA_PUSH(arena, module->items, module->count) = item;
    }
    *ARENA_PUSH(arena, module->items, module->count) = (struct item){
        ITEM_VARIABLE, VARIABLE_TABLE,
        .head = arena_printf(arena, ".visible .const .align 8 .u64 " VARIABLE_TABLE "[%zu] = {%s}",
                             entries.count, texts_join(&entries, arena, ", "))};
    for (size_t i = 0; i < old.count; i++)
        if (old.items[i].kind != ITEM_VARIABLE)
            *ARENA_PUSH(arena, module->items, module->count) = old.items[i];
}

bool place_variables(struct rewriter *rewriter, struct error *err)
{
    const struct ptx_module *module = &rewriter->kernel.module;
    const enum variable_access access = rewriter->rewriting->variables;
    for (size_t i = 0; access != VARIABLES_OWN && i < module->count; i++) {
        const struct item *item = &module->items[i];
        if (is_programs_variable(item) && access == VARIABLES_FORBIDDEN && has_modifier(item->head, "global"))
            return error_set(err, ERROR_ANSWER, "it uses the variable %s, which other steps may share",
                             item->name);
        if (is_programs_variable(item) && access != VARIABLES_FORBIDDEN)
            texts_add(&rewriter->conditions.variables, rewriter->arena, item->name);
    }
    if (rewriter->conditions.variables.count) {
        redirect_all(rewriter);
        add_table(rewriter);
    }
    return true;
}
