#include "optimize/program.h"

#include "base/clock.h"
#include "base/resources.h"
#include "optimize/draft.h"
#include "optimize/evaluator.h"
#include "optimize/guide.h"
#include "store/ranking.h"
#include "tune/final_round.h"
#include "tune/other_runs.h"
#include "tune/search.h"

#include <inttypes.h>
#include <stdlib.h>

bool program_open(struct program_tuning *tuning, const char *root, const struct program_spec *program,
                  struct error *err)
{
    const struct program_tuning_request *request = &tuning->request;
    const struct session_settings *settings = &request->settings->session;
    struct arena *arena = &tuning->arena;
    tuning->started_ns = clock_ns();
    /* One core is left to the run. */
    tuning->workshop = (struct workshop){
        request->context, program->build, settings->compile_timeout_ns,
        .builders = settings->jobs ? settings->jobs : MAX(resources_available().cores, 2) - 1};
    tuning->baseline = (struct baseline){
        &tuning->workshop,
        .request = {program->run, program->check, .limit_ns = settings->timeout_ns,
                    .check_limit_ns = settings->timeout_ns},
        .runs.has_check = program->check != NULL,
    };
    if (!workshop_open(&tuning->workshop, root, &request->own_files, request->byte_limit, err) ||
        !session_find_target(request->context, settings->device, &tuning->target, err))
        return false;
    if (request->hides_other_gpus)
        texts_add(&tuning->baseline.request.environment, arena,
                  arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", tuning->target.uuid));
    tuning->baseline.request.cupti =
        toolchain_find_cupti(request->context, tuning->target.cuda_version, arena, err);
    return tuning->baseline.request.cupti != NULL;
}

void program_close(struct program_tuning *tuning)
{
    baseline_free(&tuning->baseline);
    workshop_close(&tuning->workshop);
    arena_free(&tuning->arena);
}

bool program_draft(struct program_tuning *tuning, const char *name, const struct program_spec *program,
                   struct buf *out, struct error *err)
{
    struct arena scratch = {0};
    struct compiled_sources compiled;
    bool ok = baseline_start(&tuning->baseline, &(struct source_changes){.options = ""}, err) &&
              compiled_sources_start(&compiled, &tuning->workshop, &scratch, err) &&
              baseline_run_first(&tuning->baseline, err) &&
              compiled_sources_finish(&compiled, &tuning->workshop, &scratch, err);
    if (ok)
        program_draft_write(&(struct program_draft){name, *program, &tuning->workshop.tree, &compiled,
                                                    tuning->baseline.runs.items[0]},
                            out);
    arena_free(&scratch);
    return ok;
}

/* One run of the search and the final round. */
struct program_run {
    struct program_tuning *tuning;
    struct program_evaluator programs;
    struct tracker tracker;
    struct history history;
    struct run *run;
    struct arena *arena;
};

static bool find_baseline_point(struct program_evaluator *programs, struct error *err)
{
    struct value values[NAME_LIMIT];
    for (size_t i = 0; i < programs->space->names.count; i++)
        values[i] = *programs->spec->parameters[i].baseline;
    if (space_point_of(programs->space, values, &programs->baseline_point) &&
        space_contains(programs->space, programs->baseline_point))
        return true;
    return error_set(err, ERROR_INPUT, "%s: the program as it is written, with %s, breaks a constraint",
                     programs->spec->path,
                     values_format(programs->arena, &programs->space->names, values, " "));
}

static bool read_tolerances(const struct program_evaluator *programs, struct allowance *allowance,
                            struct error *err)
{
    const struct spec *spec = programs->spec;
    const struct bindings bindings = {.device = programs->target};
    *allowance = (struct allowance){.rtol = -1, .atol = -1};
    return (!spec->rtol || expr_real(spec->rtol, &bindings, &allowance->rtol, err)) &&
           (!spec->atol || expr_real(spec->atol, &bindings, &allowance->atol, err));
}

/* A draft has made the first run already. */
static bool prepare_baseline(struct program_evaluator *programs, struct error *err)
{
    struct baseline *baseline = programs->baseline;
    baseline->request.outputs = baseline->runs.outputs = &programs->spec->program->outputs;
    if (!find_baseline_point(programs, err) || !read_tolerances(programs, &baseline->allowance, err))
        return false;
    const struct bindings bindings = {
        space_values(programs->space, programs->baseline_point, programs->arena), .device = programs->target};
    struct source_changes changes;
    return baseline->workspace ||
           (program_changes(programs->spec, &bindings, programs->arena, &changes, err) &&
            baseline_start(baseline, &changes, err) && baseline_run_first(baseline, err));
}

/* It lacks the compilers, and data files that no command names. So the final round is never taken from the
 * store. */
static struct key inputs_key(const struct program_tuning *tuning)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    struct key key =
        key_join(tuning->workshop.tree.digest, kernel_totals_key(tuning->baseline.runs.items[0]->kernels));
    const struct run_request *request = &tuning->baseline.request;
    key = key_join(key, tree_named_files_key(&tuning->workshop.tree, request->command));
    key = key_join(key, tree_named_files_key(&tuning->workshop.tree, request->check ? request->check : ""));
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        key = key_join(key, key_of_text(getenv(variables[i]) ? getenv(variables[i]) : ""));
    return key;
}

