/*
 * Records as bytes, for messages between gputune's processes and for hashing. One function per
 * record both writes and reads it, so the two directions cannot drift apart. Writing changes nothing.
 */
#ifndef BASE_WIRE_H
#define BASE_WIRE_H

#include "base/key.h"
#include "base/text.h"

/* Zero-initialised, it writes to `out`, which the caller frees. */
struct wire {
    struct buf out;
    struct arena *arena; /* set when reading: owns what is read */
    const char *in;
    size_t left;
};

/* The bytes must be what a writer of the same records made. */
struct wire wire_reader(const void *bytes, size_t size, struct arena *arena);

void wire_bytes(struct wire *wire, void *bytes, size_t size);
#define WIRE(wire, field) wire_bytes(wire, &(field), sizeof(field))

/* Null stays null. */
void wire_text(struct wire *wire, const char **text);
void wire_texts(struct wire *wire, struct texts *texts);
void wire_blob(struct wire *wire, const char **bytes, size_t *size);

/* Carries the count and, when reading, allocates the items. The caller then carries each item. */
void wire_items(struct wire *wire, void *items_address, size_t *count, size_t size);
#define WIRE_ITEMS(wire, items, count) wire_items(wire, &(items), &(count), sizeof *(items))

/* The hash of what was written. Frees it. */
struct key wire_key(struct wire *wire);

#endif
