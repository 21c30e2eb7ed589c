#include "optimize/binary/launch_tuning.h"

#include "base/clock.h"
#include "capture/settle.h"
#include "optimize/binary/suitability.h"
#include "space/automatic.h"
#include "store/ranking.h"

#include <string.h>

/* The timer adds its own microseconds to both times, so a gain is a little larger than it looks. */
static const double LEAST_SPEEDUP = 1.015;

struct launch_tuning {
    const struct launch_request *request;
    struct arena *arena;
    struct tuned_launch *tuned;
    const char *folder, *ptx;
    struct replacement identity; /* without its code */
    struct tune_settings settings;

    struct spec *spec;
    struct store *store;
    struct session *session;
    struct tuning *tuning;
    bool is_out_of_time;
};

/* Gives the space file's path; or null. */
static const char *make_space(struct launch_tuning *self, struct error *err)
{
    const struct launch_request *request = self->request;
    const struct case_request making = {request->context,
                                        request->settings.session,
                                        request->cupti,
                                        request->job,
                                        &(struct builds){.count = 0},
                                        self->folder,
                                        request->byte_limit,
                                        .ptx = self->ptx,
                                        .keys =
                                            request->allows_rounding ? NULL : "verify: {rtol: 0, atol: 0}\n"};
    struct case_report made;
    if (!folder_make(self->folder, err) || !case_make(&making, self->arena, &made, err))
        return NULL;
    if (made.rerun.outcome != OUTCOME_OK) {
        error_write(err, ERROR_ANSWER,
                    made.binary_reproduces ? "its PTX, compiled as it is, does not give the program's "
                                             "output, so it may be other code than runs: %s"
                                           : "its replay does not give the program's output: %s",
                    made.rerun.reason);
        return NULL;
    }
    self->settings.session.mode.warm_l2 = made.fidelity.is_warm;
    return path_join(self->arena, self->folder, made.space_name);
}

static bool changes_kernel(const struct launch_tuning *self, size_t rewrite, struct value value)
{
    const struct seen_step *step = self->request->job->steps;
    struct rewriting rewriting = {.shared_bytes = step->launch.shared_bytes,
                                  .arguments = self->spec->automatic.in_program,
                                  .argument_count = step->parameter_count};
    struct arena scratch = {0};
    struct rewritten rewritten;
    memcpy(rewriting.block, step->launch.block, sizeof rewriting.block);
    memcpy(rewriting.grid, step->launch.grid, sizeof rewriting.grid);
    rewriting.choices[rewrite] = automatic_choice(rewrites[rewrite], value);
    const bool changes =
        rewrite_kernel(self->ptx, step->symbol, &rewriting, session_toolchain(self->session)->major, &scratch,
                       &rewritten, &(struct error){0}) &&
        rewritten.conditions.changes.count;
    arena_free(&scratch);
    return changes;
}

/* Trying a rewrite on the text takes far less time than compiling the result. */
static void leave_out_idle_rewrites(struct launch_tuning *self)
{
    for (size_t i = 0; rewrites[i]; i++) {
        struct axis *axis = &self->spec->parameters[self->spec->automatic.parameters[i]].chosen;
        if (axis->count > 1 && !changes_kernel(self, i, axis->values[1]) &&
            !changes_kernel(self, i, axis->values[axis->count - 1]))
            axis->count = 1;
    }
}

/* The kernel as it is stays the baseline. */
static bool apply_sets(struct launch_tuning *self, struct error *err)
{
    const struct launch_request *request = self->request;
    for (size_t i = 0; i < request->sets->count; i++)
        if (!spec_set(self->spec, request->sets->items[i], err))
            return false;
    for (size_t i = 0; rewrites[i]; i++) {
        struct parameter *parameter = &self->spec->parameters[self->spec->automatic.parameters[i]];
        if (rewrites[i]->changes_rounding && request->allows_rounding)
            parameter->chosen = axis_with(parameter->chosen, value_bool(true), &self->spec->arena);
        if (request->like)
            parameter->chosen = (struct axis){&request->like[self->spec->automatic.parameters[i]], 1};
        parameter->chosen = axis_with(parameter->chosen, parameter->listed.values[0], &self->spec->arena);
        parameter->baseline = parameter->listed.values;
    }
    return true;
}

static bool tune(struct launch_tuning *self, const char *path, struct error *err)
{
    const struct launch_request *request = self->request;
    const uint64_t started_ns = clock_ns();
    if (!(self->spec = spec_open(path, err)) || !apply_sets(self, err) ||
        !(self->store = store_open(path_join(self->arena, self->folder, "results.db"), STORE_WRITE, err)) ||
        !(self->session = session_open(request->context, &self->settings.session, self->spec, err)))
        return false;
    self->spec->automatic.in_program = arguments_know(request->job, &request->usual, self->arena);
    leave_out_idle_rewrites(self);
    const struct value *problem = spec_problem(self->spec, 0, self->arena);
    const struct tuning_request tuning = {request->context, &self->settings,     self->spec,
                                          self->session,    self->store,         request->observer,
                                          started_ns,       .arena = self->arena};
    if (!(self->tuning = tuning_new(&tuning, problem, err)) || !tuning_search(self->tuning, err))
        return false;
    self->is_out_of_time = tuning_is_out_of_time(self->tuning);
    return tuning_conclude(self->tuning, (struct shard){0}, err);
}

