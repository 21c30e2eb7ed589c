/*
 * Each variant is timed as it is, and also in one other build: without -G if it has that, and otherwise with
 * fast math. The rules then weigh these times against the GPU's ceilings and its hardware counters.
 */
#include "explain/explain.h"

#include "explain/choice.h"
#include "explain/rules/rules.h"
#include "measure/shortlist.h"
#include "source/tensor_use.h"
#include "store/ranking.h"

#include <math.h>

static const char *const debug_options[] = {"-G", "--device-debug"};
static const char *const fast_math_options[] = {"--use_fast_math", "-use_fast_math"};

struct builds {
    struct candidate *own;
    struct candidate *other; /* null if it has fast math already */
};

struct explainer {
    const struct context *context;
    struct session *session;
    struct shortlist shortlist;
    struct explanation *explanation;
    struct builds builds[COUNT_OF(((struct explanation *)0)->variants)];
    struct arena *arena;
};

static bool has_option(const struct plan *plan, const char *const names[2])
{
    for (size_t i = 0; i < plan->unit_count; i++)
        if (texts_contain(&plan->units[i].options, names[0]) ||
            texts_contain(&plan->units[i].options, names[1]))
            return true;
    return false;
}

static void remove_debug_options(struct unit *unit, const struct toolchain *toolchain, struct arena *arena)
{
    (void)toolchain;
    struct texts kept = {0};
    for (size_t i = 0; i < unit->options.count; i++) {
        const char *option = unit->options.items[i];
        if (!text_equal(option, debug_options[0]) && !text_equal(option, debug_options[1]))
            texts_add(&kept, arena, option);
    }
    unit->options = kept;
}

static void add_fast_math(struct unit *unit, const struct toolchain *toolchain, struct arena *arena)
{
    (void)toolchain;
    if (source_is_cuda(unit->source))
        texts_add(&unit->options, arena, fast_math_options[0]);
}

static bool start_builds(struct explainer *explainer, struct explained *variant, struct builds *builds,
                         struct error *err)
{
    builds->own = shortlist_add(&explainer->shortlist, variant->trial.values, err);
    if (!builds->own)
        return false;
    const struct plan *plan = &builds->own->variant.plans[0];
    variant->evidence.is_debug = has_option(plan, debug_options);
    if (variant->evidence.is_debug)
        builds->other = shortlist_add_changed(&explainer->shortlist, builds->own, remove_debug_options);
    else if (!has_option(plan, fast_math_options))
        builds->other = shortlist_add_changed(&explainer->shortlist, builds->own, add_fast_math);
    return true;
}

/* As if each input were read once, and each output written once. */
static double buffer_traffic(const struct workload *workload)
{
    double bytes = 0;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        bytes += (double)buffer_bytes(buffer) * (buffer_is_input(buffer) + buffer_is_output(buffer));
    }
    return bytes;
}

/* The workload's bytes also set the size of the copy that the race times. */
static void note_work(struct explanation *explanation, struct workload *workload)
{
    bool is_stated = workload->work_bytes > 0;
    if (!is_stated)
        workload->work_bytes = buffer_traffic(workload);
    for (size_t i = 0; i < explanation->variant_count; i++)
        explanation->variants[i].evidence = (struct evidence){
            .target = &explanation->task.target,
            .probe = &explanation->probe,
            .bytes = workload->work_bytes,
            .flops = workload->work_flops,
            .bytes_are_stated = is_stated,
            .is_double = workload_has_double_output(workload),
        };
}

static bool prepare(struct explainer *explainer, struct store *store, const struct explain_settings *settings,
                    struct error *err)
{
    struct explanation *explanation = explainer->explanation;
    struct shortlist *shortlist = &explainer->shortlist;
    explanation->task = session_task(explainer->session, shortlist->instance);
    explanation->stored.parameter_names = shortlist->instance->spec->scope.parameters;
    if (store && !shortlist_find_stored(shortlist, store, &explanation->stored, err))
        return false;
    const struct value *trusted =
        explain_choose(shortlist->instance, settings->baseline, explanation, explainer->arena);
    note_work(explanation, &shortlist->instance->workloads[0]);
    if (!shortlist_set_reference(shortlist, trusted, settings->seed, err))
        return false;
    for (size_t i = 0; i < explanation->variant_count; i++)
        if (!start_builds(explainer, &explanation->variants[i], &explainer->builds[i], err))
            return false;
    return shortlist_compile(shortlist, err) && shortlist_load(shortlist, err);
}

