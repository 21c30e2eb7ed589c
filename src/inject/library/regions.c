#include "inject/library/regions.h"

#include "base/text.h"
#include "inject/library/log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CHUNK_BYTES = 4 << 20 };
static const uint64_t LOWEST_ADDRESS = 1 << 20, ADDRESS_END = UINT64_C(1) << 57;

enum memory { MEMORY_NONE, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_HOST };

static enum memory locate(const struct inspector *driver, CUdeviceptr address, struct region *region)
{
    unsigned type = 0, managed = 0;
    if (address < LOWEST_ADDRESS || address >= ADDRESS_END ||
        driver->pointer_attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address))
        return MEMORY_NONE;
    driver->pointer_attribute(&managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    if (type == CU_MEMORYTYPE_HOST && !managed)
        return MEMORY_HOST;
    if (driver->find_allocation(&region->base, &region->bytes, address) != CUDA_SUCCESS)
        return MEMORY_NONE;
    return managed ? MEMORY_MANAGED : MEMORY_DEVICE;
}

static bool add(struct regions *regions, struct region region, enum memory memory, const char *name,
                struct error *err)
{
    if (regions->count == REGION_LIMIT)
        return error_set(err, ERROR_INPUT, "it points into more allocations than the limit of %d",
                         REGION_LIMIT);
    regions->items[regions->count++] = region;
    log_record("region=%zu %d %s", region.bytes, memory == MEMORY_MANAGED, name);
    return true;
}

/* The known region that holds the address, or that is this allocation. Returns the count if there is none. */
static size_t find_region(const struct regions *regions, CUdeviceptr address, struct region allocation)
{
    for (size_t i = 0; i < regions->count; i++) {
        struct region known = regions->items[i];
        bool holds_address = known.base <= address && address - known.base < known.bytes;
        if (holds_address || known.base == allocation.base)
            return i;
    }
    return regions->count;
}

/* Any aligned word that the driver knows as an address counts. `owner` is "parameter" or "region". */
static bool add_pointers(struct regions *regions, const char *owner, size_t index, const void *bytes,
                         size_t size, struct error *err)
{
    for (size_t at = 0; at + sizeof(CUdeviceptr) <= size; at += sizeof(CUdeviceptr)) {
        CUdeviceptr address = 0;
        struct region region = {0};
        memcpy(&address, (const char *)bytes + at, sizeof address);
        enum memory memory = locate(regions->driver, address, &region);
        if (memory == MEMORY_NONE) /* it may be just past an allocation, as the end of a range is */
            memory = locate(regions->driver, address - 1, &region);
        if (memory == MEMORY_HOST)
            log_record("%s_host=%zu %zu", owner, index, at);
        if (memory == MEMORY_NONE || memory == MEMORY_HOST)
            continue;
        size_t target = find_region(regions, address, region);
        if (target == regions->count && !add(regions, region, memory, "", err))
            return false;
        log_record("%s_pointer=%zu %zu %zu %llu", owner, index, at, target,
                   address - regions->items[target].base);
    }
    return true;
}

bool regions_add_parameter(struct regions *regions, size_t index, const void *bytes, size_t size,
                           struct error *err)
{
    return add_pointers(regions, "parameter", index, bytes, size, err);
}

bool regions_add_variable(struct regions *regions, const char *name, struct region region, struct error *err)
{
    return add(regions, region, MEMORY_DEVICE, name, err);
}

static bool download(const struct regions *regions, void *to, CUdeviceptr from, size_t bytes,
                     struct error *err)
{
    CUresult status = regions->driver->download(to, from, bytes, regions->stream);
    if (status == CUDA_SUCCESS)
        status = regions->driver->wait(regions->stream);
    return !status ||
           error_set(err, ERROR_MACHINE, "reading the GPU's memory gave CUDA error %d", (int)status);
}

static bool seems_to_hold_pointers(const struct regions *regions, const CUdeviceptr *words)
{
    struct region region;
    for (size_t i = 0; i < REGION_TABLE_BYTES / sizeof *words; i++)
        if (locate(regions->driver, words[i], &region))
            return true;
    return false;
}

bool regions_follow(struct regions *regions, struct error *err)
{
    CUdeviceptr *words = memory_new(REGION_TABLE_BYTES, 1);
    bool ok = true;
    for (size_t i = 0; ok && i < regions->count; i++) {
        struct region region = regions->items[i];
        ok = download(regions, words, region.base, MIN(region.bytes, REGION_TABLE_BYTES), err);
        if (ok && region.bytes <= REGION_TABLE_BYTES)
            ok = add_pointers(regions, "region", i, words, region.bytes, err);
        else if (ok && seems_to_hold_pointers(regions, words))
            log_record("region_unfollowed=%zu", i);
    }
    free(words);
    return ok;
}

