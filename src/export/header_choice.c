#include "export/header_choice.h"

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
    "@_HOST_ int $_gpu_gap_(const struct $_config *config, const char *gpu, int arch)\n"
    "{\n"
    "    return $_equal_(gpu, config->gpu) ? -1 : $_arch_gap_(arch, config->arch);\n"
    "}\n\n"
    "@_HOST_ double $_ratio_(double a, double b)\n"
    "{\n"
    "    a = a < 0 ? 1 - a : 1 + a;\n"
    "    b = b < 0 ? 1 - b : 1 + b;\n"
    "    return a > b ? a / b : b / a;\n"
    "}\n\n";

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

static void open_lookup(struct header *header, const char *name)
{
    header_printf(header, "@_HOST_ const struct $_config *$_%s(const char *gpu, int arch%s%s)\n{\n", name,
                  header_size_list(header, AS_PARAMETERS),
                  header_problem_list(header, header->matched, AS_PARAMETERS));
}

static void write_nearest(struct header *header, const char *name)
{
    header_put(
        header,
        "/* The nearest entry that is valid at this size: by GPU name, then architecture, then size. "
        "Failing that, the\n   nearest GPU's first fallback that is valid. Null if there is neither. */\n");
    open_lookup(header, name);
    header_put(header, "    const struct $_config *config = $_configs(), *nearest = 0;\n"
                       "    int nearest_gap = 0;\n"
                       "    double nearest_ratio = 0;\n"
                       "    for (; config < $_configs() + @_CONFIG_COUNT + @_FALLBACK_COUNT; config++) {\n"
                       "        int gap = $_gpu_gap_(config, gpu, arch) + 1000000 * config->is_fallback;\n"
                       "        double ratio = config->is_fallback ? 1 : 1");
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

static void write_leaf(struct header *header, const struct gpu_dispatch *gpu, const struct decision *leaf,
                       int indent)
{
    for (size_t i = 0; i < leaf->order.count; i++) {
        const struct standing *entry = leaf->order.items[i];
        header_printf(header, "%*s@_TRY_(%zu); /* ", indent, "", dispatch_index(gpu, entry));
        quote_c_comment(header->out,
                        values_format(header->arena, &header->spec->scope.parameters, entry->values, " "));
        buf_puts(header->out, " */\n");
    }
}

static void write_decision(struct header *header, const struct gpu_dispatch *gpu, const struct decision *node,
                           int indent)
{
    enum { STEP = 4 };
    if (!node->below) {
        write_leaf(header, gpu, node, indent);
        return;
    }
    buf_printf(header->out, "%*s", indent, "");
    for (; node->below; node = node->rest) {
        buf_printf(header->out, "if (%s < %s) {\n", header->sizes[node->entry],
                   value_format_c(header->arena, node->boundary));
        write_decision(header, gpu, node->below, indent + STEP);
        buf_printf(header->out, "%*s} else ", indent, "");
    }
    buf_puts(header->out, "{\n");
    write_leaf(header, gpu, node, indent + STEP);
    buf_printf(header->out, "%*s}\n", indent, "");
}

/* The tree is for the nearest GPU, and for the problem entries that must match. */
static void write_tree(struct header *header, const struct gpu_dispatch *gpu, const struct kind_tree *tree)
{
    const struct dispatch *dispatch = header->dispatch;
    size_t member = 0;
    while (member < gpu->entries.count && !key_equal(gpu->entries.items[member]->kind, tree->kind))
        member++;
    if (member == gpu->entries.count)
        return;
    const bool has_condition = dispatch->count > 1 || header->matched;
    if (has_condition) {
        header_printf(header, "    config = $_configs() + %zu; /* ", gpu->first_entry + member);
        quote_c_comment(header->out, gpu->standings.shapes->run->task.target.name);
        header_put(header, " */\n    if ($_suits_(config, arch)");
        for (const struct gpu_dispatch *other = dispatch->gpus; other < dispatch->gpus + dispatch->count;
             other++)
            if (other != gpu)
                buf_printf(header->out, " && gap_%td <= gap_%td", gpu - dispatch->gpus,
                           other - dispatch->gpus);
        write_equalities(header, header->matched);
        buf_puts(header->out, ") {\n");
    }
    write_decision(header, gpu, tree->root, has_condition ? 8 : 4);
    buf_puts(header->out, has_condition ? "    }\n" : "");
}

static void write_dispatcher(struct header *header)
{
    const struct dispatch *dispatch = header->dispatch;
    header_printf(header,
                  "#define @_TRY_(index) \\\n"
                  "    do { \\\n"
                  "        config = $_configs() + (index); \\\n"
                  "        if ($_suits_(config, arch) && $_config_is_valid(config%s)) \\\n"
                  "            return config; \\\n"
                  "    } while (0)\n\n"
                  "/* The entry that was fastest at the tuned sizes round this one. If that is not valid, "
                  "the next. */\n",
                  header_size_list(header, AS_ARGUMENTS));
    open_lookup(header, "config_for");
    header_put(header, "    const struct $_config *config;\n");
    for (size_t i = 0; dispatch->count > 1 && i < dispatch->count; i++)
        header_printf(header, "    const int gap_%zu = $_gpu_gap_($_configs() + %zu, gpu, arch);\n", i,
                      dispatch->gpus[i].first_entry);
    for (const struct gpu_dispatch *gpu = dispatch->gpus; gpu < dispatch->gpus + dispatch->count; gpu++)
        for (size_t i = 0; i < gpu->tree_count; i++)
            write_tree(header, gpu, &gpu->trees[i]);
    header_printf(header, "    return $_nearest_(gpu, arch%s%s);\n}\n\n",
                  header_size_list(header, AS_ARGUMENTS),
                  header_problem_list(header, header->matched, AS_ARGUMENTS));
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

void header_write_choice(struct header *header)
{
    header_put(header, distance_functions);
    write_nearest(header, header->dispatch->count ? "nearest_" : "config_for");
    if (header->dispatch->count)
        write_dispatcher(header);
    write_config_is_exact(header);
}
