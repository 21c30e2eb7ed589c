/* The header's table and functions, for a kernel that is compiled or loaded at run time. */
#include "export/header_parts.h"

#include <ctype.h>
#include <inttypes.h>

static const char opening[] =
    "\n#ifndef __CUDACC_RTC__\n"
    "#define @_HOST_ static inline __attribute__((unused))\n"
    "#ifdef @_DEVICE_SMS\n#define @_SMS_OF_(config) @_DEVICE_SMS\n#else\n#define @_SMS_OF_(config) "
    "(config)->sms\n#endif\n\n"
    "struct $_launch_config {\n"
    "    unsigned grid[3], block[3], cluster[3], shared_bytes;\n"
    "    int cooperative, enabled;\n};\n\n"
    "/* One winner, for one GPU and problem. `options` are for NVRTC, and end with a null pointer. */\n"
    "struct $_config {\n"
    "    int index;\n    const char *gpu;\n    int arch, arch_specific, sms;\n    double time_us;\n";

static const char comparisons[] =
    "/* The same generation is nearest; at equal distance, the older. */\n"
    "@_HOST_ int $_arch_gap_(int arch, int tuned)\n{\n"
    "    return (arch / 10 != tuned / 10) * 1000 + (arch >= tuned ? 2 * (arch - tuned) : 2 * (tuned - arch) "
    "+ 1);\n}\n\n"
    "@_HOST_ int $_equal_(const char *a, const char *b)\n{\n"
    "    for (; a && *a && *a == *b; a++)\n        b++;\n    return a && *a == *b;\n}\n\n"
    "@_HOST_ double $_ratio_(double a, double b)\n{\n"
    "    a = a < 0 ? 1 - a : 1 + a;\n    b = b < 0 ? 1 - b : 1 + b;\n    return a > b ? a / b : b / "
    "a;\n}\n\n";

/* The widest kind of value that any entry has there. */
static enum value_kind column_kind(const struct header *header, bool of_problem, size_t index)
{
    enum value_kind kind = VALUE_INTEGER;
    for (size_t i = 0; i < header->count; i++) {
        const struct bindings *bindings = &header->entries[i].entry->bindings;
        kind = MAX(kind, (of_problem ? bindings->problem : bindings->parameters)[index].kind);
    }
    return kind;
}

static const char *c_type(enum value_kind kind)
{
    return kind == VALUE_WORD ? "const char *" : kind == VALUE_REAL ? "double " : "long long ";
}

const char *header_step_prefix(struct header *header, const char *step)
{
    return step[0] ? arena_printf(header->arena, "%s_", step) : "";
}

static void write_struct(struct header *header)
{
    const struct spec *spec = header->spec;
    header_put(header, opening);
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        buf_printf(header->out, "    %sproblem_%s;\n", c_type(column_kind(header, true, i)),
                   spec->scope.problem.items[i]);
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        buf_printf(header->out, "    %sparam_%s;\n", c_type(column_kind(header, false, i)),
                   spec->scope.parameters.items[i]);
    for (size_t i = 0; i < spec->steps.count; i++)
        if (spec->steps.items[i].kernel)
            buf_printf(header->out, "    const char *%skernel;\n",
                       header_step_prefix(header, spec->steps.items[i].name));
    buf_puts(header->out, "    const char *const *options;\n    int option_count;\n};\n\n");
}

static void write_string(struct header *header, const char *text)
{
    quote_c_string(header->out, text);
    buf_puts(header->out, ", ");
}

static void write_values(struct header *header, const struct value *values, size_t count, bool of_problem)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = value_format_c(header->arena, values[i]);
        if (column_kind(header, of_problem, i) == VALUE_WORD)
            write_string(header, text);
        else
            buf_printf(header->out, "%s, ", text);
    }
}

static struct texts options_of(struct header *header, const struct exported *exported)
{
    struct texts options = {0};
    const struct unit *unit = exported->units;
    while (!unit->source && unit < exported->units + header->spec->steps.count - 1)
        unit++;
    for (size_t i = 0; i < exported->shared_macro_count; i++)
        texts_add(&options, header->arena,
                  arena_printf(header->arena, "-D%s=%s", exported->shared_macros[i].name,
                               exported->shared_macros[i].text));
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&options, header->arena, unit->options.items[i]);
    if (exported->arch_suffix)
        texts_add(&options, header->arena,
                  arena_printf(header->arena, "-arch=sm_%" PRId64 "%c",
                               exported->entry->run->task.target.arch, exported->arch_suffix));
    return options;
}

