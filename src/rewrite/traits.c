/* Looks through all of a kernel's code for what rules out some rewrites, or all. */
#include "rewrite/kernel.h"
#include "rewrite/registers.h"

struct survey {
    struct arena *arena;
    struct traits *traits;
    struct map functions, variables; /* their names */
    struct error *err;

    const struct item *item; /* that is being looked at */
    struct registers registers;
};

static bool refuse(const struct survey *survey, const char *reason)
{
    return error_set(survey->err, ERROR_ANSWER, "%s", reason);
}

static void note_block_use(const struct survey *survey, const char *use)
{
    if (!survey->traits->block_use)
        survey->traits->block_use = use;
}

static bool is_among(const struct map *names, const char *name)
{
    return map_find(names, key_of_text(name), NULL);
}

static bool look_at_call(const struct survey *survey, const struct statement *call)
{
    const struct texts *operands = &call->operands;
    const size_t place = operands->count > 1 && *operands->items[0] == '(';
    if (!operands->count || !is_among(&survey->functions, operands->items[place]))
        return refuse(survey, "it calls through a function pointer");
    if (text_equal(operands->items[place], "vprintf"))
        note_block_use(survey, "prints");
    return true;
}

/* Only the kernel's own uses of the launch's indexes and sizes can be replaced. */
static void look_at_special_register(const struct survey *survey, const struct statement *statement,
                                     const char *name)
{
    const bool is_plain_copy =
        statement_is(statement, "mov cvt", 2) && has_modifier(statement->operands.items[1], "x y z");
    if (opcode_is(name, "%laneid %lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt"))
        survey->traits->uses_warp = true;
    else if (!opcode_is(name, "%tid %ntid %ctaid %nctaid") || survey->item->kind != ITEM_KERNEL ||
             !is_plain_copy)
        note_block_use(survey, arena_printf(survey->arena, "reads %s", name));
}

static bool look_at_names(const struct survey *survey, const struct statement *statement)
{
    const struct texts names = names_read(statement, survey->arena);
    for (size_t i = 0; i < names.count; i++) {
        if (is_among(&survey->functions, names.items[i]) && effect_of(statement) != EFFECT_CALL)
            return refuse(survey, "it uses function pointers");
        if (*names.items[i] == '%' && !registers_find(&survey->registers, names.items[i]))
            look_at_special_register(survey, statement, names.items[i]);
    }
    return true;
}

static bool uses_result(const struct survey *survey, const struct statement *atomic)
{
    const struct texts names = names_written(atomic, survey->arena);
    for (size_t i = 0; i < names.count; i++) {
        const struct ptx_register *result = registers_find(&survey->registers, names.items[i]);
        if (result && result->reads)
            return true;
    }
    return false;
}

static void look_at_memory(const struct survey *survey, const struct statement *statement, enum effect effect)
{
    struct traits *traits = survey->traits;
    const bool is_private = has_modifier(statement->text, "param local shared");
    if (has_modifier(statement->text, "shared"))
        note_block_use(survey, "uses shared memory");
    if (effect == EFFECT_ORDER ||
        (!is_private && has_modifier(statement->text, "volatile acquire release acq_rel mmio")) ||
        (!is_private && effect != EFFECT_ATOMIC && has_modifier(statement->text, "relaxed"))) {
        traits->orders_memory = traits->may_wait = true;
        note_block_use(survey, "orders its accesses to memory");
    }
    /* A thread may be waiting for another, which must then be running too. */
    if (effect == EFFECT_ATOMIC && uses_result(survey, statement)) {
        traits->may_wait |= !is_private;
        note_block_use(survey, "uses the result of an atomic operation");
    }
    if ((effect == EFFECT_STORE || effect == EFFECT_ATOMIC) && !is_private &&
        survey->item->kind != ITEM_KERNEL)
        traits->has_hidden_store = true;
}

