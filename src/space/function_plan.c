#include "space/function_plan.h"

#include "space/arguments.h"

/* As bytes, since JSON has no infinity and no unsigned 64-bit integer. */
static bool add_scalar(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                       json_t *scalars, struct error *err)
{
    struct argument argument;
    struct type type;
    struct buf digits = {0};
    if (!evaluate_type(spec->type, bindings, &type, err) ||
        !argument_build(spec, bindings, arena, &argument, err))
        return false;
    const unsigned bytes = scalar_bytes(type.scalar);
    const bool is_float = scalar_is_float(type.scalar);
    for (size_t at = 0; at < argument.size; at += bytes) {
        double real = is_float ? float_decode(type.scalar, scalar_load(argument.bytes + at, bytes)) : 0;
        buf_add_hex(&digits, is_float ? (const void *)&real : argument.bytes + at,
                    is_float ? sizeof real : bytes);
    }
    json_array_append_new(scalars, json_pack("{s:s, s:s, s:s}", "name", spec->name, "type",
                                             scalar_row(is_float ? SCALAR_FLOAT64 : type.scalar)->name, "hex",
                                             buf_finish(&digits, arena)));
    return true;
}

static json_t *describe_arrays(const struct workload *workload)
{
    json_t *arrays = json_array();
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        if (buffer->role == ROLE_SCRATCH)
            continue;
        json_array_append_new(arrays, json_pack("{s:s, s:s, s:s, s:I, s:I}", "name", buffer->name, "role",
                                                role_name(buffer->role), "type",
                                                scalar_row(buffer->type.scalar)->name, "offset",
                                                (json_int_t)workload_reference_offset(workload, i), "bytes",
                                                (json_int_t)buffer_bytes(buffer)));
    }
    return arrays;
}

bool function_plan_build(const struct spec *spec, const struct bindings *bindings, struct arena *arena,
                         struct workload *workload, struct error *err)
{
    workload->reference = (struct plan){.present = true, .function = spec->function.key};
    if (!spec->function.path)
        return true;
    json_t *scalars = json_array();
    json_t *call =
        json_pack("{s:o, s:o, s:o}", "problem", values_to_json(&spec->scope.problem, bindings->problem),
                  "scalars", scalars, "arrays", describe_arrays(workload));
    bool ok = true;
    for (size_t i = 0; ok && i < spec->argument_count; i++)
        if (spec->arguments[i].kind == ARGUMENT_VALUE)
            ok = add_scalar(&spec->arguments[i], bindings, arena, scalars, err);
    workload->python =
        (struct python_function){spec->function.path, spec->function.name, json_format(call, arena)};
    workload->reference.function = key_join(spec->function.key, key_of_text(workload->python.arguments));
    json_decref(call);
    return ok;
}
