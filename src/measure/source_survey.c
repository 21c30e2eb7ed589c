#include "measure/source_survey.h"

#include "base/file.h"
#include "compile/nvcc.h"
#include "source/branches.h"
#include "source/declaration.h"
#include "source/signature.h"
#include "space/source.h"

#include <string.h>

enum { ASSUMED_ARCH = 90, BRANCH_LIMIT = 2000, STRUCT_DEPTH = 3 };

static struct inquiry inquiry_of(struct source_survey *survey)
{
    return (struct inquiry){survey->context, &survey->toolchain, ASSUMED_ARCH, survey->arena};
}

/* With this text in place of the file's own, and the user's headers written in. Null on failure. */
static const struct source *source_with(struct source_survey *survey, const char *text,
                                        enum compiler compiler)
{
    struct bundle_file file = {path_name(survey->path), text, strlen(text)};
    struct bundle bundle = {survey->arena, ORIGIN_DISK, .folder = path_folder(survey->arena, survey->path)};
    struct source_spec *source = arena_new(survey->arena, 1, sizeof *source);
    *ARENA_PUSH(survey->arena, bundle.files, bundle.file_count) = file;
    bool ok = source_read(source, &bundle, file.path, &(struct texts){0}, compiler, &(struct scope){0},
                          &(struct error){0});
    source_free(source);
    return ok ? &source->source : NULL;
}

static const bool *find_taken_branches(struct source_survey *survey, struct texts *macros)
{
    const char *marked = branches_mark(survey->text, survey->arena, macros);
    if (!macros->count || macros->count > BRANCH_LIMIT || !survey->toolchain.nvrtc)
        return NULL;
    const struct source *source = source_with(survey, marked, COMPILER_NVRTC);
    const struct inquiry inquiry = inquiry_of(survey);
    return source ? inquire_defined(&inquiry, source, macros) : NULL;
}

void survey_outline(struct source_survey *survey)
{
    struct target target = target_typical(ASSUMED_ARCH);
    struct texts macros = {0};
    if (!toolchain_choose(survey->context, &survey->toolchain, &target, survey->arena, &(struct error){0}))
        survey->toolchain.nvrtc = NULL;
    const bool *taken = find_taken_branches(survey, &macros);
    survey->knows_branches = taken || !macros.count;
    survey->outline =
        outline_read(taken ? branches_keep(survey->text, taken, survey->arena) : survey->text, survey->arena);
    /* The branch may depend on a macro that is to be tuned. */
    survey->has_skipped_kernels = !survey->outline.kernel_count;
    if (survey->has_skipped_kernels)
        survey->outline = outline_read(survey->text, survey->arena);
}

/* Types to ask for, and the declarations that get the answers. */
struct questions {
    struct texts types;
    struct declaration **declarations;
};

static void add_question(struct questions *questions, struct declaration *declared, const char *expression,
                         struct arena *arena)
{
    size_t count = questions->types.count;
    questions->declarations = arena_grow(arena, questions->declarations, count, sizeof(void *));
    questions->declarations[count] = declared;
    texts_add(&questions->types, arena, arena_printf(arena, "decltype(%s)", expression));
}

static struct texts ask(struct source_survey *survey, const struct source *source, const struct texts *types)
{
    const struct inquiry inquiry = inquiry_of(survey);
    return inquire_types(&inquiry, &(struct unit){.source = source, .arch = ASSUMED_ARCH}, types);
}

static void confirm_all(struct source_survey *survey, const struct source *source,
                        const struct questions *questions)
{
    struct texts answers =
        questions->types.count ? ask(survey, source, &questions->types) : (struct texts){0};
    for (size_t i = 0; i < answers.count; i++)
        declaration_confirm(questions->declarations[i], answers.items[i], survey->arena);
}

static void ask_for_fields(struct source_survey *survey, const struct declarations *list,
                           struct questions *questions, int depth)
{
    for (size_t i = 0; depth < STRUCT_DEPTH && i < list->count; i++) {
        const struct declaration *declared = &list->items[i];
        const struct declarations *fields = outline_fields(&survey->outline, declared->type);
        if (declared->pointers || !fields || questions->types.count > OUTLINE_ITEM_LIMIT)
            continue;
        for (size_t k = 0; k < fields->count; k++)
            add_question(questions, &fields->items[k],
                         arena_printf(survey->arena, "%s::%s", declared->type, fields->items[k].name),
                         survey->arena);
        ask_for_fields(survey, fields, questions, depth + 1);
    }
}

void survey_types(struct source_survey *survey, struct kernel_outline *kernel, const char *instance)
{
    struct arena *arena = survey->arena;
    bool needs_nvcc = survey->outline.needs_nvcc;
    if (!survey->toolchain.nvrtc ||
        (needs_nvcc && !toolchain_add_nvcc(&survey->toolchain, arena, &(struct error){0})))
        return;
    const struct source *source =
        source_with(survey, survey->text, needs_nvcc ? COMPILER_NVCC : COMPILER_NVRTC);
    const char *type = arena_printf(arena, "decltype(%s)", instance);
    struct texts answer = source ? ask(survey, source, &(struct texts){&type, 1}) : (struct texts){0};
    if (!answer.count)
        return;
    struct texts parameters = signature_read(answer.items[0], arena).parameters;
    for (size_t i = 0; parameters.count == kernel->parameters.count && i < parameters.count; i++)
        declaration_confirm(&kernel->parameters.items[i], parameters.items[i], arena);

    /* These are asked apart, since a name that is out of scope fails them all. */
    struct questions others = {0};
    struct declarations *constants = &survey->outline.constants;
    for (size_t i = 0; i < constants->count; i++)
        add_question(&others, &constants->items[i], constants->items[i].name, arena);
    ask_for_fields(survey, constants, &others, 0);
    ask_for_fields(survey, &kernel->parameters, &others, 0);
    confirm_all(survey, source, &others);
}
