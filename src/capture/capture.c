#include "capture/capture.h"

#include "base/scratch.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* Whether a name is a whole one shows only when the program has ended, so a job is made for each reading. */
enum { JOB_BY_NAME, JOB_BY_PART, NAMED_LIMIT = 4 };

struct capture {
    const struct capture_request *request;
    struct capture_report *report;
    struct arena *arena;
    struct texts names;
    struct builds builds;
    struct jobs jobs;
    struct seen_shapes shapes;
    struct scratch partial; /* the folder, until it is whole */
};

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

static bool check_names(const struct capture *capture, struct error *err)
{
    const char *given = capture->request->kernel;
    if (capture->names.count > JOB_STEP_LIMIT)
        return error_set(err, ERROR_INPUT, "--kernel names more launches than the limit of %d",
                         JOB_STEP_LIMIT);
    if (capture->names.count > 1 && capture->request->all_shapes)
        return error_set(err, ERROR_INPUT, "--all-shapes is for one kernel, and --kernel names %zu",
                         capture->names.count);
    return (capture->names.count && !texts_contain(&capture->names, "") && !strchr(given, '\n')) ||
           error_set(err, ERROR_INPUT,
                     "--kernel takes a name, or several with commas between, and this is `%s`", given);
}

static bool watch(struct capture *capture, enum streams streams, struct error *err)
{
    const struct capture_request *request = capture->request;
    const struct job *jobs = capture->jobs.items;
    struct injection injection = {.context = request->context,
                                  .command = request->command,
                                  .streams = streams,
                                  .cupti = request->cupti};
    if (request->all_shapes)
        seen_shapes_start(&capture->shapes, &injection);
    bool ok = launches_watch(&injection, &capture->jobs, capture->arena, &capture->report->profile, err);
    seen_shapes_finish(&capture->shapes);
    if (!ok)
        return false;
    /* Ctrl-C is the way to end a long program once its launch is saved. */
    capture->report->was_stopped = (jobs[JOB_BY_NAME].is_complete || jobs[JOB_BY_PART].is_complete) &&
                                   context_resume(request->context, SIGINT);
    return context_check(request->context, err);
}

struct matches {
    const struct kernel_profile **kernels;
    size_t count;
    uint64_t launches;
};

static struct matches find_matches(const struct capture *capture, bool by_part)
{
    const struct program_profile *profile = &capture->report->profile;
    const char *wanted = capture->names.items[0];
    struct matches matches = {arena_new(capture->arena, profile->count, sizeof(void *)), 0, 0};
    for (const struct kernel_profile *kernel = profile->kernels;
         kernel && kernel < profile->kernels + profile->count; kernel++) {
        if (by_part ? signature_contains(kernel->name, wanted)
                    : text_equal(kernel->symbol, wanted) || signature_matches(kernel->name, wanted)) {
            matches.kernels[matches.count++] = kernel;
            matches.launches += kernel->count;
        }
    }
    return matches;
}

static bool explain_absence(const struct capture *capture, struct matches matches, struct error *err)
{
    const char *name = capture->names.items[0];
    uint64_t launch = capture->request->launch;
    if (!matches.count)
        return error_set(err, ERROR_ANSWER, "no kernel named %s ran", name);
    error_write(err, ERROR_ANSWER, "no process made launch %" PRIu64 " of %s%s: it had %" PRIu64 " in all",
                launch, name, matches.launches < launch ? "" : " where it could be captured",
                matches.launches);
    return matches.launches >= launch &&
           error_hint(err, "each process counts its own launches. Those that the GPU makes itself, and those "
                           "in a child graph or a conditional node, cannot be captured");
}

static void name_other_matches(const struct capture *capture, struct matches matches, const char *symbol)
{
    struct arena *arena = capture->arena;
    struct texts others = {0};
    for (size_t i = 0; i < matches.count && others.count < NAMED_LIMIT; i++) {
        const char *name = matches.kernels[i]->name;
        bool is_overload = text_equal(signature_read(name, arena).name, capture->report->made.kernel);
        if (!text_equal(matches.kernels[i]->symbol, symbol))
            texts_add(&others, arena, is_overload ? name : signature_shorten(name, arena));
    }
    if (others.count)
        texts_add(
            &capture->report->made.warnings, arena,
            arena_printf(
                arena,
                "%s also matches %s%s. --launch counts across them, and --kernel can take more of a name",
                capture->names.items[0], texts_join(&others, arena, " and "),
                matches.count > others.count + 1 ? ", and more" : ""));
}

