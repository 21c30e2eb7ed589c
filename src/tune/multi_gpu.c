#include "tune/multi_gpu.h"

#include "base/barrier.h"
#include "base/clock.h"
#include "tune/other_runs.h"

#include <math.h>
#include <stdlib.h>

struct gpu_thread {
    struct gpu_group *group;
    struct gpu_slot *slot;
    pthread_t thread;
    struct tune_settings settings; /* with its own device and share */
    struct session *session;
    struct gpu_thread *leader;
    uint64_t idle_since_ns;
    struct tuning *tuning; /* of the present problem */
    struct run **runs;     /* by problem, if it is a leader */
    struct progress progress;
    struct error err;
};

struct gpu_group {
    const struct context *context;
    const struct tune_settings *settings;
    struct tune_observer observer;
    struct gpu_thread *threads;
    struct session *sessions[GPU_LIMIT];
    size_t count;
    bool must_repeat; /* the present problem */
    struct barrier barrier;
    pthread_mutex_t lock;              /* for the progress, the observer and the next member */
    const struct error *first_failure; /* later ones may only follow from it */
};

static bool is_first(const struct gpu_thread *thread)
{
    return thread == thread->group->threads;
}

/* Waits for every GPU. True if none has failed so far. */
static bool wait_for_all(struct gpu_thread *thread, bool ok)
{
    struct gpu_group *group = thread->group;
    pthread_mutex_lock(&group->lock);
    if (!ok && !group->first_failure)
        group->first_failure = &thread->err;
    pthread_mutex_unlock(&group->lock);
    return barrier_wait(&group->barrier, ok);
}

/* The search is as far on as the GPU that is furthest behind. */
static void add_progress(struct progress *sum, const struct progress *other)
{
    sum->done += other->done;
    sum->total += other->total;
    sum->fraction = sum->fraction > 0 ? fmin(sum->fraction, other->fraction) : other->fraction;
    sum->best_ns = fmin(sum->best_ns, other->best_ns);
}

static void report_progress(void *listener, const struct progress *progress)
{
    struct gpu_thread *thread = listener;
    struct gpu_group *group = thread->group;
    struct progress sum = *progress;
    pthread_mutex_lock(&group->lock);
    thread->progress = *progress;
    /* By the final round, the leader has taken in the others' variants. */
    for (size_t i = 0; i < group->count && progress->phase != PHASE_FINAL; i++)
        if (&group->threads[i] != thread && group->threads[i].progress.done)
            add_progress(&sum, &group->threads[i].progress);
    group->observer.progress.report(group->observer.progress.listener, &sum);
    pthread_mutex_unlock(&group->lock);
}

static bool are_same_model(const struct session *first, const struct session *second)
{
    const struct target *a = session_target(first), *b = session_target(second);
    return text_equal(a->name, b->name) && a->arch == b->arch && a->sms == b->sms;
}

/* Finds its leader, and narrows its shard and its limit to its own share. */
static void take_share(struct gpu_thread *thread)
{
    struct gpu_group *group = thread->group;
    struct tune_settings *settings = &thread->settings;
    uint64_t place = 0, alike = 0;
    for (struct gpu_thread *other = group->threads; other < group->threads + group->count; other++) {
        if (!are_same_model(other->session, thread->session))
            continue;
        if (!alike++)
            thread->leader = other;
        place += other < thread;
    }
    if (alike < 2)
        return;
    settings->shard =
        (struct shard){settings->shard.index * alike + place, MAX(settings->shard.count, 1) * alike};
    if (settings->search.max_evals)
        settings->search.max_evals = MAX(1, (settings->search.max_evals + alike - 1 - place) / alike);
}

static bool share_out(struct gpu_group *group, struct error *err)
{
    for (size_t i = 0; i < group->count; i++) {
        struct gpu_thread *thread = &group->threads[i];
        take_share(thread);
        if (!session_open_compilers(thread->session, thread->slot->spec, group->sessions, i, err))
            return false;
    }
    return true;
}

static bool search(struct gpu_thread *thread, size_t problem)
{
    struct gpu_slot *slot = thread->slot;
    const struct tuning_request request = {
        .context = thread->group->context,
        .settings = &thread->settings,
        .spec = slot->spec,
        .session = thread->session,
        .store = slot->store,
        .observer = {report_progress, thread},
        .started_ns = thread->idle_since_ns,
        .arena = &slot->arena,
    };
    thread->tuning = tuning_new(&request, spec_problem(slot->spec, problem, &slot->arena), &thread->err);
    return thread->tuning && tuning_search(thread->tuning, &thread->err);
}

static bool conclude_if_leader(struct gpu_thread *thread)
{
    struct gpu_group *group = thread->group;
    if (thread->leader != thread)
        return true;
    for (const struct gpu_thread *other = thread + 1; other < group->threads + group->count; other++)
        if (other->leader == thread)
            tuning_absorb(thread->tuning, tuning_run(other->tuning));
    return tuning_conclude(thread->tuning, group->settings->shard, &thread->err);
}

