#include "explain/explain.h"

#include "base/clock.h"
#include "cli/command.h"
#include "explain/print.h"
#include "report/records.h"

static const char *const options[] = {"device",          "set", "baseline", "l2",   "timeout",
                                      "compile-timeout", "db",  "json",     "help", NULL};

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

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    const struct explain_settings settings = {(int)given->tune.device, given->tune.timeout_ns,
                                              given->tune.compile_timeout_ns, given->tune.warm_l2,
                                              given->baseline};
    struct spec *spec = invocation_spec(invocation);
    struct store *store = spec && check_single_values(spec, invocation->err)
                              ? store_open(given->db, STORE_READ, invocation->err)
                              : NULL;
    struct explanation explanation;
    interrupt_watch();
    bool ok =
        store && explain_measure(spec, store, settings, &invocation->arena, &explanation, invocation->err);
    for (size_t i = 0; ok && i < explanation.run.warnings.count; i++)
        invocation_note("warning: ", explanation.run.warnings.items[i]);
    if (ok && given->json) {
        records_print(explanation_json(&explanation), &invocation->out);
    } else if (ok) {
        explanation_print(&explanation, &invocation->style, &invocation->out);
        if (!explanation.run.trials.count)
            invocation_suggest(invocation, "tune", given->operands.items[0], "");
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
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
