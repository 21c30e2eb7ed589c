#include "store/catalog.h"

#include "base/file.h"
#include "store/ranking.h"

struct visit {
    const struct catalog *catalog;
    const struct run *run;
    trial_visitor *visit;
    void *context;
};

static void disqualify_if_failed(const struct catalog *catalog, const struct run *run, struct trial *trial,
                                 struct arena *arena)
{
    const struct run *failed = trial->result.outcome == OUTCOME_OK
                                   ? disqualified_where(catalog->disqualified, run, trial->values)
                                   : NULL;
    if (failed)
        disqualify(trial, disqualified_place(run, failed, arena), arena);
}

static void visit_one(void *context, struct trial *trial)
{
    const struct visit *visit = context;
    struct arena arena = {0};
    disqualify_if_failed(visit->catalog, visit->run, trial, &arena);
    visit->visit(visit->context, trial);
    arena_free(&arena);
}

bool catalog_visit(const struct catalog *catalog, const struct run *run, enum trial_set set,
                   trial_visitor *visit, void *context, struct error *err)
{
    return store_visit_trials(catalog->store, run, set, visit_one,
                              &(struct visit){catalog, run, visit, context}, err);
}

struct collection {
    struct trials trials;
    struct arena *arena;
};

static void collect(void *context, struct trial *trial)
{
    struct collection *collection = context;
    trial_keep(trial, collection->trials.parameter_names.count, collection->arena);
    trials_add(&collection->trials, collection->arena, trial);
}

static void apply_failures(const struct catalog *catalog, struct run *run, struct arena *arena)
{
    struct arena scratch = {0};
    struct trials *trials = &run->trials;
    const struct trial *winner = ranking_of(trials, &scratch).best;
    for (size_t i = 0; i < trials->count; i++)
        disqualify_if_failed(catalog, run, &trials->items[i], arena);
    run->row.has_lost_winner = winner && winner != ranking_of(trials, &scratch).best;
    if (run->row.has_lost_winner)
        run->with_nvcc = (struct nvcc_times){0};
    if (winner && run->row.has_lost_winner)
        texts_add_once(
            &run->warnings, catalog->arena,
            arena_printf(catalog->arena,
                         "%s won when this was tuned, and is disqualified by a later run's finding. "
                         "The next finalist takes its place; tune again to find the best",
                         values_format(&scratch, &trials->parameter_names, winner->values, " ")));
    arena_free(&scratch);
}

static struct trials winner_and_baseline(const struct trials *trials, struct arena *scratch,
                                         struct arena *arena)
{
    struct ranking ranking = ranking_of(trials, scratch);
    struct trials kept = trials_like(trials);
    kept.items = arena_new(arena, 2, sizeof(struct trial));
    if (ranking.best)
        kept.items[kept.count++] = *ranking.best;
    if (ranking.baseline && ranking.baseline != ranking.best)
        kept.items[kept.count++] = *ranking.baseline;
    for (size_t i = 0; i < kept.count; i++)
        trial_keep(&kept.items[i], kept.parameter_names.count, arena);
    return kept;
}

bool catalog_load(const struct catalog *catalog, struct run *run, enum trial_set set, struct arena *arena,
                  struct error *err)
{
    struct arena scratch = {0};
    struct collection collection = {trials_like(&run->trials), set == TRIALS_RANKS ? &scratch : arena};
    bool ok = store_visit_trials(catalog->store, run, set, collect, &collection, err);
    run->trials = collection.trials;
    run->row.saved_count = run->trials.count;
    apply_failures(catalog, run, collection.arena);
    if (set == TRIALS_RANKS)
        run->trials = winner_and_baseline(&run->trials, &scratch, arena);
    arena_free(&scratch);
    return ok;
}

static bool find_winner(const struct catalog *catalog, struct run *run, struct arena *arena,
                        const struct trial **winner, struct error *err)
{
    struct run ranked = *run;
    bool ok = catalog_load(catalog, &ranked, TRIALS_RANKS, arena, err);
    *winner = ranking_of(&ranked.trials, arena).best;
    return ok;
}

/* The run that counts among some rivals, as far back as they have been read. */
struct contest {
    struct run *leader;
    const struct trial *winner; /* the leader's */
    bool has_winner_read, is_settled;
};

