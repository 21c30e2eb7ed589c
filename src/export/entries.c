#include "export/entries.h"

#include "base/file.h"
#include "report/summary.h"

#include <stdlib.h>
#include <string.h>

/* A space file may name itself, and may be absent where only the store was copied. */
static const char *space_name(struct arena *arena, const char *space)
{
    if (builtin_path(space) ||
        !(strchr(space, '/') || path_has_extension(space, ".yaml") || path_has_extension(space, ".yml") ||
          path_has_extension(space, ".json") || file_is_regular(space)))
        return space;
    const char *name = spec_peek_name(arena, space);
    return name ? name : path_stem(arena, space);
}

static bool open_stored_spec(struct entries *entries, struct store *store, const struct run *run,
                             struct error *err)
{
    struct bundle_file *files = NULL;
    size_t count = 0;
    while (run->provenance.is_foreign && run + 1 < entries->runs + entries->run_count)
        run++;
    if (run->provenance.is_foreign)
        return error_set(err, ERROR_INPUT, "--set cannot choose among another tuner's results; --gpu can");
    spec_free(entries->spec);
    entries->spec = store_load_files(store, run, &entries->arena, &files, &count, err)
                        ? spec_open_stored(files, count, err)
                        : NULL;
    if (entries->spec && entries->spec->unusable.kind)
        *err = entries->spec->unusable;
    return entries->spec && !entries->spec->unusable.kind;
}

/* Applies the --set filters to the stored spec, and notes which problem entries they name. */
static bool read_filters(struct entries *entries, const struct selection *selection, struct texts *names,
                         struct error *err)
{
    for (size_t i = 0; i < selection->sets.count; i++) {
        const char *set = selection->sets.items[i],
                   *name = text_trim(&entries->arena, set, strcspn(set, "="));
        if (!spec_set(entries->spec, set, err))
            return false;
        if (!texts_contain(&entries->spec->scope.problem, name))
            return error_set(err, ERROR_INPUT,
                             "--set %s: here --set chooses among the stored sizes, and %s is a parameter",
                             set, name);
        texts_add(names, &entries->arena, name);
    }
    return true;
}

static bool is_selected(const struct entries *entries, const struct run *run,
                        const struct selection *selection, const struct texts *filtered, bool is_whole_name)
{
    for (size_t i = 0; i < filtered->count; i++) {
        const struct axis *wanted =
            &entries->spec->problem[texts_find(&entries->spec->scope.problem, filtered->items[i])];
        size_t index = texts_find(&run->task.problem_names, filtered->items[i]);
        if (index == run->task.problem_names.count ||
            values_find(wanted->values, wanted->count, run->task.problem[index]) == wanted->count)
            return false;
    }
    return !selection->gpu || (is_whole_name ? !strcasecmp(run->task.target.name, selection->gpu)
                                             : strcasestr(run->task.target.name, selection->gpu) != NULL);
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    int order = strcmp(a->task.space, b->task.space);
    order = order ? order : strcmp(a->task.target.name, b->task.target.name);
    for (size_t i = 0; !order && i < MIN(a->task.problem_names.count, b->task.problem_names.count); i++) {
        struct value x = a->task.problem[i], y = b->task.problem[i];
        if (value_is_number(x) && value_is_number(y))
            order = (value_as_real(x) > value_as_real(y)) - (value_as_real(x) < value_as_real(y));
        else
            order = x.kind == y.kind ? strcmp(x.word, y.word) : (int)x.kind - (int)y.kind;
    }
    return order ? order : (a->row.id > b->row.id) - (a->row.id < b->row.id);
}

static bool nothing_stored(struct store *store, const struct selection *selection, bool filtered_out,
                           struct error *err)
{
    struct buf quoted = {0};
    quote_shell(&quoted, selection->space ? selection->space : "repack");
    error_write(err, ERROR_ANSWER, "%s has no %sresults%s%s%s", store_path(store),
                selection->space ? "finished " : "", selection->space ? " for " : "",
                selection->space ? selection->space : "", filtered_out ? " at that size or on that GPU" : "");
    error_write_hint(err,
                     filtered_out ? "gputune show %s lists what it has"
                                  : "run gputune %s first, or choose another store with --db FILE",
                     quoted.data);
    buf_free(&quoted);
    return false;
}

/* A shard, or another tuner's run, never hides a run that can have a checked winner. */
enum standing { STANDING_OWN, STANDING_SHARD, STANDING_FOREIGN, STANDING_COUNT };