static bool find_table(struct replacement *replacement, struct arena *arena, struct error *err)
{
    const struct mapping code = {(const unsigned char *)replacement->code, replacement->code_size};
    struct cubin cubin;
    if (!cubin_open(&cubin, code, arena, err))
        return false;
    for (size_t i = 0; i < cubin.variable_count; i++) {
        if (text_equal(cubin.variables[i].symbol, VARIABLE_TABLE) && cubin.variables[i].initial.size) {
            replacement->table_offset = (uint64_t)(cubin.variables[i].initial.bytes - code.bytes);
            return true;
        }
    }
    return error_set(err, ERROR_ANSWER,
                     "its rewritten code has no place for the addresses of the program's variables");
}

static bool take_code(struct launch_tuning *self, const struct plan *plan, struct conditions *conditions,
                      struct error *err)
{
    const struct image *image = plan->images[0];
    struct replacements *replacements = &self->tuned->replacements;
    struct replacement *replacement = ARENA_PUSH(self->arena, replacements->items, replacements->count);
    struct buf text = {0};
    conditions_read(image->ptx, self->arena, conditions);
    conditions->carveout =
        plan->steps->has_carveout ? (int32_t)plan->steps->carveout : -1; /* it may be the program's own */
    conditions_write(conditions, &text);
    *replacement = self->identity;
    replacement->conditions = buf_finish(&text, self->arena);
    replacement->code = arena_copy(self->arena, image->code, image->code_size);
    replacement->code_size = image->code_size;
    return !conditions->variables.count || find_table(replacement, self->arena, err);
}

/* Its code is what was timed, without the copies of the program's variables. */
static bool add_replacement(struct launch_tuning *self, const struct trial *trial,
                            struct conditions *conditions, struct error *err)
{
    struct candidate *candidate =
        candidate_new(self->session, tuning_instance(self->tuning), trial->values, self->arena, err);
    if (!candidate)
        return false;
    struct unit *unit = candidate->variant.plans->units;
    struct rewriting detached = *unit->rewriting;
    detached.variables = VARIABLES_ELSEWHERE;
    unit->rewriting = &detached;
    bool ok = candidate_compile(candidate, err) &&
              (candidate->trial.result.outcome == OUTCOME_OK ||
               error_set(err, ERROR_ANSWER, "%s", candidate->trial.result.reason)) &&
              take_code(self, candidate->variant.plans, conditions, err);
    candidate_free(candidate);
    return ok;
}

/* Of the winner and its ties, the one with the fewest rewrites, and so the fewest conditions. */
static const struct trial *simplest_winner(const struct ranking *ranking)
{
    const struct trial *simplest = ranking->best;
    for (size_t i = 1; i <= ranking->tie_count; i++)
        if (trial_count_changes(ranking->trials, ranking->order[i], ranking->baseline) <
            trial_count_changes(ranking->trials, simplest, ranking->baseline))
            simplest = ranking->order[i];
    return simplest;
}

/* Null unless one gains. */
static const struct trial *best_without_read_only(const struct ranking *ranking)
{
    const size_t parameter = texts_find(&ranking->trials->parameter_names, rewrite_read_only.parameter);
    for (size_t i = 0; i < ranking->count; i++)
        if (!value_is_true(ranking->order[i]->values[parameter]))
            return trial_cost(ranking->baseline) >= LEAST_SPEEDUP * trial_cost(ranking->order[i])
                       ? ranking->order[i]
                       : NULL;
    return NULL;
}

static bool take_winner(struct launch_tuning *self, struct error *err)
{
    const struct trials *trials = &tuning_run(self->tuning)->trials;
    const struct ranking ranking = ranking_of(trials, self->arena);
    struct conditions conditions;
    self->tuned->variant_count = trials->count - 1;
    if (ranking.baseline->result.outcome != OUTCOME_OK)
        return error_set(err, ERROR_ANSWER, "its own output varies too much to check a rewrite against: %s",
                         ranking.baseline->result.reason);
    if (ranking.speedup < LEAST_SPEEDUP)
        return error_set(err, ERROR_ANSWER, "no rewrite is faster with the same output, of %zu tried%s",
                         self->tuned->variant_count,
                         self->is_out_of_time ? "; a larger --budget would try more" : "");
    struct trial winner = *simplest_winner(&ranking);
    if (!add_replacement(self, &winner, &conditions, err))
        return false;
    trial_keep(&winner, trials->parameter_names.count, self->arena);
    self->tuned->values = winner.values;
    self->tuned->changes = conditions.changes;
    self->tuned->advice = conditions.advice;
    const struct trial *fallback =
        conditions_have(&conditions, CONDITION_READ) ? best_without_read_only(&ranking) : NULL;
    return !fallback || add_replacement(self, fallback, &conditions, err);
}

bool launch_tune(const struct launch_request *request, struct arena *arena, struct tuned_launch *tuned,
                 struct error *err)
{
    const struct job *job = request->job;
    struct launch_tuning self = {request, arena, tuned,
                                 arena_printf(arena, "%s/case%zu", job->folder, job->number),
                                 .settings = request->settings};
    const char *path = NULL;
    *tuned = (struct tuned_launch){0};
    const bool ok = job_check_launched(job, err) &&
                    (self.ptx = suitable_ptx(job, request->target, arena, &self.identity, err)) &&
                    (path = make_space(&self, err)) && tune(&self, path, err) && take_winner(&self, err);
    tuning_stop(self.tuning);
    session_close(self.session);
    tuning_free(self.tuning);
    store_close(self.store);
    spec_free(self.spec);
    folder_remove(self.folder);
    return ok;
}
