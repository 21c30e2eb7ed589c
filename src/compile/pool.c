/* One thread drives each compiler process, so the caller's own loop can block on the GPU. */
#include "compile/pool.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/resources.h"
#include "base/scratch.h"
#include "compile/cache.h"
#include "compile/compiler.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    COMPILER_MEMORY_BYTES = 512 << 20, /* with CUB's headers */
    IDLE_IMAGE_BYTES = 32 << 20,       /* kept for variants that share an image */
    POLL_MILLISECONDS = 5,
    WAIT_NS = 50000000,
};

enum job_state { JOB_ABSENT, JOB_QUEUED, JOB_RUNNING, JOB_DONE };

struct job {
    struct key key;
    enum job_state state;
    size_t holders;
    bool internal;
    struct arena arena;
    struct unit unit;
    struct image *image;
    size_t image_bytes;
    TAILQ_ENTRY(job) link; /* in the queue, or among the idle */
};
TAILQ_HEAD(jobs, job);

struct compiler_slot {
    struct pool *pool;
    pthread_t thread;
    struct child child;
    struct short_text last_ending;
    struct arena arena;
    struct scratch scratch;
};

struct pool {
    const struct context *context;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_news;
    struct toolchain toolchain;
    uint64_t timeout_ns;
    struct arena arena;
    struct cache cache;
    struct compiler_slot *slots;
    uint32_t size, started;
    struct job **all;
    size_t job_count;
    struct map by_key;
    struct jobs queue, idle;
    size_t backlog, held, running, idle_bytes;
    uint64_t compiled, busy_ns, finished;
    bool closing, distrusts_cache;
    size_t quietening;    /* threads that are in pool_quieten */
    struct error failure; /* its kind is zero while there is none */
};

struct pool *pool_new(const struct context *context, const struct toolchain *toolchain, uint32_t processes,
                      uint64_t timeout_ns)
{
    struct pool *pool = memory_new(1, sizeof *pool);
    struct resources available = resources_available();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->has_news, NULL);
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->idle);
    pool->context = context;
    pool->toolchain = *toolchain;
    pool->timeout_ns = timeout_ns;
    pool->size = processes
                     ? processes
                     : (uint32_t)MAX(1, MIN(available.cores, available.memory_bytes / COMPILER_MEMORY_BYTES));
    pool->slots = arena_new(&pool->arena, pool->size, sizeof *pool->slots);
    cache_open(&pool->cache, context->cache_folder, context->cache_bytes);
    return pool;
}

static void forget(struct job *job)
{
    arena_free(&job->arena);
    job->image = NULL;
    job->state = JOB_ABSENT;
}

static void make_idle(struct pool *pool, struct job *job)
{
    TAILQ_INSERT_TAIL(&pool->idle, job, link);
    pool->idle_bytes += job->image_bytes;
    while (pool->idle_bytes > IDLE_IMAGE_BYTES) {
        struct job *oldest = TAILQ_FIRST(&pool->idle);
        TAILQ_REMOVE(&pool->idle, oldest, link);
        pool->idle_bytes -= oldest->image_bytes;
        forget(oldest);
    }
}

static bool is_wanted(struct pool *pool, const struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    bool wanted = !pool->closing && (job->holders || !pool->quietening);
    pthread_mutex_unlock(&pool->lock);
    return wanted;
}

enum ending { ENDED_WITH_IMAGE, ENDED_WITH_ERROR, ENDED_LOST, ENDED_LATE, ENDED_UNWANTED };

static enum ending exchange(struct compiler_slot *slot, struct job *job, struct buf *reply, struct error *err)
{
    struct pool *pool = slot->pool;
    struct wire request = {0};
    wire_toolchain(&request, &pool->toolchain);
    wire_text(&request, &slot->scratch.path);
    wire_unit(&request, &job->unit);
    bool sent = channel_send(slot->child.channel, COMPILER_REQUEST, &request.out);
    buf_free(&request.out);
    for (uint64_t start = clock_ns(); sent && !channel_wait(slot->child.channel, POLL_MILLISECONDS);) {
        /* A cancellation fails the whole pool, so that it starts nothing more. */
        if (!context_check(pool->context, err) || !is_wanted(pool, job))
            return ENDED_UNWANTED;
        if (clock_ns() - start > pool->timeout_ns)
            return ENDED_LATE;
    }
    uint32_t kind = 0;
    if (!sent || !channel_receive(slot->child.channel, &kind, reply))
        return ENDED_LOST;
    return kind == COMPILER_IMAGE ? ENDED_WITH_IMAGE : ENDED_WITH_ERROR;
}

