#include "tune/check.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "report/progress.h"
#include "report/records.h"
#include "report/summary.h"
#include "space/instance.h"
#include "store/ranking.h"

#include <inttypes.h>

enum { USUAL_ARCH = 90 };

struct check_options {
    struct tune_settings settings;
    struct texts archs, sets;
    bool count, json;
};

#define MEMBER(member) OPTION_MEMBER(struct check_options, member)

static const struct option_row rows[] = {
    {FLAG_ARCH, MEMBER(archs)},
    {FLAG_DEVICE, MEMBER(settings.session.device)},
    {FLAG_COUNT, MEMBER(count)},
    {FLAG_SET, MEMBER(sets)},
    {FLAG_BUDGET, MEMBER(settings.search.budget_ns), .help = "stop compiling after this long"},
    {FLAG_MAX_EVALS, MEMBER(settings.search.max_evals)},
    {FLAG_STRATEGY, MEMBER(settings.search.strategy)},
    {FLAG_SEED, MEMBER(settings.search.seed), .help = "the seed of the search's order"},
    {FLAG_COMPILE_TIMEOUT, MEMBER(settings.session.compile_timeout_ns)},
    {FLAG_JOBS, MEMBER(settings.session.jobs)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool choose_target(struct invocation *invocation, const struct check_options *options,
                          bool looks_for_gpu, struct target *target)
{
    int64_t arch = USUAL_ARCH;
    if (options->archs.count > 1)
        return error_set(invocation->err, ERROR_INPUT, "check takes one --arch at a time");
    if (options->archs.count && !parse_arch(options->archs.items[0], &arch, invocation->err))
        return false;
    *target = target_typical(arch);
    bool insists = arguments_have(&invocation->arguments, "device");
    if (options->archs.count || (!looks_for_gpu && !insists))
        return true;
    return session_find_target(&invocation->context, options->settings.session.device, target,
                               invocation->err) ||
           !insists;
}

static bool count_points(struct invocation *invocation, const struct check_options *options,
                         const struct spec *spec, const struct target *target)
{
    struct space *space =
        spec_space(spec, spec_problem(spec, 0, &invocation->arena), target, invocation->err);
    if (!space)
        return false;
    json_t *valid = space->counted ? json_integer((json_int_t)space->valid) : json_null();
    json_t *counts = json_pack("{s:I, s:o, s:i, s:[]}", "total", (json_int_t)space->total, "valid", valid,
                               "compiled", 0, "variants");
    if (options->json)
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

static bool report(struct invocation *invocation, const struct check_options *options, const struct run *run)
{
    if (options->json)
        records_print(records_check(run), &invocation->out);
    else
        summary_print_check(run, &invocation->style, &invocation->out);
    if (options->json)
        invocation_warn(&run->warnings);
    if (!ranking_of(&run->trials, &invocation->arena).count)
        return error_set(invocation->err, ERROR_ANSWER, "no variant compiles and fits");
    if (!options->json)
        invocation_suggest(invocation, "tune", invocation_operand(invocation), "");
    return true;
}

static bool compile_all(struct invocation *invocation, const struct check_options *options,
                        const struct spec *spec, const struct target *target)
{
    struct meter meter = meter_new();
    const struct run *run =
        check_space(&invocation->context, spec, target, &options->settings,
                    (struct observer){meter_update, &meter}, &invocation->arena, invocation->err);
    meter_clear(&meter);
    return run && report(invocation, options, run);
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct check_options *options = parsed;
    struct spec *spec =
        invocation_spec(invocation, &options->sets, options->count ? SPEC_TO_COUNT : SPEC_OF_KERNEL);
    struct target target;
    if (!spec)
        return false;
    bool reads_device = false;
    for (size_t i = 0; i < spec->constraint_count; i++)
        reads_device |= spec->constraints[i]->uses.device;
    if (spec_problem_count(spec) > 1)
        invocation_note("warning: ", "check looks only at the first of the sizes");
    if (!options->count)
        signals_watch(&invocation->context);
    bool ok = choose_target(invocation, options, !options->count || reads_device, &target) &&
              (options->count ? count_points(invocation, options, spec, &target)
                              : compile_all(invocation, options, spec, &target));
    spec_free(spec);
    return ok;
}

const struct command command_check = {
    .name = "check",
    .operands = "SPACE",
    .summary = "validate a space and compile its variants, with no GPU needed",
    .details =
        "Reads the space, compiles its variants and its reference, and checks the arguments against the "
        "kernels' signatures. "
        "Nothing is launched. It compiles for the GPU if there is one, and otherwise for sm_90.\n\n"
        "gputune check blur.yaml --arch sm_86\ngputune check repack --count",
    .options = {rows, COUNT_OF(rows), sizeof(struct check_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
