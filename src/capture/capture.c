#include "capture/capture.h"

#include "base/file.h"
#include "base/scratch.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "measure/baseline.h"
#include "source/flatten.h"
#include "space/draft/draft.h"
#include "space/draft/guess.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

struct capture {
    const struct capture_request *request;
    struct capture_report *report;
    struct host_code code;
    struct seen_launch seen;
    struct captured_case captured;
    struct scratch partial; /* the folder, until it is whole */
    struct buf opening;     /* of the space file, before its data */
    struct texts rerun_warnings;
};

static bool read_source(struct capture *capture, struct arena *arena, struct error *err)
{
    const char *path = capture->request->source;
    struct bundle bundle = {.arena = arena, .origin = ORIGIN_DISK, .folder = path_folder(arena, path)};
    struct flattened flat = {0};
    bool ok = flatten(&bundle, path_name(path), &(struct texts){0}, &flat, err) &&
              (flat.rest.size <= DRAFT_SOURCE_LIMIT ||
               error_set(err, ERROR_INPUT, "%s is, with its headers, larger than capture's limit of %s", path,
                         format_bytes(DRAFT_SOURCE_LIMIT).text));
    if (ok)
        capture->code = host_code_read(arena_text(arena, buf_text(&flat.rest)), arena);
    buf_free(&flat.prologue);
    buf_free(&flat.rest);
    return ok;
}

static bool check_folder_is_free(const char *folder, struct error *err)
{
    size_t entries = 0;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing))
        entries++;
    if (listing)
        closedir(listing);
    if (entries == 2 || !file_exists(folder))
        return true;
    error_write(err, ERROR_INPUT, "%s exists, and is not an empty folder", folder);
    return error_hint(err, "remove it, or choose another with -o");
}

static bool watch(struct capture *capture, struct arena *arena, struct error *err)
{
    const struct capture_request *request = capture->request;
    struct injection injection = {
        .context = request->context, .command = request->command, .cupti = request->cupti};
    struct texts symbols = {0}, *environment = &injection.environment;
    for (size_t i = 0; i < capture->code.variable_count; i++)
        texts_add_once(&symbols, arena, capture->code.variables[i].symbol);
    texts_add(environment, arena,
              arena_printf(arena, INJECTION_KERNEL "=%s", request->kernel ? request->kernel : ""));
    if (request->kernel) {
        texts_add(environment, arena, arena_printf(arena, INJECTION_LAUNCH "=%" PRIu64, request->launch));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_BYTE_LIMIT "=%" PRIu64, request->byte_limit));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_SYMBOLS "=%s", texts_join(&symbols, arena, " ")));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_DATA "=%s", path_absolute(arena, capture->captured.folder)));
    }
    if (!launches_watch(&injection, arena, &capture->report->profile, &capture->seen, err))
        return false;
    /* Ctrl-C is the way to end a long program once its launch is saved. */
    capture->report->was_stopped = capture->seen.is_complete && context_resume(request->context, SIGINT);
    return context_check(request->context, err);
}

static bool explain_absence(const struct capture *capture, struct error *err)
{
    const struct capture_request *request = capture->request;
    const struct program_profile *profile = &capture->report->profile;
    uint64_t count = 0, from_graphs = 0;
    for (const struct kernel_profile *kernel = profile->kernels;
         kernel && kernel < profile->kernels + profile->count; kernel++) {
        bool matches =
            text_equal(kernel->symbol, request->kernel) || signature_matches(kernel->name, request->kernel);
        count += matches ? kernel->count : 0;
        from_graphs += matches ? kernel->from_graphs : 0;
    }
    if (!count)
        return error_set(err, ERROR_ANSWER, "no kernel named %s ran", request->kernel);
    if (count == from_graphs)
        return error_set(err, ERROR_ANSWER, "%s ran only in CUDA graphs, whose launches cannot be captured",
                         request->kernel);
    return error_set(err, ERROR_ANSWER,
                     "no process made launch %" PRIu64 " of %s: it had %" PRIu64 " in all%s", request->launch,
                     request->kernel, count - from_graphs, from_graphs ? ", outside CUDA graphs" : "");
}

static bool describe(struct capture *capture, struct error *err)
{
    struct captured_case *captured = &capture->captured;
    const struct outline *outline = &capture->code.outline;
    if (!capture->seen.name)
        return explain_absence(capture, err);
    captured->signature = signature_read(capture->seen.name, captured->arena);
    if (!host_code_names(&capture->code, captured->signature.bare))
        return error_set(err, ERROR_INPUT, "%s, with the headers beside it, does not name the kernel %s",
                         capture->request->source, captured->signature.name);
    for (size_t i = 0; i < outline->kernel_count; i++)
        if (text_equal(outline->kernels[i].name, captured->signature.plain) &&
            outline->kernels[i].parameters.count == capture->seen.parameter_count)
            captured->kernel = &outline->kernels[i];
    if (capture->seen.refusal.kind)
        *err = capture->seen.refusal;
    else if (!capture->seen.is_complete)
        error_write(err, ERROR_ANSWER, "the program ended during the launch");
    else if (case_describe(captured))
        return case_settle_files(captured);
    return error_prefix(err, "cannot capture %s: ", captured->signature.name);
}