static void decode_image(struct job *job, const struct buf *bytes)
{
    struct wire wire = wire_reader(bytes->data, bytes->size, &job->arena);
    job->image = arena_new(&job->arena, 1, sizeof *job->image);
    job->image_bytes = bytes->size;
    wire_image(&wire, job->image);
}

/* A compiler that dies or takes too long costs one variant, and says nothing certain about its source. */
static void blame_compiler(struct compiler_slot *slot, struct job *job, enum ending ending)
{
    struct short_text how = slot->child.pid ? child_stop(&slot->child) : slot->last_ending;
    job->image = arena_new(&job->arena, 1, sizeof *job->image);
    job->image->log = job->image->ptx = "";
    job->image->reason = ending == ENDED_LATE
                             ? arena_printf(&job->arena, "the compiler took longer than %s",
                                            format_duration((double)slot->pool->timeout_ns).text)
                             : arena_printf(&job->arena, "the compiler died (%s)", how.text);
    job->image_bytes = sizeof *job->image;
}

/* nvcc cannot work without a folder. Precompiled headers only save time, so they can do without. */
static bool open_scratch(struct compiler_slot *slot, const struct source *source, struct error *err)
{
    struct error ignored;
    if (slot->scratch.path)
        return true;
    if (source->compiler == COMPILER_NVCC)
        return scratch_open(&slot->scratch, &slot->arena, err);
    if (source->prologue_size && !source->self_contained)
        scratch_open(&slot->scratch, &slot->arena, &ignored);
    return true;
}

static bool start_compiler(struct compiler_slot *slot, const struct source *source, struct error *err)
{
    /* NVRTC frees and takes again tens of megabytes for each unit. Keeping them saves a tenth of its time. */
    static const char *keep_memory[] = {
        "GLIBC_TUNABLES=glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432:"
        "glibc.malloc.top_pad=16777216:glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000"};
    if (!open_scratch(slot, source, err))
        return false;
    return slot->child.pid || child_start(&slot->child, slot->pool->context->helper_path, COMPILER_ROLE,
                                          &(struct texts){keep_memory, 1}, err);
}

/* A compiler that is killed from outside, as by the OOM killer, gets a second try. */
static enum ending exchange_until_answered(struct compiler_slot *slot, struct job *job, struct buf *reply,
                                           struct error *err)
{
    enum ending ending = exchange(slot, job, reply, err);
    if (ending == ENDED_LOST)
        slot->last_ending = child_stop(&slot->child);
    if (ending != ENDED_LOST || !slot->child.was_killed)
        return ending;
    return start_compiler(slot, job->unit.source, err) ? exchange(slot, job, reply, err) : ENDED_UNWANTED;
}

/* Runs without the lock. Leaves the job with no image if it was unwanted, or on an error. */
static bool compile(struct compiler_slot *slot, struct job *job, struct error *err)
{
    if (!start_compiler(slot, job->unit.source, err))
        return false;
    struct buf reply = {0};
    enum ending ending = exchange_until_answered(slot, job, &reply, err);
    if (ending == ENDED_WITH_IMAGE) {
        decode_image(job, &reply);
        /* nvcc can fail for want of disk or a host compiler, and a header may be installed later. */
        bool lasting = job->image->built ||
                       (!job->image->source_at_fault && job->unit.source->compiler != COMPILER_NVCC);
        if (lasting)
            cache_save(&slot->pool->cache, job->key, &reply);
    } else if (ending == ENDED_WITH_ERROR) {
        struct wire wire = wire_reader(reply.data, reply.size, &job->arena);
        WIRE(&wire, *err);
    } else if (ending == ENDED_UNWANTED) {
        child_stop(&slot->child);
    } else {
        blame_compiler(slot, job, ending);
    }
    buf_free(&reply);
    return ending == ENDED_WITH_IMAGE;
}

static void enqueue(struct pool *pool, struct job *job)
{
    job->state = JOB_QUEUED;
    TAILQ_INSERT_TAIL(&pool->queue, job, link);
    pool->backlog++;
    pthread_cond_signal(&pool->has_work);
}

static void finish(struct pool *pool, struct job *job, bool compiled, const struct error *err)
{
    pool->backlog--;
    pool->running--;
    pool->finished++;
    pool->compiled += compiled && !job->internal;
    pool->busy_ns += compiled ? job->image->compile_ns : 0;
    if (err->kind)
        pool->failure = *err;
    job->state = JOB_DONE;
    if (!job->image && job->holders)
        enqueue(pool, job);
    else if (!job->image)
        forget(job);
    else if (!job->holders)
        make_idle(pool, job);
    pthread_cond_broadcast(&pool->has_news);
}

