#include "inject/library/saving.h"

#include "inject/library/jobs.h"
#include "inject/library/log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 4 << 20 };

/* One part of a region at a time. */
struct chunk {
    char *bytes;
    uint64_t offset, size;
};

/* Whole rows of one slice. No row is longer than a chunk. */
static CUresult download_rows(const struct region *region, CUstream stream, struct chunk *chunk)
{
    uint64_t row = chunk->offset / region->row_bytes;
    uint64_t rows = MIN(CHUNK_BYTES / region->row_bytes, region->rows - row % region->rows);
    chunk->size = rows * region->row_bytes;
    return inspector.copy_box(&(CUDA_MEMCPY3D){.srcY = row % region->rows,
                                               .srcZ = row / region->rows,
                                               .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                               .srcArray = (CUarray)region->span.base,
                                               .dstMemoryType = CU_MEMORYTYPE_HOST,
                                               .dstHost = chunk->bytes,
                                               .dstPitch = region->row_bytes,
                                               .dstHeight = rows,
                                               .WidthInBytes = region->row_bytes,
                                               .Height = rows,
                                               .Depth = 1},
                              stream);
}

static bool download(const struct region *region, CUstream stream, struct chunk *chunk, struct error *err)
{
    chunk->size = MIN(CHUNK_BYTES, region->span.bytes - chunk->offset);
    CUresult status =
        region->span.memory == MEMORY_ARRAY
            ? download_rows(region, stream, chunk)
            : inspector.download(chunk->bytes, region->span.base + chunk->offset, chunk->size, stream);
    status = status ? status : inspector.wait(stream);
    return !status ||
           error_set(err, ERROR_MACHINE, "reading the GPU's memory gave CUDA error %d", (int)status);
}

static int open_copy(const struct regions *regions, const struct region *region, bool is_after, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, is_after ? REGION_AFTER : REGION_BEFORE, jobs_settings()->folder,
             regions->job, region->number);
    int file = open(path, flags | O_CLOEXEC, 0666);
    if (file >= 0 && flags & O_CREAT &&
        ftruncate(file, (off_t)(REGION_HEADER_BYTES + region->span.bytes)) != 0) {
        close(file);
        return -1;
    }
    return file;
}

/* Zeros are left as a hole, so the unused part of a pool takes no room. */
static bool write_chunk(int file, struct chunk chunk, struct error *err)
{
    return memory_is_zeros(chunk.bytes, chunk.size) ||
           pwrite(file, chunk.bytes, chunk.size, (off_t)(REGION_HEADER_BYTES + chunk.offset)) ==
               (ssize_t)chunk.size ||
           error_set(err, ERROR_MACHINE, "cannot write its data: the disk may be full");
}

static bool save_region(struct regions *regions, const struct region *region, CUstream stream,
                        struct chunk chunk, struct error *err)
{
    if (!jobs_may_write(REGION_HEADER_BYTES + region->span.bytes, err))
        return false;
    int file = open_copy(regions, region, false, O_WRONLY | O_CREAT);
    if (file < 0)
        return error_errno(err, "cannot write its data");
    bool ok = true, holds_pointers = false;
    for (; ok && chunk.offset < region->span.bytes; chunk.offset += chunk.size)
        ok = download(region, stream, &chunk, err) && write_chunk(file, chunk, err) &&
             regions_follow(regions, region, (const uint64_t *)chunk.bytes, chunk.size / sizeof(uint64_t),
                            &holds_pointers, err);
    return close(file) == 0 ? ok : error_errno(err, "cannot write its data");
}

bool save_before(struct regions *regions, CUstream stream, struct error *err)
{
    const struct chunk chunk = {.bytes = memory_new(CHUNK_BYTES, 1)};
    bool ok = true;
    while (ok && regions->saved_count < regions->count)
        ok = save_region(regions, regions->items[regions->saved_count++], stream, chunk, err);
    free(chunk.bytes);
    return ok;
}

static bool save_change(const struct regions *regions, const struct region *region, struct chunk now,
                        const char *before, struct error *err)
{
    uint64_t first = 0, end = now.size;
    while (now.bytes[first] == before[first])
        first++;
    while (now.bytes[end - 1] == before[end - 1])
        end--;
    log_record("changed=%zu %zu %" PRIu64 " %" PRIu64, regions->job, region->number, now.offset + first,
               now.offset + end);
    int file = open_copy(regions, region, true, O_WRONLY | O_CREAT);
    if (file < 0)
        return error_errno(err, "cannot write its data");
    bool ok = write_chunk(file, now, err);
    return close(file) == 0 ? ok : error_errno(err, "cannot write its data");
}

static bool save_changes(const struct regions *regions, const struct region *region, CUstream stream,
                         struct chunk now, struct error *err)
{
    char *before = now.bytes + CHUNK_BYTES;
    int file = open_copy(regions, region, false, O_RDONLY);
    bool ok = true;
    for (; ok && now.offset < region->span.bytes; now.offset += now.size)
        ok = download(region, stream, &now, err) &&
             (pread(file, before, now.size, (off_t)(REGION_HEADER_BYTES + now.offset)) == (ssize_t)now.size ||
              error_errno(err, "cannot read its data back")) &&
             (!memcmp(now.bytes, before, now.size) || save_change(regions, region, now, before, err));
    if (file >= 0)
        close(file);
    return ok;
}

bool save_after(const struct regions *regions, CUstream stream, struct error *err)
{
    const struct chunk chunk = {.bytes = memory_new(CHUNK_BYTES, 2)};
    bool ok = true;
    for (size_t i = 0; ok && i < regions->count; i++)
        ok = save_changes(regions, regions->items[i], stream, chunk, err);
    free(chunk.bytes);
    return ok;
}
