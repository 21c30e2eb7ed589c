/* The arguments, buffers and symbols of a captured launch's space file. */
#include "base/file.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "space/draft/guess.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct writing {
    struct captured_case *captured;
    struct arena *arena;
    bool trusting, has_output;
    struct buf *out;
};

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

static const char *format_type(struct arena *arena, struct type type)
{
    return type.lanes == 1 ? scalar_row(type.scalar)->name
                           : arena_printf(arena, "%s%u", scalar_row(type.scalar)->vector_stem, type.lanes);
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
static const char *value_keys(struct writing *writing, const struct member *member)
{
    struct arena *arena = writing->arena;
    struct type type = {scalar_to_write(member), member->type.lanes};
    struct texts values = {0};
    for (size_t i = 0; i < member->count; i++)
        texts_add(&values, arena, format_scalar(arena, type.scalar, bits_at(member->bytes, type.scalar, i)));
    const char *value = member->is_size ? member->name : texts_join(&values, arena, ", ");
    if (member->count > 1)
        value = arena_printf(arena, "[%s]", value);
    const char *keys = arena_printf(arena, "type: %s, value: %s", format_type(arena, type), value);
    return are_all_finite(member) ? keys : arena_printf(arena, "fields: [{name: bits, %s}]", keys);
}

static const char *format_link(struct writing *writing, struct link link)
{
    return arena_printf(writing->arena, link.into ? "into: %s, offset: %" PRIu64 : "into: %s",
                        writing->captured->usages[link.region].name, link.into);
}

static const char *format_table_pointer(struct writing *writing, struct link link)
{
    if (!link.into)
        return writing->captured->usages[link.region].name;
    return arena_printf(writing->arena, "{%s}", format_link(writing, link));
}

/* Each word of a table is a pointer, or else a plain number. Null on error. */
static const char *table_keys(struct writing *writing, size_t index)
{
    struct captured_case *captured = writing->captured;
    struct arena *arena = writing->arena;
    const struct links *links = &captured->seen->regions[index].links;
    const char *path = path_join(arena, captured->folder, case_file(captured, index, false));
    struct buf file = {0};
    struct texts words = {0};
    bool ok = file_read(path, REGION_HEADER_BYTES + REGION_TABLE_BYTES, &file, captured->err);
    size_t next_link = 0;
    for (size_t at = 0; ok && REGION_HEADER_BYTES + at + sizeof(uint64_t) <= file.size;
         at += sizeof(uint64_t)) {
        const unsigned char *word = (const unsigned char *)file.data + REGION_HEADER_BYTES + at;
        if (next_link < links->count && links->items[next_link].at == at)
            texts_add(&words, arena, format_table_pointer(writing, links->items[next_link++]));
        else
            texts_add(&words, arena, format_scalar(arena, SCALAR_INT64, bits_at(word, SCALAR_INT64, 0)));
    }
    buf_free(&file);
    return ok ? arena_printf(arena, "pointers: [%s]", texts_join(&words, arena, ", ")) : NULL;
}

/* An output that already held its results, as on a second launch, shows no change. */
static const char *region_keys(struct writing *writing, size_t index)
{
    const struct captured_case *captured = writing->captured;
    const struct usage *usage = &captured->usages[index];
    bool changed = captured->seen->regions[index].end_of_changes,
         is_out = writing->trusting && usage->is_write_only;
    const char *type = scalar_row(usage->scalar)->name, *before = case_file(captured, index, false),
               *after = case_file(captured, index, changed);
    if (usage->is_table)
        return table_keys(writing, index);
    writing->has_output |= changed || is_out;
    if (is_out)
        return arena_printf(writing->arena, "type: %s, role: out, expect: %s", type, after);
    return arena_printf(writing->arena,
                        changed ? "type: %s, file: %s, role: inout, expect: %s" : "type: %s, file: %s", type,
                        before, after);
}

static bool write_region(struct writing *writing, const char *indent, const char *name, size_t index)
{
    const struct usage *usage = &writing->captured->usages[index];
    const char *keys = region_keys(writing, index), *note = usage->note;
    if (!keys)
        return false;
    bool changed = writing->captured->seen->regions[index].end_of_changes;
    if (usage->is_write_only && !writing->trusting && !changed)
        note = "this launch did not change it, so a variant that fails to write it would pass";
    if (strchr(name, ':'))
        name = guess_quote(writing->arena, name);
    guess_write_line(writing->out, arena_printf(writing->arena, "%s- {name: %s, %s}", indent, name, keys),
                     note);
    return true;
}

static bool write_member(struct writing *writing, const struct member *member, int depth)
{
    const char *indent = arena_printf(writing->arena, "%*s", 2 + 4 * depth, "");
    if (member->kind == MEMBER_POINTER && writing->captured->usages[member->link.region].is_inline)
        return write_region(writing, indent, member->name, member->link.region);
    if (member->kind != MEMBER_STRUCT) {
        buf_printf(writing->out, "%s- {name: %s, %s}\n", indent, member->name,
                   member->kind == MEMBER_POINTER ? format_link(writing, member->link)
                                                  : value_keys(writing, member));
        return true;
    }
    buf_printf(writing->out, "%s- name: %s\n%s  fields:\n", indent, member->name, indent);
    for (size_t i = 0; i < member->field_count; i++)
        if (!write_member(writing, &member->fields[i], depth + 1))
            return false;
    return true;
}

static void mark_inline(struct captured_case *captured, const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mark_inline(captured, members[i].fields, members[i].field_count);
        if (members[i].kind == MEMBER_POINTER && !members[i].link.into &&
            captured->usages[members[i].link.region].references == 1)
            captured->usages[members[i].link.region].is_inline = true;
    }
}

static bool write_regions(struct writing *writing, const char *heading, bool of_symbols)
{
    const struct captured_case *captured = writing->captured;
    for (size_t i = 0; i < captured->seen->region_count; i++) {
        const struct usage *usage = &captured->usages[i];
        bool is_symbol = captured->seen->regions[i].symbol[0] != '\0';
        if (!usage->name || usage->is_inline || is_symbol != of_symbols)
            continue;
        buf_puts(writing->out, heading);
        heading = "";
        if (!write_region(writing, "  ", usage->name, i))
            return false;
    }
    return true;
}

bool case_write_data(struct captured_case *captured, bool trusting, struct buf *out)
{
    struct writing writing = {captured, captured->arena, trusting, false, out};
    mark_inline(captured, captured->members, captured->seen->parameter_count);
    bool ok = write_regions(
        &writing, "\n# Whole allocations, which arguments and tables point into.\nbuffers:\n", false);
    buf_puts(out, captured->seen->parameter_count ? "\narguments:\n" : "");
    for (size_t i = 0; ok && i < captured->seen->parameter_count; i++)
        ok = write_member(&writing, &captured->members[i], 0);
    if (!ok || !write_regions(&writing, "\nsymbols:\n", true))
        return false;
    if (writing.has_output)
        return true;
    error_write(captured->err, ERROR_ANSWER, "the launch changed no memory, so no variant could be checked");
    return error_hint(captured->err,
                      "if its outputs already held their results, capture an earlier launch with --launch");
}
