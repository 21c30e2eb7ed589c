#include "explain/explain.h"

#include "cli/command.h"
#include "cli/signals.h"
#include "explain/print.h"
#include "report/records.h"

struct explain_options {
    struct explain_settings settings;
    struct texts sets;
    const char *db;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct explain_options, member)

static const struct option_row rows[] = {
    {FLAG_DEVICE, MEMBER(settings.session.device)},
    {FLAG_SET, MEMBER(sets), .help = "a problem size or a parameter's value; repeatable"},
    {FLAG_BASELINE, MEMBER(settings.baseline)},
    {FLAG_L2, MEMBER(settings.session.warm_l2)},
    {FLAG_SEED, MEMBER(settings.seed), .help = "the seed of the input data"},
    {FLAG_TIMEOUT, MEMBER(settings.session.timeout_ns)},
    {FLAG_COMPILE_TIMEOUT, MEMBER(settings.session.compile_timeout_ns)},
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

static bool run(struct invocation *invocation, void *parsed)
{
    const struct explain_options *options = parsed;
    struct spec *spec = invocation_spec(invocation, &options->sets, false);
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

const struct command command_explain = {
    .name = "explain",
    .operands = "SPACE",
    .summary = "say what limits a kernel, and what to try",
    .details = "Measures the stored winner and the baseline against the GPU's ceilings, and lists what holds "
               "each back, largest first. "
               "--set with a parameter chooses another variant in the winner's place. From the stored "
               "results it also shows which parameters matter.\n\n"
               "gputune explain repack\ngputune explain scan --baseline --set LAYOUT=pad32",
    .options = {rows, COUNT_OF(rows), sizeof(struct explain_options)},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
