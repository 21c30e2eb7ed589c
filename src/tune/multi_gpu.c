#include "tune/multi_gpu.h"

#include "base/clock.h"
#include "tune/tuning.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

struct member {
    struct fleet *fleet;
    struct berth *berth;
    pthread_t thread;
    struct tune_settings settings;
    struct session session;
    struct tuning tuning;
    struct run run;
    struct member *leader; /* the first of its model */
    bool owns_pool, failed;
    struct progress progress;
    struct error err;
};

struct fleet {
    struct member *members;
    size_t count;
    const struct tune_settings *settings;
    struct fleet_observer observer;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    size_t present, arrived; /* threads; and those at the meeting in hand */
    uint64_t meetings;
    bool failing, all_well;
};

/* Waits for every member, and says whether all have been well. */
static bool meet(struct member *member, bool ok)
{
    struct fleet *fleet = member->fleet;
    pthread_mutex_lock(&fleet->lock);
    member->failed |= !ok && !fleet->failing;
    fleet->failing |= !ok;
    uint64_t meeting = fleet->meetings;
    if (++fleet->arrived == fleet->present) {
        fleet->arrived = 0;
        fleet->meetings++;
        fleet->all_well = !fleet->failing;
        pthread_cond_broadcast(&fleet->moved);
    }
    while (fleet->meetings == meeting)
        pthread_cond_wait(&fleet->moved, &fleet->lock);
    bool all_well = fleet->all_well;
    pthread_mutex_unlock(&fleet->lock);
    return all_well;
}

static void report_progress(void *context, const struct progress *progress)
{
    struct member *member = context;
    struct fleet *fleet = member->fleet;
    struct progress sum = *progress;
    pthread_mutex_lock(&fleet->lock);
    member->progress = *progress;
    for (const struct member *other = fleet->members; other < fleet->members + fleet->count; other++) {
        if (other == member || !other->progress.done || progress->phase == PHASE_FINAL)
            continue;
        sum.done += other->progress.done;
        sum.total += other->progress.total;
        sum.fraction =
            sum.fraction > 0 ? fmin(sum.fraction, other->progress.fraction) : other->progress.fraction;
        sum.best_ns = fmin(sum.best_ns, other->progress.best_ns);
    }
    fleet->observer.progress.report(fleet->observer.progress.context, &sum);
    pthread_mutex_unlock(&fleet->lock);
}

static void tick(void *context)
{
    struct session *session = context;
    if (session->tuning)
        tuning_report(session->tuning);
}

static bool open_gpu(struct member *member)
{
    struct session *session = &member->session;
    *session = (struct session){.spec = member->berth->spec,
                                .store = member->berth->store,
                                .settings = &member->settings,
                                .observer = {report_progress, member},
                                .idle_since_ns = clock_ns()};
    session->worker =
        worker_new(member->berth->device, member->settings.timeout_ns, (struct ticker){tick, session});
    return worker_open(session->worker, &session->target, &member->err);
}

/* Only GPUs that need different compilers get different pools. */
static bool join_compilers(struct member *member, struct error *err)
{
    struct session *session = &member->session;
    if (!toolchain_choose(&session->toolchain, &session->target, session->spec->compiler == COMPILER_NVCC,
                          &session->arena, err))
        return false;
    for (const struct member *earlier = member->fleet->members; earlier < member; earlier++)
        if (key_equal(earlier->session.toolchain.key, session->toolchain.key) &&
            earlier->session.toolchain.fallback_arch == session->toolchain.fallback_arch)
            session->pool = earlier->session.pool;
    member->owns_pool = !session->pool;
    if (member->owns_pool)
        session->pool = pool_new(&session->toolchain, (uint32_t)member->settings.jobs,
                                 member->settings.compile_timeout_ns);
    session->helpers = helpers_plan(session->target.arch, &session->arena);
    compilation_add_plan(&session->helpers_order, session->pool, &session->helpers);
    return true;
}

static void divide_work(struct member *member)
{
    struct fleet *fleet = member->fleet;
    uint64_t place = 0, alike = 0;
    for (struct member *other = fleet->members; other < fleet->members + fleet->count; other++) {
        const struct target *a = &other->session.target, *b = &member->session.target;
        if (!text_equal(a->name, b->name) || a->arch != b->arch || a->sms != b->sms)
            continue;
        member->leader = alike++ ? member->leader : other;
        place += other < member;
    }
    struct tune_settings *settings = &member->settings;
    if (alike < 2)
        return;
    settings->shard =
        (struct shard){settings->shard.index * alike + place, MAX(settings->shard.count, 1) * alike};
    if (settings->max_evals)
        settings->max_evals = MAX(1, (settings->max_evals + alike - 1 - place) / alike);
}

