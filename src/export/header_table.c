#include "export/header_table.h"

#include <inttypes.h>

static const char opening[] =
    "#define @_HOST_ static inline __attribute__((unused))\n"
    "#ifdef @_DEVICE_SMS\n"
    "#define @_SMS_OF_(config) @_DEVICE_SMS\n"
    "#else\n"
    "#define @_SMS_OF_(config) (config)->sms\n"
    "#endif\n\n"
    "struct $_launch_config {\n"
    "    unsigned grid[3], block[3], cluster[3], shared_bytes;\n"
    "    int cooperative, enabled;\n"
    "    int carveout; /* percent of an SM's memory to use as shared memory, or -1 */\n"
    "};\n\n"
    "/* An entry: the winner for one GPU and problem. `options` are for NVRTC, and "
    "end with a null pointer. */\n"
    "struct $_config {\n"
    "    int index;\n"
    "    const char *gpu;\n"
    "    int arch, arch_specific, sms;\n"
    "    double time_us;\n";

static void write_structs(struct header *header)
{
    const struct spec *spec = header->spec;
    header_put(header, opening);
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        buf_printf(header->out, "    %sproblem_%s;\n", header_c_type(header_problem_kind(header, i)),
                   spec->scope.problem.items[i]);
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        buf_printf(header->out, "    %sparam_%s;\n", header_c_type(header_parameter_kind(header, i)),
                   spec->scope.parameters.items[i]);
    for (size_t i = 0; i < spec->steps.count; i++)
        if (spec->steps.items[i].kernel)
            buf_printf(header->out, "    const char *%skernel;\n",
                       header_step_prefix(header, spec->steps.items[i].name));
    buf_puts(header->out,
             "    const char *const *options;\n    int option_count;\n"
             "    int first_arch, last_arch; /* that its code can be built for; zero for any */\n"
             "    int is_fallback; /* it serves only sizes at which no other entry is valid */\n};\n\n");
}

static void write_string(struct header *header, const char *text)
{
    quote_c_string(header->out, text);
    buf_puts(header->out, ", ");
}

static void write_value(struct header *header, struct value value, enum value_kind field_kind)
{
    const char *text = value_format_c(header->arena, value);
    if (field_kind == VALUE_WORD)
        write_string(header, text);
    else
        buf_printf(header->out, "%s, ", text);
}

/* The macros that all steps share, then the options of the first step that launches a kernel. */
static struct texts nvrtc_options(struct header *header, const struct winner *winner)
{
    struct arena *arena = header->arena;
    struct texts options = {0};
    for (size_t i = 0; i < winner->shared_macro_count; i++)
        texts_add(
            &options, arena,
            arena_printf(arena, "-D%s=%s", winner->shared_macros[i].name, winner->shared_macros[i].text));
    const struct unit *unit = winner->units, *last = unit + header->spec->steps.count - 1;
    while (!unit->source && unit < last)
        unit++;
    for (size_t i = 0; i < unit->options.count; i++)
        texts_add(&options, arena, unit->options.items[i]);
    if (unit->source && unit->source->defaults_to_device)
        texts_add_once(&options, arena, DEFAULT_TO_DEVICE_OPTION);
    if (winner->arch.suffix)
        texts_add(&options, arena,
                  arena_printf(arena, "-arch=sm_%d%c", winner->arch.number, winner->arch.suffix));
    return options;
}

static void write_options(struct header *header, size_t index)
{
    struct texts options = nvrtc_options(header, &header->entries[index].winner);
    buf_printf(header->out, "    static const char *const options_%zu[] = {", index);
    for (size_t i = 0; i < options.count; i++)
        write_string(header, options.items[i]);
    buf_puts(header->out, "0};\n");
}

static void write_row(struct header *header, size_t index)
{
    const struct winner *winner = &header->entries[index].winner;
    const struct entry *entry = winner->entry;
    const struct task *task = &entry->run->task;
    buf_printf(header->out, "        {%zu, ", index);
    write_string(header, task->target.name);
    buf_printf(header->out, "%" PRId64 ", %d, %" PRId64 ", %.3f, ", task->target.arch,
               winner->arch.suffix != 0, task->target.sms, trial_time_ns(entry->trial) / 1e3);
    for (size_t i = 0; i < task->problem_names.count; i++)
        write_value(header, task->problem[i], header_problem_kind(header, i));
    for (size_t i = 0; i < entry->run->trials.parameter_names.count; i++)
        write_value(header, entry->bindings.parameters[i], header_parameter_kind(header, i));
    for (size_t i = 0; i < header->spec->steps.count; i++)
        if (winner->kernels[i])
            write_string(header, winner->kernels[i]);
    struct arch_range range = winner_arch_range(winner);
    buf_printf(header->out, "options_%zu, %zu, %d, %d, %d},\n", index, nvrtc_options(header, winner).count,
               range.first, range.last, index >= header->target_count);
}

void header_write_table(struct header *header)
{
    write_structs(header);
    header_printf(header,
                  "#define @_CONFIG_COUNT %zu\n#define @_FALLBACK_COUNT %zu /* they follow the others */\n\n",
                  header->target_count, header->count - header->target_count);
    header_put(header, "@_HOST_ const struct $_config *$_configs(void)\n{\n");
    for (size_t i = 0; i < header->count; i++)
        write_options(header, i);
    header_put(header, "    static const struct $_config configs[] = {\n");
    for (size_t i = 0; i < header->count; i++)
        write_row(header, i);
    buf_puts(header->out, "    };\n    return configs;\n}\n\n");
}
