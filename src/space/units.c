#include "space/units.h"

#include "base/file.h"
#include "space/automatic.h"
#include "space/compiler_options.h"
#include "space/constants.h"

#include <string.h>

const struct source_spec *step_source(const struct step_spec *step, const struct bindings *bindings,
                                      struct arena *arena, struct error *err)
{
    const struct step_sources *sources = &step->sources;
    if (!sources->path.hole_count)
        return sources->items[0];
    const char *name = template_fill(&sources->path, bindings, arena, err);
    for (size_t i = 0; name && i < sources->count; i++)
        if (text_equal(sources->items[i]->path, path_join(arena, ".", name)))
            return sources->items[i];
    if (name) {
        error_write(err, ERROR_INPUT, "%s: %s is not among the sources that the space file can choose",
                    sources->path.holes[0]->place, name);
        error_write_hint(err, "list its value under `parameters`, and not only with --set");
    }
    return NULL;
}

bool step_may_use(const struct step_spec *step, const struct source_spec *source)
{
    for (size_t i = 0; i < step->sources.count; i++)
        if (step->sources.items[i] == source)
            return true;
    return false;
}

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
            if (step_may_use(&lists[list]->items[i], source) &&
                kernel_mentions(lists[list]->items[i].kernel, name))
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

static bool add_constants(const struct spec *spec, const struct source_spec *source,
                          const struct bindings *bindings, struct arena *arena, struct macros *macros,
                          struct error *err)
{
    for (size_t i = 0; i < spec->constant_count; i++) {
        const char *text = constant_text(&spec->constants[i], bindings, arena, err);
        if (!text)
            return false;
        if (source_may_read(source, spec->constants[i].macro))
            add_macro(macros, arena, spec->constants[i].macro, text);
    }
    return true;
}

bool step_macros(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
                 struct arena *arena, struct macros *macros, struct error *err)
{
    const struct source_spec *source = step_source(step, bindings, arena, err);
    *macros = (struct macros){0};
    if (!source)
        return false;
    if (!source_is_cuda(&source->source))
        return fill_holes(&source->ptx, bindings, arena, macros, err);
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        struct value value = bindings->parameters[i];
        if (!spec->parameters[i].is_constant && reads_as_macro(spec, source, name))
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
    return add_constants(spec, source, bindings, arena, macros, err);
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

static bool varies_assembler_options(const struct spec *spec, const struct bindings *bindings,
                                     struct arena *arena)
{
    for (size_t k = 0; k < spec->option_count; k++) {
        const struct option *option = &spec->options[k];
        const char *line = option_uses(option).parameters
                               ? template_fill(&option->flag, bindings, arena, &(struct error){0})
                               : NULL;
        const struct texts flags = options_split(line ? line : "", arena);
        for (size_t i = 0; i < flags.count; i++)
            if (option_is_for_assembler(flags.items[i]))
                return true;
    }
    return false;
}

/* Debugging information and relocatable code need the compiler's own call of ptxas. */
static bool can_assemble_apart(const struct unit *unit)
{
    for (size_t i = 0; i < unit->options.count; i++)
        if (text_equal(unit->options.items[i], "-G") ||
            text_contains_any(unit->options.items[i], "debug lineinfo line-info lto extensible -ewp"))
            return false;
    return source_is_cuda(unit->source) && !unit_needs_linking(unit);
}

bool step_unit(const struct spec *spec, const struct step_spec *step, const struct bindings *bindings,
               bool tuned, struct arena *arena, struct unit *unit, struct error *err)
{
    struct macros macros;
    const struct source_spec *source = step_source(step, bindings, arena, err);
    if (!source || !step_macros(spec, step, bindings, arena, &macros, err))
        return false;
    *unit = (struct unit){
        .source = &source->source,
        .macros = macros.items,
        .macro_count = macros.count,
        .symbols = spec->symbols,
        .arch = (int32_t)bindings->device->arch,
    };
    if (source->needs_specific_arch && unit->arch >= FIRST_SPECIFIC_ARCH)
        unit->arch_suffix = 'a';
    if (source->ptx_target.suffix) {
        unit->arch = source->ptx_target.number;
        unit->arch_suffix = source->ptx_target.suffix;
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
    unit->hints.shares_ptx = tuned && can_assemble_apart(unit) &&
                             (spec->automatic.is_on || varies_assembler_options(spec, bindings, arena));
    return true;
}

static void add_step_uses(const struct spec *spec, const struct step_spec *step,
                          const struct source_spec *source, struct uses *uses)
{
    uses_add(uses, step->sources.path.uses);
    for (size_t i = 0; i < spec->constant_count; i++) {
        const struct constant *constant = &spec->constants[i];
        if (source_may_read(source, constant->macro))
            uses_add(uses, constant->value ? constant->value->uses
                                           : (struct uses){.parameters = UINT64_C(1) << constant->parameter});
    }
    uses_add(uses, source->ptx.uses);
    for (size_t i = 0; i < define_count(spec, step); i++)
        uses_add(uses, define_at(spec, step, i)->value->uses);
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        uses->problem |= (uint64_t)kernel_mentions(step->kernel, spec->scope.problem.items[i]) << i;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const char *name = spec->scope.parameters.items[i];
        bool read = kernel_mentions(step->kernel, name) || source_may_read(source, name) ||
                    source_tests_word(source, name);
        uses->parameters |= (uint64_t)read << i;
    }
}

struct uses spec_compiled_uses(const struct spec *spec)
{
    struct uses uses = {.parameters = automatic_parameters(spec)};
    for (size_t i = 0; i < spec->option_count; i++)
        uses_add(&uses, option_uses(&spec->options[i]));
    for (size_t i = 0; i < spec->steps.count; i++)
        for (size_t k = 0; k < spec->steps.items[i].sources.count; k++)
            add_step_uses(spec, &spec->steps.items[i], spec->steps.items[i].sources.items[k], &uses);
    return uses;
}

bool spec_uses_nvrtc(const struct spec *spec)
{
    for (size_t i = 0; i < spec->steps.count; i++)
        for (size_t k = 0; k < spec->steps.items[i].sources.count; k++)
            if (spec->steps.items[i].sources.items[k]->source.compiler == COMPILER_NVRTC)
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
