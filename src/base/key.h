/* 128-bit content hashes, and a map keyed by them. */
#ifndef BASE_KEY_H
#define BASE_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct key {
    uint64_t low, high;
};

struct key key_of(const void *bytes, size_t size);
struct key key_of_text(const char *text);
/* Order matters. */
struct key key_join(struct key first, struct key second);
struct key key_of_number(uint64_t number);
bool key_equal(struct key a, struct key b);

struct key_text {
    char text[33];
};
struct key_text key_format(struct key key);

/* Maps keys to indexes into the caller's array. Zero-initialise it. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* `index` may be null. */
bool map_find(const struct map *map, struct key key, size_t *index);
void map_put(struct map *map, struct key key, size_t index);
/* For use as a set: returns whether the key is new. */
bool map_add(struct map *map, struct key key);
void map_free(struct map *map);

#endif