static enum standing standing_of(const struct run *run)
{
    return run->provenance.is_foreign ? STANDING_FOREIGN
           : run->coverage.shard[0]   ? STANDING_SHARD
                                      : STANDING_OWN;
}

static struct key kind_of(const struct run *run, struct arena *arena)
{
    return key_join(
        key_of_text(run->task.space),
        key_join(key_of_text(run->task.target.name), key_of_text(task_problem_text(&run->task, arena))));
}

/* Keeps the latest of each kind. With `space_id`, only finished runs of those files count. */
static bool keep_latest(struct entries *entries, struct store *store, const struct selection *selection,
                        int64_t space_id, struct error *err)
{
    struct texts filtered = {0};
    if (!read_filters(entries, selection, &filtered, err))
        return false;
    struct map seen = {0};
    const struct run *all = arena_copy(&entries->arena, entries->runs, entries->run_count * sizeof *all);
    size_t kept = 0;
    bool is_whole_name = false; /* which then does not choose the longer names that hold it */
    for (size_t i = 0; selection->gpu && i < entries->run_count; i++)
        is_whole_name |= !strcasecmp(all[i].task.target.name, selection->gpu);
    for (enum standing standing = STANDING_OWN; standing < STANDING_COUNT; standing++)
        for (const struct run *run = all; run < all + entries->run_count; run++)
            if (standing_of(run) == standing &&
                (!space_id || (run->finished && run->row.space_id == space_id)) &&
                is_selected(entries, run, selection, &filtered, is_whole_name) &&
                map_add(&seen, kind_of(run, &entries->arena)))
                entries->runs[kept++] = *run;
    map_free(&seen);
    entries->run_count = kept;
    qsort(entries->runs, kept, sizeof *entries->runs, compare_runs);
    for (size_t i = 0; i < kept; i++)
        if (!store_load_trials(store, &entries->runs[i], &entries->arena, err))
            return false;
    return kept || nothing_stored(store, selection, true, err);
}

static bool list_runs(struct entries *entries, struct store *store, const struct selection *selection,
                      struct error *err)
{
    const char *name = selection->space ? space_name(&entries->arena, selection->space) : NULL;
    return store_list_runs(store, name, &entries->arena, &entries->runs, &entries->run_count, err) &&
           (entries->run_count || nothing_stored(store, selection, false, err));
}

bool entries_for_showing(struct entries *entries, struct store *store, const struct selection *selection,
                         struct error *err)
{
    return list_runs(entries, store, selection, err) &&
           (!selection->sets.count || open_stored_spec(entries, store, entries->runs, err)) &&
           keep_latest(entries, store, selection, 0, err);
}

/* Lists the run's files that are at hand and differ. */
static bool find_changes(struct entries *entries, struct store *store, const struct run *run,
                         const char *typed, struct texts *changed, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct bundle_file *files = NULL, now;
    size_t count = 0;
    if (!store_load_files(store, run, arena, &files, &count, err))
        return false;
    bool typed_path = !builtin_path(typed) && file_is_regular(typed);
    const char *path = typed_path ? typed
                       : run->row.origin
                           ? path_join(arena, path_folder(arena, store_path(store)), run->row.origin)
                           : builtin_path(run->task.space);
    struct bundle at_hand = {.arena = arena,
                             .origin = typed_path || run->row.origin ? ORIGIN_DISK : ORIGIN_BUILT_IN};
    for (size_t i = 0; path && i < count; i++) {
        const char *name = i ? files[i].path : path_name(path);
        at_hand.folder = path_folder(arena, path);
        if (!bundle_has(&at_hand, name))
            continue;
        if (!bundle_read(&at_hand, name, &now, err))
            return false;
        if (now.size != files[i].size || memcmp(now.text, files[i].text, now.size) != 0)
            texts_add(changed, arena, bundle_locate(&at_hand, name));
    }
    return true;
}

/* The latest finished run whose files are those at hand. */
static const struct run *find_current(struct entries *entries, struct store *store,
                                      const struct selection *selection, struct error *err)
{
    struct texts first_changes = {0};
    int64_t compared = 0;
    for (const struct run *run = entries->runs; run < entries->runs + entries->run_count; run++) {
        struct texts changed = {0};
        if (!run->finished || run->provenance.is_foreign || run->row.space_id == compared)
            continue;
        compared = run->row.space_id;
        if (!find_changes(entries, store, run, selection->space, &changed, err))
            return NULL;
        if (!changed.count)
            return run;
        first_changes = first_changes.count ? first_changes : changed;
    }
    if (!first_changes.count) {
        nothing_stored(store, selection, false, err);
        return NULL;
    }
    error_write(err, ERROR_ANSWER, "the stored results for %s are stale: %s %s changed since it was tuned",
                selection->space, texts_join(&first_changes, &entries->arena, ", "),
                first_changes.count == 1 ? "has" : "have");
    error_write_hint(err, "tune it again; only what the change affects is measured");
    return NULL;
}

