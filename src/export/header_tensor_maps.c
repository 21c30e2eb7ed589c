#include "export/header_tensor_maps.h"

struct encoder {
    struct header *header;
    const struct argument_spec *argument;
    const char *step;
};

static const char *function_name(const struct encoder *encoder, const char *verb)
{
    struct header *header = encoder->header;
    return arena_printf(header->arena, "%s_%s%s_%s", header->lower, header_step_prefix(header, encoder->step),
                        verb, text_to_name(header->arena, encoder->argument->name));
}

const char *header_encoder_name(struct header *header, const struct argument_spec *map, const char *step)
{
    return function_name(&(struct encoder){header, map, step}, "encode");
}

/* A call to the lookup function for one of the map's numbers. formulas.c names them. */
static const char *value_of(const struct encoder *encoder, const char *part)
{
    return arena_printf(encoder->header->arena, "%s_%s(config%s)", function_name(encoder, "value"), part,
                        header_size_list(encoder->header, AS_ARGUMENTS));
}

static void write_array(const struct encoder *encoder, const char *type, const char *name, uint32_t count,
                        bool is_given)
{
    struct header *header = encoder->header;
    buf_printf(header->out, "    const %s %s[] = {", type, name);
    for (uint32_t i = 0; i < count; i++)
        if (is_given)
            buf_printf(header->out, "\n        (%s)%s,", type,
                       value_of(encoder, arena_printf(header->arena, "%s_%u", name, i)));
        else
            buf_puts(header->out, "1, ");
    buf_puts(header->out, " 0};\n");
}

/* The driver numbers the sizes from 1, and each is twice the one before. */
static void write_size_number(const struct encoder *encoder, const char *type, const char *part,
                              const struct expr *given, int smallest)
{
    const char *bytes = given ? value_of(encoder, part) : NULL;
    if (bytes)
        buf_printf(encoder->header->out, ",\n        (%s)(%s < %d ? %s / %d : 3)", type, bytes, 4 * smallest,
                   bytes, smallest);
    else
        buf_printf(encoder->header->out, ", (%s)0", type);
}

static void write_encoder(const struct encoder *encoder)
{
    struct header *header = encoder->header;
    const struct tensor_map_spec *map = encoder->argument->map;
    buf_printf(
        header->out,
        "/* Encodes this tensor map, over the buffer that starts at `start`. */\n"
        "%s_HOST_ CUresult %s(CUtensorMap *map, const struct %s_config *config%s, CUdeviceptr start)\n{\n",
        header->upper, function_name(encoder, "encode"), header->lower,
        header_size_list(header, AS_PARAMETERS));
    write_array(encoder, "cuuint64_t", "dims", map->rank, true);
    write_array(encoder, "cuuint64_t", "strides", map->rank - 1, true);
    write_array(encoder, "cuuint32_t", "box", map->rank, true);
    write_array(encoder, "cuuint32_t", "element_strides", map->rank, map->element_strides[0] != NULL);
    if (map->offset)
        buf_printf(header->out, "    start += (CUdeviceptr)%s;\n", value_of(encoder, "offset"));
    buf_printf(header->out,
               "    return cuTensorMapEncodeTiled(map, (CUtensorMapDataType)%s,\n"
               "        %u, (void *)start, dims, strides, box, element_strides",
               value_of(encoder, "type"), map->rank);
    write_size_number(encoder, "CUtensorMapInterleave", "interleave", map->interleave, 16);
    write_size_number(encoder, "CUtensorMapSwizzle", "swizzle", map->swizzle, 32);
    write_size_number(encoder, "CUtensorMapL2promotion", "l2_promotion", map->l2_promotion, 64);
    buf_printf(header->out, ",\n        (CUtensorMapFloatOOBfill)%u);\n}\n\n", map->fills_nan);
}

void header_write_encoders(struct header *header, const struct argument_spec *argument, const char *step)
{
    if (argument->kind == ARGUMENT_TENSOR_MAP)
        write_encoder(&(struct encoder){header, argument, step});
    for (size_t i = 0; i < argument->field_count; i++)
        header_write_encoders(header, &argument->fields[i], step);
}
