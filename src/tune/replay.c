#include "tune/replay.h"

#include "search/strategy.h"

#include <math.h>

struct landscape {
    const struct recording *recording;
    struct space *space;
    struct map rows; /* from point to row */
};

/* Also gives each row's digit. */
static struct axis find_axis(const struct recording *recording, size_t parameter, uint32_t *digits,
                             struct arena *arena)
{
    struct value *values = NULL;
    size_t count = 0;
    struct map seen = {0};
    for (size_t row = 0; row < recording->count; row++) {
        struct value value = recording->rows[row].values[parameter];
        size_t digit = count;
        if (!map_find(&seen, value_key(value), &digit)) {
            map_put(&seen, value_key(value), digit);
            *ARENA_PUSH(arena, values, count) = value;
        }
        digits[row] = (uint32_t)digit;
    }
    map_free(&seen);
    return (struct axis){values, count};
}

static bool survey(struct landscape *landscape, struct arena *arena, struct error *err)
{
    const struct recording *recording = landscape->recording;
    struct axis axes[NAME_LIMIT] = {{0}};
    uint32_t *digits = arena_new(arena, recording->count, sizeof *digits);
    uint64_t *points = arena_new(arena, recording->count, sizeof *points);
    for (size_t i = 0; i < recording->names.count; i++) {
        axes[i] = find_axis(recording, i, digits, arena);
        for (size_t row = 0; row < recording->count; row++)
            points[row] = points[row] * axes[i].count + digits[row];
    }
    if (!(landscape->space = space_new_of_points(&recording->names, axes, err)))
        return error_hint(
            err,
            "every column but the time and the status is taken for a parameter; remove other measurements");
    for (size_t row = 0; row < recording->count; row++) {
        if (map_find(&landscape->rows, key_of_number(points[row]), NULL))
            continue;
        points[landscape->rows.count] = points[row];
        map_put(&landscape->rows, key_of_number(points[row]), row);
    }
    space_set_points(landscape->space, points, landscape->rows.count);
    return true;
}

static struct trial trial_at(const struct landscape *landscape, uint64_t point)
{
    size_t index = 0;
    map_find(&landscape->rows, key_of_number(point), &index);
    const struct recorded *row = &landscape->recording->rows[index];
    bool ok = row->outcome == OUTCOME_OK;
    return (struct trial){.point = point,
                          .values = row->values,
                          .result = {.outcome = row->outcome,
                                     .reason = ok ? NULL : "as recorded",
                                     .cost = ok ? row->time_ns : INFINITY,
                                     .metrics = {ok ? row->time_ns : 0}}};
}

static void search(const struct landscape *landscape, const struct tune_settings *settings,
                   struct arena *arena, struct run *run)
{
    uint64_t limit = settings->max_evals ? settings->max_evals : run->coverage.valid, point = 0;
    const struct strategy *strategy = strategy_find(settings->strategy);
    strategy = strategy ? strategy : limit < run->coverage.valid ? &strategy_model : &strategy_exhaustive;
    run->method.strategy = strategy->name;
    void *state = strategy->start(landscape->space, settings->seed);
    for (size_t told = 0; run->trials.count < limit && strategy->ask(state, &point);) {
        *ARENA_PUSH(arena, run->trials.items, run->trials.count) = trial_at(landscape, point);
        for (; strategy->tell && run->trials.count - told >= MAX(settings->jobs, 1); told++)
            strategy->tell(state, run->trials.items[told].point, run->trials.items[told].result.cost);
    }
    strategy->free(state);
}

bool replay(const struct recording *recording, const struct tune_settings *settings, struct arena *arena,
            struct replay_report *report, struct error *err)
{
    struct landscape landscape = {.recording = recording};
    if (!survey(&landscape, arena, err))
        return false;
    const struct space *space = landscape.space;
    *report = (struct replay_report){
        .run = {.trials.parameter_names = recording->names,
                .method.seed = settings->seed,
                .coverage = {space->total, space->valid, ""}},
        .optimum.result.cost = INFINITY,
        .repeats = recording->count - space->valid,
    };
    for (uint64_t rank = 0; rank < space->valid; rank++) {
        struct trial trial = trial_at(&landscape, space_nth(space, rank));
        report->optimum = trial.result.cost < report->optimum.result.cost ? trial : report->optimum;
    }
    search(&landscape, settings, arena, &report->run);
    space_free(landscape.space);
    map_free(&landscape.rows);
    return true;
}
