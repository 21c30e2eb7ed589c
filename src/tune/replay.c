#include "tune/replay.h"

#include "search/strategy.h"
#include "tune/search.h"

#include <stdlib.h>
#include <sys/queue.h>

struct build {
    const struct recorded *row;
    uint64_t done_ns;
    LIST_ENTRY(build) link; /* among those that have a compiler */
    bool has_started;
};

/* The evaluator of a recording. With a budget, a build takes the row's compile time on a simulated clock. All
 * else takes no time. */
struct recording_evaluator {
    const struct recording *recording;
    struct space *space;
    struct map rows; /* from point to row */
    uint64_t pending_limit;
    uint64_t budget_ns; /* the first moment that is past the budget */
    uint64_t now_ns;
    LIST_HEAD(, build) builds;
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
    struct build *build = memory_new(1, sizeof *build);
    build->row = row_at(self, trial->point);
    trial->values = build->row->values;
    return build;
}

static void release(void *self, void *candidate)
{
    (void)self;
    struct build *build = candidate;
    if (build->has_started)
        LIST_REMOVE(build, link);
    free(build);
}

/* A compiler is free once its build is released. */
static void stop_build(void *self, void *candidate)
{
    (void)self, (void)candidate;
}

/* Never zero on the clock, which would say that it is unknown. */
static uint64_t build_time_ns(const struct recording_evaluator *recorded, const struct build *build)
{
    return recorded->budget_ns == NO_BUDGET ? 0 : MAX((uint64_t)build->row->compile_ns, 1);
}

static void start_build(void *self, void *candidate)
{
    struct recording_evaluator *recorded = self;
    struct build *build = candidate;
    build->done_ns = recorded->now_ns + build_time_ns(recorded, build);
    build->has_started = true;
    LIST_INSERT_HEAD(&recorded->builds, build, link);
}

static bool has_room(void *self, size_t pending, bool strategy_learns)
{
    (void)strategy_learns;
    return pending < ((struct recording_evaluator *)self)->pending_limit;
}

static bool is_built(void *self, void *candidate)
{
    return ((struct build *)candidate)->done_ns <= ((struct recording_evaluator *)self)->now_ns;
}

/* Moves the clock to the end of the next build, or of the budget. */
static bool wait_for_build(void *self, struct error *err)
{
    (void)err;
    struct recording_evaluator *recorded = self;
    recorded->now_ns = recorded->budget_ns;
    for (const struct build *build = LIST_FIRST(&recorded->builds); build; build = LIST_NEXT(build, link))
        recorded->now_ns = MIN(recorded->now_ns, build->done_ns);
    return true;
}

static bool finish_build(void *self, void *candidate, struct trial *trial, struct error *err)
{
    (void)err;
    trial->build_ns = build_time_ns(self, candidate);
    return true;
}

static bool load(void *self, uint64_t seed, struct result *failure, struct error *err)
{
    (void)self, (void)seed, (void)err;
    *failure = (struct result){0};
    return true;
}

static bool measure(void *self, void *build, double best_cost, struct result *result, struct error *err)
{
    (void)self, (void)best_cost, (void)err;
    *result = result_of(((struct build *)build)->row);
    return true;
}

static const struct evaluator_methods methods = {
    .prepare = prepare,
    .release = release,
    .has_room = has_room,
    .start_build = start_build,
    .stop_build = stop_build,
    .is_built = is_built,
    .wait = wait_for_build,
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

/* With no budget, `auto` need not learn the pace: the limit alone says whether all will fit. */
static const char *choose_strategy(const struct replay_settings *settings, uint64_t valid)
{
    if (strategy_find(settings->strategy) || settings->budget_ns)
        return settings->strategy;
    bool all_fit = !settings->max_evals || settings->max_evals >= valid;
    return all_fit ? strategy_exhaustive.name : strategy_model.name;
}

bool replay(const struct context *context, const struct recording *recording,
            const struct replay_settings *settings, struct arena *arena, struct replay_report *report,
            struct error *err)
{
    struct recording_evaluator recorded = {.recording = recording,
                                           .pending_limit = MAX(settings->pending, 1),
                                           .budget_ns =
                                               settings->budget_ns ? settings->budget_ns + 1 : NO_BUDGET};
    if (settings->budget_ns && !recording->has_compile_times) {
        error_write(err, ERROR_INPUT, "--budget needs compile times, and this recording has none");
        return error_hint(err, "give a CSV with a column compile_ms, or limit the search with --max-evals");
    }
    if (!build_space(&recorded, arena, err))
        return false;
    uint64_t valid = recorded.space->valid;
    *report = (struct replay_report){
        .seed = settings->seed,
        .valid = valid,
        .repeats = recording->count - valid,
        .trials.parameter_names = recording->names,
        .optimum = find_optimum(&recorded),
    };
    const struct search_settings search = {choose_strategy(settings, valid), settings->seed,
                                           recorded.budget_ns, settings->max_evals};
    struct tracker tracker = tracker_simulate(&recorded.now_ns, search.budget_ns);
    struct search_report searched;
    const struct search_request request = {
        .context = context,
        .settings = &search,
        .space = recorded.space,
        .valid = valid,
        .evaluator = {&methods, &recorded, .builders = recorded.pending_limit},
        .tracker = &tracker,
        .arena = arena,
    };
    bool ok = search_run(&request, &report->trials, &searched, err);
    report->strategy = searched.strategy;
    report->simulated_ns = MIN(recorded.now_ns, settings->budget_ns);
    space_free(recorded.space);
    map_free(&recorded.rows);
    return ok;
}
