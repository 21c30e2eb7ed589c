/* The arguments, buffers, symbols and addresses of a captured launch's space file. */
#include "capture/case_files.h"
#include "space/draft/guess.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_HEAP_BYTES = 8 << 20, DEFAULT_STACK_BYTES = 1024 };

static uint64_t bits_at(const unsigned char *bytes, enum scalar scalar, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + index * scalar_bytes(scalar), scalar_bytes(scalar));
    return bits;
}

/* A float gets the fewest digits that give the same bits. No literal of an expression can be 2^63. */
static const char *format_scalar(struct arena *arena, enum scalar scalar, uint64_t bits)
{
    if (scalar == SCALAR_INT64 && bits == UINT64_C(1) << 63)
        return "-0x7FFFFFFFFFFFFFFF - 1";
    if (!scalar_is_float(scalar))
        return arena_text(arena, scalar_format(scalar, bits).text);
    double real = float_decode(scalar, bits);
    for (int digits = 6; digits <= 9; digits++) {
        double shorter = strtod(arena_printf(arena, "%.*g", digits, real), NULL);
        if (float_encode(scalar, shorter) == bits)
            return arena_text(arena, format_real(shorter).text);
    }
    return arena_text(arena, format_real(real).text);
}

static bool are_all_finite(const struct member *member)
{
    enum scalar scalar = member->type.scalar;
    for (size_t i = 0; scalar_is_float(scalar) && i < member->count; i++)
        if (!isfinite(float_decode(scalar, bits_at(member->bytes, scalar, i))))
            return false;
    return true;
}

/* The member's own type, unless an expression cannot give its values. Then an integer with the same bits. */
static enum scalar scalar_to_write(const struct member *member)
{
    static const enum scalar bit_types[] = {[2] = SCALAR_UINT16, [4] = SCALAR_UINT32, [8] = SCALAR_INT64};
    enum scalar scalar = member->type.scalar;
    for (size_t i = 0; scalar == SCALAR_UINT64 && i < member->count; i++)
        if (bits_at(member->bytes, scalar, i) > INT64_MAX)
            return SCALAR_INT64;
    return are_all_finite(member) ? scalar : bit_types[scalar_bytes(scalar)];
}

/* The bits of a NaN or an infinity go in a struct, which a parameter of any type accepts. */
static const char *value_keys(const struct member *member, struct arena *arena)
{
    struct type type = {scalar_to_write(member), member->type.lanes};
    struct texts values = {0};
    for (size_t i = 0; i < member->count; i++)
        texts_add(&values, arena, format_scalar(arena, type.scalar, bits_at(member->bytes, type.scalar, i)));
    const char *value = member->size_name ? member->size_name : texts_join(&values, arena, ", ");
    if (member->count > 1)
        value = arena_printf(arena, "[%s]", value);
    const char *keys = arena_printf(arena, "type: %s, value: %s", case_type_name(type, arena), value);
    return are_all_finite(member) ? keys : arena_printf(arena, "fields: [{name: bits, %s}]", keys);
}

static const char *texture_keys(const struct captured_case *captured, const struct seen_texture *seen)
{
    const struct texture *texture = &seen->texture;
    struct arena *arena = captured->arena;
    struct texts sizes = {0}, modes = {0};
    struct buf keys = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (texture->size[axis])
            texts_add(&sizes, arena, arena_printf(arena, "%" PRIu64, texture->size[axis]));
        texts_add(&modes, arena, addressing_name(texture->addressing[axis]));
    }
    buf_printf(&keys, "%s: {of: %s", texture->is_surface ? "surface" : "texture",
               case_segment_at(captured, seen->data)->name);
    if (sizes.count)
        buf_printf(&keys, ", size: [%s]", texts_join(&sizes, arena, ", "));
    if (texture->pitch)
        buf_printf(&keys, ", pitch: %" PRIu64, texture->pitch);
    modes.count = sizes.count;
    if (sizes.count && !texture->is_surface)
        buf_printf(&keys, ", address: [%s]", texts_join(&modes, arena, ", "));
    buf_printf(&keys, "%s%s%s%s}", texture->is_layered ? ", layered: true" : "",
               texture->interpolates ? ", filter: linear" : "",
               texture->has_unit_coordinates ? ", coordinates: normalized" : "",
               texture->reads_fractions ? ", read: normalized" : "");
    return buf_finish(&keys, arena);
}

