#include "export/entries.h"

#include "export/named_runs.h"
#include "source/ptx.h"

#include <stdlib.h>
#include <string.h>

static const struct run_filter finished_runs = {.finished = true};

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

/* By space, GPU and problem, then aligned before misaligned, and by mode. */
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
        order = task_is_misaligned(a) - task_is_misaligned(b);
    if (!order)
        order = (int)mode_rank(a->mode) - (int)mode_rank(b->mode);
    return order ? order : (first->row.id > second->row.id) - (first->row.id < second->row.id);
}

static bool nothing_stored(struct store *store, const struct selection *selection, bool filtered_out,
                           struct error *err)
{
    const char *where = "";
    if (filtered_out)
        where = mode_filter_is_set(selection->mode) ? " at that size, on that GPU or in that mode"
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
                          enum trial_set set, struct error *err)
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
        if (!catalog_load(&entries->catalog, &entries->runs[i], set, &entries->arena, err))
            return false;
    return true;
}

static bool list_runs(struct entries *entries, struct store *store, const struct selection *selection,
                      struct runs *stored, struct error *err)
{
    entries->changes = (struct changes){store, selection->space, .arena = &entries->arena};
    return named_runs_find(&entries->catalog, &entries->changes, stored, err) &&
           (stored->count || nothing_stored(store, selection, false, err));
}

static const struct run *latest_own_run(struct runs stored)
{
    for (size_t i = 0; i < stored.count; i++)
        if (!stored.items[i].provenance.is_foreign)
            return &stored.items[i];
    return NULL;
}

static bool keep_for_showing(struct entries *entries, struct store *store, struct runs stored,
                             const struct selection *selection, enum trial_set set, struct error *err)
{
    /* --set names problem entries, which only a stored space file can explain. */
    if (selection->sets.count) {
        const struct run *own = latest_own_run(stored);
        if (!own)
            return error_set(err, ERROR_INPUT,
                             "--set cannot choose among another tuner's results; --gpu can");
        if (!open_stored_spec(entries, store, own, err))
            return false;
    }
    return keep_selected(entries, store, stored, selection, &(struct run_filter){.mode = selection->mode},
                         set, err);
}

bool entries_for_showing(struct entries *entries, struct store *store, const struct selection *selection,
                         enum trial_set set, struct error *err)
{
    struct runs stored;
    return list_runs(entries, store, selection, &stored, err) &&
           keep_for_showing(entries, store, stored, selection, set, err);
}

static const char *changes_text(const struct texts *changed, struct arena *arena)
{
    return arena_printf(arena, "%s %s changed since it was tuned", texts_join(changed, arena, ", "),
                        changed->count == 1 ? "has" : "have");
}

/* The finished runs whose files and data have not changed since. Then come those of a built-in that has
 * changed: that was gputune's doing, and the store has the sources that they were tuned with. */
static bool find_current(struct entries *entries, struct store *store, struct runs stored,
                         const struct selection *selection, struct runs *current, struct error *err)
{
    struct texts first_changes = {0};
    struct runs earlier = {0};
    *current = (struct runs){arena_new(&entries->arena, stored.count, sizeof(struct run)), 0};
    for (const struct run *run = stored.items; run < stored.items + stored.count; run++) {
        struct texts changed = {0};
        if (!select_admits(&finished_runs, run))
            continue;
        if (!changes_find(&entries->changes, run, &changed, err))
            return false;
        if (!changed.count)
            current->items[current->count++] = *run;
        else if (!changes_space_file(&entries->changes, run))
            *ARENA_PUSH(&entries->arena, earlier.items, earlier.count) = *run;
        if (!first_changes.count)
            first_changes = changed;
    }
    for (size_t i = 0; i < earlier.count; i++)
        current->items[current->count++] = earlier.items[i];
    if (current->count)
        return true;
    if (!first_changes.count)
        return nothing_stored(store, selection, false, err);
    error_write(err, ERROR_ANSWER, "the stored results for %s are stale: %s", selection->space,
                changes_text(&first_changes, &entries->arena));
    return error_hint(err, "tune it again; only what the change affects is measured");
}

/* A header has one set of sources. They are those of the first run, or else of the first earlier version of a
 * built-in that has what the user asked for. */
static bool keep_one_version(struct entries *entries, struct store *store, struct runs current,
                             const struct selection *selection, enum trial_set set, struct error *err)
{
    struct map tried = {0};
    bool ok = false;
    for (const struct run *run = current.items; !ok && run < current.items + current.count; run++) {
        const struct run_filter filter = {
            .space_id = run->row.space_id, .mode = selection->mode, .is_for_one_mode = true};
        const bool is_first = run == current.items;
        if (!is_first && (err->kind != ERROR_ANSWER || changes_space_file(&entries->changes, run)))
            break;
        if (!map_add(&tried, key_of_number((uint64_t)run->row.space_id)))
            continue;
        spec_free(entries->spec);
        entries->spec = NULL;
        *err = (struct error){0};
        ok = open_stored_spec(entries, store, run, err) &&
             keep_selected(entries, store, current, selection, &filter, set, err);
    }
    map_free(&tried);
    return ok;
}