static bool announce_runs(struct gpu_group *group, struct error *err)
{
    for (const struct gpu_thread *thread = group->threads; thread < group->threads + group->count; thread++)
        if (thread->leader == thread &&
            !group->observer.finished(group->observer.listener, tuning_run(thread->tuning), err))
            return false;
    return true;
}

/* Final rounds wait for every search, so that the compilers are idle during them. */
static bool tune_problem(struct gpu_thread *thread, size_t problem)
{
    bool ok =
        wait_for_all(thread, search(thread, problem)) && wait_for_all(thread, conclude_if_leader(thread));
    tuning_stop(thread->tuning);
    thread->idle_since_ns = clock_ns();
    thread->progress = (struct progress){0};
    /* After a failure the tuning is freed last, once the compilers are gone. */
    if (!ok || !wait_for_all(thread, !is_first(thread) || announce_runs(thread->group, &thread->err)))
        return false;
    if (thread->leader == thread)
        thread->runs[problem] = tuning_run(thread->tuning);
    pool_quieten(session_pool(thread->session));
    tuning_free(thread->tuning);
    thread->tuning = NULL;
    /* No GPU gives the compilers new work while another waits for them to be quiet. */
    return wait_for_all(thread, true);
}

static bool find_disqualified_winner(struct gpu_group *group, size_t problem, struct error *err)
{
    group->must_repeat = false;
    for (struct gpu_thread *thread = group->threads; thread < group->threads + group->count; thread++) {
        const struct history history = {thread->slot->store, thread->runs[problem],
                                        .bundle = &thread->slot->spec->bundle};
        if (history.run && !group->must_repeat && !winner_is_disqualified(&history, &group->must_repeat, err))
            return false;
    }
    return true;
}

/* A winner may have failed at a later problem. Its own is then tuned again, from the stored results. */
static bool repeat_if_disqualified(struct gpu_thread *thread, size_t problem)
{
    struct gpu_group *group = thread->group;
    if (!wait_for_all(thread, !is_first(thread) || find_disqualified_winner(group, problem, &thread->err)))
        return false;
    bool must_repeat = group->must_repeat;
    thread->settings.fresh = false;
    return wait_for_all(thread, true) && (!must_repeat || tune_problem(thread, problem));
}

static void *tune_on_gpu(void *argument)
{
    struct gpu_thread *thread = argument;
    size_t problems = spec_problem_count(thread->slot->spec);
    thread->runs = arena_new(&thread->slot->arena, problems, sizeof(void *));
    bool ok = wait_for_all(thread, session_open_gpu(thread->session, (struct texts){0}, &thread->err)) &&
              wait_for_all(thread, !is_first(thread) || share_out(thread->group, &thread->err));
    for (size_t i = 0; ok && i < problems; i++)
        ok = tune_problem(thread, i);
    bool has_several_runs = problems > 1 || thread->group->count > 1;
    for (size_t i = 0; ok && has_several_runs && i < problems; i++)
        ok = repeat_if_disqualified(thread, i);
    session_close_gpu(thread->session);
    return NULL;
}

/* The first GPU takes the caller's thread. */
static void run_threads(struct gpu_group *group)
{
    static const struct error no_thread = {ERROR_MACHINE, "cannot start a thread for each GPU", ""};
    size_t started = 1;
    while (started < group->count &&
           pthread_create(&group->threads[started].thread, NULL, tune_on_gpu, &group->threads[started]) == 0)
        started++;
    if (started < group->count) {
        pthread_mutex_lock(&group->lock);
        group->first_failure = &no_thread;
        pthread_mutex_unlock(&group->lock);
        barrier_abandon(&group->barrier, group->count - started);
    }
    tune_on_gpu(&group->threads[0]);
    for (size_t i = 1; i < started; i++)
        pthread_join(group->threads[i].thread, NULL);
}

bool tune_on_gpus(const struct context *context, struct gpu_slot *slots, size_t count,
                  const struct tune_settings *settings, struct tune_observer observer, struct error *err)
{
    struct gpu_group group = {
        .context = context,
        .settings = settings,
        .observer = observer,
        .threads = memory_new(count, sizeof *group.threads),
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    barrier_init(&group.barrier, count);
    for (size_t i = 0; i < count; i++) {
        struct gpu_thread *thread = &group.threads[i];
        *thread = (struct gpu_thread){
            .group = &group, .slot = &slots[i], .settings = *settings, .idle_since_ns = clock_ns()};
        thread->settings.session.device = slots[i].device;
        thread->settings.session.distrusts_cache = settings->fresh;
        thread->session = session_new(context, &thread->settings.session);
        group.sessions[i] = thread->session;
    }
    run_threads(&group);
    if (group.first_failure)
        *err = *group.first_failure;
    sessions_close(group.sessions, count);
    for (size_t i = 0; i < count; i++)
        tuning_free(group.threads[i].tuning);
    free(group.threads);
    return !group.first_failure;
}
