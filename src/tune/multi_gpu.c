#include "tune/multi_gpu.h"

#include "base/barrier.h"
#include "base/clock.h"
#include "search/strategy.h"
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
    struct tuning **tunings; /* by problem; null unless it is under way */
    struct shape_search shapes;
    struct run **runs; /* by problem, if it is a leader */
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
    uint64_t started_ns;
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

static size_t problem_count(const struct gpu_group *group)
{
    return spec_problem_count(group->threads->slot->spec);
}

/* What a problem may take so that the pass ends within this share of the total budget. */
static uint64_t budget_of(const struct gpu_group *group, size_t problem, double share)
{
    const struct tune_settings *settings = group->settings;
    const double left_ns =
        share * (double)settings->total_budget_ns - (double)(clock_ns() - group->started_ns);
    const uint64_t own_ns = settings->total_budget_ns
                                ? shape_search_budget_ns(left_ns, problem, problem_count(group))
                                : UINT64_MAX;
    return MIN(own_ns, settings->search.budget_ns);
}

static bool search(struct gpu_thread *thread, size_t problem, struct shape_search *shapes, uint64_t budget_ns)
{
    struct gpu_slot *slot = thread->slot;
    const size_t count = problem_count(thread->group);
    const struct tuning_request request = {
        .context = thread->group->context,
        .settings = &thread->settings,
        .spec = slot->spec,
        .session = thread->session,
        .store = slot->store,
        .observer = {report_progress, thread},
        .started_ns = thread->idle_since_ns,
        .arena = &slot->arena,
        .shapes = shapes,
        .budget_ns = budget_ns,
        .place = (shapes ? shapes->run_count : problem) + 1,
        .problem_count = count > 1 ? count : 0,
    };
    thread->tunings[problem] =
        tuning_new(&request, spec_problem(slot->spec, problem, &slot->arena), &thread->err);
    return thread->tunings[problem] && tuning_search(thread->tunings[problem], &thread->err);
}

static void absorb_shares(struct gpu_thread *thread, size_t problem)
{
    const struct gpu_group *group = thread->group;
    for (const struct gpu_thread *other = thread + 1; other < group->threads + group->count; other++)
        if (other->leader == thread)
            tuning_absorb(thread->tunings[problem], tuning_run(other->tunings[problem]));
}

static bool announce_runs(struct gpu_group *group, size_t problem, struct error *err)
{
    for (const struct gpu_thread *thread = group->threads; thread < group->threads + group->count; thread++)
        if (thread->leader == thread &&
            !group->observer.finished(group->observer.listener, tuning_run(thread->tunings[problem]), err))
            return false;
    return true;
}

static void note_idle(struct gpu_thread *thread)
{
    thread->idle_since_ns = clock_ns();
    pthread_mutex_lock(&thread->group->lock);
    thread->progress = (struct progress){0};
    pthread_mutex_unlock(&thread->group->lock);
}

/* Call it once every GPU's search has ended, so that the compilers are idle during the final rounds. */
static bool conclude(struct gpu_thread *thread, size_t problem)
{
    struct gpu_group *group = thread->group;
    struct tuning *tuning = thread->tunings[problem];
    bool ok = wait_for_all(thread, thread->leader != thread ||
                                       tuning_conclude(tuning, group->settings->shard, &thread->err));
    tuning_stop(tuning);
    note_idle(thread);
    /* After a failure the tuning is freed last, once the compilers are gone. */
    if (!ok || !wait_for_all(thread, !is_first(thread) || announce_runs(group, problem, &thread->err)))
        return false;
    if (thread->leader == thread)
        thread->runs[problem] = tuning_run(tuning);
    pool_quieten(session_pool(thread->session));
    tuning_free(tuning);
    thread->tunings[problem] = NULL;
    /* No GPU gives the compilers new work while another waits for them to be quiet. */
    return wait_for_all(thread, true);
}

static bool tune_problem(struct gpu_thread *thread, size_t problem, uint64_t budget_ns)
{
    if (!wait_for_all(thread, search(thread, problem, NULL, budget_ns)))
        return false;
    absorb_shares(thread, problem);
    return conclude(thread, problem);
}

