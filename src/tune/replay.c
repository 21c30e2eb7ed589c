#include "tune/replay.h"

#include "base/clock.h"
#include "search/strategy.h"
#include "tune/search.h"

/* The evaluator of a recording. Its candidates are the rows, and there is nothing to build or load. */
struct recording_evaluator {
    const struct recording *recording;
    struct space *space;
    struct map rows; /* from point to row */
    uint64_t pending_limit;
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

/* The space is the rows: each column is a parameter, and each distinct row a point. */
static bool build_space(struct recording_evaluator *recorded, struct arena *arena, struct error *err)
{
    const struct recording *recording = recorded->recording;
    struct axis axes[NAME_LIMIT] = {{0}};
    uint32_t *digits = arena_new(arena, recording->count, sizeof *digits);
    uint64_t *points = arena_new(arena, recording->count, sizeof *points);
    for (size_t i = 0; i < recording->names.count; i++) {
        axes[i] = find_axis(recording, i, digits, arena);
        for (size_t row = 0; row < recording->count; row++)
            points[row] = points[row] * axes[i].count + digits[row];
    }
    if (!(recorded->space = space_new_of_points(&recording->names, axes, err)))
        return error_hint(
            err,
            "every column but the time and the status is taken for a parameter; remove other measurements");
    for (size_t row = 0; row < recording->count; row++) {
        if (map_find(&recorded->rows, key_of_number(points[row]), NULL))
            continue;
        points[recorded->rows.count] = points[row];
        map_put(&recorded->rows, key_of_number(points[row]), row);
    }
    space_set_points(recorded->space, points, recorded->rows.count);
    return true;
}

static const struct recorded *row_at(const struct recording_evaluator *recorded, uint64_t point)
{
    size_t index = 0;
    map_find(&recorded->rows, key_of_number(point), &index);
    return &recorded->recording->rows[index];
}

static struct result result_of(const struct recorded *row)
{
    struct result result = {.outcome = row->outcome};
    if (row->outcome == OUTCOME_OK)
        result_set_time(&result, row->time_ns);
    else
        result.reason = "as recorded";
    return result;
}

static void *prepare(void *self, struct trial *trial, struct error *err)
{
    (void)err;
    const struct recorded *row = row_at(self, trial->point);
    trial->values = row->values;
    return (void *)row;
}

static void do_nothing(void *self, void *candidate)
{
    (void)self, (void)candidate;
}

static bool has_room(void *self, size_t pending, bool strategy_learns)
{
    (void)strategy_learns;
    return pending < ((struct recording_evaluator *)self)->pending_limit;
}

static bool is_built(void *self, void *candidate)
{
    (void)self, (void)candidate;
    return true;
}

static bool finish_build(void *self, void *candidate, struct trial *trial, struct error *err)
{
    (void)self, (void)candidate, (void)trial, (void)err;
    return true;
}

static bool load(void *self, uint64_t seed, struct result *failure, struct error *err)
{
    (void)self, (void)seed, (void)err;
    *failure = (struct result){0};
    return true;
}

static bool measure(void *self, void *row, double best_cost, struct result *result, struct error *err)
{
    (void)self, (void)best_cost, (void)err;
    *result = result_of(row);
    return true;
}

/* All is built at once, so it never waits. */
static const struct evaluator_methods methods = {
    .prepare = prepare,
    .release = do_nothing,
    .has_room = has_room,
    .start_build = do_nothing,
    .is_built = is_built,
    .finish_build = finish_build,
    .load = load,
    .measure = measure,
};

static struct trial find_optimum(const struct recording_evaluator *recorded)
{
    const struct recorded *best = NULL;
    for (uint64_t rank = 0; rank < recorded->space->valid; rank++) {
        const struct recorded *row = row_at(recorded, space_nth(recorded->space, rank));
        if (row->outcome == OUTCOME_OK && (!best || row->time_ns < best->time_ns))
            best = row;
    }
    return best ? (struct trial){.values = best->values, .result = result_of(best)} : (struct trial){0};
}

/* A replay has no budget of time, so `auto` need not learn the pace: the limit alone says whether all will
 * fit. */
static const char *choose_strategy(const struct replay_settings *settings, uint64_t valid)
{
    if (strategy_find(settings->strategy))
        return settings->strategy;
    bool all_fit = !settings->max_evals || settings->max_evals >= valid;
    return all_fit ? strategy_exhaustive.name : strategy_model.name;
}

bool replay(const struct context *context, const struct recording *recording,
            const struct replay_settings *settings, struct arena *arena, struct replay_report *report,
            struct error *err)
{
    struct recording_evaluator recorded = {.recording = recording,
                                           .pending_limit = MAX(settings->pending, 1)};
    if (!build_space(&recorded, arena, err))
        return false;
    uint64_t valid = recorded.space->valid;
    *report = (struct replay_report){
        .strategy = choose_strategy(settings, valid),
        .seed = settings->seed,
        .valid = valid,
        .repeats = recording->count - valid,
        .trials.parameter_names = recording->names,
        .optimum = find_optimum(&recorded),
    };
    const struct search_settings search = {report->strategy, settings->seed, UINT64_MAX, settings->max_evals};
    struct tracker tracker = tracker_start(clock_ns(), search.budget_ns, (struct observer){0});
    const struct search_request request = {
        .context = context,
        .settings = &search,
        .space = recorded.space,
        .valid = valid,
        .evaluator = {&methods, &recorded, .builders = recorded.pending_limit},
        .tracker = &tracker,
        .arena = arena,
    };
    bool ok = search_run(&request, &report->trials, &(struct search_report){0}, err);
    space_free(recorded.space);
    map_free(&recorded.rows);
    return ok;
}
