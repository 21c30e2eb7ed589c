#include "api/winners.h"

#include "base/fingerprint.h"
#include "space/units.h"
#include "store/catalog.h"
#include "store/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Runs share most of their inputs, so `changed` remembers the answer for each. */
static bool has_changed_inputs(const struct run *run, const struct spec *spec, struct map *changed)
{
    struct arena arena = {0};
    struct bundle bundle = spec->bundle;
    size_t has_changed = false;
    bundle.arena = &arena;
    for (size_t i = 0; !has_changed && i < run->method.inputs.count; i++) {
        const char *input = run->method.inputs.items[i];
        if (map_find(changed, key_of_text(input), &has_changed))
            continue;
        has_changed = fingerprint_has_changed(input, bundle_locate(&bundle, fingerprint_path(input)));
        map_put(changed, key_of_text(input), has_changed);
    }
    arena_free(&arena);
    return has_changed;
}

static bool fits_spec(const struct run *run, const struct spec *spec)
{
    return run->task.problem_names.count == spec->scope.problem.count &&
           run->trials.parameter_names.count == spec->scope.parameters.count;
}

static bool is_among_chosen(const struct spec *spec, const struct value *values)
{
    for (size_t i = 0; i < spec->scope.parameters.count; i++) {
        const struct parameter *parameter = &spec->parameters[i];
        const struct axis *chosen = &parameter->chosen;
        if (chosen->values != parameter->listed.values &&
            values_find(chosen->values, chosen->count, values[i]) == chosen->count)
            return false;
    }
    return true;
}

static struct key failure_key(const struct spec *spec, const struct value *problem,
                              const struct value *values)
{
    return key_join(values_key(problem, spec->scope.problem.count),
                    values_key(values, spec->scope.parameters.count));
}

struct reading {
    struct winners *winners;
    const struct spec *spec;
    const char *reference;
    struct catalog catalog;
    struct run *run;
};

static void note_failure(void *context, struct trial *trial)
{
    const struct reading *reading = context;
    map_add(&reading->winners->failures,
            failure_key(reading->spec, reading->run->task.problem, trial->values));
}

static bool add_fallbacks(struct reading *reading, bool has_reference, struct error *err)
{
    struct winners *winners = reading->winners;
    struct trials companions;
    if (!store_list_companions(reading->catalog.store, reading->run, &winners->arena, &companions, err))
        return false;
    for (size_t i = 0; i < companions.count; i++) {
        const struct trial *trial = &companions.items[i];
        if (!disqualified_where(reading->catalog.disqualified, reading->run, trial->values) &&
            is_among_chosen(reading->spec, trial->values))
            *ARENA_PUSH(&winners->arena, winners->items, winners->count) = (struct stored_winner){
                reading->run, trial, .is_fallback = true, .has_reference = has_reference};
    }
    return true;
}

static bool add_run(struct reading *reading, struct error *err)
{
    struct winners *winners = reading->winners;
    struct run *run = reading->run;
    const bool has_reference = reading->reference && texts_contain(&run->method.inputs, reading->reference);
    if (run->coverage.doubts_call)
        return (reading->reference && !has_reference) ||
               store_visit_trials(reading->catalog.store, run, TRIALS_FAILED, note_failure, reading, err);
    if (!run->finished)
        return true;
    if (!catalog_load(&reading->catalog, run, TRIALS_RANKS, &winners->arena, err))
        return false;
    const struct trial *best = ranking_of(&run->trials, &winners->arena).best;
    winners->any_has_reference |= has_reference;
    if (best && !run->row.has_lost_winner && is_among_chosen(reading->spec, best->values))
        *ARENA_PUSH(&winners->arena, winners->items, winners->count) =
            (struct stored_winner){run, best, .has_reference = has_reference};
    return add_fallbacks(reading, has_reference, err);
}

static bool add_runs(struct reading *reading, int64_t space_id, struct error *err)
{
    const struct runs stored = reading->catalog.stored;
    struct map changed = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < stored.count; i++) {
        struct run *run = reading->run = &stored.items[i];
        if (run->row.space_id == space_id && fits_spec(run, reading->spec) &&
            !has_changed_inputs(run, reading->spec, &changed))
            ok = add_run(reading, err);
    }
    map_free(&changed);
    return ok;
}

bool winners_read(struct winners *winners, const char *db, const struct spec *spec, const char *reference,
                  struct error *err)
{
    struct reading reading = {winners, spec, .reference = reference};
    int64_t space_id = 0;
    winners_free(winners);
    struct store *store = store_open(db, STORE_READ, err);
    bool ok = store && store_find_space(store, &spec->bundle, &space_id, err);
    if (ok && space_id)
        ok = catalog_open(&reading.catalog, store, spec->name, NULL, &winners->arena, err) &&
             add_runs(&reading, space_id, err);
    catalog_close(&reading.catalog);
    store_close(store);
    winners->is_read = ok;
    return ok;
}

bool winners_read_images(struct winners *winners, const char *db, struct stored_winner *winner,
                         struct error *err)
{
    if (winner->has_images)
        return true;
    struct store *store = store_open(db, STORE_READ, err);
    winner->has_images =
        store && store_load_code(store, winner->run, winner->is_fallback ? winner->trial->values : NULL,
                                 &winners->arena, &winner->images, &winner->image_count, err);
    store_close(store);
    return winner->has_images;
}

