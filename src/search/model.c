/*
 * Bayesian optimisation. Each ask does this:
 *
 * 1. A Gaussian process is fitted to the ranks of the times seen. A point that is pending or has failed
 * counts as having given just what was predicted, so that asks spread out. Failure is the forecast's to
 * predict.
 * 2. In a pool of candidates, the least promising batches are replaced, mostly by mutations of the best
 *    measured points (the leaders) and of each batch's best candidate (its champion).
 * 3. The candidate with the most to gain for each second is offered. Its gain grows exponentially as its
 *    hopeful rank, `mean - exploration * deviation`, falls.
 *
 * The process's rows and the pool have fixed limits, so the model's work does not grow with the space.
 */
#include "search/gaussian.h"
#include "search/strategy.h"

#include <math.h>
#include <stdlib.h>

enum { BATCHES = 32, EARLY_RENEWALS = 6, LEADER_COUNT = 8, BREEDING_ATTEMPTS = 6 };
enum {
    LEAST_LEARNING_ROWS = 3,
    LEARNING_ROWS = 96, /* samples that the weights are learned from */
    KEPT_ROWS = 208,    /* samples that predictions then start from */
};
enum { RANDOM_POINT_PERCENT = 20, CHAMPIONS_CHILD_PERCENT = 30, FURTHER_MUTATION_PERCENT = 40 };
/* Exploration is less where values are not powers of two. */
static const double EXPLORATION = 2.8, ODDNESS_CAUTION = 0.11;
/* The fall in the hopeful rank, as a share of the ranks' deviation, that multiplies the gain by e. */
static const double GAIN_SCALE = 0.67;
/* Until results say more, odd values and the ends of ranges are expected to gain less. */
static const double ODDNESS_DOUBT = 0.5, EXTREMES_DOUBT = 0.1, RESULTS_THAT_HALVE_DOUBT = 18;
static const double RANK_POWER = 0.45;

struct sample {
    uint64_t point;
    double cost; /* NaN while it is pending; at another shape, a multiple of the best there */
};

/* What a candidate's values alone say of it. */
struct prospect {
    double exploration, doubt;
};

struct model {
    const struct space *space;
    const struct forecast *forecast;
    struct arena arena;
    struct random random;
    void *shuffle; /* the random strategy, which gives the first point and the last ones */
    struct features features;
    struct gaussian gaussian;

    struct sample *samples;
    size_t sample_count, told_count, next_learning;
    double best_cost;
    struct map places;             /* from point to sample */
    size_t row_samples[ROW_LIMIT]; /* which sample each of the process's rows is */
    size_t modelled_count;         /* samples from here on are not rows yet */
    uint64_t leaders[LEADER_COUNT];
    size_t leader_count;

    struct batch batches[BATCHES];
    struct scored
        champions[BATCHES]; /* each batch's best, as the logarithm of its gain negated, and its lane */
    struct prospect prospects[BATCHES][LANES];
    size_t batch_count;
};

static void *start(const struct space *space, const struct forecast *forecast, uint64_t seed)
{
    struct model *model = memory_new(1, sizeof *model);
    model->space = space;
    model->forecast = forecast;
    model->best_cost = INFINITY;
    model->random.state = ~seed;
    model->shuffle = strategy_random.start(space, forecast, seed);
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
    model->best_cost = fmin(model->best_cost, cost);
    model->told_count++;
}

static void hint(void *state, uint64_t point, double ratio)
{
    struct model *model = state;
    sample_of(model, point | AT_OTHER_SHAPE)->cost = ratio;
    model->next_learning = 0;
}

/* Its cost as a multiple of the best at its shape. NaN if it is pending or has failed. */
static double ratio_of(const struct model *model, size_t index)
{
    const struct sample *sample = &model->samples[index];
    if (!isfinite(sample->cost))
        return NAN;
    return sample->point & AT_OTHER_SHAPE ? sample->cost : sample->cost / model->best_cost;
}

/*
 * A target is a root of a cost's rank: ranks limit the effect of outliers, and roots stretch the
 * differences among the best. It also sets the leaders.
 */
