#include "space/constants.h"

#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* From a number such as 0.5 or 1e-3f. */
static bool real_read(const char *text, double *real, const char **suffix)
{
    char *end = NULL;
    *real = strtod(text, &end);
    *suffix = end;
    return (isdigit((unsigned char)*text) || *text == '.') && !end[strspn(end, "fF")];
}

struct value site_value(struct site site, struct arena *arena)
{
    int64_t integer = 0;
    double real = 0;
    if (literal_read(site.text, &integer, NULL))
        return value_integer(integer);
    if (real_read(site.text, &real, &(const char *){0}))
        return value_real(real);
    if (text_equal(site.text, "true") || text_equal(site.text, "false"))
        return value_bool(site.text[0] == 't');
    /* As in 1 << 8. Division is left alone, as C rounds it in its own way. */
    struct error ignored;
    struct value value;
    const struct expr *expr =
        expr_parse(&(struct scope){arena, .cost = &(uint64_t){0}}, site.text, "", &ignored);
    bool is_computed = expr && !strchr(site.text, '/') &&
                       expr_evaluate(expr, &(struct bindings){0}, &value, &ignored) &&
                       value.kind == VALUE_INTEGER;
    return is_computed ? value : value_word(site.text);
}

const char *site_text_for(struct site site, struct value value, struct arena *arena)
{
    struct value written = site_value(site, arena);
    const char *suffix = "";
    if (value_equal(written, value))
        return site.text;
    if (written.kind == VALUE_BOOL && value_is_number(value))
        return value_is_true(value) ? "true" : "false";
    if (written.kind == VALUE_REAL && value_is_number(value) && real_read(site.text, &(double){0}, &suffix))
        return arena_printf(arena, "%s%s", format_real(value_as_real(value)).text, suffix);
    if (value.kind != VALUE_INTEGER || !literal_read(site.text, &(int64_t){0}, &suffix))
        suffix = "";
    return arena_printf(arena, "%s%s", value_format_c(arena, value), suffix);
}

const char *constant_text(const struct constant *constant, const struct bindings *bindings,
                          struct arena *arena, struct error *err)
{
    struct value value = bindings->parameters[constant->parameter];
    if (constant->value && !expr_evaluate(constant->value, bindings, &value, err))
        return NULL;
    if (value.kind != VALUE_LIST &&
        (value.kind != VALUE_WORD || !constant->value || word_is_plain(value.word)))
        return site_text_for(constant->site, value, arena);
    error_write(err, ERROR_INPUT, "%s: this value cannot be written into a source", constant->place);
    return NULL;
}

/* They go into a build file, so they may hold nothing that Make, CMake or a shell would act on. */
static bool program_options(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                            const char **joined, struct error *err)
{
    struct texts flags = {0};
    for (const struct option *option = spec->options; option && option < spec->options + spec->option_count;
         option++) {
        bool wanted = true;
        if (option->when && !expr_truth(option->when, bindings, &wanted, err))
            return false;
        const char *flag = wanted ? template_fill(&option->flag, bindings, arena, err) : "";
        for (const char *at = flag; at && *at; at++)
            if (!text_is_name_character(*at) && !strchr(" -=,.+/:", *at))
                return error_set(err, ERROR_INPUT,
                                 "%s: a program's option may hold only letters, digits, spaces and _-=,.+/:",
                                 option->place);
        if (!flag)
            return false;
        if (*flag)
            texts_add(&flags, arena, flag);
    }
    *joined = texts_join(&flags, arena, " ");
    return true;
}

/* The line after the project() command; the first, if there is none. */
static uint32_t line_after_project(const char *text)
{
    struct token_stream stream;
    int depth = 0;
    token_stream_start(&stream, text);
    for (struct cursor at; token_stream_next(&stream, &at);) {
        const struct token *token = cursor_token(at);
        bool is_project =
            cursor_is(at, "(") && (cursor_follows(at, "project") || cursor_follows(at, "PROJECT"));
        if (cursor_is(at, "#"))
            token_stream_skip_line(&stream);
        else if (is_project || (depth && cursor_is(at, "(")))
            depth++;
        else if (depth && cursor_is(at, ")") && !--depth)
            return token->line + 1;
    }
    return 1;
}

static bool add_options_line(const struct spec *spec, struct arena *arena, struct source_changes *changes,
                             struct error *err)
{
    struct edit edit = {spec->program->options_in, {1, 1, ""}, .adds_line = true};
    struct bundle_file file;
    if (!bundle_read((struct bundle *)&spec->bundle, edit.file, &file, err))
        return false;
    if (text_equal(path_name(edit.file), "CMakeLists.txt")) {
        edit.site.line = line_after_project(file.text);
        edit.text = arena_printf(arena, "add_compile_options(\"$<$<COMPILE_LANGUAGE:CUDA>:SHELL:%s>\")",
                                 changes->options);
    } else {
        edit.text = arena_printf(arena, "export NVCC_APPEND_FLAGS += %s", changes->options);
    }
    edits_add(&changes->edits, arena, edit);
    changes->options = "";
    return true;
}

bool spec_changes(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                  struct source_changes *changes, struct error *err)
{
    *changes = (struct source_changes){.options = ""};
    for (size_t i = 0; i < spec->constant_count; i++) {
        const struct constant *constant = &spec->constants[i];
        const char *text = constant_text(constant, bindings, arena, err);
        if (!text)
            return false;
        if (!text_equal(text, constant->site.text))
            edits_add(&changes->edits, arena, (struct edit){constant->file, constant->site, text, false});
    }
    if (!spec->program)
        return true;
    return program_options(spec, bindings, arena, &changes->options, err) &&
           (!changes->options[0] || !spec->program->options_in ||
            add_options_line(spec, arena, changes, err));
}

struct key source_changes_key(const struct source_changes *changes)
{
    struct key key = key_of_text(changes->options);
    for (size_t i = 0; i < changes->edits.count; i++) {
        const char *file = changes->edits.items[i].file;
        key = key_join(key, key_join(key_of_text(file), edits_key(&changes->edits, file)));
    }
    return key;
}
