#include "inject/library/regions.h"

#include "base/text.h"
#include "inject/library/jobs.h"
#include "inject/library/log.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

/* Of a pool that is too large to save, this share of the limit is saved from each pointer on. */
enum { WINDOWS_IN_LIMIT = 4 };

/* Regions that overlap are equal. */
static int compare_regions(const void *left, const void *right)
{
    const struct span *a = &((const struct region *)left)->span, *b = &((const struct region *)right)->span;
    return (a->base >= b->base + b->bytes) - (b->base >= a->base + a->bytes);
}

static const struct region *find_overlap(const struct regions *regions, uint64_t base, uint64_t bytes)
{
    struct region **found =
        tfind(&(struct region){.span = {base, bytes, MEMORY_DEVICE}}, &regions->tree, compare_regions);
    return found ? *found : NULL;
}

static bool is_known(const struct regions *regions, struct span span)
{
    for (size_t i = 0; span.memory == MEMORY_ARRAY && i < regions->count; i++)
        if (regions->items[i]->span.base == span.base)
            return true;
    return span.memory != MEMORY_ARRAY && find_overlap(regions, span.base, span.bytes);
}

static bool add(struct regions *regions, struct region region, bool is_cut, const char *symbol,
                struct error *err)
{
    uint64_t limit = jobs_settings()->byte_limit;
    if (regions->is_following && regions->bytes + region.span.bytes > limit) {
        if (!regions->has_left_out)
            log_record("left_out=%zu", regions->job);
        regions->has_left_out = true;
        return true;
    }
    regions->bytes += region.span.bytes;
    if (regions->bytes > limit)
        return error_set(err, ERROR_INPUT,
                         "its allocations hold at least %s, which is more than --max-bytes, %s",
                         format_bytes(regions->bytes).text, format_bytes(limit).text);
    if (regions->count == REGION_LIMIT)
        return error_set(err, ERROR_INPUT, "it reaches more allocations than the limit of %d", REGION_LIMIT);
    region.number = regions->count;
    struct region *kept = arena_copy(&regions->arena, &region, sizeof region);
    regions->items = arena_grow(&regions->arena, regions->items, regions->count, sizeof(void *));
    regions->items[regions->count++] = kept;
    log_record("region=%zu %" PRIu64 " %" PRIu64 " %d %d %s", regions->job, region.span.base,
               region.span.bytes, (int)region.span.memory, is_cut, symbol);
    return region.span.memory == MEMORY_ARRAY || tsearch(kept, &regions->tree, compare_regions) ||
           error_set(err, ERROR_MACHINE, "out of memory");
}

bool regions_add(struct regions *regions, struct region region, const char *symbol, struct error *err)
{
    return is_known(regions, region.span) || add(regions, region, false, symbol, err);
}

/* It may be just past an allocation, as the end of a range is. */
static bool locate(uint64_t *address, struct span *span)
{
    return allocations_find(*address, span) || allocations_find(--*address, span);
}

static bool must_cut(const struct regions *regions, struct span span)
{
    uint64_t limit = jobs_settings()->byte_limit;
    return (regions->cuts_pools || regions->bytes + span.bytes > limit) && span.bytes % POOL_GRANULE == 0 &&
           span.bytes > limit / WINDOWS_IN_LIMIT;
}

bool regions_add_pointer(struct regions *regions, uint64_t word, struct error *err)
{
    struct span span;
    if (find_overlap(regions, word, 1) || !locate(&word, &span) || find_overlap(regions, word, 1))
        return true;
    if (!must_cut(regions, span) && !find_overlap(regions, span.base, span.bytes))
        return add(regions, (struct region){.span = span}, false, "", err);
    uint64_t end = MIN(span.base + span.bytes, word + MAX(jobs_settings()->byte_limit / WINDOWS_IN_LIMIT, 1));
    for (const struct region *next; (next = find_overlap(regions, word, end - word));)
        end = next->span.base;
    return add(regions, (struct region){.span = {word, end - word, span.memory}}, true, "", err);
}

static int highest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

/* From the highest, so that each part of a pool ends where the next one starts. */
bool regions_add_pointers(struct regions *regions, uint64_t *words, size_t count, struct error *err)
{
    uint64_t total = regions->bytes, counted = 0;
    qsort(words, count, sizeof *words, highest_first);
    for (size_t i = 0; i < count; i++) {
        struct span span;
        if (!find_overlap(regions, words[i], 1) && allocations_find(words[i], &span) &&
            span.base != counted) {
            total += span.bytes;
            counted = span.base;
        }
    }
    regions->cuts_pools |= total > jobs_settings()->byte_limit;
    for (size_t i = 0; i < count; i++)
        if (!regions_add_pointer(regions, words[i], err))
            return false;
    return true;
}

bool regions_follow(struct regions *regions, const struct region *from, const uint64_t *words, size_t count,
                    bool *holds_pointers, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!allocations_may_hold(words[i]) || (i && words[i] == words[i - 1]))
            continue;
        size_t count_before = regions->count;
        regions->is_following = true;
        bool ok = regions_add_pointer(regions, words[i], err);
        regions->is_following = false;
        if (!ok)
            return false;
        if (!find_overlap(regions, words[i], 1))
            continue;
        if (regions->logged_pointers++ < LOGGED_POINTER_LIMIT || !*holds_pointers ||
            regions->count > count_before)
            log_record("pointer=%zu %zu %" PRIu64, regions->job, from->number, words[i]);
        *holds_pointers = true;
    }
    return true;
}
