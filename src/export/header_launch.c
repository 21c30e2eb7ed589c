#include "export/header_launch.h"

#include "export/header_rewrites.h"
#include "export/header_tensor_maps.h"
#include "space/arguments.h"
#include "space/plan.h"

#include <inttypes.h>

/* How the generated function gets a kernel's argument. */
enum passing {
    PASS_BUFFER,   /* the caller gives a device pointer, or a texture or a surface object */
    PASS_SCALAR,   /* the caller gives its value */
    PASS_ADDRESS,  /* the caller gives its host address: for structs, vectors and 16-bit floats */
    PASS_COMPUTED, /* it is computed from the sizes, the parameters or the device */
    PASS_ENCODED,  /* a tensor map, which is encoded over a buffer that the caller gives */
};

struct passed {
    const struct argument_spec *argument;
    const char *step; /* the step that declares it; or empty */
    const char *variable;
    enum passing passing;
    const char *type; /* of the parameter */
};

struct launch_writer {
    struct header *header;
    struct passed *items;
    size_t count;
    const char *sizes; /* as arguments */
    struct error *err;
};

static bool has_c_type(struct type type)
{
    return type.lanes <= 1 && !scalar_is_struct(type.scalar);
}

static bool classify(struct launch_writer *writer, struct passed *passed)
{
    const struct argument_spec *argument = passed->argument;
    switch (argument->kind) {
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
        passed->passing = PASS_BUFFER;
        passed->type = "CUdeviceptr";
        return true;
    case ARGUMENT_TEXTURE:
        passed->passing = PASS_BUFFER;
        passed->type = writer->header->spec->textures[argument->texture].fixed.is_surface ? "CUsurfObject"
                                                                                          : "CUtexObject";
        return true;
    case ARGUMENT_TENSOR_MAP: /* one in the GPU's memory is the caller's to put there */
        passed->passing = argument->map->is_in_memory ? PASS_BUFFER : PASS_ENCODED;
        passed->type = "CUdeviceptr";
        return true;
    case ARGUMENT_STRUCT:
    case ARGUMENT_VALUE:
        passed->passing = PASS_ADDRESS;
        passed->type = "const void *";
        break;
    }
    /* A single scalar of a C type is passed by value instead. */
    if (argument->value_count != 1)
        return true;
    const char *common_type = NULL; /* double, if the entries' types differ */
    for (size_t i = 0; i < writer->header->count; i++) {
        const struct entry *entry = writer->header->entries[i].winner.entry;
        struct type type;
        if (!evaluate_type(argument->type, &entry->bindings, &type, writer->err))
            return false;
        if (!has_c_type(type))
            return true;
        const char *own_type = scalar_row(type.scalar)->c_name;
        bool differs = common_type && common_type != own_type;
        common_type = differs ? "double" : own_type;
    }
    struct uses uses = argument->values[0]->uses;
    bool is_derived = uses.parameters || uses.problem || uses.device;
    passed->passing = is_derived ? PASS_COMPUTED : PASS_SCALAR;
    passed->type = common_type;
    return true;
}

static const struct passed *find_passed(const struct launch_writer *writer,
                                        const struct argument_spec *argument)
{
    for (size_t i = 0; i < writer->count; i++)
        if (writer->items[i].argument->place == argument->place)
            return &writer->items[i];
    return NULL;
}

static bool is_encoded(const struct argument_spec *argument)
{
    return argument->map && !argument->map->is_in_memory;
}

static bool is_used(const struct spec *spec, const struct argument_spec *argument)
{
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        if (!step->kernel && step->memset_buffer == argument->buffer)
            return true;
        for (size_t i = 0; i < step->argument_count; i++)
            if (step->arguments[i].place == argument->place ||
                (is_encoded(&step->arguments[i]) && argument->kind == ARGUMENT_BUFFER &&
                 step->arguments[i].map->buffer == argument->buffer))
                return true;
    }
    return false;
}

static bool add_argument(struct launch_writer *writer, const struct argument_spec *argument, const char *step)
{
    struct header *header = writer->header;
    if (find_passed(writer, argument))
        return true;
    struct passed *passed = ARENA_PUSH(header->arena, writer->items, writer->count);
    *passed =
        (struct passed){.argument = argument,
                        .step = step,
                        .variable = arena_printf(header->arena, "arg_%s%s", header_step_prefix(header, step),
                                                 text_to_name(header->arena, argument->name))};
    header_write_encoders(header, argument, step);
    return classify(writer, passed);
}

/* A buffer that only a tensor map leads to is passed in that map's place. */
static bool add_arguments(struct launch_writer *writer, const struct argument_spec *arguments, size_t count,
                          const char *step)
{
    struct header *header = writer->header;
    for (const struct argument_spec *argument = arguments; argument && argument < arguments + count;
         argument++) {
        if (!is_used(header->spec, argument))
            continue;
        if ((is_encoded(argument) &&
             !add_argument(writer, argument_of_buffer(header->spec, argument->map->buffer, header->arena),
                           "")) ||
            !add_argument(writer, argument, step))
            return false;
    }
    return true;
}

