#include "capture/case_files.h"

#include "space/npy.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 4 << 20 };

const char *segment_file_name(const struct segment *segment, enum segment_file file, struct arena *arena)
{
    static const char *const endings[] = {
        [FILE_BEFORE] = "", [FILE_AFTER] = ".after", [FILE_POISONED] = ".poisoned"};
    return arena_printf(arena, "%s%s.npy", segment->stem,
                        file == FILE_AFTER && !segment->end_of_changes ? "" : endings[file]);
}

static const char *segment_path(const struct captured_case *captured, const struct segment *segment,
                                enum segment_file file)
{
    return path_join(captured->arena, captured->folder, segment_file_name(segment, file, captured->arena));
}

static const char *region_path(const struct captured_case *captured, const struct seen_region *region,
                               bool is_after)
{
    return arena_printf(captured->arena, is_after ? REGION_AFTER : REGION_BEFORE, captured->job->folder,
                        captured->job->number, region->number);
}

/* Offsets count from the end of a file's header. */
struct copy {
    const char *from, *to;
    uint64_t from_offset, to_offset, bytes;
    bool skips_zeros; /* they are there already */
};

static bool copy_bytes(struct copy copy, struct error *err)
{
    if (!copy.bytes)
        return true;
    int from = open(copy.from, O_RDONLY | O_CLOEXEC), to = open(copy.to, O_WRONLY | O_CLOEXEC);
    char *chunk = memory_new(MIN(copy.bytes, CHUNK_BYTES), 1);
    bool ok = from >= 0 && to >= 0;
    for (uint64_t done = 0; ok && done < copy.bytes; done += CHUNK_BYTES) {
        size_t size = MIN(CHUNK_BYTES, copy.bytes - done);
        ok = pread(from, chunk, size, (off_t)(REGION_HEADER_BYTES + copy.from_offset + done)) ==
                 (ssize_t)size &&
             ((copy.skips_zeros && memory_is_zeros(chunk, size)) ||
              pwrite(to, chunk, size, (off_t)(REGION_HEADER_BYTES + copy.to_offset + done)) == (ssize_t)size);
    }
    if (!ok)
        error_write_errno(err, "cannot write %s", copy.to);
    free(chunk);
    if (from >= 0)
        close(from);
    return (to < 0 || close(to) == 0 || error_errno(err, "cannot write %s", copy.to)) && ok;
}

static bool make_blank(const char *path, uint64_t bytes, struct error *err)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = (file >= 0 && ftruncate(file, (off_t)(REGION_HEADER_BYTES + bytes)) == 0) ||
              error_errno(err, "cannot write %s", path);
    if (file >= 0)
        close(file);
    return ok;
}

/* The part of a region's extent that lies in the segment, as addresses. It may be empty. */
static struct extent overlap(const struct segment *segment, const struct seen_region *region,
                             struct extent extent)
{
    if ((segment->memory == MEMORY_ARRAY || region->memory == MEMORY_ARRAY) &&
        segment->address != region->base)
        return (struct extent){0};
    uint64_t first = MAX(segment->address, region->base + extent.first);
    return (struct extent){first,
                           MAX(first, MIN(segment->address + segment->bytes, region->base + extent.end))};
}

static bool copy_extent(const struct captured_case *captured, const struct segment *segment,
                        const struct seen_region *region, struct extent extent, bool is_after,
                        const char *path)
{
    struct extent part = overlap(segment, region, extent);
    return part.first == part.end ||
           copy_bytes((struct copy){region_path(captured, region, is_after), path, part.first - region->base,
                                    part.first - segment->address, part.end - part.first, !is_after},
                      captured->err);
}

/* One more than the address of the last byte in `part` that the launch changed; or zero. */
static uint64_t find_last_change(const struct captured_case *captured, const struct seen_region *region,
                                 struct extent part)
{
    struct mapping before = {0}, after = {0};
    uint64_t end = part.end; /* if the files cannot be read, copying them will say so */
    if (file_map(region_path(captured, region, false), &before, &(struct error){0}) &&
        file_map(region_path(captured, region, true), &after, &(struct error){0}))
        for (uint64_t at = REGION_HEADER_BYTES + end - region->base;
             end > part.first && before.bytes[at - 1] == after.bytes[at - 1]; at--)
            end--;
    file_unmap(&before);
    file_unmap(&after);
    return end > part.first ? end : 0;
}