static void rank_samples(struct model *model, const size_t *samples, size_t count, double *targets)
{
    struct scored order[ROW_LIMIT];
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        targets[i] = NAN;
        if (!isnan(ratio_of(model, samples[i])))
            order[known++] = (struct scored){ratio_of(model, samples[i]), i};
    }
    scored_sort(order, known);
    for (size_t i = 0, rank = 0; i < known; i++) {
        if (order[i].score != order[rank].score) /* equal costs share a rank */
            rank = i;
        double fraction = ((double)rank + 0.5) / ((double)known + 1);
        targets[order[i].index] = pow(fraction, RANK_POWER);
    }
    model->leader_count = MIN(known, LEADER_COUNT);
    for (size_t i = 0; i < model->leader_count; i++)
        model->leaders[i] = model->samples[samples[order[i].index]].point & ~AT_OTHER_SHAPE;
}

/*
 * All the measured samples if they fit. Otherwise the best for half the room, and the latest for the rest.
 * The latest of those with no time come last.
 */
static size_t choose_samples(const struct model *model, size_t room, bool with_pending, size_t *chosen)
{
    struct scored *order = memory_new(model->sample_count, sizeof *order);
    size_t known = 0, count = 0;
    for (size_t i = 0; i < model->sample_count; i++)
        if (!isnan(ratio_of(model, i)))
            order[known++] = (struct scored){ratio_of(model, i), i};
    scored_sort(order, known);
    for (size_t i = 0; i < known; i++)
        order[i].score = i < room / 2 ? -INFINITY : -(double)order[i].index;
    scored_sort(order, known);
    for (; count < MIN(known, room); count++)
        chosen[count] = order[count].index;
    for (size_t i = model->sample_count; with_pending && i-- > 0 && count < (room + ROW_LIMIT) / 2;)
        if (isnan(ratio_of(model, i)))
            chosen[count++] = i;
    free(order);
    return count;
}

static void list_points(const struct model *model, const size_t *samples, size_t count, uint64_t *points)
{
    for (size_t i = 0; i < count; i++)
        points[i] = model->samples[samples[i]].point;
}

/* Learns the weights and chooses the rows anew. It is costly, so it is next due after a tenth more results.
 */
static void learn(struct model *model)
{
    uint64_t points[ROW_LIMIT];
    double targets[ROW_LIMIT];
    size_t *rows = model->row_samples, count = choose_samples(model, LEARNING_ROWS, false, rows);
    list_points(model, rows, count, points);
    rank_samples(model, rows, count, targets);
    if (count >= LEAST_LEARNING_ROWS)
        gaussian_learn(&model->gaussian, points, targets, count);

    count = choose_samples(model, KEPT_ROWS, true, rows);
    list_points(model, rows, count, points);
    gaussian_set_rows(&model->gaussian, points, count);
    model->modelled_count = model->sample_count;
    model->next_learning = model->told_count + 1 + model->told_count / 10;
}

static void update(struct model *model)
{
    struct gaussian *gaussian = &model->gaussian;
    double targets[ROW_LIMIT];
    size_t new_rows = model->sample_count - model->modelled_count;
    if (model->told_count >= model->next_learning || gaussian->count + new_rows > ROW_LIMIT)
        learn(model);
    for (; model->modelled_count < model->sample_count; model->modelled_count++) {
        model->row_samples[gaussian->count] = model->modelled_count;
        gaussian_add_row(gaussian, model->samples[model->modelled_count].point);
    }
    rank_samples(model, model->row_samples, gaussian->count, targets);
    gaussian_set_targets(gaussian, targets);
}

/* Gives one parameter a random value, and perhaps more. The result need not be valid. */
static uint64_t mutate(struct model *model, uint64_t point)
{
    const struct space *space = model->space;
    do {
        /* By feature, so that a parameter with more to it changes more often. The last is the shape. */
        size_t parameter =
            model->features.items[random_below(&model->random, model->features.count - 1)].parts[0].parameter;
        uint64_t digit = random_below(&model->random, space->axes[parameter].count);
        point += (digit - space_digit(space, point, parameter)) * space->strides[parameter];
    } while (random_below(&model->random, 100) < FURTHER_MUTATION_PERCENT);
    return point;
}

