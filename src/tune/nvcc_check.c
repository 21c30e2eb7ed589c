#include "tune/nvcc_check.h"

#include "measure/compilers.h"
#include "tune/final_policy.h"

#include <math.h>

enum { WINNER, BASELINE, BUILD_COUNT };
enum { ROUNDS = 30 };
static const double TIME_FOR_EACH_NS = 100e6;
/* The gain counts as lost if less than half of it is left, and the difference is beyond noise. */
static const double LEAST_SHARE = 0.5, NOISE = 1.02;

struct rebuild {
    const struct checker_setup *setup;
    struct checker *checker;
    struct run *run;
    struct arena arena;
    struct toolchain toolchain;
    struct pool *pool;
    struct compilation compilation;
    const struct trial *trials[BUILD_COUNT];
    struct candidate *builds[BUILD_COUNT];
    size_t count; /* one if the winner is the baseline, or the baseline failed */
};

static void warn(struct rebuild *rebuild, const char *text)
{
    texts_add_once(&rebuild->run->warnings, rebuild->setup->arena, arena_text(rebuild->setup->arena, text));
}

static bool compile_builds(struct rebuild *rebuild, struct reference *reference, struct error *err)
{
    for (size_t i = 0; i < rebuild->count; i++) {
        struct candidate *build = rebuild->builds[i] =
            reference_new_candidate(reference, rebuild->trials[i]->values, err);
        if (!build)
            return false;
        for (struct plan *plan = build->variant.plans;
             plan < build->variant.plans + build->variant.plan_count; plan++)
            for (size_t unit = 0; unit < plan->unit_count; unit++)
                plan->units[unit].source = source_for_nvcc(plan->units[unit].source, &rebuild->arena);
        compilation_add_variant(&rebuild->compilation, rebuild->pool, &build->variant);
    }
    return compilation_wait(&rebuild->compilation, rebuild->pool, err);
}

static void warn_of_failure(struct rebuild *rebuild, size_t index, const struct result *failure)
{
    warn(rebuild,
         arena_printf(&rebuild->arena,
                      "as %s builds it, the %s fails (%s): %s. Tune with `compiler: nvcc`, or export "
                      "with --embed",
                      rebuild->toolchain.description, index == WINNER ? "winner" : "baseline",
                      outcome_name(failure->outcome), failure->reason));
}

static bool check_build(struct rebuild *rebuild, size_t index, bool *passed, struct error *err)
{
    struct candidate *build = rebuild->builds[index];
    struct result *result = &build->trial.result;
    if (!candidate_inspect(build, err) ||
        (result->outcome == OUTCOME_OK && !checker_measure(rebuild->checker, build, 0, err)))
        return false;
    *passed = result->outcome == OUTCOME_OK;
    if (!*passed)
        warn_of_failure(rebuild, index, result);
    return true;
}

static bool race(struct rebuild *rebuild, struct error *err)
{
    const uint32_t rounds = rebuild->run->task.mode.timing == TIMING_SUSTAINED
                                ? final_policy_for(TIMING_SUSTAINED, false)->rounds(0)
                                : ROUNDS;
    struct racer racers[BUILD_COUNT];
    struct race_reply reply;
    struct race_failure failure;
    for (size_t i = 0; i < rebuild->count; i++) {
        double affordable = TIME_FOR_EACH_NS / trial_time_ns(&rebuild->builds[i]->trial);
        racers[i] = (struct racer){.plan = rebuild->builds[i]->variant.plans[0],
                                   .samples = (uint32_t)fmax(1, fmin(rounds, affordable))};
    }
    if (!checker_use_timing_data(rebuild->checker, err) ||
        !session_race(rebuild->setup->session,
                      &(struct race_request){.racers = racers, .count = rebuild->count, .rounds = rounds},
                      &rebuild->arena, &reply, &failure, err))
        return false;
    if (failure.result.outcome != OUTCOME_OK)
        warn_of_failure(rebuild, failure.racer, &failure.result);
    else
        rebuild->run->with_nvcc =
            (struct nvcc_times){series_median(reply.racers[WINNER]),
                                rebuild->count > BASELINE ? series_median(reply.racers[BASELINE]) : 0};
    return true;
}

static void warn_of_lost_gain(struct rebuild *rebuild, double speedup)
{
    struct nvcc_times times = rebuild->run->with_nvcc;
    double with_nvcc = times.baseline_ns > 0 ? times.baseline_ns / times.winner_ns : speedup;
    if (with_nvcc - 1 < LEAST_SHARE * (speedup - 1) && NOISE * with_nvcc < speedup)
        warn(rebuild,
             arena_printf(&rebuild->arena,
                          "the gain is lost when %s builds the kernel: the winner's speed-up is then "
                          "%.2fx, and not %.2fx. Tune with `compiler: nvcc`, or export with --embed",
                          rebuild->toolchain.description, with_nvcc, speedup));
}

static bool build_and_race(struct rebuild *rebuild, struct reference *reference, struct error *err)
{
    if (!compile_builds(rebuild, reference, err))
        return false;
    const struct image *failure = compilation_failure(&rebuild->compilation);
    bool passed = !failure;
    if (failure)
        warn(rebuild, arena_printf(&rebuild->arena,
                                   "%s cannot build the kernel, so it was timed only as NVRTC "
                                   "builds it: %s",
                                   rebuild->toolchain.description, failure->reason));
    for (size_t i = 0; passed && i < rebuild->count; i++)
        if (!check_build(rebuild, i, &passed, err))
            return false;
    return !passed || race(rebuild, err);
}

static bool rebuild_with_nvcc(const struct context *context, struct rebuild *rebuild,
                              struct reference *reference, struct error *err)
{
    const struct checker_setup *setup = rebuild->setup;
    struct ranking ranking = ranking_of(&rebuild->run->trials, &rebuild->arena);
    if (!ranking.best)
        return true;
    rebuild->trials[WINNER] = ranking.best;
    rebuild->trials[BASELINE] = ranking.baseline;
    rebuild->count = ranking.speedup > 0 && ranking.best != ranking.baseline ? BUILD_COUNT : 1;
    if (!compilers_choose(context, setup->instance->spec, session_target(setup->session), true,
                          &rebuild->toolchain, &rebuild->arena, err))
        return false;
    rebuild->pool = session_new_pool(setup->session, &rebuild->toolchain);
    if (!build_and_race(rebuild, reference, err))
        return false;
    warn_of_lost_gain(rebuild, ranking.speedup);
    return true;
}

bool nvcc_check(const struct context *context, struct reference *reference, struct run *run,
                struct error *err)
{
    struct checker *checker = reference_checker(reference);
    struct rebuild rebuild = {.setup = checker_setup(checker), .checker = checker, .run = run};
    bool ok = rebuild_with_nvcc(context, &rebuild, reference, err);
    compilation_release(&rebuild.compilation, rebuild.pool);
    pool_free(rebuild.pool);
    for (size_t i = 0; i < BUILD_COUNT; i++)
        candidate_free(rebuild.builds[i]);
    arena_free(&rebuild.arena);
    return ok;
}
