#include "api/interface.h"

#include "export/entries.h"
#include "space/arguments.h"
#include "space/units.h"

#include <string.h>

static void add_uses(struct uses *uses, const struct expr *expr)
{
    if (expr)
        uses_add(uses, expr->uses);
}

/* What an argument needs from elsewhere. */
struct needs {
    struct uses uses;
    bool has_live_value, has_own_pointer, has_map_in_memory;
};

static bool is_own_scratch(const struct buffer_spec *buffer)
{
    return buffer->role == ROLE_SCRATCH && !buffer->has_live_count;
}

static void add_needs(const struct spec *spec, const struct argument_spec *argument, struct needs *needs)
{
    add_uses(&needs->uses, argument->type);
    add_uses(&needs->uses, argument->offset);
    for (size_t i = 0; i < argument->value_count; i++)
        add_uses(&needs->uses, argument->values[i]);
    for (size_t i = 0; i < argument->field_count; i++)
        add_needs(spec, &argument->fields[i], needs);
    if (argument->map) {
        uses_add(&needs->uses, argument->map->uses);
        needs->has_map_in_memory |= argument->map->is_in_memory;
    }
    needs->has_live_value |= argument->is_live;
    needs->has_own_pointer |=
        argument->kind == ARGUMENT_POINTER || argument->kind == ARGUMENT_TENSOR_MAP ||
        (argument->kind == ARGUMENT_BUFFER && is_own_scratch(&spec->buffers[argument->buffer]));
}

static int32_t entry_of(const struct expr *expr)
{
    return expr && expr->operation == OP_PROBLEM ? (int32_t)expr->slot : NONE;
}

static struct bindings default_bindings(const struct interface *interface, const struct target *any)
{
    return (struct bindings){interface->first, interface->problem, any, 0};
}

/* `passed` has a bit for each entry that an earlier size gives. */
static struct slot classify(const struct interface *interface, const struct argument_spec *argument,
                            uint64_t passed)
{
    const struct spec *spec = interface->spec;
    const struct target any = target_typical(0);
    const struct bindings bindings = default_bindings(interface, &any);
    struct needs needs = {0};
    struct type type = {0};
    add_needs(spec, argument, &needs);
    if (needs.has_own_pointer || needs.uses.parameters || needs.uses.device)
        return (struct slot){argument, PASS_OWN, .entry = NONE};
    if (argument->kind == ARGUMENT_BUFFER)
        return (struct slot){argument, PASS_ARRAY, entry_of(spec->buffers[argument->buffer].type),
                             .is_required = true};
    const bool is_integer = argument->value_count == 1 && !argument->type->uses.problem &&
                            evaluate_type(argument->type, &bindings, &type, &(struct error){0}) &&
                            type.lanes == 1 && !scalar_is_float(type.scalar);
    const int32_t entry = is_integer ? entry_of(argument->values[0]) : NONE;
    if (entry != NONE && !(passed >> entry & 1) && interface->problem[entry].kind == VALUE_INTEGER)
        return (struct slot){argument, PASS_SIZE, entry, .type = type};
    return (struct slot){argument,
                         PASS_VALUE,
                         NONE,
                         type,
                         .is_required = needs.has_live_value,
                         .follows_sizes = needs.uses.problem && !needs.has_live_value,
                         .is_derived = is_integer && needs.uses.problem};
}

int32_t interface_find_slot(const struct interface *interface, const struct argument_spec *argument)
{
    for (size_t i = 0; i < interface->spec->argument_count; i++)
        if (interface->spec->arguments[i].place == argument->place && !argument->map)
            return (int32_t)i;
    return NONE;
}

static uint64_t find_read_entries(const struct interface *interface)
{
    const struct spec *spec = interface->spec;
    struct needs needs = {.uses = spec_compiled_uses(spec)};
    for (size_t i = 0; i < spec->constraint_count; i++)
        add_uses(&needs.uses, spec->constraints[i]);
    for (const struct buffer_spec *buffer = spec->buffers; buffer < spec->buffers + spec->buffer_count;
         buffer++) {
        add_uses(&needs.uses, buffer->type);
        add_uses(&needs.uses, buffer->count);
        add_uses(&needs.uses, buffer->planes);
    }
    for (size_t i = 0; i < spec->argument_count; i++)
        if (interface->slots[i].passing != PASS_SIZE)
            add_needs(spec, &spec->arguments[i], &needs);
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        const struct expr *read[] = {step->when, step->memset_value, step->shared, step->cooperative,
                                     step->carveout};
        for (size_t i = 0; i < COUNT_OF(read); i++)
            add_uses(&needs.uses, read[i]);
        for (int axis = 0; axis < 3; axis++) {
            add_uses(&needs.uses, step->block[axis]);
            add_uses(&needs.uses, step->grid[axis]);
            add_uses(&needs.uses, step->cluster[axis]);
        }
        for (size_t i = 0; i < step->argument_count; i++)
            if (interface_find_slot(interface, &step->arguments[i]) == NONE)
                add_needs(spec, &step->arguments[i], &needs);
    }
    return needs.uses.problem;
}

