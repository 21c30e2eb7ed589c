#include "api/pointer_types.h"

#include "api/expectations.h"
#include "compile/inquiry.h"
#include "source/outline.h"
#include "source/signature.h"
#include "space/units.h"

/* Kernels move any data as vectors of integers, and nothing can be said of a struct or of void. */
static bool confirm(const struct buffer *buffer, const char *compiled, struct arena *arena, struct error *err)
{
    struct declaration declared = {0};
    struct type type;
    declaration_confirm(&declared, compiled, arena);
    const bool takes_any = !type_parse(declared.type, &type, &(struct error){0}) || buffer->fields->name ||
                           type_is_integer_vector(type);
    return takes_any || scalar_check(buffer->name, buffer->type.scalar, type.scalar, err);
}

bool pointer_types_confirm(const struct context *context, const struct session *session,
                           const struct instance *instance, struct arena *arena, struct texts *warnings,
                           struct error *err)
{
    const struct spec *spec = instance->spec;
    const struct step_spec *step = spec->steps.items;
    const struct bindings bindings = {instance->written_baseline, instance->problems[0], instance->target, 0};
    const struct inquiry inquiry = {context, session_toolchain(session), (int32_t)instance->target->arch,
                                    arena};
    struct unit unit;
    if (!spec->hidden_types.count)
        return true;
    const char *kernel = step_kernel_name(spec, step, &bindings, arena, err);
    if (!kernel || !step_unit(spec, step, &bindings, false, arena, &unit, err))
        return false;
    const char *question = arena_printf(arena, "decltype(&%s)", kernel);
    const struct texts answer = inquire_types(&inquiry, &unit, &(struct texts){&question, 1});
    const struct texts parameters = answer.count ? signature_read(answer.items[0], arena).parameters : answer;
    if (parameters.count != step->argument_count) {
        texts_add(warnings, arena,
                  arena_printf(arena,
                               "the compiler could not confirm the type of %s, so the arrays' own was taken",
                               texts_join(&spec->hidden_types, arena, ", ")));
        return true;
    }
    for (size_t i = 0; i < step->argument_count; i++)
        if (texts_contain(&spec->hidden_types, step->arguments[i].name) &&
            !confirm(&instance->workloads->buffers[step->arguments[i].buffer], parameters.items[i], arena,
                     err))
            return false;
    return true;
}
