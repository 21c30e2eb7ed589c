#include "explain/explain.h"

#include "cli/command.h"
#include "cli/signals.h"
#include "compile/toolchain.h"
#include "explain/print.h"
#include "explain/print_program.h"
#include "report/records.h"

struct explain_options {
    struct explain_settings settings;
    struct texts sets;
    uint64_t byte_limit;
    const char *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct explain_options, member)

static const struct option_row rows[] = {
    {FLAG_DEVICE, MEMBER(settings.session.device)},
    {FLAG_SET, MEMBER(sets), .help = "a problem size or a parameter's value; repeatable"},
    {FLAG_BASELINE, MEMBER(settings.baseline)},
    {FLAG_L2, MEMBER(settings.session.mode.warm_l2)},
    {FLAG_SEED, MEMBER(settings.seed), .help = "the seed of the input data"},
    {FLAG_TIMEOUT, MEMBER(settings.session.timeout_ns)},
    {FLAG_COMPILE_TIMEOUT, MEMBER(settings.session.compile_timeout_ns)},
    {FLAG_MAX_BYTES, MEMBER(byte_limit),
     .help = "the most device memory to capture for each of a program's kernels"},
    {FLAG_DB, MEMBER(db)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool check_single_values(const struct spec *spec, struct error *err)
{
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const struct parameter *parameter = &spec->parameters[i];
        if (parameter->chosen.values != parameter->listed.values && parameter->chosen.count > 1)
            return error_set(err, ERROR_INPUT,
                             "gputune explain takes one variant, so --set %s takes one value",
                             spec->scope.parameters.items[i]);
    }
    return spec_problem_count(spec) == 1 ||
           error_set(err, ERROR_INPUT, "gputune explain takes one size at a time; choose it with --set");
}

static bool explain_space(struct invocation *invocation, const struct explain_options *options)
{
    struct spec *spec = invocation_spec(invocation, &options->sets, SPEC_OF_KERNEL);
    struct store *store = spec && check_single_values(spec, invocation->err)
                              ? store_open(options->db, STORE_READ, invocation->err)
                              : NULL;
    struct explanation explanation;
    signals_watch(&invocation->context);
    bool ok = store && explain_measure(&invocation->context, spec, store, &options->settings,
                                       &invocation->arena, &explanation, invocation->err);
    if (ok)
        invocation_warn(&explanation.warnings);
    if (ok && options->json) {
        records_print(explanation_json(&explanation), &invocation->out);
    } else if (ok) {
        explanation_print(&explanation, &invocation->style, &invocation->out);
        if (!explanation.stored.count)
            invocation_suggest(invocation, "tune", invocation_operand(invocation), "");
    }
    store_close(store);
    spec_free(spec);
    return ok;
}

static bool explain_command(struct invocation *invocation, const struct explain_options *options)
{
    struct arena *arena = &invocation->arena;
    struct error *err = invocation->err;
    struct program_request request = {.context = &invocation->context,
                                      .command = &invocation->arguments.command,
                                      .byte_limit = options->byte_limit,
                                      .settings = options->settings,
                                      .has_l2_mode = arguments_have(&invocation->arguments, "l2")};
    struct program_explanation explanation;
    if (invocation->arguments.operands.count || !request.command->count)
        return error_set(err, ERROR_INPUT, "put the program and all its arguments after --");
    if (options->sets.count || options->settings.baseline)
        return error_set(err, ERROR_INPUT, "--set and --baseline are for a SPACE, and not for a program");
    if (!session_find_target(&invocation->context, options->settings.session.device, &request.target, err))
        return false;
    request.cupti = toolchain_find_cupti(&invocation->context, request.target.cuda_version, arena, err);
    signals_watch(&invocation->context);
    if (!request.cupti || !explain_program(&request, arena, &explanation, err))
        return false;
    json_t *json = program_explanation_json(&explanation);
    if (explanation.observation.processes)
        invocation_keep_snapshot(invocation, options->db, SNAPSHOT_PROGRAM,
                                 arena_printf(arena, "%s on %s", explanation.command, request.target.name),
                                 json);
    if (options->json)
        records_print(json_incref(json), &invocation->out);
    else
        program_explanation_print(&explanation, &invocation->style, &invocation->out);
    json_decref(json);
    if (explanation.profile.fault)
        return error_set(err, ERROR_ANSWER, "%s", explanation.profile.fault);
    return !explanation.profile.exit_status ||
           error_set(err, ERROR_ANSWER, "%s exited with %d", request.command->items[0],
                     explanation.profile.exit_status);
}

static bool run(struct invocation *invocation, void *parsed)
{
    if (invocation->arguments.has_command)
        return explain_command(invocation, parsed);
    if (!invocation->arguments.operands.count)
        return error_set(invocation->err, ERROR_INPUT, "gputune explain needs a SPACE, or -- and a command");
    return explain_space(invocation, parsed);
}

const struct command command_explain = {
    .name = "explain",
    .operands = "SPACE | -- COMMAND...",
    .summary = "say what limits a kernel or a program, and what to try",
    .details = "Measures the stored winner and the baseline against the GPU's ceilings, and lists what holds "
               "each back, largest first. "
               "--set with a parameter chooses another variant in the winner's place. From the stored "
               "results it also shows which parameters matter. "
               "Given a program, it runs that twice, and says how long the GPU is idle or copying, what JIT "
               "compilation costs, and what limits the kernels that take 90% of the GPU's time.\n\n"
               "gputune explain repack\ngputune explain scan --baseline --set LAYOUT=pad32\ngputune explain "
               "-- ./app input.dat",
    .options = {rows, COUNT_OF(rows), sizeof(struct explain_options)},
    .most_operands = 1,
    .run = run,
};
