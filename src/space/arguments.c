#include "space/arguments.h"

#include "space/tensor_maps.h"

#include <string.h>

enum { POINTER_BYTES = 8 };

/* An argument while it is laid out. */
struct packing {
    struct buf bytes;
    struct argument *argument;
    const struct bindings *bindings;
    struct arena *arena;
    bool only_lays_out; /* a caller supplies the values */
};

bool evaluate_type(const struct expr *expr, const struct bindings *bindings, struct type *type,
                   struct error *err)
{
    const char *name = NULL;
    if (!expr_type_name(expr, bindings, &name, err))
        return false;
    return type_parse(name, type, err) || error_prefix(err, "%s: ", expr->place);
}

bool refuse_without_caller(const char *place, const char *name, const char *key, struct error *err)
{
    error_write(err, ERROR_INPUT, "%s: %s has no `%s` of its own, and takes it from live data", place, name,
                key);
    return error_hint(err, "give it one under `arguments`, or tune from Python with no also_at");
}

/* Raises `alignment` to what this member needs. A struct needs the most that any field does. */
static bool raise_alignment(const struct argument_spec *spec, const struct bindings *bindings,
                            uint32_t *alignment, struct error *err)
{
    struct type type;
    switch (spec->kind) {
    case ARGUMENT_VALUE:
        if (!evaluate_type(spec->type, bindings, &type, err))
            return false;
        *alignment = MAX(*alignment, type_alignment(type));
        break;
    case ARGUMENT_STRUCT:
        for (size_t i = 0; i < spec->field_count; i++)
            if (!raise_alignment(&spec->fields[i], bindings, alignment, err))
                return false;
        break;
    case ARGUMENT_BUFFER:
    case ARGUMENT_POINTER:
    case ARGUMENT_TEXTURE:
        *alignment = MAX(*alignment, POINTER_BYTES);
        break;
    case ARGUMENT_TENSOR_MAP:
        *alignment = MAX(*alignment, spec->map->is_in_memory ? POINTER_BYTES : TENSOR_MAP_ALIGNMENT);
        break;
    }
    return true;
}

static void add_zeros(struct buf *bytes, size_t count)
{
    memset(buf_extend(bytes, count), 0, count);
}

static void pad_to(struct buf *bytes, uint32_t alignment)
{
    add_zeros(bytes, -bytes->size & (alignment - 1));
}

static enum parameter_kind values_passed_as(enum scalar scalar, size_t count)
{
    if (count > 1 || scalar_is_struct(scalar))
        return PARAMETER_OPAQUE;
    return scalar_is_float(scalar) ? PARAMETER_FLOAT : PARAMETER_INTEGER;
}

/* A lone value is repeated in each lane of a vector. */
static bool add_values(struct packing *packing, const struct argument_spec *spec, struct error *err)
{
    struct type type;
    if (!evaluate_type(spec->type, packing->bindings, &type, err))
        return false;
    if (spec->is_live && !packing->only_lays_out)
        return refuse_without_caller(spec->place, spec->name, "value", err);
    size_t count = spec->value_count == 1 ? type.lanes : spec->value_count;
    if (count % type.lanes)
        return error_set(err, ERROR_INPUT, "%s: %s has %zu values, and its type has %u components",
                         spec->place, spec->name, count, type.lanes);
    for (size_t i = 0; i < count; i++) {
        const struct expr *expr = spec->values[i % spec->value_count];
        struct value value;
        uint64_t bits = 0;
        if (!expr_evaluate(expr, packing->bindings, &value, err))
            return false;
        if (!packing->only_lays_out && !scalar_encode(type.scalar, value, &bits, err))
            return error_prefix(err, "%s: the value of %s: ", expr->place, spec->name);
        buf_add(&packing->bytes, &bits, scalar_bytes(type.scalar));
    }
    packing->argument->passed_as = values_passed_as(type.scalar, count);
    return true;
}

