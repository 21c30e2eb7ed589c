#include "base/clock.h"
#include "cli/optimize.h"
#include "cli/signals.h"
#include "inject/injection.h"
#include "optimize/binary/binary.h"
#include "optimize/binary/print.h"
#include "optimize/binary/stored.h"
#include "report/progress.h"
#include "report/records.h"
#include "space/automatic.h"

static const uint64_t DEFAULT_BUDGET_NS = 10 * SECOND_NS, DEFAULT_BYTE_LIMIT = UINT64_C(4) << 30;

/* A space with the rewrites alone shows a slip in --set before the program has run. */
static bool check_sets(const struct optimize_options *options, struct error *err)
{
    static const char space[] =
        "name: a kernel\nsource: k.ptx\nkernel: k\nautomatic: true\nlaunch: {block: 1, grid: 1}\n"
        "arguments: [{name: out, type: int32, count: 1, role: out}]\n";
    const struct bundle_file files[] = {{"k.yaml", space, sizeof space - 1}, {"k.ptx", "\n", 1}};
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), err);
    bool ok = spec != NULL;
    for (size_t i = 0; ok && i < options->sets.count; i++)
        ok = spec_set(spec, options->sets.items[i], err);
    spec_free(spec);
    return ok;
}

static bool check_options(const struct invocation *invocation, const struct optimize_options *options)
{
    static const char *const for_builds[] = {"output", "force", "replace", "top"};
    for (size_t i = 0; i < COUNT_OF(for_builds); i++)
        if (arguments_have(&invocation->arguments, for_builds[i]))
            return error_set(invocation->err, ERROR_INPUT,
                             "--%s needs --build; without that, the rewrites go into the store",
                             for_builds[i]);
    return check_sets(options, invocation->err) && file_check_writable(options->db, invocation->err);
}

static void announce(void *meter, const char *text)
{
    meter_clear(meter);
    invocation_note("", text);
}

/* It replaces what an earlier run of the same command stored, even with nothing. */
static bool save(struct invocation *invocation, struct store *store, const struct rewritten_program *program)
{
    struct arena *arena = &invocation->arena;
    return replacements_save(store,
                             arena_printf(arena, "%s in %s on %s", program->command,
                                          path_absolute(arena, "."), program->target.name),
                             program, invocation->err);
}

static void report(struct invocation *invocation, const struct optimize_options *options,
                   const struct rewritten_program *program)
{
    struct texts next = {0};
    struct arena *arena = &invocation->arena;
    invocation_warn(&program->warnings);
    if (options->json) {
        records_print(rewritten_program_json(program), &invocation->out);
        return;
    }
    rewritten_program_print(program, &invocation->style, &invocation->out);
    if (arguments_have(&invocation->arguments, "db")) {
        texts_add(&next, arena, "--db");
        texts_add(&next, arena, options->db);
    }
    if (program->swapped)
        style_paragraph(&invocation->style, &invocation->out, invocation->style.bold, "Next      ",
                        arena_printf(arena, "gputune run %s%s-- %s", quote_command(&next, arena),
                                     next.count ? " " : "", program->command));
}

bool optimize_binary(struct invocation *invocation, const struct optimize_options *options)
{
    const struct arguments *arguments = &invocation->arguments;
    struct meter meter = meter_new();
    struct rewritten_program program;
    struct binary_request request = {
        .context = &invocation->context,
        .command = &arguments->command,
        .check = options->check,
        .settings = options->settings,
        .sets = &options->sets,
        .allows_rounding = options->allows_rounding,
        .hides_other_gpus = arguments_have(arguments, "device"),
        .byte_limit = arguments_have(arguments, "max-bytes") ? options->byte_limit : DEFAULT_BYTE_LIMIT,
        .observer = {meter_update, &meter},
        .announce = announce};
    if (!arguments_have(arguments, "budget"))
        request.settings.search.budget_ns = DEFAULT_BUDGET_NS;
    if (!check_options(invocation, options) ||
        !injection_find_library(request.context, REPLACING_LIBRARY, &invocation->arena, invocation->err))
        return false;
    struct store *store = store_open(options->db, STORE_WRITE, invocation->err);
    signals_watch(&invocation->context);
    const bool ok = store && binary_optimize(&request, &invocation->arena, &program, invocation->err) &&
                    save(invocation, store, &program);
    store_close(store);
    meter_clear(&meter);
    if (ok)
        report(invocation, options, &program);
    return ok;
}