static bool look_at_instruction(const struct survey *survey, const struct statement *statement)
{
    const enum effect effect = effect_of(statement);
    if (opcode_is(statement->text, "setmaxnreg isspacep.const"))
        return refuse(survey, arena_printf(survey->arena, "it uses %s", statement->text));
    if (effect == EFFECT_UNKNOWN || (opcode_is(statement->text, "exit") && survey->item->kind != ITEM_KERNEL))
        note_block_use(survey, arena_printf(survey->arena, "uses %s", statement->text));
    if (effect == EFFECT_BARRIER)
        note_block_use(survey, "has a barrier");
    survey->traits->uses_warp |= effect == EFFECT_WARP;
    survey->traits->has_hidden_store |= effect == EFFECT_UNKNOWN;
    look_at_memory(survey, statement, effect);
    return (effect != EFFECT_CALL || look_at_call(survey, statement)) && look_at_names(survey, statement);
}

static bool look_at_declaration(const struct survey *survey, const char *text)
{
    const struct texts names = ptx_names_in(text, survey->arena);
    if (opcode_is(text, ".global .const .calltargets .callprototype"))
        return refuse(survey, opcode_is(text, ".global .const") ? "it declares a variable inside a function"
                                                                : "it calls through a function pointer");
    for (size_t i = 0; i < names.count; i++)
        if (is_among(&survey->variables, names.items[i]) ||
            texts_contain(&survey->item->parameters, names.items[i]))
            return refuse(survey, arena_printf(survey->arena, "it declares %s twice", names.items[i]));
    return true;
}

static bool look_at_function(struct survey *survey, const struct item *item)
{
    bool ok = true;
    survey->item = item;
    survey->registers = registers_of(&item->body, survey->arena);
    for (size_t i = 0; ok && i < item->body.count; i++) {
        const struct statement *statement = &item->body.items[i];
        if (statement->kind == STATEMENT_INSTRUCTION)
            ok = look_at_instruction(survey, statement);
        else if (statement->kind == STATEMENT_DIRECTIVE)
            ok = look_at_declaration(survey, statement->text);
    }
    registers_free(&survey->registers);
    for (size_t i = 0; item->kind == ITEM_KERNEL && i < item->settings.count; i++)
        if (!opcode_is(item->settings.items[i], ".maxntid .reqntid .minnctapersm .maxnreg"))
            note_block_use(survey, arena_printf(survey->arena, "has %s", item->settings.items[i]));
    return ok;
}

static bool look_at_outside_function(const struct survey *survey, const char *name)
{
    if (text_equal(name, "malloc") || text_equal(name, "free"))
        return refuse(survey, "it uses the device heap");
    if (text_starts(name, "cuda") || text_starts(name, "__cuda"))
        return refuse(survey, "it makes child launches, or other calls to the device runtime");
    return text_equal(name, "vprintf") || text_equal(name, "__assertfail") ||
           refuse(survey, arena_printf(survey->arena, "it calls %s, which is in another module", name));
}

static bool look_at_variable(const struct survey *survey, const struct item *item)
{
    const struct texts names = ptx_names_in(item->head, survey->arena);
    for (size_t i = 0; i < names.count; i++)
        if (is_among(&survey->functions, names.items[i]))
            return refuse(survey, "it uses function pointers");
    if (has_modifier(item->head, "texref samplerref surfref"))
        return refuse(survey, "it uses a texture reference");
    return !has_modifier(item->head, "extern") || has_modifier(item->head, "shared") ||
           refuse(survey, arena_printf(survey->arena, "it uses %s, which is in another module", item->name));
}

bool traits_find(const struct ptx_module *module, struct arena *arena, struct traits *traits,
                 struct error *err)
{
    struct survey survey = {arena, traits, .err = err};
    bool ok = true;
    for (size_t i = 0; i < module->count; i++) {
        const struct item *item = &module->items[i];
        map_add(item->kind == ITEM_VARIABLE ? &survey.variables : &survey.functions, key_of_text(item->name));
        if (ok && item->kind == ITEM_FUNCTION && has_modifier(item->head, "extern"))
            ok = look_at_outside_function(&survey, item->name);
    }
    for (size_t i = 0; ok && i < module->count; i++)
        ok = module->items[i].kind == ITEM_VARIABLE ? look_at_variable(&survey, &module->items[i])
                                                    : look_at_function(&survey, &module->items[i]);
    map_free(&survey.functions);
    map_free(&survey.variables);
    return ok;
}
