/* A compiled signature says only that an argument is a pointer, so what it points to is read off the source.
 */
#include "space/draft/draft.h"
#include "space/units.h"
#include "space/yaml/read.h"

#include <string.h>

/* A macro or a typedef may be a different type in another variant. */
static bool is_spelled_out(const struct outline *outline, const char *type)
{
    for (size_t i = 0; i < outline->macro_count; i++)
        if (text_equal(outline->macros[i].text, type))
            return false;
    return true;
}

static void check_pointer(struct spec *spec, const struct outline *outline,
                          const struct argument_spec *argument, const struct declaration *declared)
{
    const struct expr *given =
        argument->kind == ARGUMENT_BUFFER ? spec->buffers[argument->buffer].type : NULL;
    struct type ours, theirs;
    struct error ignored;
    if (!given || given->operation != OP_CONSTANT || given->constant.kind != VALUE_WORD ||
        !type_parse(given->constant.word, &ours, &ignored) || !type_parse(declared->type, &theirs, &ignored))
        return;
    /* Kernels often move any data as integers; floats of the wrong kind are always a mistake. */
    if (!scalar_is_float(theirs.scalar) || ours.scalar == theirs.scalar ||
        !is_spelled_out(outline, declared->type))
        return;
    const char *warning = arena_printf(&spec->arena, "%s: %s is %s here, and the kernel takes it as %s",
                                       argument->place, argument->name, given->constant.word, declared->type);
    texts_add_once(&spec->warnings, &spec->arena, warning);
}

/* Null if the name is overloaded. */
static const struct kernel_outline *find_kernel(const struct outline *outline, const char *kernel)
{
    const struct kernel_outline *found = NULL;
    size_t length = strcspn(kernel, "< "), matches = 0;
    for (size_t i = 0; i < outline->kernel_count; i++) {
        if (strlen(outline->kernels[i].name) == length && text_starts(kernel, outline->kernels[i].name)) {
            found = &outline->kernels[i];
            matches++;
        }
    }
    return matches == 1 ? found : NULL;
}

void check_pointers(struct spec *spec, const struct source_spec *source)
{
    if (!source_is_cuda(&source->source) || strlen(source->source.body) > DRAFT_SOURCE_LIMIT)
        return;
    struct arena arena = {0};
    struct outline outline = outline_read(source->source.body, &arena);
    for (size_t i = 0; i < spec->steps.count; i++) {
        const struct step_spec *step = &spec->steps.items[i];
        const struct kernel_outline *kernel =
            step_may_use(step, source) ? find_kernel(&outline, step->kernel) : NULL;
        if (!kernel || kernel->parameters.count != step->argument_count)
            continue;
        for (size_t k = 0; k < step->argument_count; k++)
            if (kernel->parameters.items[k].pointers)
                check_pointer(spec, &outline, &step->arguments[k], &kernel->parameters.items[k]);
    }
    arena_free(&arena);
}