/* A strategy that does not learn has nothing to share, and a shard has no final round. */
static bool shares_search(const struct gpu_group *group)
{
    const struct strategy *asked = strategy_find(group->settings->search.strategy);
    return problem_count(group) > 1 && !group->settings->shard.count && (!asked || asked->hint);
}

static bool search_all_shapes(struct gpu_thread *thread)
{
    const size_t *order = shape_search_order(thread->slot->spec, &thread->slot->arena);
    for (size_t i = 0; i < problem_count(thread->group); i++) {
        if (!wait_for_all(thread, search(thread, order[i], &thread->shapes,
                                         budget_of(thread->group, i, SEARCH_PASS_SHARE))))
            return false;
        tuning_pause(thread->tunings[order[i]]);
        if (!i && !thread->settings.shard.index)
            shape_search_compile_ahead(&thread->shapes, thread->slot->spec, thread->session);
        note_idle(thread);
    }
    return true;
}

static bool compare_shapes(struct gpu_thread *thread)
{
    const struct shape_search *shapes = &thread->shapes;
    const struct points contenders =
        companions_contenders(thread->slot->spec, shapes->runs, shapes->run_count, &thread->slot->arena);
    for (size_t i = 0; i < shapes->run_count; i++) {
        struct tuning *tuning = thread->tunings[i];
        const uint64_t budget_ns = budget_of(thread->group, i, COMPARING_PASS_SHARE);
        if (!wait_for_all(thread, tuning_resume(tuning, i + 1, &thread->err) &&
                                      tuning_try(tuning, &contenders, budget_ns, &thread->err)))
            return false;
        absorb_shares(thread, i);
        tuning_pause(tuning);
    }
    return true;
}

/* shape_search.h has the method. */
static bool tune_together(struct gpu_thread *thread)
{
    struct shape_search *shapes = &thread->shapes;
    const size_t count = problem_count(thread->group);
    shapes->runs = arena_new(&thread->slot->arena, count, sizeof(void *));
    shapes->has_many = count >= MANY_SHAPES;
    shapes->companions = (struct companions){thread->slot->spec, shapes->runs, .run_count = count};
    bool ok = search_all_shapes(thread) && compare_shapes(thread);
    shape_search_choose_power_trial(shapes);
    for (size_t i = 0; ok && i < count; i++)
        ok = wait_for_all(thread, tuning_resume(thread->tunings[i], i + 1, &thread->err)) &&
             conclude(thread, i);
    return ok;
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
    const uint64_t budget_ns =
        MIN(group->settings->total_budget_ns / problem_count(group), group->settings->search.budget_ns);
    thread->settings.fresh = false;
    return wait_for_all(thread, true) && (!must_repeat || tune_problem(thread, problem, budget_ns));
}

static void *tune_on_gpu(void *argument)
{
    struct gpu_thread *thread = argument;
    const size_t problems = problem_count(thread->group);
    thread->tunings = arena_new(&thread->slot->arena, problems, sizeof(void *));
    thread->runs = arena_new(&thread->slot->arena, problems, sizeof(void *));
    bool ok = wait_for_all(thread, session_open_gpu(thread->session, (struct texts){0}, &thread->err)) &&
              wait_for_all(thread, !is_first(thread) || share_out(thread->group, &thread->err));
    const bool is_shared = shares_search(thread->group);
    ok = ok && (!is_shared || tune_together(thread));
    for (size_t i = 0; ok && !is_shared && i < problems; i++)
        ok = tune_problem(thread, i, budget_of(thread->group, i, COMPARING_PASS_SHARE));
    bool has_several_runs = problems > 1 || thread->group->count > 1;
    for (size_t i = 0; ok && has_several_runs && i < problems; i++)
        ok = repeat_if_disqualified(thread, i);
    for (size_t i = 0; i < problems; i++)
        tuning_stop(thread->tunings[i]);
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
        .started_ns = clock_ns(),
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
    for (size_t i = 0; i < count; i++) {
        for (size_t problem = 0; group.threads[i].tunings && problem < problem_count(&group); problem++)
            tuning_free(group.threads[i].tunings[problem]);
        shape_search_free(&group.threads[i].shapes);
    }
    free(group.threads);
    return !group.first_failure;
}