static struct key conditions_key(struct program_tuning *tuning, const struct program_spec *program,
                                 struct key inputs)
{
    const struct allowance *allowance = &tuning->baseline.allowance;
    const char *texts[] = {program->build,
                           program->run,
                           program->check ? program->check : "",
                           texts_join(&program->outputs, &tuning->arena, "\n"),
                           tuning->target.name,
                           tuning->target.driver,
                           arena_printf(&tuning->arena, "%g %g %" PRIu64, allowance->rtol, allowance->atol,
                                        tuning->workshop.build_limit_ns)};
    struct key key = inputs;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = key_join(key, key_of_text(texts[i]));
    return key;
}

static struct run *new_run(const struct program_run *self, struct key inputs)
{
    const struct spec *spec = self->programs.spec;
    const struct program_tuning *tuning = self->tuning;
    const struct tune_settings *settings = tuning->request.settings;
    struct run *run = arena_new(self->arena, 1, sizeof *run);
    *run = (struct run){
        .task = {spec->name, .target = tuning->target},
        .method = {arena_printf(self->arena, "built with `%s`", spec->program->build),
                   settings->search.strategy, settings->search.seed, "the program as it is written",
                   .conditions = self->programs.conditions.low, .inputs_key = inputs.low},
        .coverage = {self->programs.space->total, self->programs.space->valid, "",
                     .replaces = settings->replaces},
        .trials = {spec->scope.parameters, .are_programs = true},
        .effort.compilers = tuning->workshop.builders,
        .advice = "",
        .provenance = provenance_new(&tuning->target, self->arena),
    };
    texts_add(&run->method.checked_on, self->arena, "exit status");
    texts_merge(&run->warnings, self->arena, &spec->warnings);
    return run;
}

static bool search(struct program_run *self, struct error *err)
{
    const struct spec *spec = self->programs.spec;
    struct texts kernels[NAME_LIMIT] = {{0}};
    for (size_t i = 0; i < spec->scope.parameters.count; i++)
        kernels[i] = spec->parameters[i].kernels;
    const struct search_request request = {
        .context = self->tuning->request.context,
        .settings = &self->tuning->request.settings->search,
        .space = self->programs.space,
        .valid = self->programs.space->valid,
        .has_baseline = true,
        .baseline = self->programs.baseline_point,
        .evaluator = program_evaluator(&self->programs),
        .guide = guide_new(self->programs.space, kernels, self->programs.baseline_point,
                           kernel_totals_times(self->tuning->baseline.runs.items[0]->kernels, self->arena)),
        .history = self->history,
        .tracker = &self->tracker,
        .arena = self->arena,
    };
    struct search_report report;
    bool ok = search_run(&request, &self->run->trials, &report, err);
    guide_free(request.guide);
    self->run->method.strategy = report.strategy;
    self->run->effort.measured = report.measured;
    return ok;
}

static bool disqualify_earlier_failures(struct program_run *self, struct error *err)
{
    struct arena scratch = {0};
    struct catalog catalog = {0};
    struct trials *trials = &self->run->trials;
    bool ok = history_save_trials(&self->history, err) &&
              history_open_catalog(&self->history, self->run, &catalog, &scratch, err);
    for (size_t i = trials->count; ok && i-- > 0;) {
        struct trial *trial = &trials->items[i];
        const struct run *failed =
            trial->result.outcome == OUTCOME_OK
                ? disqualified_where(catalog.disqualified, catalog.stored.items, trial->values)
                : NULL;
        if (failed) {
            disqualify(trial, disqualified_place(self->run, failed, &scratch), self->arena);
            history_note_change(&self->history, i);
        }
    }
    catalog_close(&catalog);
    arena_free(&scratch);
    return ok;
}