static bool make_case(struct capture *capture, struct error *err)
{
    const struct capture_request *request = capture->request;
    struct matches matches = find_matches(capture, false);
    bool by_part = !matches.count && !capture->jobs.items[JOB_BY_NAME].step_count;
    const struct job *job = &capture->jobs.items[by_part ? JOB_BY_PART : JOB_BY_NAME];
    matches = by_part ? find_matches(capture, true) : matches;
    if (!job->step_count && job->refusal.kind) {
        *err = job->refusal;
        return error_prefix(err, "cannot capture %s: ", capture->names.items[0]);
    }
    if (!job->step_count)
        return explain_absence(capture, matches, err);
    const struct case_request making = {request->context,
                                        request->session,
                                        request->cupti,
                                        job,
                                        &capture->builds,
                                        capture->partial.path,
                                        .byte_limit = request->byte_limit,
                                        .shapes = request->all_shapes ? &capture->shapes : NULL};
    if (!case_make(&making, capture->arena, &capture->report->made, err))
        return err->kind != ERROR_INTERRUPTED &&
               error_prefix(err, "cannot capture %s: ", signature_shorten(job->steps->name, capture->arena));
    name_other_matches(capture, matches, job->steps->symbol);
    return true;
}

static void ask_for_launch(struct capture *capture, const char *kernels, uint64_t launch)
{
    struct jobs *jobs = &capture->jobs;
    for (jobs->count = 0; jobs->count <= JOB_BY_PART; jobs->count++)
        jobs->items[jobs->count] =
            (struct job){.kernels = kernels, .is_by_part = jobs->count == JOB_BY_PART, .launch = launch};
}

/* The first run only lists the shapes, of the kernel that takes longest among those that match. */
static bool watch_for_largest(struct capture *capture, struct error *err)
{
    ask_for_launch(capture, capture->request->kernel, UINT64_MAX);
    if (!watch(capture, STREAMS_SHARED, err))
        return false;
    struct matches matches = find_matches(capture, false);
    matches = matches.count ? matches : find_matches(capture, true);
    const struct seen_shape *largest =
        matches.count ? seen_shapes_largest(&capture->shapes, matches.kernels[0]->symbol) : NULL;
    if (!largest)
        return explain_absence(capture, matches, err);
    const struct program_profile profile = capture->report->profile;
    const struct seen_shapes shapes = capture->shapes;
    capture->report->launch = largest->first;
    ask_for_launch(capture, largest->symbol, largest->first);
    bool ok = watch(capture, STREAMS_NONE, err);
    capture->report->profile = profile;
    capture->shapes = shapes;
    if (!ok || job_check_launched(&capture->jobs.items[JOB_BY_NAME], err))
        return ok;
    return error_hint(err, "choose a launch with --launch, and the program runs only once");
}

static bool capture_into(struct capture *capture, const char *folder, struct error *err)
{
    const struct capture_request *request = capture->request;
    struct jobs *jobs = &capture->jobs;
    *jobs = (struct jobs){.folder = path_join(capture->arena, capture->partial.path, ".saved"),
                          .byte_limit = request->byte_limit,
                          .timeout_ns = request->session.timeout_ns};
    ask_for_launch(capture, request->kernel, request->launch);
    if (!folder_make(jobs->folder, err) ||
        !(request->takes_largest ? watch_for_largest(capture, err) : watch(capture, STREAMS_SHARED, err)) ||
        !make_case(capture, err))
        return false;
    folder_remove(jobs->folder);
    if (!scratch_keep(&capture->partial, path_absolute(capture->arena, folder), err))
        return false;
    capture->report->path = arena_printf(capture->arena, "%s/%s", folder, capture->report->made.space_name);
    return true;
}

bool capture_run(const struct capture_request *request, struct arena *arena, struct capture_report *report,
                 struct error *err)
{
    struct capture *capture = arena_new(arena, 1, sizeof *capture);
    *capture = (struct capture){.request = request, .report = report, .arena = arena, .shapes.arena = arena};
    *report = (struct capture_report){.launch = request->launch};
    if (!request->kernel)
        return watch(capture, STREAMS_SHARED, err);
    capture->names = signature_split(request->kernel, arena);
    if (!check_names(capture, err))
        return false;
    /* The work is done beside the folder, so that it can be renamed, and the way to the source stays the
     * same. */
    const char *folder = path_join(arena, ".", request->folder);
    const char *parent = path_folder(arena, path_absolute(arena, folder));
    if (!builds_open(&capture->builds, &request->source, arena, err) || !check_folder_is_free(folder, err) ||
        !folder_make(parent, err) || !scratch_open_in(&capture->partial, parent, arena, err))
        return false;
    bool ok = capture_into(capture, folder, err);
    scratch_close(&capture->partial);
    return ok;
}
