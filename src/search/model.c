/*
 * Guided by a model of the times seen. A pool of candidates evolves from the best points, and the one
 * with the lowest confidence bound is offered. Its cost for each point has a bound, in a space of any size.
 */
#include "search/gaussian.h"
#include "search/strategy.h"

#include <math.h>
#include <stdlib.h>

enum { BATCHES = 32, EARLY_RENEWALS = 6, LEADER_COUNT = 8, BREEDING_ATTEMPTS = 6 };
enum { BLIND_SAMPLES = 5, LESSON_ROWS = 96, KEPT_ROWS = 208 };
enum { STRANGER_PERCENT = 20, CHAMPIONS_CHILD_PERCENT = 30, FURTHER_MUTATION_PERCENT = 40 };
/* The best variants often border on those that fail, so a failure ranks as poor, and not as the worst. */
static const double FAILURE_RANK = 0.85;
static const double FIRST_BOLDNESS = 6.6, BOLDNESS_DECAY = 0.2, ODDNESS_CAUTION = 0.09;

struct sample {
    uint64_t point;
    double cost; /* NaN while it is owed */
};

struct model {
    const struct space *space;
    struct arena arena;
    struct random random;
    void *shuffle; /* the random strategy, which starts the search and ends it */
    struct features features;
    struct gaussian gaussian;

    struct sample *samples;
    size_t sample_count, told_count, next_lesson;
    struct map places;             /* from point to sample */
    size_t row_samples[ROW_LIMIT]; /* which sample each of the process's rows is */
    size_t modelled_count;         /* samples from here on are not rows yet */
    uint64_t leaders[LEADER_COUNT];
    size_t leader_count;

    struct batch batches[BATCHES];
    struct scored champions[BATCHES]; /* each batch's lowest bound, and its lane */
    float promise[BATCHES][LANES];    /* of the unknown: less where values are no powers of two */
    size_t batch_count;
};

static void *start(const struct space *space, uint64_t seed)
{
    struct model *model = memory_new(1, sizeof *model);
    model->space = space;
    model->random.state = ~seed;
    model->shuffle = strategy_random.start(space, seed);
    features_choose(&model->features, space, &model->arena);
    gaussian_start(&model->gaussian, &model->features);
    return model;
}

static bool is_taken(const struct model *model, uint64_t point)
{
    return map_find(&model->places, key_of_number(point), NULL);
}

static struct sample *sample_of(struct model *model, uint64_t point)
{
    size_t place = model->sample_count;
    if (!map_find(&model->places, key_of_number(point), &place)) {
        map_put(&model->places, key_of_number(point), place);
        *HEAP_PUSH(model->samples, model->sample_count) = (struct sample){point, NAN};
    }
    return &model->samples[place];
}

static void tell(void *state, uint64_t point, double cost)
{
    struct model *model = state;
    sample_of(model, point)->cost = cost;
    model->told_count++;
}

/* Ranks tame outliers, and their roots stretch the differences among the best. */
static void rank_samples(struct model *model, const size_t *samples, size_t count, double *targets)
{
    struct scored order[ROW_LIMIT];
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        targets[i] = NAN;
        if (!isnan(model->samples[samples[i]].cost))
            order[known++] = (struct scored){model->samples[samples[i]].cost, i};
    }
    scored_sort(order, known);
    size_t passed = 0;
    while (passed < known && isfinite(order[passed].score))
        passed++;
    for (size_t i = 0, rank = 0; i < known; i++) {
        rank = order[i].score == order[rank].score ? rank : i;
        targets[order[i].index] =
            sqrt(i < passed ? ((double)rank + 0.5) / ((double)passed + 1) : FAILURE_RANK);
    }
    model->leader_count = MIN(known, LEADER_COUNT);
    for (size_t i = 0; i < model->leader_count; i++)
        model->leaders[i] = model->samples[samples[order[i].index]].point;
}

/* All the samples if they fit. Otherwise the best for half the room, and the latest for the rest. Owed ones
 * come last. */
static size_t choose_samples(const struct model *model, size_t room, bool with_owed, size_t *chosen)
{
    struct scored *order = memory_new(model->sample_count, sizeof *order);
    size_t known = 0, count = 0;
    for (size_t i = 0; i < model->sample_count; i++)
        if (!isnan(model->samples[i].cost))
            order[known++] = (struct scored){model->samples[i].cost, i};
    scored_sort(order, known);
    for (size_t i = 0; i < known; i++)
        order[i].score = i < room / 2 ? -INFINITY : -(double)order[i].index;
    scored_sort(order, known);
    for (; count < MIN(known, room); count++)
        chosen[count] = order[count].index;
    for (size_t i = model->sample_count; with_owed && i-- > 0 && count < (room + ROW_LIMIT) / 2;)
        if (isnan(model->samples[i].cost))
            chosen[count++] = i;
    free(order);
    return count;
}

static void list_points(const struct model *model, const size_t *samples, size_t count, uint64_t *points)
{
    for (size_t i = 0; i < count; i++)
        points[i] = model->samples[samples[i]].point;
}

