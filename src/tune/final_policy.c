#include "tune/final_policy.h"

#include <math.h>

enum { USUAL_FINALISTS = 10, LEADER_LIMIT = 24, EARLY_TRIALS = 3, MIN_SAMPLES = 3 };
/* A sample of a whole program takes seconds. */
enum { PROGRAM_LEADERS = 2, PROGRAM_PASSES = 2 };
enum { CLOSE_LEADERS = 6 };
enum { STEADY_LEADERS = 5, STEADY_PASS_COUNT = 2 };

/* Each of these is a multiple of the best cost. */
static const double CONTENDING = 1.25; /* within this, a variant is one of the usual finalists */
static const double NEAR_BEST = 1.02;  /* within this, it is a finalist even beyond their number */
static const double CONTENDING_PROGRAM = 1.05, CLOSE = 1.03;
static const double FAR_BEHIND = 2;
static const double CLEAR_LOSS = 1.02, WORTH_SAMPLING = 1.01;

/* The timer's noise, which matters for the shortest kernels. */
static const double SLACK_NS = 1000, CLOSE_SLACK_NS = 200;
/* How long a finalist may run in the first pass. Later passes allow two and three times this. */
static const double PASS_TIME_NS = 40e6;
static const double SLOW_BASELINE_NS = 500e6;

static bool are_twins(const struct trial *a, const struct trial *b)
{
    return key_equal(a->result.execution, b->result.execution);
}

void final_admit(struct finalist_choice *choice, const struct trials *trials, const struct trial *trial,
                 struct arena *arena)
{
    if (trial->result.outcome != OUTCOME_OK)
        return;
    for (size_t i = 0; i < choice->count; i++)
        if (are_twins(&trials->items[choice->items[i]], trial))
            return;
    *ARENA_PUSH(arena, choice->items, choice->count) = (size_t)(trial - trials->items);
}

/* Of those near the best, the one with the smallest patch. */
static const struct trial *simplest_leader(const struct ranking *ranking)
{
    const struct trial *simplest = ranking->order[0];
    for (size_t i = 1;
         i < ranking->count && trial_cost(ranking->order[i]) <= NEAR_BEST * trial_cost(ranking->order[0]);
         i++)
        if (trial_count_changes(ranking->trials, ranking->order[i], ranking->baseline) <
            trial_count_changes(ranking->trials, simplest, ranking->baseline))
            simplest = ranking->order[i];
    return simplest;
}

/* The baseline, and those leaders that are clearly faster: the simplest, and the best others. */
static void choose_programs(struct finalist_choice *choice, const struct ranking *ranking,
                            struct arena *arena)
{
    if (ranking->baseline->result.outcome != OUTCOME_OK) /* nothing can be held to it any more */
        return;
    const double limit =
        fmin(CONTENDING_PROGRAM * trial_cost(ranking->order[0]), trial_cost(ranking->baseline) / NEAR_BEST);
    final_admit(choice, ranking->trials, ranking->baseline, arena);
    final_admit(choice, ranking->trials, simplest_leader(ranking), arena);
    for (size_t i = 0;
         i < ranking->count && choice->count <= PROGRAM_LEADERS && trial_cost(ranking->order[i]) <= limit;
         i++)
        final_admit(choice, ranking->trials, ranking->order[i], arena);
}

/* The leaders, the baseline, and the first few timed, which may have met a GPU that was not yet up to speed.
 */
static struct finalist_choice final_choose(const struct trials *trials, struct arena *arena)
{
    struct finalist_choice choice = {0};
    struct ranking ranking = ranking_of(trials, arena);
    if (!ranking.count)
        return choice;
    if (trials->are_programs && ranking.baseline) {
        choose_programs(&choice, &ranking, arena);
        return choice;
    }
    double best = trial_cost(ranking.order[0]);
    for (size_t i = 0; i < ranking.count && choice.count < LEADER_LIMIT; i++) {
        double limit = choice.count < USUAL_FINALISTS ? CONTENDING * best + SLACK_NS : NEAR_BEST * best;
        if (trial_cost(ranking.order[i]) <= limit)
            final_admit(&choice, trials, ranking.order[i], arena);
    }
    for (size_t i = 0; i < MIN(EARLY_TRIALS, trials->count); i++)
        if (trial_cost(&trials->items[i]) <= FAR_BEHIND * best)
            final_admit(&choice, trials, &trials->items[i], arena);
    if (ranking.baseline)
        final_admit(&choice, trials, ranking.baseline, arena);
    return choice;
}

static struct finalist_choice final_choose_close(const struct trials *trials, struct arena *arena)
{
    struct finalist_choice choice = {0};
    struct ranking ranking = ranking_of(trials, arena);
    for (size_t i = 0; i < ranking.count && choice.count < CLOSE_LEADERS; i++)
        if (trial_cost(ranking.order[i]) <= CLOSE * trial_cost(ranking.order[0]) + CLOSE_SLACK_NS)
            final_admit(&choice, trials, ranking.order[i], arena);
    if (ranking.baseline)
        final_admit(&choice, trials, ranking.baseline, arena);
    return choice;
}

static bool is_far_behind(const struct trial *finalist, const struct ranking *ranking)
{
    return trial_cost(finalist) > FAR_BEHIND * trial_cost(ranking->order[0]);
}

