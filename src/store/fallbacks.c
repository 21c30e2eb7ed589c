#include "store/fallbacks.h"

#include "space/automatic.h"
#include "space/shapes.h"
#include "space/validity.h"

bool standing_is_valid_at(const struct standings *standings, const struct standing *standing,
                          const struct value *problem)
{
    const struct bindings bindings = {standing->values, problem, &standings->shapes->run->task.target, 0};
    /* A rewrite may assume the size that it was made for. */
    return !(standings->has_sizes && automatic_rewrites(standings->spec, standing->values)) &&
           spec_is_valid_at(standings->spec, &bindings, standing->static_shared_bytes);
}

static struct problems probes_of_kind(const struct standings *standings, struct key kind, struct arena *arena)
{
    struct problems probes = {0};
    for (size_t i = 0; i < standings->shape_count; i++)
        if (key_equal(standings->shapes[i].kind, kind))
            *ARENA_PUSH(arena, probes.items, probes.count) = standings->shapes[i].run->task.problem;
    if (probes.count)
        spec_add_probe_sizes(standings->spec, arena, &probes);
    return probes;
}

static void remove_served(const struct standings *standings, const struct standing *standing,
                          struct problems *holes)
{
    size_t kept = 0;
    for (size_t i = 0; i < holes->count; i++)
        if (!standing_is_valid_at(standings, standing, holes->items[i]))
            holes->items[kept++] = holes->items[i];
    holes->count = kept;
}

/* The first of each group that is valid at the same sizes. */
static struct lineup distinct_of_kind(const struct standings *standings, struct lineup lineup,
                                      struct key kind, struct arena *arena)
{
    const uint64_t parameters = spec_validity_parameters(standings->spec);
    struct lineup distinct = {0};
    struct map seen = {0};
    for (size_t i = 0; i < lineup.count; i++)
        if (key_equal(lineup.items[i]->kind, kind) &&
            map_add(&seen, key_join(problem_key(lineup.items[i]->values, parameters),
                                    key_of_number((uint64_t)lineup.items[i]->static_shared_bytes))))
            *ARENA_PUSH(arena, distinct.items, distinct.count) = lineup.items[i];
    map_free(&seen);
    return distinct;
}

/* The candidate that is valid at the most holes, or null. Those that are valid at none are dropped. */
static const struct standing *find_widest(const struct standings *standings, struct lineup *candidates,
                                          struct problems holes)
{
    const struct standing *widest = NULL;
    size_t most = 0, kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        const struct standing *candidate = candidates->items[i];
        size_t served = 0, tried = 0;
        for (; tried < holes.count && served + holes.count - tried > most; tried++)
            served += standing_is_valid_at(standings, candidate, holes.items[tried]);
        if (served || tried < holes.count)
            candidates->items[kept++] = candidate;
        if (served > most) {
            most = served;
            widest = candidate;
        }
    }
    candidates->count = kept;
    return widest;
}

static struct problems holes_of_kind(const struct standings *standings, struct lineup entries,
                                     struct key kind, struct arena *arena)
{
    struct problems holes = probes_of_kind(standings, kind, arena);
    const struct lineup serving = distinct_of_kind(standings, entries, kind, arena);
    for (size_t i = 0; i < serving.count; i++)
        remove_served(standings, serving.items[i], &holes);
    return holes;
}

bool fallbacks_may_be_needed(const struct standings *standings, struct lineup entries)
{
    bool has_hole = false;
    for (size_t i = 0; !has_hole && i < standings->kind_count; i++) {
        struct arena scratch = {0};
        has_hole = holes_of_kind(standings, entries, standings->kinds[i], &scratch).count > 0;
        arena_free(&scratch);
    }
    return has_hole;
}

struct lineup fallbacks_for(const struct standings *standings, struct lineup entries,
                            struct lineup candidates, struct arena *arena)
{
    struct lineup fallbacks = {0};
    for (size_t i = 0; i < standings->kind_count; i++) {
        struct arena scratch = {0};
        struct problems holes = holes_of_kind(standings, entries, standings->kinds[i], &scratch);
        struct lineup left = distinct_of_kind(standings, candidates, standings->kinds[i], &scratch);
        for (const struct standing *widest; (widest = find_widest(standings, &left, holes));) {
            lineup_add(&fallbacks, widest, arena);
            remove_served(standings, widest, &holes);
        }
        arena_free(&scratch);
    }
    return fallbacks;
}

/* The first candidate of each kind leaves few holes, so starting from it is much quicker. */
struct lineup fallbacks_for_any(const struct standings *standings, struct lineup candidates,
                                struct arena *arena)
{
    struct lineup enough = {0};
    struct map kinds = {0};
    for (size_t i = 0; i < candidates.count; i++)
        if (map_add(&kinds, candidates.items[i]->kind))
            lineup_add(&enough, candidates.items[i], arena);
    map_free(&kinds);
    const struct lineup others = fallbacks_for(standings, enough, candidates, arena);
    for (size_t i = 0; i < others.count; i++)
        lineup_add(&enough, others.items[i], arena);
    return others.count ? fallbacks_for(standings, (struct lineup){0}, enough, arena) : enough;
}
