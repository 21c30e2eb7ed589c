#include "api/launcher.h"

#include "api/queueing.h"
#include "base/c_locale.h"
#include "cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_BITS = 10 };

/* What a choice depends on. */
struct occasion {
    const struct value *problem;
    const uint8_t *alignments;
    unsigned long long context_id;
};

struct choice {
    atomic_uint users; /* the cache, and each launch in progress */
    struct occasion occasion;
    bool has_winner, is_tuned;
    bool is_exact; /* it depends on every entry, since a variant has failed at some problem */
    struct prepared prepared;
};

struct launcher {
    struct launcher_setup setup;
    uint64_t entries; /* a bit for each problem entry that a choice depends on */
    pthread_mutex_t lock;
    struct winners winners;
    struct choice *cache[1 << CACHE_BITS]; /* by hash; a new choice displaces an old one */
};

struct launcher *launcher_new(const struct launcher_setup *setup)
{
    struct launcher *launcher = memory_new(1, sizeof *launcher);
    launcher->setup = *setup;
    launcher->entries = setup->key_entries | setup->interface->read_entries;
    pthread_mutex_init(&launcher->lock, NULL);
    return launcher;
}

static void release(struct choice *choice)
{
    if (!choice || --choice->users)
        return;
    arena_free(&choice->prepared.arena);
    free(choice);
}

void launcher_forget(struct launcher *launcher)
{
    pthread_mutex_lock(&launcher->lock);
    for (size_t i = 0; i < COUNT_OF(launcher->cache); i++) {
        release(launcher->cache[i]);
        launcher->cache[i] = NULL;
    }
    winners_free(&launcher->winners);
    pthread_mutex_unlock(&launcher->lock);
}

void launcher_free(struct launcher *launcher)
{
    if (!launcher)
        return;
    launcher_forget(launcher);
    pthread_mutex_destroy(&launcher->lock);
    free(launcher);
}

static bool depends_on(const struct launcher *launcher, const struct value *problem, size_t entry)
{
    return launcher->entries >> entry & 1 || problem[entry].kind == VALUE_WORD;
}

static struct choice **place_of(struct launcher *launcher, const struct occasion *occasion)
{
    const struct spec *spec = launcher->setup.interface->spec;
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t hash = occasion->context_id * odd;
    for (size_t i = 0; i < spec->scope.problem.count; i++) {
        const struct value value = occasion->problem[i];
        if (depends_on(launcher, occasion->problem, i))
            hash =
                (hash + (value.kind == VALUE_WORD ? key_of_text(value.word).low : (uint64_t)value.integer)) *
                odd;
    }
    for (size_t i = 0; i < spec->buffer_count; i++)
        hash = (hash + occasion->alignments[i]) * odd;
    return &launcher->cache[hash >> (64 - CACHE_BITS)];
}

static bool serves(const struct launcher *launcher, const struct choice *choice,
                   const struct occasion *occasion)
{
    const struct spec *spec = launcher->setup.interface->spec;
    const struct occasion *own = &choice->occasion;
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        if ((choice->is_exact || depends_on(launcher, own->problem, i)) &&
            !value_equal(own->problem[i], occasion->problem[i]))
            return false;
    return own->context_id == occasion->context_id &&
           !memcmp(own->alignments, occasion->alignments, spec->buffer_count);
}

/* One search among the winners. */
struct choosing {
    struct launcher *launcher;
    const struct current *current;
    const struct target *target;
    bool must_be_tuned;
    struct choice *choice;
    struct error why_not; /* the nearest winner is not valid; its kind is zero if none came near */
};

static bool try_winner(struct choosing *choosing, const struct ranked_winner *ranked, struct error *err)
{
    struct launcher *launcher = choosing->launcher;
    const struct interface *interface = launcher->setup.interface;
    struct choice *choice = choosing->choice;
    const struct bindings bindings = {ranked->winner->trial->values, choice->occasion.problem,
                                      choosing->target, 0};
    struct error why_not = {0};
    if (prepared_plan(&choice->prepared, interface, &bindings, &why_not) &&
        !(winners_read_images(&launcher->winners, launcher->setup.db, ranked->winner, err) &&
          prepared_load(&choice->prepared, interface->spec, &bindings, ranked->winner, choosing->current,
                        &why_not, err)))
        return false;
    choice->has_winner = !why_not.kind;
    choice->is_exact = launcher->winners.failures.count > 0;
    choice->is_tuned = choice->has_winner && ranked->is_tuned;
    if (!choosing->why_not.kind)
        choosing->why_not = why_not;
    return true;
}

static bool try_winners(struct choosing *choosing, struct error *err)
{
    const struct launcher *launcher = choosing->launcher;
    const struct launcher_setup *setup = &launcher->setup;
    const struct occasion *occasion = &choosing->choice->occasion;
    const struct wanted_winner wanted = {
        setup->interface->spec, occasion->problem, occasion->alignments,    choosing->target, setup->mode,
        setup->key_entries,     launcher->entries, setup->reference != NULL};
    struct arena arena = {0};
    size_t count = 0;
    const struct ranked_winner *ranked = winners_rank(&launcher->winners, &wanted, &arena, &count);
    bool ok = true;
    for (size_t i = 0; ok && !choosing->choice->has_winner && i < count; i++)
        if (ranked[i].is_tuned || !choosing->must_be_tuned)
            ok = try_winner(choosing, &ranked[i], err);
    arena_free(&arena);
    return ok;
}

