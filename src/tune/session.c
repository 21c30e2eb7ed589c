#include "base/clock.h"
#include "tune/tuning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void describe_run(struct tuning *tuning)
{
    const struct session *session = tuning->session;
    const struct spec *spec = session->spec;
    const struct instance *instance = tuning->instance;
    char started[sizeof "2000-01-01T00:00:00Z"];
    struct tm calendar;
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &calendar));
    *tuning->run = (struct run){
        .task.space = spec->name,
        .task.target = session->target,
        .method.compiler = arena_text(tuning->arena, session->toolchain.description),
        .task.problem_names = spec->scope.problem,
        .trials.parameter_names = spec->scope.parameters,
        .task.problem = instance->problems[0],
        .task.warm_l2 = session->settings->warm_l2,
        .method.seed = session->settings->seed,
        .method.strategy = session->settings->strategy,
        .method.reference = "",
        .advice = "",
        .coverage.shard = "",
        .provenance.imported_from = "",
        .provenance.identity =
            key_join(key_of_text(session->target.uuid),
                     key_of((uint64_t[]){clock_ns(), (uint64_t)time(NULL), (uint64_t)getpid()},
                            3 * sizeof(uint64_t)))
                .low,
        .provenance.started = arena_text(tuning->arena, started),
        .coverage.total = instance->space->total,
        .coverage.valid = instance->space->valid,
        .effort.compilers = pool_size(session->pool),
        .task.work_bytes = instance->workloads[0].work_bytes,
        .task.work_flops = instance->workloads[0].work_flops,
    };
    for (size_t i = 0; i < spec->warnings.count; i++)
        tuning_warn(tuning, "%s", spec->warnings.items[i]);
    if (session->toolchain.warning)
        tuning_warn(tuning, "%s", session->toolchain.warning);
}

/* The order in which variants were tried plays no part. */
static struct key signature_of(const struct tuning *tuning)
{
    const struct run *run = tuning->run;
    struct arena arena = {0};
    struct key sum = key_of_text(
        arena_printf(&arena, "%s %s %s %s %g %g %llu", run->task.space,
                     values_format(&arena, &run->task.problem_names, run->task.problem, " "),
                     texts_join(&run->trials.parameter_names, &arena, " "),
                     texts_join(&tuning->session->spec->warnings, &arena, " "), run->task.work_bytes,
                     run->task.work_flops, (unsigned long long)run->coverage.valid));
    arena_free(&arena);
    for (const struct trial *trial = run->trials.items;
         trial && trial < run->trials.items + run->trials.count; trial++) {
        struct key key =
            key_join(key_join(trial->key, values_key(trial->values, run->trials.parameter_names.count)),
                     key_of_number(2 * (uint64_t)trial->result.outcome + trial->is_baseline));
        sum = (struct key){sum.low + key.low, sum.high + key.high};
    }
    return sum;
}

static void close_accounts(struct tuning *tuning)
{
    struct pool_counts before = tuning->pool_before;
    struct pool_counts after = pool_count(tuning->session->pool);
    tuning_enter(tuning, tuning->phase);
    tuning->run->effort.compiled = after.compiled - before.compiled;
    tuning->run->effort.compiler_ns = after.busy_ns - before.busy_ns;
    tuning->run->effort.wall_ns = tuning->phase_started_ns - tuning->started_ns;
}

/* When nothing was missing, an earlier run's final round stands, and becomes this run's. */
static bool repeat_earlier(struct tuning *tuning, bool *repeated)
{
    const struct session *session = tuning->session;
    struct run *run = tuning->run, *earlier = NULL;
    size_t count = 0;
    int64_t id = 0;
    run->row.signature = signature_of(tuning);
    if (run->row.id || session->settings->fresh || !isfinite(tuning->best_ns))
        return true;
    if (!store_repeat_run(session->store, run, &session->spec->bundle, &id, tuning->err) ||
        (id &&
         !store_list_runs(session->store, run->task.space, tuning->arena, &earlier, &count, tuning->err)))
        return false;
    for (size_t i = 0; i < count && !*repeated; i++) {
        *repeated = earlier[i].row.id == id;
        run->row.id = *repeated ? id : 0;
        run->ceilings = earlier[i].ceilings;
        run->warnings = earlier[i].warnings;
    }
    return !*repeated || store_load_trials(session->store, run, tuning->arena, tuning->err);
}

