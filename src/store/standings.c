#include "store/standings.h"

#include "space/shapes.h"
#include "store/ranking.h"

#include <math.h>

struct key standing_kind(const struct spec *spec, const struct run *run)
{
    const size_t count = spec->scope.problem.count;
    const uint64_t all = count == NAME_LIMIT ? UINT64_MAX : (UINT64_C(1) << count) - 1;
    return problem_key(run->task.problem, all & ~spec_size_entries(spec, run->task.problem));
}

struct key standing_name(const struct spec *spec, struct key kind, const struct value *values)
{
    return key_join(kind, values_key(values, spec->scope.parameters.count));
}

struct gathering {
    struct standings standings;
    struct map places, failed, kinds;
    struct arena *arena;
};

static struct standing *standing_for(struct gathering *gathering, struct key kind, const struct trial *trial)
{
    struct standings *standings = &gathering->standings;
    const struct key name = standing_name(standings->spec, kind, trial->values);
    size_t place = standings->count;
    if (!map_find(&gathering->places, name, &place)) {
        map_put(&gathering->places, name, place);
        *ARENA_PUSH(gathering->arena, standings->items, standings->count) =
            (struct standing){kind, name, .values = trial->values};
    }
    return &standings->items[place];
}

static bool has_time(const struct trial *trial)
{
    return trial->result.outcome == OUTCOME_OK && trial_common_time_ns(trial) > 0;
}

/* A check on the timing data alone is full only after the final round, and if the winner had no other. */
static bool is_fully_checked(const struct trial *trial, const struct trial *winner)
{
    const double kinds = trial->result.metrics[METRIC_DATA_KINDS];
    return winner && kinds >= winner->result.metrics[METRIC_DATA_KINDS] &&
           (kinds > 1 || trial->final.samples);
}

static void add_shape(struct gathering *gathering, size_t shape)
{
    const struct key kind = gathering->standings.shapes[shape].kind;
    const struct trials *trials = &gathering->standings.shapes[shape].run->trials;
    struct arena scratch = {0};
    const struct trial *winner = ranking_of(trials, &scratch).best;
    arena_free(&scratch);
    double best_ns = INFINITY;
    for (size_t i = 0; i < trials->count; i++)
        if (has_time(&trials->items[i]))
            best_ns = fmin(best_ns, trial_common_time_ns(&trials->items[i]));
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        struct standing *standing = standing_for(gathering, kind, trial);
        if (outcome_disqualifies(trial->result.outcome))
            map_add(&gathering->failed, standing->name);
        else if (trial->result.outcome != OUTCOME_OK)
            *ARENA_PUSH(gathering->arena, standing->failures, standing->failure_count) =
                (struct showing){shape, trial, INFINITY};
        if (!has_time(trial))
            continue;
        const double loss = trial_common_time_ns(trial) / best_ns - 1;
        *ARENA_PUSH(gathering->arena, standing->showings, standing->showing_count) =
            (struct showing){shape, trial, loss};
        standing->mean_loss += (loss - standing->mean_loss) / (double)standing->showing_count;
        standing->static_shared_bytes = trial->result.static_shared_bytes;
        standing->is_fully_checked |= is_fully_checked(trial, winner);
    }
}

static void sort_survivors(struct gathering *gathering)
{
    struct standings *standings = &gathering->standings;
    struct scored *order = arena_new(gathering->arena, standings->count, sizeof *order);
    size_t count = 0;
    for (size_t i = 0; i < standings->count; i++)
        if (standings->items[i].showing_count &&
            !map_find(&gathering->failed, standings->items[i].name, NULL))
            order[count++] = (struct scored){standings->items[i].mean_loss, i};
    scored_sort(order, count);
    struct standing *sorted = arena_new(gathering->arena, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = standings->items[order[i].index];
    standings->items = sorted;
    standings->count = count;
}

struct standings standings_of(const struct spec *spec, const struct run *const *runs, size_t count,
                              struct arena *arena)
{
    struct gathering gathering = {
        {spec, arena_new(arena, count, sizeof(struct shape_standing)), .shape_count = count}, .arena = arena};
    for (size_t i = 0; i < count; i++) {
        gathering.standings.shapes[i] = (struct shape_standing){
            runs[i], spec_weight(spec, runs[i]->task.problem), standing_kind(spec, runs[i])};
        if (map_add(&gathering.kinds, gathering.standings.shapes[i].kind))
            *ARENA_PUSH(arena, gathering.standings.kinds, gathering.standings.kind_count) =
                gathering.standings.shapes[i].kind;
        add_shape(&gathering, i);
    }
    gathering.standings.has_sizes = count && spec_size_entries(spec, runs[0]->task.problem);
    sort_survivors(&gathering);
    map_free(&gathering.places);
    map_free(&gathering.failed);
    map_free(&gathering.kinds);
    return gathering.standings;
}

static const struct showing *find_showing(const struct showing *showings, size_t count, size_t shape)
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (showings[middle].shape < shape)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && showings[low].shape == shape ? &showings[low] : NULL;
}

const struct showing *standing_at(const struct standing *standing, size_t shape)
{
    return find_showing(standing->showings, standing->showing_count, shape);
}

const struct showing *standing_failure_at(const struct standing *standing, size_t shape)
{
    return find_showing(standing->failures, standing->failure_count, shape);
}

const struct showing *standing_best(const struct standing *standing)
{
    const struct showing *best = standing->showings;
    for (size_t i = 1; i < standing->showing_count; i++)
        if (standing->showings[i].loss < best->loss)
            best = &standing->showings[i];
    return best;
}

struct lineup lineup_of_all(const struct standings *standings, struct arena *arena)
{
    struct lineup all = {0};
    for (size_t i = 0; i < standings->count; i++)
        *ARENA_PUSH(arena, all.items, all.count) = &standings->items[i];
    return all;
}

size_t lineup_find(struct lineup lineup, const struct standing *standing)
{
    size_t place = 0;
    while (place < lineup.count && lineup.items[place] != standing)
        place++;
    return place;
}

void lineup_add(struct lineup *lineup, const struct standing *standing, struct arena *arena)
{
    if (lineup_find(*lineup, standing) == lineup->count)
        *ARENA_PUSH(arena, lineup->items, lineup->count) = standing;
}

const struct standing *lineup_best_at(struct lineup lineup, size_t shape)
{
    const struct standing *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < lineup.count; i++) {
        const struct showing *showing = standing_at(lineup.items[i], shape);
        if (showing && showing->loss < least) {
            least = showing->loss;
            best = lineup.items[i];
        }
    }
    return best;
}
