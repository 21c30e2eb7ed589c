#include "space/units.h"

#include "space/compiler_options.h"

#include <string.h>

static size_t define_count(const struct spec *spec, const struct step_spec *step)
{
    return step->defines.count + spec->defines.count;
}

/* The step's own come first, and so win. */
static const struct define *define_at(const struct spec *spec, const struct step_spec *step, size_t index)
{
    return index < step->defines.count ? &step->defines.items[index]
                                       : &spec->defines.items[index - step->defines.count];
}

static const struct define *find_define(const struct spec *spec, const struct step_spec *step,
                                        const char *name)
{
    for (size_t i = 0; i < define_count(spec, step); i++)
        if (text_equal(define_at(spec, step, i)->name, name))
            return define_at(spec, step, i);
    return NULL;
}

/* Steps through the names among a kernel's template arguments. Returns null after the last. */
static const char *next_template_name(const char *at)
{
    for (; at && *at; at++)
        if (text_name_length(at) && !text_is_name_character(at[-1]) && at[-1] != ':')
            return at;
    return NULL;
}

static bool kernel_mentions(const char *kernel, const char *name)
{
    for (const char *at = strchr(kernel, '<'); (at = next_template_name(at)); at++)
        if (text_name_length(at) == strlen(name) && text_starts(at, name))
            return true;
    return false;
}

/* In `template <int TILE>`, with `kernel: blur<TILE>`, a macro would only break the declaration. */
static bool reads_as_macro(const struct spec *spec, const struct source_spec *source, const char *name)
{
    bool declared = map_find(&source->template_names, key_of_text(name), NULL);
    const struct steps *lists[] = {&spec->steps, &spec->reference, &spec->setup};
    for (size_t list = 0; declared && list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->items[i].source == source && kernel_mentions(lists[list]->items[i].kernel, name))
                return false;
    return source_may_read(source, name);
}

/* A problem entry names a type in the space file's way, and the compiler needs C's. */
static const char *problem_text(struct arena *arena, struct value value)
{
    for (int scalar = 0; value.kind == VALUE_WORD && scalar < SCALAR_COUNT; scalar++)
        if (!strcasecmp(value.word, scalar_row((enum scalar)scalar)->name))
            return scalar_row((enum scalar)scalar)->c_name;
    return value_format_c(arena, value);
}

static void add_macro(struct macros *macros, struct arena *arena, const char *name, const char *text)
{
    for (size_t i = 0; i < macros->count; i++)
        if (text_equal(macros->items[i].name, name))
            return;
    *ARENA_PUSH(arena, macros->items, macros->count) = (struct macro){name, text};
}

/* The preprocessor cannot compare words, so NAME=word also gives NAME_IS_word as 1, and the others as 0. */
static void add_word_tests(struct macros *macros, struct arena *arena, const struct source_spec *source,
                           const char *name, const char *word, struct axis others)
{
    const char *prefix = arena_printf(arena, "%s_IS_", name);
    const char *chosen = arena_printf(arena, "%s%s", prefix, text_to_name(arena, word));
    if (source_may_read(source, chosen))
        add_macro(macros, arena, chosen, "1");
    for (size_t i = 0; i < source->word_tests.count; i++)
        if (text_starts(source->word_tests.items[i], prefix))
            add_macro(macros, arena, source->word_tests.items[i], "0");
    for (size_t i = 0; (source->pastes || source->source.computed_include) && i < others.count; i++) {
        const char *other =
            arena_printf(arena, "%s%s", prefix, text_to_name(arena, value_format(arena, others.values[i])));
        if (source_may_read(source, other))
            add_macro(macros, arena, other, "0");
    }
}

static bool evaluate_text(const struct expr *expr, const struct bindings *bindings, struct value *value,
                          struct error *err)
{
    return expr_evaluate(expr, bindings, value, err) &&
           (value->kind != VALUE_LIST ||
            error_set(err, ERROR_INPUT, "%s: one value is needed here, and this is a list", expr->place));
}

static bool fill_holes(const struct text_template *ptx, const struct bindings *bindings, struct arena *arena,
                       struct macros *macros, struct error *err)
{
    for (size_t i = 0; i < ptx->hole_count; i++) {
        struct value value;
        if (!evaluate_text(ptx->holes[i], bindings, &value, err))
            return false;
        *ARENA_PUSH(arena, macros->items, macros->count) = (struct macro){"", value_format_c(arena, value)};
    }
    return true;
}

bool step_macros(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
                 struct arena *arena, struct macros *macros, struct error *err)
{
    const struct source_spec *source = step->source;
    *macros = (struct macros){0};
    if (!source_is_cuda(&source->source))
        return fill_holes(&source->ptx, bindings, arena, macros, err);
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        struct value value = bindings->parameters[i];
        if (reads_as_macro(spec, source, name))
            add_macro(macros, arena, name, value_format_c(arena, value));
        if (value.kind == VALUE_WORD)
            add_word_tests(macros, arena, source, name, value.word, spec->parameters[i].listed);
    }
    for (size_t i = 0; i < define_count(spec, step); i++) {
        const struct define *define = define_at(spec, step, i);
        struct value value;
        if (define != find_define(spec, step, define->name)) /* the step overrides it */
            continue;
        if (!evaluate_text(define->value, bindings, &value, err))
            return false;
        if (reads_as_macro(spec, source, define->name))
            add_macro(macros, arena, define->name, problem_text(arena, value));
        if (value.kind == VALUE_WORD)
            add_word_tests(macros, arena, source, define->name, value.word, (struct axis){0});
    }
    return true;
}

