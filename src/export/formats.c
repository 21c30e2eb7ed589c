#include "export/formats.h"

#include "export/header.h"
#include "export/losses.h"
#include "export/patch.h"
#include "export/winner.h"
#include "formats/write_csv.h"
#include "formats/write_t4.h"
#include "report/records.h"

static bool write_header(struct entries *entries, const struct export_settings *settings, struct buf *out,
                         struct error *err)
{
    if (!settings->embed) { /* embedded code is apart from the program's own */
        note_shared_macros(entries);
        note_written_parameters(entries);
    }
    return header_write(entries, settings->dispatch, settings->embed, out, err);
}

static bool write_source(struct entries *entries, const struct export_settings *settings, struct buf *out,
                         struct error *err)
{
    note_shared_macros(entries);
    return header_write_source(entries, settings->step, out, err);
}

static bool write_flags(struct entries *entries, const struct export_settings *settings, struct buf *out,
                        struct error *err)
{
    note_shared_macros(entries);
    note_written_parameters(entries);
    return header_write_flags(entries, settings->step, out, err);
}

static bool write_patch(struct entries *entries, const struct export_settings *settings, struct buf *out,
                        struct error *err)
{
    (void)settings;
    return patch_write_stored(entries, out, err);
}

static bool write_json(struct entries *entries, const struct export_settings *settings, struct buf *out,
                       struct error *err)
{
    (void)err;
    json_t *json = records_runs(entries->runs, entries->run_count);
    if (settings->max_entries)
        json_object_set_new(json, "dispatch", losses_json(settings->dispatch));
    records_print(json, out);
    return true;
}

static const char *columns_of(const struct run *run, struct arena *arena)
{
    return arena_printf(arena, "%s %s", texts_join(&run->task.problem_names, arena, " "),
                        texts_join(&run->trials.parameter_names, arena, " "));
}

static bool write_csv(struct entries *entries, const struct export_settings *settings, struct buf *out,
                      struct error *err)
{
    (void)settings;
    for (size_t i = 1; i < entries->run_count; i++)
        if (!text_equal(columns_of(&entries->runs[i], &entries->arena),
                        columns_of(entries->runs, &entries->arena)))
            return entries_require_one_run(entries, "these runs have different columns", err);
    csv_write(entries->runs, entries->run_count, out);
    return true;
}

static bool write_t4(struct entries *entries, const struct export_settings *settings, struct buf *out,
                     struct error *err)
{
    (void)settings;
    bool ok = entries_require_one_run(entries, "a T4 file holds one run", err);
    if (ok)
        records_print(t4_json(entries->runs), out);
    return ok;
}

static const struct export_format formats[] = {
    {"header", true, false, write_header}, {"source", true, false, write_source},
    {"flags", true, false, write_flags},   {"patch", true, true, write_patch},
    {"json", false, true, write_json},     {"csv", false, true, write_csv},
    {"t4", false, true, write_t4},
};

void export_add_format_names(struct texts *words, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        texts_add(words, arena, formats[i].name);
}

const struct export_format *export_find_format(const char *name, struct arena *arena, struct error *err)
{
    struct texts names = {0};
    export_add_format_names(&names, arena);
    if (texts_contain(&names, name))
        return &formats[texts_find(&names, name)];
    error_write(err, ERROR_INPUT, "--format %s: expected one of %s", name, texts_join(&names, arena, ", "));
    return NULL;
}
