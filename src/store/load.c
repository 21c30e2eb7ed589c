#include "store/rows.h"

bool store_find_result(struct store *store, struct key key, struct arena *arena, struct result *result,
                       bool *found, struct error *err)
{
    struct query query = query_new(store, "SELECT " RESULT_COLUMNS " FROM results WHERE key = ?");
    bind_key(&query, key);
    *found = query_next(&query);
    if (*found)
        *result = column_result(&query, arena);
    return db_finish(store, err);
}

int64_t db_find_space(struct store *store, const struct bundle *bundle)
{
    struct query query = query_new(store, "SELECT id FROM spaces WHERE key = ?");
    bind_key(&query, bundle_key(bundle));
    return query_next(&query) ? column_integer(&query) : 0;
}

bool store_find_space(struct store *store, const struct bundle *bundle, int64_t *id, struct error *err)
{
    *id = db_find_space(store, bundle);
    return db_finish(store, err);
}

bool store_list_runs(struct store *store, const char *name, struct arena *arena, struct runs *runs,
                     struct error *err)
{
    struct query query =
        query_new(store, "SELECT id, name, space, origin, finished, signature, details FROM runs "
                         "WHERE name = ifnull(?, name) ORDER BY turn DESC");
    bind_text(&query, name);
    *runs = (struct runs){0};
    while (query_next(&query)) {
        struct run *run = ARENA_PUSH(arena, runs->items, runs->count);
        run->row.id = column_integer(&query);
        run->task.space = column_text(&query, arena);
        run->row.space_id = column_integer(&query);
        run->row.origin = column_text(&query, arena);
        run->finished = column_integer(&query);
        run->row.signature = column_key(&query);
        json_t *details = column_json(&query);
        if (!run->task.space || !run_details_from_json(run, details, arena))
            db_note_damage(store);
        json_decref(details);
    }
    return db_finish(store, err);
}

static const struct value *column_values(struct query *query, const struct texts *names, struct arena *arena)
{
    json_t *object = column_json(query);
    struct value *values = arena_new(arena, names->count, sizeof *values);
    for (size_t i = 0; i < names->count; i++)
        values[i] = value_from_json(arena, json_object_get(object, names->items[i]));
    json_decref(object);
    return values;
}

/* The runs of a space have the same variants again and again, so each text is parsed once. A text
 * has its names, in their order. */
static const struct value *column_known_values(struct query *query, const struct texts *names)
{
    struct store *store = query->store;
    struct known_values *known = &store->known_values;
    struct query peek = *query;
    struct key key = key_join(key_of_number(names->count), column_text_key(query));
    size_t place = known->count;
    if (!map_find(&known->places, key, &place)) {
        map_put(&known->places, key, place);
        *ARENA_PUSH(&store->arena, known->items, known->count) = column_values(&peek, names, &store->arena);
    }
    return known->items[place];
}

#define SELECT_TRIALS "SELECT " TRIAL_COLUMNS " FROM trials WHERE run = ? "
/* Parsing JSON is most of the time that a row takes. */
#define SELECT_BRIEF_TRIALS                                                                                  \
    "SELECT key, outcome, NULL, cost, CASE WHEN instr(metrics, 'steady_ns') THEN metrics END, disturbed, "   \
    "0, 0, 0, 0, 0, execution, parameters, NULL, "                                                           \
    "is_baseline, 0, final_cost, final_low, final_high, final_samples FROM trials WHERE run = ? "
#define SELECT_NAMES "SELECT key, parameters FROM trials WHERE run = ? "
#define ONLY_LEADERS "AND (final_samples OR is_baseline) "

static struct trial column_trial(struct query *query, const struct texts *names, enum trial_set set,
                                 struct arena *arena)
{
    struct trial trial = {.key = column_key(query)};
    if (set == TRIALS_FAILED || set == TRIALS_PASSED) {
        trial.values = column_known_values(query, names);
        return trial;
    }
    trial.result = column_result(query, arena);
    trial.values =
        set == TRIALS_RANKS ? column_known_values(query, names) : column_values(query, names, arena);
    trial.launch = column_launch(query);
    trial.is_baseline = column_integer(query);
    trial.found_ns = (uint64_t)column_integer(query);
    trial.final.median = column_real(query);
    trial.final.low = column_real(query);
    trial.final.high = column_real(query);
    trial.final.samples = (uint32_t)column_integer(query);
    return trial;
}