bool tuning_conclude(struct tuning *tuning)
{
    const struct session *session = tuning->session;
    struct run *run = tuning->run;
    struct candidate *winner = NULL;
    bool repeated = false, disturbed = false;
    if (run->coverage.shard[0]) {
        close_accounts(tuning);
        return store_save_run(session->store, run, &session->spec->bundle, NULL, tuning->err);
    }
    warn_of_idle_parameters(tuning);
    warn_of_lone_reference(tuning);
    if (session->store && !warn_of_unused_shards(tuning))
        return false;
    tuning_enter(tuning, PHASE_FINAL);
    bool ok = session->store ? repeat_earlier(tuning, &repeated) : reference_compile(tuning);
    if (ok && session->store && !repeated && isfinite(tuning->best_ns))
        ok = store_save_trials(session->store, run, &session->spec->bundle, tuning->err) &&
             final_round(tuning, &winner, &disturbed);
    run->finished = ok;
    /* A disturbed final round is worth running again next time. */
    run->row.signature = disturbed ? (struct key){0} : signature_of(tuning);
    close_accounts(tuning);
    if (ok && session->store && !repeated)
        ok = store_save_run(session->store, run, &session->spec->bundle,
                            winner ? winner->variant.plans : NULL, tuning->err);
    candidate_free(tuning, winner);
    return ok;
}

static void take_share(struct tuning *tuning, struct shard shard)
{
    if (!shard.count)
        return;
    tuning->run->coverage.valid = space_take_share(tuning->instance->space, shard.index, shard.count);
    tuning->run->coverage.shard =
        arena_printf(tuning->arena, "%" PRIu64 "/%" PRIu64, shard.index + 1, shard.count);
}

bool session_search(struct session *session, const struct value *problem, struct arena *arena,
                    struct run *run, struct tuning *tuning, struct error *err)
{
    *tuning = (struct tuning){
        .session = session,
        .instance = instance_new(session->spec, problem, &session->target, err),
        .arena = arena,
        .run = run,
        .err = err,
        .started_ns = session->idle_since_ns,
        .phase_started_ns = session->idle_since_ns,
        .search_started_ns = clock_ns(),
        .best_ns = INFINITY,
        .pool_before = pool_count(session->pool),
    };
    if (!tuning->instance)
        return false;
    describe_run(tuning);
    take_share(tuning, session->settings->shard);
    session->tuning = tuning;
    return reference_search(tuning);
}

void tuning_absorb(struct tuning *tuning, const struct run *other)
{
    struct run *run = tuning->run;
    struct map held = {0};
    for (size_t i = 0; i < run->trials.count; i++)
        map_add(&held, key_of_number(run->trials.items[i].point));
    for (size_t i = 0; i < other->trials.count; i++) {
        const struct trial *trial = &other->trials.items[i];
        if (map_add(&held, key_of_number(trial->point)))
            *ARENA_PUSH(tuning->arena, run->trials.items, run->trials.count) = *trial;
        if (trial->result.outcome == OUTCOME_OK)
            tuning->best_ns = fmin(tuning->best_ns, trial->result.cost);
    }
    map_free(&held);
    for (size_t i = 0; i < other->warnings.count; i++)
        tuning_warn(tuning, "%s", other->warnings.items[i]);
    run->effort.measured += other->effort.measured;
    run->coverage.valid += other->coverage.valid;
    run->advice = run->advice[0] ? run->advice : other->advice;
    run->method.strategy =
        text_equal(other->method.strategy, "exhaustive") ? run->method.strategy : other->method.strategy;
}

void tuning_end(struct tuning *tuning)
{
    struct session *session = tuning->session;
    session->tuning = NULL;
    session->idle_since_ns = clock_ns();
    compilation_release(&tuning->workload_order, session->pool);
    candidate_free(tuning, tuning->stand_in);

    map_free(&tuning->failed_points);
    map_free(&tuning->executions);
}

bool session_check(const struct spec *spec, const struct target *target, const struct tune_settings *settings,
                   struct observer observer, struct arena *arena, struct run *run, struct error *err)
{
    struct session session = {.spec = spec,
                              .settings = settings,
                              .observer = observer,
                              .target = *target,
                              .idle_since_ns = clock_ns()};
    struct tuning tuning;
    bool ok =
        toolchain_choose(&session.toolchain, target, spec->compiler == COMPILER_NVCC, &session.arena, err);
    if (ok) {
        session.pool = pool_new(&session.toolchain, (uint32_t)settings->jobs, settings->compile_timeout_ns);
        ok = session_search(&session, spec_problem(spec, 0, arena), arena, run, &tuning, err) &&
             tuning_conclude(&tuning);
        tuning_end(&tuning);
        pool_free(session.pool);
        instance_free(tuning.instance);
    }
    arena_free(&session.arena);
    return ok;
}
