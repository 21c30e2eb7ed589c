#include "explain/explain.h"

#include "base/clock.h"
#include "explain/rules/rules.h"
#include "measure/session.h"
#include "store/ranking.h"

#include <math.h>

/* A variant is timed as it is, without -G if it has that, and with fast math if it lacks that. */
enum build { BUILD_OWN, BUILD_OPTIMISED, BUILD_FAST_MATH, BUILD_COUNT };

static const char *const debug_options[] = {"-G", "--device-debug"};
static const char *const fast_math_options[] = {"--use_fast_math", "-use_fast_math"};

struct inquiry {
    struct lab lab;
    struct explain_settings settings;
    struct explanation *explanation;
    struct worker *worker;
    struct plan plans[2][BUILD_COUNT];
};

static void add_variant(struct inquiry *inquiry, const char *role, const struct value *values)
{
    struct explanation *explanation = inquiry->explanation;
    size_t count = inquiry->lab.spec->scope.parameters.count;
    if (explanation->variant_count &&
        key_equal(values_key(values, count), values_key(explanation->variants->trial.values, count)))
        return;
    explanation->variants[explanation->variant_count++] = (struct explained){
        .role = role, .trial.values = arena_copy(inquiry->lab.arena, values, count * sizeof *values)};
}

/* The values fixed by --set, with the rest from `usual` if that is valid, and otherwise from the first valid
 * point. */
static const struct value *chosen_values(struct inquiry *inquiry, const struct value *usual)
{
    const struct spec *spec = inquiry->lab.spec;
    const struct instance *instance = inquiry->lab.instance;
    struct value *values =
        arena_copy(inquiry->lab.arena, usual, spec->scope.parameters.count * sizeof *values);
    bool any = false;
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        if (spec->parameters[i].chosen.values != spec->parameters[i].listed.values) {
            values[i] = spec->parameters[i].chosen.values[0];
            any = true;
        }
    }
    uint64_t point = 0;
    bool valid = space_point_of(instance->space, values, &point) && space_contains(instance->space, point);
    if (!any || valid)
        return any ? values : NULL;
    texts_add(&inquiry->explanation->run.warnings, inquiry->lab.arena,
              "the constraints do not allow --set's values with the others unchanged, so the first variant "
              "that has them is taken");
    return space_values(instance->space, instance->baseline, inquiry->lab.arena);
}

/* Gives the variant that can serve as the reference. */
static const struct value *choose_variants(struct inquiry *inquiry, const struct run *stored)
{
    const struct instance *instance = inquiry->lab.instance;
    struct ranking ranking = stored ? ranking_of(&stored->trials, inquiry->lab.arena) : (struct ranking){0};
    const struct value *winner = ranking.best && !inquiry->settings.baseline ? ranking.best->values : NULL;
    const struct value *chosen = chosen_values(inquiry, winner ? winner : instance->written_baseline);
    if (chosen || winner)
        add_variant(inquiry, chosen ? "chosen" : "winner", chosen ? chosen : winner);
    if (instance->written_baseline_valid)
        add_variant(inquiry, "baseline", instance->written_baseline);
    return ranking.best
               ? ranking.best->values
               : inquiry->explanation->variants[inquiry->explanation->variant_count - 1].trial.values;
}

static bool remove_options(struct plan *plan, const char *const names[2], struct arena *arena)
{
    bool found = false;
    for (size_t i = 0; i < plan->unit_count; i++) {
        struct texts *options = &plan->units[i].options, kept = {0};
        for (size_t k = 0; k < options->count; k++)
            if (!text_equal(options->items[k], names[0]) && !text_equal(options->items[k], names[1]))
                texts_add(&kept, arena, options->items[k]);
        found |= kept.count < options->count;
        *options = kept;
    }
    return found;
}

