#include "export/header_lookup.h"

#include <ctype.h>

static void open_function(struct header *header, const char *type, const char *step, const char *name)
{
    header_printf(header, "@_HOST_ %s $_%s%s(const struct $_config *config%s)\n{\n", type,
                  header_step_prefix(header, step), name, header_size_list(header, AS_PARAMETERS));
}

static void open_switch(struct header *header)
{
    buf_printf(header->out, "%s    switch (config->index) {\n", header_size_list(header, AS_UNUSED));
}

/* The last entry's case is the default, so that every path returns. */
static void open_case(struct header *header, size_t index)
{
    if (index + 1 < header->count)
        buf_printf(header->out, "    case %zu:\n", index);
    else
        buf_puts(header->out, "    default:\n");
}

/* The macro COUNT_out has the function count_out. */
static const char *function_name(struct header *header, const struct formula *formula)
{
    if (formula->kind == FORMULA_VALID)
        return "config_is_valid";
    char *name = arena_text(header->arena, formula->name);
    for (char *at = name; isupper((unsigned char)*at); at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

/* The type that the formula has in every entry, or double if they differ. */
static const char *return_type(const struct header *header, size_t position)
{
    const char *type = header->entries->functions.items[position].type;
    for (size_t i = 1; i < header->count; i++)
        if (!text_equal(type, header->entries[i].functions.items[position].type))
            return "double";
    return type;
}

static void write_value_function(struct header *header, size_t position)
{
    const struct formula *first = &header->entries->functions.items[position];
    const char *type = return_type(header, position);
    open_function(header, type, first->step, function_name(header, first));
    open_switch(header);
    for (size_t i = 0; i < header->count; i++) {
        open_case(header, i);
        buf_printf(header->out, "        return (%s)", type);
        header_put_lines(header, header->entries[i].functions.items[position].text, "\n            ");
        buf_puts(header->out, ";\n");
    }
    buf_puts(header->out, "    }\n}\n\n");
}

/* Whether the initialiser in write_launch_function already gives the field this value. */
static bool is_default(const struct formula *formula)
{
    if (text_equal(formula->field, "carveout"))
        return false;
    bool starts_at_zero =
        text_equal(formula->field, "shared_bytes") || text_equal(formula->field, "cooperative");
    return text_equal(formula->text, starts_at_zero ? "0" : "1");
}

static void write_launch_function(struct header *header, const char *step)
{
    open_function(header, "struct $_launch_config", step, "launch_for");
    header_put(header,
               "    struct $_launch_config launch = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, 0, 0, 1, -1};\n");
    open_switch(header);
    for (size_t i = 0; i < header->count; i++) {
        const struct formulas *formulas = &header->entries[i].functions;
        open_case(header, i);
        for (size_t k = 0; k < formulas->count; k++) {
            const struct formula *formula = &formulas->items[k];
            if (formula->field && text_equal(formula->step, step) && !is_default(formula))
                buf_printf(header->out, "        launch.%s = (%s)%s;\n", formula->field, formula->type,
                           formula->text);
        }
        buf_puts(header->out, "        return launch;\n");
    }
    buf_puts(header->out, "    }\n}\n\n");
}

void header_write_lookup(struct header *header)
{
    const struct formulas *formulas = &header->entries->functions;
    for (size_t i = 0; i < formulas->count; i++)
        if (formulas->items[i].kind != FORMULA_LAUNCH)
            write_value_function(header, i);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        write_launch_function(header, header->spec->steps.items[i].name);
}
