#include "tune/shape_model.h"

#include "store/disqualified.h"
#include "store/ranking.h"

#include <math.h>
#include <stdlib.h>

enum { NEIGHBOUR_LIMIT = 8, LEADERS_OF_EACH = 2, TEACHING_NEIGHBOURS = 3, HINT_LIMIT = 48 };
/* A line needs this many variants that were timed at both shapes, and must explain most of their losses. */
enum { LEAST_PAIRS = 8 };
static const double MOST_UNEXPLAINED = 0.5;
static const double SCATTERS = 3, LEAST_SCATTER = 0.04, OTHER_WORD_DISTANCE = 3;

struct line {
    double offset, slope;
    double scatter;             /* infinite if there is no line */
    double count, mean, spread; /* of the losses there, which the line was fitted to */
};

struct neighbour {
    const struct trials *trials;
    struct ranking ranking;
    struct map places; /* from point to trial */
    bool shares_failures;
    struct line line;
};

struct shape_model {
    struct arena arena;
    struct neighbour neighbours[NEIGHBOUR_LIMIT]; /* the nearest first */
    size_t count;
    size_t seen, next_fit; /* counts of trials here */
    double best_cost;
    uint64_t leader;
};

static double distance(const struct task *a, const struct task *b)
{
    double sum = 0;
    for (size_t i = 0; i < a->problem_names.count; i++) {
        if (value_is_number(a->problem[i]) && value_is_number(b->problem[i]))
            sum +=
                fabs(log1p(fabs(value_as_real(a->problem[i]))) - log1p(fabs(value_as_real(b->problem[i]))));
        else if (!value_equal(a->problem[i], b->problem[i]))
            sum += OTHER_WORD_DISTANCE;
    }
    return sum;
}

static size_t count_differences(const struct task *a, const struct task *b)
{
    size_t count = 0;
    for (size_t i = 0; i < a->problem_names.count; i++)
        count += !value_equal(a->problem[i], b->problem[i]);
    return count;
}

static void add_neighbour(struct shape_model *model, const struct run *run, const struct task *present)
{
    struct neighbour *neighbour = &model->neighbours[model->count];
    *neighbour = (struct neighbour){&run->trials, ranking_of(&run->trials, &model->arena),
                                    .shares_failures = problems_are_alike(&run->task, present)};
    if (!neighbour->ranking.count)
        return;
    for (size_t i = 0; i < run->trials.count; i++)
        map_put(&neighbour->places, key_of_number(run->trials.items[i].point), i);
    model->count++;
}

struct shape_model *shape_model_new(const struct run *const *earlier, size_t count,
                                    const struct task *present)
{
    struct shape_model *model = memory_new(1, sizeof *model);
    struct scored *order = arena_new(&model->arena, count, sizeof *order);
    model->best_cost = INFINITY;
    /* Often one entry hardly matters, so a shape that differs in only one is nearer than it looks. */
    for (size_t i = 0; i < count; i++)
        order[i] = (struct scored){distance(&earlier[i]->task, present) *
                                       pow((double)count_differences(&earlier[i]->task, present), 2),
                                   i};
    scored_sort(order, count);
    for (size_t i = 0; i < count && model->count < NEIGHBOUR_LIMIT; i++)
        add_neighbour(model, earlier[order[i].index], present);
    return model;
}

void shape_model_free(struct shape_model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->count; i++)
        map_free(&model->neighbours[i].places);
    arena_free(&model->arena);
    free(model);
}

void shape_model_add_leaders(const struct shape_model *model, struct points *points, struct arena *arena)
{
    for (size_t rank = 0; rank < LEADERS_OF_EACH; rank++)
        for (size_t i = 0; i < model->count; i++) {
            const struct neighbour *at = &model->neighbours[i];
            if (rank < at->ranking.count)
                *ARENA_PUSH(arena, points->items, points->count) = at->ranking.order[rank]->point;
        }
}

void shape_model_tell_forecast(const struct shape_model *model, struct forecast *forecast)
{
    struct map told = {0};
    for (size_t i = 0; i < MIN(model->count, TEACHING_NEIGHBOURS); i++) {
        const struct trials *trials = model->neighbours[i].trials;
        for (size_t k = 0; k < trials->count; k++) {
            const struct trial *trial = &trials->items[k];
            if (map_add(&told, key_of_number(trial->point)))
                forecast_tell(forecast, trial->point, trial->result.outcome, trial->build_ns);
        }
    }
    map_free(&told);
}