void winners_free(struct winners *winners)
{
    arena_free(&winners->arena);
    map_free(&winners->failures);
    *winners = (struct winners){0};
}

static bool has_equal_entries(const struct wanted_winner *wanted, const struct task *task, uint64_t entries)
{
    for (size_t i = 0; i < task->problem_names.count; i++) {
        const bool must_equal =
            entries >> i & 1 || !value_is_number(wanted->problem[i]) || !value_is_number(task->problem[i]);
        if (must_equal && !value_equal(wanted->problem[i], task->problem[i]))
            return false;
    }
    return true;
}

/* A variant that passed with less alignment has passed with this much. */
static bool has_passed_at(const struct task *task, const char *buffer, unsigned alignment,
                          struct arena *arena)
{
    const char *passed = arena_printf(arena, " %s ", task->alignments);
    for (; alignment; alignment /= 2)
        if (strstr(passed, arena_printf(arena, " %s ", alignment_text(buffer, alignment, arena))))
            return true;
    return false;
}

static bool covers_alignments(const struct wanted_winner *wanted, const struct task *task,
                              struct arena *arena)
{
    for (size_t i = 0; i < wanted->spec->buffer_count; i++)
        if (wanted->alignments[i] &&
            !has_passed_at(task, wanted->spec->buffers[i].name, wanted->alignments[i], arena))
            return false;
    return true;
}

/* Zero only for the same model, alignments and mode. Architectures are ranked as in the exported header.
 */
static int64_t gpu_gap(const struct wanted_winner *wanted, const struct task *task, const char *alignments)
{
    const int64_t arch = wanted->target->arch, tuned = task->target.arch;
    const int64_t arch_gap =
        1000 * (int64_t)(arch / 10 != tuned / 10) + 2 * llabs(arch - tuned) + (arch < tuned);
    const bool has_other_settings =
        !mode_equal(task->mode, wanted->mode) || !text_equal(task->alignments, alignments);
    return 2 * (text_equal(task->target.name, wanted->target->name) ? 0 : 1 + arch_gap) + has_other_settings;
}

/* As the exported header's lookup has it. */
static double size_ratio(const struct wanted_winner *wanted, const struct task *task)
{
    double ratio = 1;
    for (size_t i = 0; i < task->problem_names.count; i++) {
        if (!(wanted->compared_entries >> i & 1) || !value_is_number(task->problem[i]))
            continue;
        const double ours = 1 + fabs(value_as_real(wanted->problem[i])),
                     theirs = 1 + fabs(value_as_real(task->problem[i]));
        ratio *= fmax(ours / theirs, theirs / ours);
    }
    return ratio;
}

/* Among runs of one task, that which counts is the latest that is not outranked. The winners are latest
 * first. */
static int best_first(const void *left, const void *right)
{
    const struct ranked_winner *a = left, *b = right;
    if (a->is_tuned != b->is_tuned)
        return b->is_tuned - a->is_tuned;
    if (a->winner->is_fallback != b->winner->is_fallback)
        return a->winner->is_fallback - b->winner->is_fallback;
    if (a->gpu_gap != b->gpu_gap)
        return a->gpu_gap < b->gpu_gap ? -1 : 1;
    if (a->size_ratio != b->size_ratio)
        return a->size_ratio < b->size_ratio ? -1 : 1;
    if (a->winner->run->row.is_outranked != b->winner->run->row.is_outranked)
        return a->winner->run->row.is_outranked ? 1 : -1;
    return (a->winner > b->winner) - (a->winner < b->winner);
}

/* A run with no winner disqualifies nothing, but what failed in it may not stand in at that very problem. */
static bool has_failed_here(const struct winners *winners, const struct wanted_winner *wanted,
                            const struct stored_winner *winner)
{
    return map_find(&winners->failures, failure_key(wanted->spec, wanted->problem, winner->trial->values),
                    NULL) &&
           !has_equal_entries(wanted, &winner->run->task, UINT64_MAX);
}

struct ranked_winner *winners_rank(const struct winners *winners, const struct wanted_winner *wanted,
                                   struct arena *arena, size_t *count)
{
    struct ranked_winner *ranked = arena_new(arena, winners->count, sizeof *ranked);
    const uint64_t compiled_entries = spec_compiled_uses(wanted->spec).problem;
    const char *alignments = alignments_text(wanted->spec, wanted->alignments, arena);
    *count = 0;
    for (size_t i = 0; i < winners->count; i++) {
        struct stored_winner *winner = &winners->items[i];
        const struct task *task = &winner->run->task;
        if (winner->has_reference != winners->any_has_reference ||
            !has_equal_entries(wanted, task, compiled_entries) || !covers_alignments(wanted, task, arena) ||
            has_failed_here(winners, wanted, winner))
            continue;
        const int64_t gap = gpu_gap(wanted, task, alignments);
        const bool was_checked =
            !run_has_weak_check(winner->run) && winner->has_reference == wanted->has_reference;
        const bool is_tuned = !gap && !winner->is_fallback && was_checked &&
                              has_equal_entries(wanted, task, wanted->key_entries);
        ranked[(*count)++] = (struct ranked_winner){winner, is_tuned, gap, size_ratio(wanted, task)};
    }
    qsort(ranked, *count, sizeof *ranked, best_first);
    return ranked;
}
