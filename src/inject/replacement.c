#include "inject/replacement.h"

#include <string.h>

/* Raise it with any change to the layout. */
enum { PACK_FORMAT = 1 };

static void wire_replacements(struct wire *wire, struct replacements *replacements)
{
    WIRE_ITEMS(wire, replacements->items, replacements->count);
    for (size_t i = 0; i < replacements->count; i++) {
        struct replacement *replacement = &replacements->items[i];
        wire_text(wire, &replacement->symbol);
        WIRE(wire, replacement->module);
        WIRE(wire, replacement->module_bytes);
        wire_text(wire, &replacement->gpu);
        wire_text(wire, &replacement->driver);
        WIRE(wire, replacement->cuda_version);
        wire_text(wire, &replacement->conditions);
        wire_blob(wire, &replacement->code, &replacement->code_size);
        WIRE(wire, replacement->table_offset);
    }
}

static struct key checksum_of(const void *bytes, size_t size)
{
    return key_join(key_of(bytes, size), key_of_number(PACK_FORMAT));
}

void replacements_pack(const struct replacements *replacements, struct buf *out)
{
    struct wire wire = {0};
    wire_replacements(&wire, (struct replacements *)replacements);
    const struct key checksum = checksum_of(wire.out.data, wire.out.size);
    buf_add(out, &checksum, sizeof checksum);
    buf_add(out, wire.out.data, wire.out.size);
    buf_free(&wire.out);
}

bool replacements_unpack(struct mapping file, struct arena *arena, struct replacements *replacements)
{
    struct key checksum;
    if (file.size <= sizeof checksum)
        return false;
    memcpy(&checksum, file.bytes, sizeof checksum);
    struct wire wire = wire_reader(file.bytes + sizeof checksum, file.size - sizeof checksum, arena);
    if (!key_equal(checksum, checksum_of(wire.in, wire.left)))
        return false;
    wire_replacements(&wire, replacements);
    return true;
}
