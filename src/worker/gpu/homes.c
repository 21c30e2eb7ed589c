#include "worker/gpu/homes.h"

#include <stdlib.h>
#include <string.h>

/* The driver honours a wish for an address only if the range is aligned to the first of these. */
enum { RESERVATION_BYTES = 32 << 20, PAGE_BYTES = 4096 };

static uint64_t bytes_of(const struct buffer *buffer)
{
    return buffer->count * type_bytes(buffer->type);
}

static int lowest_first(const void *left, const void *right)
{
    uint64_t a = (*(const struct buffer *const *)left)->address,
             b = (*(const struct buffer *const *)right)->address;
    return (a > b) - (a < b);
}

bool site_map(const struct gpu *gpu, struct site *site)
{
    const CUmemLocation here = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->device};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = here};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr start = 0;
    if (driver.cuMemAddressReserve(&start, site->bytes + site->fence_bytes, 0, site->wanted, 0) !=
        CUDA_SUCCESS)
        return false;
    bool is_made = (!site->wanted || start == site->wanted) &&
                   driver.cuMemCreate(&memory, site->bytes, &properties, 0) == CUDA_SUCCESS;
    bool is_mapped = is_made && driver.cuMemMap(start, site->bytes, 0, memory, 0) == CUDA_SUCCESS;
    if (is_made)
        driver.cuMemRelease(memory); /* the mapping keeps it */
    if (is_mapped && driver.cuMemSetAccess(start, site->bytes,
                                           &(CUmemAccessDesc){here, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                                           1) == CUDA_SUCCESS) {
        site->start = start;
        return true;
    }
    if (is_mapped)
        driver.cuMemUnmap(start, site->bytes);
    driver.cuMemAddressFree(start, site->bytes + site->fence_bytes);
    return false;
}

static bool map_without_spare(const struct gpu *gpu, struct site *site)
{
    struct site smaller = {.wanted = site->wanted + site->spare_bytes,
                           .bytes = site->bytes - site->spare_bytes};
    if (!site->spare_bytes || !site_map(gpu, &smaller))
        return false;
    *site = smaller;
    return true;
}

static bool allocate_site(struct gpu *gpu, struct site *site)
{
    void *host = NULL;
    gpu->beat(gpu, false);
    if (site->kind == SITE_PINNED) { /* with unified addressing, kernels use the host's own address for it */
        if (driver.cuMemHostAlloc(&host, site->bytes, CU_MEMHOSTALLOC_DEVICEMAP) == CUDA_SUCCESS)
            site->start = (CUdeviceptr)host;
    } else if (!site_map(gpu, site) && !map_without_spare(gpu, site)) {
        site->kind = SITE_MOVED;
        if (driver.cuMemAlloc(&site->start, site->bytes) != CUDA_SUCCESS)
            site->start = 0;
    }
    return site->start && gpu_queue_clear(gpu, site->start, site->bytes);
}

/* A pinned buffer with no address gets one that is not zero, and a site of its own. */
static uint64_t wanted_address(const struct buffer *buffer)
{
    return buffer->address ? buffer->address : GUARD_BYTES;
}

/* Gives the site that takes this buffer too. The buffers come in the order of their addresses. */
static size_t cover(struct dataset *dataset, const struct buffer *buffer, size_t *last_of_kind)
{
    uint64_t unit = buffer->is_pinned ? PAGE_BYTES : RESERVATION_BYTES, address = wanted_address(buffer);
    uint64_t start = (address - GUARD_BYTES) / unit * unit,
             end = round_up(address + bytes_of(buffer) + GUARD_BYTES, unit);
    struct site *site = *last_of_kind < dataset->site_count ? &dataset->sites[*last_of_kind] : NULL;
    if (!site || !buffer->address || start > site->wanted + site->bytes) {
        *last_of_kind = dataset->site_count;
        site = HEAP_PUSH(dataset->sites, dataset->site_count);
        *site = (struct site){.wanted = start,
                              .spare_bytes = address / unit * unit - start,
                              .kind = buffer->is_pinned ? SITE_PINNED : SITE_MAPPED};
    }
    site->bytes = MAX(site->bytes, end - site->wanted);
    return *last_of_kind;
}

