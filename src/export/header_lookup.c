#include "export/header_lookup.h"

#include <ctype.h>

static const char distance_functions[] =
    "/* How far apart two architectures are. The same major version is "
    "nearer; on a tie, the older one is. */\n"
    "@_HOST_ int $_arch_gap_(int arch, int tuned)\n"
    "{\n"
    "    return (arch / 10 != tuned / 10) * 1000 + "
    "(arch >= tuned ? 2 * (arch - tuned) : 2 * (tuned - arch) + 1);\n"
    "}\n\n"
    "/* CUDA 13 renamed sm_101 to sm_110. */\n"
    "@_HOST_ int $_suits_(const struct $_config *config, int arch)\n"
    "{\n"
    "    arch = arch == 101 ? 110 : arch;\n"
    "    return !config->arch_specific || (config->first_arch <= arch && arch <= config->last_arch);\n"
    "}\n\n"
    "@_HOST_ int $_equal_(const char *a, const char *b)\n"
    "{\n"
    "    for (; a && *a && *a == *b; a++)\n"
    "        b++;\n"
    "    return a && *a == *b;\n"
    "}\n\n"
    "@_HOST_ double $_ratio_(double a, double b)\n"
    "{\n"
    "    a = a < 0 ? 1 - a : 1 + a;\n"
    "    b = b < 0 ? 1 - b : 1 + b;\n"
    "    return a > b ? a / b : b / a;\n"
    "}\n\n";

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

/* Extends a condition: each problem entry whose bit is set must have the value that it was tuned at. */
static void write_equalities(struct header *header, uint64_t bits)
{
    for (size_t i = 0; i < header->spec->scope.problem.count; i++) {
        const char *name = header->spec->scope.problem.items[i];
        if (!(bits >> i & 1))
            continue;
        if (header_problem_kind(header, i) == VALUE_WORD)
            header_printf(header, " && $_equal_(%s_, config->problem_%s)", name, name);
        else
            header_printf(header, " && %s_ == config->problem_%s", name, name);
    }
}

static void write_config_for(struct header *header)
{
    header_printf(
        header,
        "/* The nearest entry that is valid at this size: by GPU name, then architecture, then size. "
        "Null if there is none. */\n"
        "@_HOST_ const struct $_config *$_config_for(const char *gpu, int arch%s%s)\n"
        "{\n"
        "    const struct $_config *config = $_configs(), *nearest = 0;\n"
        "    int nearest_gap = 0;\n"
        "    double nearest_ratio = 0;\n"
        "    for (; config < $_configs() + @_CONFIG_COUNT; config++) {\n"
        "        int gap = $_equal_(gpu, config->gpu) ? -1 : $_arch_gap_(arch, config->arch);\n"
        "        double ratio = 1",
        header_size_list(header, AS_PARAMETERS), header_problem_list(header, header->matched, AS_PARAMETERS));
    for (size_t i = 0; i < header->spec->scope.problem.count; i++)
        if (header->sizes[i])
            header_printf(header, " * $_ratio_((double)%s, (double)config->problem_%s)", header->sizes[i],
                          header->spec->scope.problem.items[i]);
    header_put(header, ";\n        if ($_suits_(config, arch)");
    write_equalities(header, header->matched);
    header_printf(header,
                  " && $_config_is_valid(config%s) &&\n"
                  "            (!nearest || gap < nearest_gap || "
                  "(gap == nearest_gap && ratio < nearest_ratio))) {\n"
                  "            nearest = config;\n"
                  "            nearest_gap = gap;\n"
                  "            nearest_ratio = ratio;\n"
                  "        }\n"
                  "    }\n"
                  "    return nearest;\n"
                  "}\n\n",
                  header_size_list(header, AS_ARGUMENTS));
}

static void write_config_is_exact(struct header *header)
{
    header_printf(header,
                  "/* Whether the entry was measured on this GPU and at this size. */\n"
                  "@_HOST_ int $_config_is_exact(const struct $_config *config, const char *gpu%s)\n"
                  "{\n"
                  "    return config && $_equal_(gpu, config->gpu)",
                  header_size_list(header, AS_PARAMETERS));
    write_equalities(header, header_size_bits(header));
    buf_puts(header->out, ";\n}\n");
}

void header_write_lookup(struct header *header)
{
    const struct formulas *formulas = &header->entries->functions;
    header_put(header, distance_functions);
    for (size_t i = 0; i < formulas->count; i++)
        if (formulas->items[i].kind != FORMULA_LAUNCH)
            write_value_function(header, i);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        write_launch_function(header, header->spec->steps.items[i].name);
    write_config_for(header);
    write_config_is_exact(header);
}
