#include "base/clock.h"
#include "cli/command.h"
#include "report/progress.h"
#include "report/records.h"
#include "report/summary.h"
#include "space/instance.h"
#include "worker/worker.h"

#include <inttypes.h>

enum { USUAL_ARCH = 90 };

static const char *const options[] = {"arch",     "device", "count",           "set",  "budget", "max-evals",
                                      "strategy", "seed",   "compile-timeout", "jobs", "json",   "help",
                                      NULL};

static bool choose_target(struct invocation *invocation, bool looks_for_gpu, struct target *target)
{
    const struct options *given = &invocation->options;
    int64_t arch = USUAL_ARCH;
    if (given->archs.count > 1)
        return error_set(invocation->err, ERROR_INPUT, "check takes one --arch at a time");
    if (given->archs.count && !parse_arch(given->archs.items[0], &arch, invocation->err))
        return false;
    *target = target_typical(arch);
    bool insists = texts_contain(&given->given, "device");
    if (given->archs.count || (!looks_for_gpu && !insists))
        return true;
    struct worker *worker = worker_new((int)given->tune.device, 0, (struct ticker){0});
    struct target found;
    bool present = worker_open(worker, &found, invocation->err);
    worker_free(worker);
    *target = present ? found : *target;
    return present || !insists;
}

static bool count_points(struct invocation *invocation, const struct spec *spec, const struct target *target)
{
    struct space *space =
        spec_space(spec, spec_problem(spec, 0, &invocation->arena), target, invocation->err);
    if (!space)
        return false;
    json_t *valid = space->counted ? json_integer((json_int_t)space->valid) : json_null();
    json_t *counts = json_pack("{s:I, s:o, s:i, s:[]}", "total", (json_int_t)space->total, "valid", valid,
                               "compiled", 0, "variants");
    if (invocation->options.json)
        records_print(json_incref(counts), &invocation->out);
    else if (space->counted)
        buf_printf(&invocation->out, "%" PRIu64 " of %" PRIu64 " points meet the constraints\n", space->valid,
                   space->total);
    else
        buf_printf(&invocation->out,
                   "%" PRIu64 " points; too many to count those that meet the constraints\n", space->total);
    json_decref(counts);
    space_free(space);
    return true;
}

static bool report(struct invocation *invocation, const struct run *run)
{
    if (invocation->options.json)
        records_print(records_check(run), &invocation->out);
    else
        summary_print_check(run, &invocation->style, &invocation->out);
    for (size_t i = 0; invocation->options.json && i < run->warnings.count; i++)
        invocation_note("warning: ", run->warnings.items[i]);
    if (!ranking_of(&run->trials, &invocation->arena).count)
        return error_set(invocation->err, ERROR_ANSWER, "no variant compiles and fits");
    if (!invocation->options.json)
        invocation_suggest(invocation, "tune", invocation->options.operands.items[0], "");
    return true;
}

static bool compile_all(struct invocation *invocation, const struct spec *spec, const struct target *target)
{
    struct meter meter = meter_new();
    struct run run;
    bool ok = session_check(spec, target, &invocation->options.tune, (struct observer){meter_update, &meter},
                            &invocation->arena, &run, invocation->err);
    meter_clear(&meter);
    return ok && report(invocation, &run);
}

static bool run(struct invocation *invocation)
{
    struct options *given = &invocation->options;
    struct spec *spec = invocation_spec(invocation);
    struct target target;
    if (!spec)
        return false;
    bool reads_device = false;
    for (size_t i = 0; i < spec->constraint_count; i++)
        reads_device |= spec->constraints[i]->uses.device;
    if (spec_problem_count(spec) > 1)
        invocation_note("warning: ", "check looks only at the first of the sizes");
    if (!given->count)
        interrupt_watch();
    bool ok =
        choose_target(invocation, !given->count || reads_device, &target) &&
        (given->count ? count_points(invocation, spec, &target) : compile_all(invocation, spec, &target));
    spec_free(spec);
    return ok;
}

const struct command command_check = {
    .name = "check",
    .operands = "SPACE",
    .summary = "validate a space and compile its variants, with no GPU needed",
    .details = "Reads the space, compiles its variants and its reference, and holds the arguments to the "
               "kernels' signatures. "
               "Nothing is launched. It compiles for the GPU if there is one, and otherwise for sm_90.\n\n"
               "gputune check blur.yaml --arch sm_86\ngputune check repack --count",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
