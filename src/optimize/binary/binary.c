#include "optimize/binary/binary.h"

#include "base/clock.h"
#include "capture/print_profile.h"
#include "optimize/binary/launch_tuning.h"
#include "optimize/binary/proof.h"
#include "optimize/binary/suitability.h"
#include "source/signature.h"

/* If a kernel gains in its longest shape, the same rewrites are tried in each other that has this share of
 * its time. */
static const double NOTABLE_SHAPE = 0.15;
static const uint64_t LEAST_BUDGET_NS = SECOND_NS, LEAST_LAUNCH_LIMIT_NS = 10 * SECOND_NS;

/* One launch to tune: a kernel in one shape. */
struct chosen_launch {
    struct rewritten_kernel *kernel;
    const struct shape_count *shape;
    struct usual_launch usual;
    const struct chosen_launch *longest; /* of the same kernel; null if this is it */
    const struct value *winner;          /* null unless it has gained */
};

struct optimizing {
    const struct binary_request *request;
    struct arena *arena;
    struct rewritten_program *program;
    struct scratch scratch;
    struct samples samples;
    struct proof proof;
    struct jobs jobs;
    struct chosen_launch launches[JOB_LIMIT]; /* by job */
};

static void announce(const struct optimizing *self, const char *text)
{
    self->request->announce(self->request->observer.listener, text);
}

static bool run_first(struct optimizing *self, struct error *err)
{
    const struct binary_request *request = self->request;
    struct rewritten_program *program = self->program;
    struct arena *arena = self->arena;
    const uint64_t limit_ns = request->settings.session.timeout_ns;
    const double tolerance = request->allows_rounding ? -1 : 0;
    if (!session_find_target(request->context, request->settings.session.device, &program->target, err) ||
        !scratch_open(&self->scratch, arena, err))
        return false;
    self->proof = (struct proof){
        .place = {request->context, .folder = path_absolute(arena, "."), .scratch = self->scratch.path},
        .request = {program->command, request->check, .limit_ns = limit_ns, .check_limit_ns = limit_ns,
                    .cupti =
                        toolchain_find_cupti(request->context, program->target.cuda_version, arena, err)},
        .allowance = {.rtol = tolerance, .atol = tolerance},
        .program = program,
        .arena = arena};
    if (request->hides_other_gpus)
        texts_add(&self->proof.request.environment, arena,
                  arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", program->target.uuid));
    if (!self->proof.request.cupti)
        return false;
    announce(self, arena_printf(arena, "Running %s, to find the kernels that matter", program->command));
    return proof_run_first(&self->proof, &self->samples, err);
}

static void add_launch(struct optimizing *self, struct rewritten_kernel *kernel,
                       const struct shape_count *shape, const struct chosen_launch *longest)
{
    const struct usual_launch usual = samples_find_usual(&self->samples, kernel->symbol, &shape->launch);
    self->launches[self->jobs.count] = (struct chosen_launch){kernel, shape, usual, .longest = longest};
    self->jobs.items[self->jobs.count++] =
        (struct job){.kernels = kernel->symbol, .launch = usual.number, .shape = &shape->launch};
}

static void add_other_shapes(struct optimizing *self, const struct chosen_launch *longest,
                             const struct kernel_profile *seen)
{
    for (const struct shape_count *shape = seen->shapes; shape < seen->shapes + seen->shape_count; shape++)
        if (self->jobs.count < JOB_LIMIT && shape != longest->shape &&
            (double)shape->total_ns >= NOTABLE_SHAPE * (double)seen->total_ns)
            add_launch(self, longest->kernel, shape, longest);
}

static void choose_launches(struct optimizing *self)
{
    const struct program_profile *profile = &self->proof.runs.items[0]->profile;
    struct rewritten_program *program = self->program;
    program->before_ns = program->after_ns = (double)profile_total_ns(profile);
    program->kernel_count = MIN(profile_count_leaders(profile), JOB_LIMIT);
    program->kernels = arena_new(self->arena, program->kernel_count, sizeof *program->kernels);
    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct kernel_profile *seen = &profile->kernels[i];
        const double time_ns = (double)seen->total_ns;
        struct error why;
        program->kernels[i] =
            (struct rewritten_kernel){arena_text(self->arena, seen->symbol),
                                      signature_shorten(arena_text(self->arena, seen->name), self->arena),
                                      time_ns / program->before_ns, time_ns, .after_ns = time_ns};
        if (suits_by_name(seen->symbol, &why))
            add_launch(self, &program->kernels[i], kernel_longest_shape(seen), NULL);
        else
            program->kernels[i].reason = arena_text(self->arena, why.message);
    }
    for (size_t job = 0, count = self->jobs.count; job < count; job++)
        add_other_shapes(self, &self->launches[job],
                         &profile->kernels[self->launches[job].kernel - program->kernels]);
}