/* If the known winners will not do, the store is read again: another process may have tuned meanwhile. */
static bool find_winner(struct choosing *choosing, struct error *err)
{
    struct launcher *launcher = choosing->launcher;
    const struct launcher_setup *setup = &launcher->setup;
    struct choice *choice = choosing->choice;
    if (prepared_is_empty(setup->interface, choice->occasion.problem, choosing->target))
        choice->has_winner = choice->is_tuned = true;
    else if (launcher->winners.is_read && !try_winners(choosing, err))
        return false;
    return choice->has_winner ||
           (winners_read(&launcher->winners, setup->db, setup->interface->spec, setup->reference, err) &&
            try_winners(choosing, err));
}

static bool refuse_without_winner(const struct choosing *choosing, struct error *err)
{
    const struct launcher_setup *setup = &choosing->launcher->setup;
    const struct spec *spec = setup->interface->spec;
    struct choice *choice = choosing->choice;
    struct arena *arena = &choice->prepared.arena;
    const struct task task = {.problem_names = spec->scope.problem,
                              .problem = choice->occasion.problem,
                              .alignments = alignments_text(spec, choice->occasion.alignments, arena)};
    error_write(err, ERROR_ANSWER, "%s has no winner of %s that is valid at %s", setup->db, spec->name,
                task_problem_text(&task, arena));
    if (choosing->why_not.kind)
        return error_hint(err, "tune it there. The nearest will not do: %s", choosing->why_not.message);
    return error_hint(err,
                      "tune it first; a winner serves only the same space and sources, types and alignment");
}

static struct choice *choice_new(const struct spec *spec, const struct occasion *occasion)
{
    struct choice *choice = memory_new(1, sizeof *choice);
    struct arena *arena = &choice->prepared.arena;
    struct value *problem = arena_copy(arena, occasion->problem, spec->scope.problem.count * sizeof *problem);
    for (size_t i = 0; i < spec->scope.problem.count; i++)
        if (problem[i].kind == VALUE_WORD)
            problem[i].word = arena_text(arena, problem[i].word);
    choice->users = 1;
    choice->occasion = (struct occasion){problem, arena_copy(arena, occasion->alignments, spec->buffer_count),
                                         occasion->context_id};
    return choice;
}

/* The caller's stream may be recording a graph, which would otherwise forbid loading code. */
static struct choice *choose(struct launcher *launcher, const struct occasion *occasion,
                             const struct current *current, bool must_be_tuned, struct error *err)
{
    const struct interface *interface = launcher->setup.interface;
    struct choice *choice = choice_new(interface->spec, occasion);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    const locale_t locale = c_locale_enter();
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    struct choosing choosing = {launcher, current, current_target(current, err), must_be_tuned,
                                .choice = choice};
    choice->prepared.expectations =
        expectations_build(interface, occasion->problem, &choice->prepared.arena, err);
    const bool ok = choosing.target && choice->prepared.expectations && find_winner(&choosing, err) &&
                    (choice->has_winner || must_be_tuned || refuse_without_winner(&choosing, err));
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    c_locale_leave(locale);
    if (ok)
        return choice;
    release(choice);
    return NULL;
}

/* The caller releases it. */
static struct choice *acquire(struct launcher *launcher, const struct call *call,
                              const struct current *current, bool must_be_tuned, struct error *err)
{
    uint8_t alignments[ARGUMENT_LIMIT];
    call_alignments(launcher->setup.interface, call, alignments);
    const struct occasion occasion = {call->problem, alignments, current->context_id};
    struct choice **place = place_of(launcher, &occasion);
    pthread_mutex_lock(&launcher->lock);
    const bool is_cached = *place && (must_be_tuned ? (*place)->is_tuned : (*place)->has_winner) &&
                           serves(launcher, *place, &occasion);
    if (!is_cached) {
        release(*place);
        *place = choose(launcher, &occasion, current, must_be_tuned, err);
    }
    struct choice *choice = *place;
    if (choice)
        choice->users++;
    pthread_mutex_unlock(&launcher->lock);
    return choice;
}

static bool serve(struct launcher *launcher, const struct call *call, bool launches, bool *needs_tuning,
                  struct error *err)
{
    const struct interface *interface = launcher->setup.interface;
    struct current current;
    if (!call_check_complete(interface, call, err) || !current_enter(&current, call->device, err))
        return false;
    struct choice *choice = acquire(launcher, call, &current, needs_tuning != NULL, err);
    bool ok = choice && call_check(interface, choice->prepared.expectations, call, err);
    if (ok && needs_tuning)
        *needs_tuning = !choice->has_winner;
    if (ok && launches && choice->has_winner)
        ok = queueing_launch(&choice->prepared, interface, call, err);
    release(choice);
    current_leave(&current);
    return ok;
}

bool launcher_launch(struct launcher *launcher, const struct call *call, bool *needs_tuning,
                     struct error *err)
{
    return serve(launcher, call, true, needs_tuning, err);
}

bool launcher_look_up(struct launcher *launcher, const struct call *call, bool *needs_tuning,
                      struct error *err)
{
    return serve(launcher, call, false, needs_tuning, err);
}
