#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
#include "report/progress.h"
#include "report/records.h"
#include "report/summary.h"

static const char *const options[] = {
    "device", "set",    "budget", "max-evals", "strategy", "seed", "timeout", "compile-timeout", "jobs", "l2",
    "fresh",  "header", "top",    "db",        "json",     "help", NULL};

static bool tune_all(struct invocation *invocation, const struct spec *spec, struct store *store,
                     struct run *runs)
{
    const struct options *given = &invocation->options;
    struct meter meter = meter_new();
    struct session *session =
        session_open(spec, store, &given->tune, (struct observer){meter_update, &meter}, invocation->err);
    bool ok = session != NULL;
    for (size_t i = 0; ok && i < spec_problem_count(spec); i++) {
        ok = session_run(session, spec_problem(spec, i, &invocation->arena), &invocation->arena, &runs[i],
                         invocation->err);
        meter_clear(&meter);
        if (ok && !given->json) {
            buf_puts(&invocation->out, i ? "\n" : "");
            summary_print(&runs[i], given->top, false, &invocation->style, &invocation->out);
            ok = invocation_flush(invocation);
        }
        for (size_t k = 0; ok && given->json && k < runs[i].warnings.count; k++)
            invocation_note("warning: ", runs[i].warnings.items[k]);
    }
    session_close(session);
    if (!ok && invocation->err->kind == ERROR_INTERRUPTED)
        error_write_hint(invocation->err,
                         "all finished results are stored, and the same command goes on from them");
    return ok;
}

static bool conclude(struct invocation *invocation, const struct spec *spec, struct store *store,
                     const struct run *runs)
{
    const struct options *given = &invocation->options;
    const char *space = given->operands.items[0];
    size_t count = spec_problem_count(spec);
    if (given->json)
        records_print(records_runs(runs, count), &invocation->out);
    for (size_t i = 0; i < count; i++)
        if (!ranking_of(&runs[i], &invocation->arena).best)
            return error_set(invocation->err, ERROR_ANSWER, "no variant passed%s%s", count > 1 ? " at " : "",
                             count > 1 ? summary_problem(&runs[i], &invocation->arena) : "");
    if (given->header)
        return export_to(invocation, store, &(struct selection){.space = space}, given->header);
    if (!given->json)
        invocation_suggest(
            invocation, "export", space,
            arena_printf(&invocation->arena, "-o %s_tuned.h", text_to_name(&invocation->arena, spec->name)));
    return true;
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    struct spec *spec = invocation_spec(invocation);
    if (!spec)
        return false;
    interrupt_watch();
    struct store *store = !given->header || file_check_writable(given->header, invocation->err)
                              ? store_open(given->db, STORE_WRITE, invocation->err)
                              : NULL;
    struct run *runs = arena_new(&invocation->arena, spec_problem_count(spec), sizeof *runs);
    bool ok = store && tune_all(invocation, spec, store, runs) && conclude(invocation, spec, store, runs);
    store_close(store);
    spec_free(spec);
    return ok;
}

const struct command command_tune = {
    .name = "tune",
    .operands = "SPACE",
    .summary = "compile, check and time a space's variants, and store the winner",
    .details = "Compiles each variant for the GPU, checks its output, and times it. The leaders are then "
               "checked again on "
               "new data and timed side by side. Results are stored as they arrive, so a rerun measures only "
               "what is "
               "missing. A space's kernel is code that runs on your GPU: tune only what you trust.\n\n"
               "gputune repack --device 0\ngputune blur.yaml --set width=1024,4096 --header blur_tuned.h",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
