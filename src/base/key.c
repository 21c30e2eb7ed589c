#include "base/key.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct map_slot {
    struct key key;
    size_t index_plus_one; /* zero marks a free slot */
};

struct key key_of(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (struct key){hash.low64, hash.high64};
}

struct key key_of_text(const char *text)
{
    return key_of(text, strlen(text));
}

struct key key_join(struct key first, struct key second)
{
    const struct key both[] = {first, second};
    return key_of(both, sizeof both);
}

struct key key_of_number(uint64_t number)
{
    return key_of(&number, sizeof number);
}

bool key_equal(struct key a, struct key b)
{
    return a.low == b.low && a.high == b.high;
}

struct key_text key_format(struct key key)
{
    struct key_text out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return out;
}

static struct map_slot *slot_for(const struct map *map, struct key key)
{
    size_t at = key.low & (map->capacity - 1);
    while (map->slots[at].index_plus_one && !key_equal(map->slots[at].key, key))
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

bool map_find(const struct map *map, struct key key, size_t *index)
{
    size_t found = map->capacity ? slot_for(map, key)->index_plus_one : 0;
    if (found && index)
        *index = found - 1;
    return found != 0;
}

static void enlarge(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = memory_new(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].index_plus_one)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, struct key key, size_t index)
{
    if (2 * map->count >= map->capacity)
        enlarge(map);
    struct map_slot *slot = slot_for(map, key);
    map->count += slot->index_plus_one == 0;
    *slot = (struct map_slot){key, index + 1};
}

bool map_add(struct map *map, struct key key)
{
    if (map_find(map, key, NULL))
        return false;
    map_put(map, key, 0);
    return true;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
