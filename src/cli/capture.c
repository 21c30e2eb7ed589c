#include "capture/capture.h"

#include "capture/print_profile.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "compile/toolchain.h"
#include "report/records.h"
#include "source/signature.h"
#include "worker/worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct capture_options {
    struct capture_request request;
    uint64_t top;
    bool json;
};

#define MEMBER(member) OPTION_MEMBER(struct capture_options, member)

static const struct option_row rows[] = {
    {FLAG_KERNEL, MEMBER(request.kernel),
     .help = "a kernel's name or a part of it; A,B takes consecutive launches"},
    {FLAG_SOURCE, MEMBER(request.source.path)},
    {FLAG_INCLUDE, MEMBER(request.source.folders)},
    {FLAG_DEFINE, MEMBER(request.source.macros)},
    {FLAG_COMPILER, MEMBER(request.source.compiler)},
    {FLAG_COMPILE_COMMANDS, MEMBER(request.source.compile_commands)},
    {FLAG_OUTPUT, MEMBER(request.folder), .help = "the folder to make"},
    {FLAG_LAUNCH, MEMBER(request.launch)},
    {FLAG_ALL_SHAPES, MEMBER(request.all_shapes)},
    {FLAG_MAX_BYTES, MEMBER(request.byte_limit)},
    {FLAG_TOP, MEMBER(top)},
    {FLAG_DEVICE, MEMBER(request.session.device)},
    {FLAG_TIMEOUT, MEMBER(request.session.timeout_ns)},
    {FLAG_COMPILE_TIMEOUT, MEMBER(request.session.compile_timeout_ns)},
    {FLAG_JSON, MEMBER(json)},
    {.flag = FLAG_HELP},
};