static void write_table(struct header *header)
{
    header_put(
        header,
        arena_printf(header->arena,
                     "#define @_CONFIG_COUNT %zu\n\n@_HOST_ const struct $_config *$_configs(void)\n{\n",
                     header->count));
    for (size_t i = 0; i < header->count; i++) {
        struct texts options = options_of(header, &header->entries[i]);
        buf_printf(header->out, "    static const char *const options_%zu[] = {", i);
        for (size_t k = 0; k < options.count; k++)
            write_string(header, options.items[k]);
        buf_puts(header->out, "0};\n");
    }
    header_put(header, "    static const struct $_config configs[] = {\n");
    for (size_t i = 0; i < header->count; i++) {
        const struct exported *exported = &header->entries[i];
        const struct run *run = exported->entry->run;
        buf_printf(header->out, "        {%zu, ", i);
        write_string(header, run->task.target.name);
        buf_printf(header->out, "%" PRId64 ", %d, %" PRId64 ", %.3f, ", run->task.target.arch,
                   exported->arch_suffix != 0, run->task.target.sms,
                   trial_time_ns(exported->entry->ranking.best) / 1e3);
        write_values(header, run->task.problem, run->task.problem_names.count, true);
        write_values(header, exported->entry->bindings.parameters, run->trials.parameter_names.count, false);
        for (size_t step = 0; step < header->spec->steps.count; step++)
            if (exported->kernels[step])
                write_string(header, exported->kernels[step]);
        buf_printf(header->out, "options_%zu, %zu},\n", i, options_of(header, exported).count);
    }
    buf_puts(header->out, "    };\n    return configs;\n}\n\n");
}

const char *header_problem_list(struct header *header, bool matched, enum list_form form)
{
    struct buf list = {0};
    size_t count = header->spec->scope.problem.count;
    for (size_t at = 0; at < (matched ? 2 : 1) * count; at++) {
        size_t i = at < count ? at : at - count;
        const char *name = header->spec->scope.problem.items[i];
        if (at < count ? header->sizes[i] != NULL : header->matched >> i & 1)
            buf_printf(&list, form == AS_UNUSED ? "    (void)%s%s_;\n" : ", %s%s_",
                       form == AS_PARAMETERS ? c_type(column_kind(header, true, i)) : "", name);
    }
    return buf_finish(&list, header->arena);
}

static void open_function(struct header *header, const char *type, const char *step, const char *name)
{
    header_put(header, arena_printf(header->arena, "@_HOST_ %s $_%s%s(const struct $_config *config%s)\n{\n",
                                    type, header_step_prefix(header, step), name,
                                    header_problem_list(header, false, AS_PARAMETERS)));
}

/* Opens the case for one entry. The last is the default, so that every path returns. */
static void open_case(struct header *header, size_t index)
{
    if (!index)
        buf_printf(header->out, "%s    switch (config->index) {\n",
                   header_problem_list(header, false, AS_UNUSED));
    buf_printf(header->out, index + 1 < header->count ? "    case %zu:\n" : "    default:\n", index);
}

static void write_value_function(struct header *header, size_t position)
{
    const struct formula *first = &header->entries->functions.items[position];
    char *name = arena_text(header->arena, first->kind == FORMULA_VALID ? "config_is_valid" : first->name);
    for (char *at = name; isupper((unsigned char)*at); at++)
        *at = (char)tolower((unsigned char)*at);
    const char *type = first->type;
    for (size_t i = 1; i < header->count; i++)
        type = text_equal(type, header->entries[i].functions.items[position].type) ? type : "double";
    open_function(header, type, first->step, name);
    for (size_t i = 0; i < header->count; i++) {
        open_case(header, i);
        buf_printf(header->out, "        return (%s)", type);
        header_put_lines(header, header->entries[i].functions.items[position].text, "\n            ");
        buf_puts(header->out, ";\n");
    }
    buf_puts(header->out, "    }\n}\n\n");
}

