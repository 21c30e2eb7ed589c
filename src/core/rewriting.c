#include "core/rewriting.h"

bool rewriting_has_choice(const struct rewriting *rewriting)
{
    return rewriting && !memory_is_zeros(rewriting->choices, sizeof rewriting->choices);
}

static void wire_known_argument(struct wire *wire, struct known_argument *argument)
{
    wire_blob(wire, &argument->bytes, &argument->size);
    wire_blob(wire, &argument->is_fixed, &argument->size);
    WIRE_ITEMS(wire, argument->pointers, argument->pointer_count);
    for (size_t i = 0; i < argument->pointer_count; i++)
        WIRE(wire, argument->pointers[i]);
}

static void wire_content(struct wire *wire, struct rewriting *rewriting)
{
    WIRE(wire, rewriting->choices);
    WIRE(wire, rewriting->block);
    WIRE(wire, rewriting->grid);
    WIRE(wire, rewriting->shared_bytes);
    WIRE(wire, rewriting->is_coupled);
    WIRE(wire, rewriting->variables);
    WIRE_ITEMS(wire, rewriting->arguments, rewriting->argument_count);
    for (size_t i = 0; i < rewriting->argument_count; i++)
        wire_known_argument(wire, &rewriting->arguments[i]);
}

void wire_rewriting(struct wire *wire, const struct rewriting **given)
{
    bool is_present = *given != NULL;
    WIRE(wire, is_present);
    if (wire->arena)
        *given = is_present ? arena_new(wire->arena, 1, sizeof **given) : NULL;
    if (*given)
        wire_content(wire, (struct rewriting *)*given);
}
