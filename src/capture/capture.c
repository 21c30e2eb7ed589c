#include "capture/capture.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/scratch.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "source/flatten.h"
#include "space/draft/draft.h"
#include "space/draft/guess.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

struct job {
    const struct capture_request *request;
    struct capture_report *report;
    struct host_code code;
    struct seen_launch seen;
    struct captured_case captured;
    struct scratch partial; /* the folder, until it is whole */
    struct buf opening;     /* of the space file, before its data */
};

static bool read_source(struct job *job, struct arena *arena, struct error *err)
{
    const char *path = job->request->source;
    struct bundle bundle = {.arena = arena, .origin = ORIGIN_DISK, .folder = path_folder(arena, path)};
    struct flattened flat = {0};
    bool ok = flatten(&bundle, path_name(path), &(struct texts){0}, &flat, err) &&
              (flat.rest.size <= DRAFT_SOURCE_LIMIT ||
               error_set(err, ERROR_INPUT, "%s is, with its headers, larger than capture's limit of %s", path,
                         format_bytes(DRAFT_SOURCE_LIMIT).text));
    if (ok)
        job->code = host_code_read(arena_text(arena, buf_text(&flat.rest)), arena);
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

static bool watch(struct job *job, struct arena *arena, struct error *err)
{
    const struct capture_request *request = job->request;
    struct injection injection = {.command = request->command, .cupti = request->cupti};
    struct texts symbols = {0}, *environment = &injection.environment;
    for (size_t i = 0; i < job->code.variable_count; i++)
        if (!texts_contain(&symbols, job->code.variables[i].symbol))
            texts_add(&symbols, arena, job->code.variables[i].symbol);
    texts_add(environment, arena,
              arena_printf(arena, INJECTION_KERNEL "=%s", request->kernel ? request->kernel : ""));
    if (request->kernel) {
        texts_add(environment, arena, arena_printf(arena, INJECTION_LAUNCH "=%" PRIu64, request->launch));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_BYTE_LIMIT "=%" PRIu64, request->byte_limit));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_SYMBOLS "=%s", texts_join(&symbols, arena, " ")));
        texts_add(environment, arena,
                  arena_printf(arena, INJECTION_DATA "=%s", path_absolute(arena, job->captured.folder)));
    }
    if (!launches_watch(&injection, arena, &job->report->profile, &job->seen, err))
        return false;
    /* Ctrl-C is the way to end a long program once its launch is in hand. */
    job->report->was_stopped = job->seen.is_complete && interrupt_signal() == SIGINT;
    if (job->report->was_stopped)
        interrupt_forget();
    return interrupt_check(err);
}