static void find_changes(const struct captured_case *captured, const struct seen_region *region,
                         struct segment *segment)
{
    for (size_t i = 0; i < region->change_count; i++) {
        struct extent part = overlap(segment, region, region->changes[i]);
        uint64_t end = part.first == part.end ? 0 : part.end;
        if (end && end != region->base + region->changes[i].end)
            end = find_last_change(captured, region, part);
        if (end)
            segment->end_of_changes = MAX(segment->end_of_changes, end - segment->address);
    }
}

/* A segment that is a whole region takes that region's files, which spares copying them. */
static bool adopt_files(const struct captured_case *captured, const struct segment *segment,
                        const struct seen_region *region)
{
    const char *before = segment_path(captured, segment, FILE_BEFORE),
               *after = segment_path(captured, segment, FILE_AFTER);
    bool ok = (rename(region_path(captured, region, false), before) == 0 &&
               (!region->change_count || rename(region_path(captured, region, true), after) == 0)) ||
              error_errno(captured->err, "cannot write %s", before);
    for (size_t i = 0; ok && region->change_count && i <= region->change_count; i++) {
        uint64_t first = i ? region->changes[i - 1].end : 0,
                 end = i < region->change_count ? region->changes[i].first : region->bytes;
        ok = copy_bytes((struct copy){before, after, first, first, end - first, true}, captured->err);
    }
    return ok;
}

static bool assemble_file(const struct captured_case *captured, const struct segment *segment,
                          enum segment_file file)
{
    const struct job *job = captured->job;
    const char *path = segment_path(captured, segment, file);
    bool ok = make_blank(path, segment->bytes, captured->err);
    for (const struct seen_region *region = job->regions; ok && region < job->regions + job->region_count;
         region++) {
        ok = copy_extent(captured, segment, region, (struct extent){0, region->bytes}, false, path);
        for (size_t i = 0; ok && file == FILE_AFTER && i < region->change_count; i++)
            ok = copy_extent(captured, segment, region, region->changes[i], true, path);
    }
    return ok;
}

bool segment_make_files(const struct captured_case *captured, struct segment *segment)
{
    const struct job *job = captured->job;
    const struct seen_region *same = NULL;
    for (const struct seen_region *region = job->regions; region < job->regions + job->region_count;
         region++) {
        find_changes(captured, region, segment);
        same = region->base == segment->address && region->bytes == segment->bytes ? region : same;
    }
    if (same)
        return adopt_files(captured, segment, same);
    return assemble_file(captured, segment, FILE_BEFORE) &&
           (!segment->end_of_changes || assemble_file(captured, segment, FILE_AFTER));
}

static bool write_header(const char *path, const struct segment *segment, struct error *err)
{
    enum scalar scalar = segment->element.type.scalar;
    struct buf header = {0};
    npy_write_header(scalar, segment->use.bytes / scalar_bytes(scalar), REGION_HEADER_BYTES, &header);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = (file >= 0 && write(file, header.data, header.size) == (ssize_t)header.size) ||
              error_errno(err, "cannot write %s", path);
    if (file >= 0)
        close(file);
    buf_free(&header);
    return ok;
}

static bool is_named(const struct captured_case *captured, const struct segment *segment,
                     enum segment_file file)
{
    const struct use use = segment->use;
    if (captured->shape_count) /* an unchanged buffer has one file for before and after */
        return use.bytes && use.role != ROLE_OUT &&
               (file == FILE_BEFORE || (file == FILE_AFTER && !segment->end_of_changes));
    if (!use.bytes || file == FILE_POISONED)
        return use.bytes && use.starts_poisoned;
    if (file == FILE_AFTER || !segment->end_of_changes)
        return true;
    return use.role != ROLE_OUT && !use.starts_poisoned;
}