static bool organise(struct fleet *fleet, struct error *err)
{
    for (size_t i = 0; i < fleet->count; i++) {
        divide_work(&fleet->members[i]);
        if (!join_compilers(&fleet->members[i], err))
            return false;
    }
    return true;
}

static bool conclude(struct member *leader)
{
    struct fleet *fleet = leader->fleet;
    struct shard shard = fleet->settings->shard;
    for (const struct member *other = leader + 1; other < fleet->members + fleet->count; other++)
        if (other->leader == leader)
            tuning_absorb(&leader->tuning, &other->run);
    leader->run.coverage.shard =
        shard.count ? arena_printf(&leader->berth->arena, "%llu/%llu", (unsigned long long)shard.index + 1,
                                   (unsigned long long)shard.count)
                    : "";
    leader->run.coverage.valid =
        shard.count ? leader->run.coverage.valid : leader->tuning.instance->space->valid;
    return tuning_conclude(&leader->tuning);
}

static bool announce(struct fleet *fleet)
{
    for (const struct member *member = fleet->members; member < fleet->members + fleet->count; member++)
        if (member->leader == member && !fleet->observer.finished(fleet->observer.context, &member->run))
            return false;
    return true;
}

/* Final rounds wait for every search, so that the compilers are idle during them. */
static bool tune_problem(struct member *member, size_t index)
{
    struct berth *berth = member->berth;
    bool ok = meet(member, session_search(&member->session, spec_problem(berth->spec, index, &berth->arena),
                                          &berth->arena, &member->run, &member->tuning, &member->err));
    ok = ok && meet(member, member->leader != member || conclude(member));
    tuning_end(&member->tuning);
    if (!ok)
        compilation_release(&member->session.helpers_order, member->session.pool);
    member->progress = (struct progress){0};
    meet(member, true);
    pool_quieten(member->session.pool);
    instance_free(member->tuning.instance);
    return ok && meet(member, member != member->fleet->members || announce(member->fleet));
}

/* A worker dies with the thread that started it, so each thread lasts as long as its session. */
static void *serve(void *argument)
{
    struct member *member = argument;
    bool ok = meet(member, open_gpu(member)) &&
              meet(member, member != member->fleet->members || organise(member->fleet, &member->err));
    for (size_t i = 0; ok && i < spec_problem_count(member->berth->spec); i++)
        ok = tune_problem(member, i);
    compilation_release(&member->session.helpers_order, member->session.pool);
    meet(member, true);
    if (member->owns_pool)
        pool_free(member->session.pool);
    worker_free(member->session.worker);
    return NULL;
}

bool fleet_tune(struct berth *berths, size_t count, const struct tune_settings *settings,
                struct fleet_observer observer, struct error *err)
{
    struct fleet fleet = {.members = memory_new(count, sizeof *fleet.members),
                          .count = count,
                          .settings = settings,
                          .observer = observer,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .moved = PTHREAD_COND_INITIALIZER,
                          .present = 1};
    for (size_t i = 0; i < count; i++)
        fleet.members[i] = (struct member){.fleet = &fleet, .berth = &berths[i], .settings = *settings};
    pthread_mutex_lock(&fleet.lock);
    while (fleet.present < count && pthread_create(&fleet.members[fleet.present].thread, NULL, serve,
                                                   &fleet.members[fleet.present]) == 0)
        fleet.present++;
    if (fleet.present < count)
        fleet.failing = !error_set(err, ERROR_MACHINE, "cannot start a thread for each GPU");
    pthread_mutex_unlock(&fleet.lock);
    serve(fleet.members);
    for (size_t i = 1; i < fleet.present; i++)
        pthread_join(fleet.members[i].thread, NULL);
    for (struct member *member = fleet.members; member < fleet.members + count; member++) {
        if (member->failed && member->err.kind)
            *err = member->err;
        arena_free(&member->session.arena);
    }
    free(fleet.members);
    return !fleet.failing;
}
