#include "api/expectations.h"

#include "space/arguments.h"
#include "space/fields.h"

#include <inttypes.h>
#include <string.h>

static bool expect_array(const struct buffer_spec *from, const struct bindings *bindings, struct arena *arena,
                         struct expectation *expectation, struct error *err)
{
    const struct expr *counted = from->planes ? from->planes : from->count;
    struct buffer buffer = {0};
    int64_t count = 0;
    if (!fields_lay_out(from, bindings, arena, &buffer, err) ||
        (counted && !expr_size(counted, bindings, &count, err)))
        return false;
    const struct type type = from->planes ? (struct type){SCALAR_UINT64, 1} : buffer.type;
    expectation->array = (struct array_facts){type.scalar, (uint64_t)count * type.lanes};
    expectation->has_count = counted != NULL;
    expectation->is_struct = from->element && !from->planes;
    return true;
}

const struct expectation *expectations_build(const struct interface *interface, const struct value *problem,
                                             struct arena *arena, struct error *err)
{
    const struct spec *spec = interface->spec;
    const struct target any = target_typical(0);
    const struct bindings bindings = {interface->first, problem, &any, 0};
    struct expectation *expectations = arena_new(arena, spec->argument_count, sizeof *expectations);
    bool ok = true;
    for (size_t i = 0; ok && i < spec->argument_count; i++) {
        const struct slot *slot = &interface->slots[i];
        if (slot->passing == PASS_ARRAY)
            ok = expect_array(&spec->buffers[slot->spec->buffer], &bindings, arena, &expectations[i], err);
        else if (slot->passing == PASS_VALUE)
            ok = (slot->is_required ? argument_lay_out : argument_build)(slot->spec, &bindings, arena,
                                                                         &expectations[i].value, err);
    }
    return ok ? expectations : NULL;
}

bool call_check_complete(const struct interface *interface, const struct call *call, struct error *err)
{
    for (size_t i = 0; i < interface->spec->argument_count; i++)
        if (interface->slots[i].is_required && !call->arguments[i])
            return error_set(err, ERROR_INPUT, "the argument %s is missing", interface->slots[i].spec->name);
    return true;
}

/* Frameworks lack most unsigned types, and the packed ones, so only an integer's width counts. */
bool scalar_check(const char *name, enum scalar given, enum scalar wanted, struct error *err)
{
    if (given == wanted)
        return true;
    const bool takes_integers = !scalar_is_float(wanted) || scalar_numbers(wanted) > 1;
    return (takes_integers && !scalar_is_float(given) && scalar_bytes(given) == scalar_bytes(wanted)) ||
           error_set(err, ERROR_INPUT, "%s holds %s, and the kernel takes %s", name, scalar_row(given)->name,
                     scalar_row(wanted)->name);
}

static bool check_array(const struct interface *interface, const struct slot *slot,
                        const struct expectation *expectation, struct array_facts given, struct error *err)
{
    const struct array_facts wanted = expectation->array;
    const struct buffer_spec *buffer = &interface->spec->buffers[slot->spec->buffer];
    if (expectation->is_struct)
        given = (struct array_facts){SCALAR_UINT8, given.count * scalar_bytes(given.scalar)};
    if (!scalar_check(buffer->name, given.scalar, wanted.scalar, err))
        return buffer->planes && error_hint(err, "it has planes, so pass an array of their addresses");
    if (!expectation->has_count || given.count == wanted.count)
        return true;
    error_write(err, ERROR_INPUT, "%s has %" PRIu64 " %s, and the space's `%s` makes %" PRIu64, buffer->name,
                given.count, expectation->is_struct ? "bytes" : "elements",
                (buffer->planes ? buffer->planes : buffer->count)->text, wanted.count);
    return error_hint(err, "a problem entry that is no argument can be given by its name");
}

/* The host is little-endian, so a size's first bytes are its value in any narrower type. */
static bool check_size(const struct slot *slot, int64_t size, const void *given, struct error *err)
{
    const unsigned bytes = scalar_bytes(slot->type.scalar),
                   value_bits = 8 * bytes - scalar_is_signed(slot->type.scalar);
    const int64_t excess = size >> MIN(value_bits, 63);
    const bool may_be_negative = scalar_is_signed(slot->type.scalar) || (given && bytes == sizeof size);
    if (excess && !(excess == -1 && may_be_negative))
        return error_set(err, ERROR_INPUT, "%s is %" PRId64 ", which does not fit %s", slot->spec->name, size,
                         scalar_row(slot->type.scalar)->name);
    return !given || !memcmp(given, &size, bytes) ||
           error_set(err, ERROR_INPUT, "the argument %s differs from its size, which is %" PRId64,
                     slot->spec->name, size);
}

static bool check_derived(const struct slot *slot, const struct argument *own, const void *given,
                          struct error *err)
{
    return !slot->is_derived || !given || !memcmp(given, own->bytes, own->size) ||
           error_set(err, ERROR_INPUT, "the argument %s differs from the space's `%s` at these sizes",
                     slot->spec->name, slot->spec->values[0]->text);
}

bool call_check(const struct interface *interface, const struct expectation *expectations,
                const struct call *call, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < interface->spec->argument_count; i++) {
        const struct slot *slot = &interface->slots[i];
        switch (slot->passing) {
        case PASS_ARRAY:
            ok = !call->arrays || check_array(interface, slot, &expectations[i], call->arrays[i], err);
            break;
        case PASS_SIZE:
            ok = check_size(slot, call->problem[slot->entry].integer, call->arguments[i], err);
            break;
        case PASS_VALUE:
            ok = check_derived(slot, &expectations[i].value, call->arguments[i], err);
            break;
        case PASS_OWN:
            break;
        }
    }
    return ok;
}
