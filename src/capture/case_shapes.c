#include "capture/case_shapes.h"

#include "capture/case_files.h"
#include "space/shapes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct members {
    struct member **items;
    size_t count;
};

static void add_leaves(struct member *members, size_t count, struct members *leaves, struct arena *arena)
{
    for (size_t i = 0; i < count; i++) {
        if (members[i].kind == MEMBER_STRUCT) {
            add_leaves(members[i].fields, members[i].field_count, leaves, arena);
            continue;
        }
        leaves->items = arena_grow(arena, leaves->items, leaves->count, sizeof(void *));
        leaves->items[leaves->count++] = &members[i];
    }
}

static struct members leaves_of(const struct captured_case *captured)
{
    struct members leaves = {0};
    add_leaves(captured->steps->members, captured->steps->seen->parameter_count, &leaves, captured->arena);
    return leaves;
}

/* Among the arguments, end to end. With no member, their size. */
static size_t offset_of(const struct captured_case *captured, const struct member *member)
{
    const struct seen_step *step = captured->steps->seen;
    size_t offset = 0;
    for (size_t i = 0; i < step->parameter_count; i++) {
        const struct seen_parameter *at = &step->parameters[i];
        const size_t within = member ? (uintptr_t)member->bytes - (uintptr_t)at->bytes : SIZE_MAX;
        if (within < at->size)
            return offset + within;
        offset += at->size;
    }
    return offset;
}

static int64_t integer_at(const unsigned char *bytes, enum scalar scalar)
{
    const unsigned unused_bits = 64 - 8 * (unsigned)scalar_bytes(scalar);
    uint64_t bits = 0;
    memcpy(&bits, bytes, scalar_bytes(scalar));
    return scalar_is_signed(scalar) ? (int64_t)(bits << unused_bits) >> unused_bits : (int64_t)bits;
}

static bool is_integer(const struct member *member)
{
    return member->kind == MEMBER_VALUES && !scalar_is_float(member->type.scalar);
}

const int64_t *case_member_values(const struct captured_case *captured, const struct member *member)
{
    const size_t offset = offset_of(captured, member);
    int64_t *values = arena_new(captured->arena, captured->shape_count, sizeof *values);
    for (size_t i = 0; i < captured->shape_count; i++)
        values[i] = integer_at(captured->shapes[i].bytes + offset, member->type.scalar);
    return values;
}

static int64_t launch_value(const struct launch *launch, size_t offset)
{
    return integer_at((const unsigned char *)launch + offset, SCALAR_INT64);
}

const int64_t *case_varied_launch_values(const struct captured_case *captured, size_t offset)
{
    int64_t *values = arena_new(captured->arena, captured->shape_count, sizeof *values);
    bool varies = false;
    for (size_t i = 0; i < captured->shape_count; i++) {
        values[i] = launch_value(&captured->shapes[i].launch, offset);
        varies |= values[i] != launch_value(&captured->steps->seen->launch, offset);
    }
    return varies ? values : NULL;
}

static bool differs(const struct captured_case *captured, const struct member *member,
                    const struct seen_shape *shape)
{
    return memcmp(shape->bytes + offset_of(captured, member), member->bytes,
                  member->count * scalar_bytes(member->type.scalar)) != 0;
}

void case_visit_varied(const struct captured_case *captured,
                       void (*add)(void *context, struct member *member), void *context)
{
    const struct members leaves = leaves_of(captured);
    for (size_t i = 0; i < leaves.count; i++) {
        struct member *member = leaves.items[i];
        bool varies = false;
        for (size_t k = 0; is_integer(member) && k < captured->shape_count; k++)
            varies |= differs(captured, member, &captured->shapes[k]);
        if (varies && !member->size_name)
            add(context, member);
    }
}

/* A problem entry is one number of 63 bits or fewer. */
static bool can_list(const struct captured_case *captured, struct members leaves,
                     const struct seen_shape *shape)
{
    for (size_t i = 0; i < leaves.count; i++) {
        const struct member *member = leaves.items[i];
        if (!is_integer(member) || !differs(captured, member, shape))
            continue;
        const int64_t value = integer_at(shape->bytes + offset_of(captured, member), member->type.scalar);
        if (member->count > 1 || value == INT64_MIN || (value < 0 && member->type.scalar == SCALAR_UINT64))
            return false;
    }
    return true;
}

/* No buffer grows by more than the product of the sizes that do, unless a size counts twice. */
static double growth_of(const struct captured_case *captured, struct members leaves,
                        const struct seen_shape *shape)
{
    double growth = 1;
    for (size_t i = 0; i < leaves.count; i++) {
        const struct member *member = leaves.items[i];
        if (is_integer(member))
            growth *=
                fmax(1, (double)integer_at(shape->bytes + offset_of(captured, member), member->type.scalar) /
                            fmax((double)integer_at(member->bytes, member->type.scalar), 1));
    }
    return growth;
}