static bool note_changed_built_in(struct entries *entries, struct error *err)
{
    const char *name = entries->runs->task.space;
    struct texts changed = {0};
    if (!changes_find(&entries->changes, entries->runs, &changed, err))
        return false;
    if (changed.count)
        texts_add(
            &entries->notes, &entries->arena,
            arena_printf(&entries->arena,
                         "the built-in %s has changed since this was tuned, so this export is of the sources "
                         "kept in the store. --embed and --format source contain them; tune again to use "
                         "the new ones",
                         name));
    return true;
}

/* A header has one entry for each GPU and problem, so a run at odd offsets serves only where there is no
 * other. */
static void drop_misaligned(struct entries *entries)
{
    struct map kept = {0};
    size_t count = 0;
    for (size_t i = 0; i < entries->run_count; i++) {
        struct task aligned = entries->runs[i].task;
        aligned.alignments = NULL;
        if (map_add(&kept, task_problem_key(&aligned)))
            entries->runs[count++] = entries->runs[i];
    }
    entries->run_count = count;
    map_free(&kept);
}

/* Names the GPUs and problems that were only ever tuned with other files. */
static bool note_stale(struct entries *entries, struct runs stored, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct map named = {0};
    bool ok = true;
    for (size_t i = 0; i < entries->run_count; i++)
        map_add(&named, task_problem_key(&entries->runs[i].task));
    for (const struct run *run = stored.items; ok && run < stored.items + stored.count; run++) {
        struct texts changed = {0};
        ok = !select_admits(&finished_runs, run) || changes_find(&entries->changes, run, &changed, err);
        bool has_other_files = run->row.space_id != entries->runs->row.space_id;
        if ((has_other_files || changed.count) && select_admits(&finished_runs, run) &&
            map_add(&named, task_problem_key(&run->task)))
            texts_add(&entries->notes, arena,
                      arena_printf(arena, "left out %s %s: %s", run->task.target.name,
                                   task_problem_text(&run->task, arena),
                                   has_other_files ? "it was tuned with other sources"
                                                   : changes_text(&changed, arena)));
    }
    map_free(&named);
    return ok;
}

static void note_doubts(struct entries *entries, const struct entry *entry)
{
    const struct run *run = entry->run;
    const char *const doubts[] = {
        run_has_weak_check(run) ? WEAK_CHECK_NOTE : NULL,
        run->row.has_lost_winner ? run->warnings.items[run->warnings.count - 1] : NULL,
        entry->trial->result.disturbed || run->coverage.was_disturbed
            ? "the GPU was disturbed while this was tuned; tune again when it is quiet"
            : NULL,
    };
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        if (doubts[i])
            texts_add(&entries->notes, &entries->arena,
                      arena_printf(&entries->arena, "%s %s: %s", run->task.target.name,
                                   task_problem_text(&run->task, &entries->arena), doubts[i]));
}

/* The mode that was tuned last is exported, even if that was only an experiment. */
static void note_fuller_modes(struct entries *entries, struct runs current)
{
    struct map complete = {0}; /* from a task, and from its problem in any mode, to a run */
    for (size_t i = current.count; i-- > 0;) {
        if (current.items[i].coverage.is_complete) {
            map_put(&complete, task_key(&current.items[i].task), i);
            map_put(&complete, task_problem_key(&current.items[i].task), i);
        }
    }
    for (const struct run *run = entries->runs; run < entries->runs + entries->run_count; run++) {
        size_t fuller = 0;
        if (!map_find(&complete, task_key(&run->task), NULL) &&
            map_find(&complete, task_problem_key(&run->task), &fuller))
            texts_add(&entries->notes, &entries->arena,
                      arena_printf(
                          &entries->arena,
                          "%s %s: this run tried only some variants; export %s takes the one that tried all",
                          run->task.target.name, task_problem_text(&run->task, &entries->arena),
                          mode_option(current.items[fuller].task.mode)));
    }
    map_free(&complete);
}

/* ptxas joins narrow accesses into wide ones where a rewrite has shown that it may. */
static uint32_t alignment_needed(const char *ptx, struct arena *arena)
{
    struct conditions conditions = {0};
    uint32_t bytes = ptx[0] ? ptx_widest_access(ptx) : WIDEST_ACCESS_BYTES;
    conditions_read(ptx, arena, &conditions);
    for (size_t i = 0; i < conditions.count; i++)
        if (conditions.items[i].kind == CONDITION_ALIGNED)
            bytes = MAX(bytes, (uint32_t)conditions.items[i].value);
    return bytes;
}