static void write_sizes(struct buf *out, const char *key, const int64_t *sizes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (i)
            buf_printf(out, ", %" PRId64, sizes[i]);
        else
            buf_printf(out, ", %s: [%" PRId64, key, sizes[i]);
    buf_puts(out, count ? "]" : "");
}

static const char *tensor_map_keys(const struct captured_case *captured, const struct member *member)
{
    const struct tensor_map *map = member->map;
    const struct segment *segment = case_segment_at(captured, member->address);
    const struct {
        const char *key;
        int64_t bytes;
    } sizes[] = {{"offset", (int64_t)(member->address - segment->address)},
                 {"swizzle", map->swizzle},
                 {"interleave", map->interleave},
                 {"l2_promotion", map->l2_promotion}};
    struct buf keys = {0};
    bool skips_elements = false;
    buf_printf(&keys, "tensor_map: {of: %s, type: %s", segment->name, tensor_map_type(map->type)->name);
    write_sizes(&keys, "dims", map->dims, map->rank);
    write_sizes(&keys, "strides", map->strides, map->rank - 1);
    write_sizes(&keys, "box", map->box, map->rank);
    for (uint32_t i = 0; i < map->rank; i++)
        skips_elements |= map->element_strides[i] != 1;
    write_sizes(&keys, "element_strides", map->element_strides, skips_elements ? map->rank : 0);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i].bytes)
            buf_printf(&keys, ", %s: %" PRId64, sizes[i].key, sizes[i].bytes);
    buf_puts(&keys, map->fills_nan ? ", out_of_bounds: nan}" : "}");
    return buf_finish(&keys, captured->arena);
}

static bool has_struct_elements(const struct segment *segment)
{
    return segment->element.fields && segment->use.bytes % segment->element.bytes == 0;
}

static const char *segment_note(const struct segment *segment)
{
    if (segment->note || segment->use.role == ROLE_IN)
        return segment->note;
    if (has_struct_elements(segment))
        return "GUESS: the struct's layout";
    return segment->element.is_known ? NULL : "its type is unknown or mixed, so it must match byte for byte";
}

static void write_segment(const struct captured_case *captured, const struct segment *segment,
                          const char *name, struct buf *out)
{
    struct arena *arena = captured->arena;
    const struct use use = segment->use;
    struct buf line = {0};
    buf_printf(&line, "  - {name: %s, ", text_is_name(name) ? name : guess_quote(arena, name));
    if (has_struct_elements(segment))
        buf_printf(&line, "element: %s", segment->element.fields);
    else
        buf_printf(&line, "type: %s", case_type_name(segment->element.type, arena));
    if (use.role != ROLE_OUT)
        buf_printf(&line, ", file: %s",
                   segment_file_name(segment, use.starts_poisoned ? FILE_POISONED : FILE_BEFORE, arena));
    else if (captured->shape_count)
        buf_printf(&line, ", count: %" PRIu64,
                   use.bytes / (has_struct_elements(segment) ? segment->element.bytes
                                                             : type_bytes(segment->element.type)));
    if (use.role != ROLE_IN)
        buf_printf(&line, ", role: %s", role_name(use.role));
    if (use.role != ROLE_IN && !captured->shape_count)
        buf_printf(&line, ", expect: %s", segment_file_name(segment, FILE_AFTER, arena));
    buf_puts(&line, use.role != ROLE_IN && segment->comparison ? segment->comparison : "");
    buf_puts(&line, segment->memory == MEMORY_PINNED ? ", memory: pinned}" : "}");
    guess_write_line(out, buf_finish(&line, arena), segment_note(segment));
}

/* The buffer that this argument declares, since it alone points there; or null. */
static const struct segment *own_segment(const struct captured_case *captured, const struct member *member)
{
    const struct segment *segment =
        member->kind == MEMBER_POINTER ? case_segment_at(captured, member->address) : NULL;
    bool is_own = segment && captured->job->step_count == 1 && segment->references == 1 &&
                  segment->address == member->address && text_equal(segment->name, member->name);
    return is_own ? segment : NULL;
}