static bool challenge(const struct catalog *catalog, struct contest *contest, struct run *earlier,
                      struct arena *arena, struct error *err)
{
    const bool doubts_call = contest->leader->coverage.doubts_call;
    if (contest->is_settled || (contest->leader->coverage.replaces && !doubts_call))
        return true;
    if (!contest->has_winner_read && !find_winner(catalog, contest->leader, arena, &contest->winner, err))
        return false;
    contest->has_winner_read = true;
    struct arena scratch = {0};
    const struct trial *winner = NULL;
    bool was_tried = false;
    bool ok = find_winner(catalog, earlier, &scratch, &winner, err);
    if (ok && !doubts_call && select_outranks(winner, contest->winner, false))
        ok = store_has_trial(catalog->store, contest->leader, winner->values, &was_tried, err);
    if (ok && select_outranks(winner, contest->winner, was_tried)) {
        contest->leader->row.is_outranked = true;
        *contest = (struct contest){.leader = earlier};
    } else {
        earlier->row.is_outranked = true;
        contest->is_settled = earlier->coverage.replaces;
    }
    arena_free(&scratch);
    return ok;
}

static bool mark_outranked(const struct catalog *catalog, struct error *err)
{
    struct arena arena = {0};
    struct contest *contests = arena_new(&arena, catalog->stored.count, sizeof *contests);
    struct map places = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->stored.count; i++) {
        struct run *run = &catalog->stored.items[i];
        struct key rivals = select_rivals_key(run);
        size_t place = 0;
        if (!rivals.low)
            continue;
        if (map_find(&places, rivals, &place)) {
            ok = challenge(catalog, &contests[place], run, &arena, err);
        } else {
            contests[i].leader = run;
            map_put(&places, rivals, i);
        }
    }
    map_free(&places);
    arena_free(&arena);
    return ok;
}

/* Null if it is not on this machine. Copies of the same files count as one. */
static const char *file_of(const struct catalog *catalog, struct map *known, size_t index)
{
    const struct run *run = &catalog->stored.items[index];
    struct key files = run_files_key(run);
    size_t first = 0;
    if (map_find(known, files, &first))
        return catalog->stored.items[first].row.file;
    const char *path = store_locate(catalog->store, run->row.origin, catalog->arena);
    if (run->provenance.is_foreign || (path && !file_exists(path)))
        return NULL;
    map_put(known, files, index);
    return path ? path : "built-in";
}

/* Leaves a run's file null unless another file has the same name. */
static void tell_files_apart(const struct catalog *catalog)
{
    struct map known = {0}, first_of_name = {0}, ambiguous = {0};
    struct run *runs = catalog->stored.items;
    for (size_t i = 0, first = 0; i < catalog->stored.count; i++) {
        struct key name = key_of_text(runs[i].task.space);
        runs[i].row.file = file_of(catalog, &known, i);
        if (!runs[i].row.file)
            continue;
        if (!map_find(&first_of_name, name, &first))
            map_put(&first_of_name, name, i);
        else if (!text_equal(runs[first].row.file, runs[i].row.file))
            map_add(&ambiguous, name);
    }
    for (size_t i = 0; i < catalog->stored.count; i++)
        if (!map_find(&ambiguous, key_of_text(runs[i].task.space), NULL))
            runs[i].row.file = NULL;
    map_free(&known);
    map_free(&first_of_name);
    map_free(&ambiguous);
}

static struct runs with_present(struct runs stored, const struct run *present, struct arena *arena)
{
    struct runs runs = {arena_new(arena, stored.count + 1, sizeof(struct run)), 0};
    runs.items[runs.count++] = *present;
    runs.items->warnings = (struct texts){0};
    for (size_t i = 0; i < stored.count; i++)
        if (stored.items[i].row.id != present->row.id)
            runs.items[runs.count++] = stored.items[i];
    return runs;
}

bool catalog_open(struct catalog *catalog, struct store *store, const char *name, const struct run *present,
                  struct arena *arena, struct error *err)
{
    *catalog = (struct catalog){.store = store, .arena = arena};
    store_hold(store);
    if (!store_list_runs(store, name, arena, &catalog->stored, err))
        return false;
    if (present) /* it is compared only with runs of its own files */
        catalog->stored = with_present(catalog->stored, present, arena);
    else
        tell_files_apart(catalog);
    catalog->disqualified = disqualified_read(store, catalog->stored, err);
    return catalog->disqualified && mark_outranked(catalog, err);
}

void catalog_close(struct catalog *catalog)
{
    if (catalog->store)
        store_let_go(catalog->store);
    disqualified_free(catalog->disqualified);
    catalog->store = NULL;
    catalog->disqualified = NULL;
}