static const char *template_argument(const struct spec *spec, const struct step_spec *step, const char *name,
                                     const struct bindings *bindings, struct arena *arena, struct error *err)
{
    const struct define *define = find_define(spec, step, name);
    struct value value;
    if (define)
        return evaluate_text(define->value, bindings, &value, err) ? problem_text(arena, value) : NULL;
    if (texts_contain(&spec->scope.parameters, name))
        return value_format_c(arena, bindings->parameters[texts_find(&spec->scope.parameters, name)]);
    if (texts_contain(&spec->scope.problem, name))
        return problem_text(arena, bindings->problem[texts_find(&spec->scope.problem, name)]);
    return name;
}

const char *step_kernel_name(const struct spec *spec, const struct step_spec *step,
                             const struct bindings *bindings, struct arena *arena, struct error *err)
{
    const char *name = "", *rest = step->kernel;
    for (const char *at = strchr(rest, '<'); (at = next_template_name(at)); at = rest) {
        size_t length = text_name_length(at);
        const char *text = template_argument(spec, step, arena_copy(arena, at, length), bindings, arena, err);
        if (!text)
            return NULL;
        name = arena_printf(arena, "%s%.*s%s", name, (int)(at - rest), rest, text);
        rest = at + length;
    }
    return arena_printf(arena, "%s%s", name, rest);
}

static struct uses option_uses(const struct option *option)
{
    struct uses uses = option->flag.uses;
    if (option->when)
        uses_add(&uses, option->when->uses);
    return uses;
}

bool step_unit(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
               bool tuned, struct arena *arena, struct unit *unit, struct error *err)
{
    struct macros macros;
    if (!step_macros(spec, step, bindings, arena, &macros, err))
        return false;
    *unit = (struct unit){
        .source = &step->source->source,
        .macros = macros.items,
        .macro_count = macros.count,
        .symbols = spec->symbols,
        .arch = (int32_t)bindings->device->arch,
    };
    if (step->source->needs_specific_arch && unit->arch >= FIRST_SPECIFIC_ARCH)
        unit->arch_suffix = 'a';
    if (step->source->ptx_target.suffix) {
        unit->arch = step->source->ptx_target.number;
        unit->arch_suffix = step->source->ptx_target.suffix;
    }
    /* The options are for the first source's language: CUDA's do not apply to PTX, nor the reverse. */
    bool is_main_kind = unit->source->compiler != COMPILER_CUBIN &&
                        source_is_cuda(unit->source) == source_is_cuda(&spec->sources[0]->source);
    for (size_t i = 0; is_main_kind && i < spec->option_count; i++) {
        const struct option *option = &spec->options[i];
        bool wanted = tuned || !option_uses(option).parameters;
        if (wanted && option->when && !expr_truth(option->when, bindings, &wanted, err))
            return false;
        const char *line = wanted ? template_fill(&option->flag, bindings, arena, err) : "";
        if (!line || !unit_add_options(unit, line, option->place, arena, err))
            return false;
    }
    return true;
}

static bool source_tests_word(const struct source_spec *source, const char *name)
{
    for (size_t i = 0; i < source->word_tests.count; i++)
        if (text_starts(source->word_tests.items[i], name) &&
            text_starts(source->word_tests.items[i] + strlen(name), "_IS_"))
            return true;
    return false;
}

static void add_step_uses(const struct spec *spec, const struct step_spec *step, struct uses *uses)
{
    uses_add(uses, step->source->ptx.uses);
    for (size_t i = 0; i < define_count(spec, step); i++)
        uses_add(uses, define_at(spec, step, i)->value->uses);
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        uses->problem |= (uint64_t)kernel_mentions(step->kernel, spec->scope.problem.items[i]) << i;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        bool read = kernel_mentions(step->kernel, name) || source_may_read(step->source, name) ||
                    source_tests_word(step->source, name);
        uses->parameters |= (uint64_t)read << i;
    }
}

struct uses spec_compiled_uses(const struct spec *spec)
{
    struct uses uses = {0};
    for (size_t i = 0; i < spec->option_count; i++)
        uses_add(&uses, option_uses(&spec->options[i]));
    for (size_t i = 0; i < spec->steps.count; i++)
        if (spec->steps.items[i].kernel)
            add_step_uses(spec, &spec->steps.items[i], &uses);
    return uses;
}

bool spec_uses_nvrtc(const struct spec *spec)
{
    for (size_t i = 0; i < spec->steps.count; i++)
        if (spec->steps.items[i].kernel && spec->steps.items[i].source->source.compiler == COMPILER_NVRTC)
            return true;
    return false;
}

uint64_t spec_template_parameters(const struct spec *spec)
{
    uint64_t parameters = 0;
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        for (size_t i = 0; step->kernel && i < spec->scope.parameters.count; i++)
            parameters |= (uint64_t)kernel_mentions(step->kernel, spec->scope.parameters.items[i]) << i;
        for (size_t i = 0; step->kernel && i < define_count(spec, step); i++)
            if (kernel_mentions(step->kernel, define_at(spec, step, i)->name))
                parameters |= define_at(spec, step, i)->value->uses.parameters;
    }
    return parameters;
}

uint64_t spec_launch_parameters(const struct spec *spec)
{
    uint64_t parameters = 0;
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        for (int axis = 0; axis < 3; axis++) {
            const struct expr *read[] = {step->block[axis], step->grid[axis], step->cluster[axis],
                                         step->shared,      step->when,       step->carveout};
            for (size_t i = 0; i < COUNT_OF(read); i++)
                parameters |= read[i] ? read[i]->uses.parameters : 0;
        }
    }
    return parameters;
}
