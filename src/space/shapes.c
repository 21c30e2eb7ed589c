#include "space/shapes.h"

#include "space/units.h"

struct key problem_key(const struct value *problem, uint64_t entries)
{
    struct key key = key_of_number(entries);
    for (size_t i = 0; i < NAME_LIMIT; i++)
        if (entries >> i & 1)
            key = key_join(key, value_key(problem[i]));
    return key;
}

struct shapes shapes_narrow(const struct shapes *shapes, uint64_t entries, struct arena *arena)
{
    struct shapes narrowed = {.entries = entries};
    struct map places = {0};
    for (size_t i = 0; i < shapes->count; i++) {
        const struct listed_shape shape = shapes->items[i];
        size_t place = narrowed.count;
        map_find(&places, problem_key(shape.values, entries), &place);
        if (place >= narrowed.count) {
            map_put(&places, problem_key(shape.values, entries), place);
            *ARENA_PUSH(arena, narrowed.items, narrowed.count) = (struct listed_shape){shape.values, 0};
        }
        narrowed.items[place].weight += shape.weight;
    }
    map_free(&places);
    return narrowed;
}

static const struct listed_shape *find_shape(const struct shapes *shapes, const struct value *problem)
{
    for (size_t i = 0; shapes->entries && i < shapes->count; i++) {
        bool is_same = true;
        for (size_t k = 0; is_same && k < NAME_LIMIT; k++)
            is_same = !(shapes->entries >> k & 1) || value_equal(shapes->items[i].values[k], problem[k]);
        if (is_same)
            return &shapes->items[i];
    }
    return NULL;
}

double spec_weight(const struct spec *spec, const struct value *problem)
{
    const struct listed_shape *shape = find_shape(&spec->listed_shapes, problem);
    if (!shape)
        shape = find_shape(&spec->shapes, problem);
    return shape ? shape->weight : 1;
}

uint64_t spec_size_entries(const struct spec *spec, const struct value *problem)
{
    uint64_t numbers = 0;
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        numbers |= (uint64_t)value_is_number(problem[i]) << i;
    return numbers & spec->export_sizes & ~spec_compiled_uses(spec).problem;
}

size_t spec_problem_count(const struct spec *spec)
{
    size_t count = MAX(spec->shapes.count, 1);
    for (size_t i = 0; i < spec->scope.problem.count && count <= PROBLEM_LIMIT; i++)
        if (!(spec->shapes.entries >> i & 1))
            count *= spec->problem[i].count;
    return count;
}

const struct value *spec_problem(const struct spec *spec, size_t index, struct arena *arena)
{
    const size_t count = spec->scope.problem.count;
    struct value *values = arena_new(arena, count, sizeof *values);
    for (size_t i = count; i-- > 0;) {
        if (spec->shapes.entries >> i & 1)
            continue;
        values[i] = spec->problem[i].values[index % spec->problem[i].count];
        index /= spec->problem[i].count;
    }
    for (size_t i = 0; i < count; i++)
        if (spec->shapes.entries >> i & 1)
            values[i] = spec->shapes.items[index].values[i];
    return values;
}
