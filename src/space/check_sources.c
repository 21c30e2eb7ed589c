/* Finds the ways in which a source would quietly ignore its parameters. */
#include "space/yaml/read.h"

#include <string.h>

static bool is_word_parameter(const struct spec *spec, size_t index)
{
    return index < spec->scope.parameters.count &&
           spec->parameters[index].listed.values[0].kind == VALUE_WORD;
}

static bool check_definitions(const struct spec *spec, const struct source_spec *source, struct error *err)
{
    for (size_t i = 0; i < source->definition_count; i++) {
        const struct name_use *use = &source->definitions[i];
        size_t index = texts_find(&spec->scope.parameters, use->name);
        bool is_parameter = index < spec->scope.parameters.count;
        bool given = is_parameter && !spec->parameters[index].is_constant;
        for (size_t k = 0; k < spec->defines.count; k++)
            given |= text_equal(spec->defines.items[k].name, use->name);
        if (given) {
            error_write(err, ERROR_INPUT, "%s: this #define would override the space's %s", use->place,
                        use->name);
            return error_hint(
                err, "put it between `#ifndef %s` and `#endif`%s", use->name,
                is_parameter ? ", or name its file under `constants` to tune it as it is written" : "");
        }
    }
    return true;
}

static void warn_of_comparisons(struct spec *spec, const struct source_spec *source)
{
    uint64_t warned = 0;
    for (size_t i = 0; i < 2 * source->comparison_count; i++) {
        const struct name_use *use = &source->comparisons[i / 2];
        const char *name = i % 2 ? use->other : use->name, *word = i % 2 ? use->name : use->other;
        size_t index = texts_find(&spec->scope.parameters, name);
        if (!is_word_parameter(spec, index) || warned >> index & 1 ||
            map_find(&source->defined, key_of_text(word), NULL))
            continue;
        warned |= UINT64_C(1) << index;
        texts_add(&spec->warnings, &spec->arena,
                  arena_printf(&spec->arena,
                               "%s: `#if %s == %s` is always true, since the preprocessor reads undefined "
                               "names as 0; write `#if %s_IS_%s`",
                               use->place, name, word, name, word));
    }
}

static void warn_of_unknown_words(struct spec *spec, const struct source_spec *source, size_t index)
{
    const char *name = spec->scope.parameters.items[index],
               *prefix = arena_printf(&spec->arena, "%s_IS_", name);
    const struct axis *axis = &spec->parameters[index].listed;
    struct map listed = {0};
    for (size_t i = 0; i < axis->count; i++)
        map_add(&listed,
                key_of_text(text_to_name(&spec->arena, value_format(&spec->arena, axis->values[i]))));
    for (size_t i = 0; i < source->word_tests.count; i++) {
        const char *test = source->word_tests.items[i];
        if (text_starts(test, prefix) && !map_find(&listed, key_of_text(test + strlen(prefix)), NULL) &&
            !map_find(&source->defined, key_of_text(test), NULL))
            texts_add(&spec->warnings, &spec->arena,
                      arena_printf(&spec->arena,
                                   "%s reads %s, which is always 0: %s is not among %s's values",
                                   source->source.name, test, test + strlen(prefix), name));
    }
    map_free(&listed);
}

static bool check_constant_is_compiled(const struct spec *spec, const struct constant *constant,
                                       struct error *err)
{
    for (size_t i = 0; i < spec->source_count; i++)
        if (map_find(&spec->sources[i]->names, key_of_text(constant->macro), NULL))
            return true;
    return error_set(err, ERROR_INPUT, "%s: %s is no CUDA source of this space, and none includes it",
                     constant->place, bundle_locate(&spec->bundle, constant->file));
}

bool check_sources(struct spec *spec, struct error *err)
{
    for (size_t i = 0; i < spec->constant_count; i++)
        if (!check_constant_is_compiled(spec, &spec->constants[i], err))
            return false;
    if (spec->source_count == 1 && spec->sources[0]->source.compiler == COMPILER_CUBIN &&
        (spec->option_count || spec->defines.count))
        texts_add(&spec->warnings, &spec->arena,
                  arena_printf(&spec->arena, "%s is machine code, so `options` and `defines` do nothing",
                               spec->sources[0]->source.name));
    for (size_t i = 0; i < spec->source_count; i++) {
        const struct source_spec *source = spec->sources[i];
        if (!check_definitions(spec, source, err))
            return false;
        warn_of_comparisons(spec, source);
        check_pointers(spec, source);
        for (size_t index = 0; index < spec->scope.parameters.count; index++)
            if (is_word_parameter(spec, index))
                warn_of_unknown_words(spec, source, index);
    }
    return true;
}