/* A call to one of the header's lookup functions. */
static const char *call(const struct launch_writer *writer, const char *step, const char *function)
{
    struct header *header = writer->header;
    return arena_printf(header->arena, "%s_%s%s(module->config%s)", header->lower,
                        header_step_prefix(header, step), text_to_name(header->arena, function),
                        writer->sizes);
}

/* Declares scalar_N, with the type that the kernel takes in this entry. */
static bool write_scalar(struct launch_writer *writer, const struct bindings *bindings,
                         const struct passed *passed, size_t index)
{
    struct header *header = writer->header;
    struct type type;
    if (!evaluate_type(passed->argument->type, bindings, &type, writer->err))
        return false;
    const char *c_type = scalar_row(type.scalar)->c_name, *value = passed->variable;
    if (passed->passing == PASS_COMPUTED)
        value = call(writer, passed->step, arena_printf(header->arena, "value_%s", passed->argument->name));
    buf_printf(header->out, "            %s scalar_%zu = (%s)%s;\n", c_type, index, c_type, value);
    return true;
}

static const char *address_of(const struct passed *passed, size_t index, struct arena *arena)
{
    if (passed->passing == PASS_BUFFER)
        return arena_printf(arena, "&%s", passed->variable);
    if (passed->passing == PASS_ADDRESS)
        return arena_printf(arena, "(void *)%s", passed->variable);
    return arena_printf(arena, passed->passing == PASS_ENCODED ? "&map_%zu" : "&scalar_%zu", index);
}

/* Declares `arguments`. */
static bool write_arguments(struct launch_writer *writer, const struct bindings *bindings,
                            const struct step_spec *step)
{
    struct header *header = writer->header;
    struct texts addresses = {0};
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct passed *passed = find_passed(writer, &step->arguments[i]);
        bool is_scalar = passed->passing == PASS_SCALAR || passed->passing == PASS_COMPUTED;
        if (is_scalar && !write_scalar(writer, bindings, passed, i))
            return false;
        if (passed->passing == PASS_ENCODED)
            buf_printf(header->out, "            CUtensorMap map_%zu;\n", i);
        texts_add(&addresses, header->arena, address_of(passed, i, header->arena));
    }
    texts_add(&addresses, header->arena, "0");
    buf_printf(header->out, "            void *arguments[] = {%s};\n",
               texts_join(&addresses, header->arena, ", "));
    return true;
}

static void write_encodings(struct launch_writer *writer, const struct step_spec *step)
{
    struct header *header = writer->header;
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct argument_spec *argument = &step->arguments[i];
        if (!is_encoded(argument))
            continue;
        const struct passed *buffer =
            find_passed(writer, argument_of_buffer(header->spec, argument->map->buffer, header->arena));
        buf_printf(header->out,
                   "            if (launch.enabled && !status)\n"
                   "                status = %s(&map_%zu, module->config%s, %s);\n",
                   header_encoder_name(header, argument, find_passed(writer, argument)->step), i,
                   writer->sizes, buffer->variable);
    }
}

static bool write_kernel(struct launch_writer *writer, const struct entry *entry,
                         const struct step_spec *step)
{
    struct header *header = writer->header;
    struct conditions conditions;
    const char *function =
        arena_printf(header->arena, "module->functions[%td]", step - header->spec->steps.items);
    if (!write_arguments(writer, &entry->bindings, step))
        return false;
    header_printf(header, "            struct $_launch_config launch = %s;\n",
                  call(writer, step->name, "launch_for"));
    if (entry_conditions(entry, step->name, header->arena, &conditions))
        header_write_launch_changes(header, &conditions, function);
    write_encodings(writer, step);
    header_printf(header, "            status = status ? status : $_run_(%s, launch, stream, arguments);\n",
                  function);
    return true;
}

/* All steps are tested before any is queued. */
static bool write_conditions(struct launch_writer *writer, const struct entry *entry,
                             const struct step_spec *step)
{
    struct header *header = writer->header;
    struct conditions conditions;
    if (!entry_conditions(entry, step->name, header->arena, &conditions) || !conditions.count)
        return true;
    buf_printf(header->out, "        if (%s.enabled) {\n", call(writer, step->name, "launch_for"));
    if (!write_arguments(writer, &entry->bindings, step))
        return false;
    header_write_condition_tests(header, &conditions);
    buf_puts(header->out, "        }\n");
    return true;
}

/* The driver has memsets of 8, 16 and 32 bits. A 64-bit value is written as two columns of 32-bit words. */
static void write_fill(struct buf *out, const char *buffer, unsigned bytes, uint64_t bits)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    unsigned low_byte = (unsigned)(bits & 0xFF);
    bool all_bytes_equal = (bits & mask) == (low_byte * UINT64_C(0x0101010101010101) & mask);
    if (all_bytes_equal) {
        buf_printf(out, "                status = cuMemsetD8Async(%s, %u, scalars * %u, stream);\n", buffer,
                   low_byte, bytes);
    } else if (bytes < 8) {
        buf_printf(out, "                status = cuMemsetD%uAsync(%s, %" PRIu64 "u, scalars, stream);\n",
                   8 * bytes, buffer, bits & mask);
    } else {
        for (unsigned half = 0; half < 2; half++)
            buf_printf(out,
                       "                status = status ? status : "
                       "cuMemsetD2D32Async(%s + %u, 8, %uu, 1, scalars, stream);\n",
                       buffer, 4 * half, (uint32_t)(bits >> 32 * half));
    }
}