static void warn(struct program_run *self, const char *warning)
{
    texts_add_once(&self->run->warnings, self->arena, warning);
}

static void describe_check(struct program_run *self)
{
    const struct baseline *baseline = &self->tuning->baseline;
    const struct observation *first = baseline->runs.items[0];
    struct arena *arena = self->arena;
    verdict_describe(&baseline->runs, &baseline->allowance, arena, &self->run->method.checked_on,
                     &self->run->warnings);
    struct texts unseen = {0};
    for (size_t i = 0; i < first->kernels.count; i++)
        if (baseline->sights[i] == SIGHT_BLIND)
            texts_add(&unseen, arena, first->kernels.items[i].name);
    if (unseen.count)
        warn(self, arena_printf(arena, "the check is blind to %s: the program's answer is the same without",
                                texts_join(&unseen, arena, " and to ")));
    if (!baseline->tolerates_guards)
        warn(self, "the program as it is written reads or writes past the end of an allocation, or varies, "
                   "so variants are not tested for that");
    if (first->ending.status)
        warn(self, arena_printf(arena, "the program as it is written exits with %d", first->ending.status));
    if (first->failed_calls.count)
        warn(self, arena_printf(arena, "in the program as it is written, %s", first->failed_calls.items[0]));
    if (first->finished_processes < first->profile.processes)
        warn(self,
             "the program leaves without running its exit handlers, so its last kernels may not be counted");
    if (!self->tuning->workshop.first_made.count)
        warn(self, "the build made no file, so a change in a source counts only if the program compiles it "
                   "as it runs");
}

static bool conclude(struct program_run *self, struct error *err)
{
    struct run *run = self->run;
    const struct workshop *workshop = &self->tuning->workshop;
    const struct final_request request = {program_evaluator(&self->programs), self->history,
                                          .arena = self->arena};
    if (tracker_spent(&self->tracker) >= 1)
        run->advice = "the budget ended the search; the same command goes on from here";
    self->programs.builds_afresh = true;
    tracker_enter(&self->tracker, PHASE_FINAL);
    if (!disqualify_earlier_failures(self, err) ||
        !final_round(&request, &run->trials, &(struct final_report){0}, err))
        return false;
    program_evaluator_report(&self->programs, &run->trials);
    describe_check(self);
    run->coverage.is_complete =
        !spec_is_narrowed(self->programs.spec) && run->trials.count == run->coverage.valid;
    run->finished = true;
    tracker_finish(&self->tracker, &run->effort);
    run->effort.compiled = workshop->builds;
    run->effort.compiler_ns = workshop->busy_ns;
    return history_save_run(&self->history, NULL, err) &&
           warn_of_faster_run(&self->history, self->arena, err);
}

static bool search_and_conclude(struct program_run *self, struct store *store, struct error *err)
{
    struct program_tuning *tuning = self->tuning;
    const struct tune_settings *settings = tuning->request.settings;
    const struct spec *spec = self->programs.spec;
    const struct key inputs = inputs_key(tuning);
    self->programs.conditions = conditions_key(tuning, spec->program, inputs);
    self->run = new_run(self, inputs);
    self->history =
        (struct history){store, self->run, &spec->bundle, settings->fresh, settings->session.timeout_ns};
    self->tracker = tracker_start(tuning->started_ns, settings->search.budget_ns, tuning->request.observer);
    self->tracker.total = settings->search.max_evals;
    tuning->workshop.tracker = &self->tracker;
    /* A search that finds all its results stored has loaded nothing. */
    bool ok = search(self, err) && program_evaluator_load(&self->programs, err);
    if (ok && !self->programs.is_checkable)
        self->run->trials.count = 0;
    ok = ok && (!self->programs.is_checkable || conclude(self, err));
    tuning->workshop.tracker = NULL;
    return ok;
}

struct run *program_tune(struct program_tuning *tuning, const struct spec *spec, struct store *store,
                         struct arena *arena, struct error *err)
{
    struct space *space = spec_space(spec, NULL, &tuning->target, err);
    struct program_run self = {tuning,
                               {spec, space, &tuning->target, .baseline = &tuning->baseline, .arena = arena},
                               .arena = arena};
    bool ok = space && prepare_baseline(&self.programs, err) && search_and_conclude(&self, store, err);
    space_free(space);
    return ok ? self.run : NULL;
}