static bool explain_absence(const struct job *job, struct error *err)
{
    const struct capture_request *request = job->request;
    const struct program_profile *profile = &job->report->profile;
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

static bool describe(struct job *job, struct error *err)
{
    struct captured_case *captured = &job->captured;
    const struct outline *outline = &job->code.outline;
    if (!job->seen.name)
        return explain_absence(job, err);
    captured->signature = signature_read(job->seen.name, captured->arena);
    if (!host_code_names(&job->code, captured->signature.bare))
        return error_set(err, ERROR_INPUT, "%s, with the headers beside it, does not name the kernel %s",
                         job->request->source, captured->signature.name);
    for (size_t i = 0; i < outline->kernel_count; i++)
        if (text_equal(outline->kernels[i].name, captured->signature.plain) &&
            outline->kernels[i].parameters.count == job->seen.parameter_count)
            captured->kernel = &outline->kernels[i];
    if (job->seen.refusal.kind)
        *err = job->seen.refusal;
    else if (!job->seen.is_complete)
        error_write(err, ERROR_ANSWER, "the program ended during the launch");
    else if (case_describe(captured))
        return case_settle_files(captured);
    return error_prefix(err, "cannot capture %s: ", captured->signature.name);
}

static const char *space_path(const struct job *job, const char *folder)
{
    return arena_printf(job->captured.arena, "%s/%s.yaml", folder,
                        text_to_name(job->captured.arena, job->captured.signature.bare));
}

static bool write_space(struct job *job, bool trusting, const char *verdict)
{
    struct buf text = {0};
    buf_printf(&text, "# Captured by gputune. %s\n%s", verdict, job->opening.data);
    bool ok = case_write_data(&job->captured, trusting, &text) &&
              file_replace(space_path(job, job->captured.folder), text.data, text.size, job->captured.err);
    buf_free(&text);
    return ok;
}

/* A fault in the space file, such as a missing header, is the user's to mend, so it is an outcome here. */
static bool replay(struct job *job, bool trusting)
{
    const struct capture_request *request = job->request;
    struct error *err = job->captured.err;
    if (!write_space(job, trusting, ""))
        return false;
    if (request->replay(request->context, space_path(job, job->captured.folder), &job->report->replay, err))
        return true;
    result_write_failure(&job->report->replay, job->captured.arena, OUTCOME_SKIPPED, "%s", err->message);
    return err->kind != ERROR_INTERRUPTED;
}

/* Poisoning an output checks more, and only a replay shows whether the kernel reads it or leaves part
 * unwritten. */
static bool settle_roles(struct job *job)
{
    const struct result *result = &job->report->replay;
    bool trusting = true, differs = false, changed = false;
    for (size_t i = 0; i < job->seen.region_count; i++) {
        differs |= job->captured.usages[i].is_write_only;
        changed |= job->captured.usages[i].name && job->seen.regions[i].end_of_changes;
    }
    if (!replay(job, trusting))
        return false;
    trusting = !differs || !changed || result->outcome == OUTCOME_OK;
    if (!trusting && result->outcome != OUTCOME_COMPILE_FAILED && !replay(job, trusting))
        return false;
    return write_space(job, trusting,
                       result->outcome == OUTCOME_OK
                           ? "Its baseline reproduced the program's output. Check each line marked GUESS."
                           : "Its baseline DID NOT REPRODUCE the program's output, and tuning will say why.");
}

static bool make_case(struct job *job, const char *folder, struct arena *arena, struct error *err)
{
    struct capture_report *report = job->report;
    if (!watch(job, arena, err) || !describe(job, err))
        return false;
    buf_printf(&job->opening, "source: %s\n",
               guess_quote(arena, path_relative(arena, job->captured.folder, job->request->source)));
    case_write_launch(&job->captured, &job->opening);
    if (!settle_roles(job) || !scratch_keep(&job->partial, path_absolute(arena, folder), err))
        return false;
    report->path = space_path(job, folder);
    report->kernel = job->captured.signature.name;
    report->launch = job->seen.launch;
    report->warnings = job->captured.warnings;
    for (size_t i = 0; i < job->seen.region_count; i++) {
        report->buffers += job->captured.usages[i].name != NULL;
        report->bytes += job->captured.usages[i].name ? job->seen.regions[i].bytes : 0;
    }
    return true;
}

bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err)
{
    struct job job = {.request = request, .report = report};
    *report = (struct capture_report){0};
    if (!request->kernel)
        return watch(&job, arena, err);
    /* The work is done beside the folder, so that it can be renamed, and the way to the source stays the
     * same. */
    const char *folder = path_join(arena, ".", request->folder);
    const char *parent = path_folder(arena, path_absolute(arena, folder));
    if (!read_source(&job, arena, err) || !check_folder_is_free(folder, err) || !folder_make(parent, err) ||
        !scratch_open_in(&job.partial, parent, arena, err))
        return false;
    job.captured = (struct captured_case){
        .arena = arena, .code = &job.code, .seen = &job.seen, .folder = job.partial.path, .err = err};
    bool ok = make_case(&job, folder, arena, err);
    scratch_close(&job.partial);
    buf_free(&job.opening);
    return ok;
}
