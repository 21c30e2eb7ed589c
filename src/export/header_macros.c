#include "export/header_macros.h"

#include "space/automatic.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The checks compare text after expansion, so they work for numbers, words and types alike. */
static const char checking_tools[] =
    "#define @_TEXT_(...) #__VA_ARGS__\n"
    "#define @_EXPANDED_TEXT_(...) @_TEXT_(__VA_ARGS__)\n"
    "#ifdef __cplusplus\n"
    "constexpr @_INLINE_ bool $_same_text_(const char *a, const char *b)\n"
    "{\n    return *a == *b && (!*a || $_same_text_(a + 1, b + 1));\n}\n"
    "#define @_ASSERT_(holds, name) static_assert(holds, name \" is not the value that gputune chose\")\n"
    "#define @_SAME_(a, b) $_same_text_(a, b)\n"
    "#else\n"
    "#define @_ASSERT_(holds, name) __extension__ _Static_assert(holds, name \" is not the value that "
    "gputune chose\")\n"
    "#define @_SAME_(a, b) (__builtin_strcmp(a, b) == 0)\n"
    "#endif\n";

struct definitions {
    struct definition {
        const char *name, *arguments, *text;
    } * items;
    size_t count;
};

static void define(struct header *header, struct definitions *list, const char *step, const char *name,
                   const char *arguments, const char *text)
{
    name = arena_printf(header->arena, "%s_%s%s%s", header->upper, text_to_upper(header->arena, step),
                        step[0] ? "_" : "", name);
    *ARENA_PUSH(header->arena, list->items, list->count) = (struct definition){name, arguments, text};
}

static const char *size_arguments(struct header *header)
{
    struct texts names = {0};
    for (size_t i = 0; i < NAME_LIMIT; i++)
        if (header->sizes[i])
            texts_add(&names, header->arena, header->sizes[i]);
    return arena_printf(header->arena, "(%s)", texts_join(&names, header->arena, ", "));
}