static const char *member_keys(const struct captured_case *captured, const struct member *member)
{
    if (member->kind == MEMBER_TEXTURE)
        return texture_keys(captured, member->texture);
    if (member->kind == MEMBER_TENSOR_MAP)
        return tensor_map_keys(captured, member);
    if (member->kind == MEMBER_VALUES)
        return value_keys(member, captured->arena);
    const struct segment *segment = case_segment_at(captured, member->address);
    uint64_t offset = member->address - segment->address;
    return arena_printf(captured->arena, offset ? "into: %s, offset: %" PRIu64 : "into: %s", segment->name,
                        offset);
}

static void write_member(const struct captured_case *captured, const struct member *member, int indent,
                         struct buf *out)
{
    if (member->kind == MEMBER_TENSOR_MAP)
        buf_printf(out, "%*s# If a parameter changes the tile, write the box in terms of it.\n", indent, "");
    if (member->kind != MEMBER_STRUCT) {
        buf_printf(out, "%*s- {name: %s, %s}\n", indent, "", member->name, member_keys(captured, member));
        return;
    }
    buf_printf(out, "%*s- name: %s\n%*s  fields:\n", indent, "", member->name, indent, "");
    for (size_t i = 0; i < member->field_count; i++)
        write_member(captured, &member->fields[i], indent + 4, out);
}

void case_write_arguments(const struct captured_case *captured, const struct case_step *step, int indent,
                          struct buf *out)
{
    buf_printf(out, "%*sarguments:%s\n", indent, "", step->seen->parameter_count ? "" : " []");
    for (size_t i = 0; i < step->seen->parameter_count; i++) {
        const struct segment *own = own_segment(captured, &step->members[i]);
        if (own)
            write_segment(captured, own, own->name, out);
        else
            write_member(captured, &step->members[i], indent + 2, out);
    }
}

static bool is_declared_by_argument(const struct captured_case *captured, const struct segment *segment)
{
    for (size_t i = 0; i < captured->steps->seen->parameter_count; i++)
        if (own_segment(captured, &captured->steps->members[i]) == segment)
            return true;
    return false;
}

static void write_segments(const struct captured_case *captured, const char *heading, bool of_symbols,
                           struct buf *out)
{
    for (const struct segment *segment = captured->segments;
         segment < captured->segments + captured->segment_count; segment++) {
        if (!segment->use.bytes || (segment->memory == MEMORY_VARIABLE) != of_symbols ||
            is_declared_by_argument(captured, segment))
            continue;
        buf_puts(out, heading);
        heading = "";
        write_segment(captured, segment, segment->name, out);
    }
}

static void write_addresses(const struct captured_case *captured, struct buf *out)
{
    const char *heading = "\n# Where the program had each buffer, so that its pointers hold wherever they "
                          "are stored.\naddresses:\n";
    for (const struct segment *segment = captured->segments;
         segment < captured->segments + captured->segment_count; segment++) {
        if (!segment->use.bytes || segment->memory > MEMORY_PINNED)
            continue;
        buf_printf(out, "%s  %s: %#" PRIx64 "\n", heading, segment->name, segment->address);
        heading = "";
    }
}

static void write_limits(const struct captured_case *captured, struct buf *out)
{
    const struct limits limits = captured->steps->seen->limits;
    if (limits.heap > DEFAULT_HEAP_BYTES || limits.stack > DEFAULT_STACK_BYTES)
        buf_printf(out, "\nlimits: {heap: %" PRIu64 ", stack: %" PRIu64 "}\n", limits.heap, limits.stack);
}

void case_write_data(const struct captured_case *captured, struct buf *out)
{
    write_segments(captured, "\n# What the arguments and the data point to.\nbuffers:\n", false, out);
    if (captured->job->step_count == 1) {
        buf_puts(out, "\n");
        case_write_arguments(captured, captured->steps, 0, out);
    }
    write_segments(captured, "\nsymbols:\n", true, out);
    write_limits(captured, out);
    if (!captured->has_moved)
        write_addresses(captured, out);
}
