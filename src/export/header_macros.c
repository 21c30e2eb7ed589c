/* The header's macros, for a kernel that is built ahead of time. */
#include "export/header_parts.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The checks compare text after expansion, so they hold for numbers, words and types alike. */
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

static const char *parameter_checks(struct header *header, const struct exported *exported)
{
    struct texts checks = {0};
    const char *upper = header->upper;
    for (size_t i = 0; i < exported->shared_macro_count; i++) {
        struct macro macro = exported->shared_macros[i];
        const char *test =
            is_integer(macro.text)
                ? arena_printf(header->arena, "(%s) == (%s)", macro.name, macro.text)
                : arena_printf(header->arena, "%s_SAME_(%s_EXPANDED_TEXT_(%s), %s_EXPANDED_TEXT_(%s))", upper,
                               upper, macro.name, upper, macro.text);
        texts_add(&checks, header->arena,
                  arena_printf(header->arena, "%s_ASSERT_(%s, \"%s\")", upper, test, macro.name));
    }
    return checks.count ? texts_join(&checks, header->arena, ";\n")
                        : arena_printf(header->arena, "%s_ASSERT_(1, \"\")", upper);
}

static void define_parameters(struct header *header, const struct exported *exported,
                              struct definitions *list)
{
    const struct spec *spec = header->spec;
    struct arena *arena = header->arena;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        struct value value = exported->entry->bindings.parameters[i];
        const char *name = arena_printf(arena, "PARAM_%s", spec->scope.parameters.items[i]),
                   *text = value_format_c(arena, value);
        define(header, list, "", name, "",
               text[0] == '-' && value.kind != VALUE_WORD ? arena_printf(arena, "(%s)", text) : text);
        const struct axis *listed = &spec->parameters[i].listed;
        for (size_t k = 0; k <= listed->count; k++) {
            struct value word = k < listed->count ? listed->values[k] : value;
            bool is_new =
                k < listed->count || values_find(listed->values, listed->count, value) == listed->count;
            if (word.kind == VALUE_WORD && text_is_name(word.word) && is_new)
                define(header, list, "", arena_printf(arena, "%s_IS_%s", name, word.word), "",
                       value_equal(word, value) ? "1" : "0");
        }
    }
}

static struct definitions definitions_of(struct header *header, const struct exported *exported)
{
    struct definitions list = {0};
    const char *arguments = size_arguments(header);
    define_parameters(header, exported, &list);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        if (exported->kernels[i])
            define(header, &list, header->spec->steps.items[i].name, "KERNEL", "", exported->kernels[i]);
    for (size_t i = 0; i < exported->macros.count; i++) {
        const struct formula *formula = &exported->macros.items[i];
        /* A bare number also works in #if. */
        bool bare = is_integer(formula->text) && (formula->is_constant || text_equal(formula->type, "int"));
        define(header, &list, formula->step, formula->name, formula->is_constant ? "" : arguments,
               bare ? formula->text : arena_printf(header->arena, "((%s)%s)", formula->type, formula->text));
    }
    define(header, &list, "", "CHECK_PARAMETERS", "", parameter_checks(header, exported));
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

/* Names that several entries answer to choose none of them. */
static void write_target_name(struct header *header, size_t index, const char *name)
{
    size_t holders = 0;
    for (size_t i = 0; i < header->count; i++)
        holders += text_equal(header->entries[i].entry->gpu_name, name) ||
                   text_equal(header->entries[i].entry->target_name, name);
    if (holders == 1)
        buf_printf(header->out, "#define %s_ENTRY_%s %zu\n", header->upper, name, index + 1);
}

static void write_selection(struct header *header)
{
    header_put(header, "\n/* The macros describe one entry. -D@_TARGET=NAME chooses it, by what follows "
                       "@_ENTRY_ here. */\n");
    for (size_t i = 0; i < header->count; i++) {
        const struct entry *entry = header->entries[i].entry;
        write_target_name(header, i, entry->gpu_name);
        if (!text_equal(entry->gpu_name, entry->target_name))
            write_target_name(header, i, entry->target_name);
    }
    header_put(
        header,
        "#define @_PASTE_(a, b) a##b\n#define @_NAMED_(name) @_PASTE_(@_ENTRY_, name)\n#ifndef @_TARGET\n");
    buf_printf(header->out, "#define %s_CHOSEN_ %d\n", header->upper, header->count == 1);
    header_put(
        header,
        "#elif @_NAMED_(@_TARGET)\n#define @_CHOSEN_ @_NAMED_(@_TARGET)\n#else\n"
        "#error \"@_TARGET is unknown or ambiguous: this header lists the names after @_ENTRY_\"\n#endif\n");
}

void header_write_macros(struct header *header)
{
    write_selection(header);
    header_put(header, checking_tools);
    for (size_t i = 0; i < header->count; i++) {
        const struct exported *exported = &header->entries[i];
        const struct target *target = &exported->entry->run->task.target;
        buf_printf(header->out, "\n#%s %s_CHOSEN_ == %zu /* %s */\n", i ? "elif" : "if", header->upper, i + 1,
                   exported->entry->target_name);
        if (exported->arch_suffix)
            buf_printf(header->out,
                       "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != %" PRId64
                       "0\n#error \"this entry is for sm_%" PRId64 "%c alone\"\n#endif\n",
                       target->arch, target->arch, exported->arch_suffix);
        header_put(header, arena_printf(header->arena,
                                        "#ifndef @_DEVICE_SMS\n#define @_DEVICE_SMS %" PRId64 "\n#endif\n",
                                        target->sms));
        write_definitions(header, definitions_of(header, exported), NULL);
    }
    /* Left undefined, a macro would count as 0 in #if. */
    if (header->count > 1) {
        buf_puts(header->out, "\n#else\n");
        write_definitions(header, definitions_of(header, header->entries),
                          arena_printf(header->arena, "(%s_TARGET must name an entry)", header->upper));
    }
    buf_puts(header->out, "#endif\n");
}

/* Outside the include guard, so that one include can come before other headers and a second after them. */
void header_write_bare_names(struct header *header)
{
    header_put(header, "\n#ifdef @_DEFINE_PARAMETERS\n");
    for (size_t i = 0; i < header->count; i++) {
        const struct exported *exported = &header->entries[i];
        buf_printf(header->out, "#%s %s_CHOSEN_ == %zu\n", i ? "elif" : "if", header->upper, i + 1);
        struct texts defined = {0};
        for (size_t k = 0; k < exported->shared_macro_count; k++) {
            buf_printf(header->out, "#define %s %s\n", exported->shared_macros[k].name,
                       exported->shared_macros[k].text);
            texts_add(&defined, header->arena, exported->shared_macros[k].name);
        }
        for (size_t k = 0; k < header->spec->scope.parameters.count; k++) {
            const char *name = header->spec->scope.parameters.items[k];
            bool declared = false;
            for (size_t s = 0; s < header->spec->source_count; s++)
                declared |= map_find(&header->spec->sources[s]->template_names, key_of_text(name), NULL);
            if (!declared && !texts_contain(&defined, name))
                buf_printf(header->out, "#define %s %s\n", name,
                           value_format_c(header->arena, exported->entry->bindings.parameters[k]));
        }
    }
    header_put(header,
               "#else\n#error \"@_DEFINE_PARAMETERS needs @_TARGET to name an entry\"\n#endif\n#endif\n");
}