/* Notes the buffers whose addresses the caller passes in this slot, as itself or inside a struct. */
static bool locate_buffers(struct interface *interface, size_t index, struct arena *arena, struct error *err)
{
    struct slot *slot = &interface->slots[index];
    const struct target any = target_typical(0);
    const struct bindings bindings = default_bindings(interface, &any);
    struct argument layout;
    if (slot->passing == PASS_OWN || slot->spec->kind == ARGUMENT_VALUE)
        return true;
    if (!argument_lay_out(slot->spec, &bindings, arena, &layout, err))
        return false;
    for (const struct pointer *at = layout.pointers; at && at < layout.pointers + layout.pointer_count;
         at++) {
        const struct expr *align = interface->spec->buffers[at->buffer].align;
        int64_t aligned = WIDEST_ACCESS_BYTES;
        if (align && !expr_size(align, &bindings, &aligned, err))
            return false;
        interface->origins[at->buffer] = (struct buffer_origin){
            (int32_t)index, at->offset, (uint32_t)MIN(MAX(aligned, 1), WIDEST_ACCESS_BYTES)};
        slot->is_required = true;
    }
    return true;
}

static bool has_map_in_memory(const struct spec *spec)
{
    struct needs needs = {0};
    for (const struct step_spec *step = spec->steps.items;
         step && step < spec->steps.items + spec->steps.count; step++)
        for (size_t i = 0; i < step->argument_count; i++)
            add_needs(spec, &step->arguments[i], &needs);
    return needs.has_map_in_memory;
}

static bool check_features(const struct spec *spec, struct error *err)
{
    const struct {
        bool is_used;
        const char *what;
    } features[] = {
        {spec->program != NULL, "is a whole program's space"},
        {spec->texture_count > 0, "has textures or surfaces"},
        {has_map_in_memory(spec), "has a tensor map by pointer"},
        {spec->symbols.count > 0, "has `symbols`"},
        {spec->automatic.is_on, "has `automatic: true`"},
    };
    *err = spec->unusable;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!features[i].is_used)
            continue;
        error_write(err, ERROR_INPUT, "%s %s, which the library cannot launch", spec->path, features[i].what);
        return error_hint(err, "tune it with the gputune command%s",
                          spec->program ? "" : ", and export it with --embed");
    }
    return !spec->unusable.kind;
}

static bool check_buffer(const struct buffer_spec *buffer, struct buffer_origin origin, struct error *err)
{
    if (is_own_scratch(buffer))
        return !buffer->planes ||
               error_set(err, ERROR_INPUT, "%s: the library cannot make %s, which is scratch with planes",
                         buffer->place, buffer->name);
    if (origin.slot == NONE || buffer->address || buffer->pointers)
        return error_set(err, ERROR_INPUT,
                         "%s: a caller cannot pass %s, which is no plain buffer among the `arguments`",
                         buffer->place, buffer->name);
    return ((buffer->type || buffer->element) && (buffer->count || buffer->has_live_count)) ||
           error_set(err, ERROR_INPUT, "%s: for live data, %s needs a `type` and a `count` of its own",
                     buffer->place, buffer->name);
}

static bool takes_buffer(const struct spec *spec, int32_t buffer)
{
    for (size_t i = 0; i < spec->argument_count; i++)
        if (spec->arguments[i].kind == ARGUMENT_BUFFER && spec->arguments[i].buffer == buffer)
            return true;
    return false;
}

bool interface_build(struct interface *interface, struct spec *spec, struct error *err)
{
    struct arena *arena = &spec->arena;
    uint64_t passed = 0;
    if (!check_features(spec, err))
        return false;
    *interface = (struct interface){spec, arena_new(arena, spec->argument_count, sizeof(struct slot)),
                                    arena_new(arena, spec->buffer_count, sizeof(struct buffer_origin)),
                                    spec_problem(spec, 0, arena), .first = spec_first_values(spec, arena)};
    for (size_t i = 0; i < spec->buffer_count; i++)
        interface->origins[i] = (struct buffer_origin){NONE, 0, 1};
    for (size_t i = 0; i < spec->argument_count; i++) {
        const struct argument_spec *argument = &spec->arguments[i];
        if (argument->map && interface->origins[argument->map->buffer].slot == NONE &&
            !takes_buffer(spec, argument->map->buffer))
            argument = argument_of_buffer(spec, argument->map->buffer, arena);
        const struct slot slot = interface->slots[i] = classify(interface, argument, passed);
        passed |= slot.passing == PASS_SIZE ? UINT64_C(1) << slot.entry : 0;
        if (!locate_buffers(interface, i, arena, err))
            return false;
    }
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (!check_buffer(&spec->buffers[i], interface->origins[i], err))
            return false;
    interface->read_entries = find_read_entries(interface);
    return true;
}

uint64_t call_address(const struct interface *interface, const struct call *call, size_t buffer)
{
    const struct buffer_origin origin = interface->origins[buffer];
    uint64_t address = 0;
    if (origin.slot != NONE)
        memcpy(&address, (const char *)call->arguments[origin.slot] + origin.offset, sizeof address);
    return address;
}

/* The host's addresses, and that of an array of pointers, say nothing of what a kernel will be given. */
void call_alignments(const struct interface *interface, const struct call *call, uint8_t *alignments)
{
    for (size_t i = 0; i < interface->spec->buffer_count; i++) {
        const uint64_t address = call_address(interface, call, i);
        const uint64_t lowest_bit = address & -address;
        const bool is_odd = lowest_bit < interface->origins[i].aligned && !call->is_on_host &&
                            !interface->spec->buffers[i].planes;
        alignments[i] = is_odd ? (uint8_t)lowest_bit : 0;
    }
}

const char *alignment_text(const char *buffer, unsigned alignment, struct arena *arena)
{
    return arena_printf(arena, "%s@%u", buffer, alignment);
}

const char *alignments_text(const struct spec *spec, const uint8_t *alignments, struct arena *arena)
{
    struct texts words = {0};
    for (size_t i = 0; i < spec->buffer_count; i++)
        if (alignments[i])
            texts_add(&words, arena, alignment_text(spec->buffers[i].name, alignments[i], arena));
    return texts_join(&words, arena, " ");
}
