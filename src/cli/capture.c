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
    {FLAG_KERNEL, MEMBER(request.kernel)},
    {FLAG_SOURCE, MEMBER(request.source)},
    {FLAG_OUTPUT, MEMBER(request.folder), .help = "the folder to make"},
    {FLAG_LAUNCH, MEMBER(request.launch)},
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
    static const char *const for_one_launch[] = {"source", "output", "launch", "max-bytes"};
    if (!invocation->arguments.command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    for (size_t i = 0; !options->request.kernel && i < COUNT_OF(for_one_launch); i++)
        if (arguments_have(&invocation->arguments, for_one_launch[i]))
            return error_set(invocation->err, ERROR_INPUT,
                             "--%s needs --kernel NAME; with neither, gputune capture lists the kernels",
                             for_one_launch[i]);
    return !options->request.kernel || options->request.source ||
           error_set(invocation->err, ERROR_INPUT,
                     "--kernel needs --source FILE.cu, the file that defines it");
}

static void print_case(struct invocation *invocation, const struct capture_options *options,
                       const struct capture_report *report)
{
    struct arena *arena = &invocation->arena;
    const struct style *style = &invocation->style;
    bool reproduced = report->rerun.outcome == OUTCOME_OK;
    style_paragraph(style, &invocation->out, style->bold, "Captured  ",
                    arena_printf(arena, "launch %" PRIu64 " of %s: %s; %" PRIu64 " buffer%s, %s",
                                 options->request.launch, report->kernel, launch_text(&report->launch, arena),
                                 report->buffers, plural(report->buffers), format_bytes(report->bytes).text));
    style_paragraph(style, &invocation->out, style->bold, "Wrote     ", report->path);
    if (!reproduced)
        return;
    style_paragraph(style, &invocation->out, style->good, "Re-run    ",
                    arena_printf(arena, "the baseline reproduces the captured output, in %s",
                                 format_duration(report->rerun.metrics[METRIC_TIME_NS]).text));
    invocation_suggest(invocation, "tune", report->path, "");
}

static json_t *report_json(const struct capture_report *report)
{
    json_t *json = profile_json(&report->profile);
    bool reproduced = report->rerun.outcome == OUTCOME_OK;
    if (report->path)
        json_object_update_new(
            json,
            json_pack("{s:o, s:o, s:I, s:b, s:o, s:o}", "space", json_text(report->path), "kernel",
                      json_text(report->kernel), "bytes", (json_int_t)report->bytes, "reproduced", reproduced,
                      "reason", json_text(reproduced ? "" : report->rerun.reason), "time_us",
                      positive_or_null(reproduced ? report->rerun.metrics[METRIC_TIME_NS] / 1e3 : 0)));
    return json;
}

/* Standard output is the program's. */
static void print_report(struct invocation *invocation, const struct capture_options *options,
                         const struct capture_report *report, bool ok)
{
    invocation->style = style_for(STDERR_FILENO);
    invocation_warn(&report->warnings);
    if (options->json)
        records_print(report_json(report), &invocation->out);
    else if (report->path)
        print_case(invocation, options, report);
    else if (ok || invocation->err->kind == ERROR_ANSWER)
        profile_print(&report->profile, options->top, &invocation->style, &invocation->out);
    fputs(buf_text(&invocation->out), stderr);
    buf_free(&invocation->out);
}

static bool conclude(struct invocation *invocation, const struct capture_report *report)
{
    if (report->path && report->rerun.outcome != OUTCOME_OK) {
        error_write(invocation->err, ERROR_ANSWER, "the baseline does not reproduce the captured output: %s",
                    report->rerun.reason);
        if (report->rerun.outcome == OUTCOME_COMPILE_FAILED)
            return error_hint(invocation->err, "gputune check %s says what the source needs", report->path);
        return error_hint(
            invocation->err,
            "edit the space file to match the program's build: its -D values, options and include folders%s",
            report->rerun.outcome == OUTCOME_WRONG
                ? ". If the kernel's result varies from run to run, set rtol and atol"
                : "");
    }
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
    request.command = &invocation->arguments.command;
    request.cupti = toolchain_find_cupti(&invocation->context, targets->cuda_version, arena, invocation->err);
    if (request.kernel && !request.folder)
        request.folder =
            arena_printf(arena, "%s_case", text_to_name(arena, signature_read(request.kernel, arena).bare));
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
    .details =
        "Runs the program unchanged. With no --kernel, lists its kernels by total GPU time. With "
        "--kernel and --source, saves one launch's arguments and data in a folder, "
        "drafts a space file there, and re-runs the launch to see that it reproduces the program's output. "
        "The report goes to standard error.\n\n"
        "gputune capture -- ./app input.dat\ngputune capture --kernel spmv --source spmv.cu -o "
        "spmv_case -- ./app input.dat",
    .options = {rows, COUNT_OF(rows), sizeof(struct capture_options)},
    .run = run,
};