static void write_launch_function(struct header *header, const char *step)
{
    open_function(header, "struct $_launch_config", step, "launch_for");
    header_put(header, "    struct $_launch_config launch = {{1, 1, 1}, {1, 1, 1}, {1, 1, 1}, 0, 0, 1};\n");
    for (size_t i = 0; i < header->count; i++) {
        const struct formulas *formulas = &header->entries[i].functions;
        open_case(header, i);
        for (const struct formula *formula = formulas->items; formula < formulas->items + formulas->count;
             formula++) {
            bool starts_at_zero = formula->field && (text_equal(formula->field, "shared_bytes") ||
                                                     text_equal(formula->field, "cooperative"));
            if (formula->field && text_equal(formula->step, step) &&
                !text_equal(formula->text, starts_at_zero ? "0" : "1"))
                buf_printf(header->out, "        launch.%s = (%s)%s;\n", formula->field, formula->type,
                           formula->text);
        }
        buf_puts(header->out, "        return launch;\n");
    }
    buf_puts(header->out, "    }\n}\n\n");
}

/* Writes `joint` and a test that the entry's value is the one asked for, for each problem entry in `entries`.
 */
static void write_equalities(struct header *header, uint64_t entries, const char *joint)
{
    for (size_t i = 0; i < header->spec->scope.problem.count; i++) {
        const char *name = header->spec->scope.problem.items[i];
        if (entries >> i & 1)
            header_put(header, arena_printf(header->arena,
                                            column_kind(header, true, i) == VALUE_WORD
                                                ? "%s$_equal_(%s_, config->problem_%s)"
                                                : "%s%s_ == config->problem_%s",
                                            joint, name, name));
    }
}

static void write_search(struct header *header)
{
    uint64_t sizes = 0;
    header_put(
        header,
        arena_printf(header->arena,
                     "/* The nearest entry that is valid at this size, by GPU, then architecture, "
                     "then size; or null. */\n"
                     "@_HOST_ const struct $_config *$_config_for(const char *gpu, int arch%s)\n{\n"
                     "    const struct $_config *config = $_configs(), *nearest = 0;\n"
                     "    int nearest_gap = 0;\n    double nearest_ratio = 0;\n"
                     "    for (; config < $_configs() + @_CONFIG_COUNT; config++) {\n"
                     "        int gap = $_equal_(gpu, config->gpu) ? -1 : $_arch_gap_(arch, config->arch);\n"
                     "        double ratio = 1",
                     header_problem_list(header, true, AS_PARAMETERS)));
    for (size_t i = 0; i < header->spec->scope.problem.count; i++) {
        sizes |= (uint64_t)(header->sizes[i] != NULL) << i;
        if (header->sizes[i])
            header_put(header,
                       arena_printf(header->arena, " * $_ratio_((double)%s, (double)config->problem_%s)",
                                    header->sizes[i], header->spec->scope.problem.items[i]));
    }
    header_put(header, ";\n        if ((!config->arch_specific || arch == config->arch)");
    write_equalities(header, header->matched, " && ");
    header_put(
        header,
        arena_printf(header->arena,
                     " && $_config_is_valid(config%s) &&\n"
                     "            (!nearest || gap < nearest_gap || (gap == nearest_gap && ratio < "
                     "nearest_ratio))) {\n"
                     "            nearest = config;\n            nearest_gap = gap;\n            "
                     "nearest_ratio = ratio;\n        }\n    }\n"
                     "    return nearest;\n}\n\n"
                     "/* Whether the entry was measured on this GPU and at this size. */\n"
                     "@_HOST_ int $_config_is_exact(const struct $_config *config, const char *gpu%s)\n{\n"
                     "    return config && $_equal_(gpu, config->gpu)",
                     header_problem_list(header, false, AS_ARGUMENTS),
                     header_problem_list(header, false, AS_PARAMETERS)));
    write_equalities(header, sizes, " && ");
    buf_puts(header->out, ";\n}\n");
}

void header_write_lookup(struct header *header)
{
    const struct formulas *formulas = &header->entries->functions;
    write_struct(header);
    write_table(header);
    header_put(header, comparisons);
    for (size_t i = 0; i < formulas->count; i++)
        if (formulas->items[i].kind != FORMULA_LAUNCH)
            write_value_function(header, i);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        write_launch_function(header, header->spec->steps.items[i].name);
    write_search(header);
    buf_puts(header->out, "#endif\n");
}