static double ratio_at(const struct neighbour *neighbour, const struct trial *trial)
{
    return trial_cost(trial) / trial_cost(neighbour->ranking.order[0]);
}

/* From the nearest shape: its best variants, and others evenly through its ranking. */
void shape_model_hint(const struct shape_model *model, const struct strategy *strategy, void *state)
{
    const struct ranking *ranking = &model->neighbours->ranking;
    const size_t stride = 1 + ranking->count / (HINT_LIMIT / 2);
    for (size_t rank = 0; model->count && rank < ranking->count; rank += rank < HINT_LIMIT / 2 ? 1 : stride)
        strategy->hint(state, ranking->order[rank]->point, ratio_at(model->neighbours, ranking->order[rank]));
}

static const struct trial *trial_at(const struct neighbour *neighbour, uint64_t point)
{
    size_t place = 0;
    return map_find(&neighbour->places, key_of_number(point), &place) ? &neighbour->trials->items[place]
                                                                      : NULL;
}

/* The root makes the scatter much the same for good variants and for bad. */
static double loss_scale(double ratio)
{
    return sqrt(log(fmax(ratio, 1)));
}

static struct line fit_line(const struct neighbour *neighbour, const struct trials *here, double best_cost)
{
    double count = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < here->count; i++) {
        const struct trial *trial = &here->items[i];
        const struct trial *there = trial_at(neighbour, trial->point);
        if (!there || !isfinite(trial_cost(there) + trial_cost(trial)) || trial->result.disturbed)
            continue;
        const double from = loss_scale(ratio_at(neighbour, there)),
                     to = loss_scale(trial_cost(trial) / best_cost);
        count++, x += from, y += to;
        xx += from * from, xy += from * to, yy += to * to;
    }
    const double spread = count > 0 ? xx - x * x / count : 0;
    if (count < LEAST_PAIRS || spread < 1e-9)
        return (struct line){.scatter = INFINITY};
    const double together = xy - x * y / count, slope = together / spread;
    const double variation = yy - y * y / count, unexplained = fmax(variation - slope * together, 0);
    const bool is_alike = slope > 0 && unexplained <= MOST_UNEXPLAINED * variation;
    const double scatter =
        is_alike ? sqrt(unexplained / (count - 2) + LEAST_SCATTER * LEAST_SCATTER) : INFINITY;
    return (struct line){(y - slope * x) / count, slope, scatter, count, x / count, spread};
}

static void catch_up(struct shape_model *model, const struct trials *here)
{
    for (; model->seen < here->count; model->seen++) {
        const struct trial *trial = &here->items[model->seen];
        if (trial_cost(trial) < model->best_cost) {
            model->best_cost = trial_cost(trial);
            model->leader = trial->point;
        }
    }
    if (here->count < model->next_fit)
        return;
    for (size_t i = 0; i < model->count; i++)
        model->neighbours[i].line = fit_line(&model->neighbours[i], here, model->best_cost);
    model->next_fit = here->count + 1 + here->count / 32;
}

/* Whether they differ in one parameter, by one place in its list. */
static bool are_adjacent(const struct space *space, uint64_t a, uint64_t b)
{
    long steps = 0;
    for (size_t i = 0; i < space->names.count; i++)
        steps += labs((long)space_digit(space, a, i) - (long)space_digit(space, b, i));
    return steps == 1;
}

/* The lower end of the line's interval of prediction, which widens away from what it was fitted to. */
static double least_loss(const struct line *line, double there)
{
    const double reach = 1 + 1 / line->count + pow(there - line->mean, 2) / line->spread;
    return line->offset + line->slope * there - SCATTERS * line->scatter * sqrt(reach);
}

bool shape_model_rules_out(struct shape_model *model, const struct space *space, const struct trials *here,
                           uint64_t point)
{
    double least_scatter = INFINITY, loss = 0;
    catch_up(model, here);
    for (size_t i = 0; i < model->count; i++) {
        const struct neighbour *at = &model->neighbours[i];
        const struct trial *there = trial_at(at, point);
        if (!there || there->result.disturbed)
            continue;
        if (at->shares_failures && outcome_disqualifies(there->result.outcome))
            return true;
        if (there->result.outcome == OUTCOME_OK && at->line.scatter < least_scatter) {
            least_scatter = at->line.scatter;
            loss = least_loss(&at->line, loss_scale(ratio_at(at, there)));
        }
    }
    return loss > 0 && !are_adjacent(space, point, model->leader);
}