static uint64_t champion_of(const struct model *model, size_t batch)
{
    return model->batches[batch].points[model->champions[batch].index];
}

static uint64_t choose_parent(struct model *model, bool from_champions)
{
    if (from_champions)
        return champion_of(model, random_below(&model->random, model->batch_count));
    /* Drawing twice favours the better leaders. */
    uint64_t among = 1 + random_below(&model->random, model->leader_count);
    return model->leaders[random_below(&model->random, among)];
}

/* A mutation of a leader or of a champion. Now and then, or if no mutation is new and valid, any point. */
static uint64_t breed(struct model *model)
{
    uint64_t percentile = random_below(&model->random, 100);
    bool from_champions = percentile < RANDOM_POINT_PERCENT + CHAMPIONS_CHILD_PERCENT && model->batch_count;
    bool mutates = percentile >= RANDOM_POINT_PERCENT && (from_champions || model->leader_count);
    for (int attempt = 0; mutates && attempt < BREEDING_ATTEMPTS; attempt++) {
        uint64_t child = mutate(model, choose_parent(model, from_champions));
        if (!is_taken(model, child) && space_contains(model->space, child))
            return child;
    }
    uint64_t point = 0;
    return space_sample(model->space, &model->random, &point) ? point : model->leaders[0];
}

static void find_champion(struct model *model, size_t index)
{
    struct batch *batch = &model->batches[index];
    struct scored *champion = &model->champions[index];
    const double doubt_left = 1 / (1 + (double)model->told_count / RESULTS_THAT_HALVE_DOUBT);
    float means[LANES], deviations[LANES];
    gaussian_predict(&model->gaussian, batch, means, deviations);
    *champion = (struct scored){INFINITY, 0};
    for (size_t lane = 0; lane < LANES; lane++) {
        const struct prospect *prospect = &model->prospects[index][lane];
        const double hope = means[lane] - prospect->exploration * deviations[lane];
        const double score = hope / (GAIN_SCALE * model->gaussian.deviation) + doubt_left * prospect->doubt -
                             forecast_log_yield(model->forecast, batch->points[lane]);
        if (score < champion->score && !is_taken(model, batch->points[lane]))
            *champion = (struct scored){score, lane};
    }
}

/* An unused batch, or else the least promising one. */
static size_t find_worst_batch(const struct model *model)
{
    if (model->batch_count < BATCHES)
        return model->batch_count;
    size_t worst = 0;
    for (size_t i = 0; i < BATCHES; i++)
        if (model->champions[i].score > model->champions[worst].score)
            worst = i;
    return worst;
}

static void renew_batch(struct model *model)
{
    size_t worst = find_worst_batch(model);
    uint64_t points[LANES];
    for (size_t lane = 0; lane < LANES; lane++)
        points[lane] = breed(model);
    for (size_t lane = 0; lane < LANES; lane++) {
        model->batches[worst].points[lane] = points[lane];
        const struct peculiarity peculiarity = features_peculiarity(&model->features, points[lane]);
        model->prospects[worst][lane] =
            (struct prospect){EXPLORATION / (1 + ODDNESS_CAUTION * peculiarity.oddness),
                              ODDNESS_DOUBT * peculiarity.oddness + EXTREMES_DOUBT * peculiarity.extremes};
    }
    model->batches[worst].epoch = 0;
    model->batch_count += worst == model->batch_count;
    find_champion(model, worst);
}

static bool choose(struct model *model, uint64_t *point)
{
    update(model);
    for (size_t i = 0; i < model->batch_count; i++)
        find_champion(model, i);
    int renewals = model->sample_count < KEPT_ROWS ? EARLY_RENEWALS : 1;
    while (renewals-- > 0 || model->batch_count < BATCHES)
        renew_batch(model);
    size_t best = 0;
    for (size_t i = 0; i < model->batch_count; i++)
        if (model->champions[i].score < model->champions[best].score)
            best = i;
    *point = champion_of(model, best);
    return !is_taken(model, *point);
}

static bool ask(void *state, uint64_t *point)
{
    struct model *model = state;
    bool can_predict = model->sample_count && model->features.varied_count;
    bool found = can_predict && choose(model, point);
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

const struct strategy strategy_model = {"model", start, ask, tell, hint, release};