static int open_copy(const struct regions *regions, size_t index, bool is_after, int flags)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, is_after ? "%s/" REGION_AFTER : "%s/" REGION_BEFORE, regions->folder, index);
    return open(path, flags | O_CLOEXEC, 0666);
}

static bool save(const struct regions *regions, size_t index, bool is_after, char *chunk, struct error *err)
{
    struct region region = regions->items[index];
    struct rlimit allowed;
    /* A write past this limit would kill the program. */
    if (getrlimit(RLIMIT_FSIZE, &allowed) == 0 && REGION_HEADER_BYTES + region.bytes > allowed.rlim_cur)
        return error_set(err, ERROR_MACHINE, "a buffer of %s exceeds the limit on file sizes (ulimit -f)",
                         format_bytes(region.bytes).text);
    int file = open_copy(regions, index, is_after, O_WRONLY | O_CREAT | O_TRUNC);
    if (file < 0)
        return error_errno(err, "cannot write its data");
    bool ok = true;
    for (size_t done = 0; ok && done < region.bytes; done += CHUNK_BYTES) {
        size_t bytes = MIN(CHUNK_BYTES, region.bytes - done);
        ok = download(regions, chunk, region.base + done, bytes, err);
        if (ok && pwrite(file, chunk, bytes, (off_t)(REGION_HEADER_BYTES + done)) != (ssize_t)bytes)
            ok = error_set(err, ERROR_MACHINE, "cannot write its data: the disk may be full");
    }
    if (close(file) != 0)
        return error_errno(err, "cannot write its data");
    return ok;
}

bool regions_save_before(const struct regions *regions, uint64_t limit, struct error *err)
{
    uint64_t total = 0;
    for (size_t i = 0; i < regions->count; i++)
        total += regions->items[i].bytes;
    if (total > limit)
        return error_set(err, ERROR_INPUT, "its allocations hold %s, which is more than --max-bytes, %s",
                         format_bytes(total).text, format_bytes(limit).text);
    char *chunk = memory_new(CHUNK_BYTES, 1);
    bool ok = true;
    for (size_t i = 0; ok && i < regions->count; i++)
        ok = save(regions, i, false, chunk, err);
    free(chunk);
    return ok;
}

/* The bytes from `first` to before `end`. The end is zero if nothing changed. */
struct changes {
    size_t first, end;
};

/* Widens the changes to the bytes that differ in this chunk, which starts at `offset`. */
static void note_changes(const char *now, const char *before, size_t bytes, size_t offset,
                         struct changes *changes)
{
    if (memcmp(now, before, bytes) == 0)
        return;
    if (!changes->end) {
        size_t first = 0;
        while (now[first] == before[first])
            first++;
        changes->first = offset + first;
    }
    size_t end = bytes;
    while (now[end - 1] == before[end - 1])
        end--;
    changes->end = offset + end;
}

/* `chunks` has room for two. */
static bool find_changes(const struct regions *regions, size_t index, char *chunks, struct changes *changes,
                         struct error *err)
{
    struct region region = regions->items[index];
    char *now = chunks, *before = chunks + CHUNK_BYTES;
    int file = open_copy(regions, index, false, O_RDONLY);
    bool ok = true;
    for (size_t done = 0; ok && done < region.bytes; done += CHUNK_BYTES) {
        size_t bytes = MIN(CHUNK_BYTES, region.bytes - done);
        ok = download(regions, now, region.base + done, bytes, err);
        if (ok && pread(file, before, bytes, (off_t)(REGION_HEADER_BYTES + done)) != (ssize_t)bytes)
            ok = error_errno(err, "cannot read its data back");
        if (ok)
            note_changes(now, before, bytes, done, changes);
    }
    if (file >= 0)
        close(file);
    return ok;
}

bool regions_save_after(const struct regions *regions, struct error *err)
{
    char *chunks = memory_new(CHUNK_BYTES, 2);
    bool ok = true;
    for (size_t i = 0; ok && i < regions->count; i++) {
        struct changes changes = {0};
        ok = find_changes(regions, i, chunks, &changes, err);
        if (!ok || !changes.end)
            continue;
        ok = save(regions, i, true, chunks, err);
        if (ok)
            log_record("region_changed=%zu %zu %zu", i, changes.first, changes.end);
    }
    free(chunks);
    return ok;
}
