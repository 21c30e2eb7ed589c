#include "inject/library/activity.h"

#include "base/buf.h"
#include "inject/library/log.h"
#include "inject/protocol.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct tally {
    const struct cupti_kernel *first;
    uint64_t count, from_graphs, total_ns;
};

static const struct cupti *cupti;
static unsigned watched_kinds;
static struct {
    _Atomic uint64_t start, end;
} windows[JOB_LIMIT];

void activity_start(const struct cupti *opened, unsigned watched)
{
    cupti = opened;
    watched_kinds = watched;
}

uint64_t activity_open_window(size_t job)
{
    uint64_t now = 0;
    cupti->timestamp(&now);
    windows[job].start = windows[job].start ? windows[job].start : now;
    windows[job].end = UINT64_MAX;
    return now;
}

void activity_close_window(size_t job)
{
    uint64_t now = 0;
    cupti->timestamp(&now);
    windows[job].end = now;
}

/* Zero if either time is missing. */
static uint64_t duration_ns(uint64_t start, uint64_t end)
{
    return start && end > start ? end - start : 0;
}

static const char *jit_key(const struct cupti_jit *jit)
{
    if (jit->operation == CUPTI_JIT_COMPILE)
        return "compile";
    return jit->operation == CUPTI_JIT_CACHE_LOAD ? "load" : "store";
}

static void log_jit(uint8_t *buffer, size_t used)
{
    for (const uint32_t *kind = NULL; cupti->next_record(buffer, used, &kind) == 0;) {
        const struct cupti_jit *jit = (const struct cupti_jit *)kind;
        if (*kind == CUPTI_KIND_JIT)
            log_record("%s=%" PRIu64, jit_key(jit), duration_ns(jit->start, jit->end));
    }
}

static bool are_alike(const struct cupti_kernel *a, const struct cupti_kernel *b)
{
    return memcmp(a->grid, b->grid, sizeof a->grid) == 0 &&
           memcmp(a->block, b->block, sizeof a->block) == 0 && a->dynamic_shared == b->dynamic_shared &&
           strcmp(a->name, b->name) == 0;
}

static void log_if_watched(const struct cupti_kernel *kernel)
{
    bool is_watched = false;
    for (size_t job = 0; job < JOB_LIMIT; job++)
        is_watched |= kernel->start >= windows[job].start && kernel->start < windows[job].end;
    if (is_watched)
        log_record("timed=%" PRIu64 " %" PRIu64 " %u %d %s", kernel->start,
                   duration_ns(kernel->start, kernel->end), kernel->registers, kernel->cache_preference & 0xF,
                   kernel->name);
}

/* Sums the kernels by name and shape, so that the log grows far more slowly than the launches. */
static void log_kernels(uint8_t *buffer, size_t used)
{
    struct arena arena = {0};
    struct tally *tallies = NULL;
    size_t count = 0;
    for (const uint32_t *kind = NULL; cupti->next_record(buffer, used, &kind) == 0;) {
        const struct cupti_kernel *kernel = (const struct cupti_kernel *)kind;
        size_t i = 0;
        if (*kind != CUPTI_KIND_KERNEL || !kernel->name)
            continue;
        log_if_watched(kernel);
        while (i < count && !are_alike(tallies[i].first, kernel))
            i++;
        if (i == count)
            ARENA_PUSH(&arena, tallies, count)->first = kernel;
        tallies[i].count++;
        tallies[i].from_graphs += kernel->graph_node != 0;
        tallies[i].total_ns += duration_ns(kernel->start, kernel->end);
    }
    for (size_t i = 0; i < count; i++) {
        const struct cupti_kernel *kernel = tallies[i].first;
        log_record("ran=%" PRIu64 " %" PRIu64 " %" PRIu64 " %d %d %d %d %d %d %d %s", tallies[i].count,
                   tallies[i].from_graphs, tallies[i].total_ns, kernel->grid[0], kernel->grid[1],
                   kernel->grid[2], kernel->block[0], kernel->block[1], kernel->block[2],
                   kernel->dynamic_shared, kernel->name);
    }
    arena_free(&arena);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* Each only once, so that a long run leaves a short log. */
static void log_kernel_names(uint8_t *buffer, size_t used)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct arena arena;
    static void *logged;
    pthread_mutex_lock(&lock);
    for (const uint32_t *kind = NULL; cupti->next_record(buffer, used, &kind) == 0;) {
        const char *name = *kind == CUPTI_KIND_KERNEL ? ((const struct cupti_kernel *)kind)->name : NULL;
        if (name && !tfind(name, &logged, compare_names) &&
            tsearch(arena_text(&arena, name), &logged, compare_names))
            log_record("kernel=%s", name);
    }
    pthread_mutex_unlock(&lock);
}

/* When the GPU was busy: one record for the buffer, with "IS_COPY START LENGTH" for each piece of work. */
static void log_busy_times(uint8_t *buffer, size_t used)
{
    struct buf text = {0};
    uint64_t previous = 0; /* each start is counted from the one before, which keeps the log short */
    for (const uint32_t *kind = NULL; cupti->next_record(buffer, used, &kind) == 0;) {
        bool is_copy = *kind == CUPTI_KIND_COPY || *kind == CUPTI_KIND_MEMSET;
        if (!is_copy && *kind != CUPTI_KIND_KERNEL)
            continue;
        uint64_t start = is_copy ? ((const struct cupti_copy *)kind)->start
                                 : ((const struct cupti_kernel *)kind)->start,
                 end = is_copy ? ((const struct cupti_copy *)kind)->end
                               : ((const struct cupti_kernel *)kind)->end;
        if (!duration_ns(start, end))
            continue;
        buf_printf(&text, "%d %" PRId64 " %" PRIu64 " ", is_copy, (int64_t)(start - previous), end - start);
        previous = start;
    }
    if (text.size)
        log_record("busy=%s", text.data);
    buf_free(&text);
}

void activity_log(uint8_t *buffer, size_t used)
{
    if (watched_kinds & WATCH_KERNELS)
        log_kernels(buffer, used);
    if (watched_kinds & WATCH_COPIES)
        log_busy_times(buffer, used);
    if (watched_kinds & WATCH_JIT) {
        log_jit(buffer, used);
        log_kernel_names(buffer, used);
    }
}