static void *serve_queue(void *argument)
{
    struct compiler_slot *slot = argument;
    struct pool *pool = slot->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct job *job = pool->failure.kind ? NULL : TAILQ_FIRST(&pool->queue);
        if (!job) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        TAILQ_REMOVE(&pool->queue, job, link);
        job->state = JOB_RUNNING;
        pool->running++;
        pthread_mutex_unlock(&pool->lock);
        struct error err = {0};
        struct buf cached = {0};
        bool hit = (job->internal || !pool->distrusts_cache) && cache_load(&pool->cache, job->key, &cached);
        if (hit)
            decode_image(job, &cached);
        buf_free(&cached);
        bool compiled = !hit && compile(slot, job, &err);
        pthread_mutex_lock(&pool->lock);
        finish(pool, job, compiled, &err);
    }
    pthread_mutex_unlock(&pool->lock);
    child_stop(&slot->child);
    scratch_close(&slot->scratch);
    arena_free(&slot->arena);
    return NULL;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->started; i++)
        pthread_join(pool->slots[i].thread, NULL);
    cache_trim(&pool->cache);
    for (size_t i = 0; i < pool->job_count; i++)
        forget(pool->all[i]);
    free(pool->all);
    map_free(&pool->by_key);
    arena_free(&pool->arena);
    free(pool);
}

void pool_bypass_cache(struct pool *pool)
{
    pool->cache.folder = NULL;
}

void pool_distrust_cache(struct pool *pool)
{
    pool->distrusts_cache = true;
}

uint32_t pool_size(const struct pool *pool)
{
    return pool->size;
}

struct pool_counts pool_count(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_counts counts = {pool->backlog, pool->held, pool->compiled, pool->busy_ns};
    pthread_mutex_unlock(&pool->lock);
    return counts;
}

static void wait_for_news(struct pool *pool)
{
    uint64_t deadline = clock_ns() + WAIT_NS;
    struct timespec until = {(time_t)(deadline / SECOND_NS), (long)(deadline % SECOND_NS)};
    pthread_cond_clockwait(&pool->has_news, &pool->lock, CLOCK_MONOTONIC, &until);
}

void pool_quieten(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->quietening++;
    while (pool->running)
        wait_for_news(pool);
    pool->quietening--;
    pthread_mutex_unlock(&pool->lock);
}

bool pool_wait(struct pool *pool, uint64_t *finished_seen, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->finished == *finished_seen && !pool->failure.kind)
        wait_for_news(pool);
    *finished_seen = pool->finished;
    bool ok = !pool->failure.kind;
    if (!ok)
        *err = pool->failure;
    pthread_mutex_unlock(&pool->lock);
    return context_check(pool->context, err) && ok;
}

static void start_slot(struct pool *pool)
{
    struct compiler_slot *slot = &pool->slots[pool->started];
    slot->pool = pool;
    if (pthread_create(&slot->thread, NULL, serve_queue, slot) == 0)
        pool->started++;
    else if (!pool->started)
        error_write(&pool->failure, ERROR_MACHINE, "cannot start a thread");
}

static struct job *job_for(struct pool *pool, struct key key)
{
    size_t index = pool->job_count;
    if (!map_find(&pool->by_key, key, &index)) {
        map_put(&pool->by_key, key, index);
        pool->all = memory_grow(pool->all, pool->job_count++, sizeof(void *));
        pool->all[index] = arena_copy(&pool->arena, &(struct job){.key = key}, sizeof(struct job));
    }
    return pool->all[index];
}

struct job *pool_submit(struct pool *pool, const struct unit *unit)
{
    struct key key = unit_key(unit, unit->source->internal ? pool->toolchain.nvrtc_key : pool->toolchain.key);
    pthread_mutex_lock(&pool->lock);
    struct job *job = job_for(pool, key);
    if (job->state == JOB_ABSENT) {
        job->unit = unit_copy(unit, &job->arena);
        job->internal = unit->source->internal;
        enqueue(pool, job);
        if (pool->started < MIN(pool->size, pool->backlog))
            start_slot(pool);
    } else if (job->state == JOB_DONE && !job->holders) {
        TAILQ_REMOVE(&pool->idle, job, link);
        pool->idle_bytes -= job->image_bytes;
    }
    pool->held += job->holders++ == 0;
    pthread_mutex_unlock(&pool->lock);
    return job;
}

const struct image *pool_image(struct pool *pool, const struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    const struct image *image = job->state == JOB_DONE ? job->image : NULL;
    pthread_mutex_unlock(&pool->lock);
    return image;
}

void pool_release(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    pool->held -= --job->holders == 0;
    if (!job->holders && job->state == JOB_DONE) {
        make_idle(pool, job);
    } else if (!job->holders && job->state == JOB_QUEUED) {
        TAILQ_REMOVE(&pool->queue, job, link);
        pool->backlog--;
        forget(job);
    }
    pthread_mutex_unlock(&pool->lock);
}
