#include "base/wire.h"

#include <assert.h>
#include <string.h>

struct wire wire_reader(const void *bytes, size_t size, struct arena *arena)
{
    return (struct wire){.arena = arena, .in = bytes, .left = size};
}

static const char *take(struct wire *wire, size_t size)
{
    assert(size <= wire->left);
    wire->in += size;
    wire->left -= size;
    return wire->in - size;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size)
{
    if (wire->arena)
        memcpy(bytes, take(wire, size), size);
    else
        buf_add(&wire->out, bytes, size);
}

void wire_blob(struct wire *wire, const char **bytes, size_t *size)
{
    WIRE(wire, *size);
    if (wire->arena)
        *bytes = arena_copy(wire->arena, take(wire, *size), *size);
    else
        buf_add(&wire->out, *bytes, *size);
}

void wire_text(struct wire *wire, const char **text)
{
    bool present = !wire->arena && *text;
    size_t length = present ? strlen(*text) : 0;
    WIRE(wire, present);
    if (present)
        wire_blob(wire, text, &length);
    else if (wire->arena)
        *text = NULL;
}

void wire_items(struct wire *wire, void *items_address, size_t *count, size_t size)
{
    WIRE(wire, *count);
    if (wire->arena) {
        void *items = arena_new(wire->arena, *count, size);
        memcpy(items_address, &items, sizeof items);
    }
}

void wire_texts(struct wire *wire, struct texts *texts)
{
    WIRE_ITEMS(wire, texts->items, texts->count);
    for (size_t i = 0; i < texts->count; i++)
        wire_text(wire, &texts->items[i]);
}

struct key wire_key(struct wire *wire)
{
    struct key key = key_of(buf_text(&wire->out), wire->out.size);
    buf_free(&wire->out);
    return key;
}
