#include "export/entries.h"

#include "base/file.h"
#include "export/changes.h"
#include "source/ptx.h"

#include <stdlib.h>
#include <string.h>

static const struct run_filter finished_runs = {.finished = true};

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
    if (!store_load_files(store, run, &entries->arena, &files, &count, err))
        return false;
    entries->spec = spec_open_stored(files, count, err);
    if (!entries->spec)
        return false;
    if (entries->spec->unusable.kind)
        *err = entries->spec->unusable;
    return !entries->spec->unusable.kind;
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

static bool has_wanted_size(const struct spec *spec, const struct task *task, const struct texts *filtered)
{
    for (size_t i = 0; i < filtered->count; i++) {
        const struct axis *wanted = &spec->problem[texts_find(&spec->scope.problem, filtered->items[i])];
        size_t index = texts_find(&task->problem_names, filtered->items[i]);
        if (index == task->problem_names.count ||
            values_find(wanted->values, wanted->count, task->problem[index]) == wanted->count)
            return false;
    }
    return true;
}

static bool has_wanted_gpu(const struct task *task, const char *gpu, bool is_whole_name)
{
    if (!gpu)
        return true;
    return is_whole_name ? !strcasecmp(task->target.name, gpu) : strcasestr(task->target.name, gpu) != NULL;
}

static int compare_values(struct value a, struct value b)
{
    if (value_is_number(a) && value_is_number(b))
        return (value_as_real(a) > value_as_real(b)) - (value_as_real(a) < value_as_real(b));
    return a.kind == b.kind ? strcmp(a.word, b.word) : (int)a.kind - (int)b.kind;
}

/* By space, GPU and problem, and cold before warm. */
static int compare_runs(const void *left, const void *right)
{
    const struct run *first = left, *second = right;
    const struct task *a = &first->task, *b = &second->task;
    int order = strcmp(a->space, b->space);
    if (!order)
        order = strcmp(a->target.name, b->target.name);
    for (size_t i = 0; !order && i < MIN(a->problem_names.count, b->problem_names.count); i++)
        order = compare_values(a->problem[i], b->problem[i]);
    if (!order)
        order = a->warm_l2 - b->warm_l2;
    return order ? order : (first->row.id > second->row.id) - (first->row.id < second->row.id);
}

static bool nothing_stored(struct store *store, const struct selection *selection, bool filtered_out,
                           struct error *err)
{
    const char *where = "";
    if (filtered_out)
        where = selection->l2 == L2_COLD || selection->l2 == L2_WARM
                    ? " at that size, on that GPU or in that L2 mode"
                    : " at that size or on that GPU";
    if (selection->space)
        error_write(err, ERROR_ANSWER, "%s has no finished results for %s%s", store_path(store),
                    selection->space, where);
    else
        error_write(err, ERROR_ANSWER, "%s has no results%s", store_path(store), where);
    struct buf quoted = {0};
    quote_shell(&quoted, selection->space ? selection->space : "repack");
    if (filtered_out)
        error_write_hint(err, "gputune show %s lists what it has", quoted.data);
    else
        error_write_hint(err, "run gputune %s first, or choose another store with --db FILE", quoted.data);
    buf_free(&quoted);
    return false;
}

/* A GPU's whole name does not choose the longer names that contain it. */
static bool names_whole_gpu(struct runs stored, const char *gpu)
{
    for (size_t i = 0; gpu && i < stored.count; i++)
        if (!strcasecmp(stored.items[i].task.target.name, gpu))
            return true;
    return false;
}

/* Keeps the runs that count and that the user asked for, in the order of display, and loads their trials. */
static bool keep_selected(struct entries *entries, struct store *store, struct runs stored,
                          const struct selection *selection, const struct run_filter *filter,
                          struct error *err)
{
    struct texts filtered = {0};
    if (!read_filters(entries, selection, &filtered, err))
        return false;
    struct runs counted = select_runs(stored, filter, &entries->arena);
    bool is_whole_name = names_whole_gpu(stored, selection->gpu);
    entries->runs = counted.items;
    entries->run_count = 0;
    for (size_t i = 0; i < counted.count; i++) {
        const struct run *run = &counted.items[i];
        if (has_wanted_size(entries->spec, &run->task, &filtered) &&
            has_wanted_gpu(&run->task, selection->gpu, is_whole_name))
            entries->runs[entries->run_count++] = *run;
    }
    if (!entries->run_count)
        return nothing_stored(store, selection, true, err);
    qsort(entries->runs, entries->run_count, sizeof *entries->runs, compare_runs);
    for (size_t i = 0; i < entries->run_count; i++)
        if (!store_load_trials(store, &entries->runs[i], &entries->arena, err))
            return false;
    return true;
}

static bool list_runs(struct store *store, const struct selection *selection, struct arena *arena,
                      struct runs *stored, struct error *err)
{
    const char *name = selection->space ? space_name(arena, selection->space) : NULL;
    if (!store_list_runs(store, name, arena, stored, err))
        return false;
    return stored->count || nothing_stored(store, selection, false, err);
}