static void note_resources(struct explained *variant, const struct plan *plan,
                           const struct workload *workload)
{
    struct evidence *evidence = &variant->evidence;
    evidence->unit = plan_math_unit(plan, workload);
    evidence->is_by_warp = plan_tensor_use(plan).is_by_warp;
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

/* The first variant is the one asked about, so its failure is an error. The baseline's is only shown. */
static bool enter_builds(struct explainer *explainer, size_t index, struct error *err)
{
    struct explained *variant = &explainer->explanation->variants[index];
    const struct builds *builds = &explainer->builds[index];
    const struct result *result = &builds->own->trial.result;
    if (!shortlist_enter(&explainer->shortlist, builds->own, err))
        return false;
    variant->trial.result = *result;
    if (result->outcome != OUTCOME_OK)
        return index > 0 || error_set(err, ERROR_ANSWER, "the %s variant failed (%s): %s", variant->role,
                                      outcome_name(result->outcome), result->reason);
    note_resources(variant, &builds->own->variant.plans[0], explainer->shortlist.instance->workloads);
    bool other_differs =
        builds->other && !key_equal(builds->other->trial.result.execution, result->execution);
    return !other_differs || shortlist_enter(&explainer->shortlist, builds->other, err);
}

static void note_times(struct explainer *explainer, size_t index, const struct race_reply *reply)
{
    struct explained *variant = &explainer->explanation->variants[index];
    struct evidence *evidence = &variant->evidence;
    double other_ns = shortlist_time_ns(&explainer->shortlist, explainer->builds[index].other);
    evidence->time_ns = shortlist_time_ns(&explainer->shortlist, explainer->builds[index].own);
    if (evidence->is_debug)
        evidence->optimised_ns = other_ns;
    else
        evidence->fast_math_ns = other_ns;
    evidence->copy_bytes_per_ns = reply->copy.count ? reply->copy_bytes / series_median(reply->copy) : 0;
    evidence->throttle = reply->disturbance.throttle;
    evidence->other_processes = MAX(reply->disturbance.other_processes, reply->disturbance.is_time_sliced);
    result_set_time(&variant->trial.result, evidence->time_ns);
    variant->trial.result.disturbed = disturbance_is_seen(&reply->disturbance);
}

static bool time_all(struct explainer *explainer, struct error *err)
{
    struct explanation *explanation = explainer->explanation;
    struct race_reply reply = {0};
    for (size_t i = 0; i < explanation->variant_count; i++)
        if (!enter_builds(explainer, i, err))
            return false;
    if (!shortlist_race(&explainer->shortlist, &reply, err))
        return false;
    uint32_t units = 0;
    for (size_t i = 0; i < explanation->variant_count; i++) {
        note_times(explainer, i, &reply);
        units |= 1U << explanation->variants[i].evidence.unit;
    }
    return session_probe(explainer->session, false, units, &explanation->probe, err);
}

static bool count_events(struct explainer *explainer, size_t index, const char *cupti, struct error *why)
{
    struct evidence *evidence = &explainer->explanation->variants[index].evidence;
    const struct count_request request = {explainer->builds[index].own->variant.plans[0], cupti, false};
    double *counters = arena_new(explainer->arena, COUNTER_COUNT, sizeof *counters);
    bool was_timed = evidence->time_ns > 0;
    if (was_timed && !session_count(explainer->session, &request, counters, why))
        return false;
    evidence->counters = counters;
    if (!evidence->bytes_are_stated)
        evidence->bytes = fmin(evidence->bytes, counters[COUNTER_GLOBAL_BYTES]);
    return true;
}

/* Counters are often not to be had, so only a cancellation is a failure. */
static bool read_counters(struct explainer *explainer, struct error *err)
{
    struct explanation *explanation = explainer->explanation;
    struct error why = {0};
    const char *cupti = toolchain_find_cupti(explainer->context, explanation->task.target.cuda_version,
                                             explainer->arena, &why);
    bool readable = cupti != NULL;
    for (size_t i = 0; readable && i < explanation->variant_count; i++)
        readable = count_events(explainer, i, cupti, &why);
    explanation->no_counters = readable ? NULL : arena_text(explainer->arena, why.message);
    return context_check(explainer->context, err);
}

static void judge(struct explanation *explanation, struct explained *variant, struct arena *arena)
{
    rules_apply(variant, arena);
    const char *const warnings[] = {
        share_warning(variant->memory_fraction, MATH_UNKNOWN, arena),
        share_warning(variant->arithmetic_fraction, variant->evidence.unit, arena)};
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (warnings[i])
            texts_add_once(&explanation->warnings, arena, warnings[i]);
}

bool explain_measure(const struct context *context, const struct spec *spec, struct store *store,
                     const struct explain_settings *settings, struct arena *arena,
                     struct explanation *explanation, struct error *err)
{
    struct explainer explainer = {.context = context, .explanation = explanation, .arena = arena};
    *explanation = (struct explanation){0};
    explainer.session = session_open(context, &settings->session, spec, err);
    bool ok = explainer.session &&
              shortlist_open(&explainer.shortlist, explainer.session, spec, arena, err) &&
              prepare(&explainer, store, settings, err) && time_all(&explainer, err) &&
              read_counters(&explainer, err);
    texts_merge(&explanation->warnings, arena, &explainer.shortlist.warnings);
    for (size_t i = 0; ok && i < explanation->variant_count; i++)
        if (explanation->variants[i].trial.result.outcome == OUTCOME_OK)
            judge(explanation, &explanation->variants[i], arena);
    shortlist_close(&explainer.shortlist);
    return ok;
}
