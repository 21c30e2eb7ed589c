#include "api/winners.h"

#include "base/fingerprint.h"
#include "space/units.h"
#include "store/catalog.h"
#include "store/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OTHER_MODEL_GAP = 2, OTHER_ARCH_GAP = 10 };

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

static bool add_winners(struct winners *winners, const struct catalog *catalog, int64_t space_id,
                        const struct spec *spec, struct error *err)
{
    struct arena *arena = &winners->arena;
    const struct runs runs =
        select_runs(catalog->stored, &(struct run_filter){.finished = true, .space_id = space_id}, arena);
    struct map changed = {0};
    bool ok = true;
    for (struct run *run = runs.items; ok && run < runs.items + runs.count; run++) {
        if (!fits_spec(run, spec) || has_changed_inputs(run, spec, &changed))
            continue;
        ok = catalog_load(catalog, run, TRIALS_RANKS, arena, err);
        const struct trial *best =
            ok && !run->row.has_lost_winner ? ranking_of(&run->trials, arena).best : NULL;
        if (best)
            *ARENA_PUSH(arena, winners->items, winners->count) =
                (struct stored_winner){.run = run, .trial = best};
    }
    map_free(&changed);
    return ok;
}

bool winners_read(struct winners *winners, const char *db, const struct spec *spec, struct error *err)
{
    struct catalog catalog = {0};
    int64_t space_id = 0;
    winners_free(winners);
    struct store *store = store_open(db, STORE_READ, err);
    bool ok = store && store_find_space(store, &spec->bundle, &space_id, err);
    if (ok && space_id)
        ok = catalog_open(&catalog, store, spec->name, NULL, &winners->arena, err) &&
             add_winners(winners, &catalog, space_id, spec, err);
    catalog_close(&catalog);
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
    winner->has_images = store && store_load_winner(store, winner->run, &winners->arena, &winner->images,
                                                    &winner->image_count, err);
    store_close(store);
    return winner->has_images;
}

void winners_free(struct winners *winners)
{
    arena_free(&winners->arena);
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

/* Zero only for the same model, alignments and L2 mode. */
static int64_t gpu_gap(const struct wanted_winner *wanted, const struct task *task, const char *alignments)
{
    const int64_t settings_gap =
        task->warm_l2 != wanted->warm_l2 || !text_equal(task->alignments, alignments);
    if (text_equal(task->target.name, wanted->target->name))
        return settings_gap;
    return OTHER_MODEL_GAP + settings_gap + OTHER_ARCH_GAP * llabs(task->target.arch - wanted->target->arch);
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

/* On a tie, the later run, which comes first among the winners. */
static int best_first(const void *left, const void *right)
{
    const struct ranked_winner *a = left, *b = right;
    if (a->is_tuned != b->is_tuned)
        return b->is_tuned - a->is_tuned;
    if (a->gpu_gap != b->gpu_gap)
        return a->gpu_gap < b->gpu_gap ? -1 : 1;
    if (a->size_ratio != b->size_ratio)
        return a->size_ratio < b->size_ratio ? -1 : 1;
    return (a->winner > b->winner) - (a->winner < b->winner);
}

struct ranked_winner *winners_rank(const struct winners *winners, const struct wanted_winner *wanted,
                                   struct arena *arena, size_t *count)
{
    struct ranked_winner *ranked = arena_new(arena, winners->count, sizeof *ranked);
    const uint64_t compiled_entries = spec_compiled_uses(wanted->spec).problem;
    const char *alignments = alignments_text(wanted->spec, wanted->alignments, arena);
    *count = 0;
    for (size_t i = 0; i < winners->count; i++) {
        const struct run *run = winners->items[i].run;
        if (!has_equal_entries(wanted, &run->task, compiled_entries) ||
            !covers_alignments(wanted, &run->task, arena))
            continue;
        const int64_t gap = gpu_gap(wanted, &run->task, alignments);
        const bool was_checked =
            !run_has_weak_check(run) &&
            (!wanted->reference || texts_contain(&run->method.inputs, wanted->reference));
        const bool is_tuned =
            !gap && was_checked && has_equal_entries(wanted, &run->task, wanted->key_entries);
        ranked[(*count)++] =
            (struct ranked_winner){&winners->items[i], is_tuned, gap, size_ratio(wanted, &run->task)};
    }
    qsort(ranked, *count, sizeof *ranked, best_first);
    return ranked;
}