static const struct run *latest_own_run(struct runs stored)
{
    for (size_t i = 0; i < stored.count; i++)
        if (!stored.items[i].provenance.is_foreign)
            return &stored.items[i];
    return NULL;
}

bool entries_for_showing(struct entries *entries, struct store *store, const struct selection *selection,
                         struct error *err)
{
    struct runs stored;
    if (!list_runs(store, selection, &entries->arena, &stored, err))
        return false;
    /* --set names problem entries, which only a stored space file can explain. */
    if (selection->sets.count) {
        const struct run *own = latest_own_run(stored);
        if (!own)
            return error_set(err, ERROR_INPUT,
                             "--set cannot choose among another tuner's results; --gpu can");
        if (!open_stored_spec(entries, store, own, err))
            return false;
    }
    return keep_selected(entries, store, stored, selection, &(struct run_filter){.l2 = selection->l2}, err);
}

/* The latest finished run whose files have not changed since. */
static const struct run *find_current(struct store *store, struct runs stored,
                                      const struct selection *selection, struct arena *arena,
                                      struct error *err)
{
    struct texts first_changes = {0};
    int64_t compared = 0;
    for (size_t i = 0; i < stored.count; i++) {
        const struct run *run = &stored.items[i];
        struct texts changed = {0};
        if (!select_admits(&finished_runs, run) || run->row.space_id == compared)
            continue;
        compared = run->row.space_id;
        if (!changes_find(store, run, selection->space, arena, &changed, err))
            return NULL;
        if (!changed.count)
            return run;
        if (!first_changes.count)
            first_changes = changed;
    }
    if (!first_changes.count) {
        nothing_stored(store, selection, false, err);
        return NULL;
    }
    error_write(err, ERROR_ANSWER, "the stored results for %s are stale: %s %s changed since it was tuned",
                selection->space, texts_join(&first_changes, arena, ", "),
                first_changes.count == 1 ? "has" : "have");
    error_write_hint(err, "tune it again; only what the change affects is measured");
    return NULL;
}

/* Names the GPUs and problems that were only ever tuned with other files. */
static void note_stale(struct entries *entries, struct runs stored)
{
    struct arena *arena = &entries->arena;
    struct map named = {0};
    for (size_t i = 0; i < entries->run_count; i++)
        map_add(&named, task_problem_key(&entries->runs[i].task));
    for (size_t i = 0; i < stored.count; i++) {
        const struct run *run = &stored.items[i];
        bool has_other_files = run->row.space_id != entries->runs->row.space_id;
        if (has_other_files && select_admits(&finished_runs, run) &&
            map_add(&named, task_problem_key(&run->task)))
            texts_add(&entries->notes, arena,
                      arena_printf(arena, "left out %s %s: it was tuned with other sources",
                                   run->task.target.name, task_problem_text(&run->task, arena)));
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
    for (size_t i = 0; i < entry.image_count; i++)
        entry.widest_access = MAX(entry.widest_access, ptx_widest_access(entry.images[i].ptx));
    if (run_has_weak_check(run))
        texts_add(&entries->notes, arena,
                  arena_printf(arena, "%s %s: %s", run->task.target.name,
                               task_problem_text(&run->task, arena), WEAK_CHECK_NOTE));
    entry.bindings = (struct bindings){entry.ranking.best->values, run->task.problem, &run->task.target, 0};
    entry.target_name = entry.gpu_name;
    for (size_t i = 0; i < run->task.problem_names.count; i++)
        entry.target_name =
            arena_printf(arena, "%s_%s%s", entry.target_name, run->task.problem_names.items[i],
                         text_to_name(arena, value_format_c(arena, run->task.problem[i])));
    *ARENA_PUSH(arena, entries->items, entries->count) = entry;
    return true;
}

bool entries_for_export(struct entries *entries, struct store *store, const struct selection *selection,
                        bool of_winners, struct error *err)
{
    struct runs stored;
    if (!list_runs(store, selection, &entries->arena, &stored, err))
        return false;
    if (!latest_own_run(stored)) {
        if (!of_winners)
            return entries_for_showing(entries, store, selection, err);
        return error_set(err, ERROR_ANSWER,
                         "another tuner measured %s, so there are no sources or checked winners "
                         "to export; --format json, csv and t4 work",
                         selection->space);
    }
    const struct run *current = find_current(store, stored, selection, &entries->arena, err);
    if (!current || !open_stored_spec(entries, store, current, err))
        return false;
    const struct run_filter filter = {.finished = true,
                                      .space_id = current->row.space_id,
                                      .l2 = selection->l2 == L2_BOTH ? L2_LATEST : selection->l2};
    if (!keep_selected(entries, store, stored, selection, &filter, err))
        return false;
    entries->spec->name = entries->runs->task.space;
    if (!selection->gpu && !selection->sets.count)
        note_stale(entries, stored);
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
