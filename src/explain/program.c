#include "explain/program.h"

#include "base/scratch.h"
#include "capture/settle.h"
#include "jit/blame.h"
#include "jit/watch.h"

static bool time_program(const struct program_request *request, struct arena *arena,
                         struct program_explanation *explanation, struct error *err)
{
    struct injection injection = {.context = request->context,
                                  .command = request->command,
                                  .cupti = request->cupti,
                                  .streams = STREAMS_OUTPUT_ASIDE,
                                  .watched = WATCH_COPIES};
    struct profiler *profiler = profile_start(&injection, &explanation->profile, arena);
    bool ok = watch_program(&injection, arena, &explanation->observation, err);
    profile_finish(profiler, &injection);
    const int32_t arch = (int32_t)request->target.arch;
    if (ok)
        blame_files(&explanation->observation,
                    (struct audience){&arch, 1, request->target.cuda_version, NULL}, arena);
    return ok && context_check(request->context, err);
}

/* Each is captured at its first launch in the shape that takes the most time. */
static void choose_kernels(struct program_explanation *explanation, struct jobs *jobs, struct arena *arena)
{
    const struct program_profile *profile = &explanation->profile;
    const double total_ns = (double)profile_total_ns(profile);
    for (const size_t count = MIN(profile_count_leaders(profile), JOB_LIMIT); jobs->count < count;
         jobs->count++) {
        const struct kernel_profile *kernel = &profile->kernels[jobs->count];
        *ARENA_PUSH(arena, explanation->kernels, explanation->kernel_count) =
            (struct explained_kernel){.profile = kernel, .share = (double)kernel->total_ns / total_ns};
        jobs->items[jobs->count] = (struct job){
            .kernels = kernel->symbol, .launch = 1, .shape = &kernel_longest_shape(kernel)->launch};
    }
}

static bool explain_case(const struct program_request *request, const char *path, struct arena *arena,
                         struct explained_kernel *kernel, struct error *err)
{
    struct explain_settings settings = request->settings;
    settings.session.mode.warm_l2 = kernel->is_warm;
    struct spec *spec = spec_open(path, err);
    bool ok =
        spec && explain_measure(request->context, spec, NULL, &settings, arena, &kernel->explanation, err);
    spec_free(spec);
    return ok;
}

static bool explain_job(const struct program_request *request, const struct job *job, struct arena *arena,
                        struct explained_kernel *kernel, struct error *err)
{
    const char *folder = arena_printf(arena, "%s/case%zu", job->folder, job->number);
    struct case_request making = {
        request->context, request->settings.session, request->cupti,       job, &(struct builds){.count = 0},
        folder,           request->byte_limit,       .is_for_timing = true};
    struct case_report made;
    making.session.mode.warm_l2 = false;
    if (!job_check_launched(job, err))
        return false;
    bool ok = folder_make(folder, err) && case_make(&making, arena, &made, err);
    if (ok && made.rerun.outcome != OUTCOME_OK)
        ok = error_set(err, ERROR_ANSWER, "its replay failed: %s", made.rerun.reason);
    if (ok) {
        kernel->has_other_output = !made.binary_reproduces;
        kernel->program_ns = made.fidelity.program_ns;
        kernel->is_warm =
            request->has_l2_mode ? request->settings.session.mode.warm_l2 : made.fidelity.is_warm;
        ok = explain_case(request, path_join(arena, folder, made.space_name), arena, kernel, err);
    }
    folder_remove(folder);
    return ok;
}

/* A kernel that cannot be replayed is one row with a reason. */
static bool explain_kernels(const struct program_request *request, struct jobs *jobs, struct arena *arena,
                            struct program_explanation *explanation, struct error *err)
{
    struct injection injection = {.context = request->context,
                                  .command = request->command,
                                  .cupti = request->cupti,
                                  .streams = STREAMS_NONE};
    if (!launches_watch(&injection, jobs, arena, &(struct program_profile){0}, err))
        return false;
    for (size_t i = 0; i < jobs->count; i++) {
        struct error why = {0};
        if (!context_check(request->context, err))
            return false;
        if (!explain_job(request, &jobs->items[i], arena, &explanation->kernels[i], &why))
            explanation->kernels[i].failure = arena_text(arena, why.message);
    }
    return context_check(request->context, err);
}

bool explain_program(const struct program_request *request, struct arena *arena,
                     struct program_explanation *explanation, struct error *err)
{
    struct scratch folder = {0};
    struct jobs *jobs = arena_new(arena, 1, sizeof *jobs);
    *explanation = (struct program_explanation){.command = quote_command(request->command, arena),
                                                .target = request->target};
    if (!time_program(request, arena, explanation, err))
        return false;
    choose_kernels(explanation, jobs, arena);
    if (!jobs->count)
        return true;
    if (!scratch_open(&folder, arena, err))
        return false;
    jobs->folder = folder.path;
    jobs->byte_limit = request->byte_limit;
    jobs->timeout_ns = request->settings.session.timeout_ns;
    bool ok = explain_kernels(request, jobs, arena, explanation, err);
    scratch_close(&folder);
    return ok;
}