static const char *space_path(const struct capture *capture, const char *folder)
{
    return arena_printf(capture->captured.arena, "%s/%s.yaml", folder,
                        text_to_name(capture->captured.arena, capture->captured.signature.bare));
}

static bool write_space(struct capture *capture, bool trusting, const char *verdict)
{
    struct buf text = {0};
    buf_printf(&text, "# Captured by gputune. %s\n%s", verdict, capture->opening.data);
    bool ok = case_write_data(&capture->captured, trusting, &text) &&
              file_replace(space_path(capture, capture->captured.folder), text.data, text.size,
                           capture->captured.err);
    buf_free(&text);
    return ok;
}

/* A fault in the space file, such as a missing header, is the user's to fix, so it is an outcome here. */
static bool rerun(struct capture *capture, bool trusting)
{
    const struct capture_request *request = capture->request;
    struct arena *arena = capture->captured.arena;
    struct error *err = capture->captured.err;
    if (!write_space(capture, trusting, ""))
        return false;
    struct spec *spec = spec_open(space_path(capture, capture->captured.folder), err);
    bool ran = spec && baseline_measure(request->context, &request->session, spec, arena,
                                        &capture->report->rerun, &capture->rerun_warnings, err);
    spec_free(spec);
    if (ran)
        return true;
    result_write_failure(&capture->report->rerun, arena, OUTCOME_SKIPPED, "%s", err->message);
    return err->kind != ERROR_INTERRUPTED;
}

/* Poisoning an output checks more, and only a re-run shows whether the kernel reads it or leaves part
 * unwritten. */
static bool settle_roles(struct capture *capture)
{
    const struct result *result = &capture->report->rerun;
    bool trusting = true, differs = false, changed = false;
    for (size_t i = 0; i < capture->seen.region_count; i++) {
        differs |= capture->captured.usages[i].is_write_only;
        changed |= capture->captured.usages[i].name && capture->seen.regions[i].end_of_changes;
    }
    if (!rerun(capture, trusting))
        return false;
    trusting = !differs || !changed || result->outcome == OUTCOME_OK;
    if (!trusting && result->outcome != OUTCOME_COMPILE_FAILED && !rerun(capture, trusting))
        return false;
    return write_space(capture, trusting,
                       result->outcome == OUTCOME_OK
                           ? "Its baseline reproduced the program's output. Check each line marked GUESS."
                           : "Its baseline DID NOT REPRODUCE the program's output, and tuning will say why.");
}

static bool make_case(struct capture *capture, const char *folder, struct arena *arena, struct error *err)
{
    struct capture_report *report = capture->report;
    if (!watch(capture, arena, err) || !describe(capture, err))
        return false;
    buf_printf(&capture->opening, "source: %s\n",
               guess_quote(arena, path_relative(arena, capture->captured.folder, capture->request->source)));
    case_write_launch(&capture->captured, &capture->opening);
    if (!settle_roles(capture) || !scratch_keep(&capture->partial, path_absolute(arena, folder), err))
        return false;
    report->path = space_path(capture, folder);
    report->kernel = capture->captured.signature.name;
    report->launch = capture->seen.launch;
    report->warnings = capture->captured.warnings;
    texts_merge(&report->warnings, arena, &capture->rerun_warnings);
    for (size_t i = 0; i < capture->seen.region_count; i++) {
        report->buffers += capture->captured.usages[i].name != NULL;
        report->bytes += capture->captured.usages[i].name ? capture->seen.regions[i].bytes : 0;
    }
    return true;
}

bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err)
{
    struct capture capture = {.request = request, .report = report};
    *report = (struct capture_report){0};
    if (!request->kernel)
        return watch(&capture, arena, err);
    /* The work is done beside the folder, so that it can be renamed, and the way to the source stays the
     * same. */
    const char *folder = path_join(arena, ".", request->folder);
    const char *parent = path_folder(arena, path_absolute(arena, folder));
    if (!read_source(&capture, arena, err) || !check_folder_is_free(folder, err) ||
        !folder_make(parent, err) || !scratch_open_in(&capture.partial, parent, arena, err))
        return false;
    capture.captured = (struct captured_case){.arena = arena,
                                              .code = &capture.code,
                                              .seen = &capture.seen,
                                              .folder = capture.partial.path,
                                              .err = err};
    bool ok = make_case(&capture, folder, arena, err);
    scratch_close(&capture.partial);
    buf_free(&capture.opening);
    return ok;
}