static void note_stale(struct entries *entries, const struct run *all, size_t count)
{
    struct arena *arena = &entries->arena;
    struct map named = {0};
    for (size_t i = 0; i < entries->run_count + count; i++) {
        const struct run *run = i < entries->run_count ? &entries->runs[i] : &all[i - entries->run_count];
        const char *label =
            arena_printf(arena, "%s %s", run->task.target.name, task_problem_text(&run->task, arena));
        if (run->finished && !run->provenance.is_foreign && map_add(&named, key_of_text(label)) &&
            run->row.space_id != entries->runs->row.space_id)
            texts_add(&entries->notes, arena,
                      arena_printf(arena, "left out %s: it was tuned with other sources", label));
    }
    map_free(&named);
}

static bool add_entry(struct entries *entries, struct store *store, const struct run *run, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct entry entry = {.run = run,
                          .ranking = ranking_of(&run->trials, arena),
                          .gpu_name = text_to_name(arena, run->task.target.name)};
    if (!entry.ranking.best) {
        texts_add(&entries->notes, arena,
                  arena_printf(arena, "left out %s %s: no variant passed", run->task.target.name,
                               task_problem_text(&run->task, arena)));
        return true;
    }
    if (run->task.problem_names.count != entries->spec->scope.problem.count ||
        run->trials.parameter_names.count != entries->spec->scope.parameters.count)
        return error_set(err, ERROR_INPUT, "the store is damaged: a run does not fit its space file");
    if (!store_load_winner(store, run, arena, &entry.images, &entry.image_count, err))
        return false;
    entry.bindings = (struct bindings){entry.ranking.best->values, run->task.problem, &run->task.target, 0};
    entry.target_name = entry.gpu_name;
    for (size_t i = 0; i < run->task.problem_names.count; i++)
        entry.target_name =
            arena_printf(arena, "%s_%s%s", entry.target_name, run->task.problem_names.items[i],
                         text_to_name(arena, value_format_c(arena, run->task.problem[i])));
    *ARENA_PUSH(arena, entries->items, entries->count) = entry;
    return true;
}

static bool are_all_foreign(const struct entries *entries)
{
    for (size_t i = 0; i < entries->run_count; i++)
        if (!entries->runs[i].provenance.is_foreign)
            return false;
    return true;
}

bool entries_for_export(struct entries *entries, struct store *store, const struct selection *selection,
                        bool of_winners, struct error *err)
{
    if (!list_runs(entries, store, selection, err))
        return false;
    if (are_all_foreign(entries))
        return of_winners ? error_set(err, ERROR_ANSWER,
                                      "another tuner measured %s, so there are no sources or checked winners "
                                      "to export; --format json, csv and t4 work",
                                      selection->space)
                          : entries_for_showing(entries, store, selection, err);
    const struct run *current = find_current(entries, store, selection, err);
    size_t count = entries->run_count;
    const struct run *all = arena_copy(&entries->arena, entries->runs, count * sizeof *all);
    if (!current || !open_stored_spec(entries, store, current, err) ||
        !keep_latest(entries, store, selection, current->row.space_id, err))
        return false;
    entries->spec->name = entries->runs->task.space;
    if (!selection->gpu && !selection->sets.count)
        note_stale(entries, all, count);
    for (size_t i = 0; i < entries->run_count; i++)
        if (!add_entry(entries, store, &entries->runs[i], err))
            return false;
    return true;
}

bool entries_require_one_run(struct entries *entries, const char *why, struct error *err)
{
    struct texts choices = {0};
    for (const struct run *run = entries->runs; run < entries->runs + entries->run_count; run++)
        texts_add(&choices, &entries->arena,
                  arena_printf(&entries->arena, "%s %s", run->task.target.name,
                               task_problem_text(&run->task, &entries->arena)));
    if (choices.count == 1)
        return true;
    error_write(err, ERROR_INPUT, "%s, and the store has %zu: %s", why, choices.count,
                texts_join(&choices, &entries->arena, "; "));
    return error_hint(err, "choose one with --set NAME=VALUE and --gpu NAME");
}

void entries_free(struct entries *entries)
{
    spec_free(entries->spec);
    arena_free(&entries->arena);
}