void entry_describe(struct entry *entry, struct arena *arena)
{
    const struct task *task = &entry->run->task;
    const struct ranking ranking = ranking_of(&entry->run->trials, arena);
    entry->speedup = entry->trial == ranking.best ? ranking.speedup : 0;
    /* With no code to read, all that is known is the alignment that it was checked at. */
    entry->widest_access = entry->image_count ? 0 : BUFFER_ALIGNMENT;
    for (size_t i = 0; i < entry->image_count; i++)
        entry->widest_access = MAX(entry->widest_access, alignment_needed(entry->images[i].ptx, arena));
    entry->bindings = (struct bindings){entry->trial->values, task->problem, &task->target, 0};
    entry->target_name = entry->gpu_name = text_to_name(arena, task->target.name);
    for (size_t i = 0; i < task->problem_names.count; i++)
        entry->target_name = arena_printf(arena, "%s_%s%s", entry->target_name, task->problem_names.items[i],
                                          text_to_name(arena, value_format_c(arena, task->problem[i])));
}

static bool add_entry(struct entries *entries, struct store *store, const struct run *run, struct error *err)
{
    struct arena *arena = &entries->arena;
    struct entry entry = {.run = run, .trial = ranking_of(&run->trials, arena).best};
    if (!entry.trial) {
        texts_add(&entries->notes, arena,
                  arena_printf(arena, "left out %s %s: no variant passed", run->task.target.name,
                               task_problem_text(&run->task, arena)));
        return true;
    }
    if (run->task.problem_names.count != entries->spec->scope.problem.count ||
        run->trials.parameter_names.count != entries->spec->scope.parameters.count)
        return error_set(err, ERROR_INPUT, "the store is damaged: a run does not fit its space file");
    if (!store_load_code(store, run, NULL, arena, &entry.images, &entry.image_count, err))
        return false;
    entry_describe(&entry, arena);
    note_doubts(entries, &entry);
    *ARENA_PUSH(arena, entries->items, entries->count) = entry;
    return true;
}

bool entries_for_export(struct entries *entries, struct store *store, const struct selection *selection,
                        bool of_winners, struct error *err)
{
    struct runs stored, current;
    if (!list_runs(entries, store, selection, &stored, err) ||
        !named_runs_require_one_file(stored, &entries->arena, err))
        return false;
    if (!latest_own_run(stored)) {
        if (!of_winners)
            return keep_for_showing(entries, store, stored, selection, TRIALS_ALL, err);
        return error_set(err, ERROR_ANSWER,
                         "another tuner measured %s, so there are no sources or checked winners "
                         "to export; --format json, csv and t4 work",
                         selection->space);
    }
    if (!find_current(entries, store, stored, selection, &current, err) ||
        !keep_one_version(entries, store, current, selection, of_winners ? TRIALS_LEADERS : TRIALS_ALL,
                          err) ||
        !note_changed_built_in(entries, err))
        return false;
    entries->spec->name = entries->runs->task.space;
    if (!mode_filter_is_set(selection->mode))
        note_fuller_modes(entries, current);
    if (!selection->gpu && !selection->sets.count && !note_stale(entries, stored, err))
        return false;
    if (of_winners)
        drop_misaligned(entries);
    for (size_t i = 0; i < entries->run_count; i++)
        if (!add_entry(entries, store, &entries->runs[i], err))
            return false;
    return true;
}

bool entries_require_one_run(struct entries *entries, const char *why, struct error *err)
{
    struct texts choices = {0};
    bool has_other_gpu = false, has_other_size = false;
    const char *first_size = task_problem_text(&entries->runs->task, &entries->arena);
    for (const struct run *run = entries->runs; run < entries->runs + entries->run_count; run++) {
        const char *size = task_problem_text(&run->task, &entries->arena);
        texts_add(&choices, &entries->arena,
                  arena_printf(&entries->arena, "%s %s", run->task.target.name, size));
        has_other_gpu |= !text_equal(run->task.target.name, entries->runs->task.target.name);
        has_other_size |= !text_equal(size, first_size);
    }
    if (choices.count == 1)
        return true;
    error_write(err, ERROR_INPUT, "%s, and the store has %zu: %s", why, choices.count,
                texts_join(&choices, &entries->arena, "; "));
    if (!has_other_size)
        return error_hint(err, "choose one with --gpu NAME");
    return error_hint(err, "choose one with --set NAME=VALUE%s", has_other_gpu ? " and --gpu NAME" : "");
}

void entries_free(struct entries *entries)
{
    catalog_close(&entries->catalog);
    changes_free(&entries->changes);
    spec_free(entries->spec);
    arena_free(&entries->arena);
}

const struct stored_image *entry_image(const struct entry *entry, const char *step)
{
    for (size_t i = 0; i < entry->image_count; i++)
        if (texts_contain(&entry->images[i].steps, step))
            return &entry->images[i];
    return NULL;
}

bool entry_conditions(const struct entry *entry, const char *step, struct arena *arena,
                      struct conditions *conditions)
{
    const struct stored_image *image = entry_image(entry, step);
    return image && conditions_read(image->ptx, arena, conditions);
}
