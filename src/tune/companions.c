#include "tune/companions.h"

#include "store/fallbacks.h"
#include "store/portfolio.h"

enum { LARGEST_PORTFOLIO = 8, LEADER_LIMIT = 64 };

static struct lineup choose(const struct standings *standings, struct arena *arena)
{
    const struct lineup all = lineup_of_all(standings, arena),
                        fallbacks = fallbacks_for_any(standings, all, arena);
    struct lineup chosen = {0};
    for (size_t i = 0; i < fallbacks.count; i++)
        lineup_add(&chosen, fallbacks.items[i], arena);
    if (standings->shape_count < 2 || standings->spec->automatic.is_on)
        return chosen;
    const struct portfolios portfolios = portfolios_find(standings, all, fallbacks, LARGEST_PORTFOLIO, arena);
    for (size_t i = 0; i < portfolios.count; i++)
        for (size_t k = 0; k < portfolios.items[i].count; k++)
            lineup_add(&chosen, portfolios.items[i].items[k], arena);
    return chosen;
}

static void choose_anew(struct companions *companions)
{
    struct arena arena = {0};
    const struct standings standings =
        standings_of(companions->spec, companions->runs, companions->run_count, &arena);
    const struct lineup chosen = choose(&standings, &arena);
    map_free(&companions->wanted);
    for (size_t i = 0; i < chosen.count; i++)
        map_add(&companions->wanted, chosen.items[i]->name);
    companions->are_chosen = true;
    arena_free(&arena);
}

void companions_free(struct companions *companions)
{
    map_free(&companions->wanted);
    map_free(&companions->kept);
}

static bool has_lost_one(const struct companions *companions, const struct run *run, struct key kind)
{
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct trial *trial = &run->trials.items[i];
        if (outcome_disqualifies(trial->result.outcome) &&
            map_find(&companions->wanted, standing_name(companions->spec, kind, trial->values), NULL))
            return true;
    }
    return false;
}

struct finalist_choice companions_of(struct companions *companions, const struct run *run,
                                     struct arena *arena)
{
    const struct key kind = standing_kind(companions->spec, run);
    struct finalist_choice choice = {0};
    if (!companions->are_chosen || has_lost_one(companions, run, kind))
        choose_anew(companions);
    for (size_t i = 0; i < run->trials.count; i++) {
        const struct trial *trial = &run->trials.items[i];
        const struct key name = standing_name(companions->spec, kind, trial->values);
        if (trial->result.outcome == OUTCOME_OK && map_find(&companions->wanted, name, NULL) &&
            !map_find(&companions->kept, name, NULL))
            *ARENA_PUSH(arena, choice.items, choice.count) = i;
    }
    return choice;
}

void companions_note_kept(struct companions *companions, const struct run *run)
{
    struct arena arena = {0};
    const struct key kind = standing_kind(companions->spec, run);
    const struct finalist_choice choice = companions_of(companions, run, &arena);
    for (size_t i = 0; i < choice.count; i++)
        map_add(&companions->kept,
                standing_name(companions->spec, kind, run->trials.items[choice.items[i]].values));
    arena_free(&arena);
}

struct points companions_contenders(const struct spec *spec, const struct run *const *runs, size_t count,
                                    struct arena *arena)
{
    struct arena scratch = {0};
    const struct standings standings = standings_of(spec, runs, count, &scratch);
    struct lineup chosen = choose(&standings, &scratch);
    struct points points = {0};
    for (size_t i = 0, leaders = 0; i < standings.count && leaders < LEADER_LIMIT; i++) {
        if (standing_best(&standings.items[i])->loss > 0)
            continue;
        lineup_add(&chosen, &standings.items[i], &scratch);
        leaders++;
    }
    for (size_t i = 0; i < chosen.count; i++)
        *ARENA_PUSH(arena, points.items, points.count) = chosen.items[i]->showings->trial->point;
    arena_free(&scratch);
    return points;
}