static bool is_integer(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static const char *parameter_test(struct header *header, struct macro macro)
{
    const char *upper = header->upper;
    if (is_integer(macro.text))
        return arena_printf(header->arena, "(%s) == (%s)", macro.name, macro.text);
    return arena_printf(header->arena, "%s_SAME_(%s_EXPANDED_TEXT_(%s), %s_EXPANDED_TEXT_(%s))", upper, upper,
                        macro.name, upper, macro.text);
}

static const char *parameter_checks(struct header *header, const struct winner *winner)
{
    struct texts checks = {0};
    if (!winner->shared_macro_count)
        return arena_printf(header->arena, "%s_ASSERT_(1, \"\")", header->upper);
    for (size_t i = 0; i < winner->shared_macro_count; i++) {
        struct macro macro = winner->shared_macros[i];
        texts_add(&checks, header->arena,
                  arena_printf(header->arena, "%s_ASSERT_(%s, \"%s\")", header->upper,
                               parameter_test(header, macro), macro.name));
    }
    return texts_join(&checks, header->arena, ";\n");
}

/* #if cannot compare words, so each word gets a macro NAME_IS_word, which is 1 for the chosen one. */
static void define_is_word(struct header *header, struct definitions *list, const char *name,
                           struct value word, struct value chosen)
{
    if (word.kind == VALUE_WORD && text_is_name(word.word))
        define(header, list, "", arena_printf(header->arena, "%s_IS_%s", name, word.word), "",
               value_equal(word, chosen) ? "1" : "0");
}

static void define_parameter(struct header *header, struct definitions *list, size_t index,
                             struct value chosen)
{
    const char *name = arena_printf(header->arena, "PARAM_%s", header->spec->scope.parameters.items[index]);
    const char *text = value_format_c(header->arena, chosen);
    bool is_negative = chosen.kind != VALUE_WORD && text[0] == '-';
    define(header, list, "", name, "", is_negative ? arena_printf(header->arena, "(%s)", text) : text);

    const struct axis *listed = &header->spec->parameters[index].listed;
    for (size_t i = 0; i < listed->count; i++)
        define_is_word(header, list, name, listed->values[i], chosen);
    bool is_listed = values_find(listed->values, listed->count, chosen) < listed->count;
    if (!is_listed)
        define_is_word(header, list, name, chosen, chosen);
}

/* The winner was checked at a buffer's `align`. Without one, it needs what its widest access to any buffer
 * does. */
static void define_alignments(struct header *header, struct definitions *list, const struct entry *entry)
{
    const struct spec *spec = header->spec;
    struct texts named = {0};
    for (const struct buffer_spec *buffer = spec->buffers; buffer < spec->buffers + spec->buffer_count;
         buffer++) {
        const char *name = text_to_name(header->arena, arena_printf(header->arena, "ALIGN_%s", buffer->name));
        int64_t bytes = entry->widest_access;
        if (buffer->is_symbol || texts_contain(&named, name))
            continue;
        if (buffer->align) /* it was evaluated when the winner was tuned */
            (void)expr_size(buffer->align, &entry->bindings, &bytes, &(struct error){0});
        texts_add(&named, header->arena, name);
        define(header, list, "", name, "", arena_printf(header->arena, "%" PRId64, bytes));
    }
}

static struct definitions definitions_of(struct header *header, const struct header_entry *entry)
{
    const struct winner *winner = &entry->winner;
    struct definitions list = {0};
    const char *arguments = size_arguments(header);
    for (size_t i = 0; i < header->spec->scope.parameters.count; i++)
        define_parameter(header, &list, i, winner->entry->bindings.parameters[i]);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        if (winner->kernels[i])
            define(header, &list, header->spec->steps.items[i].name, "KERNEL", "", winner->kernels[i]);
    for (size_t i = 0; i < entry->macros.count; i++) {
        const struct formula *formula = &entry->macros.items[i];
        /* A bare number also works in #if. */
        bool bare = is_integer(formula->text) && (formula->is_constant || text_equal(formula->type, "int"));
        define(header, &list, formula->step, formula->name, formula->is_constant ? "" : arguments,
               bare ? formula->text : arena_printf(header->arena, "((%s)%s)", formula->type, formula->text));
    }
    define_alignments(header, &list, winner->entry);
    define(header, &list, "", "CHECK_PARAMETERS", "", parameter_checks(header, winner));
    return list;
}

static void write_definitions(struct header *header, struct definitions list, const char *text_for_all)
{
    for (size_t i = 0; i < list.count; i++) {
        const char *text = text_for_all ? text_for_all : list.items[i].text;
        buf_printf(header->out, "#define %s%s %s", list.items[i].name, list.items[i].arguments,
                   strchr(text, '\n') ? "\\\n    " : "");
        header_put_lines(header, text, " \\\n    ");
        buf_puts(header->out, "\n");
    }
}

/* A name that fits several entries is ambiguous, and is not defined. */
static void write_target_name(struct header *header, size_t index, const char *name)
{
    size_t matches = 0;
    for (size_t i = 0; i < header->target_count; i++)
        matches += text_equal(header->entries[i].winner.entry->gpu_name, name) ||
                   text_equal(header->entries[i].winner.entry->target_name, name);
    if (matches == 1)
        buf_printf(header->out, "#define %s_ENTRY_%s %zu\n", header->upper, name, index + 1);
}

static void write_selection(struct header *header)
{
    header_put(header, "\n/* The macros below describe one entry. To choose @_ENTRY_NAME, compile with "
                       "-D@_TARGET=NAME.\n   The address of each buffer must be a multiple of its @_ALIGN_ "
                       "macro: that is the alignment, in bytes, that the\n   winner needs. */\n");
    for (size_t i = 0; i < header->target_count; i++) {
        const struct entry *entry = header->entries[i].winner.entry;
        write_target_name(header, i, entry->gpu_name);
        if (!text_equal(entry->gpu_name, entry->target_name))
            write_target_name(header, i, entry->target_name);
    }
    header_put(
        header,
        "#define @_PASTE_(a, b) a##b\n#define @_NAMED_(name) @_PASTE_(@_ENTRY_, name)\n#ifndef @_TARGET\n");
    buf_printf(header->out, "#define %s_CHOSEN_ %d\n", header->upper, header->target_count == 1);
    header_put(
        header,
        "#elif @_NAMED_(@_TARGET)\n#define @_CHOSEN_ @_NAMED_(@_TARGET)\n#else\n"
        "#error \"@_TARGET is unknown or ambiguous: this header lists the names after @_ENTRY_\"\n#endif\n");
}

static void write_arch_check(struct header *header, const struct winner *winner)
{
    struct arch_range range = winner_arch_range(winner);
    const char *arch = "(__CUDA_ARCH__ == 1010 ? 1100 : __CUDA_ARCH__)"; /* sm_101 is sm_110 */
    buf_printf(header->out,
               "#if defined(__CUDA_ARCH__) && (%s < %d0 || \\\n    %s > %d0)\n"
               "#error \"this entry is for sm_%d%c alone\"\n#endif\n",
               arch, range.first, arch, range.last, winner->arch.number, winner->arch.suffix);
}

void header_write_macros(struct header *header)
{
    write_selection(header);
    header_put(header, checking_tools);
    for (size_t i = 0; i < header->target_count; i++) {
        const struct winner *winner = &header->entries[i].winner;
        const struct target *target = &winner->entry->run->task.target;
        buf_printf(header->out, "\n#%s %s_CHOSEN_ == %zu /* %s */\n", i ? "elif" : "if", header->upper, i + 1,
                   winner->entry->target_name);
        if (winner->arch.suffix)
            write_arch_check(header, winner);
        header_printf(header, "#ifndef @_DEVICE_SMS\n#define @_DEVICE_SMS %" PRId64 "\n#endif\n",
                      target->sms);
        write_definitions(header, definitions_of(header, &header->entries[i]), NULL);
    }
    /* With no entry chosen, each macro is made an error: left undefined, it would count as 0 in #if. */
    if (header->target_count > 1) {
        buf_puts(header->out, "\n#else\n");
        write_definitions(header, definitions_of(header, header->entries),
                          arena_printf(header->arena, "(%s_TARGET must name an entry)", header->upper));
    }
    buf_puts(header->out, "#endif\n");
}

static bool is_template_parameter(const struct spec *spec, const char *name)
{
    for (size_t i = 0; i < spec->source_count; i++)
        if (map_find(&spec->sources[i]->template_names, key_of_text(name), NULL))
            return true;
    return false;
}

static void write_bare_names_of(struct header *header, const struct winner *winner)
{
    struct texts defined = {0};
    for (size_t i = 0; i < winner->shared_macro_count; i++) {
        struct macro macro = winner->shared_macros[i];
        buf_printf(header->out, "#define %s %s\n", macro.name, macro.text);
        texts_add(&defined, header->arena, macro.name);
    }
    for (size_t i = 0; i < header->spec->scope.parameters.count; i++) {
        const char *name = header->spec->scope.parameters.items[i];
        if (!texts_contain(&defined, name) && !header->spec->parameters[i].is_constant &&
            !(automatic_parameters(header->spec) >> i & 1) && !is_template_parameter(header->spec, name))
            buf_printf(header->out, "#define %s %s\n", name,
                       value_format_c(header->arena, winner->entry->bindings.parameters[i]));
    }
}

void header_write_bare_names(struct header *header)
{
    header_put(header, "\n#ifdef @_DEFINE_PARAMETERS\n");
    for (size_t i = 0; i < header->target_count; i++) {
        header_printf(header, "#%s @_CHOSEN_ == %zu\n", i ? "elif" : "if", i + 1);
        write_bare_names_of(header, &header->entries[i].winner);
    }
    header_put(header,
               "#else\n#error \"@_DEFINE_PARAMETERS needs @_TARGET to name an entry\"\n#endif\n#endif\n");
}
