#include "capture/capture.h"

#include "base/clock.h"
#include "capture/print_profile.h"
#include "cli/command.h"
#include "compile/toolchain.h"
#include "measure/baseline.h"
#include "report/records.h"
#include "source/signature.h"
#include "worker/worker.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char *const options[] = {"kernel", "source",  "output",          "launch", "max-bytes", "top",
                                      "device", "timeout", "compile-timeout", "json",   "help",      NULL};

static bool replay(void *context, const char *path, struct result *result, struct error *err)
{
    struct invocation *invocation = context;
    const struct tune_settings *given = &invocation->options.tune;
    struct spec *spec = spec_open(path, err);
    bool ok = spec && rehearse(spec,
                               (struct rehearsal_settings){(int)given->device, given->timeout_ns,
                                                           given->compile_timeout_ns},
                               &invocation->arena, result, err);
    spec_free(spec);
    return ok;
}

static bool check_usage(struct invocation *invocation)
{
    static const char *const for_one_launch[] = {"source", "output", "launch", "max-bytes"};
    const struct options *given = &invocation->options;
    if (!given->command.count)
        return error_set(invocation->err, ERROR_INPUT, "put the program and all its arguments after --");
    for (size_t i = 0; !given->kernel && i < COUNT_OF(for_one_launch); i++)
        if (texts_contain(&given->given, for_one_launch[i]))
            return error_set(invocation->err, ERROR_INPUT,
                             "--%s needs --kernel NAME; with neither, gputune capture lists the kernels",
                             for_one_launch[i]);
    return !given->kernel || given->source ||
           error_set(invocation->err, ERROR_INPUT,
                     "--kernel needs --source FILE.cu, the file that defines it");
}

static void print_case(struct invocation *invocation, const struct capture_report *report)
{
    struct arena *arena = &invocation->arena;
    const struct style *style = &invocation->style;
    bool reproduced = report->replay.outcome == OUTCOME_OK;
    style_paragraph(style, &invocation->out, style->bold, "Captured  ",
                    arena_printf(arena, "launch %" PRIu64 " of %s: %s; %" PRIu64 " buffer%s, %s",
                                 invocation->options.launch, report->kernel,
                                 launch_text(&report->launch, arena), report->buffers,
                                 plural(report->buffers), format_bytes(report->bytes).text));
    style_paragraph(style, &invocation->out, style->bold, "Wrote     ", report->path);
    if (!reproduced)
        return;
    style_paragraph(style, &invocation->out, style->good, "Replay    ",
                    arena_printf(arena, "the baseline reproduces the captured output, in %s",
                                 format_duration(report->replay.metrics[METRIC_TIME_NS]).text));
    invocation_suggest(invocation, "tune", report->path, "");
}

static json_t *report_json(const struct capture_report *report)
{
    json_t *json = profile_json(&report->profile);
    bool reproduced = report->replay.outcome == OUTCOME_OK;
    if (report->path)
        json_object_update_new(
            json,
            json_pack("{s:o, s:o, s:I, s:b, s:o, s:o}", "space", json_text(report->path), "kernel",
                      json_text(report->kernel), "bytes", (json_int_t)report->bytes, "reproduced", reproduced,
                      "reason", json_text(reproduced ? "" : report->replay.reason), "time_us",
                      positive_or_null(reproduced ? report->replay.metrics[METRIC_TIME_NS] / 1e3 : 0)));
    return json;
}

/* Standard output is the program's. */
static void print_report(struct invocation *invocation, const struct capture_report *report, bool ok)
{
    invocation->style = style_for(STDERR_FILENO);
    for (size_t i = 0; i < report->warnings.count; i++)
        invocation_note("warning: ", report->warnings.items[i]);
    if (invocation->options.json)
        records_print(report_json(report), &invocation->out);
    else if (report->path)
        print_case(invocation, report);
    else if (ok || invocation->err->kind == ERROR_ANSWER)
        profile_print(&report->profile, invocation->options.top, &invocation->style, &invocation->out);
    fputs(buf_text(&invocation->out), stderr);
    buf_free(&invocation->out);
}

static bool conclude(struct invocation *invocation, const struct capture_report *report)
{
    if (report->path && report->replay.outcome != OUTCOME_OK) {
        error_write(invocation->err, ERROR_ANSWER, "the baseline does not reproduce the captured output: %s",
                    report->replay.reason);
        return error_hint(
            invocation->err,
            "edit the space file to match the program's build: its -D values, options and include folders. "
            "If the kernel's result varies from run to run, set rtol and atol");
    }
    return !report->profile.exit_status || report->was_stopped ||
           error_set(invocation->err, ERROR_ANSWER, "%s exited with %d", invocation->options.command.items[0],
                     report->profile.exit_status);
}

static bool run(struct invocation *invocation)
{
    const struct options *given = &invocation->options;
    struct arena *arena = &invocation->arena;
    struct target *targets = NULL;
    size_t count = 0;
    if (!check_usage(invocation) || !worker_list_devices(arena, &targets, &count, invocation->err))
        return false;
    const char *folder =
        given->output || !given->kernel
            ? given->output
            : arena_printf(arena, "%s_case", text_to_name(arena, signature_read(given->kernel, arena).bare));
    const struct capture_request request = {
        &given->command,  toolchain_find_cupti(targets->cuda_version, arena, invocation->err),
        given->kernel,    given->source,
        folder,           given->launch,
        given->max_bytes, replay,
        invocation};
    struct capture_report report;
    if (!request.cupti)
        return false;
    interrupt_watch();
    bool ok = capture_run(&request, arena, &report, invocation->err);
    if (ok || report.profile.processes || invocation->err->kind == ERROR_ANSWER)
        print_report(invocation, &report, ok);
    return ok && conclude(invocation, &report);
}

const struct command command_capture = {
    .name = "capture",
    .operands = "-- COMMAND...",
    .summary = "list a program's kernels, or make a space file from one real launch",
    .details = "Runs the program unchanged. With no --kernel, lists its kernels by total GPU time. With "
               "--kernel and --source, saves one launch's arguments and data in a folder, "
               "drafts a space file there, and replays it to see that it reproduces the program's output. "
               "The report goes to standard error.\n\n"
               "gputune capture -- ./app input.dat\ngputune capture --kernel spmv --source spmv.cu -o "
               "spmv_case -- ./app input.dat",
    .options = options,
    .run = run,
};
