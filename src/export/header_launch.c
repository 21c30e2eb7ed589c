/* `--embed`: the function that queues all of a winner's steps. */
#include "export/header_parts.h"
#include "space/plan.h"

#include <inttypes.h>

/* How the function comes by an argument. */
enum passing { PASS_BUFFER, PASS_SCALAR, PASS_ADDRESS, PASS_COMPUTED };

struct passed {
    const struct argument_spec *argument;
    const char *step; /* whose own it is; or empty */
    const char *variable;
    enum passing passing;
    const char *type; /* of the parameter */
};

struct launcher {
    struct header *header;
    struct passed *items;
    size_t count;
    const char *sizes; /* as arguments */
    struct error *err;
};

/* A scalar that follows from the sizes or the parameters is worked out, and any other is the caller's to
 * give. */
static bool classify(struct launcher *launcher, struct passed *passed)
{
    const struct argument_spec *argument = passed->argument;
    passed->passing = argument->buffer >= 0 ? PASS_BUFFER : PASS_ADDRESS;
    passed->type = argument->buffer >= 0 ? "CUdeviceptr" : "const void *";
    if (argument->value_count != 1)
        return true;
    const char *common = NULL;
    for (size_t i = 0; i < launcher->header->count; i++) {
        struct type type;
        if (!evaluate_type(argument->type, &launcher->header->entries[i].entry->bindings, &type,
                           launcher->err))
            return false;
        if (type.lanes > 1 || type.scalar == SCALAR_FLOAT16 || type.scalar == SCALAR_BFLOAT16)
            return true;
        common =
            !common || common == scalar_row(type.scalar)->c_name ? scalar_row(type.scalar)->c_name : "double";
    }
    struct uses uses = argument->values[0]->uses;
    passed->passing = uses.parameters || uses.problem || uses.device ? PASS_COMPUTED : PASS_SCALAR;
    passed->type = common;
    return true;
}

static const struct passed *find_passed(const struct launcher *launcher, const struct argument_spec *argument)
{
    for (size_t i = 0; i < launcher->count; i++)
        if (launcher->items[i].argument->place == argument->place)
            return &launcher->items[i];
    return NULL;
}

static bool is_used(const struct spec *spec, const struct argument_spec *argument)
{
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        if (!step->kernel && step->memset_buffer == argument->buffer)
            return true;
        for (size_t i = 0; i < step->argument_count; i++)
            if (step->arguments[i].place == argument->place)
                return true;
    }
    return false;
}

static bool add_arguments(struct launcher *launcher, const struct argument_spec *arguments, size_t count,
                          const char *step)
{
    struct header *header = launcher->header;
    for (size_t i = 0; i < count; i++) {
        if (find_passed(launcher, &arguments[i]) || !is_used(header->spec, &arguments[i]))
            continue;
        struct passed *passed = ARENA_PUSH(header->arena, launcher->items, launcher->count);
        *passed =
            (struct passed){.argument = &arguments[i],
                            .step = step,
                            .variable = arena_printf(header->arena, "arg_%s%s",
                                                     header_step_prefix(header, step), arguments[i].name)};
        if (!classify(launcher, passed))
            return false;
    }
    return true;
}

static const char *call(const struct launcher *launcher, const char *step, const char *function)
{
    struct header *header = launcher->header;
    return arena_printf(header->arena, "%s_%s%s(module->config%s)", header->lower,
                        header_step_prefix(header, step), text_to_name(header->arena, function),
                        launcher->sizes);
}

static bool write_kernel(struct launcher *launcher, const struct bindings *bindings,
                         const struct step_spec *step)
{
    struct header *header = launcher->header;
    struct texts addresses = {0};
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct passed *passed = find_passed(launcher, &step->arguments[i]);
        struct type type;
        if (passed->passing == PASS_BUFFER || passed->passing == PASS_ADDRESS) {
            texts_add(&addresses, header->arena,
                      arena_printf(header->arena, passed->passing == PASS_BUFFER ? "&%s, " : "(void *)%s, ",
                                   passed->variable));
            continue;
        }
        if (!evaluate_type(passed->argument->type, bindings, &type, launcher->err))
            return false;
        const char *name = scalar_row(type.scalar)->c_name;
        buf_printf(header->out, "            %s scalar_%zu = (%s)%s;\n", name, i, name,
                   passed->passing == PASS_SCALAR
                       ? passed->variable
                       : call(launcher, passed->step,
                              arena_printf(header->arena, "value_%s", passed->argument->name)));
        texts_add(&addresses, header->arena, arena_printf(header->arena, "&scalar_%zu, ", i));
    }
    buf_printf(header->out,
               "            void *arguments[] = {%s0};\n            status = %s_run_(module->functions[%zu], "
               "%s, stream, arguments);\n",
               texts_join(&addresses, header->arena, ""), header->lower,
               (size_t)(step - header->spec->steps.items), call(launcher, step->name, "launch_for"));
    return true;
}

