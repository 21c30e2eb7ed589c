#include "optimize/binary/arguments.h"

#include <string.h>

static const double MOST_LAUNCHES = 0.75;

static void take_sample(void *context, const char *key, const char *rest)
{
    struct samples *samples = context;
    if (!text_equal(key, "sample"))
        return;
    struct sample *sample = ARENA_PUSH(samples->arena, samples->items, samples->count);
    sample->number = record_number(&rest);
    sample->weight = record_number(&rest);
    sample->launch = record_launch(&rest);
    sample->symbol = record_word(&rest, samples->arena);
    sample->bytes = hex_decode(rest, samples->arena, &sample->size);
}

struct log_reader samples_reader(struct samples *samples)
{
    return (struct log_reader){take_sample, NULL, samples};
}

static struct samples samples_of(const struct samples *all, const char *symbol, const struct launch *shape)
{
    struct samples chosen = {.arena = all->arena};
    for (size_t i = 0; i < all->count; i++) {
        const struct sample *sample = &all->items[i];
        if (text_equal(sample->symbol, symbol) &&
            !memcmp(sample->launch.grid, shape->grid, sizeof shape->grid) &&
            !memcmp(sample->launch.block, shape->block, sizeof shape->block) &&
            (!chosen.count || sample->size == chosen.items->size))
            *ARENA_PUSH(all->arena, chosen.items, chosen.count) = *sample;
    }
    return chosen;
}

/* Negative if no value is that common. */
static int usual_byte(const struct samples *samples, size_t offset)
{
    uint64_t weights[UINT8_MAX + 1] = {0}, total = 0;
    for (size_t i = 0; i < samples->count; i++) {
        weights[samples->items[i].bytes[offset]] += samples->items[i].weight;
        total += samples->items[i].weight;
    }
    for (int value = 0; value <= UINT8_MAX; value++)
        if ((double)weights[value] >= MOST_LAUNCHES * (double)total)
            return value;
    return -1;
}

struct usual_launch samples_find_usual(const struct samples *samples, const char *symbol,
                                       const struct launch *shape)
{
    const struct samples own = samples_of(samples, symbol, shape);
    if (!own.count)
        return (struct usual_launch){.number = 1};
    const size_t size = own.items->size;
    unsigned char *bytes = arena_new(own.arena, size, 1);
    bool *is_usual = arena_new(own.arena, size, sizeof *is_usual);
    struct usual_launch usual = {own.items->number, bytes, is_usual, size};
    for (size_t offset = 0; offset < size; offset++) {
        const int value = usual_byte(&own, offset);
        bytes[offset] = (unsigned char)value;
        is_usual[offset] = value >= 0;
    }
    for (size_t i = 0, most = 0; i < own.count; i++) {
        size_t matches = 0;
        for (size_t offset = 0; offset < size; offset++)
            matches += is_usual[offset] && own.items[i].bytes[offset] == bytes[offset];
        usual.number = matches > most ? own.items[i].number : usual.number;
        most = MAX(most, matches);
    }
    return usual;
}

/* The region that holds the address, or else that ends there; or null. */
static const struct seen_region *region_at(const struct job *job, uint64_t address)
{
    const struct seen_region *found = NULL;
    for (size_t i = 0; i < job->region_count; i++) {
        const struct seen_region *region = &job->regions[i];
        if (region->memory != MEMORY_ARRAY &&
            (address - region->base < region->bytes || (!found && address - region->base == region->bytes)))
            found = region;
    }
    return found;
}

static bool is_texture(const struct job *job, uint64_t word)
{
    for (size_t i = 0; i < job->texture_count; i++)
        if (job->textures[i].handle == word)
            return true;
    return false;
}

/* Addresses and handles differ from one process to the next. Parts that were cut from pools may share an
 * allocation. */
static void find_pointers(const struct job *job, struct known_argument *argument, char *is_fixed,
                          struct arena *arena)
{
    for (size_t offset = 0; offset + sizeof(uint64_t) <= argument->size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, argument->bytes + offset, sizeof word);
        const struct seen_region *region = region_at(job, word);
        const uint64_t bits = word | BUFFER_ALIGNMENT;
        if (region || is_texture(job, word))
            memset(is_fixed + offset, false, sizeof word);
        if (region)
            *ARENA_PUSH(arena, argument->pointers, argument->pointer_count) =
                (struct known_pointer){(uint32_t)offset, (uint32_t)(bits & -bits),
                                       region->is_cut ? 0 : region->base, word - region->base};
    }
}

struct known_argument *arguments_know(const struct job *job, const struct usual_launch *usual,
                                      struct arena *arena)
{
    const struct seen_step *step = job->steps;
    struct known_argument *arguments = arena_new(arena, step->parameter_count, sizeof *arguments);
    size_t place = 0;
    for (size_t i = 0; i < step->parameter_count; i++) {
        const struct seen_parameter *seen = &step->parameters[i];
        char *is_fixed = arena_new(arena, seen->size, 1);
        for (size_t k = 0; k < seen->size; k++, place++)
            if (!usual->size ||
                (place < usual->size && usual->is_usual[place] && usual->bytes[place] == seen->bytes[k]))
                is_fixed[k] = true;
        arguments[i] = (struct known_argument){(const char *)seen->bytes, is_fixed, .size = seen->size};
        find_pointers(job, &arguments[i], is_fixed, arena);
    }
    return arguments;
}
