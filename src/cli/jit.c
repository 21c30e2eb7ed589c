#include "base/clock.h"
#include "base/file.h"
#include "cli/command.h"
#include "compile/toolchain.h"
#include "jit/compatibility.h"
#include "jit/embedded_ptx.h"
#include "jit/fix.h"
#include "jit/print.h"
#include "jit/routes.h"
#include "jit/watch.h"
#include "report/records.h"
#include "worker/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const options[] = {"arch",   "cuda",     "fail-on", "measure", "budget", "device",
                                      "set",    "baseline", "samples", "timeout", "db",     "cold",
                                      "output", "json",     "help",    NULL};
static const int32_t current_archs[] = {75, 80, 86, 89, 90, 100, 120};

struct gate {
    bool on_jit, on_debug;
};

/* Each of the three forms refuses the others' flags, which it would only ignore. */
static bool allow_only(struct invocation *invocation, const char *form, const char *allowed)
{
    const struct texts *given = &invocation->options.given;
    for (size_t i = 0; i < given->count; i++)
        if (!strstr(allowed, arena_printf(&invocation->arena, " %s ", given->items[i])))
            return error_set(invocation->err, ERROR_INPUT, "gputune jit %s does not take --%s", form,
                             given->items[i]);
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

static bool read_gate(struct invocation *invocation, struct gate *gate)
{
    struct texts words = split_at_commas(&invocation->arena, &invocation->options.fail_on);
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
    bool found = worker_list_devices(&invocation->arena, &targets, &count, invocation->err);
    for (size_t i = 0; found && i < count; i++)
        add_arch(audience, &invocation->arena, targets[i].arch);
    audience->cuda_version =
        found && !audience->cuda_version ? targets->cuda_version : audience->cuda_version;
    return found;
}

/* Leaves it empty if nothing was asked and there is no GPU. */
static bool choose_audience(struct invocation *invocation, struct audience *audience)
{
    struct texts asked = split_at_commas(&invocation->arena, &invocation->options.archs);
    audience->cuda_version = (int64_t)invocation->options.cuda_version;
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
    const char *problem = (asked || gate.on_jit ? worst : best) == FATE_CANNOT_RUN ? "cannot run"
                          : gate.on_debug && report->debug                         ? "was built with -G"
                          : gate.on_jit && worst == FATE_JIT                       ? "needs JIT compilation"
                                                                                   : NULL;
    return !problem || error_set(invocation->err, ERROR_ANSWER, "%s %s", report->path, problem);
}

static bool judge_files(struct invocation *invocation, struct gate gate)
{
    const struct options *given = &invocation->options;
    size_t count = given->operands.count;
    struct binary_report *reports = arena_new(&invocation->arena, count, sizeof *reports);
    struct audience audience = {0};
    if (!allow_only(invocation, "FILE", " arch cuda fail-on measure budget device output json ") ||
        !choose_audience(invocation, &audience))
        return false;
    bool asked = audience.count > 0;
    for (size_t i = 0; !asked && i < COUNT_OF(current_archs); i++)
        add_arch(&audience, &invocation->arena, current_archs[i]);
    if (given->measure)
        interrupt_watch();
    for (size_t i = 0; i < count; i++) {
        if (!binary_judge_path(given->operands.items[i], audience, &invocation->arena, &reports[i],
                               invocation->err) ||
            (given->measure && !embedded_ptx_measure(&reports[i], (int)given->tune.device,
                                                     given->tune.budget_ns, invocation->err)))
            return false;
        if (!given->json) {
            buf_puts(&invocation->out, i ? "\n" : "");
            binary_print(&reports[i], given->measure, &invocation->style, &invocation->out);
        }
    }
    if (given->json)
        records_print(binaries_json(reports, count, given->measure), &invocation->out);
    for (size_t i = 0; i < count; i++)
        if (!check_gate(invocation, &reports[i], gate, asked))
            return false;
    return true;
}

static bool measure_space(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    const struct route_settings settings = {(int)given->tune.device, given->tune.timeout_ns,
                                            given->tune.compile_timeout_ns, (uint32_t)given->samples,
                                            given->baseline};
    struct spec *spec =
        allow_only(invocation, "SPACE", " device set baseline samples timeout db output json ")
            ? invocation_spec(invocation)
            : NULL;
    struct store *store = spec ? store_open(given->db, STORE_READ, invocation->err) : NULL;
    struct route_report report;
    interrupt_watch();
    bool ok = store &&
              (spec_problem_count(spec) == 1 ||
               error_set(invocation->err, ERROR_INPUT, "gputune jit takes one size at a time")) &&
              routes_measure(spec, store, settings, &invocation->arena, &report, invocation->err);
    json_t *json = ok ? routes_json(&report) : NULL;
    if (ok)
        invocation_keep_snapshot(invocation, SNAPSHOT_JIT,
                                 arena_printf(&invocation->arena, "%s on %s, %s", report.space,
                                              report.target.name, report.problem),
                                 json);
    if (ok && given->json)
        records_print(json_incref(json), &invocation->out);
    else if (ok)
        routes_print(&report, &invocation->style, &invocation->out);
    json_decref(json);
    store_close(store);
    spec_free(spec);
    return ok;
}

/* The driver's records name no file, so those that the program had loaded are judged as they lie. */
static bool blame_files(struct invocation *invocation, struct audience audience,
                        struct observation *observation)
{
    struct arena *arena = &invocation->arena;
    bool debug = false;
    for (size_t i = 0; i < observation->files.count; i++) {
        const char *path = observation->files.items[i], *name = path_name(path);
        struct binary_report report;
        struct error ignored;
        if (text_starts(name, "libcuda.so") || text_starts(name, "libcupti") ||
            text_starts(name, "libnvidia-") || !binary_judge_path(path, audience, arena, &report, &ignored))
            continue;
        enum fate fate = binary_fate(&report);
        debug |= report.debug;
        if (report.debug)
            observation_add(
                observation, arena,
                (struct finding){"debug_build",
                                 arena_printf(arena, "%s was built with -G, which can cost 20 times", path),
                                 "remove -G"});
        if (fate == FATE_CANNOT_RUN ||
            (fate == FATE_JIT && (!report.is_library || observation->compiles || observation->cache_hits)))
            observation_add(observation, arena,
                            (struct finding){
                                fate == FATE_JIT ? "would_jit" : "cannot_run",
                                arena_printf(arena, "%s has code with no cubin for this GPU, which %s", path,
                                             fate == FATE_JIT ? "is compiled when used" : "cannot run"),
                                report.is_library
                                    ? "if its kernels are the ones compiled, take a release made for this GPU"
                                    : arena_printf(arena, "nvcc %s", fix_for(&report, 1, arena).gencode),
                            });
    }
    return debug;
}

static bool watch_command(struct invocation *invocation, struct gate gate)
{
    const struct options *given = &invocation->options;
    struct audience audience = {0};
    struct observation observation;
    if (given->operands.count || !given->command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    if (!allow_only(invocation, "-- COMMAND", " cold fail-on output json ") ||
        !add_present_gpus(invocation, &audience))
        return false;
    const char *cupti = toolchain_find_cupti(audience.cuda_version, &invocation->arena, invocation->err);
    interrupt_watch();
    if (!cupti || !watch_program(&given->command, cupti, given->cold, &invocation->arena, &observation,
                                 invocation->err))
        return false;
    bool debug = blame_files(invocation, audience, &observation);
    if (!given->output)
        invocation->style = style_for(STDERR_FILENO);
    if (given->json)
        records_print(observation_json(&observation), &invocation->out);
    else
        observation_print(&observation, &invocation->style, &invocation->out);
    if (!interrupt_check(invocation->err))
        return false;
    if (observation.exit_status)
        return error_set(invocation->err, ERROR_ANSWER, "%s exited with %d", given->command.items[0],
                         observation.exit_status);
    if (gate.on_jit && observation.compiles + observation.cache_hits)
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

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    struct gate gate;
    if (!given->has_command && !given->operands.count)
        return error_set(invocation->err, ERROR_INPUT,
                         "gputune jit needs a SPACE, a FILE, or -- and a command");
    if (!read_gate(invocation, &gate) ||
        (given->output && !file_check_writable(given->output, invocation->err)))
        return false;
    if (given->output && texts_contain(&given->operands, given->output))
        return error_set(invocation->err, ERROR_INPUT, "the report would overwrite %s", given->output);
    if (given->output)
        invocation->style = style_for(-1);
    bool ok = given->has_command                ? watch_command(invocation, gate)
              : names_a_space(&given->operands) ? measure_space(invocation)
                                                : judge_files(invocation, gate);
    struct buf *report = &invocation->out;
    if (!report->size || (!given->output && !given->has_command))
        return ok;
    /* Standard output is the program's. */
    if (!given->output)
        fputs(report->data, stderr);
    ok = (!given->output || file_replace(given->output, report->data, report->size, invocation->err)) && ok;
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
    .options = options,
    .most_operands = SIZE_MAX,
    .run = run,
};
