/* One thread drives each compiler process, so the caller's own loop can block on the GPU. */
#include "compile/pool.h"

#include "base/clock.h"
#include "base/resources.h"
#include "compile/cache.h"
#include "compile/slot.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    COMPILER_MEMORY_BYTES = 512 << 20, /* with CUB's headers */
    IDLE_IMAGE_BYTES = 32 << 20,       /* kept for variants that share an image */
    WAIT_NS = 50000000,
};

enum job_state { JOB_ABSENT, JOB_DEFERRED, JOB_QUEUED, JOB_WAITING, JOB_RUNNING, JOB_DONE };

struct job {
    struct key key;
    enum job_state state;
    size_t holders;
    bool internal;
    bool is_part;      /* it makes PTX for other jobs */
    bool is_abandoned; /* it is stopped once nobody holds it */
    struct job *ptx;   /* that it holds, and starts from; may be null */
    struct arena arena;
    struct unit unit;
    struct image *image;
    size_t image_bytes;
    TAILQ_ENTRY(job) link; /* in the list for its state */
};
TAILQ_HEAD(jobs, job);

/* The thread of one compiler. */
struct pool_thread {
    struct pool *pool;
    pthread_t handle;
    struct compiler_slot slot;
    const struct job *job;
};

struct pool {
    const struct context *context;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_news;
    struct toolchain toolchain;
    uint64_t timeout_ns;
    struct arena arena;
    struct cache cache;
    struct pool_thread *threads;
    uint32_t size, started;
    struct job **all;
    size_t job_count;
    struct map by_key;
    struct jobs deferred, queue, waiting, idle;
    size_t backlog, waiting_count, held, running, idle_bytes;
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
    TAILQ_INIT(&pool->deferred);
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->idle);
    pool->context = context;
    pool->toolchain = *toolchain;
    pool->timeout_ns = timeout_ns;
    pool->size = processes
                     ? processes
                     : (uint32_t)MAX(1, MIN(available.cores, available.memory_bytes / COMPILER_MEMORY_BYTES));
    pool->threads = arena_new(&pool->arena, pool->size, sizeof *pool->threads);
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

static bool is_wanted(void *owner)
{
    const struct pool_thread *thread = owner;
    const struct job *job = thread->job;
    struct pool *pool = thread->pool;
    pthread_mutex_lock(&pool->lock);
    bool wanted = !pool->closing && (job->holders || (!pool->quietening && !job->is_abandoned));
    pthread_mutex_unlock(&pool->lock);
    return wanted;
}

static void decode_image(struct job *job, const struct buf *bytes)
{
    struct wire wire = wire_reader(bytes->data, bytes->size, &job->arena);
    job->image = arena_new(&job->arena, 1, sizeof *job->image);
    job->image_bytes = bytes->size;
    wire_image(&wire, job->image);
}

/* Runs without the lock. */
static bool load_cached(struct pool *pool, struct job *job)
{
    struct buf cached = {0};
    bool hit = (job->internal || !pool->distrusts_cache) && cache_load(&pool->cache, job->key, &cached);
    if (hit) {
        decode_image(job, &cached);
        job->image->compile_ns = 0;
    }
    buf_free(&cached);
    return hit;
}

/* Runs without the lock. Leaves the job with no image if it was unwanted, or on an error. */
static bool compile(struct pool_thread *thread, struct job *job, struct error *err)
{
    const struct image *ptx = job->ptx && job->ptx->image->built ? job->ptx->image : NULL;
    struct buf reply = {0};
    enum ending ending =
        slot_compile(&thread->slot, &(struct order){&job->unit, ptx, is_wanted, thread}, &reply, err);
    if (ending != ENDED_WITH_ERROR && ending != ENDED_UNWANTED)
        decode_image(job, &reply);
    /* nvcc can fail for want of disk or a host compiler, and a header may be installed later. */
    if (ending == ENDED_WITH_IMAGE &&
        (job->image->built || (!job->image->source_at_fault && job->unit.source->compiler != COMPILER_NVCC)))
        cache_save(&thread->pool->cache, job->key, &reply);
    buf_free(&reply);
    return ending == ENDED_WITH_IMAGE;
}