static bool check_usage(struct invocation *invocation, const struct capture_options *options)
{
    static const char *const for_one_launch[] = {"source",    "output",           "launch",
                                                 "max-bytes", "compile-commands", "all-shapes"};
    static const char *const for_a_source[] = {"include", "define", "compiler"};
    const struct source_request *source = &options->request.source;
    if (!invocation->arguments.command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    for (size_t i = 0; !options->request.kernel && i < COUNT_OF(for_one_launch); i++)
        if (arguments_have(&invocation->arguments, for_one_launch[i]))
            return error_set(invocation->err, ERROR_INPUT,
                             "--%s needs --kernel NAME; with neither, gputune capture lists the kernels",
                             for_one_launch[i]);
    for (size_t i = 0; !source->path && !source->compile_commands && i < COUNT_OF(for_a_source); i++)
        if (arguments_have(&invocation->arguments, for_a_source[i]))
            return error_set(invocation->err, ERROR_INPUT, "--%s needs --source FILE", for_a_source[i]);
    return true;
}

static void print_case(struct invocation *invocation, const struct capture_options *options,
                       const struct capture_report *report)
{
    struct arena *arena = &invocation->arena;
    const struct style *style = &invocation->style;
    const struct case_report *made = &report->made;
    const struct fidelity *fidelity = &made->fidelity;
    size_t later = signature_split(options->request.kernel, arena).count - 1;
    style_paragraph(style, &invocation->out, style->bold, "Captured  ",
                    arena_printf(arena, "launch %" PRIu64 " of %s: %s%s; %" PRIu64 " buffer%s, %s",
                                 report->launch, signature_shorten(made->kernel, arena),
                                 launch_text(&made->launch, arena),
                                 later ? arena_printf(arena, "; %zu more step%s", later, plural(later)) : "",
                                 made->buffers, plural(made->buffers), format_bytes(made->bytes).text));
    style_paragraph(style, &invocation->out, style->bold, "Wrote     ", report->path);
    if (made->rerun.outcome != OUTCOME_OK)
        return;
    style_paragraph(
        style, &invocation->out, style->good, "Re-run    ",
        arena_printf(arena, "the baseline reproduces the captured output, in %s with a %s L2 cache%s%s",
                     format_duration(fidelity->replay_ns).text, fidelity->is_warm ? "warm" : "cold",
                     fidelity->program_ns > 0 ? ". In the program it took " : "",
                     fidelity->program_ns > 0 ? format_duration(fidelity->program_ns).text : ""));
    invocation_suggest(invocation, "tune", report->path, fidelity->is_warm ? "--l2 warm" : "");
}

static json_t *report_json(const struct capture_report *report)
{
    json_t *json = profile_json(&report->profile);
    const struct case_report *made = &report->made;
    const struct fidelity *fidelity = &made->fidelity;
    bool reproduced = made->rerun.outcome == OUTCOME_OK;
    if (!report->path)
        return json;
    json_object_update_new(json, json_pack("{s:o, s:o, s:I, s:b, s:o, s:o}", "space", json_text(report->path),
                                           "kernel", json_text(made->kernel), "bytes",
                                           (json_int_t)made->bytes, "reproduced", reproduced, "reason",
                                           json_text(reproduced ? "" : made->rerun.reason), "warnings",
                                           texts_to_json(&made->warnings)));
    json_object_update_new(json, json_pack("{s:o, s:o, s:o, s:o, s:s, s:I, s:I}", "time_us",
                                           positive_or_null(fidelity->times.cold_ns / 1e3), "warm_time_us",
                                           positive_or_null(fidelity->times.warm_ns / 1e3), "replay_time_us",
                                           positive_or_null(fidelity->replay_ns / 1e3), "program_time_us",
                                           positive_or_null(fidelity->program_ns / 1e3), "l2",
                                           fidelity->is_warm ? "warm" : "cold", "registers",
                                           (json_int_t)fidelity->registers, "program_registers",
                                           (json_int_t)fidelity->program_registers));
    return json;
}

/* Standard output is the program's. */
static void print_report(struct invocation *invocation, const struct capture_options *options,
                         const struct capture_report *report, bool ok)
{
    invocation->style = style_for(STDERR_FILENO);
    if (report->path && !options->json)
        invocation_warn(&report->made.warnings);
    if (options->json)
        records_print(report_json(report), &invocation->out);
    else if (report->path)
        print_case(invocation, options, report);
    else if (ok || invocation->err->kind == ERROR_ANSWER)
        profile_print(&report->profile, options->top, &invocation->style, &invocation->out);
    fputs(buf_text(&invocation->out), stderr);
    buf_free(&invocation->out);
}

static bool blame_replay(const struct capture_report *report, struct error *err)
{
    const struct case_report *made = &report->made;
    error_write(err, ERROR_ANSWER, "the baseline does not reproduce the captured output: %s",
                made->rerun.reason);
    if (made->rerun.outcome == OUTCOME_COMPILE_FAILED)
        return error_hint(err, "gputune check %s says what the source needs; -I and -D give it to capture",
                          report->path);
    if (made->binary_reproduces)
        return error_hint(
            err, "the program's own code does reproduce it, so edit the space file to match the program's "
                 "build: its -D values, and options such as --use_fast_math");
    return error_hint(
        err, "the kernel may depend on the clock or on other work, or read outside its buffers. If its "
             "output is right in other ways too, give it `compare`, or `rtol` and `atol`");
}

static bool conclude(struct invocation *invocation, const struct capture_report *report)
{
    if (report->path && report->made.rerun.outcome != OUTCOME_OK)
        return blame_replay(report, invocation->err);
    if (report->profile.fault)
        return error_set(invocation->err, ERROR_ANSWER, "%s", report->profile.fault);
    return !report->profile.exit_status || report->was_stopped ||
           error_set(invocation->err, ERROR_ANSWER, "%s exited with %d",
                     invocation->arguments.command.items[0], report->profile.exit_status);
}

static bool run(struct invocation *invocation, void *parsed)
{
    const struct capture_options *options = parsed;
    struct arena *arena = &invocation->arena;
    struct target *targets = NULL;
    size_t count = 0;
    if (!check_usage(invocation, options) ||
        !worker_list_devices(&invocation->context, arena, &targets, &count, invocation->err))
        return false;
    struct capture_request request = options->request;
    request.context = &invocation->context;
    request.takes_largest = request.all_shapes && !arguments_have(&invocation->arguments, "launch");
    request.command = &invocation->arguments.command;
    request.cupti = toolchain_find_cupti(&invocation->context, targets->cuda_version, arena, invocation->err);
    const struct texts names = signature_split(request.kernel ? request.kernel : "", arena);
    if (names.count && !request.folder)
        request.folder = arena_printf(arena, "%.100s_case",
                                      text_to_name(arena, signature_read(names.items[0], arena).bare));
    struct capture_report report;
    if (!request.cupti)
        return false;
    signals_watch(&invocation->context);
    bool ok = capture_run(&request, arena, &report, invocation->err);
    if (ok || report.profile.processes || invocation->err->kind == ERROR_ANSWER)
        print_report(invocation, options, &report, ok);
    return ok && conclude(invocation, &report);
}

const struct command command_capture = {
    .name = "capture",
    .operands = "-- COMMAND...",
    .summary = "list a program's kernels, or make a space file from one real launch",
    .details = "Runs the program unchanged. With no --kernel, lists its kernels by total GPU time. With "
               "--kernel, saves one launch's machine code, arguments and data in a folder, "
               "drafts a space file there, and replays the launch to see that it gives the program's output "
               "in the program's time. "
               "With --source, the space file builds the kernel from that, so that its macros can be tuned. "
               "With --all-shapes, it lists every shape at which the kernel ran. "
               "The report goes to standard error.\n\n"
               "gputune capture -- ./app input.dat\ngputune capture --kernel spmv -- ./app input.dat\n"
               "gputune capture --kernel spmv --source spmv.cu -Iinclude -o spmv_case -- ./app input.dat",
    .options = {rows, COUNT_OF(rows), sizeof(struct capture_options)},
    .run = run,
};