/* Leaves room for the address, which only the worker knows. */
static void add_address(struct packing *packing, int32_t buffer, int64_t into)
{
    struct argument *argument = packing->argument;
    *ARENA_PUSH(packing->arena, argument->pointers, argument->pointer_count) =
        (struct pointer){(uint32_t)packing->bytes.size, (uint32_t)buffer, (uint64_t)into};
    add_zeros(&packing->bytes, POINTER_BYTES);
    argument->passed_as = PARAMETER_INTEGER;
}

static void add_handle(struct packing *packing, uint32_t texture)
{
    struct argument *argument = packing->argument;
    *ARENA_PUSH(packing->arena, argument->handles, argument->handle_count) =
        (struct handle){(uint32_t)packing->bytes.size, texture};
    buf_add(&packing->bytes, &(uint64_t){texture}, sizeof(uint64_t));
    argument->passed_as = PARAMETER_INTEGER;
}

static bool add_map(struct packing *packing, const struct tensor_map_spec *spec, struct error *err)
{
    struct argument *argument = packing->argument;
    struct tensor_map *map = ARENA_PUSH(packing->arena, argument->maps, argument->map_count);
    if (!tensor_map_build(spec, packing->bindings, map, err))
        return false;
    map->offset = (uint32_t)packing->bytes.size;
    add_zeros(&packing->bytes, map->is_in_memory ? POINTER_BYTES : TENSOR_MAP_BYTES);
    argument->passed_as = map->is_in_memory ? PARAMETER_INTEGER : PARAMETER_OPAQUE;
    return true;
}

static bool add_member(struct packing *packing, const struct argument_spec *spec, struct error *err)
{
    uint32_t alignment = 1;
    int64_t into = 0;
    if (!raise_alignment(spec, packing->bindings, &alignment, err))
        return false;
    pad_to(&packing->bytes, alignment);
    switch (spec->kind) {
    case ARGUMENT_VALUE:
        return add_values(packing, spec, err);
    case ARGUMENT_STRUCT:
        for (size_t i = 0; i < spec->field_count; i++)
            if (!add_member(packing, &spec->fields[i], err))
                return false;
        pad_to(&packing->bytes, alignment);
        packing->argument->passed_as = PARAMETER_OPAQUE;
        break;
    case ARGUMENT_BUFFER:
        add_address(packing, spec->buffer, 0);
        break;
    case ARGUMENT_POINTER:
        if (!expr_size(spec->offset, packing->bindings, &into, err))
            return false;
        add_address(packing, spec->buffer, into);
        break;
    case ARGUMENT_TEXTURE:
        add_handle(packing, spec->texture);
        break;
    case ARGUMENT_TENSOR_MAP:
        return add_map(packing, spec->map, err);
    }
    return true;
}

static bool pack(const struct argument_spec *spec, struct packing packing, struct error *err)
{
    struct argument *argument = packing.argument;
    *argument = (struct argument){.kind = spec->kind, .name = spec->name, .place = spec->place};
    bool ok = add_member(&packing, spec, err);
    if (ok && spec->bound)
        memcpy(packing.bytes.data, spec->bound, packing.bytes.size);
    argument->size = packing.bytes.size;
    argument->bytes = buf_finish(&packing.bytes, packing.arena);
    return ok;
}

bool argument_build(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                    struct argument *argument, struct error *err)
{
    return pack(spec, (struct packing){{0}, argument, bindings, arena, .only_lays_out = spec->bound}, err);
}

bool argument_lay_out(const struct argument_spec *spec, const struct bindings *bindings, struct arena *arena,
                      struct argument *argument, struct error *err)
{
    return pack(spec, (struct packing){{0}, argument, bindings, arena, .only_lays_out = true}, err);
}

const struct argument_spec *argument_of_buffer(const struct spec *spec, int32_t buffer, struct arena *arena)
{
    const struct argument_spec argument = {ARGUMENT_BUFFER, spec->buffers[buffer].name,
                                           spec->buffers[buffer].place, .buffer = buffer};
    return arena_copy(arena, &argument, sizeof argument);
}