/* Neighbours share the gap between them. */
static void share_room(struct dataset *dataset, size_t index, const struct site *site)
{
    const struct workload *workload = dataset->workload;
    struct array *array = &dataset->arrays[index];
    CUdeviceptr end = array->home + bytes_of(&workload->buffers[index]);
    array->room_before = dataset->is_bare ? 0 : MIN(GUARD_BYTES, array->home - site->start);
    array->room_after = dataset->is_bare ? 0 : GUARD_BYTES;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        CUdeviceptr other = dataset->arrays[i].home, other_end = other + bytes_of(&workload->buffers[i]);
        if (other && i != index && other >= end)
            array->room_after = MIN(array->room_after, (other - end) / 2);
        if (other && i != index && other_end <= array->home)
            array->room_before = MIN(array->room_before, (array->home - other_end) / 2);
    }
}

bool homes_open(struct gpu *gpu, struct dataset *dataset, struct texts *warnings)
{
    const struct workload *workload = dataset->workload;
    const struct buffer *placed[BUFFER_SLOTS];
    size_t count = 0, site_of[BUFFER_SLOTS], last[2] = {SIZE_MAX, SIZE_MAX};
    for (size_t i = 0; i < workload->buffer_count; i++)
        if (buffer_is_placed(&workload->buffers[i]))
            placed[count++] = &workload->buffers[i];
    qsort(placed, count, sizeof(void *), lowest_first);
    for (size_t i = 0; i < count; i++)
        site_of[i] = cover(dataset, placed[i], &last[placed[i]->is_pinned]);
    for (size_t i = 0; i < dataset->site_count; i++) {
        if (!allocate_site(gpu, &dataset->sites[i]))
            return false;
        if (dataset->sites[i].kind == SITE_MOVED && !workload->label[0])
            texts_add_once(
                warnings, &gpu->arena,
                "one of the `addresses` could not be had, so its buffer was moved, and so was each pointer "
                "to it in the arguments and the data files");
    }
    for (size_t i = 0; i < count; i++) {
        const struct site *site = &dataset->sites[site_of[i]];
        struct array *array = &dataset->arrays[placed[i] - workload->buffers];
        array->home = site->start + (wanted_address(placed[i]) - site->wanted);
        dataset->is_relocated |= placed[i]->address && array->home != placed[i]->address;
    }
    for (size_t i = 0; i < count; i++)
        share_room(dataset, (size_t)(placed[i] - workload->buffers), &dataset->sites[site_of[i]]);
    return true;
}

void site_free(const struct site *site)
{
    if (site->start && site->kind == SITE_MAPPED) {
        driver.cuMemUnmap(site->start, site->bytes);
        driver.cuMemAddressFree(site->start, site->bytes + site->fence_bytes);
    } else if (site->start && site->kind == SITE_PINNED) {
        driver.cuMemFreeHost((void *)site->start);
    } else if (site->start) {
        driver.cuMemFree(site->start);
    }
}

void homes_close(struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->site_count; i++)
        site_free(&dataset->sites[i]);
    free(dataset->sites);
    dataset->sites = NULL;
    dataset->site_count = 0;
}

static uint64_t bytes_with_room(const struct array *array)
{
    return array->room_before + array->layout.plane_bytes + array->room_after;
}

bool home_queue_enter(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct array *array = &dataset->arrays[index];
    return !array->home || gpu_queue_copy(gpu, array->home - array->room_before,
                                          array_plane(array, 0) - array->room_before, bytes_with_room(array));
}

bool home_queue_leave(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct array *array = &dataset->arrays[index];
    return !array->home || gpu_queue_copy(gpu, array_plane(array, 0) - array->room_before,
                                          array->home - array->room_before, bytes_with_room(array));
}

/* A word just past a buffer belongs to it, unless another starts there. */
static uint64_t relocated(const struct dataset *dataset, uint64_t word)
{
    uint64_t moved = word;
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        uint64_t offset = word - buffer->address;
        if (buffer->address && offset < bytes_of(buffer))
            return dataset->arrays[i].home + offset;
        if (buffer->address && offset == bytes_of(buffer))
            moved = dataset->arrays[i].home + offset;
    }
    return moved;
}

void homes_relocate(const struct dataset *dataset, char *data, uint64_t bytes)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; dataset->is_relocated && i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        if (buffer->address && dataset->arrays[i].home != buffer->address) {
            lowest = MIN(lowest, buffer->address);
            highest = MAX(highest, buffer->address + bytes_of(buffer));
        }
    }
    for (uint64_t at = 0, word = 0; highest && at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        if (word >= lowest && word <= highest)
            memcpy(data + at, &(uint64_t){relocated(dataset, word)}, sizeof word);
    }
}