bool store_visit_trials(struct store *store, const struct run *run, enum trial_set set, trial_visitor *visit,
                        void *context, struct error *err)
{
    static const char *const queries[] = {
        [TRIALS_ALL] = SELECT_TRIALS "ORDER BY position",
        [TRIALS_LEADERS] = SELECT_TRIALS ONLY_LEADERS "ORDER BY position",
        [TRIALS_RANKS] = SELECT_BRIEF_TRIALS ONLY_LEADERS "ORDER BY position",
        [TRIALS_FAILED] = SELECT_NAMES "AND outcome IN ('wrong', 'crashed') AND NOT disturbed "
                                       "AND NOT instr(metrics, 'disqualified')",
        [TRIALS_PASSED] = SELECT_NAMES "AND (outcome = 'ok' OR instr(metrics, 'disqualified'))",
    };
    struct query query = query_new(store, queries[set]);
    bind_integer(&query, run->row.id);
    while (query_next(&query)) {
        struct arena arena = {0};
        struct trial trial = column_trial(&query, &run->trials.parameter_names, set, &arena);
        visit(context, &trial);
        arena_free(&arena);
    }
    return db_finish(store, err);
}

bool store_has_trial(struct store *store, const struct run *run, const struct value *values, bool *has,
                     struct error *err)
{
    struct query query =
        query_new(store, "SELECT 1 FROM trials WHERE run = ? AND parameters = ? AND NOT disturbed");
    bind_integer(&query, run->row.id);
    bind_json(&query, values_to_json(&run->trials.parameter_names, values));
    *has = query_next(&query);
    return db_finish(store, err);
}

bool store_load_files(struct store *store, const struct run *run, struct arena *arena,
                      struct bundle_file **files, size_t *count, struct error *err)
{
    struct query query = query_new(store, "SELECT path, bytes FROM space_files JOIN blobs ON content = key "
                                          "WHERE space = ? AND path IS NOT NULL ORDER BY position");
    bind_integer(&query, run->row.space_id);
    *files = NULL;
    *count = 0;
    while (query_next(&query)) {
        struct bundle_file *file = ARENA_PUSH(arena, *files, *count);
        file->path = column_text(&query, arena);
        file->text = column_blob(&query, arena, &file->size);
    }
    if (!*count)
        db_note_damage(store);
    return db_finish(store, err);
}

bool store_list_companions(struct store *store, const struct run *run, struct arena *arena,
                           struct trials *companions, struct error *err)
{
    struct query query =
        query_new(store, "SELECT DISTINCT parameters FROM companion_images WHERE run = ? ORDER BY 1");
    bind_integer(&query, run->row.id);
    *companions = trials_like(&run->trials);
    while (query_next(&query))
        trials_add(companions, arena,
                   &(struct trial){.values = column_values(&query, &companions->parameter_names, arena)});
    return db_finish(store, err);
}

#define SELECT_CODE(table)                                                                                   \
    "SELECT kernels, symbols, c.bytes, p.bytes FROM " table                                                  \
    " JOIN blobs c ON code = c.key JOIN blobs p ON ptx = p.key WHERE run = ? "

bool store_load_code(struct store *store, const struct run *run, const struct value *companion,
                     struct arena *arena, struct stored_image **images, size_t *count, struct error *err)
{
    struct query query =
        query_new(store, companion ? SELECT_CODE("companion_images") "AND parameters = ? ORDER BY position"
                                   : SELECT_CODE("winner_images") "ORDER BY position");
    bind_integer(&query, run->row.id);
    if (companion)
        bind_json(&query, values_to_json(&run->trials.parameter_names, companion));
    *images = NULL;
    *count = 0;
    while ((companion || !run->row.has_lost_winner) && query_next(&query)) {
        struct stored_image *image = ARENA_PUSH(arena, *images, *count);
        json_t *kernels = column_json(&query), *symbols = column_json(&query), *kernel = NULL;
        const char *step = NULL;
        size_t ptx_size = 0;
        json_object_foreach (kernels, step, kernel) {
            texts_add(&image->steps, arena, arena_text(arena, step));
            texts_add(&image->kernels, arena,
                      arena_text(arena, json_is_string(kernel) ? json_string_value(kernel) : ""));
        }
        image->symbols = texts_from_json(arena, symbols);
        image->code = column_blob(&query, arena, &image->code_size);
        image->ptx = column_blob(&query, arena, &ptx_size);
        json_decref(kernels);
        json_decref(symbols);
    }
    return db_finish(store, err);
}