static void *serve_queue(void *argument);

static void start_thread(struct pool *pool)
{
    struct pool_thread *thread = &pool->threads[pool->started];
    *thread =
        (struct pool_thread){pool, .slot = {pool->context, &pool->toolchain, .timeout_ns = pool->timeout_ns}};
    if (pthread_create(&thread->handle, NULL, serve_queue, thread) == 0)
        pool->started++;
    else if (!pool->started)
        error_write(&pool->failure, ERROR_MACHINE, "cannot start a thread");
}

/* Work that another job has begun goes first. */
static void enqueue(struct pool *pool, struct job *job)
{
    job->state = JOB_QUEUED;
    if (job->ptx || job->is_part)
        TAILQ_INSERT_HEAD(&pool->queue, job, link);
    else
        TAILQ_INSERT_TAIL(&pool->queue, job, link);
    pool->backlog++;
    pthread_cond_signal(&pool->has_work);
    if (!pool->closing && pool->started < MIN(pool->size, pool->backlog))
        start_thread(pool);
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

static struct key key_for(const struct pool *pool, const struct unit *unit)
{
    return unit_key(unit, unit->source->internal ? pool->toolchain.nvrtc_key : pool->toolchain.key);
}

static void take_unit(struct job *job, const struct unit *unit, bool is_part)
{
    job->unit = unit_copy(unit, &job->arena);
    job->unit.hints = unit->hints;
    job->internal = unit->source->internal;
    job->is_part = is_part;
}

static struct job *hold(struct pool *pool, const struct unit *unit, struct key key, bool is_part)
{
    struct job *job = job_for(pool, key);
    if (job->state == JOB_DEFERRED)
        TAILQ_REMOVE(&pool->deferred, job, link);
    if (job->state == JOB_ABSENT)
        take_unit(job, unit, is_part);
    if (job->state == JOB_ABSENT || job->state == JOB_DEFERRED) {
        enqueue(pool, job);
    } else if (job->state == JOB_DONE && !job->holders) {
        TAILQ_REMOVE(&pool->idle, job, link);
        pool->idle_bytes -= job->image_bytes;
    }
    job->is_abandoned = false;
    pool->held += job->holders++ == 0;
    return job;
}

static void let_go(struct pool *pool, struct job *job);

static void let_go_of_ptx(struct pool *pool, struct job *job)
{
    if (!job->ptx)
        return;
    job->ptx->is_abandoned |= job->is_abandoned;
    let_go(pool, job->ptx);
    job->ptx = NULL;
}

static bool is_yet_to_run(const struct job *job)
{
    return job->state == JOB_DEFERRED || job->state == JOB_QUEUED || job->state == JOB_WAITING;
}

static void withdraw(struct pool *pool, struct job *job)
{
    if (job->state == JOB_DEFERRED) {
        TAILQ_REMOVE(&pool->deferred, job, link);
    } else if (job->state == JOB_WAITING) {
        TAILQ_REMOVE(&pool->waiting, job, link);
        pool->waiting_count--;
    } else {
        TAILQ_REMOVE(&pool->queue, job, link);
        pool->backlog--;
    }
    let_go_of_ptx(pool, job);
    forget(job);
}

static void let_go(struct pool *pool, struct job *job)
{
    pool->held -= --job->holders == 0;
    if (!job->holders && job->state == JOB_DONE)
        make_idle(pool, job);
    else if (!job->holders && is_yet_to_run(job))
        withdraw(pool, job);
}

static void wake_waiters(struct pool *pool, const struct job *ptx)
{
    for (struct job *job = TAILQ_FIRST(&pool->waiting), *next = NULL; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (job->ptx != ptx)
            continue;
        TAILQ_REMOVE(&pool->waiting, job, link);
        pool->waiting_count--;
        enqueue(pool, job);
    }
}

/* Gives the job the PTX that it shares with others. Until that is made, it leaves its compiler free. */
static void wait_for_ptx(struct pool *pool, struct job *job)
{
    const struct unit shared = unit_without_assembling(&job->unit, &job->arena);
    job->ptx = hold(pool, &shared, key_for(pool, &shared), true);
    job->state = JOB_WAITING;
    TAILQ_INSERT_TAIL(&pool->waiting, job, link);
    pool->waiting_count++;
    if (job->ptx->state == JOB_DONE)
        wake_waiters(pool, job->ptx);
}

static void finish(struct pool *pool, struct job *job, bool compiled)
{
    pool->finished++;
    pool->compiled += compiled && !job->internal && !job->is_part;
    pool->busy_ns += compiled ? job->image->compile_ns : 0;
    if (compiled && job->ptx)
        job->image->compile_ns += job->ptx->image->compile_ns;
    let_go_of_ptx(pool, job);
    job->state = JOB_DONE;
    if (!job->image && job->holders)
        enqueue(pool, job);
    else if (!job->image)
        forget(job);
    else if (!job->holders)
        make_idle(pool, job);
    else
        wake_waiters(pool, job);
}

/* Called with the lock, which it gives up while it works. */
static void serve(struct pool_thread *thread, struct job *job)
{
    struct pool *pool = thread->pool;
    struct error err = {0};
    TAILQ_REMOVE(&pool->queue, job, link);
    job->state = JOB_RUNNING;
    thread->job = job;
    pool->running++;
    pthread_mutex_unlock(&pool->lock);
    const bool hit = !job->ptx && load_cached(pool, job);
    const bool needs_ptx = !hit && !job->ptx && job->unit.hints.shares_ptx && !job->unit.ptx_only;
    const bool compiled = !hit && !needs_ptx && compile(thread, job, &err);
    pthread_mutex_lock(&pool->lock);
    pool->backlog--;
    pool->running--;
    if (err.kind)
        pool->failure = err;
    if (needs_ptx && (job->holders || !(pool->quietening || job->is_abandoned)))
        wait_for_ptx(pool, job);
    else
        finish(pool, job, compiled);
    pthread_cond_broadcast(&pool->has_news);
}

static void take_up_deferred(struct pool *pool)
{
    struct job *job = TAILQ_FIRST(&pool->deferred);
    if (!job)
        return;
    TAILQ_REMOVE(&pool->deferred, job, link);
    enqueue(pool, job);
}

static void *serve_queue(void *argument)
{
    struct pool_thread *thread = argument;
    struct pool *pool = thread->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (TAILQ_EMPTY(&pool->queue))
            take_up_deferred(pool);
        struct job *job = pool->failure.kind ? NULL : TAILQ_FIRST(&pool->queue);
        if (job)
            serve(thread, job);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    slot_close(&thread->slot);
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
        pthread_join(pool->threads[i].handle, NULL);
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
    struct pool_counts counts = {pool->backlog, pool->waiting_count, pool->held, pool->compiled,
                                 pool->busy_ns};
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
    for (size_t i = 0; i < pool->job_count; i++)
        if (!pool->all[i]->holders && is_yet_to_run(pool->all[i]))
            withdraw(pool, pool->all[i]);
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

struct job *pool_submit(struct pool *pool, const struct unit *unit)
{
    struct key key = key_for(pool, unit);
    pthread_mutex_lock(&pool->lock);
    struct job *job = hold(pool, unit, key, false);
    pthread_mutex_unlock(&pool->lock);
    return job;
}

void pool_compile_ahead(struct pool *pool, const struct unit *unit)
{
    struct key key = key_for(pool, unit);
    pthread_mutex_lock(&pool->lock);
    struct job *job = job_for(pool, key);
    if (job->state == JOB_ABSENT) {
        take_unit(job, unit, false);
        job->state = JOB_DEFERRED;
        TAILQ_INSERT_TAIL(&pool->deferred, job, link);
        pthread_cond_signal(&pool->has_work);
    }
    pthread_mutex_unlock(&pool->lock);
}

const struct image *pool_image(struct pool *pool, const struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    const struct image *image = job->state == JOB_DONE ? job->image : NULL;
    pthread_mutex_unlock(&pool->lock);
    return image;
}

void pool_abandon(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    job->is_abandoned = true;
    pthread_mutex_unlock(&pool->lock);
}

void pool_release(struct pool *pool, struct job *job)
{
    pthread_mutex_lock(&pool->lock);
    let_go(pool, job);
    pthread_mutex_unlock(&pool->lock);
}
