#include "base/file.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "compile/toolchain.h"
#include "jit/blame.h"
#include "jit/compatibility.h"
#include "jit/embedded_ptx.h"
#include "jit/print.h"
#include "jit/routes.h"
#include "jit/watch.h"
#include "report/records.h"
#include "worker/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct jit_options {
    struct route_settings routes;
    struct texts archs, fail_on, sets;
    uint64_t cuda_version, budget_ns;
    const char *db, *output;
    bool measure, cold, json;
};

#define MEMBER(member) OPTION_MEMBER(struct jit_options, member)

static const struct option_row rows[] = {
    {FLAG_ARCH, MEMBER(archs)},
    {FLAG_CUDA, MEMBER(cuda_version)},
    {FLAG_FAIL_ON, MEMBER(fail_on)},
    {FLAG_MEASURE, MEMBER(measure)},
    {FLAG_BUDGET, MEMBER(budget_ns), .help = "stop --measure after this long, for each file"},
    {FLAG_DEVICE, MEMBER(routes.session.device)},
    {FLAG_SET, MEMBER(sets)},
    {FLAG_BASELINE, MEMBER(routes.baseline)},
    {FLAG_SAMPLES, MEMBER(routes.samples)},
    {FLAG_SEED, MEMBER(routes.seed), .help = "the seed of the input data"},
    {FLAG_TIMEOUT, MEMBER(routes.session.timeout_ns)},
    {FLAG_COMPILE_TIMEOUT, MEMBER(routes.session.compile_timeout_ns)},
    {FLAG_DB, MEMBER(db)},
    {FLAG_COLD, MEMBER(cold)},
    {FLAG_OUTPUT, MEMBER(output)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static const int32_t current_archs[] = {75, 80, 86, 89, 90, 100, 120};

struct gate {
    bool on_jit, on_debug;
};

/* Each of the three forms refuses the others' flags, which it would only ignore. */
static bool allow_only(struct invocation *invocation, const char *form, const char *allowed)
{
    const struct texts *typed = &invocation->arguments.flags;
    for (size_t i = 0; i < typed->count; i++)
        if (!strstr(allowed, arena_printf(&invocation->arena, " %s ", typed->items[i])))
            return error_set(invocation->err, ERROR_INPUT, "gputune jit %s does not take --%s", form,
                             typed->items[i]);
    return true;
}

static struct texts split_at_commas(struct arena *arena, const struct texts *lists)
{
    struct texts words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(texts_join(lists, arena, ","), ",; ", &rest); word;
         word = strtok_r(NULL, ",; ", &rest))
        texts_add(&words, arena, word);
    return words;
}

static bool read_gate(struct invocation *invocation, const struct jit_options *options, struct gate *gate)
{
    struct texts words = split_at_commas(&invocation->arena, &options->fail_on);
    *gate = (struct gate){texts_contain(&words, "jit"), texts_contain(&words, "debug")};
    for (size_t i = 0; i < words.count; i++)
        if (!text_equal(words.items[i], "jit") && !text_equal(words.items[i], "debug"))
            return error_set(invocation->err, ERROR_INPUT, "--fail-on %s: expected jit, debug or jit,debug",
                             words.items[i]);
    return true;
}

static void add_arch(struct audience *audience, struct arena *arena, int64_t arch)
{
    int32_t *archs = (int32_t *)audience->archs;
    for (size_t i = 0; i < audience->count; i++)
        if (archs[i] == arch)
            return;
    *ARENA_PUSH(arena, archs, audience->count) = (int32_t)arch;
    audience->archs = archs;
}

static bool add_present_gpus(struct invocation *invocation, struct audience *audience)
{
    struct target *targets = NULL;
    size_t count = 0;
    bool found =
        worker_list_devices(&invocation->context, &invocation->arena, &targets, &count, invocation->err);
    for (size_t i = 0; found && i < count; i++)
        add_arch(audience, &invocation->arena, targets[i].arch);
    audience->cuda_version =
        found && !audience->cuda_version ? targets->cuda_version : audience->cuda_version;
    return found;
}

/* Leaves it empty if nothing was asked and there is no GPU. */
static bool choose_audience(struct invocation *invocation, const struct jit_options *options,
                            struct audience *audience)
{
    struct texts asked = split_at_commas(&invocation->arena, &options->archs);
    audience->cuda_version = (int64_t)options->cuda_version;
    for (size_t i = 0; i < asked.count; i++) {
        int64_t arch = 0;
        if (!parse_arch(asked.items[i], &arch, invocation->err))
            return false;
        add_arch(audience, &invocation->arena, arch);
    }
    if (!asked.count)
        add_present_gpus(invocation, audience);
    return true;
}

/* Of GPUs that nobody asked about, a file need only run on one. */
static bool check_gate(struct invocation *invocation, const struct binary_report *report, struct gate gate,
                       bool asked)
{
    enum fate worst = binary_fate(report), best = worst;
    for (size_t i = 0; i < report->judgement_count; i++)
        best = MIN(best, report->judgements[i].fate);
    enum fate deciding = asked || gate.on_jit ? worst : best;
    if (deciding == FATE_CANNOT_RUN)
        return error_set(invocation->err, ERROR_ANSWER, "%s cannot run", report->path);
    if (gate.on_debug && report->debug)
        return error_set(invocation->err, ERROR_ANSWER, "%s was built with -G", report->path);
    if (gate.on_jit && worst == FATE_JIT)
        return error_set(invocation->err, ERROR_ANSWER, "%s needs JIT compilation", report->path);
    if (gate.on_jit && worst == FATE_UNKNOWN)
        return error_set(invocation->err, ERROR_ANSWER, "%s may need JIT compilation: the file cannot tell",
                         report->path);
    if (gate.on_debug && report->unread_entries)
        return error_set(invocation->err, ERROR_ANSWER, "%s has code that gputune cannot read", report->path);
    return true;
}

static bool judge_files(struct invocation *invocation, const struct jit_options *options, struct gate gate)
{
    size_t count = invocation->arguments.operands.count;
    struct binary_report *reports = arena_new(&invocation->arena, count, sizeof *reports);
    struct audience audience = {0};
    if (!allow_only(invocation, "FILE", " arch cuda fail-on measure budget device output json ") ||
        !choose_audience(invocation, options, &audience))
        return false;
    bool asked = audience.count > 0;
    for (size_t i = 0; !asked && i < COUNT_OF(current_archs); i++)
        add_arch(&audience, &invocation->arena, current_archs[i]);
    if (options->measure)
        signals_watch(&invocation->context);
    for (size_t i = 0; i < count; i++) {
        if (!binary_judge_path(invocation->arguments.operands.items[i], audience, &invocation->arena,
                               &reports[i], invocation->err) ||
            (options->measure &&
             !embedded_ptx_measure(&invocation->context, &reports[i], options->routes.session.device,
                                   options->budget_ns, invocation->err)))
            return false;
        if (!options->json) {
            buf_puts(&invocation->out, i ? "\n" : "");
            binary_print(&reports[i], options->measure, &invocation->style, &invocation->out);
        }
    }
    if (options->json)
        records_print(binaries_json(reports, count, options->measure), &invocation->out);
    for (size_t i = 0; i < count; i++)
        if (!check_gate(invocation, &reports[i], gate, asked))
            return false;
    return true;
}

static bool check_has_ptx(const struct spec *spec, struct error *err)
{
    for (size_t i = 0; i < spec->source_count; i++)
        if (spec->sources[i]->source.compiler == COMPILER_CUBIN)
            return error_set(
                err, ERROR_INPUT,
                "%s is machine code, which is never JIT-compiled; give the space a .ptx or a .cu source",
                spec->sources[i]->source.name);
    return true;
}

static bool measure_space(struct invocation *invocation, const struct jit_options *options)
{
    struct spec *spec =
        allow_only(invocation, "SPACE",
                   " device set baseline samples seed timeout compile-timeout db output json ")
            ? invocation_spec(invocation, &options->sets, SPEC_OF_KERNEL)
            : NULL;
    struct store *store = spec ? store_open(options->db, STORE_READ, invocation->err) : NULL;
    struct route_report report;
    signals_watch(&invocation->context);
    bool ok = store && check_has_ptx(spec, invocation->err) &&
              (spec_problem_count(spec) == 1 ||
               error_set(invocation->err, ERROR_INPUT, "gputune jit takes one size at a time")) &&
              routes_measure(&invocation->context, spec, store, &options->routes, &invocation->arena, &report,
                             invocation->err);
    if (ok)
        invocation_warn(&report.warnings);
    json_t *json = ok ? routes_json(&report) : NULL;
    if (ok)
        invocation_keep_snapshot(invocation, options->db, SNAPSHOT_JIT,
                                 arena_printf(&invocation->arena, "%s on %s, %s", report.space,
                                              report.target.name, report.problem),
                                 json);
    if (ok && options->json)
        records_print(json_incref(json), &invocation->out);
    else if (ok)
        routes_print(&report, &invocation->style, &invocation->out);
    json_decref(json);
    store_close(store);
    spec_free(spec);
    return ok;
}

static bool watch_command(struct invocation *invocation, const struct jit_options *options, struct gate gate)
{
    struct audience audience = {0};
    struct observation observation;
    if (invocation->arguments.operands.count || !invocation->arguments.command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    if (!allow_only(invocation, "-- COMMAND", " cold fail-on output json ") ||
        !add_present_gpus(invocation, &audience))
        return false;
    const char *cupti = toolchain_find_cupti(&invocation->context, audience.cuda_version, &invocation->arena,
                                             invocation->err);
    signals_watch(&invocation->context);
    struct injection injection = {.context = &invocation->context,
                                  .command = &invocation->arguments.command,
                                  .cupti = cupti,
                                  .cold = options->cold};
    if (!cupti || !watch_program(&injection, &invocation->arena, &observation, invocation->err))
        return false;
    bool debug = blame_files(&observation, audience, &invocation->arena);
    if (!options->output)
        invocation->style = style_for(STDERR_FILENO);
    if (options->json)
        records_print(observation_json(&observation), &invocation->out);
    else
        observation_print(&observation, &invocation->style, &invocation->out);
    if (!context_check(&invocation->context, invocation->err))
        return false;
    if (observation.exit_status)
        return error_set(invocation->err, ERROR_ANSWER, "%s exited with %d",
                         invocation->arguments.command.items[0], observation.exit_status);
    if (gate.on_jit && observation_has_jit(&observation))
        return error_set(invocation->err, ERROR_ANSWER, "the run needed JIT compilation");
    return !gate.on_debug || !debug ||
           error_set(invocation->err, ERROR_ANSWER, "the run loaded code built with -G");
}

static bool names_a_space(const struct texts *operands)
{
    const char *operand = operands->items[0];
    return operands->count == 1 &&
           (builtin_path(operand) || path_has_extension(operand, ".yaml") ||
            path_has_extension(operand, ".yml") || path_has_extension(operand, ".json"));
}

static bool run_form(struct invocation *invocation, const struct jit_options *options, struct gate gate)
{
    if (invocation->arguments.has_command)
        return watch_command(invocation, options, gate);
    if (names_a_space(&invocation->arguments.operands))
        return measure_space(invocation, options);
    return judge_files(invocation, options, gate);
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct jit_options *options = parsed;
    struct gate gate;
    if (!invocation->arguments.has_command && !invocation->arguments.operands.count)
        return error_set(invocation->err, ERROR_INPUT,
                         "gputune jit needs a SPACE, a FILE, or -- and a command");
    if (!read_gate(invocation, options, &gate) ||
        (options->output && !file_check_writable(options->output, invocation->err)))
        return false;
    if (options->output && texts_contain(&invocation->arguments.operands, options->output))
        return error_set(invocation->err, ERROR_INPUT, "the report would overwrite %s", options->output);
    if (options->output)
        invocation->style = style_for(-1);
    bool ok = run_form(invocation, options, gate);
    struct buf *report = &invocation->out;
    if (!report->size || (!options->output && !invocation->arguments.has_command))
        return ok;
    /* Standard output is the program's. */
    if (!options->output)
        fputs(report->data, stderr);
    ok = (!options->output || file_replace(options->output, report->data, report->size, invocation->err)) &&
         ok;
    buf_free(report);
    return ok;
}

const struct command command_jit = {
    .name = "jit",
    .operands = "SPACE | FILE... | -- COMMAND...",
    .summary = "find what compiling PTX at run time costs a kernel, a binary or a run",
    .details = "With a SPACE, measures each route from source to a first result: a cubin, PTX with a cold "
               "and a warm cache, old PTX, "
               "a -G build, and NVRTC.\nWith FILEs, says whether they run natively, need JIT compilation or "
               "cannot run, and how to fix "
               "the build. This needs no GPU.\nWith -- and a command, runs it unchanged and reports the "
               "driver's JIT work on standard error.\n\n"
               "gputune jit repack\ngputune jit ./app --arch sm_90 --fail-on jit,debug\ngputune jit --cold "
               "-- ./app input.dat",
    .options = {rows, COUNT_OF(rows), sizeof(struct jit_options)},
    .most_operands = SIZE_MAX,
    .run = run,
};