static bool order_builds(struct inquiry *inquiry, struct explained *variant, struct plan plans[BUILD_COUNT])
{
    struct lab *lab = &inquiry->lab;
    if (!lab_plan(lab, variant->trial.values, &plans[BUILD_OWN]))
        return false;
    struct plan optimised = lab_copy_plan(lab, plans[BUILD_OWN]), fast = lab_copy_plan(lab, plans[BUILD_OWN]);
    variant->evidence.is_debug = remove_options(&optimised, debug_options, lab->arena);
    if (variant->evidence.is_debug)
        plans[BUILD_OPTIMISED] = optimised;
    else if (!remove_options(&fast, fast_math_options, lab->arena))
        plans[BUILD_FAST_MATH] = fast;
    for (size_t i = 0; i < fast.unit_count; i++)
        if (fast.units[i].source->compiler != COMPILER_PTX)
            texts_add(&fast.units[i].options, lab->arena, fast_math_options[0]);
    for (enum build build = BUILD_OWN; build < BUILD_COUNT; build++)
        compilation_add_plan(&lab->order, lab->pool, &plans[build]);
    return true;
}

/* As if each input were read once, and each output written once. */
static double buffer_traffic(const struct workload *workload)
{
    double bytes = 0;
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        bytes += (double)(buffer->count * MAX(buffer->planes, 1) * type_bytes(buffer->type)) *
                 (buffer_is_input(buffer) + buffer_is_output(buffer));
    return bytes;
}

static bool compile_all(struct inquiry *inquiry, const struct value *trusted)
{
    struct lab *lab = &inquiry->lab;
    struct explanation *explanation = inquiry->explanation;
    struct workload *workload = lab->instance->workloads;
    bool stated = workload->work_bytes > 0;
    workload->work_bytes = stated ? workload->work_bytes : buffer_traffic(workload);
    for (size_t i = 0; i < explanation->variant_count; i++) {
        explanation->variants[i].evidence =
            (struct evidence){.target = lab->target,
                              .probe = &explanation->probe,
                              .bytes = workload->work_bytes,
                              .flops = workload->work_flops,
                              .bytes_are_stated = stated,
                              .is_double = workload_has_double_output(workload)};
        if (!order_builds(inquiry, &explanation->variants[i], inquiry->plans[i]))
            return false;
    }
    struct plan stand_in;
    return lab_plan(lab, trusted, &stand_in) && lab_compile(lab, stand_in);
}

static void note_resources(struct explained *variant, const struct plan *plan)
{
    struct evidence *evidence = &variant->evidence;
    for (size_t i = 0; i < plan->step_count; i++) {
        if (&plan->steps[i].launch == plan_main_launch(plan)) {
            evidence->launch = variant->trial.launch = plan->steps[i].launch;
            evidence->registers = step_kernel(plan, &plan->steps[i])->registers;
            evidence->static_shared_bytes = step_kernel(plan, &plan->steps[i])->static_shared_bytes;
        }
    }
    evidence->occupancy = variant->trial.result.occupancy;
    evidence->local_bytes = variant->trial.result.local_bytes;
}

static bool has_same_code(struct inquiry *inquiry, struct plan *a, struct plan *b)
{
    return !lab_compile_failure(&inquiry->lab, a) &&
           key_equal(variant_execution_key(&(struct variant){a, 1}),
                     variant_execution_key(&(struct variant){b, 1}));
}

/* `times` gets, for each racer, the place for its time. */
static bool enter_builds(struct inquiry *inquiry, size_t index, struct race_request *race, double **times)
{
    struct explained *variant = &inquiry->explanation->variants[index];
    struct plan *plans = inquiry->plans[index];
    double *places[BUILD_COUNT] = {&variant->evidence.time_ns, &variant->evidence.optimised_ns,
                                   &variant->evidence.fast_math_ns};
    times[race->count] = places[BUILD_OWN];
    if (!lab_enter(&inquiry->lab, inquiry->worker, &plans[BUILD_OWN], race, &variant->trial.result))
        return false;
    if (variant->trial.result.outcome != OUTCOME_OK)
        return index ||
               error_set(inquiry->lab.err, ERROR_ANSWER, "the %s variant failed (%s): %s", variant->role,
                         outcome_name(variant->trial.result.outcome), variant->trial.result.reason);
    note_resources(variant, plans);
    for (enum build build = BUILD_OPTIMISED; build < BUILD_COUNT; build++) {
        struct result result;
        times[race->count] = places[build];
        if (plans[build].present && !has_same_code(inquiry, &plans[build], plans) &&
            !lab_enter(&inquiry->lab, inquiry->worker, &plans[build], race, &result))
            return false;
    }
    return true;
}