/* No launch can take longer than the whole first run did. */
static uint64_t launch_limit_ns(const struct optimizing *self)
{
    return MAX(LEAST_LAUNCH_LIMIT_NS, 2 * self->proof.runs.items[0]->ending.wall_ns);
}

static bool capture_launches(struct optimizing *self, struct error *err)
{
    struct injection injection = {.context = self->request->context,
                                  .command = self->request->command,
                                  .cupti = self->proof.request.cupti,
                                  .streams = STREAMS_NONE};
    texts_merge(&injection.environment, self->arena, &self->proof.request.environment);
    self->jobs.folder = path_join(self->arena, self->scratch.path, "launches");
    self->jobs.byte_limit = self->request->byte_limit;
    self->jobs.timeout_ns = launch_limit_ns(self);
    const bool ok = !self->jobs.count ||
                    (folder_make(self->jobs.folder, err) &&
                     launches_watch(&injection, &self->jobs, self->arena, &(struct program_profile){0}, err));
    self->program->program_ns += injection.wall_ns;
    return ok;
}

static void take_tuned(struct optimizing *self, struct chosen_launch *launch,
                       const struct tuned_launch *tuned)
{
    struct rewritten_kernel *kernel = launch->kernel;
    launch->winner = tuned->values;
    if (!launch->longest) {
        kernel->changes = tuned->changes;
        kernel->advice = tuned->advice;
    }
    for (size_t i = 0; i < tuned->replacements.count; i++)
        *ARENA_PUSH(self->arena, kernel->replacements.items, kernel->replacements.count) =
            tuned->replacements.items[i];
}

/* Its part of the budget, by its time in the program. */
static uint64_t budget_of(const struct optimizing *self, const struct rewritten_kernel *kernel)
{
    const uint64_t whole_ns = self->request->settings.search.budget_ns;
    return MAX((uint64_t)((double)whole_ns * kernel->share), MIN(whole_ns, LEAST_BUDGET_NS));
}

/* A kernel that cannot be rewritten is one row with a reason. */
static bool tune_launch(struct optimizing *self, size_t job, struct error *err)
{
    const struct binary_request *request = self->request;
    struct chosen_launch *launch = &self->launches[job];
    struct rewritten_kernel *kernel = launch->kernel;
    if (launch->longest && !launch->longest->winner)
        return true;
    struct launch_request tuning = {request->context,
                                    &self->program->target,
                                    self->proof.request.cupti,
                                    request->settings,
                                    request->sets,
                                    request->allows_rounding,
                                    request->byte_limit,
                                    request->observer,
                                    &self->jobs.items[job],
                                    launch->usual,
                                    launch->longest ? launch->longest->winner : NULL};
    struct tuned_launch tuned;
    struct error why = {0};
    tuning.settings.search.budget_ns = budget_of(self, kernel);
    tuning.settings.session.timeout_ns = launch_limit_ns(self);
    announce(self, arena_printf(self->arena, "Tuning %s, at %s", kernel->name,
                                launch_text(&launch->shape->launch, self->arena)));
    if (launch_tune(&tuning, self->arena, &tuned, &why))
        take_tuned(self, launch, &tuned);
    else if (!launch->longest)
        kernel->reason = arena_text(self->arena, why.message);
    kernel->variant_count += tuned.variant_count;
    return context_check(request->context, err);
}

static bool optimize(struct optimizing *self, struct error *err)
{
    if (!run_first(self, err))
        return false;
    choose_launches(self);
    if (!capture_launches(self, err))
        return false;
    for (size_t job = 0; job < self->jobs.count; job++)
        if (!tune_launch(self, job, err))
            return false;
    if (program_replacements(self->program, NULL, self->arena).count)
        announce(self, "Running the whole program with and without the rewrites");
    return proof_conclude(&self->proof, err);
}

bool binary_optimize(const struct binary_request *request, struct arena *arena,
                     struct rewritten_program *program, struct error *err)
{
    struct optimizing *self = arena_new(arena, 1, sizeof *self);
    *program = (struct rewritten_program){.command = quote_command(request->command, arena)};
    *self = (struct optimizing){request, arena, program, .samples.arena = arena};
    const bool ok = optimize(self, err);
    baseline_runs_free(&self->proof.runs);
    scratch_close(&self->scratch);
    return ok;
}
