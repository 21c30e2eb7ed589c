#include "export/dispatch.h"

#include "store/fallbacks.h"
#include "store/portfolio.h"

#include <math.h>

/* The losses are shown for at least this many entries, to help in choosing a limit. */
enum { LEAST_COUNTS_SHOWN = 8 };

struct choosing {
    struct entries *entries;
    struct dispatch_settings settings;
    struct arena *arena;
    struct entry *chosen, *fallbacks;
    size_t chosen_count, fallback_count;
    struct error *err;

    /* Of the present GPU. */
    struct gpu_dispatch *gpu;
    /* From a variant's name, alone or joined with a shape, to a shape whose run has its code. */
    struct map coded;
};

static struct standings standings_of_entries(struct choosing *choosing, const struct entry *first,
                                             size_t count)
{
    const struct run **runs = arena_new(choosing->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        runs[i] = first[i].run;
    return standings_of(choosing->entries->spec, runs, count, choosing->arena);
}

static struct lineup winners_of(const struct standings *standings, const struct entry *first,
                                struct arena *arena)
{
    struct lineup winners = {0};
    for (size_t i = 0; i < standings->shape_count; i++) {
        struct standing *winner = arena_new(arena, 1, sizeof *winner);
        *winner = (struct standing){standings->shapes[i].kind, .values = first[i].trial->values,
                                    .static_shared_bytes = first[i].trial->result.static_shared_bytes};
        *ARENA_PUSH(arena, winners.items, winners.count) = winner;
    }
    return winners;
}

static void note_code(struct choosing *choosing, struct key name, size_t shape)
{
    map_put(&choosing->coded, name, shape);
    map_put(&choosing->coded, key_join(name, key_of_number(shape)), shape);
}

/* Gives the entries copies of their runs, with all their trials, and notes whose code is stored. */
static bool load_all(struct choosing *choosing, struct entry *first, size_t count)
{
    const struct spec *spec = choosing->entries->spec;
    const struct catalog *catalog = &choosing->entries->catalog;
    for (size_t i = 0; i < count; i++) {
        struct run *run = arena_copy(choosing->arena, first[i].run, sizeof *run);
        const struct key kind = standing_kind(spec, run);
        struct trials companions;
        if (!catalog_load(catalog, run, TRIALS_ALL, choosing->arena, choosing->err) ||
            !store_list_companions(catalog->store, run, choosing->arena, &companions, choosing->err))
            return false;
        first[i].run = run;
        if (first[i].image_count)
            note_code(choosing, standing_name(spec, kind, first[i].trial->values), i);
        for (size_t k = 0; k < companions.count; k++)
            note_code(choosing, standing_name(spec, kind, companions.items[k].values), i);
    }
    return true;
}

static struct lineup eligible(const struct choosing *choosing)
{
    const struct standings *standings = &choosing->gpu->standings;
    struct lineup lineup = {0};
    for (const struct standing *at = standings->items; at < standings->items + standings->count; at++)
        if (choosing->settings.needs_code ? map_find(&choosing->coded, at->name, NULL) : at->is_fully_checked)
            *ARENA_PUSH(choosing->arena, lineup.items, lineup.count) = at;
    return lineup;
}

static struct lineup joined(struct lineup first, struct lineup second, struct arena *arena)
{
    struct lineup both = {0};
    for (size_t i = 0; i < first.count + second.count; i++)
        lineup_add(&both, i < first.count ? first.items[i] : second.items[i - first.count], arena);
    return both;
}

static struct lineup sorted_by(struct lineup lineup, double (*score)(const struct standing *),
                               struct arena *arena)
{
    struct scored *order = arena_new(arena, lineup.count, sizeof *order);
    struct lineup sorted = {0};
    for (size_t i = 0; i < lineup.count; i++)
        order[i] = (struct scored){score(lineup.items[i]), i};
    scored_sort(order, lineup.count);
    for (size_t i = 0; i < lineup.count; i++)
        lineup_add(&sorted, lineup.items[order[i].index], arena);
    return sorted;
}

/* The lookup takes the first fallback that is valid, so the fastest go first. */
static double mean_loss(const struct standing *standing)
{
    return standing->mean_loss;
}

static double best_shape(const struct standing *standing)
{
    return (double)standing_best(standing)->shape;
}

static const struct standing *first_valid(const struct standings *standings, struct lineup lineup,
                                          size_t shape)
{
    for (size_t i = 0; i < lineup.count; i++)
        if (key_equal(lineup.items[i]->kind, standings->shapes[shape].kind) &&
            standing_is_valid_at(standings, lineup.items[i], standings->shapes[shape].run->task.problem))
            return lineup.items[i];
    return NULL;
}

static struct served serve(const struct gpu_dispatch *gpu, const struct kind_tree *tree, size_t shape)
{
    const struct shape_standing *at = &gpu->standings.shapes[shape];
    struct served served = {
        first_valid(&gpu->standings, decision_leaf(tree->root, at->run->task.problem)->order, shape), NULL,
        false};
    if (!served.by)
        served = (struct served){first_valid(&gpu->standings, gpu->fallbacks, shape), NULL, true};
    served.showing = served.by ? standing_at(served.by, shape) : NULL;
    return served;
}

/* From the GPU's standings and entries, works out its fallbacks, its trees and its losses. */
static void complete(struct gpu_dispatch *gpu, struct lineup general, struct arena *arena)
{
    const struct standings *standings = &gpu->standings;
    double weight = 0;
    gpu->fallbacks = sorted_by(fallbacks_for(standings, gpu->entries, general, arena), mean_loss, arena);
    for (size_t i = 0; i < standings->kind_count; i++)
        *ARENA_PUSH(arena, gpu->trees, gpu->tree_count) = (struct kind_tree){
            standings->kinds[i], decision_tree_new(standings, standings->kinds[i], gpu->entries, arena)};
    gpu->served = arena_new(arena, standings->shape_count, sizeof *gpu->served);
    for (size_t i = 0; i < gpu->tree_count; i++)
        for (size_t shape = 0; shape < standings->shape_count; shape++)
            if (key_equal(gpu->trees[i].kind, standings->shapes[shape].kind))
                gpu->served[shape] = serve(gpu, &gpu->trees[i], shape);
    for (size_t shape = 0; shape < standings->shape_count; shape++) {
        const struct showing *showing = gpu->served[shape].showing;
        gpu->loss.untimed += !showing;
        if (!showing)
            continue;
        weight += standings->shapes[shape].weight;
        gpu->loss.mean += standings->shapes[shape].weight * showing->loss;
        gpu->loss.worst = fmax(gpu->loss.worst, showing->loss);
    }
    gpu->loss.mean /= weight > 0 ? weight : 1;
}

static bool limit_entries(struct choosing *choosing, struct lineup general)
{
    struct gpu_dispatch *gpu = choosing->gpu;
    struct arena *arena = choosing->arena;
    const uint64_t limit = choosing->settings.max_entries;
    const struct portfolios portfolios =
        portfolios_find(&gpu->standings, eligible(choosing), general, MAX(limit, LEAST_COUNTS_SHOWN), arena);
    if (!portfolios.count)
        return error_set(choosing->err, ERROR_ANSWER,
                         "no variant that passed at every size has its code in the store");
    gpu->by_count = arena_new(arena, portfolios.count, sizeof *gpu->by_count);
    for (; gpu->by_count_count < portfolios.count; gpu->by_count_count++) {
        struct arena scratch = {0};
        struct gpu_dispatch other = {
            gpu->standings,
            .entries = sorted_by(portfolios.items[gpu->by_count_count], best_shape, &scratch)};
        complete(&other, general, &scratch);
        gpu->by_count[gpu->by_count_count] = other.loss;
        arena_free(&scratch);
    }
    gpu->entries = sorted_by(portfolios.items[MIN(limit, portfolios.count) - 1], best_shape, arena);
    complete(gpu, general, arena);
    return true;
}

/* The heaviest shape that it serves. No two entries have the same, so their targets' names differ. */
static const struct showing *home_of(const struct gpu_dispatch *gpu, const struct standing *standing)
{
    const struct showing *home = NULL;
    for (size_t shape = 0; gpu->served && shape < gpu->standings.shape_count; shape++)
        if (gpu->served[shape].by == standing && gpu->served[shape].showing &&
            (!home || gpu->standings.shapes[shape].weight > gpu->standings.shapes[home->shape].weight))
            home = gpu->served[shape].showing;
    return home ? home : standing_best(standing);
}

static bool make_entry(struct choosing *choosing, const struct entry *winners,
                       const struct standing *standing, struct entry *entry)
{
    const struct showing *home = home_of(choosing->gpu, standing);
    const size_t parameter_count = choosing->entries->spec->scope.parameters.count;
    size_t shape = home->shape;
    if (!map_find(&choosing->coded, key_join(standing->name, key_of_number(shape)), NULL))
        map_find(&choosing->coded, standing->name, &shape);
    const bool has_won = key_equal(values_key(winners[shape].trial->values, parameter_count),
                                   values_key(standing->values, parameter_count));
    *entry = (struct entry){.run = winners[home->shape].run, .trial = home->trial};
    if (!store_load_code(choosing->entries->catalog.store, winners[shape].run,
                         has_won ? NULL : standing->values, choosing->arena, &entry->images,
                         &entry->image_count, choosing->err))
        return false;
    entry_describe(entry, choosing->arena);
    return true;
}

/* A run from before gputune kept fallbacks has neither checked them fully nor stored their code. */
static void add_last_resorts(struct choosing *choosing)
{
    struct gpu_dispatch *gpu = choosing->gpu;
    struct arena *arena = choosing->arena;
    const struct lineup more = fallbacks_for(&gpu->standings, joined(gpu->entries, gpu->fallbacks, arena),
                                             lineup_of_all(&gpu->standings, arena), arena);
    for (size_t i = 0; i < more.count; i++) {
        const char *values =
            values_format(arena, &choosing->entries->spec->scope.parameters, more.items[i]->values, " ");
        texts_add(&choosing->entries->notes, arena,
                  choosing->settings.needs_code
                      ? arena_printf(arena,
                                     "%s is valid at sizes that get no entry, but its code is not stored; "
                                     "tune again with --fresh to keep it",
                                     values)
                      : arena_printf(arena,
                                     "the fallback %s was checked only in the search; tune again with "
                                     "--fresh to check it as a winner is",
                                     values));
    }
    if (!choosing->settings.needs_code)
        gpu->fallbacks = joined(gpu->fallbacks, more, arena);
}

static const char *find_missing_step(const struct spec *spec, const struct entry *entry,
                                     const struct task *task)
{
    const struct bindings bindings = {entry->trial->values, task->problem, &task->target, 0};
    for (const struct step_spec *step = spec->steps.items; step < spec->steps.items + spec->steps.count;
         step++) {
        bool runs = false;
        if (step->kernel && step->when && expr_truth(step->when, &bindings, &runs, &(struct error){0}) &&
            runs && !entry_image(entry, step->name))
            return step->name;
    }
    return NULL;
}

/* Fails if the lookup would give an entry that is known not to run at this tuned shape. */
static bool check_served(struct choosing *choosing, size_t shape)
{
    const struct gpu_dispatch *gpu = choosing->gpu;
    const struct spec *spec = choosing->entries->spec;
    const struct standing *by = gpu->served[shape].by;
    const struct task *task = &gpu->standings.shapes[shape].run->task;
    if (!by)
        return true;
    const size_t index = dispatch_index(gpu, by);
    const struct entry *entry =
        gpu->served[shape].is_fallback ? &choosing->fallbacks[index] : &choosing->chosen[index];
    const struct showing *failure = standing_failure_at(by, shape);
    const char *missing = choosing->settings.needs_code ? find_missing_step(spec, entry, task) : NULL;
    if (!failure && !missing)
        return true;
    error_write(choosing->err, ERROR_ANSWER, "the lookup would give %s at %s, %s%s",
                values_format(choosing->arena, &spec->scope.parameters, by->values, " "),
                task_problem_text(task, choosing->arena),
                failure ? "where it failed: " : "and its stored code lacks the step ",
                failure ? failure->trial->result.reason : missing);
    return error_hint(choosing->err, failure ? "allow more entries, or leave out --max-entries"
                                             : "leave out --max-entries or --embed");
}

static bool choose_for_gpu(struct choosing *choosing, struct entry *winners, size_t count)
{
    struct gpu_dispatch *gpu = choosing->gpu;
    struct arena *arena = choosing->arena;
    const bool is_limited = choosing->settings.max_entries > 0;
    gpu->first_entry = choosing->chosen_count;
    gpu->first_fallback = choosing->fallback_count;
    for (size_t i = 0; !is_limited && i < count; i++)
        *ARENA_PUSH(arena, choosing->chosen, choosing->chosen_count) = winners[i];
    gpu->standings = standings_of_entries(choosing, winners, count);
    gpu->entries = winners_of(&gpu->standings, winners, arena);
    if (!is_limited && !fallbacks_may_be_needed(&gpu->standings, gpu->entries))
        return true;
    if (!load_all(choosing, winners, count))
        return false;
    gpu->standings = standings_of_entries(choosing, winners, count);
    const struct lineup general = fallbacks_for_any(&gpu->standings, eligible(choosing), arena);
    if (!is_limited)
        gpu->fallbacks =
            sorted_by(fallbacks_for(&gpu->standings, gpu->entries, general, arena), mean_loss, arena);
    else if (!limit_entries(choosing, general))
        return false;
    add_last_resorts(choosing);
    bool ok = true;
    for (size_t i = 0; ok && is_limited && i < gpu->entries.count; i++)
        ok = make_entry(choosing, winners, gpu->entries.items[i],
                        ARENA_PUSH(arena, choosing->chosen, choosing->chosen_count));
    for (size_t i = 0; ok && i < gpu->fallbacks.count; i++)
        ok = make_entry(choosing, winners, gpu->fallbacks.items[i],
                        ARENA_PUSH(arena, choosing->fallbacks, choosing->fallback_count));
    for (size_t shape = 0; ok && is_limited && shape < count; shape++)
        ok = check_served(choosing, shape);
    return ok;
}

/* The entries are in the order of their GPUs. */
static size_t count_on_same_gpu(const struct entries *entries, size_t first)
{
    size_t end = first;
    while (end < entries->count &&
           text_equal(entries->items[end].run->task.target.name, entries->items[first].run->task.target.name))
        end++;
    return end - first;
}

bool dispatch_choose(struct entries *entries, struct dispatch_settings settings, struct dispatch *dispatch,
                     struct error *err)
{
    struct choosing choosing = {entries, settings, &entries->arena, .err = err};
    *dispatch = (struct dispatch){0};
    if (settings.max_entries && entries->spec->automatic.is_on)
        return error_set(
            err, ERROR_INPUT,
            "--max-entries is not for a space with `automatic: true`, whose code is rewritten for one shape");
    for (size_t first = 0, count = 0; first < entries->count; first += count) {
        count = count_on_same_gpu(entries, first);
        choosing.gpu = ARENA_PUSH(choosing.arena, dispatch->gpus, dispatch->count);
        const bool ok = choose_for_gpu(&choosing, &entries->items[first], count);
        map_free(&choosing.coded);
        if (!ok)
            return false;
    }
    entries->count = choosing.chosen_count;
    entries->fallback_count = choosing.fallback_count;
    for (size_t i = 0; i < choosing.fallback_count; i++)
        *ARENA_PUSH(choosing.arena, choosing.chosen, choosing.chosen_count) = choosing.fallbacks[i];
    entries->items = choosing.chosen;
    for (size_t i = 0; i < dispatch->count; i++)
        dispatch->gpus[i].first_fallback += entries->count;
    dispatch->count = settings.max_entries ? dispatch->count : 0;
    return true;
}

size_t dispatch_index(const struct gpu_dispatch *gpu, const struct standing *standing)
{
    const size_t place = lineup_find(gpu->entries, standing);
    return place < gpu->entries.count ? gpu->first_entry + place
                                      : gpu->first_fallback + lineup_find(gpu->fallbacks, standing);
}