bool case_write_headers(const struct captured_case *captured)
{
    for (const struct segment *segment = captured->segments;
         segment < captured->segments + captured->segment_count; segment++)
        for (enum segment_file file = FILE_BEFORE; file <= FILE_POISONED; file++)
            if (is_named(captured, segment, file) &&
                !write_header(segment_path(captured, segment, file), segment, captured->err))
                return false;
    return true;
}

bool case_trim_files(const struct captured_case *captured)
{
    for (const struct segment *segment = captured->segments;
         segment < captured->segments + captured->segment_count; segment++) {
        for (enum segment_file file = FILE_BEFORE; file <= FILE_POISONED; file++) {
            const char *path = segment_path(captured, segment, file);
            if (!is_named(captured, segment, file))
                unlink(path);
            else if (truncate(path, (off_t)(REGION_HEADER_BYTES + segment->use.bytes)) != 0)
                return error_errno(captured->err, "cannot write %s", path);
        }
    }
    return true;
}

bool segment_lengthen(const struct captured_case *captured, struct segment *segment, uint64_t bytes)
{
    const char *path = segment_path(captured, segment, FILE_BEFORE);
    bool ok = true;
    for (uint64_t kept = segment->use.bytes; ok && segment->use.role != ROLE_OUT && kept < bytes; kept *= 2)
        ok = copy_bytes((struct copy){path, path, 0, kept, MIN(kept, bytes - kept), false}, captured->err);
    segment->use.bytes = bytes;
    return ok;
}

bool segment_map(const struct captured_case *captured, const struct segment *segment, enum segment_file file,
                 struct mapping *whole, struct mapping *data)
{
    if (!file_map(segment_path(captured, segment, file), whole, captured->err))
        return false;
    *data = (struct mapping){whole->bytes + REGION_HEADER_BYTES, whole->size - REGION_HEADER_BYTES};
    return true;
}

/* A word that is still poison was not written, so it starts as it should end. Any other starts as poison. */
static bool write_poisoned(FILE *file, const struct segment *segment, struct mapping after,
                           struct mapping left, unsigned char poison)
{
    const uint64_t word = poison * UINT64_C(0x0101010101010101),
                   unit = scalar_bytes(segment->element.type.scalar);
    bool ok = fseek(file, REGION_HEADER_BYTES, SEEK_SET) == 0;
    for (uint64_t at = 0; ok && at + unit <= MIN(segment->use.bytes, left.size); at += unit)
        ok = fwrite_unlocked(memcmp(left.bytes + at, &word, unit) ? (const void *)&word : after.bytes + at,
                             unit, 1, file) == 1;
    return ok;
}

bool segment_make_poisoned(const struct captured_case *captured, const struct segment *segment,
                           const char *left_path, unsigned char poison)
{
    const char *path = segment_path(captured, segment, FILE_POISONED);
    struct mapping whole = {0}, after = {0}, left = {0};
    bool ok = segment_map(captured, segment, FILE_AFTER, &whole, &after) &&
              file_map(left_path, &left, captured->err);
    FILE *file = ok ? fopen(path, "we") : NULL;
    bool written = file && write_poisoned(file, segment, after, left, poison);
    written = file && fclose(file) == 0 && written;
    ok = ok && (written || error_errno(captured->err, "cannot write %s", path));
    file_unmap(&whole);
    file_unmap(&left);
    return ok;
}

bool region_starts_as(const struct captured_case *captured, const struct seen_region *region,
                      struct mapping bytes)
{
    struct mapping file = {0};
    bool is_same = file_map(region_path(captured, region, false), &file, &(struct error){0}) &&
                   file.size == REGION_HEADER_BYTES + region->bytes &&
                   (bytes.size ? bytes.size == region->bytes &&
                                     !memcmp(file.bytes + REGION_HEADER_BYTES, bytes.bytes, bytes.size)
                               : memory_is_zeros(file.bytes + REGION_HEADER_BYTES, region->bytes));
    file_unmap(&file);
    return is_same;
}
