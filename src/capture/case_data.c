/* A captured launch's data files, and the arguments, buffers and symbols of its space file. */
#include "base/file.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "space/draft/guess.h"
#include "space/npy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct writing {
    struct captured_case *captured;
    struct arena *arena;
    bool trusting, has_output;
    struct buf *out;
};

const char *case_file(const struct captured_case *captured, size_t region, bool is_after)
{
    return arena_printf(captured->arena, "%s%s.npy",
                        text_to_name(captured->arena, captured->usages[region].name),
                        is_after ? ".after" : "");
}

static bool settle_file(struct captured_case *captured, size_t region, bool is_after)
{
    const struct usage *usage = &captured->usages[region];
    const char *path =
        path_join(captured->arena, captured->folder,
                  arena_printf(captured->arena, is_after ? REGION_AFTER : REGION_BEFORE, region));
    if (!usage->name)
        return unlink(path) == 0 || error_errno(captured->err, "cannot remove %s", path);
    struct buf header = {0};
    npy_write_header(usage->scalar, captured->seen->regions[region].bytes / scalar_bytes(usage->scalar),
                     REGION_HEADER_BYTES, &header);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = file >= 0 && write(file, header.data, header.size) == (ssize_t)header.size &&
              rename(path, path_join(captured->arena, captured->folder,
                                     case_file(captured, region, is_after))) == 0;
    ok = ok || error_errno(captured->err, "cannot write %s", path);
    if (file >= 0)
        close(file);
    buf_free(&header);
    return ok;
}

bool case_settle_files(struct captured_case *captured)
{
    for (size_t i = 0; i < captured->seen->region_count; i++)
        if (!settle_file(captured, i, false) ||
            (captured->seen->regions[i].end_of_changes && !settle_file(captured, i, true)))
            return false;
    return true;
}

static uint64_t bits_at(const unsigned char *bytes, enum scalar scalar, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes + index * scalar_bytes(scalar), scalar_bytes(scalar));
    return bits;
}

/* Expressions stop short of -2^63 and of 2^63. */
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

/* What no expression can give, a NaN or an infinity, goes as its bits, in a struct so that any type takes it.
 */
static const char *value_keys(struct writing *writing, const struct member *member)
{
    static const enum scalar bit_types[] = {[2] = SCALAR_UINT16, [4] = SCALAR_UINT32, [8] = SCALAR_INT64};
    struct type type = member->type;
    struct texts values = {0};
    bool is_finite = true;
    for (size_t i = 0; scalar_is_float(type.scalar) && i < member->count; i++)
        is_finite &= isfinite(float_decode(type.scalar, bits_at(member->bytes, type.scalar, i))) != 0;
    for (size_t i = 0; type.scalar == SCALAR_UINT64 && i < member->count; i++)
        type.scalar = bits_at(member->bytes, type.scalar, i) > INT64_MAX ? SCALAR_INT64 : type.scalar;
    type.scalar = is_finite ? type.scalar : bit_types[scalar_bytes(type.scalar)];
    for (size_t i = 0; i < member->count; i++)
        texts_add(&values, writing->arena,
                  format_scalar(writing->arena, type.scalar, bits_at(member->bytes, type.scalar, i)));
    const char *keys =
        arena_printf(writing->arena, member->count > 1 ? "type: %s, value: [%s]" : "type: %s, value: %s",
                     format_type(writing->arena, type),
                     member->is_size ? member->name : texts_join(&values, writing->arena, ", "));
    return is_finite ? keys : arena_printf(writing->arena, "fields: [{name: bits, %s}]", keys);
}

static const char *format_link(struct writing *writing, struct link link)
{
    return arena_printf(writing->arena, link.into ? "into: %s, offset: %" PRIu64 : "into: %s",
                        writing->captured->usages[link.region].name, link.into);
}

static const char *table_keys(struct writing *writing, size_t index)
{
    struct captured_case *captured = writing->captured;
    const struct seen_region *region = &captured->seen->regions[index];
    struct buf file = {0};
    struct texts words = {0};
    bool ok = file_read(path_join(writing->arena, captured->folder, case_file(captured, index, false)),
                        REGION_HEADER_BYTES + REGION_TABLE_BYTES, &file, captured->err);
    for (size_t at = 0, next = 0; ok && REGION_HEADER_BYTES + at + sizeof(uint64_t) <= file.size;
         at += sizeof(uint64_t)) {
        const struct link *link = next < region->links.count && region->links.items[next].at == at
                                      ? &region->links.items[next++]
                                      : NULL;
        texts_add(&words, writing->arena,
                  !link        ? format_scalar(writing->arena, SCALAR_INT64,
                                               bits_at((const unsigned char *)file.data + REGION_HEADER_BYTES + at,
                                                       SCALAR_INT64, 0))
                  : link->into ? arena_printf(writing->arena, "{%s}", format_link(writing, *link))
                               : captured->usages[link->region].name);
    }
    buf_free(&file);
    return ok ? arena_printf(writing->arena, "pointers: [%s]", texts_join(&words, writing->arena, ", "))
              : NULL;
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
    double atol = case_tolerance(captured, index);
    if (atol > 0)
        after = arena_printf(writing->arena, "%s, atol: %.1e", after, atol);
    if (is_out)
        return arena_printf(writing->arena, "type: %s, role: out, expect: %s", type, after);
    return arena_printf(writing->arena,
                        changed ? "type: %s, file: %s, role: inout, expect: %s" : "type: %s, file: %s", type,
                        before, after);
}

static bool write_region(struct writing *writing, const char *indent, const char *name, size_t index)
{
    const struct usage *usage = &writing->captured->usages[index];
    const char *keys = region_keys(writing, index);
    bool is_unchecked =
        usage->is_write_only && !writing->trusting && !writing->captured->seen->regions[index].end_of_changes;
    if (keys)
        guess_write_line(writing->out,
                         arena_printf(writing->arena, "%s- {name: %s, %s}", indent,
                                      strchr(name, ':') ? guess_quote(writing->arena, name) : name, keys),
                         is_unchecked
                             ? "this launch left it as it was, so a variant that fails to write it would pass"
                             : usage->note);
    return keys != NULL;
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
        if (!usage->name || usage->is_inline || (captured->seen->regions[i].symbol[0] != 0) != of_symbols)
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