static bool time_all(struct inquiry *inquiry)
{
    struct explanation *explanation = inquiry->explanation;
    struct racer racers[2 * BUILD_COUNT];
    double *times[2 * BUILD_COUNT];
    struct race_request race = {.racers = racers};
    struct race_reply reply = {0};
    for (size_t i = 0; i < explanation->variant_count; i++)
        if (!enter_builds(inquiry, i, &race, times))
            return false;
    const size_t entered = race.count;
    if (!lab_race(&inquiry->lab, inquiry->worker, &race, &reply))
        return false;
    for (size_t i = 0; i < entered; i++)
        *times[i] = series_median(reply.racers[i]);
    for (struct explained *variant = explanation->variants;
         variant < explanation->variants + explanation->variant_count; variant++) {
        result_set_time(&variant->trial.result, variant->evidence.time_ns);
        variant->evidence.copy_bytes_per_ns =
            reply.copy.count ? reply.copy_bytes / series_median(reply.copy) : 0;
        variant->evidence.throttle = reply.throttle;
        variant->evidence.other_processes = reply.other_processes;
    }
    return worker_probe(inquiry->worker, false, &explanation->probe, inquiry->lab.err);
}

/* Only an interrupt is a failure. */
static bool read_counters(struct inquiry *inquiry)
{
    struct lab *lab = &inquiry->lab;
    struct explanation *explanation = inquiry->explanation;
    struct error why = {0};
    const char *cupti = toolchain_find_cupti(lab->target->cuda_version, lab->arena, &why);
    bool readable = cupti;
    for (size_t i = 0; readable && i < explanation->variant_count; i++) {
        struct evidence *evidence = &explanation->variants[i].evidence;
        double *counters = arena_new(lab->arena, COUNTER_COUNT, sizeof *counters);
        readable = evidence->time_ns <= 0 ||
                   worker_count(inquiry->worker, &(struct count_request){inquiry->plans[i][BUILD_OWN], cupti},
                                counters, &why);
        evidence->counters = readable ? counters : NULL;
        if (readable && !evidence->bytes_are_stated)
            evidence->bytes = fmin(evidence->bytes, counters[COUNTER_GLOBAL_BYTES]);
    }
    explanation->no_counters = readable ? NULL : arena_text(lab->arena, why.message);
    return interrupt_check(lab->err);
}

static bool inquire(struct inquiry *inquiry, struct store *store)
{
    struct lab *lab = &inquiry->lab;
    struct run *run = &inquiry->explanation->run;
    const struct run *stored = NULL;
    if (!worker_open(inquiry->worker, &run->task.target, lab->err) ||
        !lab_open(lab, inquiry->settings.compile_timeout_ns) || !lab_find_run(lab, store, &stored))
        return false;
    run->task.space = lab->spec->name;
    run->task.problem_names = lab->spec->scope.problem;
    run->trials.parameter_names = lab->spec->scope.parameters;
    run->task.problem = lab->instance->problems[0];
    run->task.warm_l2 = inquiry->settings.warm_l2;
    run->trials.items = stored ? stored->trials.items : NULL;
    run->trials.count = stored ? stored->trials.count : 0;
    return compile_all(inquiry, choose_variants(inquiry, stored)) &&
           lab_load(lab, inquiry->worker, run->task.warm_l2) && time_all(inquiry) && read_counters(inquiry);
}

bool explain_measure(const struct spec *spec, struct store *store, struct explain_settings settings,
                     struct arena *arena, struct explanation *explanation, struct error *err)
{
    *explanation = (struct explanation){0};
    struct inquiry inquiry = {
        .lab = {.spec = spec, .target = &explanation->run.task.target, .arena = arena, .err = err},
        .settings = settings,
        .explanation = explanation,
        .worker = worker_new(settings.device, settings.timeout_ns, (struct ticker){0}),
    };
    bool ok = inquire(&inquiry, store);
    for (size_t i = 0; ok && i < explanation->variant_count; i++)
        if (explanation->variants[i].trial.result.outcome == OUTCOME_OK)
            rules_apply(&explanation->variants[i], arena);
    worker_free(inquiry.worker);
    lab_close(&inquiry.lab);
    return ok;
}
