#include "capture/seen_shapes.h"

#include "capture/profile.h"

#include <string.h>

/* Floats and allocations may differ between launches of one shape, so this is far more than a space may have.
 */
enum { DISTINCT_LIMIT = 200000 };

static uint64_t count_launch(struct seen_shapes *shapes, const char *symbol)
{
    size_t launches = 0;
    map_find(&shapes->launches, key_of_text(symbol), &launches);
    map_put(&shapes->launches, key_of_text(symbol), ++launches);
    return launches;
}

static void take_record(void *context, const char *key, const char *value)
{
    struct seen_shapes *shapes = context;
    if (!text_equal(key, "shape"))
        return;
    struct arena scratch = {0};
    const struct key whole = key_of_text(value);
    struct seen_shape shape = {.launch = record_launch(&value), .count = 1};
    const char *symbol = record_word(&value, &scratch);
    size_t place = 0;
    shape.first = count_launch(shapes, symbol);
    if (map_find(&shapes->places, whole, &place)) {
        shapes->items[place].count++;
    } else if (shapes->count == DISTINCT_LIMIT) {
        shapes->left_out++;
    } else {
        shape.symbol = arena_text(shapes->arena, symbol);
        shape.bytes = hex_decode(value, shapes->arena, &shape.size);
        map_put(&shapes->places, whole, shapes->count);
        *ARENA_PUSH(shapes->arena, shapes->items, shapes->count) = shape;
    }
    arena_free(&scratch);
}

static void end_process(void *context)
{
    map_free(&((struct seen_shapes *)context)->launches);
}

void seen_shapes_start(struct seen_shapes *shapes, struct injection *injection)
{
    *shapes = (struct seen_shapes){.arena = shapes->arena};
    texts_add(&injection->environment, shapes->arena, INJECTION_SHAPES "=1");
    injection_add_reader(injection, (struct log_reader){take_record, end_process, shapes});
}

void seen_shapes_finish(struct seen_shapes *shapes)
{
    map_free(&shapes->places);
    map_free(&shapes->launches);
}

static double threads_of(const struct seen_shape *shape)
{
    return (double)dimensions_volume(shape->launch.grid) * (double)dimensions_volume(shape->launch.block);
}

/* The types are not known yet, but sizes and allocations both add to this. */
static double sum_of_words(const struct seen_shape *shape)
{
    double sum = 0;
    for (size_t at = 0; at + sizeof(uint32_t) <= shape->size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, shape->bytes + at, sizeof word);
        sum += word;
    }
    return sum;
}

const struct seen_shape *seen_shapes_largest(const struct seen_shapes *shapes, const char *symbol)
{
    const struct seen_shape *largest = NULL;
    for (size_t i = 0; i < shapes->count; i++) {
        const struct seen_shape *shape = &shapes->items[i];
        if (text_equal(shape->symbol, symbol) &&
            (!largest || threads_of(shape) > threads_of(largest) ||
             (threads_of(shape) == threads_of(largest) && sum_of_words(shape) > sum_of_words(largest))))
            largest = shape;
    }
    return largest;
}