/* A shape may use all of its allocation. Of a pool, only the growth of the sizes says how much. */
static uint64_t bytes_needed(const struct captured_case *captured, struct members leaves,
                             const struct member *pointer, const struct segment *segment)
{
    double needed = 0;
    for (size_t i = 0; i < captured->shape_count; i++) {
        const struct seen_shape *shape = &captured->shapes[i];
        double room = (double)integer_at(shape->bytes + offset_of(captured, pointer), SCALAR_INT64) +
                      (double)(pointer->address - segment->address);
        if (segment->may_be_pool)
            room = fmin(room, ceil((double)segment->use.bytes * growth_of(captured, leaves, shape)));
        needed = fmax(needed, room);
    }
    return round_up((uint64_t)fmin(needed, 0x1p60), segment->element.bytes);
}

static bool lengthen_buffers(struct captured_case *captured, struct members leaves, uint64_t byte_limit)
{
    uint64_t total = 0;
    for (size_t i = 0; i < captured->segment_count; i++)
        total += captured->segments[i].use.bytes;
    for (size_t i = 0; i < leaves.count; i++) {
        const struct member *member = leaves.items[i];
        struct segment *segment =
            member->kind == MEMBER_POINTER ? case_segment_at(captured, member->address) : NULL;
        const uint64_t needed =
            segment && segment->use.bytes ? bytes_needed(captured, leaves, member, segment) : 0;
        if (!needed || needed <= segment->use.bytes)
            continue;
        if (captured->job->pointer_count || segment->memory > MEMORY_PINNED ||
            total + needed - segment->use.bytes > byte_limit) {
            texts_add_once(&captured->warnings, captured->arena,
                           arena_printf(captured->arena,
                                        "some shapes may need more of %s than was captured. Remove those "
                                        "that fail, or capture a larger launch with --launch",
                                        segment->name));
            continue;
        }
        total += needed - segment->use.bytes;
        captured->has_moved = true;
        if (!segment_lengthen(captured, segment, needed))
            return false;
    }
    return true;
}

bool case_take_shapes(struct captured_case *captured, const struct seen_shapes *seen, uint64_t byte_limit)
{
    const struct members leaves = leaves_of(captured);
    uint64_t left_out = seen->left_out;
    for (size_t i = 0; i < seen->count; i++) {
        const struct seen_shape *shape = &seen->items[i];
        if (!text_equal(shape->symbol, captured->steps->seen->symbol) ||
            shape->size != offset_of(captured, NULL))
            continue;
        if (can_list(captured, leaves, shape))
            *ARENA_PUSH(captured->arena, captured->shapes, captured->shape_count) = *shape;
        else
            left_out += shape->count;
    }
    if (left_out)
        texts_add(&captured->warnings, captured->arena,
                  arena_printf(captured->arena,
                               "%" PRIu64 " launch%s left out of the shapes: there are too many, or they "
                               "differ in an argument that is no plain integer",
                               left_out, left_out == 1 ? " is" : "es are"));
    /* Where such a buffer starts poisoned depends on the shape, and all of an output does. */
    for (size_t i = 0; captured->shape_count && i < captured->segment_count; i++)
        if (captured->segments[i].use.starts_poisoned)
            captured->segments[i].use = (struct use){captured->segments[i].use.bytes, ROLE_OUT, false};
    return lengthen_buffers(captured, leaves, byte_limit);
}

struct rows {
    struct texts texts;
    struct scored *order; /* by row: its launches, negated */
    size_t count;
};

static struct rows distinct_rows(const struct captured_case *captured, struct columns columns)
{
    struct rows rows = {0};
    struct map places = {0};
    for (size_t i = 0; i < captured->shape_count; i++) {
        struct buf text = {0};
        size_t place = rows.count;
        for (size_t k = 0; k < columns.count; k++)
            buf_printf(&text, "%s: %" PRId64 ", ", columns.items[k].name, columns.items[k].values[i]);
        map_find(&places, key_of_text(buf_text(&text)), &place);
        if (place >= rows.count) {
            map_put(&places, key_of_text(buf_text(&text)), place);
            texts_add(&rows.texts, captured->arena, arena_text(captured->arena, buf_text(&text)));
            *ARENA_PUSH(captured->arena, rows.order, rows.count) = (struct scored){0, place};
        }
        rows.order[place].score -= (double)captured->shapes[i].count;
        buf_free(&text);
    }
    map_free(&places);
    return rows;
}

void case_write_shapes(const struct captured_case *captured, struct columns columns, struct texts *warnings,
                       struct buf *out)
{
    const struct rows rows = distinct_rows(captured, columns);
    if (rows.count > PROBLEM_LIMIT) {
        scored_sort(rows.order, rows.count);
        texts_add(warnings, captured->arena,
                  arena_printf(captured->arena,
                               "the kernel ran at %zu shapes, and only the commonest %d are listed. If an "
                               "entry is a counter and no size, give it one value with --set",
                               rows.count, PROBLEM_LIMIT));
    }
    buf_puts(out, "\n# Each shape that the program launched, and how often. All use the captured launch's "
                  "data.\nproblem:\n");
    for (size_t i = 0; i < MIN(rows.count, PROBLEM_LIMIT); i++)
        buf_printf(out, "  - {%sweight: %.0f}\n", rows.texts.items[rows.order[i].index],
                   -rows.order[i].score);
}