bool final_checks_thoroughly(const struct trial *finalist, const struct ranking *ranking)
{
    return ranking->trials->are_programs || !is_far_behind(finalist, ranking) ||
           trial_time_ns(finalist) < PASS_TIME_NS;
}

/* New data takes several launches of the reference, which is usually the baseline. */
bool final_affords_new_data(const struct ranking *ranking)
{
    return !ranking->baseline || trial_time_ns(ranking->baseline) < SLOW_BASELINE_NS;
}

static uint32_t final_rounds(size_t pass)
{
    static const uint32_t rounds[FINAL_PASS_COUNT] = {5, 16, 30};
    return rounds[pass];
}

/* The first pass gives only five samples, so a loss after it must also be by a margin. */
static bool has_lost(const struct trial *finalist, size_t pass, const struct trial *best)
{
    if (!clearly_slower(finalist->final, best->final))
        return false;
    return pass > 1 || finalist->final.low > CLEAR_LOSS * best->final.median;
}

static uint32_t final_samples(const struct trial *finalist, size_t pass, const struct ranking *ranking)
{
    if (ranking->trials->are_programs)
        return pass && !trials_tie(ranking->trials, finalist->final, ranking->best->final) ? 0 : MIN_SAMPLES;
    double affordable = PASS_TIME_NS * (double)(pass + 1) / trial_time_ns(finalist);
    uint32_t samples = (uint32_t)fmin(final_rounds(pass), affordable);
    if (pass == 0)
        return MAX(samples, is_far_behind(finalist, ranking) ? 1U : MIN_SAMPLES);
    if (!has_lost(finalist, pass, ranking->best))
        return MAX(samples, MIN_SAMPLES);
    /* The speed-up is measured against the baseline, so it is timed even after it has lost. */
    if (ranking->baseline && are_twins(finalist, ranking->baseline))
        return samples;
    return 0;
}

static struct estimate without_noise(struct estimate estimate)
{
    return (struct estimate){estimate.median, estimate.median, estimate.median, 1};
}

/* Variants are tied if their medians are close, or if their intervals overlap. More samples can break only
 * the second kind. */
static bool has_tie_by_noise(const struct ranking *ranking)
{
    /* The winner of a tie need not be the fastest. */
    struct estimate fastest = ranking->order[0]->final;
    for (size_t i = 1; i <= ranking->tie_count; i++)
        fastest = ranking->order[i]->final.median < fastest.median ? ranking->order[i]->final : fastest;
    for (size_t i = 0; i <= ranking->tie_count; i++)
        if (!trials_tie(ranking->trials, without_noise(ranking->order[i]->final), without_noise(fastest)))
            return true;
    return false;
}

static bool final_needs_pass(size_t pass, const struct ranking *ranking)
{
    if (ranking->trials->are_programs)
        return !pass || (pass < PROGRAM_PASSES && has_tie_by_noise(ranking));
    return pass < FINAL_PASS_COUNT - 1 || has_tie_by_noise(ranking);
}

/* More samples are taken only while some finalist may yet prove faster than the winner by a margin. */
static bool final_needs_close_pass(size_t pass, const struct ranking *ranking)
{
    for (size_t i = 0; pass && i < ranking->count; i++) {
        const struct trial *other = ranking->order[i];
        if (other->final.samples && !are_twins(other, ranking->best) &&
            WORTH_SAMPLING * other->final.low < ranking->best->final.high)
            return final_needs_pass(pass, ranking);
    }
    return !pass;
}

/* The margin is wide: a slower variant may draw less power, and so keep a higher clock. */
static struct finalist_choice final_choose_steady(const struct trials *trials, struct arena *arena)
{
    struct finalist_choice choice = {0};
    struct ranking ranking = ranking_of(trials, arena);
    for (size_t i = 0; i < ranking.count && choice.count < STEADY_LEADERS; i++)
        if (!is_far_behind(ranking.order[i], &ranking))
            final_admit(&choice, trials, ranking.order[i], arena);
    if (ranking.baseline)
        final_admit(&choice, trials, ranking.baseline, arena);
    return choice;
}

static uint32_t final_steady_rounds(size_t pass)
{
    return pass ? 2 : MIN_SAMPLES;
}

static uint32_t final_steady_samples(const struct trial *finalist, size_t pass, const struct ranking *ranking)
{
    if (pass == 0)
        return is_far_behind(finalist, ranking) ? 1 : final_steady_rounds(pass);
    return has_lost(finalist, pass, ranking->best) ? 0 : final_steady_rounds(pass);
}

static bool final_needs_steady_pass(size_t pass, const struct ranking *ranking)
{
    return !pass || (pass < STEADY_PASS_COUNT && has_tie_by_noise(ranking));
}

const struct final_policy *final_policy_for(enum timing timing, bool is_one_of_many)
{
    static const struct final_policy close = {final_choose_close, final_rounds, final_samples,
                                              final_needs_close_pass};
    static const struct final_policy usual = {final_choose, final_rounds, final_samples, final_needs_pass};
    static const struct final_policy steady = {final_choose_steady, final_steady_rounds, final_steady_samples,
                                               final_needs_steady_pass};
    if (timing == TIMING_SUSTAINED)
        return &steady;
    return is_one_of_many ? &close : &usual;
}