static void write_fill(struct header *header, const char *buffer, const char *scalars, unsigned bytes,
                       uint64_t bits)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    if ((bits & mask) == ((bits & 0xFF) * (UINT64_MAX / 0xFF) & mask))
        buf_printf(header->out, "                status = cuMemsetD8Async(%s, %u, %s * %u, stream);\n",
                   buffer, (unsigned)(bits & 0xFF), scalars, bytes);
    else if (bytes < 8)
        buf_printf(header->out, "                status = cuMemsetD%uAsync(%s, %" PRIu64 "u, %s, stream);\n",
                   8 * bytes, buffer, bits & mask, scalars);
    else /* as two columns of 32-bit words */
        for (unsigned half = 0; half < 2; half++)
            buf_printf(header->out,
                       "                status = status ? status : cuMemsetD2D32Async(%s + %u, 8, %uu, 1, "
                       "%s, stream);\n",
                       buffer, 4 * half, (uint32_t)(bits >> 32 * half), scalars);
}

static bool write_memset(struct launcher *launcher, const struct bindings *bindings,
                         const struct step_spec *step)
{
    struct header *header = launcher->header;
    const struct buffer_spec *buffer = &header->spec->buffers[step->memset_buffer];
    const struct passed *passed = find_passed(launcher, &(struct argument_spec){.place = buffer->place});
    if (!passed || buffer->planes || !buffer->count || !buffer->type ||
        expr_stays_variable(&(struct c_printer){.problem = header->sizes}, step->memset_value))
        return error_set(launcher->err, ERROR_INPUT,
                         "%s: --embed can clear only a plain argument with a `type` and a `count`, to a "
                         "value that the sizes do not change",
                         step->place);
    struct type type;
    struct value value;
    uint64_t bits = 0;
    if (!evaluate_type(buffer->type, bindings, &type, launcher->err) ||
        !expr_evaluate(step->memset_value, bindings, &value, launcher->err) ||
        !scalar_encode(type.scalar, value, &bits, launcher->err))
        return false;
    buf_printf(header->out,
               "            size_t scalars = (size_t)%s * %u;\n            if (scalars && %s.enabled) {\n",
               call(launcher, "", arena_printf(header->arena, "count_%s", buffer->name)), type.lanes,
               call(launcher, step->name, "launch_for"));
    write_fill(header, passed->variable, "scalars", scalar_bytes(type.scalar), bits);
    buf_puts(header->out, "            }\n");
    return true;
}

static void write_opening(struct launcher *launcher)
{
    struct header *header = launcher->header;
    const struct steps *steps = &header->spec->steps;
    header_put(header,
               "/* Queues every step. A size at which the entry is not valid gives CUDA_ERROR_INVALID_VALUE. "
               "*/\n@_HOST_ CUresult $_launch(const struct $_module *module, CUstream stream");
    buf_puts(header->out, header_problem_list(header, false, AS_PARAMETERS));
    for (size_t i = 0; i < launcher->count; i++)
        if (launcher->items[i].passing != PASS_COMPUTED)
            buf_printf(header->out, ",\n    %s %s", launcher->items[i].type, launcher->items[i].variable);
    buf_printf(header->out,
               ")\n{\n    CUresult status = CUDA_SUCCESS;\n    if (!module->config || !%s)\n        return "
               "CUDA_ERROR_INVALID_VALUE;\n",
               call(launcher, "", "config_is_valid"));
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].kernel && steps->items[i].when)
            buf_printf(
                header->out,
                "    if (%s.enabled && !module->functions[%zu])\n        return CUDA_ERROR_NOT_FOUND;\n",
                call(launcher, steps->items[i].name, "launch_for"), i);
}

bool header_write_embedded_launch(struct header *header, struct error *err)
{
    const struct spec *spec = header->spec;
    const struct step_spec *steps = spec->steps.items, *end = steps + spec->steps.count;
    struct launcher launcher = {
        .header = header, .sizes = header_problem_list(header, false, AS_ARGUMENTS), .err = err};
    bool ok = add_arguments(&launcher, spec->arguments, spec->argument_count, "");
    for (const struct step_spec *step = steps; ok && step < end; step++)
        ok = add_arguments(&launcher, step->arguments, step->argument_count, step->name);
    if (ok)
        write_opening(&launcher);
    for (size_t i = 0; ok && i < header->count; i++) {
        buf_printf(header->out, "    if (module->config->index == %zu) {\n", i);
        for (const struct step_spec *step = steps; ok && step < end; step++) {
            buf_puts(header->out, "        if (!status) {\n");
            ok = (step->kernel ? write_kernel : write_memset)(&launcher, &header->entries[i].entry->bindings,
                                                              step);
            buf_puts(header->out, "        }\n");
        }
        buf_puts(header->out, "    }\n");
    }
    buf_puts(header->out, "    return status;\n}\n");
    return ok;
}