static bool write_memset(struct launch_writer *writer, const struct bindings *bindings,
                         const struct step_spec *step)
{
    struct header *header = writer->header;
    const struct buffer_spec *buffer = &header->spec->buffers[step->memset_buffer];
    const struct passed *passed = find_passed(writer, &(struct argument_spec){.place = buffer->place});
    const struct c_printer printer = {.problem = header->sizes};
    bool is_plain_argument = passed && !buffer->planes && buffer->count && buffer->type;
    if (!is_plain_argument || expr_stays_variable(&printer, step->memset_value))
        return error_set(writer->err, ERROR_INPUT,
                         "%s: --embed can clear only a plain argument with a `type` and a `count`, to a "
                         "value that does not depend on the sizes",
                         step->place);
    struct type type;
    struct value value;
    uint64_t bits = 0;
    if (!evaluate_type(buffer->type, bindings, &type, writer->err) ||
        !expr_evaluate(step->memset_value, bindings, &value, writer->err) ||
        !scalar_encode(type.scalar, value, &bits, writer->err))
        return false;
    buf_printf(header->out,
               "            size_t scalars = (size_t)%s * %u;\n            if (scalars && %s.enabled) {\n",
               call(writer, "", arena_printf(header->arena, "count_%s", buffer->name)), type.lanes,
               call(writer, step->name, "launch_for"));
    write_fill(header->out, passed->variable, scalar_bytes(type.scalar), bits);
    buf_puts(header->out, "            }\n");
    return true;
}

static void write_opening(struct launch_writer *writer)
{
    struct header *header = writer->header;
    const struct steps *steps = &header->spec->steps;
    header_put(header, "/* Queues every step on the stream. Returns CUDA_ERROR_INVALID_VALUE if the entry is "
                       "not valid at this size. */\n"
                       "@_HOST_ CUresult $_launch(const struct $_module *module, CUstream stream");
    buf_puts(header->out, header_size_list(header, AS_PARAMETERS));
    for (size_t i = 0; i < writer->count; i++)
        if (writer->items[i].passing != PASS_COMPUTED && writer->items[i].passing != PASS_ENCODED)
            buf_printf(header->out, ",\n    %s %s", writer->items[i].type, writer->items[i].variable);
    buf_printf(header->out,
               ")\n{\n"
               "    CUresult status = CUDA_SUCCESS;\n"
               "    if (!module->config || !%s)\n"
               "        return CUDA_ERROR_INVALID_VALUE;\n",
               call(writer, "", "config_is_valid"));
    for (size_t i = 0; i < steps->count; i++)
        if (steps->items[i].kernel && steps->items[i].when)
            buf_printf(
                header->out,
                "    if (%s.enabled && !module->functions[%zu])\n        return CUDA_ERROR_NOT_FOUND;\n",
                call(writer, steps->items[i].name, "launch_for"), i);
}

static bool write_entry(struct launch_writer *writer, size_t index)
{
    struct header *header = writer->header;
    const struct entry *entry = header->entries[index].winner.entry;
    buf_printf(header->out, "    if (module->config->index == %zu) {\n", index);
    for (size_t i = 0; i < header->spec->steps.count; i++)
        if (!write_conditions(writer, entry, &header->spec->steps.items[i]))
            return false;
    for (size_t i = 0; i < header->spec->steps.count; i++) {
        const struct step_spec *step = &header->spec->steps.items[i];
        buf_puts(header->out, "        if (!status) {\n");
        bool ok =
            step->kernel ? write_kernel(writer, entry, step) : write_memset(writer, &entry->bindings, step);
        if (!ok)
            return false;
        buf_puts(header->out, "        }\n");
    }
    buf_puts(header->out, "    }\n");
    return true;
}

bool header_write_embedded_launch(struct header *header, struct error *err)
{
    const struct spec *spec = header->spec;
    struct launch_writer writer = {
        .header = header, .sizes = header_size_list(header, AS_ARGUMENTS), .err = err};
    if (!add_arguments(&writer, spec->arguments, spec->argument_count, ""))
        return false;
    for (size_t i = 0; i < spec->steps.count; i++) {
        const struct step_spec *step = &spec->steps.items[i];
        if (!add_arguments(&writer, step->arguments, step->argument_count, step->name))
            return false;
    }
    if (spec->automatic.is_on)
        header_write_condition_helpers(header);
    write_opening(&writer);
    for (size_t i = 0; i < header->count; i++)
        if (!write_entry(&writer, i))
            return false;
    buf_puts(header->out, "    return status;\n}\n");
    return true;
}