static void learn(struct model *model)
{
    uint64_t points[ROW_LIMIT];
    double targets[ROW_LIMIT];
    size_t *rows = model->row_samples, count = choose_samples(model, LESSON_ROWS, false, rows);
    list_points(model, rows, count, points);
    rank_samples(model, rows, count, targets);
    gaussian_learn(&model->gaussian, points, targets, count);

    count = choose_samples(model, KEPT_ROWS, true, rows);
    list_points(model, rows, count, points);
    gaussian_set_rows(&model->gaussian, points, count);
    model->modelled_count = model->sample_count;
    model->next_lesson = model->told_count + 1 + model->told_count / 10;
}

static void update(struct model *model)
{
    struct gaussian *gaussian = &model->gaussian;
    double targets[ROW_LIMIT];
    if (model->told_count >= model->next_lesson ||
        gaussian->count + model->sample_count - model->modelled_count > ROW_LIMIT)
        learn(model);
    for (; model->modelled_count < model->sample_count; model->modelled_count++) {
        model->row_samples[gaussian->count] = model->modelled_count;
        gaussian_add_row(gaussian, model->samples[model->modelled_count].point);
    }
    rank_samples(model, model->row_samples, gaussian->count, targets);
    gaussian_set_targets(gaussian, targets);
}

static uint64_t mutate(struct model *model, uint64_t point)
{
    const struct space *space = model->space;
    do {
        size_t parameter =
            model->features.items[random_below(&model->random, model->features.count)].parameter;
        point += (random_below(&model->random, space->axes[parameter].count) -
                  space_digit(space, point, parameter)) *
                 space->strides[parameter];
    } while (random_below(&model->random, 100) < FURTHER_MUTATION_PERCENT);
    return point;
}

static uint64_t champion_of(const struct model *model, size_t batch)
{
    return model->batches[batch].points[model->champions[batch].index];
}

/* A neighbour of a leader or of a promising candidate; or now and then, and failing that, any point. */
static uint64_t breed(struct model *model)
{
    struct random *random = &model->random;
    uint64_t kind = random_below(random, 100), point = model->leaders[0];
    for (int attempt = 0; kind >= STRANGER_PERCENT && attempt < BREEDING_ATTEMPTS; attempt++) {
        uint64_t child = mutate(
            model, kind < STRANGER_PERCENT + CHAMPIONS_CHILD_PERCENT && model->batch_count
                       ? champion_of(model, random_below(random, model->batch_count))
                       : model->leaders[random_below(random, 1 + random_below(random, model->leader_count))]);
        if (!is_taken(model, child) && space_contains(model->space, child))
            return child;
    }
    return space_sample(model->space, random, &point) ? point : model->leaders[0];
}

static void judge(struct model *model, size_t index)
{
    struct batch *batch = &model->batches[index];
    struct scored *champion = &model->champions[index];
    float means[LANES], deviations[LANES];
    gaussian_predict(&model->gaussian, batch, means, deviations);
    *champion = (struct scored){INFINITY, 0};
    double boldness = FIRST_BOLDNESS * pow((double)MIN(model->sample_count, KEPT_ROWS), -BOLDNESS_DECAY);
    for (size_t lane = 0; lane < LANES; lane++) {
        double bound = means[lane] - boldness * model->promise[index][lane] * deviations[lane];
        if (bound < champion->score && !is_taken(model, batch->points[lane]))
            *champion = (struct scored){bound, lane};
    }
}

/* Fills a new batch, or else the least promising one. */
static void renew_batch(struct model *model)
{
    size_t worst = model->batch_count < BATCHES ? model->batch_count : 0;
    for (size_t i = 0; model->batch_count == BATCHES && i < BATCHES; i++)
        worst = model->champions[i].score > model->champions[worst].score ? i : worst;
    uint64_t points[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        points[lane] = breed(model);
    for (size_t lane = 0; lane < LANES; lane++) {
        model->batches[worst].points[lane] = points[lane];
        model->promise[worst][lane] =
            (float)(1 / (1 + ODDNESS_CAUTION * features_oddness(&model->features, points[lane])));
    }
    model->batches[worst].epoch = 0;
    model->batch_count += worst == model->batch_count;
    judge(model, worst);
}

static bool choose(struct model *model, uint64_t *point)
{
    update(model);
    for (size_t i = 0; i < model->batch_count; i++)
        judge(model, i);
    int renewals = model->sample_count < KEPT_ROWS ? EARLY_RENEWALS : 1;
    while (renewals-- > 0 || model->batch_count < BATCHES)
        renew_batch(model);
    size_t best = 0;
    for (size_t i = 0; i < model->batch_count; i++)
        best = model->champions[i].score < model->champions[best].score ? i : best;
    *point = champion_of(model, best);
    return !is_taken(model, *point);
}

static bool ask(void *state, uint64_t *point)
{
    struct model *model = state;
    bool found = model->told_count >= BLIND_SAMPLES && model->features.count && choose(model, point);
    while (!found && strategy_random.ask(model->shuffle, point))
        found = !is_taken(model, *point);
    if (found)
        sample_of(model, *point);
    return found;
}

static void release(void *state)
{
    struct model *model = state;
    strategy_random.free(model->shuffle);
    map_free(&model->places);
    arena_free(&model->arena);
    free(model->samples);
    free(model);
}

const struct strategy strategy_model = {"model", start, ask, tell, release};
